"""Entities that have been split, and their pieces."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from flowmodel.entity import Entity

if TYPE_CHECKING:
    from flowmodel.engine.run import Run
    from flowmodel.engine.station import Station


class Piece(Entity):
    __slots__ = ("parent",)
    parent: Entity

    def __init__(self, number: int, parent: Entity) -> None:
        super().__init__(number, parent.sim)
        self.parent, first = parent, parent.members[0]
        if first.attributes is None:
            first.attributes = {}
        self.attributes = ChainMap({}, first.attributes)


@dataclass(eq=False)
class Family:
    parent: Entity
    #: Where it was split or, once a piece has come to one, its Join.
    station: Station[Any]
    #: The pieces that are in the system but not at the Join, and those that are.
    abroad: dict[Entity, None]
    gathered: list[Entity] = field(default_factory=list)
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
        pieces: list[Entity] = [Piece(next(run.ids), parent) for _ in range(number)]
        self.of[parent] = Family(parent, station, dict.fromkeys(pieces))
        self.pieces += number
        for piece in pieces:
            if first in run.progress:
                run.progress[piece] = run.progress[first].copy()
            if run.log.keep:
                run.log.parents[piece.id] = parent.id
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
