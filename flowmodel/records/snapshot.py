"""A run's records at one moment, as plain data that the run can no longer change."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from flowmodel.records.log import Book, Rows
from flowmodel.records.trace import Note, Trace


@dataclass(frozen=True)
class Snapshot:
    #: Components and then pools, by the number in a row's code.
    names: tuple[str, ...]
    origin: float
    since: float
    now: float
    recorded: bool
    visits: Book
    stays: Book
    #: Those not yet ended, with ``left`` as ``now``. An entity that is not ready has that as its
    #: ``mark`` too, and is False in ``open_ready``.
    open_visits: Rows
    open_ready: Rows
    open_stays: Rows
    attributes: dict[int, dict[str, Any]]
    #: By name, with "system": the most present for longer than an instant.
    peaks: dict[str, int]
    #: By name: the time in each of ``meter.STATES``, where it was measured.
    server_times: dict[str, list[float]]
    #: The ring of components that block each other for good, if there is one.
    deadlock: tuple[str, ...]
    trace: Trace | None
    notes: tuple[Note, ...]
