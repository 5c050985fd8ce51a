import pytest

from tests.views.animation import chromium
from tests.views.animation.viewer import LAPTOP, Viewer

browser = chromium.browser


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever needs a browser is slow."""
    for item in items:
        if "shared_tab" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="module")
def shared_tab(browser):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))
    return page, trouble


@pytest.fixture
def tab(shared_tab):
    """A browser tab. The test fails if anything in it logs a message or makes a request."""
    page, trouble = shared_tab
    trouble.clear()
    page.set_viewport_size(LAPTOP)
    page.emulate_media(color_scheme="light", reduced_motion="no-preference")
    yield page
    assert trouble == []


@pytest.fixture
def watch(tab, tmp_path):
    def open_page(result, **options):
        tab.goto(result.animate(tmp_path / "run.html", **options).path.as_uri())
        return Viewer(tab)

    return open_page
