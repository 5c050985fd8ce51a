"""What a sheet was read against, so that a model can line it up with its own clock or refuse it."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, TypeVar

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.roster import Roster
from flowmodel.timescale import DAY, Timescale, seconds_in

Input = TypeVar("Input")


@dataclass(frozen=True)
class SheetTime:
    """The unit of a sheet's times, and time 0 as a moment, as a time of day, or unknown."""

    source: str
    unit: str
    zero: datetime | time | None

    def attach(self, made: Input) -> Input:
        """Mark a pattern or shifts. The mark is no field, so they print and compare as before."""
        object.__setattr__(made, "sheet_time", self)
        return made

    @property
    def timescale(self) -> Timescale:
        if isinstance(self.zero, time):
            return Timescale(self.unit, None, self.zero)
        return Timescale(self.unit, self.zero)


def agreed_timescale(given: Timescale, items: Iterable[Any]) -> Timescale:
    """The model's timescale, completed from the sheets in these descriptions.

    All must have its unit. One that repeats is lined up with its time 0, which the rest must share.
    """
    unit, zero = given.unit, given.start
    unit_from = zero_from = "the model"
    time_of_day = zero.time() if zero else given.time_of_day
    sheets = [(label, item.sheet_time, _can_move(item)) for label, item in _from_sheets(items)]
    sheets.sort(key=lambda found: (found[2], not isinstance(found[1].zero, datetime)))
    for label, sheet, can_move in sheets:
        read = f"{label}: {sheet.source} was read with"
        if unit is None:
            unit, unit_from = sheet.unit, sheet.source
        if seconds_in(unit, f"{read} a unit, so the model's time_unit") != sheet.timescale.seconds:
            raise ModelError(
                f'{read} time_unit="{sheet.unit}", but {unit_from} has "{unit}". '
                "Give the model and every sheet the same time_unit."
            )
        if sheet.zero is None:
            continue
        is_dated = isinstance(sheet.zero, datetime)
        if time_of_day is None:
            time_of_day, zero_from = sheet.zero.time() if is_dated else sheet.zero, sheet.source
        if is_dated and zero is None:
            zero = sheet.zero
            if zero.time() != time_of_day:
                zero = datetime.combine(zero.date(), time_of_day, zero.tzinfo)
        if not can_move:
            _check_zero(read, sheet.zero, zero_from, zero if zero and is_dated else time_of_day)
    return Timescale(unit, zero, None if zero else time_of_day)


def _can_move(item: Any) -> bool:
    """Whether it repeats, and its sheet says enough to tell where in its cycle any moment is."""
    sheet, cycle = item.sheet_time, getattr(item, "cycle", None)
    if isinstance(item, Roster) and not any(values.is_number(s.start) for s in item.shifts):
        return True  # Clock text and dates place themselves.
    if not (cycle and values.is_number(cycle)) or sheet.zero is None:
        return False
    per_day = DAY / (cycle * sheet.timescale.seconds)
    return isinstance(sheet.zero, datetime) or math.isclose(per_day, round(per_day))


def lined_up(item: Any, timescale: Timescale) -> Any:
    """A schedule that repeats, begun where its sheet is at the model's time 0. Else the item."""
    if not (hasattr(item, "sheet_time") and _can_move(item) and values.is_number(item.cycle)):
        return item
    sheet = item.sheet_time
    if sheet.zero is None:
        return item
    day = sheet.zero.date() if isinstance(sheet.zero, datetime) else date.min
    theirs = sheet.zero if isinstance(sheet.zero, datetime) else datetime.combine(day, sheet.zero)
    ours = timescale.start or datetime.combine(day, timescale.time_of_day or theirs.time())
    if ours.tzinfo and theirs.tzinfo:
        ours = ours.astimezone(theirs.tzinfo)
    cycle = timedelta(seconds=item.cycle * sheet.timescale.seconds)
    phase = (ours.replace(tzinfo=None) - theirs.replace(tzinfo=None)) % cycle
    if not phase:
        return item
    zero = ours if isinstance(sheet.zero, datetime) else ours.time()
    begun = copy.copy(item.begun(phase.total_seconds() / sheet.timescale.seconds))
    return replace(sheet, zero=zero).attach(begun)


def check_one_time_axis(shown: Timescale, added: Timescale) -> None:
    """Without both dates, one flow cannot be shifted onto the other's clock, so they must agree."""
    first, second = (
        scale.start.time() if scale.start else scale.time_of_day for scale in (shown, added)
    )
    if not (shown.start and added.start) and first is not None and second is not None:
        _check_zero("This run or log has", second, "the plot", first)


def _check_zero(read: str, zero: datetime | time, other: str, expected: datetime | time) -> None:
    if zero != expected:
        raise ModelError(
            f"{read} time 0 at {zero}, but {other} has time 0 at {expected}. "
            "Give the model and every sheet the same start_time."
        )


def _from_sheets(items: Iterable[Any]) -> list[tuple[str, Any]]:
    """Each description with a sheet's mark, and the label of what holds it."""
    found, seen = [], set()

    def visit(label: str, item: Any) -> Any:
        if isinstance(item, values.Described) and id(item) not in seen:
            seen.add(id(item))
            label = getattr(item, "label", label)
            if hasattr(item, "sheet_time"):
                found.append((label, item))
            else:
                values.mapped(item.arguments(), partial(visit, label))
        return item

    values.mapped(tuple(items), partial(visit, "Model"))
    return found
