"""What a sheet was read against, so that a model can refuse one that does not line up with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, TypeVar

from flowmodel.errors import ModelError
from flowmodel.timescale import Timescale, seconds_in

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
    """The model's timescale, completed from its sheets, all of which must agree with it."""
    unit, zero = given.unit, given.start
    unit_from = zero_from = "the model"
    time_of_day: tuple[str, time] | None = None
    sheets = sorted(_sheet_times(items), key=lambda found: not isinstance(found[1].zero, datetime))
    for label, sheet in sheets:
        read = f"{label}: {sheet.source} was read with"
        if unit is None:
            unit, unit_from = sheet.unit, sheet.source
        if seconds_in(unit, f"{read} a unit, so the model's time_unit") != sheet.timescale.seconds:
            raise ModelError(
                f'{read} time_unit="{sheet.unit}", but {unit_from} has "{unit}". '
                "Give the model and every sheet the same time_unit."
            )
        if isinstance(sheet.zero, datetime):
            if zero is None:
                zero, zero_from = sheet.zero, sheet.source
            _check_zero(read, sheet.zero, zero_from, zero)
        elif sheet.zero is not None:
            if time_of_day is None:
                time_of_day = (zero_from, zero.time()) if zero else (sheet.source, sheet.zero)
            _check_zero(read, sheet.zero, *time_of_day)
    if zero is None and time_of_day is not None:
        return Timescale(unit, None, time_of_day[1])
    return Timescale(unit, zero)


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


def _sheet_times(items: Iterable[Any]) -> Iterator[tuple[str, SheetTime]]:
    for item in items:
        for argument in vars(item).values():
            if isinstance(sheet := getattr(argument, "sheet_time", None), SheetTime):
                yield item.label, sheet
