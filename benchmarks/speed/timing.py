"""Times rivals in turn, so that a slow spell of the machine falls on all of them."""

import gc
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    target: str
    measured: str
    met: bool


def interleaved(
    rivals: Mapping[str, Callable[[int], object]],
    rounds: int,
    clock: Callable[[], float] = time.process_time,
    every: Mapping[str, int] | None = None,
) -> dict[str, float]:
    """Each rival's median seconds. A rival is called with the round's number.

    One that is named in ``every`` takes its turn only once in that many rounds.
    """
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for number in range(rounds):
        for name, rival in rivals.items():
            if every and number % every.get(name, 1):
                continue
            gc.collect()
            began = clock()
            rival(number)
            seconds[name].append(clock() - began)
    return {name: median(times) for name, times in seconds.items()}
