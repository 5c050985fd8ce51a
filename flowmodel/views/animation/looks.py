"""The shapes, text and colours from which the page, the film and the diagram are all drawn."""

from __future__ import annotations

import textwrap
import unicodedata
from dataclasses import dataclass

from flowmodel.views.animation.layout.geometry import Line, Rect
from flowmodel.views.plots.style import BLUE, GREEN, ORANGE, PINK, SKY, VERMILION, one_line

INK, MUTED, FAINT, ROAD = "#1C2733", "#55616E", "#AEB8C2", "#D5DCE3"

#: The colours of entities by the value of an attribute, each with that of the number on it.
ENTITY_COLORS = (
    (BLUE, "#FFFFFF"),
    (ORANGE, INK),
    (GREEN, "#FFFFFF"),
    (PINK, INK),
    (SKY, INK),
    (VERMILION, "#FFFFFF"),
    (INK, "#FFFFFF"),
)
UNMARKED = ("#77828E", "#FFFFFF")

ENTITY_RADIUS = 8.5
#: Riders that are closer together than this are drawn as one pile.
PILE_WIDTH = 2
NAME_SIZE, SMALL_SIZE = 13, 11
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
    color: str = MUTED
    bold: bool = False

    @property
    def rect(self) -> Rect:
        return Rect(self.at, complex(self.room, self.size + 2))


_SQUARE = Rect(0, 25 + 25j).outline(4)
_STOP_SIGN = [15 * 1j ** (n / 2 + 0.25) for n in range(8)]

#: What lies under an entity, or in its stead, by state. No two differ by colour alone.
GLYPHS: dict[str, list[Shape]] = {
    "serving": [Shape(_SQUARE, BLUE, "#CFE6F5", 2.4)],
    "blocked": [
        Shape(_STOP_SIGN, "#8F3F00", VERMILION),
        Shape([p * 0.72 for p in _STOP_SIGN], None, "#FFFFFF"),
    ],
    "reserved": [Shape(_SQUARE, BLUE, "#FFFFFF", 1.8, dashed=True)],
    "setup": [Shape([15, 15j, -15, -15j], "#9A6A00", "#FBE3AE", 1.6)],
    "down": [
        Shape(_SQUARE, INK, "#DADDE0", 1.4),
        Shape([-11 - 11j, 11 + 11j], INK, width=2.6),
        Shape([-11 + 11j, 11 - 11j], INK, width=2.6),
    ],
    "paused": [Shape([x - 10j, x + 10j], MUTED, width=3) for x in (-11.5, 11.5)],
    "idle": [Shape(_SQUARE, FAINT, "#FFFFFF", 1.2)],
    "off duty": [Shape([-6, 6], FAINT, width=2.4)],
}
# An entity that leaves at the instant when it is finished was never blocked.
GLYPHS["finished"] = GLYPHS["serving"]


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
