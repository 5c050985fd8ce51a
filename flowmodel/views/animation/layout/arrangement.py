"""What a way of laying out is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from flowmodel.engine.network import Network
from flowmodel.views.animation.drawing.geometry import Line, Rect

Link = tuple[str, str]


class Graph:
    """A model's links, in which a whole Shop may stand as one component."""

    def __init__(self, network: Network, merged: Mapping[str, str]) -> None:
        """``merged`` has the name under which each component of a Shop goes."""
        self.roles = {merged.get(name, name): c.role for name, c in network.components.items()}
        #: For each link of the model that is not inside a Shop, the link that stands for it.
        self.standing_for = {
            (a, b): (merged.get(a, a), merged.get(b, b))
            for a, b in network.links
            if a not in merged or merged[a] != merged.get(b)
        }
        self.links = list(dict.fromkeys(self.standing_for.values()))
        self.inputs: dict[str, list[str]] = {name: [] for name in self.roles}
        #: Without the links of those who give up or balk.
        self.outputs: dict[str, list[str]] = {name: [] for name in self.roles}
        main = {link for (a, b), link in self.standing_for.items() if b in network.outputs[a]}
        for sender, receiver in self.links:
            self.inputs[receiver].append(sender)
            self.outputs[sender] += [receiver] * ((sender, receiver) in main)


@dataclass
class Arrangement:
    #: The middle of each box, and a point on each Path that has no ends of its own.
    centres: dict[str, complex]
    #: The line of each link, from its sender to its receiver.
    routes: dict[Link, Line]
    #: The line of each Path that has a ``start`` and an ``end``.
    fixed: dict[str, Line] = field(default_factory=dict)
    #: Pixels to a unit of the floor, if it is on one.
    floor_scale: float = 0
    #: By node of the floor, what holds the boxes that stand there.
    rooms: dict[str, Rect] = field(default_factory=dict)
    #: What holds the stations of each Shop.
    shops: list[Rect] = field(default_factory=list)
    #: The links between a Shop's stations, along which entities glide but no line is drawn.
    unseen: set[Link] = field(default_factory=set)
