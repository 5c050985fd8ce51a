"""A model's runs held against a log of the real thing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from flowmodel.analysis import text
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.logs import agreement, steps
from flowmodel.analysis.logs.agreement import Check, Key
from flowmodel.analysis.logs.observed import ObservedFlow
from flowmodel.analysis.results import Printed, Printout
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values
from flowmodel.study.runner import Runner, RunTask

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from flowmodel.files import FilePath
    from flowmodel.study.replications import Replications

_FEWEST_RUNS = 10
#: Runs as long as a large log differ little, so no more are made again than have this many visits.
_MOST_VISITS = 1_000_000
#: A log ends at its last event, so runs to the round time after it are near enough.
_NEAR = 0.05


def validate(runs: Replications, log: ObservedFlow, jobs: int | None) -> Validation:
    """See ``Replications.validate``."""
    places = _checked_places(runs, log)
    (start, stop), until = log.arrival_window, runs.until or log.end
    if math.isclose(until, log.end, rel_tol=_NEAR) and runs.warmup < stop:
        start, shift = max(start, runs.warmup), 0.0
    elif math.isclose(until - runs.warmup, log.end - log.start, rel_tol=_NEAR):
        shift = runs.warmup - log.start
    else:
        raise ModelError(
            f"validate: the runs cover {runs.warmup:g} to {until:g} and the log {log.start:g} to "
            f"{log.end:g}, so their figures cannot be compared. Replicate with until=log.end, "
            "or for as long after a warm-up."
        )
    end, waits = min(log.end, until - shift), steps.knows_waits(log)
    observed = agreement.measured(steps.of_log(log), (start, stop), end, waits)

    def measure(run: SimulatedFlow) -> dict[Key, float]:
        window = start + shift, stop + shift
        return agreement.measured(steps.of_run(run, places), window, end + shift, waits)

    # A run's summary has no steps, so each is made again from its seed.
    plan = replace(runs.plan, record=True)
    n = min(runs.n, max(_FEWEST_RUNS, _MOST_VISITS // max(len(log.rows), 1)))
    with Runner(jobs, None).working(n, "Validating") as perform:
        simulated = list(perform(RunTask(None, runs.model, plan, i, measure) for i in range(n)))
    cautions = ["The log does not say when services began, so no wait was checked."] * (not waits)
    if runs.timescale.start and log.timescale.start:
        ours, theirs = runs.timescale.text(start + shift), log.timescale.text(start)
        cautions += [f"The runs from {ours} are held against the log from {theirs}."] * (
            ours != theirs
        )
    return Validation(agreement.checks(observed, simulated, runs.confidence), runs, n, cautions)


def _checked_places(runs: Replications, log: object) -> list[str]:
    if not isinstance(log, ObservedFlow):
        raise values.refusal("validate: log", "a log from read_observed", log)
    if runs.n < _FEWEST_RUNS:
        raise ModelError(
            f"validate needs at least {_FEWEST_RUNS} runs to know their spread; got {runs.n}. "
            "Use 30 or so."
        )
    ours, theirs = runs.timescale, log.timescale
    if ours.unit is not None and ours.seconds != theirs.seconds:
        raise ModelError(
            f'validate: the model\'s times are in "{ours.unit}" and the log\'s in "{theirs.unit}". '
            f'Read the log with time_unit="{ours.unit}".'
        )
    places = [name for name in log.names if name != SYSTEM]
    known = [*runs.model.components, *runs.model.groups]
    if missing := [name for name in places if name not in known]:
        raise ModelError(
            f"validate: the log has visits to {listed(missing)}, and the model has only "
            f"{listed(known)}. Give a Process or a group each name, or leave those rows out with "
            "where=."
        )
    return places


class Validation(Printed):
    """What ``Replications.validate`` found. Print it for the verdict and the figures.

    Runs and log are measured alike, on those who arrived while the log recorded arrivals. A wait
    is all the time from leaving one of the log's places to being served at the next. Against a
    log of many rows, only as many runs are used as have a million visits in all, and at least 10.

    Attributes:
        agrees: Whether every figure agrees. For a true model that is so with the ``confidence``
            of the runs, however many figures there are.
    """

    def __init__(
        self, checks: Sequence[Check], runs: Replications, n: int, cautions: list[str]
    ) -> None:
        self._checks, self._network, self._cautions = checks, runs.network, cautions
        self._n, self._confidence = n, runs.confidence
        self.agrees = all(check.agrees for check in checks)

    def __bool__(self) -> bool:
        return self.agrees

    def table(self) -> pd.DataFrame:
        """A row for each place and figure.

        It has the log's value as ``observed``, the runs' ``mean``, the range of single runs from
        ``low`` to ``high``, and whether the log ``agrees`` by lying in that range.
        """
        columns = ["observed", "mean", "low", "high", "agrees"]
        keys = [(check.place, check.figure) for check in self._checks]
        rows = [[getattr(check, column) for column in columns] for check in self._checks]
        index = pd.MultiIndex.from_tuples(keys, names=["component", "figure"])
        return pd.DataFrame(rows, index, columns)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Each figure of the log among those of the single runs, and the range that agrees.

        Args:
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.studies.log_among_runs import plot_validation

        return plot_validation(self._checks, self._network.timescale.unit, ax=ax)

    def report(self, path: FilePath, *, title: str | None = None, notes: Any = None) -> None:
        """Write the verdict, the plot and the table as one page that opens offline.

        Args:
            path: A file name that ends in .html.
            title: The page's heading.
            notes: Your own text and matplotlib figures, to show under the verdict.
        """
        from flowmodel.views.reports.validation import write_validation

        write_validation(path, title, notes, self.printout(), self._checks, self._network)

    def printout(self) -> Printout:
        total, differing = len(self._checks), sum(not check.agrees for check in self._checks)
        title = f"The model agrees with the log on all {total} figures"
        if differing:
            title = f"The model differs from the log on {differing} of {total} figures"
        rows = [["", "log", "mean\nof runs", "range of\nsingle runs", "agrees"]]
        for check in self._checks:
            span = f"{check.text(check.low)} to {check.text(check.high)}"
            shown = [check.text(check.observed), text.number(check.mean), span]
            rows.append([f"{check.place}: {check.words}", *shown, "yes" if check.agrees else "NO"])
        unit = self._network.timescale.unit
        remarks = [
            f"Times are in {unit}. " * bool(unit) + f"The ranges come from {self._n:,} runs, and "
            f"allow for the number of figures: a true model agrees on all of them about "
            f"{self._confidence:.0%} of the time.",
            "Agreement cannot prove a model right. If its inputs came from this log, arrivals and "
            "services agree by design, and the waits are the real test.",
        ]
        return Printout(title, rows, [*self._cautions, *remarks])
