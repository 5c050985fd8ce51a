"""Seize and Release: members that an entity keeps across steps."""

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
    side_by_side,
    task,
    waits,
)

ROOM = fm.Pool("room", 1)


def seize(*pools, name="seize", **options):
    return fm.Seize(name, {pool: pools.count(pool) for pool in pools} or {ROOM: 1}, **options)


def test_one_room_is_held_while_a_nurse_and_a_doctor_come_and_go():
    nurse, doctor = fm.Pool("nurse", 1), fm.Pool("doctor", fm.Shifts({10: 1}))
    steps = task("history", 2, nurse), task("exam", 3, doctor)
    result = run(arrivals([0, 1]), fm.Queue("lobby"), seize(), *steps, fm.Release("leave"))
    assert leaving(result) == [13, 18]
    assert waits(result) == [(1, "history", "doctor", 2, 8), (2, "lobby", "room", 1, 12)]
    assert [result[name].mean_count * 18 for name in ("room", "nurse", "doctor")] == pytest.approx(
        [18, 4, 6]
    )
    assert (result["room"].left, result["room"].mean_wait, result["room"].mean_residence) == (
        2,
        6,
        9,
    )


def test_those_that_wait_to_seize_do_so_in_the_queues_order_and_with_its_patience():
    lobby = fm.Queue("lobby", order="lifo", patience=5)
    result = run(arrivals([0, 1, 2]), lobby, seize(), delay(4))
    assert (exits(result), result["lobby"].reneged) == ({1: 4, 3: 8}, 1)


def test_a_seize_competes_with_jobs_by_priority():
    result = side_by_side(([0, 1], task("clean", 4, ROOM)), ([2], seize(priority=-1), delay(1)))
    assert leaving(result) == [4, 9, 5]


def test_a_seize_takes_all_or_nothing():
    nurse = fm.Pool("nurse", 1)
    result = side_by_side(
        ([0], task("round", 5, nurse)),
        ([1], seize(ROOM, nurse), delay(1)),
        ([2], task("clean", 1, ROOM)),
    )
    assert leaving(result) == [5, 6, 3]


def test_an_entity_that_cannot_go_on_waits_in_the_seize_with_what_it_took():
    result = run(arrivals([0, 0]), seize(), opens_at(5), delay(1))
    assert waits(result) == [(1, "seize", "gate", 0, 5), (2, "in", "room", 0, 6)]
    assert shares(result, "room", 7) == {"utilization": 7}


def test_after_a_path_an_entity_waits_in_the_seize():
    result = run(arrivals([0, 0]), fm.Path("walk", length=1, speed=1), seize(), delay(3))
    assert (leaving(result), waits(result)) == ([4, 7], [(2, "seize", "room", 1, 3)])


def test_a_release_frees_its_pool_only_and_with_none_everything():
    bed = fm.Pool("bed", 1)
    steps = delay(1, "a"), fm.Release("one", ROOM), delay(2, "b"), fm.Release("all"), delay(7, "c")
    result = run(arrivals([0]), seize(ROOM, bed), *steps)
    assert (result["room"].utilization, result["bed"].utilization) == (0.1, 0.3)


def test_a_release_frees_all_that_two_seizes_took_of_its_pool():
    beds = fm.Pool("beds", 2)
    steps = seize(beds), delay(1, "a"), seize(beds, name="more"), delay(2, "b")
    result = run(arrivals([0]), *steps, fm.Release("free", beds), delay(2, "c"))
    assert shares(result, "beds", 10) == {"utilization": 5, "idle": 5}


def test_with_after_the_entity_goes_on_and_the_room_stays_busy():
    result = run(arrivals([0, 0]), seize(), delay(3), fm.Release("clean", ROOM, after=8))
    assert (leaving(result), waits(result)) == ([3, 14], [(2, "in", "room", 0, 11)])
    assert result["room"].utilization == 1


def test_after_is_drawn_for_each_entity_from_its_own_stream():
    clean = fm.Release("clean", after=fm.Uniform(0, 10))
    result = run(arrivals([0] * 3), seize(), clean, draws={"clean.after": [0.2, 0.5, 0.1]})
    assert leaving(result) == [0, 2, 7]


def test_a_release_frees_the_room_although_the_entity_cannot_go_on():
    result = run(arrivals([0, 0]), seize(), delay(1), fm.Release("free"), opens_at(9))
    assert entered(result, "seize") == {1: 0, 2: 1}


def test_an_entity_that_holds_nothing_passes_a_release():
    free = fm.Release("free", ROOM, after=5)
    model = fm.Model(
        arrivals([0]) >> seize() >> delay(3) >> free >> fm.Exit("out"),
        arrivals([1], "visitors") >> free,
    )
    assert leaving(model.run()) == [3, 1]


def test_one_that_comes_round_again_competes_for_what_it_has_just_released():
    free = fm.Release("free", route=fm.Choose(lambda e: "again" if e.now == 2 else "out"))
    taken = seize()
    model = fm.Model(
        arrivals([0, 1])
        >> taken
        >> delay(2)
        >> free
        >> [fm.Exit("out"), fm.Queue("again") >> taken]
    )
    assert leaving(model.run()) == [6, 4]


