"""One study in flowmodel and in another engine, side by side."""

from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import NamedTuple

from benchmarks.speed.timing import Table, in_turn, ratio, seconds, typical

#: Builds a model, runs it from a seed, and returns its figures, the mean residence first.
Study = Callable[[int], tuple[float, ...]]


class Race(NamedTuple):
    ours: Study
    theirs: Study
    rounds: int = 11

    def cells(self) -> list[str]:
        residences: tuple[list[float], list[float]] = [], []

        def timed(study: Study, means: list[float], seed: int) -> float:
            return seconds(lambda: means.append(study(seed)[0]))

        self.ours(0), self.theirs(0)  # Imports are not part of the race.
        rivals = [partial(timed, *pair) for pair in zip(self[:2], residences, strict=True)]
        ours, theirs = in_turn(rivals, self.rounds)
        agreement = " and ".join(f"{fmean(means):.1f}" for means in residences)
        return [typical(ours), typical(theirs), ratio(theirs, ours), agreement]


def table(other: str, races: dict[str, Race]) -> Table:
    heading = ["Study", "flowmodel", other, "flowmodel's speed", "Mean residence in each"]
    return Table(heading, {name: race.cells for name, race in races.items()})
