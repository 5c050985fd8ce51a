"""Stock that jobs use up and make, and that is reordered."""

import pytest
import simpy

import flowmodel as fm
from tests.operations.paper import arrivals, entered, leaving, line, run, side_by_side, task, waits


def sale(stock, count=1, time=0, **options):
    return fm.Process("sale", time, needs={stock: count}, **options)


def levels(model, *times):
    sim, seen = model.start(), []
    for time in times:
        sim.run(time)
        seen.append(sim["shelf"].level)
    return seen


def test_a_job_uses_stock_up_and_the_process_still_has_one_server():
    result = run(arrivals([0, 0, 0]), sale(fm.Stock("shelf", 5), 2, time=3), until=10)
    assert (result.system.left, leaving(result)[:2]) == (2, [3, 6])
    assert result["shelf"].mean_level == pytest.approx((3 * 3 + 1 * 7) / 10)


def test_a_job_waits_for_what_another_makes():
    shelf = fm.Stock("shelf")
    result = side_by_side(
        ([0, 1, 2], sale(shelf, servers=None)),
        ([3], fm.Process("bake", 2, makes={shelf: 2})),
        until=9,
    )
    assert entered(result, "sale") == {1: 5, 2: 5}
    assert waits(result, 1) == [("in 0", "shelf", 0, 5)]


def test_stock_is_used_only_when_the_job_has_its_staff_too():
    shelf, clerk = fm.Stock("shelf", 1), fm.Pool("clerk", fm.Shifts({5: 1}))
    assert levels(line(arrivals([0]), task("sale", 1, shelf, clerk)), 4, 6) == [1, 0]


def test_an_interrupted_job_does_not_use_its_stock_again():
    shelf, clerk = fm.Stock("shelf", 1), fm.Pool("clerk", 1, preempt="restart")
    result = side_by_side(
        ([0], task("sale", 5, shelf, clerk, priority=1)), ([1], task("call", 1, clerk))
    )
    assert leaving(result) == [7, 2]


def test_what_does_not_fit_waits_and_its_entity_with_it():
    shelf = fm.Stock("shelf", capacity=3)
    result = side_by_side(([0, 0], fm.Process("bake", 1, makes={shelf: 2})), ([7], sale(shelf)))
    assert (leaving(result), waits(result, 2)[-1]) == ([1, 7, 7], ("bake", "shelf", 2, 5))


def test_amounts_need_not_be_whole():
    tank = fm.Stock("shelf", 1)
    model = line(arrivals([0] * 10), sale(tank, 0.1))
    assert model.run().system.left == 10
    model = line(arrivals([0, 0], litres=[0.25, 0.5]), sale(tank, lambda car: car["litres"]))
    assert levels(model, 1) == [0.25]


def test_it_orders_a_quantity_when_it_falls_to_the_reorder_point():
    shelf = fm.Stock("shelf", 3, reorder_at=1, quantity=4, lead_time=5)
    model = line(arrivals([1, 2, 3]), sale(shelf))
    assert levels(model, 1.5, 2.5, 6.5, 7.5) == [2, 1, 0, 4]
    figures = model.run(10)["shelf"]
    assert (figures.orders, figures.fill_rate, figures.mean_backlog) == (1, 1, 0)
    assert figures.mean_level == pytest.approx((3 + 2 + 1 + 3 * 4) / 10)


def test_it_orders_at_time_0_the_least_multiple_that_lifts_it_above_the_reorder_point():
    shelf = fm.Stock("shelf", 0, reorder_at=6, quantity=3, lead_time=2)
    model = line(arrivals([]), sale(shelf))
    assert (levels(model, 1, 3), model.run(5)["shelf"].orders) == ([0, 9], 1)


def test_it_orders_up_to_a_level_counting_what_is_on_order_and_owed():
    # At 1 the position is 4 - 7, so it orders 13. At 2 it is 10 - 9, so it orders 9.
    shelf = fm.Stock("shelf", 4, reorder_at=2, up_to=10, lead_time=5)
    model = line(arrivals([1, 2], size=[7, 9]), fm.Queue("line"), sale(shelf, lambda e: e["size"]))
    assert levels(model, 5, 6.5, 7.5) == [4, 1, 10]


