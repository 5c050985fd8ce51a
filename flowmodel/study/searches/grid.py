"""Options for some arguments of a model, and the model at each combination of them."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time, timedelta
from numbers import Real
from types import EllipsisType, FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from flowmodel.errors import ModelError, UnknownName, brief, listed
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.distributions import Empirical
from flowmodel.inputs.patterns import At
from flowmodel.inputs.present import Present

if TYPE_CHECKING:
    from flowmodel.study.model import Model

#: Such as "nurse.servers" or "doctor.time.mean", or several that take one value together.
Parameter: TypeAlias = str | tuple[str, ...]

#: The words for a setting that is a time, or a parameter of one that is in the same unit.
_TIME = re.compile(
    r"(time|timeout|gap|patience|repair|every|transit|after|load|wrap up)"
    r"(( \S+)? (mean|sd|low|high|mode))?$"
)


class Setting(NamedTuple):
    """An argument of a component or pool, and the way on to a part of that argument."""

    name: str
    argument: str
    inner: tuple[str, ...]


class Grid:
    """A point has a label for each parameter. Messages name the ``method`` and its ``argument``."""

    def __init__(self, model: Model, method: str, argument: str, given: object) -> None:
        self.model, self._method = model, method
        given = values.mapping(f"{method}: {argument}", given, '{"nurse.servers": [2, 3, 4]}')
        where = f"{method}: each key of {argument}"
        keys = [p if isinstance(p, tuple) and p else (p,) for p in given]
        self.settings = [[_setting(where, key, model) for key in each] for each in keys]
        seen: list[str] = []
        for key in (f"{key}." for each in keys for key in each):
            for other in (k for k in seen if k.startswith(key) or key.startswith(k)):
                raise ModelError(
                    f'{method}: "{other[:-1]}" and "{key[:-1]}" set the same thing. Keep one.'
                )
            seen.append(key)
        names = [
            _shared(each) or " & ".join(k) for each, k in zip(self.settings, keys, strict=True)
        ]
        #: For each parameter, its values by label.
        self.options = {
            name if names.count(name) == 1 else " & ".join(each): _labelled(
                f"{method}: {listed(each)}", options
            )
            for name, each, options in zip(names, keys, given.values(), strict=True)
        }
        self.size = math.prod(map(len, self.options.values()))
        self._by_label = {p: isinstance(options, Mapping) for p, options in given.items()}

    def name(self, point: Sequence[Any]) -> str:
        return ", ".join(f"{p}={label}" for p, label in zip(self.options, point, strict=True))

    def in_words(self, point: Sequence[Any]) -> list[str]:
        """Such as "2 forklifts" and "4 lathes"."""
        parts = []
        for settings, name, label in zip(self.settings, self.options, point, strict=True):
            groups = [settings] if name == _shared(settings) else [[each] for each in settings]
            parts += [_in_words(group, label, self.model.time_unit) for group in groups]
        return parts

    def choice(self, point: Sequence[Any]) -> dict[Parameter, Any]:
        """Each parameter's value, or its label if the user gave it one."""
        each = zip(self._by_label.items(), self.options.values(), point, strict=True)
        return {p: label if named else options[label] for (p, named), options, label in each}

    def present(self, setting: Setting) -> Any:
        """Its value in the model as it is, or None if it has none."""
        value = getattr(self.model[setting.name], setting.argument, None)
        for step in setting.inner:
            value = _parts(value).get(step, (None, None))[1]
        return value

    def model_at(self, point: Sequence[Any]) -> Model:
        # One component's arguments change together, since some are valid only in combination.
        changes: dict[str, dict[str, Any]] = defaultdict(dict)
        model = self.model
        try:
            for settings, options, label in zip(
                self.settings, self.options.values(), point, strict=True
            ):
                for name, argument, inner in settings:
                    old = changes[name].get(argument, getattr(model[name], argument, None))
                    changes[name][argument] = _with(
                        old, inner, options[label], f"{name}.{argument}"
                    )
            # Pools go last, since an argument that was reached into holds them as they were.
            for name in sorted(changes, key=lambda name: name not in self.model.components):
                model = model.replace(name, **changes[name])
        except ModelError as error:
            raise ModelError(f"{self._method}: at {self.name(point)}: {error}") from None
        return model


def _setting(where: str, key: object, model: Model) -> Setting:
    if not (isinstance(key, str) and "." in key):
        expected = 'a component or pool and one of its arguments, such as "nurse.servers"'
        raise values.refusal(where, f"{expected}, or a tuple of those", key)
    parts = key.split(".")
    # A name may have dots of its own.
    for count in range(len(parts) - 1, 0, -1):
        if (name := ".".join(parts[:count])) in model:
            return Setting(name, parts[count], tuple(parts[count + 1 :]))
    unknown = UnknownName(parts[0], [*model.components, *model.pools, *model.stocks])
    raise ModelError(f'{where}: "{key}": {unknown}')


