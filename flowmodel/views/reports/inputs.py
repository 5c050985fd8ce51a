"""A model's inputs as rows, for the page and the workbook. None is a row about a person."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from itertools import accumulate, groupby, pairwise
from numbers import Number
from typing import Any

from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.kinds import Names, attribute_names, names_in, parts_of, spelled_as
from flowmodel.analysis.results import Results
from flowmodel.components.shop import NextStep, StepTime
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.engine.node import Node, Sender, kind_name
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.floor import Way
from flowmodel.inputs.needs import After, AnyOf, Same
from flowmodel.inputs.patterns import At, Counts, Rates
from flowmodel.inputs.present import Present
from flowmodel.inputs.roster import Roster, Shift
from flowmodel.inputs.routing import Routing
from flowmodel.inputs.schedules import ByTime, Slots
from flowmodel.inputs.scipy_support import scipy_quantile
from flowmodel.inputs.staff import Pool, Staffing
from flowmodel.inputs.stock import Stock
from flowmodel.timescale import Timescale
from flowmodel.views.reports.amounts import duration, moments, repetition, span

_MOST_ITEMS, _MOST_NUMBERS = 24, 12
_ENDS = {"a": "from", "b": "to"}
_IN_PROGRESS = {
    "finish": "",
    "pause": "; jobs pause when a shift ends",
    "fit": "; a job starts only if it can end within the shift",
}


@dataclass(frozen=True)
class ShownSchedule:
    """Arrivals, staff or slots over time. The last period of shifts may have no end."""

    owner: str
    holds: str
    periods: tuple[tuple[float, float | None, float], ...]
    cycle: float | None
    given: Any = field(compare=False)


def settings(model: Network) -> dict[str, dict[str, Any]]:
    """By component, pool, stock, way and group: its arguments and its links."""
    ways = [way.name for way in model.floor.ways] if model.floor else []
    names = [*model.components, *model.pools, *model.stocks, *ways]
    found = {name: _settings(model[name]) for name in names}
    routings = {}
    for name, node in model.components.items():
        outputs = model.outputs[name]
        if outputs:
            found[name]["goes to"] = _Names(outputs)
        if isinstance(node, Sender) and len(outputs) > 1:
            found[name]["route"] = node.route
        # A shop's routing is given once, and not at every station.
        if isinstance(getattr(node, "route", None), NextStep):
            found[name]["route"] = _Names(["by the routing"])
        if isinstance(step := getattr(node, "time", None), StepTime):
            found[name]["time"] = _Names(["by the routing"])
            routings[id(step.routing)] = step.routing
    for name, present in model.initial.items():
        found[name]["at the start"] = present
    found |= {name: {"members": _Names(names)} for name, names in model.groups.items()}
    floor = model.floor.settings() if model.floor else {}
    whole: dict[str, Any] = {key: floor[key] for key in ("nodes", "distances") if key in floor}
    whole |= {"state": model.state} if model.state else {}
    whole |= {f"routing{f' {n + 1}' * (n > 0)}": r for n, r in enumerate(routings.values())}
    whole |= {"due": model.due} if model.due else {}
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


def describe(key: str, value: Any, scale: Timescale, attributes: frozenset[str]) -> str:
    """An input in words, with the sheet that it came from. Only these attributes may show."""
    if key == "attributes" and isinstance(value, Mapping):
        words = _attributes(value, attributes)
    elif key == "state":
        words = _words({name: _outline(each) for name, each in value.items()})
    elif isinstance(value, At):
        when = f", from {span(scale, min(value.times), max(value.times))}" if value.times else ""
        words = f"a timetable of {len(value.times):,}{when}"
    elif isinstance(value, Present):
        longest = duration(-min(value.times, default=0), scale)
        words = f"{value.count:,}" + f", there for up to {longest}" * any(value.times)
    elif isinstance(value, ByTime):
        times = sorted(value.durations)
        starts = zip(times, moments(scale, times, value.cycle), strict=True)
        words = _listed([f"{_words(value.durations[t])} from {when}" for t, when in starts], "; ")
        words += f", {repetition(scale, value.cycle)}" if value.cycle else ""
    elif isinstance(value, Staffing | Slots):
        words = _schedule_in_words(value, scale)
    else:
        words = _words(value)
    sheet = getattr(value, "sheet_time", None)
    # Only a file has a name, which is in quotes.
    return f"{words} (from {sheet.source})" if sheet and '"' in sheet.source else words


def _attributes(given: Mapping[str, Any], allowed: frozenset[str]) -> str:
    shown = {name: each for name, each in given.items() if name in allowed}
    shown |= {name: "a list" for name, each in shown.items() if isinstance(each, tuple)}
    unread = f"{len(given) - len(shown):,} that the model does not read"
    return " and ".join([_words(shown)] * bool(shown) + [unread] * (len(shown) < len(given)))


def _outline(value: Any) -> Any:
    """A model's state may hold anything, such as a table of patients."""
    is_plain = value is None or isinstance(value, str | bool) or values.is_number(value)
    return value if is_plain else f"a {type(value).__name__}"


def _schedule_in_words(given: Staffing | Slots, scale: Timescale) -> str:
    repeats = f", {repetition(scale, given.cycle)}" if given.cycle else ""
    if isinstance(given, Slots):
        times = sorted(given.counts)
        at = zip(times, moments(scale, times, given.cycle), strict=True)
        return _listed([f"{given.counts[t]} at {when}" for t, when in at]) + repeats
    if isinstance(given, Roster):
        spells = [f"{n} for {words}" for words, n in people(given).items()]
        repeats += f"; closed on {_listed(list(map(str, given.closed)))}" * bool(given.closed)
    else:
        begins, _, levels = zip(*_on_duty("", given).periods, strict=True)
        starts = zip(levels, moments(scale, begins, given.cycle), strict=True)
        spells = [f"{_words(level)} from {start}" for level, start in starts]
    return _listed(spells, "; " if isinstance(given, Roster) else ", ") + (
        repeats + _IN_PROGRESS[given.in_progress]
    )


