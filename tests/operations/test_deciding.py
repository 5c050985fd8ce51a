"""Models that look at themselves as they run."""

import math
import warnings

import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    delay,
    entered,
    exits,
    leaving,
    line,
    opens_at,
    run,
    shares,
    task,
    waits,
)

DESK = fm.Process("desk", 4)


def with_state(state, *parts):
    model = line(*parts)
    return fm.Model(*(model[a] >> model[b] for a, b in model.links), state=state)


def test_a_function_reads_counts_free_places_and_the_last_to_come_in():
    seen = []

    def look(entity):
        rack, care, nurses = (entity.sim[name] for name in ("rack", "care", "nurses"))
        seen.append(
            (
                rack.count,
                rack.free,
                care.count,
                nurses.count,
                nurses.free,
                rack.last and rack.last.id,
            )
        )

    source = fm.Arrivals("in", fm.At([0, 1, 2, 3]), on_enter=look)
    run(source, fm.Queue("rack", capacity=5), task("care", 9, fm.Pool("nurses", 2)))
    assert seen == [
        (0, 5, 0, 0, 2, None),
        (0, 5, 1, 1, 1, 1),
        (0, 5, 2, 2, 0, 2),
        (1, 4, 2, 2, 0, 3),
    ]


def test_free_leaves_out_servers_that_are_down_off_duty_or_claimed():
    desk = fm.Process("desk", 9, servers=fm.Shifts({0: 3, 4: 1}))
    sim = line(arrivals([0, 0]), fm.Path("walk", length=2, speed=1), desk, delay(1)).start()
    assert [sim.run(time) and sim["desk"].free for time in (1, 3, 5, 12)] == [1, 1, 0, 1]
    assert sim["stay"].free == math.inf


def test_the_counts_add_up_to_those_inside_in_the_middle_of_a_hand_over():
    totals = []

    def add_up(entity):
        totals.append(sum(entity.sim[name].count for name in ("in", "a", "b", "c")))

    hooks = {"on_enter": add_up, "on_leave": add_up}
    steps = (
        fm.Queue("a", capacity=1, **hooks),
        fm.Process("b", 1, **hooks),
        fm.Process("c", 1, **hooks),
    )
    sim = line(arrivals([0] * 5), *steps, fm.Queue("end"), opens_at(99)).start()
    sim.run(1.5)
    totals.clear()
    sim.run(2.5)
    assert len(totals) > 4 and set(totals) == {4}


def test_the_service_time_may_depend_on_the_length_of_the_queue():
    hurry = fm.Process("desk", lambda entity: 1 if entity.sim["line"].count else 4)
    assert leaving(run(arrivals([0, 1, 2]), fm.Queue("line"), hurry)) == [4, 5, 9]


def test_a_name_that_is_not_in_the_model_is_refused_with_the_nearest():
    with pytest.raises(fm.ModelError, match=r'"desk".*"lines".*"line"'):
        run(arrivals([0]), fm.Queue("line"), fm.Process("desk", lambda e: e.sim["lines"].count))


def test_each_run_has_its_own_deep_copy_of_the_state():
    start = {"served": []}
    desk = fm.Process("desk", 1, on_leave=lambda e: e.sim.state["served"].append(e.id))
    model = with_state(start, arrivals([0, 0]), desk)
    assert [model.run().state for _ in range(2)] == [{"served": [1, 2]}] * 2
    assert (start, model.replace("desk", time=2).run().state) == (
        {"served": []},
        {"served": [1, 2]},
    )


def test_a_result_so_far_keeps_the_state_as_it_was():
    desk = fm.Process("desk", 1, on_leave=lambda e: e.sim.state["served"].append(e.id))
    sim = with_state({"served": []}, arrivals([0, 0]), desk).start()
    early = sim.run(1.5)
    sim.run()
    assert early.state == {"served": [1]}


def test_a_measure_reads_the_state_of_each_replication():
    def count(entity):
        entity.sim.state["served"] += 1

    model = with_state({"served": 0}, arrivals([0, 0]), fm.Process("desk", 1, on_leave=count))
    runs = model.replicate(3, measures={"served": lambda result: result.state["served"]})
    assert runs.interval("served").mean == 2


@pytest.mark.parametrize(("reorder", "expected"), [(False, [4, 12, 8]), (True, [4, 8, 12])])
def test_with_reorder_the_keys_are_worked_out_at_each_choice(reorder, expected):
    # Each moves up a level for each 2 that it has waited. At 4: 1 - 1.5 against 0 - 0.25.
    ageing = fm.Queue("line", order=lambda e: e["level"] - (e.now - e.created) / 2, reorder=reorder)
    assert leaving(run(arrivals([0, 1, 3.5], level=[0, 1, 0]), ageing, DESK)) == expected


