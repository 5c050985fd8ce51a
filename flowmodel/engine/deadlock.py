"""Finds components that wait on each other for good."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from flowmodel.engine.port import Port
from flowmodel.errors import listed

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


def find_deadlock(run: Run) -> tuple[tuple[str, ...], str] | None:
    """A ring of full components, none of which can ever free a place, and a message on it."""
    stuck = {
        station.port: [link.target for link in station.port.awaited()]
        for station in run.stations.values()
        if station.port.line
        and len(station.port.places) >= station.port.capacity
        and not station.may_free_itself()
    }
    waiters: dict[Port, list[Port]] = defaultdict(list)
    for port, targets in stuck.items():
        for target in targets:
            waiters[target].append(port)

    # Whoever waits for a component that is not stuck is not stuck either.
    hopeful = [target for target in waiters if target not in stuck]
    while hopeful:
        hopeful += [port for port in waiters[hopeful.pop()] if stuck.pop(port, None)]
    if not stuck:
        return None

    port, walked = next(iter(stuck)), dict[Port, int]()
    while port not in walked:
        walked[port] = len(walked)
        port = stuck[port][0]
    ports = list(walked)[walked[port] :]
    ring = tuple(run.names[port.number] for port in ports)
    since = max(entity.ready for port in ports for entity in port.line)
    return ring, (
        f"Deadlock since time {since:g}: {listed(ring, 30)} are all full, and each waits for the "
        "next. Add a Queue or more places to the ring, or let fewer in."
    )
