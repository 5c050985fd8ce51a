"""Three come at once for 10 minutes each: one desk makes them wait 10, two 10/3, and three 0."""

import pytest

import flowmodel as fm
from flowmodel.analysis.advice.decision import Decision
from flowmodel.views.reports.advice import advise, others


def desks(servers, time=10, cost=None, at=(0, 0, 0), **queue):
    return fm.Model(
        fm.Arrivals("in", at if hasattr(at, "series") else fm.At(at))
        >> fm.Queue("line", **queue)
        >> fm.Process("desk", time, servers=servers, cost=cost)
        >> fm.Exit("out"),
        time_unit="min",
    )


def compared(plans, n=2, until=40, **options):
    return fm.compare(plans, n, until=until, seed=1, **options)


def said(subject, goal=None, within=None):
    decision = Decision(subject, goal, within)
    boxes = [line for box in advise(decision).values() for line in [f"{box.headline}.", *box.lines]]
    return " ".join([*boxes, *others(decision)])


PAID = {f"{n} desks": desks(n, cost=2) for n in (1, 2, 3)}


def test_the_advice_has_the_plan_the_margin_the_cost_and_the_time_that_it_is_for():
    assert said(compared(PAID)) == (
        "Choose “3 desks”. It has the lowest waiting per arrival: 0 min. That is 10 min less "
        "(100%) than with “1 desks”, with 95% confidence. Next best is “2 desks”: its waiting "
        "per arrival is 3.33 min. It costs 240 over 40 min, which is 160 more than “1 desks”."
    )


def test_without_costs_the_price_is_in_servers():
    words = said(compared({"a": desks(1), "b": desks(3)}, until=480))
    assert "It takes 2 more in “desk” than “a”. The figures are for 8 h." in words


def test_the_best_of_one_run_each_claims_no_confidence():
    words = said(compared(PAID, n=1))
    assert "may be chance" in words
    assert "confidence" not in words


def test_a_point_of_a_sweep_is_in_plain_words():
    words = said(desks(1).sweep({"desk.servers": [1, 2, 3]}, 2))
    assert words.startswith("Choose 3 ")
    assert "=" not in words


@pytest.mark.parametrize(
    ("goal", "best"),
    [
        ("cost", "Keep “1 desks”. It is the cheapest. It costs 80 over"),
        (("desk", "utilization"), "Keep “1 desks”. It has the highest utilization at “desk”: 75%."),
        ("service_level", "Choose “3 desks”. It has the highest share served within 1 min: 100%."),
        ("slowest", "Choose “3 desks”. It has the lowest slowest: 10."),
        (
            {"minimize": "cost", "at_most": {"mean_wait": 4}},
            "Choose “2 desks”. It is the cheapest of the plans that meet the limits. Next best is "
            "“3 desks”: its cost is 240. "
            "It meets the limit of at most 4 min: its mean wait is 3.33 min.",
        ),
    ],
    ids=lambda each: str(each)[:20],
)
def test_the_goal_is_worded_with_its_unit(goal, best):
    study = compared(PAID, measures={"slowest": lambda result: result.system.max_residence})
    assert said(study, goal, within=1).startswith(best)


def test_no_plan_wins_if_none_meets_the_limits():
    words = said(compared(PAID), {"minimize": "mean_wait", "at_most": {"cost": 50}})
    assert words.startswith("No plan meets the limit of at most 50 on the cost. The closest is “1")


def test_a_lone_model_is_held_to_its_limits():
    run, goal = desks(1).run(), {"minimize": "mean_wait", "at_least": {"service_level": 0.5}}
    assert said(run, goal, within=10).startswith("This plan meets its limits")
    assert said(run, goal, within=9).startswith("This plan misses the limit of at least 50%")


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize(
    "shedding",
    [
        desks(1, patience=0.1),
        desks(1, patience=0.1, renege_to=fm.Exit("gone")),
        desks(1, balk=lambda entity, count: entity.id > 1, balk_to=fm.Exit("gone")),
        desks(fm.Shifts({0: 1, 5: 0})),
    ],
    ids=["lost", "gave up", "balked", "unfinished"],
)
def test_a_plan_that_serves_fewer_is_said_to_be_ruled_out(shedding, record):
    for plans in ({"sheds": shedding, "serves": desks(1)}, {"serves": desks(1), "sheds": shedding}):
        words = said(compared(plans, record=record))
        assert " “serves”. Every other plan is ruled out. Its waiting per arrival is 10" in words
        assert "“sheds” is ruled out: it serves 66.7% fewer than “serves”" in words


def test_of_plans_that_tie_the_cheapest_is_chosen_and_the_advice_says_why():
    words = said(compared({"a": desks(1), "nine": desks(9), "three": desks(3)}))
    assert words.startswith("Choose “three”")
    assert "much the same as that of “nine”, and it takes fewer on duty" in words


def test_a_difference_that_may_be_chance_has_no_winner():
    busy = fm.Every(fm.Exponential(mean=1))
    plans = {
        "today": desks(1, fm.Exponential(mean=0.5), at=busy),
        "other": desks(1, fm.Uniform(0, 1.15), at=busy),
    }
    study = compared(plans, 4)
    assert 0 in study.difference("other", "system", "mean_wait")
    assert said(study).startswith("No plan is clearly the best: keep “today”.")


def test_each_demand_has_its_own_advice():
    study = desks(1).sweep({"in.group": [1, 2], "desk.servers": [3, 6]}, 2)
    few, many = (box.headline for box in advise(Decision(study)).values())
    assert few == "For about 3 arrivals: choose 3 servers at desk"
    assert many == "For about 6 arrivals: choose 6 servers at desk"


def test_a_component_that_only_some_plans_have_may_be_the_goal():
    bare = fm.Model(fm.Arrivals("in", fm.At([0, 0, 0])) >> fm.Exit("out"), time_unit="min")
    study = compared({"bare": bare, "desk": desks(1)})
    assert "“bare” has none to compare" in said(study, ("line", "mean_wait"))


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("delay", "goal: .*got only .delay."),
        (("dsek", "mean_wait"), "goal: .*dsek"),
        ("cost", "goal: .*Give a Process or Pool its cost="),
        ("service_level", "goal: .*Give within="),
        ({"minimise": "cost"}, "goal: each key must be .*minimize"),
        (lambda result: 1, "goal: .*measures="),
        (3, "goal: .*got only 3"),
    ],
)
def test_a_bad_goal_is_refused_and_nothing_is_written(goal, message, tmp_path):
    with pytest.raises(fm.ModelError, match=message):
        compared({"a": desks(1), "b": desks(2)}).report(tmp_path / "report.html", goal=goal)
    assert not list(tmp_path.iterdir())
