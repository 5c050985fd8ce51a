import numpy as np
import pytest

import flowmodel as fm
from flowmodel.analysis.experiments.warmup import mser5
from tests.study.models import desk


def test_cut_minimises_the_standard_error_worked_out_by_hand():
    # Variance over count: 10.1 with no cut, 1.47 after one batch, 0.167 after two, 0.192 after 3.
    assert mser5(np.repeat([-17.0, 1, 9, 11, 9, 11, 9, 11], 5)) == 10


def test_a_flat_series_needs_no_cut_and_a_rising_one_never_settles():
    assert mser5(np.full(100, 3.0)) == 0
    assert mser5(np.arange(100.0)) is None


@pytest.mark.parametrize("warmup", [0, 33, 300])
def test_suggestion_is_when_a_pure_delay_has_filled_whatever_warmup_was_used(warmup):
    model = desk(fm.Every(1, first=0), 50, servers=None)
    assert model.replicate(2, until=500, warmup=warmup, seed=1).suggest_warmup() == 50


def test_periods_in_which_nobody_left_do_not_shift_the_cut():
    model = desk(fm.Every(1, first=0), lambda entity: 20 if entity.now < 50 else 30, servers=None)
    cut = model.replicate(2, until=500, seed=1).suggest_warmup("system", "mean_residence")
    assert cut == 80


def test_too_few_periods_are_refused():
    runs = desk(fm.Every(1), 0.5).replicate(2, until=100, seed=1, period=10)
    with pytest.raises(fm.ModelError, match=r"at least 20 periods.*got 10"):
        runs.suggest_warmup()


def single_server(load):
    return desk(fm.Every(fm.Exponential(mean=1)), fm.Exponential(mean=load))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("load", "until"), [(1.05, 1000), (0.95, 60)], ids=["overload", "short"])
def test_a_line_that_has_not_settled_gets_no_cut(load, until, seed):
    runs = single_server(load).replicate(8, until=until, seed=seed)
    for figure in ("mean_count", "mean_wait", "throughput"):
        assert runs.suggest_warmup(figure=figure) is None


@pytest.mark.parametrize(("load", "until"), [(1.05, 300), (0.95, 60)], ids=["overload", "short"])
def test_nor_does_a_single_run_that_happens_to_look_level(load, until):
    runs = (single_server(load).replicate(1, until=until, seed=seed) for seed in range(30))
    assert {each.suggest_warmup() for each in runs} == {None}


@pytest.mark.parametrize(("n", "until"), [(5, 1000), (1, 10_000)])
def test_a_line_that_has_settled_gets_one(n, until):
    assert 0 <= single_server(0.6).replicate(n, until=until, seed=1).suggest_warmup() < until / 2
