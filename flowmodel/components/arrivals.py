"""Arrivals: creates entities (rule 8)."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from itertools import chain, takewhile
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel import limits
from flowmodel.components.entry import WayIn, WayInStation
from flowmodel.engine.adapter import Behaviour
from flowmodel.engine.guard import overloaded
from flowmodel.engine.port import Link
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look, Timetable, check_icon
from flowmodel.inputs.on_demand import OnDemand
from flowmodel.inputs.patterns import Pattern, Series, check_group_size
from flowmodel.inputs.quantities import anything, check_quantity, checked_sampler, sampler
from flowmodel.records.log import ROW, pack_row
from flowmodel.records.trace import GENERATE

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Arrivals(WayIn):
    """Creates entities.

    Args:
        name: Unique in the model.
        pattern: When they come: Every, Rates, Counts, At or OnDemand.
        until: The time from which no more come.
        attributes: By name, each a constant, a distribution, a Pick, a By or a function of the
            entity. They are set in the order written, so a later one may use an earlier one.
        group: How many come at each arrival: a number, or a way to draw one.
        icon: How the replay draws them: a name such as "person", or an emoji.
        when_full: Whether one that has no open link is to "wait" here, or we "lose" it.
        route: Which link an entity takes, if there are several.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it is created.
        on_leave: Called with each entity as it leaves.
    """

    pattern: Pattern
    _: KW_ONLY
    until: float | None = None
    attributes: Mapping[str, Any] | None = None
    group: Any = 1
    icon: str | None = None

    role: ClassVar = "source"

    def check(self) -> None:
        super().check()
        if not isinstance(self.pattern, Pattern):
            expected = "Every(...), Rates(...), Counts(...), At(...) or OnDemand()"
            raise values.refusal(f"{self.label}: pattern", expected, self.pattern)
        self.pattern.check(self.label)
        check_icon(self.label, self.icon)
        if self.until is not None:
            values.not_negative(f"{self.label}: until", self.until)
        check_quantity(f"{self.label}: group", self.group, check_group_size)
        if self.attributes is not None and self.attributes != {}:
            values.mapping(f"{self.label}: attributes", self.attributes, '{"kind": "visitor"}')
            for name, spec in self.attributes.items():
                values.text(f"{self.label}: an attribute's name", name)
                check_quantity(f'{self.label}: attribute "{name}"', spec, anything)

    def check_in(self, network: Network) -> None:
        if not isinstance(self.pattern, OnDemand):
            return
        if self.group != 1 or self.when_full != "wait":
            raise ModelError(
                f"{self.label}: OnDemand creates one entity for each open place, so group= and "
                "when_full= do not apply."
            )
        targets = [target for _, target in network.fork(network.lead_in(self.name)[-1]).links]
        if self.pattern.endless and all(network[name].is_always_open for name in targets):
            raise ModelError(
                f"{self.label}: {listed(targets)} would always be open, so OnDemand would never "
                "stop. Give it a capacity, put a Seize before it, or give OnDemand a count."
            )

    @property
    def most_ready(self) -> float:
        return 1 if isinstance(self.pattern, OnDemand) else super().most_ready

    @property
    def blocks(self) -> int:
        return len(self.pattern.block_lengths)

    @property
    def endless(self) -> bool:
        return self.pattern.endless and self.until is None

    def expected_entities(self, until: float) -> float:
        arrivals = self.pattern.expected(until if self.until is None else min(until, self.until))
        return arrivals * (float(self.group) if values.is_number(self.group) else 1)

    @property
    def look(self) -> Look:
        timetable = Timetable(self.pattern, self.until, self.group == 1)
        return Look("source", "Arrivals", icon=self.icon, timetable=timetable)

    def station(self, run: Run) -> Station[Any]:
        return (OnDemandStation if isinstance(self.pattern, OnDemand) else ArrivalsStation)(
            self, run
        )


class ArrivalsStation(WayInStation[Arrivals]):
    actions = (GENERATE, None, None)

    def wire(self) -> None:
        super().wire()
        node = self.node
        self._until = math.inf if node.until is None else float(node.until)
        self._latest = self.run.nobody()
        self._all_series = node.pattern.series(self.stream("time"), lambda: self._latest)
        if node.until is not None and node.pattern.block_lengths:
            self._all_series = _ending_by(self._until, self._all_series)
        self._group = checked_sampler(node.group, self.stream("group"), check_group_size)
        self._attributes = [
            (name, sampler(spec, self.stream(f"attributes.{name}")))
            for name, spec in (node.attributes or {}).items()
        ]

    def behaviour(self) -> Behaviour:
        """A timer brings a series whose next arrival is due, or None at a block's start."""
        run, port, view, until = self.run, self.port, self.run.view, self._until
        ids, admit, hand_over, jump = run.ids, run.admit, run.hand_over, self.actor.jump
        system, timers = run.system, self.actor.timers
        plain = self.node.group == 1 and not self._attributes
        junction = None if port.only else port.line.junction
        upcoming = self._begin(next(self._all_series, None))
        while True:
            series = yield timers
            if series is None:
                run.open_series -= 1
                upcoming = self._begin(upcoming)
                continue
            if junction is not None:
                junction.block = series.block
            if plain and series.details is None:
                self._latest = entity = Entity(next(ids), view)
                admit(port, entity)
                hand_over(port, entity)
            else:
                self._create_group(series)
            if system.count > limits.ENTITIES_INSIDE:
                raise overloaded(run)
            time = next(series.times, until)
            if time < until:
                jump(time, series)
            else:
                run.open_series -= 1

    def _begin(self, series: Series | None) -> Series | None:
        """Set the timer of a series' first arrival, and then that of the next series."""
        if series is None:
            return None
        time = next(series.times, self._until)
        if time < self._until:
            self.run.open_series += 1
            self.actor.jump(time, series)
        upcoming = next(self._all_series, None)
        if upcoming is not None:
            self.run.open_series += 1
            self.actor.jump(upcoming.start, None)
        return upcoming

    def _create_group(self, series: Series) -> None:
        size, given = next(series.details) if series.details else (None, {})
        run = self.run
        if size is None:
            size = 1 if self.node.group == 1 else self._group(run.nobody())
        for _ in range(size):
            entity = self._create(given)
            if run.tracer is not None:
                self.note_attributes(entity)
            run.admit(self.port, entity)
            run.hand_over(self.port, entity)
            if run.system.count > limits.ENTITIES_INSIDE:
                break

    def _create(self, given: dict[str, Any]) -> Entity:
        self._latest = entity = Entity(next(self.run.ids), self.run.view)
        if given or self._attributes:
            entity.attributes = attributes = given.copy()
            for name, sample in self._attributes:
                attributes[name] = sample(entity)
        return entity


