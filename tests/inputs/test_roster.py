"""Rosters, Shifts and Slots on a calendar. 2 March 2026 is a Monday."""

import math
import pickle
from datetime import datetime, time, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

import flowmodel as fm
from flowmodel import Roster, Shift, Shifts, Slots
from flowmodel.inputs.resolving import resolved
from flowmodel.timescale import Timescale


def placed(staffing, start="2026-03-02 00:00", unit="h"):
    return resolved(fm.Pool("agents", staffing), Timescale.checked("Model", unit, start)).size


def first(count, items):
    return list(islice(items, count))


def test_each_person_has_a_duty_with_its_breaks():
    early = Shift("08:00", "16:00", n=2, breaks={"12:00": 30})
    roster = placed(Roster([Shift("14:00", "22:00"), early]), unit="min")
    day = [(480, 960, ((720, 30),))] * 2 + [(840, 1320, ())]
    assert first(4, roster.duties()) == [*day, (1920, 2400, ((2160, 30),))]
    assert roster.levels == {0: 0, 480: 2, 720: 0, 750: 2, 840: 3, 960: 1, 1320: 0}
    assert (roster.cycle, roster.opening, roster.highest) == (1440, 0, 3)
    assert (roster.paid_time(0, 1440), roster.duty_time(0, 1440)) == (1440, 1380)
    assert roster.paid_time(900, 2000) == 2 * 60 + 420 + 2 * 80
    assert roster.longest_stretch == 480
    assert placed(Roster([early]), unit="min").longest_stretch == 480


def test_a_night_shift_is_under_way_at_time_0():
    roster = placed(Roster([Shift("22:00", "06:00", breaks={"02:00": timedelta(minutes=30)})]))
    assert first(2, roster.duties()) == [(-2, 6, ((2, 0.5),)), (22, 30, ((26, 0.5),))]
    assert roster.opening == 1
    assert first(4, roster.changes()) == [(2, 0), (2.5, 1), (6, 0), (22, 1)]


@pytest.mark.parametrize(
    ("days", "starts"),
    [
        ("Mon-Fri", [0, 1, 2, 5, 6]),
        (["Sat", "sunday"], [3, 4, 10, 11, 17]),
        ("Fri-Mon", [2, 3, 4, 5, 9]),
        ("Mon, Wed", [0, 5, 7, 12, 14]),
        ("weekends", [3, 4, 10, 11, 17]),
    ],
)
def test_days_are_counted_from_the_weekday_of_the_start(days, starts):
    roster = placed(Roster([Shift("09:00", "17:00", days=days)]), "2026-03-04 09:00")
    assert [duty.start / 24 for duty in first(5, roster.duties())] == starts


def test_no_shift_starts_on_a_closed_day_and_the_night_before_runs_on():
    roster = placed(Roster([Shift("20:00", "04:00")], closed=["2026-03-03"]))
    assert [duty[:2] for duty in first(3, roster.duties())] == [(-4, 4), (20, 28), (68, 76)]
    assert roster.paid_time(0, 72) == 16


def test_a_dated_shift_comes_once_among_those_that_repeat():
    roster = placed(Roster([Shift(time(8), time(16)), Shift("2026-03-03 10:00", "12:00", n=4)]))
    assert [duty.start for duty in first(7, roster.duties())] == [8, 32, 34, 34, 34, 34, 56]
    assert (roster.highest, roster.highest_after(40)) == (5, 1)


def test_numbers_need_no_calendar():
    once = Roster([Shift(480, 960), Shift(0, 480, breaks={240: 30})])
    assert placed(once) is once
    assert list(once.duties()) == [(0, 480, ((240, 30),)), (480, 960, ())]
    assert list(once.changes()) == [(240, 0), (270, 1), (480, 1), (960, 0)]
    assert (once.highest, once.highest_after(480)) == (1, 0)
    nights = Roster([Shift(22, 6)], cycle=24)
    assert [duty[:2] for duty in first(2, nights.duties())] == [(-2, 6), (22, 30)]


def test_a_shift_ends_exactly_when_the_next_starts():
    thirds = [Shift("06:20", "14:20"), Shift("14:20", "22:20"), Shift("22:20", "06:20")]
    roster = placed(Roster(thirds), "2026-03-02 07:07", "day")
    assert {level for _, level in first(600, roster.changes())} == {1}


def test_clock_text_follows_the_wall_clock_when_summer_time_starts():
    saturday = datetime(2026, 3, 28, tzinfo=ZoneInfo("Europe/London"))
    nights = placed(Roster([Shift("22:00", "06:00")]), saturday)
    assert [duty[:2] for duty in first(3, nights.duties())] == [(-2, 6), (22, 29), (45, 53)]
    levels = placed(Shifts({"08:00": 1, "16:00": 0}), saturday)
    assert first(4, levels.changes()) == [(8, 1), (16, 0), (31, 1), (39, 0)]