@pytest.mark.parametrize("before", [[], [fm.Queue("line")]], ids=repr)
@pytest.mark.parametrize("servers", [1, None])
def test_all_demand_that_waits_counts_in_the_backlog_and_the_fill_rate(before, servers):
    # One for one: each of the four orders one. The first is met, and each other waits for 4, 4, 4.
    shelf = fm.Stock("shelf", 1, reorder_at=0, quantity=1, lead_time=5)
    result = run(arrivals([0, 1, 2, 3]), *before, sale(shelf, servers=servers), until=10)
    figures = result["shelf"]
    assert leaving(result) == [0, 5, 6, 7]
    assert (figures.orders, figures.fill_rate) == (4, 0.25)
    assert (figures.mean_backlog, figures.mean_level) == pytest.approx((1.2, 0.2))


def test_the_fill_rate_is_of_the_amount_that_could_be_met_in_full_and_leaves_out_the_warm_up():
    model = line(arrivals([0, 2], size=[2, 4]), sale(fm.Stock("shelf", 5), lambda e: e["size"]))
    assert model.run(9)["shelf"].fill_rate == pytest.approx(2 / 6)
    assert model.run(9, warmup=1)["shelf"].fill_rate == 0


def test_a_customer_who_gives_up_is_no_longer_owed():
    shelf = fm.Stock("shelf")
    result = run(arrivals([0]), fm.Queue("line", patience=2), sale(shelf, servers=None), until=10)
    assert (result["shelf"].mean_backlog, result["shelf"].fill_rate) == (0.2, 0)


def test_a_run_waits_for_a_delivery_that_somebody_needs_but_for_no_other():
    shelf = fm.Stock("shelf", 1, reorder_at=0, quantity=1, lead_time=50)
    assert [line(arrivals([0] * n), sale(shelf, time=1)).run().end for n in (1, 2)] == [1, 51]


def test_lead_times_are_drawn_from_their_own_stream_and_orders_may_cross():
    shelf = fm.Stock("shelf", 0, reorder_at=-1, quantity=1, lead_time=fm.Uniform(0, 10))
    model = line(arrivals([0, 1]), fm.Queue("line"), sale(shelf))
    assert leaving(model.run(draws={"shelf.lead_time": [0.9, 0.2]})) == [3, 9]


def test_a_repair_uses_a_spare_part():
    spares = fm.Stock("spares", 0, reorder_at=-1, quantity=1, lead_time=10)
    mill = fm.Process("mill", 4, failures=fm.Failures(fm.InOrder([1, 99]), 2, needs={spares: 1}))
    assert leaving(run(arrivals([0]), mill)) == [16]


def test_a_stock_is_a_simpy_container_that_a_users_process_can_fill_and_empty():
    sim = line(arrivals([0]), sale(fm.Stock("shelf", capacity=5), 2)).start()
    shelf = sim["shelf"].container
    assert isinstance(shelf, simpy.Container)
    sim.jump(3, lambda: shelf.put(5))
    assert (leaving(sim.run()), shelf.level, shelf.capacity) == ([3], 3, 5)
    taken = shelf.get(3)
    assert (taken.triggered, shelf.level) == (True, 0)


def test_replace_reaches_a_stock_in_needs_and_makes():
    shelf = fm.Stock("shelf")
    model = line(arrivals([0]), fm.Process("bake", 1, makes={shelf: 1}), sale(shelf, 2))
    assert [each.run().system.left for each in (model, model.replace("shelf", initial=1))] == [0, 1]


def test_a_load_whose_first_entity_changes_is_one_demand():
    # One order lifts the position to 1, and the load's demand of 1 brings one more.
    stock = fm.Stock("glaze", 0, reorder_at=0, quantity=1, lead_time=10)
    model = fm.Model(
        fm.Arrivals("pots", fm.At([1, 2]))
        >> fm.Queue("shelf", order="lifo")
        >> fm.Process("kiln", 1, batch=(1, 2), needs={stock: 1})
        >> fm.Exit("out")
    )
    assert model.run(30)["glaze"].orders == 2


@pytest.mark.parametrize("leaves", [{"patience": 1}, {"balk": 1}], ids=str)
def test_those_who_leave_for_want_of_stock_count_against_the_fill_rate(leaves):
    sale = fm.Process("sale", 0, needs={fm.Stock("shelf", initial=5): 1}, servers=None)
    result = run(arrivals(range(0, 20, 2)), fm.Queue("line", **leaves), sale)
    assert (result.system.left, result["shelf"].fill_rate) == (5, 0.5)


