"""Times rivals in turn, so that a slow spell of the machine falls on all of them."""

import gc
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median, quantiles
from typing import NamedTuple


class Table(NamedTuple):
    """A table of the page. Each row has a name, and a function that measures its other cells."""

    heading: Sequence[str]
    rows: Mapping[str, Callable[[], Sequence[str]]]


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    gc.collect()
    began = clock()
    work()
    return clock() - began


def in_turn(rivals: Sequence[Callable[[int], float]], rounds: int) -> list[list[float]]:
    """Each rival's seconds in each round. A rival is given the round's number, and times itself."""
    times: list[list[float]] = [[] for _ in rivals]
    turns = list(zip(rivals, times, strict=True))
    for number in range(rounds):
        for rival, own in turns:
            own.append(rival(number))
        turns.reverse()
    return times


def ratio(above: Sequence[float], below: Sequence[float]) -> str:
    """The median of the rounds' own ratios, and their quartiles."""
    ratios = [a / b for a, b in zip(above, below, strict=True)]
    low, middle, high = quantiles(ratios, method="inclusive")
    digits = 2 if middle < 5 else 1
    return f"{middle:.{digits}f}× ({low:.{digits}f} to {high:.{digits}f})"


def typical(times: Sequence[float]) -> str:
    return f"{median(times):.3f} s" if median(times) < 0.1 else f"{median(times):.2f} s"
