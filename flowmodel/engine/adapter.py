"""The original's ``advance`` and ``jump`` on SimPy, and places that change at once.

This is the only file that touches SimPy's private names. Plain SimPy will not do because:

- ``timeout(t - now)`` does not always land on ``t``, accepts NaN and cannot be cancelled;
- a process can wait for one event only, while a component has a timer for each entity;
- ``put``, ``get``, ``request`` and ``release`` take a turn on the heap, which breaks rule 2.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from functools import partial
from heapq import heapify, heappop, heappush
from itertools import islice
from operator import methodcaller
from typing import Any, NoReturn

import simpy
from simpy.core import StopSimulation

from flowmodel import limits
from flowmodel._extensions import compiled, declared
from flowmodel.errors import ModelError, brief
from flowmodel.timescale import ROUNDING

#: The generator of a component's process. Each of its timers resumes it with the timer's value.
Behaviour = Generator[Any, Any, None]

# The order of things at one instant. Shifts end and levels change, new servers pull, and gaps open
# on belts. Then come ordinary timers, which have SimPy's own priority, and then choices by rank.
END, CHANGE, PULL, GAP, NORMAL, CHOOSE, LAST = 0.125, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0

# The kinds of timer. An alarm belongs to no entity. One in the background keeps no run going.
ORDINARY: int = 0
ALARM: int = 1
BACKGROUND: int = 2
CANCELLED: int = 3
_COMPILED: bool = compiled


class Timer:
    """An event on SimPy's heap that resumes its actor with a value, unless it is cancelled."""

    actor: Actor
    payload: Any
    time: float
    kind: int
    _ok = True
    __slots__ = declared()

    @property
    def callbacks(self) -> list[Callable[[Timer], None]]:
        """What SimPy's own ``step`` calls."""
        return [methodcaller("fire")]

    @callbacks.setter
    def callbacks(self, processed: object) -> None:
        pass

    def cancel(self) -> None:
        """Call this only while the timer is still to come."""
        clock = self.actor.clock
        if self.kind != BACKGROUND:
            clock.background += 1
        self.kind, self.payload = CANCELLED, None
        clock.cancelled += 1
        if clock.cancelled > 1000 and 2 * clock.cancelled > len(clock.heap):
            clock.drop_cancelled()

    def fire(self) -> None:
        clock = self.actor.clock
        if self.kind >= BACKGROUND:
            clock.background -= 1
        if self.kind == CANCELLED:
            clock.cancelled -= 1
        else:
            clock.do(self.actor.send, self.payload, self.actor.process, True)


class _EventTimer(Timer, simpy.Event):
    """A timer where a user may look at the heap. It costs more to make."""

    @property
    def env(self) -> Any:  # type: ignore[override]
        return self.actor.clock.env

    @property
    def _value(self) -> Any:
        return self.payload


class Choices:
    """What is to be decided by rank, once no more timers are due at this instant."""

    clock: Clock
    pending: bool
    #: The next of its clock's that is pending. Chains cost less than lists that keep emptying.
    following: Choices | None
    #: The ends of the chain of lines whose heads have changed.
    stale: Any
    last_stale: Any
    #: What is to be done when this instant has no choice left to make.
    later: deque[Callable[[], object]]
    __slots__ = declared()

    def __init__(self, clock: Clock) -> None:
        self.clock, self.pending, self.later = clock, False, deque()
        self.following = self.stale = self.last_stale = None

    def schedule(self) -> None:
        if not self.pending:
            self.pending = True
            self.following = self.clock.undecided
            self.clock.undecided = self

    def afterwards(self, action: Callable[[], object]) -> None:
        self.later.append(action)
        self.schedule()

    def choose(self) -> bool:
        """Make one choice, and say whether there may be more."""
        raise NotImplementedError


