"""Grids, numbers with no times, several columns of groups, and the choice of rows."""

from datetime import date, datetime, time

import pandas as pd
import pytest

import flowmodel as fm

CLOCK = {"start_time": "2026-03-02 00:00", "time_unit": "min"}
DESKS = [
    "Desk,Hall,06:00,07:00,08:00,09:00",
    "D1,North,1,1,1,0",
    "D2,North,0,1,1,1",
    "D3,South,1,1,0,0",
    "D4,North,,,1,1",
]
NORTH = fm.Shifts({0: 0, 360: 1, 420: 2, 480: 3, 540: 2})
WEEK = ["Hour,Mon,Tue,Wed,Thu,Fri", "9-10,12,10,9,9,14", "10-11,20,18,16,17,25"]
BERTHS = ["Ferry,Berth,Docks,People", "F1,East,06:10,4", "F2,West,06:15,9", "F3,East,06:40,2"]


def schedule(source, holds="counts", **options):
    return fm.read_schedule(source, holds=holds, **CLOCK | options)


def busy(pattern):
    """The start, length and count of each block that has arrivals."""
    found, start = [], 0
    for count, length in zip(pattern.counts, pattern.block_lengths, strict=True):
        found += [(start, length, count)] if count else []
        start += length
    return found


def test_the_chosen_rows_under_a_header_of_periods_are_summed(csv):
    assert schedule(csv(*DESKS), "servers", across="periods", where={"Hall": "North"}) == NORTH


def test_a_grid_may_have_a_title_dashes_and_totals(csv):
    path = csv(
        "Desks open,2026-03-02",
        "Desk,06:00,07:00,08:00,09:00,Total",
        "1,1,1,1,-,3",
        "2,-,1,2,2,5",
        "Total,1,2,3,2,8",
    )
    assert schedule(path, "servers", across="periods") == NORTH


def test_a_grid_in_a_workbook_or_a_crosstab_has_real_times_in_its_header(workbook):
    header = ["Desk", *map(time, range(6, 10))]
    rows = [["D1", 1, 1, 1, None], ["D2", None, 1, 2, 2]]
    assert schedule(workbook(Desks=[header, *rows]), "servers", across="periods") == NORTH
    table = pd.DataFrame([*rows, ["All", 1, 2, 3, 2]], columns=header).set_index("Desk")
    assert schedule(table, "servers", across="periods") == NORTH


def test_a_row_for_each_date_keeps_the_days_apart(csv):
    path = csv("day,lane,23:00,00:00", "2026-03-02,a,1,2", "2026-03-03,a,3,4", "2026-03-02,b,5,")
    expected = [(1380, 60, 6), (1440, 60, 2), (2820, 60, 3), (2880, 60, 4)]
    assert busy(schedule(path, across="periods", date="day")) == expected
    with pytest.raises(fm.ModelError, match=r'several days.*date="day"'):
        schedule(path, across="periods")


def test_the_gaps_of_several_rows_add_up_as_rates(csv):
    path = csv("door,0:00-1:00,1:00-2:00", "a,2,4", "b,2,")
    assert schedule(path, "gaps", across="periods", unit="min") == fm.Rates([1, 0.25], block=60)


def test_a_week_with_a_column_for_each_day(csv):
    pattern = schedule(csv(*WEEK), across="days", period="Hour", repeat="week")
    mornings = [(12, 20), (10, 18), (9, 16), (9, 17), (14, 25)]
    assert busy(pattern) == [
        (day * 1440 + 540 + hour * 60, 60, count)
        for day, counts in enumerate(mornings)
        for hour, count in enumerate(counts)
    ]
    result = fm.Model(fm.Arrivals("a", pattern) >> fm.Exit("x")).run(2 * 10_080, seed=1)
    assert result.system.entered == 2 * 150


