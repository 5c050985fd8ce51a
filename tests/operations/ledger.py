"""What must hold in a run of any model, checked from its trace and its tables."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping
from numbers import Real

import pytest

import flowmodel as fm
from flowmodel.records.servers import SERVING

SHARES = ("utilization", "blocked", "reserved", "down", "setup", "idle")


def outcome(run, *arguments, **settings):
    """A run's result, and the ring if it deadlocked."""
    try:
        return run(*arguments, **settings), ()
    except fm.DeadlockError as error:
        return error.result, error.ring


def all_figures(result):
    names = ["system", *result.model.components, *result.model.pools]
    return [repr(result[name]) for name in names]


def whereabouts(result):
    """Follow each entity through the trace, and give the component of each that is in one."""
    components = result.model.components
    place, on_the_way, seen, gone = {}, set(), set(), set()
    for time, name, action, entity, _ in result.trace:
        where = f"entity {entity}, {action} in {name} at {time}"
        assert entity not in gone, f"It had left: {where}"
        if action == "generate" or (action == "receive" and entity not in seen):
            assert entity not in place and entity not in on_the_way, f"Made twice: {where}"
        elif action == "receive":
            # An Arrivals writes no row as the entity leaves, and a split parent is nowhere.
            came_from = components.get(place.get(entity))
            is_sent = entity in on_the_way or isinstance(came_from, fm.Arrivals)
            assert is_sent or isinstance(components[name], fm.Join), f"Doubled: {where}"
            on_the_way.discard(entity)
        else:
            assert place.pop(entity, None) == name, f"It was elsewhere: {where}"
        seen.add(entity)
        if action == "forward":
            on_the_way.add(entity)
        elif action in ("lost", "consumed") or isinstance(components[name], fm.Exit):
            gone.add(entity)
            place.pop(entity, None)  # It may have come straight from an Arrivals.
        elif action != "split":
            place[entity] = name
    assert not on_the_way, "Sent, and never received"
    return place


def check_counts(result):
    place = whereabouts(result)
    counts = Counter(place.values())
    for name in result.model.components:
        if not isinstance(result.model[name], fm.Join):
            assert result[name].inside == counts[name], f"The count in {name}"
    parents = result.snapshot.parents
    families = set()
    for entity in place:
        while entity in parents:
            entity = parents[entity]
        families.add(entity)
    uncounted = result.system.inside - len(families)
    assert uncounted >= 0 if splits_a_batch(result) else not uncounted, "The count in the system"


def splits_a_batch(result):
    """If so, one piece stands for several entities."""
    splits = sum(note.kind == "split" for note in result.snapshot.notes)
    return sum(row.action == "split" for row in result.trace) > splits


def check_waits(result):
    """No moment is waited twice, each wait lies in a visit, and the tables have the same sums."""
    waits, visits = defaultdict(list), defaultdict(list)
    for entity, name, start, time in result.waits()[
        ["entity", "component", "start", "time"]
    ].to_numpy():
        assert time > 0, "A wait of no time"
        waits[entity].append((start, start + time, name))
    table = result.visits()
    for entity, name, entered, left, wait in table[
        ["entity", "component", "entered", "left", "wait"]
    ].to_numpy():
        visits[entity, name].append((entered, left, wait))
    for entity, spans in waits.items():
        for before, after in itertools.pairwise(sorted(spans)):
            assert before[1] <= after[0] + 1e-9, (
                f"Waits overlap: entity {entity}, {before}, {after}"
            )
    for (entity, name), stays in visits.items():
        if all(left == left for _, left, _ in stays) and entity > result.snapshot.present:
            listed = sum(end - start for start, end, where in waits[entity] if where == name)
            total = sum(wait for *_, wait in stays)
            assert abs(listed - total) < 1e-9, f"Waits do not add up: entity {entity} in {name}"
            lasted = sum(left - entered for entered, left, _ in stays)
            assert total <= lasted + 1e-9, f"Waited longer than it stayed: entity {entity}, {name}"
    system = result.system
    if not (system.inside or result.snapshot.present or splits_a_batch(result)):
        by_cause = sum(result.snapshot.time_waited.values())
        assert by_cause == pytest.approx(result.entities()["wait"].sum()), "The system's wait"


