"""Starting states, rosters and Shops in replications, comparisons and searches."""

import pytest

import flowmodel as fm
from flowmodel.analysis.advice.decision import Decision


def backlog(since=(-30, -20, -10)):
    chain = fm.Queue("list") >> fm.Process("clinic", 1, cost=1) >> fm.Exit("home")
    return fm.Model(chain, initial={"list": fm.Present(since)})


def shop():
    """Three gears that are due at 9. With one mill they are done at 5, 9 and 13."""
    routing = fm.Routing("part", {"gear": [("lathe", 1), ("mill", 4)]})
    orders = fm.Arrivals("orders", fm.At([0] * 3), attributes={"part": "gear", "due": 9})
    return fm.Model(orders >> fm.Shop(routing, order="edd") >> fm.Exit("done"), due="due")


def test_every_point_of_a_sweep_starts_from_the_same_list():
    sweep = backlog().sweep({"clinic.servers": [1, 3]}, 2)
    assert list(sweep.table("system", "mean_wait")["mean"]) == [21, 20]


def test_a_search_and_a_sensitivity_start_from_the_list():
    limit = {"mean_wait": 20.5}
    best = backlog().optimize(
        {"clinic.servers": [1, 2, 3]}, minimize="cost", at_most=limit, until=5
    )
    assert best.choice == {"clinic.servers": 2}
    found = backlog().sensitivity(n=2)
    assert (found.best, found.table()["difference"][0]) == ("clinic", pytest.approx(-2 / 3))


def test_a_shorter_list_is_another_demand():
    study = fm.compare({"long": backlog(), "short": backlog(1)}, 2)
    assert [each.choice for each in Decision(study).verdicts] == ["long", "short"]


def test_a_closed_loop_is_judged_by_its_waiting():
    line = fm.Queue("line")
    loop = line >> fm.Process("slow", 3) >> fm.Queue("next") >> fm.Process("quick", 1) >> line
    assert fm.Model(loop, initial={"line": 3}).sensitivity(n=1, until=60).best == "slow"


def test_a_search_staffs_a_shop_for_its_due_times():
    choices = {"mill.servers": [1, 2, 3], "lathe.servers": [1, 2]}
    best = shop().optimize(choices, maximize="on_time", until=20, budget=80)
    assert best.runs.interval("system", "on_time").mean == 1
    assert best.choice == {"mill.servers": 2, "lathe.servers": 1}


def test_sensitivity_changes_the_times_of_a_shop():
    found = shop().sensitivity("max_tardiness", n=1, change=0.25)
    rows = found.table().set_index(["component", "change"])["difference"]
    assert found.best == "mill"
    assert [rows["mill", "time -25%"], rows["lathe", "time +25%"]] == pytest.approx([-3, 0.25])


def test_a_search_chooses_the_people_on_a_shift():
    staff = fm.Roster([fm.Shift("08:00", "12:00"), fm.Shift("12:00", "16:00")])
    model = fm.Model(
        fm.Arrivals("in", fm.At([0] * 2 + [300] * 3))
        >> fm.Queue("line")
        >> fm.Process("desk", 30, servers=staff, cost=1)
        >> fm.Exit("out"),
        time_unit="min",
        start_time="2026-03-02 08:00",
    )
    choices = {f"desk.servers.shifts.{number}.n": [1, 2, 3] for number in (0, 1)}
    best = model.optimize(choices, minimize="cost", at_most={"mean_wait": 0}, until="16:00")
    assert list(best.choice.values()) == [2, 3]


def test_shifts_and_rosters_are_found_for_those_who_are_there_at_the_start():
    model = fm.Model(
        fm.Arrivals("in", fm.At([70]))
        >> fm.Queue("line")
        >> fm.Process("desk", 30)
        >> fm.Exit("out"),
        initial={"line": 3},
    )
    given = {"period": 60, "within": 1, "share": 0.9, "n": 2, "until": 120}
    assert model.find_shifts("desk", **given) == fm.Shifts({0: 3, 60: 1})
    found = model.find_roster("desk", [fm.Shift(0, 60), fm.Shift(0, 120)], **given)
    assert [shift.n for shift in found.shifts] == [2, 1]


def test_those_being_served_at_the_start_do_not_stop_a_search_for_staff():
    model = fm.Model(
        fm.Arrivals("in", fm.At([10, 70]))
        >> fm.Queue("line")
        >> fm.Process("desk", 30, needs={fm.Pool("staff", 3): 1})
        >> fm.Exit("out"),
        initial={"desk": fm.Present([-25] * 3)},
    )
    given = {"period": 60, "within": 1, "share": 0.9, "n": 2, "until": 120}
    assert model.find_shifts("staff", **given) == fm.Shifts({0: 3, 60: 1})
    found = model.find_roster("staff", [fm.Shift(0, 60), fm.Shift(60, 120)], **given)
    assert [shift.n for shift in found.shifts] == [3, 1]
