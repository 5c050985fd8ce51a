"""The search of ``optimize`` against two libraries, on formulas with noise in place of runs.

Run it as ``python -m benchmarks.searching``. Every method has the same budget and the same common
random numbers. The libraries judge a choice by the mean of three runs, as our search first does.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np
import optuna
from scipy.optimize import differential_evolution

from benchmarks.validation import theory
from benchmarks.validation.answers import LOADS, SERVERS, WAGES, WAITING
from flowmodel.analysis.optimize.scoreboard import score
from flowmodel.analysis.optimize.search import find_best
from flowmodel.analysis.optimize.selection import FIRST_RUNS, Selection
from flowmodel.analysis.optimize.space import Space
from flowmodel.analysis.optimize.trials import Point, Trials

BUDGET, SEEDS = 600, range(1, 21)
SIZES = [len(sizes) for sizes in SERVERS]
#: The cost of a choice in the run of that number.
Cost = Callable[[Point, int], float]


@cache
def normal(*key: int) -> float:
    return float(np.random.default_rng(key).normal())


def cost(point: Point, seed: int | None = None, number: int = 0) -> float:
    """Of the six stations in docs/validation.md. With a seed, each wait is off by about 30%."""
    total = 0.0
    for station, option in enumerate(point):
        servers = SERVERS[station][option]
        wait = theory.mmc_wait(1, 1 / LOADS[station], servers)
        if seed is not None:
            common, own = normal(seed, number, station), normal(seed, number, station, servers)
            wait *= np.exp(0.3 * common + 0.1 * own - 0.05)
        total += WAGES[station] * servers + WAITING * wait
    return total


def mean_of_first(noisy: Cost, point: Point) -> float:
    return float(np.mean([noisy(point, number) for number in range(FIRST_RUNS)]))


def ours(noisy: Cost, seed: int) -> Point:
    space = Space(SIZES, [True] * len(SIZES), lambda _: True)
    trials = Trials(lambda runs: [score(noisy(*run)) for run in runs], BUDGET)
    hints = space.draw(1, np.random.default_rng(seed))
    return find_best(space, Selection.at(trials, 0.95), hints, seed).leader


def optuna_tpe(noisy: Cost, seed: int) -> Point:
    def objective(trial: optuna.Trial) -> float:
        point = tuple(trial.suggest_int(str(axis), 0, size - 1) for axis, size in enumerate(SIZES))
        return mean_of_first(noisy, point)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, BUDGET // FIRST_RUNS)
    return tuple(study.best_params.values())


def scipy_evolution(noisy: Cost, seed: int) -> Point:
    per_parameter = 3
    found = differential_evolution(
        lambda x: mean_of_first(noisy, tuple(map(round, x))),
        [(0, size - 1) for size in SIZES],
        integrality=[True] * len(SIZES),
        popsize=per_parameter,
        maxiter=BUDGET // FIRST_RUNS // (per_parameter * len(SIZES)) - 1,
        tol=0,
        polish=False,
        seed=seed,
    )
    return tuple(map(round, found.x))


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    best = [0] * len(SIZES)
    # The stations are independent, so each can be settled alone.
    for axis, size in enumerate(SIZES):
        best[axis] = min(range(size), key=lambda k: cost((*best[:axis], k, *best[axis + 1 :])))
    for method in (ours, optuna_tpe, scipy_evolution):
        found = [method(lambda p, n, seed=seed: cost(p, seed, n), seed) for seed in SEEDS]
        excess = [cost(point) / cost(tuple(best)) - 1 for point in found]
        print(
            f"{method.__name__}: mean {np.mean(excess):.2%}, worst {max(excess):.2%} above the best"
        )


if __name__ == "__main__":
    main()
