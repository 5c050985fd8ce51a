"""Each kind of wait is recorded, with what was waited for."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, line, opens_at, run, side_by_side, task, waits


def walk(length=3, **options):
    return fm.Path("walk", length=length, speed=1, **options)


def test_a_wait_in_a_queue_is_for_the_component_after_it():
    result = run(arrivals([0, 1, 9]), fm.Queue("line"), fm.Process("desk", 4))
    assert waits(result) == [(2, "line", "desk", 1, 3)]


def test_a_transit_and_a_setup_are_not_waits():
    desk = fm.Process("desk", 1, setup=fm.Setup("kind", 2, first=True))
    result = run(arrivals([0], kind="a"), fm.Queue("line", transit=3), desk)
    assert (waits(result), result.system.mean_wait, result.system.mean_residence) == ([], 0, 6)


def test_being_blocked_is_a_wait_for_the_target_beyond_a_path():
    result = run(arrivals([0]), fm.Process("desk", 1), walk(), opens_at(5))
    assert waits(result) == [(1, "desk", "gate", 1, 4)]


def test_with_several_links_the_cause_is_the_one_that_was_taken():
    desks = [fm.Process("slow", 9), fm.Process("fast", 4)]
    assert waits(run(arrivals([0, 0, 1]), fm.Queue("line"), desks)) == [(3, "line", "fast", 1, 3)]


@pytest.mark.parametrize("rooms", [None, 1, 2, 3])
def test_the_wait_for_one_doctor_is_the_same_with_any_number_of_rooms(rooms):
    exam = task("exam", 10, fm.Pool("doctor", 1), servers=rooms)
    result = run(arrivals([0, 0, 0]), fm.Queue("lobby"), exam)
    assert result.system.mean_wait == 10
    assert list(result.entities()["wait"]) == [0, 10, 20]


def test_a_wait_for_a_room_and_then_for_the_doctor_has_a_row_for_each():
    exam = task("exam", 10, fm.Pool("doctor", 1), servers=2)
    result = run(arrivals([0, 0, 0]), fm.Queue("lobby"), exam)
    assert waits(result, 3) == [("lobby", "exam", 0, 10), ("exam", "doctor", 10, 10)]
    assert result["exam"].mean_wait == pytest.approx(20 / 3)


@pytest.mark.parametrize(("servers", "where"), [(None, "in 2"), (1, "operate")])
@pytest.mark.parametrize(("nurse_free", "doctor_free"), [(3, 5), (5, 3)])
def test_of_two_pools_the_cause_is_the_one_lacked_last(servers, where, nurse_free, doctor_free):
    nurse, doctor = fm.Pool("nurse", 1), fm.Pool("doctor", 1)
    result = side_by_side(
        ([0], task("dress", nurse_free, nurse)),
        ([0], task("consult", doctor_free, doctor)),
        ([1], task("operate", 1, nurse, doctor, servers=servers)),
    )
    assert waits(result) == [(3, where, "nurse" if nurse_free == 5 else "doctor", 1, 4)]


def test_one_that_gives_up_waited_for_what_the_head_does():
    care = task("care", 9, fm.Pool("nurse", 1))
    result = run(arrivals([0, 1, 2]), fm.Queue("line", patience=3), care)
    assert waits(result) == [(2, "line", "nurse", 1, 3), (3, "line", "nurse", 2, 3)]


def test_finding_the_desk_closed_after_a_walk_is_a_wait():
    desk = fm.Process("desk", 1, servers=fm.Shifts({0: 1, 2: 0, 7: 1}))
    assert waits(run(arrivals([0]), walk(), desk)) == [(1, "desk", "desk", 3, 4)]


def test_finding_the_machine_broken_after_a_walk_is_a_wait():
    mill = fm.Process("mill", 1, failures=fm.Failures(fm.InOrder([2, 99]), 4))
    assert waits(run(arrivals([0]), walk(), mill)) == [(1, "mill", "mill", 3, 3)]


def test_each_breakdown_during_a_job_is_a_wait():
    result = run(arrivals([1]), fm.Process("mill", 8, failures=fm.Failures(4, 2)))
    assert waits(result, 1) == [("mill", "mill", 4, 2), ("mill", "mill", 10, 2)]
    assert (result["mill"].mean_wait, list(result.visits()["wait"])) == (4, [0, 4, 0])


def test_a_paused_job_waits_for_its_process_or_for_the_staff_who_left():
    lunch = fm.Shifts({0: 1, 2: 0, 7: 1}, in_progress="pause")
    own, shared = fm.Process("desk", 3, servers=lunch), task("desk", 3, fm.Pool("clerk", lunch))
    assert waits(run(arrivals([0]), own)) == [(1, "desk", "desk", 2, 5)]
    assert waits(run(arrivals([0]), shared)) == [(1, "desk", "clerk", 2, 5)]


@pytest.mark.parametrize("accumulating", [True, False])
def test_standing_on_a_belt_is_a_wait_for_what_holds_up_its_head(accumulating):
    # 2 would be at the end at 7. It gets there 2 after 1 leaves, or 3 if the whole belt stops.
    belt = fm.Conveyor("belt", length=4, speed=1, spacing=2, accumulating=accumulating)
    stood = 5 if accumulating else 6
    expected = [(1, "belt", "gate", 4, 6), (2, "belt", "gate", 7, stood)]
    assert waits(run(arrivals([0, 3]), belt, opens_at(10))) == expected


def test_keeping_a_distance_on_a_path_is_a_wait_for_the_path():
    result = run(arrivals([0, 0, 0]), walk(10, spacing=2))
    assert waits(result) == [(2, "walk", "walk", 10, 2), (3, "walk", "walk", 10, 4)]


def test_standing_on_a_stepped_path_is_a_wait():
    # With strides of 1, each stands at the start for two steps more than the one ahead.
    result = run(arrivals([0, 0, 0]), walk(10, spacing=2, step=1))
    stood = list(result.entities()["wait"])
    assert stood == pytest.approx([0, 2, 4], abs=0.01)
    assert set(result.waits()["cause"]) == {"walk"}


def test_a_forming_batch_is_a_wait_and_a_blocked_one_waits_for_each_member():
    result = run(arrivals([0, 3]), fm.Batch("tray", size=2), opens_at(5))
    assert waits(result, 1) == [("tray", "tray", 0, 3), ("tray", "gate", 3, 2)]
    assert waits(result, 2) == [("tray", "gate", 3, 2)]
    assert list(result.entities()["wait"]) == [5, 2]


def test_each_member_of_a_batch_waits_through_a_breakdown():
    oven = fm.Process("oven", 5, failures=fm.Failures(4, 2))
    result = run(arrivals([0, 0]), fm.Batch("tray", size=2), oven, fm.Unbatch("unload"))
    assert waits(result) == [(1, "oven", "oven", 4, 2), (2, "oven", "oven", 4, 2)]
    assert list(result.entities()["wait"]) == [2, 2]


@pytest.mark.parametrize("record", [True, False])
def test_waits_that_are_not_over_count_so_far(record):
    exam = task("exam", 10, fm.Pool("doctor", 1), servers=2)
    model = line(arrivals([0, 1, 2]), fm.Queue("lobby"), exam)
    result = model.run(7, warmup=4, record=record)
    assert result.snapshot.time_waited == {("exam", "doctor"): 3, ("lobby", "exam"): 3}
    if record:
        assert waits(result) == [(2, "exam", "doctor", 1, 6), (3, "lobby", "exam", 2, 5)]


def own(steps):
    """A component that takes one entity at a time, and releases it after ``steps``."""

    class Own(fm.Component):
        def run(self, here):
            while True:
                entity = yield here.take()
                yield from steps(here, entity)
                here.release(entity)

    return Own("kiln")


def test_an_own_component_has_entities_wait_until_it_takes_them():
    kiln = own(lambda here, entity: [here.advance(4)])
    assert waits(run(arrivals([0, 1]), kiln)) == [(2, "kiln", "kiln", 1, 3)]


def test_an_own_component_marks_further_waits_with_their_causes():
    def fire(here, entity):
        here.wait(entity)
        yield here.advance(1)
        here.wait(entity, "heat")
        yield here.advance(2)
        here.work(entity)
        yield here.advance(4)
        here.wait(entity, "cooling")
        yield here.advance(8)

    result = run(arrivals([0]), own(fire))
    expected = [("kiln", "kiln", 0, 1), ("kiln", "heat", 1, 2), ("kiln", "cooling", 7, 8)]
    assert (waits(result, 1), result["kiln"].mean_wait) == (expected, 11)


def test_marking_the_same_wait_or_work_again_changes_nothing():
    def dither(here, entity):
        for mark in (here.work, here.wait, here.wait, here.work, here.work):
            mark(entity)
            yield here.advance(1)

    assert waits(run(arrivals([0]), own(dither))) == [(1, "kiln", "kiln", 1, 2)]


def test_an_own_component_that_never_takes_can_mark_work():
    class Lift(fm.Component):
        def run(self, here):
            yield here.jump(5)
            riders = here.entities
            for rider in riders:
                here.work(rider)
            yield here.advance(2)
            for rider in riders:
                here.release(rider)

    assert list(run(arrivals([1, 3]), Lift("lift")).entities()["wait"]) == [4, 2]


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        (lambda here, entity: here.wait(entity, 3), "the cause of a wait must be .*got 3"),
        (lambda here, entity: here.wait("heat"), "'heat' is not held here, so it cannot wait"),
        (lambda here, entity: (here.release(entity), here.work(entity)), "is not held here"),
    ],
)
def test_a_wait_that_cannot_be_marked_is_refused(mark, message):
    with pytest.raises(fm.ModelError, match=f'"kiln".*{message}'):
        run(arrivals([0]), own(mark))


def test_a_cause_for_each_entity_meets_a_limit(monkeypatch):
    monkeypatch.setattr("flowmodel.limits.CAUSES", 5)
    kiln = own(lambda here, entity: here.wait(entity, f"part {entity.id}") or [])
    with pytest.raises(fm.ModelError, match='"part 3" is one cause of waiting too many'):
        run(arrivals(range(9)), kiln)
