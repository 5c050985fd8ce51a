"""Refusing, before it starts, a run whose patterns show that it is far too large."""

from __future__ import annotations

import math

from flowmodel import limits
from flowmodel.engine.network import Network
from flowmodel.errors import ModelError

#: An entity has a row for coming and one for going, and only a few can still be inside.
_TRACE_ROWS_EACH = 1.6


def check_size(network: Network, until: float | None, record: bool, trace: bool) -> float:
    """Give about how many entities will arrive, or 0 if the patterns do not show it."""
    end = math.inf if until is None else float(until)
    expected = {node.label: node.expected_entities(end) for node in network.components.values()}
    total, recorded, at_all = sum(expected.values()), limits.ENTITIES_RECORDED, limits.ENTITIES
    if total > at_all:
        fault = f"the limit for a run is {at_all:,}. Use a shorter run"
    elif trace and total * _TRACE_ROWS_EACH > limits.TRACE_ROWS:
        fault = f"the trace would pass its limit of {limits.TRACE_ROWS:,} rows. Trace a shorter run"
    elif record and total > recorded:
        fault = f"at most {recorded:,} can be recorded. Use record=False or a shorter run"
    else:
        return total
    when = "" if until is None else f" by time {until:g}"
    raise ModelError(
        f"{max(expected, key=expected.__getitem__)}: about {total:.2g} entities would arrive"
        f"{when}, and {fault}, or check the rate and the time unit."
    )
