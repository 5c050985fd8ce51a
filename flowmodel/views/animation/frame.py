"""What each component shows at one moment. ``web/frame.js`` reads the same events the same way."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from flowmodel.views.animation.elements import Element
from flowmodel.views.animation.events import Event
from flowmodel.views.animation.motion import positions
from flowmodel.views.animation.replay import Replay
from flowmodel.views.animation.trips import Course


@dataclass
class Occupant:
    """An entity, or a batch."""

    event: Event
    cause: str
    #: How far along a Path or Conveyor it is.
    position: float = 0.0


@dataclass
class View:
    entered: int
    lost: int
    last_left: float
    #: In the order of their turns.
    occupants: list[Occupant] = field(default_factory=list)
    members: list[Event] = field(default_factory=list)
    #: The values of the latest "show", "level" and "held up".
    notes: dict[str, str | float] = field(default_factory=dict)
    #: The latest of each member by its number or, in a Move, of each entity by its id.
    courses: dict[int, Course] = field(default_factory=dict)

    @property
    def figures(self) -> dict[str, float]:
        return {
            "entered": self.entered,
            "count": sum(occupant.event.size for occupant in self.occupants),
            "level": float(self.notes.get("level", 0)),
            "busy": sum(member.state == "serving" for member in self.members),
            "on_duty": sum(member.state != "off duty" for member in self.members),
        }

    @property
    def waiting(self) -> list[tuple[str, int]]:
        """How many wait for each thing, the most first."""
        counts: Counter[str] = Counter()
        for occupant in self.occupants:
            if occupant.cause:
                counts[occupant.cause] += occupant.event.size
        return counts.most_common()

    @property
    def groups(self) -> list[list[Occupant]]:
        """The occupants, with those who share a server together."""
        found: dict[int, list[Occupant]] = {}
        for occupant in self.occupants:
            seat = occupant.event.seat
            found.setdefault(seat if seat >= 0 else -occupant.event.entity, []).append(occupant)
        return list(found.values())

    def utilization(self, time: float) -> float:
        """Since the start of the run."""
        busy = sum(m.value[0] + (time - m.time) * (m.state == "serving") for m in self.members)
        duty = sum(m.value[1] + (time - m.time) * (m.state != "off duty") for m in self.members)
        return float(min(busy / duty, 1)) if duty else 0.0


@dataclass
class Frame:
    time: float
    views: list[View]
    #: By entity and name.
    attributes: dict[tuple[int, str], str]
    #: The hand-overs since the frame before.
    hops: list[Event]


def frames(replay: Replay, times: Iterable[float]) -> Iterator[Frame]:
    """After all the events up to each time. The times must be in order."""
    events, cursor = replay.story.events, 0
    entered, lost = [t.entered for t in replay.opening], [t.lost for t in replay.opening]
    last_left = [t.last_out.time if t.last_out else -math.inf for t in replay.opening]
    holding: list[Event] = []
    for time in times:
        hops = []
        while cursor < len(events) and (event := events[cursor]).time <= time:
            holding.append(event)
            if cursor >= replay.first:
                entered[event.place] += event.action in ("generate", "receive")
                lost[event.place] += event.action == "lost"
                if event.action == "forward":
                    last_left[event.place] = event.time
                    hops.append(event)
            cursor += 1
        holding = [event for event in holding if event.until >= cursor]
        frame = Frame(time, list(map(View, entered, lost, last_left)), {}, hops)
        for event in holding:
            _file(event, frame)
        for element, view in zip(replay.elements, frame.views, strict=True):
            _settle(element, view, events, time)
        yield frame


def _file(event: Event, frame: Frame) -> None:
    view = frame.views[event.place]
    if event.action == "member":
        view.members.append(event)
    elif event.action == "attribute":
        frame.attributes[event.entity, event.state] = event.value
    elif event.action == "trip":
        view.courses[event.entity if event.seat < 0 else event.seat] = event.value
    elif not event.state:
        view.notes[event.action] = event.value
    elif event.size and event.state not in ("passing", "apart"):
        view.occupants.append(Occupant(event, event.cause))


def _settle(element: Element, view: View, events: list[Event], time: float) -> None:
    occupants, motion = view.occupants, element.motion
    occupants.sort(key=lambda occupant: occupant.event.turn)
    view.members.sort(key=lambda member: member.seat)
    # The record has what each waited for last. With one way on, notes tell what it is just now.
    held_up = str(view.notes.get("held up", "")) if len(element.onward) == 1 else ""
    for occupant in occupants:
        if held_up and occupant.cause and occupant.event.state == "ready":
            occupant.cause = held_up
    if motion and motion.stepped:
        for occupant in occupants:
            occupant.position = 0 if occupant.event.action == "receive" else occupant.event.value
    elif motion and occupants:
        boarded = (events[occupant.event.turn] for occupant in occupants)
        found = positions(motion, ((e.time, e.value) for e in boarded), view.last_left, time)
        head = occupants[0].cause
        for occupant, (position, stands) in zip(occupants, found, strict=True):
            occupant.position = position
            if stands or (motion.rigid and head):
                occupant.cause = head or element.own_lack
