"""Checks of plain values, and the base of every description."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, fields
from numbers import Real
from typing import Any

from flowmodel.errors import ModelError, brief, listed


class Described:
    """A frozen dataclass that copies the collections it is given and prints as it was written.

    Descriptions are checked by the component that uses them, so that a message can name it.
    """

    def __post_init__(self) -> None:
        for field in self._fields():
            object.__setattr__(self, field.name, _copied(getattr(self, field.name)))

    def _fields(self) -> list[Field[Any]]:
        return sorted(fields(self), key=lambda field: bool(field.kw_only))  # type: ignore[arg-type]

    def settings(self) -> dict[str, Any]:
        """The arguments that differ from their defaults, positional ones first."""
        found = {}
        for field in self._fields():
            value = getattr(self, field.name)
            if field.default is MISSING or brief(value) != brief(field.default):
                found[field.name] = value
        return found

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={brief(value)}" for name, value in self.settings().items())
        return f"{type(self).__name__}({given})"


def _copied(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _copied(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | set | frozenset):
        return tuple(item if type(item) in (int, float) else _copied(item) for item in value)
    return value


def refusal(where: str, expected: str, value: object) -> ModelError:
    return ModelError(f"{where} must be {expected}; got {brief(value)}.")


def is_number(value: object) -> bool:
    return type(value) in (float, int) or (isinstance(value, Real) and not isinstance(value, bool))


def finite(where: str, value: Any) -> float:
    if is_number(value) and math.isfinite(value):
        return float(value)
    raise refusal(where, "a finite number", value)


def not_negative(where: str, value: Any) -> float:
    if is_number(value) and 0 <= value < math.inf:
        return float(value)
    raise refusal(where, "a finite number of at least 0", value)


def positive(where: str, value: Any) -> float:
    if is_number(value) and 0 < value < math.inf:
        return float(value)
    raise refusal(where, "a finite number above 0", value)


def whole(where: str, value: Any, least: int = 0, most: float = math.inf, also: str = "") -> int:
    if not (is_number(value) and least <= value < math.inf and value == int(value)):
        raise refusal(where, f"a whole number of at least {least}{also}", value)
    if value > most:
        raise refusal(where, f"at most {most:,}, which is flowmodel's limit{also}", value)
    return int(value)


def places(where: str, value: Any, most: float = math.inf) -> float:
    """A number of places, where None is unlimited."""
    if value is None:
        return math.inf
    return whole(where, value, 1, most, ", or None for unlimited")


def sequence(where: str, value: Any, may_be_empty: bool = False) -> tuple[Any, ...]:
    if isinstance(value, tuple | list) and (value or may_be_empty):
        return tuple(value)
    raise refusal(where, "a list" if may_be_empty else "a list with at least one item", value)


def mapping(where: str, value: Any, example: str) -> Mapping[Any, Any]:
    if isinstance(value, Mapping) and value:
        return value
    raise refusal(where, f"a dict such as {example}", value)


def one_of(where: str, value: Any, *options: object) -> None:
    if not any(type(value) is type(option) and value == option for option in options):
        raise refusal(where, f"one of {listed(options)}", value)


def text(where: str, value: Any) -> None:
    if not (isinstance(value, str) and value.strip()):
        raise refusal(where, "text that is not empty", value)


def point(where: str, value: Any) -> None:
    if not (isinstance(value, tuple) and len(value) == 2):
        raise refusal(where, "a point (x, y)", value)
    for coordinate in value:
        finite(f"{where}: each coordinate", coordinate)


def function(where: str, value: Any) -> None:
    if not callable(value):
        raise refusal(where, "a function of the entity", value)


def shares(where: str, values: Iterable[Any]) -> list[float]:
    """Cumulative shares, of which the last that counts catches any rounding."""
    each = [not_negative(f"{where}: each share", value) for value in values]
    if abs(sum(each) - 1) > 1e-6:
        raise ModelError(
            f"{where}: the shares must sum to 1; got {brief(each)}, which sum to {sum(each):.9g}."
        )
    last = max(index for index, share in enumerate(each) if share > 0)
    cumulative, total = [], 0.0
    for share in each[:last]:
        total += share
        cumulative.append(total)
    return [*cumulative, math.inf]
