"""The pattern in which a log's entities came."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from flowmodel.analysis.drafting import code
from flowmodel.analysis.drafting.calendar import Calendar
from flowmodel.analysis.drafting.code import Part
from flowmodel.analysis.drafting.kinds import CHANCE, FEWEST
from flowmodel.analysis.drafting.times import fitted
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.logs.arrival_rates import rates_of

#: What a pattern must gain in deviance over a steady rate, beyond Akaike's 2 for each number.
_PRICE_OF_A_PATTERN = 6
#: The share of arrivals that must keep to a timetable.
_BOOKED = 0.9


@dataclass(frozen=True)
class _Shape:
    """Rates for each block of a cycle, which took so many ``numbers`` from the log."""

    rates: Floats
    block: float
    numbers: int | np.integer[Any]
    code: str
    words: str


def pattern(times: Floats, window: tuple[float, float], calendar: Calendar) -> tuple[Part, str]:
    """The pattern of these sorted times, and how many come at once, or "" for one."""
    everyone, booked = times, _appointments(times, calendar)
    times, group = _groups(times, calendar)
    span = window[1] - window[0]
    steady = Part(code.call("Every", code.call("Exponential", mean=code.number(span / len(times)))))
    shape = min(
        _shapes(times, window, calendar),
        key=lambda each: _score(each, times, window),
        default=None,
    )
    flat = -2 * len(times) * (math.log(len(times) / span) - 1) + 2
    if shape is None or _score(shape, times, window) + _PRICE_OF_A_PATTERN > flat:
        if _not_poisson(gaps := np.diff(times), calendar.grain):
            gap = fitted(gaps, np.zeros(len(gaps), bool))
            steady = Part(code.call("Every", gap.code), gap.notes)
        steady.notes.insert(0, "The log shows no pattern by hour or weekday.")
        steady.notes += [*_trend(times, window, np.array([1.0]), span), *booked]
        return steady, group
    for cycle, name in ((calendar.week, "week"), (calendar.day, "day")):
        if timetable := _timetable(everyone, window, cycle, name, calendar):
            return timetable
    notes = [shape.words, *_trend(times, window, shape.rates, shape.block), *booked]
    if not _tally(times, window, shape.block, len(shape.rates))[1].all():
        notes.append("Guess: nobody comes at the times that the log does not reach.")
    per = calendar.day if shape.block >= calendar.day else calendar.hour
    lengths = {"block": code.number(shape.block, 12), "per": code.number(per, 12)}
    return Part(code.call("Rates", shape.code, **lengths, repeat="True"), notes), group


def _groups(times: Floats, calendar: Calendar) -> tuple[Floats, str]:
    """Those who came at one instant are a group, unless a coarse clock would explain it."""
    moments, sizes = np.unique(times, return_counts=True)
    tied = 1 - len(moments) / len(times)
    if len(moments) < FEWEST or tied < 0.05 + 3 * np.mean(np.diff(moments) < 1.5 * calendar.grain):
        return times, ""
    found, counts = np.unique(sizes, return_counts=True)
    shares = code.shares(dict(zip(found.tolist(), counts.tolist(), strict=True)))
    return moments, code.call("Pick", shares) if len(found) > 1 else str(found[0])


def _not_poisson(gaps: Floats, grain: float) -> bool:
    """In a Poisson process the gaps' deviation is their mean, unless a coarse clock adds to it."""
    excess, chance = gaps.std() / gaps.mean() - 1, 0.1 + 3 / math.sqrt(len(gaps))
    return bool(len(gaps) >= FEWEST and (excess < -chance or excess > chance + grain / gaps.mean()))


def _appointments(times: Floats, calendar: Calendar) -> list[str]:
    quarters = 4 * times / calendar.hour
    share = np.mean(np.abs(quarters - quarters.round()) < 1e-6)
    if share < 0.1 + 3 * 4 * calendar.grain / calendar.hour:
        return []
    return [f"{share:.0%} came exactly on a quarter hour. If they were booked, use fm.At for them."]


