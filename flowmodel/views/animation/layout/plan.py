"""What a way of laying out gives back."""

from __future__ import annotations

from dataclasses import dataclass, field

from flowmodel.views.animation.layout.geometry import Line, Rect

Link = tuple[str, str]


@dataclass
class Plan:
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
