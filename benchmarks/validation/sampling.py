"""Arrival schedules, and the intervals themselves."""

from __future__ import annotations

import flowmodel as fm
from benchmarks.validation import theory
from benchmarks.validation.queues import one_queue, poisson
from benchmarks.validation.rows import Estimate, Rows
from flowmodel.analysis.interval import Interval

EXPERIMENTS = 400


def rates(seed: int) -> Rows:
    """Hourly rates: Poisson means

    Hourly rates of 20, 1, 60, 0, 30 and 0, repeating, in 400 runs. Each hour should have its own
    mean: also after a quiet hour, after a closed one, and after the zero that ends the schedule.
    """
    hourly, hours = [20, 1, 60, 0, 30, 0], 8
    pattern = fm.Rates(hourly, per=60, block=60, repeat=True)
    model = fm.Model(fm.Arrivals("door", pattern) >> fm.Exit("out"))
    table = model.replicate(400, until=60 * hours, seed=seed, period=60).by_period()
    found = table[table["figure"] == "entered"][["mean", "low", "high", "sd", "n"]]
    return [
        Estimate(f"Arrivals in hour {hour + 1}", hourly[hour % len(hourly)], *interval)
        for hour, interval in enumerate(found.itertuples(index=False))
    ]


def coverage(seed: int) -> Rows:
    """Coverage of 95% intervals: Markov chain

    400 experiments of only 5 replications each compare M/M/1/4 at service rates 1 and 1.25, with
    arrival rate 1, from an empty start to time 40. The true mean counts come from the transient
    Markov chain. Intervals that used the normal distribution in place of t would cover about 88%.
    """
    places, until, service = 3, 40, {"slow": 1, "fast": 1.25}
    door = poisson(1, when_full="lose")
    models = {
        name: one_queue(door, fm.Exponential(1 / rate), capacity=places)
        for name, rate in service.items()
    }
    slow, fast = (theory.mean_count_from_empty(1, r, places + 1, until) for r in service.values())
    means, differences = [], []
    for experiment in range(seed * EXPERIMENTS, (seed + 1) * EXPERIMENTS):
        both = fm.compare(models, 5, until=until, seed=experiment, record=False)
        means.append(slow in both["slow"].interval("system", "mean_count"))
        differences.append(fast - slow in both.difference("fast", "system", "mean_count"))
    return [
        Estimate.of("Share of intervals that hold the mean", 0.95, Interval(means, 0.95)),
        Estimate.of("Share that hold the paired difference", 0.95, Interval(differences, 0.95)),
    ]
