"""Three come at once for 10 minutes each: one desk makes them wait 10, two 10/3, and three 0."""

import pytest

import flowmodel as fm
from flowmodel.analysis.decision import Decision
from flowmodel.views.reports.advice import advise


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
    advice = advise(Decision(subject, goal, within))
    return " ".join([advice.headline, *advice.lines])


PAID = {f"{n} desks": desks(n, cost=2) for n in (1, 2, 3)}


def test_the_sentence_has_the_plan_the_margin_the_confidence_and_the_cost():
    assert advise(Decision(compared(PAID))).headline == (
        "Choose “3 desks”: it has the lowest mean wait (0 min), 10 min (100%) less than "
        "“1 desks” with 95% confidence, and costs 160 more."
    )


def test_without_costs_the_price_is_in_servers():
    assert "takes 2 more on duty at “desk”." in said(compared({"a": desks(1), "b": desks(3)}))


def test_the_best_of_one_run_each_claims_no_confidence():
    words = said(compared(PAID, n=1))
    assert "may be chance" in words
    assert "confidence" not in words


@pytest.mark.parametrize(
    ("goal", "best"),
    [
        ("cost", 1),
        (("desk", "utilization"), 1),
        (("line", "max_count"), 3),
        ("service_level", 3),
        ("slowest", 3),
        ({"maximize": "slowest"}, 1),
        ({"minimize": "cost", "at_most": {"mean_wait": 4}}, 2),
        ({"minimize": "cost", "at_least": {"service_level": 0.6}}, 2),
        ({"minimize": ("system", "mean_wait"), "at_most": {("system", "cost"): 160}}, 2),
    ],
    ids=str,
)
def test_the_goal_decides(goal, best):
    study = compared(PAID, measures={"slowest": lambda result: result.system.max_residence})
    assert Decision(study, goal, within=1).leaders == [f"{best} desks"]


def test_no_plan_wins_if_none_meets_the_limits():
    words = said(compared(PAID), {"minimize": "mean_wait", "at_most": {"cost": 50}})
    assert words.startswith("No plan meets the limit of at most 50 on the cost. “1 desks” misses")


def test_a_lone_model_is_held_to_its_limits():
    run, goal = desks(1).run(), {"minimize": "mean_wait", "at_least": {"service_level": 0.5}}
    assert said(run, goal, within=10).startswith("This plan meets its limits")
    assert said(run, goal, within=9).startswith("This plan misses the limit of at least 50%")


@pytest.mark.parametrize("n", [1, 2])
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
def test_a_plan_never_wins_by_serving_fewer(shedding, record, n):
    for plans in ({"sheds": shedding, "serves": desks(1)}, {"serves": desks(1), "sheds": shedding}):
        study = compared(plans, n, record=record)
        assert study["sheds"].interval("system", "mean_wait").mean < 1
        assert Decision(study).leaders == ["serves"]
        assert "“serves”: every other plan serves fewer; its mean wait is 10" in said(study)
        assert "“sheds” is ruled out" in said(study)
        assert "66.7 points above" in said(study)


def test_a_cost_may_accept_the_losses_that_its_limits_allow():
    plans = {"full": desks(3, cost=1), "lean": desks(2, cost=1, patience=1)}
    assert Decision(compared(plans), "cost").leaders == ["full"]
    assert Decision(compared(plans), {"minimize": "cost", "at_most": {"lost": 1}}).leaders == [
        "lean"
    ]


def test_of_plans_that_tie_the_cheapest_is_chosen():
    words = said(compared({"a": desks(1), "nine": desks(9), "three": desks(3)}))
    assert words.startswith("Choose “three”: it is one of 2 that tie")


def test_a_difference_that_may_be_chance_changes_nothing():
    busy = fm.Every(fm.Exponential(mean=1))
    plans = {
        "today": desks(1, fm.Exponential(mean=0.5), at=busy),
        "other": desks(1, fm.Uniform(0, 1.15), at=busy),
    }
    study = compared(plans, 4)
    assert 0 in study.difference("other", "system", "mean_wait")
    assert said(study).startswith("Keep “today”: no plan clearly beats")


def test_a_component_that_only_some_plans_have_may_be_the_goal():
    bare = fm.Model(fm.Arrivals("in", fm.At([0])) >> fm.Exit("out"), time_unit="min")
    study = compared({"bare": bare, "desk": desks(1)})
    assert "“bare” has none to compare" in said(study, ("line", "mean_wait"))


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("waiting", "goal: .*got only .waiting."),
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
