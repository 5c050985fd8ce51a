"""A model in a SimPy environment that the user drives."""

import pytest
import simpy
import simpy.rt

import flowmodel as fm
from tests.operations.ledger import all_figures, outcome
from tests.operations.networks import build, random_network
from tests.operations.paper import arrivals, exits, line, task
from tests.operations.seeds import FEW

DAYS = fm.Shifts({0: 1, 5: 0}, cycle=24)
#: Models whose timers outlast their entities, and when their last entity leaves.
OUTLASTING = {
    "unused patience": ([fm.Queue("line", patience=900), fm.Process("desk", 4)], 8),
    "an unused timeout": ([fm.Batch("tray", size=2, timeout=900), fm.Process("desk", 4)], 4),
    "cyclic shifts": ([fm.Process("desk", 6, servers=DAYS)], 30),
    "a pool's cyclic shifts": ([task("care", 6, fm.Pool("nurse", DAYS))], 30),
    "failures": ([fm.Process("mill", 4, failures=fm.Failures(5, 1))], 9),
}


@pytest.mark.parametrize("case", OUTLASTING)
@pytest.mark.parametrize("own", [False, True])
def test_env_run_stops_where_run_does_with_the_same_result(case, own):
    parts, end = OUTLASTING[case]
    model = line(arrivals([0, 0]), *parts)
    sim = model.start(env=simpy.Environment() if own else None)
    sim.env.run()
    assert sim.env.now == end
    assert all_figures(sim.result()) == all_figures(model.run())


def test_env_run_stops_where_run_does_in_random_networks():
    for seed in FEW[::2]:
        model = build(random_network(seed))
        sim = model.start(seed=seed)
        sim.env.run()
        assert all_figures(sim.result()) == all_figures(outcome(model.run, seed=seed)[0]), seed


def test_the_users_own_timeouts_keep_env_run_going_and_the_shifts_with_it():
    sim = line(arrivals([0]), fm.Process("desk", 1, servers=DAYS)).start()
    sim.env.timeout(50)
    sim.env.run()
    assert (sim.now, sim.result()["desk"].on_duty) == (50, 5 + 5 + 2)


def test_env_run_waits_for_the_last_of_two_models():
    env = simpy.Environment()
    quick = line(arrivals([0]), fm.Process("desk", 1, servers=DAYS)).start(env=env)
    slow = line(arrivals([6]), fm.Process("desk", 1, servers=DAYS)).start(env=env)
    env.run()
    assert (env.now, quick.result().system.left, slow.result().system.left) == (25, 1, 1)


def test_two_models_in_one_environment_run_as_each_would_alone():
    env, models = simpy.Environment(), [build(random_network(seed)) for seed in range(6)]
    sims = [model.start(env=env, seed=1, trace=True) for model in models]
    env.run(until=60)
    for sim, model in zip(sims, models, strict=True):
        fm.assert_same_trace(
            sim.result().trace, outcome(model.run, 60, seed=1, trace=True)[0].trace
        )


def test_env_run_until_the_next_exit_returns_each_entity_in_turn():
    sim = line(arrivals([0, 0, 1]), fm.Process("desk", 2, servers=2)).start()
    left = [(sim.env.run(until=sim["out"].next_exit()).id, sim.now) for _ in range(3)]
    assert left == [(1, 2), (2, 2), (3, 4)]
    assert sim["out"].process.is_alive
    assert sim.run().system.left == 3


def test_env_run_until_a_request_stops_when_it_is_granted():
    sim = line(arrivals([0]), task("care", 4, fm.Pool("nurse", 1))).start()
    sim.run(1)
    sim.env.run(until=sim["nurse"].resource.request())
    assert (sim.now, sim["nurse"].resource.count) == (4, 1)


def test_env_run_until_an_exit_that_never_comes_says_so_in_spite_of_cyclic_shifts():
    sim = line(arrivals([0]), fm.Process("desk", 1, servers=DAYS)).start()
    sim.env.run(until=sim["out"].next_exit())
    with pytest.raises(RuntimeError, match="No scheduled events left"):
        sim.env.run(until=sim["out"].next_exit())


@pytest.mark.parametrize("name", ["in", "line", "care", "nurse", "out"])
def test_interrupting_a_component_is_refused_at_the_call_and_harms_nothing(name):
    care = task("care", 4, fm.Pool("nurse", 1))
    sim = line(arrivals([0, 1]), fm.Queue("line"), care).start(trace=True)
    sim.run(2)
    with pytest.raises(fm.ModelError, match=f'"{name}" cannot be interrupted'):
        sim[name].process.interrupt()
    assert exits(sim.run()) == {1: 4, 2: 8}


def test_an_environment_that_watches_its_steps_sees_every_timer_as_an_event():
    seen = []

    class Watched(simpy.Environment):
        def step(self):
            time, _, _, event = self._queue[0]
            seen.append((time, isinstance(event, simpy.Event)))
            super().step()

    line(arrivals([1, 2]), fm.Process("desk", 3)).start(env=Watched()).run()
    assert seen == [(1, True), (2, True), (4, True), (7, True)]


def test_a_real_time_environment_takes_until_the_end_of_the_run(monkeypatch):
    wall, seen = [0.0], []
    monkeypatch.setattr(simpy.rt, "monotonic", lambda: wall[0])
    monkeypatch.setattr(simpy.rt, "sleep", lambda time: wall.__setitem__(0, wall[0] + time))
    model = line(arrivals([1]), fm.Process("desk", 2, on_leave=lambda entity: seen.append(wall[0])))
    result = model.start(env=simpy.rt.RealtimeEnvironment(factor=0.5)).run(10)
    assert (seen, wall[0], result.end) == ([1.5], 5, 10)


@pytest.mark.parametrize("case", OUTLASTING)
def test_env_run_until_an_event_that_nothing_will_trigger_raises_as_simpy_does(case):
    parts, end = OUTLASTING[case]
    sim = line(arrivals([0, 0]), *parts).start()
    with pytest.raises(RuntimeError, match="No scheduled events left"):
        sim.env.run(until=sim.env.event())
    assert (sim.now, sim.result().system.left) == (end, 2)
