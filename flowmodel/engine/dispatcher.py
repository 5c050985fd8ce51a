"""Decides which of the waiting requests gets what comes free."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from flowmodel.engine.requests import Need, Rank, Request
from flowmodel.engine.team import GIVE_OUT, Member
from flowmodel.entity import Entity
from flowmodel.records.log import pack_row
from flowmodel.records.servers import SERVING

if TYPE_CHECKING:
    from flowmodel.engine.admission import Admission
    from flowmodel.engine.run import Run
    from flowmodel.engine.source import PoolTeam, Source


class Dispatcher:
    """Gives out the pools and stocks of one run.

    Between events, no waiting request could start. What comes free is *held* until the event's
    hand-overs are done, so that every request that then waits is considered.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._clock, self._system = run, run.clock, run.system
        self._record = run.log.stays.buffer.extend
        self.needs: WeakValueDictionary[Any, Need] = WeakValueDictionary()
        self.bits, self.turns = count(), count()
        #: The admissions whose offers may be out of date, and those whose always may be.
        self.stale: dict[Admission, None] = {}
        self.volatile: dict[Admission, None] = {}
        #: The mask of the sources that are held, and those that came free, in order.
        self.held = 0
        self.freed: dict[Source, None] = {}
        #: The needs that may be able to start a request.
        self._woken: dict[Need, None] = {}
        self._first: deque[Callable[[], object]] = deque()
        self._changing_shift = False
        self._give_out = self.give_out

    def ask(self, request: Request) -> bool:
        """Grant a request now and return True, or let it wait."""
        need = request.need
        request.asked = self._clock.now
        request.turn = next(self.turns)
        if self.held & need.mask:
            self.held |= need.mask
        else:
            if not need.plain:
                self.refresh()
            if need.fits(request):
                self.grant(request)
                return True
        self.enlist(request)
        return False

    def enlist(self, request: Request) -> None:
        request.need.add(request)
        self._woken[request.need] = None

    def withdraw(self, request: Request) -> None:
        need = request.need
        need.remove(request)
        if need.waiting:
            self._woken[need] = None
        if not need.plain:
            for source in need.sources:
                if source.strict:
                    self.wake(source)

    def grant(self, request: Request) -> None:
        request.taken = now = self._clock.now
        request.members = members = []
        need: Any = request.need
        for team in need.one_by_one:  # The loop is ``take``, written out.
            member = team.take(request, SERVING)
            members.append(member)
            team.users[member] = None
            busy = team.busy
            if busy.count >= busy.peak:
                busy.mind_peak(now)
            busy.count += 1
        if not need.plain:
            need.take(request)

    def take(self, request: Request, team: PoolTeam, member: Member | None) -> None:
        """Add a free member to a grant: that one, or else the longest idle."""
        assert request.members is not None
        request.members.append(member := team.take(request, SERVING, member))
        team.users[member] = None
        team.busy.add(1, request.taken)

    def release(self, request: Request) -> None:
        """Take a request's members back, or withdraw it if it has none."""
        members: Any = request.members
        if members is None:
            if request.rank is not None:
                self.withdraw(request)
            return
        request.members = None
        now = self._clock.now
        for member in members:
            team = member.team
            del team.users[member]
            team.give_back(member)
            busy = team.busy
            if busy.count > busy.peak:
                busy.mind_peak(now)
            busy.count -= 1
            if team.excess:
                team.match()
            if team.code is not None:
                taken = request.taken
                wait = taken - request.asked
                self._record(pack_row(request.entity.id, team.code, 0, taken, now, now, wait))
            if team.wanted_by:
                self._woken |= team.wanted_by
            # Where nobody can go short, a hold would only change the order of timers that tie.
            if self._system.count > team.ample_for:
                self.held |= team.needed_with
                self.freed[team] = None
        self._clock.due[self._give_out] = None

    def came_free(self, source: Source) -> None:
        """There is more of it, other than through ``release``."""
        self.held |= source.needed_with
        self.freed[source] = None
        self.wake(source)

    def wake(self, source: Source | None = None) -> None:
        """Look again at those who want ``source``, and at any changed offers, after this event."""
        if source is not None:
            self._woken.update(source.wanted_by)
        self._clock.due[self._give_out] = None

    def before_giving_out(self, action: Callable[[], object]) -> None:
        """Act once the hand-over under way is done, so that what it asks for is considered too."""
        self._first.append(action)
        self.wake()

    def hold_for_shift(self, mask: int, source: Source | None = None) -> None:
        """Give nothing out until every level has changed and every new server has pulled."""
        self.held |= mask
        if source is not None:
            self.came_free(source)
        if not self._changing_shift:
            self._changing_shift = True
            self._run.actor.jump(self._clock.now, self._end_shift_change, priority=GIVE_OUT)

    def _end_shift_change(self) -> None:
        self._changing_shift = False
        self.give_out()

    def refresh(self) -> None:
        """Bring every offer up to date."""
        stale = self.stale
        if self.volatile:
            stale.update(self.volatile)
        while stale:
            stale.popitem()[0].refresh()

    def give_out(self) -> None:
        """Start waiting requests, best first, until none of them can."""
        woken = self._woken
        best: list[Rank] = []
        while True:
            while self._first:
                self._first.popleft()()
            if self._changing_shift:
                return
            if self.stale or self.volatile:
                self.refresh()
            just_checked = not best
            while woken:
                need = woken.popitem()[0]
                if need.waiting:
                    rank = need.waiting[0]
                    if need.fits(rank[3]):
                        heappush(best, rank)
            if not best:
                break
            rank = heappop(best)
            request = rank[3]
            need = request.need
            if just_checked or (request.rank is rank is need.waiting[0] and need.fits(request)):
                self.withdraw(request)
                if request.link is None:
                    self.grant(request)
                    request.start()
                else:
                    request.asker.call_in(request)
            elif need.waiting and need.waiting[0] is not rank:
                woken[need] = None
        self.held = 0
        self.freed.clear()

    def is_outranked(self, need: Need, rank: tuple[float, float, int], entity: Entity) -> bool:
        """Whether another entity's request with a source in common ranks ahead, and could start."""
        for source in need.sources:
            for rival in source.wanted_by:
                ahead = rival.ahead_of(rank, entity)
                if ahead is not None and rival.fits(ahead):
                    return True
        return False