def _timetable(
    times: Floats, window: tuple[float, float], cycle: float, name: str, calendar: Calendar
) -> tuple[Part, str] | None:
    """Bookings: nearly all come at times that recur, in numbers too steady for chance."""
    start, end = window
    slots, counts = np.unique(np.round(times % cycle, 6), return_counts=True)
    chances = np.ceil((end - slots) / cycle) - np.ceil((start - slots) / cycle)
    regular = (counts >= 2) & (counts >= chances / 2)
    if end - start < 1.5 * cycle or counts[regular].sum() < _BOOKED * len(times):
        return None
    moments, came = np.unique(times, return_counts=True)
    slot_of, most = slots.searchsorted(np.round(moments % cycle, 6)), np.zeros(len(slots), int)
    np.maximum.at(most, slot_of, came)
    # Where a coarse clock puts Poisson arrivals in slots, the variance in each equals its mean.
    squares = (np.bincount(slot_of, came**2) - counts**2 / np.maximum(chances, 1))[regular]
    if squares.sum() > 0.5 * (counts * (1 - 1 / np.maximum(chances, 1)))[regular].sum():
        return None
    listed = code.numbers(slots[regular].repeat(most[regular]), 10)
    loops = f"for {name} in range({math.ceil(end / cycle)})\nfor time in {listed}"
    each = f"[\n{name} * {code.number(cycle, 12)} + time\n{loops}".replace("\n", "\n    ")
    notes = [f"Bookings in each {name} from {calendar.origin(cycle)}. Add {name}s to run longer."]
    booked = int((most * chances)[regular].sum())
    if len(times) >= booked:
        return Part(code.call("At", f"{each}\n]"), notes), ""
    notes.append("A group of 0 is a booking that nobody came for.")
    kept = code.call("Pick", code.shares({1: len(times), 0: booked - len(times)}))
    return Part(code.call("At", f"{each}\n]"), notes), kept


def _watched(until: float, block: float, slots: int) -> Floats:
    """How much of the time from 0 to ``until`` falls in each block of a cycle."""
    cycles, rest = divmod(until, block * slots)
    return np.asarray(cycles * block + np.clip(rest - np.arange(slots) * block, 0, block))


def _tally(
    times: Floats, window: tuple[float, float], block: float, slots: int
) -> tuple[Floats, Floats]:
    """For each block of a cycle, the arrivals in it and the time for which it was watched."""
    at = np.floor(np.minimum(times / block + 1e-9, window[1] / block - 1e-9)).astype(int) % slots
    watched = _watched(window[1], block, slots) - _watched(window[0], block, slots)
    return np.bincount(at, minlength=slots).astype(float), watched * (watched > 1e-9 * block)


def _shapes(times: Floats, window: tuple[float, float], calendar: Calendar) -> Iterator[_Shape]:
    hour, day, week = calendar.hour, calendar.day, calendar.week
    weekly, first = window[1] - window[0] > 2 * day, calendar.origin(week)
    if weekly and calendar.can_see(day):
        rates = rates_of(*_tally(times, window, day, 7))
        words = f"Arrivals a day, for each day of the week from {first}."
        yield _Shape(rates, day, np.count_nonzero(rates), code.numbers(rates * day), words)
    for slots, name in ((24, "hour"), (48, "half hour")):
        if not calendar.can_see(block := day / slots):
            continue
        rates = rates_of(*_tally(times, window, block, slots))
        words = f"Arrivals an hour, for each {name} of the day from {calendar.origin(day)}."
        yield _Shape(rates, block, np.count_nonzero(rates), code.numbers(rates * hour), words)
        if not weekly:
            continue
        counts, watched = (each.reshape(7, -1) for each in _tally(times, window, block, 7 * slots))
        for _ in range(20):  # Each is the likeliest given the other.
            days = rates_of(counts.sum(axis=1), watched @ rates)
            days /= days[days > 0].mean()
            rates = rates_of(counts.sum(axis=0), days @ watched)
        loops = f"day * rate\nfor day in {code.numbers(days)}\nfor rate in "
        product = f"[\n{loops}{code.numbers(rates * hour)}".replace("\n", "\n    ") + "\n]"
        both = f"{words[:-1]}, times a factor for each day of the week from {first}."
        numbers = np.count_nonzero(rates) + np.count_nonzero(days) - 1
        yield _Shape(np.outer(days, rates).ravel(), block, numbers, product, both)
        if slots == 24:
            rates = rates_of(counts, watched).ravel()
            words = f"Arrivals an hour, for each hour of the week from {first}."
            yield _Shape(rates, block, np.count_nonzero(rates), code.numbers(rates * hour), words)


def _score(shape: _Shape, times: Floats, window: tuple[float, float]) -> float:
    """Akaike's criterion for a Poisson process of this shape."""
    counts, watched = _tally(times, window, shape.block, len(shape.rates))
    likelihood = special.xlogy(counts, shape.rates).sum() - watched @ shape.rates
    return float(2 * shape.numbers - 2 * likelihood)


def _trend(times: Floats, window: tuple[float, float], rates: Floats, block: float) -> list[str]:
    """A note if the thirds of the log differ by more than the pattern and chance explain."""
    edges = np.linspace(*window, 4)
    expected = np.diff([_watched(edge, block, len(rates)) @ rates for edge in edges])
    counts = np.histogram(times, edges)[0]
    if expected.min() <= 0:
        return []
    expected *= counts.sum() / expected.sum()
    if stats.chisquare(counts, expected).pvalue > CHANCE or np.ptp(counts / expected) < 0.1:
        return []
    thirds = ", ".join(f"{each:.0%}" for each in counts / expected)
    return [f"Demand drifts: the thirds of the log have {thirds} of this."]
