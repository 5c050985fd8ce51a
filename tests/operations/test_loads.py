"""A Process that serves several entities at once, or has work left when its entity goes on."""

import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    entered,
    leaving,
    line,
    opens_at,
    run,
    shares,
    side_by_side,
    task,
    waits,
)

RACK = fm.Queue("rack")


def oven(batch, time=10, **options):
    return fm.Process("oven", time, batch=batch, **options)


def test_an_oven_that_loads_what_waits_keeps_up_where_a_batch_with_a_timeout_does_not():
    parts = fm.Arrivals("parts", fm.Every(2))
    loading = line(parts, RACK, oven((1, 10)))
    gathering = line(parts, fm.Batch("tray", size=10, timeout=3), fm.Process("oven", 10))
    rates = [model.run(2100, warmup=100).system.throughput for model in (loading, gathering)]
    assert rates == [0.5, 0.2]


@pytest.mark.parametrize("before", [[], [RACK]], ids=repr)
def test_a_free_server_takes_as_many_as_wait_up_to_the_most(before):
    result = run(arrivals([0, 1, 2, 3, 4]), *before, oven((1, 3)))
    assert leaving(result) == [10, 20, 20, 20, 30]
    assert (result["oven"].utilization, result["oven"].left, result["oven"].max_count) == (1, 5, 3)


def test_a_load_waits_for_the_least_and_what_is_left_over_is_stranded():
    result = run(arrivals([0, 1, 4, 5]), RACK, oven(3))
    assert (entered(result, "oven"), result.end, result.system.inside) == (
        {1: 4, 2: 4, 3: 4},
        14,
        1,
    )
    assert waits(result, 1) == [("rack", "oven", 0, 4)]


def test_a_group_that_arrives_together_is_loaded_together():
    source = fm.Arrivals("in", fm.At([0]), group=4)
    assert leaving(run(source, RACK, oven((1, 10)))) == [10] * 4


def test_several_servers_each_take_a_load():
    source = fm.Arrivals("in", fm.At([0]), group=7)
    assert leaving(run(source, RACK, oven((1, 3), servers=2))) == [10] * 6 + [20]


def test_a_load_follows_the_queues_order():
    result = run(arrivals([0, 1, 2, 3]), fm.Queue("rack", order="lifo"), oven((1, 2)))
    assert leaving(result) == [10, 30, 20, 20]


def test_between_inputs_the_longest_ready_are_loaded():
    result = run([arrivals([0, 1, 4], "a"), arrivals([2, 3], "b")], oven((1, 3)))
    assert leaving(result) == [10, 20, 20, 20, 30]


def test_with_batch_by_a_load_has_one_value_and_the_longest_waiting_goes_first():
    source = arrivals([0, 1, 2, 3, 4], glaze="xbaba")
    assert leaving(run(source, RACK, oven((1, 5), batch_by="glaze"))) == [10, 20, 30, 20, 30]


def test_a_value_that_has_too_few_does_not_hold_up_one_that_has_enough():
    source = arrivals([0, 1, 2, 30], glaze="abba")
    assert leaving(run(source, RACK, oven(2, batch_by="glaze"))) == [40, 12, 12, 40]


def test_the_time_is_drawn_once_for_the_load_which_a_function_sees_as_a_batch():
    bake = oven((2, 3), time=lambda load: 10 + len(load.members))
    assert leaving(run(fm.Arrivals("in", fm.At([0]), group=5), RACK, bake)) == [13] * 3 + [25] * 2


def test_they_leave_singly_and_the_server_is_free_when_the_last_has_left():
    result = run(arrivals([0] * 4), RACK, oven(2), fm.Process("wrap", 3))
    assert (leaving(result), entered(result, "oven")[3]) == ([13, 16, 26, 29], 13)
    assert shares(result, "oven", 29) == {"utilization": 20, "blocked": 6, "idle": 3}


def test_each_of_a_load_takes_its_own_route():
    bake = oven(2, route=fm.By("kind", {"a": "left", "b": "right"}))
    result = fm.Model(
        arrivals([0, 0], kind="ab") >> bake >> [fm.Exit("left"), fm.Exit("right")]
    ).run()
    assert (result["left"].entered, result["right"].entered) == (1, 1)


def test_a_load_needs_its_staff_once_and_grows_until_they_come():
    baker = fm.Pool("baker", fm.Shifts({5: 1}))
    result = run(arrivals([0, 1, 4]), RACK, oven((1, 9), needs={baker: 1}, servers=1))
    assert (leaving(result), result["baker"].left) == ([15] * 3, 1)


