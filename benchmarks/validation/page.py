"""The findings as Markdown: a line of a table for each exact check, and sections for the rest."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Sequence

from benchmarks.validation.rows import ROUNDING, STRICT, Bar, Case, Estimate, Match, Rows

_EXACT = f"""## Exact answers

An estimate passes if its {STRICT:.2%} interval holds the expected value. Numbers that should be
equal pass within {ROUNDING:g}. Each line shows the figure that is most standard errors off,
with its 95% interval.

| Model | Against | Pass | Furthest figure | Expected | Measured |
|---|---|--:|---|--:|--:|"""


def rewritten(old: str, cases: Sequence[Case], case: Case, rows: Rows) -> str:
    """The page with these findings for one of its cases, and the old ones for the rest."""
    pieces = [*old.splitlines(), *re.split(r"\n\n(?=## )", old.strip()), entry(case, rows)]
    lines, sections = [], []
    for each in cases:
        for found, opening in ((lines, _opening(each)), (sections, f"## {_title(each)}\n\n")):
            found += [piece for piece in pieces if piece.startswith(opening)][-1:]
    body = "\n\n".join(["\n".join([_EXACT, *lines]), *sections])
    failing = sum("**FAIL**" in line for line in body.splitlines())
    introduction = (
        "`python -m benchmarks.validate` writes this page and prints every figure; name a case to "
        "redo it alone. [benchmarks/validation](../benchmarks/validation) describes each model. "
        + (f"**Checks that fail: {failing}.**" if failing else "**Every check passes.**")
    )
    return f"# Validation\n\n{textwrap.fill(introduction, 100, break_on_hyphens=False)}\n\n{body}\n"


def _title(case: Case) -> str:
    return str(inspect.getdoc(case)).partition("\n")[0]


def _opening(case: Case) -> str:
    return f"| {_title(case).replace(': ', ' | ')} |"


def entry(case: Case, rows: Rows) -> str:
    if isinstance(rows[0], Bar):
        heading = "| Figure | Required | Measured |\n|---|---|---|"
        return "\n".join([f"## {inspect.getdoc(case)}\n", heading, *map(line, rows)])
    furthest = max(rows, key=lambda row: (not row.passed, row.distance))
    return f"{_opening(case)} {sum(row.passed for row in rows)}/{len(rows)} {line(furthest)}"


def line(row: Estimate | Match | Bar) -> str:
    if isinstance(row, Bar):
        cells = [row.required, row.measured]
    elif isinstance(row, Match):
        cells = [
            f"{row.count:,} equal",
            f"within {row.largest_difference:.0e}".replace("0e+00", "0"),
        ]
    else:
        half = (row.high - row.low) / 2
        digits = 4 if half < 0.01 else 3 if half < 0.1 else 2
        cells = [f"{row.expected:.{digits}f}", f"{row.mean:.{digits}f}±{half:.{digits}f}"]
    return f"| {' | '.join([row.label, *cells])}{'' if row.passed else ' **FAIL**'} |"
