import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import flowmodel as fm
from flowmodel.analysis.logs import agreement
from tests.study.test_draft import CLOCK, STAGES, poisson, read, served, staged


def station(time=9, servers=3, name="desk", **clock):
    door = fm.Arrivals("in", fm.Every(fm.Exponential(4)))
    desk = fm.Process(name, time, servers=servers)
    return fm.Model(door >> fm.Queue("line") >> desk >> fm.Exit("out"), **(CLOCK | clock))


def checked(model, log, **options):
    return model.replicate(10, **{"until": log.end, "seed": 1} | options).validate(log)


@pytest.fixture(scope="module")
def log():
    return read(served(poisson(300, 4), [9] * 300, 3))


def test_the_true_model_agrees(log):
    found = checked(station(), log)
    assert found.agrees
    assert found.table()["agrees"].all()
    assert "agrees with the log on all 6 figures" in repr(found)


@pytest.mark.parametrize(
    ("model", "figure"), [(station(servers=2), "peak_busy"), (station(10.8), "mean_service")]
)
def test_a_wrong_model_fails_on_the_figure_that_is_wrong(log, model, figure):
    found = checked(model, log)
    assert not found
    assert not found.table().loc[("system", figure), "agrees"]


def test_time_between_places_is_a_wait_in_the_log_and_in_the_model_alike():
    table = staged([["a", "b"]] * 20)
    table.loc[table["step"] == "b", ["came", "began", "went"]] += 4
    stops = fm.Process("a", 1) >> fm.Process("walk", 4) >> fm.Process("b", 1)
    model = fm.Model(fm.Arrivals("in", fm.Every(10, first=0)) >> stops >> fm.Exit("out"))
    found = checked(model, read(table, **STAGES, until=199)).table()
    assert list(found.loc["b", "mean_wait"]) == pytest.approx([4, 4, 3.99, 4.01, True])
    assert found.loc[("system", "mean_residence"), "observed"] == 6
    assert found["agrees"].all()


def test_those_who_give_up_in_a_queue_count_for_the_place_after_it():
    rows = [(1, "desk", 0, 0, 10), (2, "desk", 1, np.nan, 3), (3, "desk", 9, 10, 20)]
    table = pd.DataFrame(rows, columns=["case", "step", "came", "began", "went"])
    stops = fm.Queue("line", patience=2) >> fm.Process("desk", 10)
    model = fm.Model(fm.Arrivals("in", fm.At([0, 1, 9])) >> stops >> fm.Exit("out"))
    found = checked(model, read(table, **STAGES, allow_blanks=True, until=30)).table().loc["desk"]
    right = {"visits": 3, "gave_up": 1, "mean_wait": 0.5, "mean_service": 10, "peak_busy": 1}
    assert dict(found["observed"]) == dict(found["mean"]) == right


def test_those_still_in_a_queue_have_arrived_and_have_not_finished():
    first = served([0, 1, 2], [1] * 3, 1).assign(case=range(3), step="a")
    second = served([1, 2, 3], [10] * 3, 1).assign(case=range(3), step="b")
    stops = fm.Process("a", 1) >> fm.Queue("line") >> fm.Process("b", 10)
    model = fm.Model(fm.Arrivals("in", fm.At([0, 1, 2])) >> stops >> fm.Exit("out"))
    found = checked(model, read(pd.concat([first, second]), **STAGES, until=15)).table()
    assert list(found.loc[[("b", "visits"), ("system", "mean_residence")], "mean"]) == [3, 11]
    assert list(found["observed"]) == pytest.approx(list(found["mean"]))


def test_a_large_log_is_held_against_fewer_runs_and_says_so(log, monkeypatch):
    monkeypatch.setattr("flowmodel.study.validation._MOST_VISITS", 11 * 300)
    assert "from 11 runs" in repr(station().replicate(12, until=log.end, seed=1).validate(log))


def test_the_runs_may_have_a_warm_up_that_the_log_has_not(log):
    found = checked(station(), log, warmup=2000, until=2000 + log.end).table()
    assert found.loc[("system", "arrived"), "mean"] == pytest.approx(300, rel=0.1)


@pytest.mark.slow
def test_more_figures_do_not_fail_a_true_model_more_often():
    rng, keys = np.random.default_rng(1), [(str(i), "mean_service") for i in range(12)]

    def agrees():
        log, *runs = (dict(zip(keys, row, strict=True)) for row in rng.normal(9, 1, (11, 12)))
        return all(check.agrees for check in agreement.checks(log, runs, 0.95))

    assert np.mean([agrees() for _ in range(200)]) == pytest.approx(0.95, abs=0.035)


@pytest.mark.slow
def test_the_plot_and_the_report_show_what_differs_with_names_as_text(tmp_path):
    name = "<b>$x$"
    table = served(poisson(100, 4), [9] * 100, 3).assign(case=range(100), step=name)
    found = checked(station(servers=2, name=name), read(table, **STAGES))
    marks = {line.get_label(): line for line in found.plot(ax=Figure().add_subplot()).lines}
    assert len(marks["log: differs"].get_xdata()) == (~found.table()["agrees"]).sum()
    assert all(np.abs(marks["log: differs"].get_xdata()) > 1)
    found.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x$, at work at peak: 3 in the log, and 2 in the model." in page
    assert name not in page


def test_what_cannot_be_compared_is_refused(log):
    with pytest.raises(fm.ModelError, match=r"until=log\.end"):
        checked(station(), log, until=100)
    with pytest.raises(fm.ModelError, match='time_unit="h"'):
        checked(station(time_unit="h"), log, until=100)
    with pytest.raises(fm.ModelError, match='visits to "a"'):
        checked(station(), read(staged([["a"]] * 3), **STAGES))
    with pytest.raises(fm.ModelError, match="at least 10 runs"):
        station().replicate(3, until=10).validate(log)
    with pytest.raises(fm.ModelError, match="read_observed"):
        station().replicate(10, until=10).validate("log.csv")
