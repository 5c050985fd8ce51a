"""Logs of events and of durations, and those who gave up."""

import random
from datetime import time, timedelta

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm

CLOCK = {"start_time": "2026-03-02 00:00", "time_unit": "min"}
EVENTS = [
    "case,activity,lifecycle,timestamp",
    "1,cut,start,2026-03-02 08:00",
    "2,cut,start,2026-03-02 08:05",
    "1,cut,complete,2026-03-02 08:10",
    "1,weld,start,2026-03-02 08:12",
    "2,cut,complete,2026-03-02 08:25",
    "1,weld,complete,2026-03-02 08:30",
]
DURATIONS = [
    "ticket,arrived,waited (min),served for (min)",
    "T1,08:00,0,6",
    "T2,08:02,4,10",
    "T3,08:03,13,3",
]
LENGTHS = {"entered": "arrived", "wait": "waited (min)", "service": "served for (min)"}


def read_events(source, **options):
    names = {"time": "timestamp", "event": "lifecycle", "entity": "case", "component": "activity"}
    return fm.read_observed(
        source, **names | {"entered": "start", "left": "complete"} | CLOCK | options
    )


def events(csv, text, **options):
    rows = [row.replace(" ", ",") for row in text.split("|")]
    path = csv("case,lifecycle,timestamp", *rows)
    return read_events(path, **{"component": None, "numbers": "min"} | options)


def columns(log, *names):
    return log.entities()[list(names)].fillna(-1).values.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_starts_and_completions_pair_up_in_any_order_of_rows(csv, seed):
    rows = EVENTS[1:] if seed == 0 else random.Random(seed).sample(EVENTS[1:], 6)
    means = read_events(csv(EVENTS[0], *rows)).summary()["mean_residence"]
    assert means.to_dict() == {"system": 25, "cut": 15, "weld": 18}


def test_one_column_for_both_times_is_refused(csv):
    with pytest.raises(fm.ModelError, match=r'both name "Timestamp".*event='):
        fm.read_observed(csv(*EVENTS), entered="timestamp", left="Timestamp", **CLOCK)


def test_events_give_waits_and_those_who_gave_up_and_others_are_passed_over(csv):
    text = "a queued 0|b queued 1|a start 2|a hold 3|b hung-up 4|a complete 9"
    log = events(csv, text, entered="queued", started="start", gave_up="hung-up")
    assert columns(log, "left", "wait", "outcome") == [[9, 2, "left"], [4, 3, "reneged"]]


def test_someone_may_come_back_at_the_instant_of_leaving_or_stay_no_time(csv):
    text = "a start 0|a start 5|a complete 5|a complete 8|b complete 9|b start 9"
    assert columns(events(csv, text), "created", "left") == [[0, 5], [5, 8], [9, 9]]


def test_attributes_come_from_any_of_a_visits_events(csv):
    path = csv(
        "case,lifecycle,timestamp,kind,result", "a,start,8:00,rush,", "a,complete,8:10,,scrap"
    )
    assert columns(read_events(path, component=None), "kind", "result") == [["rush", "scrap"]]


def test_a_start_with_no_end_may_be_someone_still_inside(csv):
    log = events(csv, "a start 0|a complete 3|b start 1", allow_blanks=True)
    assert columns(log, "outcome") == [["left"], ["inside"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a start 0|a complete 3|b start 1", {}, 'row 4.*never followed by "complete".*allow_'),
        ("a start 0|a complete 3|b complete 1", {}, 'row 4.*has no "start" before it'),
        ("a start 0|a start 1|a complete 3", {}, "row 3.*comes again.*since row 2.*component="),
        ("a start 0|a done 3", {}, 'left= asks for \'complete\'.*"start", "done"'),
        ("a start 0|a complete 3", {"left": "start"}, "both entered= and left="),
        ("a start 0|a complete 3", {"entity": None}, "needs time=, event= and entity="),
        ("a start 0|a complete 3", {"wait": "x"}, "wait=.*no use"),
    ],
)
def test_events_that_do_not_pair_up_are_refused(csv, text, options, message):
    with pytest.raises(fm.ModelError, match=message):
        events(csv, text, **options)


def test_waits_and_services_may_be_lengths_of_time(csv):
    log = fm.read_observed(csv(*DURATIONS), **LENGTHS, unit="min", **CLOCK)
    assert columns(log, "wait", "residence") == [[0, 6], [4, 14], [13, 16]]


@pytest.mark.parametrize(
    "names",
    [
        ("wait", "residence"),
        ("wait", "left"),
        ("started", "service"),
        ("started", "residence"),
        ("service", "left"),
        ("service", "residence"),
    ],
    ids=" and ".join,
)
def test_any_two_columns_that_settle_a_visit_give_the_same_one(csv, names):
    path = csv("in,started,left,wait,service,residence", "8:00,8:04,8:14,240,600,840")
    named = {name: name for name in names}
    log = fm.read_observed(path, entered="in", **named, unit="s", attributes=[], **CLOCK)
    assert columns(log, "created", "wait", "left") == [[480, 4, 494]]


