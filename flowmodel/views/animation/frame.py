"""What each component shows at one moment. ``web/frame.js`` does the same for the page."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from flowmodel.views.animation.before_window import Passage, Tally
from flowmodel.views.animation.elements import Element
from flowmodel.views.animation.events import Event
from flowmodel.views.animation.motion import positions
from flowmodel.views.animation.replay import Replay


class Cell(NamedTuple):
    """An entity, a server, or an entity on a server."""

    state: str
    entity: int = 0
    size: int = 0
    #: How far along a Path or Conveyor it is.
    position: float = 0.0


@dataclass(frozen=True)
class View:
    cells: list[Cell]
    caption: str
    sign: str


def frames(replay: Replay, times: Iterable[float]) -> Iterator[list[View]]:
    """A view of each place after all the events up to each time. The times must be in order."""
    events, tallies = replay.story.events, [replace(tally) for tally in replay.opening]
    latest: dict[int, Event] = {}
    cursor = 0
    for time in times:
        while cursor < len(events) and events[cursor].time <= time:
            event = latest[events[cursor].entity] = events[cursor]
            if event.state in ("gone", ""):
                del latest[event.entity]
            if cursor >= replay.first:
                _count(event, tallies[event.place])
            cursor += 1
        present: list[list[Event]] = [[] for _ in replay.places]
        for event in latest.values():
            present[event.place].append(event)
        each = zip(replay.places, present, tallies, strict=True)
        yield [_view(*parts, events, time) for parts in each]


def _count(event: Event, tally: Tally) -> None:
    if event.action in ("generate", "receive"):
        tally.entered += 1
    elif event.action == "forward":
        tally.last_out = Passage(event.entity, event.time, math.nan)
    elif event.action == "lost":
        tally.lost += 1
    elif event.action == "member":
        tally.members = tally.members | {event.value[0]: event.value[1:]}
    elif event.action == "show":
        tally.sign = event.value


def _view(
    place: Element,
    present: list[Event],
    tally: Tally,
    events: list[Event],
    time: float,
) -> View:
    leaders = sorted((event for event in present if event.size), key=lambda event: event.slot)
    cells = [Cell(event.state, event.entity, event.size) for event in leaders]
    if place.motion:
        if place.motion.stepped:
            found: Iterable[float] = (e.value if e.action == "move" else 0 for e in leaders)
        else:
            riders = ((events[e.slot].time, events[e.slot].value) for e in leaders)
            last_left = tally.last_out.time if tally.last_out else -math.inf
            found = positions(place.motion, riders, last_left, time)
        cells = [cell._replace(position=at) for cell, at in zip(cells, found, strict=True)]
    elif tally.members:
        sizes = {cell.entity: cell.size for cell in cells}
        members = [tally.members[number] for number in sorted(tally.members)]
        seated = {entity for _, entity in members}
        cells = [Cell(state, e * (e in sizes), sizes.get(e, 0)) for state, e in members] + [
            cell._replace(state="paused") for cell in cells if cell.entity not in seated
        ]
    states = [state for state, _ in tally.members.values()]
    count = states.count("serving") if place.kind == "pool" else len(present)
    on_duty = len(states) - states.count("off duty")
    caption = place.caption.format(
        count=f"{count:,}", entered=f"{tally.entered:,}", on_duty=f"{on_duty:,}"
    )
    return View(cells, caption + (f" · {tally.lost:,} lost" if tally.lost else ""), tally.sign)
