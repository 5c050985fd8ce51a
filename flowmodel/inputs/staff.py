"""Who is on duty: shifts, and pools of staff that several processes share."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, pairwise, takewhile
from typing import TYPE_CHECKING, Any, Literal, get_args

from flowmodel import limits
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look, check_icon
from flowmodel.inputs.quantities import Duration, check_quantity
from flowmodel.inputs.schedules import TimeKeyed

if TYPE_CHECKING:
    from flowmodel.inputs.downtime import Failures

Preempt = Literal["resume", "restart", "resample", "lose"] | None
PREEMPT = (None, "resume", "restart", "resample", "lose")
InProgress = Literal["finish", "pause", "fit"]


class Staffing(values.Described, ABC):
    """How many are on duty when: the base of Shifts and Roster. Infinity stands for unlimited."""

    in_progress: InProgress

    if TYPE_CHECKING:

        @property
        def levels(self) -> Mapping[Any, int | None]:
            """The number on duty from each time on, in an ordinary cycle."""

        @property
        def cycle(self) -> Any: ...

    @abstractmethod
    def check(self, where: str) -> None: ...

    @property
    @abstractmethod
    def opening(self) -> float:
        """The level at time 0."""

    @abstractmethod
    def changes(self) -> Iterator[tuple[float, float]]:
        """Each time after 0 at which a level starts, and that level."""

    @property
    @abstractmethod
    def highest(self) -> float: ...

    @abstractmethod
    def highest_after(self, time: float) -> float:
        """The highest of the levels that start after this time."""

    @property
    @abstractmethod
    def longest_stretch(self) -> float:
        """The longest that one person stays, breaks included, before the end of a shift."""

    @property
    def highest_number(self) -> int | None:
        """The highest level, or None if one is unlimited."""
        return None if self.highest == math.inf else int(self.highest)

    def steps(self, until: float) -> list[tuple[float, float]]:
        """Time 0 and each later time before ``until`` at which a level starts, with that level."""
        return [(0.0, self.opening), *takewhile(lambda step: step[0] < until, self.changes())]

    def duty_time(self, start: float, end: float) -> float:
        """The planned time on duty between two times, summed over all who work."""
        spans = pairwise([*self.steps(end), (end, 0)])
        return math.fsum(n * (b - max(a, start)) for (a, n), (b, _) in spans if b > max(a, start))

    def paid_time(self, start: float, end: float) -> float:
        """That time and the breaks."""
        return self.duty_time(start, end)


@dataclass(frozen=True, repr=False)
class Shifts(Staffing, TimeKeyed):
    """How many are on duty from each time on: ``Shifts({0: 2, 240: 0, 270: 3}, cycle=480)``.

    Args:
        levels: The number on duty from each time, or None for unlimited. A time is a number, a
            date, or clock text such as "08:00" or "Mon-Fri 08:00", which repeats daily or weekly.
        cycle: The time after which they repeat. Without one, the last level stays.
        in_progress: Whether a job whose server goes off duty is to "finish" as overtime or to
            "pause", or may only start if it will "fit" in before then.
    """

    levels: Mapping[Any, int | None]
    _: KW_ONLY
    cycle: Any = None
    in_progress: InProgress = "finish"
    table_field = "levels"

    def check(self, where: str) -> None:
        self.check_times(where, "{0: 2, 240: 1}")
        for time, level in self.levels.items():
            if level is not None:
                also = ", or None for unlimited"
                values.whole(
                    f"{where}: the level of Shifts at {time}", level, 0, limits.SERVERS, also
                )
        values.one_of(f"{where}: Shifts' in_progress", self.in_progress, *get_args(InProgress))
        if not self.highest:
            raise ModelError(f"{where}: nobody is ever on duty in {self}. Raise a level above 0.")

    @cached_property
    def _steps(self) -> list[tuple[float, float]]:
        return sorted((t, math.inf if n is None else int(n)) for t, n in self.levels.items())

    @cached_property
    def highest(self) -> float:
        return max(math.inf if n is None else int(n) for n in self.levels.values())

    @property
    def opening(self) -> float:
        """Before the first time given, the level is 0 or the last cycle's."""
        if self._steps[0][0] == 0:
            return self._steps[0][1]
        return 0 if self.cycle is None else self._steps[-1][1]

    def changes(self) -> Iterator[tuple[float, float]]:
        return (step for step in self.repeated(self._steps) if step[0] > 0)

    @cached_property
    def _highest_from(self) -> list[float]:
        levels: list[float] = [0, *(level for _, level in self._steps[::-1])]
        return list(accumulate(levels, max))[::-1]

    def highest_after(self, time: float) -> float:
        passed = 0 if self.cycle else bisect_right(self._steps, (time, math.inf))
        return self._highest_from[passed]

    @cached_property
    def longest_stretch(self) -> float:
        """One person can stay for as long as the level is above 0."""
        steps = self._steps
        if all(level for _, level in steps) or (self.cycle is None and steps[-1][1]):
            return math.inf
        if self.cycle is not None:
            steps = steps + [(time + self.cycle, level) for time, level in steps]
        starts = [next(run) for _, run in groupby(steps, lambda step: step[1] > 0)]
        return max(end - start for (start, level), (end, _) in pairwise(starts) if level)


def as_shifts(level: int | Staffing) -> Staffing:
    return level if isinstance(level, Staffing) else _constant(level)


@lru_cache(256)
def _constant(level: int) -> Shifts:
    return Shifts({0: level})


@dataclass(frozen=True, eq=False, repr=False)
class Pool(values.Named):
    """Staff, rooms or equipment that components share through ``needs={pool: 1}``.

    Args:
        name: Unique in the model.
        size: How many members it has: a number, Shifts or a Roster.
        strict: Whether nobody may pass a waiting request that ranks ahead, even one that is short
            of something else.
        preempt: If given, a job of lower ``priority`` takes members from running jobs, which later
            "resume", "restart" or "resample", or whose entities we "lose".
        failures: How its members break down: Failures, or a list of those.
        cost: For each member and unit of time on duty.
        icon: How the replay draws a member: a name such as "person", or an emoji.
        speed: If given, members have positions on the floor, and travel to where they are needed.
            A number, a distribution, a By or a function of the entity, drawn for each trip.
        acceleration: If given, a trip is from rest to rest, and braking takes as long as starting.
        home: The node at which members who move start.
        go_home: Whether those with no job go back there. By default they stay where they finish.
    """

    name: str
    size: int | Staffing
    _: KW_ONLY
    strict: bool = False
    preempt: Preempt = None
    failures: Failures | Sequence[Failures] | None = None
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
        if isinstance(self.size, Staffing):
            self.size.check(f"{self.label}: size")
        else:
            also = ", or Shifts or a Roster"
            values.whole(f"{self.label}: size", self.size, 1, limits.SERVERS, also)
        if self.failure_modes and self.most_servers is None:
            raise ModelError(f"{self.label}: failures is for each member, so limit every level.")

    @property
    def failure_modes(self) -> Mapping[str, Failures]:
        from flowmodel.inputs.downtime import failure_modes  # A repair's crew is a Pool in turn.

        return failure_modes(f"{self.label}: failures", self.failures)

    @property
    def all_needs(self) -> Sequence[Any]:
        """What the repairs of its members need."""
        return [mode.needs for mode in self.failure_modes.values()]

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
    def shifts(self) -> Staffing:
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
        summary += ", in shifts" * isinstance(self.size, Staffing)
        return Look("pool", summary, icon=self.icon)
