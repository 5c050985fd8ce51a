"""The base class for a user's own component."""

from __future__ import annotations

import inspect
from collections import OrderedDict, deque
from collections.abc import Callable, Generator
from dataclasses import KW_ONLY, dataclass, fields
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, NoReturn

import simpy

from flowmodel.engine.adapter import ALARM, BACKGROUND, Behaviour, start_now, succeed_now
from flowmodel.engine.guard import TIMERS_IN_A_CHANGE
from flowmodel.engine.node import Node, Puller
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.quantities import Duration, Sampler, check_quantity, duration_sampler
from flowmodel.inputs.resolving import resolved
from flowmodel.inputs.streams import Stream

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

_BEFORE_ALL_ELSE = -2


@dataclass(frozen=True, eq=False, repr=False)
class Component(Puller):
    """Subclass this and write ``run`` to make a component of your own.

    It gets blocking, routes, figures, a trace and an animation like any other. Keep what changes
    during a run inside ``run``, not on ``self``.

    Args:
        name: Unique in the model.
        capacity: How many entities it holds, or None for any number.
        route: Which link an entity takes, if there are several.
        pull: Which input a free place takes from: the "oldest" entity, or the "first" input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    _: KW_ONLY
    capacity: int | None = None

    def run(self, here: Here) -> Generator[simpy.Event, Any, None]:
        """The component's SimPy process, written as a generator.

        Args:
            here: What it can see and do in this run.
        """
        raise NotImplementedError

    def check(self) -> None:
        super().check()
        values.places(f"{self.label}: capacity", self.capacity)
        if not inspect.isgeneratorfunction(self.run):
            raise ModelError(f"{self.label}: write run(self, here) as a generator, with yield.")

    def settings(self) -> dict[str, Any]:
        declared = {field.name for field in self._fields()}
        own = {k: v for k, v in vars(self).items() if k not in declared and k[0] != "_"}
        return super().settings() | own

    @property
    def pools(self) -> tuple[()]:
        return ()

    def _for_network(self) -> Node:
        shared = {field.name: getattr(self, field.name) for field in fields(Component)}
        return _Own(**shared, given=self)


@dataclass(frozen=True)
class _Absent:
    """Hides an inherited attribute."""

    name: str

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(f"{owner.__name__!r} object has no attribute {self.name!r}")


# A subclass may use any other name for its own ends, such as ``shifts`` or ``places``.
_RESERVED = {
    *("blocks", "changed", "check", "endless", "label", "makes_batches", "pools", "role"),
    *("settings", "side_links", "station", *(f.name for f in fields(Component))),
}
for _name in set(dir(Puller)) - _RESERVED:
    if not _name.startswith("_"):
        setattr(Component, _name, _Absent(_name))


@dataclass(frozen=True, eq=False, repr=False)
class _Own(Puller):
    """Stands for a user's Component in a network, so that no attribute of theirs is misread."""

    _: KW_ONLY
    capacity: int | None
    given: Component

    @property
    def label(self) -> str:
        return self.given.label

    def settings(self) -> dict[str, Any]:
        return self.given.settings()

    def arguments(self) -> dict[str, Any]:
        return {}

    def __repr__(self) -> str:
        return repr(self.given)

    def station(self, run: Run) -> Station:
        return _CustomStation(self, run)


