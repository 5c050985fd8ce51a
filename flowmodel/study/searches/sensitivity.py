"""Finding out by experiment what helps most."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from flowmodel.analysis.advice.decision import checked_goal
from flowmodel.analysis.advice.sensitivity import ONE_MORE, ONE_SLOT, Effects, Variation
from flowmodel.analysis.experiments.plan import Plan
from flowmodel.errors import DeadlockError, ModelError
from flowmodel.files import FilePath
from flowmodel.inputs import values
from flowmodel.inputs.durations import scaled
from flowmodel.inputs.roster import Roster
from flowmodel.inputs.schedules import Slots
from flowmodel.inputs.staff import Shifts
from flowmodel.study.comparison import Comparison, replicate_each
from flowmodel.study.runner import Runner
from flowmodel.study.searches.roster import one_more
from flowmodel.study.showing import Pickled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from flowmodel.study.model import Model
    from flowmodel.study.replications import Replications

_TODAY = "as it is"
#: The arguments that are scaled, each with its name in the table.
_SCALED = {
    "pattern": "demand",
    "time": "time",
    "load": "loading time",
    "unload": "unloading time",
    "wrap_up": "wrap-up time",
    "transit": "transit time",
    "after": "release time",
    "lead_time": "lead time",
    "setup": "setup time",
    "failures": "repair time",
    "maintenance": "maintenance time",
    "speed": "speed",
}
#: The part that is a time, of an argument that is not one itself.
_TIME_IN = {"setup": "time", "failures": "repair", "maintenance": "time"}


class Sensitivity(Effects, Pickled):
    """What each small change to a model does. ``Model.sensitivity`` makes one.

    Attributes:
        best: The name of the component or pool of which one more helps most, or None if none
            clearly helps.
    """

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """A tornado: a bar for each change, the greatest help at the top.

        Args:
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.studies.tornado import plot_tornado

        return plot_tornado(self, ax)

    def report(self, path: FilePath, *, title: str | None = None, notes: Any = None) -> None:
        """Write one offline page with what helps most, the tornado and the table.

        Args:
            path: A file name that ends in .html.
            title: The heading of the page.
            notes: Your own text and figures, as in ``Result.report``.
        """
        from flowmodel.views.reports.sensitivity import write_sensitivity

        write_sensitivity(self, path, title, notes)


def sensitivity(
    model: Model, goal: Any, within: Any, change: float, n: int, plan: Plan, runner: Runner
) -> Sensitivity:
    """See ``Model.sensitivity``."""
    if not (values.is_number(change) and 0 < change < 1):
        raise values.refusal("change", "a share between 0 and 1, such as 0.1", change)
    if checked_goal(goal, within, [model.network], plan).limits:
        raise ModelError(
            "sensitivity: the goal is one figure, with no limits. Use optimize for those."
        )
    models, variations = {_TODAY: model}, {}
    for variation, argument, value in _variations(model, change, plan.until):
        variations[name := f"{variation.component}: {variation.change}"] = variation
        # Some changes make no model, as when a load would no longer fit.
        with suppress(ModelError):
            models[name] = model.replace(variation.component, **{argument: value})

    def gather(runs: dict[str, Replications]) -> Sensitivity:
        left_out = [name for name in variations if name not in models]
        return Sensitivity(Comparison(runs), variations, left_out, goal, within)

    while len(models) > 1:
        try:
            return replicate_each(models, n, plan, runner, gather)
        except (ModelError, DeadlockError) as error:
            # Others fail only in a run, as when a job would no longer fit in its shift.
            failed = getattr(error, "scenario", _TODAY)
            if failed == _TODAY:
                raise
            del models[failed]
    raise ModelError("sensitivity: the model has no servers, places, times or demand to change.")


def _variations(
    model: Model, change: float, until: float | None
) -> Iterator[tuple[Variation, str, Any]]:
    """Each with the argument that it changes, and that argument's new value."""
    for name in [*model.components, *model.pools, *model.stocks, *model.network.ways]:
        item = model[name]
        limit = (
            "size" if name in model.pools else "servers" if hasattr(item, "servers") else "capacity"
        )
        if (more := _one_more(getattr(item, limit, None), model, until)) is not None:
            yield Variation(name, ONE_MORE), limit, more
        if isinstance(gate := getattr(item, "gate", None), Slots):
            counts = {time: count and count + 1 for time, count in gate.counts.items()}
            yield Variation(name, ONE_SLOT), "gate", gate.with_fields(counts=counts)
        for argument, what in _SCALED.items():
            # A user's own component may mean anything by these names.
            if argument in item.arguments() and getattr(item, argument) not in (None, 0, ()):
                for by in (-change, change):
                    # Work on demand has no rate to scale.
                    with suppress(ModelError):
                        value = _scaled(getattr(item, argument), 1 + by, _TIME_IN.get(argument))
                        yield Variation(name, what, by), argument, value


def _one_more(limit: Any, model: Model, until: float | None) -> Any:
    """None if there is no limit. Closed hours stay closed."""
    if isinstance(limit, Roster):
        return one_more(limit, model.network.timescale, until)
    if isinstance(limit, Shifts):
        return limit.with_fields(levels={time: n and n + 1 for time, n in limit.levels.items()})
    return limit + 1 if values.is_number(limit) else None


def _scaled(value: Any, factor: float, part: str | None = None) -> Any:
    if isinstance(value, tuple):
        return [_scaled(each, factor, part) for each in value]
    if part:
        return value.with_fields(**{part: _scaled(getattr(value, part), factor)})
    if isinstance(value, Mapping):
        return {key: scaled(each, factor) for key, each in value.items()}
    return scaled(value, factor)
