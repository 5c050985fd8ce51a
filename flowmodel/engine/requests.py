"""The one way to hold things: a request gets all that it needs, or waits and holds nothing."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from heapq import heapify, heappop, heappush
from itertools import count
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import Resource
from flowmodel.engine.port import Link
from flowmodel.engine.team import GIVE_OUT, Member, Team
from flowmodel.entity import Entity
from flowmodel.inputs.staff import Shifts
from flowmodel.records.log import pack_row
from flowmodel.records.servers import SERVING

if TYPE_CHECKING:
    from flowmodel.engine.admission import Admission
    from flowmodel.engine.run import Run

#: Priority, since when it has waited, the entity's id, and the request. The lowest goes first.
Rank = tuple[float, float, int, "Request"]
#: A request that is for no entity comes after those that tie with it.
LAST = 2**32


class Need:
    """So many members of each of some teams, and the requests that wait for just that."""

    def __init__(self, counts: tuple[tuple[Team, int], ...]) -> None:
        self.counts = counts
        self.teams = [team for team, _ in counts]
        self.one_by_one = [team for team, number in counts for _ in range(number)]
        self.mask = sum(team.bit for team in self.teams)
        #: The number of the team that it last found wanting.
        self.lacked = self.teams[0].number
        #: A heap. Those that dropped out stay in it until they come to the top or crowd it.
        self.waiting: list[Rank] = []
        self._live = 0

    def fits(self) -> bool:
        for team, number in self.counts:
            if len(team.users) + number > team.capacity:
                self.lacked = team.number
                return False
        return True

    def may_fit_later(self) -> bool:
        """Whether it would fit on some shift to come, if nobody gave anything back."""
        return all(len(team.users) + number <= team.most for team, number in self.counts)

    def add(self, request: Request) -> None:
        if not self._live:
            for team in self.teams:
                team.wanted_by[self] = None
        self._live += 1
        request.rank = rank = request.priority, request.since, request.entity.id or LAST, request
        heappush(self.waiting, rank)

    def remove(self, request: Request) -> None:
        request.rank, waiting = None, self.waiting
        self._live -= 1
        if not self._live:
            waiting.clear()
            for team in self.teams:
                del team.wanted_by[self]
            return
        while waiting[0][3].rank is not waiting[0]:
            heappop(waiting)
        if len(waiting) > 2 * self._live + 16:
            waiting[:] = self.ranks()
            heapify(waiting)

    def ranks(self) -> Iterator[Rank]:
        return (rank for rank in self.waiting if rank[3].rank is rank)


class Request:
    """What an entity, a repair or a user's process asks for. Once it has members, a grant."""

    __slots__ = (
        "asked",
        "asker",
        "entity",
        "link",
        "members",
        "need",
        "priority",
        "rank",
        "since",
        "taken",
        "turn",
    )
    asked: float
    taken: float
    #: The order in which requests began to wait, and then in which they were put to work.
    turn: int

    def __init__(
        self, entity: Entity, asker: Any, need: Any, priority: float, since: float
    ) -> None:
        self.entity = entity
        self.asker: Admission = asker
        self.need: Need = need
        self.priority = priority
        self.since = since
        #: Its entry in the need's heap, while it waits.
        self.rank: Rank | None = None
        #: The link by which the entity would come in, while it waits in the component before.
        self.link: Link | None = None
        self.members: list[Member] | None = None

    def __lt__(self, other: Request) -> bool:
        """For those that are for no entity, or for one that could go to either of two places."""
        if self.link is None or other.link is None:
            return self.turn < other.turn
        return self.asker.precedence(self.need) < other.asker.precedence(other.need)

    def start(self) -> None:
        """Go on, now that the members have been granted after a wait."""

    def is_done_by(self, now: float) -> bool:
        """Whether it cannot be stopped."""
        return True

    def stop(self) -> None:
        """Give the members back, and ask again."""


