"""Queue: where entities wait their turn, and may give up."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import count
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from flowmodel.engine.adapter import Actor, Behaviour, Timer
from flowmodel.engine.admission import preempting_priority
from flowmodel.engine.lines import (
    FreshOrder,
    Junction,
    KeyedOrder,
    Line,
    NewestFirst,
    Order,
    OvertakingLine,
    QueueLine,
)
from flowmodel.engine.node import Node, Puller, Sender
from flowmodel.engine.port import Link
from flowmodel.engine.station import Station
from flowmodel.engine.stock import Supply
from flowmodel.engine.team import CHANGE, PULL, Team, rounds
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look
from flowmodel.inputs.needs import is_drawn
from flowmodel.inputs.quantities import (
    Duration,
    Quantity,
    anything,
    check_quantity,
    duration_sampler,
    maybe_endless,
    sampler,
)
from flowmodel.inputs.routes import Settle
from flowmodel.inputs.staff import Shifts
from flowmodel.records.totals import LOST, SIDE_FLAGS

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


_BY_ARRIVAL = ("fifo", "lifo")


class _Default(str):
    """The order of a Queue that was given none."""


@dataclass(frozen=True, eq=False, repr=False)
class Queue(Puller):
    """Where entities wait their turn, and may give up. Only the head is free to go.

    Args:
        name: Unique in the model.
        capacity: How many it holds, or None for any number. With 0 its input hands straight on.
        transit: How long each stays at least.
        order: "fifo", "lifo", or a function, By or distribution whose lowest value goes first.
            Before a job that may pre-empt, the default is that job's priority.
        reorder: Whether ``order`` is worked out afresh at each choice, and not once on arrival.
        overtaking: Whether the first in order that can go does, even if it is not the head.
        gate: Entities leave only while these Shifts are above 0, or this function of the entity
            is true. It is asked again when a count, level or key of ``state`` that it read changes.
        patience: How long an entity waits before it gives up.
        renege_to: Where those who give up go, instead of being lost.
        balk: One that finds this many here does not stay. A function of the entity and the count
            may give True, False or a chance instead.
        balk_to: Where those who balk go, instead of being lost.
        route: Which link the head takes, if there are several.
        pull: Which input a free place takes from: the "oldest" entity, or the "first" input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    _: KW_ONLY
    capacity: int | None = None
    transit: float = 0
    order: Literal["fifo", "lifo"] | Quantity | Callable[[Entity], Any] = _Default("fifo")  # type: ignore[assignment]  # noqa: RUF009
    reorder: bool = False
    overtaking: bool = False
    gate: Shifts | Callable[[Entity], object] | None = None
    patience: Duration | None = None
    renege_to: str | Node | None = None
    balk: int | Callable[[Entity, int], float] | None = None
    balk_to: str | Node | None = None

    def check(self) -> None:
        super().check()
        if self.capacity is not None:
            values.whole(f"{self.label}: capacity", self.capacity, also=", or None for unlimited")
        values.not_negative(f"{self.label}: transit", self.transit)
        if self.order not in _BY_ARRIVAL:
            if not (callable(self.order) or isinstance(self.order, Quantity)):
                expected = '"fifo", "lifo" or a function of the entity'
                raise values.refusal(f"{self.label}: order", expected, self.order)
            check_quantity(f"{self.label}: order", self.order, anything)
        for argument in ("reorder", "overtaking"):
            values.one_of(f"{self.label}: {argument}", getattr(self, argument), False, True)
        if self.reorder and not (
            self.has_no_order or (self.order not in _BY_ARRIVAL and not is_drawn(self.order))
        ):
            expected = "a function of the entity, or a By of those, to be worked out afresh"
            raise values.refusal(f"{self.label}: with reorder=True, order", expected, self.order)
        if isinstance(self.gate, Shifts):
            self.gate.check(f"{self.label}: gate")
        elif not (self.gate is None or callable(self.gate)):
            raise values.refusal(
                f"{self.label}: gate", "Shifts or a function of the entity", self.gate
            )
        if self.places == 0 and (self.transit or self.gate or callable(self.balk)):
            raise ModelError(
                f"{self.label}: with capacity=0 nobody is ever in it, so it can have no transit, "
                "gate or balk function. Give it a place."
            )
        if self.patience is not None:
            check_quantity(f"{self.label}: patience", self.patience, maybe_endless)
        if self.balk is not None and not callable(self.balk):
            also = ", or a function of the entity and the count it sees"
            values.whole(f"{self.label}: balk", self.balk, 1, also=also)
        for side, cause in (("renege_to", "patience"), ("balk_to", "balk")):
            to = getattr(self, side)
            if to is not None and not isinstance(to, str | Node):
                raise values.refusal(f"{self.label}: {side}", "a component or its name", to)
            if to is not None and getattr(self, cause) is None:
                raise ModelError(f"{self.label}: nobody would take {side}. Give {cause}= too.")

    def check_in(self, network: Network) -> None:
        if self.places != 0:
            return
        senders, outputs = network.inputs[self.name], network.outputs[self.name]
        for name in senders if len(outputs) > 1 else ():
            if (
                network.lead_in(name)[-1] != self.name
                or not isinstance(network[name], Sender)
                or self.name in network.sides[name].values()
            ):
                raise ModelError(
                    f"{self.label} has capacity=0 and several links, which become those of "
                    f'"{name}". So that must lead straight here and nowhere else. Give it a place.'
                )
        if len(senders) > 1 and any(network[name].role == "path" for name in outputs):
            raise ModelError(
                f"{self.label} has capacity=0, so the Path after it would have several inputs. "
                "Give it a place."
            )

    @property
    def has_no_order(self) -> bool:
        return isinstance(self.order, _Default)

    @property
    def side_links(self) -> Mapping[str, str | Node]:
        return {side: to for side in SIDE_FLAGS if (to := getattr(self, side)) is not None}

    @property
    def look(self) -> Look:
        orders = {"fifo": "", "lifo": "last in, first out"}
        remark = orders[self.order] if isinstance(self.order, str) else "by priority"
        summary = "Queue" if self.places is None else f"Queue of {self.places:,}"
        return Look("queue", summary, remark, newest_first=self.order == "lifo")

    def station(self, run: Run) -> Station[Any]:
        return (_Passage if self.places == 0 else QueueStation)(self, run)


