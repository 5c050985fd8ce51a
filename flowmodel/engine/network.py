"""The components, links, groups and timescale of a model, checked as a whole."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from flowmodel import limits
from flowmodel.engine.floor.placement import place
from flowmodel.engine.node import Node, Sender, as_given, for_network, shared_in
from flowmodel.engine.start import check_start
from flowmodel.errors import ModelError, UnknownName, listed
from flowmodel.inputs import values
from flowmodel.inputs.floor import Floor, Way
from flowmodel.inputs.needs import Same, keys, swapped
from flowmodel.inputs.present import Present, as_present
from flowmodel.inputs.resolving import resolved
from flowmodel.inputs.routes import Fork
from flowmodel.inputs.sheet_time import agreed_timescale
from flowmodel.inputs.staff import Pool
from flowmodel.inputs.stock import Stock
from flowmodel.timescale import Timescale

SYSTEM = "system"
_INITIAL = '{"ward": 20}'


class Network:
    """Everything is by name, and in the order first written."""

    def __init__(
        self,
        nodes: Iterable[Node],
        written: Iterable[tuple[str, str]],
        timescale: Timescale,
        groups: object,
        floor: Floor | None = None,
        state: Mapping[Any, Any] | None = None,
        initial: object = None,
        due: str | None = None,
    ) -> None:
        if not (floor is None or isinstance(floor, Floor)):
            raise values.refusal("Model: floor", "a Floor(...)", floor)
        if due is not None:
            values.text("Model: due", due)
        self.floor, self.state, self.due = floor, dict(state or {}), due
        #: Everything that has a name, as the user wrote it.
        self.given: dict[str, Any] = {}
        for item in list[Node | Way]([*nodes, *(floor.ways if floor else ())]):
            self._add(item)
        self._initial = _checked_initial(initial)
        for present in self._initial.values():
            for pool in shared_in([present.holding]):
                self._add(pool)
        self._timescale = timescale
        written_items = tuple(map(for_network, self.given.values()))
        self.timescale = agreed_timescale(timescale, (*written_items, *self._initial.values()))
        items, starting = resolved((written_items, self._initial), self.timescale, due)
        # From here on all times are plain numbers.
        self.components = {n.name: n for n in items if isinstance(n, Node)}
        self.pools = {pool.name: pool for pool in items if isinstance(pool, Pool)}
        self.stocks = {stock.name: stock for stock in items if isinstance(stock, Stock)}
        self._all_ways = {way.name: way for way in items if isinstance(way, Way)}
        self.initial = _checked_initial(starting)
        for name in self.initial:
            if name not in self.components:
                expected = f"one of {listed(self.components, 30)}"
                raise values.refusal("Model: each key of initial", expected, name)
        #: The floor's ways that have a capacity, and so have figures.
        self.ways = {name: way for name, way in self._all_ways.items() if way.capacity}
        if len(self.components) > limits.COMPONENTS:
            raise ModelError(
                f"The model has {len(self.components):,} components, and the limit is "
                f"{limits.COMPONENTS:,}. Use servers= in place of identical stations."
            )
        self.written = tuple(dict.fromkeys(written))
        #: The links that each component's route chooses among.
        self.outputs: dict[str, list[str]] = {name: [] for name in self.components}
        for sender, receiver in self.written:
            self.outputs[sender].append(receiver)
        #: The other links, by sender and then by the argument that names them.
        self.sides = {name: self._set_aside(node) for name, node in self.components.items()}
        sides = ((name, to) for name, links in self.sides.items() for to in links.values())
        self.links = tuple(dict.fromkeys([*self.written, *sides]))
        self.inputs: dict[str, list[str]] = {name: [] for name in self.components}
        for sender, receiver in self.links:
            self.inputs[receiver].append(sender)

        for node in list(self.components.values()):
            self.components |= node.adopts(self)
        shops = (node.shop.stations for node in self.components.values() if node.shop)
        #: The stations of each Shop.
        self.shops: tuple[tuple[str, ...], ...] = tuple(dict.fromkeys(shops))

        self.kept_pools = [pool for node in self.components.values() for pool in node.kept_pools]
        for node in self.components.values():
            self._check_links(node)
        self._check_connected()
        for node in self.components.values():
            if isinstance(node, Sender):
                node.route.check_fork(self.fork(node.name))
        for node in self.components.values():
            node.check_in(self)
        self.has_pieces = any(node.makes_pieces for node in self.components.values())
        wanted = (key for node in self.components.values() for key in keys(*node.all_needs))
        #: The pools of which somebody asks for the same member again.
        self.remembered = {key.pool.name for key in wanted if isinstance(key, Same)}
        self.has_batches = any(node.makes_batches for node in self.components.values())
        #: What those who are in each component at the start hold.
        self.held_at_start = check_start(self)
        self.watched = {n.name for n in self.components.values() if n.is_watched(self)}
        self.names = (*self.components, *self.pools, *self.stocks, *self.ways)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        #: The floor's node at which each component stands, if it has one.
        self.stands = place(self)
        no_groups = groups is None or (isinstance(groups, Sized) and not len(groups))
        self.groups = {} if no_groups else self._checked_groups(groups)

    def replaced(self, old: Any, new: Any) -> Network:
        """A copy with ``new`` in place of a component, pool, stock or way of ``given``."""
        nodes = tuple(new if n is old else n for n in self.given.values() if isinstance(n, Node))
        floor, initial = self.floor, self._initial
        if isinstance(old, Pool | Stock):
            nodes, initial = swapped((tuple(map(for_network, nodes)), initial), old, new)
            nodes = tuple(map(as_given, nodes))
        elif floor is not None and isinstance(old, Way):
            floor = floor.with_way(old, new)
        return Network(
            nodes, self.written, self._timescale, self.groups, floor, self.state, initial, self.due
        )

    def __contains__(self, name: object) -> bool:
        return name in self.given

    def __getitem__(self, name: str) -> Any:
        """The component, pool, stock or way of this name."""
        if name not in self:
            raise UnknownName(name, [*self.components, *self.pools, *self.stocks, *self._all_ways])
        found = self.components.get(name) or self.pools.get(name) or self.stocks.get(name)
        return found or self._all_ways[name]

    def check_measured(self, name: str) -> None:
        if name in self._all_ways and name not in self.ways:
            raise ModelError(
                f"{self[name].label} has no capacity, so it has no figures. Give it one, or count "
                "its trips with result.traffic()."
            )

    def _checked_groups(self, groups: object) -> dict[str, tuple[str, ...]]:
        checked = {}
        example = '{"security": ["line", "scanner"]}'
        for name, members in values.mapping("Model: groups", groups, example).items():
            values.text("Model: a group's name", name)
            if name == SYSTEM or name in self:
                raise ModelError(f'Group "{name}": the name is repeated. Give it a unique name.')
            checked[name] = values.sequence(f'Group "{name}"', members)
            for member in checked[name]:
                if not isinstance(member, str) or member not in self.components:
                    expected = f"one of {listed(self.components)}"
                    raise values.refusal(f'Group "{name}": each member', expected, member)
        return checked

    def _add(self, item: Node | Pool | Stock | Way) -> None:
        if item.name == SYSTEM:
            raise ModelError(f"{item.label}: that name stands for the whole model. Use another.")
        earlier = self.given.get(item.name)
        if earlier is item:
            return
        if earlier is not None:
            raise ModelError(
                f"{item.label}: the name is repeated; {earlier.label} has it already. Give each "
                "a unique name or, if they are one, keep it in a variable and use that twice."
            )
        self.given[item.name] = item
        others: Iterable[Any] = shared_in(item.all_needs) if isinstance(item, Pool) else ()
        if isinstance(item, Node):
            node = for_network(item)
            others = *node.shared_things, *node.side_links.values()
        for other in others:
            if not isinstance(other, str):
                self._add(other)

    def way(self, name: str) -> list[str]:
        """The components from ``name`` on, up to the first that holds a place (rule 3)."""
        passed = {name: None}
        while len(self.outputs[name]) == 1 and (
            self.components[name].role == "path" or self.components[name].places == 0
        ):
            name = self.outputs[name][0]
            if name in passed:
                break
            passed[name] = None
        return list(passed)

    @cached_property
    def all_ways_on(self) -> list[tuple[str, str, list[str], int, int]]:
        """Each link's sender, side argument or "", way to its target, and rank as an input, and
        the position in that way of the first component that holds anybody."""
        ranks, found = {pair: n for n, pair in enumerate(self.links)}, []
        for name, node in self.components.items():
            lead_in = self.lead_in(name)
            ways = [("", [*lead_in, *self.way(to)]) for to in self.outputs[lead_in[-1]]]
            ways += [(side, [name, *self.way(to)]) for side, to in self.sides[name].items()]
            for side, way in ways if node.places != 0 else ():
                held = next(n for n, to in enumerate(way) if n and self.components[to].places != 0)
                found.append((name, side, way, ranks[way[-2], way[-1]], held))
        return found

    @cached_property
    def depths(self) -> dict[str, int]:
        """Numbers the components that may take no time: loops aside, each after those before it."""
        order, seen, stack = [], set(), [("", iter(self.components))]
        while stack:
            if name := next((each for each in stack[-1][1] if each not in seen), None):
                seen.add(name)
                stack.append((name, iter(self.inputs[name])))
            else:
                order.append(stack.pop()[0])
        nodes = map(self.components.__getitem__, order[:-1])
        return {node.name: n for n, node in enumerate(nodes, 1) if node.may_take_no_time}

    @cached_property
    def may_deadlock(self) -> bool:
        """False if nothing goes round a loop, and nothing is kept while more is awaited."""
        try:
            TopologicalSorter(self.inputs).prepare()
        except CycleError:
            return True
        return any(node.waits_while_holding for node in self.components.values())

    def lead_in(self, name: str) -> list[str]:
        """From ``name`` to the component whose links and route it uses.

        That is itself, unless its one link leads to a Queue that holds nobody and has several.
        """
        way = self.way(self.outputs[name][0]) if len(self.outputs[name]) == 1 else []
        if way and all(self.components[each].places == 0 for each in way):
            return [name, *way]
        return [name]

    def holders(self, names: Iterable[str], links: Mapping[str, list[str]]) -> list[str]:
        """These components, with those that the links lead to for a Queue that holds nobody."""
        found = list(names)
        for each in found:
            if self.components[each].places == 0:
                found += [further for further in links[each] if further not in found]
        return [each for each in found if self.components[each].places != 0]

    def before(self, name: str) -> Iterator[Node]:
        """The components from which an entity can come to this one, nearest first."""
        pending, seen = deque([name]), {name}
        while pending:
            for sender in self.inputs[pending.popleft()]:
                if sender not in seen:
                    seen.add(sender)
                    pending.append(sender)
                    yield self.components[sender]

    def fork(self, name: str) -> Fork:
        node = self.components[name]
        links = tuple([(to, self.way(to)[-1]) for to in self.outputs[name]])
        return Fork(f"{node.label}: route", links, self.components, node.blocks)

    @cached_property
    def forks(self) -> dict[str, Fork]:
        """For each component, the fork at which its entities choose a link."""
        return {name: self.fork(self.lead_in(name)[-1]) for name in self.components}

    @cached_property
    def routes(self) -> dict[str, Any]:
        """And the route by which they choose."""
        choosers = {name: self.components[self.lead_in(name)[-1]] for name in self.components}
        return {name: getattr(node, "route", None) for name, node in choosers.items()}

    def _set_aside(self, node: Node) -> dict[str, str]:
        sides = {}
        for argument, to in node.side_links.items():
            name = to if isinstance(to, str) else to.name
            if name not in self.components:
                raise ModelError(
                    f'{node.label}: {argument} names "{name}", which is not in the model. Pass '
                    f"the component itself, or name one of {listed(self.components)}."
                )
            fork = self.fork(node.name)
            where = f"{node.label}: {argument}"
            sides[argument] = fork.links[fork.index(name, where)][0] if fork.named(name) else name
        outputs = self.outputs[node.name]
        outputs[:] = [to for to in outputs if to not in sides.values()] or outputs
        return sides

    def _check_links(self, node: Node) -> None:
        inputs, outputs = self.inputs[node.name], self.outputs[node.name]
        if node.role == "source" and inputs:
            raise ModelError(
                f"{node.label} creates entities and takes none in, but {listed(inputs)} links "
                "into it. Link to the component after it instead."
            )
        if node.role == "exit" and outputs:
            raise ModelError(
                f"{node.label} ends an entity's stay, but it links out to {listed(outputs)}. "
                "Remove that link."
            )
        if node.role != "exit" and not outputs:
            raise ModelError(
                f"{node.label} is a dead end: it has no link out. Link it with >> to the next "
                "component, or to an Exit."
            )
        for kind, names in (("input", inputs), ("output", outputs)):
            if node.role == "path" and len(names) > 1:
                raise ModelError(
                    f"{node.label} can have one {kind}, but it has {len(names)}: {listed(names)}. "
                    "Give each its own Path, or join them in a Queue."
                )

    def _check_connected(self) -> None:
        if not self.components:
            raise ModelError(
                "The model is empty. Give it a chain: Arrivals(...) >> ... >> Exit(...)."
            )
        onward = {name: [*to, *self.sides[name].values()] for name, to in self.outputs.items()}
        for node in self._out_of_reach(("source", "door"), onward, self.initial):
            raise ModelError(
                f"{node.label} is unreachable: no Arrivals or Entry leads to it. Link one to it "
                "with >>, start entities there with initial=, or remove it."
            )
        # Those who are there from the start may go round for ever, as long as no more come in.
        from_outside = set(self.components) - {
            node.name for node in self._out_of_reach(("source", "door"), onward)
        }
        self.circling = self._out_of_reach(("exit",), self.inputs)
        for node in reversed([node for node in self.circling if node.name in from_outside]):
            raise ModelError(
                f"{node.label} is in a dead end: a loop from which no Exit can be reached. Link "
                "it to an Exit; for a closed loop, give that link a share of 0."
            )

    def _out_of_reach(
        self, roles: Sequence[str], links: Mapping[str, list[str]], also: Iterable[str] = ()
    ) -> list[Node]:
        pending = [*also, *(name for name, node in self.components.items() if node.role in roles)]
        reached = set(pending)
        while pending:
            found = set(links[pending.pop()]) - reached
            reached |= found
            pending += found
        return [node for name, node in self.components.items() if name not in reached]


def _checked_initial(initial: object) -> dict[str, Present]:
    given = {} if values.is_empty(initial) else values.mapping("Model: initial", initial, _INITIAL)
    return {n: as_present(f"Model: initial for {listed([n])}", p) for n, p in given.items()}
