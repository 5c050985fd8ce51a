"""A duration, value or route that depends on an attribute."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.inputs.durations import aged_sampler, mean_reader, scaled
from flowmodel.inputs.quantities import (
    AgedSampler,
    Quantity,
    Sampler,
    ValueCheck,
    check_quantity,
    duration_sampler,
    sampler,
)
from flowmodel.inputs.routes import Fork, Junction, Route, Settle, always, in_turn
from flowmodel.inputs.streams import Stream

_OTHERWISE = ...


@dataclass(frozen=True, repr=False)
class By(Quantity, Route):
    """A duration, count, need or route that depends on an attribute of the entity.

    Args:
        attribute: The attribute's name.
        cases: What applies for each of its values. As a route, each case is a link's name, a list
            of names to take in turn, or another route.
        default: What applies for any other value. Without one, another value is an error.
    """

    attribute: str
    cases: Mapping[Any, Any]
    default: Any = None
    sees_every_entity = True

    @property
    def all_cases(self) -> dict[Any, Any]:
        return {**self.cases, **({} if self.default is None else {_OTHERWISE: self.default})}

    def _check_shape(self, where: str) -> None:
        values.text(f"{where}: By's attribute", self.attribute)
        values.mapping(f"{where}: By's cases", self.cases, '{"citizen": ..., "visitor": ...}')

    def chooser(self, stream: Stream, cases: Mapping[Any, Callable[[Entity], Any]]) -> Sampler:
        def dispatch(entity: Entity) -> Any:
            value = entity.get(self.attribute)
            try:
                case = cases.get(value) or cases[_OTHERWISE]
            except (KeyError, TypeError):
                has = f"is {brief(value)}" if self.attribute in entity else "is not set"
                raise ModelError(
                    f'{stream.context(entity)}: the attribute "{self.attribute}" {has}, and By '
                    f"has cases only for {listed(self.cases)}. Add a case, or default=."
                ) from None
            return case(entity)

        return dispatch

    def check(self, where: str, each: ValueCheck) -> None:
        self._check_shape(where)
        for key, case in self.all_cases.items():
            check_quantity(_where_for(where, key), case, each)

    def sampler(self, stream: Stream) -> Sampler:
        cases = {key: sampler(case, stream.branch(key)) for key, case in self.all_cases.items()}
        return self.chooser(stream, cases)

    def duration_sampler(self, stream: Stream, check: ValueCheck) -> Sampler:
        cases = self.all_cases.items()
        return self.chooser(
            stream, {k: duration_sampler(c, stream.branch(k), check) for k, c in cases}
        )

    def mean_reader(self, stream: Stream) -> Sampler:
        cases = self.all_cases.items()
        return self.chooser(stream, {key: mean_reader(case, stream) for key, case in cases})

    def aged_sampler(self, stream: Stream) -> AgedSampler:
        def case_of(key: object) -> Sampler:
            sample = aged_sampler(self.all_cases[key], stream.branch(key))
            return lambda entity: sample

        choose = self.chooser(stream, {key: case_of(key) for key in self.all_cases})
        return lambda entity, age: choose(entity)(entity, age)

    def scaled(self, factor: float) -> By:
        cases = {key: scaled(case, factor) for key, case in self.cases.items()}
        return By(self.attribute, cases, scaled(self.default, factor))

    def check_route(self, where: str) -> None:
        self._check_shape(where)
        for key, case in self.all_cases.items():
            if isinstance(case, Route):
                case.check_route(_where_for(where, key))
            elif not (isinstance(case, str | tuple) and case):
                expected = "a link's name, a list of names, or a route"
                raise values.refusal(_where_for(where, key), expected, case)

    def check_fork(self, fork: Fork) -> None:
        for case in self.all_cases.values():
            if isinstance(case, Route):
                case.check_fork(fork)
            else:
                _indices(fork, case)

    def settler(self, junction: Junction) -> Settle:
        stream, cases = junction.stream, {}
        for key, case in self.all_cases.items():
            if isinstance(case, Route):
                junction.stream = stream.branch(key)
                cases[key] = case.settler(junction)
            else:
                cases[key] = always(in_turn(junction, _indices(junction.fork, case)))
        junction.stream = stream
        return self.chooser(stream, cases)


def _where_for(where: str, key: object) -> str:
    return f"{where} for {'the default' if key is _OTHERWISE else brief(key)}"


def _indices(fork: Fork, names: str | tuple[str, ...]) -> list[int]:
    return [fork.index(name) for name in ([names] if isinstance(names, str) else names)]
