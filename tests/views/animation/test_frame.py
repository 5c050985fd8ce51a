"""What a replay shows at a moment, against the run's own tables and cases worked out on paper."""

from collections import Counter

import numpy as np
import pytest

import flowmodel as fm
from tests.views.animation.models import (
    FLOORS,
    clinic,
    emergency,
    factory,
    gate,
    mostly_slow,
    positions,
    random_result,
    replay_of,
    views,
    workshop,
)
from tests.views.animation.models import line_of as run

# In the last four, servers fail under entities that are paused or finished.
MODELS = [clinic, factory, emergency, workshop, *FLOORS.values()]
CASES = mostly_slow([*MODELS, *range(16), 147, 207, 257, 351], workshop, 0, 147)
SHARES = {"serving": "utilization", "off duty": None, "break": None}


def shown(result, name, time, field="entity", **window):
    occupants = views(result, [time], **window)[0][name].occupants
    return [getattr(o, field) for o in occupants]


def result_of(case):
    return case().run(200, seed=3, trace=True) if callable(case) else random_result(case)


@pytest.mark.parametrize("case", CASES)
def test_entities_are_where_the_visits_table_has_them(case):
    result, times = result_of(case), np.arange(0, 60, 1.5)
    visits = result.visits().fillna({"left": np.inf})
    for time, frame in zip(times, views(result, times), strict=True):
        present = visits[(visits.entered <= time) & (visits.left > time)]
        where = dict(zip(present.entity, present.component, strict=True))
        counts = Counter(where.values())
        for name in result.model.components:
            cells = frame[name].occupants
            assert sum(cell.size for cell in cells) == counts[name], (time, name)
            assert all(where[cell.entity] == name for cell in cells), (time, name)


def server_shares(result):
    """The share of on-duty time for which each state is drawn, by Process and pool."""
    moments = [0, result.end, *(row.time for row in (*result.trace, *result.snapshot.notes))]
    edges = np.unique(moments)
    names = result.summary().dropna(subset="idle").index
    names = names.intersection([*result.model.components, *result.model.pools])
    times = {name: Counter() for name in names}
    for length, frame in zip(np.diff(edges), views(result, edges[:-1]), strict=True):
        for name in names:
            for cell in frame[name].members:
                if figure := SHARES.get(cell.state, cell.state):
                    times[name][figure] += length
    return {n: {f: t / each.total() for f, t in each.items()} for n, each in times.items() if each}


@pytest.mark.parametrize("case", CASES)
def test_servers_are_drawn_in_each_state_for_as_long_as_the_figures_say(case):
    result = result_of(case)
    for name, shares in server_shares(result).items():
        for figure in ("utilization", "blocked", "reserved", "down", "setup", "idle"):
            expected = getattr(result[name], figure)
            assert shares.get(figure, 0) == pytest.approx(expected, abs=1e-9), (name, figure)


@pytest.mark.parametrize("case", CASES)
def test_a_window_shows_what_the_whole_run_does(case):
    result = result_of(case)
    start = result.end // 4
    times = np.linspace(start, 2 * start, 16)

    def content(frame):
        return [
            (
                [(o.entity, o.seat, o.cause, o.way) for o in view.occupants],
                [(member.entity, member.state, member.tag) for member in view.members],
                (view.sign.entered, view.sign.left, view.sign.lost, view.wording),
            )
            for view in frame.values()
        ]

    part = views(result, times, start=start, end=2 * start)
    whole = views(result, times, end=2 * start)
    assert list(map(content, part)) == list(map(content, whole))


@pytest.mark.parametrize("case", CASES)
def test_those_shown_waiting_are_those_in_the_table_of_waits(case):
    result, times = result_of(case), np.arange(0.1, 59, 1.7)
    waits, elements = result.waits(), {e.name: e for e in replay_of(result).elements}
    for time, frame in zip(times, views(result, times), strict=True):
        now = waits[(waits.start <= time) & ~(waits.start + waits.time <= time)]
        counts, causes = Counter(now.component), dict(zip(now.entity, now.cause, strict=True))
        for name in result.model.components:
            waiting = [event for event in frame[name].occupants if event.cause]
            assert sum(event.size for event in waiting) == counts[name], (time, name)
            for event in waiting:
                assert event.cause == elements[name].lack(causes[event.entity]), (time, name)


