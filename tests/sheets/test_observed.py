import math
import pickle
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm

CLOCK = {"start_time": "2026-03-02 08:00", "time_unit": "min"}
LOG = ["in,seen,out,kind", "8:10,8:20,8:40,b", "8:00,8:00,8:20,a", "8:50,8:52,9:00,"]


def read(source, **options):
    return fm.read_observed(source, entered="in", left="out", **CLOCK | options)


def test_figures_match_those_worked_out_on_paper(csv):
    log = read(csv(*LOG), started="seen")
    system = log.system
    assert (log.start, log.end, system.entered, system.left, system.inside) == (0, 60, 3, 3, 0)
    assert (system.mean_residence, system.mean_wait) == (20, 4)
    assert (system.mean_count, system.max_count, system.throughput) == (1, 2, 0.05)
    assert log.by_period(30)["entered"].tolist() == [2, 1]
    assert log.summary(by="kind")["mean_residence"]["system"].to_dict() == {
        "a": 20,
        "b": 30,
        "(not set)": 10,
    }
    assert log.entities()["left_time"].dt.strftime("%H:%M").tolist() == ["08:20", "08:40", "09:00"]
    assert repr(pickle.loads(pickle.dumps(log))) == repr(log)


def test_without_started_the_wait_is_unknown_rather_than_zero(csv):
    log = read(csv(*LOG))
    assert math.isnan(log.system.mean_wait)
    with pytest.raises(fm.ModelError, match="started="):
        log.share_within(5, of="wait")


def test_rows_outside_the_window_are_reported(csv):
    log = read(csv(*LOG), warmup=25, until=40)
    assert (log.system.inside_at_start, log.system.left, log.system.inside) == (1, 0, 1)
    for remark in ("1 unfinished", "1 left during the warm-up", "1 of the log's rows came after"):
        assert remark in str(log)


def test_allowed_blanks_are_the_unfinished_and_the_never_served(csv):
    path = csv("in,seen,out", "8:00,8:05,", "8:10,,8:25", "8:20,8:25,8:30")
    table = read(path, started="seen", allow_blanks=True).entities()
    assert table["outcome"].tolist() == ["inside", "reneged", "left"]
    np.testing.assert_array_equal(table["wait"], [np.nan, 15, 5])


def test_a_visit_with_no_dates_may_pass_midnight(csv):
    log = read(csv("in,out", "23:50,00:10", "00:30,01:00"), start_time="22:00")
    assert log.entities()[["created", "left"]].values.tolist() == [[110, 130], [150, 180]]
    dated = read(csv("day,in,out", "2026-03-03,23:50,00:10"), date="day")
    assert dated.entities()[["created", "left"]].values.tolist() == [[2390, 2410]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("9:00,9:00,8:50", 'row 2, column "out": "8:50" is before "9:00" in "in". Correct'),
        ("12:50,12:55,1:10", 'column "out": "1:10" is before'),
        ("9:00,8:59,9:10", 'column "seen": "8:59" is before "9:00" in "in"'),
        ("9:00,9:20,9:10", 'column "out": "9:10" is before "9:20" in "seen"'),
        ("2026-03-02 23:00,23:00,2026-03-02 01:00", 'column "out".*is before'),
        ("9:00,9:05,", 'row 2, column "out": the cell is blank.*allow_blanks=True'),
        (",9:05,9:10", 'row 2, column "in": the cell is blank'),
        ("7:00,7:05,7:10", "before time 0, like the whole log"),
    ],
)
def test_an_impossible_visit_is_refused(csv, row, message):
    with pytest.raises(fm.ModelError, match=message):
        read(csv("in,seen,out", row), started="seen")


def test_a_log_needs_its_column_of_leaving(csv):
    with pytest.raises(fm.ModelError, match="left must be the name of a column"):
        fm.read_observed(csv(*LOG), entered="in", left=None, **CLOCK)


def test_a_log_of_stages_has_each_place_and_the_whole_stay(csv):
    path = csv(
        "who,where,in,seen,out",
        "Q,x-ray,8:30,8:35,8:50",
        "P,desk,8:05,8:10,8:15",
        "Q,desk,8:00,8:01,8:10",
        "P,x-ray,8:20,8:40,",
    )
    log = read(path, started="seen", entity="who", component="where", allow_blanks=True)
    means = {"system": 50, "desk": 10, "x-ray": (20 + 30) / 2}  # P has been there for 30 so far.
    assert log.summary()["mean_residence"].to_dict() == means
    assert (log.system.mean_wait, log.system.inside) == ((1 + 20 + 5 + 5 + 5 + 20) / 2, 1)
    assert log.entities()["who"].tolist() == ["Q", "P"]
    assert log.visits()["component"].tolist() == ["desk", "x-ray", "desk", "x-ray"]
    with pytest.raises(KeyError, match='"desk"'):
        log["lab"]


def test_a_runs_own_log_gives_the_runs_figures():
    model = fm.Model(
        fm.Arrivals("a", fm.Every(fm.Exponential(mean=5)))
        >> fm.Queue("q")
        >> fm.Process("p", fm.Exponential(mean=4))
        >> fm.Exit("x"),
        time_unit="min",
    )
    result = model.run(600, warmup=100, seed=3)
    table = result.entities().rename(columns={"created": "in", "left": "out"})
    log = read(table, start_time=None, numbers="min", allow_blanks=True, warmup=100, until=600)
    columns = ["inside_at_start", "entered", "left", "inside", "mean_residence", "mean_count"]
    pd.testing.assert_frame_equal(log.summary()[columns], result.summary()[columns][:1])