def check_units(result):
    """A unit does one thing at a time, and its spans add up to its totals."""
    for name, spans in result.snapshot.spans.items():
        if name not in result.model.components and name not in result.model.pools:
            continue  # A way has no spans.
        for number, times in enumerate(result.snapshot.servers[name].members, 1):
            own = sorted((s, e, state) for unit, state, _, s, e in spans.tolist() if unit == number)
            for before, after in itertools.pairwise(own):
                assert before[1] <= after[0], f"Spans overlap: {name} {number}"
            for state, time in enumerate(times[:-1]):
                spent = sum(end - start for start, end, each in own if each == state)
                assert abs(spent - time) < 1e-9, f"Spans do not add up: {name} {number}"
        if result[name].on_duty > 0:  # A run of no length has no shares.
            shares = [getattr(result[name], share) for share in SHARES]
            assert sum(shares) == pytest.approx(1) and min(shares) >= 0, f"Shares: {name}"


def check_nothing_is_kept(result):
    """Long after an entity has left, no unit is still with it."""
    stays = result.snapshot.open_stays  # These have the parents of pieces too.
    inside = {*whereabouts(result), *stays["entity"][stays["server"] == 0].tolist()}
    for name, spans in result.snapshot.spans.items():
        if getattr(result.model.components.get(name), "batch", None):
            continue  # A load's spans bear the id of its first, who may leave before the others.
        held = set(spans["entity"][spans["end"] == result.end].tolist())
        assert held <= {0, *inside}, f"Never given back: {name}"


def known_work(node):
    """How long each visit is worked on or travels, if that is the same for all."""
    if isinstance(node, fm.Conveyor | fm.Path):
        return node.length / node.speed
    if isinstance(node, fm.Queue):
        return node.transit
    if isinstance(node, fm.Process):
        pools = [node, *node.pools]
        is_redone = any(each.preempt in ("restart", "resample") for each in pools)
        modes = [mode for each in pools for mode in as_tuple(each.failures)]
        if is_redone or node.setup or any(mode.job == "restart" for mode in modes):
            return None
        times = node.time, node.load or 0, node.unload or 0
        return sum(times) if all(isinstance(time, Real) for time in times) else None
    is_instant = isinstance(node, fm.Arrivals | fm.Seize | fm.Release | fm.Batch | fm.Unbatch)
    return 0 if is_instant else None


def as_tuple(failures):
    return (failures,) if isinstance(failures, fm.Failures) else tuple(failures or ())


def check_work(result):
    """What is left of a visit, without its wait, is its work or travel."""
    works = {name: known_work(node) for name, node in result.model.components.items()}
    visits = result.visits()[["entity", "component", "entered", "left", "wait", "outcome"]]
    for entity, name, entered, left, wait, ending in visits.to_numpy():
        if works[name] is not None and ending == "left" and entity > result.snapshot.present:
            work = left - entered - wait
            assert abs(work - works[name]) < 1e-9, f"Work and waits: {work} for {entity} in {name}"


def check_staffing(result):
    """Nobody is served by a server without the staff that the job needs."""
    spans = result.snapshot.spans
    for name, node in result.model.components.items():
        needs = getattr(node, "needs", None)
        if name not in spans or not isinstance(needs, Mapping) or node.wrap_up:
            continue
        for _, state, entity, start, end in spans[name].tolist():
            for pool in (key for key in needs if isinstance(key, fm.Pool) and state == SERVING):
                theirs = spans[pool.name][spans[pool.name]["entity"] == entity]
                overlap = (theirs["end"].clip(start, end) - theirs["start"].clip(start, end)).sum()
                is_staffed = overlap > needs[pool] * (end - start) - 1e-9
                assert is_staffed, f"Spans without staff: entity {entity} in {name} at {start}"
