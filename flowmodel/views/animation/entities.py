"""What never changes about the entities of an animation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from flowmodel.records.log import Rows
from flowmodel.views.animation.events import Event
from flowmodel.views.animation.palette import KINDS


@dataclass(frozen=True)
class Entities:
    ids: list[int]
    created: list[float]
    #: The number of the component that gives each its icon.
    sources: list[int]
    #: That of each piece; 0 for the others.
    parents: list[int]

    @classmethod
    def of(cls, ids: list[int], rows: Rows, parents: Mapping[int, int]) -> Entities:
        known, firsts = np.unique(rows["entity"], return_index=True)
        wholes = []
        for entity in ids:
            while entity in parents:
                entity = parents[entity]
            wholes.append(entity)
        own, whole = (rows[firsts[np.searchsorted(known, each)]] for each in (ids, wholes))
        parent_of = [parents.get(entity, 0) for entity in ids]
        return cls(ids, own["time"].tolist(), whole["component"].tolist(), parent_of)


def kinds(events: Iterable[Event]) -> dict[str, list[str]]:
    """The values of each attribute that has few enough to colour by, the default first."""
    found: dict[str, set[str]] = defaultdict(set)
    for event in events:
        if event.action == "attribute":
            found[event.state].add(event.value)
    return {name: sorted(texts) for name, texts in found.items() if 1 < len(texts) <= KINDS}
