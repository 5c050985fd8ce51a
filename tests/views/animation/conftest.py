import pytest

from tests.views.animation import chromium
from tests.views.animation.viewer import LAPTOP, Viewer

browser = chromium.browser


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
