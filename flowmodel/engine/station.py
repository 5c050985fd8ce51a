"""A component in a run."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import simpy

from flowmodel.engine.adapter import Actor, Behaviour, Resource, Store
from flowmodel.engine.lines import Junction, Line
from flowmodel.engine.node import Node, Puller, Sender
from flowmodel.engine.port import Link, Port
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs.routes import Settle
from flowmodel.inputs.streams import Stream
from flowmodel.records.servers import ServerTimes
from flowmodel.records.totals import FLAG_BITS
from flowmodel.records.trace import FORWARD, READY, RECEIVE

if TYPE_CHECKING:
    from flowmodel.engine.admission import Admission
    from flowmodel.engine.requests import Request
    from flowmodel.engine.run import Run
    from flowmodel.engine.team import Team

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
        holder = holder or Store(run.clock.env, node.places or math.inf)
        self.port = Port(self.number, holder, run.since)
        self.port.advance = self.actor.advance
        self.port.pulls_oldest = not isinstance(node, Puller) or node.pull == "oldest"
        #: The links that ``Node.side_links`` asks for.
        self.sides: dict[str, Link] = {}
        #: Called when an entity that has claimed a place here sets out along a Path.
        self.on_set_out: Callable[[Entity], None] | None = None
        #: Its numbered servers, and how its entities get what they need, if it has either.
        self.servers: Team | None = None
        self.admission: Admission | None = None
        #: The name of the component from which each input comes in, and the user's hooks.
        self.input_names: dict[Link, str] = {}
        self.hooks: list[Callable[[Entity], object]] = []

    def stream(self, argument: str) -> Stream:
        return self.run.streams.open(
            f"{self.node.name}.{argument}", f"{self.actor.label}: {argument}"
        )

    def wire(self) -> None:
        """Get ready to run, now that all links exist."""
        router = self.run.network.components[self.run.network.lead_in(self.node.name)[-1]]
        if isinstance(router, Sender):
            port, route = self.port, router.route
            any_may_differ = any(
                link.picks or (link.sort and not self.lets_only_the_head_go)
                for link in port.outputs
            )
            if self.has_one_way_out and not (route.sees_every_entity or any_may_differ):
                port.only = port.outputs[0]
                self.stream("route")
            else:
                junction = self.junction()
                port.line = self.make_line(junction, route.settler(junction))

    def junction(self) -> Junction:
        run = self.run
        fork = run.network.fork(run.network.lead_in(self.node.name)[-1])
        return Junction(fork, self.port, self.stream("route"), run.claims_of, run.progress)

    @property
    def has_one_way_out(self) -> bool:
        """Whether all that wait here wait for one link, and leave by it one after another."""
        return len(self.port.outputs) == 1

    def make_line(self, junction: Junction, settle: Settle) -> Line:
        return Line(junction, settle)

    def behaviour(self) -> Behaviour:
        """By default, each timer brings an entity whose time here is over."""
        port, hand_over, timers = self.port, self.run.hand_over, self.actor.timers
        while True:
            entity = yield timers
            hand_over(port, entity)

    def note(self, kind: str, entity: Entity | None = None, value: object = None) -> None:
        if self.run.tracer is not None:
            self.run.tracer.note(self.number, kind, entity.id if entity else 0, value)

    def on_called(self, entity: Entity) -> None:
        """A ready entity has left the line, and keeps its place until its carrier is there."""

    # What a snapshot asks

    def ready(self) -> Iterable[Entity]:
        """Those that are ready but have not left."""
        line: Iterable[Entity] = self.port.line
        return line

    def cause(self) -> int:
        """What those that are ready wait for."""
        awaited = self.port.awaited()
        return (awaited[0][1] if awaited else self.port.outputs[0]).cause

    def standing(self) -> Iterable[tuple[Entity, int, float]]:
        """Those whose wait is recorded only as it ends, each with its cause and start."""
        return ()

    def server_times(self, now: float) -> ServerTimes | None:
        """How its servers spent their time, if the visits alone do not tell it."""
        return None

    # Whether anything more can happen

    lets_only_the_head_go = False

    def waiting_with(self) -> Iterable[tuple[Entity, Any]]:
        """Each entity that cannot go on before something else does, and what that is."""
        behind_head = self.node.motion is not None and self.port.line
        return ((entity, self) for entity in (self.port.places if behind_head else self.port.line))

    def may_change_its_mind(self) -> bool:
        """Whether one that is ready may yet go another way than those that it waits for now."""
        return False

    def may_free_itself(self) -> bool:
        """Whether a place may come free although none of those now waiting can leave."""
        return len(self.port.places) > len(self.port.line)

    def awaits_background(self) -> bool:
        """Whether a shift, a repair or the like is still going to move an entity."""
        return False

    @property
    def awaited_by(self) -> str:
        return self.node.label

    def rounds(self) -> list[int]:
        """If all that it awaits repeats for ever: how often each of those has come round."""
        return []

    # What a user's own process may ask

    def lend(self, request: Request) -> None:
        """Give a server to a user's process, which has been pulled in to a place."""

    def take_back(self, request: Request) -> None:
        """Free the server that was lent, now that its place has been given up."""

    def put(self, attributes: Mapping[str, Any]) -> Entity:
        raise ModelError(f"{self.node.label} has no put(). Entities come in through an Entry.")

    def next_exit(self) -> simpy.Event:
        raise ModelError(f"{self.node.label} has no next_exit(). Only an Exit has.")
