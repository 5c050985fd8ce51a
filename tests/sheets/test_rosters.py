from datetime import datetime, time, timedelta

import pytest

import flowmodel as fm
from flowmodel.inputs.resolving import resolved
from flowmodel.timescale import Timescale

TIMES = {"start": "from", "end": "to"}
PEOPLE = ["name,day,from,to", "A,Mon,08:00,12:00", "B,Mon,08:00,14:00", "C,Mon,10:00,16:00"]


def levels(roster, until, start=datetime(2026, 3, 2)):
    return {when: n for when, n in resolved(roster, Timescale("min", start)).steps(until) if when}


@pytest.mark.parametrize("off", ["OFF,", ",", "annual leave,-", "Off,Off"])
def test_people_add_up_and_come_again_each_week(csv, off):
    roster = fm.read_roster(csv(*PEOPLE, f"D,Mon,{off}"), day="day", **TIMES)
    monday = {480: 2, 600: 3, 720: 2, 840: 1, 960: 0}
    assert levels(roster, 20_160) == monday | {t + 10_080: n for t, n in monday.items()}


def test_equal_shifts_are_counted_together(csv):
    path = csv("days,shift,n", "Mon-Tue,9AM-5PM,2", '"Mon, Tue",09:00-17:00,1', "Sun,22:00-06:00,1")
    assert fm.read_roster(path, start="shift", day="days", n="n").shifts == (
        fm.Shift("09:00", "17:00", n=3, days="Mon, Tue"),
        fm.Shift("22:00", "06:00", days="Sun"),
    )


def test_dated_shifts_come_once_and_may_pass_midnight(workbook):
    rows = [["day", "from", "to"], [datetime(2026, 3, 3), time(22), time(6)]]
    roster = fm.read_roster(workbook(Rota=rows), day="day", **TIMES)
    assert levels(roster, 30_000) == {2760: 1, 3240: 0}


def test_a_weekday_before_a_time_repeats(csv):
    path = csv("from,to", "Mon 08:00,Mon 09:00", "Fri 18:00,Sun 06:00")
    expected = {480: 1, 540: 0, 6840: 1, 9000: 0, 10_560: 1, 10_620: 0}
    assert levels(fm.read_roster(path, **TIMES), 11_000) == expected


@pytest.mark.parametrize("day", ["Wed.", "WEDS", "Ｗｅｄ", "Wednesday,"])
def test_a_weekday_repeats_however_it_is_written(csv, day):
    clock = {"time_unit": "min", "start_time": "2026-03-02", **TIMES}
    apart = fm.read_roster(csv("day;from;to", f"{day};2pm;6pm"), day="day", **clock)
    together = fm.read_roster(csv("from;to", f"{day} 2pm;6pm"), **clock)
    assert apart.shifts == together.shifts == (fm.Shift("14:00", "18:00", days="Wed"),)


@pytest.mark.parametrize("length", [30, timedelta(minutes=30), "long"])
def test_a_break_has_a_column_of_times(csv, length):
    path = csv("from,to,lunch,long", "08:00,16:00,12:00,30", "08:00,13:00,,")
    roster = fm.read_roster(path, breaks={"lunch": length}, unit="min", **TIMES)
    assert levels(roster, 1440) == {480: 2, 720: 1, 750: 2, 780: 1, 960: 0}


def test_plain_numbers_repeat_by_a_cycle(csv):
    roster = fm.read_roster(csv("from,to", "1,2"), numbers="h", time_unit="min", cycle=180, **TIMES)
    assert levels(roster, 350) == {60: 1, 120: 0, 240: 1, 300: 0}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Mon,08:00,,,1", 'column "to": the cell is blank. Fill it in'),
        ("Mon,Early,,,1", 'column "from": "Early" is not a time'),
        ("Mon,OFF,16:00,,1", 'column "from": "OFF" is not a time'),
        ("Mon,9:00,5:00,,1", "afternoon or after midnight"),
        ("Mon,08:00,08:00,,1", "is not after the shift's start"),
        ("Mnday,08:00,16:00,,1", 'column "day": "Mnday"'),
        (",08:00,16:00,,1", 'column "day": the cell is blank'),
        ("Mon,08:00,16:00,17:00,1", "break of 30 at 17:00 must lie within the shift"),
        ("Mon,08:00,16:00,,0.5", "not a whole number"),
    ],
)
def test_a_bad_shift_is_refused_with_its_row(csv, row, message):
    path = csv("day,from,to,lunch,n", "Tue,08:00,16:00,,1", row)
    with pytest.raises(fm.ModelError, match=f"row 3.*{message}"):
        fm.read_roster(path, day="day", n="n", breaks={"lunch": 30}, time_unit="min", **TIMES)


@pytest.mark.parametrize("days", [("Mon", "Tue"), ("Mon", "Mon"), ("Mon-Fri", "Weekend")])
def test_days_that_are_not_named_are_not_laid_on_every_day(csv, days):
    with pytest.raises(fm.ModelError, match='use day="when"'):
        fm.read_roster(csv("when,from,to", *(f"{day},08:00,16:00" for day in days)), **TIMES)
