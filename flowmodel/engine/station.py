"""A component in a run."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, TypeVar

from flowmodel.engine.adapter import Actor, Behaviour, Resource, Store
from flowmodel.engine.lines import Junction, Line
from flowmodel.engine.node import Node, Puller, Sender
from flowmodel.engine.port import Link, Port
from flowmodel.entity import Entity
from flowmodel.inputs.streams import Stream
from flowmodel.records.totals import FLAG_BITS
from flowmodel.records.trace import FORWARD, READY, RECEIVE

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

N = TypeVar("N", bound=Node)


class Station(Generic[N]):
    """A port for the hand-over, and a SimPy process for whatever takes time.

    A run makes every station, links their ports, calls ``wire`` on each, and then starts each
    one's ``behaviour``.
    """

    #: The trace's actions for entering, becoming ready and leaving. None writes no row.
    actions: tuple[int | None, int | None, int | None] = (RECEIVE, READY, FORWARD)

    def __init__(self, node: N, run: Run, holder: Store | Resource | None = None) -> None:
        self.node, self.run, self.clock = node, run, run.clock
        self.number = run.numbers[node.name]
        self.code = self.number << FLAG_BITS
        self.actor = Actor(run.clock, node.label)
        self.port = Port(node.name, holder or Store(run.clock.env, math.inf), run.since)
        self.port.advance = self.actor.advance
        self.port.pulls_oldest = not isinstance(node, Puller) or node.pull == "oldest"
        #: The links that ``Node.side_links`` asks for.
        self.sides: dict[str, Link] = {}
        #: Called when an entity that has claimed a place here sets out along a Path.
        self.on_set_out: Callable[[Entity], None] | None = None

    def stream(self, argument: str) -> Stream:
        name, label = self.node.name, self.node.label
        return self.run.streams.open(f"{name}.{argument}", f"{label}: {argument}")

    def wire(self) -> None:
        """Get ready to run, now that all links exist."""
        if isinstance(self.node, Sender):
            port, run = self.port, self.run
            fork = run.network.fork(self.node.name)
            stream = self.stream("route")
            junction = Junction(fork, port, stream, run.claims_of, run.progress)
            plain = not self.node.route.sees_every_entity and port.outputs[0].gate is None
            if len(port.outputs) == 1 and plain and self.first_in_first_out:
                port.only = port.outputs[0]
            else:
                port.line = self.make_line(junction, self.node)

    @property
    def first_in_first_out(self) -> bool:
        return True

    def make_line(self, junction: Junction, node: Sender) -> Line:
        return Line(junction, node.route)

    def behaviour(self) -> Behaviour:
        """By default, each timer brings an entity whose time here is over."""
        port, hand_over = self.port, self.run.hand_over
        while True:
            hand_over(port, (yield))

    def note(self, kind: str, entity: Entity | None = None, value: object = None) -> None:
        if self.run.tracer is not None:
            self.run.tracer.note(self.number, kind, entity.id if entity else 0, value)

    def waiting(self) -> Iterable[Entity]:
        """Those that are ready but have not left."""
        line: Iterable[Entity] = self.port.line
        return line

    def server_times(self, now: float) -> list[float] | None:
        """The time in each of ``meter.STATES``, if the visits alone do not tell it."""
        return None

    def may_free_itself(self) -> bool:
        """Whether a place may come free although none of those now waiting can leave."""
        return len(self.port.places) > len(self.port.line)

    def awaits_background(self) -> bool:
        """Whether a shift, a repair or the like is still going to move an entity."""
        return False
