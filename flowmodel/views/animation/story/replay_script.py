"""The one account of what is where, which the page and the film both read.

Each event gives the whole state of one *subject*, such as an entity or a member of a pool, and
holds until the next event of that subject. A *cursor* is the number of events that have happened,
so a moment is just the events ``n`` with ``n < cursor <= until``.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The ``until`` of an event that nothing replaces.
FOREVER = 2**31 - 1

#: The actions whose subject is a component, and all whose subject is not the entity.
PLACE_ACTIONS = ("show", "level", "gate", "slots", "halt", "warm-up")
SIDE_ACTIONS = ("member", "attribute", *PLACE_ACTIONS)


@dataclass(slots=True)
class Event:
    time: float
    #: The number of a component, pool or stock.
    place: int
    #: One of the trace's actions, the kind of a note, or "present" for one there at the start.
    action: str
    #: For a member, whom it is with.
    entity: int = 0
    #: An entity is "in", "interrupted", "ready", "passing" (between two components), "apart" (in
    #: pieces) or "gone". A member is in one of ``ACTIVITIES``. An attribute has its name here.
    state: str = ""
    #: How many it stands for: more than 1 if it leads a batch, and 0 if ``leader`` does.
    size: int = 1
    leader: int = 0
    #: Its turn in the line, lowest first.
    turn: int = 0
    #: A member's number, or that of the entity's server; -1 if it has none.
    seat: int = -1
    #: What the entity is waiting for, if it is. For a member, any news, such as "breaks down".
    cause: str = ""
    #: "overtime" for a member, and for an entity the size of its kit, such as "+2".
    tag: str = ""
    #: Where it is going: ``Waypoints`` on the floor, a ``Ride`` on a belt or smooth Path, or how
    #: far along a stepped Path it is.
    way: Any = None
    #: The next place on "forward", and on "receive" at an Exit whether it counts as lost. For a
    #: member, what it is down for or busy with. Otherwise what the note gave.
    value: Any = 0
    #: How it is drawn: its number among the costumes, or 0 if it is not.
    costume: int = 0
    until: int = FOREVER

    def then(self, time: float, action: str, value: Any = 0) -> Event:
        """The same state, later."""
        e = self
        return Event(
            time, e.place, action, e.entity, e.state, e.size, e.leader, e.turn, e.seat, e.cause,
            e.tag, e.way, value,
        )  # fmt: skip


@dataclass
class Script:
    events: list[Event] = field(default_factory=list)
    #: The cursor at which the replay opens.
    first: int = 0
    #: For each step of the player: the event that it tells of, and the cursor after it.
    told: list[int] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)
    #: The event that now holds for each subject.
    latest: dict[Hashable, Event] = field(default_factory=dict)

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """The numbers of a finished script's events, as arrays."""
        kinds = {"time": float} | dict.fromkeys(("place", "entity", "size", "seat", "until"), int)
        return {n: np.fromiter(map(attrgetter(n), self.events), kind) for n, kind in kinds.items()}

    def open(self, cursor: int) -> None:
        """All before this only brings in those who are inside as the window opens."""
        steps = bisect_right(self.stops, cursor)
        self.first, self.told, self.stops = cursor, self.told[steps:], self.stops[steps:]

    def add(self, subject: Hashable, event: Event, is_step: bool | None) -> None:
        """One that is no step goes with the last at the same time or, given None, with the next."""
        number = len(self.events)
        if (last := self.latest.get(subject)) is not None:
            last.until = number
        self.latest[subject] = event
        self.events.append(event)
        if is_step:
            self.told.append(number)
            self.stops.append(number + 1)
        elif is_step is not None and self.told and self.events[self.told[-1]].time == event.time:
            self.stops[-1] = number + 1

    def end(self, subject: Hashable) -> None:
        """The latest event is the end of this subject too."""
        self.latest.pop(subject).until = len(self.events) - 1
