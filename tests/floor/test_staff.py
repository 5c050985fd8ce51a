"""Members who travel to their jobs, worked out on paper."""

import pytest

import flowmodel as fm
from tests.floor.paper import job, leaving, line, walker


def nurses(size=1, **arguments):
    return fm.Pool("nurses", size, **{"speed": 1, "home": "a"} | arguments)


def distances(model):
    return list(model.run(1000, seed=1).members("nurses")["distance"])


@pytest.mark.parametrize("servers", [None, 1])
def test_the_walk_is_reserved_for_the_nurse_and_a_wait_for_the_patient(servers):
    model = fm.Model(job("b", [0, 20], 5, nurses(), servers=servers), floor=line(10))
    assert leaving(model) == [15, 25]
    result = model.run()
    assert (result["nurses"].reserved, result["nurses"].utilization) == (0.4, 0.4)
    assert result.waits()[["entity", "cause", "time"]].to_numpy().tolist() == [[1, "nurses", 10]]
    if servers:
        assert result["job at b"].reserved == 0.4


def test_the_nearest_free_member_comes_and_the_lowest_number_on_a_tie():
    pool = nurses(3)
    jobs = job("c", [0], 1, pool), job("b", [30], 1, pool), job("d", [50], 1, pool)
    model = fm.Model(*jobs, floor=line(9, 11, 5))
    assert leaving(model) == [21, 40, 56]
    assert distances(model) == [25, 9, 0]


def test_same_gets_the_member_who_came_before_though_another_is_nearer():
    pool = nurses(2)
    model = fm.Model(
        fm.Arrivals("in", fm.At([0]))
        >> fm.Process("exam", 1, needs={pool: 1}, at="b")
        >> fm.Process("review", 1, needs={fm.Same(pool): 1}, at="a")
        >> fm.Exit("out"),
        floor=line(10),
    )
    assert (leaving(model), distances(model)) == ([22], [20, 0])


def test_any_of_sends_a_member_of_the_pool_that_it_chose():
    either = fm.AnyOf(nurses(), fm.Pool("doctors", 1, speed=5, home="a"))
    assert leaving(fm.Model(job("b", [0, 0], 1, either), floor=line(10))) == [11, 3]


def test_members_go_home_only_if_no_job_waits():
    model = fm.Model(job("b", [0, 1, 50], 5, nurses(go_home=True)), floor=line(10))
    assert (leaving(model), distances(model)) == ([15, 20, 65], [40])


def test_one_who_is_called_on_the_way_home_turns_at_the_next_node():
    model = fm.Model(job("c", [0, 23], 1, nurses(go_home=True)), floor=line(10, 10))
    assert (leaving(model), distances(model)) == ([21, 42], [60])


def test_one_who_is_called_to_home_on_the_way_there_keeps_going():
    pool = nurses(speed=2, acceleration=0.5, go_home=True)
    model = fm.Model(job("c", [0], 1, pool), job("a", [16], 1, pool), floor=line(10, 10))
    assert leaving(model) == [15, 30]


def test_one_who_waits_for_a_way_on_the_way_home_turns_at_once():
    staff = job("b", [0, 15], 1, nurses(go_home=True))
    model = fm.Model(staff, walker(times=[5], speed=0.1), floor=line(10, capacity=1))
    assert leaving(model) == [11, 110, 16]


def test_the_distance_to_the_next_node_counts_in_choosing_the_nearest():
    # At 22 the first is 9 from b, going home, and so 19 from c. The second is 15 from it.
    pool = nurses(2, go_home=True)
    jobs = job("c", [0, 22], 1, pool), job("b", [0], 1, pool, name="near")
    assert leaving(fm.Model(*jobs, floor=line(5, 15))) == [21, 6, 43]


def test_a_nurse_whose_shift_ends_on_the_way_does_the_job_as_overtime():
    model = fm.Model(job("c", [0], 5, nurses(fm.Shifts({0: 1, 3: 0}))), floor=line(10, 10))
    assert (leaving(model), model.run()["nurses"].overtime) == ([25], 22)


def test_a_nurse_who_is_paused_on_the_way_stops_at_the_next_node():
    shifts = fm.Shifts({0: 1, 3: 0, 50: 1}, in_progress="pause")
    model = fm.Model(job("c", [0], 5, nurses(shifts)), floor=line(10, 10))
    assert (leaving(model), distances(model)) == ([65], [20])


@pytest.mark.parametrize("mode", ["resume", "restart"])
def test_a_nurse_who_is_pre_empted_on_the_way_turns_at_the_next_node(mode):
    pool = nurses(preempt=mode)
    jobs = job("c", [0], 5, pool, priority=1), job("a", [3], 2, pool)
    assert leaving(fm.Model(*jobs, floor=line(10, 10))) == [47, 22]


def test_a_nurse_who_is_pre_empted_at_work_walks_back_to_resume():
    pool = nurses(preempt="resume")
    jobs = job("b", [0], 5, pool, priority=1), job("a", [12], 2, pool)
    assert leaving(fm.Model(*jobs, floor=line(10))) == [37, 24]


def machine(**downtime):
    return fm.Model(
        fm.Arrivals("in", fm.At([0]), attributes={"kind": "x"})
        >> fm.Process("press", 5, at="b", **downtime)
        >> fm.Exit("out"),
        floor=line(10),
    )


def test_a_machine_stays_down_while_its_repair_crew_walks_up():
    model = machine(failures=fm.Failures(fm.InOrder([2, 1000]), 3, needs={nurses(): 1}))
    assert leaving(model) == [18]
    assert model.run()["press"].down == pytest.approx(13 / 18)


def test_a_setup_waits_for_its_crew_to_walk_up():
    assert leaving(machine(setup=fm.Setup("kind", 3, first=True, needs={nurses(): 1}))) == [18]


def test_a_server_that_fails_while_its_operator_walks_up_delays_the_job():
    failures = fm.Failures(fm.InOrder([8, 1000]), 4, by="clock")
    assert leaving(machine(servers=1, needs={nurses(): 1}, failures=failures)) == [17]


def test_a_server_that_is_repaired_before_its_operator_is_there_waits_for_them():
    failures = fm.Failures(fm.InOrder([2, 1000]), 4, by="clock")
    assert leaving(machine(servers=1, needs={nurses(): 1}, failures=failures)) == [15]


def test_figures_count_only_the_part_of_a_trip_after_the_warm_up():
    pool = nurses(speed=2, acceleration=0.5)
    result = fm.Model(job("c", [0], 1, pool), floor=line(10, 10)).run(12, warmup=2)
    assert result["nurses"].distance == pytest.approx(20 - 1 - 1)
    assert list(result.traffic()["trips"]) == [0, 0, 1, 0]
