"""Notes and totals are left out, and nothing else is."""

import pytest

import flowmodel as fm

CLOCK = {"start_time": "2026-03-02 00:00", "time_unit": "min"}


def counts(csv, text, holds="counts", **options):
    path = csv(*text.split("|"))
    return fm.read_schedule(path, period="hour", values="cars", holds=holds, **CLOCK | options)


@pytest.mark.parametrize(
    "text",
    [
        "# exported by the gate counter|hour,cars|6AM-7AM,12|# sensor restarted|7AM-8AM,30"
        "|Total,42||Source: north gate",
        "hour,cars|6AM-7AM,12|# restarted, twice, at 7|7AM-8AM,30",
        "hour,cars|6AM-7AM,12|7AM-8AM,30|TOTAL:,42|Average,21",
        "hour,cars|hh:mm,(vehicles)|6AM-7AM,12|7AM-8AM,30",
        "hour,cars|Total,42|6AM-7AM,12|7AM-8AM,30",
        "hour,cars|6AM-7AM,12|Subtotal,12|7AM-8AM,30|Subtotal,30|Grand Total,42",
        "hour,cars|6AM-7AM,12|7AM-8AM,30|Total for the morning,42",
        "gate,hour,cars|N,6AM-7AM,12|N,7AM-8AM,30|North total,,42",
        "gate,hour,cars|N,6AM-7AM,12|N,7AM-8AM,30|N,Sum,",
        "hour,cars|6AM-7AM,12|Hour,Cars|7AM-8AM,30",
        "hour,cars|6AM-7AM,12|7AM-8AM,30|* provisional|(c) The Roads Office",
        "hour,cars|6AM-7AM,12|7AM-8AM,30||Confidential|Counted by hand, in the rain",
        "hour,cars|6AM-7AM,12|7AM-8AM,30|End of report",
        "hour,cars|6AM-7AM,12|7AM-8AM,30||Exported on,2026-03-02",
    ],
)
def test_notes_and_totals_make_no_difference(csv, text):
    assert counts(csv, text) == fm.Counts([0, 12, 30], [360, 60, 60])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("6AM-7AM,12|7AM-8AM,30|Total,43", 'row 4, column "cars": "43".*total.*add up to 42'),
        ("6AM-7AM,12|Subtotal,13|7AM-8AM,30|Total,42", 'row 3.*"13".*add up to 12'),
        ("6AM-7AM,12|7AM-8AM,30|,42", 'row 4, column "hour": the cell is blank'),
        ("6AM-7AM,12|#REF!,30", 'row 3.*"#REF!"'),
        ("6AM-7AM,12||7AM-8AM", 'row 4, column "cars": the cell is blank'),
        ("6AM-7AM,12||Evening,30", 'row 4.*"Evening"'),
        ("6AM-7AM,12|*7AM-8AM,30", 'row 3.*"\\*7AM-8AM"'),
        ("Total,0", "only notes and totals"),
    ],
)
def test_a_wrong_total_or_a_damaged_row_is_refused(csv, text, message):
    with pytest.raises(fm.ModelError, match=message):
        counts(csv, "hour,cars|" + text)


def test_a_total_may_have_a_separator_or_be_rounded(csv):
    assert counts(csv, 'hour,cars|0:00,600|1:00,634|Total,"1,234"').counts == (600, 634)
    thirds = "hour,cars|0:00,0.3|1:00,0.3|2:00,0.3|Total,"
    assert counts(csv, thirds + "1.0", "rates", per="h").rates == (0.3, 0.3, 0.3)
    with pytest.raises(fm.ModelError, match=r"add up to 0\.9"):
        counts(csv, thirds + "1.5", "rates", per="h")


def test_a_total_is_that_of_all_rows_whichever_are_chosen(csv):
    path = csv("berth,t,n", "East,1:00,4", "West,2:00,9", "Total,,13")
    assert fm.read_arrivals(path, time="t", group="n", where={"berth": "East"}, **CLOCK).groups == (
        4,
    )


def test_a_total_of_times_that_are_plain_numbers_is_no_arrival(csv):
    options = {"time": "t", "numbers": "min", **CLOCK}
    assert fm.read_arrivals(csv("who,t", "a,5", "b,10", "Total,15"), **options).times == (5, 10)


def test_a_log_may_end_in_totals_and_means(csv):
    path = csv("who,in,stay", "a,8:00,4", "b,8:05,6", "Total,,10", "Mean,,5")
    log = fm.read_observed(path, entered="in", residence="stay", unit="min", **CLOCK)
    assert (log.system.entered, log.system.mean_residence) == (2, 5)


@pytest.mark.parametrize("name", ["#12", "# 12", "Total", "Total hip", "Note: late", "All"])
def test_a_row_with_a_time_is_data_whatever_else_it_says(csv, name):
    path = csv("who,t", f"{name},1:00", "b,2:00", f"{name},3:00")
    assert fm.read_arrivals(path, time="t", **CLOCK).times == (60, 120, 180)


@pytest.mark.parametrize(
    "row", ["#12,,", "#A12,,x", "John Smith,,", "Total hip,,ward B", ",#N/A,", ",cancelled,"]
)
def test_a_last_row_that_lacks_its_time_is_not_taken_for_a_note(csv, row):
    with pytest.raises(fm.ModelError, match='row 3, column "t"'):
        fm.read_arrivals(csv("who,t,x", "a,1:00,", row), time="t", **CLOCK)
