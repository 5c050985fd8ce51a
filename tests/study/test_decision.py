"""One chooser decides for a search, a comparison and a sweep alike."""

import math

import pytest

import flowmodel as fm
from flowmodel.analysis.advice.decision import Decision
from flowmodel.examples import emergency_department
from tests.study.models import desk

WAIT = ("system", "mean_wait")


def verdict(study, goal=None):
    [only] = Decision(study, goal).verdicts
    return only


def both(model, choices, n=5, budget=120, **given):
    """The choice of a search, which must also be that of a sweep's report."""
    aims = {aim: given.pop(aim) for aim in list(given) if aim[:3] in ("min", "max", "at_")}
    found = model.optimize(choices, seed=1, budget=budget, **aims, **given)
    sweep = model.sweep(choices, n, seed=1, **given)
    assert sweep.points[verdict(sweep, aims).choice] == tuple(found.choice.values())
    return next(iter(found.choice.values()))


@pytest.mark.slow
def test_the_emergency_department_gets_a_doctor_and_not_beds():
    today = emergency_department.model
    rota = fm.Shifts({0: 3, 480: 5, 1320: 3}, cycle=1440)
    plans = {
        "today": today,
        "doctor": today.replace("doctors", size=rota),
        "beds": today.replace("beds", size=15),
    }
    found = verdict(fm.compare(plans, 10, until=7 * 1440, seed=1, record=False))
    assert (found.choice, found.reason, found.serves_fewer) == ("doctor", "goal", {})


def test_two_fewer_of_709_rule_no_plan_out_but_twenty_do():
    def plan(servers, lost):
        model = desk(fm.At([0] * 709), 1, servers)
        return model.replace("line", balk=lambda entity, count: entity.id > 709 - lost)

    assert verdict(fm.compare({"a": plan(50, 0), "b": plan(99, 2)}, 2)).choice == "b"
    found = verdict(fm.compare({"a": plan(50, 0), "b": plan(99, 20)}, 2))
    assert found.choice == found.serves_fewer["b"][0] == "a"
    assert found.serves_fewer["b"][1].mean == pytest.approx(20 / 709)


LOSING = desk(fm.Every(fm.Exponential(1)), fm.Exponential(0.9)).replace("door", when_full="lose")


def test_the_least_wait_is_not_won_by_losing_people():
    # M/M/1/K at a load of 0.9 loses 30%, 10% and 1% with 1, 5 and 20 places.
    buffers = {"line.capacity": [1, 5, 20]}
    assert both(LOSING, buffers, minimize=WAIT, until=200) == 20
    assert both(LOSING, buffers, minimize=WAIT, at_most={"lost": 40}, until=200) == 5


def test_a_limit_on_the_wait_is_not_met_by_losing_people():
    model = LOSING.replace("line", capacity=1).replace("desk", cost=1)
    aims = {"minimize": "cost", "at_most": {"mean_wait": 1}}
    # With 1, 2 and 3 servers, 30%, 8% and 2% are lost.
    assert both(model, {"desk.servers": [1, 3, 4]}, until=100, **aims) == 3


def test_a_line_fed_on_demand_gets_a_buffer_that_makes_about_the_most():
    line = fm.Model(
        fm.Arrivals("blanks", fm.OnDemand())
        >> fm.Process("a", fm.Exponential(1))
        >> fm.Queue("buffer")
        >> fm.Process("b", fm.Exponential(0.5))
        >> fm.Exit("out")
    )
    # The line makes 1 - 1/(2^(b+3) - 1) of what "a" can: 86%, 93%, 99.6% and all.
    sizes = {"buffer.capacity": [0, 1, 5, 30]}
    assert line.optimize(sizes, until=300, seed=1, budget=100).choice["buffer.capacity"] >= 5
    found = verdict(line.sweep(sizes, 5, until=300, seed=1))
    assert set(found.serves_fewer) == {"buffer.capacity=0", "buffer.capacity=1"}


@pytest.mark.parametrize("time", [2, fm.Exponential(2)])
def test_newest_first_is_no_winner_on_a_long_list(time):
    oldest = desk(fm.Every(fm.Exponential(1)), time)
    plans = {"oldest": oldest, "newest": oldest.replace("line", order="lifo")}
    found = verdict(fm.compare(plans, 8, until=300, warmup=100, seed=1))
    assert (found.choice, found.reason, found.ties) == ("oldest", "tie", ["newest"])


@pytest.mark.parametrize("goal", ["mean_wait", "mean_residence", ("line", "mean_wait")])
def test_nor_does_newest_first_win_a_goal_of_a_mean_time(goal):
    oldest = desk(fm.At([0] * 50 + list(range(100))), fm.Exponential(1))
    plans = {"oldest": oldest, "newest": oldest.replace("line", order="lifo")}
    study = fm.compare(plans, 4, until=100, seed=1)
    assert study.difference("newest", *WAIT).high < 0
    found = verdict(study, goal)
    assert (found.choice, found.reason) == ("oldest", "tie")
    assert "“newest” looks better than “oldest” only through who" in found.doubts[0]
    orders = {"line.order": ["fifo", "lifo"]}
    search = oldest.optimize(orders, minimize=goal, until=100, seed=1, budget=30)
    assert (search.choice, search.clear) == ({"line.order": "fifo"}, False)
    assert "ties for" in repr(search) and "margin" not in repr(search)


