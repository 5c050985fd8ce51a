"""The search for the best of many choices for a model's arguments."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel.analysis.advice.decision import Searched
from flowmodel.analysis.advice.goals import Goal, answer, cost_question
from flowmodel.analysis.experiments.plan import MOST_REPLICATIONS, Plan, unseen
from flowmodel.analysis.experiments.run_summary import RunSummary
from flowmodel.analysis.optimize.scoreboard import Scoreboard
from flowmodel.analysis.optimize.search import find_best
from flowmodel.analysis.optimize.selection import FIRST_RUNS, Selection, Standing
from flowmodel.analysis.optimize.space import Space
from flowmodel.analysis.optimize.trials import Point, Trials
from flowmodel.analysis.text import joined
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.study.replications import Replications
from flowmodel.study.runner import STOPS, Runner, RunTask, keep
from flowmodel.study.searches.grid import Grid
from flowmodel.study.searches.optimum import Optimum
from flowmodel.study.simulation import check_length

if TYPE_CHECKING:
    from flowmodel.study.model import Model
    from flowmodel.study.result import Result

_FRESH_RUNS = 20
_LEAST_BUDGET = 20


def optimize(
    choices: SearchGrid,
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
    grid, hints = choices.grid, choices.hints(plan.seed)
    model_at = cache(lambda point: grid.model_at(choices.labels(point)))
    check_length(model_at(hints[0]), plan.until, plan.warmup)
    read = partial(_read, goal, replace(plan, by=()))

    with runner.working(budget, "Optimizing") as perform:

        def simulate(runs: Sequence[tuple[Point, int]]) -> Iterator[Any]:
            return perform(
                RunTask(choices.name(p), model_at(p), plan, unseen(i), read) for p, i in runs
            )

        trials = Trials(simulate, budget - 2 * n)
        selection = Selection.at(trials, plan.confidence, tolerance, goal.leeway)
        try:
            standing = find_best(choices.space, selection, hints, plan.seed)
            search, points = choices.searched(trials, standing, goal)
            board, finalists = search.board, dict[str, Replications]()
            _check_answered(goal, board)
            for name in list(points)[:2]:
                model = grid.model_at(points[name])
                runs = list(perform(RunTask(name, model, plan, number) for number in range(n)))
                finalists[name] = Replications(model, plan, runs)
                board.fresh[name] = np.array([_score(goal, plan, run) for run in runs])
        except STOPS as stop:
            so_far = None
            if trials.rows:
                standing = Standing(selection.board.ranked(sorted(trials.rows)), {})
                so_far = Optimum(grid, goal, plan, *choices.searched(trials, standing, goal), {})
            keep(stop, so_far)
            raise
    found = Optimum(grid, goal, plan, search, points, finalists)
    if not found.meets_limits:
        warnings.warn(found.printout().title, RuntimeWarning, stacklevel=3)
    return found


class SearchGrid:
    """The points of a grid that ``where`` allows, each by the numbers of its options."""

    def __init__(self, model: Model, given: object, where: Callable[[Any], object] | None) -> None:
        if where is not None and not callable(where):
            raise values.refusal("optimize: where", "a function of a choice", where)
        self.grid, self._where = Grid(model, "optimize", "choices", given), where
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

    def labels(self, point: Point) -> tuple[Any, ...]:
        return tuple(labels[number] for labels, number in zip(self._labels, point, strict=True))

    def name(self, point: Point) -> str:
        return self.grid.name(self.labels(point))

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

    def searched(
        self, trials: Trials, standing: Standing, goal: Goal
    ) -> tuple[Searched, dict[str, tuple[Any, ...]]]:
        """A search's runs by the name of each choice, and each one's labels, the best first."""
        count, runs = len(trials.rows), f"in {trials.spent:,} runs"
        tried = f"The search tried every choice, {count:,} in all, {runs}."
        if count != self.count:
            of = f"{self.count:,}" if self.count else f"up to {self.grid.size:,}"
            tried = f"The search tried {count:,} of {of} choices {runs}, so a better one may exist."
        board = Scoreboard({self.name(p): trials.rows[p] for p in standing.ranked}, goal.leeway)
        points = {self.name(point): self.labels(point) for point in standing.ranked}
        words = {name: joined(self.grid.in_words(labels)) for name, labels in points.items()}
        return Searched(board, words, tried, list(map(self.name, standing.open))), points

    def _present(self, otherwise: Point) -> Iterator[int]:
        for axis, options in enumerate(self.grid.options.values()):
            now = self.grid.present(self.grid.settings[axis][0])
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


def _read(goal: Goal, plan: Plan, result: Result) -> list[float]:
    return _score(goal, plan, RunSummary(result, plan))


def _score(goal: Goal, plan: Plan, run: RunSummary) -> list[float]:
    answers = [answer(question, run) for question in goal.questions]
    return goal.score(answers, run, answer(cost_question(plan), run))


def _check_answered(goal: Goal, board: Scoreboard[str]) -> None:
    means = np.array([goal.answers(board.mean(name)) for name in board.rows])
    for question, missing in zip(goal.questions, np.isnan(means).all(axis=0), strict=True):
        fix = "Check that the figure applies there, and that entities leave before until."
        if missing:
            raise ModelError(
                f"optimize: {question} has no value in the runs of any choice. "
                + ("Give a Process or Pool its cost=." if question.figure == "cost" else fix)
            )