class Clock:
    """Time and timers on one SimPy environment, for all the runs in it."""

    env: Any
    heap: list[Any]
    #: The order in which timers are set, which breaks ties.
    tickets: Iterator[int]
    now: float
    #: How many entries on the heap are in the background or cancelled, and how many cancelled.
    background: int
    cancelled: int
    #: Each says whether its run still waits for a timer in the background.
    awaiting: list[Callable[[bool], bool]]
    #: Whether one of our events is under way, and what is to be done as it ends.
    busy: bool
    due: dict[Callable[[], object], None]
    #: What is to be done as the next event ends.
    due_next: dict[Callable[[], object], None]
    undecided: Choices | None
    #: What broke off an event halfway. The run cannot go on after that.
    failure: BaseException | None
    #: For the timers that belong to no component. Each brings a function to call.
    actor: Actor
    #: Whether nothing but one model ever sees the environment.
    is_private: bool
    _choice_is_booked: bool
    _changes: set[float]
    _simpy_run: Callable[[Any], Any]
    __slots__ = declared()

    def __init__(self, env: simpy.Environment) -> None:
        self.env, self.heap, self.tickets, self.now = env, env._queue, env._eid, float(env.now)
        self.background = self.cancelled = 0
        self.awaiting, self.due, self.due_next, self._changes = [], {}, {}, set()
        self.busy = self.is_private = self._choice_is_booked = False
        self.failure = self.undecided = None
        # SimPy would run until its heap is empty, which cyclic shifts never let it be.
        self._simpy_run, self.env.run = env.run, self.run_env
        self.actor = Actor(self, "Simulation")
        self.actor.start(self.actor.call_each())

    def run_env(self, until: Any = None) -> Any:
        awaited = isinstance(until, simpy.Event)
        if until is not None and (not awaited or until.processed):
            return self._simpy_run(until)
        if awaited:
            until.callbacks.append(StopSimulation.callback)
        try:
            self.drain(bool, awaited)
        except StopSimulation as stop:
            return stop.args[0]
        if awaited:
            until.callbacks.remove(StopSimulation.callback)
            raise RuntimeError(f"No scheduled events left that could trigger {until}.")
        return None

    def sync(self) -> float:
        """Catch up with the environment, which a user's own events may have moved on."""
        self.now = float(self.env.now)
        return self.now

    def stop(self) -> None:
        """End the run before any other event."""
        event = self.env.event()
        event.callbacks.append(StopSimulation.callback)
        _schedule(event, None, self.env.now, -math.inf)

    def soon(self, action: Callable[[], object], may_choose: bool = True) -> None:
        """Act once the event under way has done its own hand-overs, or now if there is none."""
        self.due[action] = None
        if not self.busy:
            self.do(bool, None, self.env.active_process, may_choose)

    def do(self, send: Callable[[Any], Any], value: Any, process: Any, may_choose: bool) -> None:
        """One event of ours, with all that it sets off."""
        env, busy = self.env, self.busy
        self.now, self.busy = env._now + 0.0, True
        outer, env._active_proc = env._active_proc, process
        try:
            send(value)
            if not busy:
                self._end_event(may_choose)
        except BaseException as error:
            self.failure = error
            raise
        finally:
            env._active_proc, self.busy = outer, busy

    def _end_event(self, may_choose: bool) -> None:
        """Choices wait if a user's process, which is under way, may bring more entities."""
        entry: tuple[Any, ...]
        time: float
        due, heap = self.due, self.heap
        while True:
            while due:
                action = next(iter(due))
                del due[action]
                action()
            choices = self.undecided
            if choices is None:
                if self.due_next:
                    self.due, self.due_next = self.due_next, due
                return
            time = self.now + 1.0
            if heap:
                entry = heap[0]
                time = entry[0]
            if not may_choose or (time <= self.now and heap and entry[1] < CHOOSE):
                if not self._choice_is_booked:
                    self._choice_is_booked = True
                    self.actor.jump(self.now, self.take_up_choices, CHOOSE)
                return
            self.undecided = choices.following
            if choices.choose():
                choices.following = self.undecided
                self.undecided = choices
            else:
                choices.pending = False

    def take_up_choices(self) -> None:
        self._choice_is_booked = False

    def expect_change(self, time: float) -> None:
        """Let the timers that are within rounding of a change of shift tie with it."""
        early = time - abs(time) * ROUNDING
        if early > self.now and time not in self._changes:
            self._changes.add(time)
            self.actor.alarm(early, partial(self.snap, time, early), BACKGROUND, -1.0)

    def snap(self, time: float, early: float) -> None:
        self._changes.remove(time)
        near, heap = [], self.heap
        while self.now == early and heap and heap[0][0] <= 2 * time - early:
            near.append(heappop(heap))
        for when, priority, ticket, event in near:
            if isinstance(event, Timer):
                when = event.time = time
            heappush(heap, (when, priority, ticket, event))

    def drop_cancelled(self) -> None:
        heap = self.heap
        heap[:] = [e for e in heap if not isinstance(e[3], Timer) or e[3].kind != CANCELLED]
        heapify(heap)
        self.background -= self.cancelled
        self.cancelled = 0

    def step(self) -> bool:
        """Process the next event, if there is one."""
        heap = self.heap
        while heap and isinstance(heap[0][3], Timer) and heap[0][3].kind == CANCELLED:
            heappop(heap)[3].fire()
        if not heap:
            return False
        self.now = heap[0][0] + 0.0
        self.env.step()
        return True

    def drain(self, over: Callable[[], bool], for_event: bool = False) -> None:
        """Run out. Timers in the background go on only for as long as something waits for one."""
        self.run(math.inf, over)
        while any([awaits(for_event) for awaits in self.awaiting]) and self.step():  # noqa: C419
            self.run(math.inf, over)

    def run(self, until: float, over: Callable[[], bool]) -> None:
        """Process the events before ``until``.

        With no end time, stop when only the background is left, or if ``over()`` holds.
        """
        entry: tuple[Any, ...]
        timer: Timer
        env, heap, endless = self.env, self.heap, until == math.inf
        plain, most = self._is_plain(), limits.EVENTS_AT_ONE_INSTANT
        instant, allowance = math.nan, 0
        try:
            while True:  # CPython 3.11 optimizes a loop only if it has no condition.
                if not heap:
                    break
                entry = heap[0]
                time: float = entry[0]
                if time >= until:
                    break
                kind: int = -1
                if isinstance(entry[3], Timer):
                    timer = entry[3]
                    kind = timer.kind
                if kind:
                    if endless and len(heap) <= self.background:
                        break
                    if kind == CANCELLED:
                        heappop(heap)[3].fire()
                        continue
                    if endless and time > self.now and over():
                        break
                    if time != instant:
                        instant, allowance = time, most + 4 * len(heap)
                    allowance -= 1
                    if allowance < 0:
                        raise ModelError(
                            f"The clock is stuck at {time:g}: timers with no delay keep setting "
                            "each other. Give the loop a delay above 0."
                        )
                    if plain and kind == BACKGROUND:
                        self.background -= 1
                self.now = time
                if kind < 0 or not plain:
                    env._active_proc, self.busy = None, False
                    env.step()
                    continue
                # This is ``env.step`` and ``do`` written out, since a run spends its time here.
                _pop(heap) if _COMPILED else heappop(heap)
                env._now = entry[0]
                env._active_proc = timer.actor.process
                self.busy = True
                timer.actor.send(timer.payload)
                if self.undecided is not None or self.due:
                    self._end_event(True)
        except BaseException as error:
            if self.busy:
                self.failure = error
            raise
        finally:
            env._active_proc, self.busy = None, False
        self.sync()

    def _is_plain(self) -> bool:
        """A real-time or instrumented environment must see every step."""
        return getattr(self.env.step, "__func__", None) is simpy.Environment.step

    def pace_to(self, time: float) -> None:
        """Go on to ``time``, taking as long over it as a real-time environment asks."""
        if not self._is_plain():
            _schedule(self.env.event(), None, time, -math.inf)
            self.env.step()
        self.now = self.env._now = time