def test_with_reorder_a_queue_can_prefer_the_kind_that_the_machine_last_had():
    def changeover(part):
        last = part.sim["desk"].last
        return last is not None and last["kind"] != part["kind"]

    rack = fm.Queue("rack", order=changeover, reorder=True)
    assert list(exits(run(arrivals([0] * 5, kind="ababa"), rack, DESK))) == [1, 3, 5, 2, 4]


@pytest.mark.parametrize("by", ["route", "needs"])
@pytest.mark.parametrize(("overtaking", "expected"), [(True, [10, 20, 12]), (False, [10, 20, 20])])
def test_with_overtaking_a_caller_whose_agent_is_free_passes_the_head(by, overtaking, expected):
    calls = arrivals([0, 1, 2], kind="AAC")
    if by == "route":
        hold = fm.Queue("hold", overtaking=overtaking, route=fm.By("kind", {"A": "A", "C": "C"}))
        agents = [fm.Process(kind, 10) for kind in "AC"]
    else:
        hold = fm.Queue("hold", overtaking=overtaking)
        agents = fm.Process("talk", 10, needs=fm.By("kind", {k: {fm.Pool(k, 1): 1} for k in "AC"}))
    assert leaving(run(calls, hold, agents)) == expected


def test_with_overtaking_the_first_in_order_that_can_go_goes():
    hold = fm.Queue(
        "hold", overtaking=True, order="lifo", route=fm.By("kind", {"A": "A", "C": "C"})
    )
    agents = [fm.Process(kind, 10) for kind in "AC"]
    assert leaving(run(arrivals([0, 0, 1, 2, 3], kind="ACAAC"), hold, agents)) == [
        10,
        10,
        30,
        20,
        20,
    ]


def test_a_gate_of_shifts_lets_entities_leave_only_while_it_is_open():
    lights = fm.Queue("lights", gate=fm.Shifts({0: 0, 5: 1, 8: 0}, cycle=10))
    result = run(arrivals([1, 6, 8]), lights)
    assert (leaving(result), [row[3:] for row in waits(result)]) == ([5, 6, 15], [(1, 4), (8, 7)])


def test_a_closed_gate_is_not_pulled_through_but_lets_entities_give_up():
    doors = fm.Queue("doors", gate=fm.Shifts({0: 1, 2: 0, 20: 1}), patience=fm.InOrder([9, 9, 99]))
    result = run(arrivals([0, 0, 0]), doors, DESK)
    assert (leaving(result), result["doors"].reneged) == ([4, 9, 24], 1)


def test_a_gate_is_asked_again_when_a_count_that_it_read_changes():
    def has_room(entity):
        return entity.sim["a"].count + entity.sim["b"].count < 2

    steps = fm.Queue("backlog", gate=has_room), delay(1, "a"), delay(4, "b")
    assert leaving(run(arrivals([0] * 5), *steps)) == [5, 5, 10, 10, 15]


def test_a_gate_is_asked_again_when_the_state_that_it_read_changes():
    def sign(entity):
        entity.sim.state["open"] = True

    out = fm.Exit("out")
    model = fm.Model(
        arrivals([0, 1]) >> fm.Queue("hall", gate=lambda e: e.sim.state["open"]) >> out,
        arrivals([5], "porter") >> delay(2, on_leave=sign) >> out,
        state={"open": False},
    )
    assert leaving(model.run()) == [7, 7, 7]


def test_a_users_timer_can_open_a_gate_through_the_state():
    hall = fm.Queue("hall", gate=lambda e: e.sim.state.get("open"))
    sim = with_state({}, arrivals([0]), hall).start()
    sim.jump(5, lambda: sim.state.update(open=True))
    assert leaving(sim.run()) == [5]


def test_a_gate_is_asked_again_when_staff_or_stock_that_it_read_change():
    nurse, shelf = (
        fm.Pool("nurse", fm.Shifts({3: 1})),
        fm.Stock("shelf", reorder_at=0, quantity=1, lead_time=7),
    )
    first = fm.Queue("first", gate=lambda e: e.sim["nurse"].free)
    second = fm.Queue("second", gate=lambda e: e.sim["shelf"].level)
    result = run(arrivals([0]), first, second, task("care", 1, nurse, shelf))
    assert (entered(result, "second"), leaving(result)) == ({1: 3}, [8])


