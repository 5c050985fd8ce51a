"""At which node each component stands, and whether every trip between them can be made."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from flowmodel.engine.node import Node
from flowmodel.errors import ModelError
from flowmodel.inputs.floor import Floor
from flowmodel.inputs.staff import Pool

if TYPE_CHECKING:
    from flowmodel.engine.network import Network


def place(network: Network) -> dict[str, str]:
    """The node of each component that has one."""
    floor, components = network.floor, network.components.values()
    fleets = [pool for pool in network.pools.values() if pool.speed is not None]
    stands = {node.name: node.at for node in components if isinstance(node.at, str)}
    if floor is None:
        placed = [node for node in components if node.travels or node.name in stands]
        for item in list[Node | Pool]([*placed, *fleets]):
            raise ModelError(
                f"{item.label} needs a floor to stand or move on. Give the Model floor=Floor(...)"
                + (", or give at= a point (x, y) in the diagram." if item.name in stands else ".")
            )
        return {}
    for name, at in stands.items():
        floor.check_node(f"{network[name].label}: at", at)
    for pool in fleets:
        floor.check_node(f"{pool.label}: home", pool.home)
    _spread(network, stands)
    for node in components:
        if node.name not in stands and (why := _why_placed(network, node)):
            raise ModelError(
                f"{node.label} stands at no node, but {why}. Give it or a neighbour at=, such as "
                f'at="{floor.names[0]}".'
            )
    for node in components:
        if node.travels:
            _check_trips(floor, node.label, *_ends(network, stands, node))
    for pool in fleets:
        _check_fleet(network, floor, stands, pool)
    return stands


def _spread(network: Network, stands: dict[str, str]) -> None:
    """Stand each component that has no ``at`` with its neighbours."""

    def is_fixed(node: Node) -> bool:
        # A shared Exit or a Conveyor joins places that are apart, so those come second.
        return node.role in ("stop", "door") and node.motion is None

    for included in (is_fixed, lambda node: True):
        for region, found in list(_regions(network, stands, included)):
            if len(found) > 1:
                for node in (n for n in region if is_fixed(n) or _why_placed(network, n)):
                    (one, first), (other, second) = list(found.items())[:2]
                    raise ModelError(
                        f'{node.label} could stand at "{one}", with "{first}", or at "{other}", '
                        f'with "{second}". Say which with at=, or put a Move between them.'
                    )
            if found:
                stands |= {node.name: next(iter(found)) for node in region}


def _regions(
    network: Network, stands: dict[str, str], included: Callable[[Node], bool]
) -> Iterator[tuple[list[Node], dict[str, str]]]:
    """Linked components that have no node, and their neighbours' nodes, each with a neighbour."""
    unplaced = {
        name: node
        for name, node in network.components.items()
        if name not in stands and not node.travels and included(node)
    }
    for name in list(unplaced):
        region, found = [unplaced.pop(name)] if name in unplaced else [], dict[str, str]()
        for node in region:
            for neighbour in _neighbours(network, node.name):
                if neighbour in stands:
                    found.setdefault(stands[neighbour], neighbour)
                elif neighbour in unplaced:
                    region.append(unplaced.pop(neighbour))
        yield region, found


def _neighbours(network: Network, name: str) -> list[str]:
    return [*network.inputs[name], *network.outputs[name], *network.sides[name].values()]


def _why_placed(network: Network, node: Node) -> str | None:
    """Why a component must have a node, if it must."""
    if node.travels:
        return None
    for neighbour in map(network.components.__getitem__, _neighbours(network, node.name)):
        if neighbour.travels:
            return f"{neighbour.label} starts or ends there"
    for pool in node.pools:
        if pool.speed is not None and not node.gives_back(pool):
            return f"{pool.label} has to come to it"
    return None


def _ends(network: Network, stands: dict[str, str], move: Node) -> tuple[list[str], list[str]]:
    """The nodes at which a Move picks up, and those at which it sets down."""
    before, after = (network.holders(to[move.name], to) for to in (network.inputs, network.outputs))
    for node in map(network.components.__getitem__, [*before, *after]):
        if node.travels or (node.role == "path" and node.name in before):
            raise ModelError(
                f"{move.label} is linked straight to {node.label}, so entities have nowhere to "
                "stand between the two. Put a Queue there."
            )
    return [stands[name] for name in before], [stands[name] for name in after]


def escorts(network: Network, move: Node) -> list[Pool]:
    """The pools that move, and of which an entity may hold members when it comes to a Move."""
    found = []
    for pool in dict.fromkeys(pool for pool in network.kept_pools if pool.speed is not None):
        pending, seen = [move.name], set[str]()
        while pending and pool not in network.components[pending[-1]].kept_pools:
            before = set(network.inputs[pending.pop()]) - seen
            seen |= before
            pending += [name for name in before if not network.components[name].gives_back(pool)]
        found += [pool] * bool(pending)
    return found


def _check_fleet(network: Network, floor: Floor, stands: dict[str, str], pool: Pool) -> None:
    """From wherever a member may be left, it must reach wherever it may be called."""
    assert pool.home is not None
    called, left = [pool.home] * pool.go_home, [pool.home]
    for node in network.components.values():
        needed = pool in node.pools and not node.gives_back(pool)
        if needed or (node.travels and pool in escorts(network, node)):
            here = [] if node.travels else [stands[node.name]]
            starts, ends = _ends(network, stands, node) if node.travels else (here, here)
            called += starts
            left += ends + starts * pool.may_be_called_off
    _check_trips(floor, pool.label, left, called)


def _check_trips(floor: Floor, who: str, starts: Iterable[str], ends: Iterable[str]) -> None:
    numbers = {start: floor.numbers[start] for start in starts}
    for end in dict.fromkeys(ends):
        distances = floor.courses.distances_to(floor.numbers[end])
        for start, number in numbers.items():
            if distances[number] == math.inf:
                raise floor.no_route(who, start, end)
