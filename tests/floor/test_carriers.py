"""Moves that need a carrier, worked out on paper."""

import pytest

import flowmodel as fm
from tests.floor.paper import job, leaving, line, walker


def forklifts(size=1, **arguments):
    return fm.Pool("forklifts", size, **{"speed": 10, "home": "a"} | arguments)


def hauled(*after, pool=None, times=(0, 0), before=None, floor=None, **move):
    """Pallets wait in a bay at a, and are taken 50 to b."""
    move = {"needs": {pool or forklifts(): 1}, "load": 1, "unload": 1} | move
    chain = fm.Arrivals("in", fm.At(times), at="a") >> (before or fm.Queue("bay"))
    chain >>= fm.Move("haul", **move)
    for stop in after:
        chain >>= stop
    return fm.Model(chain >> fm.Exit("out", at="b"), floor=floor or line(50))


def test_one_forklift_delivers_two_pallets():
    assert leaving(hauled()) == [7, 19]
    result = hauled().run()
    assert list(result.entities()["wait"]) == [0, 12]
    waits = result.waits()[["entity", "component", "cause", "start", "time"]]
    assert waits.to_numpy().tolist() == [[2, "bay", "forklifts", 0, 12]]
    fleet = result["forklifts"]
    assert (fleet.utilization, fleet.reserved, fleet.idle) == pytest.approx((14 / 19, 5 / 19, 0))
    assert (fleet.distance, result["haul"].distance) == (150, 100)


def test_a_pallet_keeps_its_place_until_the_forklift_is_there():
    model = hauled(pool=forklifts(home="b"), before=fm.Queue("bay", capacity=1))
    visits = model.run().visits().query("component == 'bay'")
    assert visits[["entered", "left"]].to_numpy().tolist() == [[0, 5], [5, 17]]


def test_a_machine_is_blocked_until_the_forklift_is_there():
    model = hauled(pool=forklifts(home="b"), before=fm.Process("press", 2), times=[0])
    assert model.run(20)["press"].blocked == 5 / 20


def test_the_next_in_line_calls_another_forklift_meanwhile():
    assert leaving(hauled(pool=forklifts(2, home="b"))) == [12, 12]


def test_one_who_has_called_a_carrier_no_longer_gives_up():
    model = hauled(pool=forklifts(home="b"), before=fm.Queue("bay", patience=2))
    assert list(model.run().entities()["outcome"]) == ["left", "reneged"]
    assert leaving(model) == [12, 2]


def test_a_run_that_stops_while_a_carrier_is_coming_counts_the_wait_so_far():
    result = hauled(pool=forklifts(home="b"), times=[0]).run(3)
    assert result.waits()[["component", "cause", "time"]].to_numpy().tolist() == [
        ["bay", "forklifts", 3]
    ]
    assert (result["forklifts"].distance, result["bay"].inside) == (30, 1)


def test_a_forklift_waits_for_a_place_and_only_then_unloads():
    model = hauled(fm.Process("lathe", 20))
    assert leaving(model) == [27, 48]
    result = model.run(50)
    assert result["forklifts"].blocked == pytest.approx((27 - 18) / 50)
    assert (result["lathe"].reserved, result["lathe"].utilization) == pytest.approx((0.04, 0.8))
    wait = result.waits().query("component == 'haul'")
    assert wait[["cause", "start", "time"]].to_numpy().tolist() == [["lathe", 18, 9]]


@pytest.mark.parametrize("until", [0.5, 3, 6.5, 20, 27.5])
def test_a_pallet_is_counted_once_wherever_the_run_stops(until):
    result = hauled(fm.Process("lathe", 20)).run(until)
    inside = sum(result[name].inside for name in ("in", "bay", "haul", "lathe"))
    assert inside == result.system.inside == 2 - (until > 27)


def test_a_loaded_forklift_takes_its_turn_with_the_other_inputs():
    lathe = fm.Process("lathe", 10, at="b")
    local = fm.Arrivals("local", fm.At([0, 5, 7])) >> fm.Queue("rack") >> lathe >> fm.Exit("out")
    haul = fm.Move("haul", needs={forklifts(): 1}, load=1, unload=1)
    model = fm.Model(local, fm.Arrivals("in", fm.At([0]), at="a") >> haul >> lathe, floor=line(50))
    assert leaving(model) == [10, 31, 20, 41]


def test_a_forklift_is_kept_until_staff_take_the_pallet_in():
    fitter = fm.Pool("fitter", 1)
    model = hauled(fm.Process("fitting", 20, needs={fitter: 1}), times=[0, 0, 0])
    assert leaving(model) == [27, 47, 67]
    assert model.run(100)["forklifts"].blocked == pytest.approx((27 - 19 + 47 - 39) / 100)


def test_a_nurse_may_bring_a_patient_and_then_treat_them():
    nurse = forklifts()
    assert leaving(hauled(fm.Process("care", 3, needs={nurse: 1}), pool=nurse, times=[0])) == [10]


