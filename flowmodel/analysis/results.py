"""The one interface to results: those of a run, a log, replications or scenarios."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from flowmodel.analysis import text
from flowmodel.analysis.flows.kinds import Names
from flowmodel.analysis.periods import as_fraction
from flowmodel.inputs import values
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import pandas as pd

    from flowmodel.analysis.experiments.sample import Sample


class Printout(NamedTuple):
    """A table in words, whose first row is its heading."""

    title: str
    rows: list[list[str]]
    #: What a reader must not miss in the table.
    remarks: list[str]


class Printed(ABC):
    """What shows as a table, in a terminal and in a notebook."""

    @abstractmethod
    def printout(self) -> Printout:
        """The title, table and remarks that ``print`` shows."""

    def __repr__(self) -> str:
        return text.as_text(*self.printout())

    def _repr_html_(self) -> str:
        return text.as_html(*self.printout())


class Results(Printed):
    """What every result has, and what reports and workbooks are made from."""

    timescale: Timescale

    @property
    def time_unit(self) -> str | None:
        """The name of the unit of time, if it has one."""
        return self.timescale.unit

    def length(self, argument: str, given: object) -> float:
        """A length of time that the user gave, which may be a timedelta."""
        return values.not_negative(argument, self.timescale.duration(argument, given))

    def age(self, within: object) -> float | None:
        """The ``within`` of a census, which may be left out."""
        return None if within is None else self.length("within", within)

    def period_of(self, given: object, argument: str = "period") -> Fraction:
        """As ``length``, for one that cuts time into periods."""
        return as_fraction(self.timescale.duration(argument, given), argument)

    @property
    @abstractmethod
    def scenarios(self) -> Mapping[str, Sample]:
        """Each model's runs, by name. A lone model's name is empty, and a log has no model."""

    @abstractmethod
    def summary(self, by: Names | None = None) -> pd.DataFrame:
        """A table of all the figures."""
