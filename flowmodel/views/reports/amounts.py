"""Names, figures, times and intervals as a report words them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from datetime import date
from statistics import median_high
from typing import NamedTuple

from flowmodel.analysis.figures import FIGURE_NAMES
from flowmodel.analysis.interval import Interval, plus_minus
from flowmodel.analysis.text import joined, number
from flowmodel.errors import ModelError
from flowmodel.records.servers import STATES
from flowmodel.timescale import DAY, WEEK, Timescale

MOST_NAMED = 4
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
_SHARES = (*STATES, "fill_rate", "oee", "on_time", "service_level")
_TIMES = (
    "mean_residence",
    "max_residence",
    "mean_wait",
    "waiting",
    "mean_tardiness",
    "max_tardiness",
)
#: Times of several servers together, of which 24 hours are not a day.
_HOURS = ("on_duty", "overtime", "breaks")
#: The seconds in each unit, and the fewest of it that read well.
_UNITS = {"days": (DAY, 7), "h": (3600, 2), "min": (60, 1), "s": (1, 0.1), "ms": (0.001, 0)}
_SINGULAR = {"time units": "time unit", "days": "day", "weeks": "week"}
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class ShownUnit(NamedTuple):
    """What a figure is shown in, and what it is multiplied by for that."""

    name: str = ""
    factor: float = 1

    def bare(self, found: Interval, signed: bool = False) -> str:
        """With its half-width, if there are several runs and they differ."""
        found = self.scaled(found)
        if found.n != 1 and not found.half_width <= 1e-9 * abs(found.mean):
            return plus_minus(found, signed)
        return "+" * (signed and found.mean > 0) + self._plain(found.mean)

    def text(self, value: float) -> str:
        return self.after(self._plain(value * self.factor))

    def _plain(self, value: float) -> str:
        is_seconds = self.name == "s" and self.factor != 1 and abs(value) >= 5
        return plain_number(round(value) if is_seconds else value)

    def amount(self, found: Interval, signed: bool = False) -> str:
        return self.after(self.bare(found, signed)) if found.n else "not known"

    def after(self, value: str) -> str:
        name = _SINGULAR.get(self.name, self.name) if value == "1" else self.name
        return value + " " * (name not in ("", "%")) + name

    def heading(self, words: str) -> str:
        return f"{words} ({self.name})" if self.name else words

    def scaled(self, found: Interval) -> Interval:
        return Interval(self.factor * found.values, found.confidence)

    @property
    def of_difference(self) -> ShownUnit:
        return ShownUnit("points", 100) if self == PERCENT else self


PERCENT = ShownUnit("%", 100)


def unit_of(figure: str, scale: Timescale, shown: Iterable[float] = ()) -> ShownUnit:
    """That of a built-in figure, to suit the values that are ``shown``. Counts have none."""
    if figure == "throughput":
        return ShownUnit(f"per {scale.unit or 'time unit'}")
    if figure in _TIMES or figure in _HOURS:
        return time_unit(scale, shown, in_days=figure in _TIMES)
    return PERCENT if figure in _SHARES else ShownUnit()


def time_unit(scale: Timescale, shown: Iterable[float] = (), in_days: bool = True) -> ShownUnit:
    """The model's own, unless the middle one of these times reads better in another."""
    times = [abs(time) for time in shown if abs(time) > 1e-9] or [1]
    usual = median_high(times)
    try:
        seconds = scale.seconds
    except ModelError:  # It has no name, or one of the user's own.
        return ShownUnit(scale.unit or "time units")
    if seconds >= DAY and usual >= 1:
        return ShownUnit("days" if seconds == DAY else "weeks")
    if 1 <= usual < 180 or (0.5 <= usual < 1 and max(times) >= 3):
        return ShownUnit(str(scale.unit))
    units = list(_UNITS.items())[not in_days :]
    return next(
        ShownUnit(u, seconds / s) for u, (s, least) in units if usual * seconds >= least * s
    )


def duration(time: float, scale: Timescale) -> str:
    return time_unit(scale, [time]).text(time)


def plain_number(value: float) -> str:
    """To about three figures, with no zeros at the end of a fraction."""
    value = round(float(value), 9)
    shown = number(int(value) if value.is_integer() else value)
    return shown.rstrip("0").rstrip(".") if "." in shown and "e" not in shown else shown


def _calendar(scale: Timescale, cycle: float | None) -> int | None:
    """The seconds in a cycle, if it is a day or a week on a known calendar."""
    known = (DAY, WEEK) if scale.start and cycle else ()
    return next((s for s in known if math.isclose((cycle or 0) * scale.seconds, s)), None)


def moments(scale: Timescale, times: Iterable[float], cycle: float | None = None) -> list[str]:
    """With a day only where it changes: none in a daily cycle, and a weekday in a weekly one."""
    shown, last_day, calendar = [], "", _calendar(scale, cycle)
    # What repeats follows the wall clock, whatever a change of the clocks does to one cycle.
    if calendar and scale.start:
        scale = Timescale(scale.unit, scale.start.replace(tzinfo=None))
    for time in times:
        day, _, clock = scale.text(time).rpartition(" ")
        named = _WEEKDAYS[date.fromisoformat(day).weekday()] if calendar == WEEK else day
        shown.append(clock if day == last_day or calendar == DAY else f"{named} {clock}".strip())
        last_day = day
    return shown


def span(scale: Timescale, start: float, end: float | None, cycle: float | None = None) -> str:
    """Such as "2026-03-02 06:00 to 07:00", or "60 to 120 min"."""
    unit = f" {scale.unit}" if scale.unit and not scale.start else ""
    if end is None:
        return f"{moments(scale, [start], cycle)[0]}{unit} onwards"
    return " to ".join(moments(scale, dict.fromkeys([start, end]), cycle)) + unit


def spans(
    scale: Timescale, periods: Iterable[tuple[float, float | None]], cycle: float | None = None
) -> list[str]:
    """For a table's rows, with a date only on the first of each day."""
    shown, last_day = [], ""
    for start, end in periods:
        day = scale.text(start).rpartition(" ")[0]
        shown.append(span(scale, start, end, cycle).removeprefix(f"{day} " * (day == last_day)))
        last_day = day
    return shown


def repetition(scale: Timescale, cycle: float) -> str:
    if calendar := _calendar(scale, cycle):
        return "every day" if calendar == DAY else "every week"
    return f"every {time_unit(scale).after(f'{cycle:,.10g}')}"


def quoted(names: Sequence[str], last: str = "and") -> str:
    shown = [f"“{name}”" for name in names[:MOST_NAMED]]
    if len(names) > MOST_NAMED:
        shown.append(f"{len(names) - MOST_NAMED:,} more")
    return joined(shown, last)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]