class Here:
    """What your own ``Component`` can see and do in one run. Its ``run`` is handed one."""

    def __init__(self, station: _CustomStation) -> None:
        self._station = station
        self._streams: dict[str, Stream] = {}
        self._samplers: dict[str, tuple[Duration, Sampler]] = {}
        self._restarts = count()

    @property
    def env(self) -> simpy.Environment:
        """The SimPy environment."""
        env: simpy.Environment = self._station.clock.env
        return env

    @property
    def now(self) -> float:
        """The time in the run."""
        return self._station.clock.sync()

    @property
    def entities(self) -> list[Entity]:
        """Those that have come in and are not yet released, in order of arrival."""
        return list(self._station.held)

    def take(self) -> simpy.Event:
        """An event whose value is the next entity that has come in and not yet been taken.

        Yield it at once. It is dropped if an entity comes while nothing waits for it.
        """
        return self._station.take()

    def advance(self, delay: float, callback: Callable[[], object] | None = None) -> simpy.Event:
        """An event that happens after a delay.

        Args:
            delay: How long from now, at least 0.
            callback: If given, it is called then, with no arguments.
        """
        where = f"{self._station.node.label}: at time {self.now:g}, the delay of advance"
        return self.jump(self.now + values.not_negative(where, delay), callback)

    def jump(self, time: float, callback: Callable[[], object] | None = None) -> simpy.Event:
        """An event that happens at an exact time.

        Args:
            time: When, which is now or later.
            callback: If given, it is called then, with no arguments.
        """
        where = f"{self._station.node.label}: at time {self.now:g}, the time of jump"
        if callback is not None and not callable(callback):
            where = f"{self._station.node.label}: a timer's callback"
            raise values.refusal(where, "a function with no arguments", callback)
        return self._station.set_timer(values.finite(where, time), callback)

    def release(self, entity: Entity) -> None:
        """Make an entity ready. It leaves as soon as it has an open link.

        Args:
            entity: One of ``entities``.
        """
        self._station.let_go(entity, lost=False)

    def lose(self, entity: Entity) -> None:
        """Turn an entity away, so that it counts as lost.

        Args:
            entity: One of ``entities``.
        """
        self._station.let_go(entity, lost=True)

    def wait(self, entity: Entity, cause: str | None = None) -> None:
        """Count an entity as waiting from now until ``work``, ``release`` or ``lose``.

        An entity waits anyway until ``take`` hands it over, and is being worked on after that.

        Args:
            entity: One of ``entities``.
            cause: The name of what it waits for, which is this component unless given.
        """
        station = self._station
        station.check_held(entity, "wait")
        if cause is not None:
            values.text(f"{station.node.label}: the cause of a wait", cause)
        waits = station.run.waits
        waits.begin(entity, station.number, waits.number(cause or station.node.name))

    def work(self, entity: Entity) -> None:
        """Count an entity as being worked on from now.

        Args:
            entity: One of ``entities``.
        """
        self._station.check_held(entity, "be worked on")
        self._station.run.waits.end(entity)

    def draw(self, duration: Duration, entity: Entity | None = None, name: str = "time") -> float:
        """The next value of a duration, which follows the run's seed.

        Args:
            duration: A number, a distribution, a By or a function of the entity.
            entity: Whom it is for, if the duration reads attributes.
            name: It draws from the stream ``"<component>.<name>"``. Use one name for each duration.
        """
        # Equal descriptions share a sampler, so that one written inside a loop goes on in order.
        if name not in self._samplers or self._samplers[name][0] != duration:
            self._samplers[name] = duration, self._new_sampler(duration, name)
        self._station.clock.sync()
        value: float = self._samplers[name][1](entity or self._station.run.nobody())
        return value

    def _new_sampler(self, duration: Duration, name: str) -> Sampler:
        if name not in self._streams:
            self._streams[name] = self._station.stream(name)
        stream = self._streams[name]
        check_quantity(stream.where, duration)
        duration = resolved(duration, self._station.run.network.timescale, where=stream.where)
        if isinstance(duration, By) and name in self._samplers:
            # The streams of its cases would start again, and repeat their numbers.
            stream = stream.branch(next(self._restarts))
        return duration_sampler(duration, stream)

    def show(self, text: object) -> None:
        """Set what the animation shows as this component's activity.

        Args:
            text: A few words, such as "green".
        """
        self._station.clock.sync()
        self._station.note("show", None, str(text))


