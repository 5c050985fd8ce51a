"""The figures of the system, a component, a group or a pool."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields

from flowmodel.analysis import text

NAN = math.nan


@dataclass(frozen=True)
class Figures:
    """The figures of the system, a component, a pool or a group, after the warm-up.

    One that does not apply is NaN. ``inside_at_start + entered == left + lost + consumed +
    inside``. Residence and wait are over those that left, each with its whole stay. The
    unfinished count too, with their time so far, whenever that raises the figure.

    Attributes:
        name: Whose figures these are.
        kind: Its class, such as "Queue", or "System" or "Group".
        inside_at_start: How many were there at the start, or at the end of the warm-up.
        entered: How many came in.
        left: How many went on.
        lost: How many were dropped from the model here. The system has also lost those who gave up
            or balked, unless a server or member of staff served them afterwards.
        consumed: How many became part of another entity.
        inside: How many were there at the end.
        reneged: How many gave up waiting. They are also in ``lost`` or ``left``.
        balked: How many would not join. They are also in ``lost`` or ``left``.
        throughput: ``left`` for each unit of time.
        mean_residence: The mean time from entering to leaving.
        max_residence: The longest such time.
        mean_wait: The mean part of that time spent neither being worked on nor travelling.
        mean_count: The number inside, averaged over time.
        max_count: The most inside for longer than an instant.
        utilization: The share of ``on_duty`` spent serving. It and the next five sum to 1.
        blocked: The share spent holding a finished entity that cannot leave.
        reserved: The share spent claimed by an entity that is on its way or waits for staff.
        down: The share spent broken down.
        setup: The share spent changing over.
        idle: The share spent free.
        on_duty: The time that all servers or members together were on duty, with ``overtime``.
        overtime: The part of that time which came after the end of a shift.
        failures: How many breakdowns there were.
        cost: ``on_duty`` and ``breaks`` at the ``cost=`` given. The system's is that of all parts.
        mean_level: The amount in a stock, averaged over time.
        mean_backlog: The waiting demand beyond that amount, averaged over time.
        fill_rate: The share of the demand for a stock that was on hand as it arose.
        orders: How many orders a stock placed.
        distance: How far all the members of a pool that moves went, or a Move took its entities.
        breaks: The time spent on breaks, which is paid and is not ``on_duty``.
        oee: The share of a Process's ``on_duty`` spent running jobs that it did not scrap.
        mean_load: How many entities a load held, in a Process with ``batch=``.
        on_time: With ``Model(due=...)``, the share that left the system by their due time. The
            lost, and the unfinished who are overdue, are late.
        mean_tardiness: The mean time by which they were late, which is 0 for those on time.
        max_tardiness: The longest such time.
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
    mean_level: float = NAN
    mean_backlog: float = NAN
    fill_rate: float = NAN
    orders: float = NAN
    distance: float = NAN
    breaks: float = NAN
    oee: float = NAN
    mean_load: float = NAN
    on_time: float = NAN
    mean_tardiness: float = NAN
    max_tardiness: float = NAN

    def _repr_html_(self) -> str:
        known = (name for name in FIGURE_NAMES if not math.isnan(getattr(self, name)))
        rows = [[name, text.cell(self, name)] for name in known]
        return text.as_html("", [[self.kind, self.name], *rows])


#: The numeric fields, in the order of a summary's columns.
FIGURE_NAMES = tuple(field.name for field in fields(Figures))[2:]
#: Those that need each entity's due time.
DUE_FIGURES = ("on_time", "mean_tardiness", "max_tardiness")


def mean(values: Iterable[float]) -> float:
    """Of those that are not NaN."""
    known = [value for value in values if not math.isnan(value)]
    return math.fsum(known) / len(known) if known else NAN


def ratio(amount: float, base: float) -> float:
    return float(amount / base) if base > 0 else NAN


def unflattered(done: float, finished: int, so_far: float, unfinished: int) -> float:
    """The mean time of the finished or, if that is higher, of them and the unfinished together."""
    together = ratio(done + so_far, finished + unfinished)
    return max(ratio(done, finished), together) if finished else together
