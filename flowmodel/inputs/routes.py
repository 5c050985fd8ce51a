"""Which link an entity takes (rule 7).

A route settles each entity on a lane: the links that it may take, and how to choose among the
open ones. Entities on one lane wait in one line.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, Protocol

from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.inputs.streams import Stream


@dataclass(frozen=True)
class Fork:
    """The links that a route chooses among."""

    where: str
    #: For each link, the next component and the target.
    links: tuple[tuple[str, str], ...]
    components: Collection[str]
    blocks: int = 0

    def named(self, name: object) -> list[int]:
        """The links that go by this name: as next component or, failing that, as target."""
        if not isinstance(name, str):
            return []
        by_next = [index for index, link in enumerate(self.links) if link[0] == name]
        return by_next or [index for index, link in enumerate(self.links) if link[1] == name]

    def index(self, name: object, where: str | None = None) -> int:
        found = self.named(name)
        if len(found) == 1:
            return found[0]
        choices = listed(self.links[index][0] for index in found or range(len(self.links)))
        problem = "names more than one link" if found else "is not a link"
        raise ModelError(f"{where or self.where}: {brief(name)} {problem}. Use one of {choices}.")


class Junction(Protocol):
    """A fork in a run."""

    fork: Fork
    stream: Stream
    #: The block of the latest arrival.
    block: int
    #: For each link, the lane that allows only that link.
    lanes: list[Lane]

    def is_open(self, index: int, entity: Entity) -> bool: ...

    def is_closed(self, index: int) -> bool:
        """Whether nobody is on duty for those who take a link."""

    def claims(self, component: str) -> Sized: ...


class Lane:
    """Takes the first open link."""

    def __init__(self, junction: Junction, indices: Sequence[int]) -> None:
        self.indices = indices
        self.is_open = junction.is_open
        #: For the junction to keep its own links in.
        self.links: Any = None

    def choose(self, entity: Entity) -> int | None:
        for index in self.indices:
            if self.is_open(index, entity):
                return index
        return None

    def allows(self, index: int) -> bool:
        """Whether one of its links may be taken now, if that is open."""
        return True

    def used(self, index: int, entity: Entity) -> None:
        """Called when an entity takes a link, whether it was sent or pulled."""


class _RotatingLane(Lane):
    def used(self, index: int, entity: Entity) -> None:
        after = self.indices.index(index) + 1
        self.indices = [*self.indices[after:], *self.indices[:after]]


class _ShortestLane(Lane):
    def __init__(self, junction: Junction, counted: list[list[str]]) -> None:
        super().__init__(junction, range(len(counted)))
        self._claims = [[junction.claims(name) for name in names] for names in counted]
        self._is_closed = junction.is_closed

    def choose(self, entity: Entity) -> int | None:
        by_length = sorted(self.indices, key=lambda index: sum(map(len, self._claims[index])))
        return next((n for n in by_length if self.allows(n) and self.is_open(n, entity)), None)

    def allows(self, index: int) -> bool:
        return not self._is_closed(index) or all(map(self._is_closed, self.indices))


Settle = Callable[[Entity], Lane]


class Route(values.Described, ABC):
    """Which link an entity takes: the type of every ``route=``.

    It is the base of ``RoundRobin``, ``Shares`` and the rest. For a rule of your own, give a
    function to ``Choose``. A link is named by the next component, or by the first one beyond it
    that is not a Path.
    """

    #: Whether the route must see each entity even where there is only one link.
    sees_every_entity = False
    #: Whether it may leave an entity more than one link to take.
    leaves_a_choice = True

    def check_route(self, where: str) -> None:
        """Refuse what is wrong whatever the links are."""

    def check_fork(self, fork: Fork) -> None:
        """Refuse what does not fit these links."""

    def fixed_shares(self, fork: Fork) -> list[float] | None:
        """The share that each link gets, if that is set and never changes."""
        return None

    @abstractmethod
    def settler(self, junction: Junction) -> Settle: ...


def check_route(where: str, route: object) -> None:
    if not isinstance(route, Route):
        raise values.refusal(where, "a route, such as RoundRobin() or Shares({...})", route)
    route.check_route(where)


def in_turn(junction: Junction, indices: Sequence[int]) -> Lane:
    return junction.lanes[indices[0]] if len(indices) == 1 else _RotatingLane(junction, indices)


def always(lane: Lane) -> Settle:
    return lambda entity: lane


@dataclass(frozen=True, repr=False)
class RoundRobin(Route):
    """The next open link after the one last used."""

    def settler(self, junction: Junction) -> Settle:
        return always(in_turn(junction, range(len(junction.fork.links))))


@dataclass(frozen=True, repr=False)
class FirstOpen(Route):
    """The first open link."""

    def settler(self, junction: Junction) -> Settle:
        return always(Lane(junction, range(len(junction.fork.links))))


@dataclass(frozen=True, repr=False)
class Shortest(Route):
    """The open link whose target holds or expects fewest, or the first of those on a tie.

    It passes over a link where nobody is on duty, unless that is so for all.

    Args:
        also: For a link, other components whose entities count too, such as ``{"lane 1": ["booth
            1"]}``.
    """

    also: Mapping[str, Sequence[str]] | None = None

    def check_fork(self, fork: Fork) -> None:
        self._counted(fork)

    def _counted(self, fork: Fork) -> list[list[str]]:
        counted = [[target] for _, target in fork.links]
        if self.also:
            values.mapping(f"{fork.where}: Shortest's also", self.also, '{"lane": ["booth"]}')
        for link, others in (self.also or {}).items():
            for name in others if isinstance(others, tuple) else [others]:
                if not isinstance(name, str) or name not in fork.components:
                    expected = f"one of {listed(fork.components)}"
                    raise values.refusal(f"{fork.where}: each name in also", expected, name)
                counted[fork.index(link)].append(name)
        return counted

    def settler(self, junction: Junction) -> Settle:
        return always(_ShortestLane(junction, self._counted(junction.fork)))


@dataclass(frozen=True, repr=False)
class Shares(Route):
    """A link by chance.

    Args:
        shares: The probability of each link, summing to 1: a dict by name, such as ``{"home": 0.7,
            "x-ray": 0.3}``, or a list in link order. On Arrivals with Counts or Rates it may be a
            list of those, one for each block.
    """

    shares: Mapping[str, float] | Sequence[float] | Sequence[Sequence[float] | Mapping[str, float]]
    leaves_a_choice = False

    @property
    def _per_block(self) -> bool:
        return isinstance(self.shares, tuple) and all(
            isinstance(row, tuple | Mapping) for row in self.shares
        )

    @property
    def _rows(self) -> Sequence[Any]:
        return tuple(self.shares) if self._per_block and self.shares else [self.shares]

    def check_route(self, where: str) -> None:
        for row in self._rows:
            if not isinstance(row, tuple | Mapping):
                raise values.refusal(f"{where}: Shares' argument", "a dict or a list", row)
            values.shares(where, row.values() if isinstance(row, Mapping) else row)

    def check_fork(self, fork: Fork) -> None:
        if self._per_block and len(self._rows) != fork.blocks:
            raise ModelError(
                f"{fork.where}: Shares has {len(self._rows)} rows for {fork.blocks} blocks. Give "
                "one row, or one per block of an Arrivals with Counts or Rates."
            )
        self._cumulative(fork)

    def fixed_shares(self, fork: Fork) -> list[float] | None:
        if self._per_block:
            return None
        row = self._rows[0]
        return (
            [row[name] for name in sorted(row, key=fork.index)]
            if isinstance(row, Mapping)
            else list(row)
        )

    def _cumulative(self, fork: Fork) -> list[list[float]]:
        rows = []
        for row in self._rows:
            indices = map(fork.index, row) if isinstance(row, Mapping) else range(len(row))
            shares = row.values() if isinstance(row, Mapping) else row
            by_link = sorted(zip(indices, shares, strict=True))
            if [index for index, _ in by_link] != list(range(len(fork.links))):
                raise ModelError(
                    f"{fork.where}: Shares needs one share for each link "
                    f"({listed(name for name, _ in fork.links)}), even if it is 0; "
                    f"got {brief(row)}."
                )
            rows.append(values.shares(fork.where, [share for _, share in by_link]))
        return rows

    def settler(self, junction: Junction) -> Settle:
        rows, lanes = self._cumulative(junction.fork), junction.lanes
        if len(junction.fork.links) == 1:
            return always(lanes[0])
        uniforms = junction.stream.transformed()
        return lambda entity: lanes[bisect_left(rows[junction.block % len(rows)], next(uniforms))]


class _StopLane(Lane):
    """A stop counts when its link is taken, so one that gives up first has yet to make it."""

    def __init__(self, junction: Junction, index: int, attribute: str) -> None:
        super().__init__(junction, (index,))
        self._attribute = attribute

    def used(self, index: int, entity: Entity) -> None:
        attribute = self._attribute
        stops = entity.lookup(attribute, ())
        made = _stops_made(entity.recall(attribute), stops) + 1
        entity.remember(attribute, (stops, made, tuple(stops)))


def _stops_made(position: Any, stops: Sequence[str]) -> int:
    """A new list goes on from the same position only if it begins with the stops already made."""
    if position is None:
        return 0
    made: int = position[1]
    return made if stops is position[0] or tuple(stops[:made]) == position[2][:made] else 0


def _lane_named(junction: Junction, lanes: Sequence[Lane]) -> Callable[[object, Entity], Lane]:
    known: dict[object, Lane] = {}

    def find(name: object, entity: Entity) -> Lane:
        if not isinstance(name, str) or name not in known:
            index = junction.fork.index(name, junction.stream.context(entity))
            known[name] = lanes[index]
        return known[name]

    return find


@dataclass(frozen=True, repr=False)
class Choose(Route):
    """The link that your own function names.

    Args:
        function: Called with the entity, it returns the name of a link.
    """

    function: Callable[[Entity], str]
    sees_every_entity, leaves_a_choice = True, False

    def check_route(self, where: str) -> None:
        values.function(f"{where}: Choose's argument", self.function)

    def settler(self, junction: Junction) -> Settle:
        find = _lane_named(junction, junction.lanes)
        return lambda entity: find(junction.stream.call(self.function, entity), entity)


@dataclass(frozen=True, repr=False)
class Itinerary(Route):
    """The next link in the entity's own list of stops.

    Args:
        attribute: The name of the attribute that holds the list of link names.
        then: The link to take after the last stop. Without one, running out is an error.
    """

    attribute: str
    then: str | None = None
    sees_every_entity, leaves_a_choice = True, False

    def check_route(self, where: str) -> None:
        values.text(f"{where}: Itinerary's attribute", self.attribute)

    def settler(self, junction: Junction) -> Settle:
        lanes = [_StopLane(junction, n, self.attribute) for n in range(len(junction.fork.links))]
        find, stream = _lane_named(junction, lanes), junction.stream

        def settle(entity: Entity) -> Lane:
            stops = entity.get(self.attribute)
            if not isinstance(stops, (tuple, list)):
                where = f'{stream.context(entity)}: the attribute "{self.attribute}"'
                raise values.refusal(where, "a list of link names", stops)
            done = _stops_made(entity.recall(self.attribute), stops)
            if done >= len(stops) and self.then is None:
                raise ModelError(
                    f"{stream.context(entity)}: the itinerary {brief(stops)} has no stop left. "
                    "End it with an Exit, or name one with then=."
                )
            return find(stops[done] if done < len(stops) else self.then, entity)

        return settle