def clock_of(env: simpy.Environment) -> Clock:
    owner = getattr(env.run, "__self__", None)
    return owner if isinstance(owner, Clock) else Clock(env)


class _ComponentProcess(simpy.Process):
    label: str

    def interrupt(self, cause: Any = None) -> NoReturn:
        raise ModelError(
            f"{self.label} cannot be interrupted: it works for all its entities. To stop a job, "
            'use failures=, preempt= or Shifts(..., in_progress="pause").'
        )


class Actor:
    """A SimPy process that any number of timers can resume."""

    clock: Clock
    label: str
    #: What the generator yields: an event that stands for the next of its timers.
    timers: simpy.Event
    process: Any
    send: Callable[[Any], Any]
    __slots__ = declared()

    def __init__(self, clock: Clock, label: str) -> None:
        self.clock, self.label, self.timers = clock, label, simpy.Event(clock.env)

    def start(self, behaviour: Behaviour) -> None:
        """Make ``behaviour`` a process, and run it up to its first ``yield``.

        Timers resume the generator directly, so an error in it is raised at once instead of
        being scheduled.
        """
        self.process = process = _unscheduled(_ComponentProcess, self.clock.env, behaviour)
        process.label, process._target, self.send = self.label, self.timers, behaviour.send
        self.resume(None)

    def call_each(self) -> Behaviour:
        """The behaviour of a process whose timers each bring a function to call."""
        while True:
            action = yield self.timers
            action()

    def resume(self, value: Any) -> None:
        self.clock.do(self.send, value, self.process, False)

    def advance(self, delay: float, value: Any) -> Timer:
        """Resume the process with ``value`` after ``delay``."""
        if not delay >= 0.0:
            self._refuse("delay", delay, 0)
        timer: Timer
        clock = self.clock
        timer = Timer() if clock.is_private else _EventTimer.__new__(_EventTimer)
        timer.actor = self
        timer.payload = value
        timer.time = time = clock.now + delay
        timer.kind = ORDINARY
        entry = time, NORMAL, next(clock.tickets), timer
        _push(clock.heap, entry) if _COMPILED else heappush(clock.heap, entry)
        return timer

    def jump(self, time: float, value: Any, priority: Any = NORMAL, ticket: Any = None) -> Timer:
        """Resume the process with ``value`` at exactly ``time``.

        In a tie, a lower ``priority`` goes first. With a ``ticket`` taken earlier, the timer
        ranks as if it had been set then.
        """
        clock = self.clock
        if not time >= clock.now:
            # The timer before this one may have been moved to a change of shift.
            if not time >= clock.now - abs(clock.now) * 4 * ROUNDING:
                self._refuse("time", time, clock.now)
            time = clock.now
        timer: Timer
        timer = Timer() if clock.is_private else _EventTimer.__new__(_EventTimer)
        timer.actor = self
        timer.payload = value
        timer.time = time
        timer.kind = ORDINARY
        entry = time, priority, next(clock.tickets) if ticket is None else ticket, timer
        _push(clock.heap, entry) if _COMPILED else heappush(clock.heap, entry)
        return timer

    def alarm(self, time: float, value: Any, kind: int = ALARM, priority: Any = NORMAL) -> Timer:
        """Like ``jump``, for a timer that belongs to no entity."""
        timer = self.jump(time, value, priority)
        timer.kind = kind
        if kind == BACKGROUND:
            self.clock.background += 1
        return timer

    def change_at(self, time: float, value: Any, priority: Any = CHANGE) -> None:
        """Set the timer of a change of shift."""
        time = max(time, self.clock.now)
        self.clock.expect_change(time)
        self.alarm(time, value, BACKGROUND, priority)

    def _refuse(self, what: str, value: float, least: Any) -> None:
        raise ModelError(
            f"{self.label}: a timer's {what} must be a finite number of at least {least!r}, "
            f"since the clock is at {self.clock.now!r} and cannot go back; got {brief(value)}."
        )


