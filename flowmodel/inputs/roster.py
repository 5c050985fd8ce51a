"""People on a calendar: each works a shift of their own, with its breaks."""

from __future__ import annotations

import heapq
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date, time, timedelta
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, count, repeat, takewhile
from typing import Any, NamedTuple, Self, get_args

from flowmodel import limits
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.schedules import clock_period
from flowmodel.inputs.staff import InProgress, Staffing
from flowmodel.timescale import DAY, WEEK, ClockTime, Timescale, clock_time, dated, weekdays

#: How far ahead a dated shift may lie. Finding the highest level goes through every cycle to it.
_MOST_CYCLES = 20_000


class Duty(NamedTuple):
    """One person's shift in model time. Each break is a start and a length, in order."""

    start: float
    end: float
    breaks: tuple[tuple[float, float], ...]


class _Turn(NamedTuple):
    """A shift on one day. Its edges are its start, each break's start and end, and its end.

    They are exact, so that one shift ends at the very time at which the next starts.
    """

    edges: tuple[Fraction, ...]
    people: int

    def moved(self, by: Fraction) -> _Turn:
        return _Turn(tuple(edge + by for edge in self.edges), self.people)


def _exact(number: float) -> Fraction:
    return Fraction(float(number)).limit_denominator(10**9)


@dataclass(frozen=True, repr=False)
class Shift(values.Described):
    """So many people who work from ``start`` to ``end``, as part of a ``Roster``.

    Each finishes the job in hand as overtime, which keeps nobody of the next shift from starting.

    Args:
        start: Clock text such as "08:00", which repeats; a date and time; or a number.
        end: The same. Clock text that is not after ``start`` is on the next day.
        n: How many people.
        days: The days on which it starts, such as "Mon-Fri" or ``["Sat", "Sun"]``. By default, all.
        breaks: The length of the break that is due at each time, such as ``{"12:00": 30}``. A
            break begins when the job in hand ends, lasts in full, and is paid.
    """

    start: values.Moment
    end: values.Moment
    _: KW_ONLY
    n: int = 1
    days: str | Sequence[str] | None = None
    breaks: Mapping[Any, values.Length] | None = None

    def check(self, where: str) -> None:
        values.whole(f"{where}: n", self.n, 0, limits.SERVERS)
        if not values.is_empty(self.breaks):
            values.mapping(f"{where}: breaks", self.breaks, '{"12:00": 30}')
        values.moment(f"{where}: start", self.start, values.finite)
        clock = clock_time(self.start)
        for name, when in [("end", self.end), *(("a break's time", t) for t in self.breaks or ())]:
            values.moment(f"{where}: {name}", when, values.finite)
            later = clock_time(when)
            if clock and not later:
                raise values.refusal(f"{where}: {name}", "clock text, as start is", when)
            if later and not (clock or dated(self.start)):
                raise values.refusal(f"{where}: {name}", "a number, as start is", when)
            if later and later.days and len((clock and clock.days) or ()) * len(later.days) != 1:
                raise values.refusal(f"{where}: {name}", 'a time of day, such as "16:00"', when)
        for when, length in (self.breaks or {}).items():
            values.positive_duration(f"{where}: the length of the break at {when}", length)
        if self.days is None:
            return
        if weekdays(self.days) is None:
            expected = 'weekdays, such as "Mon-Fri" or ["Sat", "Sun"]'
            raise values.refusal(f"{where}: days", expected, self.days)
        if clock is None or clock.days:
            expected = 'a time of day, such as "08:00"'
            raise values.refusal(f"{where}: with days=, start", expected, self.start)

    @property
    def clock(self) -> ClockTime | None:
        """When it starts, if that is clock text."""
        clock = clock_time(self.start)
        return clock and ClockTime(clock.seconds, weekdays(self.days) or clock.days)

    @property
    def in_numbers(self) -> bool:
        breaks = self.breaks or {}
        return all(map(values.is_number, [self.start, self.end, *breaks, *breaks.values()]))

    def offsets(self, where: str, timescale: Timescale, cycle: Any = None) -> tuple[Fraction, ...]:
        """The time from its start to that start, each break's start and end, and its own end."""
        length = self._until(where, self.end, timescale, cycle, True)
        if length <= 0:
            raise ModelError(
                f"{where} ends at {self.end}, which is not after its start at {self.start}. For "
                "an overnight shift use clock text, or give the Roster a cycle."
            )
        edges = [Fraction(0)]
        breaks = [
            (self._until(where, when, timescale, cycle, False), when, lasts)
            for when, lasts in (self.breaks or {}).items()
        ]
        for start, when, lasts in sorted(breaks, key=lambda each: each[0]):
            end = start + _exact(timescale.duration(f"{where}: a break's length", lasts))
            named = f"{where}: the break of {lasts} at {when}"
            if start < 0 or end > length or end - start == length:
                unit = f' A number is in the time_unit, "{timescale.unit}".' * bool(timescale.unit)
                raise ModelError(
                    f"{named} must lie within the shift, from {self.start} to {self.end}.{unit}"
                )
            if start < edges[-1]:
                raise ModelError(f"{named} overlaps the one before it. Move or join them.")
            edges += [start, end]
        return (*edges, length)

    def _until(self, where: str, when: Any, scale: Timescale, cycle: Any, is_end: bool) -> Fraction:
        """The time on the wall clock from the start to a later moment."""
        later = clock_time(when)
        if later is None:
            gap = _exact(_wall(where, when, scale)) - _exact(_wall(where, self.start, scale))
            return gap + _exact(cycle) if gap < 0 and cycle and not dated(self.start) else gap
        on = dated(self.start)
        first = clock_time(on.time() if on else self.start)
        assert first is not None
        seconds, period = later.seconds - first.seconds, DAY
        if later.days and first.days:
            seconds, period = seconds + (later.days[0] - first.days[0]) * DAY, WEEK
        return _exact((seconds % period or period * is_end) / scale.unit_for(where, when))


