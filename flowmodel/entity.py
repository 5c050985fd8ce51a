"""The things that flow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from flowmodel.errors import listed


class HasNow(Protocol):
    now: float


class Entity:
    """A patient, car or part.

    A user's function may read ``id``, ``created``, ``now`` and ``members``, and read or set
    attributes as ``entity["kind"]``. The other fields belong to the run.
    """

    __slots__ = ("attributes", "clock", "created", "entered", "id", "parts", "ready", "waited")

    def __init__(self, number: int, clock: HasNow) -> None:
        self.id = number
        self.clock = clock
        self.created = self.entered = self.ready = clock.now
        self.waited = 0.0
        self.attributes: dict[str, Any] | None = None
        self.parts: Sequence[Entity] | None = None

    @property
    def now(self) -> float:
        """The time in the run."""
        return self.clock.now

    @property
    def members(self) -> list[Entity]:
        """The individuals in a batch, or this entity alone if it is not one."""
        if self.parts is None:
            return [self]
        return [member for part in self.parts for member in part.members]

    def __getitem__(self, name: str) -> Any:
        if self.parts is not None:
            return self.parts[0][name]
        if self.attributes is None or name not in self.attributes:
            has = listed(self.attributes or ()) or "none"
            raise KeyError(f'entity {self.id} has no attribute "{name}" (it has {has})')
        return self.attributes[name]

    def __setitem__(self, name: str, value: Any) -> None:
        for member in self.members:
            if member.attributes is None:
                member.attributes = {}
            member.attributes[name] = value

    def __contains__(self, name: str) -> bool:
        return name in (self.members[0].attributes or ())

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute, or ``default`` if the entity does not have it."""
        return (self.members[0].attributes or {}).get(name, default)

    def __repr__(self) -> str:
        return f"<entity {self.id}>"
