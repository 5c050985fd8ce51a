"""Takes a snapshot of a run without disturbing it."""

from __future__ import annotations

import numpy as np

from flowmodel.engine.deadlock import find_ring
from flowmodel.engine.network import SYSTEM
from flowmodel.engine.run import Run
from flowmodel.records.log import ROW, pack_row
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import FLAG_BITS, FOLLOWER


def take_snapshot(run: Run, now: float) -> Snapshot:
    stations, pools = run.stations.values(), run.staffing.pools
    on_paths = {e for s in stations if s.node.role == "path" for e in s.port.places}
    visits, ready, stays = bytearray(), bytearray(), bytearray()
    attributes = run.log.attributes.copy()
    for station in stations:
        waiting, is_path = set(station.waiting()), station.node.role == "path"
        for entity in station.port.places:
            if entity in on_paths and not is_path:
                continue
            is_ready, code = entity in waiting, station.code
            mark = entity.ready if is_ready else now
            for member in entity.members:
                visits += pack_row(member.id, code, member.entered, mark, now)
                ready.append(is_ready)
                stays += pack_row(
                    member.id, station.code, member.created, member.waited + now - mark, now
                )
                code |= FOLLOWER
                if member.attributes is not None and run.log.keep:
                    attributes[member.id] = member.attributes.copy()
    for pool in pools.values():
        for job, (client, taken, waited) in pool.holders.items():
            row = pack_row(job.entity.id, pool.number << FLAG_BITS, taken, waited, now)
            stays += row * client.needs[pool]

    counts = {name: station.port.peak_by(now) for name, station in run.stations.items()}
    times = {s.node.name: t for s in stations if (t := s.server_times(now)) is not None}
    return Snapshot(
        names=run.names,
        origin=run.origin,
        since=run.since,
        now=now,
        recorded=run.log.keep,
        visits=run.log.visits.copy(),
        stays=run.log.stays.copy(),
        open_visits=np.frombuffer(visits, ROW),
        open_ready=np.frombuffer(ready, bool),
        open_stays=np.frombuffer(stays, ROW),
        attributes=attributes,
        peaks=counts
        | {name: pool.busy.peak_by(now) for name, pool in pools.items()}
        | {SYSTEM: run.system.peak_by(now)},
        server_times=times | {name: pool.meter.times(now) for name, pool in pools.items()},
        deadlock=find_ring(stations),
        trace=run.tracer.trace() if run.tracer else None,
        notes=tuple(run.tracer.notes) if run.tracer else (),
    )
