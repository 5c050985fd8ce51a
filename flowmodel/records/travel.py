"""What a run records of the trips across its floor."""

from __future__ import annotations

from typing import NamedTuple

#: A time, the distance covered by then, and the speed. Between two, acceleration is constant.
Knot = tuple[float, float, float]


class Leg(NamedTuple):
    """The value of a "trip" note: travel without a stop, written as it begins.

    A later leg of the same traveller replaces this one, as when a trip is cut short.
    """

    #: The number of the pool's member, or None if this is the entity's own note.
    member: int | None
    #: Whether the entity is being taken along, and not just travelled to.
    loaded: bool
    nodes: tuple[str, ...]
    times: tuple[float, ...]
    #: Distances are from the first of ``nodes``.
    knots: tuple[Knot, ...]
