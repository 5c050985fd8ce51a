"""The event trace: one row for each thing that happens to an entity."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from flowmodel import limits
from flowmodel.entity import HasNow
from flowmodel.errors import ModelError
from flowmodel.files import FilePath

if TYPE_CHECKING:
    import pandas as pd

ACTIONS = ("generate", "receive", "ready", "forward", "move", "lost", "split", "consumed")
GENERATE, RECEIVE, READY, FORWARD, MOVE, LOSE, SPLIT, CONSUME = range(len(ACTIONS))

PACKED = np.dtype(
    [
        ("time", "<f8"),
        ("component", "<u4"),
        ("action", "u1"),
        ("entity", "<u4"),
        ("position", "<f8"),
    ]
)
_pack = struct.Struct("<dIBId").pack


class TraceRow(NamedTuple):
    time: float
    component: str
    action: str
    entity: int
    position: float | None


class Note(NamedTuple):
    """What an animation needs beyond the trace. It came after the first ``row`` rows.

    ``kind`` and ``value`` are one of:

    - "member": a server's or pool member's number from 0, one of ``servers.ACTIVITIES``, whether
      that is overtime, and the mode of failure or step of the job; ``entity`` is whom it is with;
    - "wait": what the entity, which is not ready, waits for from now, or None;
    - "halt": the mode of failure that has stopped a Conveyor, or None as it runs again;
    - "length": the room that an entity takes on a Conveyor, where that differs;
    - "along": how far along a Conveyor an entity is at the start;
    - "slots": how many a Queue's Slots let out now;
    - "attribute": the name and value of an attribute as it is set, under any component;
    - "gate": whether a Queue's Shifts let entities out from now;
    - "level": the amount in a Stock;
    - "split" and "join": the ids of the entity's pieces;
    - "load" and "kit": the ids of those that are served with ``entity``, or consumed for it;
    - "interrupted": the id of the entity that pre-empted this one's job, or 0 for a repair;
    - "batch": the ids of the entities that now travel as one, led by ``entity``;
    - "unbatch": the ids that lead the parts into which ``entity``'s batch has split;
    - "rank": the value by which a Queue orders the entity;
    - "reneged" or "balked", with no value;
    - "show": the text that a user's own component displays.
    """

    row: int
    time: float
    component: str
    kind: str
    entity: int
    value: Any


class Trace(Sequence[TraceRow]):
    """Rows of ``(time, component, action, entity, position)``, in the order they happened.

    It is ``result.trace`` after a run with ``trace=True``: a sequence of named tuples.
    """

    def __init__(self, packed: NDArray[Any], names: Sequence[str]) -> None:
        self._packed = packed
        self._names = tuple(names)

    @property
    def packed(self) -> NDArray[Any]:
        """The rows as an array of ``PACKED``."""
        return self._packed

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[TraceRow]:
        for start in range(0, len(self), 4096):
            yield from map(self._row, self._packed[start : start + 4096].tolist())

    def _row(self, packed: tuple[float, int, int, int, float]) -> TraceRow:
        time, component, action, entity, position = packed
        where = None if math.isnan(position) else position
        return TraceRow(time, self._names[component], ACTIONS[action], entity, where)

    @overload
    def __getitem__(self, index: int) -> TraceRow: ...
    @overload
    def __getitem__(self, index: slice) -> Trace: ...
    def __getitem__(self, index: int | slice) -> TraceRow | Trace:
        if isinstance(index, slice):
            return Trace(self._packed[index], self._names)
        return self._row(self._packed[index].item())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Trace):
            return NotImplemented
        return all(mine == theirs for mine, theirs in zip_longest(self, other))

    def __repr__(self) -> str:
        return f"<Trace of {len(self):,} rows>"

    def table(self) -> pd.DataFrame:
        """The rows as a pandas table."""
        import pandas as pd

        table = pd.DataFrame(self._packed).astype({"entity": int})
        table["component"] = np.array(self._names, dtype=object)[self._packed["component"]]
        table["action"] = np.array(ACTIONS, dtype=object)[self._packed["action"]]
        return table

    def write(self, path: FilePath) -> None:
        """Write the rows as CSV, from which ``Trace.read`` gets the same floats back.

        Args:
            path: The file, which is written whole or not at all.
        """
        from flowmodel.records.trace_file import write_trace

        write_trace(self, path)

    @staticmethod
    def read(path: FilePath, *, encoding: str = "utf-8") -> Trace:
        """Read a trace from CSV.

        Args:
            path: A file from ``write``, which a spreadsheet may have saved again.
            encoding: That of the file.
        """
        from flowmodel.records.trace_file import read_trace

        return read_trace(path, encoding)


class Tracer:
    """Writes the trace and the notes of one run."""

    def __init__(self, clock: HasNow, names: Sequence[str]) -> None:
        self._clock = clock
        self._names = names
        self._buffer = bytearray()
        self._room = limits.TRACE_ROWS * PACKED.itemsize
        self.notes: list[Note] = []

    def write(self, station: int, action: int, entity: int, position: float = math.nan) -> None:
        self._buffer += _pack(self._clock.now, station, action, entity, position)
        if len(self._buffer) > self._room:
            raise self._too_long()

    def note(self, station: int, kind: str, entity: int = 0, value: Any = None) -> None:
        row = len(self._buffer) // PACKED.itemsize
        self.notes.append(Note(row, self._clock.now, self._names[station], kind, entity, value))
        self._room -= 2 * PACKED.itemsize  # A note takes more memory than a row.
        if len(self._buffer) > self._room:
            raise self._too_long()

    @property
    def used(self) -> float:
        """The share of the limit on rows that has been taken."""
        return 1 - (self._room - len(self._buffer)) / (limits.TRACE_ROWS * PACKED.itemsize)

    def _too_long(self) -> ModelError:
        return ModelError(
            f"The trace passed its limit of {limits.TRACE_ROWS:,} rows at time "
            f"{self._clock.now:g}. Use an earlier until=, or run without trace=True."
        )

    def trace(self) -> Trace:
        return Trace(np.frombuffer(bytes(self._buffer), PACKED), self._names)


def assert_same_trace(actual: Iterable[Sequence[Any]], expected: Iterable[Sequence[Any]]) -> None:
    """Raise an AssertionError that shows the first difference, with the rows around it.

    Args:
        actual: A Trace, or a list of its rows as tuples.
        expected: The same, which ``actual`` must equal exactly.
    """
    __tracebackhide__ = True
    if actual is None or expected is None:
        raise AssertionError("There is no trace to compare. Run the model with trace=True.")
    ours, theirs = [tuple(row) for row in actual], [tuple(row) for row in expected]
    pairs = enumerate(zip_longest(ours, theirs))
    first = next((index for index, (mine, other) in pairs if mine != other), None)
    if first is None:
        return
    lines = [f"The traces differ at row {first + 1} ({len(ours)} rows; expected {len(theirs)})."]
    for title, rows in (("actual", ours), ("expected", theirs)):
        lines.append(f"{title}:")
        for index in range(max(first - 3, 0), min(first + 4, len(rows) + 1)):
            cells = rows[index] if index < len(rows) else ["(end)"]
            shown = "  ".join(str(cell) for cell in cells if cell is not None)
            lines.append(f"{'>' if index == first else ' '} {index + 1:>6}  {shown}")
    raise AssertionError("\n".join(lines))
