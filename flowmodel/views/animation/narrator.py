"""Turns the rows and notes of a trace into events."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from flowmodel.records.trace import Note
from flowmodel.views.animation.elements import Element
from flowmodel.views.animation.events import Event, Story
from flowmodel.views.animation.trips import Course, course

#: What an entity waited for, by its id, the place and the start of the wait.
Causes = Mapping[tuple[int, int, float], str]

_LONGEST_TEXT = 120


class Narrator:
    """Takes rows and notes in the order in which they happened."""

    def __init__(
        self,
        elements: Sequence[Element],
        notes: Sequence[Note],
        causes: Causes,
        points: Mapping[str, complex],
    ) -> None:
        self.story, self._points = Story(), points
        self._elements, self._causes, self._ranks = elements, causes, _ranks(notes)
        self._numbers = {element.name: number for number, element in enumerate(elements)}
        self._latest = self.story.latest
        #: The members of each batch by its leader, and the leader of each who is led.
        self._batches: dict[int, Sequence[int]] = {}
        self._leaders: dict[int, int] = {}
        #: The server of each entity that has one, by place and id.
        self._seats: dict[tuple[int, int], int] = {}
        #: By place and the id of the first, those who share a server as a load.
        self._loads: dict[tuple[int, int], Sequence[int]] = {}
        #: Kits that are on their way in, each piece's parent, and the pieces that each has left.
        self._kits: dict[int, Note] = {}
        self._parents: dict[int, int] = {}
        self._pieces: dict[int, set[int]] = defaultdict(set)
        self._attributes: dict[int, dict[str, str]] = defaultdict(dict)
        self._readers: dict[str, Callable[[Note, int], None]] = {
            "member": self._member,
            "attribute": self._attribute,
            "trip": self._trip,
            "load": self._load,
            "kit": lambda note, _: self._kits.update({note.entity: note}),
            "batch": lambda note, _: self._regroup(note, [note.value]),
            "unbatch": self._unbatch,
            **dict.fromkeys(["show", "level", "gate", "held up"], self._of_place),
        }

    def _tell(self, event: Event, is_step: bool = True) -> None:
        entity = event.entity
        event.leader = self._leaders.get(entity, 0)
        event.size = 0 if event.leader else len(self._batches.get(entity, (entity,)))
        self.story.add(entity, event, is_step and not event.leader)
        if event.state == "gone":
            self.story.end(entity)
            for name in self._attributes.pop(entity, ()):
                self.story.end((entity, name))
            if entity in self._parents:
                self._lose_piece(self._parents.pop(entity), event)

    def _lose_piece(self, parent: int, ending: Event) -> None:
        """The trace has no row for a parent that leaves with its last piece."""
        self._pieces[parent].discard(ending.entity)
        is_joined = self._elements[ending.place].kind == "join"
        if not self._pieces[parent] and not is_joined and parent in self._latest:
            self._tell(Event(ending.time, ending.place, "last piece", parent, "gone"), False)

    def row(self, time: float, place: int, action: str, entity: int, value: float) -> None:
        last = self._latest.get(entity)
        if last is None or action in ("receive", "generate"):
            self._enter(Event(time, place, action, entity, "in", value=value), last)
            return
        event = last.then(time, action, value if action == "move" else 0)
        if action == "ready":
            self._make_ready(event)
        elif action == "split":
            # Its note tells of it.
            event.state, event.cause = "apart", ""
            self.story.add(entity, event, None)
            return
        elif action != "move":
            event.state, event.cause = "passing" if action == "forward" else "gone", ""
        self._tell(event)

    def _enter(self, event: Event, last: Event | None) -> None:
        if last is not None and last.state != "apart":
            if last.state != "passing":
                # The trace has no row for leaving an Arrivals or Entry.
                last = last.then(event.time, "forward")
                last.state, last.cause = "passing", ""
                self.story.add(last.entity, last, None)
            last.value = event.place
        kind = self._elements[event.place].kind
        event.turn = len(self.story.events)
        event.seat = self._seats.get((event.place, event.entity), -1)
        if last is None and event.entity in self._parents:
            self._pieces[self._parents[event.entity]].add(event.entity)
        if event.action == "generate" or kind == "door":
            self._make_ready(event)
        elif kind == "exit":
            event.state = "gone"
        self._tell(event)
        if (kit := self._kits.pop(event.entity, None)) is not None:
            event.tag = f"+{len(kit.value)}"
            self._tell(event.then(event.time, "kit", kit.value))
        if (event.entity, "trip", None) in self._latest:
            self.story.end((event.entity, "trip", None))
        if kind == "move" and last and event.size and (start := self._elements[last.place].point):
            self._travel(event, [(event.time, *start)])

    def _trip(self, note: Note, place: int) -> None:
        seat = -1 if note.value.member is None else note.value.member
        trip = Event(note.time, place, "trip", note.entity, seat=seat)
        self._travel(trip, course(note.value, self._points))

    def _travel(self, who: Event, course: Course) -> None:
        subject = (who.entity, "trip", None) if who.seat < 0 else (who.place, "trip", who.seat)
        trip = Event(who.time, who.place, "trip", who.entity, seat=who.seat, value=course)
        self.story.add(subject, trip, False)

    def _make_ready(self, event: Event) -> None:
        element = self._elements[event.place]
        cause = self._causes.get((event.entity, event.place, event.time), "")
        event.state, event.cause = "ready", element.lack(cause)
        if element.newest_first:
            event.turn = -len(self.story.events)

    def note(self, note: Note) -> None:
        if (place := self._numbers.get(note.component)) is None:
            return  # A Way is full or not, as those on it show.
        if note.kind in self._readers:
            self._readers[note.kind](note, place)
        elif (last := self._latest.get(note.entity)) is None:
            return
        elif note.kind == "rank":
            last.turn = self._ranks[note.row, note.entity]
        elif note.kind == "wait":
            for member in self._together(place, note.entity):
                if member in self._latest and self._latest[member].place == place:
                    self._wait(self._latest[member], note)
        else:
            self._remark(last.then(note.time, note.kind, note.value or 0), place)

    def _together(self, place: int, entity: int) -> Sequence[int]:
        return self._loads.get((place, entity)) or self._batches.get(entity, [entity])

    def _wait(self, last: Event, note: Note) -> None:
        if last.state not in ("in", "interrupted"):
            return
        is_new = last.time != note.time or last.action not in ("receive", "wait", "interrupted")
        event = last.then(note.time, "wait", last.value) if is_new else last
        # The table of waits may know better than the note did, such as which piece came last.
        cause = note.value and self._causes.get((last.entity, last.place, note.time), note.value)
        event.cause = self._elements[last.place].lack(cause or "")
        event.state = event.state if event.cause else "in"
        if is_new:
            self._tell(event, not self._elements[last.place].motion)

    def _remark(self, event: Event, place: int) -> None:
        if event.action == "interrupted":
            event.state = "interrupted"
        elif event.action == "join":
            event.place = place
        elif event.action == "split":
            self._parents.update(dict.fromkeys(event.value, event.entity))
            for piece in event.value:
                for name, text in list(self._attributes[event.entity].items()):
                    self._set(event.time, event.place, piece, name, text)
        self._tell(event)

    def _of_place(self, note: Note, place: int) -> None:
        event = Event(note.time, place, note.kind, value="" if note.value is None else note.value)
        if note.kind == "held up":
            event.value = self._elements[place].lack(event.value)
        self.story.add((place, note.kind, None), event, note.kind != "held up")

    def _attribute(self, note: Note, place: int) -> None:
        name, value = note.value
        parts = value if isinstance(value, tuple | list) and value else [value]
        text = ", ".join(
            f"{v:.8g}" if isinstance(v, float | np.floating) else str(v) for v in parts
        )
        text = text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"
        self._set(note.time, place, note.entity, str(name), text)

    def _set(self, time: float, place: int, entity: int, name: str, text: str) -> None:
        self._attributes[entity][name] = text
        self.story.add(
            (entity, name), Event(time, place, "attribute", entity, name, value=text), False
        )

    def _member(self, note: Note, place: int) -> None:
        seat, state, is_late, *times = note.value
        event = Event(note.time, place, "member", note.entity, state, seat=seat, value=times)
        event.tag = "overtime" * is_late
        last = self._latest.get((place, "member", seat))
        event.cause = _news(last, event) if last else ""
        self.story.add((place, "member", seat), event, bool(event.cause))
        if self._elements[place].kind == "pool" or (last and last.entity == note.entity):
            return
        if last and self._seats.get((place, last.entity)) == seat:
            for entity in self._loads.get((place, last.entity), [last.entity]):
                if self._seats.get((place, entity)) == seat:
                    del self._seats[place, entity]
                    self._reseat(entity, event, -1)
        for entity in self._loads.get((place, note.entity), [note.entity]) if note.entity else ():
            self._seats[place, entity] = seat
            self._reseat(entity, event, seat)

    def _load(self, note: Note, place: int) -> None:
        self._loads[place, note.entity] = note.value
        if (seat := self._seats.get((place, note.entity))) is not None:
            self._seats.update({(place, entity): seat for entity in note.value})

    def _reseat(self, entity: int, cause: Event, seat: int) -> None:
        last = self._latest.get(entity)
        if last is None or last.place != cause.place or last.state == "passing":
            return
        if last.time == cause.time and last.action in ("receive", "wait", "interrupted", "seat"):
            last.seat = seat
        else:
            event = last.then(cause.time, "seat")
            event.seat = seat
            self._tell(event, False)

    def _unbatch(self, note: Note, place: int) -> None:
        members, leaders = self._batches.pop(note.entity), set(note.value)
        starts = [n for n, member in enumerate(members) if member in leaders]
        self._regroup(note, [members[a:b] for a, b in pairwise([*starts, len(members)])])

    def _regroup(self, note: Note, groups: list[Sequence[int]]) -> None:
        for leader, *others in groups:
            self._batches[leader] = (leader, *others)
            self._leaders.pop(leader, None)
            self._leaders.update(dict.fromkeys(others, leader))
        for member in (member for group in groups for member in group):
            if (last := self._latest.get(member)) is not None:
                event = last.then(note.time, note.kind, len(groups))
                event.cause = ""
                self._tell(event, member == note.entity)


def _news(last: Event, event: Event) -> str:
    """What is worth telling about a member's change, if anything."""
    if (last.state == "off duty") != (event.state == "off duty"):
        return "goes off duty" if event.state == "off duty" else "comes on duty"
    if (last.state == "down") != (event.state == "down"):
        return "breaks down" if event.state == "down" else "is back in service"
    if event.tag and not last.tag:
        return "begins overtime"
    return "begins a setup" if event.state == "setup" != last.state else ""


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
