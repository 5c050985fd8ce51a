"""A Shop made from a Routing, its dispatching rules, and due dates."""

from datetime import timedelta

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, entered, exits, leaving, line, run

#: H. Fisher and G. L. Thompson's 6 x 6 job shop (1963): each job's machines and times, in order.
FISHER_THOMPSON = [
    [(2, 1), (0, 3), (1, 6), (3, 7), (5, 3), (4, 6)],
    [(1, 8), (2, 5), (4, 10), (5, 10), (0, 10), (3, 4)],
    [(2, 5), (3, 4), (5, 8), (0, 9), (1, 1), (4, 7)],
    [(1, 5), (0, 5), (2, 5), (3, 3), (4, 8), (5, 9)],
    [(2, 9), (1, 3), (4, 5), (5, 4), (0, 3), (3, 1)],
    [(1, 3), (3, 3), (5, 9), (0, 10), (4, 4), (2, 1)],
]
MAKESPANS = {"spt": 88, "lpt": 77, "mwkr": 61}
FUNCTIONS = {
    "spt": lambda entity: (entity.step_time, entity.id),
    "lpt": lambda entity: (-entity.step_time, entity.id),
    "mwkr": lambda entity: (-entity.work_left, entity.id),
}
ROUTING = fm.Routing(
    "part", {"gear": [("lathe", 3), ("mill", 4), ("lathe", 1)], "plate": [("mill", 5)]}
)


@pytest.mark.parametrize("rule", MAKESPANS)
@pytest.mark.parametrize("named", [True, False])
def test_fisher_and_thompsons_shop_has_the_published_makespans(rule, named):
    steps = {n: [(f"m{m}", time) for m, time in job] for n, job in enumerate(FISHER_THOMPSON)}
    shop = fm.Shop(fm.Routing("job", steps), order=rule if named else FUNCTIONS[rule])
    assert run(arrivals([0] * 6, job=range(6)), shop).end == MAKESPANS[rule]


@pytest.mark.parametrize("rule", MAKESPANS)
def test_so_has_the_same_shop_made_of_queues_and_processes(rule):
    def to_do(entity):
        return FISHER_THOMPSON[entity.id - 1][entity.get("done", 0) :]

    def key(entity):
        times = [time for _, time in to_do(entity)]
        return {"spt": times[0], "lpt": -times[0], "mwkr": -sum(times)}[rule], entity.id

    def count_step(entity):
        entity["done"] = entity.get("done", 0) + 1

    route = fm.Choose(lambda entity: f"q{to_do(entity)[0][0]}" if to_do(entity) else "out")
    hub = fm.Queue("hub", route=route)
    machines = [
        fm.Queue(f"q{m}", order=key)
        >> fm.Process(f"m{m}", lambda e: to_do(e)[0][1], on_leave=count_step)
        for m in range(6)
    ]
    model = fm.Model(arrivals([0] * 6) >> hub >> machines >> hub, hub >> fm.Exit("out"))
    assert model.run().end == MAKESPANS[rule]


def test_each_kind_goes_through_its_own_steps():
    result = run(arrivals([0, 0], part=["gear", "plate"]), fm.Shop(ROUTING))
    assert (entered(result, "mill"), leaving(result)) == ({2: 0, 1: 5}, [10, 5])


def test_a_station_takes_more_arguments():
    shop = fm.Shop(ROUTING, stations={"mill": {"servers": 2}})
    assert leaving(run(arrivals([0, 0], part=["gear", "plate"]), shop)) == [8, 5]


def test_functions_read_the_step_its_time_and_the_work_left():
    seen = []

    def note(entity):
        seen.append((entity.step, entity.step_time, entity.work_left))

    stations = {name: {"on_enter": note} for name in ("lathe", "mill")}
    run(arrivals([0], part=["gear"]), fm.Shop(ROUTING, stations=stations))
    assert seen == [(1, 3, 8), (2, 4, 5), (3, 1, 1)]


def test_a_priority_that_draws_and_then_reads_the_step_is_drawn_once():
    drawn = []

    def priority(entity):
        drawn.append(entity.id)
        return entity.rng.random() + entity.step_time

    mill = {"servers": 1, "needs": {fm.Pool("miller", 1): 1}, "priority": priority}
    shop = fm.Shop(fm.Routing("part", {"a": [("mill", lambda e: 2)]}), stations={"mill": mill})
    line(arrivals([0, 0, 1], part="aaa"), shop).replace("mill queue", order=None).run()
    assert sorted(drawn) == [1, 2, 3]


def test_a_named_rule_goes_by_mean_times():
    steps = {"a": [("mill", fm.Pick({1: 0.5, 9: 0.5}))], "b": [("mill", 4)]}
    shop = fm.Shop(fm.Routing("part", steps), order="spt")
    result = run(arrivals([0] * 6, part="aaaaab"), shop, seed=1)
    assert list(exits(result)) == [6, 1, 2, 3, 4, 5]


def with_due_dates(order, times, kinds, due, **settings):
    steps = {length: [("mill", length)] for length in kinds}
    shop = fm.Shop(fm.Routing("part", steps), order=order)
    model = fm.Model(arrivals(times, part=kinds, due=due) >> shop >> fm.Exit("out"), due="due")
    return model.run(trace=True, **settings)


