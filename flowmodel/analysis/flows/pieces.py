"""A group that holds a Split and its Join counts the parent, as the system does, and no pieces."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from flowmodel.engine.network import Network
from flowmodel.records.log import Rows
from flowmodel.records.totals import CONSUMED, FLAG_BITS, LOST


def is_rejoined(split: str, within: Collection[str], network: Network) -> bool:
    """Whether this Split's pieces meet again, and go nowhere outside ``within`` but to an Exit."""
    joined, pending = False, [(to, 1) for to in network.outputs[split]]
    seen = set(pending)
    while pending:
        name, depth = pending.pop()
        node = network.components[name]
        depth += node.makes_pieces - node.joins_pieces
        if (name not in within and node.role != "exit") or depth > len(within):
            return False
        joined |= not depth
        onward = {(to, depth) for to in network.outputs[name] if depth} - seen
        seen |= onward
        pending += onward
    return joined


class Families:
    """Visits in which a parent's at a Split lasts for as long as it is in pieces."""

    def __init__(self, visits: Rows, parents: Mapping[int, int]) -> None:
        self.visits = rows = visits.copy()
        entities, stations = rows["entity"].tolist(), (rows["code"] >> FLAG_BITS).tolist()
        lasts = dict(zip(entities, range(len(rows)), strict=True))
        firsts = dict(zip(reversed(entities), reversed(range(len(rows))), strict=True))
        #: By id, the number of the Split that made each piece; for any other entity, -1.
        self.made_at = np.full(max(lasts, default=0) + 1, -1)
        pieces = defaultdict(list)
        for piece, parent in parents.items():
            self.made_at[piece] = station = stations[firsts[piece]]
            pieces[parent, station, rows["entered"][firsts[piece]]].append(piece)
        waited = np.bincount(rows["entity"], rows["wait"])

        def order_of_ending(piece: int) -> tuple[Any, ...]:
            row = rows[lasts[piece]]
            left, joined = np.nan_to_num(row["left"], nan=np.inf), row["code"] & CONSUMED
            return left, joined, row["entered"], lasts[piece]

        # A piece is split after its parent was, and must be accounted for first.
        for visit in np.flatnonzero(rows["code"] & CONSUMED)[::-1].tolist():
            row, parent = rows[visit], entities[visit]
            if own := pieces.get((parent, stations[visit], row["left"])):
                last = max(own, key=order_of_ending)
                ending = rows[lasts[last]]
                lost = ending["code"] & LOST if lasts[parent] == visit else 0
                row["code"], row["left"] = row["code"] ^ CONSUMED | lost, ending["left"]
                row["wait"] += waited[last]
                waited[parent] += waited[last]
