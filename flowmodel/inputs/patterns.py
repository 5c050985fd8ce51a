"""When entities arrive."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from functools import cached_property
from itertools import accumulate, cycle, islice, pairwise, repeat
from typing import Any, ClassVar, Self

import numpy as np

from flowmodel import limits
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.distributions import Distribution, Exponential
from flowmodel.inputs.durations import scaled
from flowmodel.inputs.quantities import (
    Duration,
    InOrder,
    check_quantity,
    duration_sampler,
)
from flowmodel.inputs.scipy_support import scipy_quantile
from flowmodel.inputs.streams import Stream


@dataclass(slots=True)
class Series:
    """Arrivals of which each sets the timer for the next, from ``start`` on."""

    start: float
    times: Iterator[float]
    #: The block of the arrival that ``times`` gave last.
    block: int = 0
    #: For each arrival of a timetable, its group size (or None) and its attributes.
    details: Iterator[tuple[int | None, dict[str, Any]]] | None = None


class Pattern(values.Described, ABC):
    """When an Arrivals creates entities."""

    @abstractmethod
    def check(self, where: str) -> None: ...

    @property
    @abstractmethod
    def endless(self) -> bool: ...

    @property
    def block_lengths(self) -> tuple[float, ...]:
        return ()

    def expected(self, until: float) -> float:
        """About how many arrivals come before ``until``; too few rather than too many."""
        return 0

    @abstractmethod
    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        """The arrivals of a run that starts now. ``latest`` gives the last entity created."""

    @abstractmethod
    def scaled(self, factor: float) -> Pattern:
        """The same pattern with ``factor`` times the arrivals, as nearly as whole numbers allow."""

    def __mul__(self, factor: float) -> Pattern:
        return self.scaled(values.positive(f"The factor that multiplies {self}", factor))

    __rmul__ = __mul__


def _scaled_counts(counts: Sequence[int], factor: float) -> list[int]:
    """Rounds the running total, so that many small counts still grow by the factor."""
    totals = (math.floor(total * factor + 0.5) for total in accumulate(counts, initial=0))
    return [after - before for before, after in pairwise(totals)]


class _InBlocks(Pattern):
    block: float | Sequence[float]
    repeat: bool
    #: How far into its cycle it is at time 0, if it is from a sheet that starts at another time.
    phase = 0.0

    @property
    def cycle(self) -> float | None:
        return math.fsum(self.block_lengths) if self.repeat else None

    def begun(self, phase: float) -> Self:
        duplicate = copy.copy(self)
        object.__setattr__(duplicate, "phase", (self.phase + phase) % (self.cycle or math.inf))
        return duplicate

    @property
    @abstractmethod
    def levels(self) -> Sequence[float]: ...

    @property
    @abstractmethod
    def _means(self) -> Sequence[float]:
        """The mean number of arrivals in each block."""

    def expected(self, until: float) -> float:
        return self._expected_by(until + self.phase) - self._expected_by(self.phase)

    def _expected_by(self, until: float) -> float:
        ends, totals = np.cumsum([0, *self.block_lengths]), np.cumsum([0.0, *self._means])
        if not self.endless:
            return float(np.interp(until, ends, totals))
        if until == math.inf:
            return math.inf
        cycles, rest = divmod(until, float(ends[-1]))
        return cycles * float(totals[-1]) + float(np.interp(rest, ends, totals))

    @property
    def endless(self) -> bool:
        return self.repeat and any(self.levels)

    @property
    def block_lengths(self) -> tuple[float, ...]:
        if isinstance(self.block, Sequence):
            return tuple(map(float, self.block))
        return (float(self.block),) * len(self.levels)

    def _check_blocks(self, where: str) -> None:
        values.one_of(f"{where} repeat", self.repeat, False, True)
        lengths = self.block if isinstance(self.block, tuple) else [self.block] * len(self.levels)
        if len(lengths) != len(self.levels):
            raise ModelError(
                f"{where} block must be one length, or one for each of the {len(self.levels)} "
                f"blocks; got {len(lengths)} lengths."
            )
        for length in lengths if isinstance(self.block, tuple) else [self.block]:
            values.positive_duration(f"{where} block", length)

    def blocks(self, now: float = 0) -> Iterator[tuple[int, float, float]]:
        """Each block's index, start and length, for as long as any arrival is still to come.

        With a phase, the first may have started before ``now``.
        """
        lengths, start = self.block_lengths, now - self.phase
        last = max((index for index, level in enumerate(self.levels) if level), default=-1)
        for index in cycle(range(len(lengths))) if self.endless else range(last + 1):
            if start >= now or start + lengths[index] > now:
                yield index, start, lengths[index]
            start += lengths[index]


@dataclass(frozen=True, repr=False)
class Counts(_InBlocks):
    """Exactly so many arrivals in each block of time, at uniform random times within it.

    Args:
        counts: The number of arrivals in each block, the first of which starts at time 0.
        block: The length of every block, or a list with a length for each.
        repeat: Whether the first block comes again after the last.
    """

    counts: Sequence[int]
    block: float | Sequence[float]
    repeat: bool = False

    @property
    def levels(self) -> Sequence[float]:
        return self.counts

    @property
    def _means(self) -> Sequence[float]:
        return self.counts

    def check(self, where: str) -> None:
        of_each = f"{where}: each of Counts' counts"
        for count in values.sequence(f"{where}: Counts' counts", self.counts):
            values.whole(of_each, count, 0, limits.ENTITIES_PER_BLOCK)
        self._check_blocks(f"{where}: Counts'")

    def scaled(self, factor: float) -> Counts:
        return self.with_fields(counts=_scaled_counts(self.counts, factor))

    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        def times(start: float, length: float, count: int) -> Iterator[float]:
            offsets = np.sort(stream.uniforms(count) * length)
            # Adding up the differences rounds exactly as the original's chain of timers does.
            delays = map(float, np.diff(offsets, prepend=0.0))
            yield from islice(accumulate(delays, initial=start), 1, None)

        now = stream.clock.now
        for index, start, length in self.blocks(now):
            count = int(self.counts[index])
            arrivals = times(start, length, count) if count else iter(())
            if start < now:
                start, arrivals = now, (time for time in arrivals if time >= now)
            yield Series(start, arrivals, index)


@dataclass(frozen=True, repr=False)
class Rates(_InBlocks):
    """Poisson arrivals, at a mean rate that changes from one block of time to the next.

    Args:
        rates: The mean number of arrivals per ``per`` in each block, from time 0 on.
        block: The length of every block, or a list with a length for each.
        per: The length of time that a rate is for: 60 for hourly rates in a model of minutes.
        repeat: Whether the first block comes again after the last.
    """

    rates: Sequence[float]
    _: KW_ONLY
    block: float | Sequence[float]
    per: float = 1
    repeat: bool = False

    @property
    def levels(self) -> Sequence[float]:
        return self.rates

    @property
    def _means(self) -> Sequence[float]:
        return [r * b / self.per for r, b in zip(self.rates, self.block_lengths, strict=True)]

    def check(self, where: str) -> None:
        for rate in values.sequence(f"{where}: Rates' rates", self.rates):
            values.not_negative(f"{where}: each of Rates' rates", rate)
        values.positive_duration(f"{where}: Rates' per", self.per)
        self._check_blocks(f"{where}: Rates'")
        blocks = self.block if isinstance(self.block, tuple) else (self.block,)
        if any(isinstance(length, timedelta) for length in (self.per, *blocks)):
            return
        most = max(self._means)
        if most > limits.ENTITIES_PER_BLOCK:
            raise ModelError(
                f"{where}: Rates expects {most:,.0f} arrivals in one block, and the limit is "
                f"{limits.ENTITIES_PER_BLOCK:,}. Check per=, or use shorter blocks."
            )

    def scaled(self, factor: float) -> Rates:
        return self.with_fields(rates=[rate * factor for rate in self.rates])

    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        def times() -> Iterator[float]:
            # An arrival comes when the expected count has grown by an Exp(1) amount. What is
            # left of that amount carries over a block's end, so no rate leaks into the next.
            amounts = Exponential(1).numbers(stream)
            amount = None
            for index, time, length in self.blocks(start):
                series.block = index
                rate, end = self.rates[index] / self.per, time + length
                time = max(time, start)
                while rate > 0:
                    amount = next(amounts) if amount is None else amount
                    if time + amount / rate >= end:
                        amount = max(amount - (end - time) * rate, 0.0)
                        break
                    time, amount = time + amount / rate, None
                    yield time

        start = stream.clock.now
        series = Series(start, times())
        yield series


@dataclass(frozen=True, repr=False)
class Every(Pattern):
    """Arrivals one after another. ``Every(Exponential(5))`` is a Poisson process.

    Args:
        gap: The time from one arrival to the next: a number, a distribution, or any other duration.
        first: The time of the first arrival. By default it comes after one gap.
        count: How many arrivals there are. By default they never end.
    """

    gap: Duration
    _: KW_ONLY
    first: float | None = None
    count: int | None = None
    moment_fields: ClassVar = {"first": "from"}

    @property
    def endless(self) -> bool:
        return self.count is None and not isinstance(self.gap, InOrder)

    def check(self, where: str) -> None:
        check_quantity(f"{where}: Every's gap", self.gap)
        if self.first is not None:
            values.moment(f"{where}: Every's first", self.first)
        if self.count is not None:
            values.whole(f"{where}: Every's count", self.count)
        always_zero = self._mean_gap == 0
        if self.endless and always_zero:
            raise _no_gap(where)
        if self.count is not None and always_zero:
            check_group_size(f"{where}: with a gap of 0, Every's count", self.count)

    def scaled(self, factor: float) -> Every:
        count = self.count and _scaled_counts([self.count], factor)[0]
        return self.with_fields(gap=scaled(self.gap, 1 / factor), count=count)

    @cached_property
    def _mean_gap(self) -> float:
        """At least the mean gap, and infinite if only a run would show it."""
        if values.is_number(self.gap):
            return float(self.gap)  # type: ignore[arg-type]
        gap = self.gap
        if isinstance(gap, Distribution) and gap.has_timedeltas:
            return math.inf
        quantile = gap.quantile if isinstance(gap, Distribution) else scipy_quantile(gap)
        if quantile is None:
            return math.inf
        # The longest gap in each of 100 equal shares.
        with np.errstate(over="ignore"):
            return float(np.mean(np.abs(quantile(np.linspace(0.01, 1 - 1e-9, 100)))))

    def expected(self, until: float) -> float:
        gap, span = self._mean_gap, until - (self.first or 0)
        if span <= 0 or not gap < math.inf:
            return 0
        return min(span / gap if gap else math.inf, math.inf if self.count is None else self.count)

    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        start, gaps = stream.clock.now, self._gaps(stream, latest)
        if self.first is None:
            times: Iterator[float] = islice(accumulate(gaps, initial=start), 1, None)
        else:
            times = accumulate(gaps, initial=float(self.first))
        yield Series(start, times if self.count is None else islice(times, int(self.count)))

    def _gaps(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[float]:
        if isinstance(self.gap, InOrder):
            return map(float, self.gap.values)
        if isinstance(self.gap, Distribution):
            return self.gap.numbers(stream)
        return self._sampled_gaps(stream, latest)

    def _sampled_gaps(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[float]:
        sample = duration_sampler(self.gap, stream)
        clock, stalled = stream.clock, 0
        while True:
            gap = sample(latest())
            stalled = stalled + 1 if clock.now + gap == clock.now else 0
            if stalled > limits.EVENTS_AT_ONE_INSTANT and self.endless:
                raise _no_gap(stream.context(latest()))
            yield gap


def _no_gap(where: str) -> ModelError:
    return ModelError(
        f"{where}: with a gap of 0, arrivals never end and the clock never moves. "
        "Use a gap above 0, or say how many with Every(0, count=...)."
    )


@dataclass(frozen=True, repr=False)
class At(Pattern):
    """Arrivals at given times, as in a timetable.

    Args:
        times: Numbers, clock text or dates, in any order. Equal times keep the order given.
        groups: How many entities come at each time, in place of the ``group`` of the Arrivals.
        attributes: For each attribute's name, a list with its value at each time.
    """

    times: Sequence[float]
    _: KW_ONLY
    groups: Sequence[int] | None = None
    attributes: Mapping[str, Sequence[Any]] | None = None
    moment_fields: ClassVar = {"times": "from"}

    @property
    def endless(self) -> bool:
        return False

    def check(self, where: str) -> None:
        of_each = f"{where}: each of At's times"
        for time in values.sequence(f"{where}: At's times", self.times, may_be_empty=True):
            values.moment(of_each, time)
        columns = [] if self.groups is None else [("groups", self.groups)]
        if not values.is_empty(self.attributes):
            example = '{"kind": ["a", "b"]}'
            columns += values.mapping(f"{where}: At's attributes", self.attributes, example).items()
        for name, column in columns:
            if not isinstance(column, tuple) or len(column) != len(self.times):
                expected = f"a list with a value for each of the {len(self.times)} times"
                raise values.refusal(f"{where}: At's {name}", expected, column)
        for size in self.groups or ():
            check_group_size(f"{where}: each of At's groups", size)

    def scaled(self, factor: float) -> At:
        if self.groups is not None:
            return self.with_fields(groups=_scaled_counts(self.groups, factor))
        copies = _scaled_counts([1] * len(self.times), factor)
        rows = [row for row, number in enumerate(copies) for _ in range(number)]
        columns = self.attributes and {
            name: [column[row] for row in rows] for name, column in self.attributes.items()
        }
        return self.with_fields(times=[self.times[row] for row in rows], attributes=columns)

    def expected(self, until: float) -> float:
        sizes = zip(self.times, self.groups or repeat(1), strict=False)
        return sum(size for time, size in sizes if time < until)

    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        rows = sorted(range(len(self.times)), key=self.times.__getitem__)
        series = Series(stream.clock.now, (float(self.times[row]) for row in rows))
        if self.groups is not None or self.attributes:
            columns = (self.attributes or {}).items()
            sizes = (int(self.groups[row]) for row in rows) if self.groups else repeat(None)
            attributes = ({name: column[row] for name, column in columns} for row in rows)
            series.details = zip(sizes, attributes, strict=False)
        yield series


def check_group_size(where: str, size: Any) -> int:
    return values.whole(where, size, 0, limits.ENTITIES_PER_BLOCK)
