"""What a port does beside the flow, in a run that asks for it: batches, the trace and hooks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from flowmodel.engine.port import Link
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs.streams import Stream
from flowmodel.records.log import pack_row
from flowmodel.records.totals import FOLLOWER, LOST
from flowmodel.records.trace import FORWARD, LOSE, READY, RECEIVE, Tracer


def watch(station: Station[Any], batches: bool) -> None:
    if batches:
        _count_members(station)
    if station.run.tracer is not None:
        _trace(station, station.run.tracer)
    for hook in ("on_enter", "on_leave"):
        if (function := getattr(station.node, hook)) is not None:
            _call_hook(station, hook, function)


def _count_members(station: Station[Any]) -> None:
    """The hand-over counts a batch as its first member. This counts the others."""
    port, clock, visits = station.port, station.clock, station.run.log.visits.buffer

    def entered(entity: Entity) -> None:
        if entity.parts is not None:
            for member in entity.members:
                member.entered = clock.now

    def left(entity: Entity, link: Link) -> None:
        if entity.parts is not None:
            members, now, ready = entity.members, clock.now, entity.ready
            port.count -= len(members) - 1
            link.next.add(len(members) - 1, now)
            for member in members:
                wait, member.paused = now - ready + member.paused, 0.0
                member.waited += wait
                if member is not members[0]:
                    times = member.entered, ready, now, wait
                    visits.extend(pack_row(member.id, link.code | FOLLOWER, link.cause, *times))

    port.watch("on_enter", entered)
    port.watch("on_leave", left)


def _trace(station: Station[Any], tracer: Tracer) -> None:
    enter, ready, leave = station.actions

    def write(action: int | None, entity: Entity) -> None:
        if action is not None:
            for member in entity.members:
                tracer.write(station.number, action, member.id)

    station.port.watch("on_enter", lambda entity: write(enter, entity))
    station.port.watch("on_ready", lambda entity: write(ready, entity))
    station.port.watch("on_leave", lambda e, link: write(LOSE if link.code & LOST else leave, e))


def _call_hook(station: Station[Any], hook: str, function: Callable[[Entity], object]) -> None:
    stream = Stream(station.run.streams, hook, f"{station.node.label}: {hook}", None)

    station.hooks.append(partial(stream.call, function))

    def call(entity: Entity, link: Link | None = None) -> None:
        for member in entity.members:
            stream.call(function, member)

    station.port.watch(hook, call)


def watch_passage(link: Link, passage: Station[Any]) -> None:
    """Give those who take ``link`` a visit of no time to a Queue that holds nobody."""
    run, tracer = passage.run, passage.run.tracer

    def passed(entity: Entity, taken: Link) -> None:
        if taken is link:
            passage.port.last = entity
            run.log_visit(passage.code, entity, in_no_time=True)
            for member in entity.members:
                for action in (RECEIVE, READY, FORWARD) if tracer else ():
                    tracer.write(passage.number, action, member.id)  # type: ignore[union-attr]
                for hook in passage.hooks:
                    hook(member)

    link.sender.watch("on_leave", passed)
