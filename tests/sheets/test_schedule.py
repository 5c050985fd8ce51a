import random
from datetime import datetime, time, timedelta
from itertools import pairwise

import pandas as pd
import pytest

import flowmodel as fm


def read(periods, n=None, holds="counts", time_unit="min", **options):
    periods = periods.split("|") if isinstance(periods, str) else periods
    table = pd.DataFrame({"when": periods, "n": n or range(1, len(periods) + 1)})
    return fm.read_schedule(table, values="n", holds=holds, time_unit=time_unit, **options)


@pytest.mark.parametrize(
    ("periods", "block"),
    [
        ("6AM-7AM|7AM-8AM", 60),
        ("11PM-12AM|12AM-1AM", 60),
        ("11 a.m. - noon|noon to 1:30 p.m.", [60, 90]),
        ("06:00–06:30|06:30—08:00", [30, 90]),
        ("6h00-6h30|6h30-7h00", 30),
        ("10-11am|11-12pm|12-1pm|1-5pm", [60, 60, 60, 240]),
        ("9-5pm|5pm-midnight", [480, 420]),
        ("14:00-22:00|22:00-06:00|06:00-14:00", 480),
        ("22:00-24:00|24:00-25:30", [120, 90]),
        ("06:00-06:59|07:00-07:59", 60),
        ("06:00:00-06:29:59|06:30:00-06:59:59", 30),
        ("12:00-18:00|18:00-23:59", 360),
        ("06:00-06:04|06:04-06:09", [4, 5]),
        ("00:00-24:00", 1440),
        ("23:00|23:30|0:00|0:30", 30),
        ("2026-03-02|2026-03-03", 1440),
        ("2026-03-02 23:00-00:00|2026-03-03 00:00-02:00", [60, 120]),
        ("2026-03-02 23:00 - 2026-03-04 23:00", 2880),
        ("2026-03-02T06:00-05:00|2026-03-02T08:00-04:00", 60),
        ([time(6), time(6, 20)], 20),
        ([timedelta(hours=23), timedelta(hours=24)], 60),
        ([datetime(2026, 3, 2, 6), datetime(2026, 3, 2, 9)], 180),
    ],
)
def test_periods_have_the_lengths_that_they_say(periods, block):
    size = periods.count("|") + 1 if isinstance(periods, str) else len(periods)
    assert read(periods) == fm.Counts(range(1, size + 1), block)


@pytest.mark.parametrize(
    ("periods", "numbers", "block"),
    [
        ([0, 30], "min", 30),
        ("0-0.5|0.5-2", "h", [30, 90]),
        ([23, 0], "hour of day", 60),
        ("6-7|7-8.5", "hour of day", [60, 90]),
        ("06.30-07.00|07.00-08.15", "hh.mm", [30, 75]),
        ([6.1, 6.29], "hh.mm", 19),
        ("0630-0700|0700-0815", "hhmm", [30, 75]),
    ],
)
def test_plain_numbers_mean_what_the_user_says(periods, numbers, block):
    assert read(periods, numbers=numbers) == fm.Counts([1, 2], block)


def test_start_and_end_columns_may_cross_midnight_in_a_workbook(workbook):
    rows = [["From", "To", "n"], [time(20), timedelta(hours=24), 2], [time(0), time(6), 1]]
    shifts = fm.read_schedule(
        workbook(Roster=rows), period=("from", "to"), values="n", holds="servers", time_unit="h"
    )
    assert shifts == fm.Shifts({0: 2, 4: 1, 10: 0})


def test_time_that_no_period_covers_is_closed():
    assert read("9AM-12PM|1PM-2PM", start_time="08:30") == fm.Counts(
        [0, 1, 0, 2], [30, 180, 60, 60]
    )


def test_a_series_over_time_is_a_schedule():
    series = pd.Series([4, 5], pd.date_range("2026-03-02", periods=2, freq="30min"), name="n")
    pattern = fm.read_schedule(series, values="n", holds="counts", time_unit="min")
    assert pattern == fm.Counts([4, 5], 30)


