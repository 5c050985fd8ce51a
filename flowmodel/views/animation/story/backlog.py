"""What a window takes from the run's records, and what it keeps of all that came before it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import FLAG_BITS, LOST
from flowmodel.records.trace import CONSUME, GENERATE, LOSE, MOVE, RECEIVE, SPLIT, Note
from flowmodel.views.animation.story.elements import Element
from flowmodel.views.animation.story.window import Window

#: How far back the journey of an entity that is already inside goes.
VISITS_KEPT = 25


class Facts:
    """The waits and losses that a replay tells of. They are the result's, so the two agree."""

    def __init__(self, snapshot: Snapshot, visits: Rows, window: Window, inside: Any) -> None:
        def needed(rows: Rows) -> Any:
            matters = ~(rows["left"] < window.start) | np.isin(rows["entity"], inside)
            return rows[(rows["ready"] <= window.end) & ~(rows["left"] == rows["ready"]) & matters]

        def causes(rows: Rows) -> dict[tuple[int, int, float], str]:
            each = rows[["entity", "code", "ready", "cause"]].tolist()
            return {
                (entity, code >> FLAG_BITS, max(start, snapshot.origin)): snapshot.causes[cause]
                for entity, code, start, cause in each
            }

        ended = needed(snapshot.waits)
        #: The cause of each wait by entity, place and start: before it is ready, and once it is.
        self.early_waits = causes(np.concatenate([ended, snapshot.open_waits]))
        self.ready_waits = causes(needed(visits))
        ends = ended[["entity", "code", "left"]].tolist()
        turns = [*self.early_waits, *((who, code >> FLAG_BITS, time) for who, code, time in ends)]
        #: The time, place and entity of each start and end of an early wait.
        self.turns = sorted({turn[::-1] for turn in turns if turn[2] <= window.end})
        self.lost = set(visits["entity"][visits["code"] & LOST > 0].tolist())
        self.slack, self.present = snapshot.slack_pieces, snapshot.present
        self.origin = snapshot.origin


def carried_rows(rows: Rows, elements: Sequence[Element], parents: Mapping[int, int]) -> Any:
    """Of the rows before a window, the numbers of those that bring in the entities still inside."""
    entities, numbers = rows["entity"].astype(np.intp), np.arange(len(rows))
    entries = np.flatnonzero(np.isin(rows["action"], (GENERATE, RECEIVE)))
    entries = entries[np.argsort(entities[entries], kind="stable")]
    last_row = np.zeros(entities.max(initial=0) + 1, np.intp)
    np.maximum.at(last_row, entities, numbers)
    first_kept = np.zeros_like(last_row)
    surplus = entities[entries[VISITS_KEPT - 1 :]] == entities[entries[: 1 - VISITS_KEPT]]
    starts = entries[: 1 - VISITS_KEPT][surplus]
    np.maximum.at(first_kept, entities[starts], starts)
    is_exit = np.array([element.kind == "exit" for element in elements])
    ends = is_exit[rows["component"]] | np.isin(rows["action"], (LOSE, CONSUME))
    is_gone = np.zeros(len(last_row), bool)
    is_gone[entities[ends | ((rows["action"] == SPLIT) & (numbers == last_row[entities]))]] = True
    # A parent is inside while any piece is, and pieces are younger than their parents.
    pieces = sorted(piece for piece in parents if piece < len(is_gone) and last_row[piece])
    for piece in reversed(pieces):
        is_gone[parents[piece]] &= is_gone[piece]
    # Its journey needs those of its pieces too.
    for piece in pieces:
        is_gone[piece] &= is_gone[parents[piece]]
    first_kept[is_gone] = len(rows)
    matters = (rows["action"] != MOVE) | (numbers == last_row[entities])
    return np.flatnonzero(matters & (numbers >= first_kept[entities]))


def split_notes(
    snapshot: Snapshot, window: Window, inside: set[int]
) -> tuple[list[Note], list[Note]]:
    """The notes before the window that still matter, and those in it."""
    earlier: dict[Hashable, Note] = {}
    later = []
    for number, note in enumerate(snapshot.notes):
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
