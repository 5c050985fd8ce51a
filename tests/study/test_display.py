import pytest

import flowmodel as fm
from tests.study.models import clinic, desk

pytestmark = pytest.mark.filterwarnings("error")


def words(experiment):
    return " ".join(repr(experiment).split())


def test_tables_fit_a_terminal():
    options = {"until": 480, "seed": 1, "measures": {"cost per day": lambda r: 1e6 * r.system.left}}
    for experiment in (
        clinic(1).replicate(3, **options),
        fm.compare({"as it is today": clinic(1), "the plan": clinic(2)}, 3, **options),
        clinic().sweep({"nurse.servers": [1, 2], "nurse.time": [5, 9]}, 3, **options),
    ):
        assert max(map(len, repr(experiment).splitlines())) <= 80
        assert "cost per day" in repr(experiment)


def test_an_overloaded_model_does_not_look_healthy():
    # Of 99 arrivals, the desk finishes 9 and holds one, and the line holds 5.
    model = desk(fm.Every(1), 10).replace("line", capacity=5)
    shown = words(model.replicate(2, until=100, seed=1))
    assert "90 ± 0 unfinished" in shown
    assert 'Backlog: 84 ± 0 still waiting in Arrivals "door"' in shown
    shown = words(model.sweep({"desk.servers": [1, 20]}, 2, until=100, seed=1))
    assert "unfinished residence" in shown
    assert "desk.servers=1: Backlog: 84" in shown


def test_one_replication_shows_no_intervals():
    shown = words(clinic().replicate(1, until=100, seed=1))
    assert "One replication gives no intervals" in shown
    assert "±" not in shown


def test_runs_that_measured_nothing_are_pointed_out():
    runs = desk(fm.At([0]), fm.Pick({1: 0.5, 9: 0.5})).replicate(8, warmup=5, seed=1)
    assert f"{sum(runs.end.values == 1)} of the runs ended within the warm-up" in words(runs)
    assert 'In some runs nobody stayed in "system", "desk"' in words(runs)


def test_names_stay_text_in_a_notebook():
    page = fm.compare({"<b>": clinic(), "a & b": clinic(3)}, 2, until=50, seed=1)._repr_html_()
    assert "<th>a &amp; b - &lt;b&gt;</th>" in page


def test_figures_are_a_small_table_in_a_notebook():
    page = desk(fm.At([0]), 3, groups={"<b>": ["desk"]}).run(4)["desk"]._repr_html_()
    assert "<th>Process</th><th>desk</th>" in page
    assert "<tr><th>utilization</th><td>75.0%</td></tr>" in page and "fill_rate" not in page
    assert "&lt;b&gt;" in desk(fm.At([0]), 3, groups={"<b>": ["desk"]}).run()["<b>"]._repr_html_()
