import os
import shutil

import pytest

from tests.animation.viewer import LAPTOP, Viewer

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


# Playwright keeps an event loop running, which must not outlive the tests that use it.
@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    path = os.environ.get("FLOWMODEL_CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("needs chromium on PATH, or a browser's path in FLOWMODEL_CHROMIUM")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def tab(browser):
    """A browser tab. The test fails if anything in it logs a message or makes a request."""
    page, trouble = browser.new_page(viewport=LAPTOP), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))
    yield page
    page.close()
    assert trouble == []


@pytest.fixture
def watch(tab, tmp_path):
    def open_page(result, **window):
        tab.goto(result.animate(tmp_path / "run.html", **window).path.as_uri())
        return Viewer(tab)

    return open_page
