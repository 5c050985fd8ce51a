"""Who is on duty: shifts, and pools of staff that several processes share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from itertools import count
from typing import Literal

from flowmodel import limits
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look, check_icon
from flowmodel.inputs.quantities import Duration, check_quantity


@dataclass(frozen=True, repr=False)
class Shifts(values.Described):
    """How many are on duty from each time on: ``Shifts({0: 2, 240: 0, 270: 3}, cycle=480)``.

    Without ``cycle`` the last level stays. ``in_progress`` says what becomes of a job whose
    server goes off duty: it is finished as overtime, or paused.
    """

    levels: Mapping[float, int]
    _: KW_ONLY
    cycle: float | None = None
    in_progress: Literal["finish", "pause"] = "finish"

    def check(self, where: str) -> None:
        values.mapping(f"{where}: Shifts' levels", self.levels, "{0: 2, 240: 1}")
        for time, level in self.levels.items():
            values.not_negative(f"{where}: each time in Shifts", time)
            values.whole(f"{where}: the level of Shifts at {time}", level, 0, limits.SERVERS)
        values.one_of(f"{where}: Shifts' in_progress", self.in_progress, "finish", "pause")
        if self.cycle is not None:
            latest = max(self.levels)
            if values.positive(f"{where}: Shifts' cycle", self.cycle) <= latest:
                raise values.refusal(f"{where}: Shifts' cycle", f"above {latest}", self.cycle)
        if not self.highest:
            raise ModelError(f"{where}: nobody is ever on duty in {self}. Raise a level above 0.")

    @property
    def highest(self) -> int:
        return int(max(self.levels.values()))

    @property
    def opening(self) -> int:
        """The level at time 0. Before the first time given, that is 0 or the last cycle's."""
        before = 0 if self.cycle is None else self.levels[max(self.levels)]
        return int(self.levels.get(0, before))

    def changes(self) -> Iterator[tuple[float, int]]:
        """Each time after 0 at which a level starts, and that level."""
        ordered = sorted(self.levels.items())
        for start in [0.0] if self.cycle is None else (n * self.cycle for n in count()):
            yield from ((float(start + t), int(level)) for t, level in ordered if start + t > 0)

    def highest_after(self, time: float) -> int:
        later = (n for start, n in self.levels.items() if self.cycle is not None or start > time)
        return int(max(later, default=0))


def as_shifts(level: int | Shifts) -> Shifts:
    return level if isinstance(level, Shifts) else Shifts({0: level})


@dataclass(frozen=True, eq=False, repr=False)
class Pool(values.Described):
    """Staff or equipment that processes share through ``needs={pool: 1}``."""

    name: str
    size: int | Shifts
    _: KW_ONLY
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
        return self.shifts.in_progress == "pause"

    @property
    def label(self) -> str:
        return f'Pool "{self.name}"'

    @property
    def shifts(self) -> Shifts:
        return as_shifts(self.size)

    @property
    def rate(self) -> float | None:
        return self.cost

    @property
    def most_servers(self) -> int | None:
        return self.shifts.highest

    @property
    def look(self) -> Look:
        summary = f"Pool of {self.most_servers:,}" + ", in shifts" * isinstance(self.size, Shifts)
        return Look("pool", summary, icon=self.icon)
