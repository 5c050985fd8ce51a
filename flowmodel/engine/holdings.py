"""What entities keep from one component to the next: members, and who served them last."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from flowmodel.engine.requests import Request
from flowmodel.engine.team import Member
from flowmodel.entity import Entity


class _Handed(Request):
    """Some members of an earlier grant."""

    __slots__ = ("lingers",)

    def __init__(self, grant: Request, members: list[Member], lingers: bool) -> None:
        super().__init__(grant.entity, grant.asker, grant.need, grant.priority, grant.since)
        self.asked, self.taken, self.members = grant.asked, grant.taken, members
        self.lingers = lingers
        for member in members:
            member.holder = self

    def ends_by_itself(self) -> bool:
        return self.lingers


class Holdings:
    def __init__(self) -> None:
        self.grants: dict[Entity, list[Request]] = {}
        self.served_by: dict[Entity, dict[object, Member]] = {}

    def keep(self, entity: Entity, grant: Request) -> None:
        grant.entity = entity
        self.grants.setdefault(entity, []).append(grant)
        for member in grant.members or ():
            member.team.set(member, member.doing)  # So that a trace has whom it is with.

    def members_of(self, entity: Entity) -> list[Member]:
        grants = (grant for holder in _with_parts(entity) for grant in self.grants.get(holder, ()))
        return [member for grant in grants for member in grant.members or ()]

    def pass_on(self, giver: Entity, heir: Entity) -> None:
        for grant in self.grants.pop(giver, ()):
            self.keep(heir, grant)

    def give_up(
        self, entity: Entity, pool: object = None, lingering: bool = False
    ) -> list[Request]:
        """Take from an entity what it holds of a pool, or of any, for the caller to release."""
        freed: list[Request] = []
        for holder in _with_parts(entity):
            for grant in self.grants.pop(holder, ()):
                members = grant.members or []
                kept = [member for member in members if pool not in (None, member.team)]
                if kept:
                    self.grants.setdefault(holder, []).append(grant)
                if len(kept) < len(members):
                    freed.append(_Handed(grant, [m for m in members if m not in kept], lingering))
                grant.members = kept
        return freed

    def remember(self, grant: Request) -> None:
        """Note the first member of each pool that ``Same`` may ask for again."""
        members: list[Any] = grant.members or []
        for member in reversed(members):
            if member.team.remembers and grant.is_remembered and grant.entity.id:
                for each in grant.entity.members:
                    self.served_by.setdefault(each, {})[member.team] = member

    def last_with(self, entity: Entity | None, pool: object) -> Member | None:
        while entity is not None:
            entity = entity.members[0]
            if member := self.served_by.get(entity, {}).get(pool):
                return member
            entity = entity.parent
        return None


def _with_parts(entity: Entity) -> Iterator[Entity]:
    yield entity
    for part in entity.parts or ():
        yield from _with_parts(part)
