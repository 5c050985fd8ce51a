"""Which links of a model with loops are drawn against the flow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise

from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.views.animation.layout.plan import Link

#: For each component, every way out: itself, any Paths, and then the target.
Ways = Mapping[str, list[list[str]]]

#: Past this, Graphviz may take minutes.
_MOST_SPAN = 6_000


def ways_back(network: Network) -> list[set[Link]]:
    """One or two choices. A link that runs back takes the Paths on its way with it."""
    nodes = network.components
    ways: Ways = {name: [] for name, node in nodes.items() if node.role != "path"}
    for sender, receiver in network.links:
        if sender in ways:
            ways[sender].append([sender, *network.way(receiver)])
    roots = [name for name in ways if not network.inputs[name]]
    roots += [name for name in ways if nodes[name].role == "door"]
    deep, broad = (sorted(find(ways, roots)) for find in (_closing_a_trail, _returning_nearer))
    choices = [
        back for back in [deep, broad][: 1 + (deep != broad)] if _span(ways, back) <= _MOST_SPAN
    ]
    if not choices:
        raise ModelError(
            f"The model's {len(network.links):,} links are too tangled to lay out. Give each "
            "component at=(x, y), or draw a smaller model."
        )
    return [{link for way in back for link in pairwise(way)} for back in choices]


def _span(ways: Ways, back: list[list[str]]) -> int:
    """About how many layers the links cross in all, which is what a layout's time depends on."""
    before: dict[str, list[str]] = {name: [] for name in ways}
    turned = set(map(tuple, back))
    for way in (way for onward in ways.values() for way in onward if way[0] != way[-1]):
        earlier, *_, later = way[::-1] if tuple(way) in turned else way
        before[later].append(earlier)
    layers: dict[str, int] = {}
    for name in TopologicalSorter(before).static_order():
        layers[name] = max((layers[other] + 1 for other in before[name]), default=0)
    return sum(layers[name] - layers[other] for name in ways for other in before[name])


def _closing_a_trail(ways: Ways, roots: Sequence[str]) -> Iterator[list[str]]:
    """Depth first, which keeps a line with rework in one row."""
    seen: set[str] = set()
    for root in roots:
        trail = {} if root in seen else {root: iter(ways[root])}
        seen.add(root)
        while trail:
            way = next(trail[next(reversed(trail))], None)
            if way is None:
                trail.popitem()
            elif way[-1] in trail and way[-1] != way[0]:
                yield way
            elif way[-1] not in seen:
                seen.add(way[-1])
                trail[way[-1]] = iter(ways[way[-1]])


def _returning_nearer(ways: Ways, roots: Sequence[str]) -> Iterator[list[str]]:
    """Breadth first, which sets the stations of a job shop side by side."""
    rank = _reached(ways, roots)
    reach = {name: _reached(ways, [name]) for name in ways}
    for sender, onward in ways.items():
        yield from (w for w in onward if rank[w[-1]] < rank[sender] and sender in reach[w[-1]])


def _reached(ways: Ways, starts: Sequence[str]) -> dict[str, int]:
    """Each component that can be reached, numbered from the nearest."""
    order = list(dict.fromkeys(starts))
    numbers = {name: number for number, name in enumerate(order)}
    for name in order:
        for *_, target in ways[name]:
            if target not in numbers:
                numbers[target] = len(order)
                order.append(target)
    return numbers