@pytest.mark.parametrize(("order", "first"), [("edd", 2), ("slack", 3), ("critical ratio", 4)])
def test_rules_that_go_by_due_dates(order, first):
    # At 10 the slacks are 3, 2 and 4, and the ratios 4, 1.5 and 1.2.
    result = with_due_dates(order, [0, 1, 1, 1], [10, 1, 4, 20], [99, 14, 16, 34])
    assert list(exits(result))[1] == first


def test_the_critical_ratio_is_that_at_the_moment_of_the_choice():
    # At 1 the ratios are 5 and 2, and at 10 they are 0.5 and 1.1.
    assert list(exits(with_due_dates("critical ratio", [0, 1, 1], [10, 2, 10], [99, 11, 21]))) == [
        1,
        2,
        3,
    ]


def test_tardiness_and_the_share_on_time():
    system = with_due_dates("fifo", [0] * 4, [5] * 4, [5, 8, 99, 14]).system
    assert (system.on_time, system.mean_tardiness, system.max_tardiness) == (0.5, 2, 6)


def test_one_who_is_unfinished_and_overdue_is_late():
    assert with_due_dates("fifo", [0] * 3, [5] * 3, [5, 6, 99], until=8).system.on_time == 0.5


def test_work_in_progress_goes_on_from_its_step():
    initial = {
        "lathe queue": fm.Present([-2, -1], attributes={"part": ["gear"] * 2, "step": [3, 1]}),
        "mill": fm.Present([-1], attributes={"part": ["gear"]}),
    }
    # The lathe does 0-1, 1-4, and the third's last step, 4-5. The second is milled from 4 to 8.
    model = fm.Model(fm.Shop(ROUTING) >> fm.Exit("out"), initial=initial)
    assert leaving(model.run()) == [1, 9, 5]


def gears(**attributes):
    return arrivals([0], **{"part": ["gear"]} | attributes)


def starting(**attributes):
    present = fm.Present([0], attributes={"part": ["gear"]} | attributes)
    return fm.Model(gears() >> fm.Shop(ROUTING) >> fm.Exit("out"), initial={"lathe": present}).run()


def due_dates(**attributes):
    return fm.Model(gears(**attributes) >> fm.Shop(ROUTING) >> fm.Exit("out"), due="due").run()


REFUSALS = {
    "an unknown station": (
        lambda: fm.Shop(ROUTING, stations={"mil": {"servers": 2}}),
        '"mill".*mil',
    ),
    "an unknown argument": (lambda: fm.Shop(ROUTING, stations={"mill": {"server": 2}}), "server"),
    "an unknown rule": (lambda: fm.Shop(ROUTING, order="sjf"), '"spt".*sjf'),
    "no Routing": (lambda: fm.Shop({"gear": []}), "Routing"),
    "a kind with no routing": (lambda: run(gears(part=["cam"]), fm.Shop(ROUTING)), "cam"),
    "an entity with no kind": (lambda: run(arrivals([0]), fm.Shop(ROUTING)), "part"),
    "a rule with no due dates": (lambda: line(gears(), fm.Shop(ROUTING, order="edd")), "due="),
    "a missing due date": (due_dates, "entity 1 has no due date"),
    "a due date that is none": (lambda: due_dates(due=[float("nan")]), "entity 1.*due date"),
    "an unclear step": (starting, 'which step.*"step"'),
    "a step elsewhere": (lambda: starting(step=[2]), "which step.*got 2"),
    "a route of its own": (
        lambda: line(gears().changed(route=fm.Shortest()), fm.Shop(ROUTING)),
        "Put a Queue",
    ),
    "a step outside": (lambda: run(gears(), fm.Process("desk", lambda e: e.step_time)), "Shop"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_shop_is_refused(case):
    write, message = REFUSALS[case]
    with pytest.raises(fm.ModelError, match=message):
        write()


def test_only_steps_of_the_same_time_share_a_load():
    routing = fm.Routing("part", {"a": [("oven", 1)], "b": [("oven", 100)], "c": [("oven", 1)]})
    shop = fm.Shop(routing, stations={"oven": {"batch": (1, 3)}})
    assert leaving(run(arrivals([0, 0, 0], part=list("abc")), shop)) == [1, 101, 1]


def test_a_queue_of_a_shop_needs_a_place():
    model = line(arrivals([0], part=["gear"]), fm.Shop(ROUTING))
    with pytest.raises(fm.ModelError, match="in a Shop, capacity must be at least 1"):
        model.replace("mill queue", capacity=0)


def test_the_stations_share_one_routing_once_its_times_are_converted():
    routing = fm.Routing("part", {"gear": [("lathe", timedelta(hours=1)), ("mill", 4)]})
    chain = arrivals([0], part=["gear"]) >> fm.Shop(routing) >> fm.Exit("out")
    model = fm.Model(chain, time_unit="min")
    assert model.network["lathe"].time.routing is model.network["mill"].time.routing
    assert leaving(model.run()) == [64]
