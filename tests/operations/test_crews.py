"""Repairs and setups that wait for a crew, and setups that depend on what came before."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, leaving, line, run, shares, side_by_side, task, waits

FITTER = fm.Pool("fitter", 1)


def fails(at, repair=5, fitter=FITTER, **options):
    return fm.Failures(fm.InOrder([at, 999]), repair, needs={fitter: 1}, **options)


def test_a_server_stays_down_while_its_repair_waits_for_the_crew():
    result = side_by_side(
        ([0], fm.Process("mill", 4, failures=fails(1))),
        ([0], fm.Process("lathe", 4, failures=fails(2))),
    )
    assert (leaving(result), shares(result, "lathe", 13)) == (
        [9, 13],
        {"utilization": 4, "down": 9},
    )
    fitter = result["fitter"]
    assert (fitter.left, fitter.mean_wait, fitter.mean_residence) == (2, 2, 5)
    assert list(result.entities()["wait"]) == [5, 9]


@pytest.mark.parametrize(("priority", "expected"), [(0, [4, 5, 13]), (-1, [4, 10, 12])])
def test_a_repair_competes_with_jobs_by_its_priority(priority, expected):
    result = side_by_side(
        ([0, 1], task("bench", fm.InOrder([4, 1]), FITTER)),
        ([1.5], fm.Process("mill", 3.5, failures=fails(2, priority=priority))),
    )
    assert leaving(result) == expected


def test_an_urgent_repair_interrupts_another_which_resumes():
    fitter = fm.Pool("fitter", 1, preempt="restart")
    result = side_by_side(
        ([0], fm.Process("mill", 4, failures=fails(1, fitter=fitter))),
        ([0], fm.Process("lathe", 4, failures=fails(2, fitter=fitter, priority=-1))),
    )
    assert leaving(result) == [14, 9]


def test_an_operator_repairs_the_machine_that_they_were_working():
    result = run(arrivals([0]), task("mill", 4, FITTER, servers=1, failures=fails(1)))
    assert (leaving(result), result["fitter"].utilization) == ([9], 1)


def test_a_run_waits_for_a_crew_that_comes_with_a_later_shift():
    fitter = fm.Pool("fitter", fm.Shifts({0: 0, 20: 1, 22: 0}, cycle=30, in_progress="pause"))
    # The repair has 2 of its 3 from 20, and the rest from 50.
    assert leaving(run(arrivals([0]), fm.Process("mill", 4, failures=fails(1, 3, fitter)))) == [54]


def test_a_crew_that_never_comes_strands_the_job():
    fitter = fm.Pool("fitter", fm.Shifts({0: 1, 1: 0}))
    assert (
        run(arrivals([0]), fm.Process("mill", 4, failures=fails(2, 3, fitter))).system.inside == 1
    )


def test_a_crew_that_the_stopped_entity_holds_is_a_deadlock():
    with pytest.raises(fm.DeadlockError, match='"fitter"'):
        run(arrivals([0]), fm.Seize("call", {FITTER: 1}), fm.Process("mill", 4, failures=fails(1)))


def test_a_setup_waits_for_its_crew_and_keeps_it_for_the_setup_only():
    setup = fm.Setup("kind", 2, first=True, needs={FITTER: 1})
    result = run(arrivals([0, 0], kind="ab"), fm.Process("mill", 5, servers=2, setup=setup))
    assert (leaving(result), waits(result)) == ([7, 9], [(2, "mill", "fitter", 0, 2)])
    assert shares(result, "fitter", 9) == {"utilization": 4, "idle": 5}
    assert shares(result, "mill", 18) == {"utilization": 10, "setup": 4, "reserved": 2, "idle": 2}


def test_a_job_that_needs_no_setup_asks_for_no_crew():
    setup = fm.Setup("kind", 2, needs={fm.Pool("fitter", fm.Shifts({9: 1})): 1})
    assert leaving(run(arrivals([0] * 3, kind="aab"), fm.Process("mill", 1, setup=setup))) == [
        1,
        2,
        12,
    ]


def test_a_jobs_own_staff_count_towards_the_crew_of_its_setup():
    fitters = fm.Pool("fitters", 2)
    setup = fm.Setup("kind", 2, first=True, needs={fitters: 2})
    result = run(arrivals([0], kind="a"), task("mill", 3, fitters, servers=1, setup=setup))
    assert shares(result, "fitters", 10) == {"utilization": 7, "idle": 3}


def test_two_jobs_that_each_hold_half_of_a_setups_crew_are_not_stranded_silently():
    fitters = fm.Pool("fitters", fm.Shifts({1: 2}))
    setup = fm.Setup("kind", 2, first=True, needs={fitters: 2})
    try:
        result = run(arrivals([0, 0], kind="ab"), task("mill", 3, fitters, servers=2, setup=setup))
    except fm.DeadlockError as error:
        assert '"fitters"' in str(error)
    else:
        assert result.system.left == 2


def test_a_setups_time_may_depend_on_the_kind_before_and_after():
    setup = fm.Setup("kind", {("white", "black"): 1, ("black", "white"): fm.InOrder([8])})
    source = arrivals([0] * 4, kind=["white", "black", "black", "white"])
    assert leaving(run(source, fm.Process("paint", 1, setup=setup))) == [1, 3, 4, 13]


def test_a_pair_that_the_matrix_lacks_is_named():
    setup = fm.Setup("kind", {("a", "b"): 1})
    with pytest.raises(fm.ModelError, match=r"\"paint\".*'b'.*'a'"):
        run(arrivals([0] * 2, kind="ba"), fm.Process("paint", 1, setup=setup))


def test_replacing_a_pool_reaches_the_crews():
    trouble = {"failures": fm.Failures(fm.InOrder([4, 4, 99, 99]), 5, needs={FITTER: 1})}
    trouble["setup"] = fm.Setup("kind", 1, first=True, needs={FITTER: 1})
    model = line(arrivals([0, 0], kind="ab"), fm.Process("mill", 4, servers=2, **trouble))
    assert leaving(model.replace("fitter", size=2).run()) == [10, 10]
    assert leaving(model.run()) == [10, 16]
