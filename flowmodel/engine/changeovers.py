"""Whether a server needs a setup before a job, how long that takes, and its crew."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from flowmodel.engine.choices import Needs
from flowmodel.engine.requests import Request
from flowmodel.engine.station import Station
from flowmodel.engine.team import UNUSED, Member
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs.downtime import Setup
from flowmodel.inputs.quantities import Sampler, duration_sampler, kind_reader


@dataclass(eq=False)
class _Changing:
    """What a server is set up for while a setup is under way, which suits no job."""

    before: Hashable


class Changeovers:
    """``on_crew`` is called with a job that has its crew, and ``on_stop`` as it must lose it."""

    def __init__(
        self,
        setup: Setup,
        station: Station[Any],
        on_crew: Callable[[Any], None],
        on_stop: Callable[[Any], None],
    ) -> None:
        self.station, self.on_crew, self.on_stop = station, on_crew, on_stop
        self._first, self._stream = setup.first, station.stream("setup")
        self.kind_of = kind_reader(setup.attribute, self._stream)
        times = setup.time if isinstance(setup.time, Mapping) else {None: setup.time}
        self._times: dict[Any, Sampler] = {
            pair: duration_sampler(time, self._stream.branch(pair) if pair else self._stream)
            for pair, time in times.items()
        }
        stream = station.stream("setup.needs")
        self._needs = Needs(station.run, setup.needs, stream) if setup.needs else None
        self.mask = 0
        if self._needs:
            self._needs.never_ample()
            self.mask = sum(source.bit for source in self._needs.sources)
        self.crews: dict[Request, _Crew] = {}

    def begin(self, server: Member, entity: Entity, kind: Hashable, left: float | None) -> float:
        """The setup time that is still due, given what is ``left`` of one that was cut short."""
        last = server.set_up_for
        before = last.before if isinstance(last, _Changing) else last
        if last is kind or last == kind or (last is UNUSED and not self._first):
            due = 0.0
        else:
            due = self._time(before, kind, entity) if left is None else left
        server.set_up_for = _Changing(before) if due else kind
        return due

    def _time(self, before: Hashable, kind: Hashable, entity: Entity) -> float:
        before = None if before is UNUSED else before
        sample = self._times.get(None) or self._times.get((before, kind))
        if sample is None and before != kind:
            raise ModelError(
                f"{self._stream.context(entity)}: there is no time from {brief(before)} to "
                f"{brief(kind)}. Add that pair to the dict, even if its time is 0."
            )
        return 0.0 if sample is None else float(sample(entity))

    def has_crew(self, job: Request) -> bool:
        """Ask for the crew of a job's setup, unless it has that or needs none."""
        if self._needs and job not in self.crews:
            need = self._needs.of(job.entity, job.entity, job.members or ())
            crew = self.crews[job] = _Crew(job.entity, self, need, job.priority, job.since)
            crew.job = job
            if not self.station.run.dispatcher.ask(crew):
                self.station.run.waits.begin(job.entity, self.station.number, need.lacked)
                return False
            crew.turn = next(self.station.run.dispatcher.turns)
            if crew.coming:
                self.station.run.waits.begin(job.entity, self.station.number, need.lacked)
                return False
        return True

    def dismiss_crew(self, job: Request) -> None:
        if job in self.crews:
            self.station.run.dispatcher.release(self.crews.pop(job))


class _Crew(Request):
    __slots__ = ("job",)
    asker: Any
    job: Any

    may_pause: ClassVar = True
    is_remembered: ClassVar = False

    def start(self) -> None:
        self.turn = next(self.asker.station.run.dispatcher.turns)
        if not self.coming:
            self.gathered()

    def gathered(self) -> None:
        self.asker.station.run.waits.end(self.entity, self.need.lacked)
        self.asker.on_crew(self.job)

    def stop(self, how: str = "resume", by: Request | None = None) -> None:
        self.asker.on_stop(self.job)
        self.asker.on_crew(self.job)

    def is_done_by(self, now: float) -> bool:
        return not self.coming and bool(self.job.began + self.job.length <= now)

    def is_running(self, now: float) -> bool:
        return not self.is_done_by(now)
