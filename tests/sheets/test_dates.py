import locale
import shutil
import subprocess
from datetime import date

import pandas as pd
import pytest

import flowmodel as fm


def day(text):
    table = pd.DataFrame({"t": [text]})
    [days] = fm.read_arrivals(table, time="t", time_unit="day", start_time="2026-01-01").times
    return date.fromordinal(date(2026, 1, 1).toordinal() + int(days))


@pytest.mark.parametrize(
    "text",
    [
        "2 Sept 2026",
        "Sept. 2, 2026 14:30",
        "02-SEP-26",
        "02SEP2026",
        "2026-Sep-02",
        "Weds 2nd September 2026",
        "Wednesday, 2nd of September 2026",
    ],
)
def test_each_spelling_of_a_month_is_that_month(text):
    assert day(text) == date(2026, 9, 2)


@pytest.mark.parametrize("text", ["2 Ju 2026", "2 Septober 2026", "31 Sept 2026", "Sept 2026"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(fm.ModelError, match=r"is not a (time or )?date"):
        day(text)


@pytest.fixture
def german(tmp_path, monkeypatch):
    if shutil.which("localedef"):
        command = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
        subprocess.run(command, capture_output=True)
        monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_TIME)
    try:
        locale.setlocale(locale.LC_TIME, "de_DE")
    except locale.Error:
        pytest.skip("there is no German locale")
    yield
    locale.setlocale(locale.LC_TIME, before)


@pytest.mark.slow
def test_names_are_english_in_any_locale(german):
    assert date(2026, 10, 6).strftime("%a %b") == "Di Okt"
    assert day("Tue 6 Oct 2026 2:30 PM") == day("6 October 2026") == date(2026, 10, 6)