def _is_before(entry: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    """Compiled, this is quicker than ``heapq``, which compares the times as objects."""
    time: float = entry[0]
    others: float = other[0]
    if time != others:
        return time < others
    return entry < other


def _push(heap: list[Any], entry: tuple[Any, ...]) -> None:
    place: int = len(heap)
    heap.append(entry)
    while place and _is_before(entry, heap[(place - 1) >> 1]):
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
        heap[place] = entry


def _pop(heap: list[Any]) -> None:
    last: tuple[Any, ...] = heap.pop()
    place: int = 0
    child: int = 1
    while child < len(heap):
        if child + 1 < len(heap) and _is_before(heap[child + 1], heap[child]):
            child += 1
        if _is_before(last, heap[child]):
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    if heap:
        heap[place] = last


def _schedule(event: Any, value: Any, time: float, priority: float) -> None:
    event._ok, event._value = True, value
    heappush(event.env._queue, (time, priority, next(event.env._eid), event))


def _unscheduled(kind: Any, env: Any, generator: Behaviour) -> Any:
    """A process, without the event that would start it a turn later."""
    heap, env._queue = env._queue, []
    try:
        return kind(env, generator)
    finally:
        env._queue = heap


def start_now(env: simpy.Environment, generator: Behaviour) -> None:
    """Start an ordinary SimPy process without waiting for a turn."""
    succeed_now(_unscheduled(simpy.Process, env, generator).target, None)


def succeed_now(event: Any, value: Any) -> None:
    """Trigger an event and run its callbacks without waiting for a turn."""
    env, callbacks = event.env, event.callbacks
    event._ok, event._value, event.callbacks = True, value, None
    outer = env._active_proc
    for callback in callbacks:
        if callback == StopSimulation.callback:
            # env.run(until=event) stops by raising, which must not cut our own event short.
            stop = env.event()
            stop.callbacks.append(callback)
            _schedule(stop, value, env.now, 0)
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
        return len(list(iter(self)) if self._counted is None else self._counted)

    def __getitem__(self, index: Any) -> Any:
        return list(islice(self, 1) if index == 0 else self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Calls(dict):  # type: ignore[type-arg]
    """A user's puts or gets that wait, each with the way to withdraw it."""

    #: Takes up a call. If it has to wait, it is entered here.
    on_call: Callable[[Any], object]

    def append(self, call: Any) -> None:
        self.on_call(call)

    def remove(self, call: Any) -> None:
        self.pop(call, bool)()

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
        self._capacity = capacity if capacity == math.inf else int(capacity)


class SimPyStore(_ChangedAtOnce, simpy.Store):  # type: ignore[misc]
    """Its items are the keys of ``places``, so that any of them goes at no cost."""

    def __init__(self, env: simpy.Environment, capacity: float) -> None:
        simpy.Store.__init__(self, env)
        self.resize(capacity)
        self.places: dict[Any, Any] = {}
        self.items = Listing(self.places.keys, self.places)  # type: ignore[assignment]


class SimPyResource(_ChangedAtOnce, simpy.Resource):  # type: ignore[misc]
    """Its users are the keys of ``places``, and its capacity may fall to 0."""

    def __init__(self, env: simpy.Environment, capacity: float) -> None:
        simpy.Resource.__init__(self, env)
        self.resize(capacity)
        self.places: dict[Any, Any] = {}
        self.users = Listing(self.places.keys, self.places)  # type: ignore[assignment]


class SimPyContainer(_ChangedAtOnce, simpy.Container):  # type: ignore[misc]
    def set_level(self, level: float) -> None:
        self._level = level
