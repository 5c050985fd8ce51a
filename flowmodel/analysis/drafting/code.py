"""Pieces of Python source. A user's text gets in only through ``repr``, by ``literal``."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

#: Of a piece on one line. It leaves room for the indents of the calls around it.
_WIDTH = 76


@dataclass
class Part:
    """An expression, and what a reader should know of it."""

    code: str
    notes: list[str] = field(default_factory=list)
    #: Of a duration, the most that every kind of entity can draw.
    longest: float = math.inf


def literal(value: Any) -> str:
    shown = repr(value)
    plain = isinstance(value, str) and '"' not in value
    return f'"{shown[1:-1]}"' if plain else shown


def number(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):.12g}"


def enclosed(opening: str, items: Iterable[str], closing: str) -> str:
    """On one line if that fits, or else with a line for each item."""
    items = list(items)
    inside = ", ".join(items)
    if "\n" not in inside and len(opening) + len(inside) <= _WIDTH:
        return f"{opening}{inside}{closing}"
    body = "".join(f"\n{item}," for item in items).replace("\n", "\n    ")
    return f"{opening}{body}\n{closing}"


def call(name: str, *arguments: str, **named: str | None) -> str:
    given = [f"{key}={value}" for key, value in named.items() if value is not None]
    return enclosed(f"fm.{name}(", [*arguments, *given], ")")


def mapping(items: Mapping[Any, str]) -> str:
    return enclosed("{", (f"{literal(key)}: {value}" for key, value in items.items()), "}")


def numbers(values: Iterable[float], digits: int = 3) -> str:
    lines = textwrap.wrap(", ".join(number(each, digits) for each in values), _WIDTH)
    return enclosed("[", ["\n".join(lines)], "]")


def shares(counts: Mapping[Any, int]) -> str:
    """The greatest first, with digits enough that none rounds to 0, and a sum of exactly 1."""
    ranked, total = sorted(counts, key=lambda key: -counts[key]), sum(counts.values())
    digits = max(
        3, len(str(total // min(filter(None, counts.values())))), len(str(len(ranked))) + 2
    )
    rounded = {key: round(counts[key] / total, digits) for key in ranked}
    rounded[ranked[0]] += 1 - sum(rounded.values())
    return mapping({key: number(share, 10) for key, share in rounded.items()})


def comment(notes: Iterable[str]) -> str:
    lines = (line for note in notes for line in textwrap.wrap(note, 90, subsequent_indent="  "))
    return "".join(f"# {line}\n" for line in lines)
