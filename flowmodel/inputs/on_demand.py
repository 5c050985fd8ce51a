"""Arrivals that come whenever there is room."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.patterns import Pattern, Series
from flowmodel.inputs.streams import Stream


@dataclass(frozen=True, repr=False)
class OnDemand(Pattern):
    """A new entity whenever a link is open, as for a line that is never starved.

    Args:
        count: How many in all, or None for no end.
    """

    count: int | None = None

    def check(self, where: str) -> None:
        if self.count is not None:
            values.whole(f"{where}: OnDemand's count", self.count, also=", or None")

    @property
    def endless(self) -> bool:
        return self.count is None

    def scaled(self, factor: float) -> OnDemand:
        if self.count is None:
            raise ModelError("OnDemand() has no rate or count to multiply. Give it a count.")
        return OnDemand(round(self.count * factor))

    def series(self, stream: Stream, latest: Callable[[], Entity]) -> Iterator[Series]:
        return iter(())
