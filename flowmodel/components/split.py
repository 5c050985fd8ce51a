"""Split and Join: an entity goes several ways at once, and comes together again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from flowmodel import limits
from flowmodel.engine.adapter import Behaviour
from flowmodel.engine.families import Family
from flowmodel.engine.guard import overloaded
from flowmodel.engine.lines import Line
from flowmodel.engine.node import Node, Sender
from flowmodel.engine.port import Link
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed
from flowmodel.inputs.looks import Look
from flowmodel.inputs.needs import Amount
from flowmodel.inputs.patterns import check_group_size
from flowmodel.inputs.quantities import check_quantity, checked_sampler
from flowmodel.inputs.routes import FirstOpen
from flowmodel.records.trace import GENERATE, RECEIVE, SPLIT

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Split(Node):
    """Sends pieces of the entity down each of its links.

    A piece has its own id, and a ``parent`` whose attributes it reads until it sets its own. The
    parent stays in the system until a Join has its pieces, or the last of them leaves.

    Args:
        name: Unique in the model.
        pieces: How many go down each link: a number, a distribution, a By or a function of the
            entity; or a dict of those by the link's name.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each piece as it leaves.
    """

    pieces: Amount | Mapping[str, Amount] = 1

    makes_pieces = True

    def check(self) -> None:
        where = f"{self.label}: pieces"
        if not isinstance(self.pieces, Mapping):
            check_quantity(where, self.pieces, check_group_size)
            return
        for link, pieces in self.pieces.items():
            check_quantity(f"{where} for {listed([link])}", pieces, check_group_size)

    def check_in(self, network: Network) -> None:
        if all(isinstance(n, int | float) and not n for n in self.by_link(network)):
            raise ModelError(f"{self.label}: pieces must be above 0 for some link.")

    def by_link(self, network: Network) -> list[Amount]:
        fork, where = network.fork(self.name), f"{self.label}: pieces"
        if not isinstance(self.pieces, Mapping):
            return [self.pieces] * len(fork.links)
        given = {fork.index(name, where): pieces for name, pieces in self.pieces.items()}
        if len(given) < len(fork.links):
            raise ModelError(
                f"{where} needs a number for each link ({listed(n for n, _ in fork.links)}), even "
                f"if it is 0; got {listed(self.pieces)}."
            )
        return [given[index] for index in range(len(given))]

    @property
    def look(self) -> Look:
        return Look("split", "Split")

    def station(self, run: Run) -> Station[Any]:
        return SplitStation(self, run)


class SplitStation(Station[Split]):
    """It takes no time, so its generator is the one that every station has."""

    def wire(self) -> None:
        junction, stream = self.junction(), self.stream("pieces")
        self.port.line = Line(junction, FirstOpen().settler(junction))
        self.port.receive = self._receive
        each = zip(
            self.port.outputs, junction.fork.links, self.node.by_link(self.run.network), strict=True
        )
        self._pieces = [
            (link, checked_sampler(n, stream.branch(to[0]), check_group_size))
            for link, to, n in each
        ]

    def _receive(self, parent: Entity) -> bool:
        run, port, links = self.run, self.port, []
        for link, pieces in self._pieces:
            links += [link] * pieces(parent)
        if not links:
            raise ModelError(
                f"{self.node.label} at time {self.clock.now:g}: entity {parent.id} would have no "
                "pieces. Give it one at least, or route such entities round the Split."
            )
        if run.system.count + run.families.pieces + len(links) > limits.ENTITIES_INSIDE:
            raise overloaded(run)
        made = run.families.split(parent, self, len(links))
        run.end_visit(self, parent, SPLIT)
        if run.tracer is not None:
            self.note("split", parent, tuple(piece.id for piece in made))
        for piece, link in zip(made, links, strict=True):
            run.begin_visit(self, piece, GENERATE)
            if port.on_ready is not None:
                port.on_ready(piece)
            port.line.divert(piece, link)
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Join(Sender):
    """Pieces wait here. When all that are still in the system have come, their parent goes on.

    Args:
        name: Unique in the model.
        route: Which link the parent takes, if there are several.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each piece as it comes in.
        on_leave: Called with each parent as it leaves.
    """

    joins_pieces = True

    def check_in(self, network: Network) -> None:
        if not any(node.makes_pieces for node in network.before(self.name)):
            raise ModelError(
                f"{self.label} has no Split before it, so no pieces would come. To put different "
                "entities together, use Assemble or Batch."
            )

    @property
    def look(self) -> Look:
        return Look("join", "Join")

    def station(self, run: Run) -> Station[Any]:
        return JoinStation(self, run)


class JoinStation(Station[Join]):
    def wire(self) -> None:
        super().wire()
        self.port.receive = self._receive
        #: Where each piece that is on its way in comes from, past any Paths.
        self._came_from: dict[Entity, int] = {}
        for sender in dict.fromkeys(link.sender for link in self.port.inputs):
            sender.watch("on_leave", self._sent)

    def _sent(self, entity: Entity, link: Link) -> None:
        if link.target is self.port:
            self._came_from[entity] = link.sender.number

    def _receive(self, entity: Entity) -> bool:
        run, came_from = self.run, self._came_from.pop(entity, self.number)
        if entity.parent is None:
            if entity.parts is not None and any(member.parent for member in entity.members):
                raise self._refusal(f"entity {entity.id} leads a batch. Put an Unbatch before it")
            self.port.make_ready(entity, self.clock.now)
            return True
        family = run.families.of[entity.parent]
        if family.gathered and family.station is not self:
            other = family.station.node.label
            raise self._refusal(
                f"other pieces of entity {entity.parent.id} are in {other}. Use one"
            )
        family.station, family.reunite = self, partial(self.actor.resume, family)
        del family.abroad[entity]
        family.gathered.append(entity)
        if family.abroad:
            run.waits.begin(entity, self.number, self.number)
            return False
        self._reunite(family, came_from)
        return True

    def _refusal(self, problem: str) -> ModelError:
        return ModelError(f"{self.node.label} at time {self.clock.now:g}: {problem}.")

    def _reunite(self, family: Family, awaited: int) -> None:
        run, parent = self.run, family.parent
        for piece in family.gathered:
            run.waits.end(piece, awaited)
            run.end_visit(self, piece)
        run.families.end(family, family.gathered[-1])
        for piece in family.gathered:
            run.holdings.pass_on(piece, parent)
            run.retire(piece, self.code)
        if run.tracer is not None:
            self.note("join", parent, tuple(piece.id for piece in family.gathered))
        run.begin_visit(self, parent, RECEIVE)
        self.port.make_ready(parent, self.clock.now)

    def behaviour(self) -> Behaviour:
        """It is resumed with a family whose last missing piece has left the system elsewhere."""
        while True:
            family = yield self.actor.timers
            self._reunite(family, self.number)
            self.run.hand_over(self.port)
