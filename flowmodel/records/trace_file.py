"""The trace as CSV, which is flowmodel's one stored format."""

from __future__ import annotations

import csv

import numpy as np

from flowmodel.files import FilePath, replacing
from flowmodel.records.trace import ACTIONS, PACKED, Trace, TraceRow

# A spreadsheet would run a name that starts with one of these as a formula. An apostrophe in
# front prevents that, so a name's own leading apostrophe needs one too.
_NEEDS_APOSTROPHE = tuple("=+-@\t\r'")


def write_trace(trace: Trace, path: FilePath) -> None:
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(TraceRow._fields)
        for time, name, *rest in trace:
            writer.writerow(
                [time, f"'{name}" if name.startswith(_NEEDS_APOSTROPHE) else name, *rest]
            )


def read_trace(path: FilePath, encoding: str) -> Trace:
    names: dict[str, int] = {}
    with open(path, newline="", encoding=encoding) as file:
        rows = [
            (
                float(row["time"]),
                names.setdefault(row["component"].removeprefix("'"), len(names)),
                ACTIONS.index(row["action"]),
                int(row["entity"]),
                float(row["position"] or "nan"),
            )
            for row in csv.DictReader(file)
        ]
    return Trace(np.array(rows, PACKED), list(names))
