"""A log of real visits, with the figures and tables of a run."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flowmodel.analysis import text
from flowmodel.analysis.figures import Figures
from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.kinds import AsOf, Attributes, Change, names_in
from flowmodel.analysis.flows.stays import WAIT_OVER, Stays, outcomes
from flowmodel.analysis.logs.arrival_rates import ArrivalTimes
from flowmodel.analysis.results import Printout
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import UnknownName
from flowmodel.inputs import values
from flowmodel.inputs.patterns import Rates
from flowmodel.inputs.present import Present
from flowmodel.inputs.sheet_time import SheetTime
from flowmodel.records.totals import LOST, RENEGED
from flowmodel.timescale import Timescale


@dataclass(eq=False, repr=False)
class ObservedFlow(RunOrLog):
    """The figures and tables of a log."""

    source: str
    timescale: Timescale
    start: float
    end: float
    #: In order of entering, with the place of each if the log has stages.
    rows: Stays
    places: NDArray[Any] | None
    attributes_by_entity: Mapping[int, Mapping[str, Any]]
    changes: Sequence[Change]
    rows_beyond: int
    #: The next place of each entity whose next visit is after the end.
    bound_for: Mapping[int, str]
    sheet_time: SheetTime
    #: As the user gave it. Without one, ``end`` is only the last time in the log.
    until: float | None
    ends_unseen = True

    @property
    def scenarios(self) -> Mapping[str, Any]:
        return {}

    @cached_property
    def names(self) -> Sequence[str]:
        """ "system", and the places in a log of stages."""
        return (SYSTEM, *dict.fromkeys(() if self.places is None else self.places))

    @property
    def attributes(self) -> Mapping[int, Mapping[str, Any]]:
        return self.attributes_by_entity

    @property
    def attribute_changes(self) -> Sequence[Change]:
        return self.changes

    def __getitem__(self, name: str) -> Figures:
        """The figures of "system", or of a place in a log of stages."""
        kind = "System" if name == SYSTEM else "Place"
        return self.stays(name).figures(name, kind, self.start, self.end)

    def stays(self, component: str) -> Stays:
        if component not in self.names:
            raise UnknownName(component, self.names)
        stays = self._whole_stays if component == SYSTEM else self.rows
        chosen = component == SYSTEM or self.places == component
        # As in a run, which begins with those who are there at time 0.
        return replace(stays.where(chosen & ~(stays.left < 0)), origin=0)

    @cached_property
    def _whole_stays(self) -> Stays:
        """From each entity's first entering to its last leaving.

        All of that time is waiting, unless the entity is being served somewhere.
        """
        if self.places is None or not len(self.rows):
            return self.rows
        rows = self.rows
        ends = np.where(np.isnan(rows.left), self.end, rows.left)
        begins = np.where(rows.flags & RENEGED, ends, np.minimum(rows.entered + rows.wait, ends))
        order = np.lexsort((begins, rows.entity))
        ids, firsts = np.unique(rows.entity[order], return_index=True)
        entered = np.minimum.reduceat(rows.entered[order], firsts)
        free_from = np.roll(pd.Series(ends[order]).groupby(rows.entity[order]).cummax(), 1)
        free_from[firsts] = entered
        with np.errstate(invalid="ignore"):
            left = np.maximum.reduceat(rows.left[order], firsts)
            wait = np.add.reduceat(np.maximum(begins[order] - free_from, 0), firsts)
        wait[np.logical_or.reduceat(np.isnan(rows.wait[order]), firsts)] = np.nan
        between = np.isin(ids, list(self.bound_for)) & ~np.isnan(left)
        wait[between] += self.end - left[between]
        left[between] = np.nan
        lost = np.logical_or.reduceat(rows.lost[order], firsts) & ~np.isnan(left)
        # A wait in the system is over only at a place from which nobody goes on.
        onward = set(self.places[pd.Index(rows.entity).duplicated("last")])
        final = rows.flags & WAIT_OVER * ~pd.Index(self.places).isin(onward)
        flags = lost * (LOST | RENEGED) | np.maximum.reduceat(final[order], firsts)
        return Stays(ids, entered, left, wait, flags)

    def entities(self) -> pd.DataFrame:
        """A row for each entity, numbered in order of entering."""
        return self._table(self._whole_stays, "created", {})

    def visits(self, *, as_of: AsOf = "visit") -> pd.DataFrame:
        """A row for each row of the log, by entity.

        Args:
            as_of: Whether each row has the entity's "latest" attributes, or those of that "visit".
        """
        order = np.argsort(self.rows.entity, kind="stable")
        places = SYSTEM if self.places is None else self.places[order]
        return self._table(self.rows.where(order), "entered", {"component": places}, as_of)

    def arrival_rates(
        self, block: values.Length, *, repeat: str | values.Length | None = None
    ) -> Rates:
        """The rates at which entities came, those who gave up included, as a model's pattern.

        Args:
            block: The length of time for which each rate holds, counted from time 0.
            repeat: "day", "week" or a length of time. Each block's rate is then its mean over
                the time in which arrivals were recorded, or 0 if that never reaches the block,
                and the pattern repeats. "open day" is the mean of the days that have arrivals.
                By default the pattern follows the log once.
        """
        length, cycle = (self.timescale.duration("arrival_rates", each) for each in (block, repeat))
        return self.sheet_time.attach(self.arrivals.rates(length, cycle))

    @property
    def arrival_window(self) -> tuple[float, float]:
        """From when to when arrivals were recorded. Departures often go on for longer."""
        return self.arrivals.window()

    def census_at(self, time: values.Moment) -> dict[str, Present]:
        """Who was there at a moment, as the ``initial`` of a model whose time 0 is that moment.

        One who is being served is under the name of the place. One who waits, or is on the way from
        an earlier stage, is under "<place> queue". A log with no places has the place "service".

        Args:
            time: A model time of the log, or a date and time. It shows the state after its events.
        """
        now = values.finite("time", self.timescale.time_of("time", time))
        if now > self.end:
            expected = f"no later than the log's end, which is {self.timescale.text(self.end)}"
            raise values.refusal("time", expected, time)
        whole = self._whole_stays
        inside = whole.entity[(whole.entered <= now) & ~(whole.left <= now)]
        visits: dict[int, list[int]] = {}
        for row in np.flatnonzero(np.isin(self.rows.entity, inside)).tolist():
            visits.setdefault(int(self.rows.entity[row]), []).append(row)
        found: dict[str, list[tuple[float, int]]] = {}
        for rows in visits.values():
            name, since, row = self._whereabouts(rows, now)
            found.setdefault(name, []).append((since - now, row))
        names = names_in(self.attributes)
        history = Attributes(self.attributes, self.changes, names)

        def present(stays: list[tuple[float, int]]) -> Present:
            since, rows = map(list, zip(*sorted(stays), strict=True))
            had = [history.versions[n] for n in history.of(self.rows.entity[rows], np.array(rows))]
            return Present(since, attributes={n: [each[n] for each in had] for n in names} or None)

        # Its times count from ``time``, so only their unit must be the model's.
        mark = replace(self.sheet_time, zero=None)
        return {name: mark.attach(present(stays)) for name, stays in found.items()}

    def _whereabouts(self, visits: Sequence[int], now: float) -> tuple[str, float, int]:
        """Where an entity with these rows is, since when, and its latest row."""
        rows = self.rows
        begun = [row for row in visits if rows.entered[row] <= now]
        ended = [float(rows.left[row]) for row in begun if rows.left[row] <= now]
        current = [row for row in begun if not rows.left[row] <= now]
        if not current:
            later: Any = [] if self.places is None else self.places[visits[len(begun) :]]
            place = later[0] if len(later) else self.bound_for[int(rows.entity[visits[0]])]
            return f"{place} queue", max(ended), begun[-1]
        row = current[-1]
        place = "service" if self.places is None else self.places[row]
        entered, wait = float(rows.entered[row]), float(rows.wait[row])
        if math.isnan(wait):
            return place, entered, row
        started = entered + wait
        served = rows.left[row] > now or rows.flags[row] & WAIT_OVER
        if served and started <= now + 4 * math.ulp(self.end):
            return place, min(started, now), row
        return f"{place} queue", min(max(ended, default=entered), entered), row

    @property
    def arrivals(self) -> ArrivalTimes:
        """When entities came."""
        times, exact = self._whole_stays.entered, self.until is not None
        return ArrivalTimes(times, self.start, self.end, exact, self.sheet_time)

    def _table(
        self, stays: Stays, entering: str, place: dict[str, Any], as_of: AsOf = "latest"
    ) -> pd.DataFrame:
        inside, gave_up = np.isnan(stays.left), stays.flags & RENEGED > 0
        left = np.where(gave_up & np.isnan(stays.wait), np.nan, stays.left)
        table = pd.DataFrame(
            {
                "entity": stays.entity,
                **place,
                entering: stays.entered,
                "left": left,
                "residence": left - stays.entered,
                "wait": np.where(inside, np.nan, stays.wait),
                "outcome": outcomes(stays.flags, stays.left),
            }
        )
        return self._completed(table, entering, "left", visit=stays.visit, as_of=as_of)

    def printout(self) -> Printout:
        scale = self.timescale
        span = f"from {scale.text(self.start)} to {scale.text(self.end)}"
        title = f"Observed {span}; times in {scale.unit}; {self.source}"
        rows = text.figure_rows([self[name] for name in self.names])
        return Printout(title, rows, self._remarks())

    def _remarks(self) -> list[str]:
        system = self.system
        remarks = [f"Throughput {text.number(system.throughput)} per {self.time_unit}."]
        early = int(np.sum(self._whole_stays.left < self.start))
        counted = {
            text.UNFINISHED: system.inside,
            "left without being served": system.reneged,
            "left during the warm-up" if self.start else "left before time 0": early,
            "of the log's rows came after the end, and are left out": self.rows_beyond,
        }
        return remarks + [f"{number:,} {what}." for what, number in counted.items() if number]
