"""A comparison of every combination of some arguments."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

from flowmodel.analysis.plan import Plan
from flowmodel.errors import ModelError
from flowmodel.study.comparison import Comparison, replicate_each
from flowmodel.study.grid import Grid
from flowmodel.study.runner import Runner

if TYPE_CHECKING:
    from flowmodel.study.model import Model

MOST_POINTS = 10_000


def sweep(model: Model, given: object, n: int, plan: Plan, runner: Runner) -> Sweep:
    """See ``Model.sweep``."""
    grid = Grid("sweep", "grid", given)
    if grid.size > MOST_POINTS:
        raise ModelError(
            f"sweep: the grid has {grid.size:,} points, and the limit is {MOST_POINTS:,}. "
            "Use fewer values, or let model.optimize search them."
        )
    models = {grid.name(at): grid.model_at(model, at) for at in product(*grid.options.values())}
    return replicate_each(models, n, plan, runner, lambda runs: Sweep(runs, grid.options))


class Sweep(Comparison):
    """A comparison whose scenarios are the points of a grid. ``Model.sweep`` makes one.

    A scenario is named by its label for each parameter, as in ``sweep[3]`` or ``sweep[3, "busy"]``.

    Attributes:
        grid: The labels of each parameter's values.
        points: Each scenario's labels, by its name.
    """