@pytest.mark.slow
def test_a_log_is_drawn_at_its_own_clock_times_on_a_runs_axes(csv):
    chain = fm.Arrivals("a", fm.At([2])) >> fm.Process("p", 0.5) >> fm.Exit("x")
    result = fm.Model(chain, start_time="2026-03-02 07:00", time_unit="h").run(4)
    log = read(csv("in,out", "9:00,9:30"), until=180)
    run_line, log_line = log.plot_occupancy(ax=result.plot_occupancy()).lines
    assert run_line.get_xdata()[1:] == pytest.approx(log_line.get_xdata()[1:], abs=1e-8, rel=0)


def test_the_workbook_has_the_logs_entities(csv, tmp_path):
    read(csv(*LOG)).to_excel(tmp_path / "log.xlsx")
    sheets = pd.read_excel(tmp_path / "log.xlsx", sheet_name=None, engine="openpyxl")
    entities = next(table for name, table in sheets.items() if name.lower() == "entities")
    assert entities["residence"].tolist() == [20, 30, 10]


def test_a_blank_attribute_keeps_its_column_and_any_earlier_value(csv):
    path = csv("who,where,in,out,kind,note", "P,a,8:00,8:05,x,", "P,b,8:05,8:10,,")
    table = read(path, entity="who", component="where").entities()
    assert table["kind"].tolist() == ["x"]
    assert table["note"].isna().all()


def stages(text, unit="min", **options):
    rows = [row.split() for row in text.split("|")]
    table = pd.DataFrame(rows, columns=["who", "where", "in", "seen", "out"]).replace("_", "")
    names = {"started": "seen", "entity": "who", "component": "where", "allow_blanks": True}
    return read(table, **names, numbers=unit, time_unit=unit, **options)


@pytest.mark.parametrize("unit", ["min", "day"])
def test_the_time_between_stages_is_waiting(unit):
    log = stages("P triage 0 5 10|P doctor 100 105 120", unit)
    assert (log.system.mean_wait, log.system.mean_residence) == (100, 120)


def test_one_who_is_being_served_somewhere_is_not_waiting():
    assert stages("P bed 0 2 50|P lab 10 30 35|P exit 60 61 62").system.mean_wait == 2 + 11


def test_one_who_is_between_stages_at_the_end_is_still_inside():
    log = stages("P triage 0 5 10|P doctor 100 105 120", until=50)
    assert (log.system.left, log.system.inside, log["triage"].left) == (0, 1, 1)
    assert log.service_level(44) == 0


def test_one_who_is_served_after_giving_up_is_no_loss_to_the_system():
    log = stages("P a 0 _ 8|P b 8 8 10|Q a 0 1 2|Q b 2 _ 5")
    assert log.entities()["outcome"].tolist() == ["left", "reneged"]
    assert (log.system.lost, log.system.mean_wait, log["a"].reneged) == (1, 8, 1)


@pytest.mark.parametrize("place", ["ward", "clinic"])
def test_a_return_long_after_a_stay_needs_a_decision(place):
    text = f"P ward 0 0 5|Q ward 1 1 6|P {place} 100 100 105"
    with pytest.raises(fm.ModelError, match=r'index 2.*"P" comes back 95.0 days.*new_stay_after='):
        stages(text, "day")
    for limit, stays in [(30, [5, 5, 5]), (timedelta(30), [5, 5, 5]), (math.inf, [105, 5])]:
        assert stages(text, "day", new_stay_after=limit).entities()["residence"].tolist() == stays
    with pytest.raises(fm.ModelError, match="new_stay_after must be"):
        stages(text, "day", new_stay_after="long")


def test_a_wait_is_decided_once_the_last_service_has_begun():
    log = stages("P a 0 0 1|P b 1 9 10|Q a 2 2 3|Q b 3 4 _|R a 8 9 _")
    assert (log.service_level(5, "a"), log.service_level(5, "b")) == (1, 1 / 2)
    assert log.service_level(5) == 1 / 2  # R may yet wait too long at b.


def test_the_service_level_counts_those_inside_at_the_start_and_none_who_had_left():
    assert stages("P a -30 -30 -20|Q a -9 1 2|R a 1 2 3").service_level(5) == 1 / 2


def test_a_place_is_one_however_it_is_capitalized():
    assert stages("P LAB 0 0 1|Q lab 1 1 2|R lab. 2 2 3|S lab 3 3 4").names == ("system", "lab")


def test_the_window_may_be_given_in_dates_and_clock_text(csv):
    log = read(csv(*LOG), warmup="08:25", until="2026-03-02 08:40")
    assert (log.start, log.end) == (25, 40)
    assert log.arrival_rates(timedelta(minutes=20)).rates == (0.1,)


def test_a_long_wait_that_everybody_has_is_no_return():
    text = "|".join(f"{n} clinic {n} {n} {n + 1}|{n} theatre 90 90 91" for n in range(6))
    assert stages(text, "day").system.entered == 6


def test_those_who_came_before_time_0_are_inside_at_the_start(csv):
    log = read(csv("in,out", "7:00,7:30", "7:40,8:10", "8:10,8:20"))
    system = log.system
    assert (system.inside_at_start, system.entered, system.left) == (1, 1, 2)
    assert (system.mean_residence, system.mean_count) == (20, 1)
    assert log.by_period(10)["entered"].tolist() == [0, 1]
    assert "1 left before time 0" in str(log)
