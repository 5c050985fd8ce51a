"""When each member of a team fails, and when it is repaired."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from flowmodel.engine.station import Station
from flowmodel.engine.team import Member
from flowmodel.inputs.downtime import Failures
from flowmodel.inputs.quantities import duration_sampler


class Breakdowns:
    """Takes members down and brings them up again, and reports each failure and repair."""

    def __init__(
        self,
        failures: Failures,
        station: Station[Any],
        on_failure: Callable[[Member], None],
        on_repair: Callable[[Member], None],
    ) -> None:
        self._by_clock = failures.by == "clock"
        self._uptime = duration_sampler(failures.uptime, station.stream("uptime"))
        self._repair_time = duration_sampler(failures.repair, station.stream("repair"))
        self._actor, self._clock, self._nobody = station.actor, station.clock, station.run.nobody
        self._on_failure, self._on_repair = on_failure, on_repair

    def start_uptime(self, member: Member) -> None:
        uptime = self._uptime(self._nobody())
        if self._by_clock:
            self._after(uptime, partial(self.fail, member))
        else:
            member.life = uptime

    def fail(self, member: Member) -> None:
        entity = member.holder.entity if member.holder else self._nobody()
        member.team.set_down(member, True)
        self._on_failure(member)
        self._after(self._repair_time(entity), partial(self._repair, member))

    def _repair(self, member: Member) -> None:
        self.start_uptime(member)
        member.team.set_down(member, False)
        self._on_repair(member)

    def _after(self, delay: float, action: Callable[[], None]) -> None:
        self._actor.alarm(self._clock.now + delay, action, background=True)