def test_a_route_is_settled_when_the_carrier_is_called():
    asked = []
    route = fm.Choose(lambda pallet: asked.append(pallet.now) or "out")
    hauled(pool=forklifts(home="b"), route=route).run()
    assert asked == [0, 12]


@pytest.mark.parametrize("route", [fm.FirstOpen(), fm.Shortest(), fm.RoundRobin()])
def test_two_pallets_are_not_sent_to_one_free_machine(route):
    machines = [fm.Process("near", 10, at="b"), fm.Process("far", 10, at="c")]
    model = hauled(machines, pool=forklifts(2), route=route, floor=line(50, 50))
    assert leaving(model) == [17, 22]


def test_one_move_serves_many_inputs_by_priority_and_then_by_waiting():
    haul = fm.Move("haul", needs={forklifts(): 1}, priority=lambda pallet: pallet["rank"])
    sources = [
        fm.Arrivals(node, fm.At(times), attributes={"rank": rank}, at=node)
        for node, times, rank in [("a", [0, 2], 1), ("b", [1], 1), ("c", [3], 0)]
    ]
    model = fm.Model(sources >> haul >> fm.Exit("out", at="d"), floor=line(50, 10, 10))
    assert leaving(model) == [7, 13, 27, 9]


def test_a_link_into_a_move_is_open_only_while_a_carrier_is_free():
    haul = fm.Move("haul", needs={forklifts(home="b"): 1}) >> fm.Exit("out", at="b")
    source = fm.Arrivals("in", fm.At([0, 1, 11]), at="a", route=fm.FirstOpen())
    assert leaving(fm.Model(source >> [haul, fm.Exit("away")], floor=line(50))) == [10, 1, 21]
    losing = fm.Arrivals("in", fm.At([0, 1, 11]), at="a", when_full="lose")
    assert leaving(fm.Model(losing >> haul, floor=line(50))) == [10, 1, 21]


def test_those_who_go_together_wait_for_the_last_and_keep_the_slowest_pace():
    porter, chair = fm.Pool("porter", 1, speed=2, home="b"), fm.Pool("chair", 1)
    needs = {forklifts(): 1, porter: 1, chair: 1}
    model = hauled(needs=needs, times=[0], floor=line(50, capacity=1))
    assert leaving(model) == [25 + 1 + 25 + 1]
    result = model.run()
    assert [result[name].reserved * 52 for name in ("forklifts", "porter", "chair")] == [25] * 3
    assert (result["forklifts"].distance, result["porter"].distance) == (50, 100)
    assert result["a-b"].entered == 2


def test_a_moves_speed_limits_only_the_loaded_trip():
    assert leaving(hauled(speed=5)) == [12, 29]


def test_a_batch_is_one_load():
    batches = fm.Batch("stack", size=2)
    model = hauled(fm.Unbatch("unstack"), before=batches, times=[0, 0, 0, 0])
    assert leaving(model) == [7, 7, 19, 19]


def test_a_conveyor_holds_its_head_until_the_carrier_is_there():
    belt = fm.Conveyor("belt", length=2, speed=1, spacing=1)
    assert leaving(hauled(pool=forklifts(2, home="b"), before=belt)) == [14, 20]


def test_an_empty_forklift_waits_at_a_full_way_too():
    haul = walker("a", "b", [1], needs={forklifts(home="b"): 1})
    model = fm.Model(walker("b", "a"), haul, floor=line(50, capacity=1))
    assert leaving(model) == [50, 60]
    assert model.run()["forklifts"].blocked == pytest.approx(49 / 60)


def test_a_machine_that_waits_for_the_forklift_that_waits_for_it_is_a_deadlock():
    pool = forklifts()
    back = fm.Move("back", needs={pool: 1})
    with pytest.raises(fm.DeadlockError, match="forklifts") as raised:
        hauled(fm.Process("lathe", 20, at="b"), back, pool=pool).run()
    assert {"lathe", "haul"} <= set(raised.value.ring)


def test_a_second_forklift_that_is_busy_elsewhere_is_no_deadlock():
    pool = forklifts(2)
    chain = (
        fm.Arrivals("in", fm.At([1, 1]), at="a")
        >> fm.Move("haul", needs={pool: 1})
        >> fm.Process("lathe", 20, at="b")
        >> fm.Move("back", needs={pool: 1})
        >> fm.Exit("out", at="a")
    )
    model = fm.Model(job("a", [0], 100, pool), chain, floor=line(50))
    assert model.run(50).system.inside == 3
    assert leaving(model) == [100, 110, 130]


def test_a_loaded_carrier_delivers_whatever_happens_to_its_shift():
    shifts = fm.Shifts({0: 1, 3: 0, 30: 1}, in_progress="pause")
    model = hauled(pool=forklifts(shifts))
    assert leaving(model) == [7, 42]
    assert model.run()["forklifts"].overtime == 4


