"""A model's inputs as rows, for the page and the workbook."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from flowmodel.analysis.kinds import Names, parts_of
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.engine.node import Node, Sender, kind_name
from flowmodel.errors import brief
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.floor import Way
from flowmodel.inputs.needs import AnyOf, Same
from flowmodel.inputs.patterns import Counts, Rates
from flowmodel.inputs.staff import Pool, Shifts
from flowmodel.inputs.stock import Stock
from flowmodel.timescale import Timescale
from flowmodel.views.reports import periods

_MOST_ITEMS, _MOST_NUMBERS = 24, 12
_ENDS = {"a": "from", "b": "to"}
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


@dataclass(frozen=True)
class Schedule:
    """Arrivals or staff over time. The last period of shifts that do not repeat has no end."""

    owner: str
    holds: str
    periods: tuple[tuple[float, float | None, float], ...]
    cycle: float | None


def settings(model: Network) -> dict[str, dict[str, Any]]:
    """By component, pool, stock, way and group: its arguments and its links."""
    ways = [way.name for way in model.floor.ways] if model.floor else []
    names = [*model.components, *model.pools, *model.stocks, *ways]
    found = {name: _settings(model[name]) for name in names}
    for name, node in model.components.items():
        outputs = model.outputs[name]
        if outputs:
            found[name]["goes to"] = _Names(outputs)
        if isinstance(node, Sender) and len(outputs) > 1:
            found[name]["route"] = node.route
    found |= {name: {"members": _Names(names)} for name, names in model.groups.items()}
    floor = model.floor.settings() if model.floor else {}
    whole: dict[str, Any] = {key: floor[key] for key in ("nodes", "distances") if key in floor}
    whole |= {"state": model.state} if model.state else {}
    return found | ({SYSTEM: whole} if whole else {})


class _Names(tuple[str, ...]):
    """Names of components, which are shown bare and in full."""


def _settings(item: Node | Pool | Stock | Way) -> dict[str, Any]:
    # How a thing is drawn is no input of the model.
    unseen = ["name", "icon", *["at"] * bool(getattr(item, "point", None))]
    given = item.settings().items()
    found = {
        _ENDS.get(key, key) if isinstance(item, Way) else key: v
        for key, v in given
        if key not in unseen
    }
    if "servers" in found and found["servers"] is None:
        found["servers"] = _Names(["unlimited"])
    return found


def kind(model: Network, name: str) -> str:
    if name == SYSTEM:
        return "Model"
    return "Group" if name in model.groups else kind_name(model[name])


def kind_in_words(value: Any, by: Names) -> str:
    return ", ".join(map(_words, parts_of(value, by)))


def describe(value: Any, scale: Timescale) -> str:
    """An input in words, with the sheet that it came from."""
    words = _shifts_in_words(value, scale) if isinstance(value, Shifts) else _words(value)
    sheet = getattr(value, "sheet_time", None)
    # Only a file has a name, which is in quotes.
    return f"{words} (from {sheet.source})" if sheet and '"' in sheet.source else words


def _shifts_in_words(shifts: Shifts, scale: Timescale) -> str:
    times = sorted(shifts.levels)
    starts = zip(times, periods.moments(scale, times, shifts.cycle), strict=True)
    levels = {time: "unlimited" if n is None else n for time, n in shifts.levels.items()}
    spells = [f"{levels[time]} from {start}" for time, start in starts]
    repeats = f", {periods.repetition(scale, shifts.cycle)}" if shifts.cycle else ""
    pauses = "; jobs pause when a shift ends" if shifts.in_progress == "pause" else ""
    return _listed(spells) + repeats + pauses


def _words(value: Any) -> str:
    """Much as it was written, with long lists summed up."""
    if isinstance(value, _Names):
        return ", ".join(value)
    if isinstance(value, Node | Pool | Stock | AnyOf | Same):
        return value.name
    if isinstance(value, By):
        cases = [f"{_words(case)} → {_words(each)}" for case, each in value.cases.items()]
        cases += [] if value.default is None else [f"otherwise {_words(value.default)}"]
        return f"by {value.attribute} ({_listed(cases, '; ')})"
    if isinstance(value, values.Described):
        given = ", ".join(f"{key}={_words(each)}" for key, each in value.settings().items())
        return f"{type(value).__name__}({given})"
    if isinstance(value, Mapping):
        keys = (" → ".join(map(_words, k)) if type(k) is tuple else _words(k) for k in value)
        return (
            "{"
            + _listed([f"{k}: {_words(v)}" for k, v in zip(keys, value.values(), strict=True)])
            + "}"
        )
    if isinstance(value, tuple | list):
        return f"[{_items(value)}]"
    if isinstance(value, float):
        return "unlimited" if value == math.inf else f"{value:.7g}"
    if callable(value) and hasattr(value, "__name__"):
        return "a function" if value.__name__ == "<lambda>" else f"the function {value.__name__}"
    return value if isinstance(value, str) else _ADDRESS.sub("", brief(value))


def _items(items: Sequence[Any]) -> str:
    if len(items) > _MOST_NUMBERS and all(map(values.is_number, items)):
        mean = sum(items) / len(items)
        return f"{len(items):,} values from {min(items):g} to {max(items):g}, mean {mean:.4g}"
    if len(items) <= _MOST_ITEMS:
        return ", ".join(map(_words, items))
    return f"{', '.join(map(_words, items[:3]))}, … {len(items):,} in all"


def _listed(items: Sequence[str], separator: str = ", ") -> str:
    rest = [f"… {len(items):,} in all"] if len(items) > _MOST_ITEMS else []
    return separator.join([*items[:_MOST_ITEMS], *rest])


def changes(baseline: Network, other: Network) -> Iterator[tuple[str, str, str, str]]:
    """Each input that differs: whose it is, its name, and its value in each model."""
    before, after = settings(baseline), settings(other)
    scale = baseline.timescale
    for name in before | after:
        was = kind(baseline, name) if name in before else "absent"
        now = kind(other, name) if name in after else "absent"
        if was != now:
            yield name, "kind", was, now
        old, new = before.get(name, {}), after.get(name, {})
        for key in old | new if name in after else ():
            if _content(old.get(key, ...)) != _content(new.get(key, ...)):
                unset = "default" if name in before else "absent"
                was, now = (
                    describe(each[key], scale) if key in each else unset for each in (old, new)
                )
                yield name, key, was, f"{now} (not the same)" if was == now else now


def _content(value: Any) -> Any:
    """Equal where two inputs are, however long their lists."""
    if isinstance(value, Node | Pool | Stock | AnyOf | Same):
        return value.name
    if isinstance(value, values.Described):
        return type(value), _content(value.settings())
    if isinstance(value, Mapping):
        return [(_content(key), _content(each)) for key, each in value.items()]
    if isinstance(value, tuple | list):
        return [_content(each) for each in value]
    if hasattr(value, "dist") and hasattr(value, "kwds"):
        return brief(value)
    return value


def schedules(model: Network) -> Iterator[Schedule]:
    for name, item in {**model.components, **model.pools}.items():
        for value in item.settings().values():
            if isinstance(value, Shifts):
                yield _roster(name, value)
            elif isinstance(value, Counts | Rates):
                yield _arrivals(name, value, model.timescale.unit)


def _roster(name: str, shifts: Shifts) -> Schedule:
    levels = dict(sorted({0: shifts.opening, **shifts.levels}.items()))
    ends = [*list(levels)[1:], shifts.cycle]
    rows = tuple(
        zip(levels, ends, (float("inf" if n is None else n) for n in levels.values()), strict=True)
    )
    return Schedule(name, "on duty", rows, shifts.cycle)


def _arrivals(name: str, pattern: Counts | Rates, unit: str | None) -> Schedule:
    edges = list(accumulate(pattern.block_lengths, initial=0.0))
    holds = "arrivals"
    if isinstance(pattern, Rates):
        holds = f"mean arrivals per {pattern.per:g} {unit or 'time units'}"
    blocks = zip(pairwise(edges), pattern.levels, strict=True)
    rows = tuple((start, end, level) for (start, end), level in blocks)
    return Schedule(name, holds, rows, edges[-1] if pattern.repeat else None)
