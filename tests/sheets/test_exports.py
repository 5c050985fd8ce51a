"""Files in the layouts in which other systems export them."""

import math
from datetime import datetime, time, timedelta

import pandas as pd
import pytest

import flowmodel as fm

CLOCK = {"start_time": "2026-03-02 00:00", "time_unit": "min"}
HOURLY = {"date": "date", "period": "hour", "values": "n", **CLOCK}
RATES = {"holds": "rates", "per": "h", **HOURLY}


@pytest.fixture
def hours(csv):
    """Writes rows of a day in March, an hour and a number."""

    def write(text):
        rows = (map(int, row.split()) for row in text.split("|"))
        return csv("date,hour,n", *(f"2026-03-{d:02},{h:02}:00,{n}" for d, h, n in rows))

    return write


def hourly(pattern, *starts):
    return [pattern.expected(start + 60) - pattern.expected(start) for start in starts]


@pytest.mark.parametrize("until", [None, 1920, "2026-03-03 08:00"])
def test_hours_that_are_missing_are_closed(hours, until):
    rates = fm.read_schedule(hours("2 6 30|2 7 40|3 6 20|3 7 30"), until=until, **RATES)
    assert rates.expected(10_000) == pytest.approx(120)
    assert hourly(rates, 420, 480, 1800) == pytest.approx([40, 0, 20])


def test_an_hour_that_is_missing_by_day_is_closed_too(hours):
    counts = fm.read_schedule(
        hours("2 6 1|2 7 2|2 8 3|2 10 4|3 6 5|3 7 6|3 8 7"), holds="counts", **HOURLY
    )
    assert hourly(counts, 480, 540, 600, 660) == pytest.approx([3, 0, 4, 0])


def test_a_night_after_uneven_starts_is_refused(hours):
    with pytest.raises(fm.ModelError, match=r'row 4.*"09:00" is long before.*block='):
        fm.read_schedule(hours("2 6 1|2 7 2|2 9 3|3 6 5|3 7 0"), **RATES)


def test_a_level_of_servers_stays_through_the_night(hours):
    shifts = fm.read_schedule(hours("2 6 3|2 7 4|3 6 2|3 7 3"), holds="servers", **HOURLY)
    assert shifts == fm.Shifts({0: 0, 360: 3, 420: 4, 1800: 2, 1860: 3})


@pytest.mark.parametrize("block", [None, 60, timedelta(hours=1)])
def test_several_weeks_give_the_mean_week(hours, block):
    path = hours("2 9 10|2 10 20|9 9 14|9 10 30")
    rates = fm.read_schedule(path, block=block, repeat="week", **RATES)
    assert hourly(rates, 540, 600, 660, 10_620) == pytest.approx([12, 25, 0, 12])
    with pytest.raises(fm.ModelError, match=r'row 4.*whole day with no arrivals.*"week"'):
        fm.read_schedule(path, block=block, repeat="day", **RATES)
    with pytest.raises(fm.ModelError, match='mean day or week, use holds="rates"'):
        fm.read_schedule(path, block=block, repeat="week", holds="counts", **HOURLY)


def test_each_hour_is_averaged_over_the_days_that_reach_it(hours):
    rates = fm.read_schedule(hours("2 9 3|2 10 8|3 9 6|4 9 9"), repeat="day", **RATES)
    assert hourly(rates, 540, 600) == pytest.approx([6, 4])


@pytest.mark.parametrize("separator", ";\t,")
@pytest.mark.parametrize(("mark", "decimal"), [",.", ".,"])
def test_what_may_be_thousands_is_refused_whatever_the_separator(csv, separator, mark, decimal):
    rows = ["hour|cars", f'06:00|"1{mark}200"', "07:00|950", f'08:00|"1{mark}450"']
    path = csv(*(row.replace("|", separator) for row in rows))
    options = {"values": "cars", "holds": "rates", "per": "h", "time_unit": "min"}
    with pytest.raises(fm.ModelError, match=r"row 2.*decimal="):
        fm.read_schedule(path, **options)
    assert fm.read_schedule(path, decimal=decimal, **options).rates == (1200, 950, 1450)


def test_several_columns_are_added_up_with_blanks_as_0(csv):
    path = csv("hour,lane 1,lane 2", "06:00,10,", "07:00,12,5", "Total,22,5")
    counts = fm.read_schedule(path, values=["lane 1", "lane 2"], holds="counts", **CLOCK)
    assert counts == fm.Counts([0, 10, 17], [360, 60, 60])


def times(*cells, **options):
    return fm.read_arrivals(pd.DataFrame({"t": cells}), time="t", **CLOCK | options).times


def test_excels_dates_are_read_when_named_and_recognized_when_not(csv):
    assert times("46083.25", 46083.5, numbers="excel") == (360, 720)
    path = csv("day,t", "46084,0.333333")
    assert fm.read_arrivals(path, time="t", date="day", numbers="excel", **CLOCK).times == (1920,)
    for numbers in (None, "day"):
        with pytest.raises(fm.ModelError, match=r"Excel's dates.*numbers=\"excel\""):
            times("46083.25", "46083.5", numbers=numbers)


def test_times_with_dots_are_not_taken_for_dates():
    cells = "09.02.30", "09.05.00", "10.11.30", "10.20.00"
    with pytest.raises(fm.ModelError, match=r'day_first=.*time of day, use numbers="hh.mm"'):
        times(*cells)
    assert times(*cells, numbers="hh.mm") == (542.5, 545, 611.5, 620)
    assert times("2026-03-02 09.02.30", "13.3.2026 9.05") == (542.5, 11 * 1440 + 545)


