"""Stock that jobs use up, and its reordering."""

import math


class Stock:
    def __init__(self, engine, name, spec):
        self.engine, self.name, self.spec = engine, name, spec
        self.level, self.on_order = spec.get("initial", 0), 0
        self.position = self.level  # at the last review
        self.outside = []  # what does not fit yet: [amount, whom to tell or None]

    def demand(self):
        return sum(process.demand_for(self) for process in self.engine.processes)

    def review(self):
        point = self.spec.get("reorder_at", -math.inf)
        position = self.level + self.on_order - self.demand()
        fall, self.position = self.position - position, position
        if position > point:
            return
        if quantity := self.spec.get("quantity"):
            amount = ((point - position) // quantity + 1) * quantity
        else:
            amount = self.spec["up_to"] - position
            if position < point and fall > 1:
                self.engine.leave_open("whether demands that arise together make one order")
        self.on_order += amount
        self.position += amount
        self.engine.seen["order"] += 1
        self.engine.advance(self.spec.get("lead_time", 0), self.add, amount, None)

    def take(self, amount):
        self.level -= amount
        self.fill()

    def add(self, amount, maker):
        self.outside.append([amount, maker])
        self.fill()

    def fill(self):
        while self.outside:
            amount, maker = self.outside[0]
            fits = min(amount, (self.spec.get("capacity") or math.inf) - self.level)
            self.level += fits
            self.on_order -= 0 if maker else fits
            self.outside[0][0] -= fits
            self.engine.withheld.add(self)
            if fits < amount:
                return
            self.outside.pop(0)

    def is_holding_up(self, maker):
        return any(other is maker for _, other in self.outside)
