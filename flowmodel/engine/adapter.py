"""The original's ``advance`` and ``jump`` on SimPy, and places that change at once.

This is the only file that touches SimPy's private names. Plain SimPy will not do because:

- ``timeout(t - now)`` does not always land on ``t``, accepts NaN and cannot be cancelled;
- a process can wait for one event only, while a component has a timer for each entity;
- ``put``, ``get``, ``request`` and ``release`` take a turn on the heap, which breaks rule 2.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from heapq import heappop, heappush
from typing import Any, NoReturn

import simpy
from simpy.events import NORMAL

from flowmodel import limits
from flowmodel.errors import ModelError, brief

#: The generator of a component's process. Each of its timers resumes it with the timer's value.
Behaviour = Generator[Any, Any, None]


class Timer:
    """An entry on SimPy's heap, with just enough of an event for ``env.step`` to process it."""

    __slots__ = ("actor", "value")
    actor: Actor
    value: Any
    _ok = True

    @property
    def callbacks(self) -> list[Callable[[Any], None]]:
        return [type(self).fire]

    @callbacks.setter
    def callbacks(self, _: object) -> None:
        """SimPy clears this when it processes an event; a timer has no list to clear."""

    def fire(self) -> None:
        self.actor.resume(self.value)


class Alarm(Timer):
    """A timer that can be cancelled. One in the background does not keep a run going."""

    __slots__ = ("background", "pending", "time")

    def __init__(self, actor: Actor, time: float, value: Any, background: bool) -> None:
        self.actor, self.time, self.value = actor, time, value
        self.background = background
        self.pending = True
        actor.clock.background += background

    def cancel(self) -> None:
        if self.pending:
            self.actor.clock.background += not self.background
            self.pending, self.background, self.value = False, True, None

    def fire(self) -> None:
        self.actor.clock.background -= self.background
        if self.pending:
            self.pending = False
            self.actor.resume(self.value)


class Clock:
    """Time and timers for one run, on a SimPy environment that it may share."""

    __slots__ = ("background", "env", "failure", "heap", "now", "tickets")

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.heap: list[Any] = env._queue
        #: The order in which timers are set, which breaks ties.
        self.tickets = env._eid
        self.now = float(env.now)
        #: How many entries on the heap are background or cancelled alarms.
        self.background = 0
        #: What broke off an event halfway. The run cannot go on after that.
        self.failure: BaseException | None = None

    def sync(self) -> float:
        """Catch up with the environment, which a user's own events may have moved on."""
        self.now = float(self.env.now)
        return self.now

    def move_to(self, time: float) -> None:
        self.now = self.env._now = time

    def break_off(self, error: BaseException) -> None:
        self.failure = error
        self.env._active_proc = None

    def step(self) -> bool:
        """Process the next event, if there is one."""
        heap = self.heap
        while heap and type(heap[0][3]) is Alarm and not heap[0][3].pending:
            heappop(heap)[3].fire()
        if not heap:
            return False
        self.now = float(heap[0][0])
        self.env.step()
        return True

    def run(self, until: float, over: Callable[[], bool]) -> None:
        """Process the events before ``until``.

        With no end time, stop when only background alarms are left, or if ``over()`` holds.
        """
        env, heap = self.env, self.heap
        endless = until == math.inf
        # A real-time or instrumented environment must see every step.
        plain = getattr(env.step, "__func__", None) is simpy.Environment.step
        quick = Timer if plain else None
        instant, allowance = math.nan, 0
        while len(heap) > (self.background if endless else 0):
            time, _, _, timer = heap[0]
            if time >= until:
                break
            if type(timer) is quick:
                # Actor.resume written out, since this loop is where a run spends its time.
                heappop(heap)
                self.now = env._now = time
                actor = timer.actor
                env._active_proc = actor.process
                actor.send(timer.value)
                env._active_proc = None
                continue
            if endless and time > self.now and over():
                break
            if time != instant:
                instant, allowance = time, limits.EVENTS_AT_ONE_INSTANT + 4 * len(heap)
            allowance -= not isinstance(timer, Timer) or type(timer) is Alarm
            if allowance < 0:
                raise ModelError(
                    f"The clock is stuck at {time:g}: timers with no delay keep setting each "
                    "other. Give the loop a delay above 0."
                )
            self.now = float(time)
            env.step()
        self.sync()


