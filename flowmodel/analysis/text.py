"""A table for a terminal or a notebook. Neither needs pandas."""

from __future__ import annotations

import html
import math
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flowmodel.analysis.figures import Figures

WIDTH = 80
UNFINISHED = "unfinished at the end, whose time so far counts where it raises a figure"

HEADINGS = {
    "entered": "entered",
    "left": "left",
    "lost": "lost",
    "consumed": "consumed",
    "inside": "inside",
    "mean_residence": "mean\nresidence",
    "mean_wait": "mean\nwait",
    "mean_count": "mean\ncount",
    "max_count": "max\ncount",
    "utilization": "utili-\nzation",
    "oee": "oee",
    "blocked": "blocked",
    "reserved": "reserved",
    "down": "down",
    "setup": "setup",
    "mean_load": "mean\nload",
    "cost": "cost",
    "distance": "distance",
}
_SHARES = ("utilization", "oee", "blocked", "reserved", "down", "setup")
#: Columns that are shown only if some row has a value other than 0.
IF_ANY = ("lost", "consumed", "mean_load", "cost", "distance", *_SHARES)
#: The figures that are shown as percentages.
PERCENTAGES = (*_SHARES, "idle", "fill_rate", "on_time")
STOCK_FIGURES = ("mean_level", "mean_backlog", "fill_rate", "orders")


def joined(parts: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def number(value: float) -> str:
    """A count in full; any other number to about three figures; NaN as a dash."""
    if isinstance(value, int):
        return f"{value:,}"
    if math.isnan(value):
        return "-"
    if value == 0 or 100 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".") if abs(value) >= 1e-4 else f"{value:.0e}"


def cell(row: Figures, name: str) -> str:
    """One figure, as a table shows it."""
    value = getattr(row, name)
    if math.isnan(value):
        return "" if name in IF_ANY else "-"
    return f"{value:.1%}" if name in PERCENTAGES else number(value)


def figures_remark(label: str, cells: Mapping[str, str]) -> str:
    """A sentence for figures that have no column."""
    parts = (f"{name.replace('_', ' ')} {cell}" for name, cell in cells.items())
    return f"{label}: {', '.join(parts)}."


def gave_up_remark(reneged: str | None, balked: str | None) -> str:
    """From each count that is not 0."""
    parts = [reneged and f"{reneged} gave up waiting", balked and f"{balked} balked"]
    return f"Lost unserved: {' and '.join(filter(None, parts))}."


def is_worth_a_column(name: str, figures: Iterable[Figures]) -> bool:
    """Some are only if a row has a value other than 0 or, for ``oee``, than its utilization."""
    return name not in IF_ANY or any(
        (row.utilization - row.oee if name == "oee" else getattr(row, name)) > 1e-10
        for row in figures
    )


def figure_rows(figures: Sequence[Figures]) -> list[list[str]]:
    """A heading and a row of text for each set of figures."""
    shown = [name for name in HEADINGS if is_worth_a_column(name, figures)]
    heading = ["", *(HEADINGS[name] for name in shown)]
    return [heading, *([row.name, *(cell(row, name) for name in shown)] for row in figures)]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.combining(letter) > 0 for letter in text)


def as_text(title: str, rows: Sequence[Sequence[str]], remarks: Sequence[str] = ()) -> str:
    """The first row is the heading. Columns that do not fit the width go in a further table."""
    heading = [["", *cell.split("\n")][-2:] for cell in rows[0]]
    lines = [line for line in zip(*heading, strict=True) if any(line)]
    lines += [tuple(" ".join(cell.split()) for cell in row) for row in rows[1:]]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    parts: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if parts[-1] and widths[0] + sum(widths[c] + 2 for c in [*parts[-1], column]) > WIDTH:
            parts.append([])
        parts[-1].append(column)

    def row(line: Sequence[str], part: list[int]) -> str:
        cells = (" " * (widths[c] + 2 - _width(line[c])) + line[c] for c in part)
        return (line[0] + " " * (widths[0] - _width(line[0])) + "".join(cells)).rstrip()

    # A further table leaves out the rows that have nothing in it.
    tables = [
        "\n".join(row(line, part) for line in lines if any(line[c] for c in part)) for part in parts
    ]
    notes = "\n".join(textwrap.fill(remark, WIDTH) for remark in remarks)
    return "\n\n".join(filter(None, [textwrap.fill(title, WIDTH), *tables, notes]))


def as_html(title: str, rows: Sequence[Sequence[str]], remarks: Sequence[str] = ()) -> str:
    def cells(tag: str, row: Sequence[str]) -> str:
        return "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)

    heading = [cell.replace("-\n", "").replace("\n", " ") for cell in rows[0]]
    body = "".join(f"<tr>{cells('th', row[:1])}{cells('td', row[1:])}</tr>" for row in rows[1:])
    # The classes stop a notebook from reading a name such as $x$ as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{cells("p", [title] * bool(title))}'
        f"<table><thead><tr>{cells('th', heading)}</tr></thead><tbody>{body}</tbody></table>"
        f"{cells('p', remarks)}</div>"
    )
