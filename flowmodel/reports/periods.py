"""Stretches of time in words."""

from __future__ import annotations

import math

from flowmodel.timescale import Timescale

_DAY = 86_400


def is_daily(scale: Timescale, cycle: float | None) -> bool:
    return bool(scale.start and cycle and math.isclose(cycle * scale.seconds, _DAY))


def moment(scale: Timescale, time: float, cycle: float | None = None) -> str:
    """What happens every day needs no date."""
    return scale.text(time).partition(" ")[2] if is_daily(scale, cycle) else scale.text(time)


def span(scale: Timescale, start: float, end: float | None, cycle: float | None = None) -> str:
    """Such as "2026-03-02 06:00 to 07:00", or "60 to 120 min"."""
    first = moment(scale, start, cycle)
    unit = f" {scale.unit}" if scale.unit and not scale.start else ""
    if end is None:
        return f"{first}{unit} onwards"
    same_day = first.partition(" ")[0] + " "
    return f"{first} to {moment(scale, end, cycle).removeprefix(same_day)}{unit}"


def repetition(scale: Timescale, cycle: float) -> str:
    if is_daily(scale, cycle):
        return "every day"
    return f"every {cycle:,.10g} {scale.unit or 'time units'}"
