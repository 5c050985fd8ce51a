"""The original's ``advance`` and ``jump`` on SimPy, and places that change at once.

This is the only file that touches SimPy's private names. Plain SimPy will not do because:

- ``timeout(t - now)`` does not always land on ``t``, accepts NaN and cannot be cancelled;
- a process can wait for one event only, while a component has a timer for each entity;
- ``put``, ``get``, ``request`` and ``release`` take a turn on the heap, which breaks rule 2.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from functools import cached_property
from heapq import heappop, heappush
from itertools import islice
from typing import TYPE_CHECKING, Any, NoReturn

import simpy
from simpy.core import StopSimulation
from simpy.events import NORMAL, URGENT

from flowmodel import limits
from flowmodel.errors import ModelError, brief

#: The generator of a component's process. Each of its timers resumes it with the timer's value.
Behaviour = Generator[Any, Any, None]


class Timer(simpy.Event):
    """An event that resumes its actor with a value, unless it is cancelled first."""

    if TYPE_CHECKING:

        def __init__(self) -> None: ...

    else:
        __init__ = object.__init__  # Event's own would make a list for each of millions.
    _ok = True
    #: None once it has been cancelled.
    actor: Any

    @property
    def env(self) -> simpy.Environment:  # type: ignore[override]
        clock: Clock = self.actor.clock if self.actor else self._value
        return clock.env

    @cached_property
    def callbacks(self) -> list[Callable[[Any], None]]:  # type: ignore[override]
        return [type(self).fire]

    def cancel(self) -> None:
        """Call this only while the timer is still to come."""
        self._value = clock = self.actor.clock
        self.actor = None
        clock.background += 1

    def fire(self) -> None:
        if self.actor is None:
            self._value.background -= 1
        else:
            self.actor.resume(self._value)


class Alarm(Timer):
    """A timer that may set itself again for ever. In the background, it keeps no run going."""

    background: bool

    def fire(self) -> None:
        actor = self.actor
        actor.clock.background -= self.background
        actor.clock.do(actor.send, self._value, actor.process)


class Outcome(simpy.Event):
    """An event that only an entity's move triggers, so it never comes once nothing can move."""