def people(roster: Roster) -> Counter[str]:
    """How many work each different shift."""
    found = Counter[str]()
    for shift in roster.shifts:
        found[_shift(shift)] += shift.n
    return +found


def _shift(shift: Shift) -> str:
    days = shift.days if isinstance(shift.days, str) else ", ".join(shift.days or ())
    breaks = [f"{_words(length)} at {_words(at)}" for at, length in (shift.breaks or {}).items()]
    hours = f"{days} {_words(shift.start)} to {_words(shift.end)}".strip()
    return hours + f" (break of {' and '.join(breaks)})" * bool(breaks)


def _words(value: Any) -> str:
    """Much as it was written, with long lists summed up."""
    if isinstance(value, _Names):
        return ", ".join(value)
    if isinstance(value, AnyOf):
        return " or ".join(map(_words, value.choices))
    if isinstance(value, After):
        return f"{value.pool.name} after {_words(value.wait)}"
    if isinstance(value, Node | Pool | Stock | Same):
        return value.name
    if isinstance(value, Routing):
        kinds = [
            f"{_words(kind)}: {_listed([f'{at} for {_words(t)}' for at, t in steps])}"
            for kind, steps in value.steps.items()
        ]
        return f"by {value.attribute} ({_listed(kinds, '; ')})"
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
    if isinstance(value, str | date | time | timedelta):
        return str(value)
    if callable(value) and not hasattr(value, "dist"):
        # The repr of a partial, or of a user's object, would show the data that it holds.
        name = getattr(value, "__name__", "<lambda>")
        return "a function" if name == "<lambda>" else f"the function {name}"
    is_plain = value is None or isinstance(value, Number) or scipy_quantile(value)
    return brief(value) if is_plain else f"a {type(value).__name__}"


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


def changes(
    baseline: Network, other: Network, attributes: frozenset[str]
) -> Iterator[tuple[str, str, str, str]]:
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
                    describe(key, each[key], scale, attributes) if key in each else unset
                    for each in (old, new)
                )
                yield name, key, was, f"{now} (not the same)" if was == now else now


def _content(value: Any) -> Any:
    """Equal where two inputs are, however long their lists."""
    if isinstance(value, Node | Pool | Stock):
        return value.name
    if isinstance(value, values.Described):
        return type(value), _content(value.settings())
    if isinstance(value, Mapping):
        return [(_content(key), _content(each)) for key, each in value.items()]
    if isinstance(value, tuple | list):
        return [_content(each) for each in value]
    if scipy_quantile(value):
        return brief(value)
    # A table in a model's state gives no single answer to ==.
    return id(value) if hasattr(value, "shape") and value.shape else value


def schedules(model: Network) -> Iterator[ShownSchedule]:
    for name, item in {**model.components, **model.pools}.items():
        for key, value in item.settings().items():
            if isinstance(value, Staffing):
                yield _on_duty(name, value, "open" if key == "gate" else "on duty")
            elif isinstance(value, Slots):
                rows = tuple((at, at, float(n)) for at, n in sorted(value.counts.items()))
                yield ShownSchedule(name, "may leave", rows, value.cycle, value)
            elif isinstance(value, Counts | Rates):
                yield _arrivals(name, value, model.timescale.unit)


def _on_duty(name: str, staff: Staffing, holds: str = "on duty") -> ShownSchedule:
    """With neighbouring periods that are equal as one."""
    steps = sorted({0: staff.opening, **staff.levels}.items())
    levels = dict(next(equal) for _, equal in groupby(steps, lambda step: step[1]))
    numbers = (float("inf" if n is None else n) for n in levels.values())
    rows = tuple(zip(levels, [*list(levels)[1:], staff.cycle], numbers, strict=True))
    return ShownSchedule(name, holds, rows, staff.cycle, staff)


def _arrivals(name: str, pattern: Counts | Rates, unit: str | None) -> ShownSchedule:
    edges = list(accumulate(pattern.block_lengths, initial=-pattern.phase))
    holds = "arrivals"
    if isinstance(pattern, Rates):
        holds = f"mean arrivals per {pattern.per:g} {unit or 'time units'}"
    blocks = zip(pairwise(edges), pattern.levels, strict=True)
    rows = tuple((start, end, level) for (start, end), level in blocks)
    return ShownSchedule(
        name, holds, rows, edges[-1] - edges[0] if pattern.repeat else None, pattern
    )


def shown_attributes(subject: Results, named: Any) -> frozenset[str]:
    """Those that a file may hold: the ones that the model read, and the ones that were named."""
    samples = subject.scenarios.values()
    asked = [name for each in samples for by in each.plan.by for name in attribute_names(by)]
    known = set(names_in(subject.attributes)) if isinstance(subject, RunOrLog) else set()
    for network in (each.network for each in samples):
        patterns = [getattr(node, "pattern", None) for node in network.components.values()]
        for source in (*network.components.values(), *patterns, *network.initial.values()):
            known.update(getattr(source, "attributes", None) or ())
    found = {spelled_as(name, known) or name for name in asked}
    found.update(*(each.attributes_read for each in samples))
    known |= found
    for name in () if named is None else named if isinstance(named, list | tuple) else [named]:
        values.text("Each of attributes", name)
        if (spelling := spelled_as(name, known)) is None:
            has = f"Use any of {listed(sorted(known))}." if known else "Leave it out."
            raise ModelError(f'attributes: no entity has the attribute "{name}". {has}')
        found.add(spelling)
    return frozenset(found)
