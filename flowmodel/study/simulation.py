"""Running a model: to its end, or by hand."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import simpy

from flowmodel import limits
from flowmodel.components.entry import EntryStation
from flowmodel.components.exit import ExitStation
from flowmodel.engine.adapter import Actor, Behaviour, Resource, Store
from flowmodel.engine.census import take_snapshot
from flowmodel.engine.deadlock import find_ring
from flowmodel.engine.run import Run
from flowmodel.entity import Entity
from flowmodel.errors import DeadlockError, ModelError, UnknownName, listed
from flowmodel.inputs import values
from flowmodel.inputs.streams import checked_draws
from flowmodel.study.result import Result

if TYPE_CHECKING:
    from flowmodel.study.model import Model


@dataclass(frozen=True)
class Settings:
    """The checked arguments of a run."""

    warmup: float
    seed: int
    record: bool
    trace: bool
    draws: Mapping[str, Sequence[float]]

    @classmethod
    def checked(cls, warmup: Any, seed: Any, record: Any, trace: Any, draws: Any) -> Settings:
        values.one_of("record", record, True, False)
        values.one_of("trace", trace, True, False)
        warmup = values.not_negative("warmup", warmup)
        return cls(warmup, checked_seed(seed), record, trace, checked_draws(draws))


def checked_seed(seed: object) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(4))
    return values.whole("seed", seed, also=", or None")


def check_length(model: Model, until: float | None, warmup: float) -> None:
    """Refuse a run that could not start, would never end, or has no time to measure."""
    if not any(node.role == "source" for node in model.components.values()):
        raise ModelError(
            "The model has no Arrivals, so nothing would come in. Add one, or use model.start() "
            'and create entities with sim["<entry>"].put().'
        )
    if until is None:
        _check_arrivals_end(model)
    elif values.not_negative("until", until) <= warmup and warmup > 0:
        raise values.refusal("warmup", f"less than until, which is {until}", warmup)


def _check_arrivals_end(model: Model) -> None:
    for node in model.components.values():
        if node.endless:
            raise ModelError(
                f"{node.label} is endless, so the run would never stop. Pass until= to run() or "
                "to the Arrivals, or give the pattern an end."
            )


def run_alone(model: Model, settings: Settings, until: float | None) -> Result:
    """A whole run in which nothing comes from outside the model."""
    check_length(model, until, settings.warmup)
    return Simulation(model, settings, None, alone=True).run(until)


class Simulation:
    """A run in progress. ``Model.start`` makes one."""

    def __init__(
        self, model: Model, settings: Settings, env: simpy.Environment | None, alone: bool = False
    ) -> None:
        if env is not None and not isinstance(env, simpy.Environment):
            raise values.refusal("env", "a simpy.Environment", env)
        self._model, self._settings, self._alone = model, settings, alone
        self._run = Run(model.network, env or simpy.Environment(), **vars(settings))
        self._clock = self._run.clock
        self._timers = Actor(self._clock, "Simulation")
        self._timers.start(self._call_back())

    @property
    def env(self) -> simpy.Environment:
        return self._clock.env

    @property
    def now(self) -> float:
        return self._clock.sync()

    def __getitem__(self, name: str) -> Handle:
        """The component or pool of this name, as it is now."""
        if name not in self._run.numbers:
            raise UnknownName(name, self._run.names)
        return Handle(self._run, name)

    def advance(self, delay: float, callback: Callable[[], object]) -> None:
        """Call ``callback()`` after ``delay``."""
        self.jump(self.now + values.not_negative("advance: delay", delay), callback)

    def jump(self, time: float, callback: Callable[[], object]) -> None:
        """Call ``callback()`` at exactly ``time``."""
        if not callable(callback):
            raise values.refusal("A timer's callback", "a function with no arguments", callback)
        self._clock.sync()
        self._timers.alarm(values.finite("jump: time", time), callback)

    def _call_back(self) -> Behaviour:
        while True:
            (yield)()

    def step(self) -> bool:
        """Fire the next timer, with all that it sets off. Return False if there was none."""
        with self._unbroken():
            stepped = self._clock.step()
        if not stepped:
            self._check_deadlock()
        return stepped

    def run(self, until: float | None = None) -> Result:
        """Run on up to, but not including, ``until``, or until nothing more can move."""
        if until is None:
            _check_arrivals_end(self._model)
        elif values.finite("until", until) < self.now:
            raise values.refusal("until", f"at least the present time, {self.now}", until)
        with self._unbroken():
            if until is None:
                self._drain()
            else:
                self._clock.run(until, self._is_over)
                self._clock.move_to(float(until))
        self._check_deadlock()
        return self.result()

    def result(self) -> Result:
        """The result so far. Asking for it changes nothing."""
        snapshot = take_snapshot(self._run, self.now)
        return Result(self._model, snapshot, self._settings, repeatable=self._alone)

    def _is_over(self) -> bool:
        return self._alone and not self._run.open_series and not self._run.system.count

    def _drain(self) -> None:
        """Run out. Shifts and repairs go on only for as long as an entity waits for one."""
        stations, visits = self._run.stations.values(), self._run.log.visits
        self._clock.run(math.inf, self._is_over)
        progress, fruitless = None, 0
        while self._run.system.count:
            awaiting = next((s for s in stations if s.awaits_background()), None)
            if awaiting is None or (not fruitless % 1000 and fruitless and find_ring(stations)):
                return
            if not self._clock.step():
                return
            self._clock.run(math.inf, self._is_over)
            before, progress = progress, (len(visits.buffer), self._run.system.changed)
            fruitless = fruitless + 1 if progress == before else 0
            if fruitless > limits.TIMERS_WITHOUT_PROGRESS:
                raise ModelError(
                    f"{awaiting.node.label}: at time {self.now:g}, entities still wait for "
                    "something that never seems to come. Check that its shifts overlap with its "
                    "staff's and that it releases what it takes, or pass until=."
                )

    @contextmanager
    def _unbroken(self) -> Iterator[None]:
        """An error leaves an event half done, so the run cannot go on from there."""
        clock = self._clock
        if clock.failure is not None:
            raise ModelError(
                f"This run broke off at time {clock.now:g} and cannot go on. Start the model again."
            ) from clock.failure
        try:
            yield
        except BaseException as error:
            clock.break_off(error)
            raise

    def _check_deadlock(self) -> None:
        if ring := find_ring(self._run.stations.values()):
            since = max(self._run.stations[name].port.changed for name in ring)
            raise DeadlockError(
                f"Deadlock since time {since:g}: {listed(ring, 30)} are all full, and each waits "
                "for the next. Add a Queue or more places to the ring, or let fewer in.",
                ring,
                self.result(),
            )


class Handle:
    """One component or pool in a simulation."""

    def __init__(self, run: Run, name: str) -> None:
        self._run, self._name = run, name
        self._station = run.stations.get(name)

    def __repr__(self) -> str:
        return f"<{self._label} with {self.count}>"

    @property
    def _label(self) -> str:
        return (self._station.node if self._station else self._run.network.pools[self._name]).label

    @property
    def _holder(self) -> Store | Resource:
        pools = self._run.staffing.pools
        return self._station.port.holder if self._station else pools[self._name].resource

    @property
    def count(self) -> int:
        """How many entities are here, or how many of a pool are at work."""
        return self._station.port.count if self._station else len(self._holder.places)

    @property
    def process(self) -> simpy.Process:
        """The SimPy process that does this component's work."""
        return (self._station or self._run.staffing.pools[self._name]).actor.process

    @property
    def store(self) -> simpy.Store:
        """Its ``items`` are the entities that have claimed a place. For reading only."""
        if not isinstance(self._holder, Store):
            raise ModelError(f"{self._label} has no store. Read its resource instead.")
        return self._holder

    @property
    def resource(self) -> simpy.Resource:
        """Its ``users`` are those that have claimed a server or staff. For reading only."""
        if not isinstance(self._holder, Resource):
            raise ModelError(f"{self._label} has no resource. Read its store instead.")
        return self._holder

    def put(self, attributes: Mapping[str, Any] | None = None, /, **more: Any) -> Entity:
        """Create an entity in an Entry, now, with these attributes."""
        if not isinstance(self._station, EntryStation):
            raise ModelError(f"{self._label} has no put(). Entities come in through an Entry.")
        return self._station.put({**(attributes or {}), **more})

    def next_exit(self) -> simpy.Event:
        """An event whose value is the next entity to reach an Exit."""
        if not isinstance(self._station, ExitStation):
            raise ModelError(f"{self._label} has no next_exit(). Only an Exit has.")
        return self._station.next_exit()
