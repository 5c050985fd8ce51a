"""A log of real visits, with the figures, tables and plots of a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flowmodel.analysis import text
from flowmodel.analysis.figures import Figures
from flowmodel.analysis.flow import Flow
from flowmodel.analysis.stays import Stays
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import UnknownName
from flowmodel.files import FilePath
from flowmodel.records.totals import RENEGED
from flowmodel.timescale import Timescale


class Observed(Flow):
    """What ``read_observed`` gives. ``source`` says where it was read from."""

    def __init__(
        self,
        source: str,
        timescale: Timescale,
        *,
        window: tuple[float, float],
        visits: Stays,
        places: NDArray[Any] | None,
        attributes: Mapping[int, Mapping[str, Any]],
        rows_beyond: int,
    ) -> None:
        self.source, self.timescale = source, timescale
        self.start, self.end = window
        #: In order of entering, with the place of each if the log has stages.
        self._visits, self._places = visits, places
        self._attributes_by_entity = attributes
        self._rows_beyond = rows_beyond

    @cached_property
    def _place_names(self) -> tuple[str, ...]:
        return () if self._places is None else tuple(dict.fromkeys(self._places))

    @property
    def _names(self) -> Sequence[str]:
        return (SYSTEM, *self._place_names)

    @property
    def _attributes(self) -> Mapping[int, Mapping[str, Any]]:
        return self._attributes_by_entity

    def __getitem__(self, name: str) -> Figures:
        """The figures of "system", or of a place in a log of stages."""
        kind = "System" if name == SYSTEM else "Place"
        return self.stays(name).figures(name, kind, self.start, self.end)

    def stays(self, component: str) -> Stays:
        if component not in self._names:
            raise UnknownName(component, self._names)
        if component == SYSTEM:
            return self._whole_stays
        return self._visits.where(self._places == component)

    @cached_property
    def _whole_stays(self) -> Stays:
        """From each entity's first entering to its last leaving, with its waits added up."""
        if self._places is None or not len(self._visits):
            return self._visits
        visits = self._visits.where(np.argsort(self._visits.entity, kind="stable"))
        ids, firsts = np.unique(visits.entity, return_index=True)
        with np.errstate(invalid="ignore"):
            left = np.maximum.reduceat(visits.left, firsts)
        wait, flags = (
            np.add.reduceat(visits.wait, firsts),
            np.maximum.reduceat(visits.flags, firsts),
        )
        return Stays(ids, visits.entered[firsts], left, wait, flags)

    def entities(self) -> pd.DataFrame:
        """A row for each entity, numbered in order of entering."""
        return self._table(self._whole_stays, "created", {})

    def visits(self) -> pd.DataFrame:
        """A row for each row of the log, by entity."""
        order = np.argsort(self._visits.entity, kind="stable")
        places = SYSTEM if self._places is None else self._places[order]
        return self._table(self._visits.where(order), "entered", {"component": places})

    def _table(self, stays: Stays, entering: str, place: dict[str, Any]) -> pd.DataFrame:
        cases = [np.isnan(stays.left), stays.flags & RENEGED > 0]
        table = pd.DataFrame(
            {
                "entity": stays.entity,
                **place,
                entering: stays.entered,
                "left": stays.left,
                "residence": stays.residence,
                "wait": stays.wait,
                "outcome": np.select(cases, ["inside", "reneged"], "left"),
            }
        )
        return self._with_attributes(self._with_clock_times(table, entering, "left"))

    def to_excel(self, path: FilePath) -> None:
        """Write the tables as a workbook."""
        from flowmodel.views.reports.workbook import write_workbook

        write_workbook(self, path)

    def __repr__(self) -> str:
        return text.as_text(*self._display())

    def _repr_html_(self) -> str:
        return text.as_html(*self._display())

    def _display(self) -> tuple[str, list[list[str]], list[str]]:
        scale = self.timescale
        span = f"from {scale.text(self.start)} to {scale.text(self.end)}"
        title = f"Observed {span}; times in {scale.unit}; {self.source}"
        return title, text.figure_rows([self[name] for name in self._names]), self._remarks()

    def _remarks(self) -> list[str]:
        system = self.system
        remarks = [f"Throughput {text.number(system.throughput)} per {self.time_unit}."]
        counted = {
            "unfinished at the end, and not counted in residence or wait": system.inside,
            "left without being served": system.reneged,
            "left during the warm-up": int(np.sum(self._whole_stays.left < self.start)),
            "of the log's rows came after the end, and are left out": self._rows_beyond,
        }
        return remarks + [f"{number:,} {what}." for what, number in counted.items() if number]
