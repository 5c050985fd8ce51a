"""How often each way of a floor was travelled."""

from __future__ import annotations

from typing import NamedTuple

from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.inputs.floor import Floor
from flowmodel.records.travel import Travel


class Passages(NamedTuple):
    """The trips along a way, or straight across a floor that has none, in one direction."""

    way: str
    start: str
    end: str
    length: float
    trips: int
    loaded: int
    empty: int


def floor_of(network: Network, asker: str) -> Floor:
    if network.floor is None:
        raise ModelError(f"{asker} needs a floor. Give the Model floor=Floor(...).")
    return network.floor


def passages(floor: Floor, travel: Travel | None) -> list[Passages]:
    """Every way, used or not; with no ways, each pair of nodes between which anyone went."""
    assert travel is not None
    loaded, empty = travel.loaded, travel.empty
    rows = []
    for arc in floor.arcs or sorted({*loaded, *empty}):
        start, end = floor.names[arc.tail], floor.names[arc.head]
        name = floor.ways[arc.way].name if floor.ways else f"{start}-{end}"
        counts = loaded.get(arc, 0), empty.get(arc, 0)
        rows.append(Passages(name, start, end, arc.length, sum(counts), *counts))
    return rows
