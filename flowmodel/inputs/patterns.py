"""When entities arrive."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import accumulate, cycle, islice, repeat
from typing import Any

import numpy as np

from flowmodel import limits
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.distributions import ALMOST_ONE, Distribution, Exponential
from flowmodel.inputs.quantities import Duration, InOrder, check_quantity, duration_sampler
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
    @abstractmethod
    def check(self, where: str) -> None: ...

    @property
    @abstractmethod
    def endless(self) -> bool: ...

    @property
    def block_lengths(self) -> tuple[float, ...]:
        return ()

    @abstractmethod
    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        """The arrivals of a run that starts now. ``latest`` gives the last entity created."""


class _InBlocks(Pattern):
    block: float | Sequence[float]
    repeat: bool

    @property
    @abstractmethod
    def levels(self) -> Sequence[float]: ...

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
        for length in lengths:
            values.positive(f"{where} block", length)

    def _blocks(self, start: float) -> Iterator[tuple[int, float, float]]:
        """Each block's index, start and length, for as long as any arrival is still to come."""
        lengths = self.block_lengths
        last = max((index for index, level in enumerate(self.levels) if level), default=-1)
        for index in cycle(range(len(lengths))) if self.endless else range(last + 1):
            yield index, start, lengths[index]
            start += lengths[index]


@dataclass(frozen=True, repr=False)
class Counts(_InBlocks):
    """Exactly so many arrivals in each block, at uniform random times."""

    counts: Sequence[int]
    block: float | Sequence[float]
    repeat: bool = False

    @property
    def levels(self) -> Sequence[float]:
        return self.counts

    def check(self, where: str) -> None:
        for count in values.sequence(f"{where}: Counts' counts", self.counts):
            values.whole(f"{where}: each of Counts' counts", count, 0, limits.ENTITIES_PER_BLOCK)
        self._check_blocks(f"{where}: Counts'")

    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        def times(start: float, length: float, count: int) -> Iterator[float]:
            offsets = np.sort(stream.uniforms(count) * length)
            # Adding up the differences rounds exactly as the original's chain of timers does.
            delays = map(float, np.diff(offsets, prepend=0.0))
            yield from islice(accumulate(delays, initial=start), 1, None)

        for index, start, length in self._blocks(stream.clock.now):
            count = int(self.counts[index])
            yield Series(start, times(start, length, count) if count else iter(()), index)


@dataclass(frozen=True, repr=False)
class Rates(_InBlocks):
    """A Poisson process with, in each block, a mean of so many arrivals per ``per`` of time."""

    rates: Sequence[float]
    _: KW_ONLY
    block: float | Sequence[float]
    per: float = 1
    repeat: bool = False

    @property
    def levels(self) -> Sequence[float]:
        return self.rates

    def check(self, where: str) -> None:
        for rate in values.sequence(f"{where}: Rates' rates", self.rates):
            values.not_negative(f"{where}: each of Rates' rates", rate)
        values.positive(f"{where}: Rates' per", self.per)
        self._check_blocks(f"{where}: Rates'")
        most = max(r * b / self.per for r, b in zip(self.rates, self.block_lengths, strict=True))
        if most > limits.ENTITIES_PER_BLOCK:
            raise ModelError(
                f"{where}: Rates expects {most:,.0f} arrivals in one block, and the limit is "
                f"{limits.ENTITIES_PER_BLOCK:,}. Check per=, or use shorter blocks."
            )

    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        def times() -> Iterator[float]:
            # An arrival comes when the expected count has grown by an Exp(1) amount. What is
            # left of that amount carries over a block's end, so no rate leaks into the next.
            amounts = Exponential(1).numbers(stream)
            amount = None
            for index, time, length in self._blocks(start):
                series.block = index
                rate, end = self.rates[index] / self.per, time + length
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
    """Arrivals a ``gap`` apart. The first comes after one gap, unless ``first`` says when."""

    gap: Duration
    _: KW_ONLY
    first: float | None = None
    count: int | None = None

    @property
    def endless(self) -> bool:
        return self.count is None and not isinstance(self.gap, InOrder)

    def check(self, where: str) -> None:
        check_quantity(f"{where}: Every's gap", self.gap)
        if self.first is not None:
            values.not_negative(f"{where}: Every's first", self.first)
        if self.count is not None:
            values.whole(f"{where}: Every's count", self.count)
        longest = self.gap
        if isinstance(self.gap, Distribution):
            longest = self.gap.quantile(np.array([ALMOST_ONE]))[0]
        if self.endless and longest == 0:
            raise _no_gap(where)
        if self.count is not None and longest == 0:
            check_group_size(f"{where}: with a gap of 0, Every's count", self.count)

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
    """Arrivals at these times, in any order; equal times keep the order given.

    ``groups`` and each list in ``attributes`` have one value for each time.
    """

    times: Sequence[float]
    _: KW_ONLY
    groups: Sequence[int] | None = None
    attributes: Mapping[str, Sequence[Any]] | None = None

    @property
    def endless(self) -> bool:
        return False

    def check(self, where: str) -> None:
        for time in values.sequence(f"{where}: At's times", self.times, may_be_empty=True):
            values.not_negative(f"{where}: each of At's times", time)
        columns = [] if self.groups is None else [("groups", self.groups)]
        if self.attributes is not None and self.attributes != {}:
            example = '{"kind": ["a", "b"]}'
            columns += values.mapping(f"{where}: At's attributes", self.attributes, example).items()
        for name, column in columns:
            if not isinstance(column, tuple) or len(column) != len(self.times):
                expected = f"a list with a value for each of the {len(self.times)} times"
                raise values.refusal(f"{where}: At's {name}", expected, column)
        for size in self.groups or ():
            check_group_size(f"{where}: each of At's groups", size)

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