@pytest.mark.parametrize("aim", ["minimize", "at_most"])
def test_a_plan_that_seldom_has_a_value_loses_to_one_that_always_does(aim):
    def cleared(run):
        if run.model["desk"].servers == 2:
            return 50
        return 10 if run.seed % 6 == 3 else math.nan

    aims = {"minimize": "cleared"} if aim == "minimize" else {"at_most": {"cleared": 60}}
    measures = {"cleared": cleared}
    assert both(desk(fm.At([0]), 1), {"desk.servers": [1, 2]}, 30, measures=measures, **aims) == 2


def priced(time, cost):
    return desk(fm.Every(fm.Exponential(1)), time).replace("desk", cost=cost / 50)


@pytest.mark.parametrize("goal", [None, "mean_wait", "cost"])
def test_a_cost_of_one_in_a_thousand_does_not_decide(goal):
    plans = {"a": priced(fm.Exponential(0.5), 1008), "b": priced(fm.Uniform(0, 1.3), 1009)}
    study = fm.compare(plans, 4, until=50, seed=1)
    gap = study.difference("b", *WAIT)
    assert 0 in gap
    shorter, longer = ("b", "a") if gap.mean < 0 else ("a", "b")
    for cheap, dear in ((1008, 1009), (1009, 1008), (900, 1009)):
        costs = {longer: cheap, shorter: dear}
        plans = {name: plans[name].replace("desk", cost=costs[name] / 50) for name in costs}
        found = verdict(fm.compare(plans, 4, until=50, seed=1), goal)
        assert found.choice == (longer if cheap == 900 else shorter)


def test_a_sweep_over_demand_and_staff_gives_the_best_staff_for_each_demand():
    grid = {"door.pattern.gap": [10, 5, 2.5], "desk.servers": [1, 2, 3, 4, 5]}
    sweep = desk(fm.Every(1, first=0), 10).sweep(grid, 2, until=200, seed=1)
    found = Decision(sweep).verdicts
    assert [sweep.points[each.choice] for each in found] == [(10, 1), (5, 2), (2.5, 4)]
    assert [each.demand for each in found] == [f"about {n} arrivals" for n in (20, 40, 80)]
    assert sweep.best()["about 40 arrivals"] == "door.pattern.gap=5, desk.servers=2"


def test_another_timetable_for_as_many_is_a_plan():
    plans = {"block": desk(fm.At([0] * 4), 5), "spread": desk(fm.At([0, 5, 10, 15]), 5)}
    assert fm.compare(plans, 2).best() == "spread"


def test_a_measure_may_count_the_cost_already_so_a_near_tie_does_not_go_to_the_cheaper():
    def profit(run):
        return 100 + (run.model["desk"].servers > 1) * (1 + 9 * (-1) ** run.seed)

    sweep = desk(fm.At([0]), 1).sweep({"desk.servers": [1, 2, 3]}, 4, measures={"profit": profit})
    found = verdict(sweep, {"maximize": "profit"})
    assert (found.choice, found.reason) == ("desk.servers=2", "tie")


def test_a_measure_is_taken_at_its_word_and_the_losses_are_said():
    measures = {"worst": lambda run: run.system.max_residence}
    sweep = LOSING.sweep({"line.capacity": [1, 20]}, 5, until=100, seed=1, measures=measures)
    found = verdict(sweep, "worst")
    assert found.choice == "line.capacity=1"
    assert "fewer than “20 places at line”" in found.doubts[0]


@pytest.mark.slow
@pytest.mark.parametrize("limit", [4.5])
def test_the_page_of_a_search_shows_the_choice_of_the_search(limit, tmp_path):
    forklifts = fm.Pool("forklifts", 1, speed=60, home="dock", cost=0.5)
    shop = fm.Model(
        fm.Arrivals("pallets", fm.Every(fm.Exponential(mean=2)))
        >> fm.Queue("bay", at="dock")
        >> fm.Move("haul", needs={forklifts: 1}, load=0.5, unload=0.5)
        >> fm.Process("lathes", time=fm.LogNormal(mean=5, sd=2), cost=0.8, at="hall")
        >> fm.Exit("done"),
        floor=fm.Floor({"dock": (0, 0), "hall": (60, 20)}),
        time_unit="min",
    )
    choices = {"forklifts.size": range(2, 4), "lathes.servers": range(3, 6)}
    best = shop.optimize(
        choices, minimize="cost", at_most={WAIT: limit}, until=480, seed=1, budget=200
    )
    best.report(tmp_path / "plan.html")
    page = (tmp_path / "plan.html").read_text(encoding="utf-8")
    first, second = (
        "{} forklifts and {} lathes".format(*each.values())
        for each in (best.choice, best.runner_up)
    )
    assert page.index(first) < page.index(second)
    assert "The search tried every choice, 6 in all" in page


@pytest.mark.parametrize(
    ("wait", "unit", "within"), [(1500, "min", 2880), (0.15, "min", 1 / 6), (1500, None, 2000)]
)
def test_the_usual_time_of_a_service_level_is_round_on_the_clock(wait, unit, within):
    run = desk(fm.At([0, 0]), 2 * wait, time_unit=unit).run()
    assert Decision(run).within == pytest.approx(within)
