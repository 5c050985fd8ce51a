"""Sorting stays into kinds, by the values of one attribute or of several."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flowmodel import limits
from flowmodel.analysis.attributes import Attributes, Change, names_in
from flowmodel.analysis.stays import places_by_number
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values

#: The value of an attribute, in a split, for the entities that do not have it.
NOT_SET = "(not set)"
#: In a split, the number of a visit's server, unless entities have an attribute of this name.
SERVER = "server"

#: An attribute's name, or a list of names. With a list, each kind is a tuple of values.
Names: TypeAlias = str | Sequence[str]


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