class OnDemandStation(ArrivalsStation):
    """The next entity stands in line as ready at infinity, and enters the system as it is sent."""

    def __init__(self, node: Arrivals, run: Run) -> None:
        super().__init__(node, run)
        assert isinstance(node.pattern, OnDemand)
        self._to_come = math.inf if node.pattern.count is None else node.pattern.count
        self.port.on_leave = self._sent

    def behaviour(self) -> Behaviour:
        """One timer starts it, and with ``until`` another ends it."""
        run, port, timers = self.run, self.port, self.actor.timers
        if self._until > self.clock.now:
            run.open_series += 1
            self.actor.advance(0.0, None)
            yield timers
            self._line_up()
            run.hand_over(port)
        if self.clock.now < self._until < math.inf:
            self.actor.alarm(self._until, None, background=True, priority=-1)
            yield timers
            for entity in list(port.line):
                port.line.remove(entity)
                del port.places[entity]
                run.open_series -= 1
                if port.on_reorder is not None:
                    port.on_reorder(entity)
        yield timers

    def _line_up(self) -> None:
        if not self._to_come:
            self.run.open_series -= 1
            return
        self._to_come -= 1
        entity = self._create({})
        self.port.places[entity] = None
        self.port.make_ready(entity, math.inf)

    def _sent(self, entity: Entity, link: Link) -> None:
        run, port = self.run, self.port
        entity.created = entity.entered = entity.ready = now = self.clock.now
        entity.waited = 0.0
        run.log.visits.buffer[-ROW.itemsize :] = pack_row(entity.id, link.code, 0, now, now, now, 0)
        self.note_attributes(entity)
        run.admit(port, entity)
        del port.places[entity]
        if run.system.count > limits.ENTITIES_INSIDE:
            raise overloaded(run)
        self._line_up()


def _ending_by(until: float, all_series: Iterator[Series]) -> Iterator[Series]:
    """Leave out the blocks after the last arrival, whose timers would prolong the run."""
    quiet: list[Series] = []
    for series in takewhile(lambda series: series.start < until, all_series):
        quiet.append(series)
        first = next(series.times, until)
        if first < until:
            series.times = chain([first], series.times)
            yield from quiet
            quiet = []
