"""What the searches for shifts and for a roster share: runs of a model with other staff."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from flowmodel.analysis import periods, text
from flowmodel.analysis.experiments.plan import MOST_REPLICATIONS, Plan, unseen
from flowmodel.analysis.experiments.questions import check_place
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.interval import percent
from flowmodel.analysis.optimize.coverage import Coverage
from flowmodel.analysis.optimize.demand import Demand, Pilot, ServiceTarget, StaffPeriods
from flowmodel.analysis.optimize.served import Served
from flowmodel.analysis.optimize.trials import Point, Trials
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.staff import InProgress, Staffing
from flowmodel.study.runner import Perform, RunTask
from flowmodel.study.simulation import check_length

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from flowmodel.study.model import Model

MOST_PERIODS = 1000
_PILOT_RUNS = 8
#: Numbers on duty that should be more than anybody needs, to be tried in turn.
_AMPLE = (100, 1000, 10_000)


class Found(Staffing):
    """Staff that a search found, with how they did on fresh seeds."""

    coverage: Coverage

    def __init__(self, staff: Staffing, coverage: Coverage) -> None:
        vars(self).update(vars(staff), _plain=staff, coverage=coverage)

    def table(self) -> pd.DataFrame:
        """A row for each period: the mean number ``on_duty``, the mean ``load``, and the
        ``service_level`` of its arrivals with the interval from ``low`` to ``high``.
        """
        return self.coverage.table()

    def plot(self, *, axes: Sequence[Axes] | None = None) -> tuple[Axes, Axes]:
        """The number on duty and the load, above each period's service level.

        Args:
            axes: Two axes to draw on, or None for a new figure.
        """
        from flowmodel.views.plots.studies.on_duty import plot_shifts

        return plot_shifts(self.coverage, axes)

    def with_fields(self, **changes: Any) -> Self:
        """With other people on duty, it is no longer what was found."""
        new = super().with_fields(**changes)
        same = all(getattr(new, n) == getattr(self, n) for n in changes if n != "cycle")
        return new if same else vars(self)["_plain"].with_fields(**new.arguments())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Staffing) and self.arguments() == other.arguments()

    def __repr__(self) -> str:
        return repr(vars(self)["_plain"])

    def __str__(self) -> str:
        return text.as_text(*self.coverage.printout())

    def _repr_html_(self) -> str:
        return text.as_html(*self.coverage.printout())


class Staffed:
    """A model in which one Process or Pool is to be staffed. ``method`` begins its messages."""

    def __init__(
        self, method: str, model: Model, name: str, plan: Plan, aim: tuple[Any, ...], n: Any
    ) -> None:
        self.method, self.model, self.name, self.plan = method, model, name, plan
        self._argument = "size" if name in model.pools else "servers"
        self.label: str = model[name].label
        if not hasattr(model[name], self._argument):
            raise ModelError(f"{method}: {self.label} has no servers. Name a Process or Pool.")
        check_length(model, plan.until, plan.warmup)
        target = ServiceTarget(*aim)
        check_place(target.component, model.network, plan)
        values.one_of("of", target.of, "wait", "residence")
        within = values.not_negative("within", self.duration("within", target.within))
        if not (values.is_number(target.share) and 0 < target.share < 1):
            raise values.refusal("share", "between 0 and 1, such as 0.8", target.share)
        self.target = replace(target, within=within)
        self.n = None if n is None else values.whole("n", n, 2, MOST_REPLICATIONS // 10)
        #: Its staff in the model as it is.
        self.present = getattr(model[name], self._argument)
        self.in_progress: InProgress = getattr(self.present, "in_progress", "finish")

    def duration(self, where: str, value: Any) -> Any:
        return self.model.network.timescale.duration(where, value)

    def periods(self, period: Fraction, cycle: Any) -> StaffPeriods | None:
        """Those of a cycle or of the whole run. None if only a run can tell how many they are."""
        until, warmup = self.plan.until, self.plan.warmup
        if cycle is None:
            if until is None:
                return None
            periods.check_count(until, period)
            return self._limited(period, len(periods.edges(period, 0, until, whole=False)) - 1)
        count = periods.as_fraction(values.positive("cycle", cycle)) / period
        if count.denominator != 1:
            raise values.refusal("cycle", f"a whole number of periods of {float(period):g}", cycle)
        if until is not None and until - warmup < cycle * (1 - 1e-9):
            expected = f"at least {warmup + cycle:g}, for one whole cycle after the warm-up"
            raise values.refusal("until", expected, until)
        return self._limited(period, int(count), cyclic=True)

    def survey(
        self, perform: Perform, period: Fraction, known: StaffPeriods | None
    ) -> tuple[StaffPeriods, Demand]:
        """What is needed when, from runs with ample staff.

        Later runs go on past ``until`` for long enough to settle what becomes of those who came
        before. At the end of a run the late are already misses, while the punctual may not count
        yet, so that stopping there would overstaff the last periods.
        """
        pilots, until, extra = self._pilots(perform), self.plan.until, 0.0
        # A run that is shorter than a stay cannot show how long a stay is.
        for _ in range(0 if until is None else 3):
            if (settling := float(np.mean([run.settling for run in pilots]))) <= 1.2 * extra:
                break
            extra = settling
            self.plan = replace(self.plan, until=(until or 0) + extra)
            pilots = self._pilots(perform)
        pauses = self.in_progress != "finish"
        latest = max(run.end if pauses else run.jobs.entered.max(initial=0) for run in pilots)
        found = known or self._limited(period, int(latest / period) + 1)
        return found, Demand.of(pilots, found, pauses)

    def trials(
        self,
        perform: Perform,
        over: StaffPeriods,
        staff: Callable[[Point], Staffing],
        seed: Callable[[int], int] = unseen,
    ) -> Trials:
        """Each run gives its rows of a ``Served``."""
        read = partial(over.served, self.target)

        def simulate(runs: Sequence[tuple[Point, int]]) -> Iterator[Any]:
            task = cache(lambda point: self._task(staff(point), read))
            return perform(replace(task(point), number=seed(number)) for point, number in runs)

        return Trials(simulate)

    def coverage(
        self,
        perform: Perform,
        over: StaffPeriods,
        staff: Staffing,
        n: int,
        on_duty: Any,
        demand: Demand,
    ) -> Coverage:
        """On replications 0, 1, 2..., which the search never saw."""
        fresh = Served(self.trials(perform, over, lambda _: staff, int).first((), n))
        timescale = self.model.network.timescale
        return Coverage(
            self.name, over, on_duty, demand.load, self.target, fresh, self.plan, timescale
        )

    def fewest(self, plenty: int) -> int:
        """The fewest that the model accepts, which is what its largest job takes."""
        for count in range(1, plenty):
            with suppress(ModelError):
                self._with(count)
                return count
        return plenty

    def out_of_reach(self, shares: Floats, over: StaffPeriods, most: str, fix: str) -> ModelError:
        worst, missing = int(np.nanargmin(shares)), int((shares < self.target.share).sum())
        when = self.model.network.timescale.text(over.edges[worst])
        return ModelError(
            f"{self.method}: even with {most} in {self.label}, {missing:,} of the {over.count:,} "
            f"periods miss {percent(self.target.share)}. The worst, from {when}, has "
            f"{shares[worst]:.0%}. {fix}"
        )

    def _with(self, staff: int | Staffing) -> Model:
        return self.model.replace(self.name, **{self._argument: staff})

    def _task(self, staff: int | Staffing, read: Callable[..., Any]) -> RunTask:
        return RunTask(
            f"{self.name}.{self._argument}={staff!r}", self._with(staff), self.plan, 0, read
        )

    def _pilots(self, perform: Perform) -> list[Pilot]:
        for ample in _AMPLE:
            task = self._task(ample, partial(Pilot.of, self.name, ample, self.target))
            pilots = list(perform(replace(task, number=unseen(i)) for i in range(_PILOT_RUNS)))
            if max(run.peak for run in pilots) < 0.9 * ample:
                break
        if all(math.isnan(run.size) for run in pilots):
            raise ModelError(
                f"{self.method}: {self.label} had no work in {_PILOT_RUNS} runs. "
                "Check that entities reach it before until."
            )
        return pilots

    def _limited(self, period: Fraction, count: int, cyclic: bool = False) -> StaffPeriods:
        if count > MOST_PERIODS:
            raise ModelError(
                f"{self.method}: that is {count:,} periods, and the limit is {MOST_PERIODS:,}. "
                "Use a longer period, or a cycle such as a day."
            )
        return StaffPeriods(period, count, cyclic, self.plan.until or math.inf)
