"""The layout of a model on a floor. A Move has no place in it, since its links end at nodes."""

from __future__ import annotations

from collections.abc import Mapping

from flowmodel.engine.network import Network
from flowmodel.views.animation.layout.beside_nodes import beside_nodes
from flowmodel.views.animation.layout.geometry import Line, Rect
from flowmodel.views.animation.layout.plan import Link, Plan
from flowmodel.views.animation.layout.routing import rects_of, routed


def floor_points(network: Network) -> dict[str, complex]:
    """Each node, in the floor's own unit but with y downward. Empty if nothing stands on one."""
    if network.floor is None or not network.stands:
        return {}
    return {name: complex(x, -y) for name, (x, y) in network.floor.points.items()}


def floor_lines(network: Network) -> list[Line]:
    """The ways or, with none, the straight lines that the Moves take."""
    points, stands = floor_points(network), network.stands
    pairs = [(way.a, way.b) for way in network.floor.ways] if network.floor else []
    moves = [name for name, node in network.components.items() if node.travels and not pairs]
    trips = ((a, b) for name in moves for a in network.inputs[name] for b in network.outputs[name])
    pairs += dict.fromkeys((stands[a], stands[b]) for a, b in trips if a in stands and b in stands)
    return [[points[a], points[b]] for a, b in pairs]


def on_floor(network: Network, sizes: Mapping[str, complex]) -> Plan:
    points, nodes = floor_points(network), _nodes(network)
    groups: dict[str, dict[str, complex]] = {}
    for name, node in network.components.items():
        if not node.travels:
            groups.setdefault(nodes[name], {})[name] = sizes[name]
    scale, centres = beside_nodes(points, floor_lines(network), groups)

    def ends(link: Link) -> Link:
        """A name that no component can have stands for a node."""
        sender, receiver = link
        at = f"\0{nodes[sender if sender in centres else receiver]}"
        return sender if sender in centres else at, receiver if receiver in centres else at

    rects = rects_of(network, sizes, centres)
    rects |= {f"\0{node}": Rect(points[node] * scale, 0) for node in nodes.values()}
    routes = routed(rects, dict.fromkeys(map(ends, network.links)), {})
    return Plan(centres, {link: routes[ends(link)] for link in network.links}, floor_scale=scale)


def _nodes(network: Network) -> dict[str, str]:
    """A component that stands at no node is drawn with its nearest neighbour that does."""
    nodes, order = dict(network.stands), list(network.stands)
    for name in order:
        for other in (*network.inputs[name], *network.outputs[name]):
            if other not in nodes:
                nodes[other] = nodes[name]
                order.append(other)
    return {name: nodes.get(name, nodes[order[0]]) for name in network.components}
