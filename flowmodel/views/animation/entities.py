"""The entities of an animation, with their attributes as text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from flowmodel.views.animation.looks import ENTITY_COLORS

_LONGEST_TEXT = 120


@dataclass(frozen=True)
class Entities:
    ids: list[int]
    created: list[float]
    #: By name, each entity's last value, or None.
    attributes: dict[str, list[str | None]]
    #: The values of each attribute that has few enough to colour by, the default first.
    kinds: dict[str, list[str]]

    @classmethod
    def of(
        cls, ids: Sequence[int], created: Any, known: Mapping[int, Mapping[str, Any]]
    ) -> Entities:
        each = [known.get(entity, {}) for entity in ids]
        names = dict.fromkeys(name for attributes in each for name in attributes)
        columns = {
            str(name): [_text(has[name]) if name in has else None for has in each] for name in names
        }
        found = {name: {t for t in column if t is not None} for name, column in columns.items()}
        kinds = {
            n: sorted(texts) for n, texts in found.items() if 1 < len(texts) <= len(ENTITY_COLORS)
        }
        return cls(list(ids), created[list(ids)].tolist(), columns, kinds)


def _text(value: object) -> str:
    text = f"{value:.8g}" if isinstance(value, float | np.floating) else str(value)
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"
