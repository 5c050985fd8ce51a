"""Entities that have been split, and their pieces."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from flowmodel.entity import Entity

if TYPE_CHECKING:
    from flowmodel.engine.run import Run
    from flowmodel.engine.station import Station


class _Inherited(ChainMap[str, Any]):
    """A piece's own attributes, in front of its parent's."""

    def __init__(self, parents: dict[str, Any]) -> None:
        self.maps = [{}, parents]

    def copy(self) -> Any:
        """As they are now, in a plain dict."""
        own: Any
        own, parents = self.maps
        return parents.copy() | own  # type: ignore[attr-defined]


class Piece(Entity):
    __slots__ = ("parent",)
    parent: Entity

    def __init__(self, number: int, parent: Entity, attributes: dict[str, Any]) -> None:
        Entity.__init__(self, number, parent.sim)
        self.parent, self.attributes = parent, _Inherited(attributes)  # type: ignore[assignment]


@dataclass(eq=False, slots=True)
class Family:
    parent: Entity
    #: Where it was split or, once a piece has come to one, its Join.
    station: Station[Any]
    #: The pieces that are in the system but not at the Join, and those that are.
    abroad: dict[Entity, None]
    gathered: list[Entity]
    #: Sends the parent on from the Join.
    reunite: Callable[[], None] | None = None


class Families:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.of: dict[Entity, Family] = {}
        #: How many pieces are in the system.
        self.pieces = 0

    def split(self, parent: Entity, station: Station[Any], number: int) -> list[Entity]:
        run, first = self._run, parent.members[0]
        if first.attributes is None:
            first.attributes = {}
        pieces: list[Entity] = []
        for _ in range(number):
            pieces.append(piece := Piece(next(run.ids), parent, first.attributes))
            if first in run.progress:
                run.progress[piece] = run.progress[first].copy()
            if run.log.keep:
                run.log.parents[piece.id] = parent.id
        self.of[parent] = Family(parent, station, dict.fromkeys(pieces), [])
        self.pieces += number
        return pieces

    def end(self, family: Family, last: Entity) -> None:
        """The parent is whole again, and has waited as long as its ``last`` piece has."""
        del self.of[family.parent]
        for member in family.parent.members:
            member.waited += last.waited

    def piece_left(self, piece: Entity, code: int) -> None:
        self.pieces -= 1
        family = self.of.get(piece.parent)  # type: ignore[arg-type]
        if family is None:
            return
        del family.abroad[piece]
        if family.abroad:
            return
        if family.reunite is not None:
            self._run.clock.soon(family.reunite)
        else:
            self.end(family, piece)
            self._run.retire(family.parent, code)