class _CustomStation(Station):
    def wire(self) -> None:
        self._lost = self.way_out()
        super().wire()
        self.held: dict[Entity, None] = {}
        self._untaken: OrderedDict[Entity, None] = OrderedDict()
        self._takers: deque[simpy.Event] = deque()
        self._receiving = False
        # How many of its timers have been set, and how many have come.
        self._set = self._come = 0

    def needs_router(self) -> bool:
        return True

    def behaviour(self) -> Behaviour:
        self.run.streams.allow_any(f"{self.node.name}.")
        start_now(self.clock.env, self._users_process())
        while True:
            action = yield self.actor.timers
            action()

    def _users_process(self) -> Behaviour:
        try:
            yield from self._events_only(self.node.given.run(Here(self)))
        except Exception as error:
            # SimPy would hold the error back for a turn, and let other events go first.
            time = self.clock.sync()
            self.actor.alarm(time, partial(self._raise, error), ALARM, _BEFORE_ALL_ELSE)

    def _events_only(self, steps: Generator[Any, Any, None]) -> Behaviour:
        """``yield from steps``, but with the clock up to date, and only events let through."""
        resume: Callable[[], Any] = partial(next, steps)
        while True:
            self.clock.sync()
            try:
                event = resume()
            except StopIteration:
                return
            if not isinstance(event, simpy.Event):
                where = f"{self.node.label}: at time {self.clock.now:g}, what run yields"
                raise values.refusal(where, "an event, such as here.advance(5)", event)
            if isinstance(event, simpy.Timeout):
                self._put_in_background(event)
            try:
                resume = partial(steps.send, (yield event))
            except Exception as error:
                resume = partial(steps.throw, error)

    def _put_in_background(self, timeout: simpy.Timeout) -> None:
        """Like the component's other timers, a plain one alone does not keep a run going."""
        if not timeout.processed and self._leave_background not in timeout.callbacks:
            self.clock.background += 1
            self._set += 1
            timeout.callbacks.append(self._leave_background)

    def _leave_background(self, timeout: simpy.Event) -> None:
        self.clock.background -= 1
        self._come += 1

    def _raise(self, error: Exception) -> None:
        if isinstance(error, ModelError):
            raise error
        raise ModelError(
            f"{self.node.label} at time {self.clock.now:g}: its code raised "
            f"{type(error).__name__}: {error}"
        ) from error

    def set_timer(self, time: float, callback: Callable[[], object] | None) -> simpy.Event:
        event = simpy.Event(self.clock.env)

        def fire() -> None:
            self._come += 1
            try:
                if callback is not None:
                    callback()
            except Exception as error:
                self._raise(error)
            succeed_now(event, None)

        # A light that cycles for ever must not keep an empty model running.
        self.actor.alarm(time, fire, BACKGROUND)
        self._set += 1
        return event

    def take(self) -> simpy.Event:
        event = simpy.Event(self.clock.env)
        if self._untaken:
            self.clock.sync()
            self.waits.end(entity := self._untaken.popitem(last=False)[0])
            succeed_now(event, entity)
        else:
            self._takers.append(event)
        return event

    def receive(self, entity: Entity) -> bool:
        self.held[entity] = None
        # A take that nobody waits for any more, as in ``take() | advance(5)``, gets nothing.
        while self._takers and not self._takers[0].callbacks:
            self._takers.popleft()
        if not self._takers:
            self._untaken[entity] = None
            self.waits.begin(entity, self.number, self.number)
            return False
        self._receiving = True
        succeed_now(self._takers.popleft(), entity)
        self._receiving = False
        return True

    def check_held(self, entity: Entity, action: str) -> None:
        now = self.clock.sync()
        if not isinstance(entity, Entity) or entity not in self.held:
            raise ModelError(
                f"{self.node.label} at time {now:g}: {brief(entity)} is not held here, so it "
                f"cannot {action}. Release or lose each entity once."
            )

    def let_go(self, entity: Entity, lost: bool) -> None:
        self.check_held(entity, "be let go")
        del self.held[entity]
        self._untaken.pop(entity, None)
        self.waits.end(entity)
        if lost:
            entity.ready = self.clock.now
            self.port.line.divert(entity, self._lost)  # type: ignore[attr-defined]
        else:
            self.port.make_ready(entity, self.clock.now)
        # While an entity is being received, the hand-over that brought it sends what is ready.
        if not self._receiving:
            self.clock.do(self._send, None, self.clock.env.active_process, False)

    def _send(self, _: None) -> None:
        self.flow.hand_over(self.port, None, None)

    def awaits(self, for_event: bool) -> list[Any] | None:
        """What its timers will do is not known, so they may yet trigger a user's event."""
        if self._set == self._come or not (self.held or for_event):
            return None
        return [self]

    def cycles_completed(self) -> float:
        return self._come / TIMERS_IN_A_CHANGE
