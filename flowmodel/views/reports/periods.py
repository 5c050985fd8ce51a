"""Stretches of time in words."""

from __future__ import annotations

import math
from collections.abc import Iterable

from flowmodel.timescale import Timescale

_DAY = 86_400


def is_daily(scale: Timescale, cycle: float | None) -> bool:
    return bool(scale.start and cycle and math.isclose(cycle * scale.seconds, _DAY))


def moments(scale: Timescale, times: Iterable[float], cycle: float | None) -> list[str]:
    """With a date only where it changes, and none for what happens every day."""
    shown, last_day = [], ""
    for time in times:
        day, _, clock = (whole := scale.text(time)).rpartition(" ")
        shown.append(clock if day == last_day or is_daily(scale, cycle) else whole)
        last_day = day
    return shown


def span(scale: Timescale, start: float, end: float | None, cycle: float | None = None) -> str:
    """Such as "2026-03-02 06:00 to 07:00", or "60 to 120 min"."""
    unit = f" {scale.unit}" if scale.unit and not scale.start else ""
    if end is None:
        return f"{moments(scale, [start], cycle)[0]}{unit} onwards"
    return " to ".join(moments(scale, [start, end], cycle)) + unit


def repetition(scale: Timescale, cycle: float) -> str:
    if is_daily(scale, cycle):
        return "every day"
    return f"every {cycle:,.10g} {scale.unit or 'time units'}"
