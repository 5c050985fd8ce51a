"""The one interface to results: those of a run, a log, replications or scenarios."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from flowmodel.analysis import text
from flowmodel.analysis.kinds import Names
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import pandas as pd

    from flowmodel.analysis.sample import Sample


class Printout(NamedTuple):
    """A table in words, whose first row is its heading."""

    title: str
    rows: list[list[str]]
    #: What a reader must not miss in the table.
    remarks: list[str]


class Results(ABC):
    """What every result has, and what reports and workbooks are made from."""

    timescale: Timescale

    @property
    def time_unit(self) -> str | None:
        """The name of the unit of time, if it has one."""
        return self.timescale.unit

    @property
    @abstractmethod
    def scenarios(self) -> Mapping[str, Sample]:
        """Each model's runs, by name. A lone model's name is empty, and a log has no model."""

    @abstractmethod
    def summary(self, by: Names | None = None) -> pd.DataFrame:
        """A table of all the figures."""

    @abstractmethod
    def printout(self) -> Printout:
        """The title, table and remarks that ``print`` shows."""

    def __repr__(self) -> str:
        return text.as_text(*self.printout())

    def _repr_html_(self) -> str:
        return text.as_html(*self.printout())