@pytest.mark.parametrize(
    "shape", ["%Y-%m-%dT%H:%M:%S.%f", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M"]
)
def test_times_that_are_all_written_alike_are_held_to_the_same_rules(shape):
    cells = [f"{datetime(2026, 3, day, 9, 30):{shape}}" for day in (4, 13)]
    assert times(*cells) == (3450, 16_410)
    assert times(*cells, "2026-03-02 24:00") == (3450, 16_410, 1440)
    for bad in ("now", "NaT", "", cells[1].replace("13", "32")):
        with pytest.raises(fm.ModelError, match="index 2"):
            fm.read_arrivals(pd.DataFrame({"t": [*cells, bad], "n": 1}), time="t", **CLOCK)


def test_a_short_year_is_read_or_named_as_the_doubt():
    assert times("3/2/26 08:00", "3/31/26 09:00") == (480, 42_300)
    with pytest.raises(fm.ModelError, match="could have the year first or last"):
        times("2/3/26 08:00", "31/3/26 09:00")


ORDERS = [
    "released,part,due,work",
    "2026-03-02 08:00,4711.1,2026-03-02 12:00,0:30:00",
    "2026-03-02 08:10,4711.10,2026-03-03 00:00,1:15:00",
]
ORDERED = {"part": ("4711.1", "4711.10"), "due": (720, 1440), "work": (30, 75)}


def test_an_order_book_has_its_parts_due_dates_and_work(csv):
    assert fm.read_arrivals(csv(*ORDERS), time="released", **CLOCK).attributes == ORDERED
    one = fm.read_arrivals(csv(*ORDERS), time="released", where={"part": "4711.10"}, **CLOCK)
    assert one.times == (490,)
    assert one.attributes["part"] == ("4711.10",)


def test_an_order_book_is_the_same_in_a_workbook(workbook):
    rows = [
        [datetime(2026, 3, 2, 8), "4711.1", datetime(2026, 3, 2, 12), time(0, 30)],
        [datetime(2026, 3, 2, 8, 10), "4711.10", datetime(2026, 3, 3), timedelta(minutes=75)],
    ]
    path = workbook(Orders=[ORDERS[0].split(","), *rows])
    assert fm.read_arrivals(path, time="released", **CLOCK).attributes == ORDERED


def test_what_only_looks_like_a_date_or_a_length_stays_as_written(csv):
    path = csv("t,code,slot,day,age", "8:00,10-11-12,09:30:00,Mon,NA", "9:00,2026,10:00:00,Mon,40")
    found = fm.read_arrivals(path, time="t", **CLOCK).attributes
    assert found["code"] + found["slot"] == ("10-11-12", 2026, "09:30:00", "10:00:00")
    assert found["day"] == ("Mon", "Mon")
    assert found["age"] == pytest.approx((math.nan, 40), nan_ok=True)


def test_a_due_date_whose_order_is_in_doubt_is_refused(csv):
    path = csv("t,due", "2026-03-02 08:00,04/03/2026")
    with pytest.raises(fm.ModelError, match=r'row 2, column "due".*day_first='):
        fm.read_arrivals(path, time="t", **CLOCK)
    assert fm.read_arrivals(path, time="t", day_first=True, **CLOCK).attributes == {"due": (2880,)}


def test_marks_for_nothing_are_blanks(csv):
    path = csv("came,served,gone", "08:00,08:02,08:10", "08:05,NA,08:09", "08:06,NULL,NaN")
    names = {"entered": "came", "started": "served", "left": "gone", **CLOCK}
    log = fm.read_observed(path, allow_blanks=True, **names)
    assert log.entities()["outcome"].tolist() == ["left", "reneged", "inside"]
    with pytest.raises(fm.ModelError, match=r'row 3, column "served".*allow_blanks=True'):
        fm.read_observed(path, **names)


def test_a_call_may_be_lost_with_no_known_wait(csv):
    rows = "09:00:00,Y,30,0:04:00", "09:01:00,N,,", "09:02:00,Y,90,0:02:00"
    names = {"entered": "called", "wait": "wait", "service": "talk", "unit": "s", **CLOCK}
    log = fm.read_observed(
        csv("called,answered,wait,talk", *rows), gave_up={"answered": "N"}, **names
    )
    assert (log.system.entered, log.system.lost, log.system.mean_wait) == (3, 1, 1)
    assert log.service_level(1) == pytest.approx(1 / 3)
    assert log.entities()[["wait", "residence"]].iloc[1].isna().all()


def test_a_step_that_is_only_ever_completed_is_a_visit_of_no_length(csv):
    rows = "invite start 08:00|invite complete 08:10|reply complete 08:40|decide start 08:50"
    rows = [f"1,{row.replace(' ', ',')}" for row in f"{rows}|decide complete 09:00".split("|")]
    names = {"time": "at", "event": "state", "entity": "case", "component": "activity", **CLOCK}
    path = csv("case,activity,state,at", *rows)
    log = fm.read_observed(path, entered="start", left="complete", **names)
    assert log.visits().iloc[1][["component", "entered", "left"]].tolist() == ["reply", 520, 520]
    assert log.system.mean_residence == 60
