"""The ways in which a schedule is laid out, each turned into a list with a row for each period."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from flowmodel import limits
from flowmodel.errors import ModelError, listed
from flowmodel.inputs.tables.header import Wanted, is_blank, key
from flowmodel.inputs.tables.table import BadCell, Column, Table, column_letters
from flowmodel.sheets.cells.dates import day_column, has_several_days, names_a_day, weekdays
from flowmodel.sheets.cells.numerals import Numbers, is_plain_number, read_or_zero
from flowmodel.sheets.rows.data_rows import body, looks_like_data, names_a_total, names_an_average
from flowmodel.sheets.rows.where import Where, chosen_rows, columns_tested
from flowmodel.sheets.schedules.period_times import split_labels

_MEANS = ' or, if these are means, use holds="rates" with per="period"'


@dataclass(frozen=True)
class PeriodRows:
    starts: Column
    ends: Column | None
    dates: Column | None
    #: Gaps have become rates.
    numbers: Sequence[float]
    #: In a grid of several days, how many rows each day has.
    per_day: int | None = None
    #: Whether the sheet has no times, so that the periods are model times that we have made.
    untimed: bool = False


@dataclass(frozen=True)
class Layout:
    """The checked arguments of ``read_schedule`` that say where things stand in the sheet."""

    holds: str
    across: str | None
    values: Sequence[str]
    period: Sequence[str]
    block: float | None
    date: str | None
    where: Where
    decimal: str | None

    @property
    def wanted(self) -> Wanted:
        dated = [] if self.date is None else [self.date]
        names = [*self.values, *dated, *self.period, *columns_tested("where", self.where)]
        if self.across == "periods":
            return Wanted(names, across=("periods, such as 06:00 or 6AM-7AM,", looks_like_data))
        if self.across == "days":
            return Wanted(names, across=("days, such as Mon or 2026-03-02,", _heads_days))
        return Wanted(names, fewest=2 if self.block is None else 1)

    def listing(self, table: Table) -> PeriodRows:
        if self.across == "periods":
            return self._periods_across(table)
        if self.across == "days":
            return self._days_across(table)
        if self.block is not None and not self.period:
            return self._numbers_alone(table, self.block)
        names = self._period_names(table, [])
        table = self._rows(table, [table[name] for name in names], self._amounts(table))
        periods = _starts_and_ends([table[name] for name in names])
        return PeriodRows(*periods, day_column(table, self.date), self._sums(table))

    def _amounts(self, table: Table) -> list[Column]:
        return [table[name] for name in self.values]

    def _sums(self, table: Table) -> list[float]:
        return list(map(sum, zip(*self._numbers(self._amounts(table)), strict=True)))

    def _numbers_alone(self, whole: Table, block: float) -> PeriodRows:
        table = self._rows(whole, [], self._amounts(whole))
        if not (whole.others(self.values) or whole.sheets):
            _check_no_empty_rows(whole, table)
        for name in table.others(self.wanted.names):
            first = table[name].cells[0]
            if looks_like_data(first) and not is_plain_number(first):
                raise ModelError(
                    f'{table.source}: "{name}" has times, and block= alone would start the rows '
                    f'at time 0 instead. Name the column, with period="{name}".'
                )
        edges, column = [row * block for row in range(len(table) + 1)], table[self.values[0]]
        starts, ends = column.holding(edges[:-1]), column.holding(edges[1:])
        return PeriodRows(starts, ends, None, self._sums(table), untimed=True)

    def _days_across(self, table: Table) -> PeriodRows:
        positions = self._grid(table, _heads_days)
        days = [table.column(position) for position in positions]
        names = self._period_names(table, [day.name for day in days])
        table = self._rows(table, [table[name] for name in names], days)
        for name in table.others([*self.wanted.names, *names, *(day.name for day in days)]):
            if not _sums_up(name) and any(map(looks_like_data, table[name].cells)):
                raise ModelError(
                    f'{table.source}: the column "{name}" has numbers, but is no day. Head it '
                    "like Mon, Mon-Fri or 2026-03-02, or delete it."
                )
        numbers = self._numbers([table.column(position) for position in positions])
        each_day = [
            (index, day)
            for index, position in enumerate(positions)
            for day in weekdays(table.header[position]) or [table.header[position]]
        ]
        size = len(table)
        dates = _header(table, [positions[index] for index, _ in each_day for _ in range(size)])
        repeated = table.take([*range(size)] * len(each_day))
        return PeriodRows(
            *_starts_and_ends([repeated[name] for name in names]),
            dates.holding([day for _, day in each_day for _ in range(size)]),
            [number for index, _ in each_day for number in numbers[index]],
            per_day=size,
        )

    def _periods_across(self, table: Table) -> PeriodRows:
        positions = self._grid(table, looks_like_data)
        # A name among the periods is most likely one of them, mistyped.
        positions = [
            position
            for position in range(positions[0], positions[-1] + 1)
            if not (is_blank(table.header[position]) or _sums_up(table.header[position]))
        ]
        dated = [] if self.date is None else [table[self.date]]
        table = self._rows(table, dated, [table.column(position) for position in positions])
        numbers = self._numbers([table.column(position) for position in positions])
        days = self._rows_by_day(table)
        sums = [sum(column[row] for row in rows) for rows in days for column in numbers]
        starts, ends = split_labels(_header(table, positions * len(days)))
        dates = day_column(table.take([rows[0] for rows in days for _ in positions]), self.date)
        return PeriodRows(starts, ends, dates, sums, per_day=len(positions) if dates else None)

    def _rows_by_day(self, table: Table) -> list[list[int]]:
        if dates := day_column(table, self.date):
            days: dict[str, list[int]] = {}
            for row, day in enumerate(dates.read(key)):
                days.setdefault(day, []).append(row)
            return list(days.values())
        for column in map(table.column, range(len(table.header))):
            if has_several_days(column):
                raise ModelError(
                    f'{table.source}: "{column.name}" has several days, whose rows would be added '
                    f'up. Keep them apart with date="{column.name}", or choose one with where=.'
                )
        return [list(range(len(table)))]

    def _grid(self, table: Table, belongs: Callable[[Any], bool]) -> list[int]:
        named = set(map(key, self.wanted.names))
        return [
            n for n, name in enumerate(table.header) if belongs(name) and key(name) not in named
        ]

    def _rows(self, table: Table, times: Sequence[Column], amounts: Sequence[Column]) -> Table:
        return chosen_rows(body(table, times, amounts, self.decimal), self.where, self.decimal)

    def _period_names(self, table: Table, taken: Sequence[str]) -> Sequence[str]:
        if self.period:
            return self.period
        names = table.others([*self.wanted.names, *taken])
        names = [name for name in names if not (self.across and _sums_up(name))]
        if not names and self.across and is_blank(table.header[0]):
            return [""]  # The corner of a grid is often left empty.
        if len(names) != 1:
            raise ModelError(
                f"{table.source} has the other columns {listed(names) or '(none)'}. Say which hold "
                'the periods, as in period="hour" or period=("from", "to"), and name any column of '
                "dates with date=."
            )
        return names

    def _numbers(self, columns: Sequence[Column]) -> list[list[float]]:
        numbers = Numbers(columns, self.decimal)
        parsers: dict[str, Callable[[Any], float]] = {
            "servers": partial(numbers.whole, most=limits.SERVERS),
            "counts": partial(numbers.whole, most=limits.ENTITIES_PER_BLOCK, hint=_MEANS),
            "rates": numbers.amount,
            "gaps": lambda cell: _rate(numbers.amount(cell)),
        }
        for column in columns if self.holds == "counts" else ():
            column.check_not_merged()
        read = read_or_zero if self.across or len(columns) > 1 else Column.read
        return [read(column, parsers[self.holds]) for column in columns]


def _rate(gap: float) -> float:
    if not gap:
        raise BadCell(
            "would mean endless arrivals at once. For a period with none, give the periods ends "
            'and leave this one out, or use holds="rates".'
        )
    return 1 / gap


def _heads_days(cell: Any) -> bool:
    return names_a_day(cell) or bool(weekdays(cell))


def _sums_up(name: Any) -> bool:
    return names_a_total(name) or names_an_average(name)


def _starts_and_ends(columns: Sequence[Column]) -> tuple[Column, Column | None]:
    return split_labels(columns[0]) if len(columns) == 1 else (columns[0], columns[1])


def _header(table: Table, positions: Sequence[int]) -> Column:
    """These cells of the header, as if they stood in a column."""
    cells = [table.header[position] for position in positions]

    def name(position: int) -> str:
        return f"the header of column {column_letters(position)}"

    return replace(table, header=[""], numbers=positions, cells=[cells], row_name=name).column(0)


def _check_no_empty_rows(whole: Table, data: Table) -> None:
    """In a lone column, an empty row may be a missing number, and would shift all that follow."""
    empty = set(range(whole.top, data.numbers[-1])) - set(whole.numbers)
    if empty:
        raise ModelError(
            f"{whole.source}, {whole.row_name(min(empty))} is empty, and could be a period "
            "whose number is missing. Fill it in, or delete the row."
        )