def test_one_that_gave_up_does_not_count_towards_the_least():
    result = run(arrivals([0, 5, 6]), fm.Queue("rack", patience=3), oven(2))
    assert (leaving(result), result["rack"].reneged) == ([3, 16, 16], 1)


def test_all_of_a_load_wait_through_a_breakdown():
    result = run(arrivals([0, 0]), RACK, oven(2, failures=fm.Failures(fm.InOrder([4, 99]), 3)))
    assert waits(result) == [(1, "oven", "oven", 4, 3), (2, "oven", "oven", 4, 3)]
    assert list(result.entities()["wait"]) == [3, 3]


def test_a_load_has_one_setup():
    kiln = oven((1, 5), batch_by="glaze", setup=fm.Setup("glaze", 2))
    assert leaving(run(arrivals([0, 1, 2], glaze="abb"), RACK, kiln)) == [10, 22, 22]


def test_a_queue_that_can_never_hold_the_least_is_refused():
    with pytest.raises(fm.ModelError, match=r'"oven".*3'):
        line(arrivals([0]), fm.Queue("rack", capacity=2), oven(3))


def test_replace_reaches_the_batch():
    model = line(arrivals([0, 1]), RACK, oven((1, 2)))
    assert leaving(model.replace("oven", batch=2).run()) == [11, 11]
    assert leaving(model.replace("oven", batch=None).run()) == [10, 20]


@pytest.mark.parametrize("name", ["agent", "desk"])
def test_server_and_staff_stay_busy_through_the_wrap_up_while_the_entity_goes_on(name):
    staff = [fm.Pool("agent", 1)] * (name == "agent")
    result = run(arrivals([0, 1]), RACK, task("desk", 3, *staff, wrap_up=2), until=10)
    assert (leaving(result), result[name].utilization) == ([3, 8], 1)
    assert (result["desk"].mean_residence, waits(result)) == (3, [(2, "rack", name, 1, 4)])


@pytest.mark.parametrize(("opens", "second"), [(4, 5), (7, 7)])
def test_a_server_is_free_once_the_wrap_up_is_over_and_the_entity_has_left(opens, second):
    result = run(arrivals([0, 0]), fm.Process("desk", 3, wrap_up=2), opens_at(opens), until=8)
    assert entered(result, "desk")[2] == second
    assert result["desk"].blocked * 8 == second - 5


def test_a_wrap_up_is_drawn_at_the_end_of_service():
    desk = fm.Process("desk", 3, wrap_up=lambda entity: entity.now)
    assert leaving(run(arrivals([0, 0]), desk)) == [3, 9]


@pytest.mark.parametrize("in_progress", ["finish", "pause"])
def test_the_end_of_a_shift_does_not_cut_a_wrap_up_short(in_progress):
    desk = fm.Process(
        "desk", 3, wrap_up=4, servers=fm.Shifts({0: 1, 5: 0}, in_progress=in_progress)
    )
    figures = run(arrivals([0]), desk, until=10)["desk"]
    assert (figures.on_duty, figures.overtime, figures.utilization) == (7, 2, 1)


def test_on_demand_cannot_fill_a_load_without_a_queue():
    lots = fm.Arrivals("lots", fm.OnDemand(6))
    with pytest.raises(fm.ModelError, match=r"needs 6 at once.*Put a Queue"):
        run(lots, oven((1, 6)))
    assert leaving(run(lots, fm.Queue("rack", capacity=6), oven((1, 6)))) == [10] * 6


@pytest.mark.parametrize("form", ["By", "function"])
def test_a_load_whose_members_differ_in_their_needs_is_refused(form):
    a, b = fm.Pool("a", 2), fm.Pool("b", 1)
    needs = fm.By("kind", {1: {a: 1}, 2: {b: 1}}) if form == "By" else {a: lambda e: e["kind"]}
    with pytest.raises(fm.ModelError, match='differ in "kind"'):
        run(arrivals([0, 0], kind=[1, 2]), RACK, oven((1, 2), needs=needs))


def test_an_order_that_ages_is_worked_out_afresh_when_another_input_completes_the_kit():
    # By 10, when the frame comes, the second wheel has aged past the first.
    wheels = fm.Queue("wheels", order=lambda e: e.id * (5 - e.now), reorder=True)
    fit = fm.Assemble("fit", 1, parts={"frames": 1, "wheels": 1})
    result = side_by_side(([0, 1], wheels, fit), ([10], fm.Queue("frames"), fit))
    assert entered(result, "fit") == {2: 10, 3: 10}
