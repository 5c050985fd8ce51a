"""Works out what a request needs, from a ``needs=`` and its entity."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from flowmodel.engine.resources.allocator import Need, Request, Share, Source
from flowmodel.engine.resources.resource import Resource, Unit
from flowmodel.engine.resources.stock import StockLevel
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import needs as described
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.quantities import checked_sampler
from flowmodel.inputs.streams import Stream

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

#: The sources to choose from, each with the wait after which it will do; how many; and the unit
#: that must be among them, if any.
Part = tuple[tuple[tuple[Source, float], ...], float, Unit | None]


def need_for(run: Run, parts: Sequence[Part], length: float = 0, waited: float = 0) -> Need:
    """Equal needs are one object, so that their requests wait in one heap."""
    key = tuple(parts), length, waited
    need: Need | None = run.needs.get(key)
    if need is not None:
        return need
    options = []
    for chosen in product(*([s for s, wait in sources if wait <= waited] for sources, *_ in parts)):
        counts: dict[Source, float] = {}
        for source, (_, count, _) in zip(chosen, parts, strict=True):
            counts[source] = counts.get(source, 0) + count
        named: dict[Source, Unit] = {unit.resource: unit for _, _, unit in parts if unit}
        shares = counts.items()
        options.append([Share(s, n, named.get(s), length * _fits_shifts(s)) for s, n in shares])
    need = run.needs[key] = Need(run.allocator, options or [[_never(parts)]])
    run.latest_needs.append(need)
    for source in need.sources if len(need.sources) > 1 else ():
        if isinstance(source, Resource):
            source.is_shared = True
    later = [wait for sources, *_ in parts for _, wait in sources if wait > waited]
    if later:
        need.after, need.later = min(later), need_for(run, parts, length, min(later))
    # A job that is interrupted keeps the stock that it has used.
    rest = [part for part in parts if not isinstance(part[0][0][0], StockLevel)]
    if len(rest) < len(parts):
        need.rest = need_for(run, rest, length, waited)
    return need


def _beyond(have: Sequence[Unit], parts: list[Part]) -> list[Part]:
    held: Any = Counter(unit.resource for unit in have)
    rest = []
    for choice, amount, unit in parts:
        for source, _ in choice:
            counted = min(held[source], amount)
            amount, held[source] = amount - counted, held[source] - counted
        rest.append((choice, amount, None if unit in have else unit))
    return rest


def _with_setup(need: Need, setup: Callable[[Unit], float]) -> Need:
    """A copy for one job, whose setup must fit in the shift too."""
    options = [[Share(s.source, s.count, s.unit, s.length) for s in each] for each in need.options]
    for share in (share for option in options for share in option if share.length):
        share.setup = setup
    own = Need(need.allocator, options)
    own.rest, own.after = need.rest and _with_setup(need.rest, setup), need.after
    own.later = need.later and _with_setup(need.later, setup)
    return own


def _never(parts: Sequence[Part]) -> Share:
    """For a need none of whose pools will do yet."""
    return Share(parts[0][0][0][0], math.inf)


def _fits_shifts(source: Source) -> bool:
    return isinstance(source, Resource) and source.staffing.in_progress == "fit"


def _is_never_zero(amount: Any) -> bool:
    if isinstance(amount, By):
        return all(map(_is_never_zero, amount.all_cases.values()))
    return values.is_number(amount) and amount > 0


def _is_drawn(needs: Any) -> bool:
    if isinstance(needs, By):
        return any(map(_is_drawn, needs.all_cases.values()))
    return any(map(described.is_drawn, needs.values()))


class NeedFinder:
    """For one ``needs=``, with one of ``servers`` if they are given."""

    def __init__(
        self, run: Run, needs: Any, stream: Stream, servers: Resource | None = None
    ) -> None:
        self._run, self._stream = run, stream
        #: The setup that a job would need if it were given a unit, if jobs have setups.
        self.setup_on: Any = None
        self._first: list[Part] = [] if servers is None else [(((servers, 0),), 1, None)]
        keys = described.keys(needs)
        self._choices = {key: self._choice(key) for key in keys}
        every = [source for each in self._choices.values() for source, _ in each]
        self.sources = list(dict.fromkeys([*filter(None, [servers]), *every]))
        self.stocks = [source for source in self.sources if isinstance(source, StockLevel)]
        #: For each case of a By, the pools to choose from for each thing that it always needs.
        self._staff: list[list[list[Any]]] = []
        self._parts = self._sampler(needs or {}, stream)
        self._fitting = any(map(_fits_shifts, self.sources))
        #: Whether more pools will do after a wait, and whether entities differ in their pools.
        self.widens = any(wait for each in self._choices.values() for _, wait in each)
        by_entity = isinstance(needs, By) or not all(map(values.is_number, (needs or {}).values()))
        asks_for_same = any(isinstance(key, described.Same) for key in keys)
        self.pools_differ = by_entity or self.widens or asks_for_same
        self._by_attributes = by_entity and not _is_drawn(needs)
        #: The need of every entity, if they are all alike.
        self.fixed: Need | None = None
        if not (by_entity or self._fitting or asks_for_same):
            self.fixed = self.need(run.nobody())

    def _choice(self, key: described.Key) -> tuple[tuple[Source, float], ...]:
        sources = [self._run.sources[source.name] for source in described.sources(key)]
        return tuple(zip(sources, getattr(key, "waits", [0]), strict=True))

    def _sampler(self, needs: Any, stream: Stream) -> Callable[[Entity], list[Part]]:
        """Gives an entity's parts of the need, some of which may be for a count of 0."""
        if isinstance(needs, By):
            cases = needs.all_cases.items()
            return needs.chooser(stream, {k: self._sampler(c, stream.branch(k)) for k, c in cases})
        asked: Any = Counter()
        each: list[Any] = []
        self._staff.append([])
        for key, amount in needs.items():
            choice = self._choices[key]
            for source, _ in choice:
                asked[source] += amount if values.is_number(amount) else math.inf
                source.guarded |= asked[source] > 1 and isinstance(source, Resource)
            if isinstance(choice[0][0], Resource) and _is_never_zero(amount):
                self._staff[-1].append([pool for pool, _ in choice])
            count = checked_sampler(amount, stream.branch(key.name), described.amount_check(key))
            each.append((choice, count, choice[0][0] if isinstance(key, described.Same) else None))
        return lambda entity: [
            (choice, count(entity), same and entity.recall(same)) for choice, count, same in each
        ]

    def absent(self) -> list[Resource]:
        """The pools that are off duty, if each way to meet it, for any entity, lacks one."""
        absent = []
        for case in self._staff:
            for choice in case:
                if not any(pool.schedule.anyone_there() for pool in choice):
                    absent += choice
                    break
            else:
                return []
        return absent

    def check_alike(self, load: Entity) -> None:
        """Read the attributes that it goes by, which raises if the members of a load differ."""
        if self._by_attributes:
            self._parts(load)

    def need(self, entity: Entity, have: Sequence[Unit] = (), job: Request | None = None) -> Need:
        """What an entity needs beyond these units, for a job that may have to fit in a shift."""
        if self.fixed is not None and not have:
            return self.fixed
        parts = _beyond(have, self._parts(entity)) if have else self._parts(entity)
        parts = self._first + [part for part in parts if part[1]]
        if job is None or not self._fitting:
            return need_for(self._run, parts)
        choices = [[source for source, _ in choice] for choice, *_ in parts]
        for sources in choices:
            self._check_length(entity, sources, job.length())
        need = need_for(self._run, parts, job.length())
        if self.setup_on is None:
            return need
        return _with_setup(need, partial(self._checked_setup, job, choices))

    def _check_length(self, entity: Entity, sources: list[Any], length: float) -> None:
        longest = max(s.staffing.longest_stretch if _fits_shifts(s) else math.inf for s in sources)
        if length > longest and not math.isclose(length, longest):
            raise ModelError(
                f"{self._stream.context(entity)}: a job of {length:g} would never fit, since the "
                f'longest shift of {sources[0].label} is {longest:g}. Use in_progress="finish" or '
                '"pause", or a longer shift.'
            )

    def _checked_setup(self, job: Request, choices: list[list[Source]], unit: Unit) -> float:
        time: float = self.setup_on(job, unit)
        for sources in choices:
            self._check_length(job.entity, sources, job.length() + time)
        return time

    def demand(self, entity: Entity, request: Request, have: Sequence[Unit] = ()) -> Need:
        """The need of a request, whose stock counts as wanted from now on."""
        need = self.need(entity, have, request)
        for share in need.options[0] if self.stocks else ():
            if isinstance(share.source, StockLevel):
                share.source.want(request.entity, share.count)
        return need
