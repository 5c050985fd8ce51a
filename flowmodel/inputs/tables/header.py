"""Finding a table's header below any title, by the names of the columns that are wanted."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values
from flowmodel.inputs.tables import sizes

Row = Sequence[Any]

#: How a row begins that is a remark. Ticket #12 and the error #N/A are not.
_NOTE = re.compile(
    r"\s*(?:#+(?:\s|$)|#(?!error)[a-z]+\b(?![/!?])|//|(?:sources?|notes?|comments?|n\.?b\.?)\s*:)",
    re.IGNORECASE,
)


def tidy(name: object) -> str:
    """A column's name in lower case, without stray spaces."""
    return " ".join(unicodedata.normalize("NFC", str(name)).lower().split())


def key(name: object) -> str:
    """What is left of a name when spellings that people take as the same are merged."""
    return re.sub(r"[\s_\-–]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def is_blank(cell: object) -> bool:
    return isinstance(cell, str) and (not cell or cell.isspace())


def begins_a_note(cell: object) -> bool:
    return isinstance(cell, str) and _NOTE.match(cell) is not None


def column_names(required: Mapping[str, object], **optional: object) -> list[str]:
    """The columns that these arguments name."""
    names = []
    for argument, name in {**required, **optional}.items():
        if name is not None or argument in required:
            if not (isinstance(name, str) and name.strip()):
                raise values.refusal(argument, "the name of a column", name)
            names.append(name)
    return names


@dataclass(frozen=True)
class Wanted:
    """The names that a header must have, and the fewest names that it can have in all."""

    names: Sequence[str]
    fewest: int = 1
    #: For a grid: what stands across its top, in words, and the test for one such cell.
    across: tuple[str, Callable[[Any], bool]] | None = None

    def missing(self, row: Row) -> list[str]:
        present = set(map(key, row))
        return [name for name in self.names if key(name) not in present]

    def position(self, head: Sequence[Row]) -> int | None:
        """Which of a sheet's first rows is the header."""
        fitting = (
            index
            for index, row in enumerate(head)
            if len(_names(row)) >= self.fewest and not self.missing(row) and self._has_run(row)
        )
        return next(fitting, None)

    def _has_run(self, row: Row) -> bool:
        """Two side by side, since a title may well have one date."""
        return not self.across or any(map(all, pairwise(map(self.across[1], _names(row)))))

    def refusal(self, source: str, rows: Iterable[Row]) -> ModelError:
        """The error for a file with no such header, showing the row that comes closest."""
        closest = max(rows, key=lambda row: (-len(self.missing(row)), len(_names(row))), default=())
        found = [str(name).strip()[:40] for name in _names(closest)]
        if not found:
            return ModelError(
                f"{source} is empty in its first {sizes.HEADER_ROWS} rows. "
                f"It needs a header that names {listed(self.names) or 'its columns'}."
            )
        if self.across and not self.missing(closest):
            return ModelError(
                f"{source} has no header with two or more {self.across[0]} side by side. The "
                f"closest thing to one in its first {sizes.HEADER_ROWS} rows has "
                f"{listed(found, 30)}. Correct the header, or leave out across=."
            )
        if not self.missing(closest):
            return ModelError(
                f"{source} has only the column {listed(found)}. Add the periods, or give the "
                "length of each with block=."
            )
        return ModelError(
            f"{source} has no column {listed(self.missing(closest))}. The closest thing to a "
            f"header in its first {sizes.HEADER_ROWS} rows has {listed(found, 30)}. "
            "Use the names in the header, or correct the header."
        )


def _names(row: Row) -> list[Any]:
    return [cell for cell in row if not is_blank(cell)]
