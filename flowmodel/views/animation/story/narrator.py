"""Turns the rows and notes of a trace into events."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise

from flowmodel.records.trace import Note
from flowmodel.views.animation.story.backlog import Facts
from flowmodel.views.animation.story.elements import Element
from flowmodel.views.animation.story.options import value_text
from flowmodel.views.animation.story.replay_script import PLACE_ACTIONS, Event, Script
from flowmodel.views.animation.story.waypoints import waypoints

_REMARKS = ("reneged", "balked", "interrupted", "split", "join")


class Narrator:
    """Takes rows and notes in the order in which they happened."""

    def __init__(
        self,
        elements: Sequence[Element],
        notes: Sequence[Note],
        facts: Facts,
        points: Mapping[str, complex],
        shown: Collection[str],
    ) -> None:
        """``shown`` are the attributes that it may tell of."""
        self.script, self._points, self._shown = Script(), points, shown
        self._elements, self._facts, self._ranks = elements, facts, _ranks(notes)
        self._numbers = {element.name: number for number, element in enumerate(elements)}
        self._latest = self.script.latest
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
        #: The latest trip of each member, by place and number.
        self._trips: dict[tuple[int, int], object] = {}
        #: Whether a member is on overtime once an instant is over. One whose job pauses is not.
        self._stays_late = {
            (n.component, n.value[0], n.time): n.value[2] for n in notes if n.kind == "member"
        }
        self._readers: dict[str, Callable[[Note, int], None]] = {
            "member": self._member,
            "attribute": self._attribute,
            "trip": self._trip,
            "load": self._load,
            "kit": lambda note, _: self._kits.update({note.entity: note}),
            "batch": lambda note, _: self._regroup(note, [note.value]),
            "unbatch": self._unbatch,
            "rank": self._rank,
            "recorded wait": self._wait,
            **dict.fromkeys(PLACE_ACTIONS, self._of_place),
            **dict.fromkeys(_REMARKS, self._remark),
        }

    def _tell(self, event: Event, is_step: bool = True) -> None:
        entity = event.entity
        if self._batches:
            event.leader = self._leaders.get(entity, 0)
            event.size = 0 if event.leader else len(self._batches.get(entity, (entity,)))
        self.script.add(entity, event, is_step and not event.leader)
        if event.state == "gone":
            self.script.end(entity)
            for name in self._attributes.pop(entity, ()):
                self.script.end((entity, name))
            if entity in self._parents:
                self._lose_piece(self._parents.pop(entity), event)

    def _lose_piece(self, parent: int, ending: Event) -> None:
        """The trace has no row for a parent that leaves with its last piece."""
        self._pieces[parent].discard(ending.entity)
        is_joined = self._elements[ending.place].kind == "join"
        if not self._pieces[parent] and not is_joined and parent in self._latest:
            self._tell(Event(ending.time, ending.place, "last piece", parent, "gone"), False)

    def row(self, time: float, place: int, action: str, entity: int, way: object) -> None:
        last = self._latest.get(entity)
        if last is None or action in ("receive", "generate"):
            self._enter(Event(time, place, action, entity, "in", way=way), last)
            return
        event = last.then(time, action)
        if action == "move":
            event.way = way
        elif action == "ready":
            self._make_ready(event)
        elif action == "split":
            # Its note tells of it.
            event.state, event.cause = "apart", ""
            self.script.add(entity, event, None)
            return
        else:
            event.state, event.cause = "passing" if action == "forward" else "gone", ""
        self._tell(event)

    def _enter(self, event: Event, last: Event | None) -> None:
        if last is not None and last.state != "apart":
            if last.state != "passing":
                # The trace has no row for leaving an Arrivals or Entry.
                last = last.then(event.time, "forward")
                last.state, last.cause = "passing", ""
                self.script.add(last.entity, last, None)
            last.value = event.place
        kind = self._elements[event.place].kind
        event.turn = len(self.script.events)
        event.seat = self._seats.get((event.place, event.entity), -1)
        if last is None and event.entity in self._parents:
            self._pieces[self._parents[event.entity]].add(event.entity)
        if kind in ("source", "door") or (kind == "split" and event.action == "generate"):
            self._make_ready(event)
        elif kind == "exit":
            event.state, event.value = "gone", int(event.entity in self._facts.lost)
        else:
            event.cause = self._cause(event)
        if kind == "move" and last and (start := self._elements[last.place].point):
            event.way = [(event.time, *start)]
        if (
            last is None
            and event.entity <= self._facts.present
            and event.time == self._facts.origin
        ):
            event.action = "present"
        self._tell(event)
        if (kit := self._kits.pop(event.entity, None)) is not None:
            event.tag = f"+{len(kit.value)}"
            self._tell(event.then(event.time, "kit", kit.value))

    def _cause(self, event: Event) -> str:
        """What the run's record says that the entity begins to wait for, if anything."""
        key = event.entity, event.place, event.time
        cause = self._facts.ready_waits.get(key) if event.state == "ready" else None
        cause = cause or self._facts.early_waits.get(key, "")
        return cause and self._elements[event.place].lack(cause)

    def _make_ready(self, event: Event) -> None:
        event.state = "ready"
        event.cause = self._cause(event)
        if self._elements[event.place].newest_first:
            event.turn = -len(self.script.events)

    def note(self, note: Note) -> None:
        # A Way has no number: it is full or not, as those on it show.
        if note.kind in self._readers and note.component in self._numbers:
            self._readers[note.kind](note, self._numbers[note.component])

    def _trip(self, note: Note, place: int) -> None:
        way, seat = waypoints(note.value, self._points), note.value.member
        if seat is not None:
            self._trips[place, seat] = way
            if last := self._latest.get((place, "member", seat)):
                event = last.then(note.time, "member", last.value)
                event.way, event.cause = way, ""
                self.script.add((place, "member", seat), event, False)
        elif (last := self._latest.get(note.entity)) and last.place == place:
            event = last.then(note.time, "trip")
            event.way = way
            self._tell(event, False)

    def _rank(self, note: Note, place: int) -> None:
        if note.entity in self._latest:
            self._latest[note.entity].turn = self._ranks[note.row, note.entity]

    def _wait(self, note: Note, place: int) -> None:
        """A wait begins or ends now, which no row of the trace may tell of."""
        last = self._latest.get(note.entity)
        if last and last.place == place and last.state in ("in", "interrupted", "ready"):
            event = last.then(note.time, "wait")
            event.cause = self._cause(event)
            event.state = "in" if event.state == "interrupted" and not event.cause else event.state
            if event.cause != last.cause:
                self._tell(event, not self._elements[place].motion)

    def _remark(self, note: Note, place: int) -> None:
        if note.entity not in self._latest:
            return
        event = self._latest[note.entity].then(note.time, note.kind, note.value or 0)
        if event.action == "interrupted":
            if cause := self._cause(event):
                event.state, event.cause = "interrupted", cause
        elif event.action == "join":
            event.place = place
        elif event.action == "split":
            # The last is the one that the parent waits for, which its journey follows.
            event.value = sorted(event.value, key=lambda piece: piece not in self._facts.slack)
            self._parents.update(dict.fromkeys(event.value, event.entity))
            for piece in event.value:
                for name, text in list(self._attributes[event.entity].items()):
                    self._set(event.time, event.place, piece, name, text)
        self._tell(event)

    def _of_place(self, note: Note, place: int) -> None:
        event = Event(note.time, place, note.kind, value="" if note.value is None else note.value)
        if note.kind == "halt" and note.value is not None:
            event.value = note.value or "down"
        self.script.add((place, note.kind, None), event, True)

    def _attribute(self, note: Note, place: int) -> None:
        name, value = note.value
        if name in self._shown:
            self._set(note.time, place, note.entity, str(name), value_text(value))

    def _set(self, time: float, place: int, entity: int, name: str, text: str) -> None:
        self._attributes[entity][name] = text
        self.script.add(
            (entity, name), Event(time, place, "attribute", entity, name, value=text), False
        )

    def _member(self, note: Note, place: int) -> None:
        if self._elements[place].motion:
            return  # A belt that can fail counts as one server, and its "halt" tells all.
        seat, state, is_late, detail = note.value
        is_late = is_late and self._stays_late[note.component, seat, note.time]
        home = self._elements[place].point if self._elements[place].kind == "pool" else None
        event = Event(note.time, place, "member", note.entity, state, turn=seat, seat=seat)
        # A mode that the user did not name adds nothing to "down".
        event.tag, event.value = "overtime" * is_late, "" if detail == "failure" else detail
        event.way = home and self._trips.get((place, seat), [(0, *home)])
        last = self._latest.get((place, "member", seat))
        event.cause = _news(last, event) if last else ""
        self.script.add((place, "member", seat), event, bool(event.cause))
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
    if event.state == "down" and (last.state, last.value) != ("down", event.value):
        return "stops for maintenance" if event.value == "maintenance" else "breaks down"
    if last.state == "down" != event.state:
        return "is back in service"
    if (last.state == "break") != (event.state == "break"):
        return "takes a break" if event.state == "break" else "is back from a break"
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
