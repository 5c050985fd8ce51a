"""Split and Join: an entity goes several ways at once, and comes together again."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import Behaviour
from flowmodel.engine.flow.port import Link
from flowmodel.engine.flow.router import Router
from flowmodel.engine.node import Node, Sender
from flowmodel.engine.resources import holdings
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed
from flowmodel.inputs.looks import Look
from flowmodel.inputs.needs import Amount
from flowmodel.inputs.patterns import check_group_size
from flowmodel.inputs.quantities import check_quantity, checked_sampler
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
    look = Look("split", "Split")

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

    def station(self, run: Run) -> Station:
        return SplitStation(self, run)


class Family:
    """An entity that has been split, and its pieces."""

    parent: Entity
    #: Where it was split or, once a piece has come to one, its Join.
    station: Station
    #: The pieces that are in the system but not at the Join, and those that are.
    abroad: dict[Entity, None]
    gathered: list[Entity]
    #: The ids of its pieces. Each that has been split itself has those of its last piece with it.
    ids: list[int]
    with_them: dict[int, list[int]] | None
    _split: SplitStation

    def __init__(self, parent: Entity, split: SplitStation) -> None:
        self.parent, self.station, self._split = parent, split, split
        self.abroad, self.gathered, self.ids, self.with_them = {}, [], [], None

    def slack_if(self, last: Entity | None) -> list[int]:
        """The pieces that have delayed nobody, if this one is the last."""
        slack = []
        for number in self.ids:
            if last is None or number != last.id:
                slack.append(number)
                if self.with_them is not None:
                    slack += self.with_them.get(number, ())
        return slack

    def end(self, last: Entity) -> None:
        """The parent is whole again, and has waited as long as its ``last`` piece has."""
        member: Entity
        family: Family
        parent = self.parent
        del self._split.families[parent]
        parent.job = None
        self._split.slack += self.slack_if(last)
        for member in [parent] if parent.parts is None else parent.members:
            member.waited += last.waited
        member = parent if parent.parts is None else parent.members[0]
        if member.parent is not None and member.parent.job is not None:
            family = member.parent.job
            family.with_them = family.with_them or {}
            inner = [last.id, *(self.with_them or {}).get(last.id, ())]
            family.with_them.setdefault(parent.id, []).extend(inner)

    def lose(self, piece: Entity, code: int) -> None:
        """A piece has left the system."""
        del self.abroad[piece]
        if self.abroad:
            return
        if self.gathered:
            self.station.clock.soon(self.reunite)
        else:
            self.end(piece)
            self.station.retire(self.parent, code)

    def reunite(self) -> None:
        self.station.actor.resume(self)


class SplitStation(Station):
    """It takes no time, so its generator is the one that every station has."""

    families: dict[Entity, Any]
    slack: list[int]
    _router: Router
    _parents: dict[int, int] | None
    _pieces: list[tuple[Link, Callable[[Entity], int]]]

    def leaves_a_choice(self) -> bool:
        return False

    def wire(self) -> None:
        run, stream = self.run, self.stream("pieces")
        self._router = self.make_router()
        self.families, self.slack = run.families, run.log.slack
        self._parents = run.log.parents if run.log.keep else None
        run.log.undecided = self.undecided
        each = zip(self.routed, self._router.fork.links, self.node.by_link(run.network))  # noqa: B905
        self._pieces = [
            (link, checked_sampler(count, stream.branch(to[0]), check_group_size))
            for link, to, count in each
        ]

    def undecided(self) -> list[int]:
        return [number for family in self.families.values() for number in family.slack_if(None)]

    def receive(self, entity: Entity) -> bool:
        link: Link
        piece: Entity
        count: int
        links: list[Link] = []
        flow, made = self.flow, []
        for link, pieces in self._pieces:
            links += [link] * pieces(entity)
        if not links:
            raise ModelError(
                f"{self.node.label} at time {self.clock.now:g}: entity {entity.id} would have no "
                "pieces. Give it one at least, or route such entities round the Split."
            )
        self.families[entity] = entity.job = family = Family(entity, self)
        memory = entity.memory if entity.parts is None else entity.members[0].memory
        for link in links:  # noqa: B007
            piece = flow.new_entity()
            piece.parent = entity
            flow.pieces += 1
            made.append(piece)
            family.abroad[piece] = None
            family.ids.append(piece.id)
            piece.memory = None if memory is None else memory.copy()
            if self._parents is not None:
                self._parents[piece.id] = entity.id
        self.end_visit(entity, SPLIT)
        if self.tracer is not None:
            self.note("split", entity, tuple(family.ids))
        for count in range(len(made)):
            piece = made[count]
            self.begin_visit(piece, GENERATE)
            if self.port.on_ready is not None:
                self.port.on_ready(piece)
            self._router.divert(piece, links[count], True)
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
    look = Look("join", "Join")

    def check_in(self, network: Network) -> None:
        if not any(node.makes_pieces for node in network.before(self.name)):
            raise ModelError(
                f"{self.label} has no Split before it, so no pieces would come. To put different "
                "entities together, use Assemble or Batch."
            )

    def station(self, run: Run) -> Station:
        return JoinStation(self, run)


class JoinStation(Station):
    def wire(self) -> None:
        Station.wire(self)
        self.port.reserves = True

    def reserve(self, entity: Entity, link: Link) -> None:
        entity.booked = link  # It tells where the piece comes from, past any Paths.

    def receive(self, entity: Entity) -> bool:
        family: Family
        link: Link | None = entity.booked
        entity.booked = None
        if entity.parent is None:
            if entity.parts is not None and [each for each in entity.members if each.parent]:
                raise self._refusal(f"entity {entity.id} leads a batch. Put an Unbatch before it")
            self.port.make_ready(entity, self.clock.now)
            return True
        family = entity.parent.job
        if family.gathered and family.station is not self:
            other = family.station.node.label
            raise self._refusal(
                f"other pieces of entity {entity.parent.id} are in {other}. Use one"
            )
        family.station = self
        del family.abroad[entity]
        family.gathered.append(entity)
        if family.abroad:
            self.waits.begin(entity, self.number, self.number)
            return False
        self._reunite(family, self.number if link is None else link.sender.number)
        return True

    def _refusal(self, problem: str) -> ModelError:
        return ModelError(f"{self.node.label} at time {self.clock.now:g}: {problem}.")

    def _reunite(self, family: Family, awaited: int) -> None:
        piece: Entity
        parent = family.parent
        for piece in family.gathered:
            self.waits.end(piece, awaited)
            self.end_visit(piece)
        family.end(family.gathered[-1])
        for piece in family.gathered:
            if piece.grants is not None:
                holdings.pass_on(piece, parent)
            self.retire(piece, self.code)
        if self.tracer is not None:
            self.note("join", parent, tuple([piece.id for piece in family.gathered]))
        self.begin_visit(parent, RECEIVE)
        self.port.make_ready(parent, self.clock.now)

    def behaviour(self) -> Behaviour:
        """It is resumed with a family whose last missing piece has left the system elsewhere."""
        while True:
            family = yield self.actor.timers
            self._reunite(family, self.number)
            self.flow.hand_over(self.port, None, None)
