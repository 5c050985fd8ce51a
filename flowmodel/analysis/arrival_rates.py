"""The rates at which a log's entities arrived, as a pattern for a model."""

from __future__ import annotations

import math

import numpy as np

from flowmodel.analysis.periods import as_fraction, check_count
from flowmodel.analysis.stays import Floats
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.patterns import Rates
from flowmodel.timescale import Timescale, seconds_in

#: A time within this share of a block from an edge is on that edge.
_ROUNDING = 1e-9


def mean_rates(
    times: Floats, start: float, end: float, block: float, cycle: float | None, *, whole: bool
) -> Rates:
    """Each block's arrivals, over the time for which it was watched.

    With ``whole``, the watch went on to the end of the block in which ``end`` falls.
    """
    values.positive("block", block)
    check_count(max(end, cycle or 0), as_fraction(block))
    start = start if cycle else 0
    blocks = np.floor(times[times >= start] / block + _ROUNDING).astype(int)
    size = max(math.ceil(end / block - _ROUNDING), blocks.max(initial=0) + 1)
    starts = np.arange(size) * float(block)
    watched = np.clip((math.inf if whole else end) - starts, 0, block)
    watched -= np.clip(start - starts, 0, block)
    slots = size if cycle is None else round(cycle / block)
    if cycle is not None and not math.isclose(slots * block, cycle):
        raise ModelError(
            f"block is {block:g}, which does not divide the {cycle:g} after which the rates "
            "repeat. Use one that does."
        )
    counts = np.bincount(blocks % slots, minlength=slots)
    spans = np.bincount(np.arange(size) % slots, watched, slots)
    rates = np.divide(counts, spans, out=np.zeros(slots), where=spans > 0)
    return Rates(rates.tolist(), block=block, repeat=cycle is not None)


def cycle_length(repeat: str | float | None, timescale: Timescale) -> float | None:
    if repeat is None or repeat is False:
        return None
    if isinstance(repeat, str) and repeat in ("day", "week"):
        return seconds_in(repeat, "repeat") / timescale.seconds
    if not values.is_number(repeat):
        raise values.refusal("repeat", 'None, "day", "week" or a length of time', repeat)
    return values.positive("repeat", repeat)
