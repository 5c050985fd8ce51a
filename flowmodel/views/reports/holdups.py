"""Follows each wait downstream, past whatever is only blocked, to what causes it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from flowmodel.analysis.figures import Figures
from flowmodel.components.conveyor import Conveyor
from flowmodel.components.path import Path
from flowmodel.components.process import Process
from flowmodel.components.queue import Queue
from flowmodel.engine.network import Network
from flowmodel.engine.node import Node
from flowmodel.inputs.routes import FirstOpen, RoundRobin, Shortest
from flowmodel.views.reports.loads import WALKING, Load, waiting_share

#: Loads closer than this are a tie.
TIE = 0.03
#: A station that is blocked for less of its time than this passes no blame on.
BLOCKED = 0.02
# Without a bound, a long and even line would take quadratic time.
_MOST_CAUSES = 50

Causes = tuple[str, ...]


@dataclass(frozen=True)
class Holdup:
    """The entities that one place holds, or has lost, because of ``causes``."""

    place: str
    causes: Causes
    #: How many wait there on average.
    waiting: float
    #: How many more wait there at the end than at the start.
    growth: float
    #: How many were turned away or gave up.
    lost: float


def holdups_by_cause(
    network: Network, figures: Mapping[str, Figures], loads: Mapping[str, Load]
) -> dict[str, list[Holdup]]:
    found = defaultdict(list)
    for holdup in _Tracer(network, figures, loads).holdups():
        if holdup.waiting > 1e-9 or holdup.lost:
            for cause in holdup.causes:
                found[cause].append(holdup)
    return dict(found)


class _Tracer:
    def __init__(
        self, network: Network, figures: Mapping[str, Figures], loads: Mapping[str, Load]
    ) -> None:
        self._network, self._figures, self._loads = network, figures, loads
        #: For each component, what keeps entities from getting in.
        self._barring: dict[str, Causes] = {}
        order = _downstream_first(network)
        # The second pass carries causes round loops.
        for name in order * 2:
            self._barring[name] = self._bars(network.components[name])

    def holdups(self) -> Iterable[Holdup]:
        for name, node in self._network.components.items():
            figures = self._figures[name]
            causes = self._barring[name] if isinstance(node, Path) else self._ahead(node)
            gives_up = node.role in ("source", "door") or isinstance(node, Queue)
            lost = max(figures.lost, figures.reneged + figures.balked) if gives_up else 0
            yield self._holdup(name, causes, waiting_share(node, figures), lost)
            if node.pools:
                yield self._holdup(name, self._scarcest(node), self._awaiting_staff(node), 0)

    def _holdup(self, name: str, causes: Causes, share: float, lost: float) -> Holdup:
        figures = self._figures[name]
        growth = figures.inside - figures.inside_at_start
        return Holdup(name, causes, share * figures.mean_count, share * growth, lost)

    def _bars(self, node: Node) -> Causes:
        figures, own = self._figures[node.name], self._own(node)
        if isinstance(node, Path):
            return self._heaviest([*own, *self._ahead(node)])
        if isinstance(node, Process) and own:
            staffed = self._pass_on(own, self._scarcest(node), self._short_of_staff(node))
            return self._pass_on(staffed, self._ahead(node), figures.blocked)
        if isinstance(node, Conveyor) or getattr(node, "capacity", None):
            blocked = waiting_share(node, figures) if figures.left else 1
            return self._pass_on(own, self._ahead(node), blocked)
        return self._scarcest(node)

    def _own(self, node: Node) -> Causes:
        return (node.name,) if node.name in self._loads else ()

    def _pass_on(self, own: Causes, others: Causes, held_up: float) -> Causes:
        """A station that ``others`` hold up for a share of its time may be only their victim."""
        if held_up < BLOCKED or not others:
            return own
        # Others that are often off duty can hold it up without being busy.
        closed = any(self._loads[name].closed for name in others)
        if closed and held_up > max((self._loads[name].total for name in own), default=0):
            return others
        return self._heaviest([*own, *others])

    def _ahead(self, node: Node) -> Causes:
        """What keeps entities from leaving."""
        causes = [c for to in self._network.outputs[node.name] for c in self._barring.get(to, ())]
        if isinstance(getattr(node, "route", None), RoundRobin | FirstOpen | Shortest):
            # These routes wait only when every link is closed, so all share the blame.
            return tuple(dict.fromkeys(causes))[:_MOST_CAUSES]
        return self._heaviest(causes)

    def _heaviest(self, names: Iterable[str]) -> Causes:
        return _top({name: self._loads[name].total for name in names})

    def _scarcest(self, node: Node) -> Causes:
        """Of the pools that a job needs, those least often free. Off duty is not free."""
        loads = {pool.name: self._loads[pool.name] for pool in node.pools}
        return _top(
            {name: 1 - (1 - load.closed) * (1 - load.total) for name, load in loads.items()}
        )

    def _short_of_staff(self, node: Node) -> float:
        """The share of its servers' time spent waiting for staff."""
        return self._figures[node.name].reserved - self._loads[node.name].parts[WALKING]

    def _awaiting_staff(self, node: Node) -> float:
        """The share of the time spent in a Process that is waiting for staff."""
        figures = self._figures[node.name]
        if node.name in self._loads:
            occupied = 1 - figures.idle - self._loads[node.name].parts[WALKING]
            return self._short_of_staff(node) / occupied if occupied > 1e-9 else 0
        # With unlimited servers, only those that come along a Path wait inside.
        inputs = (self._network.components[name] for name in self._network.inputs[node.name])
        if not any(isinstance(sender, Path) for sender in inputs):
            return 0
        if not figures.mean_residence > 0:
            return 1
        wait = max(self._figures[pool.name].mean_wait for pool in node.pools)
        return min(wait / figures.mean_residence, 1)


def _top(scores: Mapping[str, float]) -> Causes:
    ranked = sorted(scores, key=lambda name: -scores[name])[:_MOST_CAUSES]
    return tuple(name for name in ranked if scores[name] >= scores[ranked[0]] - TIE)


def _downstream_first(network: Network) -> list[str]:
    """Each component after all that it leads to, as far as loops allow."""
    order: list[str] = []
    seen: set[str] = set()
    stack = [("", iter(network.components))]
    while stack:
        name, onward = stack[-1]
        following = next((to for to in onward if to not in seen), None)
        if following is None:
            order.append(name)
            stack.pop()
        else:
            seen.add(following)
            stack.append((following, iter(network.outputs[following])))
    return order[:-1]
