import math
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

import flowmodel as fm

CLOCK = {"start_time": "2026-03-02 08:00", "time_unit": "min"}


def times(*cells, **options):
    return fm.read_arrivals(pd.DataFrame({"t": cells}), time="t", **CLOCK | options).times


@pytest.mark.parametrize(
    "cell",
    [
        "14:30",
        "2:30 PM",
        "2.30pm",
        "2:30:00\u202fp.m.",
        "１４:３０",
        "2026-03-02 14:30",
        "2026-03-02T14:30:00.000",
        "2026/3/2  2:30 PM",
        "2 Mar 2026 14:30",
        "02-Mar-26 14:30",
        "March 2, 2026, 2:30 PM",
        "Monday, 2 March 2026 14:30",
        "Mon 14:30",
        time(14, 30),
        pd.to_datetime("14:30", format="%H:%M"),
        pd.Period("2026-03-02 14:30", "min"),
        datetime(2026, 3, 2, 14, 30),
        pd.Timestamp("2026-03-02 14:30"),
    ],
)
def test_each_spelling_of_a_time_is_the_same_time(cell):
    assert times(cell) == (390,)


@pytest.mark.parametrize("start", ["8AM", "8:00", "08:00:00", time(8)])
def test_start_time_may_be_a_time_of_day(start):
    assert times("9:00", start_time=start) == (60,)


def test_a_time_that_contradicts_the_date_column_is_refused(csv):
    with pytest.raises(fm.ModelError, match=r'row 2.*not on the date in "day"'):
        fm.read_arrivals(csv("day,t", "2026-03-02,2026-03-05 09:00"), time="t", date="day", **CLOCK)


def test_a_date_alone_is_its_midnight():
    assert times(date(2026, 3, 3), "2026-03-04") == (960, 2400)


def test_numbers_are_converted_from_their_unit_and_otherwise_kept_exact():
    assert times(90, 30, numbers="s") == (1.5, 0.5)
    assert times("0.1", 1 / 3, numbers="minutes", start_time=None) == (0.1, 1 / 3)


def test_the_order_of_day_and_month_is_given_or_proved_by_another_row():
    assert times("03/04/2026 08:00", day_first=True) == (32 * 1440,)
    assert times("3/4/26 8:00", day_first=False) == (2 * 1440,)
    assert times("03.04.2026 08:00", "13.03.2026 08:00") == (32 * 1440, 11 * 1440)
    assert times("03/04/2026 08:00", "03/13/2026 08:00") == (2 * 1440, 11 * 1440)


def test_a_timetable_with_no_dates_may_run_through_the_night():
    assert times("01:00", "23:00", "25:30", start_time="22:00") == (180, 60, 210)


def test_times_with_zones_count_real_time_across_a_change_of_clocks():
    cells = "2026-03-29T01:30+01:00", "2026-03-29 03:30:00+0200", "2026-03-29T02:00:00Z"
    assert times(*cells, start_time=datetime(2026, 3, 29, tzinfo=UTC)) == (30, 90, 120)
    berlin = datetime(2026, 3, 29, 1, tzinfo=ZoneInfo("Europe/Berlin"))
    assert times("2026-03-29 03:30", start_time=berlin) == (90,)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["03/04/2026 08:00"], {}, 'index 0, column "t": "03/04/2026 08:00".*day_first='),
        (["26/03/02 08:00"], {}, "day_first="),
        (["13/03/2026", "03/14/2026"], {}, 'index 1.*day first.*"13/03/2026" in index 0'),
        (["2026-04-31 08:00"], {}, "not a date in the calendar"),
        (["08:61"], {}, "not a time"),
        (["09:00", "07:55"], {}, "index 1.*before time 0"),
        (["2026-03-01 09:00"], {}, "before time 0"),
        ([46083.5], {}, "plain number.*format the column"),
        ([-1], {"numbers": "min"}, "negative"),
        ([875], {"numbers": "hhmm"}, "not a time of day"),
        ([1], {"numbers": "hours of day"}, "numbers, if not"),
        (["09:20"], {"start_time": None}, 'start_time="09:00"'),
        (["2026-03-02 09:20"], {"start_time": "08:00"}, 'start_time="2026-03-02 09:00"'),
        (["2026-03-02T09:20Z"], {}, "has a time zone, and start_time has none"),
    ],
)
def test_a_doubtful_time_is_refused(cells, options, message):
    with pytest.raises(fm.ModelError, match=message):
        times(*cells, **options)


def test_dates_may_have_a_column_of_their_own(csv):
    path = csv("Date;Time", "03.03.2026;07:00", "02.03.2026;09:00")
    pattern = fm.read_arrivals(path, time="time", date="date", day_first=True, **CLOCK)
    assert pattern == fm.At([1380, 60])


@pytest.mark.parametrize(
    "days",
    [
        ["2026-03-02", "2026-03-03"],
        ["03/02/2026", "03/13/2026"],
        ["Mon", "Tue"],
        [date(2026, 3, 2), date(2026, 3, 3)],
        pd.to_datetime(["2026-03-02", "2026-03-03"]),
    ],
)
def test_several_days_are_not_laid_on_one_when_their_column_is_not_named(days):
    table = pd.DataFrame({"Day": days, "t": ["9:00", "9:00"]})
    with pytest.raises(fm.ModelError, match='date="Day"'):
        fm.read_arrivals(table, time="t", **CLOCK)
    with pytest.raises(fm.ModelError, match='date="Day"'):
        fm.read_observed(table.assign(out="9:30"), entered="t", left="out", **CLOCK)
    assert fm.read_arrivals(table, time="t", attributes=["Day"], **CLOCK).times == (60, 60)


def test_one_date_throughout_or_dates_beside_dated_times_are_only_attributes(csv):
    one_day = csv("day,name,t", "2026-03-02,Sun,9:00", "2026-03-02,Li,9:30")
    assert fm.read_arrivals(one_day, time="t", **CLOCK).times == (60, 90)
    dated = csv("born,t", "1980-01-01,2026-03-02 9:00", "1990-01-01,2026-03-02 9:30")
    assert fm.read_arrivals(dated, time="t", **CLOCK).times == (60, 90)


def test_a_run_replays_groups_in_time_order_with_ties_in_file_order(csv):
    path = csv(" Flight ,Due,Seats", "C,9:00,1", "Z,8:30,2", "A,8:30,1", "B,8:45,0")
    pattern = fm.read_arrivals(path, time="due", group="seats", **CLOCK)
    table = fm.Model(fm.Arrivals("in", pattern) >> fm.Exit("out"), **CLOCK).run().entities()
    assert table[["created", "flight"]].values.tolist() == [
        [30, "Z"],
        [30, "Z"],
        [30, "A"],
        [60, "C"],
    ]


def test_attributes_are_numbers_where_they_look_it_and_text_otherwise(csv):
    cells = ["2", "1,5", "-3", "007", "NA", " a b ", "TRUE", "12345678901234567", ""]
    path = csv("t;x", *(f"9:00;{cell}" for cell in cells))
    *found, blank = fm.read_arrivals(path, time="t", **CLOCK).attributes["x"]
    assert repr(found) == repr([2, 1.5, -3, "007", "NA", "a b", True, "12345678901234567"])
    assert math.isnan(blank)


def test_attributes_can_be_chosen_and_keep_the_spelling_given(csv):
    path = csv("t,kind,note,note", "9:00,a,b,c")
    assert fm.read_arrivals(path, time="t", attributes=["Kind"], **CLOCK).attributes == {
        "Kind": ("a",)
    }
