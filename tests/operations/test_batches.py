"""Entities that travel as one."""

import math

import flowmodel as fm
from tests.operations.paper import arrivals, done, entered, exits, opens_at, run, shares, times


def test_a_batch_takes_one_place_and_one_service_and_figures_count_members():
    # 1 and 2 are baked 1-6, and 3 and 4, complete at 3, 6-11.
    result = run(arrivals([0, 1, 2, 3]), fm.Batch("tray", size=2), fm.Process("oven", 5))
    assert done(result, "tray") == {1: 1, 2: 1, 3: 3, 4: 3}
    assert exits(result) == {1: 6, 2: 6, 3: 11, 4: 11}
    assert list(result.entities()["residence"]) == [6, 5, 9, 8]
    assert list(result.entities()["wait"]) == [1, 0, 1 + 3, 3]
    oven, tray = result["oven"], result["tray"]
    assert (oven.left, oven.throughput, oven.max_count, oven.mean_count) == (4, 4 / 11, 2, 20 / 11)
    assert shares(result, "oven", 11) == {"utilization": 10, "idle": 1}
    assert (tray.mean_residence, tray.mean_wait) == ((1 + 0 + 4 + 3) / 4, 8 / 4)


def test_the_timeout_runs_from_the_first_member_of_each_batch():
    result = run(arrivals([0, 2, 5, 6, 7, 8]), fm.Batch("bus", size=3, timeout=4))
    assert exits(result) == {1: 4, 2: 4, 3: 7, 4: 7, 5: 7, 6: 12}


def test_an_arrival_as_the_timeout_ends_joins_only_if_its_timer_was_set_first():
    bus = fm.Batch("bus", size=3, timeout=4)
    # One Arrivals sets its next timer after the timeout's; a second has set its own at the start.
    assert exits(run(arrivals([0, 4]), bus)) == {1: 4, 2: 8}
    assert exits(run([arrivals([0]), arrivals([4], "other")], bus)) == {1: 4, 2: 4}


def test_a_batch_that_never_fills_ends_the_run_unfinished():
    result = run(arrivals([0, 1, 2]), fm.Batch("tray", size=2))
    assert (result.end, result.system.left, result["tray"].inside) == (2, 2, 1)


def test_capacity_counts_the_members_and_a_batch_that_leaves_makes_room_for_several():
    result = run(arrivals([0] * 6), fm.Batch("tray", size=2, capacity=3), opens_at(5))
    assert entered(result, "tray") == {1: 0, 2: 0, 3: 0, 4: 5, 5: 5, 6: 5}
    assert (result["tray"].max_count, result.system.left) == (3, 6)


def test_a_batch_shows_its_members_and_sets_attributes_for_all():
    seen = []

    def bake(batch):
        seen.append([member.id for member in batch.members])
        batch["baked"] = batch.members[0]["kind"]
        return 1

    oven = fm.Process("oven", bake, on_leave=lambda entity: seen.append(entity["kind"]))
    result = run(arrivals([0, 0], kind="ab"), fm.Batch("tray", size=2), oven)
    assert seen == [[1, 2], "a", "b"]
    assert list(result.entities()["baked"]) == ["a", "a"]


def test_unbatch_makes_the_parts_ready_in_order_and_each_is_then_served_alone():
    chain = [fm.Batch("tray", size=3), fm.Process("oven", 4), fm.Unbatch("unload")]
    result = run(arrivals([0, 1, 2]), *chain, fm.Process("pack", 1))
    assert exits(result) == {1: 7, 2: 8, 3: 9}
    assert (result["unload"].entered, result["unload"].mean_wait) == (3, 1)


def test_unbatch_undoes_only_the_latest_batching():
    # Two boxes of two on a pallet. Off the pallet, a box is one job of 1; out of it, an item is.
    result = run(
        arrivals([0] * 4),
        fm.Batch("box", size=2),
        fm.Batch("pallet", size=2),
        fm.Process("truck", 10),
        fm.Unbatch("off the pallet"),
        fm.Process("scan", 1),
        fm.Unbatch("out of the box"),
        fm.Process("shelve", 1),
    )
    assert done(result, "scan") == {1: 11, 2: 11, 3: 12, 4: 12}
    assert exits(result) == {1: 12, 2: 13, 3: 14, 4: 15}
    assert result["truck"].max_count == 4


def test_an_unbatch_with_a_capacity_takes_the_next_batch_when_it_holds_fewer():
    # 1 goes straight on. 2 leaves at 1, and 3 at 2, which empties it.
    chain = [fm.Batch("tray", size=3), fm.Unbatch("unload", capacity=1), fm.Process("pack", 1)]
    assert entered(run(arrivals([0] * 6), *chain), "unload")[4] == 2


def test_unbatch_lets_a_single_entity_through():
    assert exits(run(arrivals([3]), fm.Unbatch("unload"))) == {1: 3}


def test_a_batch_that_gives_up_loses_all_its_members():
    chain = [fm.Batch("party", size=2), fm.Queue("line", capacity=1, patience=2), opens_at(9)]
    result = run(arrivals([0, 1]), *chain)
    assert times(result, "line", "lost") == {1: 3, 2: 3}
    assert (result.system.lost, result["line"].reneged, result.system.inside) == (2, 2, 0)


def test_a_timeout_alone_takes_all_that_came_in_time():
    assert exits(run(arrivals([0, 2, 7]), fm.Batch("bus", timeout=5))) == {1: 5, 2: 5, 3: 12}


def test_an_infinite_timeout_is_none():
    result = run(arrivals([0, 1, 2]), fm.Batch("tray", size=2, timeout=math.inf))
    assert (exits(result), result.end) == ({1: 1, 2: 1}, 2)


def test_with_by_one_batch_forms_for_each_value_with_its_own_timeout():
    result = run(arrivals([0, 1, 2, 3], kind="abab"), fm.Batch("tray", size=2, by="kind"))
    assert exits(result) == {1: 2, 3: 2, 2: 3, 4: 3}
    result = run(arrivals([0, 1, 2], kind="aba"), fm.Batch("bus", timeout=5, by="kind"))
    assert exits(result) == {1: 5, 3: 5, 2: 6}


def test_the_size_is_worked_out_for_the_first_of_each_batch():
    tray = fm.Batch("tray", size=lambda first: first["size"])
    result = run(arrivals(range(4), size=[3, 9, 9, 1]), tray)
    assert exits(result) == {1: 2, 2: 2, 3: 2, 4: 3}
