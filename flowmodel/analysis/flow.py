"""The figures and tables that a run and an observed log have in common."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel import limits
from flowmodel.analysis import periods
from flowmodel.analysis.figures import FIGURE_NAMES, NAN, Figures
from flowmodel.analysis.results import Results
from flowmodel.analysis.stays import Floats, Measure, Stays
from flowmodel.analysis.tables import stacked_by_kind, unused_name, with_clock_times
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values

if TYPE_CHECKING:
    import pandas as pd

#: The value of an attribute, in a split, for the entities that do not have it.
NOT_SET = "(not set)"


class Flow(Results):
    """Stays in named places, over the window from ``start`` to ``end``.

    Wherever a method takes ``component``, that is "system" or the name of a component, group or
    pool. ``by`` names an attribute to split by; each entity counts under its latest value.
    """

    start: float
    end: float

    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """The rows of the summary."""

    @abstractmethod
    def __getitem__(self, name: str) -> Figures: ...

    @abstractmethod
    def stays(self, component: str) -> Stays: ...

    @property
    @abstractmethod
    def attributes(self) -> Mapping[int, Mapping[str, Any]]:
        """Each entity's attributes, by id."""

    def __iter__(self) -> Iterator[str]:
        """The names that have figures, which also makes ``"nurse" in result`` work."""
        return iter(self.names)

    @property
    def system(self) -> Figures:
        return self[SYSTEM]

    @property
    def ran_out(self) -> bool:
        """Whether the window ends because the last entity left, so that nothing could follow."""
        # Anyone who is still inside makes the maximum NaN.
        return bool(self.stays(SYSTEM).left.max(initial=-math.inf) == self.end)

    def split(self, component: str, by: str | None) -> dict[Any, Stays]:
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
            for entity, attributes in self.attributes.items()
            if by in attributes
        }
        found = {entity: value for entity, value in found.items() if value == value}
        known = dict.fromkeys(name for each in self.attributes.values() for name in each)
        if by not in known and len(self.stays(SYSTEM)):
            has = f"Use one of {listed(known)}." if known else "Give Arrivals attributes=."
            raise ModelError(f'by: no entity has the attribute "{by}". {has}')
        kinds = in_order(by, found.values())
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
            rows = [asdict(self[name]) for name in self.names]
            return pd.DataFrame(rows, pd.Index(self.names, name="component"), columns)
        split = {
            (name, kind): asdict(stays.figures(name, self[name].kind, self.start, self.end))
            for name in self.names
            for kind, stays in self.split(name, by).items()
        }
        index = pd.MultiIndex.from_tuples(list(split), names=["component", by])
        # Server time belongs to no kind of entity, and "kind" may be the attribute's name.
        return pd.DataFrame(list(split.values()), index, columns[1 : columns.index("utilization")])

    def by_period(
        self, period: float, component: str = SYSTEM, *, by: str | None = None
    ) -> pd.DataFrame:
        """Arrivals, departures, residence and mean count in each period after the warm-up."""
        edges = periods.edges(periods.as_fraction(period), self.start, self.end, whole=False)
        split = self.split(component, by)
        parts = [(k, stays.per_period(edges)) for k, stays in (split or {0: Stays.none()}).items()]
        return stacked_by_kind(parts, by, edges, self.timescale)[: None if split else 0]

    def percentile(
        self, percent: float, component: str = SYSTEM, *, of: Measure = "residence"
    ) -> float:
        """The residence or wait within which ``percent`` of those that left stayed."""
        check_percent(percent)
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

    def _measured(self, component: str, of: Measure) -> Floats:
        self.check_measure(component, of)
        done = self.stays(component).measured(self.start, of)
        return done.residence if of == "residence" else done.wait

    def check_measure(self, component: str, of: Measure) -> None:
        values.one_of("of", of, "residence", "wait")
        if of == "wait" and len(waits := self.stays(component).wait) and np.isnan(waits).all():
            raise ModelError(
                'of="wait" needs to know when each service began, and this log does not say. '
                "Read it with started=, the name of that column."
            )

    def _completed(self, table: pd.DataFrame, *times: str) -> pd.DataFrame:
        """With clock times beside the columns of times, and with the attributes."""
        table = with_clock_times(table, self.timescale, *times)
        each = self.attributes
        for name in dict.fromkeys(name for attributes in each.values() for name in attributes):
            column = {entity: has[name] for entity, has in each.items() if name in has}
            table[unused_name(name, table)] = table["entity"].map(column)
        return table


def check_percent(percent: Any) -> None:
    if not (values.is_number(percent) and 0 <= percent <= 100):
        raise values.refusal("percent", "a number from 0 to 100", percent)


def in_order(by: str, found: Iterable[Any]) -> list[Any]:
    """The different values of an attribute: numbers by size, then the rest by their text."""
    try:
        return sorted(
            set(found),
            key=lambda v: (0, v) if values.is_number(v) else (1 + (v == NOT_SET), str(v)),
        )
    except TypeError as error:
        raise ModelError(
            f'by: cannot split by the attribute "{by}" ({error}). '
            "Split by one whose values are text or numbers."
        ) from None
