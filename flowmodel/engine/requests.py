"""The one way to hold things: a request gets all that it needs, or waits and holds nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel.engine.port import Link
from flowmodel.engine.team import Member
from flowmodel.entity import Entity

if TYPE_CHECKING:
    from flowmodel.engine.admission import Admission
    from flowmodel.engine.source import Source

#: Priority, since when it has waited, the entity's id, and the request. The lowest goes first.
Rank = tuple[float, float, int, "Request"]
#: A request that is for no entity comes after those that tie with it.
LAST = 2**32

#: So many of each of some pools and stocks.
Counts = Sequence[tuple[Any, Any]]


class Need:
    """So many members of each of some pools, and the requests that wait for just that."""

    #: Whether the Dispatcher can take ``one_by_one`` and be done. See ``choices`` for the rest.
    plain: ClassVar[bool] = True

    def __init__(self, options: Sequence[Counts]) -> None:
        #: The ways in which it can be met, best first.
        self.options, self.counts = options, options[0]
        self.sources: list[Source] = list(dict.fromkeys(s for each in options for s, _ in each))
        self.one_by_one = [pool for pool, n in self.counts for _ in range(n)] if self.plain else []
        #: The members that it asks for by number.
        self.named: Sequence[Member] = ()
        self.mask = sum(source.bit for source in self.sources)
        #: The number of the pool or stock that it last found wanting.
        self.lacked = self.sources[0].number if self.sources else 0
        #: A heap. Those that dropped out stay in it until they come to the top or crowd it.
        self.waiting: list[Rank] = []
        self._live = 0

    def fits(self, request: Any = None) -> bool:
        for pool, number in self.counts:
            if len(pool.users) + number > pool.capacity:
                self.lacked = pool.number
                return False
        return True

    def may_fit_later(self) -> bool:
        """Whether a shift, repair or delivery to come could meet it, if no entity moved."""
        return any(all(source.to_be_had() >= n for source, n in each) for each in self.options)

    def add(self, request: Request) -> None:
        if not self._live:
            for source in self.sources:
                source.wanted_by[self] = None
        self._live += 1
        request.rank = rank = request.priority, request.since, request.order, request
        heappush(self.waiting, rank)

    def remove(self, request: Request) -> None:
        request.rank, waiting = None, self.waiting
        self._live -= 1
        if not self._live:
            waiting.clear()
            for source in self.sources:
                del source.wanted_by[self]
            return
        while waiting[0][3].rank is not waiting[0]:
            heappop(waiting)
        if len(waiting) > 2 * self._live + 16:
            waiting[:] = self.ranks()
            heapify(waiting)

    def ranks(self) -> Iterator[Rank]:
        return (rank for rank in self.waiting if rank[3].rank is rank)

    def ahead_of(self, rank: tuple[float, float, int], entity: Entity) -> Request | None:
        """The first that waits, other than for this entity, if it ranks ahead."""
        first = self.waiting[0]
        if first[:3] >= rank:
            return None
        if first[3].entity is entity:
            others = (other for other in self.ranks() if other[3].entity is not entity)
            first = min(others, default=first)
        return first[3] if first[:3] < rank and first[3].entity is not entity else None


class Request:
    """What an entity, a repair or a user's process asks for. Once it has members, a grant."""

    __slots__ = (
        "asked",
        "asker",
        "coming",
        "entity",
        "link",
        "members",
        "need",
        "order",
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

    #: Whether the end of a shift can ``stop`` it.
    may_pause: ClassVar[bool] = False
    #: Whether ``Same`` later asks for its members.
    is_remembered: ClassVar[bool] = True
    #: Whether a run with no end time goes on for its sake.
    keeps_run_going: ClassVar[bool] = True

    def __init__(
        self, entity: Entity, asker: Any, need: Any, priority: float, since: float
    ) -> None:
        self.entity = entity
        self.asker: Admission = asker
        self.need: Need = need
        self.priority = priority
        self.since = since
        self.order = entity.id or LAST
        #: Its entry in the need's heap, while it waits.
        self.rank: Rank | None = None
        #: The link by which the entity would come in, while it waits in the component before.
        self.link: Link | None = None
        self.members: list[Member] | None = None
        #: How many of its members are still on their way across the floor.
        self.coming = 0

    def __lt__(self, other: Request) -> bool:
        """For those that are for no entity, or for one that could go to either of two places."""
        if self.link is None or other.link is None:
            return self.link is None and (other.link is not None or self.turn < other.turn)
        return self.asker.precedence(self.need) < other.asker.precedence(other.need)

    def start(self) -> None:
        """Go on, now that the members have been granted after a wait."""

    def gathered(self) -> None:
        """Go on, now that the last of the members that were ``coming`` is there."""
        self.start()

    def site(self) -> int | None:
        """The number of the component to which members who move must come, if any."""
        return None if self.asker is None else self.asker.station.number

    def stop(self, how: str = "resume", by: Request | None = None) -> None:
        """Give the members back and ask again, as their shift ends or ``by`` pre-empts."""

    def holdings(self) -> list[Member]:
        """All that ``stop`` would give back."""
        return self.members or []

    def is_running(self, now: float) -> bool:
        """Whether it can be pre-empted."""
        return False

    def is_done_by(self, now: float) -> bool:
        return False

    def ends_by_itself(self) -> bool:
        """Whether a timer in the background is going to give its members back."""
        return False

    def stuck_at(self, locate: Callable[[Entity], Any]) -> Any:
        """What has to move before it gives its members back, in the search for a deadlock."""
        return None if self.ends_by_itself() else locate(self.entity)
