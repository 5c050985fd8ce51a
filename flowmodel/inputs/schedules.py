"""Tables by time that may repeat: slots, durations by the hour, and what they share with Shifts."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, ClassVar, Self, TypeVar

from flowmodel import limits
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.durations import aged_sampler, mean_reader, scaled
from flowmodel.inputs.quantities import (
    AgedSampler,
    Duration,
    Quantity,
    Sampler,
    ValueCheck,
    check_quantity,
    duration_sampler,
    sampler,
)
from flowmodel.inputs.streams import Stream
from flowmodel.timescale import DAY, ROUNDING, WEEK, ClockTime, Timescale, clock_time

Value = TypeVar("Value")


def clock_period(
    where: str, clocks: Sequence[ClockTime], cycle: Any, timescale: Timescale, shown: object
) -> tuple[int, float]:
    """The seconds after which clock times repeat, and the seconds in the model's unit."""
    period = WEEK if any(clock.days for clock in clocks) else DAY
    unit = timescale.unit_for(where, shown)
    if cycle is None:
        return period, unit
    for allowed in (period, WEEK):
        if math.isclose(timescale.duration(where, cycle) * unit, allowed):
            return allowed, unit
    raise ModelError(
        f"{where} is {brief(shown)}, and clock text repeats daily or weekly, not by the cycle of "
        f"{brief(cycle)}. Leave cycle out, or give the times as numbers."
    )


class TimeKeyed(values.Described):
    """A description with a dict by time, in its ``table_field``, and a ``cycle``."""

    cycle: Any
    table_field: ClassVar[str]
    #: Whether an entry holds until the next, so that one dated before time 0 may still count.
    entries_last: ClassVar[bool] = True
    #: If the times came from clock text, they follow this wall clock.
    _timescale = Timescale()

    def check_times(self, where: str, example: str) -> None:
        kind = type(self).__name__
        owner = f"{where}: {kind}'" + "s" * (kind[-1] != "s")
        table = values.mapping(
            f"{owner} {self.table_field}", getattr(self, self.table_field), example
        )
        for time in table:
            values.moment(f"{where}: each time in {kind}", time)
        if len({clock_time(time) is None for time in table}) > 1:
            raise ModelError(
                f"{where}: {kind} has clock text, which repeats, among other times: "
                f"{brief(list(table))}. Use one kind."
            )
        if self.cycle is not None:
            values.positive_duration(f"{owner} cycle", self.cycle)
            if all(map(values.is_number, [self.cycle, *table])) and self.cycle <= max(table):
                raise values.refusal(f"{owner} cycle", f"above {max(table)}", self.cycle)

    def on_calendar(self, where: str, timescale: Timescale) -> Self:
        table, cycle = getattr(self, self.table_field), self.cycle
        if all(map(values.is_number, table)):
            return self
        where = f"{where}: a time in {type(self).__name__}"
        if clocks := [clock for time in table if (clock := clock_time(time))]:
            period, unit = clock_period(where, clocks, cycle, timescale, next(iter(table)))
            times = [[t / unit for t in timescale.offsets(clock, period)] for clock in clocks]
            cycle = period / unit
        else:
            times = [[timescale.time_of(where, time)] for time in table]
        written: dict[float, Any] = {}
        for key, occurrences in zip(table, times, strict=True):
            for time in occurrences:
                if table[written.setdefault(time, key)] != table[key] or (
                    written[time] is not key and not self.entries_last
                ):
                    raise ModelError(
                        f"{where} is given twice, as {brief(written[time])} and as {brief(key)}. "
                        "Keep one."
                    )
        placed: dict[float, Any] = {}
        for time in sorted(written):
            if cycle is not None and time < 0:
                raise ModelError(
                    f"{where}, {brief(written[time])}, is before the model's start_time. With a "
                    "cycle, give the times of the first cycle."
                )
            if time >= 0 or self.entries_last:
                placed[max(time, 0)] = table[written[time]]
        if not placed:
            raise ModelError(f"{where} must be at or after the model's start_time, and none is.")
        new = self.with_fields(**{self.table_field: placed, "cycle": cycle})
        if clocks:
            object.__setattr__(new, "_timescale", timescale)
        return new

    def begun(self, phase: float) -> Self:
        table = getattr(self, self.table_field)
        if not all(map(values.is_number, table)):
            return self
        moved = {(time - phase) % self.cycle: value for time, value in table.items()}
        return self.with_fields(**{self.table_field: dict(sorted(moved.items()))})

    def repeated(self, steps: Sequence[tuple[float, Value]]) -> Iterator[tuple[float, Value]]:
        """Steps that are in order of time, in every cycle."""
        latest = 0.0
        for start in [0.0] if self.cycle is None else (n * self.cycle for n in count()):
            for time, value in steps:
                # A time that the clocks skip would otherwise come after the next.
                latest = max(latest, self._timescale.elapsed(float(start + time)))
                yield latest, value