def test_dated_periods_may_be_in_any_order():
    assert read("2026-03-02 07:00|2026-03-02 08:00|2026-03-02 06:00") == fm.Counts([3, 1, 2], 60)


def test_a_period_of_no_length_may_hold_a_zero():
    assert read("6AM-7AM|7AM-7AM|7AM-8AM", [4, 0, 0]) == fm.Counts([4, 0], 60)


def test_the_last_of_unequal_starts_ends_at_until_or_with_a_zero():
    assert read("6AM|7AM|9AM", until=210) == fm.Counts([1, 2, 3], [60, 120, 30])
    assert read("6AM|7AM|9AM", [1, 2, 0]) == fm.Counts([1, 2], [60, 120])


def test_the_last_level_of_a_roster_with_no_ends_stays():
    shifts = read("6AM|7AM|9AM", holds="servers", in_progress="pause")
    assert shifts == fm.Shifts({0: 1, 60: 2, 180: 3}, in_progress="pause")


def test_a_roster_may_begin_before_time_0():
    shifts = read("5AM-6AM|6AM-9AM|9AM-10AM", holds="servers", start_time="8:00")
    assert shifts == fm.Shifts({0: 2, 60: 3, 120: 0})


@pytest.mark.parametrize(
    ("options", "means"),
    [
        ({"holds": "rates", "per": "h"}, [6, 40]),
        ({"holds": "rates", "per": "h", "time_unit": "s"}, [6, 40]),
        ({"holds": "rates", "per": 15}, [24, 160]),
        ({"holds": "rates", "per": "period"}, [12, 20]),
        ({"holds": "gaps", "unit": "min"}, [2.5, 6]),
        ({"holds": "gaps", "unit": "s", "time_unit": "h"}, [150, 360]),
    ],
)
def test_rates_and_gaps_give_the_right_mean_count_in_each_period(options, means):
    pattern = read("06:00-06:30|06:30-08:30", [12, 20], **options)
    pairs = zip(pattern.rates, pattern.block, strict=True)
    assert [rate * block / pattern.per for rate, block in pairs] == pytest.approx(means)


def test_a_daily_schedule_is_closed_until_it_comes_again():
    expected = fm.Counts([2, 0, 1], [60, 1320, 60], repeat=True)
    assert read("6AM-7AM|7AM-8AM", repeat="day", start_time="2026-03-02 07:00") == expected


def test_a_repeating_night_shift_covers_time_0():
    roster = "06:00-22:00|22:00-06:00"
    expected = fm.Shifts({0: 2, 6: 1, 22: 2}, cycle=24)
    for periods, repeat in [(roster, True), (roster, 24), ("06:00|22:00", "day")]:
        assert read(periods, None, "servers", "h", repeat=repeat, start_time="00:00") == expected


def test_a_weekly_roster_falls_on_the_right_weekdays(csv):
    path = csv("day,shift,n", "Mon,9AM-5PM,1", "Thursday,9AM-1PM,4")
    wednesday = {"start_time": "2026-03-04 00:00", "time_unit": "h"}
    shifts = fm.read_schedule(
        path, date="day", values="n", holds="servers", repeat="week", **wednesday
    )
    assert shifts == fm.Shifts({0: 0, 33: 4, 37: 0, 129: 1, 137: 0}, cycle=168)


def test_counts_arrive_in_their_hours_on_the_models_clock():
    clock = {"start_time": "2026-03-02 21:30", "time_unit": "min"}
    pattern = read("11PM-12AM|12AM-1AM|1AM-2AM", [3, 0, 5], repeat="day", **clock)
    result = fm.Model(fm.Arrivals("a", pattern) >> fm.Exit("x"), **clock).run(2880, seed=1)
    hours = result.entities()["created_time"].dt.strftime("%d %H").value_counts().to_dict()
    assert hours == {"02 23": 3, "03 01": 5, "03 23": 3, "04 01": 5}