@pytest.mark.parametrize(
    ("cell", "unit", "minutes"),
    [
        ("0:04:30", None, 4.5),
        ("26:00:00", "s", 1560),
        ("4:30", "m:ss", 4.5),
        ("4:30", "h:mm", 270),
        ("0 days 00:04:30", None, 4.5),
        ("1,5", "h", 90),
        ("270 sec", "min", 4.5),
        ("1.5h", None, 90),
        (time(0, 4, 30), None, 4.5),
        (timedelta(days=1), "s", 1440),
        (np.timedelta64(270 * 10**9, "ns"), None, 4.5),
    ],
)
def test_each_spelling_of_a_length_of_time(cell, unit, minutes):
    table = pd.DataFrame({"in": ["8:00"], "stay": [cell]})
    log = fm.read_observed(table, entered="in", residence="stay", unit=unit, **CLOCK)
    assert log.system.mean_residence == minutes


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("4,10", {"unit": None}, 'column "w": "4" is a plain number.*unit='),
        ("4:30,10", {}, '"4:30" could be hours and minutes.*"m:ss"'),
        ("4,-1", {}, 'column "s": "-1" is negative'),
        ("4,long", {}, '"long" is not a length of time'),
        ("4,", {}, 'column "s": the cell is blank.*gave_up='),
        ("11,10", {"service": None, "residence": "s"}, '"11" does not fit within the visit'),
        ("4,10", {"wait": None}, "service= does not say when"),
        ("4,10", {"residence": "s"}, "wait= and service= both say"),
        ("4,10", {"unit": "fortnights"}, "unit, if not"),
    ],
)
def test_doubtful_lengths_are_refused(csv, row, options, message):
    named = {"entered": "in", "wait": "w", "service": "s", "unit": "min"} | options
    with pytest.raises(fm.ModelError, match=message):
        fm.read_observed(csv("in,w,s", f"8:00,{row}"), **named, **CLOCK)


CALLS = [
    "in,answered,out,wait,talk,outcome,hung up",
    "8:00,8:01,8:06,1,5,Answered,no",
    "8:02,0:00,8:05,3,0,Abandoned,yes",
    "8:04,8:06,8:08,2,2,Answered,",
    "8:05,-,8:09,4,,ABANDONED,Y",
]


@pytest.mark.parametrize("gave_up", [{"outcome": "abandoned"}, "hung up"])
@pytest.mark.parametrize(
    "named",
    [{"started": "answered", "left": "out"}, {"wait": "wait", "service": "talk", "unit": "min"}],
)
def test_a_call_log_says_who_gave_up(csv, named, gave_up):
    log = fm.read_observed(csv(*CALLS), entered="in", gave_up=gave_up, **named, **CLOCK)
    assert columns(log, "wait", "residence") == [[1, 6], [3, 3], [2, 4], [4, 4]]
    system = log.system
    assert (system.left, system.lost, system.reneged, system.mean_wait) == (2, 2, 2, 1.5)


def test_a_column_that_is_not_yes_or_no_is_refused(csv):
    with pytest.raises(fm.ModelError, match='"Answered" is neither yes nor no'):
        fm.read_observed(csv(*CALLS), entered="in", left="out", gave_up="outcome", **CLOCK)


def test_someone_who_gives_up_at_one_stage_and_goes_on_is_not_lost(csv):
    path = csv("who,at,in,out,quit", "P,a,8:00,8:05,yes", "P,b,8:05,8:09,", "Q,a,8:01,8:02,yes")
    names = {"entered": "in", "left": "out", "entity": "who", "component": "at"}
    log = fm.read_observed(path, **names, gave_up="quit", **CLOCK)
    assert (log["a"].reneged, log["a"].lost, log.system.lost, log.system.left) == (2, 1, 1, 1)


def test_the_log_of_a_run_with_impatient_callers_gives_the_runs_figures():
    result = fm.Model(
        fm.Arrivals("calls", fm.Every(fm.Exponential(3), count=200))
        >> fm.Queue("hold", patience=fm.Exponential(4))
        >> fm.Process("agent", fm.Exponential(4))
        >> fm.Exit("done")
    ).run(seed=2)
    table = result.entities()[["created", "left", "wait", "outcome"]]
    names = {
        "entered": "created",
        "left": "left",
        "wait": "wait",
        "gave_up": {"outcome": "reneged"},
    }
    log = fm.read_observed(table, **names, unit="min", numbers="min", time_unit="min")
    assert log.system.lost > 50
    for figure in ("entered", "left", "lost", "mean_wait", "mean_residence", "mean_count"):
        assert getattr(log.system, figure) == pytest.approx(getattr(result.system, figure))
