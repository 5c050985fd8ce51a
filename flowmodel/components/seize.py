"""Seize and Release: an entity keeps members of a pool from one to the other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import Behaviour
from flowmodel.engine.node import Puller, Sender
from flowmodel.engine.resources import holdings
from flowmodel.engine.resources.activity import Activity
from flowmodel.engine.resources.allocator import Request
from flowmodel.engine.resources.inlet import StaffInlet
from flowmodel.engine.resources.needs import NeedFinder
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import needs as described
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look
from flowmodel.inputs.quantities import Duration, check_quantity, duration_sampler
from flowmodel.inputs.staff import Pool

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Seize(Puller):
    """The entity takes members of pools, and keeps them until a Release or until it leaves.

    It waits for them in the component before, with that one's order and patience.

    Args:
        name: Unique in the model.
        needs: As for a Process, such as ``{beds: 1}``.
        priority: Among those who want the same, the lowest goes first.
        route: Which link an entity takes, if there are several.
        pull: Among equal priorities, whether the "oldest" entity or the "first" input is served.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    needs: described.Needs
    _: KW_ONLY
    priority: described.Priority = 0

    is_always_open = False

    def check(self) -> None:
        super().check()
        if values.is_empty(self.needs):
            raise values.refusal(f"{self.label}: needs", "a dict such as {pool: 1}", self.needs)
        described.check_needs(f"{self.label}: needs", self.needs)
        described.check_priority(f"{self.label}: priority", self.priority)

    @property
    def all_needs(self) -> Sequence[Any]:
        return (self.needs,)

    @property
    def kept_pools(self) -> Sequence[Pool]:
        return self.pools

    @property
    def look(self) -> Look:
        return Look("seize", "Seize", f"takes {described.in_words(self.needs)}")

    def station(self, run: Run) -> Station:
        return SeizeStation(self, run)


class _Claim(holdings.Claim):
    def start(self) -> None:
        if self.coming:
            self.held_up()
        else:
            self.station.waits.end(self.entity, self.need.lacked)
            self.station.actor.resume(self)

    def held_up(self) -> None:
        self.station.waits.begin(self.entity, self.station.number, self.need.lacked)


class SeizeStation(Station):
    def __init__(self, node: Seize, run: Run) -> None:
        super().__init__(node, run)
        needs = NeedFinder(run, node.needs, self.stream("needs"))
        self.inlet = StaffInlet(self, needs, node.priority)

    def new_request(self, entity: Entity, since: float) -> Request:
        return _Claim(self.run.allocator, entity, self, since)

    def receive(self, entity: Entity) -> bool:
        claim, entity.booked = entity.booked, None
        if claim is None:
            claim = self.inlet.claim(entity)
            if claim.need.sources:
                claim.ask(claim.need)
                return False
        if claim.coming:
            claim.held_up()
            return False
        self._keep(claim)
        self.port.make_ready(entity, self.clock.now)
        return True

    def start_with(self, entity: Entity, remaining: float | None) -> None:
        self.port.make_ready(entity, entity.ready)

    def _keep(self, claim: Request) -> None:
        holdings.keep(claim.entity, claim)
        if claim.units:
            claim.entity.gave_up = 0

    def behaviour(self) -> Behaviour:
        """It is resumed with the grant of an entity that has had to wait here."""
        while True:
            claim = yield self.actor.timers
            self._keep(claim)
            self.flow.hand_over(self.port, claim.entity, None)


@dataclass(frozen=True, eq=False, repr=False)
class Release(Sender):
    """The entity gives back what it has kept since a Seize.

    Args:
        name: Unique in the model.
        pool: The pool whose members it gives back, or None for all that it holds.
        after: How long they stay busy, as for cleaning a room. The entity goes on at once.
        route: Which link an entity takes, if there are several.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    pool: Pool | None = None
    _: KW_ONLY
    after: Duration = 0

    def check(self) -> None:
        super().check()
        if not (self.pool is None or isinstance(self.pool, Pool)):
            raise values.refusal(f"{self.label}: pool", "a Pool, or None for all", self.pool)
        check_quantity(f"{self.label}: after", self.after)

    def check_in(self, network: Network) -> None:
        held = (pool for node in network.before(self.name) for pool in node.kept_pools)
        if not any(self.pool in (None, pool) for pool in held):
            what = self.pool.label if self.pool else "anything"
            raise ModelError(
                f"{self.label}: no Seize before it takes {what}, so there is nothing to give back. "
                "What a Process needs is given back by itself."
            )

    @property
    def all_needs(self) -> Sequence[Any]:
        return [{self.pool: 0}] if self.pool else []

    def gives_back(self, pool: Pool) -> bool:
        return self.pool in (None, pool)

    @property
    def look(self) -> Look:
        return Look("release", "Release", f"gives back {self.pool.name if self.pool else 'all'}")

    def station(self, run: Run) -> Station:
        return ReleaseStation(self, run)


class _Lingering(Activity):
    """Units that stay busy after their entity has gone on."""

    def can_stop(self) -> bool:
        return False


class ReleaseStation(Station):
    def wire(self) -> None:
        super().wire()
        self._pool = self.node.pool and self.run.pools[self.node.pool.name]
        self._after = duration_sampler(self.node.after, self.stream("after"))

    def receive(self, entity: Entity) -> bool:
        now, after = self.clock.now, self._after(entity)
        units = holdings.give_up(entity, self._pool)
        if after and units:
            lingering = _Lingering(self.run.allocator, entity, self, now, self.actor)
            lingering.left, lingering.in_background, lingering.units = after, True, units
            for unit in units:
                unit.holder = lingering
            lingering.run()
        else:
            for unit in units:
                unit.release(True)
        self.port.make_ready(entity, now)
        return True

    def behaviour(self) -> Behaviour:
        """A timer brings units that have been busy for long enough."""
        while True:
            lingering = yield self.actor.timers
            lingering.finish()
