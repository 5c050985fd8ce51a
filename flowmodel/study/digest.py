"""What is kept of one replication. Its size does not grow with the length of the run."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from flowmodel.analysis.figures import Figures
from flowmodel.analysis.flow import NOT_SET
from flowmodel.analysis.stays import Floats, Stays
from flowmodel.components.arrivals import Arrivals
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.study import periods
from flowmodel.study.plan import Plan
from flowmodel.study.result import Result
from flowmodel.study.spread import Spread


@dataclass(frozen=True, slots=True)
class Detail:
    """What needs each stay in a place, so that ``record=False`` leaves it out."""

    residence: Spread
    wait: Spread
    totals: periods.PeriodTotals

    @classmethod
    def of(cls, stays: Stays, start: float, end: float, edges: Floats) -> Detail:
        done = stays.finished(start)
        spreads = Spread.of(done.residence, end), Spread.of(done.wait, end)
        return cls(*spreads, periods.PeriodTotals.of(stays, edges))


@dataclass(frozen=True, slots=True)
class Place:
    """The system, a component, a pool or a group; or one kind of entity there."""

    figures: Figures
    detail: Detail | None


@dataclass(frozen=True, slots=True)
class Digest:
    start: float
    end: float
    period: Fraction
    places: dict[str, Place]
    #: By place and attribute, and then by the attribute's value.
    splits: dict[tuple[str, str], dict[Any, Place]]
    measures: dict[str, float]

    @classmethod
    def of(cls, result: Result, plan: Plan) -> Digest:
        start, end = result.start, result.end
        period = plan.period or periods.round_period(end, periods.MOST_KEPT, result.time_unit)
        edges = periods.edges(period, start, end, fixed_end=plan.until is not None)

        def whole(name: str) -> Place:
            detail = Detail.of(result.stays(name), start, end, edges) if plan.record else None
            return Place(result[name], detail)

        absent = [by for by in plan.by if _absent_by_chance(by, result)]

        def split(name: str, by: str) -> dict[Any, Place]:
            kinds = {NOT_SET: result.stays(name)} if by in absent else result._split(name, by)
            return {
                kind: _part(stays, result[name], start, end, edges) for kind, stays in kinds.items()
            }

        return cls(
            start,
            end,
            period,
            places={name: whole(name) for name in result._names},
            splits={(name, by): split(name, by) for name in result._names for by in plan.by},
            measures={name: _measure(name, f, result) for name, f in plan.measures.items()},
        )

    def kind(self, name: str, by: str, kind: object) -> Place:
        """One kind's part of a place. A kind that never came has counts of 0."""
        if kind in self.splits[name, by]:
            return self.splits[name, by][kind]
        times, integers = np.empty(0), np.empty(0, int)
        nobody = Stays(integers, times, times, times, integers)
        edges = np.array([0, self.end], dtype=float)
        return _part(nobody, self.places[name].figures, self.start, self.end, edges)


def _absent_by_chance(attribute: str, result: Result) -> bool:
    """Whether entities came, but none from an Arrivals that gives this attribute."""
    if any(attribute in each for each in result._attributes.values()):
        return False
    sources = (node for node in result.model.components.values() if isinstance(node, Arrivals))
    declared = any(attribute in (source.attributes or ()) for source in sources)
    return declared and len(result.stays(SYSTEM)) > 0


def _part(stays: Stays, whole: Figures, start: float, end: float, edges: Floats) -> Place:
    figures = stays.figures(whole.name, whole.kind, start, end)
    return Place(figures, Detail.of(stays, start, end, edges))


def _measure(name: str, function: Callable[[Result], Any], result: Result) -> float:
    try:
        value = function(result)
    except Exception as error:
        raise ModelError(f'measures: "{name}" raised {type(error).__name__}: {error}') from error
    if not (values.is_number(value) or isinstance(value, bool | np.bool_)) or math.isinf(value):
        raise values.refusal(f'measures: "{name}"', "a finite number, True, False or NaN", value)
    return float(value)
