"""The errors that flowmodel raises, and help with wording them."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from itertools import islice
from typing import Any


class ModelError(ValueError):
    """A bad model or value. The message names the place, the value and the fix."""


class UnknownName(ModelError, KeyError):
    """A name that the model does not have. It is a KeyError too, since it comes from ``[]``."""

    def __init__(self, name: object, known: Iterable[str]) -> None:
        super().__init__(name, list(known))

    def __str__(self) -> str:
        return f"There is no {listed(self.args[:1])} here. Use one of {listed(self.args[1], 30)}."


class DeadlockError(RuntimeError):
    """Entities wait on each other for good.

    Attributes:
        ring: The names of the components that block each other.
        result: The ``Result`` of the run so far.
    """

    def __init__(self, message: str, ring: tuple[str, ...], result: Any) -> None:
        super().__init__(message)
        self.ring = ring
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.args[0], self.ring, self.result), self.__dict__


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, quoted and cut short if there are many."""
    shown = [f'"{name}"' if isinstance(name, str) else repr(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def brief(value: object) -> str:
    """A value for a message or a description, cut short if it is long."""
    if type(value).__module__ == "numpy" and getattr(value, "ndim", 1) == 0:
        scalar: Any = value
        value = scalar if scalar.dtype.kind in "mM" else scalar.item()
    if isinstance(value, int) and value.bit_length() > 1000:
        return f"about {'-' * (value < 0)}10**{round(math.log10(abs(value)))}"
    if callable(value) and hasattr(value, "__name__"):
        return str(value.__name__)
    if hasattr(value, "dist") and hasattr(value, "kwds"):
        scipy: Any = value
        given = [*map(brief, scipy.args), *(f"{k}={brief(v)}" for k, v in scipy.kwds.items())]
        return f"{scipy.dist.name}({', '.join(given)})"
    if type(value).__module__.startswith("scipy.stats") and hasattr(value, "ppf"):
        return type(value).__name__
    if isinstance(value, dict):
        return _enclosed("{}", (f"{brief(k)}: {brief(v)}" for k, v in value.items()), len(value))
    if isinstance(value, list | tuple):
        return _enclosed("[]", map(brief, value), len(value))
    if is_dataclass(value):
        return repr(value)  # A description shortens its own arguments.
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 80
    return shortener.repr(value)


def _enclosed(brackets: str, items: Iterator[str], count: int) -> str:
    shown = items if count <= 24 else [*islice(items, 3), f"... {count:,} in all"]
    return brackets[0] + ", ".join(shown) + brackets[1]