@pytest.mark.parametrize(
    "text",
    [
        "Hour,Tuesday,Monday|9AM-10AM,3,1|10AM-11AM,,2",
        ",Mon,Tue,Total|09:00,1,3,4|10:00,2,,2|Total,3,3,6",
        "Hour,2026-03-02,2026-03-03|9-10,1,3|10-11,2,0",
        "Hour,Mon 2 Mar 2026,Tues 3 Mar 2026|9-10,1,3|10-11,2,-",
    ],
)
def test_ordinary_grids_of_days_give_the_same_counts(csv, text):
    pattern = schedule(csv(*text.split("|")), across="days")
    assert busy(pattern) == [(540, 60, 1), (600, 60, 2), (1980, 60, 3)]


def test_a_column_may_stand_for_several_days_and_a_shift_may_pass_midnight(csv):
    path = csv("From,To,Mon-Thu,Fri,Weekend", "18:00,00:00,1,2,", "00:00,02:00,,3,")
    options = {"period": ("from", "to"), "repeat": "week", "time_unit": "h"}
    levels = schedule(path, "servers", across="days", **options).levels
    assert {hour: n for hour, n in levels.items() if n} == {
        18: 1,
        42: 1,
        66: 1,
        90: 1,
        114: 2,
        120: 3,
    }


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Desk,6:00,7:00|a,1,x", {}, 'row 2, column "7:00": "x" is not a number'),
        ("Desk,6:00,7:00,8:0O|a,1,1,1", {}, 'header of column D: "8:0O" is not a time'),
        ("Desk,6:00,7:00,Lunch,9:00|a,1,1,1,1", {}, 'header of column D: "Lunch"'),
        ("Desk,6:00,7:00|a,1,1|b,1,1|Total,2,3", {}, 'row 4, column "7:00".*add up to 2'),
        ("Desk,Early,Late|a,x,x", {}, "no header with two or more periods"),
        ("Desk,6:00,7:00|a,1,1", {"values": "n"}, "values= has no use"),
        ("Hour,Mon,Tue,Wde|9-10,1,1,1", {"across": "days", "period": "Hour"}, '"Wde".*is no day'),
        ("Hour,Mon,Tue|9-10,1,1|10-1,1,1", {"across": "days"}, "afternoon or after midnight"),
        ("Hour,Mon,Tue|9:00,1,1|10:00,1,1|12:00,1,1", {"across": "days"}, "day's last period"),
        ("Hour,Mon,Tue|9-10,1,1", {"across": "rows"}, "across must be"),
    ],
)
def test_a_doubtful_grid_is_refused(csv, text, options, message):
    with pytest.raises(fm.ModelError, match=message):
        schedule(csv(*text.split("|")), **{"across": "periods"} | options)


@pytest.mark.parametrize(
    "text",
    [
        "calls|40|55|35",
        "Help desk||calls|40|55|35||Source: switchboard",
        "n,calls|1,40|2,55|3,35|Total,130",
    ],
)
@pytest.mark.parametrize("block", [30, 0.1])
def test_numbers_with_no_times_follow_each_other_from_time_0(csv, text, block):
    pattern = schedule(csv(*text.split("|")), values="calls", block=block)
    assert pattern == fm.Counts([40, 55, 35], block)


def test_a_block_leaves_closed_the_periods_that_have_no_row(csv):
    pattern = schedule(csv("from,calls", "00:00,4", "00:30,5", "02:00,6"), **HALF_HOURS)
    assert pattern == fm.Counts([4, 5, 0, 6], [30, 30, 60, 30])


HALF_HOURS = {"values": "calls", "block": 30, "period": "from"}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("calls|40||35", {"period": None}, "row 3 is empty, and could be a period"),
        ("calls|40|35", {"period": None, "block": None}, "block="),
        ("from,calls|06:00,40", {"period": None}, 'period="from"'),
        ("from,calls|06:00,40|06:15,3", {}, "row 2.*less than block=30"),
        ("from,calls|06:00-07:00,40", {}, "block= is for a sheet with no ends"),
    ],
)
def test_a_doubtful_block_is_refused(csv, text, options, message):
    with pytest.raises(fm.ModelError, match=message):
        schedule(csv(*text.split("|")), **HALF_HOURS | options)


