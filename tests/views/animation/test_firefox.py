"""The page in Firefox, driven by Mozilla's own Marionette."""

import shutil

import pytest

from tests.views.animation.chromium import lacking, required
from tests.views.animation.models import clinic

PAINTED = """const { width, height } = arguments[0];
const { data } = arguments[0].getContext("2d").getImageData(0, 0, width, height);
return data.filter(Boolean).length;"""


@pytest.fixture
def firefox(tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox") or lacking("Firefox on PATH")
    client = required("marionette_driver.marionette").Marionette(
        bin=path, headless=True, port=0, workspace=str(tmp_path), gecko_log=str(tmp_path / "log")
    )
    client.start_session()
    yield client
    client.quit()
    client.instance.close(clean=True)


@pytest.mark.slow
def test_the_page_opens_seeks_and_plays_in_firefox(firefox, tmp_path):
    wait = required("marionette_driver").Wait(firefox, timeout=30)
    result = clinic().run(300, seed=2, trace=True)
    firefox.navigate(result.animate(tmp_path / "run.html").path.as_uri())

    def part(name):
        return firefox.find_element("id", name)

    wait.until(lambda _: part("latest").get_property("textContent"))
    assert not part("notice").is_displayed()
    firefox.execute_script(
        "addEventListener('error', (event) => (document.title = event.message))", sandbox=None
    )
    part("clock").click()
    part("clock").clear()
    part("clock").send_keys("10:00\ue007")
    left = len(result.entities().query("left <= 120 and outcome == 'left'"))
    assert part("throughput-figure").text.startswith(f"{left} left")
    canvases = [firefox.find_element("class name", name) for name in ("backdrop", "marks")]
    assert all(firefox.execute_script(PAINTED, [canvas]) > 1000 for canvas in canvases)
    part("follow").send_keys("3")
    assert "patients" in part("journey").text

    part("toggle").click()
    wait.until(lambda _: part("clock").get_property("value") > "10:02")
    part("toggle").send_keys(" ")
    assert (part("toggle").text, firefox.title) == ("Play", "run")