class Clock:
    """Time and timers on one SimPy environment, for all the runs in it."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.heap: list[Any] = env._queue
        #: The order in which timers are set, which breaks ties.
        self.tickets = env._eid
        self.now = float(env.now)
        #: How many entries on the heap are in the background or cancelled.
        self.background = 0
        #: Each says whether an entity of its run still waits for a timer in the background.
        self.awaiting: list[Callable[[], bool]] = []
        #: Whether one of our events is under way, and what is to be done as it ends.
        self.busy = False
        self.due: dict[Callable[[], object], None] = {}
        #: What broke off an event halfway. The run cannot go on after that.
        self.failure: BaseException | None = None
        # SimPy would run until its heap is empty, which cyclic shifts never let it be.
        self._simpy_run, env.run = env.run, self._run_env  # type: ignore[method-assign]

    @staticmethod
    def of(env: simpy.Environment) -> Clock:
        owner = getattr(env.run, "__self__", None)
        return owner if isinstance(owner, Clock) else Clock(env)

    def _run_env(self, until: Any = None) -> Any:
        if isinstance(until, Outcome) and not until.processed:
            until.callbacks.append(StopSimulation.callback)
        elif until is not None:
            return self._simpy_run(until)
        try:
            self.drain(lambda: False)
        except StopSimulation as stop:
            return stop.args[0]
        if until is not None:
            until.callbacks.remove(StopSimulation.callback)
            raise RuntimeError(f"No scheduled events left that could trigger {until}.")
        return None

    def sync(self) -> float:
        """Catch up with the environment, which a user's own events may have moved on."""
        self.now = float(self.env.now)
        return self.now

    def move_to(self, time: float) -> None:
        self.now = self.env._now = time

    def soon(self, action: Callable[[], object]) -> None:
        """Act once the event under way has done its own hand-overs, or now if there is none."""
        self.due[action] = None
        if not self.busy:
            self.do(lambda _: None, None, self.env.active_process)

    def do(self, send: Callable[[Any], Any], value: Any, process: simpy.Process | None) -> None:
        """One event of ours, with all that it sets off."""
        env, busy = self.env, self.busy
        self.now, self.busy = float(env._now), True
        outer, env._active_proc = env._active_proc, process
        try:
            send(value)
            if self.due and not busy:
                self._settle()
        except BaseException as error:
            self.failure = error
            raise
        finally:
            env._active_proc, self.busy = outer, busy

    def _settle(self) -> None:
        due = self.due
        while due:
            action = next(iter(due))
            del due[action]
            action()

    def step(self) -> bool:
        """Process the next event, if there is one."""
        heap = self.heap
        while heap and type(heap[0][3]) is Timer and heap[0][3].actor is None:
            heappop(heap)[3].fire()
        if not heap:
            return False
        self.now = float(heap[0][0])
        self.env.step()
        return True

    def drain(self, over: Callable[[], bool]) -> None:
        """Run out. Timers in the background go on only for as long as an entity waits for one."""
        self.run(math.inf, over)
        while any(awaits() for awaits in self.awaiting) and self.step():
            self.run(math.inf, over)

    def run(self, until: float, over: Callable[[], bool]) -> None:
        """Process the events before ``until``.

        With no end time, stop when only the background is left, or if ``over()`` holds.
        """
        env, heap, endless = self.env, self.heap, until == math.inf
        # A real-time or instrumented environment must see every step.
        plain = getattr(env.step, "__func__", None) is simpy.Environment.step
        instant, allowance = math.nan, 0
        while True:
            if len(heap) <= (self.background if endless else 0) or heap[0][0] >= until:
                break
            time, _, _, event = heap[0]
            if type(event) is Timer and plain:
                self._run_timers(until)
                continue
            if type(event) is Timer and event.actor is None:
                heappop(heap)[3].fire()
                continue
            if endless and time > self.now and over():
                break
            if time != instant:
                instant, allowance = time, limits.EVENTS_AT_ONE_INSTANT + 4 * len(heap)
            allowance -= type(event) is not Timer
            if allowance < 0:
                raise ModelError(
                    f"The clock is stuck at {time:g}: timers with no delay keep setting each "
                    "other. Give the loop a delay above 0."
                )
            if type(event) is Alarm and plain:
                env._now = heappop(heap)[0]
                event.fire()
            else:
                self.now = float(time)
                env.step()
        self.sync()

    def _run_timers(self, until: float) -> None:
        """``env.step`` and ``do`` written out, since this loop is where a run spends its time."""
        env, heap, due = self.env, self.heap, self.due
        self.busy = True
        try:
            while True:  # CPython 3.11 optimizes a loop only if it has no condition.
                if not heap:
                    return
                entry = heappop(heap)
                time, _, _, timer = entry
                if time >= until or type(timer) is not Timer:
                    heappush(heap, entry)
                    return
                actor = timer.actor
                if actor is None:
                    self.background -= 1
                    continue
                self.now = env._now = time
                env._active_proc = actor.process
                actor.send(timer._value)
                while due:
                    action = next(iter(due))
                    del due[action]
                    action()
        except BaseException as error:
            self.failure = error
            raise
        finally:
            env._active_proc, self.busy = None, False

    def pace_to(self, time: float) -> None:
        """Go on to ``time``, taking as long over it as a real-time environment asks."""
        if getattr(self.env.step, "__func__", None) is not simpy.Environment.step:
            _schedule(self.env.event(), None, time, -math.inf)
            self.env.step()
        self.move_to(time)


class _ComponentProcess(simpy.Process):
    label: str

    def interrupt(self, cause: Any = None) -> NoReturn:
        raise ModelError(
            f"{self.label} cannot be interrupted: it works for all its entities. To stop a job, "
            'use failures=, preempt= or Shifts(..., in_progress="pause").'
        )


class Actor:
    """A SimPy process that any number of timers can resume."""

    __slots__ = ("clock", "label", "process", "send", "timers")
    process: simpy.Process
    send: Callable[[Any], Any]

    def __init__(self, clock: Clock, label: str) -> None:
        self.clock = clock
        self.label = label
        #: What the generator yields: an event that stands for the next of its timers.
        self.timers = simpy.Event(clock.env)

    def start(self, behaviour: Behaviour) -> None:
        """Make ``behaviour`` a process, and run it up to its first ``yield``.

        Timers resume the generator directly, so an error in it is raised at once instead of
        being scheduled.
        """
        self.process = process = _unscheduled(_ComponentProcess, self.clock.env, behaviour)
        process.label, process._target, self.send = self.label, self.timers, behaviour.send
        self.resume(None)

    def resume(self, value: Any) -> None:
        self.clock.do(self.send, value, self.process)

    def advance(self, delay: float, value: Any) -> Timer:
        """Resume the process with ``value`` after ``delay``."""
        if not delay >= 0.0:
            self.refuse("delay", delay, 0)
        clock = self.clock
        timer = Timer()
        timer.actor = self
        timer._value = value
        heappush(clock.heap, (clock.now + delay, NORMAL, next(clock.tickets), timer))
        return timer

    def jump(
        self, time: float, value: Any, ticket: int | None = None, priority: float = NORMAL
    ) -> Timer:
        """Resume the process with ``value`` at exactly ``time``.

        In a tie, a lower ``priority`` goes first. With a ``ticket`` taken earlier, the timer
        ranks as if it had been set then.
        """
        clock = self.clock
        if not time >= clock.now:
            self.refuse("time", time, clock.now)
        timer = Timer()
        timer.actor = self
        timer._value = value
        heappush(
            clock.heap, (time, priority, next(clock.tickets) if ticket is None else ticket, timer)
        )
        return timer

    def alarm(
        self, time: float, value: Any, *, background: bool = False, priority: float = NORMAL
    ) -> None:
        """Like ``jump``, for a timer that belongs to no entity."""
        clock = self.clock
        if not time >= clock.now:
            self.refuse("time", time, clock.now)
        alarm = Alarm()
        alarm.actor, alarm._value, alarm.background = self, value, background
        clock.background += background
        heappush(clock.heap, (time, priority, next(clock.tickets), alarm))

    def refuse(self, what: str, value: object, least: float) -> NoReturn:
        raise ModelError(
            f"{self.label}: a timer's {what} must be a finite number of at least {least!r}, "
            f"since the clock is at {self.clock.now!r} and cannot go back; got {brief(value)}."
        )


