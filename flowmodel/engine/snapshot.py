"""Takes a snapshot of a run without disturbing it."""

from __future__ import annotations

import math

from flowmodel.engine.deadlock import find_deadlock
from flowmodel.engine.network import SYSTEM
from flowmodel.engine.run import Run
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.records.buffer import RowBuffer
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import FLAG_BITS, FOLLOWER


def take_snapshot(run: Run, now: float) -> Snapshot:
    stations, pools, log = run.stations.values(), run.pools, run.log
    visits, stays, waits, spans = RowBuffer(), RowBuffer(), RowBuffer(), RowBuffer()
    inside = _open_visits(run, now, visits, waits)
    slack = log.slack.copy()
    for family in reversed(run.families.values()):  # The pieces of pieces come first.
        last = max(family.abroad or family.gathered, key=lambda piece: inside[piece][1])
        slack += family.slack_if(last)
        for member in family.parent.members:
            inside[member] = family.station.code, member.waited + inside[last][1]
    attributes, dues, due = log.attributes.copy(), log.dues.copy(), run.network.due
    for member, (code, waited) in inside.items():
        if member.parent is None:
            stays.add(member.id, code, 0, member.created, now, now, waited, 0)
            if due and (time := member.lookup(due, None)) is not None:
                dues[member.id] = run.network.timescale.time_of(due, time)
        if log.keep and (own := member.all_attributes()):
            attributes[member.id] = own
    for pool in pools.values():
        for unit in pool.users:
            whom = unit.holder.entity.id if unit.holder else 0
            stays.add(whom, pool.code, 0, unit.taken, now, now, unit.waited, unit.number)

    peaks = {s.node.name: s.port.peak_by(now) for s in stations if s.node.role != "exit"}
    peaks |= {name: pool.busy.peak_by(now) for name, pool in pools.items()}
    timed = {s.node.name: s.servers for s in stations if s.has_server_times()} | pools
    servers = {name: resource.times(now, spans) for name, resource in timed.items()}
    ring, why = find_deadlock(run) or ((), "")
    return Snapshot(
        names=run.names,
        causes=tuple(run.waits.causes),
        origin=run.origin,
        since=run.since,
        now=now,
        recorded=log.keep,
        **log.so_far(),
        open_visits=visits.rows(),
        open_stays=stays.rows(),
        open_waits=waits.rows(),
        attributes=attributes,
        attribute_changes=log.attribute_changes.copy(),
        peaks=peaks | {SYSTEM: run.flow.system.peak_by(now)},
        servers=servers,
        stocks={name: stock.totals(now) for name, stock in run.stocks.items()},
        parents=log.parents.copy(),
        state=run.view.state_so_far(),
        travel=run.traffic.travel(now) if run.traffic else None,
        deadlock=ring,
        deadlock_cause=why,
        trace=run.tracer.trace() if run.tracer else None,
        notes=tuple(run.tracer.notes) if run.tracer else (),
        attributes_read=frozenset(run.view.attributes_read),
        dues=dues,
        present=sum(present.count for present in run.network.initial.values()),
        random=run.streams.random,
        slack_pieces=frozenset(slack),
        span_rows=[*log.spans_so_far(), spans.rows()],
    )


def _is_on_the_way(station: Station) -> bool:
    """Whether its entities may have claimed a place further on."""
    return bool(station.node.role == "path" or station.node.travels)


def _open_visits(
    run: Run, now: float, visits: RowBuffer, waits: RowBuffer
) -> dict[Entity, tuple[int, float]]:
    """Write the visits and waits that have not ended. Give each entity's place and wait so far."""
    stations = [station for station in run.stations.values() if station.port.places]
    on_paths = {e for s in stations if _is_on_the_way(s) for e in s.port.places}
    waiting: dict[Entity, tuple[int, int, float]] = run.waits.open.copy()
    for station in stations:
        waiting |= {e: (station.number, cause, start) for e, cause, start in station.standing()}
    began, inside = {}, {}
    for entity, (number, cause, start) in waiting.items():
        for member in entity.members:
            began[member] = start
            waits.add(member.id, number << FLAG_BITS, cause, start, start, now, now - start, 0)

    for station in stations:
        port, ready, is_path = station.port, set(station.ready()), _is_on_the_way(station)
        causes: dict[object, int] = {}
        for entity in port.places:
            if not entity.id or entity.ready == math.inf or (entity in on_paths and not is_path):
                continue
            stamp, cause, code = entity.ready, 0, station.code
            if entity in run.called:
                cause = run.called[entity].cause
            elif entity in ready:
                if entity.line not in causes:
                    causes[entity.line] = station.cause(entity)
                cause = causes[entity.line]
            else:
                stamp = math.nan
            server = entity.unit if port.numbered else 0
            for member in entity.members:
                since = began.get(member, now) if math.isnan(stamp) else stamp
                wait = member.paused + now - since
                visits.add(member.id, code, cause, member.entered, stamp, now, wait, server)
                code |= FOLLOWER
                inside[member] = station.code, member.waited + wait
    return inside