@pytest.mark.parametrize(
    "way_out",
    [
        lambda: delay(3) >> fm.Exit("out"),
        lambda: delay(3) >> fm.Exit("scrap", lost=True),
        lambda: fm.Queue("line", patience=3) >> opens_at(99) >> fm.Exit("out"),
    ],
)
def test_leaving_the_system_in_any_way_releases_everything(way_out):
    result = fm.Model(arrivals([0, 0]) >> seize() >> way_out()).run(trace=True)
    assert entered(result, "seize") == {1: 0, 2: 3}


def test_a_get_releases_what_its_entity_holds():
    sim = line(arrivals([0, 0]), seize(), fm.Queue("line"), opens_at(99)).start(trace=True)
    sim.jump(3, sim["line"].store.get)
    assert entered(sim.run(9), "seize") == {1: 0, 2: 3}


@pytest.mark.parametrize("in_progress", ["finish", "pause"])
def test_a_held_member_works_overtime(in_progress):
    escort = fm.Pool("escort", fm.Shifts({0: 1, 2: 0, 9: 1}, in_progress=in_progress))
    result = run(arrivals([0, 0]), seize(escort), delay(5))
    assert (leaving(result), result["escort"].overtime) == ([5, 14], 3)


def test_what_a_seize_took_is_never_pre_empted():
    room = fm.Pool("room", 1, preempt="resume")
    result = side_by_side(([0], seize(room), delay(5)), ([1], task("urgent", 1, room, priority=-9)))
    assert leaving(result) == [5, 6]


def test_a_release_frees_what_the_members_of_a_batch_hold():
    carts = fm.Pool("carts", 2)
    steps = seize(carts), fm.Batch("train", size=2), delay(3), fm.Release("free"), delay(9, "later")
    assert entered(run(arrivals([0] * 4), *steps), "seize") == {1: 0, 2: 0, 3: 3, 4: 3}


def test_what_a_batch_took_passes_to_its_first_part():
    steps = fm.Batch("tray", size=2), seize(), fm.Unbatch("unload"), delay(fm.InOrder([3, 1, 1, 1]))
    assert entered(run(arrivals([0] * 4), *steps), "seize") == {1: 0, 2: 0, 3: 3, 4: 3}


def test_a_release_does_not_free_what_a_pieces_parent_holds():
    steps = seize(), fm.Split("split", 2), fm.Release("free"), delay(3), fm.Join("join")
    assert leaving(run(arrivals([0, 0]), *steps)) == [3, 6]


def test_what_a_piece_took_passes_to_its_parent():
    steps = fm.Split("split"), seize(), delay(1, "a"), fm.Join("join"), delay(2, "b")
    result = run(arrivals([0, 0]), *steps, fm.Release("free", ROOM), delay(5, "c"))
    assert leaving(result) == [8, 11]


def test_two_that_each_hold_what_the_other_wants_are_a_named_deadlock():
    crane, truck = fm.Pool("crane", 1), fm.Pool("truck", 1)
    with pytest.raises(fm.DeadlockError) as raised:
        side_by_side(
            ([0], seize(crane, name="get crane"), delay(2, "a"), task("load", 1, truck)),
            ([1], seize(truck, name="get truck"), delay(2, "b"), task("lift", 1, crane)),
        )
    for words in ("time 3", "entity 1", "entity 2", '"crane"', '"truck"'):
        assert words in str(raised.value).lower()
    assert raised.value.result.system.inside == 2


def test_one_that_needs_more_of_what_it_holds_all_of_is_a_deadlock():
    beds = fm.Pool("beds", 2)
    with pytest.raises(fm.DeadlockError, match='"beds"'):
        run(arrivals([0, 0]), seize(beds), delay(1), task("turn", 1, beds))


def test_a_holder_that_waits_for_a_place_whose_occupant_wants_its_room_is_a_deadlock():
    # 1 has the desk and then needs the room. 2 has the room, and needs the desk.
    desk, out = fm.Process("desk", 3), fm.Exit("out")
    model = fm.Model(
        arrivals([0]) >> desk >> task("exam", 1, ROOM) >> out,
        arrivals([1], "other") >> seize() >> desk,
    )
    with pytest.raises(fm.DeadlockError, match=r'(?s)(?=.*"room")(?=.*"desk")'):
        model.run(50)


def test_it_is_no_deadlock_while_patience_or_a_shift_may_free_a_holder():
    beds = fm.Pool("beds", 2)
    impatient = fm.Queue("line", patience=fm.InOrder([9, 99]))
    sim = line(arrivals([0, 0]), seize(beds), delay(1), impatient, task("turn", 1, beds)).start()
    sim.run(5)
    assert leaving(sim.run()) == [10, 11]
    beds = fm.Pool("beds", fm.Shifts({0: 2, 9: 3}))
    sim = line(arrivals([0, 0]), seize(beds), delay(1), task("turn", 1, beds)).start()
    sim.run(5)
    assert leaving(sim.run()) == [10, 11]


def test_replace_reaches_the_pool_in_a_seize_and_a_release():
    model = line(
        arrivals([0, 0]), seize(), delay(3), fm.Release("clean", ROOM, after=1), delay(9, "later")
    )
    assert leaving(model.run()) == [12, 16]
    assert leaving(model.replace("room", size=2).run()) == [12, 12]
    assert leaving(model.replace("room", cost=2).run()) == [12, 16]
    assert leaving(model.replace("clean", after=0).run()) == [12, 15]
