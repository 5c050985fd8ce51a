"""All that the page and the film know of a run."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel.errors import ModelError
from flowmodel.records.log import Rows
from flowmodel.records.totals import FLAG_BITS
from flowmodel.records.trace import ACTIONS, GENERATE, MOVE, Note
from flowmodel.views.animation.before_window import BeforeWindow, Tally, split_notes
from flowmodel.views.animation.elements import Element, describe
from flowmodel.views.animation.entities import Entities, kinds
from flowmodel.views.animation.events import SIDE_ACTIONS, Event, Story
from flowmodel.views.animation.layout.on_floor import floor_points
from flowmodel.views.animation.motion import gaps
from flowmodel.views.animation.narrator import Causes, Narrator
from flowmodel.views.animation.rerun import traced
from flowmodel.views.animation.schedule import Block, blocks
from flowmodel.views.animation.sprites import ICONS, TILES
from flowmodel.views.animation.trouble import Trouble, counted, troubles, waits
from flowmodel.views.animation.window import MOST_ROWS, Window

if TYPE_CHECKING:
    from flowmodel.analysis.simulated import SimulatedFlow


@dataclass(frozen=True)
class Replay:
    window: Window
    elements: list[Element]
    story: Story
    #: How many events come before the window, to bring in the entities that are already inside.
    first: int
    opening: list[Tally]
    entities: Entities
    #: By the number of each Arrivals.
    blocks: dict[int, list[Block]]
    troubles: list[Trouble]

    @cached_property
    def kinds(self) -> dict[str, list[str]]:
        return kinds(self.story.events)

    @property
    def icon(self) -> str:
        """What stands for an entity in a legend."""
        icon = next(element.icon for element in self.elements if element.kind in ("source", "door"))
        return icon if icon in ICONS else "disc"

    @cached_property
    def legend(self) -> list[str]:
        """The sprites that need explaining."""
        events = self.story.events
        seen = {"waiting"} if self.troubles else set()
        for event in events:
            if event.action == "member" or event.state == "interrupted":
                if event.until >= len(events) or events[event.until].time > event.time:
                    seen |= {event.state, event.tag}
            elif event.action in ("batch", "split"):
                seen.add("batch" if event.action == "batch" else "piece")
        names = "waiting", *TILES, "overtime", "interrupted", "batch", "piece"
        return [name for name in names if name in seen]


def make_replay(result: SimulatedFlow, window: Window) -> Replay:
    snapshot, elements = traced(result, window), describe(result.network)
    assert snapshot.trace is not None
    rows = snapshot.trace.packed
    rows = rows[: bisect_right(rows["time"], window.end)]
    first = bisect_left(rows["time"], window.start)
    window.check_size(len(rows) - first)

    before = BeforeWindow(rows[:first], elements)
    parents = {
        p: note.entity for note in snapshot.notes if note.kind == "split" for p in note.value
    }
    carried = before.carried_rows(parents)
    _check_backlog(window, len(carried), len(rows) - first)
    inside = set(rows["entity"][carried].tolist())
    earlier, later = split_notes(snapshot, window, inside)

    # A rerun stops with the window, and so cannot know what its last waits turned out to be for.
    record = result.snapshot if result.snapshot.recorded else snapshot
    waited = waits(record, window, np.unique(rows["entity"][carried]))
    causes = _causes(waited, record.causes)
    narrator = Narrator(elements, [*earlier, *later], causes, floor_points(result.network))
    values = np.where(rows["action"] == MOVE, rows["position"], gaps(rows, elements))
    _narrate(narrator, rows, values, carried, earlier)
    story, prologue = narrator.story, len(narrator.story.events)
    story.told, story.stops = [], []
    _narrate(narrator, rows, values, np.arange(first, len(rows)), later)

    ids = sorted(inside.union(rows["entity"][first:].tolist()))
    entities = Entities.of(ids, rows, parents)
    schedules = {
        number: blocks(timetable, snapshot.origin, window, _created_in(rows, number))
        for number, node in enumerate(result.network.components.values())
        if (timetable := node.look.timetable)
    }
    elements = _sized(elements, story.events, window)
    trouble = troubles(waited, record.causes, elements, window)
    return Replay(window, elements, story, prologue, before.tallies(), entities, schedules, trouble)


def _sized(elements: list[Element], events: list[Event], window: Window) -> list[Element]:
    """With room for the most that stand in each line for longer than an instant.

    Where a level of Shifts is unlimited, only the run tells how many members there are.
    """
    stays: list[list[tuple[float, float]]] = [[] for _ in elements]
    crowds, servers = [0] * len(elements), [element.servers for element in elements]
    for event in events:
        if event.action == "level":
            crowds[event.place] = max(crowds[event.place], int(np.ceil(event.value)))
        elif event.seat >= 0:
            servers[event.place] = max(servers[event.place], event.seat + 1)
        elif event.size and event.action not in SIDE_ACTIONS:
            end = events[event.until].time if event.until < len(events) else np.inf
            if end > event.time and end >= window.start and event.state != "apart":
                stays[event.place].append((event.time, end))
    return [
        replace(
            element, servers=n, crowd=int(counted(*np.array(each).T)[1].max()) if each else crowd
        )
        for element, each, crowd, n in zip(elements, stays, crowds, servers, strict=True)
    ]


def _causes(waited: Rows, names: Sequence[str]) -> Causes:
    rows = waited[["entity", "code", "ready", "cause"]].tolist()
    return {(who, code >> FLAG_BITS, ready): names[cause] for who, code, ready, cause in rows}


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
