"""The findings as Markdown."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Mapping

from benchmarks.validation.queues import CUSTOMERS, RUNS
from benchmarks.validation.rows import ROUNDING, STRICT, Bar, Case, Estimate, Match, Rows

_HEADINGS = {
    Estimate: "| Figure | Expected | Measured | 95% interval | Result |\n|---|--:|--:|--:|---|",
    Bar: "| Figure | Required | Measured | Result |\n|---|---|---|---|",
    Match: "| Compared | How many | Largest difference | Result |\n|---|--:|--:|---|",
}


def page(findings: Mapping[Case, Rows]) -> str:
    sections = [section(case, rows) for case, rows in findings.items()]
    every = [row for rows in findings.values() for row in rows]
    return "\n\n".join(["# Validation", *_introduction(every), *sections]) + "\n"


def _introduction(rows: Rows) -> list[str]:
    random = [row for row in rows if isinstance(row, Estimate) and row.sd > 0]
    paragraphs = [
        "`python -m benchmarks.validate` checks flowmodel against queueing theory, exact Markov "
        "chains and other simulators, and writes this page. The cases are in "
        "[benchmarks/validation](../benchmarks/validation), and the tests run them too.",
        f"**{sum(row.passed for row in rows)} of {len(rows)} checks pass.** Of the {len(random)} "
        f"that are random estimates, the 95% interval misses the expected value in "
        f"{sum(not row.covered for row in random)}. A correct engine misses about "
        f"{0.05 * len(random):.0f} on average, and misses come in clusters, since the rows of one "
        "table share their runs.",
        "## The criterion",
        f"An estimate passes if its {STRICT:.2%} interval, about twice as wide as the one shown, "
        "holds the expected value. By chance alone, a correct engine would then fail some row less "
        "than once in 100 choices of seeds. "
        f"Numbers that should be equal pass within {ROUNDING:g}. "
        "Each case's seed is its place on this page, from 1. Unless a case says otherwise, it has "
        f"{RUNS} replications, each of up to about {CUSTOMERS:,} entities after a warm-up.",
    ]
    return [textwrap.fill(text, 100, break_on_hyphens=False) for text in paragraphs]


def section(case: Case, rows: Rows) -> str:
    table = "\n".join([_HEADINGS[type(rows[0])], *map(_line, rows)])
    return f"## {inspect.getdoc(case)}\n\n{table}"


def _line(row: Estimate | Match | Bar) -> str:
    verdict = "pass" if row.passed else "**FAIL**"
    if isinstance(row, Bar):
        cells = [row.required, row.measured]
    elif isinstance(row, Match):
        cells = [f"{row.count:,}", f"{row.largest_difference:.0e}".replace("0e+00", "0")]
    else:
        digits = 4 if row.high - row.low < 0.1 else 3 if row.high - row.low < 0.5 else 2
        expected, mean, low, high = (
            f"{value:.{digits}f}" for value in (row.expected, row.mean, row.low, row.high)
        )
        cells = [expected, mean, f"{low} to {high}"]
        verdict += ", outside 95%" if row.passed and not row.covered else ""
    return f"| {' | '.join([row.label, *cells, verdict])} |"
