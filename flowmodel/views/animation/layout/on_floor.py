"""The layout of a model on a floor. A Move has no place in it, since its links end at nodes."""

from __future__ import annotations

from collections.abc import Mapping

from flowmodel.engine.network import Network
from flowmodel.views.animation.drawing.geometry import Line, Rect, leaving
from flowmodel.views.animation.layout.arrangement import Arrangement
from flowmodel.views.animation.layout.beside_nodes import beside_nodes
from flowmodel.views.animation.layout.link_lines import rects_of, routed


def floor_points(network: Network) -> dict[str, complex]:
    """Each node, in the floor's own unit but with y downward. Empty if nothing stands on one."""
    if network.floor is None or not network.stands:
        return {}
    return {name: complex(x, -y) for name, (x, y) in network.floor.points.items()}


def _picture_corners(network: Network) -> Line:
    """Two opposite corners of the floor's plan, in the terms of ``floor_points``, if it has one."""
    if network.floor is None or (backdrop := network.floor.backdrop()) is None:
        return []
    left, right, bottom, top = backdrop[1]
    return [complex(left, -top), complex(right, -bottom)]


def floor_lines(network: Network) -> list[Line]:
    """The ways or, with none, the straight lines that the Moves take."""
    points, stands = floor_points(network), network.stands
    pairs = [(way.a, way.b) for way in network.floor.ways] if network.floor else []
    moves = [name for name, node in network.components.items() if node.travels and not pairs]
    trips = ((a, b) for name in moves for a in network.inputs[name] for b in network.outputs[name])
    pairs += dict.fromkeys((stands[a], stands[b]) for a, b in trips if a in stands and b in stands)
    return [[points[a], points[b]] for a, b in pairs]


def on_floor(network: Network, sizes: Mapping[str, complex], screen: complex) -> Arrangement:
    points, nodes = floor_points(network), _nodes(network)
    groups: dict[str, dict[str, complex]] = {}
    for name, node in network.components.items():
        if not node.travels:
            groups.setdefault(nodes[name], {})[name] = sizes[name]
    extent = Rect.around([*points.values(), *_picture_corners(network)])
    scale, rooms = beside_nodes(points, floor_lines(network), groups, extent, screen)
    centres = {
        n: room.rect.centre + at for room in rooms.values() for n, at in room.offsets.items()
    }
    direct = [link for link in network.links if all(end in centres for end in link)]
    routes = routed(rects_of(network, sizes, centres), direct, {})
    for link in network.links:
        if link not in routes:
            (name,) = (end for end in link if end in centres)
            way_out = [centres[name], points[nodes[name]] * scale]
            way_out = leaving(way_out, Rect(centres[name], sizes[name]))
            routes[link] = way_out if name == link[0] else way_out[::-1]
    return Arrangement(
        centres, routes, {}, scale, {node: room.rect for node, room in rooms.items()}
    )


def _nodes(network: Network) -> dict[str, str]:
    """A component that stands at no node is drawn with its nearest neighbour that does."""
    nodes, order = dict(network.stands), list(network.stands)
    for name in order:
        for other in (*network.inputs[name], *network.outputs[name]):
            if other not in nodes:
                nodes[other] = nodes[name]
                order.append(other)
    return {name: nodes.get(name, nodes[order[0]]) for name in network.components}
