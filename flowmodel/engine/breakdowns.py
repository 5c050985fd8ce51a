"""When each server of a station fails, and its repair."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from flowmodel.engine.choices import Needs
from flowmodel.engine.requests import Need, Request
from flowmodel.engine.station import Station
from flowmodel.engine.team import Member
from flowmodel.inputs import values
from flowmodel.inputs.downtime import Failures
from flowmodel.inputs.quantities import checked_sampler, duration_sampler


class Breakdowns:
    """Takes servers down and brings them up again.

    It reports each failure, with what the repair needs if anything, and each repair.
    """

    def __init__(
        self,
        failures: Failures,
        station: Station[Any],
        on_failure: Callable[[Member, Need | None], None],
        on_repair: Callable[[Member], None],
    ) -> None:
        self.station, self._by_clock = station, failures.by != "busy"
        self._uptime = duration_sampler(failures.uptime, station.stream("uptime"))
        self._repair_time = duration_sampler(failures.repair, station.stream("repair"))
        self._actor, self._clock, self._nobody = station.actor, station.clock, station.run.nobody
        self._on_failure, self._on_repair = on_failure, on_repair
        self._crew: Needs | None = None
        if failures.needs:
            self._crew = Needs(station.run, failures.needs, station.stream("repair.needs"))
            self._crew.never_ample()
            stream = station.stream("repair.priority")
            self._priority = checked_sampler(failures.priority, stream, values.finite)

    def start_uptime(self, server: Member) -> None:
        uptime = self._uptime(self._nobody())
        if self._by_clock:
            self.after(uptime, partial(self.fail, server))
        else:
            server.life = uptime

    def fail(self, server: Member) -> None:
        entity = server.holder.entity if server.holder else self._nobody()
        server.team.set_down(server, True)
        if self._crew is None:
            self._on_failure(server, None)
            self.after(self._repair_time(entity), partial(self.repaired, server))
            return
        nobody = self._nobody()
        need = self._crew.of(entity, nobody)
        self._on_failure(server, need)
        repair = _Repair(nobody, self, need, self._priority(entity), self._clock.now)
        repair.server, repair.left = server, self._repair_time(entity)
        server.team.repairs[server] = repair
        repair.ask()

    def repaired(self, server: Member) -> None:
        self.start_uptime(server)
        server.team.set_down(server, False)
        self._on_repair(server)

    def after(self, delay: float, action: Callable[[], None]) -> None:
        self._actor.alarm(self._clock.now + delay, action, background=True)


class _Repair(Request):
    """A repair that needs a crew. If it loses that, it resumes later."""

    __slots__ = ("due", "left", "server")
    asker: Any
    server: Member
    left: float
    due: float

    may_pause: ClassVar = True
    keeps_run_going: ClassVar = False

    def ask(self) -> None:
        if self.asker.station.run.dispatcher.ask(self):
            self.start()

    def start(self) -> None:
        self.turn, self.due = next(self.asker.station.run.dispatcher.turns), math.inf
        if not self.coming:
            self.gathered()

    def gathered(self) -> None:
        self.due = self.entity.now + self.left
        self.asker.after(self.left, partial(self._end, self.members))

    def _end(self, crew: list[Member] | None) -> None:
        if crew is self.members:  # Or else it was stopped since.
            self.asker.station.run.dispatcher.release(self)
            del self.server.team.repairs[self.server]
            self.asker.repaired(self.server)

    def stop(self, how: str = "resume", by: Request | None = None) -> None:
        self.left = self.left if self.coming else self.due - self.entity.now
        self.asker.station.run.dispatcher.release(self)
        self.ask()

    def is_done_by(self, now: float) -> bool:
        return self.due <= now

    def is_running(self, now: float) -> bool:
        return self.due > now

    def ends_by_itself(self) -> bool:
        return True
