"""What a run records of the trips across its floor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from flowmodel.inputs.courses import Arc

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


@dataclass(frozen=True)
class Travel:
    """Totals over the time after the warm-up, which a run keeps even if it records nothing."""

    #: By name: how far each member of a pool went, or how far a Move took all its entities.
    distances: dict[str, list[float]]
    #: How many set out along each arc, with an entity and without one.
    loaded: dict[Arc, int]
    empty: dict[Arc, int]
    #: By component: for how long its places were kept for entities that were being unloaded.
    kept: dict[str, float]
