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


ADMISSIONS = [24 * day + hour for day in range(28) for hour in (2, 9, 11, 13, 15, 18)]


@pytest.mark.parametrize("until", [None, 24 * 120])
@pytest.mark.parametrize("first_day", [0, 30])
@pytest.mark.parametrize(("block", "repeat"), [(24, "day"), (1, "day"), (6, "week"), (168, "week")])
def test_arrivals_are_averaged_over_the_time_in_which_they_were_recorded(
    block, repeat, first_day, until
):
    stays = np.resize([30, 100, 24 * 88], len(ADMISSIONS))
    log = log_of(np.add(ADMISSIONS, 24 * first_day), stays, until=until)
    assert 24 * np.mean(log.arrival_rates(block, repeat=repeat).rates) == pytest.approx(6)


def test_the_window_of_arrivals_is_whole_days_where_chance_allows():
    assert log_of(np.add(ADMISSIONS, 240), 24 * 88).arrival_window == (240, 240 + 24 * 28)
    assert log_of(np.arange(0, 36, 0.5), stay=50).arrival_window == (0, 36)


def test_rates_that_follow_the_log_end_with_its_arrivals():
    assert log_of(ADMISSIONS, 24 * 88).arrival_rates(24).rates == (0.25,) * 28


def test_a_log_that_was_cut_at_noon_has_no_empty_afternoon():
    log = log_of(np.arange(0, 36, 0.5), stay=50)
    assert log.arrival_rates(1, repeat="day").rates == (2,) * 24


def test_closed_weekdays_are_not_averaged_with_open_ones():
    days = [day for day in range(19) if day % 7 < 5]
    log = log_of([24 * day + 9 + tenth / 10 for day in days for tenth in range(80)])
    with pytest.raises(fm.ModelError, match=r'Saturdays and Sundays.*"week".*"open day"'):
        log.arrival_rates(1, repeat="day")
    day = [0] * 9 + [10] * 8 + [0] * 7
    assert log.arrival_rates(1, repeat="open day").rates == pytest.approx(day)
    assert log.arrival_rates(1, repeat="week").rates == pytest.approx(day * 5 + [0] * 48)


def test_weekly_rates_line_up_with_a_model_of_another_month():
    wednesdays = [168 * week + 48 + 9 + n / 30 for week in range(2) for n in range(30)]
    door = fm.Arrivals("a", log_of(wednesdays).arrival_rates(1, repeat="week"))
    model = fm.Model(door >> fm.Exit("x"), time_unit="h", start_time="2026-09-01 06:00")
    came = model.run(336, seed=1).entities()["created_time"]
    assert set(came.dt.strftime("%m-%d %H")) == {"09-02 09", "09-09 09"}


def test_those_who_came_before_time_0_are_no_arrivals():
    assert log_of([-5, -1, 0.5, 1.5], stay=9).arrival_rates(1).rates == (1, 1)
