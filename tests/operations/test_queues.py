"""Order, patience and balking."""

import math

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, entered, exits, opens_at, run, times


def served(queue, at=(0, 1, 2, 3, 4), **attributes):
    """Who gets the desk in what order. The first keeps it until all the others have come."""
    return list(exits(run(arrivals(at, **attributes), queue, fm.Process("desk", 10))))


def test_lifo_takes_the_newest():
    assert served(fm.Queue("line", order="lifo")) == [1, 5, 4, 3, 2]


@pytest.mark.parametrize(
    "order", [lambda entity: entity["class"], fm.By("class", {1: 0, 2: 0.5}, default=7)]
)
def test_the_lowest_key_goes_first_and_the_earlier_arrival_on_a_tie(order):
    assert served(fm.Queue("line", order=order), **{"class": [3, 2, 1, 2, 1]}) == [1, 3, 5, 2, 4]


def test_a_distribution_as_the_order_serves_at_random():
    queue = fm.Queue("line", order=fm.Uniform(0, 1))
    draws = {"line.order": [0.5, 0.6, 0.9, 0.1]}
    result = run(arrivals([0, 1, 2, 3]), queue, fm.Process("desk", 10), draws=draws)
    assert list(exits(result)) == [1, 4, 2, 3]


def test_the_key_is_asked_once_when_the_transit_ends_and_only_those_through_it_compete():
    asked = []

    def newest_first(entity):
        asked.append((entity.id, entity.now))
        return -entity.id

    # The desk is free at 12, when 3 is still in transit until 13.
    queue = fm.Queue("line", transit=2, order=newest_first, reorder=False)
    assert served(queue, at=[0, 1, 11]) == [1, 2, 3]
    assert asked == [(1, 2), (2, 3), (3, 13)]


def test_an_entity_put_in_by_hand_passes_through_a_transit():
    sim = fm.Model(fm.Entry("door") >> fm.Queue("line", transit=2) >> fm.Exit("out")).start()
    sim["door"].put()
    assert sim.run().system.mean_residence == 2


@pytest.mark.parametrize("keys", [[1, "high"], [math.nan, 1], [None, 1]])
def test_keys_that_cannot_be_ranked_are_refused(keys):
    with pytest.raises(fm.ModelError, match=r'"line": order for entity \d.*can be ranked'):
        served(fm.Queue("line", order=lambda entity: entity["key"]), at=[0, 1], key=keys)


def test_an_entity_whose_patience_ends_is_lost_and_counted():
    # The desk is free at 5. 2 gives up at 1 + 3; 3 would at 3 + 3, but is served at 5.
    result = run(arrivals([0, 1, 3]), fm.Queue("line", patience=3), fm.Process("desk", 5))
    assert times(result, "line", "lost") == {2: 4}
    assert exits(result) == {1: 5, 3: 10}
    queue = result["line"]
    assert (queue.entered, queue.left, queue.lost, queue.reneged, queue.balked) == (3, 2, 1, 1, 0)
    assert (queue.mean_wait, queue.mean_count) == ((0 + 2) / 2, (3 + 2) / 10)
    assert list(result.entities()["outcome"]) == ["left", "reneged", "left"]


def test_patience_runs_from_the_end_of_the_transit():
    result = run(arrivals([0]), fm.Queue("line", transit=2, patience=3), opens_at(9))
    assert times(result, "line", "lost") == {1: 5}


def test_patience_that_ends_with_a_service_loses_to_the_timer_set_first():
    # 2's patience (set at 1) and 1's service (set at 0) end at 4: 2 is served.
    # 3's patience (set at 2) and 2's service (set at 4) end at 8: 3 is lost.
    queue = fm.Queue("line", patience=fm.InOrder([9, 3, 6]))
    result = run(arrivals([0, 1, 2]), queue, fm.Process("desk", 4))
    assert (exits(result), times(result, "line", "lost")) == ({1: 4, 2: 8}, {3: 8})


def test_no_patience_at_all_still_takes_an_open_server():
    result = run(arrivals([0, 1, 2]), fm.Queue("line", patience=0), fm.Process("desk", 1.5))
    assert (exits(result), times(result, "line", "lost")) == ({1: 1.5, 3: 3.5}, {2: 1})


