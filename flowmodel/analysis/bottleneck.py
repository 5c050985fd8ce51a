"""Decides what the bottleneck is, if there is one. docs/reports.md gives the method."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Literal

from flowmodel.analysis.blame import TIE, Holdup, holdups_by_root
from flowmodel.analysis.figures import mean
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.loads import HEAVY, SATURATED, Load, measure_loads
from flowmodel.analysis.sample import Sample
from flowmodel.engine.network import SYSTEM

Verdict = Literal["empty", "deadlock", "overloaded", "filling", "heavy", "at times", "none"]

_WIDEST_TIE = 0.1


class Bottleneck:
    """The ``verdict`` on one model, and the components or pools that it ``names``."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.system = sample, sample.means[SYSTEM]
        loads, nodes = measure_loads(sample), sample.network.components
        self._holdups = holdups_by_root(sample, loads)
        # A forming batch waits for more to come, not for capacity.
        gathering = {name for name, node in nodes.items() if node.makes_batches}
        self.loads = loads | {
            n: Load() for n in self._holdups if n not in loads and n not in gathering
        }
        #: Heaviest first.
        self.ranked = sorted(self.loads, key=lambda name: -self.loads[name].total)
        self._present = sum(
            sample.means[name].mean_count for name in nodes if not nodes[name].joins_pieces
        )
        self.verdict, self.names = self._decide()

    @property
    def came(self) -> float:
        return self.system.inside_at_start + self.system.entered

    def holdups(self, names: Iterable[str]) -> list[Holdup]:
        """What any of these cause, longest line first."""
        found = dict.fromkeys(each for name in names for each in self._holdups.get(name, ()))
        return sorted(found, key=lambda holdup: -holdup.waiting)

    def waiting_share(self, names: Iterable[str]) -> float:
        """The share of all time in the system that is spent waiting for any of these."""
        waiting = sum(holdup.waiting for holdup in self.holdups(names))
        return min(waiting / self._present, 1) if waiting else 0.0

    def _decide(self) -> tuple[Verdict, list[str]]:
        if deadlock := self.sample.summaries[0].deadlock:
            return "deadlock", list(dict.fromkeys(deadlock))
        if not self.came or math.isnan(self.system.mean_count):
            return "empty", []
        if overloaded := [name for name in self.ranked if self._is_overloaded(name)]:
            return "overloaded", list(dict.fromkeys([*overloaded, *self._tied(overloaded[0])]))
        if filling := self._filling():
            return "filling", filling
        heavy = [name for name in self.ranked if self.loads[name].total >= HEAVY - 1e-9]
        losing, awaited = self._most_losing(), self._most_awaited()
        worst = losing or (awaited if self.waiting_share(awaited) >= 0.5 else [])
        worst_heavy = [name for name in heavy if name in worst]
        if heavy and (worst_heavy or not worst):
            return "heavy", list(dict.fromkeys([*self._tied(heavy[0]), *worst_heavy]))
        if losing or awaited:
            return "at times", losing or awaited
        if self.system.inside >= 0.5 * self.came:
            means = self.sample.means
            return "filling", [max(self.sample.network.components, key=lambda n: means[n].inside)]
        return "none", []

    def _is_overloaded(self, name: str) -> bool:
        """Whether many are left waiting or lost. A station with no slack needs less proof."""
        holdups = self.holdups([name])
        growth, lost = sum(h.growth for h in holdups), sum(h.lost for h in holdups)
        visited = name in self.sample.longest.places_to_stay
        own = self.sample.means[name] if visited else self.system
        came = min(self.came, own.entered + max(growth, 0) + lost)
        if self.loads[name].total >= SATURATED:
            return growth >= max(5, 0.02 * came) or lost >= max(5, 0.05 * came)
        growth -= came * self._one_closure(name)
        return growth >= max(10, 0.1 * came) or lost >= max(10, 0.25 * came)

    def _one_closure(self, name: str) -> float:
        """The share of the window that is closed in one cycle. Its line goes on reopening."""
        closed = self.loads[name].closed
        cycle: float | None = self.sample.network[name].shifts.cycle if closed else None
        window = mean(run.end - run.start for run in self.sample.summaries)
        return closed * cycle / window if cycle and window >= cycle else 0

    def _filling(self) -> list[str]:
        """Where entities gather that wait for nothing we can measure, if many do."""
        means = self.sample.means
        growth = {name: means[name].inside - means[name].inside_at_start for name in means}
        fullest = max(self.sample.network.components, key=lambda name: growth[name])
        if not self.system.left and not self.holdups(self.loads):
            return [fullest] if growth[fullest] > 0 else []
        # A long delay holds many too, but their number levels off.
        rising = growth[fullest] >= 1.5 * (
            means[fullest].mean_count - means[fullest].inside_at_start
        )
        explained = any(h.place == fullest and h.growth > 0 for h in self.holdups(self.loads))
        many = growth[fullest] >= max(10, 0.1 * self.came)
        return [fullest] if many and rising and not explained else []

    def _tied(self, top: str) -> list[str]:
        """The heavy loads that cannot be told from this one, which comes first."""

        def is_close(name: str) -> bool:
            gap = abs(self.loads[top].total - self.loads[name].total)
            return gap <= TIE or (gap <= _WIDEST_TIE and gap <= self._noise(top, name))

        if self.loads[top].total < HEAVY - 1e-9:
            return [top]
        return [top, *(name for name in self.ranked if name != top and is_close(name))]

    def _noise(self, one: str, other: str) -> float:
        """How far apart two equal loads might come out by chance."""
        if self.sample.n == 1 or len(self.loads[one].totals) != len(self.loads[other].totals):
            return 1 / math.sqrt(min(self.sample.means[name].left for name in (one, other)) or 1)
        first, second = (
            Interval(self.loads[n].totals, self.sample.confidence) for n in (one, other)
        )
        return (first - second).half_width

    def _most_losing(self) -> list[str]:
        """Whatever causes the most losses, if those matter."""
        lost = {name: sum(h.lost for h in self.holdups([name])) for name in self.ranked}
        return _nearly_most(lost) if max(lost.values(), default=0) >= 0.05 * self.came else []

    def _most_awaited(self) -> list[str]:
        """Whatever causes the most waiting, if that matters."""
        shares = {name: self.waiting_share([name]) for name in self.ranked}
        names = _nearly_most(shares)
        share = self.waiting_share(names)
        inside = sum(self.sample.means[n].mean_count for n in names if self.loads[n].parts)
        outlasts_work = share >= 0.1 and share * self._present >= 2 * inside > 0
        peaks = share >= 0.25 and self.loads[names[0]].total >= 0.5
        return names if outlasts_work or peaks or self.waiting_share(self.loads) >= 0.5 else []


def _nearly_most(amounts: dict[str, float]) -> list[str]:
    most = max(amounts.values(), default=0)
    return [name for name, amount in amounts.items() if amount >= 0.8 * most > 0]
