"""What every component description has, and the ``>>`` that links them."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias, TypeVar

from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import needs, values
from flowmodel.inputs.looks import Look, Motion
from flowmodel.inputs.routes import RoundRobin, Route, check_route
from flowmodel.inputs.staff import Pool, Staffing
from flowmodel.inputs.stock import Stock

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run
    from flowmodel.engine.station import Station
    from flowmodel.inputs.floor import Way

Named = TypeVar("Named", bound="Node | Pool | Stock | Way")
Linkable: TypeAlias = "Node | Chain | Sequence[Linkable]"


class _Links:
    def __rshift__(self, other: Linkable) -> Chain:
        return _join(self, other)

    def __rrshift__(self, other: Linkable) -> Chain:
        return _join(other, self)


@dataclass(frozen=True, eq=False, repr=False)
class Node(values.Named, _Links):
    """An immutable description of a component. Each run makes a fresh Station from it."""

    name: str
    _: KW_ONLY
    at: str | tuple[float, float] | None = None
    on_enter: Callable[[Entity], object] | None = None
    on_leave: Callable[[Entity], object] | None = None

    #: The part that this kind of component plays in the network.
    role: ClassVar[Literal["source", "door", "stop", "path", "exit"]] = "stop"
    #: Whether entities that pass may come out as a batch.
    makes_batches: ClassVar[bool] = False
    #: Whether they may come out as pieces.
    makes_pieces = False
    #: Whether pieces that come in go on as their parent.
    joins_pieces = False
    #: Whether it takes entities across the floor, and so stands at no node.
    travels = False
    #: Whether entities only wait or ride in it, on their way to being served.
    is_line = False
    #: The Shop of which it is a part, if any.
    shop: ClassVar[Any] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        values.text(f"{type(self).__name__}: name", self.name)
        if not (self.at is None or isinstance(self.at, str)):
            values.point(f"{self.label}: at", self.at)
        for hook in ("on_enter", "on_leave"):
            if getattr(self, hook) is not None:
                values.function(f"{self.label}: {hook}", getattr(self, hook))
        self.check()

    def check(self) -> None:
        """Refuse bad arguments with a ModelError."""

    def station(self, run: Run) -> Station:
        raise NotImplementedError

    def _for_network(self) -> Node:
        return self

    @property
    def label(self) -> str:
        return f'{type(self).__name__} "{self.name}"'

    @property
    def point(self) -> tuple[float, float] | None:
        """Where it is in the diagram, if ``at`` gives that and not a node of the floor."""
        return None if isinstance(self.at, str) else self.at

    @property
    def side_links(self) -> Mapping[str, str | Node]:
        """Where entities go other than by the route, under the argument that says so."""
        return {}

    def check_in(self, network: Network) -> None:
        """Refuse what is wrong only with these components around it."""

    def adopts(self, network: Network) -> dict[str, Node]:
        """The components that it changes by being linked to them."""
        return {}

    def is_watched(self, network: Network) -> bool:
        """Whether it matters which of its servers does what, although they are all alike."""
        return False

    @property
    def waits_while_holding(self) -> bool:
        """Whether its entities may keep one thing while they wait for another, a place aside."""
        return bool(self.kept_pools or self.joins_pieces or self.travels)

    @property
    def may_take_no_time(self) -> bool:
        return self.activity == "work"

    @property
    def most_at_start(self) -> float:
        """How many can be in it when a run starts."""
        takes_time = self.role == "stop" and not (self.travels or self.makes_pieces)
        if not (takes_time or self.role == "door") or self.joins_pieces or self.places == 0:
            return 0
        return self.places or math.inf

    @property
    def all_needs(self) -> Sequence[Any]:
        """Each of its arguments that names pools or stocks, in the form of a ``needs``."""
        return ()

    @property
    def shared_things(self) -> Sequence[Pool | Stock]:
        return shared_in(self.all_needs)

    @property
    def pools(self) -> Sequence[Pool]:
        return tuple(thing for thing in self.shared_things if isinstance(thing, Pool))

    @property
    def kept_pools(self) -> Sequence[Pool]:
        """Those whose members entities still hold when they leave it."""
        return ()

    def gives_back(self, pool: Pool) -> bool:
        """Whether entities that hold members of a pool leave them here."""
        return False

    @property
    def is_always_open(self) -> bool:
        return self.places is None

    @property
    def most_ready(self) -> float:
        """How many entities can be ready in it at once, and wait."""
        if self.motion is not None:
            return int(self.role != "path")
        return self.places or self.most_servers or math.inf

    @property
    def blocks(self) -> int:
        """How many blocks a route's shares may vary over."""
        return 0

    @property
    def endless(self) -> bool:
        return False

    def expected_entities(self, until: float) -> float:
        """About how many it creates before ``until``, as far as its description shows."""
        return 0

    @property
    def look(self) -> Look:
        return Look("custom" if self.role == "stop" else self.role, kind_name(self))

    @property
    def motion(self) -> Motion | None:
        return None

    @property
    def activity(self) -> Literal["work", "travel"]:
        """What an entity does here while it does not wait."""
        return "travel" if getattr(self, "transit", 0) or self.motion else "work"

    def team_size(self, pool: Pool) -> int:
        """How many members of one of its pools a job takes, or 1 if that varies."""
        needs = getattr(self, "needs", None)
        number = needs.get(pool, 1) if isinstance(needs, Mapping) else 1
        return int(number) if values.is_number(number) else 1

    @property
    def places(self) -> int | None:
        """How many entities it can hold, if it is a store with a limit."""
        capacity = getattr(self, "capacity", None)
        return None if capacity is None else int(capacity)

    @property
    def shifts(self) -> Staffing | None:
        """How many servers are on duty when, if it has a limited number."""
        return None

    @property
    def most_servers(self) -> int | None:
        return self.shifts.highest_number if self.shifts else None

    @property
    def cost_rate(self) -> float | None:
        """What a server costs for each unit of time on duty."""
        return None

    def changed(self, **changes: Any) -> Self:
        return changed(self, changes)