def _schedule(event: simpy.Event, value: Any, time: float, priority: float) -> None:
    event._ok, event._value = True, value
    heappush(event.env._queue, (time, priority, next(event.env._eid), event))  # type: ignore[misc]


def _unscheduled(kind: Any, env: simpy.Environment, generator: Behaviour) -> Any:
    """A process, without the event that would start it a turn later."""
    heap, env._queue = env._queue, []
    try:
        return kind(env, generator)
    finally:
        env._queue = heap


def start_now(env: simpy.Environment, generator: Behaviour) -> None:
    """Start an ordinary SimPy process without waiting for a turn."""
    succeed_now(_unscheduled(simpy.Process, env, generator).target, None)


def succeed_now(event: simpy.Event, value: Any) -> None:
    """Trigger an event and run its callbacks without waiting for a turn."""
    env, callbacks = event.env, event.callbacks
    event._ok, event._value, event.callbacks = True, value, None  # type: ignore[assignment]
    outer = env._active_proc
    for callback in callbacks:
        if callback == StopSimulation.callback:
            # env.run(until=event) stops by raising, which must not cut our own event short.
            stop = env.event()
            stop.callbacks.append(callback)
            _schedule(stop, value, env.now, URGENT)
        else:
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


class Listing(Sequence[Any]):
    """A list for reading that is always up to date."""

    def __init__(
        self, items: Callable[[], Iterable[Any]], counted: Collection[Any] | None = None
    ) -> None:
        self._items, self._counted = items, counted

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items())

    def __len__(self) -> int:
        return sum(1 for _ in self) if self._counted is None else len(self._counted)

    def __getitem__(self, index: Any) -> Any:
        return list(islice(self, 1) if index == 0 else self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Calls(dict[Any, Callable[[], object]]):
    """A user's puts or gets that wait, each with the way to withdraw it."""

    #: Takes up a call. If it has to wait, it is entered here.
    on_call: Callable[[Any], object]

    def append(self, call: Any) -> None:
        self.on_call(call)

    def remove(self, call: Any) -> None:
        self.pop(call, lambda: None)()

    def answer(self, call: simpy.Event, value: Any = None) -> None:
        self.pop(call, None)
        call.succeed(value)


class _ChangedAtOnce:
    """The model changes its places directly, and answers a user's calls in turn with its own."""

    PutQueue = GetQueue = Calls
    put_queue: Calls
    get_queue: Calls

    def _trigger_put(self, event: Any) -> None:
        pass

    _trigger_get = _trigger_put

    def resize(self, capacity: float) -> None:
        self._capacity = capacity


class Store(_ChangedAtOnce, simpy.Store):  # type: ignore[misc]
    """Its items are the keys of ``places``, so that any of them goes at no cost."""

    def __init__(self, env: simpy.Environment, capacity: float) -> None:
        super().__init__(env)
        self.resize(capacity)
        self.places: dict[Any, Any] = {}
        self.items = Listing(self.places.keys, self.places)  # type: ignore[assignment]


class Resource(_ChangedAtOnce, simpy.Resource):  # type: ignore[misc]
    """Its users are the keys of ``places``, and its capacity may fall to 0."""

    def __init__(self, env: simpy.Environment, capacity: float) -> None:
        super().__init__(env)
        self.resize(capacity)
        self.places: dict[Any, Any] = {}
        self.users = Listing(self.places.keys, self.places)  # type: ignore[assignment]
        #: How many servers are still taken although their shift is over.
        self.overdue: Callable[[], int] = lambda: 0

    @property
    def capacity(self) -> float:
        return self._capacity + self.overdue()


class Container(_ChangedAtOnce, simpy.Container):  # type: ignore[misc]
    def set_level(self, level: float) -> None:
        self._level = level
