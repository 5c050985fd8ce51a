import math

import pytest
import simpy

import flowmodel as fm
from tests.shorthand import through, times

BUSY = through(
    fm.Queue("line", capacity=3),
    fm.Path("walk", length=1, speed=2),
    fm.Process("desk", time=fm.Exponential(1), servers=2),
    at=fm.Every(fm.Exponential(1)),
)


def shop(**desk):
    return fm.Model(
        fm.Entry("door")
        >> fm.Queue("line")
        >> fm.Process("desk", time=3, **desk)
        >> fm.Exit("home")
    )


def test_stepping_pausing_and_asking_for_results_change_nothing():
    whole = BUSY.run(9000, warmup=5, seed=4, trace=True)
    sim, other = BUSY.start(warmup=5, seed=4, trace=True), BUSY.start(seed=5)
    for _ in range(30):
        sim.step()
        other.step()
        str(sim.result())
    early = sim.run(100)
    then = early.visits()
    sim.result()
    in_parts = sim.run(9000)
    fm.assert_same_trace(in_parts.trace, whole.trace)
    assert in_parts.summary().equals(whole.summary())
    assert early.visits().equals(then)
    assert early.end == 100


def test_the_users_environment_gives_the_same_run():
    env = simpy.Environment()
    sim = BUSY.start(seed=4, trace=True, env=env)
    env.run(until=50)
    fm.assert_same_trace(sim.result().trace, BUSY.run(50, seed=4, trace=True).trace)


def test_run_stops_exactly_at_until_and_leaves_its_events_for_later():
    sim = through(at=[0.9]).start()
    sim.run(0.2)
    assert (sim.run(0.9).system.entered, sim.now, sim.env.now) == (0, 0.9, 0.9)
    assert [sim.step(), sim.step()] == [True, False]
    with pytest.raises(fm.ModelError, match="at least the present time"):
        sim.run(0.5)


def test_a_users_timers_tie_in_the_order_set_with_the_models():
    sim, seen = through(fm.Process("desk", time=1), at=[2]).start(), []
    sim.jump(3, lambda: seen.append(sim["desk"].count))
    sim.advance(2, lambda: sim.advance(1, lambda: seen.append(sim["desk"].count)))
    sim.run()
    assert seen == [1, 0]


@pytest.mark.parametrize(("method", "value"), [("jump", 1), ("advance", -1), ("jump", math.nan)])
def test_a_users_timer_cannot_be_in_the_past(method, value):
    sim = through().start()
    sim.run(2)
    with pytest.raises(fm.ModelError, match=f"got {value}"):
        getattr(sim, method)(value, print)


def test_simpy_holds_the_places_and_runs_the_components():
    sim = BUSY.replace("in", pattern=fm.At([0] * 9)).start()
    sim.run(0.1)
    store, resource = sim["line"].store, sim["desk"].resource
    assert isinstance(store, simpy.Store)
    assert isinstance(resource, simpy.Resource)
    assert ([entity.id for entity in store.items], store.capacity) == ([3, 4, 5], 3)
    assert (resource.count, sim["desk"].count, sim["walk"].count) == (2, 0, 2)
    assert all(sim[name].process.is_alive for name in BUSY.components)


@pytest.mark.parametrize("with_timeout", [False, True])
def test_a_listener_misses_none_of_several_exits_at_one_instant(with_timeout):
    env, heard = simpy.Environment(), []
    sim = shop(servers=3).start(env=env)

    def listen():
        while len(heard) < 3:
            event = sim["home"].next_exit()
            yield event | env.timeout(50) if with_timeout else event
            heard.append((env.now, event.value.id))

    def put():
        yield env.timeout(1)
        for _ in range(3):
            sim["door"].put()

    env.process(listen())
    env.process(put())
    env.run()
    assert heard == [(4, 1), (4, 2), (4, 3)]


def test_a_process_may_yield_a_put_as_it_would_a_stores():
    sim, got = shop().start(), []

    def put():
        got.append((yield sim["door"].put(kind="a")))

    sim.env.process(put())
    assert sim.run().system.left == 1
    assert got[0]["kind"] == "a"


def test_a_put_from_a_hook_waits_for_the_hand_over_to_end():
    model = shop().replace("door", on_enter=lambda e: e.id < 3 and sim["door"].put())
    sim = model.start(trace=True)
    sim["door"].put()
    assert times(sim.run(), "home") == [3, 6, 9]


def test_a_model_may_join_an_environment_late():
    sim = through(at=fm.Every(2)).start(env=simpy.Environment(100), warmup=3)
    result = sim.run(109)
    assert (result.start, result.system.left, result.system.throughput) == (103, 3, 0.5)


def test_a_late_start_moves_a_table_of_durations_along_with_the_shifts():
    # It opens 5 after the start, which is when jobs begin to take 2.
    desk = fm.Process("desk", fm.ByTime({0: 1, 5: 2, 50: 3}), servers=fm.Shifts({5: 1}))
    sim = through(desk, at=[100]).start(env=simpy.Environment(100), trace=True)
    assert times(sim.run(), "out") == [107]


def test_a_run_that_an_error_broke_off_cannot_go_on():
    sim = through(fm.Process("desk", time=fm.InOrder([1])), at=[0, 5, 9]).start()
    with pytest.raises(fm.ModelError, match="ran out"):
        sim.run()
    with pytest.raises(fm.ModelError, match="broke off at time 5"):
        sim.step()


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda sim: sim["line"].put(), "through an Entry"),
        (lambda sim: sim["line"].next_exit(), "Only an Exit"),
        (lambda sim: sim["desk"].store, "resource instead"),
        (lambda sim: sim["line"].resource, "store instead"),
        (lambda sim: sim["nurse"], 'no "nurse" here'),
    ],
)
def test_asking_a_component_for_what_it_lacks_says_what_to_use(use, message):
    with pytest.raises(fm.ModelError, match=message):
        use(shop().start())


def test_an_entity_that_was_put_flows_like_any_other():
    sim = shop().replace("line", transit=2).start(trace=True)
    sim["door"].put()
    assert times(sim.run(), "home") == [5]


def test_an_own_components_child_process_sees_the_time_and_its_last_error_is_raised():
    class Parent(fm.Component):
        def run(self, here):
            def child(entity):
                yield here.env.timeout(2)
                time = entity.now
                here.release(entity)
                raise LookupError(f"at {time}")

            while True:
                here.env.process(child((yield here.take())))

    with pytest.raises(LookupError, match="at 3"):
        through(Parent("parent"), at=[1]).run()
