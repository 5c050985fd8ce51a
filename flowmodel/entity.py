"""The things that flow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from flowmodel.errors import listed


class HasNow(Protocol):
    now: float


class Surroundings(Protocol):
    """What an entity knows of its run."""

    @property
    def state(self) -> dict[Any, Any]: ...

    @property
    def clock(self) -> HasNow: ...

    def __getitem__(self, name: str) -> Any: ...

    def attribute_set(self, entity: Entity, name: str, old: Any) -> None: ...


class _Nowhere:
    def __init__(self, now: float) -> None:
        self.now, self.clock = now, self


class Entity:
    """A patient, car or part.

    A user's function may read and set attributes, as ``entity["kind"]``, and read the fields
    below. The others belong to the run.

    Attributes:
        id: Its number, from 1 in order of creation.
        created: When it was created.
        sim: The run that it is in, as in ``entity.sim["line"].count``.
        parent: The entity that it is a piece of, whose attributes it reads, or None.
    """

    __slots__ = (
        "attributes",
        "created",
        "entered",
        "gave_up",
        "id",
        "parts",
        "paused",
        "ready",
        "sim",
        "waited",
    )

    parent: Entity | None = None

    def __init__(self, number: int, sim: Surroundings) -> None:
        self.id = number
        self.sim = sim
        self.created = self.entered = self.ready = sim.clock.now
        # Its waiting in the visits that have ended, and in this one before it was ready.
        self.waited = self.paused = 0.0
        self.gave_up = 0
        self.attributes: dict[str, Any] | None = None
        self.parts: Sequence[Entity] | None = None

    @property
    def now(self) -> float:
        """The time in the run."""
        return self.sim.clock.now

    @property
    def members(self) -> list[Entity]:
        """The individuals in a batch, or this entity alone if it is not one."""
        if self.parts is None:
            return [self]
        return [member for part in self.parts for member in part.members]

    def __getitem__(self, name: str) -> Any:
        getattr(self.sim, "read", set()).add(name)
        attributes = self.attributes
        if attributes is not None and name in attributes:
            return attributes[name]
        if self.parts is not None:
            return self.parts[0][name]
        has = listed(attributes or ()) or "none"
        raise KeyError(f'entity {self.id} has no attribute "{name}" (it has {has})')

    def __setitem__(self, name: str, value: Any) -> None:
        for member in self.members:
            if member.attributes is None:
                member.attributes = {}
            old, member.attributes[name] = member.attributes.get(name, ...), value
            self.sim.attribute_set(member, name, old)

    def __contains__(self, name: str) -> bool:
        return name in (self.members[0].attributes or ())

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute that the entity may not have.

        Args:
            name: The attribute's name.
            default: What to give if it has none of that name.
        """
        getattr(self.sim, "read", set()).add(name)
        if self.parts is not None:
            return self.parts[0].get(name, default)
        return default if self.attributes is None else self.attributes.get(name, default)

    def __deepcopy__(self, memo: object) -> Entity:
        """A copy that is in no run, so that keeping one does not copy the whole run."""
        kept = Entity(self.id, _Nowhere(self.now))  # type: ignore[arg-type]
        kept.created, kept.attributes = self.created, dict(self.members[0].attributes or {})
        return kept

    def __repr__(self) -> str:
        return f"<entity {self.id}>"


def batch_of(parts: Sequence[Entity]) -> Entity:
    """One entity for these, which stands where the first of them does."""
    first = parts[0]
    batch = Entity(first.id, first.sim)
    batch.parts, batch.created, batch.entered = parts, first.created, first.entered
    batch.paused = first.paused
    return batch
