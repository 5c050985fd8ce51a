import pandas as pd
import pytest

import flowmodel as fm
from tests.shorthand import through


def reworked(hook="on_leave"):
    """Two parts each pass the mill twice: for 10, and then as rework for 1."""
    mill = fm.Process(
        "mill", lambda part: 1 if part["rework"] else 10, needs={fm.Pool("crew", 1): 1}
    )
    check = fm.Process(
        "check",
        2,
        route=fm.Choose(lambda part: "out" if part["rework"] else "mill"),
        **{hook: lambda part: part.__setitem__("rework", True)},
    )
    return fm.Model(
        fm.Arrivals("in", fm.At([0, 100]), attributes={"rework": False})
        >> mill
        >> check
        >> [mill, fm.Exit("out")],
        groups={"milling": ["mill"]},
    )


@pytest.mark.parametrize("name", ["mill", "crew", "milling"])
def test_first_passes_and_rework_are_told_apart_as_of_the_visit(name):
    result = reworked().run()
    assert result.summary("rework", as_of="latest").loc[name, "mean_residence"].to_dict() == {
        True: 5.5
    }
    split = result.summary("rework").loc[name, "mean_residence"]
    assert split.to_dict() == {True: 1, False: 10}
    runs = reworked().replicate(2, by="rework", as_of="visit")
    assert runs.interval(name, "mean_residence", by="rework")[True].mean == 1


def test_a_visit_has_the_attributes_from_before_its_own_on_leave():
    result = reworked().run()
    visits = result.visits().query("entity == 2")
    assert visits["component"].tolist() == ["in", "mill", "check", "mill", "check", "out"]
    assert visits["rework"].tolist() == [False] * 3 + [True] * 3
    assert result.visits(as_of="latest")["rework"].all()
    assert result.summary("rework").loc["system", "left"].to_dict() == {False: 0, True: 2}


def test_tables_by_period_and_plots_follow_as_of():
    result = reworked().run()
    table = result.by_period(1000, "mill", by="rework")
    assert table["mean_residence"].tolist() == [10, 1]
    levels = result.service_level(5, "mill", of="residence", by="rework")
    assert levels == {True: 1, False: 0}
    assert len(result.plot_occupancy("mill", by="rework").lines) == 2
    with pytest.raises(fm.ModelError, match='as_of must be one of "latest", "visit"'):
        result.visits(as_of="entry")


def test_a_visit_before_an_attribute_is_set_counts_under_its_first_value():
    def grade(level):
        return lambda patient: patient.__setitem__("level", level)

    stops = fm.Process("triage", 1, on_leave=grade(3)), fm.Process("bed", 5, on_leave=grade(1))
    left = through(fm.Queue("door"), *stops).run().summary("level")["left"]
    assert [left[name].idxmax() for name in ("door", "triage", "bed", "out")] == [3, 3, 3, 1]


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
    assert log.visits(as_of="latest")["pass"].tolist() == [2, 2, 2]
    assert log.visits(as_of="visit")["pass"].tolist() == [1, 1, 2]
    assert log.summary("pass").loc["a", "mean_residence"].to_dict() == {1: 5, 2: 1}
