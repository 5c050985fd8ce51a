"""The least shifts that meet a service level in every period."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel import limits
from flowmodel.analysis import periods, text
from flowmodel.analysis.interval import percent
from flowmodel.analysis.optimize.coverage import Coverage
from flowmodel.analysis.optimize.demand import Demand, Needs, Roster, Target
from flowmodel.analysis.optimize.levels import Levels, LevelSearch, Served, Unreachable
from flowmodel.analysis.plan import MOST_REPLICATIONS, Plan
from flowmodel.analysis.questions import check_place
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.staff import Shifts
from flowmodel.study.runner import Perform, Runner, Task
from flowmodel.study.simulation import check_length

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from flowmodel.study.model import Model

MOST_PERIODS = 1000
_PILOT_RUNS = 8
#: Numbers on duty that should be more than anybody needs, to be tried in turn.
_AMPLE = (100, 1000, 10_000)
#: The half-width that most periods' service levels should have, at 95%.
_PRECISION = 0.03


class FoundShifts(Shifts):
    """The ``Shifts`` that ``Model.find_shifts`` found, with how they did on fresh seeds."""

    _coverage: Coverage

    def __init__(self, shifts: Shifts, coverage: Coverage) -> None:
        super().__init__(shifts.levels, cycle=shifts.cycle, in_progress=shifts.in_progress)
        object.__setattr__(self, "_coverage", coverage)

    def table(self) -> pd.DataFrame:
        """A row for each period: the number ``on_duty``, the mean ``load``, and the
        ``service_level`` of its arrivals with the interval from ``low`` to ``high``.
        """
        return self._coverage.table()

    def plot(self, *, axes: Sequence[Axes] | None = None) -> tuple[Axes, Axes]:
        """The number on duty and the load, above each period's service level.

        Args:
            axes: Two axes to draw on, or None for a new figure.
        """
        from flowmodel.views.plots.shifts import plot_shifts

        return plot_shifts(self._coverage, axes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shifts) and self.settings() == other.settings()

    def __repr__(self) -> str:
        return repr(Shifts(**self.settings()))

    def __str__(self) -> str:
        return text.as_text(*self._coverage.printout())

    def _repr_html_(self) -> str:
        return text.as_html(*self._coverage.printout())


@dataclass(frozen=True)
class Staffed:
    """Runs of a model with other numbers on duty in one Process or Pool."""

    model: Model
    name: str
    plan: Plan
    cycle: float | None

    def __post_init__(self) -> None:
        if not hasattr(self.model[self.name], self._argument):
            label = self.model[self.name].label
            raise ModelError(f"find_shifts: {label} has no servers. Name a Process or Pool.")
        check_length(self.model, self.plan.until, self.plan.warmup)

    @property
    def _argument(self) -> str:
        return "size" if self.name in self.model.pools else "servers"

    @property
    def pauses(self) -> bool:
        present = getattr(self.model[self.name], self._argument)
        return isinstance(present, Shifts) and present.in_progress == "pause"

    def shifts(self, starts: Iterable[float], levels: Iterable[int]) -> Shifts:
        times = (int(start) if start == int(start) else float(start) for start in starts)
        return Shifts(
            dict(zip(times, map(int, levels), strict=True)),
            cycle=self.cycle,
            in_progress="pause" if self.pauses else "finish",
        )

    def run(
        self,
        perform: Perform,
        staff: int | Shifts,
        numbers: Iterable[int],
        read: Callable[..., Any],
    ) -> list[Any]:
        model = self.model.replace(self.name, **{self._argument: staff})
        scenario = f"{self.name}.{self._argument}={staff!r}"
        return list(perform(Task(scenario, model, self.plan, number, read) for number in numbers))


def find_shifts(
    staffed: Staffed,
    period: float,
    target: Target,
    share: float,
    bounds: tuple[int | Shifts, int | Shifts | None],
    n: int | None,
    runner: Runner,
) -> FoundShifts:
    """See ``Model.find_shifts``."""
    model, plan = staffed.model, staffed.plan
    check_place(target.component, model.network, plan)
    values.one_of("of", target.of, "wait", "residence")
    values.not_negative("within", target.within)
    if not (values.is_number(share) and 0 < share < 1):
        raise values.refusal("share", "between 0 and 1, such as 0.8", share)
    n = None if n is None else values.whole("n", n, 2, MOST_REPLICATIONS // 10)
    length = periods.as_fraction(period)
    roster = _roster(length, staffed.cycle, plan.until, plan.warmup)

    with runner.working(None, "Finding shifts") as perform:
        needs = _needs(staffed, perform, target)
        if roster and plan.until is not None:
            roster = replace(roster, until=plan.until)
            staffed, needs = _followed_up(staffed, needs, perform, target, plan.until)
        latest = max(
            run.end if staffed.pauses else run.jobs.entered.max(initial=0) for run in needs
        )
        roster = roster or _limited(Roster(length, int(latest / length) + 1, cyclic=False))
        demand = Demand.of(needs, roster, staffed.pauses)
        plenty = math.ceil(2 * max(run.peak for run in needs)) + 10

        def simulate(levels: Levels, numbers: Iterable[int]) -> list[Any]:
            shifts = staffed.shifts(roster.starts, levels)
            return staffed.run(perform, shifts, numbers, partial(roster.served, target))

        search = LevelSearch(
            lambda levels, numbers: simulate(levels, map(_unseen, numbers)),
            demand,
            share,
            _bounds(*bounds, roster, demand, plenty),
            roster.cyclic,
        )
        try:
            levels, n = search.find(n, _PRECISION / 1.96)
        except Unreachable as error:
            raise _out_of_reach(error.shares, share, staffed, roster, bounds[1]) from None
        fresh = Served.of(simulate(levels, range(n)))
    coverage = Coverage(
        staffed.name,
        roster,
        levels,
        demand.load,
        target,
        share,
        fresh.share,
        Coverage.half_widths(fresh, plan.confidence),
        n,
        plan.seed,
        plan.confidence,
        model.network.timescale,
    )
    return FoundShifts(staffed.shifts(roster.starts, levels), coverage)


def _unseen(number: int) -> int:
    """From the top of the seed's block, which leaves replications 0, 1, 2... for fresh runs."""
    return MOST_REPLICATIONS - 1 - number


