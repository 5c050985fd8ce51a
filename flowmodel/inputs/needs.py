"""What a job, a repair or a setup needs: ``needs={nurses: 1, AnyOf(a, b): 2, screws: 4}``."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.quantities import Quantity, ValueCheck, check_quantity
from flowmodel.inputs.staff import Pool
from flowmodel.inputs.stock import Stock


@dataclass(frozen=True, repr=False)
class After(values.Described):
    """In an ``AnyOf``, a pool that will do only once the entity has waited so long.

    The entity keeps its place in line.

    Args:
        wait: How long it must have waited: a number or a timedelta.
        pool: The pool.
    """

    wait: values.Length
    pool: Pool

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.pool, Pool):
            raise values.refusal("After: pool", "a Pool, as in After(8, pool)", self.pool)
        values.duration(f"After: the wait for {self.pool.label}", self.wait)


@dataclass(frozen=True, init=False, repr=False)
class AnyOf(values.Described):
    """In ``needs``, members of the first of these pools that has enough free.

    Args:
        *pools: In order of preference. Each is a Pool, or ``After(wait, pool)``.
    """

    choices: tuple[Pool | After, ...]

    def __init__(self, *pools: Pool | After) -> None:
        for pool in pools or [None]:
            if not isinstance(pool, Pool | After):
                raise values.refusal("Each argument of AnyOf", "a Pool or After(wait, pool)", pool)
        object.__setattr__(self, "choices", tuple(dict.fromkeys(pools)))
        if len(set(self.pools)) < len(self.pools):
            raise ModelError(f"AnyOf({self.name}) has a pool with two waits. Name each pool once.")

    @cached_property
    def pools(self) -> tuple[Pool, ...]:
        return tuple(each.pool if isinstance(each, After) else each for each in self.choices)

    @cached_property
    def waits(self) -> tuple[Any, ...]:
        """For each pool, how long an entity must have waited before that pool will do."""
        return tuple(each.wait if isinstance(each, After) else 0 for each in self.choices)

    @property
    def name(self) -> str:
        return " or ".join(pool.name for pool in self.pools)

    def __repr__(self) -> str:
        return f"AnyOf({', '.join(map(repr, self.choices))})"


@dataclass(frozen=True)
class Same(values.Described):
    """In ``needs``, the member of a pool who last served this entity.

    Any member will do if there was none, or while that one is off duty.

    Args:
        pool: The pool.
    """

    pool: Pool

    def __post_init__(self) -> None:
        if not isinstance(self.pool, Pool):
            raise values.refusal("The argument of Same", "a Pool", self.pool)

    @property
    def name(self) -> str:
        return f"the same of {self.pool.name}"


Key: TypeAlias = Pool | Stock | AnyOf | Same
Amount: TypeAlias = float | Quantity | Callable[[Entity], float]
Needs: TypeAlias = Mapping[Any, Amount] | By
Priority: TypeAlias = float | By | Callable[[Entity], float]


def sources(key: Key) -> tuple[Pool | Stock, ...]:
    if isinstance(key, AnyOf):
        return key.pools
    return (key.pool if isinstance(key, Same) else key,)


def cases(needs: Needs | None) -> Iterator[Mapping[Any, Amount]]:
    """Each dict that an entity may come to need."""
    if isinstance(needs, By):
        for case in needs.all_cases.values():
            yield from cases(case)
    elif needs is not None:
        yield needs


def keys(*all_needs: Needs | None) -> list[Key]:
    found = (key for needs in all_needs for case in cases(needs) for key in case)
    return list(dict.fromkeys(found))


def check_needs(where: str, needs: Any) -> None:
    if isinstance(needs, By):
        needs.check(where, partial(_check_dict, allow_empty=True))
    elif not values.is_empty(needs):
        _check_dict(where, needs)


def _check_dict(where: str, needs: Any, allow_empty: bool = False) -> None:
    if allow_empty and isinstance(needs, Mapping) and not needs:
        return
    owner, _, argument = where.rpartition(": ")
    for key, amount in values.mapping(where, needs, "{pool: 1}").items():
        if isinstance(key, After):
            raise ModelError(f"{where}: After goes inside AnyOf, as in AnyOf(a, After(8, b)).")
        if not isinstance(key, Pool | Stock | AnyOf | Same):
            expected = "a Pool, AnyOf(...), Same(...) or a Stock"
            raise values.refusal(f"{owner}: each key of {argument}", expected, key)
        named = " or ".join(source.label for source in sources(key))
        check_quantity(f"{owner}: the need for {named}", amount, amount_check(key))
        if isinstance(key, Same) and all(map(values.is_number, (amount, needs.get(key.pool)))):
            amount_check(key)(f"{owner}: the whole need for {named}", amount + needs[key.pool])


def amount_check(key: Key) -> ValueCheck:
    """Refuses an amount that could never be had."""

    def check(where: str, value: Any) -> float:
        if isinstance(key, Stock):
            amount, most, what = values.not_negative(where, value), key.capacity, "the stock holds"
        else:
            most = max(s.shifts.highest for s in sources(key) if isinstance(s, Pool))
            amount, what = values.whole(where, value), "the pool ever has"
        if amount > (most or math.inf):
            raise values.refusal(where, f"at most {most:g}, all that {what}", value)
        return amount

    return check


def check_priority(where: str, priority: Any) -> None:
    check_quantity(where, priority, values.finite)
    if is_drawn(priority):
        raise ModelError(
            f"{where} must be a number, a By or a function of the entity; got "
            f"{brief(priority)}. For a random one, draw an attribute and read that."
        )


def is_drawn(spec: object) -> bool:
    """What is read again and again must not be a fresh draw each time."""
    if isinstance(spec, By):
        return any(map(is_drawn, spec.all_cases.values()))
    return isinstance(spec, Quantity) or hasattr(spec, "cdf")


def in_words(needs: Needs | None) -> str:
    """Such as "nurses, 2 porters"."""
    fixed = needs if isinstance(needs, Mapping) else {}
    counts = {key: n for key in keys(needs) if values.is_number(n := fixed.get(key))}
    named = (key for key in keys(needs) if counts.get(key) != 0)
    return ", ".join(k.name if counts.get(k, 1) == 1 else f"{counts[k]:g} {k.name}" for k in named)


def swapped(value: Any, old: Pool | Stock, new: Pool | Stock) -> Any:
    """Descriptions with ``new`` wherever they had ``old``. What had none is returned itself.

    What several of them share, they still share afterwards.
    """
    done: dict[int, Any] = {id(old): new}

    def swap(item: Any) -> Any:
        if not isinstance(item, values.Described):
            return item
        if id(item) not in done:
            done[id(item)] = item.with_fields(**values.mapped(item.arguments(), swap))
        return done[id(item)]

    return values.mapped(value, swap)
