"""The size of a replay's page, and the time to write it, open it and seek in it."""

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

CASES = {
    "One desk": (models.desk(), 25_000),
    "One desk, overloaded twice over": (models.desk(time=2), 36_400),
    "Clinic with attributes, shifts and a pool": (models.clinic(), 51_000),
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


def measure(model: fm.Model, until: float) -> list[str]:
    result = model.run(until, seed=1, trace=True)
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        file = Path(folder, "run.html")
        writing, size = seconds(partial(result.animate, file)), file.stat().st_size / 1e6
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = browser.new_page(viewport=LAPTOP)
        tab.add_init_script(OPENED)
        tab.goto(file.as_uri())
        tab.locator("#viewport svg").wait_for()
        opening, seeking = tab.evaluate("opened") / 1000, tab.evaluate(SEEKS)
    times = f"{writing:.1f} s", f"{opening:.1f} s", f"{seeking:.0f} ms"
    return [f"{len(result.trace):,}", f"{size:.1f} MB", *times]


TABLE = Table(
    ["Model", "Trace rows", "Page", "Writing", "Opening", "Seeking"],
    {name: partial(measure, *case) for name, case in CASES.items()},
)
