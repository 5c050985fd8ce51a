"""The shapes and text from which the page, the film and the diagram are all drawn.

A colour is a name in ``palette``, or a user's own as "#rrggbb".
"""

from __future__ import annotations

import textwrap
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from flowmodel.views.animation.drawing.geometry import Line, Rect
from flowmodel.views.plots.style import one_line

NAME_SIZE, SMALL_SIZE = 13, 11
#: How far apart lines of small text are.
SMALL_LINE = 15
#: The lowest scale at which text of 11 pixels still fits the boxes.
LEGIBLE = 0.75
#: A dash and a gap, in line widths.
DASHES = (2.6, 2)


@dataclass(frozen=True)
class Shape:
    """A line or, if it has a ``fill``, a polygon."""

    points: Line
    stroke: str | None = None
    fill: str | None = None
    width: float = 1
    dashed: bool = False

    def __post_init__(self) -> None:
        # A point on the x axis may have been written as a plain number.
        object.__setattr__(self, "points", list(map(complex, self.points)))


@dataclass(frozen=True)
class Label:
    """One line of text, centred on ``at``, that shrinks if it would be wider than ``room``."""

    text: str
    at: complex
    room: float
    size: float = SMALL_SIZE
    color: str = "muted"
    bold: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "at", complex(self.at))

    @property
    def rect(self) -> Rect:
        return Rect(self.at, complex(self.room, self.size + 2))


class Imprint(NamedTuple):
    """A sprite or an emoji, put somewhere."""

    sprite: str
    at: complex = 0j
    scale: float = 1
    color: str = "ink"
    text: str = ""


def text_width(text: str, size: float, bold: bool = False) -> float:
    """About the width of text in DejaVu Sans, which is as wide as common fonts get."""
    return size * (1.14 if bold else 1) * sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    if letter in "mwMW@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    if letter in " ijlftrI.,:;'!|()[]/-·":
        return 0.36
    return 0.72 if letter.isupper() or letter in "<>=+&#" else 0.63


def wrapped(text: str, letters: int, lines: int = 1) -> list[str]:
    """A user's text in so many lines. A cut is in the middle, since names differ at the ends."""
    shown = one_line(text)
    if any(unicodedata.east_asian_width(letter) in "WF" for letter in shown):
        letters = letters * 3 // 5
    parts = textwrap.wrap(shown, letters) or [""]
    if len(parts) <= lines:
        return parts
    rest, half = " ".join(parts[lines - 1 :]), letters // 2
    return [*parts[: lines - 1], f"{rest[: half - 1]}…{rest[-half:]}"]
