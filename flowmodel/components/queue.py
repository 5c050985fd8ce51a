"""Queue: where entities wait their turn, and may give up."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from flowmodel.engine.adapter import Behaviour, Timer
from flowmodel.engine.flow.gates import gate_for
from flowmodel.engine.flow.line import Key, Order
from flowmodel.engine.flow.port import Link
from flowmodel.engine.flow.router import Router
from flowmodel.engine.node import Node, Puller, Sender
from flowmodel.engine.resources.allocator import Allocator
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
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
)
from flowmodel.inputs.routes import Shares
from flowmodel.inputs.schedules import Slots
from flowmodel.inputs.staff import Staffing
from flowmodel.records.totals import LOST, SIDE_FLAGS

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


_BY_ARRIVAL = ("fifo", "lifo")


@dataclass(frozen=True, eq=False, repr=False)
class Queue(Puller):
    """Where entities wait their turn, and may give up.

    Args:
        name: Unique in the model.
        capacity: How many it holds, or None for any number. With 0 its input hands straight on.
        transit: How long each stays at least.
        order: "fifo", "lifo", or a function, By or distribution whose lowest value goes first.
            The default is the priority of what it feeds, and then first in, first out.
        reorder: Whether ``order`` is worked out afresh at each choice, and not once on arrival. It
            must be given if ``order`` reads the time or the run.
        overtaking: Whether the first in order that can go does, even if it is not the head. By
            default, only one whose attributes pick another link or other pools passes the head.
        gate: Entities leave only by these Slots, while these Shifts or this Roster have anyone on
            duty, or while this function of the entity is true. A function is asked again when a
            count, level, attribute or key of ``state`` changes, and may not draw or read the time.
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
    transit: values.Length = 0
    order: Literal["fifo", "lifo"] | Quantity | Callable[[Entity], Any] | None = None
    reorder: bool | None = None
    overtaking: bool | None = None
    gate: Staffing | Slots | Callable[[Entity], object] | None = None
    patience: Duration | None = None
    renege_to: str | Node | None = None
    balk: int | Callable[[Entity, int], float] | None = None
    balk_to: str | Node | None = None

    is_line = True

    def check(self) -> None:
        super().check()
        if self.capacity is not None:
            values.whole(f"{self.label}: capacity", self.capacity, also=", or None for unlimited")
        values.duration(f"{self.label}: transit", self.transit)
        self.check_order()
        for argument in ("reorder", "overtaking"):
            values.one_of(f"{self.label}: {argument}", getattr(self, argument), False, True, None)
        if self.reorder and (self.order in _BY_ARRIVAL or is_drawn(self.order)):
            expected = "a function of the entity, or a By of those, to be worked out afresh"
            raise values.refusal(f"{self.label}: with reorder=True, order", expected, self.order)
        if isinstance(self.gate, Staffing | Slots):
            self.gate.check(f"{self.label}: gate")
        elif not (self.gate is None or callable(self.gate)):
            raise values.refusal(
                f"{self.label}: gate", "Shifts, Slots or a function of the entity", self.gate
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

    def check_order(self) -> None:
        if self.order is not None and self.order not in _BY_ARRIVAL:
            if not (callable(self.order) or isinstance(self.order, Quantity)):
                expected = '"fifo", "lifo" or a function of the entity'
                raise values.refusal(f"{self.label}: order", expected, self.order)
            check_quantity(f"{self.label}: order", self.order, anything)

    def check_in(self, network: Network) -> None:
        if self.places != 0:
            return
        outputs = network.outputs[self.name]
        senders = network.holders(network.inputs[self.name], network.inputs)
        itself = [self.name] if self.name in outputs else []
        for name in senders + itself if len(outputs) > 1 else ():
            if (
                name == self.name
                or network.lead_in(name)[-1] != self.name
                or not isinstance(network[name], Sender)
                or self.name in [network.way(to)[-1] for to in network.sides[name].values()]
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
    def may_reorder(self) -> bool:
        return bool(self.reorder)

    @property
    def side_links(self) -> Mapping[str, str | Node]:
        return {side: to for side in SIDE_FLAGS if (to := getattr(self, side)) is not None}

    @property
    def look(self) -> Look:
        orders = {"fifo": "", "lifo": "last in, first out"}
        remark = (
            orders.get(self.order or "fifo", self.order or "")
            if isinstance(self.order, str | None)
            else "by priority"
        )
        summary = "Queue" if self.places is None else f"Queue of {self.places:,}"
        return Look("queue", summary, remark, newest_first=self.order == "lifo")

    def station(self, run: Run) -> Station:
        return (_Passage if self.places == 0 else QueueStation)(self, run)


class _Passage(Station):
    """Links lead past a Queue that holds nobody, so it has none of its own."""

    def wire(self) -> None:
        pass


class QueueStation(Station):
    """An entity's ``job`` here is the timer of its patience."""

    order: Order | None
    #: Whether any entity may pass those ahead of it, and not just one that wants something else.
    all_may_pass: bool
    _allocator: Allocator
    _gate: Any
    _patience: Callable[[Entity], float] | None
    _renege_link: Link
    _balk_link: Link
    _balk_stream: Any
    _balk_draws: Any
    #: How many have come in and not left, without those that are still being handed over.
    _present: int
    _noted: dict[Entity, list[Any]]

    def __init__(self, node: Any, run: Any) -> None:
        Station.__init__(self, node, run)
        self._allocator, self._present, self._noted = run.allocator, 0, {}
        self.order = self._gate = self._patience = None
        self.all_may_pass = False
        if node.order == "lifo":
            self.order = Order(None)
            self.order.newest_first = True
        elif node.order is not None and node.order != "fifo":
            self.order = Order(self.key(), node.reorder)
            self.order.must_say, self.order.on_rerank = node.shop is None, self.show_chooser
            if self.tracer is not None:
                self.order.on_key = self.note_rank

    def key(self) -> Key:
        return Key(self.node.order, self.stream("order"), False)

    def order_for(self, links: list[Link]) -> Order | None:
        if self.order is not None:
            return self.order
        implied = Station.order_for(self, links)
        if implied is None or implied.key is None:
            return implied
        if self.node.order == "fifo":
            return Order(None)
        if self.node.reorder is not None or self.tracer is not None:
            implied = Order(implied.key, self.node.reorder)
            implied.on_key = None if self.tracer is None else self.note_rank
        return implied

    def wire(self) -> None:
        node, port = self.node, self.port
        self.all_may_pass = bool(node.overtaking or self.feeds_loads())
        if node.reorder and self.order is None and self.order_for(self.routed) is None:
            raise ModelError(f"{node.label}: reorder=True has no effect without an order=.")
        if node.patience is not None:
            self._renege_link = self._side("renege_to")
            self._patience = duration_sampler(node.patience, self.stream("patience"), maybe_endless)
            port.sees_lining_up = True
        if node.balk is not None:
            self._balk_link, self._balk_stream = self._side("balk_to"), self.stream("balk")
            self._balk_draws = self._balk_stream.transformed()
        elif node.transit:
            port.duration = duration_sampler(node.transit, self.stream("transit"))
        else:
            port.instant = True
        port.sees_leaving = port.sees_lining_up or node.balk is not None or bool(self.tracer)
        Station.wire(self)
        if node.gate is not None:
            self._gate = gate_for(self)

    def _side(self, argument: str) -> Link:
        return self.sides.get(argument) or self.way_out(SIDE_FLAGS[argument] | LOST)

    def needs_router(self) -> bool:
        # One who gives up never has to wait for a link that is always open.
        may_be_shut = [side for side in self.sides.values() if side.target.limited or side.inlet]
        node = self.node
        return bool(node.balk or node.gate or may_be_shut) or Station.needs_router(self)

    def make_router(self, kind: Any = Router) -> Any:
        router, node = Station.make_router(self), self.node
        router.has_own_order, router.passes_gate = self.order is not None, self.all_may_pass
        if not self.all_may_pass:
            by_chance = isinstance(node.route, Shares) and len(self.routed) > 1
            router.overtaking = False if node.overtaking is False or by_chance else None
        return router

    def sorts(self) -> bool:
        if self.all_may_pass:
            return Station.sorts(self)
        differ = [needs.pools_differ for needs in self.needs_ahead()]
        return self.node.overtaking is None and True in differ

    def sort(self, entity: Entity, links: list[Link]) -> Hashable:
        inlets = [link.inlet for link in links if link.inlet is not None]
        return tuple([inlet.sort(entity, self.all_may_pass) for inlet in inlets])

    def behaviour(self) -> Behaviour:
        """A timer brings an entity whose transit is over, or whose patience is."""
        timers = self.actor.timers
        while True:
            entity = yield timers
            if entity.job is None:
                self.flow.hand_over(self.port, entity, None)
            elif self._allocator.pending or self.routed[0].inlet:  # It may be about to be chosen.
                entity.job.payload = None  # There is nothing left to cancel.
                self._allocator.afterwards(partial(self.give_up, entity, entity.job))
            else:
                self.give_up(entity, entity.job)

    # Order

    def note_rank(self, entity: Entity, value: Any) -> None:
        if self._noted.get(entity) != [value]:
            self._noted[entity] = [value]
            self.note("rank", entity, value)

    def show_chooser(self, showing: bool) -> None:
        """Let the order see the server that is next to take an entity."""
        targets = [self.run.station_of(link.target).servers for link in self.routed]
        units = [each.first_free for each in targets if each is not None and each.first_free]
        units += [each.units[0] for each in targets if each is not None and each.units]
        self.run.view.chooser = units[0] if showing and units else None

    # Patience

    def lined_up(self, entity: Entity) -> None:
        if self._patience is not None:
            self._wait_at_most(entity, self._patience(entity))

    def _wait_at_most(self, entity: Entity, patience: float) -> None:
        if patience < math.inf:
            entity.job = self.actor.advance(patience, entity)

    def on_called(self, entity: Entity) -> None:
        timer: Timer | None = entity.job
        if timer is not None:
            entity.job = None
            if timer.payload is not None:
                timer.cancel()

    def left(self, entity: Entity, link: Link) -> None:
        self.on_called(entity)
        self._present -= 1 if entity.parts is None else len(entity.members)
        if self._noted:
            self._noted.pop(entity, None)

    def give_up(self, entity: Entity, timer: Timer) -> None:
        if entity.job is not timer:
            return
        link, port = self._renege_link, self.port
        entity.job, entity.gave_up = None, SIDE_FLAGS["renege_to"] | LOST
        self.note("reneged", entity)
        link.cause = self.cause(entity)
        if port.only is None:
            port.line.divert(entity, link)  # type: ignore[attr-defined]
            self.flow.hand_over(port, None, None)
        else:
            port.line.remove(entity)
            self.flow.hand_over(port, entity, link)

    def start_with(self, entity: Entity, remaining: float | None) -> None:
        """It has not balked, and its patience has lasted so far."""
        node, port, age = self.node, self.port, self.clock.now - entity.ready
        self._present += 1
        if node.transit > age:
            self.actor.advance(node.transit - age, entity)
            return
        patience, self._patience = self._patience, None
        port.make_ready(entity, entity.ready + node.transit)
        self._patience = patience
        if patience is not None:
            try:
                self._wait_at_most(entity, self.remaining("patience", entity, age - node.transit))
            except ModelError:
                raise ModelError(
                    f"Model: initial for {node.label}: entity {entity.id} has waited {age:g}, "
                    "which is longer than its patience allows. Check its since, or the patience."
                ) from None

    # Balking

    def receive(self, entity: Entity) -> bool:
        draws: list[float] = []
        may_wait = self._allocator.pending  # The line may be about to get shorter.
        may_draw_twice = may_wait and callable(self.node.balk)
        rng = copy.deepcopy(entity.recall(entity.id)) if may_draw_twice else None
        if not self._balks(entity, draws):
            return self._join(entity)
        if may_draw_twice:
            entity.remember(entity.id, rng)  # Asked again, it must draw the same numbers.
        if may_wait:
            self._allocator.afterwards(partial(self.reconsider, entity, draws))
            return False
        self._balk(entity)
        return True

    def reconsider(self, entity: Entity, draws: list[float]) -> None:
        if self._balks(entity, draws):
            self._balk(entity)
        else:
            self._join(entity)
        self.flow.hand_over(self.port, None, None)

    def _join(self, entity: Entity) -> bool:
        self._present += len(entity.members)
        if self.node.transit:
            self.actor.advance(self.node.transit, entity)
            return False
        self.port.make_ready(entity, self.clock.now)
        return True

    def _balk(self, entity: Entity) -> None:
        self._present += len(entity.members)
        self.note("balked", entity)
        entity.ready, entity.gave_up = self.clock.now, SIDE_FLAGS["balk_to"] | LOST
        self.port.line.divert(entity, self._balk_link)  # type: ignore[attr-defined]

    def _balks(self, entity: Entity, draws: list[float]) -> bool:
        """``draws`` keeps the one number that the entity has drawn."""
        balk, stream = self.node.balk, self._balk_stream
        if not callable(balk):
            return bool(self._present >= balk)
        chance = stream.call(balk, entity, self._present)
        if not (isinstance(chance, Real | np.bool_) and 0 <= float(chance) <= 1):
            expected = "True, False or a chance from 0 to 1"
            raise values.refusal(stream.context(entity), expected, chance)
        if chance != 0 and chance != 1 and not draws:
            draws.append(next(self._balk_draws))
        return bool(chance == 1 or (chance != 0 and draws[0] < float(chance)))

    # What others ask

    def absent(self) -> list[Any]:
        is_shut = isinstance(self.node.gate, Staffing) and not self._gate.router.gate
        return [self._gate] if is_shut else []

    def cause(self, entity: Entity | None = None) -> int:
        if self._gate is not None and not self.heads():
            return self.number
        return Station.cause(self, entity)

    def awaits(self, for_event: bool) -> list[Any] | None:
        return self._gate.awaits() if self._gate is not None and self.port.line.size else None

    def may_change_its_mind(self) -> bool:
        entity: Entity
        for entity in self.port.line if self._patience is not None else ():
            if entity.job is not None:
                return True
        if self._gate is not None and self._gate.awaits() is not None:
            return True
        if not self.node.reorder or self.all_may_pass or self.port.line.size < 2:
            return False
        # Another head helps only if it may want something else.
        return bool(len(self.routed) > 1 or self.routed[0].target.accepts or Station.sorts(self))

    def may_shut(self) -> bool:
        return self._gate is not None and self._gate.will_shut

    def may_free_itself(self) -> bool:
        # Behind a blocked head, only one that may get past it or give up can help.
        node = self.node
        may_pass = self.order is not None or not self.lets_only_the_head_go()
        may_pass = may_pass or node.patience is not None or node.balk is not None
        return self.may_change_its_mind() or (may_pass and Station.may_free_itself(self))

    def lets_only_the_head_go(self) -> bool:
        line = self.port.line
        return not isinstance(line, Router) or line.overtaking is False
