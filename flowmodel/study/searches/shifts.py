"""The least shifts that meet a service level in every period."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from flowmodel import limits
from flowmodel.analysis import periods
from flowmodel.analysis.optimize.demand import Demand, StaffPeriods
from flowmodel.analysis.optimize.levels import Levels, LevelSearch
from flowmodel.analysis.optimize.served import Unreachable
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.resolving import resolved
from flowmodel.inputs.staff import Shifts, Staffing
from flowmodel.study.runner import Runner
from flowmodel.study.searches.staffed import Found, Staffed


class FoundShifts(Found, Shifts):
    """The ``Shifts`` that ``Model.find_shifts`` found, with how they did on fresh seeds."""


def find_shifts(
    staffed: Staffed, period: Any, cycle: Any, least: Any, most: Any, runner: Runner
) -> FoundShifts:
    """See ``Model.find_shifts``."""
    length = periods.as_fraction(staffed.duration("period", period))
    cycle = staffed.duration("cycle", cycle)
    known = staffed.periods(length, cycle)
    least, most = resolved((least, most), staffed.model.network.timescale, where="find_shifts")

    with runner.working(None, "Finding shifts") as perform:
        over, demand = staffed.survey(perform, length, known)

        def shifts(levels: Iterable[int]) -> Shifts:
            times = (int(time) if time == int(time) else time for time in over.edges.tolist())
            each = dict(zip(times, map(int, levels), strict=False))
            return Shifts(each, cycle=cycle, in_progress=staffed.in_progress)

        trials, bounds = staffed.trials(perform, over, shifts), _bounds(least, most, over, demand)
        search = LevelSearch(trials, demand, staffed.target.share, bounds, over.cyclic)
        try:
            levels, n = search.find(staffed.n)
        except Unreachable as error:
            how, fix = "the most allowed on duty", "Raise most, or relax the target."
            if most is None:
                how = "plenty on duty"
                fix = (
                    "Entities are held up or lost elsewhere too: see to that, or relax the target."
                )
            raise staffed.out_of_reach(error.shares, over, how, fix) from None
        found = shifts(levels)
        return FoundShifts(found, staffed.coverage(perform, over, found, n, levels, demand))


def _bounds(least: Any, most: Any, over: StaffPeriods, demand: Demand) -> tuple[Levels, Levels]:
    lowest = _each_period("least", least, over)
    highest = (
        np.maximum(lowest, demand.plenty) if most is None else _each_period("most", most, over)
    )
    for period in np.flatnonzero(lowest > highest)[:1]:
        raise ModelError(
            f"find_shifts: from {over.edges[period]:g}, least is {lowest[period]} and most is "
            f"{highest[period]}. Lower least, or raise most."
        )
    fewest = np.append(max(demand.fewest[0], demand.opening), demand.fewest[1:])
    return np.clip(fewest, lowest, highest), highest


def _each_period(where: str, given: Any, over: StaffPeriods) -> Levels:
    """The level at the start of each period."""
    if not isinstance(given, Staffing):
        level = values.whole(where, given, int(where == "most"), limits.SERVERS, ", or Shifts")
        return np.full(over.count, level)
    given.check(where)
    if given.highest_number is None:
        raise values.refusal(where, "Shifts with no unlimited level", given)
    times, levels = np.array(given.steps(over.edges[-1])).T
    return np.asarray(levels[times.searchsorted(over.edges[:-1] * (1 + 1e-9), "right") - 1], int)
