"""What the user says about a replay: its title, its words, its colours and its attributes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.colors import is_color_like, to_hex

from flowmodel.analysis.flows.kinds import spelled_as
from flowmodel.engine.network import Network
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values
from flowmodel.views.animation.drawing.palette import KINDS
from flowmodel.views.animation.story.replay_script import Event

#: By attribute, the colour of each value. The first attribute is the one that a replay opens with.
Colorings = dict[str, dict[str, str]]

_LONGEST_TEXT = 120


def value_text(value: Any) -> str:
    """An attribute's value, as a replay shows it."""
    parts = value if isinstance(value, tuple | list) and value else [value]
    text = ", ".join(f"{v:.8g}" if isinstance(v, float | np.floating) else str(v) for v in parts)
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"


@dataclass(frozen=True)
class ReplayOptions:
    """The fields are as in ``Result.animate``."""

    title: str | None = None
    by: str | None = None
    colors: Mapping[Any, Any] | None = None
    attributes: str | Sequence[str] | None = None
    entity: str | Mapping[str, str] = "entity"
    exits: Mapping[str, str] | None = None

    def check(self, networks: Sequence[Network]) -> None:
        for argument, text in (("title", self.title), ("by", self.by)):
            if text is not None:
                values.text(f"animate: {argument}", text)
        for name in self.named:
            values.text("animate: each of attributes", name)
        if isinstance(self.entity, str):
            values.text("animate: entity", self.entity)
        else:
            _check_words("entity", self.entity, '{"walk-ins": "patient"}', "source", networks)
        if self.exits is not None:
            _check_words("exits", self.exits, '{"home": "went home"}', "exit", networks)
        if self.colors is not None:
            if self.by is None:
                raise ModelError("animate: colors needs by=, the attribute whose values they are.")
            given = values.mapping("animate: colors", self.colors, '{"critical": "red"}')
            for value, color in given.items():
                if not is_color_like(color):
                    where = f"animate: the colour of {listed([value])}"
                    raise values.refusal(where, 'a colour such as "red" or "#D55E00"', color)

    @property
    def named(self) -> list[str]:
        """The attributes that the user has asked to see."""
        given = [self.attributes] if isinstance(self.attributes, str) else self.attributes
        names = values.sequence("animate: attributes", () if given is None else given, True)
        return [*([self.by] if self.by else []), *names]

    def shown(self, known: Collection[str], read: Iterable[str]) -> set[str]:
        """The attributes that the file may hold. Any other may be personal, and is not needed."""
        found = {name: spelled_as(name, known) for name in self.named}
        if missing := [name for name, spelling in found.items() if spelling is None]:
            hint = f"Use one of {listed(sorted(known), 30)}." if known else "They have none."
            raise ModelError(f"animate: no entity has the attribute {listed(missing)}. {hint}")
        return {*read, *filter(None, found.values())}

    def noun(self, name: str) -> str:
        """What the entities from this Arrivals are called."""
        return self.entity if isinstance(self.entity, str) else self.entity.get(name, "entity")

    def colorings(self, events: Iterable[Event], run: Iterable[Mapping[str, Any]]) -> Colorings:
        """``run`` has the attributes of each entity of the whole run."""
        found: dict[str, set[str]] = defaultdict(set)
        for event in events:
            if event.action == "attribute":
                found[event.state].add(event.value)
        by = self.by and spelled_as(self.by, found)
        elsewhere = (value_text(each[by]) for each in run if by and by in each)
        return ({by: self._coloring(found.pop(by), elsewhere)} if by else {}) | {
            name: dict(zip(sorted(texts), KINDS, strict=False))
            for name, texts in found.items()
            if 1 < len(texts) <= len(KINDS)
        }

    def _coloring(self, texts: set[str], elsewhere: Iterable[str]) -> dict[str, str]:
        if self.colors is None:
            if len(texts) > len(KINDS):
                raise ModelError(
                    f'animate: by="{self.by}" has {len(texts):,} values, and {len(KINDS)} can be '
                    "told apart by colour. Pick out those that matter with colors={value: colour}."
                )
            return dict(zip(sorted(texts), KINDS, strict=False))
        given = {value_text(value): to_hex(color) for value, color in self.colors.items()}
        if given.keys().isdisjoint(chain(texts, elsewhere)):
            expected = f'values of "{self.by}", such as {listed(sorted(texts), 7)}'
            raise values.refusal("animate: the keys of colors", expected, list(self.colors))
        return given


def _check_words(
    argument: str, given: object, example: str, role: str, networks: Sequence[Network]
) -> None:
    names = {n: 0 for each in networks for n, node in each.components.items() if node.role == role}
    for name, text in values.mapping(f"animate: {argument}", given, example).items():
        if name not in names:
            raise values.refusal(
                f"animate: each key of {argument}", f"one of {listed(names)}", name
            )
        values.text(f'animate: {argument}["{name}"]', text)