def test_the_patience_of_those_served_does_not_keep_the_run_going():
    assert run(arrivals([0, 1]), fm.Queue("line", patience=99), fm.Process("desk", 2)).end == 4


def test_giving_up_frees_the_place_for_one_that_was_blocked():
    source = arrivals([0, 0]).changed(when_full="wait")
    result = run(source, fm.Queue("line", capacity=1, patience=3), opens_at(5))
    assert (entered(result, "line"), exits(result)) == ({1: 0, 2: 3}, {2: 5})


def test_one_that_gave_up_keeps_its_place_and_waits_only_for_its_own_link():
    # 2 gives up at 1 and has the phone until 11. 3 gives up at 1 too, so when the desk is free
    # at 5 it takes 4, who got in only at 1. 3 holds one of the two places until 11.
    phone, out = fm.Process("phone", 10), fm.Exit("out")
    queue = fm.Queue("line", capacity=2, patience=fm.InOrder([1, 1, 1, 9, 9]), renege_to=phone)
    source = arrivals([0] * 5).changed(when_full="wait")
    model = fm.Model(source >> queue >> fm.Process("desk", 5) >> out, phone >> out)
    result = model.run(trace=True)
    assert entered(result, "phone") == {2: 1, 3: 11}
    assert entered(result, "line") == {1: 0, 2: 0, 3: 0, 4: 1, 5: 5}
    assert entered(result, "desk") == {1: 0, 4: 5, 5: 10}
    assert (result["line"].reneged, result["line"].lost, result.system.left) == (2, 0, 5)


def test_the_route_leaves_a_written_link_to_those_that_give_up():
    queue = fm.Queue("line", patience=3, renege_to="home")
    ways = [fm.Process("desk", 9) >> fm.Exit("out"), fm.Exit("home")]
    result = fm.Model(arrivals([0, 1]) >> queue >> ways).run(trace=True)
    assert entered(result, "home") == {2: 4}


def test_those_that_give_up_may_take_the_only_link():
    queue = fm.Queue("line", patience=1, renege_to="desk")
    result = run(arrivals([0, 0]), queue, fm.Process("desk", 5))
    assert (exits(result), result["line"].reneged) == ({1: 5, 2: 10}, 1)


def test_an_entity_balks_at_the_count_it_finds_without_itself():
    # 1 is served at once; 2 and 3 find 0 and 1; 4 finds 2; 5 comes after 2 has moved on.
    result = run(arrivals([0, 1, 2, 3, 6]), fm.Queue("line", balk=2), fm.Process("desk", 5))
    assert times(result, "line", "lost") == {4: 3}
    assert (result["line"].balked, result["line"].max_count, result.system.left) == (1, 2, 4)


def test_a_chance_of_balking_draws_only_when_it_is_in_doubt():
    # Counts 0, 1, 1, 2 give chances 0, 0.5, 0.5, 1. Only the middle two draw.
    queue = fm.Queue("line", balk=lambda entity, count: count / 2, balk_to=fm.Exit("home"))
    result = run(arrivals([0, 1, 2, 3]), queue, opens_at(9), draws={"line.balk": [0.4, 0.6]})
    assert (entered(result, "home"), exits(result)) == ({2: 1, 4: 3}, {1: 9, 3: 9})
    # Nobody served them afterwards, so the system has lost them although they came to an Exit.
    assert (result["line"].balked, result["line"].lost, result.system.lost) == (2, 0, 2)


def test_a_full_queue_blocks_instead_of_being_balked_at():
    result = run(arrivals([0, 1]), fm.Queue("line", capacity=1, balk=1), opens_at(9))
    assert (exits(result), result["line"].balked) == ({1: 9, 2: 9}, 0)


@pytest.mark.parametrize("answer", [2, None, "yes", math.nan])
def test_a_balking_function_must_give_a_chance(answer):
    with pytest.raises(fm.ModelError, match=r'"line": balk for entity 1 at time 0 must be True'):
        run(arrivals([0]), fm.Queue("line", balk=lambda entity, count: answer))


