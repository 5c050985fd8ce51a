"""What each component shows at one moment. ``web/frame.js`` does the same for the page."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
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
        walkers = [0] * len(replay.places)
        for event in latest.values():
            present[event.place].append(event)
            if replay.places[event.place].kind == "path" and event.size:
                walkers[replay.places[event.place].target] += 1
        each = zip(replay.places, present, walkers, tallies, strict=True)
        yield [_view(*parts, events, time) for parts in each]


def _count(event: Event, tally: Tally) -> None:
    if event.action in ("generate", "receive"):
        tally.entered += 1
    elif event.action == "forward":
        tally.last_out = Passage(event.entity, event.time, math.nan)
    elif event.action == "lost":
        tally.lost += 1
    elif event.action == "levels":
        tally.levels = event.value
    elif event.action == "show":
        tally.sign = event.value


def _view(
    place: Element,
    present: list[Event],
    walkers: int,
    tally: Tally,
    events: list[Event],
    time: float,
) -> View:
    leaders = sorted((event for event in present if event.size), key=lambda event: event.slot)
    cells = [Cell(event.state, event.entity, event.size) for event in leaders]
    levels = (0, 0, 0, 0, 0, place.size or 0) if place.plain else tally.levels
    count = len(present)
    if place.motion:
        if place.motion.stepped:
            found: Iterable[float] = (e.value if e.action == "move" else 0 for e in leaders)
        else:
            riders = ((events[e.slot].time, events[e.slot].value) for e in leaders)
            last_left = tally.last_out.time if tally.last_out else -math.inf
            found = positions(place.motion, riders, last_left, time)
        cells = [cell._replace(position=at) for cell, at in zip(cells, found, strict=True)]
    elif place.kind == "pool":
        count = levels[0]
        cells = _empty_servers(place, [("serving", count), ("idle", levels[-1])], 0)
    elif place.kind == "process" and place.size:
        cells = _servers(place, cells, [event.slot for event in leaders], walkers, levels)
    caption = place.caption.format(
        count=f"{count:,}", entered=f"{tally.entered:,}", on_duty=f"{sum(levels):,}"
    )
    return View(cells, caption + (f" · {tally.lost:,} lost" if tally.lost else ""), tally.sign)


def _servers(
    place: Element, jobs: list[Cell], seats: list[int], walkers: int, levels: Sequence[int]
) -> list[Cell]:
    """The jobs on their servers, and the other servers in the states that are left over."""
    _, blocked, _, down, _, _ = levels
    down = max(down - sum(job.state == "down" for job in jobs), 0)
    paused = [job for job in jobs if job.state == "paused"]
    finished = sorted(job for job in jobs if job.state == "blocked")
    # A server may fail under a finished entity. A paused one shares a cell if there is no other.
    on_failed = finished[blocked:][:down]
    down -= len(on_failed)
    free = max(sum(levels) - len(jobs) + len(paused) - down, 0)
    sharing = sorted(paused)[: min(max(len(jobs) + free + down - (place.size or 0), 0), down)]
    down -= len(sharing)
    jobs = [job._replace(state="down") if job in on_failed + sharing else job for job in jobs]
    reserved = min(walkers, free)
    counts = [("reserved", reserved), ("idle", free - reserved), ("down", down)]
    cells = _empty_servers(place, counts, len(jobs))
    if not place.seated:
        return jobs + cells
    for seat, job in zip(seats, jobs, strict=True):
        cells.insert(seat, job)
    return cells


def _empty_servers(place: Element, counts: list[tuple[str, int]], taken: int) -> list[Cell]:
    cells = [Cell(state) for state, count in counts for _ in range(count)]
    wanted = max((place.size or 0) - taken, 0)
    return (cells + [Cell("off duty")] * wanted)[:wanted]
