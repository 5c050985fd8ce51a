"""What a component or pool tells the pictures about itself."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass

from flowmodel.inputs import values
from flowmodel.inputs.patterns import Pattern

#: The pictures that the replay can draw for ``icon=``.
ICONS = (
    "person",
    "nurse",
    "doctor",
    "worker",
    "car",
    "truck",
    "forklift",
    "cart",
    "box",
    "pallet",
    "part",
    "document",
    "phone",
    "bed",
    "desk",
    "machine",
    "oven",
    "tool",
)

#: A family of four, each with a skin tone, takes this many code points.
_LONGEST_EMOJI = 11


def check_icon(label: str, icon: object) -> None:
    if icon is not None and not (isinstance(icon, str) and (icon in ICONS or _is_emoji(icon))):
        raise values.refusal(f"{label}: icon", f"an emoji or one of {', '.join(ICONS)}", icon)


def _is_emoji(text: str) -> bool:
    """Emoji newer than Python's tables are unassigned in them, and a keycap ends in its frame."""
    kinds = {unicodedata.category(letter) for letter in text}
    is_picture = bool(kinds & {"So", "Cn", "Me"}) and not any(map(str.isalpha, text))
    return is_picture and len(text) <= _LONGEST_EMOJI


@dataclass(frozen=True)
class Timetable:
    """When a component creates entities."""

    pattern: Pattern
    until: float | None
    #: Whether each arrival is one entity.
    singly: bool


@dataclass(frozen=True)
class Look:
    #: The kind of box or line to draw, such as "queue", "process" or "path".
    shape: str
    #: What it is, such as "Queue of 20", and anything else that a reader should know.
    summary: str
    remark: str = ""
    icon: str | None = None
    #: Whether its line is served from the back.
    newest_first: bool = False
    timetable: Timetable | None = None


@dataclass(frozen=True)
class Motion:
    """How a component carries entities."""

    length: float
    speed: float
    spacing: float
    #: The time between moves, if they come in steps.
    step: float = 0.0
    #: Whether all riders stop when one does.
    rigid: bool = False
    #: Where it starts and ends, if the user said so.
    ends: tuple[complex, complex] | None = None

    @property
    def stepped(self) -> bool:
        return self.step > 0
