import numpy as np
import pandas as pd
import pytest

import flowmodel as fm


def log_of(hours, stay=0.1, **options):
    table = pd.DataFrame({"in": hours, "out": np.add(hours, stay)})
    clock = {"time_unit": "h", "start_time": "2026-03-02 00:00"}
    return fm.read_observed(table, entered="in", left="out", numbers="h", **clock, **options)


def test_rates_follow_the_log_once():
    assert log_of([0.5, 1, 1.9, 4, 5.5]).arrival_rates(2) == fm.Rates([1.5, 0, 1], block=2)


def test_each_block_is_averaged_over_the_days_that_reach_it():
    log = log_of([7, 8, 19, 24 + 7, 24 + 8, 24 + 9, 24 + 10])
    assert log.arrival_rates(6, repeat="day") == fm.Rates(
        [0, 6 / 12, 0, 1 / 6], block=6, repeat=True
    )


def test_a_week_keeps_its_days_apart():
    rates = log_of([9, 24 + 9, 24 + 10, 168 + 9]).arrival_rates(24, repeat="week").rates
    assert np.multiply(rates, 24) == pytest.approx([1, 2, 0, 0, 0, 0, 0])


def test_only_the_time_between_warmup_and_until_counts():
    log = log_of([0.5, 1.5, 2.5, 4.2, 4.4, 4.6], warmup=1, until=4.5)
    assert log.arrival_rates(1, repeat=2).rates == pytest.approx([3 / 1.5, 1 / 2])


def test_an_arrival_within_rounding_of_an_edge_is_in_the_block_that_begins_there():
    rates = log_of([i / 10 for i in range(80)], stay=0).arrival_rates(0.1).rates
    assert rates == pytest.approx([10] * 80)


def test_the_rates_of_a_long_run_come_back_and_carry_the_logs_clock():
    true = fm.Rates([2, 10, 5], block=8, repeat=True)
    run = fm.Model(fm.Arrivals("a", true) >> fm.Exit("x")).run(24 * 100, seed=1)
    rates = log_of(run.entities()["created"]).arrival_rates(8, repeat="day")
    for found, rate in zip(rates.rates, true.rates, strict=True):
        assert found == pytest.approx(rate, abs=4 * (rate / 800) ** 0.5)
    with pytest.raises(fm.ModelError, match='time_unit="h"'):
        fm.Model(fm.Arrivals("a", rates) >> fm.Exit("x"), time_unit="min")


@pytest.mark.parametrize(
    ("block", "repeat", "message"),
    [
        (7, "day", "does not divide the 24"),
        (48, "day", "does not divide"),
        (0, None, "block must be"),
        (1e-9, None, "the limit"),
        (1, "month", "repeat must be"),
        (1, True, "repeat must be"),
    ],
)
def test_bad_arguments_are_refused(block, repeat, message):
    with pytest.raises(fm.ModelError, match=message):
        log_of([1, 2]).arrival_rates(block, repeat=repeat)