@pytest.mark.parametrize(
    ("periods", "options", "message"),
    [
        ("6AM-8AM|7AM-9AM", {}, 'index 1, column "when": "7AM-9AM" overlaps.*index 0'),
        ("6AM|6AM", {}, "index 1.*overlaps"),
        ("06:00-14:00|14:00-22:00|22:00-06:00|09:00-17:00", {}, "index 3.*overlaps"),
        ("10AM-11AM|8AM-9AM", {}, "index 1.*out of order"),
        ("11:00|12:00|1:00", {}, "index 2.*AM and PM"),
        ("11:00-12:00|12:00-1:00", {}, "index 1.*afternoon or after midnight"),
        ("6AM-6AM", {}, "no length"),
        ("2026-03-02 08:00 to 2026-03-01 09:00", {}, "before it starts"),
        ("6AM|7AM|9AM", {}, "index 2.*until="),
        ("6AM|7AM|9AM", {"until": 100}, "until must be after.*180"),
        ("6AM-7AM", {"until": 100}, "until= is for"),
        ("6AM-7AM|7AM", {}, "index 1.*a start and an end"),
        ("6AM|2026-03-02 07:00", {}, "index 1.*has a date"),
        ("13PM|2PM", {}, "index 0.*not a time"),
        ([6, 7], {}, "plain number.*numbers="),
        ("6AM|7AM", {"start_time": "07:00"}, "index 0.*before time 0.*earlier start_time"),
        ("6AM-7AM", {"start_time": "09:00", "holds": "servers"}, "before time 0"),
        ("6AM|7AM", {"start_time": "06:30", "repeat": "day"}, "count cannot be split"),
        ("6AM|7AM", {"repeat": True}, 'repeat="day"'),
        ("6AM|7AM", {"repeat": 90}, "overlaps the first period"),
        ("6AM|7AM", {"repeat": "daily"}, "repeat must be"),
        ("6AM|7AM", {"n": [1, 2.5]}, 'index 1.*whole number.*holds="rates"'),
        ("6AM|7AM", {"n": [1, 10**12]}, "index 1.*limit"),
        ("6AM|7AM", {"n": [0, 0], "holds": "servers"}, "nobody is ever on duty"),
        ("6AM|7AM", {"n": [1, 0], "holds": "gaps", "unit": "s"}, "index 1.*endless"),
        ("6AM|7AM", {"holds": "rates"}, "needs per="),
        ("6AM|7AM", {"holds": "gaps"}, "needs the unit"),
        ("6AM|7AM", {"per": "h"}, 'per= goes with holds="rates"'),
        ("6AM|7AM", {"holds": "people"}, "holds must be"),
        ("6AM|7AM", {"time_unit": "ticks"}, "time_unit must be"),
    ],
)
def test_a_doubtful_schedule_is_refused(periods, options, message):
    with pytest.raises(fm.ModelError, match=message):
        read(periods, **options)


def test_the_column_of_periods_is_not_guessed_among_several(csv):
    with pytest.raises(fm.ModelError, match=r'"from", "to".*period='):
        fm.read_schedule(csv("from,to,n", "6AM,7AM,1"), values="n", holds="counts", time_unit="h")


@pytest.mark.parametrize("seed", range(25))
def test_a_daily_roster_has_the_sheets_level_in_every_hour_whenever_time_0_is(seed):
    rng = random.Random(seed)
    first, zero = rng.randrange(24), rng.randrange(24)
    edges = [0]
    while edges[-1] < 24:
        edges.append(min(edges[-1] + rng.randint(1, 6), 24))
    spans = list(pairwise(first + edge for edge in edges))
    del spans[rng.randrange(len(spans))]
    labels = [f"{time(a % 24):%I%p}-{time(b % 24):%I%p}" for a, b in spans]
    by_hour = {hour % 24: row for row, span in enumerate(spans, 1) for hour in range(*span)}

    shifts = read(labels, None, "servers", "h", repeat="day", start_time=time(zero))
    for hour in range(24):
        level = shifts.levels[max(start for start in shifts.levels if start <= hour)]
        assert level == by_hour.get((zero + hour) % 24, 0)