@pytest.mark.parametrize(
    "lines",
    [
        [fm.Queue("line", capacity=1)],
        [fm.Queue("hall", patience=1), fm.Queue("line", capacity=1)],
        [fm.Queue("hall", balk=1), fm.Queue("line", capacity=1)],
    ],
    ids=["at the door", "giving up in a line before", "balking at a line before"],
)
def test_so_do_those_who_never_come_to_the_last_line(lines):
    source = arrivals(range(0, 20, 2)).changed(when_full="lose")
    result = run(source, *lines, sale(fm.Stock("shelf", 5), servers=None), until=30)
    # One who still waits in the hall has yet to ask.
    assert result["shelf"].fill_rate == 5 / (9 if lines[0].balk else 10)


def test_one_who_balks_is_not_counted_against_a_stock_that_was_not_for_them():
    bread, cake = fm.Stock("bread", 9), fm.Stock("cake")
    counters = [
        fm.Process(s.name + " counter", 0, needs={s: 1}, servers=None) for s in (cake, bread)
    ]
    route = fm.By("wants", {"bread": "bread counter", "cake": "cake counter"})
    queue = fm.Queue("line", route=route, balk=lambda entity, count: entity["wants"] == "bread")
    model = line(arrivals([0, 1], wants=["cake", "bread"]), queue, counters)
    assert model.replace("cake", initial=1).run()["cake"].fill_rate == 1


@pytest.mark.parametrize(
    "options",
    [
        {"route": fm.FirstOpen()},
        {"route": fm.Shares([0.5, 0.5]), "patience": 1},
        {"patience": 0.5, "renege_to": "back"},
    ],
    ids=["moving on", "giving up", "giving up for the other line"],
)
def test_a_customer_who_waits_in_two_lines_is_one_demand(options):
    # Ten customers want one each of five.
    shelf, clerk = fm.Stock("shelf", 5), fm.Pool("clerk", 1)
    counter = fm.Process("counter", 1, needs={shelf: 1, clerk: 1})
    back = fm.Queue("back", capacity=1, patience=1) >> sale(shelf, servers=None)
    parts = arrivals(range(0, 20, 2)), fm.Queue("line", **options), [counter, back]
    result = run(*parts, until=40, seed=1)
    assert (len(entered(result, "out")), result["shelf"].fill_rate) == (5, 0.5)


def test_a_load_counts_once_in_the_fill_rate_whoever_is_first_in_it():
    # The first load finds the glaze. The second does not, and each newcomer goes to its front.
    kiln = fm.Process("kiln", 1, batch=(1, 5), needs={fm.Stock("glaze", 1): 1})
    result = run(arrivals([0, 2, 3, 4]), fm.Queue("shelf", order="lifo"), kiln, until=10)
    assert result["glaze"].fill_rate == 0.5


def test_a_job_that_is_lost_while_its_setup_waits_for_stock_is_no_longer_owed():
    # The urgent one takes the server at 4, and wants the dye for a setup of its own from then.
    setup = fm.Setup("kind", 1, first=True, needs={fm.Stock("dye"): 1})
    vat = fm.Process("vat", 5, preempt="lose", priority=lambda e: -e.id, setup=setup)
    result = run(arrivals([0, 4], kind="ab"), fm.Queue("line"), vat, until=10)
    assert (result.system.lost, result["dye"].mean_backlog) == (1, 1)


def test_work_on_demand_wants_nothing_once_it_has_ended():
    result = run(
        fm.Arrivals("in", fm.OnDemand(), until=4), sale(fm.Stock("shelf"), servers=None), until=10
    )
    assert result["shelf"].mean_backlog == pytest.approx(0.4)


def test_those_who_go_in_one_load_no_longer_want_what_they_would_have_used_singly():
    # At 5 both go into the kiln, and use the one pot of glaze that there is between them.
    glaze, potter = fm.Stock("glaze", 1), fm.Pool("potter", fm.Shifts({50: 1}))
    kiln = fm.Process("kiln", 1, batch=2, needs={glaze: 1})
    by_hand = fm.Process("by hand", 1, needs={glaze: 1, potter: 1})
    result = run(arrivals([5, 5]), fm.Queue("shelf"), [kiln, by_hand], until=10)
    assert (result["glaze"].mean_backlog, result["glaze"].fill_rate) == (0, 1)


def test_a_demand_counts_with_the_amount_for_the_link_that_it_takes():
    shelf, clerk = fm.Stock("shelf", 3), fm.Pool("clerk", fm.Shifts({50: 1}))
    small = fm.Process("small", 1, needs={shelf: 1, clerk: 1})
    result = run(arrivals([0]), fm.Queue("line"), [small, sale(shelf, 3, servers=None)], until=10)
    assert result.snapshot.stocks["shelf"].demanded == 3