@dataclass(frozen=True, repr=False)
class Slots(TimeKeyed):
    """As a Queue's ``gate``: at each time so many may leave, and unused slots lapse.

    It is a clinic's list, a bus or a discharge round: ``Slots({"Mon 09:00": 12})``.

    Args:
        counts: How many may leave at each time. A time is a number, a date, or clock text such as
            "08:00" or "Mon-Fri 08:00", which repeats daily or weekly.
        cycle: The time after which they repeat. Without one, nobody leaves after the last.
    """

    counts: Mapping[Any, int]
    cycle: Any = None
    table_field = "counts"
    entries_last = False

    def check(self, where: str) -> None:
        self.check_times(where, "{10: 2, 20: 2}")
        for time, number in self.counts.items():
            values.whole(f"{where}: the count of Slots at {time}", number, 0, limits.ENTITIES)
        if not any(self.counts.values()):
            raise ModelError(f"{where}: nobody could ever leave by {self}. Raise a count above 0.")

    def times(self) -> Iterator[tuple[float, int]]:
        """Each time from 0 on at which some may leave, and how many."""
        return self.repeated(sorted((time, int(n)) for time, n in self.counts.items() if n))


@dataclass(frozen=True, repr=False)
class ByTime(Quantity, TimeKeyed):
    """A duration that depends on when it is drawn: ``ByTime({"08:00": 4, "17:00": 6})``.

    Args:
        durations: The duration from each time on. A time is a number, a date, or clock text such
            as "08:00" or "Sat 00:00", which repeats daily or weekly.
        cycle: The time after which they repeat. Without one, the first must be from time 0, and
            the last stays.
    """

    durations: Mapping[Any, Duration]
    cycle: Any = None
    table_field = "durations"

    def check(self, where: str, each: ValueCheck) -> None:
        self.check_times(where, "{0: 4, 480: 6}")
        for time, duration in self.durations.items():
            check_quantity(f"{where} from {time}", duration, each)
        times = self.durations
        if self.cycle is None and all(map(values.is_number, times)) and min(times) > 0:
            raise ModelError(
                f"{where}: ByTime has no duration before time {min(times):g}. Give one from time "
                "0, or a cycle."
            )

    def _by_time(
        self, make: Callable[[Any, Stream], Value], stream: Stream
    ) -> Callable[[float], Value]:
        starts, cycle, wall = sorted(self.durations), self.cycle, self._timescale.wall
        made = [make(self.durations[t], stream.branch(f"{float(t):.12g}")) for t in starts]

        def at(time: float) -> Value:
            time += abs(time) * ROUNDING - stream.origin
            # Before the first start of a cycle the index is -1, which is the cycle before's last.
            return made[bisect_right(starts, wall(time) % cycle if cycle else max(time, 0)) - 1]

        return at

    def sampler(self, stream: Stream) -> Sampler:
        at, clock = self._by_time(sampler, stream), stream.clock
        return lambda entity: at(clock.now)(entity)

    def duration_sampler(self, stream: Stream, check: ValueCheck) -> Sampler:
        at, clock = self._by_time(partial(duration_sampler, check=check), stream), stream.clock
        return lambda entity: at(clock.now)(entity)

    def mean_reader(self, stream: Stream) -> Sampler:
        at, clock = self._by_time(mean_reader, stream), stream.clock
        return lambda entity: at(clock.now)(entity)

    def aged_sampler(self, stream: Stream) -> AgedSampler:
        at, clock = self._by_time(aged_sampler, stream), stream.clock
        return lambda entity, age: at(clock.now - age)(entity, age)

    def scaled(self, factor: float) -> ByTime:
        return self.with_fields(durations={t: scaled(d, factor) for t, d in self.durations.items()})
