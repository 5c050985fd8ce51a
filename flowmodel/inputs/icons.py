"""What ``icon=`` may be: the name of a picture that the replay draws, or an emoji."""

from __future__ import annotations

import unicodedata

from flowmodel.inputs import values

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


def check_icon(where: str, icon: object) -> None:
    if icon is not None and not (isinstance(icon, str) and (icon in ICONS or _is_emoji(icon))):
        raise values.refusal(where, f"an emoji or one of {', '.join(ICONS)}", icon)


def _is_emoji(text: str) -> bool:
    """Emoji newer than Python's tables are unassigned in them, and a keycap ends in its frame."""
    kinds = {unicodedata.category(letter) for letter in text}
    is_picture = bool(kinds & {"So", "Cn", "Me"}) and not any(map(str.isalpha, text))
    return is_picture and len(text) <= _LONGEST_EMOJI
