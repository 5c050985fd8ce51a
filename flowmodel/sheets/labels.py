"""Labels of periods, such as 6AM-7AM, 06:00-06:30 and 9 to 5pm."""

from __future__ import annotations

import re
from typing import Any

from flowmodel.inputs.tables.table import Column
from flowmodel.sheets.numbers import plain
from flowmodel.sheets.stamps import LONGEST_TEXT

_CLEAR_RANGE = re.compile(r"(.+?)(?: to | - |[–—~‒‐])(.+)", re.IGNORECASE)
#: A bare hyphen may also be part of a date, so it must come straight after a time or a number.
_HYPHEN_RANGE = re.compile(
    r"([\d.,]+|.*(?:\d[:h]\d\d|[ap]\.?m\.?|\d[ap]|noon|midnight))\s*-\s*((?:\d|noon|midn)[^-]*)",
    re.IGNORECASE,
)
_WITH_ZONE = re.compile(r".*\d(?:T\d\d:\d\d[\d:.]*| \d\d:\d\d:[\d.]+)-\d\d(?::?\d\d)?")
_HALF_LEFT_OUT = re.compile(r"([1-9]|1[0-2])(?:[:.](\d\d))?")
_WITH_HALF = re.compile(r"(\d\d?)(?:[:.](\d\d))?\s*([ap])\.?(?:m\.?)?", re.IGNORECASE)


def split_labels(column: Column) -> tuple[Column, Column | None]:
    """The starts and ends of a column of labels, or the column itself if it has starts only."""
    parts = column.read(_split)
    sizes = list(map(len, parts))
    usual = 2 if sizes.count(2) >= sizes.count(1) else 1
    for index, size in enumerate(sizes):
        if size != usual:
            like, example = (
                "a start and an end" if usual == 2 else "only a start",
                sizes.index(usual),
            )
            raise column.refusal(
                index,
                f"should have {like}, like {column.shown(example)} in {column.table.row(example)}. "
                "Write every period in one way, or delete the row.",
            )
    if usual == 1:
        return column, None
    starts, ends = zip(*parts, strict=True)
    return column.holding(starts), column.holding(ends)


def _split(cell: Any) -> tuple[Any, ...]:
    if not isinstance(cell, str) or len(cell) > LONGEST_TEXT:
        return (cell,)
    text = plain(cell)
    match = _CLEAR_RANGE.fullmatch(text)
    if match is None and not _WITH_ZONE.fullmatch(text):
        match = _HYPHEN_RANGE.fullmatch(text)
    if match is None:
        return (cell,)
    start, end = match[1].strip(), match[2].strip()
    return _with_half(start, end), end


def _with_half(start: str, end: str) -> str:
    """In 6-7AM and 11-1PM, the start is the last such time before the end."""
    first, last = _HALF_LEFT_OUT.fullmatch(start), _WITH_HALF.fullmatch(end)
    if not (first and last):
        return start
    same_half = (int(first[1]) % 12, first[2] or "00") < (int(last[1]) % 12, last[2] or "00")
    return start + ("AM" if (last[3] in "aA") == same_half else "PM")
