"""What a window keeps of all that came before it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowmodel.records.log import Rows
from flowmodel.records.trace import GENERATE, LOSE, MOVE, RECEIVE
from flowmodel.views.animation.elements import Element

#: How far back the journey of an entity that is already inside goes.
VISITS_KEPT = 25


class Passage(NamedTuple):
    """An entity coming in, after ``took`` in the system, or going out, after ``took`` here."""

    entity: int
    time: float
    took: float


@dataclass
class Tally:
    """A component's or pool's state as the window opens."""

    entered: int = 0
    left: int = 0
    lost: int = 0
    last_in: Passage | None = None
    last_out: Passage | None = None
    #: By number, each server's or member's state and whom it is with.
    members: dict[int, tuple[str, int]] = field(default_factory=dict)
    sign: str = ""


def creation_times(rows: Rows) -> NDArray[np.float64]:
    """By entity id."""
    created = np.full(int(rows["entity"].max(initial=0)) + 1, np.inf)
    np.minimum.at(created, rows["entity"], rows["time"])
    return created


class BeforeWindow:
    def __init__(self, rows: Rows, places: Sequence[Element]) -> None:
        self._rows, self._places = rows, places
        entries = np.flatnonzero((rows["action"] == GENERATE) | (rows["action"] == RECEIVE))
        #: The rows that begin visits, by entity and then in order.
        self._entries = entries[np.argsort(rows["entity"][entries], kind="stable")]

    def tallies(self, created: NDArray[np.float64]) -> list[Tally]:
        rows, entries = self._rows, self._entries
        # Leaving an Arrivals or Entry has no row, so each visit is ended by the next one.
        goes_on = rows["entity"][entries[1:]] == rows["entity"][entries[:-1]]
        began, ended = entries[:-1][goes_on], entries[1:][goes_on]
        tallies = [Tally() for _ in self._places]
        lost = np.flatnonzero(rows["action"] == LOSE)
        for place, count, _ in self._by_place(lost, lost):
            tallies[place].lost = count
        for place, count, last in self._by_place(entries, entries):
            time, _, _, entity, _ = rows[entries[last]].item()
            tallies[place].entered = count
            tallies[place].last_in = Passage(entity, time, time - float(created[entity]))
        for place, count, last in self._by_place(began, ended):
            time, _, _, entity, _ = rows[ended[last]].item()
            tallies[place].left = count
            tallies[place].last_out = Passage(entity, time, time - float(rows["time"][began[last]]))
        return tallies

    def _by_place(self, chosen: Any, order: Any) -> list[tuple[int, int, int]]:
        """For each place with any chosen rows: how many, and which of them is last in order."""
        places = self._rows["component"][chosen].astype(np.intp)
        counts, latest = np.bincount(places), np.full(len(self._places), -1)
        np.maximum.at(latest, places, order)
        lasts = np.flatnonzero(order == latest[places])
        return [(int(places[last]), int(counts[places[last]]), int(last)) for last in lasts]

    def carried_rows(self) -> NDArray[np.intp]:
        """The numbers of the rows that tell the latest visits of the entities still inside."""
        rows, entries = self._rows, self._entries
        entities, numbers = rows["entity"].astype(np.intp), np.arange(len(rows))
        is_exit = np.array([place.kind == "exit" for place in self._places])
        last_row = np.zeros(entities.max(initial=0) + 1, np.intp)
        np.maximum.at(last_row, entities, numbers)
        first_kept = np.zeros_like(last_row)
        surplus = entities[entries[VISITS_KEPT - 1 :]] == entities[entries[: 1 - VISITS_KEPT]]
        starts = entries[: 1 - VISITS_KEPT][surplus]
        np.maximum.at(first_kept, entities[starts], starts)
        first_kept[entities[is_exit[rows["component"]] | (rows["action"] == LOSE)]] = len(rows)
        matters = (rows["action"] != MOVE) | (numbers == last_row[entities])
        return np.flatnonzero(matters & (numbers >= first_kept[entities]))
