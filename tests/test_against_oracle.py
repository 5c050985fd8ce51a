"""The package against the hand-rolled engine in `tests/oracle/`, on seeded random networks.

For a longer search: `FLOWMODEL_SEEDS=5000 pytest tests/test_against_oracle.py`.
To see the network behind a failure: `tests.oracle.networks.random_case(seed)`.
"""

import functools
import itertools
import math
import os
import random
from collections import Counter

import pytest

import flowmodel as fm
from tests.cases import build_model, rows
from tests.operations.seeds import naming
from tests.oracle.crawl import TICK, crawl
from tests.oracle.engine import Engine
from tests.oracle.networks import HORIZON, is_limited, random_case
from tests.oracle.replay import Replay

SEEDS = range(int(os.environ.get("FLOWMODEL_SEEDS", "200")))


@functools.cache
def oracle_run(seed):
    """The case, the oracle after its run, and the `until` to use: None if it ends by itself."""
    case = random_case(seed)
    oracle = Engine(case).run(HORIZON)
    return case, oracle, HORIZON if oracle.timers else None


@functools.cache
def package_run(seed):
    """The package's result, and its DeadlockError if there was one."""
    case, _, until = oracle_run(seed)
    try:
        return build_model(case).run(until, draws=case["draws"], trace=True), None
    except fm.DeadlockError as error:
        return error.result, error


def test_both_engines_give_the_same_trace():
    for seed in SEEDS:
        with naming(seed):
            _, oracle, _ = oracle_run(seed)
            result, deadlock = package_run(seed)
            trace = rows(result.trace)
            assert trace == (oracle.trace[: len(trace)] if deadlock else oracle.trace)


def test_process_that_loops_to_itself_does_not_pull_from_itself():
    case = {
        "components": [
            {"name": "in", "kind": "Arrivals", "at": [0, 0, 0]},
            {
                "name": "desk",
                "kind": "Process",
                "time": 1,
                "servers": 2,
                "pull": "first",
                "route": {"shares": [0.5, 0.5]},
            },
            {"name": "out", "kind": "Exit"},
        ],
        "links": [["desk", "desk"], ["desk", "out"], ["in", "desk"]],
        "draws": {"desk.route": [0.25, 0.75, 0.75, 0.75]},
    }
    trace = rows(build_model(case).run(draws=case["draws"], trace=True).trace)
    # Entity 1 waits to go round again, but rule 5 gives the server that 2 frees to entity 3.
    left = trace.index((1, "desk", "forward", 2, None))
    assert trace[left + 1] == (1, "desk", "receive", 3, None)
    assert trace == Engine(case).run().trace


def test_deadlock_is_raised_when_and_only_when_a_ring_is_stuck():
    for seed in SEEDS:
        with naming(seed):
            case, oracle, _ = oracle_run(seed)
            result, deadlock = package_run(seed)
            assert bool(deadlock) == bool(oracle.stuck())
            if deadlock:
                last_row = rows(result.trace)[-1]
                stuck = Engine(case).run(math.nextafter(last_row[0], math.inf)).stuck()
                assert any(name in str(deadlock) for name in stuck)


def test_deadlock_is_raised_by_a_run_that_stops_just_after_it_and_not_just_before():
    others_still_moving = 0
    for seed in SEEDS:
        with naming(seed):
            case, whole_run, _ = oracle_run(seed)
            if not whole_run.stuck():
                continue
            oracle = Engine(case)
            while not oracle.stuck():
                oracle.run(just_after := math.nextafter(oracle.timers[0][0], math.inf))
            others_still_moving += bool(oracle.timers)
            model = build_model(case)
            if oracle.now > 0:
                model.run(oracle.now, draws=case["draws"])
            with pytest.raises(fm.DeadlockError):
                model.run(just_after, draws=case["draws"])
    assert others_still_moving > len(SEEDS) / 100


def test_nobody_vanishes_overfills_a_place_or_waits_at_an_open_link():
    for seed in SEEDS:
        with naming(seed):
            case, _, until = oracle_run(seed)
            result, deadlock = package_run(seed)
            replay = Replay(case, rows(result.trace))
            system = result.system
            assert system.entered == len(replay.visits["system"])
            assert system.inside == len(replay.where)
            assert system.entered == system.left + system.lost + system.inside
            if until is None and not deadlock:
                assert (system.entered, system.inside) == (arrivals_in(case), 0)


def arrivals_in(case):
    return sum(
        sum(spec.get("counts", [])) + len(spec.get("at", [])) + spec.get("count", 0)
        for spec in case["components"]
    )


def test_simpy_holds_the_claimed_places_while_the_model_runs():
    for seed in SEEDS[::6]:
        with naming(seed):
            case, oracle, _ = oracle_run(seed)
            if oracle.stuck():
                continue
            simulation = build_model(case).start(draws=case["draws"])
            oracle = Engine(case)
            for time in range(1, 25):
                simulation.run(time)
                oracle.run(time)
                for spec in filter(is_limited, case["components"]):
                    live = simulation[spec["name"]]
                    held = live.store.items if spec["kind"] == "Queue" else live.resource.users
                    assert len(held) == oracle.nodes[spec["name"]].load()


