"""A page and its pieces. Text is escaped on its way in, and a ``body`` is HTML already."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import repeat
from pathlib import Path

from flowmodel.files import FilePath, replacing
from flowmodel.inputs import values

MOST_ROWS = 200

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LONG_WORD = re.compile(r"(\S{16})(?=\S{8})")


@dataclass(frozen=True)
class PageTable:
    """Each row starts with its name. ``left_out`` counts rows that there was no room for."""

    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    note: str = ""
    numeric: bool = True
    left_out: int = 0
    #: For each cell after a name, the share of its width that a bar fills.
    bars: Sequence[Sequence[float]] = ()


def check_path(where: str, path: object, *suffixes: str) -> None:
    if not (isinstance(path, str | os.PathLike) and Path(path).suffix.lower() in suffixes):
        shown = os.fspath(path) if isinstance(path, os.PathLike) else path
        raise values.refusal(f"{where}: path", f"a file name that ends in {suffixes[0]}", shown)


def write_page(path: FilePath, title: str | None, untitled: str, parts: Iterable[str]) -> None:
    """One page that needs no other file. The path and title are checked before any part is made."""
    check_path("report", path, ".html", ".htm")
    title = untitled if title is None else title
    values.text("report: title", title)
    css = files("flowmodel.views.reports").joinpath("page.css").read_text(encoding="utf-8")
    page = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<link rel="icon" href="data:,">\n'
        f"{text('title', title)}\n<style>\n{css}</style></head>\n"
        f"<body><main>{text('h1', title)}\n{''.join(parts)}</main></body></html>\n"
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def printable(words: str) -> str:
    """With each character that XML forbids spelled out, as in "\\x07"."""
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], words)


def escaped(words: str) -> str:
    """An interval never wraps at its ±."""
    return html.escape(printable(words)).replace(" ± ", "&nbsp;±&nbsp;")


def text(tag: str, words: str, css: str = "") -> str:
    return element(tag, [escaped(words)], css)


def element(tag: str, body: Iterable[str], css: str = "") -> str:
    opening = f'{tag} class="{css}"' if css else tag
    return f"<{opening}>{''.join(body)}</{tag}>"


def section(title: str, *body: str) -> str:
    """Nothing, if there is nothing to put in it."""
    return element("section", [text("h2", title), *body]) + "\n" if any(body) else ""


def folded(title: str, *body: str) -> str:
    """A section that opens on a click, and on paper."""
    heading = element("summary", [text("h2", title)])
    return element("details", [heading, *body]) + "\n" if any(body) else ""


def box(tone: str, headline: str, lines: Sequence[str], label: str = "") -> str:
    """A verdict and its reasons. The tone is "advice", "calm", "warning", "alarm" or "plain"."""
    top = text("p", label, "caption") + text("h3", headline) if label else text("h2", headline)
    return element("section", [top, bullets(lines)], f"box {tone}")


def bullets(lines: Sequence[str]) -> str:
    return element("ul", (text("li", line) for line in lines)) if lines else ""


def note(words: str) -> str:
    return text("p", words, "note") if words else ""


def _cell(tag: str, words: str, bar: float | None = None) -> str:
    """A very long word may break, so that it cannot push a table off the paper."""
    body = "<wbr>".join(map(escaped, filter(None, _LONG_WORD.split(words))))
    style = "" if bar is None else f' class="bar" style="--share:{max(0, bar):.1%}"'
    return f"<{tag}{style}>{body}</{tag}>"


def table(content: PageTable) -> str:
    if not content.rows:
        return ""
    heading = element("tr", (_cell("th", name) for name in content.heading))
    bars: Iterable[Iterable[float | None]] = content.bars or repeat(repeat(None))
    rows = (
        element("tr", [_cell("th", name), *map(_cell, repeat("td"), cells, shares)])
        for (name, *cells), shares in zip(content.rows[:MOST_ROWS], bars, strict=False)
    )
    parts = [element("thead", [heading]) if content.heading else "", element("tbody", rows)]
    whole = element("table", parts, "numbers" if content.numeric else "words")
    left_out = content.left_out + len(content.rows[MOST_ROWS:])
    more = f"{left_out:,} more rows are left out here; to_excel() has them all. " * bool(left_out)
    caption = text("p", content.caption, "caption") if content.caption else ""
    return element(
        "div", [caption, element("div", [whole], "scroll"), note(more + content.note)], "table"
    )