@pytest.mark.parametrize("counts", [[40, None, 35], [None, 40, 35]])
def test_a_missing_number_in_a_pandas_column_does_not_shift_the_rest(counts):
    with pytest.raises(fm.ModelError, match=f"index {counts.index(None)} is empty"):
        schedule(pd.Series(counts, name="calls"), values="calls", block=30)


def test_where_chooses_the_rows_of_a_timetable(csv):
    options = {"time": "Docks", "group": "People", **CLOCK}
    pattern = fm.read_arrivals(csv(*BERTHS), where={"Berth": "East"}, **options)
    assert (pattern.times, pattern.groups) == ((370, 400), (4, 2))
    both = {"berth": ["east", " WEST"], "Ferry": {"F1", "F2"}}
    assert fm.read_arrivals(csv(*BERTHS), where=both, **options).times == (370, 375)


def test_where_chooses_the_rows_of_a_schedule_and_of_a_log(csv):
    path = csv("gate,hour,n", "1,0:00-1:00,5", "2,0:00-1:00,7", "2,1:00-2:00,8")
    assert schedule(path, values="n", where={"gate": 2}) == fm.Counts([7, 8], 60)
    path = csv("line,in,out", "sales,8:00,8:10", "help,8:00,never", "sales,8:20,8:50")
    log = fm.read_observed(path, entered="in", left="out", where={"line": "Sales"}, **CLOCK)
    assert (log.system.entered, log.system.mean_residence) == (2, 20)


@pytest.mark.parametrize(
    ("cell", "wanted"),
    [
        ("2", 2),
        (2.0, "2"),
        ("TRUE", True),
        ("Ｅａｓｔ.", "east"),
        (None, None),
        ("", float("nan")),
        (datetime(2026, 3, 2), "2026-03-02"),
        ("2026-03-02", date(2026, 3, 2)),
        (time(6), "06:00"),
    ],
)
def test_where_matches_a_value_however_it_is_stored(cell, wanted):
    table = pd.DataFrame({"t": ["1:00", "2:00"], "x": pd.Series([cell, "other"], dtype=object)})
    assert fm.read_arrivals(table, time="t", where={"x": wanted}, **CLOCK).times == (60,)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"Berth": "Eats"}, 'asks for \'Eats\' in "Berth".*"East", "West"'),
        ({"Berth": ["East", "Wets"]}, "asks for 'Wets'"),
        ({"Berth": "West", "Ferry": "F1"}, "no row that fits all"),
        ({"Quay": "East"}, 'no column "Quay"'),
        ("Berth == East", "where must be a dict"),
    ],
)
def test_a_where_that_fits_nothing_is_refused(csv, where, message):
    with pytest.raises(fm.ModelError, match=message):
        fm.read_arrivals(csv(*BERTHS), time="Docks", where=where, **CLOCK)


@pytest.mark.parametrize("none", ["0", "", "-"])
def test_each_column_of_a_group_gives_entities_of_its_kind(csv, none):
    path = csv("Ferry,Docks,Residents,Visitors", "F1,06:10,3,1", f"F2,06:40,{none},2")
    group = {"kind": ["Residents", "Visitors"]}
    pattern = fm.read_arrivals(path, time="Docks", group=group, **CLOCK)
    table = fm.Model(fm.Arrivals("a", pattern) >> fm.Exit("x")).run().entities()
    assert table[["created", "kind", "ferry"]].values.tolist() == [
        *[[370, "Residents", "F1"]] * 3,
        [370, "Visitors", "F1"],
        *[[400, "Visitors", "F2"]] * 2,
    ]


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ({"ferry": ["People"]}, 'sets the attribute "ferry", and so does a column'),
        ({"kind": ["People", "people"]}, "group must be"),
        (["People"], "group must be"),
    ],
)
def test_doubtful_groups_are_refused(csv, group, message):
    with pytest.raises(fm.ModelError, match=message):
        fm.read_arrivals(csv(*BERTHS), time="Docks", group=group, **CLOCK)
