"""Finds components that wait on each other for good."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from flowmodel.engine.port import Port
from flowmodel.engine.station import Station


def find_ring(stations: Iterable[Station[Any]]) -> tuple[str, ...]:
    """A ring of full components, none of which can ever free a place; or nothing."""
    stuck = {
        station.port: _awaited(station.port)
        for station in stations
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
        return ()

    port, walked = next(iter(stuck)), dict[Port, int]()
    while port not in walked:
        walked[port] = len(walked)
        port = stuck[port][0]
    return tuple(member.name for member in walked)[walked[port] :]


def _awaited(port: Port) -> list[Port]:
    """The targets that an entity which is free to go could take."""
    if port.only is not None:
        return [port.only.target]
    return [port.outputs[index].target for *_, lane in port.line.heads() for index in lane.indices]
