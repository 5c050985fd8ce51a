"""Who gets what: a request waits, all or nothing, in the heap of its need."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from heapq import heapify, heappop, heappush
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import CHANGE, Choices, Clock, Timer
from flowmodel.engine.flow.handover import Flow
from flowmodel.engine.flow.line import Line, RankedLine
from flowmodel.engine.flow.port import Link, Port
from flowmodel.engine.flow.router import Router
from flowmodel.entity import Entity

#: Priority, since when it has waited, the entity's id, a serial number, and the request.
Rank = tuple[float, float, int, int, Any]
#: A request that is for no entity comes after those that tie with it.
_NOBODY: int = 2**60


class Loss(IntEnum):
    """What a request that waits may lose. Each includes the one before."""

    NOTHING, TURN, STAFF, ENTITY = range(4)


class Source:
    """What the allocator gives out from: a resource or a stock."""

    allocator: Allocator
    number: int
    label: str
    #: How many can be had now.
    available: float
    wanted_by: dict[Need, None]
    #: If it is servers: what a job may ask for as soon as it has one.
    leads_to: tuple[Source, ...]
    #: The needs that have lately fitted, and whose jobs go on to ask for it.
    next_for: dict[Need, None]
    #: The lines whose order is worked out afresh when more of it comes free.
    watchers: dict[Line, None]
    #: Whether nobody may pass a request for it, and whether there is any request that one may not.
    strict: bool
    guarded: bool
    #: What becomes of a job that loses one of its units to a more urgent one, if it can.
    preempt: str | None
    __slots__ = declared()

    def __init__(self, allocator: Allocator, number: int, label: str) -> None:
        self.allocator, self.number, self.label, self.available = allocator, number, label, 0
        self.wanted_by, self.next_for, self.watchers = {}, {}, {}
        self.strict = self.guarded = False
        self.preempt, self.leads_to = None, ()

    def wake(self) -> None:
        """Look again at those who want it."""
        need: Need
        for need in self.wanted_by:
            need.look_again()
        if self.watchers:
            touch_all(self.watchers)

    def give(self, request: Request, share: Share) -> None:
        raise NotImplementedError

    def suits(self, share: Share) -> bool:
        """Whether what is available includes the unit, or the time on duty, that is asked for."""
        return True

    def has_at_work(self, count: float) -> bool:
        """Whether so many are held for work that is under way."""
        return False

    def victims(self, request: Request, share: Share, found: dict[Request, str]) -> bool:
        """Add the jobs that must be interrupted for this share, and say if that is enough."""
        return False

    def may_be_taken_for(self, priority: float) -> bool:
        """False if it is sure that nobody less urgent holds any."""
        return False

    def to_be_had(self) -> float:
        """The most that will ever be available, if no entity moves."""
        raise NotImplementedError

    def cycles_completed(self) -> int | None:
        """How often its schedule has come round: 0 if it will end, None if it has ended."""
        return None


def touch_all(lines: dict[Line, None]) -> None:
    line: Line
    for line in list(lines):
        if line.size:
            line.touch()
        else:
            del lines[line]


class Taken:
    """What a request holds."""

    __slots__ = ()

    def release(self, finished: bool) -> None:
        raise NotImplementedError


class Door:
    """What lets an entity in, once its request has its turn."""

    __slots__ = ()

    def offer(self, line: Line, head: Entity | None, link: Link, is_unrivalled: bool) -> bool:
        raise NotImplementedError

    def admit(self, best: Any) -> None:
        raise NotImplementedError


class Share:
    """So many of one source. Perhaps a certain unit is among them, or they must stay so long."""

    source: Source
    count: float
    unit: Any
    length: float
    #: Given a unit, the time that a setup would add to that, if there may be one.
    setup: Callable[[Any], float] | None
    picky: bool
    __slots__ = declared()

    def __init__(self, source: Source, count: float, unit: Any = None, length: float = 0) -> None:
        self.source, self.count, self.unit, self.length = source, count, unit, length
        self.picky, self.setup = unit is not None or length > 0, None

    def is_there(self) -> bool:
        return self.source.available >= self.count and (not self.picky or self.source.suits(self))


class Need:
    """The ways in which something can be met, best first, and the requests that wait for it."""

    allocator: Allocator
    options: list[list[Share]]
    sources: tuple[Source, ...]
    leads_to: tuple[Source, ...]
    #: The number of the source that it last found wanting.
    lacked: int
    #: What it is once its stock has been used, and once a request has waited ``after`` so long.
    rest: Need | None
    later: Need | None
    after: float
    #: A heap of ranks, or a lone None. Those that dropped out stay in it until they come to the
    #: top or crowd it.
    waiting: list[Any]
    first: Request | None
    size: int
    #: Whether it is in the allocator's chain of those to be looked at, and the next in that.
    woken: bool
    next_woken: Need | None
    #: What ``fits`` last found: the option to take, and the jobs to interrupt first.
    option: list[Share]
    victims: dict[Request, str] | None
    #: When it last interrupted others in vain. It must not do so again and again at one instant.
    foiled: float
    _may_preempt: bool
    _is_asked: bool
    __slots__ = (*declared(), "__weakref__")

    def __init__(self, allocator: Allocator, options: list[list[Share]]) -> None:
        self.allocator, self.options, self.option = allocator, options, options[0]
        self.sources = tuple(dict.fromkeys([s.source for option in options for s in option]))
        self.lacked = self.sources[0].number if self.sources else 0
        self.leads_to = self.sources[0].leads_to if self.sources else ()
        self.rest = self.later = self.victims = self.first = self.next_woken = None
        self.waiting, self.size, self.after, self.woken = [None], 0, 0, False
        self.foiled, self._is_asked = float("nan"), False
        self._may_preempt = any([source.preempt for source in self.sources])  # noqa: C419

    def look_again(self) -> None:
        if self.size and not self.woken:
            allocator = self.allocator
            self.woken = True
            self.next_woken = allocator.woken
            allocator.woken = self
            if not allocator.pending:
                allocator.schedule()

    def add(self, request: Request, may_fit: bool) -> None:
        source: Source
        self.size += 1
        if self.size == 1:
            for source in self.sources:
                source.wanted_by[self] = None
            self.waiting[0] = request.rank
            self.first = request
        else:
            heappush(self.waiting, request.rank)
            if self.waiting[0] is request.rank:
                self.first = request
        if may_fit:
            self.look_again()

    def remove(self, request: Request) -> None:
        source: Source
        top: Rank
        first: Request
        request.rank, waiting = None, self.waiting
        self.size -= 1
        if not self.size:
            while len(waiting) > 1:
                waiting.pop()
            self.first = waiting[0] = None
            for source in self.sources:
                del source.wanted_by[self]
            return
        if len(waiting) > 2 * self.size + 16:
            waiting[:] = [rank for rank in waiting if rank[4].rank is rank]
            heapify(waiting)
        while True:
            top = waiting[0]
            first = top[4]
            if first.rank is top:
                break
            heappop(waiting)
        self.first = first
        self.look_again()

    def requests(self) -> Iterator[Request]:
        return (rank[4] for rank in self.waiting if rank and rank[4].rank is rank)

    def fits(self, request: Request) -> bool:
        """Whether a request could be granted now, if need be by interrupting others."""
        share: Share
        option: list[Share]
        self.victims = None
        for option in self.options:
            for share in option:
                source = share.source
                if (
                    source.available < share.count
                    or (share.picky and not source.suits(share))
                    or (source.guarded and self._is_held_back(source, request))
                ):
                    if option is self.options[0]:
                        self.lacked = source.number
                    break
            else:
                self.option = option
                return True
        return self._may_preempt and self._finds_victims(request)

    def ahead_at(self, source: Source, request: Request) -> Request | None:
        """The request that this one may not pass for a source."""
        rival: Need
        ahead: Request | None
        for rival in source.wanted_by:
            ahead = rival.first_but(request.entity)
            if ahead is None or ahead.priority > request.priority:
                continue
            if source.strict:
                is_owed = ahead.rank[:3] < (request.priority, request.since, request.order)  # type: ignore[index]
            else:
                is_owed = ahead.priority < request.priority and rival.lacks_only(source)
            if is_owed:
                return ahead
        return None

    def _is_held_back(self, source: Source, request: Request) -> bool:
        if self.ahead_at(source, request) is None:
            return False
        self.allocator.held_back[self] = None
        return True

    def is_outranked(self, rank: Rank) -> bool:
        """Whether a better request could have one of its sources now, or next."""
        source: Source
        rival: Need
        for source in self.sources:
            for rival in source.wanted_by:
                first: Request = rival.first  # type: ignore[assignment]
                if first.rank < rank and rival.fits(first):  # type: ignore[operator]
                    return True
            for rival in list(source.next_for) if source.next_for else ():
                if rival.first is None or not rival.fits(rival.first):
                    del source.next_for[rival]
                elif rival.first.rank < rank:  # type: ignore[operator]
                    return True
        return False

    def first_but(self, entity: Entity) -> Request | None:
        first = self.first
        if first is None or first.entity is not entity:
            return first
        others = [each.rank for each in self.requests() if each.entity is not entity]
        return min(others)[4] if others else None  # type: ignore[type-var,index]

    def lacks_only(self, source: Source) -> bool:
        """Whether it lacks only more of a source, which those who are at work will bring."""
        share: Share
        for option in self.options:
            short = [share for share in option if not share.is_there()]
            if len(short) == 1:
                share = short[0]
                if share.source is source and not share.picky:  # noqa: SIM102
                    if source.has_at_work(share.count - source.available):
                        return True
        return False

    def _finds_victims(self, request: Request) -> bool:
        source: Source
        share: Share
        for source in self.sources:
            if source.may_be_taken_for(request.priority):
                break
        else:
            return False
        if self.foiled == self.allocator.clock.now:
            return False
        if len(self.options) == 1 and len(self.option) == 1 and not source.guarded:
            found: dict[Request, str] = {}
            if source.victims(request, self.option[0], found):
                self.victims = found
            return self.victims is not None
        shortages = []
        for option in self.options:
            for share in option:
                if share.source.guarded and self._is_held_back(share.source, request):
                    break
            else:
                shortages.append([share for share in option if not share.is_there()])
        lacking = [{share.source for share in short} for short in shortages]
        for short, sources in zip(shortages, lacking):  # noqa: B905
            if len(lacking) > 1 and [other for other in lacking if other < sources]:
                continue  # Another of its pools has enough free.
            found = {}
            # What cannot be taken may yet come free with what can.
            for share in [s for s in short if s.source.preempt] + short:
                if not share.source.victims(request, share, found):
                    break
            else:
                self.victims = found
                return True
        return False

    def may_fit_later(self) -> bool:
        """Whether a shift, repair or delivery to come could meet it, if no entity moved."""
        if self._is_asked:  # It waits for itself, by way of those ahead and their repairs.
            return False
        self._is_asked = True
        may_fit = any(self._may_have_later(option) for option in self.options)
        self._is_asked = False
        return may_fit

    def _may_have_later(self, option: list[Share]) -> bool:
        short = [share for share in option if not share.is_there()]
        kept = [s for s in short if s.unit is not None and not s.unit.will_come_free()]
        if kept or [share for share in option if share.source.to_be_had() < share.count]:
            return False
        # What is there now, yet was not taken, is kept for requests that rank ahead.
        ahead = [self.ahead_at(s.source, self.first) for s in option if s.source.guarded]  # type: ignore[arg-type]
        rivals = list(filter(None, ahead))
        return bool(
            short or (rivals and all(r.may_lose() or r.need.may_fit_later() for r in rivals))
        )


class PlaceNeed(Need):
    """A place in a component."""

    port: Port
    watchers: dict[Line, None]

    def __init__(self, allocator: Allocator, port: Port) -> None:
        Need.__init__(self, allocator, [[]])
        self.port, self.lacked, self.watchers = port, port.number, {}

    def wake(self) -> None:
        """A place may have come free."""
        self.look_again()
        if self.watchers and len(self.port.places) < self.port.capacity:
            touch_all(self.watchers)

    def fits(self, request: Request) -> bool:
        return self.port.has_room(request.entity)


class Request:
    """What an entity, a repair or a user's process asks for, and then the units that it holds."""

    allocator: Allocator
    entity: Entity
    #: The station at which it is made, if any.
    station: Any
    need: Need
    priority: float
    since: float
    order: int
    #: How long its entity had waited in the component before, by ``since``.
    waited: float
    #: Its entry in the need's heap, while it waits.
    rank: Rank | None
    #: When it asked, and its turn among all grants.
    asked: float
    turn: int
    #: The link by which its entity would come in, and its line, while it waits outside.
    link: Link | None
    line: Line | None
    units: list[Any] | None
    #: How many of its units are still on their way across the floor.
    coming: int
    #: Whether it takes up a place of the SimPy resource, and whether its entity is with its units.
    in_place: bool
    arrived: bool
    #: The timer after which more pools will do.
    widening: Timer | None
    __slots__ = declared()

    def __init__(self, allocator: Allocator, entity: Entity, station: Any, since: float) -> None:
        self.init_request(allocator, entity, station, since)

    def init_request(
        self, allocator: Allocator, entity: Entity, station: Any, since: float
    ) -> None:
        """For subclasses: compiled, this is a direct call, which ``__init__`` is not."""
        self.allocator = allocator
        self.entity = entity
        self.station = station
        self.since = self.asked = since
        self.order = entity.id or _NOBODY
        self.priority = self.waited = 0.0
        self.turn = self.coming = 0
        self.in_place = self.arrived = True
        self.rank = self.link = self.line = self.units = self.widening = None

    def ask(self, need: Need) -> None:
        """Wait for this need, which is granted at the end of this instant at the earliest."""
        self.need, self.asked = need, self.allocator.clock.now
        if not need.sources and type(need) is Need:
            self.start()
            return
        if need.later is not None:
            self.watch_wait()
        self.enlist()

    def ask_at_once(self, need: Need) -> bool:
        """Take what is there if nobody else can be after it, and return True. Or else wait."""
        allocator = self.allocator
        self.need, self.asked = need, allocator.clock.now
        if not allocator.pending and need.fits(self) and need.victims is None:
            self.take()
            return True
        self.ask(need)
        return False

    def enlist(self, may_fit: bool = True) -> None:
        allocator = self.allocator
        allocator.turns += 1
        self.rank = self.priority, self.since, self.order, allocator.turns, self
        self.need.add(self, may_fit)
        if self.link is None:
            allocator.newcomers.append(self)

    def withdraw(self) -> None:
        if self.rank is not None:
            self.need.remove(self)

    def watch_wait(self) -> None:
        """Move on to the need that its wait so far allows, and set the timer for the next."""
        self.stop_watching()
        clock, since = self.allocator.clock, self.since - self.waited
        while self.need.later is not None and since + self.need.after <= clock.now:
            self.need = self.need.later
        if self.need.later is not None and since + self.need.after < float("inf"):
            self.widening = clock.actor.jump(since + self.need.after, self.widen, CHANGE)

    def widen(self) -> None:
        self.widening, was_waiting = None, self.rank is not None
        self.withdraw()
        self.watch_wait()
        if was_waiting:
            self.enlist()
        line = self.entity.line
        if line is not None and line.router is not None and isinstance(line, RankedLine):
            line.router.refile(self.entity)

    def stop_watching(self) -> None:
        if self.widening is not None:
            self.widening.cancel()
            self.widening = None

    def take_turn(self) -> None:
        """It is the best of all that fit."""
        link = self.link
        if link is not None:
            inlet: Door = link.inlet
            inlet.admit(self)
        elif not self.makes_way():
            self.withdraw()
            self.take()
            self.start()

    def makes_way(self) -> bool:
        """Interrupt those whom ``fits`` has named. Say if it has to wait for its turn again."""
        victim: Request
        need, victims = self.need, self.need.victims
        if victims is None:
            return False
        for victim in victims:
            victim.interrupt(victims[victim], self)
        has_rival = self.allocator.stale is not None or need.is_outranked(self.rank)  # type: ignore[arg-type]
        if not need.fits(self):
            need.foiled = self.allocator.clock.now
        elif need.victims is None and not has_rival:
            return False
        need.look_again()
        return True

    def take(self) -> None:
        """Take what ``fits`` has just found."""
        share: Share
        need, allocator = self.need, self.allocator
        allocator.turns += 1
        self.turn = allocator.turns
        if self.widening is not None:
            self.stop_watching()
        if self.units is None:
            self.units = []
        for share in need.option:
            share.source.give(self, share)
        if self.coming:
            for each in self.units:
                each.wait_for_the_rest()
        if need.rest is not None:
            self.need = need.rest
            self.need.lacked = need.lacked

    def release(self, finished: bool = False) -> None:
        """Give back its units, or stop waiting for them."""
        unit: Taken
        units = self.units
        if self.rank is not None:
            self.withdraw()
            self.stop_watching()
        if units is not None:
            self.units, self.coming = None, 0
            for unit in units:
                unit.release(finished)

    # What each kind of request does

    def start(self) -> None:
        """Go on, now that it has been granted, and again once its units have all come."""

    def enter(self, link: Link, flow: Flow) -> None:
        """It has been granted outside, and its entity is out of the line."""
        self.entity.booked = self
        flow.hand_over(link.sender, self.entity, link)

    def held_up(self) -> None:
        """It has not been granted at the instant at which it asked."""

    def length(self) -> float:
        """How long its work will take, as far as that is known."""
        return 0

    def site(self) -> int | None:
        """The number of the component to which units that move must come, if any."""
        return None if self.station is None else self.station.number

    def interrupt(self, how: str, by: Request | None) -> None:
        """Give the units back and ask again, as ``by`` pre-empts, or as a unit fails or leaves."""

    def can_stop(self) -> bool:
        """Whether it can be interrupted now."""
        return False

    def gives_way(self, unit: Any, pausing: bool) -> bool:
        """Whether it lets a unit go whose shift is over."""
        return pausing and self.can_stop()

    def let_go(self, unit: Any) -> None:
        self.interrupt("resume", None)

    def holdings(self) -> Sequence[Any]:
        """All that ``interrupt`` would give back."""
        return self.units or ()

    def holds_any_of(self, sources: Sequence[Source]) -> bool:
        return True in [unit.resource in sources for unit in self.units or ()]

    def is_at_work(self) -> bool:
        """Whether a timer is going to give its units back, whatever else happens."""
        return False

    def is_in_use(self) -> bool:
        """Whether its units are at work, even if it is going to keep them afterwards."""
        return self.is_at_work()

    def ends_now(self) -> bool:
        return False

    def is_for_entity(self) -> bool:
        """Whether a run with no end time goes on for its sake."""
        return True

    def is_remembered(self) -> bool:
        """Whether ``Same`` later asks for its units."""
        return self.entity.id > 0

    def may_lose(self) -> Loss:
        """The most that a shift, a breakdown or a gate may yet take from it as it waits."""
        if self.link is None or not self.station.run.guard.expects_losses:
            return Loss.NOTHING
        senders = [self.station.run.station_of(link.sender) for link in self.link.target.inputs]
        return Loss.TURN if True in [sender.may_shut() for sender in senders] else Loss.NOTHING

    def stuck_at(self, locate: Callable[[Entity], Any]) -> Any:
        """What has to move before it gives its units back, in the search for a deadlock."""
        return None if self.is_at_work() else locate(self.entity)


