"""What entities keep from one component to the next: units, and who served them last."""

from __future__ import annotations

from collections.abc import Iterator

from flowmodel.engine.resources.allocator import Request
from flowmodel.engine.resources.resource import Unit
from flowmodel.entity import Entity


class Holdings:
    def __init__(self) -> None:
        self.grants: dict[Entity, list[Request]] = {}
        self.served_by: dict[Entity, dict[object, Unit]] = {}

    def keep(self, entity: Entity, grant: Request) -> None:
        grant.entity = entity
        self.grants.setdefault(entity, []).append(grant)
        for unit in grant.units or ():
            unit.set(unit.doing)  # So that the records have whom it is with.

    def units_of(self, entity: Entity) -> list[Unit]:
        grants = (grant for holder in _with_parts(entity) for grant in self.grants.get(holder, ()))
        return [unit for grant in grants for unit in grant.units or ()]

    def pass_on(self, giver: Entity, heir: Entity) -> None:
        for grant in self.grants.pop(giver, ()):
            self.keep(heir, grant)

    def give_up(self, entity: Entity, pool: object = None) -> list[Unit]:
        """Take from an entity what it holds of a pool, or of any, for the caller to release."""
        freed: list[Unit] = []
        for holder in _with_parts(entity):
            for grant in self.grants.pop(holder, ()):
                units = grant.units or []
                grant.units = [unit for unit in units if pool not in (None, unit.resource)]
                freed += [unit for unit in units if pool in (None, unit.resource)]
                if grant.units:
                    self.grants.setdefault(holder, []).append(grant)
        return freed

    def remember(self, grant: Request, unit: Unit) -> None:
        """Note a unit that ``Same`` may ask for again."""
        if grant.is_remembered():
            for member in grant.entity.members:
                self.served_by.setdefault(member, {})[unit.resource] = unit

    def last_with(self, entity: Entity | None, pool: object) -> Unit | None:
        while entity is not None:
            entity = entity.members[0]
            if unit := self.served_by.get(entity, {}).get(pool):
                return unit
            entity = entity.parent
        return None


def _with_parts(entity: Entity) -> Iterator[Entity]:
    yield entity
    for part in entity.parts or ():
        yield from _with_parts(part)
