"""Every check, in the order of the page."""

from __future__ import annotations

from benchmarks.validation import against_ciw, conveyor, lines, operations, queues, sampling
from benchmarks.validation.rows import Case, Rows

#: A case's seed is its place here, from 1. Add new cases at the end, so that no seed changes.
CASES: tuple[Case, ...] = (
    queues.mm1,
    queues.mmc,
    queues.mmck,
    queues.mg1,
    queues.jackson,
    queues.littles_law,
    lines.blocking_lines,
    lines.stool_factory,
    against_ciw.against_ciw,
    sampling.rates,
    sampling.coverage,
    operations.priorities,
    operations.abandonment,
    operations.breakdowns,
    conveyor.conveyors,
)


def run(case: Case) -> Rows:
    return case(CASES.index(case) + 1)
