"""Arrivals: creates entities (rule 8)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from itertools import chain, takewhile
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel.components.entry import WayIn
from flowmodel.engine.adapter import BACKGROUND, Behaviour
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look, Timetable, check_icon
from flowmodel.inputs.on_demand import OnDemand
from flowmodel.inputs.patterns import Pattern, Series, check_group_size
from flowmodel.inputs.quantities import anything, check_quantity, checked_sampler, sampler
from flowmodel.records.trace import GENERATE
from flowmodel.timescale import ROUNDING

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
        when_full: Whether one with no open link is to "wait" here, the default, or we "lose" it.
        route: Which link an entity takes, if there are several.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it is created.
        on_leave: Called with each entity as it leaves.
    """

    pattern: Pattern
    _: KW_ONLY
    until: Any = None
    attributes: Mapping[str, Any] | None = None
    group: Any = 1
    icon: str | None = None

    role: ClassVar = "source"
    moment_fields: ClassVar = {"until": "after"}

    def check(self) -> None:
        super().check()
        if not isinstance(self.pattern, Pattern):
            expected = "Every(...), Rates(...), Counts(...), At(...) or OnDemand()"
            raise values.refusal(f"{self.label}: pattern", expected, self.pattern)
        self.pattern.check(self.label)
        check_icon(self.label, self.icon)
        if self.until is not None:
            values.moment(f"{self.label}: until", self.until)
        check_quantity(f"{self.label}: group", self.group, check_group_size)
        if self.attributes is not None and self.attributes != {}:
            values.mapping(f"{self.label}: attributes", self.attributes, '{"kind": "visitor"}')
            for name, spec in self.attributes.items():
                values.text(f"{self.label}: an attribute's name", name)
                check_quantity(f'{self.label}: attribute "{name}"', spec, anything)

    def check_in(self, network: Network) -> None:
        if not isinstance(self.pattern, OnDemand):
            super().check_in(network)
            return
        if self.group != 1 or self.when_full == "lose":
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

    def station(self, run: Run) -> Station:
        return (OnDemandStation if isinstance(self.pattern, OnDemand) else ArrivalsStation)(
            self, run
        )


class ArrivalsStation(Station):
    until: float
    _latest: Entity
    _all_series: Iterator[Series]
    _group: Callable[[Entity], int] | None
    _samplers: list[tuple[str, Callable[[Entity], Any]]]

    def __init__(self, node: Any, run: Any) -> None:
        Station.__init__(self, node, run)
        self.actions, self._latest = (GENERATE, None, None), run.nobody()
        self.until = math.inf if node.until is None else node.until * (1 - ROUNDING)
        self._all_series = node.pattern.series(self.stream("time"), self.latest)
        if node.until is not None and node.pattern.block_lengths:
            self._all_series = _ending_by(self.until, self._all_series)
        stream = self.stream("group")
        self._group = None
        if node.group != 1:
            self._group = checked_sampler(node.group, stream, check_group_size)
        self._samplers = [
            (name, sampler(spec, self.stream(f"attributes.{name}")))
            for name, spec in (node.attributes or {}).items()
        ]

    def latest(self) -> Entity:
        return self._latest

    def behaviour(self) -> Behaviour:
        """A timer brings a series whose next arrival is due, or None at a block's start."""
        timers, has_blocks = self.actor.timers, self.port.only is None and self.node.blocks
        never: Any = math.inf
        upcoming = self._begin(next(self._all_series, None))
        while True:
            series = yield timers
            if series is None:
                self.run.open_series -= 1
                upcoming = self._begin(upcoming)
                continue
            if has_blocks:
                self.port.line.block = series.block  # type: ignore[attr-defined]
            if series.details is None and self._group is None:
                self._send_in(None)
            else:
                self._send_group(series)
            time = next(series.times, never)
            if time < self.until:
                self.actor.jump(time, series)
            else:
                self.run.open_series -= 1

    def _begin(self, series: Series | None) -> Series | None:
        """Set the timer of a series' first arrival, and then that of the next series."""
        if series is None:
            return None
        time = next(series.times, math.inf)
        if time < self.until:
            self.run.open_series += 1
            self.actor.jump(time, series)
        upcoming = next(self._all_series, None)
        if upcoming is not None:
            self.run.open_series += 1
            self.actor.jump(upcoming.start, None)
        return upcoming

    def _send_group(self, series: Series) -> None:
        size, given = next(series.details) if series.details else (None, None)
        if size is None:
            size = 1 if self._group is None else self._group(self.run.nobody())
        for _ in range(size):
            self._send_in(given)

    def _send_in(self, given: dict[str, Any] | None) -> None:
        flow = self.flow
        self._latest = entity = flow.new_entity()
        if given or self._samplers:
            self.set_attributes(entity, given)
        if self.tracer is not None:
            self.note_attributes(entity)
        flow.admit(self.port, entity)
        flow.hand_over(self.port, entity, None)

    def set_attributes(self, entity: Entity, given: dict[str, Any] | None) -> None:
        entity.attributes = attributes = {} if given is None else given.copy()
        for name, sample in self._samplers:
            attributes[name] = sample(entity)


class OnDemandStation(ArrivalsStation):
    """The next entity stands in line as ready at infinity, and enters the system as it is sent."""

    _to_come: float

    def behaviour(self) -> Behaviour:
        """One timer starts it, and with ``until`` another ends it."""
        run, port, timers, count = self.run, self.port, self.actor.timers, self.node.pattern.count
        self._to_come = math.inf if count is None else count
        if self.until > self.clock.now:
            run.open_series += 1
            self.actor.advance(0.0, None)
            yield timers
            self._line_up()
            self.flow.hand_over(port, None, None)
        if self.clock.now < self.until < math.inf:
            self.actor.alarm(self.until, None, BACKGROUND, -1)
            yield timers
            for entity in list(port.line):
                port.line.remove(entity)
                del port.places[entity]
                for stock in run.stocks.values():
                    stock.forget(entity)
                run.open_series -= 1
        yield timers

    def _line_up(self) -> None:
        if not self._to_come:
            self.run.open_series -= 1
            return
        self._to_come -= 1
        self._latest = entity = self.flow.new_entity()
        if self._samplers:
            self.set_attributes(entity, None)
        self.port.places[entity] = None
        self.port.make_ready(entity, math.inf)

    def create(self, entity: Entity) -> None:
        entity.created = entity.entered = entity.ready = self.clock.now
        self.note_attributes(entity)
        self.flow.admit(self.port, entity)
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
