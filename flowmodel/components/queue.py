"""Queue: where entities wait their turn, and may give up."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from flowmodel.engine.adapter import Alarm, Behaviour, Store
from flowmodel.engine.lines import Junction, KeyedOrder, Line, Order, QueueLine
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
    checked_sampler,
    duration_sampler,
    sampler,
)
from flowmodel.records.totals import SIDE_FLAGS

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
        capacity = values.places(self.label, self.capacity)
        return QueueStation(self, run, Store(run.clock.env, capacity))


class QueueStation(Station[Queue]):
    def wire(self) -> None:
        node, port = self.node, self.port
        self._alarms: dict[Entity, Alarm] = {}
        if node.patience is not None:
            self._renege_link = self._side("renege_to")
            self._patience = checked_sampler(
                node.patience, self.stream("patience"), _check_patience
            )
            port.watch("on_ready", self._start_patience)
            port.watch("on_leave", self._end_patience)
        if node.balk is not None:
            self._balk_link = self._side("balk_to")
            self._balk_stream = self.stream("balk")
            self._balk_draws = self._balk_stream.transformed()
            port.receive = self._receive_or_balk
        elif node.transit:
            port.duration = duration_sampler(node.transit, self.stream("transit"))
        else:
            port.instant = True
        super().wire()

    def _side(self, argument: str) -> Link:
        return self.sides.get(argument) or self.run.losing_link(self, SIDE_FLAGS[argument])

    @property
    def first_in_first_out(self) -> bool:
        return self.node.order == "fifo"

    def make_line(self, junction: Junction, node: Sender) -> Line:
        order = self.node.order
        if isinstance(order, str):
            return QueueLine(junction, node.route, Order(newest_first=order == "lifo"))
        return QueueLine(junction, node.route, KeyedOrder(self._make_key()))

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

    def behaviour(self) -> Behaviour:
        port, hand_over = self.port, self.run.hand_over
        while True:
            due = yield
            if isinstance(due, Entity):
                hand_over(port, due)
            else:
                due()

    def _start_patience(self, entity: Entity) -> None:
        end = self.clock.now + self._patience(entity)
        if end < math.inf:
            self._alarms[entity] = self.actor.alarm(end, partial(self._renege, entity))

    def _end_patience(self, entity: Entity, link: Link) -> None:
        if entity in self._alarms:
            self._alarms.pop(entity).cancel()

    def _renege(self, entity: Entity) -> None:
        del self._alarms[entity]
        self.note("reneged", entity)
        self.port.line.divert(entity, self._renege_link)
        self.run.hand_over(self.port)

    def _receive_or_balk(self, entity: Entity) -> bool:
        port, now = self.port, self.clock.now
        if self._balks(entity, port.count - len(entity.members)):
            self.note("balked", entity)
            entity.ready = now
            port.line.divert(entity, self._balk_link)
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
        may_overtake = not self.first_in_first_out or self.node.patience is not None
        may_overtake = may_overtake or self.node.balk is not None
        return bool(self._alarms) or (may_overtake and super().may_free_itself())
