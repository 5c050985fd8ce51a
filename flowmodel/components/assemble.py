"""Assemble: makes one entity of a kit of parts."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING

from flowmodel.components.load_service import LoadStation
from flowmodel.components.process import Process
from flowmodel.engine.resources.loads import Portion, check_inputs
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look
from flowmodel.records.totals import CONSUMED

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Assemble(Process):
    """A Process that starts when its inputs have a whole kit, and takes that at once.

    The first entity of the first of ``parts`` goes on, and the rest are consumed.

    Args:
        name: Unique in the model.
        time: A number, a distribution, a By or a function of the entity that goes on.
        parts: How many come from each input, by its name, such as ``{"frames": 1, "wheels": 2}``.
        match: An attribute whose value all of a kit must share.
        servers: A number, Shifts, or None for unlimited. The default is 1, or None if it needs a
            pool.
        needs: What each job takes besides its kit, written as for a Process.
        priority: Among jobs that want the same, the lowest goes first.
        preempt: If given, a job of lower ``priority`` takes the server of a running one, which will
            later "resume", "restart" or "resample", or which we "lose".
        load: How long it takes to load a server, before ``time``.
        unload: How long it takes to unload it afterwards.
        operator: Who is needed to load and to unload, and is free in between, written as ``needs``.
        wrap_up: How long server and staff stay busy after the service, while the entity goes on.
        batch: Leave it out: an Assemble takes one kit at a time.
        batch_by: Leave it out, like ``batch``.
        makes: What each job adds to stocks, such as ``{gears: 2}``.
        failures: How its servers break down: Failures, or a list of those.
        maintenance: When they are stopped on purpose.
        setup: When they change over.
        cost: For each server and unit of time on duty.
        icon: How the replay draws a server: a name such as "machine", or an emoji.
        route: Which link an entity takes, if there are several.
        pull: As for a Process. It is ``parts`` that says how many come from each input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    parts: Mapping[str, int]
    _: KW_ONLY
    match: str | None = None

    waits_while_holding = True

    def check(self) -> None:
        super().check()
        where = f"{self.label}: parts"
        for name, number in values.mapping(where, self.parts, '{"frames": 1, "wheels": 2}').items():
            values.text(f"{self.label}: each key of parts", name)
            values.whole(f'{where} from "{name}"', number, 1)
        if self.match is not None:
            values.text(f"{self.label}: match", self.match)
        if self.batch is not None:
            raise ModelError(f"{self.label} takes one kit at a time, so it has no batch=.")

    def check_in(self, network: Network) -> None:
        inputs = network.inputs[self.name]
        if set(inputs) != set(self.parts):
            raise ModelError(
                f"{self.label}: parts must name each of its inputs, {listed(inputs)}, and nothing "
                f"else; got {listed(self.parts)}."
            )
        for name, number in self.parts.items():
            check_inputs(network, self, [name], number, number)

    @property
    def look(self) -> Look:
        look, kit = super().look, " + ".join(f"{n} {name}" for name, n in self.parts.items())
        summary = "Assemble" if self.servers is None else look.summary
        return replace(look, summary=summary, remark="; ".join(filter(None, [kit, look.remark])))

    def station(self, run: Run) -> Station:
        return AssembleStation(self, run)


class AssembleStation(LoadStation):
    """Its generator is that of any Process. A kit comes in like a load, and one entity leaves."""

    def gathers_by(self) -> tuple[str, str | None]:
        return "match", self.node.match

    def portions(self, kind: Hashable, first: Entity) -> list[Portion]:
        portions = []
        for name, number in self.node.parts.items():
            links = [link for link in self.port.inputs if self.input_names[link] == name]
            portions.append(Portion(links, int(number), int(number), self.run.numbers[name]))
        return portions

    def combine(self, load: list[Entity]) -> Entity:
        self.note("kit", load[0], tuple(member.id for part in load[1:] for member in part.members))
        return load[0]

    def receive(self, entity: Entity) -> bool:
        if entity is not entity.booked.entity:
            entity.gave_up = 0
            self.end_visit(entity)
            self.retire(entity, self.code | CONSUMED)
        return super().receive(entity)
