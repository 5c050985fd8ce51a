import pandas as pd
import pytest

import flowmodel as fm


def reworked(hook="on_leave"):
    """Two parts each pass the mill twice: for 10, and then as rework for 1."""
    mill = fm.Process(
        "mill", lambda part: 1 if "rework" in part else 10, needs={fm.Pool("crew", 1): 1}
    )
    check = fm.Process(
        "check",
        2,
        route=fm.Choose(lambda part: "out" if "rework" in part else "mill"),
        **{hook: lambda part: part.__setitem__("rework", True)},
    )
    return fm.Model(
        fm.Arrivals("in", fm.At([0, 100])) >> mill >> check >> [mill, fm.Exit("out")],
        groups={"milling": ["mill"]},
    )


@pytest.mark.parametrize("name", ["mill", "crew", "milling"])
def test_first_passes_and_rework_are_told_apart_as_of_the_visit(name):
    result = reworked().run()
    assert result.summary("rework").loc[name, "mean_residence"].to_dict() == {True: 5.5}
    split = result.summary("rework", as_of="visit").loc[name, "mean_residence"]
    assert split.to_dict() == {True: 1, "(not set)": 10}
    runs = reworked().replicate(2, by="rework", as_of="visit")
    assert runs.interval(name, "mean_residence", by="rework")[True].mean == 1


def test_a_visit_has_the_attributes_from_before_its_own_on_leave():
    result = reworked().run()
    visits = result.visits(as_of="visit").query("entity == 2")
    assert visits["component"].tolist() == ["in", "mill", "check", "mill", "check", "out"]
    assert visits["rework"].notna().tolist() == [False] * 3 + [True] * 3
    assert result.visits()["rework"].all()
    assert result.summary("rework", as_of="visit").loc["system", "left"].to_dict() == {True: 2}


def test_tables_by_period_and_plots_follow_as_of():
    result = reworked().run()
    table = result.by_period(1000, "mill", by="rework", as_of="visit")
    assert table["mean_residence"].tolist() == [1, 10]
    levels = result.service_level(5, "mill", of="residence", by="rework", as_of="visit")
    assert levels == {True: 1, "(not set)": 0}
    assert len(result.plot_occupancy("mill", by="rework", as_of="visit").lines) == 2
    with pytest.raises(fm.ModelError, match='as_of must be one of "latest", "visit"'):
        result.visits(as_of="entry")


def test_a_log_of_stages_has_each_rows_own_value():
    rows = {
        "who": 1,
        "where": ["a", "b", "a"],
        "in": [0, 5, 6],
        "out": [5, 6, 7],
        "pass": [1, None, 2],
    }
    columns = {"entity": "who", "component": "where", "entered": "in", "left": "out"}
    log = fm.read_observed(pd.DataFrame(rows), time_unit="min", numbers="min", **columns)
    assert log.visits()["pass"].tolist() == [2, 2, 2]
    assert log.visits(as_of="visit")["pass"].tolist() == [1, 1, 2]
    assert log.summary("pass", as_of="visit").loc["a", "mean_residence"].to_dict() == {1: 5, 2: 1}
