import pickle
from datetime import datetime

import pandas as pd
import pytest

import flowmodel as fm
from flowmodel.inputs.sheet_time import check_one_time_axis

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
