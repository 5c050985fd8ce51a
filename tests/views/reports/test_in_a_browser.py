import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import flowmodel as fm
from tests.views.animation import chromium
from tests.views.reports.reading import drawings

browser = chromium.browser
pytestmark = pytest.mark.slow

AWKWARD = '<b id="mine">$x$ & _窓口\x07</b>'
LONG = "Outpatient phlebotomy and specimen reception in the east wing"


def opened(browser, path):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(path.as_uri())
    return page


@pytest.fixture(scope="module")
def long_names(tmp_path_factory):
    """Reports of a run, and of as many plans as are shown in full."""
    desk = fm.Process(
        LONG, fm.Exponential(mean=1.8), servers=2, cost=3, failures=fm.Failures(50, 3)
    )
    model = fm.Model(
        fm.Arrivals(
            "Patients referred by their own doctor",
            fm.Every(fm.Exponential(mean=1)),
            when_full="lose",
        )
        >> fm.Queue("Waiting area beside the main entrance", patience=9, capacity=8)
        >> desk
        >> fm.Exit("home"),
        time_unit="min",
    )
    plans = {
        f"{n} phlebotomists throughout the working day": model.replace(LONG, servers=n)
        for n in range(2, 8)
    }
    folder = tmp_path_factory.mktemp("reports")
    model.run(until=200, seed=1).report(folder / "run.html")
    fm.compare(plans, 3, until=200, seed=1).report(folder / "plans.html")
    return list(folder.iterdir())


@pytest.mark.filterwarnings("error")
def test_it_asks_for_nothing_fits_and_keeps_text_as_text(browser, tmp_path):
    model = fm.Model(
        fm.Arrivals("x" * 200, fm.Every(fm.Exponential(mean=1)), attributes={AWKWARD: AWKWARD})
        >> fm.Process(AWKWARD, 2, servers=fm.Shifts({0: 1, 10: 2}))
        >> fm.Exit("out"),
        time_unit=AWKWARD,
    )
    options = {"until": 50, "seed": 1, "by": AWKWARD, "measures": {AWKWARD: lambda result: 1}}
    plans = {AWKWARD: model, "more": model.replace(AWKWARD, servers=3)}
    for subject in (model.run(until=50, seed=1), fm.compare(plans, 2, **options)):
        path, requests = tmp_path / "report.html", []
        subject.report(path, title=AWKWARD, notes={AWKWARD: AWKWARD})
        page = browser.new_page()
        page.on("request", lambda request, seen=requests: seen.append(request.url))
        page.goto(path.as_uri())
        for summary in page.locator("summary").all():
            summary.click()
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert page.inner_text("h1") == AWKWARD.replace("\x07", "\\x07")
        assert page.locator("#mine, script").count() == 0
        drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        assert len(drawn) >= 8
        assert all(drawn)
        for width in (320, 375, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert " ±" not in page.inner_text("main").replace("The ± allows", "")


def test_the_advice_and_its_picture_are_on_the_first_screen(browser, long_names):
    for path in long_names:
        page = opened(browser, path)
        box = page.locator("img").first.bounding_box()
        assert box["y"] + box["height"] <= 720
        assert " costs " in page.inner_text(".box")
        assert not page.get_by_text("Made with").is_visible()


def test_on_a4_everything_is_printed_and_no_word_is_broken_or_cut_off(
    browser, long_names, tmp_path
):
    if not shutil.which("pdftotext"):
        chromium.lacking("pdftotext, from poppler-utils")
    for path in long_names:
        page = opened(browser, path)
        page.pdf(path=tmp_path / "report.pdf", format="A4")
        command = ["pdftotext", "-bbox", tmp_path / "report.pdf", "-"]
        paper = ElementTree.fromstring(
            subprocess.run(command, capture_output=True, check=True).stdout
        )
        printed = list(paper.iterfind(".//{*}word"))
        headings = page.eval_on_selector_all("th, h2", "all => all.map(each => each.textContent)")
        wanted = set(re.findall(r"[A-Za-z]{3,}", " ".join(headings)))
        assert "Made" in wanted
        assert wanted - set(re.findall(r"[A-Za-z]+", " ".join(w.text for w in printed))) == set()
        # A4 is 595 points wide, with margins of 45. Paper cannot scroll, so too wide is too small.
        assert max(float(word.get("xMax")) for word in printed) <= 551
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 672, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 672


def test_long_names_neither_squeeze_a_plot_nor_run_off_its_edge(browser, long_names):
    page = browser.new_page()
    for path in long_names:
        *plots, _ = drawings(path.read_text(encoding="utf-8"))
        assert len(plots) >= 7
        for plot in plots:
            ElementTree.register_namespace("", "http://www.w3.org/2000/svg")
            page.set_content(ElementTree.tostring(plot, "unicode"))
            [whole], texts, axes = (
                page.eval_on_selector_all(
                    each, "all => all.map(e => e.getBoundingClientRect().toJSON())"
                )
                for each in ("svg", "text", "[id^=axes_] > g:first-child")
            )
            assert sum(each["width"] for each in axes) >= 0.55 * whole["width"]
            assert min(each["height"] for each in axes) >= 30
            assert min(each["left"] for each in texts) >= whole["left"] - 1
            assert max(each["right"] for each in texts) <= whole["right"] + 1