class Dispatcher:
    """Gives out the members of one run's teams.

    Between events, no waiting request could start. Members that come free are *held* until the
    event's hand-overs are done, so that every request that then waits is considered.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._clock, self._rows = run, run.clock, run.log.stays.buffer
        self._needs: dict[tuple[tuple[Team, int], ...], Need] = {}
        self._bits = count()
        self.turns = count()
        #: The admissions whose offers may be out of date, and those whose always may be.
        self.stale: dict[Admission, None] = {}
        self.volatile: dict[Admission, None] = {}
        #: The mask of the teams that are held, and those that came free, in order.
        self.held = 0
        self.freed: dict[Team, None] = {}
        #: The needs that may be able to start a request.
        self._woken: dict[Need, None] = {}
        self._changing_shift = False
        self._give_out = self.give_out

    def need(self, counts: Iterable[tuple[Team, int]]) -> Need:
        key = tuple(counts)
        if key not in self._needs:
            for team, _ in key:
                team.bit = team.bit or 1 << next(self._bits)
            self._needs[key] = need = Need(key)
            for team in need.teams:
                team.needed_with |= need.mask
        return self._needs[key]

    def ask(self, request: Request) -> bool:
        """Grant a request now and return True, or let it wait."""
        need = request.need
        request.asked = self._clock.now
        if self.held & need.mask:
            self.held |= need.mask
        elif need.fits():
            self.grant(request)
            return True
        self.enlist(request)
        return False

    def enlist(self, request: Request) -> None:
        request.turn = next(self.turns)
        request.need.add(request)
        self._woken[request.need] = None

    def grant(self, request: Request) -> None:
        request.taken = now = self._clock.now
        request.members = members = []
        for team in request.need.one_by_one:
            member = team.take(request, SERVING)
            members.append(member)
            team.users[member] = None
            team.busy.add(1, now)

    def release(self, request: Request) -> None:
        """Take a request's members back, or withdraw it if it has none."""
        members, request.members = request.members, None
        if members is None:
            if request.rank is not None:
                request.need.remove(request)
                self._woken[request.need] = None
            return
        now, taken, inside = self._clock.now, request.taken, self._run.system.count
        for member in members:
            team = member.team
            del team.users[member]
            team.give_back(member)
            team.busy.add(-1, now)
            if team.excess:
                team.match()
            if team.code is not None:
                wait = taken - request.asked
                self._rows += pack_row(request.entity.id, team.code, 0, taken, now, now, wait)
            if team.wanted_by:
                self._woken.update(team.wanted_by)
            # Where nobody can go short, a hold would only change the order of timers that tie.
            if inside > team.ample_for:
                self.held |= team.needed_with
                self.freed[team] = None
        self._clock.due[self._give_out] = None

    def hold_for_shift(self, team: Team, mask: int) -> None:
        """Give nothing out until every level has changed and every new server has pulled."""
        self.held |= mask
        self.freed[team] = None
        self._woken.update(team.wanted_by)
        if not self._changing_shift:
            self._changing_shift = True
            self._run.actor.jump(self._clock.now, self._end_shift_change, priority=GIVE_OUT)

    def _end_shift_change(self) -> None:
        self._changing_shift = False
        self.give_out()

    def refresh(self) -> None:
        stale = self.stale
        while stale:
            stale.popitem()[0].refresh()

    def give_out(self) -> None:
        """Start waiting requests, best first, until none of them can."""
        if self._changing_shift:
            return
        stale, woken, best = self.stale, self._woken, list[Rank]()
        while True:
            if self.volatile:
                stale.update(self.volatile)
            while stale:
                stale.popitem()[0].refresh()
            while woken:
                need = woken.popitem()[0]
                if need.waiting and need.fits():
                    heappush(best, need.waiting[0])
            if not best:
                break
            rank = heappop(best)
            request = rank[3]
            need = request.need
            woken[need] = None
            if request.rank is rank is need.waiting[0] and need.fits():
                need.remove(request)
                if request.link is None:
                    self.grant(request)
                    request.start()
                else:
                    request.asker.call_in(request)
        self.held = 0
        self.freed.clear()

    def is_outranked(self, entity: Entity, need: Need, priority: float) -> bool:
        """Whether another entity's request with a team in common ranks ahead, and could start."""
        mine = priority, entity.ready, entity.id
        for team in need.teams:
            for rival in team.wanted_by:
                first = rival.waiting[0]
                if first[:3] < mine and rival.fits():
                    if first[3].entity is not entity:
                        return True
                    if any(r[:3] < mine and r[3].entity is not entity for r in rival.ranks()):
                        return True
        return False


class PoolTeam(Team):
    """A pool, all of whose members are given out by the dispatcher."""

    def __init__(self, run: Run, number: int, label: str, shifts: Shifts) -> None:
        super().__init__(run, number, label, shifts, Resource(run.clock.env, shifts.opening))
        self._dispatcher = run.dispatcher
        self.admissions: list[Admission] = []
        #: Whether a user's own process has asked for a member.
        self.lends = False
        #: For each component that needs it: the most jobs at once, and the members for each.
        self.demands: list[tuple[float, float]] = []
        self._ample_at: dict[float, float] = {}
        self.on_shift_change = self._change_shift

    def start(self) -> None:
        self.measure_plenty()
        super().start()

    def is_awaited(self) -> bool:
        """Whether a user's own process waits for a shift that is still to come."""
        waiting = (need for need in self.wanted_by if need.may_fit_later())
        return any(rank[2] == LAST for need in waiting for rank in need.ranks())

    def measure_plenty(self) -> None:
        if self.level not in self._ample_at:
            self._ample_at[self.level] = _most_inside(sorted(self.demands), self.level)
        self.ample_for = self._ample_at[self.level]

    def never_ample(self) -> None:
        """Members are held in a way that no count of the entities inside can bound."""
        self.demands, self._ample_at, self.ample_for = [(math.inf, math.inf)], {}, -1

    def _change_shift(self) -> None:
        self.measure_plenty()
        self._dispatcher.hold_for_shift(self, self.needed_with)
        if self.shifts.in_progress == "pause" and self.excess > 0:
            # The jobs that got their staff last are paused, until the others fit the level.
            now = self._clock.now
            held = [member.holder for member in self.users if not member.holder.is_done_by(now)]
            held.sort(key=lambda request: request.turn)
            while len(held) > self.level:
                request = held[-1]
                while held and held[-1] is request:
                    held.pop()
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
    return math.inf
