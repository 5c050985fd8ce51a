"""Options for some arguments of a model, and the model at each combination of them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values

if TYPE_CHECKING:
    from flowmodel.study.model import Model


class Grid:
    """A point has a label for each parameter. Messages name the ``method`` and its ``argument``."""

    def __init__(self, method: str, argument: str, given: object) -> None:
        self._method = method
        given = values.mapping(f"{method}: {argument}", given, '{"nurse.servers": [2, 3, 4]}')
        for parameter in given:
            if not (isinstance(parameter, str) and "." in parameter):
                expected = 'a component or pool and one of its arguments, such as "nurse.servers"'
                raise values.refusal(f"{method}: each key of {argument}", expected, parameter)
        #: For each parameter, its values by label.
        self.options = {p: _labelled(f'{method}: "{p}"', each) for p, each in given.items()}
        self.size = math.prod(map(len, self.options.values()))
        self._named = {p for p, each in given.items() if isinstance(each, Mapping)}

    def name(self, point: Sequence[Any]) -> str:
        return ", ".join(f"{p}={label}" for p, label in zip(self.options, point, strict=True))

    def choice(self, point: Sequence[Any]) -> dict[str, Any]:
        """Each parameter's value, or its label if the user gave it one."""
        return {
            parameter: label if parameter in self._named else options[label]
            for (parameter, options), label in zip(self.options.items(), point, strict=True)
        }

    def model_at(self, model: Model, point: Sequence[Any]) -> Model:
        # One component's arguments change together, since some are valid only in combination.
        changes: dict[str, dict[str, Any]] = defaultdict(dict)
        for (parameter, options), label in zip(self.options.items(), point, strict=True):
            name, _, argument = parameter.rpartition(".")
            changes[name][argument] = options[label]
        try:
            for name, arguments in changes.items():
                model = model.replace(name, **arguments)
        except ModelError as error:
            raise ModelError(f"{self._method}: at {self.name(point)}: {error}") from None
        return model


def _labelled(where: str, options: Any) -> dict[Any, Any]:
    if isinstance(options, Mapping):
        pairs = list(options.items())
    elif isinstance(options, Iterable) and not isinstance(options, str | set | frozenset):
        listed = values.items(where, options)
        pairs = [(v if isinstance(v, str | int | float) else brief(v), v) for v in listed]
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