def _parts(whole: Any) -> dict[str, tuple[Any, Any]]:
    """By the word that names it in a key: each part's own key, and the part."""
    if isinstance(whole, Mapping):
        return {str(getattr(key, "name", key)): (key, part) for key, part in whole.items()}
    if isinstance(whole, tuple):
        return {getattr(p, "name", None) or str(i): (i, p) for i, p in enumerate(whole)}
    arguments = whole.arguments() if isinstance(whole, values.Described) else {}
    own = {name: (name, part) for name, part in arguments.items()}
    return own | _parts(whole.cases) if isinstance(whole, By) else own


def _with(whole: Any, way: Sequence[str], value: Any, where: str) -> Any:
    """A copy of ``whole`` that has ``value`` at the end of the way into it."""
    if not way:
        return value
    if isinstance(whole, By) and way[0] in _parts(whole.cases):
        return whole.with_fields(cases=_with(whole.cases, way, value, where))
    if way[0] not in (parts := _parts(whole)):
        fix = f"Use one of {listed(parts)}" if parts else f'Give the values of "{where}" itself'
        raise ModelError(f'{where} is {brief(whole)}, which has no "{way[0]}". {fix}.')
    key, part = parts[way[0]]
    part = _with(part, way[1:], value, f"{where}.{way[0]}")
    if isinstance(whole, Mapping):
        return {**whole, key: part}
    if isinstance(whole, tuple):
        return (*whole[:key], part, *whole[key + 1 :])
    return whole.with_fields(**{key: part})


def _shared(settings: Sequence[Setting]) -> str | None:
    """Such as "maintenance.every", if several components have that set together."""
    ways = {".".join([argument, *inner]) for _, argument, inner in settings}
    return ways.pop() if len(ways) == 1 < len(settings) else None


def _in_words(settings: Sequence[Setting], label: Any, unit: str | None) -> str:
    """One setting, or the same one of several components."""
    (name, argument, inner), *others = settings
    what, own = " ".join([argument, *inner]).replace("_", " "), "" if others else f"{name} "
    count = "unlimited" if label == "None" else f"{label:,g}" if values.is_number(label) else None
    if count is None:
        return f"{own}{what}: {label}"
    if others:
        name = f"each of {len(settings)}" if others[1:] else f"each of {name} and {others[0].name}"
    plural = not others and re.search(r"[^siu]s$", name)
    if what == "size" or (what == "servers" and plural):
        return f"{count} {_singular(name) if plural and label == 1 else name}"
    if what in ("servers", "capacity"):
        return f"{count} {'server' if what == 'servers' else 'place'}{'s' * (label != 1)} at {name}"
    if label == "None":
        return f"no {own}{what}"
    count += f" {unit}" if unit and _TIME.search(what) else ""
    return (
        f"{own}{what} {count}" if what.endswith(("every", "after")) else f"{own}{what} of {count}"
    )


def _singular(plural: str) -> str:
    return re.sub(r"(?<=ch|sh|ss)es$|(?<=bus)es$|(?<=x)es$|s$", "", re.sub(r"ies$", "ys", plural))


def _label(value: Any, number: int) -> Any:
    if isinstance(value, str | int | float):
        return value
    return brief(value) if _is_setting(value) else f"option {number}"


def _is_setting(value: Any) -> bool:
    """Whether it may be written out in a label, which is sent on, without a user's records."""
    if isinstance(value, At | Present | Empirical):
        return False
    if isinstance(value, values.Described):
        ours = type(value).__module__.startswith("flowmodel.")
        return ours and _is_setting(value.arguments())
    if isinstance(value, Mapping):
        return _is_setting(list(value.items()))
    if isinstance(value, tuple | list):
        return all(map(_is_setting, value))
    plain = str | Real | date | time | timedelta | FunctionType | EllipsisType | None
    return isinstance(value, plain)


def _labelled(where: str, options: Any) -> dict[Any, Any]:
    if isinstance(options, Mapping):
        pairs = list(options.items())
    elif isinstance(options, Iterable) and not isinstance(options, str | set | frozenset):
        each = enumerate(values.items(where, options), 1)
        pairs = [(_label(value, number), value) for number, value in each]
    else:
        pairs = []
    if not pairs:
        raise values.refusal(where, "a list of values, or a dict of them by label", options)
    labelled = dict(pairs)
    if len({str(label) for label in labelled}) < len(pairs):
        raise ModelError(
            f"{where}: some values are repeated or read the same; got {brief(options)}. "
            'Give each a label of its own, as in {"slow": ..., "fast": ...}.'
        )
    return labelled