class _Passage(Station[Queue]):
    """Links lead past a Queue that holds nobody, so it has none of its own."""

    def wire(self) -> None:
        pass


class QueueStation(Station[Queue]):
    def wire(self) -> None:
        node, port = self.node, self.port
        self._order: Any = node.order
        if node.has_no_order and (priority := preempting_priority(self)) is not None:
            self._order = "fifo" if values.is_number(priority) else priority
        if node.reorder and self._order == "fifo":
            raise ModelError(f"{node.label}: reorder=True has no effect without an order=.")
        self.lets_only_the_head_go = not (node.overtaking or any(o.picks for o in port.outputs))
        self._gate = _Gate(self, node.gate) if node.gate is not None else None
        self._patience_timers: dict[Entity, Timer] = {}
        if node.patience is not None:
            self._renege_link = self._side("renege_to")
            self._patience = duration_sampler(node.patience, self.stream("patience"), maybe_endless)
            port.watch("on_ready", self._start_patience)
            port.watch("on_leave", self._end_patience)
        if node.balk is not None:
            self._balk_link = self._side("balk_to")
            self._balk_stream = self.stream("balk")
            self._balk_draws = self._balk_stream.transformed()
            self._present = 0
            port.receive = self._receive_or_balk
            port.watch("on_leave", self._count_out)
        elif node.transit:
            port.duration = duration_sampler(node.transit, self.stream("transit"))
        else:
            port.instant = True
        super().wire()
        if port.only is not None and (self._order != "fifo" or node.patience is not None):
            port.line = self._orders()()
        if self._gate is not None:
            self._gate.start()

    def behaviour(self) -> Behaviour:
        """A timer brings an entity whose transit is over, or whose patience is."""
        port, hand_over, timers = self.port, self.run.hand_over, self.actor.timers
        while True:
            entity = yield timers
            if self._patience_timers.pop(entity, None) is None:
                hand_over(port, entity)
                continue
            self.note("reneged", entity)
            link = self._renege_link
            entity.gave_up = 3
            link.cause = self.cause()
            if port.only is None:
                self._divert(entity, link)
                hand_over(port)
            else:
                port.line.remove(entity)
                hand_over(port, entity, link)

    def _side(self, argument: str) -> Link:
        return self.sides.get(argument) or self.run.way_out(self, SIDE_FLAGS[argument] | LOST)

    def _divert(self, entity: Entity, link: Link) -> None:
        self.port.line.divert(entity, link)
        if self.port.on_reorder is not None:
            self.port.on_reorder(entity)

    @property
    def has_one_way_out(self) -> bool:
        # One who gives up never has to wait for a link that is always open.
        always_open = all(not (s.target.limited or s.gate) for s in self.sides.values())
        routed, node = sum(link.code == self.code for link in self.port.outputs), self.node
        return routed == 1 and always_open and not (node.balk or node.gate or node.reorder)

    def make_line(self, junction: Junction, settle: Settle) -> Line:
        kind = QueueLine if self.lets_only_the_head_go else OvertakingLine
        line = kind(junction, settle, self._orders())
        line.volatile = self.node.reorder
        if isinstance(line, OvertakingLine):
            line.has_own_order = not self.node.has_no_order
        return line

    def _orders(self) -> Callable[[], Order]:
        if isinstance(self._order, str):
            return partial(NewestFirst if self._order == "lifo" else Order, count())
        return partial(FreshOrder if self.node.reorder else KeyedOrder, count(), self._make_key())

    def _make_key(self) -> Callable[[Entity], Any]:
        stream = self.stream("order")
        self._noted: dict[Entity, list[Any]] = {}
        if self.run.tracer is not None:
            self.port.watch("on_leave", lambda entity, link: self._noted.pop(entity, None))
        sample, seen = sampler(self._order, stream), list[Any]()

        def key(entity: Entity) -> Any:
            value = sample(entity)
            seen[:] = [seen[-1] if seen else value, value]
            try:
                if seen[0] <= value or value <= seen[0]:
                    if self.run.tracer is not None and self._noted.get(entity) != [value]:
                        self._noted[entity] = [value]
                        self.note("rank", entity, value)
                    return value
            except (TypeError, ValueError):
                pass
            raise ModelError(
                f"{stream.context(entity)} must be a value that can be ranked with the others, "
                f"such as a number; got {brief(value)}."
            )

        return key

    def _start_patience(self, entity: Entity) -> None:
        patience = self._patience(entity)
        if patience < math.inf:
            self._patience_timers[entity] = self.actor.advance(patience, entity)

    def on_called(self, entity: Entity) -> None:
        self._end_patience(entity)

    def _end_patience(self, entity: Entity, link: Link | None = None) -> None:
        if entity in self._patience_timers:
            self._patience_timers.pop(entity).cancel()

    def _count_out(self, entity: Entity, link: Link) -> None:
        self._present -= len(entity.members)

    def _receive_or_balk(self, entity: Entity) -> bool:
        port, now = self.port, self.clock.now
        # The port's count would include those that are still being handed over.
        others, self._present = self._present, self._present + len(entity.members)
        if self._balks(entity, others):
            self.note("balked", entity)
            entity.ready, entity.gave_up = now, 5
            self._divert(entity, self._balk_link)
        elif self.node.transit:
            self.actor.advance(float(self.node.transit), entity)
            return False
        else:
            port.make_ready(entity, now)
        return True

    def _balks(self, entity: Entity, count: int) -> bool:
        balk, stream = self.node.balk, self._balk_stream
        if not callable(balk):
            return balk is not None and count >= balk
        chance = stream.call(balk, entity, count)
        if not (isinstance(chance, Real | np.bool_) and 0 <= float(chance) <= 1):
            expected = "True, False or a chance from 0 to 1"
            raise values.refusal(stream.context(entity), expected, chance)
        return bool(chance == 1 or (chance != 0 and next(self._balk_draws) < chance))

    def may_change_its_mind(self) -> bool:
        return bool(self._patience_timers) or (self.node.reorder and len(self.port.line) > 1)

    def may_free_itself(self) -> bool:
        # Behind a blocked head, only one that may get past it or give up can help.
        node = self.node
        may_pass = self._order != "fifo" or not self.lets_only_the_head_go
        may_pass = may_pass or node.patience is not None or node.balk is not None
        return bool(self._patience_timers) or (may_pass and super().may_free_itself())

    def cause(self) -> int:
        return self.number if self._gate and not self.port.awaited() else super().cause()

    def awaits_background(self) -> bool:
        return self._gate is not None and bool(self.port.line) and self._gate.may_open()

    def rounds(self) -> list[int]:
        return self._gate.rounds() if self._gate else []


