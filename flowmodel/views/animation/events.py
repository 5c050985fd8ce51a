"""Turns trace rows and notes into events, each of which holds its entity's whole state.

To show any moment, a player then needs only each entity's latest event.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

from flowmodel.records.trace import Note
from flowmodel.views.animation.elements import Element

Telling = Literal["step", "with last step", "with next step"]

_ON_ENTRY = {
    "source": "waiting",
    "door": "waiting",
    "process": "serving",
    "path": "moving",
    "conveyor": "moving",
    "exit": "gone",
}


@dataclass(slots=True)
class Event:
    time: float
    place: int
    #: One of the trace's actions, or the kind of a note.
    action: str
    entity: int = 0
    #: "held" (not yet ready), "waiting", "moving", "passing" (between two components), "gone",
    #: "finished" (about to leave), "serving" or "blocked".
    state: str = ""
    #: How many it stands for: more than 1 if it leads a batch, and 0 if it is led.
    size: int = 0
    #: Its turn, lowest first. A rider's turn is the event in which it got on.
    slot: int = 0
    #: A rider's gap on "receive", its position on "move", the next place on "forward", the
    #: number, state and entity of a "member", and the text on "show".
    value: Any = 0


@dataclass
class Story:
    events: list[Event] = field(default_factory=list)
    #: For each step of the player: the event that it tells of, and the number of events after it.
    told: list[int] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)


class Narrator:
    """Takes rows and notes in the order in which they happened."""

    def __init__(self, places: Sequence[Element], notes: Sequence[Note]) -> None:
        self.story = Story()
        self._places = places
        self._numbers = {place.name: number for number, place in enumerate(places)}
        self._latest: dict[int, Event] = {}
        #: The members of each batch by its leader, and all who are led.
        self._members: dict[int, Sequence[int]] = {}
        self._led: set[int] = set()
        self._ranks = _ranks(notes)

    def _add(self, event: Event, telling: Telling = "step") -> None:
        events, stops = self.story.events, self.story.stops
        if event.entity:
            self._latest[event.entity] = event
            if event.entity in self._led:
                event.size, telling = 0, "with last step"
            else:
                event.size = len(self._members.get(event.entity, (event.entity,)))
        if telling == "step":
            self.story.told.append(len(events))
            stops.append(len(events) + 1)
        elif telling == "with last step" and stops[-1:] == [len(events)]:
            stops[-1] += events[-1].time == event.time
        events.append(event)

    def _follow(self, last: Event, time: float, action: str, state: str, value: Any = 0) -> Event:
        return Event(time, last.place, action, last.entity, state, 0, last.slot, value)

    def row(self, time: float, place: int, action: str, entity: int, value: float) -> None:
        last = self._latest.get(entity)
        if last is None or action == "receive":
            self._enter(Event(time, place, action, entity, value=value), last)
        elif action == "ready":
            self._ready(last, time)
        elif action == "move":
            self._add(self._follow(last, time, action, "moving", value))
        else:
            self._leave(last, time, action)

    def _enter(self, event: Event, last: Event | None) -> None:
        if last is not None:
            if last.action != "forward":
                # The trace has no row for leaving an Arrivals or Entry.
                last = self._follow(last, event.time, "forward", "passing")
                self._add(last, "with next step")
            last.value = event.place
        place = self._places[event.place]
        event.state = _ON_ENTRY.get(place.kind, "held")
        event.slot = len(self.story.events)
        self._add(event)

    def _ready(self, last: Event, time: float) -> None:
        place = self._places[last.place]
        state = "blocked" if place.kind in ("process", "conveyor") else "waiting"
        event = self._follow(last, time, "ready", state)
        if place.newest_first:
            event.slot = -len(self.story.events)
        self._add(event)

    def _leave(self, last: Event, time: float, action: str) -> None:
        if last.state == "blocked" and last.time == time:
            last.state = "finished"
        self._add(self._follow(last, time, action, "gone" if action == "lost" else "passing"))

    def note(self, note: Note) -> None:
        place, last = self._numbers[note.component], self._latest.get(note.entity)
        if note.kind == "member":
            event = Event(note.time, place, "member", value=(*note.value[:2], note.entity))
            self._add(event, "with last step")
        elif note.kind == "show":
            self._add(Event(note.time, place, "show", value=note.value))
        elif note.kind == "batch":
            self._regroup(note, [note.value])
        elif note.kind == "unbatch":
            members = self._members.pop(note.entity)
            leaders = set(note.value)
            starts = [n for n, member in enumerate(members) if member in leaders]
            self._regroup(note, [members[a:b] for a, b in pairwise([*starts, len(members)])])
        elif last is None:
            return
        elif note.kind == "rank":
            last.slot = self._ranks[note.row, note.entity]
        elif note.kind in ("reneged", "balked"):
            self._add(self._follow(last, note.time, note.kind, "waiting"))

    def _regroup(self, note: Note, groups: list[Sequence[int]]) -> None:
        for leader, *others in groups:
            self._members[leader] = (leader, *others)
            self._led.discard(leader)
            self._led.update(others)
        for member in (member for group in groups for member in group):
            if (last := self._latest.get(member)) is not None:
                event = self._follow(last, note.time, note.kind, "held", len(groups))
                self._add(event, "step" if member == note.entity else "with last step")


def _ranks(notes: Sequence[Note]) -> dict[tuple[int, int], int]:
    """A Queue's keys may be of any type, so each becomes a number below any turn of arrival."""
    by_queue: dict[str, list[Note]] = defaultdict(list)
    for note in notes:
        if note.kind == "rank":
            by_queue[note.component].append(note)
    return {
        (note.row, note.entity): rank - len(keyed)
        for keyed in by_queue.values()
        for rank, note in enumerate(sorted(keyed, key=lambda note: note.value))
    }
