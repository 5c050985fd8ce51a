import pickle
from datetime import datetime, time

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm
from flowmodel.inputs.sheet_time import SheetTime, check_one_time_axis

MONDAY = "2026-03-02 06:00"


def sheet(holds, period="6AM-9AM", time_unit="min", **options):
    table = pd.DataFrame({"when": [period], "n": [2]})
    return fm.read_schedule(table, values="n", holds=holds, time_unit=time_unit, **options)


def model(pattern, servers=1, needs=None, **clock):
    desk = fm.Process("desk", 1, servers=servers, needs=needs)
    return fm.Model(fm.Arrivals("in", pattern) >> desk >> fm.Exit("out"), **clock)


@pytest.mark.parametrize(
    ("read", "clock", "message"),
    [
        ({}, {"time_unit": "h"}, 'Arrivals "in".*time_unit="min", but the model has "h"'),
        ({}, {"time_unit": "ticks"}, "the model's time_unit must be"),
        ({}, {"time_unit": "min", "start_time": "2026-03-02"}, "06:00:00, but the model.*00:00:00"),
        ({"start_time": MONDAY}, {"time_unit": "min", "start_time": "2026-03-03 06:00"}, "03-03"),
    ],
)
def test_a_model_refuses_a_sheet_read_on_another_clock(read, clock, message):
    pattern = pickle.loads(pickle.dumps(sheet("counts", **read)))
    with pytest.raises(fm.ModelError, match=message):
        model(pattern, **clock)


def test_sheets_that_start_at_different_times_are_refused_wherever_they_are_used():
    counts, early = sheet("counts"), sheet("servers", "5AM-9AM")
    for build in (
        lambda: model(counts, early),
        lambda: model(counts, needs={fm.Pool("staff", early): 1}),
        lambda: model(counts).replace("desk", servers=early),
    ):
        with pytest.raises(fm.ModelError, match="same start_time"):
            build()


@pytest.mark.parametrize(
    ("read", "columns"),
    [
        (fm.read_schedule, {"values": "n", "holds": "counts", "period": "a"}),
        (fm.read_arrivals, {"time": "a"}),
        (fm.read_observed, {"entered": "a", "left": "b"}),
    ],
)
def test_a_reader_asks_for_the_models_unit_and_does_not_assume_one(csv, read, columns):
    with pytest.raises(fm.ModelError, match=r'"sheet.csv" needs time_unit=.*time_unit="min"'):
        read(csv("a,b,n", "9:00,9:10,1"), **columns)


def test_a_timetable_is_held_to_the_same_clock():
    table = pd.DataFrame({"t": ["7:00"]})
    timetable = fm.read_arrivals(table, time="t", time_unit="min", start_time="07:00")
    with pytest.raises(fm.ModelError, match="same start_time"):
        model(timetable, sheet("servers"))


def test_a_model_takes_its_clock_from_sheets_that_agree():
    built = model(sheet("counts"), sheet("servers", "5AM-9AM", "minutes", start_time=MONDAY))
    assert built.start_time == datetime(2026, 3, 2, 6)
    assert built.time_unit in ("min", "minutes")


def test_a_run_with_no_date_shares_a_time_axis_only_with_a_log_from_the_same_time_of_day():
    def log(start):
        table = pd.DataFrame({"a": ["9:00"], "b": ["9:10"]})
        return fm.read_observed(table, entered="a", left="b", time_unit="min", start_time=start)

    run = model(sheet("counts")).run(seed=1)
    check_one_time_axis(run.timescale, log(MONDAY).timescale)
    for start in ("2026-03-02 08:00", "08:00"):
        with pytest.raises(fm.ModelError, match=r"08:00:00, but the plot has time 0 at 06:00"):
            check_one_time_axis(run.timescale, log(start).timescale)


def repeating(made, zero):
    return SheetTime('"sheet.csv"', "h", zero).attach(made)


JANUARY, SEPTEMBER = datetime(2026, 1, 5), {"time_unit": "h", "start_time": "2026-09-02 06:00"}


def test_a_weekly_sheet_from_january_lines_up_with_a_wednesday_in_september():
    counts = repeating(fm.Counts([1, 2, 400, 4, 5, 6, 7], 24, repeat=True), JANUARY)
    times = model(counts, None, **SEPTEMBER).run(18 + 72, seed=1).entities()["created"]
    rest_of_wednesday, *later = np.histogram(times, [0, 18, 42, 66, 90])[0]
    assert later == [4, 5, 6] and rest_of_wednesday == pytest.approx(300, abs=30)
    rates = repeating(fm.Rates([0, 0, 20, 0, 0, 0, 0], block=24, repeat=True), JANUARY)
    built = model(rates, None, **SEPTEMBER).replace("desk", time=2)
    times = built.run(162, seed=1).entities()["created"]
    assert times.min() >= 0 and 17 < times.max() < 18 and len(times) == pytest.approx(360, abs=60)


def test_repeating_staff_line_up_and_force_their_start_on_no_other_sheet():
    shifts = repeating(fm.Shifts({8: 2, 16: 0}, cycle=24), time(0))
    roster = repeating(fm.Roster([fm.Shift(50, 58, breaks={55: 1})], cycle=168), JANUARY)
    once = repeating(fm.At([0]), datetime(2026, 9, 2, 6))
    network = model(once, shifts, {fm.Pool("staff", roster): 1}).network
    assert network.timescale.start == datetime(2026, 9, 2, 6)
    assert network["desk"].servers == fm.Shifts({2: 2, 10: 0}, cycle=24)
    assert next(network["staff"].size.duties()) == (-4, 4, ((1, 1),))


def test_a_weekly_sheet_with_no_date_cannot_be_moved():
    with pytest.raises(fm.ModelError, match="same start_time"):
        model(repeating(fm.Counts([1], 168, repeat=True), time(0)), **SEPTEMBER)
