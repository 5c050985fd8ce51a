"""The tables and plots that a run and an observed log have in common."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from flowmodel import limits
from flowmodel.analysis.figures import FIGURE_NAMES, NAN, Figures
from flowmodel.analysis.stays import Floats, Stays
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

#: The value of an attribute, in a split, for the entities that do not have it.
NOT_SET = "(not set)"

Measure = Literal["residence", "wait"]


def period_edges(start: float, end: float, period: float) -> Floats:
    """Edges ``period`` apart from ``start``. The last period may be shorter."""
    periods = max(end - start, 0) / values.positive("period", period)
    if periods > limits.PERIODS:
        raise ModelError(
            f"A period of {period:g} gives {periods:,.0f} periods, and the limit is "
            f"{limits.PERIODS:,}. Use a longer period."
        )
    # Rounding must not add a sliver of a period at the end.
    starts = start + period * np.arange(max(math.ceil(periods - 1e-9), 1), dtype=float)
    return np.append(starts, max(end, start))


def measured(stays: Stays, start: float, of: Measure) -> Stays:
    """The stays that ended in the window, less any whose wait is asked for but not known."""
    done = stays.finished(start)
    return done if of == "residence" else done.where(~np.isnan(done.wait))


class Flow(ABC):
    """Stays in named places, over the window from ``start`` to ``end``.

    Wherever a method takes ``component``, that is "system" or the name of a component, group or
    pool. ``by`` names an attribute to split by; each entity counts under its latest value.

    Each plot returns its Axes. Plots of one kind on the same ``ax`` share their clock, unit and
    periods or bins, and each has its own colour and its ``label`` in the legend.
    """

    start: float
    end: float
    timescale: Timescale

    @property
    @abstractmethod
    def _names(self) -> Sequence[str]:
        """The rows of the summary."""

    @abstractmethod
    def __getitem__(self, name: str) -> Figures: ...

    @abstractmethod
    def stays(self, component: str) -> Stays: ...

    @property
    @abstractmethod
    def _attributes(self) -> Mapping[int, Mapping[str, Any]]:
        """Each entity's attributes, by id."""

    def __iter__(self) -> Iterator[str]:
        """The names that have figures, which also makes ``"nurse" in result`` work."""
        return iter(self._names)

    @property
    def system(self) -> Figures:
        return self[SYSTEM]

    @property
    def time_unit(self) -> str | None:
        return self.timescale.unit

    def _split(self, component: str, by: str | None) -> dict[Any, Stays]:
        """The stays in a place for each value of an attribute; without one, under None."""
        stays = self.stays(component)
        if by is None:
            return {None: stays}
        values.text("by: the attribute's name", by)
        if by not in self._known_kinds:
            self._known_kinds[by] = self._kinds(by)
        kinds, kind_of = self._known_kinds[by]
        codes = kind_of[np.minimum(stays.entity, len(kind_of) - 1)]
        split = {kind: stays.where(codes == code) for code, kind in enumerate(kinds)}
        if (codes < 0).any():
            split[NOT_SET] = stays.where(codes < 0)
        return split

    @cached_property
    def _known_kinds(self) -> dict[str, tuple[list[Any], Any]]:
        """Sorting entities into kinds is slow, and a summary needs it for every component."""
        return {}

    def _kinds(self, by: str) -> tuple[list[Any], Any]:
        """An attribute's values in order, and each entity's place among them by id, or -1."""
        found = {
            entity: tuple(value) if isinstance(value := attributes[by], list) else value
            for entity, attributes in self._attributes.items()
            if by in attributes
        }
        found = {entity: value for entity, value in found.items() if value == value}
        known = dict.fromkeys(name for each in self._attributes.values() for name in each)
        if by not in known and len(self.stays(SYSTEM)):
            has = f"Use one of {listed(known)}." if known else "Give Arrivals attributes=."
            raise ModelError(f'by: no entity has the attribute "{by}". {has}')
        kinds = _in_order(by, found.values())
        if len(kinds) > limits.KINDS:
            raise ModelError(
                f'by: the attribute "{by}" has {len(kinds):,} different values, and the limit is '
                f"{limits.KINDS:,}. Split by an attribute that sorts entities into a few kinds."
            )
        codes = {kind: code for code, kind in enumerate(kinds)}
        kind_of = np.full(max(found, default=0) + 2, -1)
        kind_of[list(found)] = [codes[kind] for kind in found.values()]
        return kinds, kind_of

    def summary(self, by: str | None = None) -> pd.DataFrame:
        """A row of figures for the system and for each component, pool and group."""
        import pandas as pd

        columns = ["kind", *FIGURE_NAMES]
        if by is None:
            rows = [asdict(self[name]) for name in self._names]
            return pd.DataFrame(rows, pd.Index(self._names, name="component"), columns)
        split = {
            (name, kind): asdict(stays.figures(name, self[name].kind, self.start, self.end))
            for name in self._names
            for kind, stays in self._split(name, by).items()
        }
        index = pd.MultiIndex.from_tuples(list(split), names=["component", by])
        # Server time belongs to no kind of entity, and "kind" may be the attribute's name.
        return pd.DataFrame(list(split.values()), index, columns[1 : columns.index("utilization")])

    def by_period(
        self, period: float, component: str = SYSTEM, *, by: str | None = None
    ) -> pd.DataFrame:
        """Arrivals, departures, residence and mean count in each period after the warm-up."""
        import pandas as pd

        edges = period_edges(self.start, self.end, period)
        tables = []
        for kind, stays in self._split(component, by).items():
            table = pd.DataFrame({"start": edges[:-1], "end": edges[1:]} | stays.per_period(edges))
            if by is not None:
                table.insert(0, unused_name(by, table), [kind] * len(table))
            tables.append(table)
        whole = pd.concat(tables, ignore_index=True) if tables else self.by_period(period)[:0]
        return self._with_clock_times(whole, "start", "end")

    def percentile(
        self, percent: float, component: str = SYSTEM, *, of: Measure = "residence"
    ) -> float:
        """The residence or wait within which ``percent`` of those that left stayed."""
        if not (values.is_number(percent) and 0 <= percent <= 100):
            raise values.refusal("percent", "a number from 0 to 100", percent)
        times = self._measured(component, of)
        return float(np.percentile(times, percent)) if len(times) else NAN

    def share_within(
        self, target: float, component: str = SYSTEM, *, of: Measure = "residence"
    ) -> float:
        """The share of those that left whose residence or wait was at most ``target``."""
        times = self._measured(component, of)
        # A stay of exactly the target may come out a hair longer once the clock is large.
        target = values.not_negative("target", target) + 4 * math.ulp(self.end)
        return float(np.mean(times <= target)) if len(times) else NAN

    def plot_throughput(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: str | None = None,
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Arrivals beside departures, and any losses, per ``period``."""
        from flowmodel.views.plots.throughput import plot_throughput

        return plot_throughput(self, component, by, label, period, ax)

    def plot_residence(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        bins: int | Iterable[float] | None = None,
        by: str | None = None,
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """A histogram of the residence or wait of those that left. ``bins``: a count or edges."""
        from flowmodel.views.plots.residence import plot_residence

        return plot_residence(self, component, by, label, of, bins, ax)

    def plot_residence_over_time(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        period: float | None = None,
        by: str | None = None,
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Residence or wait against the time of leaving, with its mean per ``period``."""
        from flowmodel.views.plots.residence_over_time import plot_residence_over_time

        return plot_residence_over_time(self, component, by, label, of, period, ax)

    def plot_occupancy(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: str | None = None,
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """How many are inside: every change or, if they are many, the mean per ``period``."""
        from flowmodel.views.plots.occupancy import plot_occupancy

        return plot_occupancy(self, component, by, label, period, ax)

    def _measured(self, component: str, of: Measure) -> Floats:
        self._check_measure(component, of)
        done = measured(self.stays(component), self.start, of)
        return done.residence if of == "residence" else done.wait

    def _check_measure(self, component: str, of: Measure) -> None:
        values.one_of("of", of, "residence", "wait")
        if of == "wait" and len(waits := self.stays(component).wait) and np.isnan(waits).all():
            raise ModelError(
                'of="wait" needs to know when each service began, and this log does not say. '
                "Read it with started=, the name of that column."
            )

    def _with_clock_times(self, table: pd.DataFrame, *columns: str) -> pd.DataFrame:
        if self.timescale.start is not None:
            for column in columns:
                table[f"{column}_time"] = self.timescale.moments(table[column])
        return table

    def _with_attributes(self, table: pd.DataFrame) -> pd.DataFrame:
        each = self._attributes
        for name in dict.fromkeys(name for attributes in each.values() for name in attributes):
            column = {entity: has[name] for entity, has in each.items() if name in has}
            table[unused_name(name, table)] = table["entity"].map(column)
        return table


def _in_order(by: str, found: Iterable[Any]) -> list[Any]:
    """The different values of an attribute: numbers by size, then the rest by their text."""
    try:
        return sorted(set(found), key=lambda v: (0, v) if values.is_number(v) else (1, str(v)))
    except TypeError as error:
        raise ModelError(
            f'by: cannot split by the attribute "{by}" ({error}). '
            "Split by one whose values are text or numbers."
        ) from None


def unused_name(attribute: str, table: pd.DataFrame) -> str:
    """An attribute's column must not replace one of ours."""
    return f"{attribute} (attribute)" if attribute in table.columns else attribute
