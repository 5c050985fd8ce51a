"""A comparison of every combination of some arguments."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from typing import TYPE_CHECKING, Any

from flowmodel.analysis.plan import Plan
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.study.comparison import Comparison, replicate_each
from flowmodel.study.runner import Runner

if TYPE_CHECKING:
    from flowmodel.study.model import Model

MOST_POINTS = 10_000

#: For each parameter, its values by label.
Grid = dict[str, dict[Any, Any]]


def sweep(model: Model, grid: object, n: int, plan: Plan, runner: Runner) -> Sweep:
    """See ``Model.sweep``."""
    given = values.mapping("sweep: grid", grid, '{"nurse.servers": [2, 3, 4]}')
    checked = {parameter: _labelled(parameter, options) for parameter, options in given.items()}
    if (size := math.prod(map(len, checked.values()))) > MOST_POINTS:
        raise ModelError(
            f"sweep: the grid has {size:,} points, and the limit is {MOST_POINTS:,}. "
            "Use fewer values."
        )
    points = {_name(checked, point): point for point in product(*checked.values())}
    models = {name: _model_at(model, checked, point) for name, point in points.items()}
    return Sweep(replicate_each(models, n, plan, runner), checked)


def _labelled(parameter: object, options: Any) -> dict[Any, Any]:
    if not (isinstance(parameter, str) and "." in parameter):
        expected = 'a component or pool and one of its arguments, such as "nurse.servers"'
        raise values.refusal("sweep: each key of grid", expected, parameter)
    where = f'sweep: "{parameter}"'
    if isinstance(options, Mapping):
        pairs = list(options.items())
    elif isinstance(options, Iterable) and not isinstance(options, str | set | frozenset):
        listed = options.tolist() if hasattr(options, "tolist") else options
        pairs = [(v if isinstance(v, str | int | float) else brief(v), v) for v in listed]
    else:
        pairs = []
    if not pairs:
        raise values.refusal(where, "a list of values, or a dict of them by label", options)
    labelled = dict(pairs)
    if len({str(label) for label in labelled}) < len(pairs):
        raise ModelError(
            f"{where}: some values are repeated or read the same; got {brief(options)}. "
            'Give each a label of its own, as in {"slow": ..., "fast": ...}.'
        )
    return labelled


def _name(grid: Grid, point: tuple[Any, ...]) -> str:
    return ", ".join(f"{parameter}={label}" for parameter, label in zip(grid, point, strict=True))


def _model_at(model: Model, grid: Grid, point: tuple[Any, ...]) -> Model:
    # One component's arguments change together, since some are valid only in combination.
    changes: dict[str, dict[str, Any]] = defaultdict(dict)
    for (parameter, options), label in zip(grid.items(), point, strict=True):
        name, _, argument = parameter.rpartition(".")
        changes[name][argument] = options[label]
    try:
        for name, arguments in changes.items():
            model = model.replace(name, **arguments)
    except ModelError as error:
        raise ModelError(f"sweep: at {_name(grid, point)}: {error}") from None
    return model


class Sweep(Comparison):
    """A comparison whose scenarios are the points of a grid. ``Model.sweep`` makes one.

    A scenario is named by its label for each parameter, as in ``sweep[3]`` or ``sweep[3, "busy"]``.
    """
