"""The time and memory that the readers of files take."""

from __future__ import annotations

import csv
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from openpyxl import Workbook

import flowmodel as fm
from benchmarks.speed.timing import Table

SIZES = (10_000, 100_000)
START = datetime(2026, 3, 2, 8)
CLOCK = {"start_time": START, "time_unit": "min"}

Reader = Callable[[Path], object]


def visits(rows: int) -> Iterator[list[object]]:
    yield ["patient", "kind", "arrived", "called", "left"]
    for row in range(rows):
        times = (START + timedelta(seconds=97 * row + later) for later in (0, row % 600, 900))
        yield [f"P{row}", ("walk-in", "check-up")[row % 2], *times]


def hours(rows: int) -> Iterator[list[object]]:
    yield ["hour", "cars"]
    yield from ([START + timedelta(hours=row), row % 50] for row in range(rows))


def events(rows: int) -> Iterator[list[object]]:
    yield ["time", "component", "action", "entity", "position"]
    yield from ([row / 7, "desk", "receive", row + 1, ""] for row in range(rows))


read_log = partial(fm.read_observed, entered="arrived", started="called", left="left", **CLOCK)
read_timetable = partial(fm.read_arrivals, time="arrived", **CLOCK)
read_counts = partial(fm.read_schedule, values="cars", holds="counts", **CLOCK)

#: Each case's reader, its rows, and the name of its file.
CASES = {
    "`read_observed`, CSV of five columns": (read_log, visits, "visits.csv"),
    "`read_observed`, the same as a workbook": (read_log, visits, "visits.xlsx"),
    "`read_arrivals`, the same CSV": (read_timetable, visits, "visits.csv"),
    "`read_schedule`, CSV of dates and counts": (read_counts, hours, "hours.csv"),
    "`Trace.read`": (fm.Trace.read, events, "trace.csv"),
}


def written(path: Path, rows: Iterator[list[object]]) -> Path:
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    else:
        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)
    return path


def measure(read: Reader, path: Path) -> tuple[float, float]:
    """The seconds of processor time for one call, and the process's peak memory in MB."""
    began = time.process_time()
    read(path)
    seconds = time.process_time() - began
    kibibytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return seconds, kibibytes * 1024 / 1e6


def times(read: Reader, rows: Callable[[int], Iterator[list[object]]], file: str) -> list[str]:
    # Each call gets a fresh interpreter, so that the peak of memory is its own.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        paths = (written(Path(folder, file), rows(size)) for size in SIZES)
        found = [fresh.submit(measure, read, path).result() for path in paths]
    return [*(f"{seconds:.2f} s" for seconds, _ in found), f"{found[-1][1]:.0f} MB"]


TABLE = Table(
    ["Call", *(f"{size:,} rows" for size in SIZES), "Peak memory"],
    {name: partial(times, *case) for name, case in CASES.items()},
)