def test_a_carrier_that_is_blocked_after_its_shift_is_still_on_duty():
    model = hauled(fm.Process("lathe", 20), pool=forklifts(fm.Shifts({0: 1, 15: 0})))
    fleet = model.run()["forklifts"]
    assert (fleet.on_duty, fleet.overtime) == (28, 13)


def test_an_empty_carrier_is_pre_empted_and_a_loaded_one_is_not():
    def with_urgent_job_at(time):
        pool = forklifts(home="c", preempt="resume")
        haul = walker("a", "b", needs={pool: 1}, priority=1, load=1)
        return leaving(fm.Model(haul, job("c", [time], 2, pool), floor=line(50, 50)))

    # It turns at b at 5, works at c from 10 to 12, and is at a at 22.
    assert with_urgent_job_at(1) == [28, 12]
    assert with_urgent_job_at(10.5) == [16, 23]


@pytest.mark.parametrize("says_so", [False, True])
def test_a_seized_vehicle_comes_to_the_entity_and_carries_it_until_released(says_so):
    pool = forklifts(home="b")
    carrier = {"needs": {pool: 1}} if says_so else {}
    model = fm.Model(
        fm.Arrivals("in", fm.At([0, 0]), at="a")
        >> fm.Seize("get", needs={pool: 1})
        >> fm.Move("there", **carrier)
        >> fm.Process("scan", 3, at="b")
        >> fm.Move("on", **carrier)
        >> fm.Exit("out", at="c"),
        floor=line(50, 10),
    )
    assert leaving(model) == [14, 29]
    assert model.run()["forklifts"].distance == 50 + 60 + 60 + 60


def test_a_run_can_end_while_an_entity_waits_in_a_move_for_staff():
    desk = fm.Process("desk", 1, needs={fm.Pool("clerk", fm.Shifts({50: 1})): 1}, at="b")
    chain = fm.Arrivals("in", fm.At([0]), at="a") >> fm.Move("walk", speed=1) >> desk
    model = fm.Model(chain >> fm.Exit("out"), floor=fm.Floor({"a": (0, 0), "b": (4, 0)}))
    assert model.run(10).waits()[["cause", "time"]].to_numpy().tolist() == [["clerk", 6]]


def test_a_run_waits_for_the_repair_of_a_belt_that_an_entity_has_been_taken_to():
    failures = fm.Failures(fm.InOrder([1, 99]), 9)
    belt = fm.Conveyor("belt", length=2, speed=1, spacing=1, failures=failures, at="b")
    chain = fm.Arrivals("in", fm.At([0]), at="a") >> fm.Move("walk", speed=1) >> belt
    model = fm.Model(chain >> fm.Exit("out"), floor=fm.Floor({"a": (0, 0), "b": (4, 0)}))
    assert leaving(model) == [12]


def test_a_deadlock_is_found_that_runs_through_the_repair_of_a_belt():
    # The cart waits at the belt, whose repair waits for the fitter, who waits for the cart.
    fitter, cart = fm.Pool("fitter", 1), fm.Pool("cart", 1, speed=1, home="a")
    failures = fm.Failures(fm.InOrder([2, 99]), 1, needs={fitter: 1})
    belt = fm.Conveyor("belt", length=2, speed=1, spacing=1, failures=failures, at="b")
    out = fm.Exit("out", at="b")
    boxes = fm.Arrivals("boxes", fm.At([0]), at="a") >> fm.Move("haul", needs={cart: 1}) >> belt
    jobs = fm.Arrivals("jobs", fm.At([1]), at="a") >> fm.Seize("take", {fitter: 1})
    floor = fm.Floor({"a": (0, 0), "b": (5, 0)})
    model = fm.Model([boxes, jobs >> fm.Move("ride", needs={cart: 1})] >> out, floor=floor)
    with pytest.raises(fm.DeadlockError, match='a repair of "belt" waits for "fitter"'):
        model.run()


@pytest.mark.parametrize(
    "priority",
    [lambda entity: -entity.id, lambda entity: entity.id * (1 if entity.now < 10 else -1)],
    ids=["fixed", "changing"],
)
def test_those_who_have_come_to_a_full_process_wait_by_its_priority(priority):
    needs = {fm.Pool("nurse", 1): 1}
    care = fm.Process("care", 10, servers=1, needs=needs, priority=priority, at="b")
    model = hauled(care, times=(0, 1, 2), needs=None, speed=10, load=0, unload=0)
    assert leaving(model) == [15, 35, 25]


def test_the_head_of_a_belt_waits_once_for_a_carrier_that_is_still_coming():
    # It is at the end from 2, and the forklift takes 5 to come from b.
    belt = fm.Conveyor("belt", length=2, speed=1, spacing=1, at="a")
    result = hauled(pool=forklifts(home="b"), times=[0], before=belt).run(6)
    assert result.waits()[["cause", "start", "time"]].to_numpy().tolist() == [["forklifts", 2, 4]]