class _Gate:
    """Opens and shuts a queue's line, by shifts or by a function."""

    def __init__(self, station: QueueStation, gate: Shifts | Callable[[Entity], object]) -> None:
        self._station, self._gate, self._clock = station, gate, station.clock
        self._send = partial(station.run.hand_over, station.port)
        self._will_open, self._changes = False, 0
        #: When it last opened: for each entity where they may overtake, and else under None.
        self._opened: dict[Entity | None, float] = {}
        #: Those for whom its function was last false.
        self._refused: set[Entity] = set()

    def start(self) -> None:
        station = self._station
        station.port.line.on_take = self._take_blame
        if isinstance(self._gate, Shifts):
            actor = Actor(self._clock, station.node.label)
            actor.start(self._follow(self._gate, actor))
        else:
            self._stream = station.stream("gate")
            station.run.view.track_state()
            station.port.line.gate = self._is_open
            station.port.watch("on_leave", lambda entity, link: self._refused.discard(entity))

    def _follow(self, shifts: Shifts, actor: Actor) -> Behaviour:
        origin = self._clock.now
        self._set(shifts.opening > 0, shifts.highest_after(0) > 0)
        for time, level in shifts.changes():
            due = max(origin + time, self._clock.now)
            actor.alarm(due, None, background=True, priority=CHANGE)
            yield actor.timers
            self._changes += 1
            self._set(level > 0, shifts.highest_after(time) > 0)
            self._send_once_levels_have_changed()
        yield actor.timers

    def _send_once_levels_have_changed(self) -> None:
        run = self._station.run
        run.actor.jump(self._clock.now, self._send, priority=PULL)
        if run.sources or any(link.gate for link in self._station.port.outputs):
            run.dispatcher.hold_for_shift(0)
        self._reorder()

    def _set(self, is_open: bool, opens_later: bool) -> None:
        line = self._station.port.line
        if is_open and not line.gate:
            self._opened[None] = self._clock.now
        line.gate, self._will_open = is_open, opens_later and not is_open
        self._station.note("gate", None, is_open)

    def _is_open(self, entity: Entity) -> object:
        view = self._station.run.view
        outer, view.reader = view.reader, self._ask_again
        try:
            is_open = self._stream.call(self._gate, entity)  # type: ignore[arg-type]
        finally:
            view.reader = outer
        if not is_open:
            self._refused.add(entity)
        elif entity in self._refused:
            self._refused.remove(entity)
            self._opened[None if self._station.lets_only_the_head_go else entity] = self._clock.now
        return is_open

    def _take_blame(self, entity: Entity, link: Link) -> None:
        """Until the gate opened, the entity waited for this Queue and not for what follows."""
        station, opened = self._station, self._opened.pop(entity, self._opened.get(None))
        if opened is not None and opened > entity.ready:
            station.run.waits.add(entity, station.number, station.number, entity.ready, opened)
            entity.ready = opened

    def _awaited(self) -> list[Team | Supply]:
        """What its function has read, and a shift, repair or delivery will bring more of."""
        return self._station.run.view.growing(self._ask_again) if self._refused else []

    def may_open(self) -> bool:
        return self._will_open or bool(self._awaited())

    def _reorder(self) -> None:
        if self._station.port.on_reorder is not None:
            self._station.port.on_reorder(None)

    def _ask_again(self) -> None:
        if not self._station.port.line:
            return
        if self._station.run.changing_level:
            self._send_once_levels_have_changed()
        elif self._clock.busy:
            self._reorder()
            self._clock.soon(self._send)
        else:
            # A user's own process may be about to change what it has just read.
            self._station.run.actor.jump(self._clock.sync(), self._ask_again)

    def rounds(self) -> list[int]:
        if not isinstance(self._gate, Shifts):
            return rounds([team for team in self._awaited() if isinstance(team, Team)])
        return [] if self._gate.cycle is None else [10 * self._changes]
