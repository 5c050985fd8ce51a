"""What a window keeps of all that came before it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.trace import CONSUME, GENERATE, LOSE, MOVE, RECEIVE, SPLIT, Note
from flowmodel.views.animation.elements import Element
from flowmodel.views.animation.window import Window

#: How far back the journey of an entity that is already inside goes.
VISITS_KEPT = 25


class Passage(NamedTuple):
    """An entity coming in, after ``took`` in the system, or going out, after ``took`` here."""

    entity: int
    time: float
    took: float


@dataclass
class Tally:
    """A component's counts as the window opens."""

    entered: int = 0
    left: int = 0
    lost: int = 0
    last_in: Passage | None = None
    last_out: Passage | None = None


class BeforeWindow:
    def __init__(self, rows: Rows, elements: Sequence[Element]) -> None:
        self._rows, self._elements = rows, elements
        entries = np.flatnonzero((rows["action"] == GENERATE) | (rows["action"] == RECEIVE))
        #: The rows that begin visits, by entity and then in order.
        self._entries = entries[np.argsort(rows["entity"][entries], kind="stable")]

    def tallies(self) -> list[Tally]:
        rows, entries = self._rows, self._entries
        created = np.full(int(rows["entity"].max(initial=0)) + 1, np.inf)
        np.minimum.at(created, rows["entity"], rows["time"])
        # Leaving an Arrivals or Entry has no row, so each visit is ended by the next one.
        goes_on = rows["entity"][entries[1:]] == rows["entity"][entries[:-1]]
        splits = np.array([element.kind == "split" for element in self._elements])
        goes_on &= ~splits[rows["component"][entries[:-1]]] | (
            rows["action"][entries[:-1]] == GENERATE
        )
        began, ended = entries[:-1][goes_on], entries[1:][goes_on]
        tallies = [Tally() for _ in self._elements]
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
        counts, latest = np.bincount(places), np.full(len(self._elements), -1)
        np.maximum.at(latest, places, order)
        lasts = np.flatnonzero(order == latest[places])
        return [(int(places[last]), int(counts[places[last]]), int(last)) for last in lasts]

    def carried_rows(self, parents: Mapping[int, int]) -> NDArray[np.intp]:
        """The numbers of the rows that tell the latest visits of the entities still inside."""
        rows, entries = self._rows, self._entries
        entities, numbers = rows["entity"].astype(np.intp), np.arange(len(rows))
        is_exit = np.array([element.kind == "exit" for element in self._elements])
        last_row = np.zeros(entities.max(initial=0) + 1, np.intp)
        np.maximum.at(last_row, entities, numbers)
        first_kept = np.zeros_like(last_row)
        surplus = entities[entries[VISITS_KEPT - 1 :]] == entities[entries[: 1 - VISITS_KEPT]]
        starts = entries[: 1 - VISITS_KEPT][surplus]
        np.maximum.at(first_kept, entities[starts], starts)
        is_gone = np.zeros(len(last_row), bool)
        ends = is_exit[rows["component"]] | np.isin(rows["action"], (LOSE, CONSUME))
        is_gone[entities[ends | ((rows["action"] == SPLIT) & (numbers == last_row[entities]))]] = (
            True
        )
        # A parent is inside while any piece is, and pieces are younger than their parents.
        for piece in sorted(parents, reverse=True):
            if piece < len(is_gone) and last_row[piece] and not is_gone[piece]:
                is_gone[parents[piece]] = False
        first_kept[is_gone] = len(rows)
        matters = (rows["action"] != MOVE) | (numbers == last_row[entities])
        return np.flatnonzero(matters & (numbers >= first_kept[entities]))


def split_notes(
    snapshot: Snapshot, window: Window, inside: set[int]
) -> tuple[list[Note], list[Note]]:
    """The notes before the window that still matter, and those in it."""
    earlier: dict[Hashable, Note] = {}
    later = []
    for number, note in enumerate(_with_times(snapshot.notes)):
        if note.time > window.end:
            break
        is_setting_up = note.row == 0 and note.time == snapshot.origin and not note.entity
        if note.time >= window.start and not is_setting_up:
            later.append(note)
        elif (subject := _subject(note, number, inside)) is not None:
            earlier.pop(subject, None)
            earlier[subject] = note
    window.check_size(len(later) / 2)
    return list(earlier.values()), later


def _subject(note: Note, number: int, inside: set[int]) -> Hashable:
    """Of the notes with one subject only the last matters, and of those with None, none."""
    if note.kind in ("member", "trip") and note.value[0] is not None:
        return note.component, note.kind, note.value[0]
    if not note.entity:
        return note.component, note.kind
    if note.entity in inside or note.kind in ("batch", "unbatch", "load"):
        return (note.entity, note.value[0]) if note.kind == "attribute" else number
    return None


def _with_times(notes: Iterable[Note]) -> Iterator[Note]:
    """Each note on a member gains its time serving and on duty so far."""
    latest: dict[tuple[str, int], tuple[float, str, float, float]] = {}
    for note in notes:
        if note.kind == "member":
            member = note.component, note.value[0]
            since, state, busy, duty = latest.get(member, (note.time, "", 0.0, 0.0))
            busy += (note.time - since) * (state == "serving")
            duty += (note.time - since) * (state != "off duty")
            latest[member] = note.time, note.value[1], busy, duty
            note = Note(*note[:-1], (*note.value, float(f"{busy:.5g}"), float(f"{duty:.5g}")))
        yield note