def _wall(where: str, when: Any, timescale: Timescale) -> float:
    model_time: float = timescale.time_of(where, when)
    return timescale.wall(model_time) if dated(when) else model_time


@dataclass(frozen=True, repr=False)
class Roster(Staffing):
    """Who works when, as people with shifts and breaks. It goes wherever ``Shifts`` does.

    Args:
        shifts: A list of ``Shift``. Clock text repeats daily or weekly, and a date does not.
        cycle: The time after which shifts that are given in numbers repeat.
        closed: Dates, such as "2026-12-25", on which no shift starts.
        in_progress: Whether a job in hand at the end of a shift is to "finish" as overtime or to
            "pause", or may only start if it will "fit" in before then.
    """

    shifts: Sequence[Shift]
    _: KW_ONLY
    cycle: Any = None
    closed: Sequence[str | date] = ()
    in_progress: InProgress = "finish"

    #: Its shifts stay as they were written, and this places them.
    _timescale = Timescale()

    def check(self, where: str) -> None:
        for named, shift in self._named(where):
            if not isinstance(shift, Shift):
                raise values.refusal(named, 'a Shift, such as Shift("08:00", "16:00")', shift)
            shift.check(named)
        values.one_of(f"{where}: Roster's in_progress", self.in_progress, *get_args(InProgress))
        if self.cycle is not None:
            values.positive_duration(f"{where}: Roster's cycle", self.cycle)
        for day in values.sequence(f"{where}: Roster's closed", self.closed, True):
            if (when := dated(day)) is None or when.time() != time():
                raise values.refusal(f"{where}: each of closed", 'a date such as "2026-12-25"', day)
        if len({not shift.clock for shift in self.shifts if not dated(shift.start)}) > 1:
            raise ModelError(
                f"{where}: the Roster has shifts in clock text and shifts in numbers. Use one kind."
            )
        people = sum(shift.n for shift in self.shifts)
        if not people:
            raise ModelError(f"{where}: nobody is ever on duty in the Roster. Give a shift n=1.")
        if self._is_placed:
            if "_placed" not in vars(self):
                self._place(where)
            values.whole(f"{where}: the most on duty", self.highest, 0, limits.SERVERS)

    def _named(self, where: str) -> list[tuple[str, Shift]]:
        shifts = values.sequence(f"{where}: Roster's shifts", self.shifts)
        return [(f"{where}: shift {n} of the Roster", shift) for n, shift in enumerate(shifts, 1)]

    @property
    def _in_numbers(self) -> bool:
        plain = not (self.closed or isinstance(self.cycle, timedelta))
        return plain and all(shift.in_numbers for shift in self.shifts)

    @property
    def _is_placed(self) -> bool:
        return self._timescale.unit is not None or self._in_numbers

    def on_calendar(self, where: str, timescale: Timescale) -> Self:
        if self._in_numbers or (self._is_placed and self._timescale == timescale):
            return self
        cycle = timescale.duration(f"{where}: Roster's cycle", self.cycle)
        if clocks := {shift.start: shift.clock for shift in self.shifts if shift.clock}:
            every = [shift.clock for shift in self.shifts if shift.clock]
            at, first = f"{where}: a shift's start", next(iter(clocks))
            period, unit = clock_period(at, every, cycle, timescale, first)
            cycle = period / unit
        new = self.with_fields(cycle=cycle, shifts=list(self.shifts))
        object.__setattr__(new, "_timescale", timescale)
        new._place(where)
        return new

    def begun(self, phase: float) -> Self:
        def moved(shift: Any) -> Any:
            if not values.is_number(shift.start):
                return shift
            by = (shift.start - phase) % self.cycle - shift.start
            breaks = shift.breaks and {when + by: lasts for when, lasts in shift.breaks.items()}
            return shift.with_fields(start=shift.start + by, end=shift.end + by, breaks=breaks)

        return self.with_fields(shifts=values.mapped(self.shifts, moved))

    def _place(self, where: str) -> None:
        scale, repeating, once = self._timescale, list[_Turn](), list[_Turn]()
        for day in self.closed:
            scale.start_for(f"{where}: a day on which the Roster is closed", day)
        for named, shift in self._named(where):
            edges = shift.offsets(named, scale, self.cycle)
            repeats = self.cycle is not None and not dated(shift.start)
            if shift.clock:
                offsets = scale.offsets(shift.clock, round(self.cycle * scale.seconds))
                starts = [offset / scale.seconds for offset in offsets]
            else:
                starts = [_wall(f"{named}: start", shift.start, scale)]
            if repeats and not (0 <= starts[0] < self.cycle and edges[-1] <= _exact(self.cycle)):
                raise ModelError(
                    f"{named}, from {shift.start} to {shift.end}, must start within the cycle of "
                    f"{brief(self.cycle)} and be no longer than it. Use a longer cycle."
                )
            if self.cycle and starts[0] > _MOST_CYCLES * self.cycle:
                raise ModelError(
                    f"{named} starts at {shift.start}, which is more than {_MOST_CYCLES:,} cycles "
                    "after time 0. Check its year."
                )
            turns = (_Turn(edges, int(shift.n)).moved(_exact(t)) for t in starts if shift.n)
            (repeating if repeats else once).extend(turns)
        once = [turn for turn in once if turn.edges[-1] > 0]
        if not (repeating or once):
            raise ModelError(
                f"{where}: every shift of the Roster is over by time 0. Check their dates, and the "
                "model's start_time."
            )
        vars(self)["_placed"] = sorted(repeating, key=_start), sorted(once, key=_start)

    @cached_property
    def _placed(self) -> tuple[list[_Turn], list[_Turn]]:
        """The turns that repeat, in the first cycle, and those that come once."""
        self._place("Roster")
        return self._placed

    def _cycles(self) -> Iterator[_Turn]:
        """The repeating turns, from the cycle before time 0."""
        if repeating := self._placed[0]:
            cycle = _exact(self.cycle)
            for number in count(-1):
                yield from (turn.moved(number * cycle) for turn in repeating)

    def _turns(self) -> Iterator[tuple[list[float], int]]:
        """The edges in model time, and the people, of each turn that ends after time 0."""
        scale = self._timescale
        closed = {when.date() for day in self.closed if (when := dated(day))}
        follows_clock = any(shift.clock or dated(shift.start) for shift in self.shifts)
        for edges, people in heapq.merge(self._cycles(), self._placed[1], key=_start):
            if edges[-1] <= 0:
                continue
            times = list(map(float, edges))
            if closed and scale.start:
                day = scale.start + timedelta(seconds=times[0] * scale.seconds)
                if day.date() in closed:
                    continue
            if follows_clock:
                times = list(accumulate(map(scale.elapsed, times), max))
            yield times, people

    def duties(self) -> Iterator[Duty]:
        """Each person's every shift in order of start, from those under way at time 0."""
        for (start, *inner, end), people in self._turns():
            pairs = zip(inner[::2], inner[1::2], strict=True)
            yield from repeat(Duty(start, end, tuple((a, b - a) for a, b in pairs)), people)

    @cached_property
    def levels(self) -> dict[float, int | None]:
        """Those on a break do not count. A cycle leaves out closed days and dated shifts."""
        if not self._placed[0]:
            return {when: int(level) for when, level in self.steps(math.inf)}
        turns = ((list(map(float, edges)), people) for edges, people in self._cycles())
        steps = takewhile(lambda step: step[0] < self.cycle, _levels(turns))
        return {max(when, 0.0): level for when, level in [(0.0, 0), *steps]}

    @cached_property
    def opening(self) -> float:
        return [0, *(n for _, n in takewhile(lambda s: s[0] <= 0, _levels(self._turns())))][-1]

    def changes(self) -> Iterator[tuple[float, float]]:
        return (step for step in _levels(self._turns()) if step[0] > 0)

    @cached_property
    def highest(self) -> float:
        """Until a Model has placed the shifts, this is only an upper bound."""
        if not self._is_placed:
            return sum(int(shift.n) for shift in self.shifts)
        return max(self.opening, self.highest_after(0))

    @cached_property
    def _highest_from(self) -> tuple[list[float], list[float]]:
        """Each time up to the end of the dated shifts, and the highest level from then on."""
        ends = [self._timescale.elapsed(float(turn.edges[-1])) for turn in self._placed[1]]
        times, levels = zip(*self.steps(max(ends, default=0)), strict=True)
        usual = max(filter(None, self.levels.values()), default=0) if self._placed[0] else 0
        return list(times), list(accumulate([usual, *levels[::-1]], max))[::-1]

    def highest_after(self, time: float) -> float:
        times, highest = self._highest_from
        return highest[bisect_right(times, time)]

    @cached_property
    def longest_stretch(self) -> float:
        turns = [*self._placed[0], *self._placed[1]]
        return float(max((turn.edges[-1] - turn.edges[0] for turn in turns), default=0))

    def paid_time(self, start: float, end: float) -> float:
        turns = takewhile(lambda turn: turn[0][0] < end, self._turns())
        return math.fsum(n * max(min(t[-1], end) - max(t[0], start), 0) for t, n in turns)


def _start(turn: _Turn) -> Fraction:
    return turn.edges[0]


def _levels(turns: Iterable[tuple[list[float], int]]) -> Iterator[tuple[float, int]]:
    """Each time at which somebody comes or goes, and the number on duty from then."""
    pending: list[tuple[float, int]] = []
    level = 0

    def before(limit: float) -> Iterator[tuple[float, int]]:
        nonlocal level
        while pending and pending[0][0] < limit:
            when, change = heapq.heappop(pending)
            level += change
            if not pending or pending[0][0] > when:
                yield when, level

    for edges, people in turns:
        yield from before(edges[0])
        for index, edge in enumerate(edges):
            heapq.heappush(pending, (edge, -people if index % 2 else people))
    yield from before(math.inf)
