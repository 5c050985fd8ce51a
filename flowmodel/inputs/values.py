"""Checks of plain values, and the base of every description."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import MISSING, Field, fields
from datetime import date, time, timedelta
from fractions import Fraction
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from flowmodel import limits
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs.scipy_support import keep_normals_in_pickles
from flowmodel.timescale import Timescale, clock_time, dated, not_a_moment

#: A model time: a number, clock text, a date, or a timedelta since time 0.
Moment: TypeAlias = float | str | date | time | timedelta
#: A fixed length of time.
Length: TypeAlias = float | timedelta

_LARGEST = sys.float_info.max
_BELOW_MICROSECONDS = ("ns", "ps", "fs", "as")


class Described:
    """A frozen dataclass that copies the collections it is given and prints as it was written.

    Descriptions are checked by the component that uses them, so that a message can name it.
    """

    #: The arguments that are a moment or a list of them, and which side of time 0 clock text means.
    moment_fields: ClassVar[Mapping[str, Any]] = {}

    def __post_init__(self) -> None:
        keep_normals_in_pickles()
        label = getattr(self, "label", None)
        for field in self._fields():
            where, value = (
                f"{label or type(self).__name__}: {field.name}",
                getattr(self, field.name),
            )
            # No check could compare pandas' NA with anything, since that raises.
            if label and type(value).__name__ == "NAType":
                raise refusal(where, "a value that is not missing", value)
            object.__setattr__(self, field.name, _copied(where, value))

    def __setstate__(self, state: dict[str, Any]) -> None:
        keep_normals_in_pickles()  # This process may pickle it again.
        vars(self).update(state)

    def _fields(self) -> list[Field[Any]]:
        return sorted(fields(self), key=lambda field: bool(field.kw_only))  # type: ignore[arg-type]

    def arguments(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in self._fields()}

    def with_fields(self, **changes: Any) -> Self:
        """A copy with other arguments, or itself if they are the very ones that it has."""
        if all(getattr(self, name) is value for name, value in changes.items()):
            return self
        duplicate = copy.copy(self)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(duplicate)[name]
        vars(duplicate).update(changes)
        duplicate.__post_init__()
        return duplicate

    def on_calendar(self, where: str, timescale: Timescale) -> Self:
        """A copy in which clock text and dates are model times, or itself if it has none."""
        changes = {}
        for name, side in self.moment_fields.items():
            at = f"{where}: {name}"
            changes[name] = mapped(
                getattr(self, name),
                lambda value: timescale.time_of(at, value, side),  # noqa: B023 (called at once)
            )
        return self.with_fields(**changes)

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


class Named(Described):
    """A component, pool or stock, of which only some kinds can break down or be maintained."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        takers = {"failures": "a Process, a Conveyor or a Pool", "maintenance": "a Process"}
        for name in takers.keys() & keywords if cls.__module__.startswith("flowmodel.") else ():
            if name not in cls.__dataclass_fields__:  # type: ignore[attr-defined]
                named = keywords.get("name", *arguments[:1] or ["..."])
                raise ModelError(
                    f'{cls.__name__} "{named}" takes no {name}=. Give that to {takers[name]}.'
                )
        return super().__new__(cls)


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """``change`` applied to all that nested tuples and dicts hold, and to descriptions as keys.

    A tuple or dict in which nothing changes is returned itself. Plain numbers never change.
    """
    if isinstance(value, tuple):
        if set(map(type, value)) <= {int, float}:
            return value
        new = tuple(mapped(item, change) for item in value)
        return value if all(a is b for a, b in zip(new, value, strict=True)) else new
    if isinstance(value, dict):
        pairs = [
            (change(key) if isinstance(key, Described) else key, mapped(item, change))
            for key, item in value.items()
        ]
        same = all(k is a and v is b for (k, v), (a, b) in zip(pairs, value.items(), strict=True))
        return value if same else dict(pairs)
    return change(value)


