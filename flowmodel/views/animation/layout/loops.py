"""Which links of a model with loops are drawn against the flow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from flowmodel.views.animation.layout.arrangement import Graph, Link

#: For each component, every way out: itself, any Paths, and then the target.
Ways = Mapping[str, list[list[str]]]


def ways_back(graph: Graph) -> list[set[Link]]:
    """One or two choices. A link that runs back takes the Paths on its way with it."""
    ways: Ways = {name: [] for name, role in graph.roles.items() if role != "path"}
    for sender, receiver in graph.links:
        if sender in ways:
            ways[sender].append([sender, *_up_to_a_box(graph, receiver)])
    roots = [name for name in ways if not graph.inputs[name]]
    roots += [name for name in ways if graph.roles[name] == "door"]
    # Nothing leads to a closed loop, which is opened at its first component.
    while unreached := ways.keys() - _reached(ways, roots):
        roots.append(next(name for name in ways if name in unreached))
    deep, broad = (sorted(find(ways, roots)) for find in (_closing_a_trail, _returning_nearer))
    choices = [deep, broad][: 1 + (deep != broad)]
    return [{link for way in back for link in _turned(way)} for back in choices]


def _up_to_a_box(graph: Graph, name: str) -> list[str]:
    way = [name]
    while graph.roles[way[-1]] == "path":
        way.append(graph.outputs[way[-1]][0])
    return way


def _turned(way: list[str]) -> Iterator[Link]:
    """Paths that lead back to their own start set out forward, or no order would fit them."""
    return pairwise(way[way[0] == way[-1] and len(way) > 2 :])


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
            elif way[-1] in trail:
                yield way
            elif way[-1] not in seen:
                seen.add(way[-1])
                trail[way[-1]] = iter(ways[way[-1]])


def _returning_nearer(ways: Ways, roots: Sequence[str]) -> Iterator[list[str]]:
    """Breadth first, which sets the stations of a job shop side by side."""
    rank = _reached(ways, roots)
    reach = {name: _reached(ways, [name]) for name in ways}
    for sender, onward in ways.items():
        yield from (w for w in onward if rank[w[-1]] <= rank[sender] and sender in reach[w[-1]])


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