class Allocator(Choices):
    """Gives out the servers, staff, stock and ranked places of one run, in one place.

    That is at the end of an instant, best rank first. Between instants no waiting request fits.
    A request that may pass its entity on in no time goes early, if no better one wants the same,
    so that the entity is in the choices further on.
    """

    #: The chain of needs that may be able to start a request, and those that a better rank holds.
    woken: Need | None
    held_back: dict[Need, None]
    #: The ranks of requests that fitted when last looked at.
    candidates: list[Rank]
    #: Those of them that may go early, by the depth of their station.
    _early: list[tuple[int, Rank]]
    #: The requests that have begun to wait at this instant.
    newcomers: list[Request]
    #: Calls those whose slot is at this instant. Only the early requests of the components that
    #: may bring more entities to such a slot go first.
    call_slots: Callable[[], None] | None
    before_slots: set[str]
    turns: int
    __slots__ = declared()

    def __init__(self, clock: Clock) -> None:
        Choices.__init__(self, clock)
        self.woken, self.held_back, self.candidates, self.newcomers = None, {}, [], []
        self.turns, self._early, self.call_slots, self.before_slots = 0, [], None, set()

    def choose(self) -> bool:
        newcomer: Request
        if self._grants_one():
            if self.held_back or self.candidates or self.newcomers or self.call_slots:
                return True
        elif self.stale is None:
            if self.newcomers:
                for newcomer in self.newcomers:
                    if newcomer.rank is not None and newcomer.link is None:
                        newcomer.held_up()
                del self.newcomers[:]
                if self.held_back:  # It may be for the sake of work that has just been held up.
                    return True
            if self.later:
                self.later.popleft()()
                return True
            if self.held_back:  # Almost any event may end the reason for that.
                self.clock.due_next[self.schedule] = None
        return self.stale is not None or self.woken is not None or bool(self.later)

    def _grants_one(self) -> bool:
        need: Need
        rank: Rank
        request: Request | None
        candidates, early = self.candidates, self._early
        if self.held_back:
            for need in self.held_back:
                need.look_again()
            self.held_back = {}
        line: Line | None = self.stale
        self.stale = None
        is_first = not candidates and self.call_slots is None
        is_alone = line is self.last_stale and self.woken is None and is_first
        while line is not None:
            following = line.next_stale
            line.stale, line.next_stale = False, None
            if self._make_offers(line, is_alone):
                return True
            line = following
        while self.woken is not None:
            need = self.woken
            self.woken = need.next_woken
            need.woken, need.next_woken = False, None
            request = need.first
            if request is not None and need.fits(request):
                if self.woken is None and is_first and not candidates:
                    request.take_turn()
                    return True
                heappush(candidates, request.rank)  # type: ignore[misc]
                for source in need.leads_to:
                    source.next_for[need] = None
                if request.station is not None and request.station.depth:
                    heappush(early, (request.station.depth, request.rank))  # type: ignore[misc]
        while candidates and (self.call_slots is None or self._may_fill_a_slot()):
            is_early = len(early) > 0
            rank = heappop(early)[1] if is_early else heappop(candidates)
            request = rank[4]
            need = request.need
            if request.rank is not rank or need.first is not request:
                continue
            if not (is_early and need.is_outranked(rank)) and need.fits(request):
                need.look_again()  # It is looked at again if another goes in its stead.
                request.take_turn()
                return True
        call, self.call_slots = self.call_slots, None
        if call is not None:
            call()
        return call is not None

    def _may_fill_a_slot(self) -> bool:
        return True in [rank[4].station.node.name in self.before_slots for _, rank in self._early]

    def _make_offers(self, line: Line, is_unrivalled: bool) -> bool:
        """Bring a line's requests up to date. Say if its head, having no rival, has gone in."""
        link: Link
        offer: Request
        inlet: Door | None
        router: Router | None = line.router
        if line.volatile or type(line) is not Line:
            line.rerank()
        head = line.first() if router is None else router.head(line)
        offers = line.offers
        if offers:
            is_current = not (line.counted or line.volatile)
            for offer in offers:
                is_current = is_current and offer.rank is not None and offer.line is line
                # The head may be the same, and yet have gone and come back.
                is_current = is_current and offer.since == offer.entity.ready
                is_current = is_current and offer.entity is head
            if is_current:
                return False
            line.offers = ()
            for offer in reversed(offers):
                if offer.line is line:
                    offer.withdraw()
            is_unrivalled = is_unrivalled and self.woken is None
        if head is not None or line.counted:
            is_unrivalled = is_unrivalled and len(line.links) == 1
            for link in line.links:
                inlet = link.inlet
                if inlet is not None and inlet.offer(line, head, link, is_unrivalled):
                    return True
        if line.volatile and line.size:
            for link in line.links if router is None else router.outputs:
                if link.inlet is not None:
                    link.inlet.watch(line)
        return False
