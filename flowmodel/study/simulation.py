"""Running a model: to its end, or by hand."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import simpy
from simpy.core import StopSimulation

from flowmodel.engine.deadlock import find_deadlock
from flowmodel.engine.handle import Handle
from flowmodel.engine.run import Run
from flowmodel.engine.snapshot import take_snapshot
from flowmodel.errors import DeadlockError, ModelError
from flowmodel.inputs import values
from flowmodel.inputs.streams import checked_draws
from flowmodel.study.result import Result
from flowmodel.study.run_size import check_size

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
    if type(seed) is int and seed >= 0:
        return seed  # Unlike any other number, it need not fit in a float.
    return values.whole("seed", seed, also=", or None")


def check_length(model: Model, until: float | None, warmup: float) -> None:
    """Refuse a run that could not start, would never end, or has no time to measure."""
    network = model.network
    if not (network.initial or any(node.role == "source" for node in network.components.values())):
        raise ModelError(
            "The model has no Arrivals, so nothing would come in. Add one, give initial=, or use "
            'model.start() and create entities with sim["<entry>"].put().'
        )
    if until is None:
        _check_arrivals_end(model)
    elif values.not_negative("until", until) <= warmup and warmup > 0:
        raise values.refusal("warmup", f"less than until, which is {until}", warmup)


def _check_arrivals_end(model: Model) -> None:
    for node in model.network.circling:
        raise ModelError(
            f"{node.label} is in a closed loop, so the run would never stop. Pass until= to run()."
        )
    for node in model.network.components.values():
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
    """A run in progress. ``Model.start`` makes one.

    ``sim["line"]`` is the ``Handle`` of a component, pool or stock.
    """

    def __init__(
        self, model: Model, settings: Settings, env: simpy.Environment | None, alone: bool = False
    ) -> None:
        if env is not None and not isinstance(env, simpy.Environment):
            raise values.refusal("env", "a simpy.Environment", env)
        self._model, self._settings, self._alone = model, settings, alone
        self._run = Run(model.network, env or simpy.Environment(), alone, **vars(settings))
        self._clock = self._run.clock

    @property
    def env(self) -> simpy.Environment:
        """The SimPy environment."""
        env: simpy.Environment = self._clock.env
        return env

    @property
    def now(self) -> float:
        """The time in the run."""
        self._run.view.looked = self._run.view.looked_at_time = True
        return self._clock.sync()

    @property
    def state(self) -> dict[Any, Any]:
        """This run's own copy of the model's ``state``."""
        return self._run.view.state

    def __getitem__(self, name: str) -> Handle:
        """The component or pool of this name, as it is now."""
        return self._run.view[name]

    def advance(self, delay: float, callback: Callable[[], object]) -> None:
        """Call a function after a delay.

        Args:
            delay: How long from now, at least 0.
            callback: Called with no arguments.
        """
        delay = self._model.network.timescale.duration("advance: delay", delay)
        self.jump(self.now + values.not_negative("advance: delay", delay), callback)

    def jump(self, time: float, callback: Callable[[], object]) -> None:
        """Call a function at an exact time.

        Args:
            time: When, which is now or later.
            callback: Called with no arguments.
        """
        if not callable(callback):
            raise values.refusal("A timer's callback", "a function with no arguments", callback)
        time = self._model.network.timescale.time_of("jump: time", time)
        self._clock.sync()
        self._clock.actor.alarm(values.finite("jump: time", time), callback)

    def step(self) -> bool:
        """Fire the next timer, with all that it sets off. Return False if there was none."""
        stepped = True
        with self._unbroken(), suppress(StopSimulation):
            stepped = self._clock.step()
        if not stepped and find_deadlock(self._run):
            self._unless_deadlocked(self.result())
        return stepped

    def run(self, until: float | None = None) -> Result:
        """Run on, and return the result so far.

        Args:
            until: The time to stop, before any event at that time. By default, when nothing more
                can move.
        """
        until = self._model.network.timescale.time_of("until", until, "after")
        if until is None:
            _check_arrivals_end(self._model)
        elif values.finite("until", until) < self.now:
            raise values.refusal("until", f"at least the present time, {self.now}", until)
        guard, settings = self._run.guard, self._settings
        guard.until, guard.expected = math.inf if until is None else float(until), 0
        if not self.now:
            guard.expected = check_size(self._model.network, until, settings.record, settings.trace)
        with self._unbroken(), suppress(StopSimulation):
            if until is None:
                self._clock.drain(self._run.is_over)
            else:
                if self._model.network.timescale.unit:  # Converted times are rarely exact.
                    self._clock.expect_change(until)
                self._clock.run(float(until), self._run.is_over)
                self._clock.pace_to(float(until))
        return self._unless_deadlocked(self.result())

    def result(self) -> Result:
        """The result so far. Asking for it changes nothing."""
        snapshot = take_snapshot(self._run, self.now)
        return Result(self._model, snapshot, self._settings, repeatable=self._alone)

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
            clock.failure = error
            raise

    def _unless_deadlocked(self, result: Result) -> Result:
        if result.snapshot.deadlock:
            raise DeadlockError(result.snapshot.deadlock_cause, result.snapshot.deadlock, result)
        return result
