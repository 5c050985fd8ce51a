"""The figures of the system, a component, a group or a pool."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields

NAN = math.nan


@dataclass(frozen=True)
class Figures:
    """Figures over the time after the warm-up. One that does not apply is NaN.

    ``inside_at_start + entered == left + lost + consumed + inside``. Residence and wait are over
    those that left, each with its whole stay. ``utilization`` to ``idle`` are shares of
    ``on_duty``, the time that all servers or members were on duty, ``overtime`` included. The
    system's ``cost`` is that of all its parts.
    """

    name: str
    kind: str
    inside_at_start: int
    entered: int
    left: int
    lost: int
    inside: int
    reneged: int
    balked: int
    throughput: float
    mean_residence: float
    max_residence: float
    mean_wait: float
    mean_count: float
    max_count: int
    utilization: float = NAN
    blocked: float = NAN
    reserved: float = NAN
    down: float = NAN
    setup: float = NAN
    idle: float = NAN
    on_duty: float = NAN
    overtime: float = NAN
    failures: float = NAN
    cost: float = NAN
    consumed: int = 0


#: The numeric fields, in the order of a summary's columns.
FIGURE_NAMES = tuple(field.name for field in fields(Figures))[2:]


def mean(values: Iterable[float]) -> float:
    """Of those that are not NaN."""
    known = [value for value in values if not math.isnan(value)]
    return math.fsum(known) / len(known) if known else NAN


def ratio(amount: float, base: float) -> float:
    return float(amount / base) if base > 0 else NAN