def turned_aside(aside, leaves, kinds):
    """The first keeps the desk, and the others give up or balk, one in each unit of time."""
    queue, out = fm.Queue("line", **leaves), fm.Exit("out")
    chain = arrivals(range(4), kind=kinds) >> queue >> fm.Process("desk", 100) >> out
    return entered(fm.Model(chain, aside >> out).run(trace=True), "aside")


LEAVES = pytest.mark.parametrize(
    "leaves",
    [
        {"patience": 0, "renege_to": "aside"},
        {"patience": 0, "renege_to": "aside", "order": "lifo"},
        {"balk": lambda entity, count: entity.id > 1, "balk_to": "aside"},
    ],
    ids=["giving up", "with an order", "balking"],
)


@LEAVES
@pytest.mark.parametrize("servers", [None, 1])
@pytest.mark.parametrize("ages", [False, True])
def test_those_who_turn_aside_go_by_the_priority_there(leaves, servers, ages):
    aside = fm.Process(
        "aside",
        10,
        servers=servers,
        needs={fm.Pool("clerk", 1): 1},
        priority=lambda entity: entity["kind"] + (entity.now if ages else 0),
    )
    assert turned_aside(aside, leaves, [0, 2, 2, 1]) == {2: 1, 4: 11, 3: 21}


@LEAVES
def test_one_who_turns_aside_passes_another_who_waits_for_other_staff(leaves):
    needs = fm.By("kind", {"a": {fm.Pool("a", 1): 1}, "b": {fm.Pool("b", 1): 1}})
    assert turned_aside(fm.Process("aside", 10, needs=needs), leaves, "aaab") == {2: 1, 4: 3, 3: 11}


@LEAVES
def test_a_load_of_those_who_turned_aside_is_of_one_kind(leaves):
    oven = fm.Process("aside", 10, batch=2, batch_by="kind")
    assert turned_aside(oven, leaves, "aaba") == {2: 3, 4: 3}


@pytest.mark.parametrize("staffed", [False, True])
def test_equals_wait_for_renege_to_in_the_order_in_which_they_gave_up(staffed):
    aside = fm.Process("aside", 10, needs={fm.Pool("clerk", 1): 1} if staffed else None)
    leaves = {"patience": fm.InOrder([0, 0, 4, 0.5]), "renege_to": "aside"}
    assert turned_aside(aside, leaves, "aaaa") == {2: 1, 4: 11, 3: 21}


def test_one_who_has_given_up_gets_the_other_pool_after_its_own_wait():
    # 4 gives up at 3.5 and 3 at 6, but 3 has waited longer, and so may have the spare first.
    needs = {fm.AnyOf(fm.Pool("ward", 1), fm.After(8, fm.Pool("spare", 5))): 1}
    leaves = {"patience": fm.InOrder([0, 0, 4, 0.5]), "renege_to": "aside"}
    aside = fm.Process("aside", 50, needs=needs)
    assert turned_aside(aside, leaves, "aaaa") == {2: 1, 3: 10, 4: 11}


def test_queues_that_hold_nobody_are_refused_where_their_links_cannot_become_the_senders():
    first, second = fm.Queue("first", capacity=0), fm.Queue("second", capacity=0)
    out, oven = fm.Exit("out"), fm.Process("oven", 1, batch=(1, 2))
    into_itself = [oven >> out, arrivals([0]) >> fm.Queue("line") >> second >> [second, oven]]
    behind_another = [arrivals([0]) >> [first >> second >> [oven >> out, out], out]]
    for chains in (into_itself, behind_another):
        with pytest.raises(fm.ModelError, match='"second" has capacity=0 and several links'):
            fm.Model(*chains)


def test_one_who_could_have_gone_straight_in_may_walk_there_instead():
    desk = fm.Process("desk", 5, needs={fm.Pool("clerk", 1): 1, fm.Stock("forms", 9): 1})
    ways = [desk, fm.Path("walk", length=1, speed=1) >> desk]
    result = run(arrivals([0, 1, 2]), fm.Queue("line", route=fm.FirstOpen()), ways)
    assert exits(result) == {1: 5, 2: 10, 3: 15}
