"""A stock in a run: what is on hand, who waits for it, and its orders."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import BACKGROUND, Actor, Behaviour, SimPyContainer
from flowmodel.engine.resources.allocator import Request, Share, Source
from flowmodel.inputs.quantities import duration_sampler
from flowmodel.inputs.stock import Stock
from flowmodel.records.servers import StockTotals

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

#: Amounts such as 0.1 do not add up exactly.
_DUST = 1e-9


class StockLevel(Source):
    """Its SimPy container holds what is on hand."""

    def __init__(self, run: Run, stock: Stock) -> None:
        super().__init__(run.allocator, run.numbers[stock.name], stock.label)
        self._run, self._stock, self._clock = run, stock, run.clock
        self.actor = Actor(run.clock, stock.label)
        self.container = SimPyContainer(run.clock.env, stock.capacity or math.inf, stock.initial)
        stream = run.stream(stock.name, stock.label, "lead_time")
        self._lead_time = duration_sampler(stock.lead_time, stream)
        self.on_change: Callable[[], None] | None = None
        #: The waiting demand by whom it is for, each with how much has been counted as demanded and
        #: as filled; and all of it.
        self.demands: dict[Any, tuple[float, float, float]] = {}
        self._demand = self._on_order = self._outside = 0.0
        #: What has come but has no room yet: each amount, and what to call once it is in.
        #: ``_outside`` is their sum.
        self._surplus: deque[list[Any]] = deque()
        self._totals, self._counted_to = StockTotals(), run.since

    def to_be_had(self) -> float:
        return min(self.container.level + self._on_order, self.container.capacity) + _DUST

    def start(self) -> None:
        self.actor.start(self.behaviour())

    def behaviour(self) -> Behaviour:
        """Each timer brings a delivery."""
        self._change_level(0)
        self._review()
        while True:
            amount = yield self.actor.timers
            self._on_order -= amount
            self.add(amount, lambda: None)

    def want(self, whom: Any, amount: float) -> None:
        """Count a demand as waiting from now, unless it is already."""
        self._count()
        earlier, demanded, filled = self.demands.get(whom) or (0, *self.count_demand(amount))
        if demanded and demanded != amount:  # It is for another link now.
            self._totals.demanded += amount - demanded
            self._totals.filled += (amount - demanded) * bool(filled)
        self.demands[whom] = amount, demanded and amount, filled and amount
        self._demand += amount - earlier
        self._review()

    def count_demand(self, amount: float) -> tuple[float, float]:
        """Count a demand in the fill rate. Give how much that adds as demanded, and as filled."""
        demanded = amount * (self._clock.now >= self._run.since)
        filled = demanded * (self._demand + amount <= self.available)
        self._totals.demanded += demanded
        self._totals.filled += filled
        return demanded, filled

    def forget(self, whom: Any, comes_again: bool = False) -> None:
        """A demand goes unmet. With too little on hand, it was not filled.

        One that is going to come again is counted then instead.
        """
        amount, demanded, filled = self._end_demand(whom)
        self._totals.demanded -= demanded * comes_again
        self._totals.filled -= filled * (comes_again or amount > self.available)

    def _end_demand(self, whom: Any) -> tuple[float, float, float]:
        self._count()
        demand = self.demands.pop(whom, (0, 0, 0))
        self._demand = self._demand - demand[0] if self.demands else 0.0
        return demand

    def give(self, request: Request, share: Share) -> None:
        self.want(request.entity, share.count)
        self._end_demand(request.entity)
        self._change_level(-share.count)
        if self._surplus:
            self._clock.soon(self._fill)

    def add(self, amount: float, then: Callable[[], object]) -> bool:
        """Add an amount as there is room, and then call ``then``. Say whether that is done."""
        entry: list[Any] = [amount, then]
        self._surplus.append(entry)
        self._outside += amount
        self._fill()
        return bool(entry[0] <= _DUST and (not self._surplus or self._surplus[-1] is not entry))

    def stop_adding(self, then: Callable[[], object]) -> None:
        """Take away what is still to be added before ``then`` is called."""
        self._surplus = deque(entry for entry in self._surplus if entry[1] is not then)
        self._outside = sum(amount for amount, _ in self._surplus)

    def _fill(self) -> None:
        surplus, container = self._surplus, self.container
        while surplus:
            poured = min(surplus[0][0], container.capacity - container.level)
            surplus[0][0] -= poured
            self._outside = self._outside - poured if len(surplus) > 1 else surplus[0][0]
            if poured > 0:
                self._change_level(poured)
                self.wake()
            if surplus[0][0] > _DUST:
                return
            surplus.popleft()[1]()

    def _review(self) -> None:
        stock = self._stock
        if stock.reorder_at is None:
            return
        position = self.container.level + self._on_order + self._outside - self._demand
        short = stock.reorder_at - position + _DUST
        if short >= 0:
            lot = stock.quantity
            amount = (stock.up_to or 0) - position if lot is None else (short // lot + 1) * lot
            self._on_order += amount
            self._totals.orders += self._clock.now >= self._run.since
            due = self._clock.now + self._lead_time(self._run.nobody())
            self.actor.alarm(due, amount, BACKGROUND)

    def _change_level(self, change: float) -> None:
        self._count()
        level = self.container.level + change
        self.container.set_level(level if level > _DUST else 0)
        self.available = self.container.level + _DUST
        if self._run.tracer is not None:
            self._run.tracer.note(self.number, "level", 0, self.container.level)
        if self.on_change is not None:
            self.on_change()

    def _count(self) -> None:
        if self._clock.now > self._counted_to:
            self._add_time(self._totals, self._clock.now)
            self._counted_to = self._clock.now

    def _add_time(self, totals: StockTotals, now: float) -> None:
        elapsed, level = max(now - self._counted_to, 0), self.container.level
        totals.level_time += level * elapsed
        totals.backlog_time += max(self._demand - level, 0) * elapsed

    def totals(self, now: float) -> StockTotals:
        totals = StockTotals(**vars(self._totals))
        self._add_time(totals, now)
        return totals