def _roster(period: Fraction, cycle: Any, until: float | None, warmup: float) -> Roster | None:
    """None if only running the model can tell how many periods there are."""
    if cycle is None:
        if until is None:
            return None
        periods.check_count(until, period)
        return _limited(
            Roster(period, len(periods.edges(period, 0, until, whole=False)) - 1, False)
        )
    count = periods.as_fraction(values.positive("cycle", cycle)) / period
    if count.denominator != 1:
        raise values.refusal("cycle", f"a whole number of periods of {float(period):g}", cycle)
    if until is not None and until - warmup < cycle * (1 - 1e-9):
        expected = f"at least {warmup + cycle:g}, for one whole cycle after the warm-up"
        raise values.refusal("until", expected, until)
    return _limited(Roster(period, int(count), cyclic=True))


def _limited(roster: Roster) -> Roster:
    if roster.count > MOST_PERIODS:
        raise ModelError(
            f"find_shifts: that is {roster.count:,} periods, and the limit is {MOST_PERIODS:,}. "
            "Use a longer period, or a cycle such as a day."
        )
    return roster


def _needs(staffed: Staffed, perform: Perform, target: Target) -> list[Needs]:
    for ample in _AMPLE:
        read = partial(Needs.of, staffed.name, ample, target)
        needs: list[Needs] = staffed.run(perform, ample, map(_unseen, range(_PILOT_RUNS)), read)
        if max(run.peak for run in needs) < 0.9 * ample:
            break
    if all(math.isnan(run.size) for run in needs):
        raise ModelError(
            f"find_shifts: {staffed.model[staffed.name].label} had no work in {_PILOT_RUNS} runs. "
            "Check that entities reach it before until."
        )
    return needs


def _followed_up(
    staffed: Staffed, needs: list[Needs], perform: Perform, target: Target, until: float
) -> tuple[Staffed, list[Needs]]:
    """With runs long enough to settle what becomes of those who came before ``until``.

    At the end of a run the late are already misses, while the punctual who are still being served
    do not count yet. Stopping there would overstaff the last periods.
    """
    extra = 0.0
    # A run that is shorter than a stay cannot show how long a stay is.
    for _ in range(3):
        if (settling := float(np.mean([run.settling for run in needs]))) <= 1.2 * extra:
            break
        extra = settling
        staffed = replace(staffed, plan=replace(staffed.plan, until=until + extra))
        needs = _needs(staffed, perform, target)
    return staffed, needs


def _bounds(
    least: Any, most: Any, roster: Roster, demand: Demand, plenty: int
) -> tuple[Levels, Levels]:
    lowest = _each_period("least", least, roster)
    highest = np.maximum(lowest, plenty) if most is None else _each_period("most", most, roster)
    for period in np.flatnonzero(lowest > highest)[:1]:
        raise ModelError(
            f"find_shifts: from {roster.starts[period]:g}, least is {lowest[period]} and most is "
            f"{highest[period]}. Lower least, or raise most."
        )
    return np.clip(demand.fewest, lowest, highest), highest


def _each_period(where: str, given: Any, roster: Roster) -> Levels:
    """The level at the start of each period."""
    if not isinstance(given, Shifts):
        level = values.whole(where, given, int(where == "most"), limits.SERVERS, ", or Shifts")
        return np.full(roster.count, level)
    given.check(where)
    if given.highest_number is None:
        raise values.refusal(where, "Shifts with no unlimited level", given)
    levels, starts = np.full(roster.count, given.opening), roster.starts
    for time, following in given.changes():
        if time > starts[-1] * (1 + 1e-9):
            break
        levels[starts * (1 + 1e-9) >= time] = following
    return levels


def _out_of_reach(
    shares: Any, share: float, staffed: Staffed, roster: Roster, most: object
) -> ModelError:
    worst, missing = int(np.nanargmin(shares)), int((shares < share).sum())
    when = staffed.model.network.timescale.text(roster.starts[worst])
    why = "Entities are held up or lost elsewhere too: see to that first, or relax the target."
    if most is not None:
        why = "Raise most, or relax the target."
    return ModelError(
        f"find_shifts: even with {'plenty' if most is None else 'the most allowed'} on duty in "
        f"{staffed.model[staffed.name].label}, {missing:,} of the {roster.count:,} periods miss "
        f"{percent(share)}. The worst, from {when}, has {shares[worst]:.0%}. {why}"
    )