@pytest.mark.parametrize("record", [True, False])
def test_figures_are_those_of_the_oracles_trace(record):
    for seed in SEEDS[record::2]:
        with naming(seed):
            case, whole_run, limit = oracle_run(seed)
            rng = random.Random(seed)
            warmup, until = rng.choice([0, 2, 3, 4.25]), rng.choice([5, 8, 12.75, 30, limit])
            oracle = Engine(case).run(until) if until else whole_run
            end = until or (oracle.trace[-1][0] if oracle.trace else 0)
            if oracle.stuck() or end <= warmup:
                continue
            replay = Replay(case, oracle.trace, oracle.path_ends)
            model = build_model(case)
            result = model.run(until, warmup=warmup, record=record, draws=case["draws"])
            for name in replay.visits:
                expected = replay.figures(name, warmup, end)
                figures = result.system if name == "system" else result[name]
                actual = {key: getattr(figures, key) for key in expected}
                assert actual == pytest.approx(expected, rel=1e-9, abs=1e-9, nan_ok=True), name


def random_row_of_smooth_paths(rng):
    return [
        {
            "name": f"p{i}",
            "kind": "Path",
            "length": rng.randint(1, 6),
            "speed": rng.choice([1, 2, 4]),
            "spacing": rng.choice([0, 0.5, 1, 1.5, 2, 3]),
        }
        for i in range(rng.randint(1, 4))
    ]


def run_row(paths, rng):
    """The trace of a burst of entities along a row of Paths."""
    times = sorted(rng.randint(0, 24) / 4 for _ in range(rng.randint(2, 10)))
    components = [
        {"name": "in", "kind": "Arrivals", "at": times},
        *paths,
        {"name": "out", "kind": "Exit"},
    ]
    links = list(itertools.pairwise(spec["name"] for spec in components))
    return rows(build_model({"components": components, "links": links}).run(trace=True).trace)


def entry_times(trace, paths):
    return [
        [row[0] for row in trace if row[1:3] == (name, "receive")]
        for name in [*(path["name"] for path in paths), "out"]
    ]


def test_smooth_paths_in_a_row_keep_the_times_of_a_brute_force():
    for seed in SEEDS[::2]:
        with naming(seed):
            rng = random.Random(seed)
            paths = random_row_of_smooth_paths(rng)
            times = entry_times(run_row(paths, rng), paths)
            assert times == crawl(paths, times[0])


def test_stepped_path_waits_for_the_gap_on_a_smooth_one():
    feeder = {"name": "feeder", "kind": "Path", "length": 5, "speed": 2, "spacing": 1, "step": 1}
    for seed in SEEDS[::4]:
        with naming(seed):
            rng = random.Random(seed)
            paths = random_row_of_smooth_paths(rng)
            trace = run_row([feeder, *paths], rng)
            positions, at_end = {}, {}
            for time, _, _, entity, position in (row for row in trace if row[2] == "move"):
                at_end[entity] = time + (position - positions.get(entity, 0)) / feeder["speed"]
                positions[entity] = position
            expected = crawl(paths, sorted(at_end.values()), mind_first_gap=True)
            # The stepped Path's times fall between ticks, so the brute force is up to one late.
            for times, crawled in zip(entry_times(trace, paths), expected, strict=True):
                assert times == pytest.approx(crawled, abs=TICK)


def features(seed):
    """What happens in this seed's run."""
    case, oracle, until = oracle_run(seed)
    replay = Replay(case, oracle.trace, oracle.path_ends)

    def some_wait_in(kind, **settings):
        return any(
            visit.waited > 0
            for name, spec in replay.specs.items()
            if spec["kind"] == kind and all(spec[key] in settings[key] for key in settings)
            for visit in replay.visits[name]
        )

    def has_tie(name):
        times = [row[0] for row in oracle.trace if row[1:3] == (name, "ready")]
        return len(set(times)) < len(times)

    def senders_that_waited(name):
        senders = {a for a, b in case["links"] if replay.kind(a) != "Path" and b == name}
        return sum(any(visit.waited > 0 for visit in replay.visits[a]) for a in senders)

    processes = [name for name in replay.specs if replay.kind(name) == "Process"]
    receipts = Counter(row[1:4] for row in oracle.trace if row[2] == "receive")
    found = {
        "blocked server": some_wait_in("Process"),
        "backlog in arrivals": some_wait_in("Arrivals"),
        "wait in a small queue with no transit": some_wait_in(
            "Queue", capacity=[1, 2, 3], transit=[0]
        ),
        "wait at the end of a path": some_wait_in("Path"),
        "reserved server": any(v.claimed < v.entered for p in processes for v in replay.visits[p]),
        "services that end together": any(map(has_tie, processes)),
        "contested merge": any(senders_that_waited(name) > 1 for name in processes),
        "second time round a loop": any(count > 1 for count in receipts.values()),
        "loss": any(row[2] == "lost" for row in oracle.trace),
        "deadlock": oracle.stuck(),
        "clean finish": not oracle.stuck() and not until,
    }
    routes = [key for spec in case["components"] for key in spec.get("route", {})]
    return {key: bool(value) for key, value in found.items()} | dict.fromkeys(routes, True)


def test_random_networks_are_hard_enough():
    counts = Counter()
    for seed in SEEDS:
        counts.update(features(seed))
    assert {"shares", "first_open", "shortest", "choose"} <= counts.keys()
    assert {feature: n for feature, n in counts.items() if n < len(SEEDS) / 100} == {}
    assert counts["clean finish"] > len(SEEDS) / 2
