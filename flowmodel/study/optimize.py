"""The best of many choices for a model's arguments."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel.analysis.choosing.final import Final, Finalist
from flowmodel.analysis.choosing.search import find_best
from flowmodel.analysis.choosing.selection import FIRST_RUNS, Selection, Standing
from flowmodel.analysis.choosing.space import Point, Space
from flowmodel.analysis.choosing.trials import Trials
from flowmodel.analysis.choosing.tried import Tried, all_tried
from flowmodel.analysis.goals import Goal
from flowmodel.analysis.plan import MOST_REPLICATIONS, Plan
from flowmodel.analysis.run_summary import RunSummary
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.study.grid import Grid
from flowmodel.study.optimum import Optimum, Search
from flowmodel.study.replications import Replications
from flowmodel.study.runner import Perform, Runner, Task, keep
from flowmodel.study.simulation import check_length

if TYPE_CHECKING:
    from flowmodel.study.model import Model
    from flowmodel.study.result import Result

_FRESH_RUNS = 20
_LEAST_BUDGET = 20


def optimize(
    choices: Choices,
    goal: Goal,
    plan: Plan,
    runner: Runner,
    budget: int,
    n: int | None,
    tolerance: float,
) -> Optimum:
    """See ``Model.optimize``."""
    budget = values.whole("budget", budget, _LEAST_BUDGET, MOST_REPLICATIONS)
    n = min(_FRESH_RUNS, max(budget // 8, 3)) if n is None else values.whole("n", n, 2)
    if budget - 2 * n < 4 * FIRST_RUNS:
        expected = f"at least {2 * n + 4 * FIRST_RUNS:,}, since the last two choices take n each"
        raise values.refusal(f"With n={n:,}, budget", expected, budget)
    tolerance = values.not_negative("tolerance", tolerance)
    hints = choices.hints(plan.seed)
    check_length(choices.model_at(hints[0]), plan.until, plan.warmup)
    with runner.working(budget, "Optimizing") as perform:
        trials = Trials(partial(_simulate, perform, choices, goal, plan), budget - 2 * n)
        selection = Selection.at(trials, plan.confidence, tolerance)

        def search(standing: Standing) -> Search:
            tried = all_tried(trials, standing, goal, choices.labels, plan.confidence)
            return Search(choices.model, choices.grid, goal, plan, tried, choices.count, budget)

        try:
            found = search(find_best(choices.space, selection, hints, plan.seed))
            finalists = [_finalist(perform, found, each, n) for each in found.tried[:2]]
        except KeyboardInterrupt as stop:
            tried = list(trials.outcomes)
            keep(stop, Optimum(search(selection.standing(tried))) if tried else None)
            raise
    final = Final.of(goal, *finalists)
    if not final.best.meets(goal):
        warnings.warn(final.headline, RuntimeWarning, stacklevel=3)
    return Optimum(found, final)


class Choices:
    """The points of a grid that ``where`` allows, each by the numbers of its options."""

    def __init__(self, model: Model, given: object, where: Callable[[Any], object] | None) -> None:
        if where is not None and not callable(where):
            raise values.refusal("optimize: where", "a function of a choice", where)
        self.model, self.grid, self._where = model, Grid("optimize", "choices", given), where
        ordered = [all(map(values.is_number, o.values())) for o in self.grid.options.values()]
        self._labels = [
            sorted(options, key=options.__getitem__) if by_size else list(options)
            for options, by_size in zip(self.grid.options.values(), ordered, strict=True)
        ]
        self.space = Space([len(labels) for labels in self._labels], ordered, self._allowed)
        #: How many are allowed, if that is known.
        self.count = self.grid.size if where is None else None
        if self.space.points is not None:
            self.count = len(self.space.points)
        self._models: dict[Point, Model] = {}

    def labels(self, point: Point) -> tuple[Any, ...]:
        return tuple(labels[number] for labels, number in zip(self._labels, point, strict=True))

    def model_at(self, point: Point) -> Model:
        if point not in self._models:
            self._models[point] = self.grid.model_at(self.model, self.labels(point))
        return self._models[point]

    def hints(self, seed: int) -> list[Point]:
        """Where a search may start: at the model as it is, in the middle, or else anywhere."""
        middle = tuple(size // 2 for size in self.space.sizes)
        likely = filter(self.space.allowed, [tuple(self._present(middle)), middle])
        found = list(likely) or self.space.draw(1, np.random.default_rng(seed))
        if not found:
            among = "none" if self.count == 0 else "none that a random look found"
            raise ModelError(
                f"optimize: where allows {among} of the {self.grid.size:,} choices. Loosen it, "
                "or give the model itself a choice that it allows."
            )
        return found

    def _present(self, otherwise: Point) -> Iterator[int]:
        for axis, (parameter, options) in enumerate(self.grid.options.items()):
            name, _, argument = parameter.rpartition(".")
            now = getattr(self.model[name], argument, None)
            same = (i for i, label in enumerate(self._labels[axis]) if options[label] == now)
            yield next(same, otherwise[axis]) if values.is_number(now) else otherwise[axis]

    def _allowed(self, point: Point) -> bool:
        if self._where is None:
            return True
        choice = self.grid.choice(self.labels(point))
        try:
            allowed = self._where(choice)
        except Exception as error:
            raise ModelError(f"optimize: where raised {error!r} for {brief(choice)}.") from error
        if not isinstance(allowed, bool | np.bool_):
            raise values.refusal("optimize: what where gives", "True or False", allowed)
        return bool(allowed)


def _simulate(
    perform: Perform, choices: Choices, goal: Goal, plan: Plan, runs: Sequence[tuple[Point, int]]
) -> Iterator[list[float]]:
    read = partial(_scores, goal, replace(plan, by=()))
    # From the top of the seed's block, which leaves replications 0, 1, 2... for the fresh runs.
    return perform(
        [
            Task(
                choices.grid.name(choices.labels(point)),
                choices.model_at(point),
                plan,
                MOST_REPLICATIONS - 1 - number,
                read,
            )
            for point, number in runs
        ]
    )


def _scores(goal: Goal, plan: Plan, result: Result) -> list[float]:
    summary = RunSummary(result, plan)
    return goal.scores([question.answer(summary) for question in goal.questions])


def _finalist(perform: Perform, search: Search, tried: Tried, n: int) -> Finalist:
    for question, mean in zip(search.goal.questions, search.tried[0].means, strict=True):
        if np.isnan(mean):
            raise ModelError(
                f"optimize: {question} has no value in the runs of any choice. Check that the "
                "figure applies there, and that entities leave before until."
            )
    name, model = search.grid.name(tried.labels), search.grid.model_at(search.model, tried.labels)
    summaries = list(perform([Task(name, model, search.plan, number) for number in range(n)]))
    return Finalist(name, tried, Replications(model, search.plan, summaries))
