"""An entity's attributes as they are at the end, or as they were at each visit."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

AsOf = Literal["latest", "visit"]
#: How many visits came before a change, the entity, the name, and the old value (``...`` if none).
Change = tuple[int, int, str, Any]

_MOST_VISITS = 1 << 31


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
