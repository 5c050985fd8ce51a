"""The findings as Markdown."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Sequence

from benchmarks.validation.queues import CUSTOMERS, RUNS
from benchmarks.validation.rows import ROUNDING, STRICT, Bar, Case, Estimate, Match, Rows

_HEADINGS = {
    Estimate: "| Figure | Expected | Measured | 95% interval | Result |\n|---|--:|--:|--:|---|",
    Bar: "| Figure | Required | Measured | Result |\n|---|---|---|---|",
    Match: "| Compared | How many | Largest difference | Result |\n|---|--:|--:|---|",
}
_ROW = re.compile(r"\| .* \| (pass|pass, outside 95%|\*\*FAIL\*\*) \|")


def rewritten(old: str, cases: Sequence[Case], case: Case, rows: Rows) -> str:
    """The page with these findings for one of its cases, and the old ones for the rest."""
    parts = [*re.split(r"\n\n(?=## )", old.strip()), section(case, rows)]
    by_heading = {part.partition("\n")[0]: part for part in parts}
    headings = (f"## {inspect.getdoc(each)}".partition("\n")[0] for each in cases)
    sections = "\n\n".join(filter(None, map(by_heading.get, headings)))
    return "\n\n".join(["# Validation", *_introduction(sections), sections]) + "\n"


def _introduction(sections: str) -> list[str]:
    rows = [line[2:-2].split(" | ") for line in sections.splitlines() if _ROW.fullmatch(line)]
    # Only an estimate has five cells, and it is random if the ends of its interval differ.
    random = [row for row in rows if len(row) == 5 and len(set(row[3].split(" to "))) == 2]
    passed = sum(row[-1].startswith("pass") for row in rows)
    paragraphs = [
        "`python -m benchmarks.validate` checks flowmodel against queueing theory, exact Markov "
        "chains and other simulators, and writes this page. Name some of the cases in "
        "[benchmarks/validation](../benchmarks/validation) to rewrite only those, or `quick` for "
        "all but the long searches and fits at the end. The tests run every case too, and hold "
        "this page to what they find.",
        f"**{passed} of {len(rows)} checks pass.** Of the {len(random)} "
        f"that are random estimates, the 95% interval misses the expected value in "
        f"{sum(row[-1] != 'pass' for row in random)}. A correct engine misses about "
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
