"""The automatic layout: layers in the direction of flow, by Graphviz's dot."""

from __future__ import annotations

from collections.abc import Mapping

import pygraphviz

from flowmodel.engine.network import Network
from flowmodel.views.animation.layout.geometry import curve, length
from flowmodel.views.animation.layout.loops import ways_back
from flowmodel.views.animation.layout.plan import Link, Plan

_POINTS_PER_INCH = 72


def layered(network: Network, sizes: Mapping[str, complex], downward: bool) -> Plan:
    """Of the ways to turn loops back, the one that gives the shortest links."""
    plans = [_dot(network, sizes, downward, backward) for backward in ways_back(network)]
    return min(plans, key=lambda plan: sum(map(length, plan.routes.values())))


def _dot(
    network: Network, sizes: Mapping[str, complex], downward: bool, backward: set[Link]
) -> Plan:
    """Graphviz sees only numbers and sizes, so no name can upset it."""
    graph = pygraphviz.AGraph(directed=True, strict=False, rankdir="TB" if downward else "LR")
    graph.graph_attr.update(ranksep=0.5 if downward else 0.62, nodesep=0.3, nslimit=5, mclimit=2)
    graph.node_attr.update(shape="box", label="", fixedsize="true")
    graph.edge_attr.update(dir="none")
    numbers = {name: number for number, name in enumerate(network.components)}
    for name, number in numbers.items():
        inches = sizes[name] / _POINTS_PER_INCH
        graph.add_node(number, width=f"{inches.real:.3f}", height=f"{inches.imag:.3f}")

    edges = {}
    for key, link in enumerate(network.links):
        tail, head = link[::-1] if link in backward else link
        # The main line is kept straightest, and a Path is crossed from side to side.
        options = {"weight": "1" if link in backward else _weight(network, link)}
        if network.components[tail].role == "path":
            options["tailport"] = "s" if downward else "e"
        if network.components[head].role == "path":
            options["headport"] = "n" if downward else "w"
        edges[link] = numbers[tail], numbers[head], str(key)
        graph.add_edge(*edges[link], **options)
    graph.layout("dot")

    centres = {name: _point(graph.get_node(n).attr["pos"]) for name, n in numbers.items()}
    routes = {}
    for link, edge in edges.items():
        line = curve([_point(text) for text in graph.get_edge(*edge).attr["pos"].split()])
        routes[link] = line[::-1] if link in backward else line
    graph.close()
    return Plan(centres, routes)


def _weight(network: Network, link: Link) -> str:
    sender, receiver = link
    if receiver not in network.outputs[sender]:
        return "1"
    return "16" if len(network.outputs[sender]) == len(network.inputs[receiver]) == 1 else "4"


def _point(text: str) -> complex:
    x, y = text.split(",")
    return complex(float(x), -float(y))
