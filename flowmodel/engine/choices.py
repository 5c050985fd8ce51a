"""Needs that leave a choice: which pool, which member, whose turn, and whom to interrupt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel.engine.requests import Counts, Need, Request
from flowmodel.engine.source import PoolTeam, Source
from flowmodel.engine.stock import Supply
from flowmodel.engine.team import Member
from flowmodel.entity import Entity
from flowmodel.inputs import needs as described
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.quantities import checked_sampler
from flowmodel.inputs.streams import Stream
from flowmodel.records.servers import OFF_DUTY

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

#: The sources to choose from, how many, and the member that must be among them, if any.
Part = tuple[tuple[Source, ...], float, Member | None]


def need_for(run: Run, parts: Sequence[Part]) -> Need:
    """Equal needs are one object, so that their requests wait in one line."""
    key, known = tuple(parts), run.dispatcher.needs
    need = known.get(key)
    if need is None:
        options = []
        for chosen in product(*(sources for sources, _, _ in parts)):
            counts: dict[Source, float] = {}
            for source, (_, number, _) in zip(chosen, parts, strict=True):
                counts[source] = counts.get(source, 0) + number
            options.append(tuple(counts.items()))
        plain = len(options) == 1 and all(isinstance(s, PoolTeam) and s.is_plain for s in counts)
        need = known[key] = Need(options) if plain else Choice(run, options, parts)
        for source in need.sources:
            source.needed_with |= need.mask
    return need


class Choice(Need):
    plain: ClassVar = False

    def __init__(self, run: Run, options: Sequence[Counts], parts: Sequence[Part]) -> None:
        super().__init__(options)
        self._run, self._parts = run, parts
        self.named = [member for _, _, member in parts if member is not None]
        self.stocks = [(s, n) for s, n in self.counts if isinstance(s, Supply)]
        self.may_preempt = any(source.preempt for source in self.sources)
        self.strict = any(source.strict for source in self.sources)
        self._one_way = len(options) == 1 and not (self.named or self.strict)

    def fits(self, request: Any = None) -> bool:
        if self._one_way:  # Most often, that needs no plan.
            if Need.fits(self):
                return True
            if not (self.may_preempt and self._anyone_less_urgent(request.priority)):
                return False
        return self.plan(request) is not None

    def _anyone_less_urgent(self, priority: float) -> bool:
        for source in self.sources:
            for member in source.users:
                if member.holder.priority > priority:
                    return True
        return False

    def may_fit_later(self) -> bool:
        kept = any(m.holder is not None and not m.holder.ends_by_itself() for m in self.named)
        # What is free now, yet was not taken, is kept for a request that ranks ahead.
        free = any(not self._shortage(option) for option in self.options)
        return not kept and not (free and self.strict) and super().may_fit_later()

    def plan(self, request: Request) -> tuple[Counts, dict[Request, str]] | None:
        """What to take, and the jobs to interrupt for it, each with how it will go on."""
        busy = [member for member in self.named if member.holder is not None]
        short_of = []
        for option in self.options:
            if self.strict and self.ahead_of_its_turn(option, request):
                continue
            short = self._shortage(option)
            if not (short or busy):
                return option, {}
            short_of.append((option, short))
        for option, short in short_of if self.may_preempt else ():
            if any(other.keys() < short.keys() for _, other in short_of):
                continue  # Another of its pools has enough free.
            if victims := self._victims(request, short.copy(), busy):
                return option, victims
        if short_of:
            self.lacked = (busy[0].team if busy else next(iter(short_of[0][1]))).number
        return None

    def _shortage(self, option: Counts) -> dict[Any, float]:
        short = {}
        for source, number in option:
            if (lack := len(source.users) + number - source.capacity) > 0:
                short[source] = lack
        return short

    def ahead_of_its_turn(self, option: Counts, request: Request) -> Request | None:
        """The request that it would pass in a strict pool."""
        rank = request.priority, request.since, request.order
        source: Source
        for source, _ in option:
            for rival in source.wanted_by if source.strict else ():
                ahead: Request | None = rival.ahead_of(rank, request.entity)
                if ahead is not None:
                    self.lacked = source.number
                    return ahead
        return None

    def _victims(
        self, request: Request, short: dict[Any, float], busy: list[Any]
    ) -> dict[Request, str]:
        now, priority, victims = self._run.clock.now, request.priority, dict[Request, str]()

        def interrupt(holder: Request, how: str) -> None:
            victims[holder] = how
            for member in holder.holdings():
                short[member.team] = short.get(member.team, 0) - 1

        for member in busy:
            holder = member.holder
            if not (holder.priority > priority and holder.is_running(now)):
                return {}
            if member.team.preempt and holder not in victims:
                interrupt(holder, member.team.preempt)
        holders = {
            member.holder: None
            for source, lack in short.items()
            if lack > 0 and source.preempt
            for member in source.users
            if member.holder.priority > priority and member.holder.is_running(now)
        }
        for holder in sorted(holders, key=lambda each: (each.priority, each.turn), reverse=True):
            teams: list[Any] = [member.team for member in holder.holdings()]
            lacking = [team for team in teams if team.preempt and short.get(team, 0) > 0]
            if lacking and holder not in victims:
                interrupt(holder, lacking[0].preempt)
        enough = max(short.values(), default=0) <= 0
        return victims if enough and all(member.holder in victims for member in busy) else {}

    def take(self, request: Request) -> None:
        """Carry out the plan."""
        plan = (self.counts, {}) if self._one_way and Need.fits(self) else self.plan(request)
        assert plan is not None
        for victim, how in plan[1].items():
            victim.stop(how, request)
        if plan[1] and len(self.options) > 1:
            plan = self.plan(request) or plan  # They may have freed one that it would rather have.
        for source, number in plan[0]:
            if isinstance(source, Supply):
                source.use(request.entity, number)
                continue
            named = self.named and [
                m for m in self.named if m.team is source and m.doing != OFF_DUTY
            ]
            for position in range(number):
                chosen = named[position] if position < len(named) else None
                chosen = chosen or (source.choose and source.choose(request))
                self._run.dispatcher.take(request, source, chosen)
            source.ran_lower()
        self._run.holdings.remember(request)
        if self.stocks:
            # A job that is interrupted keeps the stock that it has used.
            rest = [part for part in self._parts if not isinstance(part[0][0], Supply)]
            request.need = need_for(self._run, rest)
            request.need.lacked = self.lacked


class Needs:
    """Works out an entity's Need from a ``needs=``, with one of ``servers`` if they are given."""

    def __init__(
        self, run: Run, needs: Any, stream: Stream, servers: PoolTeam | None = None
    ) -> None:
        self._run = run
        self._first: list[Part] = [] if servers is None else [((servers,), 1, None)]
        keys = described.keys(needs)
        self._sources = {k: tuple(run.sources[s.name] for s in described.sources(k)) for k in keys}
        every = [*filter(None, [servers]), *(s for each in self._sources.values() for s in each)]
        self.sources: list[Source] = list(dict.fromkeys(every))
        self.stocks = [source for source in self.sources if isinstance(source, Supply)]
        self._amounts = self._sampler(needs or {}, stream)
        #: The need of every entity, if they are all alike.
        self.fixed: Need | None = None
        named = any(isinstance(key, described.Same) for key in keys)
        if not (isinstance(needs, By) or named) and all(
            map(values.is_number, (needs or {}).values())
        ):
            self.fixed = self._work_out(run.nobody(), Counter())

    def _sampler(self, needs: Any, stream: Stream) -> Callable[[Entity], Mapping[Any, Any]]:
        if isinstance(needs, By):
            cases = needs.all_cases.items()
            return needs.chooser(stream, {k: self._sampler(c, stream.branch(k)) for k, c in cases})
        samplers = {
            key: checked_sampler(amount, stream.branch(key.name), described.amount_check(key))
            for key, amount in needs.items()
        }
        return lambda entity: {key: sample(entity) for key, sample in samplers.items()}

    def _work_out(self, entity: Entity, have: Counter[Any]) -> Need:
        parts = self._first.copy()
        for key, amount in self._amounts(entity).items():
            sources, member = self._sources[key], None
            for source in sources:
                counted = min(have[source], amount)
                amount, have[source] = amount - counted, have[source] - counted
            if isinstance(key, described.Same):
                member = self._run.holdings.last_with(entity, sources[0])
            if amount:
                parts.append((sources, amount, member))
        return need_for(self._run, parts)

    def of(self, entity: Entity, whom: Entity, have: Sequence[Member] = ()) -> Need:
        """What ``entity`` needs beyond these members. Any stock counts as wanted for ``whom``."""
        if self.fixed is None or have:
            need = self._work_out(entity, Counter(member.team for member in have))
        else:
            need = self.fixed
        for stock, amount in need.stocks if isinstance(need, Choice) else ():
            stock.want(whom, amount)
        return need

    def never_ample(self) -> None:
        for source in self.sources:
            if isinstance(source, PoolTeam):
                source.never_ample()