def shared_in(all_needs: Sequence[Any]) -> Sequence[Pool | Stock]:
    """The pools and stocks that some ``needs`` name."""
    found = (source for key in needs.keys(*all_needs) for source in needs.sources(key))
    return tuple(dict.fromkeys(found))


def for_network(item: Any) -> Any:
    """What the engine reads in place of a description, which ``as_given`` turns back."""
    return item._for_network() if isinstance(item, Node) else item


def as_given(item: Any) -> Any:
    return getattr(item, "given", item)


def kind_name(item: object) -> str:
    return type(as_given(item)).__name__.removeprefix("Shop")


def changed(original: Named, changes: Mapping[str, Any]) -> Named:
    """A checked copy of a component or pool, with other arguments."""
    known = dict.fromkeys([*(field.name for field in fields(original)), *vars(original)])
    del known["name"]
    for name in changes:
        if name not in known:
            raise ModelError(f'{original.label}: cannot change "{name}". Change {listed(known)}.')
    # A user's own component may have a with_fields of its own.
    return copy.copy(values.Described.with_fields(original, **changes))


@dataclass(frozen=True, eq=False, repr=False)
class Sender(Node):
    """A component that may have several links out."""

    _: KW_ONLY
    route: Route = RoundRobin()  # noqa: RUF009 (a route is immutable)

    def check(self) -> None:
        check_route(f"{self.label}: route", self.route)


@dataclass(frozen=True, eq=False, repr=False)
class Puller(Sender):
    """A component whose places may be limited, so that it pulls."""

    _: KW_ONLY
    pull: Literal["oldest", "first"] = "oldest"

    def check(self) -> None:
        super().check()
        values.one_of(f"{self.label}: pull", self.pull, "oldest", "first")


@dataclass(frozen=True, eq=False, repr=False)
class Chain(_Links):
    """Components and links, with the ends to which ``>>`` attaches."""

    #: Nodes, links and shorter chains. Holding those whole keeps each ``>>`` cheap.
    parts: tuple[Node | tuple[Node, Node] | Chain, ...]
    starts: tuple[Node, ...]
    ends: tuple[Node, ...]

    def _written(self) -> Iterator[Node | tuple[Node, Node]]:
        pending, seen = list(self.parts[::-1]), set[Chain]()
        while pending:
            part = pending.pop()
            if not isinstance(part, Chain):
                yield part
            elif part not in seen:
                seen.add(part)
                pending += part.parts[::-1]

    @property
    def nodes(self) -> tuple[Node, ...]:
        """In the order written."""
        return tuple(part for part in self._written() if isinstance(part, Node))

    @property
    def links(self) -> tuple[tuple[Node, Node], ...]:
        return tuple(part for part in self._written() if isinstance(part, tuple))

    def __repr__(self) -> str:
        return f"<Chain of {listed(dict.fromkeys(node.name for node in self.nodes))}>"


def branches(part: object) -> list[Chain]:
    if isinstance(part, Chain):
        return [part]
    if isinstance(part, Node):
        return [Chain((part,), (part,), (part,))]
    if isinstance(part, list | tuple) and part:
        return [branch for item in part for branch in branches(item)]
    expected = "a component, a chain, or a list of those that is not empty"
    raise values.refusal("Each part of a model", expected, part)


def _join(left: object, right: object) -> Chain:
    before, after = branches(left), branches(right)
    ends = [end for branch in before for end in branch.ends]
    # If only Exits are left, keep the link so that the model can refuse it by name.
    ends = [end for end in ends if end.role != "exit"] or ends
    parts: list[tuple[Node, Node] | Chain] = [*before]
    for branch in after:
        parts += [*((end, start) for start in branch.starts for end in ends), branch]
    return Chain(
        tuple(parts),
        tuple(start for branch in before for start in branch.starts),
        tuple(end for branch in after for end in branch.ends),
    )
