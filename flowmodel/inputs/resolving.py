"""Turns the clock text, dates and timedeltas in descriptions into numbers of a model's unit."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.distributions import Distribution
from flowmodel.inputs.quantities import Pick
from flowmodel.inputs.roster import Shift
from flowmodel.inputs.routing import Routing
from flowmodel.inputs.sheet_time import lined_up
from flowmodel.timescale import Timescale

Given = TypeVar("Given")
Convert = Callable[[str, Any], Any]


def resolved(
    description: Given, timescale: Timescale, due: str | None = None, where: str = "Model"
) -> Given:
    """A description, or tuples and dicts of them, with plain numbers for all times.

    Whatever needs no converting is returned itself, and what several descriptions share, such as
    a Pool, they still share afterwards. Components, pools and stocks that change are checked again.
    The values of attributes are the user's own, and stay as they are, except that named by ``due``.
    """
    converted: Given = _Resolver(timescale, due).walk(where, description, timescale.duration)
    return converted


class _Resolver:
    def __init__(self, timescale: Timescale, due: str | None) -> None:
        self._timescale, self._due = timescale, due
        self._shared: dict[int, Any] = {}

    def walk(self, where: str, value: Any, convert: Convert) -> Any:
        return values.mapped(value, partial(self._item, where, convert))

    def _item(self, where: str, convert: Convert, item: Any) -> Any:
        if not isinstance(item, values.Described):
            return convert(where, item)
        # A Roster places its own shifts, and the fields of a user's class are the user's.
        if isinstance(item, Shift) or not type(item).__module__.startswith("flowmodel."):
            return item
        if isinstance(item, Pick):
            return item.converted(partial(convert, where))
        if isinstance(item, Distribution):
            convert = self._timescale.duration
        if not (hasattr(item, "label") or isinstance(item, Routing)):
            return self._description(where, item, convert)
        if id(item) not in self._shared:
            where = getattr(item, "label", "Shop: routing")
            self._shared[id(item)] = self._description(where, item, self._timescale.duration)
        return self._shared[id(item)]

    def _description(self, where: str, item: values.Described, convert: Convert) -> Any:
        item = lined_up(item, self._timescale).on_calendar(where, self._timescale)
        changes = {}
        for name, value in item.arguments().items():
            if value is None or type(value) in (int, float, bool):
                continue
            if name == "attributes" and isinstance(value, dict):
                changes[name] = self._attributes(where, value)
            elif name != "attribute":  # That is a name, even where text would be a due date.
                at = f"{where}: {name}" if hasattr(item, "label") else where
                each = self._timescale.duration if name == "cycle" else convert
                changes[name] = self.walk(at, value, each)
        return item.with_fields(**changes)

    def _attributes(self, where: str, attributes: dict[str, Any]) -> dict[str, Any]:
        new = {
            name: self.walk(
                f'{where}: attribute "{name}"', spec, self._due_date if name == self._due else _kept
            )
            for name, spec in attributes.items()
        }
        return attributes if all(new[name] is attributes[name] for name in new) else new

    def _due_date(self, where: str, value: Any) -> Any:
        if isinstance(value, timedelta):
            raise ModelError(
                f"{where} must be a moment, since it is the due date; got {brief(value)}. For a "
                "time after arrival, use a function such as lambda entity: entity.sim.now + 480."
            )
        return self._timescale.time_of(where, value)


def _kept(where: str, value: Any) -> Any:
    return value
