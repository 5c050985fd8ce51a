import math
import pickle

import pytest
from scipy import stats

import flowmodel as fm
from tests.study.models import clinic, desk, runs_alone

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def both():
    return fm.compare({"today": clinic(2), "plan": clinic(3)}, 10, until=300, seed=1, by="kind")


def test_difference_is_that_of_a_paired_t_test_on_whole_runs(both):
    today, plan = ([r.system.mean_wait for r in runs_alone(clinic(n), both)] for n in (2, 3))
    low, high = stats.ttest_rel(plan, today).confidence_interval()
    found = both.difference("plan", "system", "mean_wait")
    assert (found.low, found.high) == pytest.approx((low, high))
    reverse = both.difference("today", "system", "mean_wait", baseline="plan")
    assert (reverse.low, reverse.high) == pytest.approx((-high, -low))
    for row in (
        both.table("system", "mean_wait").loc["plan"],
        both.summary().loc["plan", "system", "mean_wait"],
    ):
        assert (row["difference_low"], row["difference_high"]) == pytest.approx((low, high))


def test_scenarios_see_the_same_arrivals(both):
    assert both["today"].interval("system", "entered").sd > 0
    assert set(both.difference("plan", "system", "entered").values) == {0}
    assert both.summary("kind").loc["plan", "system", "rare", "entered"]["difference_high"] == 0


def test_a_function_can_pick_the_interval(both):
    today, plan = ([r.percentile(90) for r in runs_alone(clinic(n), both)] for n in (2, 3))
    table = both.table(lambda runs: runs.percentile(90))
    assert table.loc["plan", "difference"] == pytest.approx((sum(plan) - sum(today)) / 10)
    with pytest.raises(fm.ModelError, match="must be one interval"):
        both.table(lambda runs: runs.share_within(12).mean)


def test_a_component_that_one_scenario_lacks_has_no_difference():
    models = {"clinic": clinic(), "desk": desk(fm.Every(2), 1, time_unit="min")}
    found = fm.compare(models, 2, until=100, seed=1)
    table = found.table("desk", "utilization")
    assert list(table["n"]) == [0, 2]
    assert math.isnan(found.summary().loc["desk", "desk", "utilization"]["difference"])
    assert "49 ± 0" in repr(found)
    with pytest.raises(fm.ModelError, match='no "nobody" here'):
        found.table("nobody", "left")


def test_a_comparison_survives_pickling(both):
    assert pickle.loads(pickle.dumps(both)).summary().equals(both.summary())


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([clinic(), clinic()], "must be a dict such as"),
        ({"a": clinic()}, "at least two"),
        ({"a": clinic(), 3: clinic()}, "name must be text"),
        ({"a": clinic(), "b": "clinic"}, '"b" must be a Model'),
        ({"a": clinic(), "b": clinic(time_unit="h")}, 'time_unit of "b" must be that of "a"'),
        ({"a": clinic(until=60), "b": clinic()}, 'Scenario "b": .* endless'),
    ],
)
def test_bad_scenarios_are_named(models, message):
    with pytest.raises(fm.ModelError, match=message):
        fm.compare(models, 2)
