"""What the Dispatcher gives out from: a pool of members, or a stock."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import Resource
from flowmodel.engine.port import Count
from flowmodel.engine.requests import Need, Request
from flowmodel.engine.team import Member, Team, rounds
from flowmodel.inputs.staff import Shifts

if TYPE_CHECKING:
    from flowmodel.engine.admission import Admission
    from flowmodel.engine.run import Run


class Source:
    """``number`` more can be had while ``len(users) + number <= capacity``."""

    number: int
    label: str
    users: dict[Any, Any]
    capacity: float
    bit: int

    def __init__(self, run: Run) -> None:
        self.dispatcher = run.dispatcher
        self.wanted_by: dict[Need, None] = {}
        self.admissions: list[Admission] = []
        #: Its bit in a mask, and the mask of all that it is ever needed with.
        self.bit = self.needed_with = 1 << next(run.dispatcher.bits)
        self.strict = False
        #: What becomes of a job that one of its members is taken from, if they can be.
        self.preempt: str | None = None

    def to_be_had(self) -> float:
        """The most that will ever be free, if no entity moves."""
        raise NotImplementedError

    def ran_lower(self) -> None:
        """Whoever now lacks this too may pre-empt for it, and so get the rest of what it needs."""
        if self.preempt and self.wanted_by and self.needed_with != self.bit:
            self.dispatcher.wake(self)

    def _awaited(self) -> Need | None:
        self.dispatcher.refresh()
        for need in self.wanted_by:
            if need.may_fit_later() and any(rank[3].keeps_run_going for rank in need.ranks()):
                return need
        return None

    def awaits_background(self) -> bool:
        return self._awaited() is not None

    @property
    def awaited_by(self) -> str:
        need = self._awaited()
        asker = need and need.waiting[0][3].asker
        return asker.station.node.label if asker else self.label

    def rounds(self) -> list[int]:
        need = self._awaited()
        return (
            rounds([source for source in need.sources if isinstance(source, Team)]) if need else []
        )


class PoolTeam(Team, Source):
    """A pool, or the servers of a Process that gives them out as if they were one."""

    def __init__(self, run: Run, number: int, label: str, shifts: Shifts) -> None:
        Team.__init__(self, run, number, label, shifts, Resource(run.clock.env, 0))
        Source.__init__(self, run)
        #: The code of the rows that record its work, if any do.
        self.code: int | None = None
        self.busy = Count(run.since)
        #: Whether somebody asks for the same member again.
        self.remembers = False
        #: Gives the free member that suits a request, or None for the longest idle.
        self.choose: Callable[[Request], Member | None] | None = None
        #: For each component that needs it: the most jobs at once, and the members for each.
        self.demands: list[tuple[float, float]] = []
        #: The most entities in the system with which nobody could go short.
        self.ample_for: float = -1
        self._ample_at: dict[float, float] = {}
        self.on_shift_change = self._change_shift

    @property
    def is_plain(self) -> bool:
        """Whether any members will do, for whoever finds enough of them free."""
        return not (self.strict or self.preempt or self.remembers or self.choose)

    def start(self) -> None:
        self._measure_plenty()
        super().start()

    def never_ample(self) -> None:
        """Members are held in a way that no count of the entities inside can bound."""
        self.demands, self._ample_at, self.ample_for = [(math.inf, math.inf)], {}, -1

    def _measure_plenty(self) -> None:
        if self.level not in self._ample_at:
            self._ample_at[self.level] = _most_inside(sorted(self.demands), self.level)
        self.ample_for = self._ample_at[self.level]

    def _change_shift(self) -> None:
        self._measure_plenty()
        self.dispatcher.hold_for_shift(self.needed_with, self)
        if self.shifts.in_progress == "pause" and self.excess > 0:
            self.match()  # The idle leave first.
            # The jobs that got their staff last are paused, until the others fit the level.
            now = self.actor.clock.now
            working = [m.holder for m in self.users if not m.holder.is_done_by(now)]
            too_many = len(working) - self.level
            pausable = dict.fromkeys(request for request in working if request.may_pause)
            for request in sorted(pausable, key=lambda request: -request.turn):
                if too_many > 0 and (held := [m for m in request.holdings() if m.team is self]):
                    too_many -= len(held)
                    request.stop()


def _most_inside(demands: list[tuple[float, float]], level: float) -> float:
    """The largest count of entities with which ``level`` members are enough for every job."""
    each = sum(number for _, number in demands)
    if each == math.inf:
        return -1
    for jobs, number in demands:
        if jobs * each > level:
            return level // each
        level, each = level - jobs * number, each - number
        if not level < math.inf:
            break
    return math.inf
