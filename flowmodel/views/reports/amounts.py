"""Names, figures and intervals as a report words them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from flowmodel.analysis.figures import FIGURE_NAMES
from flowmodel.analysis.interval import Interval, plus_minus
from flowmodel.analysis.text import number
from flowmodel.errors import ModelError
from flowmodel.records.servers import STATES
from flowmodel.timescale import Timescale

MOST_NAMED = 4
SHARES = (*STATES, "fill_rate")
_TIMES = ("mean_residence", "max_residence", "mean_wait", "on_duty", "overtime")

#: The words for a figure, where its own name will not do.
_WORDS = {
    "entered": "number that came",
    "left": "number that left",
    "lost": "number lost",
    "consumed": "number consumed",
    "inside": "number unfinished",
    "reneged": "number that gave up",
    "balked": "number that balked",
    "mean_residence": "mean time spent",
    "max_residence": "longest time spent",
    "mean_count": "mean number present",
    "max_count": "peak number present",
    "on_duty": "time on duty",
    "failures": "number of breakdowns",
    "orders": "number of orders",
    "distance": "distance covered",
    "on_time": "share on time",
    "mean_tardiness": "mean time overdue",
    "max_tardiness": "longest time overdue",
    "oee": "OEE",
    **{state: f"{state} time" for state in ("blocked", "reserved", "down", "setup", "idle")},
}
NAMES = {figure: _WORDS.get(figure, figure.replace("_", " ")) for figure in FIGURE_NAMES}
_SECONDS = {"days": 86_400, "h": 3600, "min": 60, "s": 1, "ms": 0.001}


def fitting_unit(times: Iterable[float], scale: Timescale) -> tuple[float, str]:
    """A factor and a unit in which the longest of these times reads well."""
    longest = max((abs(time) for time in times if abs(time) > 1e-9), default=1)
    try:
        seconds = scale.seconds
    except ModelError:  # It has no name, or one of the user's own.
        return 1, time_unit(scale)
    if seconds >= _SECONDS["days"] and longest >= 1:
        return 1, "days" if seconds == _SECONDS["days"] else "weeks"
    if 1 <= longest < 180:
        return 1, time_unit(scale)
    least = {"days": 3, "h": 2, "min": 1, "s": 0.1, "ms": 0}
    unit = next(u for u, each in _SECONDS.items() if longest * seconds >= least[u] * each)
    return seconds / _SECONDS[unit], unit


def duration(time: float, scale: Timescale) -> str:
    factor, unit = fitting_unit([time], scale)
    return with_unit(plain_number(time * factor), unit)


def amount(interval: Interval, unit: str = "", signed: bool = False) -> str:
    """With its half-width, if there are several runs and they differ. A share's unit is "%"."""
    if not interval.n:
        return "-"
    if unit in ("%", "points"):
        interval = scaled(interval, 100)
    if interval.n != 1 and not interval.half_width <= 1e-9 * abs(interval.mean):
        return with_unit(plus_minus(interval, signed), unit)
    return with_unit("+" * (signed and interval.mean > 0) + plain_number(interval.mean), unit)


def bare(interval: Interval, unit: str, signed: bool = False) -> str:
    """Without the unit, which is in a heading."""
    return amount(interval, unit * (unit == "%"), signed).removesuffix("%")


def in_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def with_unit(value: str, unit: str) -> str:
    unit = "time unit" if (value, unit) == ("1", "time units") else unit
    return value + ("" if unit in ("", "%") else " ") + unit


def scaled(interval: Interval, factor: float) -> Interval:
    return Interval(factor * interval.values, interval.confidence)


def plain_number(value: float) -> str:
    value = round(value, 9)
    return number(int(value) if float(value).is_integer() else float(value))


def time_unit(scale: Timescale) -> str:
    return scale.unit or "time units"


def unit_of(figure: str, scale: Timescale) -> str:
    """That of a built-in figure. Counts and costs have none."""
    if figure == "throughput":
        return f"per {scale.unit or 'time unit'}"
    return "%" if figure in SHARES else time_unit(scale) if figure in _TIMES else ""


def quoted(names: Sequence[str], last: str = "and") -> str:
    shown = [f"“{name}”" for name in names[:MOST_NAMED]]
    if len(names) > MOST_NAMED:
        shown.append(f"{len(names) - MOST_NAMED:,} more")
    return joined(shown, last)


def joined(parts: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]
