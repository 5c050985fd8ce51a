"""All that the page and the film know of a run."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel.errors import ModelError
from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.trace import ACTIONS, GENERATE, MOVE, Note
from flowmodel.views.animation.before_window import BeforeWindow, Tally, creation_times
from flowmodel.views.animation.elements import Element, describe
from flowmodel.views.animation.entities import Entities
from flowmodel.views.animation.events import Narrator, Story
from flowmodel.views.animation.looks import GLYPHS
from flowmodel.views.animation.motion import gaps
from flowmodel.views.animation.rerun import traced
from flowmodel.views.animation.schedule import Block, blocks
from flowmodel.views.animation.window import MOST_ROWS, Window

if TYPE_CHECKING:
    from flowmodel.analysis.simulated import SimulatedFlow


@dataclass(frozen=True)
class Replay:
    window: Window
    places: list[Element]
    story: Story
    #: How many events come before the window, to bring in the entities that are already inside.
    first: int
    opening: list[Tally]
    entities: Entities
    #: By the number of each Arrivals.
    blocks: dict[int, list[Block]]

    @property
    def server_states(self) -> list[str]:
        """Those that a legend should explain."""
        states = {event.value[1] for event in self.story.events if event.action == "member"}
        states |= {state for tally in self.opening for state, _ in tally.members.values()}
        return [state for state in GLYPHS if state in states]


def make_replay(result: SimulatedFlow, window: Window) -> Replay:
    snapshot, places = traced(result, window), describe(result.network)
    assert snapshot.trace is not None
    rows = snapshot.trace.packed
    rows = rows[: bisect_right(rows["time"], window.end)]
    first = bisect_left(rows["time"], window.start)
    window.check_size(len(rows) - first)

    past, created = BeforeWindow(rows[:first], places), creation_times(rows)
    opening, carried = past.tallies(created), past.carried_rows()
    _check_backlog(window, len(carried), len(rows) - first)
    inside = set(rows["entity"][carried].tolist())
    earlier, later = _notes(snapshot, window, inside, opening)

    narrator = Narrator(places, [*earlier, *later])
    values = np.where(rows["action"] == MOVE, rows["position"], gaps(rows, places))
    _narrate(narrator, rows, values, carried, earlier)
    story, prologue = narrator.story, len(narrator.story.events)
    story.told, story.stops = [], []
    _narrate(narrator, rows, values, np.arange(first, len(rows)), later)

    ids = sorted(inside.union(rows["entity"][first:].tolist()))
    schedules = {
        number: blocks(timetable, snapshot.origin, window, _created_in(rows, number))
        for number, node in enumerate(result.network.components.values())
        if (timetable := node.look.timetable)
    }
    entities = Entities.of(ids, created, snapshot.attributes)
    return Replay(window, places, story, prologue, opening, entities, schedules)


def _check_backlog(window: Window, carried: int, rows: int) -> None:
    if carried > MOST_ROWS / 2:
        raise ModelError(
            f"animate: so many entities are inside at {window.start:,.10g} that it takes "
            f"{carried:,} events to bring them in, and the limit is {MOST_ROWS // 2:,}. "
            "Choose an earlier start= and end=."
        )
    window.check_size(carried + rows)


def _created_in(rows: Rows, number: int) -> Any:
    return rows["time"][(rows["component"] == number) & (rows["action"] == GENERATE)]


def _notes(
    snapshot: Snapshot, window: Window, inside: set[int], opening: list[Tally]
) -> tuple[list[Note], list[Note]]:
    """The notes before the window that still matter, and those in it. This fills in ``opening``."""
    tallies = dict(zip(snapshot.names, opening, strict=True))
    earlier, later = [], []
    for note in snapshot.notes:
        if note.time > window.end:
            break
        is_setting_up = note.row == 0 and note.time == snapshot.origin
        if note.time >= window.start and not is_setting_up:
            later.append(note)
        elif note.kind == "member":
            tallies[note.component].members[note.value[0]] = note.value[1], note.entity
        elif note.kind == "show":
            tallies[note.component].sign = note.value
        elif note.entity in inside or note.kind in ("batch", "unbatch"):
            earlier.append(note)
    window.check_size(len(later) / 2)
    return earlier, later


def _narrate(
    narrator: Narrator, rows: Rows, values: Any, numbers: Any, notes: Sequence[Note]
) -> None:
    pending = deque(notes)
    chosen = zip(numbers.tolist(), rows[numbers].tolist(), values[numbers].tolist(), strict=True)
    for number, (time, place, action, entity, _), value in chosen:
        while pending and pending[0].row <= number:
            narrator.note(pending.popleft())
        narrator.row(time, place, ACTIONS[action], entity, value or 0)
    for note in pending:
        narrator.note(note)