@pytest.mark.parametrize(("overtaking", "left"), [(False, 0), (True, 1)])
def test_a_gate_holds_the_head_or_with_overtaking_each_for_which_it_is_false(overtaking, left):
    hall = fm.Queue("hall", gate=lambda e: e["ticket"], overtaking=overtaking)
    result = run(arrivals([0, 1], ticket=[False, True]), hall)
    assert (result.system.left, result.snapshot.deadlock) == (left, ())


def test_a_gate_holds_back_those_that_wait_for_staff_or_a_load():
    doors = fm.Queue("doors", gate=fm.Shifts({5: 1}))
    for step in (task("care", 1, fm.Pool("nurses", 2)), fm.Process("oven", 1, batch=(1, 5))):
        assert leaving(run(arrivals([0, 1]), doors, step)) == [6, 6]


def test_a_queue_of_no_places_leaves_entities_where_they_were():
    steps = fm.Process("first", 1), fm.Queue("buffer", capacity=0), DESK
    result = run(arrivals([0, 0]), *steps)
    assert (leaving(result), shares(result, "first", 9)["blocked"]) == ([5, 9], 3)
    assert (result["buffer"].max_count, result["buffer"].left) == (0, 2)


def test_a_sweep_of_buffer_sizes_can_start_at_0():
    source = fm.Arrivals("in", fm.At([0, 1, 2, 3]), when_full="lose")
    model = line(source, fm.Queue("buffer", capacity=1), [DESK, fm.Process("other", 4)])
    assert [model.replace("buffer", capacity=n).run().system.lost for n in (0, 1, 2)] == [2, 1, 0]


def test_a_queue_of_no_places_before_staff_turns_away_those_who_find_them_busy():
    source = fm.Arrivals("in", fm.At([0, 1, 5]), when_full="lose")
    result = run(source, fm.Queue("line", capacity=0), task("care", 4, fm.Pool("nurse", 1)))
    assert exits(result) == {1: 4, 3: 9}


def test_on_demand_creates_an_entity_whenever_a_link_is_open():
    result = run(fm.Arrivals("in", fm.OnDemand(count=3)), DESK)
    assert (list(result.entities()["created"]), leaving(result)) == ([0, 4, 8], [4, 8, 12])
    assert (result.system.mean_wait, result.system.max_count) == (0, 1)


def test_on_demand_fills_a_buffer_and_stops_at_until():
    source = fm.Arrivals("in", fm.OnDemand(), until=8, attributes={"born": lambda e: e.id})
    result = run(source, fm.Queue("buffer", capacity=2), DESK)
    assert list(result.entities()["created"]) == [0, 0, 0, 4]
    assert list(result.entities()["born"]) == [1, 2, 3, 4]


def test_on_demand_and_a_pool_of_cards_keep_the_work_in_process_constant():
    steps = fm.Seize("release", {fm.Pool("cards", 3): 1}), fm.Queue("line"), DESK
    system = run(fm.Arrivals("in", fm.OnDemand()), *steps, until=100).system
    assert (system.mean_count, system.max_count, system.left) == (3, 3, 24)


def test_on_demand_goes_after_an_entity_that_waits_for_the_same_place():
    result = run([fm.Arrivals("filler", fm.OnDemand(count=2)), arrivals([1])], DESK)
    assert sorted(zip(result.entities()["created"], leaving(result), strict=True)) == [
        (0, 4),
        (1, 8),
        (8, 12),
    ]


def test_on_demand_into_something_that_is_always_open_is_refused():
    with pytest.raises(fm.ModelError, match='"in"'):
        line(fm.Arrivals("in", fm.OnDemand()), fm.Queue("line"), DESK).run(10)


def test_those_who_end_in_a_lost_exit_are_not_throughput():
    test = fm.Process("test", 1, route=fm.By("good", {True: "out", False: "scrap"}))
    source = arrivals([0] * 4, good=[True, False, True, True])
    result = fm.Model(source >> test >> [fm.Exit("out"), fm.Exit("scrap", lost=True)]).run()
    assert (result.system.left, result.system.lost, result.system.throughput) == (3, 1, 0.75)
    assert (result["test"].left, result["scrap"].entered) == (4, 1)
    assert list(result.entities()["outcome"]) == ["left", "lost", "left", "left"]


@pytest.mark.parametrize(
    ("new", "visited"),
    [(["a", "c", "b"], "acb"), (["c", "b"], "acb"), (["a", "b"], "ab"), ([], "a")],
)
def test_a_new_itinerary_keeps_its_position_only_if_it_begins_with_the_stops_made(new, visited):
    def replan(entity):
        entity["stops"] = list(new)

    aisle = fm.Queue("aisle", route=fm.Itinerary("stops", then="out"))
    stops = [delay(1, "a", on_enter=replan), delay(1, "b"), delay(1, "c")]
    source = fm.Arrivals("in", fm.At([0]), attributes={"stops": lambda entity: ["a", "b"]})
    visits = fm.Model(source >> aisle >> stops >> aisle, aisle >> fm.Exit("out")).run().visits()
    assert "".join(name for name in visits["component"] if len(name) == 1) == visited


