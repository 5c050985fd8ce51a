import contextlib
import io
import re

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
    assert 'In some runs nobody left "system", "desk"' in words(runs)


def test_names_stay_text_in_a_notebook():
    page = fm.compare({"<b>": clinic(), "a & b": clinic(3)}, 2, until=50, seed=1)._repr_html_()
    assert "<th>a &amp; b - &lt;b&gt;</th>" in page


@pytest.mark.parametrize(
    ("encoding", "sign"), [("ascii", "+/-"), ("cp866", "+/-"), ("cp1252", "±")]
)
def test_results_print_on_a_console_with_few_letters(encoding, sign):
    model = clinic(groups={"受付": ["nurse"]})
    both = fm.compare({"a": model, "b": clinic(3)}, 3, until=100, seed=1)
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    with contextlib.redirect_stdout(console):
        print(both["a"].service_level(5), both["a"], both, both["a"].rerun(0), sep="\n")
    console.seek(0)
    lines = console.read().splitlines()
    assert f" {sign} " in lines[0]
    heading, system = lines[4:6]
    assert heading.index("left") + 4 == len(re.match(r"system +\S+ \S+ \S+", system)[0])
