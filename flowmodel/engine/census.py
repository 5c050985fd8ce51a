"""Takes a snapshot of a run without disturbing it."""

from __future__ import annotations

import math
from typing import Any

from flowmodel.engine.deadlock import find_deadlock
from flowmodel.engine.network import SYSTEM
from flowmodel.engine.run import Run
from flowmodel.engine.station import Station
from flowmodel.engine.waits import wait_rows
from flowmodel.entity import Entity
from flowmodel.records.log import pack_row, unpacked
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import FOLLOWER


def _is_on_the_way(station: Station[Any]) -> bool:
    """Whether its entities may have claimed a place further on."""
    return bool(station.node.role == "path" or station.node.travels)


def take_snapshot(run: Run, now: float) -> Snapshot:
    stations, pools, log = run.stations.values(), run.pools, run.log
    on_paths = {e for s in stations if _is_on_the_way(s) for e in s.port.places}
    visits, stays, waits = bytearray(), bytearray(), bytearray()
    attributes = log.attributes.copy()

    def add_stay(member: Entity, code: int, wait: float) -> None:
        if member.parent is None:
            stays.extend(
                pack_row(member.id, code, 0, member.created, now, now, member.waited + wait)
            )
        if member.attributes is not None and log.keep:
            attributes[member.id] = member.attributes.copy()

    waiting: dict[Entity, tuple[int, int, float]] = run.waits.open.copy()
    for station in stations:
        waiting |= {e: (station.number, cause, start) for e, cause, start in station.standing()}
    for entity, (number, cause, start) in waiting.items():
        waits += wait_rows(entity, number, cause, start, now)
    began = {member: wait[2] for entity, wait in waiting.items() for member in entity.members}

    for station in stations:
        if not station.port.places:
            continue
        ready, is_path = set(station.ready()), _is_on_the_way(station)
        cause = station.cause() if ready else 0
        ready.update(entity for entity in run.called if entity in station.port.places)
        for entity in station.port.places:
            if not entity.id or entity.ready == math.inf or (entity in on_paths and not is_path):
                continue
            stamp, code = entity.ready if entity in ready else math.nan, station.code
            since = stamp if entity in ready else began.get(entity.members[0], now)
            awaited = run.called[entity].cause if entity in run.called else cause
            for member in entity.members:
                wait = member.paused + now - since
                visits += pack_row(member.id, code, awaited, member.entered, stamp, now, wait)
                code |= FOLLOWER
                add_stay(member, station.code, wait)
    for family in run.families.of.values():
        for member in family.parent.members:
            add_stay(member, family.station.code, 0)
    for team in pools.values():
        for grant in (member.holder for member in team.users):
            wait = grant.taken - grant.asked
            stays += pack_row(grant.entity.id, team.code, 0, grant.taken, now, now, wait)

    counts = {
        name: station.port.peak_by(now)
        for name, station in run.stations.items()
        if station.node.role != "exit"
    }
    servers = {s.node.name: t for s in stations if (t := s.server_times(now)) is not None}
    ring, why = find_deadlock(run) or ((), "")
    return Snapshot(
        names=run.names,
        causes=tuple(run.waits.causes),
        origin=run.origin,
        since=run.since,
        now=now,
        recorded=log.keep,
        visits=log.visits.copy(),
        stays=log.stays.copy(),
        waits=unpacked(log.waits),
        open_visits=unpacked(visits),
        open_stays=unpacked(stays),
        open_waits=unpacked(waits),
        other_waits=log.waited_so_far(),
        attributes=attributes,
        attribute_changes=log.attribute_changes.copy(),
        peaks=counts
        | {name: team.busy.peak_by(now) for name, team in pools.items()}
        | {SYSTEM: run.system.peak_by(now)},
        servers=servers | {name: team.times(now) for name, team in pools.items()},
        stocks={name: stock.totals(now) for name, stock in run.stocks.items()},
        parents=log.parents.copy(),
        state=run.view.state_so_far(),
        travel=run.traffic.travel(now) if run.traffic else None,
        deadlock=ring,
        deadlock_cause=why,
        trace=run.tracer.trace() if run.tracer else None,
        notes=tuple(run.tracer.notes) if run.tracer else (),
        attributes_read=frozenset(run.view.read),
    )
