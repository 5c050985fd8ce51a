"""Assemble: a Process that starts when it has a whole kit."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, entered, exits, leaving, line, run, shares, waits

PAIR = {"frames": 1, "motors": 1}


def racks(frames, motors, **attributes):
    """A Queue for each, fed at these times. An attribute has the values for one and the other."""
    return [
        arrivals(times, f"{name} in", **{key: value[n] for key, value in attributes.items()})
        >> fm.Queue(name)
        for n, (name, times) in enumerate([("frames", frames), ("motors", motors)])
    ]


def fit(time=1, parts=PAIR, **options):
    return fm.Assemble("fit", time, parts=parts, **options)


def test_two_frames_and_two_motors_make_two_products():
    result = run(racks([0, 1], [5, 6]), fit())
    assert exits(result) == {1: 6, 2: 7}
    assert list(result.entities()["outcome"]) == ["left", "left", "consumed", "consumed"]
    system = result.system
    assert (system.entered, system.left, system.consumed, system.lost, system.inside) == (
        4,
        2,
        2,
        0,
        0,
    )
    assert (system.throughput, system.mean_residence) == (2 / 7, 6)
    assert (result["fit"].left, result["fit"].consumed) == (2, 2)
    assert shares(result, "fit", 7) == {"utilization": 2, "idle": 5}


def test_a_part_waits_for_the_input_that_was_short():
    assert waits(run(racks([0], [5]), fit())) == [(1, "frames", "motors", 0, 5)]


def test_a_whole_kit_waits_for_the_server():
    result = run(racks([0, 0], [0, 0]), fit(3))
    assert {row[2:] for row in waits(result)} == {("fit", 0, 3)}


def test_a_kit_is_taken_at_once_and_not_part_by_part():
    result = run(racks([0], [1, 2, 3]), fit(parts={"frames": 1, "motors": 2}), until=9)
    assert entered(result, "fit") == {1: 2, 2: 2, 3: 2}
    assert (result["motors"].inside, result.system.consumed) == (1, 2)


def test_the_first_entity_of_the_first_part_named_goes_on_with_its_attributes():
    assemble = fit(fm.By("size", {"x": 1, "y": 4}), parts={"motors": 2, "frames": 1})
    result = run(racks([0], [1, 2], size=["x", "yx"]), assemble)
    assert exits(result) == {2: 6}


def test_parts_are_taken_in_each_queues_order():
    frames, motors = racks([0, 1], [5])
    frames = arrivals([0, 1], "frames in") >> fm.Queue("frames", order="lifo")
    assert exits(run([frames, motors], fit())) == {2: 6}


def test_with_match_a_kit_shares_a_value_and_other_parts_do_not_hold_it_up():
    result = run(racks([0, 1], [2, 5], order=["ab", "ba"]), fit(match="order"))
    assert exits(result) == {2: 3, 1: 6}


def test_of_several_kits_the_one_whose_first_part_has_waited_longest_goes_first():
    assemble = fit(match="order", servers=fm.Shifts({9: 1}))
    assert exits(run(racks([1, 2], [0, 3], order=["ab", "ba"]), assemble)) == {3: 10, 2: 11}


def test_several_servers_each_take_a_kit():
    result = run(racks([0, 0, 0], [1, 1, 1]), fit(2, servers=2))
    assert list(exits(result).values()) == [3, 3, 5]


def test_parts_stay_in_their_queues_until_the_staff_are_there_too():
    fitter = fm.Pool("fitter", fm.Shifts({4: 1}))
    result = run(racks([0], [1]), fit(needs={fitter: 1}))
    assert entered(result, "fit") == {1: 4, 2: 4}
    # The frame waits for its motor until 1, and then both wait for the fitter.
    assert [row[2:] for row in waits(result)] == [
        ("motors", 0, 1),
        ("fitter", 1, 3),
        ("fitter", 1, 3),
    ]


def test_an_assemble_has_setups_and_breakdowns():
    trouble = {"setup": fm.Setup("kind", 2, first=True), "failures": fm.Failures(1, 5, by="busy")}
    assert exits(run(racks([0], [0], kind="aa"), fit(1.5, **trouble))) == {1: 8.5}


def test_a_part_that_gives_up_is_not_counted_towards_a_kit():
    frames = arrivals([0, 7], "frames in") >> fm.Queue("frames", patience=2)
    assert exits(run([frames, racks([], [5])[1]], fit())) == {3: 8}


def test_a_part_may_wait_on_the_server_that_made_it():
    welding = arrivals([0, 0], "tubes") >> fm.Process("frames", 2)
    result = run([welding, racks([], [5, 5])[1]], fit())
    assert (exits(result), result["frames"].blocked) == ({1: 6, 2: 8}, 3 / 8)


def test_a_consumed_part_releases_what_it_holds():
    crate = fm.Pool("crate", 1)
    motors = arrivals([0, 0], "motors in") >> fm.Seize("pack", {crate: 1}) >> fm.Queue("motors")
    result = run([racks([3, 3], [])[0], motors], fit())
    assert (entered(result, "pack"), list(exits(result).values())) == ({1: 0, 2: 3}, [4, 5])


def test_a_kit_that_never_fills_ends_the_run_unfinished():
    result = run(racks([0, 1], [2]), fit())
    assert (result.end, result.system.inside, result.snapshot.deadlock) == (3, 1, ())


def test_parts_that_keep_the_missing_one_from_coming_are_a_deadlock():
    # The second frame finds its rack full, and blocks the lathe that would make the motor.
    lathe = fm.Process("lathe", 1, route=fm.By("part", {"f": "frames", "m": "motors"}))
    bins = [fm.Queue("frames", capacity=1), fm.Queue("motors", capacity=1)]
    with pytest.raises(fm.DeadlockError, match=r'(?s)(?=.*"lathe")(?=.*"motors")'):
        run(arrivals([0] * 3, part="ffm"), lathe, bins, fit())


def test_an_input_that_can_never_hold_its_share_of_a_kit_is_refused():
    motors = arrivals([0, 0], "motors in") >> fm.Queue("motors", capacity=1)
    with pytest.raises(fm.ModelError, match=r'"fit".*"motors"'):
        line([racks([0], [])[0], motors], fit(parts={"frames": 1, "motors": 2}))


def test_replace_reaches_the_parts():
    model = line(racks([0], [1, 4]), fit())
    assert leaving(model.replace("fit", parts={"frames": 1, "motors": 2}).run()) == [5, 4, 4]


def test_a_batch_goes_on_as_one_and_frees_its_server():
    boxes = fm.Arrivals("bottles", fm.At([0] * 4)) >> fm.Batch("box", size=2) >> fm.Queue("boxes")
    lids = fm.Arrivals("press", fm.At([0, 0])) >> fm.Queue("lids")
    close = fm.Assemble("close", 3, parts={"boxes": 1, "lids": 1})
    result = fm.Model([boxes, lids] >> close >> fm.Exit("out")).run()
    assert (result["out"].left, result.system.inside, result.end) == (4, 0, 6)
