"""The checks of a file that are made before it is opened."""

from __future__ import annotations

import os
from pathlib import Path

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.tables import sizes

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_OTHER_SPREADSHEETS = (".xlsb", ".numbers")


def checked_path(source: object, size: sizes.Size) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise values.refusal("The source", "the path of a file, or a pandas DataFrame", source)
    path = Path(source).expanduser()
    sizes.check(f'"{path.name}"', path.stat().st_size, size.bytes, "bytes")
    if not path.is_file():
        raise ModelError(f'"{path}" is not a file. Give the path of one.')
    if path.suffix.lower() in _OTHER_SPREADSHEETS:
        raise ModelError(f'"{path.name}" is in a format that is not read. Save it as .xlsx or CSV.')
    return path


def checked_csv_path(source: object, size: sizes.Size) -> Path:
    path = checked_path(source, size)
    if path.suffix.lower() in WORKBOOKS:
        raise ModelError(f'"{path.name}" is a workbook, and only CSV will do here. Save it as CSV.')
    return path
