"""Who is on duty: shifts, and pools of staff that several processes share."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, count
from typing import Literal

from flowmodel import limits
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look, check_icon
from flowmodel.inputs.quantities import Duration, check_quantity

Preempt = Literal["resume", "restart", "resample"] | None
PREEMPT = (None, "resume", "restart", "resample")


@dataclass(frozen=True, repr=False)
class Shifts(values.Described):
    """How many are on duty from each time on: ``Shifts({0: 2, 240: 0, 270: 3}, cycle=480)``.

    Args:
        levels: The number on duty from each time, or None for unlimited.
        cycle: The time after which they repeat. Without one, the last level stays.
        in_progress: Whether a job whose server goes off duty is to "finish" as overtime, or to
            "pause".
    """

    levels: Mapping[float, int | None]
    _: KW_ONLY
    cycle: float | None = None
    in_progress: Literal["finish", "pause"] = "finish"

    def check(self, where: str) -> None:
        values.mapping(f"{where}: Shifts' levels", self.levels, "{0: 2, 240: 1}")
        for time, level in self.levels.items():
            values.not_negative(f"{where}: each time in Shifts", time)
            if level is not None:
                also = ", or None for unlimited"
                values.whole(
                    f"{where}: the level of Shifts at {time}", level, 0, limits.SERVERS, also
                )
        values.one_of(f"{where}: Shifts' in_progress", self.in_progress, "finish", "pause")
        if self.cycle is not None:
            latest = max(self.levels)
            if values.positive(f"{where}: Shifts' cycle", self.cycle) <= latest:
                raise values.refusal(f"{where}: Shifts' cycle", f"above {latest}", self.cycle)
        if not self.highest:
            raise ModelError(f"{where}: nobody is ever on duty in {self}. Raise a level above 0.")

    @cached_property
    def _steps(self) -> list[tuple[float, float]]:
        """The levels in order of time, with infinity for unlimited."""
        return sorted((t, math.inf if n is None else int(n)) for t, n in self.levels.items())

    @property
    def highest(self) -> float:
        return max(level for _, level in self._steps)

    @property
    def highest_number(self) -> int | None:
        """The highest level, or None if one is unlimited."""
        return None if self.highest == math.inf else int(self.highest)

    @property
    def opening(self) -> float:
        """The level at time 0. Before the first time given, that is 0 or the last cycle's."""
        if self._steps[0][0] == 0:
            return self._steps[0][1]
        return 0 if self.cycle is None else self._steps[-1][1]

    def changes(self) -> Iterator[tuple[float, float]]:
        """Each time after 0 at which a level starts, and that level."""
        for start in [0.0] if self.cycle is None else (n * self.cycle for n in count()):
            yield from ((float(start + t), level) for t, level in self._steps if start + t > 0)

    @cached_property
    def _highest_from(self) -> list[float]:
        levels: list[float] = [0, *(level for _, level in self._steps[::-1])]
        return list(accumulate(levels, max))[::-1]

    def highest_after(self, time: float) -> float:
        passed = 0 if self.cycle else bisect_right(self._steps, (time, math.inf))
        return self._highest_from[passed]


def as_shifts(level: int | Shifts) -> Shifts:
    return level if isinstance(level, Shifts) else _constant(level)


@lru_cache(256)
def _constant(level: int) -> Shifts:
    return Shifts({0: level})


@dataclass(frozen=True, eq=False, repr=False)
class Pool(values.Described):
    """Staff, rooms or equipment that components share through ``needs={pool: 1}``.

    Args:
        name: Unique in the model.
        size: How many members it has: a number, or Shifts.
        strict: Whether nobody may pass a waiting request that ranks ahead, even one that is short
            of something else.
        preempt: If given, a job of lower ``priority`` takes members from running jobs, which later
            "resume", "restart" or "resample".
        cost: For each member and unit of time on duty.
        icon: How the replay draws a member: a name such as "person", or an emoji.
        speed: If given, members have positions on the floor, and travel to where they are needed.
            A number, a distribution, a By or a function of the entity, drawn for each trip.
        acceleration: If given, a trip is from rest to rest, and braking takes as long as starting.
        home: The node at which members who move start.
        go_home: Whether those with no job go back there. By default they stay where they finish.
    """

    name: str
    size: int | Shifts
    _: KW_ONLY
    strict: bool = False
    preempt: Preempt = None
    cost: float | None = None
    icon: str | None = None
    speed: Duration | None = None
    acceleration: float | None = None
    home: str | None = None
    go_home: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        values.text("Pool: name", self.name)
        check_icon(self.label, self.icon)
        self._check_motion()
        values.one_of(f"{self.label}: strict", self.strict, False, True)
        values.one_of(f"{self.label}: preempt", self.preempt, *PREEMPT)
        if self.cost is not None:
            values.not_negative(f"{self.label}: cost", self.cost)
        if isinstance(self.size, Shifts):
            self.size.check(f"{self.label}: size")
        else:
            values.whole(f"{self.label}: size", self.size, 1, limits.SERVERS, ", or Shifts")

    def _check_motion(self) -> None:
        values.one_of(f"{self.label}: go_home", self.go_home, True, False)
        if self.speed is None:
            if self.acceleration is not None or self.home is not None or self.go_home:
                raise ModelError(
                    f"{self.label}: acceleration, home and go_home are for members who move. "
                    "Give speed= too."
                )
            return
        check_quantity(f"{self.label}: speed", self.speed, values.positive)
        if self.acceleration is not None:
            values.positive(f"{self.label}: acceleration", self.acceleration)
        if not isinstance(self.home, str):
            raise values.refusal(f"{self.label}: home", "the node where members start", self.home)

    @property
    def may_be_called_off(self) -> bool:
        """Whether a member can be taken from a job that it is on its way to."""
        return self.preempt is not None or self.shifts.in_progress == "pause"

    @property
    def label(self) -> str:
        return f'Pool "{self.name}"'

    @property
    def shifts(self) -> Shifts:
        return as_shifts(self.size)

    @property
    def cost_rate(self) -> float | None:
        return self.cost

    @property
    def most_servers(self) -> int | None:
        return self.shifts.highest_number

    @property
    def look(self) -> Look:
        summary = "Pool" if self.most_servers is None else f"Pool of {self.most_servers:,}"
        summary += ", in shifts" * isinstance(self.size, Shifts)
        return Look("pool", summary, icon=self.icon)