def test_waits_before_the_window_and_at_its_very_end_have_their_recorded_cause():
    nurses = fm.Pool("nurses", fm.Shifts({0: 0, 5: 1}))
    result = run(fm.Queue("line"), fm.Process("exam", 50, needs={nurses: 1}), at=[1, 20])
    events = replay_of(result, 10, 20).script.events
    assert {(e.entity, e.cause) for e in events if e.cause} == {(1, "nurses"), (2, "nurses")}


def test_a_parent_that_is_never_joined_leaves_with_its_last_piece():
    result = workshop().run(200, seed=3, trace=True)
    for start in (None, 150):
        events = replay_of(result, start).script.events
        gone = {e.entity: e.time for e in events if e.action == "last piece" and e.time >= 150}
        left = result.entities().query("outcome == 'left' and left >= 150")
        assert gone == dict(zip(left.entity, left.left, strict=True)) != {}


def test_a_window_late_in_a_closed_loop_starts_right():
    work = fm.Process("work", 1, route=fm.Shares({"line": 1, "out": 0}))
    line = fm.Queue("line")
    model = fm.Model(fm.Arrivals("in", fm.At([0, 0, 0])) >> line >> work >> [line, fm.Exit("out")])
    result = model.run(1000, trace=True)
    # They take turns, so entity 1 starts at 0, 3, 6 and so on.
    assert shown(result, "work", 900.5, start=900.5) == [1]
    assert shown(result, "line", 900.5, start=900.5) == [2, 3]


def test_smooth_path_keeps_entities_spaced_from_a_common_start():
    result = run(fm.Path("path", length=10, speed=2, spacing=3), at=[0, 0, 0])
    assert positions(result, "path", 1) == [2, 0, 0]
    assert positions(result, "path", 4) == [8, 5, 2]
    assert positions(result, "path", 6) == [9, 6]


def test_accumulating_conveyor_closes_up_and_moves_off_together():
    result = run(fm.Conveyor("belt", length=10, speed=1, spacing=2), gate(20), at=[0, 5, 8])
    assert positions(result, "belt", 12) == [10, 7, 4]
    assert positions(result, "belt", 19) == [10, 8, 6]
    assert shown(result, "belt", 19, "cause") == ["gate", "gate", "gate"]
    assert shown(result, "belt", 12, "cause") == ["gate", "", ""]
    assert positions(result, "belt", 21) == [9, 7]


@pytest.mark.parametrize("start", [None, 11])
def test_rigid_conveyor_keeps_its_gaps_while_it_stands(start):
    belt = fm.Conveyor("belt", length=10, speed=1, spacing=2, accumulating=False)
    result = run(belt, gate(20), at=[0, 5, 8, 15])
    assert positions(result, "belt", 12, start=start) == [10, 5, 2]
    assert positions(result, "belt", 19, start=start) == [10, 5, 2, 0]
    assert positions(result, "belt", 23, start=start) == [8, 5, 3]


@pytest.mark.parametrize(
    ("order", "expected"),
    [("fifo", [1, 2, 3, 4]), ("lifo", [4, 3, 2, 1]), (lambda e: e["key"], [2, 4, 3, 1])],
)
def test_a_queue_stands_in_the_order_in_which_it_will_be_served(order, expected):
    result = run(fm.Queue("line", order=order), gate(20), at=[1, 2, 3, 4], key=list("zaka"))
    assert shown(result, "line", 10) == shown(result, "line", 10, start=9) == expected


def test_an_entity_keeps_its_server_when_another_leaves():
    result = run(fm.Process("desk", fm.InOrder([2, 9, 9]), servers=3), at=[0, 1, 5])
    assert (shown(result, "desk", 3), shown(result, "desk", 3, "seat")) == ([2], [1])
    assert (shown(result, "desk", 6), shown(result, "desk", 6, "seat")[0]) == ([2, 3], 1)


def test_a_batch_of_batches_splits_one_layer_at_a_time():
    parts = fm.Batch("pair", size=2), fm.Batch("crate", size=2), fm.Process("ship", 5)
    result = run(*parts, fm.Unbatch("open"), fm.Queue("line"), gate(50), at=[1, 2, 3, 4])
    assert shown(result, "ship", 6, "size") == [4]
    assert (shown(result, "line", 20), shown(result, "line", 20, "size")) == ([1, 3], [2, 2])
