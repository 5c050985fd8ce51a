"""What a port does beside the flow, where it is needed: the trace, hooks and the like."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from functools import partial

from flowmodel import limits
from flowmodel.engine.flow.port import Link
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs.streams import Stream
from flowmodel.records.totals import BALKED, FOLLOWER, LOST, RENEGED
from flowmodel.records.trace import FORWARD, LOSE, READY, RECEIVE, Tracer


def watch(station: Station, batches: bool) -> None:
    if batches:
        _count_members(station)
    if station.run.tracer is not None:
        _trace(station, station.run.tracer)
    for hook in ("on_enter", "on_leave"):
        if (function := getattr(station.node, hook)) is not None:
            _call_hook(station, hook, function)


def _count_members(station: Station) -> None:
    """The hand-over counts a batch as its first member. This counts the others."""
    port, clock, visits = station.port, station.clock, station.flow.visits

    def entered(entity: Entity) -> None:
        if entity.parts is not None:
            for member in entity.members:
                member.entered = clock.now

    def left(entity: Entity, link: Link) -> None:
        if entity.parts is not None:
            members, now, ready = entity.members, clock.now, entity.ready
            port.count -= len(members) - 1
            link.next.add(len(members) - 1, now)
            server = entity.unit if port.numbered else 0
            for member in members:
                wait, member.paused = now - ready + member.paused, 0.0
                member.waited += wait
                if member is not members[0]:
                    code, came = link.code | FOLLOWER, member.entered
                    visits.add(member.id, code, link.cause, came, ready, now, wait, server)

    port.watch("on_enter", entered)
    port.watch("on_leave", left)


def _trace(station: Station, tracer: Tracer) -> None:
    enter, ready, leave = station.actions

    def write(action: int | None, entity: Entity) -> None:
        if action is not None:
            for member in entity.members:
                tracer.write(station.number, action, member.id)

    station.port.watch("on_enter", lambda entity: write(enter, entity))
    station.port.watch("on_ready", lambda entity: write(ready, entity))
    station.port.watch("on_leave", lambda e, link: write(LOSE if link.code & LOST else leave, e))


def _call_hook(station: Station, hook: str, function: Callable[[Entity], object]) -> None:
    stream = Stream(station.run.streams, hook, f"{station.node.label}: {hook}", None)

    station.hooks.append(partial(stream.call, function))

    def call(entity: Entity, link: Link | None = None) -> None:
        for member in entity.members:
            member.unit = entity.unit
            stream.call(function, member)
            member.unit *= member is entity

    station.port.watch(hook, call)


def watch_passage(link: Link, passage: Station) -> None:
    """Give those who take ``link`` a visit of no time to a Queue that holds nobody."""
    tracer = passage.tracer

    def passed(entity: Entity, taken: Link) -> None:
        if taken is link:
            passage.port.last = entity
            unit, entity.unit = entity.unit, 0
            passage.log_visit(passage.code, entity, True)
            entity.unit = unit
            for member in entity.members:
                for action in (RECEIVE, READY, FORWARD) if tracer else ():
                    tracer.write(passage.number, action, member.id)
                for hook in passage.hooks:
                    hook(member)

    link.sender.watch("on_leave", passed)


def count_lost_sales(station: Station) -> None:
    """One who is turned away or gives up in the lines before a stock was part of its demand."""
    # In the last line, an entity's demand counts from when it is ready.
    is_last = not any(station.run.station_of(link.target).node.is_line for link in station.routed)
    uncounted = BALKED if is_last else BALKED | RENEGED | LOST
    if not any(link.code & uncounted for link in station.port.outputs):
        return
    # A hook further on may set the attribute that says how much is wanted.
    users = station.beyond_lines(lambda line: line.hooks)
    stocks = [s for s in station.run.stocks.values() if all(s in u.stocks() for u in users)]

    def left(entity: Entity, link: Link) -> None:
        if link.code & uncounted:
            for share in users[0].inlet.needs.need(entity).options[0]:
                stock = share.source
                is_counted = stock not in stocks or entity in stock.demands
                if not (is_counted or link.target.owner.leads_to(stock)):
                    stock.count_demand(share.count)

    if users and stocks and not users[0].inlet.takes_loads:
        station.port.watch("on_leave", left)


class _Pile:
    """With no limit on servers, a Process is a waiting room that its user may not know of."""

    def __init__(self, station: Station) -> None:
        self._station, self._most = station, limits.PILE * station.node.load_sizes[1]

    def __call__(self, entity: Entity) -> None:
        line = self._station.port.line
        if line.size >= self._most and next(iter(line)).ready < entity.ready:
            self._most = math.inf
            warnings.warn(
                f"{self._station.node.label} has unlimited servers, and finished entities pile up "
                "in it because what follows is full. If they wait there, put a Queue after it; if "
                "they should block it, give it servers=.",
                stacklevel=1,
            )


def warn_of_a_pile(station: Station) -> None:
    may_wait = [link for link in station.routed if link.target.limited or link.inlet]
    if station.node.servers is None and may_wait:
        station.port.watch("on_ready", _Pile(station))
