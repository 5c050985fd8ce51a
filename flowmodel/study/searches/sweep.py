"""A comparison of every combination of some arguments."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

from flowmodel.analysis.experiments.plan import Plan
from flowmodel.errors import ModelError
from flowmodel.study.comparison import Comparison, replicate_each
from flowmodel.study.runner import Runner
from flowmodel.study.searches.grid import Grid

if TYPE_CHECKING:
    from flowmodel.study.model import Model

MOST_POINTS = 10_000


def sweep(model: Model, given: object, n: int, plan: Plan, runner: Runner) -> Sweep:
    """See ``Model.sweep``."""
    grid = Grid(model, "sweep", "grid", given)
    if grid.size > MOST_POINTS:
        raise ModelError(
            f"sweep: the grid has {grid.size:,} points, and the limit is {MOST_POINTS:,}. "
            "Use fewer values, or let model.optimize search them."
        )
    points = {grid.name(point): point for point in product(*grid.options.values())}
    models = {name: grid.model_at(point) for name, point in points.items()}
    words = {name: grid.in_words(point) for name, point in points.items()}
    return replicate_each(models, n, plan, runner, lambda runs: Sweep(runs, grid.options, words))


class Sweep(Comparison):
    """A comparison whose scenarios are the points of a grid. ``Model.sweep`` makes one.

    A scenario is named by its label for each parameter, as in ``sweep[3]`` or ``sweep[3, "busy"]``.

    Attributes:
        grid: The labels of each parameter's values. A tuple of keys is named by what they
            share, such as "servers", or else joined by " & ".
        points: Each scenario's labels, by its name.
    """
