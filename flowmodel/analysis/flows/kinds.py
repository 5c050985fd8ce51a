"""Entities' attributes at each visit, and the kinds into which their values sort stays."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flowmodel import limits
from flowmodel.analysis.flows.stays import places_by_number
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values

#: The value of an attribute, in a split, for the entities that do not have it.
NOT_SET = "(not set)"
#: In a split, the number of a visit's server, unless entities have an attribute of this name.
SERVER = "server"

#: An attribute's name, or a list of names. With a list, each kind is a tuple of values.
Names: TypeAlias = str | Sequence[str]
AsOf = Literal["latest", "visit"]
#: How many visits came before a change, the entity, the name, and the old value (``...`` if none).
Change = tuple[int, int, str, Any]

_MOST_VISITS = 1 << 31


def attribute_names(by: Any) -> tuple[str, ...]:
    names = () if by is None else tuple(by) if isinstance(by, list | tuple) and by else (by,)
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise values.refusal("by", "the name of an attribute, or a list of them", by)
    if len(set(names)) < len(names):
        raise values.refusal("by", "a list in which no name is repeated", by)
    return names


def parts_of(kind: Any, by: Names | None) -> tuple[Any, ...]:
    """A kind's value for each attribute."""
    return () if by is None else (kind,) if isinstance(by, str) else kind


def words(kind: Any, by: Names | None) -> str:
    return ", ".join(map(str, parts_of(kind, by)))


def spelled_as(name: str, known: Iterable[str]) -> str | None:
    """The known name that this is, or else the only one that differs from it in case alone."""
    alike = [each for each in known if str(each).casefold() == name.casefold()]
    if name not in alike and len(alike) > 1:
        raise ModelError(f'by: "{name}" could be any of {listed(alike)}. Write one exactly.')
    return name if name in alike else next(iter(alike), None)


class Attributes:
    """Each entity's latest attributes and, through ``changes``, those that it had before."""

    def __init__(
        self,
        latest: Mapping[int, Mapping[str, Any]],
        changes: Sequence[Change],
        names: Collection[str],
    ) -> None:
        """Only changes of ``names`` are followed. Until one is set, it has its first value."""
        #: Each set of attributes that some entity had at some time. The first is empty.
        self.versions: list[Mapping[str, Any]] = [{}, *latest.values()]
        self._latest = np.zeros(max(latest, default=0) + 2, int)
        self._latest[list(latest)] = range(1, len(self.versions))
        then, before = dict(latest), {}
        for visits, entity, name, old in reversed(changes):
            if name in names and old is not ...:
                earlier = {**then.get(entity, {}), name: old}
                then[entity] = before[entity * _MOST_VISITS + visits] = earlier
        keys = sorted(before)
        self._first_earlier, self._keys = len(self.versions), np.array([*keys, -1], np.int64)
        self.versions += map(before.__getitem__, keys)

    def of(self, entity: NDArray[Any], visit: NDArray[Any] | None) -> NDArray[Any]:
        """The place in ``versions`` for each entity at each visit, or with None at the end."""
        found: NDArray[Any] = self._latest[np.minimum(entity, len(self._latest) - 1)]
        if visit is None or len(self._keys) == 1:
            return found
        # A visit has what the entity had before its next change.
        change = self._keys[:-1].searchsorted(
            entity.astype(np.int64) * _MOST_VISITS + visit, "right"
        )
        return np.where(
            self._keys[change] // _MOST_VISITS == entity, self._first_earlier + change, found
        )


def names_in(latest: Mapping[int, Mapping[str, Any]]) -> dict[str, None]:
    """In order of first appearance."""
    return dict.fromkeys(name for each in latest.values() for name in each)


class Kinds:
    """The kinds that entities are of, in order. An attribute in ``optional`` need not occur."""

    def __init__(
        self,
        by: Names,
        latest: Mapping[int, Mapping[str, Any]],
        changes: Sequence[Change],
        optional: Iterable[str],
    ) -> None:
        known = names_in(latest)
        names = []
        for name in attribute_names(by):
            found = spelled_as(name, known) or spelled_as(name, optional)
            if found is None:
                has = f"Use one of {listed(known)}." if known else "Give Arrivals attributes=."
                raise ModelError(f'by: no entity has the attribute "{name}". {has}')
            names.append(found)
        self._by, self._names = by, names
        self._not_set = self._kind({})
        self._attributes = Attributes(latest, changes, names)
        kinds = list(map(self._kind, self._attributes.versions))
        self._kinds = in_order(by, (kind for kind in kinds if kind != self._not_set))
        check_kind_count(by, self._kinds)
        codes = {kind: code for code, kind in enumerate(self._kinds)}
        self._codes = np.array([codes.get(kind, -1) for kind in kinds])

    def _kind(self, attributes: Mapping[str, Any]) -> Any:
        if isinstance(self._by, str):
            return _as_kind(attributes.get(self._names[0], NOT_SET))
        return tuple(_as_kind(attributes.get(name, NOT_SET)) for name in self._names)

    def places(self, entity: NDArray[Any], visit: NDArray[Any] | None) -> dict[Any, NDArray[Any]]:
        """Which of these visits are of each kind, and which have no value if any has none."""
        codes = self._codes[self._attributes.of(entity, visit)]
        unset, *parts = places_by_number(codes + 1, len(self._kinds) + 1)
        split = dict(zip(self._kinds, parts, strict=True))
        return split | {self._not_set: unset} if len(unset) else split


def check_kind_count(by: Names, kinds: Collection[Any], where: str = "") -> None:
    count = len(kinds) - (NOT_SET in kinds or (NOT_SET,) * len(by) in kinds)
    if count > limits.KINDS:
        raise ModelError(
            f"by: {described(by)} has {count:,} different values{where}, and the limit is "
            f"{limits.KINDS:,}. Split by an attribute that sorts entities into a few kinds."
        )


def no_servers(component: str, having: Collection[str]) -> ModelError:
    fix = f"Name one of {listed(having)}." if having else "The model has none."
    return ModelError(f'by="server" is for a Process with servers, and not "{component}". {fix}')


def _as_kind(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value if value == value else NOT_SET


def described(by: Names) -> str:
    return f'the attribute "{by}"' if isinstance(by, str) else f"the combination of {listed(by)}"


def in_order(by: Names, found: Iterable[Any]) -> list[Any]:
    """The different kinds: numbers by size, then the rest by their text, then those not set."""

    def rank(value: Any) -> tuple[int, Any]:
        return (0, value) if values.is_number(value) else (1 + (value == NOT_SET), str(value))

    try:
        return sorted(set(found), key=lambda kind: list(map(rank, parts_of(kind, by))))
    except TypeError as error:
        raise ModelError(
            f"by: cannot split by {described(by)} ({error}). "
            "Split by one whose values are text or numbers."
        ) from None
