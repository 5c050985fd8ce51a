"""The trace as CSV, which is flowmodel's one stored format. See docs/trace.md."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.errors import listed
from flowmodel.files import FilePath, replacing
from flowmodel.inputs.tables import sizes
from flowmodel.inputs.tables.csv_file import read_csv
from flowmodel.inputs.tables.header import Wanted
from flowmodel.inputs.tables.paths import checked_csv_path
from flowmodel.inputs.tables.table import BadCell, Table
from flowmodel.records.trace import ACTIONS, PACKED, Trace, TraceRow

# A spreadsheet would run a name that starts with one of these as a formula, or a reader would
# take its first space for padding. An apostrophe in front prevents that, so a name's own leading
# apostrophe needs one too.
_NEEDS_APOSTROPHE = re.compile(r"[=+\-@'\s]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_FLOAT = re.compile(r"\s*[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?\s*")
_ENTITY = re.compile(r"\s*(\d{1,10})(?:[.,]00?)?\s*")
_HIGHEST_ENTITY = int(np.iinfo(PACKED["entity"]).max)
_ACTION_CODES = {action: code for code, action in enumerate(ACTIONS)}


def write_trace(trace: Trace, path: FilePath) -> None:
    cells = {name: _name_cell(name) for name in trace._names}
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        file.write(",".join(TraceRow._fields) + "\n")
        file.writelines(
            f"{time!r},{cells[name]},{action},{entity},{'' if position is None else position}\n"
            for time, name, action, entity, position in trace
        )


def _name_cell(name: str) -> str:
    text = f"'{name}" if _NEEDS_APOSTROPHE.match(name) else name
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def read_trace(path: FilePath, encoding: str) -> Trace:
    reader, file = _Reader(), checked_csv_path(path, sizes.TRACE)
    pieces = read_csv(file, Wanted(TraceRow._fields), encoding, sizes.TRACE)
    return Trace(np.concatenate([reader.packed(piece) for piece in pieces]), list(reader.names))


class _Reader:
    """Packs a file's pieces in turn, and holds what must be consistent across them."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}
        self._mark: str | None = None
        self._latest = -math.inf

    def packed(self, table: Table) -> NDArray[Any]:
        rows = np.empty(len(table), PACKED)
        rows["time"] = table["time"].read(self._time)
        rows["component"] = table["component"].read(self._component)
        rows["action"] = table["action"].read(_action)
        rows["entity"] = table["entity"].read(_entity)
        rows["position"] = table["position"].read(self._float, blank=math.nan)
        return rows

    def _float(self, cell: str) -> float:
        number = float(cell.replace(",", ".")) if _FLOAT.fullmatch(cell) else math.nan
        if not math.isfinite(number):
            raise BadCell("is not a plain number. Write it like 1234.5, or delete the row.")
        mark = "." if "." in cell else "," if "," in cell else self._mark
        if self._mark not in (None, mark):
            raise BadCell(
                f'has "{mark}" where other numbers have "{self._mark}". Use one decimal mark '
                "throughout, and no thousands separators."
            )
        self._mark = mark
        return number

    def _time(self, cell: str) -> float:
        time = self._float(cell)
        if time < self._latest:
            raise BadCell(
                "is earlier than the time in the row above. A trace is in the order in which "
                "things happened, so undo any sorting, or correct the time."
            )
        self._latest = time
        return time

    def _component(self, cell: str) -> int:
        return self.names.setdefault(cell.removeprefix("'"), len(self.names))


def _action(cell: str) -> int:
    code = _ACTION_CODES.get(cell.strip().lower())
    if code is None:
        raise BadCell(f"is not an action. Write one of {listed(ACTIONS)}.")
    return code


def _entity(cell: str) -> int:
    match = _ENTITY.fullmatch(cell)
    if match is None or int(match[1]) > _HIGHEST_ENTITY:
        raise BadCell(f"is not an entity's id. Write digits alone, up to {_HIGHEST_ENTITY}.")
    return int(match[1])
