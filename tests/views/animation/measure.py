"""Prints the figures in docs/animation.md: `python -m tests.views.animation.measure`."""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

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


def measure(browser, model, until, file):
    result = model.run(until, seed=1, trace=True)
    before = time.process_time()
    result.animate(file)
    writing, tab = time.process_time() - before, browser.new_page(viewport=LAPTOP)
    tab.add_init_script(OPENED)
    tab.goto(file.as_uri())
    tab.locator("#viewport svg").wait_for()
    opening, seeking = tab.evaluate("opened") / 1000, tab.evaluate(SEEKS)
    tab.close()
    size = file.stat().st_size / 1e6
    rows = len(result.trace)
    return f"{rows:,} | {size:.1f} MB | {writing:.1f} s | {opening:.1f} s | {seeking:.0f} ms"


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, case in CASES.items():
            print(f"| {name} | {measure(browser, *case, Path(folder) / 'run.html')} |", flush=True)
