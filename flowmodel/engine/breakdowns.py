"""When each server of a Process fails, and when it is repaired."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from flowmodel.engine.job import Server
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs.downtime import Failures
from flowmodel.inputs.quantities import duration_sampler


class Breakdowns:
    """Sets ``down`` and ``life`` on servers, and reports each failure and repair."""

    def __init__(
        self,
        failures: Failures,
        station: Station[Any],
        on_failure: Callable[[Server], None],
        on_repair: Callable[[Server], None],
    ) -> None:
        self._by_clock = failures.by == "clock"
        self._uptime = duration_sampler(failures.uptime, station.stream("uptime"))
        self._repair_time = duration_sampler(failures.repair, station.stream("repair"))
        self._actor, self._clock = station.actor, station.clock
        self._on_failure, self._on_repair = on_failure, on_repair

    def start_uptime(self, server: Server) -> None:
        uptime = self._uptime(Entity(0, self._clock))
        if self._by_clock:
            self._after(uptime, partial(self.fail, server))
        else:
            server.life = uptime

    def fail(self, server: Server) -> None:
        entity = server.job.entity if server.job else Entity(0, self._clock)
        server.down = True
        self._on_failure(server)
        self._after(self._repair_time(entity), partial(self._repair, server))

    def _repair(self, server: Server) -> None:
        server.down = False
        self.start_uptime(server)
        self._on_repair(server)

    def _after(self, delay: float, action: Callable[[], None]) -> None:
        self._actor.alarm(self._clock.now + delay, action, background=True)