def test_finished_entities_that_pile_up_in_unlimited_servers_warn_once():
    source, care = fm.Arrivals("in", fm.Every(1, count=500)), task("care", 1, fm.Pool("nurses", 2))
    with pytest.warns(UserWarning, match='"care"') as caught:
        run(source, care, DESK)
    assert len(caught) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run(source, care, fm.Queue("line"), DESK)


def test_a_level_of_none_is_unlimited_and_on_duty_only_while_it_works():
    desk = fm.Process("desk", 4, servers=fm.Shifts({0: 1, 2: None, 3: 1}))
    result = run(arrivals([0, 0, 0, 3]), desk)
    assert (leaving(result), result["desk"].utilization) == ([4, 6, 6, 10], 1)
    nurses = fm.Pool("nurses", fm.Shifts({0: 0, 2: None}))
    assert leaving(run(arrivals([0] * 3), task("care", 4, nurses))) == [6] * 3


@pytest.mark.parametrize("step", [DESK, task("care", 4, fm.Pool("desk", 1))], ids=repr)
@pytest.mark.parametrize("gate", [fm.Shifts({5: 1}), lambda entity: entity.sim.state["open"]])
def test_those_who_leave_as_a_gate_opens_waited_for_it_and_the_rest_for_what_follows(gate, step):
    doors = fm.Queue("doors", gate=gate, patience=fm.InOrder([1, 99, 99]))
    sim = with_state({"open": False}, arrivals([0, 0, 0]), doors, step).start()
    sim.jump(5, lambda: sim.state.update(open=True))
    assert {row[2] for row in waits(sim.run(3))} == {"doors"}
    assert [row[2:] for row in waits(sim.run())] == [
        ("doors", 0, 1),
        ("doors", 0, 5),
        ("doors", 0, 5),
        ("desk", 5, 4),
    ]


def test_a_run_waits_for_a_bed_that_a_gate_has_looked_at_to_be_cleaned():
    bed = fm.Pool("bed", 1)
    steps = fm.Seize("admit", {bed: 1}), delay(1), fm.Release("clean", after=8)
    hall = fm.Queue("hall", gate=lambda entity: entity.sim["bed"].free)
    assert leaving(run(arrivals([0, 0]), hall, *steps)) == [1, 10]


def test_a_gate_that_no_shift_opens_strands_its_entities():
    desk = fm.Process("desk", 1, servers=fm.Shifts({0: 1, 8: 2}, cycle=24))
    hall = fm.Queue("hall", gate=lambda entity: entity.sim["desk"].free > 2)
    result = run(arrivals([0]), hall, desk)
    assert (result.system.inside, result.end) == (1, 8)


def test_one_who_may_overtake_does_not_pass_an_interrupted_job_of_its_own_priority():
    people = fm.Arrivals(
        "in", fm.At([0, 1, 2, 3, 4]), attributes={"level": fm.InOrder([0, 2, 1, 0, 1])}
    )
    times = {1: 2.5, 2: 1, 3: 5, 4: 2, 5: 1}
    desk = fm.Process(
        "desk", lambda e: times[e.id], preempt="resume", priority=lambda e: e["level"]
    )
    result = fm.Model(people >> fm.Queue("line", overtaking=True) >> desk >> fm.Exit("out")).run()
    assert list(result.entities().sort_values("entity")["left"]) == [2.5, 11.5, 9.5, 5, 10.5]


@pytest.mark.parametrize("reverse", [False, True])
def test_a_gate_that_a_shift_opens_sends_nobody_to_a_level_that_ends_then(reverse):
    out = fm.Exit("out")
    ward = fm.Process("ward", 1, servers=fm.Shifts({0: 0, 10: 1}))
    desk = fm.Process("desk", 1, servers=fm.Shifts({0: 1, 10: 0, 20: 1}))
    line = fm.Queue("line", gate=lambda entity: entity.sim["ward"].free > 0)
    chains = [
        fm.Arrivals("nobody", fm.At([])) >> ward >> out,
        fm.Arrivals("door", fm.At([0])) >> line >> desk >> out,
    ]
    result = fm.Model(*chains[:: -1 if reverse else 1]).run(30)
    assert list(result.entities()["left"]) == [21]
