"""Numbers and intervals as a report shows them."""

from __future__ import annotations

from flowmodel.analysis.interval import Interval, plus_minus
from flowmodel.analysis.text import number


def amount(interval: Interval, signed: bool = False) -> str:
    """With its half-width, if there are several runs and they differ."""
    if interval.n != 1 and interval.half_width != 0:
        return plus_minus(interval, signed)
    return ("+" if signed and interval.mean > 0 else "") + plain_number(interval.mean)


def percentage(interval: Interval) -> str:
    if interval.n <= 1 or interval.half_width == 0:
        return f"{interval.mean:.1%}" if interval.n else "-"
    return plus_minus(Interval(100 * interval.values, interval.confidence)) + "%"


def plain_number(value: float) -> str:
    return number(int(value) if float(value).is_integer() else float(value))
