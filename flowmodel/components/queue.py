"""Queue: where entities wait their turn, and may give up."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from itertools import count
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from flowmodel.engine.adapter import Behaviour, Timer
from flowmodel.engine.lines import Junction, KeyedOrder, Line, NewestFirst, Order, QueueLine
from flowmodel.engine.node import Node, Puller, Sender
from flowmodel.engine.port import Link
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look
from flowmodel.inputs.quantities import (
    Duration,
    Quantity,
    anything,
    check_quantity,
    duration_sampler,
    sampler,
)
from flowmodel.records.totals import LOST, SIDE_FLAGS

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


def _check_patience(where: str, value: Any) -> float:
    endless = values.is_number(value) and value == math.inf
    return math.inf if endless else values.not_negative(where, value)


@dataclass(frozen=True, eq=False, repr=False)
class Queue(Puller):
    """Holds up to ``capacity`` entities, each for at least ``transit``, and lets the head go.

    ``order`` is "fifo", "lifo", or a function, By or distribution whose lowest value goes first.
    An entity that has waited for its ``patience`` gives up. One that finds ``balk`` or more
    here does not stay; ``balk(entity, count)`` may give True, False or a chance instead.
    Those that give up or balk are lost, unless ``renege_to`` or ``balk_to`` takes them.
    """

    _: KW_ONLY
    capacity: int | None = None
    transit: float = 0
    order: Literal["fifo", "lifo"] | Quantity | Callable[[Entity], Any] = "fifo"
    patience: Duration | None = None
    renege_to: str | Node | None = None
    balk: int | Callable[[Entity, int], float] | None = None
    balk_to: str | Node | None = None

    def check(self) -> None:
        super().check()
        values.places(f"{self.label}: capacity", self.capacity)
        values.not_negative(f"{self.label}: transit", self.transit)
        if self.order not in ("fifo", "lifo"):
            if not (callable(self.order) or isinstance(self.order, Quantity)):
                expected = '"fifo", "lifo" or a function of the entity'
                raise values.refusal(f"{self.label}: order", expected, self.order)
            check_quantity(f"{self.label}: order", self.order, anything)
        if self.patience is not None:
            check_quantity(f"{self.label}: patience", self.patience, _check_patience)
        if self.balk is not None and not callable(self.balk):
            also = ", or a function of the entity and the count it sees"
            values.whole(f"{self.label}: balk", self.balk, 1, also=also)
        for side, cause in (("renege_to", "patience"), ("balk_to", "balk")):
            to = getattr(self, side)
            if to is not None and not isinstance(to, str | Node):
                raise values.refusal(f"{self.label}: {side}", "a component or its name", to)
            if to is not None and getattr(self, cause) is None:
                raise ModelError(f"{self.label}: nobody would take {side}. Give {cause}= too.")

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
        return QueueStation(self, run)


class QueueStation(Station[Queue]):
    def wire(self) -> None:
        node, port = self.node, self.port
        self._patience_timers: dict[Entity, Timer] = {}
        if node.patience is not None:
            self._renege_link = self._side("renege_to")
            self._patience = duration_sampler(
                node.patience, self.stream("patience"), _check_patience
            )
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
        if port.only is not None and (node.order != "fifo" or node.patience is not None):
            port.line = self._make_order()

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
            self.port.on_reorder()

    @property
    def has_one_way_out(self) -> bool:
        # One who gives up never has to wait for a link that is always open.
        always_open = all(not (s.target.limited or s.gate) for s in self.sides.values())
        routed = len(self.run.network.outputs[self.node.name])
        return routed == 1 and always_open and self.node.balk is None

    def make_line(self, junction: Junction, node: Sender) -> Line:
        return QueueLine(junction, node.route, self._make_order())

    def _make_order(self) -> Order:
        order = self.node.order
        if isinstance(order, str):
            return (NewestFirst if order == "lifo" else Order)(count())
        return KeyedOrder(count(), self._make_key())

    def _make_key(self) -> Callable[[Entity], Any]:
        stream = self.stream("order")
        sample, seen = sampler(self.node.order, stream), list[Any]()

        def key(entity: Entity) -> Any:
            value = sample(entity)
            seen[:] = [seen[-1] if seen else value, value]
            try:
                if seen[0] <= value or value <= seen[0]:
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

    def _end_patience(self, entity: Entity, link: Link) -> None:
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
            entity.ready = now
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

    def may_free_itself(self) -> bool:
        # Behind a blocked head, only one that may become the head or give up can help.
        may_overtake = self.node.order != "fifo" or self.node.patience is not None
        may_overtake = may_overtake or self.node.balk is not None
        return bool(self._patience_timers) or (may_overtake and super().may_free_itself())
