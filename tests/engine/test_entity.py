"""What a function or hook can ask of its entity: its server, its random numbers and its run."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, delay, exits, leaving, line, run, task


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


def urgent_by_chance(entity):
    return 0 if entity.rng.random() < 0.3 else 1


def order_of_service(queue, desk, **attributes):
    source = fm.Arrivals("in", fm.At(range(40)), attributes=attributes)
    return list(exits(run(source, queue, desk, seed=1)))


@pytest.mark.parametrize("queue", [{}, {"balk": 99}, {"overtaking": True}, {"reorder": True}])
@pytest.mark.parametrize("servers", [None, 3])
def test_a_priority_that_draws_is_drawn_once_as_an_attribute_would_be(queue, servers):
    def served(priority, **attributes):
        desk = task("desk", 5, fm.Pool("clerk", 1), servers=servers, priority=priority)
        return order_of_service(fm.Queue("line", **queue), desk, **attributes)

    expected = served(lambda entity: entity["rank"], rank=urgent_by_chance)
    assert served(urgent_by_chance) == expected != sorted(expected)


def test_and_afresh_for_each_visit():
    asked = []

    def priority(entity):
        asked.append(entity.rng.random())
        return asked[-1]

    again = fm.Choose(lambda entity: "line" if entity.now < 3 else "out")
    queue, desk = fm.Queue("line"), task("desk", 1, fm.Pool("clerk", 1), priority=priority)
    fm.Model(arrivals([0]) >> queue >> desk.changed(route=again) >> [queue, fm.Exit("out")]).run()
    assert len(set(asked)) == len(asked) == 3


def test_so_is_an_order_that_draws():
    desk = fm.Process("desk", 5)
    by_rank = fm.Queue("line", order=lambda entity: entity["rank"])
    expected = order_of_service(by_rank, desk, rank=urgent_by_chance)
    assert order_of_service(fm.Queue("line", order=urgent_by_chance), desk) == expected


def test_one_who_balks_by_a_draw_does_not_draw_again_after_the_choices_of_that_instant():
    queue = fm.Queue("line", order="lifo", balk=lambda entity, count: entity.rng.random() < 0.5)
    result = line(arrivals([0] * 1000), queue, fm.Process("desk", 1)).run(seed=1)
    assert result["line"].balked == pytest.approx(500, abs=50)  # Three standard deviations.


def test_a_gate_that_draws_is_refused():
    with pytest.raises(fm.ModelError, match=r'"line": gate draws.*Draw an attribute'):
        run(arrivals([0]), fm.Queue("line", gate=urgent_by_chance))


def test_a_rule_cannot_go_by_the_mean_of_a_function_that_draws():
    routing = fm.Routing("part", {"gear": [("lathe", lambda job: job.rng.exponential(3))]})
    source = arrivals([0, 0], part=["gear"] * 2)
    assert run(source, fm.Shop(routing)).system.left == 2
    with pytest.raises(fm.ModelError, match=r"its mean is not known. Use a distribution"):
        run(source, fm.Shop(routing, order="spt"))


def test_a_gate_is_asked_again_when_an_attribute_changes():
    def report(sample):
        sample.parent["cleared"] = True

    waiting = fm.Queue("waiting", gate=lambda patient: patient.get("cleared"))
    ways = [waiting, fm.Process("lab", 7, on_leave=report)]
    assert leaving(run(arrivals([0]), fm.Split("test"), ways, fm.Join("review"))) == [7]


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


def test_an_order_that_sets_an_attribute_does_not_keep_asking_a_gate():
    def order(entity):
        entity["asked"] = entity.get("asked", 0) + 1
        assert entity["asked"] < 100
        return entity.id

    queue = fm.Queue("line", order=order, reorder=True, gate=lambda e: not e.sim["desk"].count)
    assert leaving(run(arrivals([0, 0]), queue, delay(5, "desk"))) == [5, 10]
