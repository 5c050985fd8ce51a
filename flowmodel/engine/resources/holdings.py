"""The units that an entity keeps from one component to the next."""

from __future__ import annotations

from typing import Any

from flowmodel.engine.flow.port import Port
from flowmodel.engine.resources.allocator import Request
from flowmodel.entity import Entity


class Claim(Request):
    """A request for units that the entity then keeps."""

    #: The entity or batch that has them and where it is, unless it is ready to leave.
    visit: tuple[Entity, Port] | None = None

    def is_in_use(self) -> bool:
        if self.visit is None:
            return self.coming > 0
        entity, port = self.visit
        job = entity.job
        return job.is_at_work() if isinstance(job, Request) else port.duration is not None


def follow(port: Port) -> None:
    """Have the claims of those who pass a port know whether their entity is being served."""

    def note(entity: Entity, visit: tuple[Entity, Port] | None) -> None:
        for claim in grants_of(entity):
            claim.visit = visit

    port.watch("on_enter", lambda entity: note(entity, (entity, port)))
    port.watch("on_ready", lambda entity: note(entity, None))


def keep(entity: Entity, grant: Request) -> None:
    grant.entity, entity.grants = entity, [*(entity.grants or ()), grant]
    for unit in grant.units or ():
        unit.set(unit.doing)  # So that the records have whom it is with.


def grants_of(entity: Entity) -> list[Any]:
    """With those of its parts, if it is a batch."""
    if entity.parts is None:
        return entity.grants or []
    return [*(entity.grants or ()), *[grant for part in entity.parts for grant in grants_of(part)]]


def units_of(entity: Entity) -> list[Any]:
    return [unit for grant in grants_of(entity) for unit in grant.units or ()]


def pass_on(giver: Entity, heir: Entity) -> None:
    grants, giver.grants = giver.grants, None
    for grant in grants or ():
        keep(heir, grant)


def give_up(entity: Entity, pool: object = None) -> list[Any]:
    """Take from an entity what it holds of a pool, or of any, for the caller to release."""
    freed: list[Any] = []
    for grant in grants_of(entity):
        units, grant.units = grant.units or (), []
        for unit in units:
            (freed if pool is None or pool is unit.resource else grant.units).append(unit)
        if not grant.units:
            others = [other for other in grant.entity.grants if other is not grant]
            grant.entity.grants = others or None
    return freed
