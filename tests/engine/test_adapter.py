"""The adapter against SimPy's own `env.step`. These fail if SimPy changes what it relies on."""

import math
import re
from pathlib import Path

import pytest
import simpy

import flowmodel as fm
from flowmodel.engine.adapter import Actor, Clock, SimPyResource, SimPyStore, start_now, succeed_now


def listener(env):
    actor, heard = Actor(Clock(env), "listener"), []

    def behaviour():
        while True:
            value = yield
            if isinstance(value, Exception):
                raise value
            heard.append((env.now, value, env.active_process is actor.process))

    actor.start(behaviour())
    return actor, heard


@pytest.fixture(params=["by SimPy", "by the clock"])
def drive(request):
    if request.param == "by SimPy":
        return lambda actor: actor.clock.env.run()
    return lambda actor: actor.clock.run(math.inf, lambda: False)


def test_jump_lands_exactly_where_a_timeout_would_miss(drive):
    assert 0.2 + (0.9 - 0.2) != 0.9
    actor, heard = listener(simpy.Environment(0.2))
    actor.jump(0.9, "a")
    drive(actor)
    assert heard == [(0.9, "a", True)]


def test_ties_fire_in_the_order_set_also_among_simpys_own_events(drive):
    env = simpy.Environment()
    actor, heard = listener(env)
    actor.advance(0.1 + 0.2, "last")
    actor.jump(0.3, "first")
    env.timeout(0.3).callbacks.append(lambda _: heard.append((env.now, "second")))
    actor.alarm(0.3, "third")
    actor.advance(0.3, "fourth")
    drive(actor)
    assert [item[1] for item in heard] == ["first", "second", "third", "fourth", "last"]


@pytest.mark.parametrize("method", ["advance", "jump", "alarm"])
@pytest.mark.parametrize("value", [-1, math.nan])
def test_the_past_and_nan_are_refused(method, value):
    actor, _ = listener(simpy.Environment())
    with pytest.raises(fm.ModelError, match=f"listener.*got {value}"):
        getattr(actor, method)(value, None)


def test_a_cancelled_timer_is_silent_and_does_not_hold_the_run_open():
    actor, heard = listener(simpy.Environment())
    actor.jump(1, "early").cancel()
    actor.advance(2, "kept")
    actor.advance(9, "late").cancel()
    actor.clock.run(math.inf, lambda: False)
    assert (heard, actor.clock.now) == ([(2, "kept", True)], 2)


def test_an_error_is_raised_before_a_timer_that_ties(drive):
    actor, heard = listener(simpy.Environment())
    actor.advance(1, KeyError("boom"))
    actor.advance(1, "too late")
    with pytest.raises(KeyError, match="boom"):
        drive(actor)
    assert heard == []


def test_starting_gives_a_live_simpy_process_and_costs_no_event():
    env = simpy.Environment()
    actor, _ = listener(env)
    assert isinstance(actor.process, simpy.Process)
    assert actor.process.is_alive
    assert env.peek() == math.inf


def test_an_ordinary_process_can_start_and_resume_without_a_turn():
    env, got = simpy.Environment(), []
    event = env.event()

    def process():
        got.append((yield event))
        yield env.event()

    start_now(env, process())
    succeed_now(event, "value")
    assert (got, event.processed, env.peek()) == (["value"], True, math.inf)


def test_simpy_sees_the_places_and_capacity_that_we_set():
    env = simpy.Environment()
    store, resource = SimPyStore(env, 2), SimPyResource(env, 2)
    for holder in (store, resource):
        holder.places["entity"] = None
        holder.resize(0)
    assert (list(store.items), store.capacity) == (["entity"], 0)
    assert (resource.count, resource.capacity) == (1, 0)


def test_no_other_file_touches_simpys_private_names():
    private = re.compile(
        r"\.(_queue|_now|_eid|_active_proc|_resume|_ok|_capacity|_defused)\b(?!\()"
    )
    package = Path(fm.__file__).parent
    users = [path.name for path in package.rglob("*.py") if private.search(path.read_text("utf-8"))]
    assert users == ["adapter.py"]
