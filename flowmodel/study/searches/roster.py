"""The cheapest roster, of the shifts that are allowed, that meets a service level."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile
from typing import Any

import numpy as np

from flowmodel.analysis import periods
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.optimize.cover import Cover, RosterSearch
from flowmodel.analysis.optimize.served import Unreachable
from flowmodel.analysis.optimize.trials import Point
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.on_demand import OnDemand
from flowmodel.inputs.patterns import Counts, Every, Rates
from flowmodel.inputs.resolving import resolved
from flowmodel.inputs.roster import Roster, Shift
from flowmodel.study.runner import Runner
from flowmodel.study.searches.staffed import Found, Staffed
from flowmodel.timescale import Timescale, dated

MOST_SHIFTS = 500


class FoundRoster(Found, Roster):
    """The ``Roster`` that ``Model.find_roster`` found, with how it did on fresh seeds.

    Print it for who works when. Its ``shifts`` are those that have any people.
    """


def find_roster(
    staffed: Staffed, shifts: Any, period: Any, cycle: Any, runner: Runner
) -> FoundRoster:
    """See ``Model.find_roster``."""
    timescale, allowed = staffed.model.network.timescale, _allowed(shifts)
    closed = getattr(staffed.present, "closed", ())
    template = Roster(allowed, cycle=cycle, closed=closed, in_progress=staffed.in_progress)
    template.check("find_roster")
    repeats = resolved(template, timescale, where="find_roster").cycle
    length = periods.as_fraction(staffed.duration("period", period))
    known = staffed.periods(length, _pooled_over(staffed, template, repeats, length))

    def roster(point: Point) -> Roster:
        each = zip(allowed, point, strict=True)
        return template.with_fields(shifts=[shift.with_fields(n=n) for shift, n in each if n])

    with runner.working(None, "Finding a roster") as perform:
        over, demand = staffed.survey(perform, length, known)
        if staffed.plan.until is None:
            # With too few staff the last entity might never leave.
            staffed.plan = replace(staffed.plan, until=demand.settled)
        # Whole cycles are paid for, so that a shift is no cheaper for running past the end.
        end = math.ceil(over.edges[-1] / repeats - 1e-9) * repeats if repeats else math.inf
        alone = [resolved(Roster([shift], cycle=cycle), timescale) for shift in allowed]
        paid = np.array([each.paid_time(0, end) for each in alone])
        cover = Cover([spans_on_duty(each, over.edges[-1]) for each in alone], over)
        if not cover.shares.any():
            raise ModelError("find_roster: none of the shifts is on duty before the run ends.")
        trials = staffed.trials(perform, over, roster)
        search = RosterSearch(trials, cover, paid, demand, staffed.target.share, over.cyclic)
        try:
            point, n = search.find(staffed.fewest(demand.plenty), demand.plenty, staffed.n)
        except Unreachable as error:
            fix = "See to what holds entities up elsewhere, or relax the target."
            if (cover.works[cover.period_of == np.nanargmin(error.shares)].sum(axis=1) == 0).any():
                fix = (
                    "No shift is on duty for some of that time: allow one that is, or move a break."
                )
            raise staffed.out_of_reach(error.shares, over, "plenty on every shift", fix) from None
        found = roster(point)
        coverage = staffed.coverage(perform, over, found, n, cover.shares @ point, demand)
    return FoundRoster(found, replace(coverage, shifts=found.shifts, paid=float(paid @ point)))


def spans_on_duty(roster: Roster, until: float) -> Floats:
    """A row of start and end for each stretch that somebody works without a break."""
    edges: list[float] = []
    for start, end, breaks in takewhile(lambda duty: duty.start < until, roster.duties()):
        edges += [start, *(t for at, length in breaks for t in (at, at + length)), end]
    return np.array(edges, dtype=float).reshape(-1, 2)


def one_more(roster: Roster, timescale: Timescale, until: float | None) -> Roster:
    """With a further person on just enough shifts to add about one whenever any is on duty."""
    cycle = resolved(roster, timescale).cycle
    end = until or (7 * cycle if cycle else math.inf)
    covered, shifts = np.zeros((0, 2)), []
    for shift in roster.shifts:
        alone = Roster([shift.with_fields(n=1)], cycle=roster.cycle)
        spans = spans_on_duty(resolved(alone, timescale), end)
        starts = np.maximum.outer(spans[:, 0], covered[:, 0])
        overlap = np.maximum(np.minimum.outer(spans[:, 1], covered[:, 1]) - starts, 0).sum()
        if adds := bool(shift.n and 2 * overlap <= np.diff(spans).sum()):
            covered = np.concatenate([covered, spans])
        shifts.append(shift.with_fields(n=shift.n + adds))
    return roster.with_fields(shifts=shifts)


def _allowed(shifts: Any) -> list[Shift]:
    example = 'a list of Shift, such as [Shift("08:00", "16:00"), Shift("12:00", "20:00")]'
    given = shifts.shifts if isinstance(shifts, Roster) else shifts
    listed = isinstance(given, list | tuple) and given
    if not (listed and all(isinstance(shift, Shift) for shift in given)):
        raise values.refusal("find_roster: shifts", example, shifts)
    if len(given) > MOST_SHIFTS:
        raise ModelError(
            f"find_roster: that is {len(given):,} shifts, and the limit is {MOST_SHIFTS:,}. "
            "Allow fewer starting times."
        )
    allowed: list[Shift] = []
    for shift in (each.with_fields(n=1) for each in given):
        allowed += [shift] * (shift not in allowed)
    return allowed


def _pooled_over(staffed: Staffed, roster: Roster, cycle: Any, period: Fraction) -> float | None:
    """The time after which both shifts and demand repeat, if the run is that long.

    Periods that far apart are judged together. To pool a busy Monday with a quiet Sunday would
    hide that it fails.
    """
    plan = staffed.plan
    if cycle is None or plan.until is None or any(dated(shift.start) for shift in roster.shifts):
        return None
    lengths = [period, periods.as_fraction(cycle)]
    for node in staffed.model.network.components.values():
        pattern = getattr(node, "pattern", None)
        if pattern is None:
            continue
        if not (node.endless and isinstance(pattern, Every | OnDemand | Rates | Counts)):
            return None
        if isinstance(pattern, Rates | Counts) and len(set(pattern.levels)) > 1:
            lengths.append(periods.as_fraction(math.fsum(pattern.block_lengths)))
    tops, bottoms = zip(*(length.as_integer_ratio() for length in lengths), strict=True)
    common = math.lcm(*tops) / math.gcd(*bottoms)
    return common if common * (1 - 1e-9) <= plan.until - plan.warmup else None