def _copied(where: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        _check_length(where, len(value))
        return {key: _copied(where, item) for key, item in value.items()}
    value = _without_arrays(where, value)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | set | frozenset):
        found = items(where, value)
        if set(map(type, found)) <= {int, float, str}:
            return found
        return tuple(_copied(where, item) for item in found)
    return value


def _without_arrays(where: str, value: Any) -> Any:
    """Python's own values, in place of an array or a NumPy scalar."""
    if not hasattr(value, "tolist"):
        return value
    _check_length(where, math.prod(getattr(value, "shape", ())))
    # NumPy makes plain integers of the times that Python's own types cannot hold.
    kind = value.dtype.kind if isinstance(value, np.ndarray | np.generic) else None
    if kind == "m" or (kind == "M" and np.datetime_data(value.dtype)[0] in _BELOW_MICROSECONDS):
        value = value.astype(f"{kind}8[us]")
    return value.tolist()


def items(where: str, given: Iterable[Any]) -> tuple[Any, ...]:
    """What a collection or generator holds, which is refused before it can fill the memory."""
    given = _without_arrays(where, given)
    if isinstance(given, range):
        given = given[: limits.VALUES + 1]  # len() fails on a very long one.
    if isinstance(given, Collection):
        _check_length(where, len(given))
        return tuple(given)
    found: list[Any] = []
    rest, count = islice(given, limits.VALUES + 1), 0
    while part := list(islice(rest, 10_000)):
        # Lists and dicts that a generator makes as it goes take memory for what they hold, too.
        inner = len(part[0]) if isinstance(part[0], list | tuple | dict) else 0
        count += len(part) * (1 + inner)
        _check_length(where, count)
        found += part
    return tuple(found)


def _check_length(where: str, length: int) -> None:
    if length > limits.VALUES:
        raise ModelError(
            f"{where} has more than {limits.VALUES:,} values, which is the limit. Give fewer, or "
            "a rule that makes them as the run goes: Every(...), a distribution or a function."
        )


def refusal(where: str, expected: str, value: object) -> ModelError:
    return ModelError(f"{where} must be {expected}; got {brief(value)}.")


def is_number(value: Any) -> bool:
    """Whether a float can stand for it. NumPy counts its timedeltas as integers, and we do not."""
    if type(value) is float:
        return True
    if type(value) is int:
        return -_LARGEST <= value <= _LARGEST
    if isinstance(value, np.ndarray):
        return value.ndim == 0 and value.dtype.kind in "iuf" and not np.ma.is_masked(value)
    if not isinstance(value, Real) or isinstance(value, bool | np.timedelta64):
        return False
    return not isinstance(value, int | Fraction) or -_LARGEST <= value <= _LARGEST


def finite(where: str, value: Any) -> float:
    if type(value) in (int, float) and -_LARGEST <= value <= _LARGEST:  # Asked often in a run.
        return float(value)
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


def duration(where: str, value: Any) -> float:
    """A length of time of at least 0. A timedelta gives seconds, since the unit is not known."""
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value.total_seconds()
    if isinstance(value, str):
        raise refusal(where, "a finite number of at least 0, or a timedelta", value)
    return not_negative(where, value)


def positive_duration(where: str, value: Any) -> float:
    if isinstance(value, timedelta) and value > timedelta(0):
        return value.total_seconds()
    return positive(where, value)


def moment(where: str, value: Any, number: Callable[[str, Any], float] = not_negative) -> None:
    """A model time. One that is not a number is checked again once the Model has converted it."""
    if isinstance(value, str | date | time | np.datetime64):
        if not (clock_time(value) or dated(value)):
            raise not_a_moment(where, value)
    elif not isinstance(value, timedelta):
        number(where, value)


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


def is_empty(value: object) -> bool:
    """Whether an optional dict is None or has nothing in it."""
    return value is None or (isinstance(value, Mapping) and not value)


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
