"""Every check, in the order of the page."""

from __future__ import annotations

from benchmarks.validation import (
    against_ciw,
    answers,
    conveyor,
    coverage,
    finding,
    from_logs,
    holding,
    lines,
    machines,
    operations,
    queues,
    sampling,
    what_helps,
)
from benchmarks.validation.rows import Case, Rows

#: Cases that take minutes.
SLOW: tuple[Case, ...] = (
    coverage.pooled_level,
    answers.cheapest_agents,
    answers.buffer_places,
    answers.many_choices,
    answers.flat_rate,
    answers.swinging_rate,
    answers.fits,
    finding.finding,
    answers.study_notebook,
)
#: Cases that take so long that the tests leave them out.
LONGEST: tuple[Case, ...] = (
    coverage.precision,
    what_helps.what_helps,
    finding.more_lines,
    from_logs.drafts,
    from_logs.verdicts,
    from_logs.large_log,
)

#: A case's seed is its place here, from 1. Rewrite the page for every case whose place changes.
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
    holding.preemption,
    holding.fork_join,
    holding.repairmen,
    holding.conwip,
    holding.reordering,
    machines.renewal,
    machines.tended_machines,
    machines.census_start,
    *SLOW,
    *LONGEST,
)


def run(case: Case) -> Rows:
    return case(CASES.index(case) + 1)