class Actor:
    """A SimPy process that any number of timers can resume."""

    __slots__ = ("clock", "label", "process", "send")
    process: simpy.Process
    send: Callable[[Any], Any]

    def __init__(self, clock: Clock, label: str) -> None:
        self.clock = clock
        self.label = label

    def start(self, behaviour: Behaviour) -> None:
        """Make ``behaviour`` a process, and run it up to its first ``yield``.

        To SimPy it then waits for an event that never comes. Timers resume the generator
        directly, so an error in it is raised at once instead of being scheduled.
        """
        env = self.clock.env
        self.process, self.send = _unscheduled_process(env, behaviour), behaviour.send
        self.process._target = env.event()
        self.process._target.callbacks.append(self.process._resume)
        self.resume(None)

    def resume(self, value: Any) -> None:
        env = self.clock.env
        self.clock.now = float(env._now)
        outer, env._active_proc = env._active_proc, self.process
        try:
            self.send(value)
        except BaseException as error:
            self.clock.failure = error
            raise
        finally:
            env._active_proc = outer

    def advance(self, delay: float, value: Any) -> None:
        """Resume the process with ``value`` after ``delay``."""
        if not delay >= 0.0:
            self.refuse("delay", delay, 0)
        clock = self.clock
        timer = Timer()
        timer.actor = self
        timer.value = value
        heappush(clock.heap, (clock.now + delay, NORMAL, next(clock.tickets), timer))

    def jump(self, time: float, value: Any, ticket: int | None = None) -> None:
        """Resume the process with ``value`` at exactly ``time``.

        With a ``ticket`` taken earlier, the timer ranks among ties as if it had been set then.
        """
        clock = self.clock
        if not time >= clock.now:
            self.refuse("time", time, clock.now)
        timer = Timer()
        timer.actor = self
        timer.value = value
        heappush(
            clock.heap, (time, NORMAL, next(clock.tickets) if ticket is None else ticket, timer)
        )

    def alarm(
        self, time: float, value: Any, *, background: bool = False, priority: float = NORMAL
    ) -> Alarm:
        """Like ``jump``, but it can be cancelled, and a lower priority goes first in a tie."""
        clock = self.clock
        if not time >= clock.now:
            self.refuse("time", time, clock.now)
        alarm = Alarm(self, time, value, background)
        heappush(clock.heap, (time, priority, next(clock.tickets), alarm))
        return alarm

    def refuse(self, what: str, value: object, least: float) -> NoReturn:
        raise ModelError(
            f"{self.label}: a timer's {what} must be a finite number of at least {least!r}, "
            f"since the clock is at {self.clock.now!r} and cannot go back; got {brief(value)}."
        )


def _unscheduled_process(env: simpy.Environment, generator: Behaviour) -> simpy.Process:
    """``env.process``, without the event that would start the process a turn later."""
    heap, env._queue = env._queue, []
    try:
        return env.process(generator)
    finally:
        env._queue = heap


def start_now(env: simpy.Environment, generator: Behaviour) -> simpy.Process:
    """Start an ordinary SimPy process without waiting for a turn."""
    process = _unscheduled_process(env, generator)
    succeed_now(process.target, None)
    return process


def succeed_now(event: simpy.Event, value: Any) -> None:
    """Trigger an event and run its callbacks without waiting for a turn."""
    env, callbacks = event.env, event.callbacks
    event._ok, event._value, event.callbacks = True, value, None  # type: ignore[assignment]
    outer = env._active_proc
    for callback in callbacks:
        callback(event)
    env._active_proc = outer


class Done:
    """To a process that yields it, an event that has happened and whose value is itself."""

    __slots__ = ()
    callbacks = None
    _ok = True

    @property
    def _value(self) -> Done:
        return self


def _read_only(self: object, *args: object) -> NoReturn:
    raise ModelError(
        "A component's store or resource can be read but not changed. "
        'To bring an entity in, use an Entry: sim["door"].put().'
    )


class Store(simpy.Store):
    """A store whose ``items`` are the keys of a dict, so that any of them goes at no cost."""

    put = get = _read_only  # type: ignore[assignment]

    def __init__(self, env: simpy.Environment, capacity: float) -> None:
        super().__init__(env, capacity)
        self.places: dict[Any, None] = {}
        self.items = self.places  # type: ignore[assignment]

    def resize(self, capacity: float) -> None:
        self._capacity = capacity


class Resource(simpy.Resource):
    """A resource whose ``users`` are the keys of a dict, and whose capacity may fall to 0."""

    request = release = _read_only  # type: ignore[assignment]

    def __init__(self, env: simpy.Environment, capacity: float) -> None:
        super().__init__(env)
        self.resize(capacity)
        self.places: dict[Any, None] = {}
        self.users = self.places  # type: ignore[assignment]

    def resize(self, capacity: float) -> None:
        self._capacity = capacity