def test_a_placed_roster_is_placed_once_and_survives_a_pickle():
    roster = placed(Roster([Shift("08:00", "16:00")]), "2026-03-02 06:00")
    assert placed(roster, "2026-03-02 06:00") is roster
    assert next(pickle.loads(pickle.dumps(roster)).duties()).start == 2
    assert next(placed(roster, "2026-03-02 07:00").duties()).start == 1


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        (Roster([]), "at least one item"),
        (Roster([("08:00", "16:00")]), "shift 1 of the Roster must be a Shift"),
        (Roster([Shift("8", "16:00")]), "start must be a number, clock text .* got '8'"),
        (Roster([Shift("08:00", "25:00")]), "end must be .* got '25:00'"),
        (Roster([Shift("08:00", 16)]), "end must be clock text, as start is"),
        (Roster([Shift(0, 8), Shift(16, 8)]), "shift 2 of the Roster ends at 8"),
        (Roster([Shift(0, 8, n=0)]), "nobody is ever on duty"),
        (Roster([Shift(0, 8, days="Mon")]), "with days=, start must be a time of day"),
        (Roster([Shift("08:00", "16:00", days="Mon-Fry")]), "days must be weekdays"),
        (Roster([Shift("08:00", "16:00", breaks={"17:00": 1})]), "at 17:00 must lie within"),
        (Roster([Shift("08:00", "16:00", breaks={"12:00": 30})]), 'in the time_unit, "h"'),
        (Roster([Shift(0, 8, breaks={2: 2, 3: 1})]), "at 3 overlaps"),
        (Roster([Shift(0, 8, breaks={2: 0})]), "length of the break at 2 must be"),
        (Roster([Shift(0, 30)], cycle=24), "no longer than it"),
        (Roster([Shift("08:00", "16:00")], cycle=8), "repeats daily or weekly"),
        (Roster([Shift("08:00", "16:00"), Shift(0, 8)]), "Use one kind"),
        (Roster([Shift(0, 8)], closed=["25/12/2026"]), "each of closed must be a date"),
        (Roster([Shift(0, 8)], in_progress="stop"), '"finish", "pause", "fit"'),
        (Roster([Shift("2025-03-02 08:00", "16:00")]), "over by time 0"),
        (Roster([Shift("08:00", "16:00"), Shift("2926-03-02", "16:00")]), "shift 2.*its year"),
        (Shifts({"08:00": 1, 16: 0}), "Use one kind"),
        (Shifts({"08:00": 1, "Mon 08:00": 2}), "given twice"),
    ],
)
def test_shifts_that_make_no_sense_are_refused_by_name(roster, message):
    with pytest.raises(fm.ModelError, match=f'Pool "agents".*{message}'):
        placed(roster)


def test_clock_text_needs_a_unit_and_a_date_needs_a_start():
    with pytest.raises(fm.ModelError, match="'08:00', so the Model's time_unit must be"):
        placed(Roster([Shift("08:00", "16:00")]), None, None)
    with pytest.raises(fm.ModelError, match=r"closed is the date .* a start_time"):
        placed(Roster([Shift("08:00", "16:00")], closed=["2026-12-25"]), None)
    assert next(placed(Roster([Shift("Tue 08:00", "Wed 09:00")]), None).duties()) == (32, 57, ())


@pytest.mark.parametrize(
    ("shifts", "longest"),
    [
        (Shifts({0: 2, 240: 0, 270: 3, 300: 1, 600: 0}), 330),
        (Shifts({0: 1, 6: 0, 22: 2}, cycle=24), 8),
        (Shifts({0: 1, 6: 2}, cycle=24), math.inf),
        (Shifts({0: 1, 6: 0, 8: 1}), math.inf),
    ],
)
def test_the_longest_stretch_of_shifts(shifts, longest):
    assert shifts.longest_stretch == longest


def test_shifts_take_clock_text_and_dates():
    week = placed(Shifts({"Mon-Tue 08:00": 2, "18:00": 0}), "2026-03-02 09:00")
    assert (week.cycle, week.opening) == (168, 2)
    assert first(3, week.changes()) == [(9, 0), (23, 2), (33, 0)]
    assert week.paid_time(0, 168) == 40
    dates = placed(Shifts({"2026-01-01": 1, "2026-02-01": 2, "2026-03-03": 3}))
    assert dates == Shifts({0: 2, 24: 3})


def test_slots_repeat_and_those_in_the_past_are_gone():
    scale = Timescale.checked("Model", "h", "2026-03-02 09:00")
    assert list(Slots({20: 2, 10: 2, 15: 0}).times()) == [(10, 2), (20, 2)]
    assert first(3, Slots({0: 1, 4: 2}, 10).times()) == [(0, 1), (4, 2), (10, 1)]
    weekly = resolved(Slots({"Mon 09:00": 12, "Thu 2:00 pm": 8}), scale)
    assert first(3, weekly.times()) == [(0, 12), (77, 8), (168, 12)]
    assert list(resolved(Slots({"2026-03-01": 5, "2026-03-03": 2}), scale).times()) == [(15, 2)]
    with pytest.raises(fm.ModelError, match="gate: nobody could ever leave"):
        Slots({10: 0}).check("gate")
