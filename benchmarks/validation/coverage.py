"""How often the intervals of a pooled service level, and of a run to a precision, are right."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import stats

import flowmodel as fm
from benchmarks.validation.rows import Bar, Rows
from flowmodel.analysis.interval import Interval

EXPERIMENTS = 400
SERVICE = 0.8
WAIT = "system", "mean_wait"


def burst(sizes: dict[int, float]) -> fm.Model:
    """A day's customers all come at opening time, to one server with exponential times."""
    door = fm.Arrivals("door", fm.At([0]), group=fm.Pick(sizes))
    desk = fm.Process("desk", fm.Exponential(mean=SERVICE))
    return fm.Model(door >> fm.Queue("line") >> desk >> fm.Exit("out"))


def pooled_level(seed: int) -> Rows:
    """Coverage of a pooled service level

    A day has 2, 6 or 20 customers, with chances of 0.4, 0.4 and 0.2, who all come at once to one
    server. The wait of each is a sum of exponential times, so the share of all customers who wait
    for at most 3 is known exactly. Each of 400 experiments has 30 replications. The mean of the
    days' own levels is far higher, since a busy day counts for no more in it than a quiet one.
    """
    sizes, within = {2: 0.4, 6: 0.4, 20: 0.2}, 3
    met = {n: 1 + stats.gamma.cdf(within, np.arange(1, n), scale=SERVICE).sum() for n in sizes}
    exact = sum(p * met[n] for n, p in sizes.items()) / sum(p * n for n, p in sizes.items())
    model, seeds = burst(sizes), range(seed * EXPERIMENTS, (seed + 1) * EXPERIMENTS)
    levels = [model.replicate(30, seed=each).service_level(within) for each in seeds]
    covered = np.mean([exact in level for level in levels])
    label = "Share of 95% intervals that hold the level"
    return [Bar(label, "at least 92%", f"{covered:.1%}", bool(covered >= 0.92))]


def precision(seed: int) -> Rows:
    """Coverage of a run to a precision

    The figure is a strongly skewed mean wait of 0.92, which a Markov chain gives. Each goal has 800
    experiments, which measure a coverage to ±1.6 points. The first interval that is tight enough is
    right less often than it claims, so the runs go on beyond it.
    """
    count, seeds = 10, range(2 * seed * EXPERIMENTS, 2 * (seed + 1) * EXPERIMENTS)
    door = fm.Arrivals("door", fm.Every(fm.Exponential(mean=1), count=count))
    desk = fm.Process("desk", fm.Exponential(mean=SERVICE))
    model, exact = fm.Model(door >> fm.Queue("line") >> desk >> fm.Exit("out")), _mean_wait(count)

    def bar(goal: float | str, allowed: Callable[[float], float]) -> Bar:
        covered, at_first, runs = [], [], []
        for each in seeds:
            found = model.replicate(10, seed=each, precision={WAIT: goal}, record=False)
            waits = found.interval(*WAIT)
            earlier = (Interval(waits.values[:n], 0.95) for n in range(10, found.n + 1))
            at_first.append(exact in next(i for i in earlier if i.half_width <= allowed(i.mean)))
            covered.append(exact in waits)
            runs.append(found.n)
        measured = (
            f"{np.mean(covered):.1%}, with {np.mean(runs):.0f} replications on average; "
            f"{np.mean(at_first):.1%} for the first interval that is tight enough"
        )
        label = f"Share of 95% intervals that hold the mean wait, for a goal of ± {goal}"
        return Bar(label, "at least 92%", measured, bool(np.mean(covered) >= 0.92))

    return [bar("25%", lambda mean: mean / 4), bar(0.5, lambda _: 0.5)]


def _mean_wait(count: int) -> float:
    """Over the first customers. Between two arrivals, a geometric number of services end."""
    ends = 1 / (1 + SERVICE)
    finds, total = np.eye(count + 1)[0], 0.0
    for _ in range(count):
        total += SERVICE * finds @ np.arange(count + 1)
        following = np.zeros(count + 1)
        for found, chance in enumerate(finds[:-1]):
            following[0] += chance * ends ** (found + 1)
            following[1 : found + 2] += chance * (1 - ends) * ends ** np.arange(found, -1, -1)
        finds = following
    return total / count
