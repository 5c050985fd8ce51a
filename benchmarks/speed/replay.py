"""The size of a replay's page, and the time to write it, open it, seek in it and play it."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import flowmodel as fm
from benchmarks.speed.timing import Table, seconds
from tests.views.animation import models
from tests.views.animation.chromium import QUIET
from tests.views.animation.viewer import LAPTOP

# 300 walk and 450 wait, so nearly all of them move in every frame.
CROWD = fm.Model(
    fm.Arrivals("in", fm.Every(1), icon="person")
    >> fm.Path("road", start=(0, 0), end=(300, 0), speed=1)
    >> fm.Queue("line")
    >> fm.Process("gate", 1, servers=fm.Shifts({0: 0, 750: 1}))
    >> fm.Exit("out")
)

CASES = {
    "One desk": (models.desk(), 25_000),
    "One desk, overloaded twice over": (models.desk(time=2), 36_400),
    "Clinic with attributes, shifts and a pool": (models.clinic(), 51_000),
    "A crowd that walks and queues": (CROWD, 20_500),
    "30 components": (models.thirty(), 3_400),
    "One desk, at the limit": (models.desk(), 124_000),
}

OPENED = """new MutationObserver(() => {
    if (document.querySelector("#latest")?.textContent) window.opened ??= performance.now();
}).observe(document, { childList: true, subtree: true });"""

SEEKS = """() => Array.from({ length: 41 }, (_, n) => {
    const [slider, before] = [document.querySelector("#slider"), performance.now()];
    slider.value = (slider.max * ((n * 17) % 41)) / 40;
    slider.dispatchEvent(new Event("input"));
    document.body.offsetHeight;
    return performance.now() - before;
}).sort((a, b) => a - b)[20]"""


PLAYS = """async () => {
    const { player, replay } = page;
    player.seek(replay.end / 2);
    player.run();
    const nextFrame = () => new Promise(requestAnimationFrame);
    const began = await nextFrame();
    let [frames, now, inView] = [0, began, 0];
    for (; now - began < 3000; frames++) {
        now = await nextFrame();
        inView += page.picture.marks.figures.length;
    }
    return [inView / frames, (1000 * frames) / (now - began)];
}"""


def measure(model: fm.Model, until: float) -> list[str]:
    result = model.run(until, seed=1, trace=True)
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        file = Path(folder, "run.html")
        writing, size = seconds(partial(result.animate, file)), file.stat().st_size / 1e6
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = browser.new_page(viewport=LAPTOP)
        tab.add_init_script(OPENED)
        tab.goto(file.as_uri())
        tab.wait_for_function("() => window.opened")
        opening, seeking = tab.evaluate("opened") / 1000, tab.evaluate(SEEKS)
        in_view, rate = tab.evaluate(PLAYS)
    times = f"{writing:.1f} s", f"{opening:.1f} s", f"{seeking:.0f} ms"
    return [f"{len(result.trace):,}", f"{size:.1f} MB", *times, f"{in_view:,.0f}", f"{rate:.0f}"]


TABLE = Table(
    ["Model", "Trace rows", "Page", "Writing", "Opening", "Seeking", "In view", "Frames a second"],
    {name: partial(measure, *case) for name, case in CASES.items()},
)
