"""Entities that are there when a run starts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from flowmodel import limits
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.needs import Needs, check_needs
from flowmodel.inputs.quantities import Duration, InOrder, anything, check_quantity


@dataclass(frozen=True, repr=False)
class Present(values.Described):
    """Entities that are in a component at time 0, for a Model's ``initial``.

    Their time so far is part of their residence and, in a Queue, of their wait and place in line.

    Args:
        since: When each came in, at or before time 0: a list of numbers, dates or clock text. A
            count stands for so many zeros.
        attributes: By name, a list with a value for each, or anything that Arrivals takes.
        remaining: In a Process, the time that is left: a duration, or a list with a number or None
            for each. By default its time is drawn, given that it has lasted so long.
        holding: What each holds, such as ``{beds: 1}``. By default, what a Seize on every way to
            the component would have given it.
    """

    since: int | Sequence[values.Moment]
    _: KW_ONLY
    attributes: Mapping[str, Any] | None = None
    remaining: Duration | Sequence[values.Length | None] | None = None
    holding: Needs | None = None
    moment_fields: ClassVar = {"since": "before"}

    def check(self, where: str) -> None:
        if isinstance(self.since, tuple):
            for number, when in enumerate(self.since, 1):
                values.moment(f"{where}: since, for number {number},", when, _not_after_zero)
        else:
            also = ", or a list of the times at which they came in"
            values.whole(f"{where}: since", self.since, 0, limits.ENTITIES_INSIDE, also)
        if not values.is_empty(self.attributes):
            values.mapping(f"{where}: attributes", self.attributes, '{"kind": ["a", "b"]}')
        for name, spec in (self.attributes or {}).items():
            values.text(f"{where}: an attribute's name", name)
            self._check_length(f'{where}: attribute "{name}"', spec)
            check_quantity(f'{where}: attribute "{name}"', spec, anything)
        self._check_length(f"{where}: remaining", self.remaining)
        each = self.remaining if isinstance(self.remaining, tuple) else None
        for number, left in enumerate(each or (), 1):
            if left is not None:
                values.duration(f"{where}: remaining, for number {number},", left)
        if each is None and self.remaining is not None:
            check_quantity(f"{where}: remaining", self.remaining)
        check_needs(f"{where}: holding", self.holding)

    def _check_length(self, where: str, column: object) -> None:
        if isinstance(column, tuple) and len(column) != self.count:
            raise ModelError(
                f"{where} must have a value for each of the {self.count:,} who are present; got "
                f"{len(column):,}: {brief(column)}."
            )

    @property
    def count(self) -> int:
        return len(self.since) if isinstance(self.since, Sequence) else int(self.since)

    @property
    def times(self) -> Sequence[Any]:
        """When each came in, in the order given."""
        return self.since if isinstance(self.since, Sequence) else (0.0,) * self.count

    @property
    def attribute_quantities(self) -> dict[str, Any]:
        """The attributes as Arrivals has them, to be sampled in the order of ``times``."""
        return {name: _quantity(spec) for name, spec in (self.attributes or {}).items()}

    @property
    def remaining_quantity(self) -> Any:
        """What is left, to be sampled in the order of ``times``. A value of None is to be drawn."""
        return _quantity(self.remaining)


def _quantity(spec: Any) -> Any:
    return InOrder(spec) if isinstance(spec, tuple) else spec


def _not_after_zero(where: str, value: Any) -> float:
    if values.finite(where, value) > 0:
        raise ModelError(
            f"{where} is {value:g}, which is after time 0. One who has been there for {value:g} "
            f"has since={-value:g}; one who comes later belongs in Arrivals."
        )
    return float(value)


def as_present(where: str, given: Any) -> Present:
    """A checked Present, from one or from a count."""
    if not isinstance(given, Present):
        given = Present(values.whole(where, given, 0, limits.ENTITIES_INSIDE, ", or Present(...)"))
    present: Present = given
    present.check(where)
    return present
