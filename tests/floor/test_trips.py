"""Trips on foot, worked out on paper: routes, acceleration and ways with a capacity."""

import math

import pandas as pd
import pytest

import flowmodel as fm
from tests.floor.paper import leaving, line, walker


def test_acceleration_takes_a_trip_from_rest_to_rest():
    def trip(length):
        return leaving(fm.Model(walker(speed=2, acceleration=0.5), floor=line(length)))

    assert trip(20) == [14]
    assert trip(2) == [4]


def test_walkers_from_both_ends_take_a_narrow_lane_in_turn():
    model = fm.Model(walker(), walker("b", "a", [3]), floor=line(10, capacity=1))
    assert leaving(model) == [10, 20]
    result = model.run(40)
    lane = result["a-b"]
    assert (lane.kind, lane.utilization, lane.entered, lane.mean_wait) == ("Way", 0.5, 2, 3.5)
    waits = result.waits()[["entity", "component", "cause", "start", "time"]]
    assert waits.to_numpy().tolist() == [[2, "b to a", "a-b", 3, 7]]


def test_a_lane_is_first_come_first_served_whichever_end_or_id():
    floor = line(5, 10, capacity=[None, 1])
    walkers = walker("a", "c", [0]), walker("c", "b", [1, 4]), walker("b", "c", [2])
    assert leaving(fm.Model(*walkers, floor=floor)) == [41, 11, 21, 31]


def test_one_who_turns_back_into_a_lane_does_not_pass_those_waiting():
    there = fm.Arrivals("in", fm.At([0]), at="a") >> fm.Move("there", speed=1)
    back = there >> fm.Queue("turn", at="b") >> fm.Move("back", speed=1) >> fm.Exit("out", at="a")
    assert leaving(fm.Model(back, walker(times=[1]), floor=line(10, capacity=1))) == [30, 20]


def test_a_capacity_that_nobody_meets_changes_no_time():
    model = fm.Model(walker("a", "d", speed=2, acceleration=0.5), floor=line(1, 9, 10, capacity=1))
    assert leaving(model) == [14]


def test_one_who_was_held_up_goes_on_from_rest():
    # The second reaches b at 12, without braking, waits until 20, and needs 14 for the rest.
    fast = walker("a", "c", speed=2, acceleration=0.5)
    model = fm.Model(walker("c", "b"), fast, floor=line(20, 20, capacity=[None, 1]))
    assert leaving(model) == [20, 34]


def test_a_trip_brakes_in_time_for_a_speed_limit():
    # 4 up to speed, 13 at 2 and 3 braking to 1; then 9 at 1, and 1 braking to rest.
    floor = line(20, 10, speed=[None, 1])
    model = fm.Model(walker("a", "c", speed=2, acceleration=0.5), floor=floor)
    assert leaving(model) == [4 + 6.5 + 2 + 9 + 2]


@pytest.mark.parametrize("speed", [0.5, 1, 1.99, 2.01, 2.5, 3, 10])
def test_each_speed_takes_the_route_that_is_quickest_for_it(speed):
    ways = [fm.Way("a", "b", speed=1), fm.Way("a", "b", length=20, name="bypass")]
    model = fm.Model(walker(speed=speed), floor=fm.Floor({"a": (0, 0), "b": (10, 0)}, ways))
    assert leaving(model) == pytest.approx([min(10 / min(speed, 1), 20 / speed)])


@pytest.mark.parametrize("first", ["b", "c"])
def test_of_equal_routes_the_way_written_first_is_taken(first):
    nodes = {"a": (0, 0), "b": (0.1, 0), "c": (0, 0.2), "d": (0.1, 0.2)}
    corners = sorted("bc", key=lambda corner: corner != first)
    floor = fm.Floor(nodes, [fm.Way(end, corner) for corner in corners for end in "ad"])
    traffic = fm.Model(walker("a", "d"), floor=floor).run().traffic()
    assert list(traffic.query("trips > 0")["way"]) == [f"a-{first}", f"d-{first}"]


def test_a_one_way_ring_is_gone_round():
    nodes = {"a": (0, 0), "b": (3, 0), "c": (3, 4)}
    floor = fm.Floor(nodes, [fm.Way(*pair, one_way=True) for pair in ("ab", "bc", "ca")])
    assert leaving(fm.Model(walker(), walker("b", "a"), floor=floor)) == [3, 9]


def test_with_no_ways_travel_is_in_a_straight_line():
    floor = fm.Floor({"a": (1, 1), "b": (4, 5), "c": (1, 1)})
    assert leaving(fm.Model(walker(), walker("a", "c", acceleration=1), floor=floor)) == [5, 0]


TABLE = {("a", "b"): 40, ("b", "c"): 1, ("a", "c"): 1, ("c", "a"): 7}
FRAME = pd.DataFrame([["-", 40, 1], [None, "-", 1], [7, math.nan, "-"]], [*"abc"], [*"abc"])


@pytest.mark.parametrize("table", [TABLE, FRAME], ids=["dict", "pandas"])
def test_a_table_is_used_as_given_and_a_missing_reverse_is_the_same(table):
    walkers = [walker(*pair) for pair in ("ab", "ba", "ac", "ca")]
    assert leaving(fm.Model(*walkers, floor=fm.Floor(distances=table))) == [40, 40, 1, 7]


def test_a_speed_is_drawn_for_each_trip():
    model = fm.Model(walker(times=[0, 0], speed=fm.InOrder([1, 5])), floor=line(10))
    assert leaving(model) == [10, 2]


def test_a_trip_over_ways_with_no_capacity_costs_the_same_events_however_many():
    def events(ways):
        end = "abcdefghijklmnopqrstuvwxyz"[ways]
        floor = line(*[1] * ways, speed=[1 + n % 3 for n in range(ways)])
        sim = fm.Model(walker("a", end, speed=2, acceleration=1), floor=floor).start()
        return sum(iter(sim.step, False))

    assert events(25) == events(1)


def test_routes_are_found_once_for_all_runs_and_variants(monkeypatch):
    from scipy.sparse import csgraph

    model = fm.Model(walker("a", "c", speed=fm.Uniform(1, 2)), floor=line(10, 10))
    monkeypatch.setattr(csgraph, "dijkstra", None)
    runs = model.replace("a to c", load=1).replicate(3, seed=1, jobs=1)
    assert runs.interval("a to c", "distance").mean == 20
