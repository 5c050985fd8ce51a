"""How a model's times relate to a wall clock."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from flowmodel.errors import ModelError, brief

if TYPE_CHECKING:
    import pandas as pd

_SPELLINGS = {
    0.001: "ms millisecond milliseconds",
    1.0: "s sec secs second seconds",
    60.0: "min mins minute minutes",
    3600.0: "h hr hrs hour hours",
    86400.0: "d day days",
    604800.0: "wk week weeks",
}
#: Times that differ by less than this share differ through rounding alone.
ROUNDING = 1e-12
DAY, WEEK = 86400, 604800
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_GROUPS = {"weekday": "mon-fri", "weekend": "sat-sun", "daily": "mon-sun"}
_CLOCK = re.compile(r"(?:([a-z][^\d]*)\s)?(\d\d?):([0-5]\d)(?::([0-5]\d))? ?([ap]m)?")


def seconds_in(unit: object, where: str) -> float:
    """The length of a named unit of time."""
    for seconds, spellings in _SPELLINGS.items():
        if isinstance(unit, str) and unit.strip().lower() in spellings.split():
            return seconds
    raise ModelError(f'{where} must be "ms", "s", "min", "h", "day" or "week"; got {brief(unit)}.')


def moment(value: object, where: str) -> datetime:
    """A date and time, from a ``datetime``, a ``date`` or text with the year first."""
    # pandas' NaT is a datetime that differs from itself.
    if isinstance(value, datetime) and value == value:
        # A zone from pytz, as pandas 2 makes them, holds one offset for the whole year.
        name = getattr(value.tzinfo, "zone", None)
        return value.astimezone(ZoneInfo(name)) if name else value
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time())
    try:
        return datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise ModelError(
            f'{where} must be a date and time such as "2026-03-02 06:00"; got {brief(value)}.'
        ) from None


def weekdays(days: object) -> tuple[int, ...] | None:
    """The days, with Monday as 0, in text such as "Mon-Wed, Sat" or a list of such. Else None."""
    parts: Any = days if isinstance(days, tuple | list | set | frozenset) else [days]
    if not all(isinstance(part, str) for part in parts):
        return None
    text = re.sub(r"\s*[-\u2013]\s*|\s+to\s+", "-", ",".join(parts).lower())
    found: set[int] = set()
    for part in re.findall(r"[^\s,;/]+", text):
        ends = [_weekday(end) for end in _DAY_GROUPS.get(part.removesuffix("s"), part).split("-")]
        if len(ends) > 2 or -1 in ends:
            return None
        found.update((ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1))
    return tuple(sorted(found)) or None


def _weekday(name: str) -> int:
    matches = (day for day, full in enumerate(_WEEKDAYS) if len(name) > 1 and full.startswith(name))
    return next(matches, -1)


class ClockTime(NamedTuple):
    """A time of day, in seconds after midnight, on certain weekdays or else on every day."""

    seconds: float
    days: tuple[int, ...] | None = None


def clock_time(value: object) -> ClockTime | None:
    """What a ``time`` or text such as "08:00" or "Mon-Fri 09:00" says. None for anything else."""
    if isinstance(value, time):
        return ClockTime(
            value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
        )
    if not isinstance(value, str):
        return None
    match = _CLOCK.fullmatch(value.strip().lower())
    if match is None:
        return ClockTime(0, days) if (days := weekdays(value)) else None
    named, hour, minute, second, half = match.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    seconds, days = hours * 3600 + int(minute) * 60 + int(second or 0), weekdays(named)
    if seconds > DAY or (half and int(hour) > 12) or (named and not days):
        return None
    return ClockTime(seconds, days)


def dated(value: object) -> datetime | None:
    """What a date, a datetime or text with the year first says. None for anything else."""
    if not isinstance(value, date | str | np.datetime64):
        return None
    try:
        return moment(value, "")
    except ModelError:
        return None


def not_a_moment(where: str, value: object) -> ModelError:
    return ModelError(
        f'{where} must be a number, clock text such as "08:00" or "Mon 09:00", or a date such as '
        f'"2026-03-02 06:00"; got {brief(value)}.'
    )


@dataclass(frozen=True)
class Timescale:
    """The name of the unit of time and, if known, the moment at which time 0 falls.

    Without a ``start``, clock text takes time 0 to be on a Monday, at ``time_of_day`` or midnight.
    """

    unit: str | None = None
    start: datetime | None = None
    time_of_day: time | None = None

    @classmethod
    def checked(cls, where: str, unit: object, start: object) -> Timescale:
        if unit is not None and not isinstance(unit, str):
            raise ModelError(f'{where}: time_unit must be text, such as "min"; got {brief(unit)}.')
        if start is None:
            return cls(unit)
        seconds_in(unit, f"{where}: with a start_time, time_unit")
        return cls(unit, moment(start, f"{where}: start_time"))

    @property
    def seconds(self) -> float:
        return seconds_in(self.unit, "time_unit")

    def unit_for(self, where: str, value: object) -> float:
        """The seconds in a unit, which are needed to convert this value."""
        return seconds_in(self.unit, f"{where} is {brief(value)}, so the Model's time_unit")

    def duration(self, where: str, value: Any) -> Any:
        """A timedelta as a number of units. Anything else is left for the caller to check."""
        if isinstance(value, np.timedelta64):
            return float(value / np.timedelta64(1, "s")) / self.unit_for(where, value)
        if isinstance(value, timedelta):
            return value.total_seconds() / self.unit_for(where, value)
        return value

    def time_of(
        self, where: str, value: Any, side: Literal["from", "after", "before"] = "from"
    ) -> Any:
        """Clock text, a date or a timedelta as a model time. Anything else is left as it is.

        Clock text means its first occurrence "from" time 0 on, its first "after" time 0, or its
        last at or "before" time 0.
        """
        if not isinstance(value, str | date | time | np.datetime64):
            return self.duration(where, value)
        if clock := clock_time(value):
            unit, period = self.unit_for(where, value), WEEK if clock.days else DAY
            offsets = self.offsets(clock, period)
            if side == "before":
                return self.elapsed(0 - min(-offset % period for offset in offsets) / unit)
            skips_zero = side == "after" or clock.seconds == DAY
            return self.elapsed(min(offset or period * skips_zero for offset in offsets) / unit)
        when = dated(value)
        if when is None:
            raise not_a_moment(where, value)
        return self.between(self.start_for(where, value), self.zoned(when))

    def start_for(self, where: str, value: object) -> datetime:
        """The moment of time 0, which is needed to convert this date."""
        if self.start is None:
            raise ModelError(
                f"{where} is the date {brief(str(value))}, so give the Model a time_unit and a "
                'start_time, such as start_time="2026-03-02 06:00".'
            )
        return self.start

    def zoned(self, when: datetime) -> datetime:
        """A date with no zone is in that of time 0."""
        return when if when.tzinfo or not self.start else when.replace(tzinfo=self.start.tzinfo)

    def offsets(self, clock: ClockTime, period: int) -> list[float]:
        """The seconds on the wall clock from time 0 to each occurrence in the first day or week."""
        zero = clock_time(self.start.time() if self.start else self.time_of_day or time())
        assert zero is not None
        origin = zero.seconds + DAY * (self.start.weekday() if self.start else 0)
        days = clock.days or range(period // DAY)
        return sorted((day * DAY + clock.seconds - origin) % period for day in days)

    def elapsed(self, wall: float) -> float:
        """The model time at which the wall clock has moved on by so much since time 0.

        The two differ only if time 0 has a zone whose clocks change.
        """
        if self.start is None or self.start.tzinfo is None:
            return wall
        return self.between(self.start, self.start + timedelta(seconds=wall * self.seconds))

    def wall(self, elapsed: float) -> float:
        """The inverse of ``elapsed``."""
        if self.start is None or self.start.tzinfo is None:
            return elapsed
        then = self.start.astimezone(UTC) + timedelta(seconds=elapsed * self.seconds)
        return (then.astimezone(self.start.tzinfo) - self.start).total_seconds() / self.seconds

    def between(self, first: datetime, second: datetime) -> float:
        """The model time from one moment to another, by the wall clock unless both have a zone."""
        if first.tzinfo and second.tzinfo:
            # Within one zone, Python would subtract as if the clocks never changed.
            elapsed = second.astimezone(UTC) - first.astimezone(UTC)
        else:
            elapsed = second.replace(tzinfo=None) - first.replace(tzinfo=None)
        return elapsed.total_seconds() / self.seconds

    def moments(self, times: Any) -> pd.DatetimeIndex:
        """Clock times for model times; NaN becomes NaT. Needs ``start``."""
        import pandas as pd

        assert self.start is not None
        microseconds = np.round(np.asarray(times, dtype=float) * self.seconds * 1e6)
        return pd.DatetimeIndex(self.start + pd.to_timedelta(microseconds, unit="us"))

    def text(self, when: float) -> str:
        """One time, as a clock would show it if ``start`` is known."""
        if self.start is None:
            return f"{when:,.7g}" if when < 1e7 else f"{when:,.0f}"
        elapsed, zone = timedelta(seconds=round(when * self.seconds)), self.start.tzinfo
        # Added in UTC, since a sum within a zone ignores a change of its clocks.
        shown = (
            (self.start.astimezone(UTC) + elapsed).astimezone(zone)
            if zone
            else self.start + elapsed
        )
        return shown.strftime("%Y-%m-%d %H:%M:%S").removesuffix(":00")
