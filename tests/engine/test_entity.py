"""What a function or hook can ask of its entity: its server, its random numbers and its run."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, delay, exits, leaving, line, run


@pytest.mark.parametrize("servers", [2, fm.Shifts({0: 2, 99: 1})], ids=["a number", "Shifts"])
def test_an_entity_knows_its_server_while_it_has_one(servers):
    seen = []
    desk = fm.Process("desk", lambda entity: [10, 3][entity.server - 1], servers=servers)
    after = fm.Queue("after", on_enter=lambda entity: seen.append(entity.server))
    result = run(arrivals([0, 0, 0]), desk, after)
    assert (leaving(result), seen) == ([10, 3, 6], [None] * 3)
    visits = result.visits().query("component == 'desk'").sort_values("entity")
    assert list(visits["server"]) == [1, 2, 2]


def drawn(seed, *before):
    stay = delay(lambda entity: entity.rng.random())
    visits = run(arrivals([0] * 4), *before, stay, seed=seed).visits().query("component == 'stay'")
    visits = visits.sort_values("entity")
    return list(visits["left"] - visits["entered"])


def test_an_entitys_own_numbers_follow_from_the_seed():
    assert drawn(1) == drawn(1) != drawn(2)
    assert len(set(drawn(1))) == 4


def test_they_do_not_depend_on_the_order_in_which_entities_draw():
    assert drawn(1, delay(lambda entity: 9 - entity.id, "first")) == pytest.approx(drawn(1))


def test_an_entity_draws_on_from_one_component_to_the_next():
    numbers = []
    stops = [fm.Queue(name, on_enter=lambda e: numbers.append(e.rng.random())) for name in "ab"]
    run(arrivals([0]), *stops, seed=1)
    assert numbers[0] != numbers[1]


def stops_at_the_second():
    def stop(entity):
        if entity.id == 2:
            entity.sim.stop()

    return line(arrivals([0, 0, 0, 4]), fm.Queue("line"), fm.Process("desk", 2, on_leave=stop))


@pytest.mark.parametrize("until", [None, 100])
def test_stop_ends_the_run_when_the_event_is_over(until):
    result = stops_at_the_second().run(until, trace=True)
    assert (result.end, exits(result)) == (4, {1: 2, 2: 4})
    assert (result["desk"].entered, result["desk"].utilization) == (3, 1)


def test_a_run_that_was_stopped_can_go_on():
    sim = stops_at_the_second().start()
    assert sim.run().end == 4
    assert leaving(sim.run()) == [2, 4, 6, 8]


def test_stop_ends_simpys_own_run_too():
    sim = stops_at_the_second().start()
    sim.env.run()
    assert sim.now == 4
