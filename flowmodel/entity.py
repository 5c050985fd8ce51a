# cython: binding=True
# That lets help() and the manual see the signatures of the compiled methods.
"""The things that flow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from flowmodel._extensions import declared
from flowmodel.errors import ModelError, brief, listed

_UNSET = object()


class HasNow(Protocol):
    now: float


class Context:
    """What an entity knows of its run. It notes what a user's function looks at."""

    clock: Any
    #: The names of the attributes that have been read.
    attributes_read: set[str]
    #: Set as a function reads the run or the time; as it reads the time; as it uses ``rng``.
    looked: bool
    looked_at_time: bool
    drew: bool

    def __init__(self, clock: HasNow) -> None:
        self.clock, self.attributes_read = clock, set()
        self.looked = self.looked_at_time = self.drew = False

    @property
    def now(self) -> float:
        """The time in the run."""
        self.looked = self.looked_at_time = True
        now: float = self.clock.now
        return now

    def generator_of(self, entity: Any) -> np.random.Generator:
        raise ModelError(f"entity {entity.id} is a copy that is in no run, so it has no rng.")

    def attribute_set(self, entity: Any, name: str, old: Any) -> None:
        """Record that an attribute has changed. ``old`` is ``...`` if it had no value."""


class Entity:
    """A patient, car or part.

    A user's function may read and set attributes, as ``entity["kind"]``, and read the fields
    below. The others belong to the run.

    Attributes:
        id: Its number, from 1 in order of creation.
        created: When it was created.
        parent: The entity that it is a piece of, whose attributes it reads, or None.
    """

    id: int
    context: Context
    created: float
    #: When it came into the component that it is in, and when it was ready to leave that.
    entered: float
    ready: float
    #: Its waiting in the visits that have ended, and in this one before it was ready.
    waited: float
    paused: float
    attributes: dict[str, Any] | None
    parts: Sequence[Entity] | None
    parent: Entity | None
    #: The flags for its stay, if it gave up or balked and has not been served since.
    gave_up: int
    #: The number of its server, or 0.
    unit: int
    #: The line in which it waits at a fork, and its turn among all who wait there.
    line: Any
    turn: int
    #: What its component keeps for it, such as a job, and what the next one has booked for it.
    job: Any
    booked: Any
    #: Its step in a Shop.
    stop: Any
    #: The requests by which it has seized units.
    grants: list[Any] | None
    #: Its position in each itinerary, the member of each pool who last served it, and its ``rng``.
    memory: dict[Any, Any] | None
    __slots__ = declared()

    def __init__(self, number: int, context: Context, now: float) -> None:
        self.init_entity(number, context, now)

    def init_entity(self, number: int, context: Context, now: float) -> None:
        """Compiled, this is a direct call, which ``__init__`` is not."""
        self.id = number
        self.context = context
        self.created = self.entered = self.ready = now
        self.waited = self.paused = 0.0
        self.gave_up = self.unit = self.turn = 0
        self.attributes = self.parts = self.parent = None
        self.line = self.job = self.booked = self.stop = self.grants = self.memory = None

    def remember(self, key: object, value: object) -> None:
        member: Entity
        if self.parts is not None:
            for member in self.parts:
                member.remember(key, value)
        elif self.memory is None:
            self.memory = {key: value}
        else:
            self.memory[key] = value

    def recall(self, key: object) -> Any:
        """What it, or the first of a batch, was last told to remember, or else None."""
        first: Entity = self
        while first.parts is not None:
            first = first.parts[0]
        return None if first.memory is None else first.memory.get(key)

    @property
    def sim(self) -> Any:
        """The run that it is in, as in ``entity.sim["line"].count``."""
        self.context.looked = True
        return self.context

    @property
    def now(self) -> float:
        """The time in the run."""
        return self.context.now

    @property
    def rng(self) -> np.random.Generator:
        """Its own NumPy generator, which follows the run's seed."""
        self.context.drew = True
        return self.context.generator_of(self)

    @property
    def server(self) -> int | None:
        """The number of its server from 1, or None. In an ``order``, that of the one choosing."""
        chooser = self.sim.chooser
        return (self.unit if chooser is None else chooser.number) or None

    @property
    def step(self) -> int:
        """In a Shop, the number of its step, from 1."""
        return int(self._in_shop().index) + 1

    @property
    def step_time(self) -> float:
        """In a Shop, the mean time of its step."""
        return float(self._in_shop().mean_time(self))

    @property
    def work_left(self) -> float:
        """In a Shop, the sum of the mean times of this step and all later ones."""
        return float(self._in_shop().work_left(self))

    def _in_shop(self) -> Any:
        if self.stop is None:
            raise ModelError(f"entity {self.id} is not in a Shop, so it has no step.")
        return self.stop

    @property
    def members(self) -> list[Entity]:
        """The individuals in a batch, or this entity alone if it is not one."""
        if self.parts is None:
            return [self]
        return [member for part in self.parts for member in part.members]

    def __getitem__(self, name: str) -> Any:
        value = self.get(name, _UNSET)
        if value is _UNSET:
            has = listed(self.all_attributes() or ()) or "none"
            raise KeyError(f'entity {self.id} has no attribute "{name}" (it has {has})')
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        member: Entity
        for member in self.members:
            old = member.lookup(name, ...)
            if member.attributes is None:
                member.attributes = {}
            member.attributes[name] = value
            self.context.attribute_set(member, name, old)

    def __contains__(self, name: str) -> bool:
        return self.get(name, _UNSET) is not _UNSET

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute that the entity may not have.

        Args:
            name: The attribute's name.
            default: What to give if it has none of that name.
        """
        self.context.attributes_read.add(name)
        return self.lookup(name, default)

    def lookup(self, name: str, default: Any) -> Any:
        """As ``get``, for the run itself."""
        part: Entity
        if self.attributes is not None and name in self.attributes:
            return self.attributes[name]
        if self.parent is not None:
            return self.parent.lookup(name, default)
        if self.parts is None:
            return default
        part = self.parts[0]
        value = part.lookup(name, default)
        for part in self.parts:
            other = part.lookup(name, default)
            if other is not value and not _same(other, value):
                both = " and ".join(["none" if v is _UNSET else brief(v) for v in (value, other)])
                raise ModelError(
                    f'The members of the batch or load of entity {self.id} differ in "{name}": '
                    f'{both}. Keep them apart with by= or batch_by="{name}", put an Unbatch '
                    "first, or work the value out from entity.members."
                )
        return value

    def all_attributes(self) -> dict[str, Any] | None:
        """A copy of its attributes and those that it inherits. For a batch, its first member's."""
        first: Entity
        if self.parts is not None:
            first = self.parts[0]
            return first.all_attributes()
        inherited = None if self.parent is None else self.parent.all_attributes()
        if self.attributes is None:
            return inherited
        return self.attributes.copy() if inherited is None else inherited | self.attributes

    def __deepcopy__(self, memo: object) -> Entity:
        """A copy that is in no run, so that keeping one does not copy the whole run."""
        return _detached(self.id, self.created, self.context.clock.now, self.all_attributes())

    def __reduce__(self) -> tuple[Any, ...]:
        return _detached, (self.id, self.created, self.context.clock.now, self.all_attributes())

    def __repr__(self) -> str:
        return f"<entity {self.id}>"


class _Stopped:
    def __init__(self, now: float) -> None:
        self.now = now


def _detached(number: int, created: float, now: float, attributes: Any) -> Entity:
    entity = Entity(number, Context(_Stopped(now)), created)
    entity.attributes = attributes
    return entity


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    return bool(one == other or (one != one and other != other))  # NaN is the same as NaN.


def batch_of(parts: Sequence[Entity]) -> Entity:
    """One entity for these, which stands where the first of them does."""
    first: Entity = parts[0]
    batch = Entity(first.id, first.context, first.created)
    batch.parts, batch.entered, batch.paused = parts, first.entered, first.paused
    return batch
