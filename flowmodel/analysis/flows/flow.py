"""The figures and tables that a run and an observed log have in common."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis import periods
from flowmodel.analysis.figures import FIGURE_NAMES, Figures
from flowmodel.analysis.flows.census import Census, moments
from flowmodel.analysis.flows.duty import DutyTimes
from flowmodel.analysis.flows.kinds import (
    NOT_SET,
    AsOf,
    Attributes,
    Change,
    Kinds,
    Names,
    attribute_names,
    names_in,
    parts_of,
)
from flowmodel.analysis.flows.service import ServiceTimes, Tally
from flowmodel.analysis.flows.stays import Floats, Measure, Stays, highest
from flowmodel.analysis.results import Results
from flowmodel.analysis.tables import (
    occupancy_series,
    period_times,
    stacked_by_kind,
    table_index,
    unused_name,
    with_clock_times,
)
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.inputs import values

if TYPE_CHECKING:
    import pandas as pd


class RunOrLog(Results):
    """Stays in named places, over the window from ``start`` to ``end``: a run or a log."""

    start: float
    end: float
    #: Whether nothing is known of the time after ``end``, so that no period can begin there.
    ends_unseen: ClassVar[bool] = False

    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """The rows of the summary."""

    @property
    def places_to_stay(self) -> Sequence[str]:
        """The names under which entities have stays."""
        return self.names

    def places_split_by(self, by: Names) -> Sequence[str]:
        """The rows of a summary that is split."""
        return self.places_to_stay

    def duty(self, name: str) -> DutyTimes | None:
        """What the servers or members of a place did, if it has any and that is known."""
        return None

    def most_inside(self, name: str) -> int:
        """How many a place has room for, or 0 if that is not limited or not known."""
        return 0

    @abstractmethod
    def __getitem__(self, name: str) -> Figures: ...

    @abstractmethod
    def stays(self, component: str) -> Stays:
        """Who was in a component, pool or group, or in "system", and from when to when."""

    @property
    @abstractmethod
    def attributes(self) -> Mapping[int, Mapping[str, Any]]:
        """Each entity's attributes, by id."""

    @property
    def attribute_changes(self) -> Sequence[Change]:
        """How the attributes came to be that, in order."""
        return ()

    def _changes(self, as_of: AsOf) -> Sequence[Change]:
        values.one_of("as_of", as_of, "latest", "visit")
        return self.attribute_changes if as_of == "visit" else ()

    def __iter__(self) -> Iterator[str]:
        """The names that have figures, which also makes ``"nurse" in result`` work."""
        return iter(self.names)

    @property
    def system(self) -> Figures:
        """The figures of the whole system."""
        return self[SYSTEM]

    @property
    def ran_out(self) -> bool:
        """Whether the window ends because the last entity left, so that nothing could follow."""
        # Anyone who is still inside makes the maximum NaN.
        return bool(self.stays(SYSTEM).left.max(initial=-math.inf) == self.end)

    def split(
        self, component: str, by: Names | None, as_of: AsOf = "visit", optional: Sequence[str] = ()
    ) -> dict[Any, Stays]:
        """The stays in a place for each kind of entity; without ``by``, under None."""
        stays, _ = self.stays(component), self._changes(as_of)
        if by is None:
            return {None: stays}
        places = self.kinds(by, as_of, optional).places(stays.entity, stays.visit)
        return {kind: stays.where(each) for kind, each in places.items()}

    def kinds(self, by: Names, as_of: AsOf, optional: Sequence[str] = ()) -> Kinds:
        """What sorts entities by these attributes. Those in ``optional`` need not occur."""
        names = attribute_names(by)
        key = by if isinstance(by, str) else names
        if (key, as_of) not in self._kinds:
            nobody = not self.attributes and not len(self.stays(SYSTEM))
            changes, optional = self._changes(as_of), names if nobody else optional
            self._kinds[key, as_of] = Kinds(key, self.attributes, changes, optional)
        return self._kinds[key, as_of]

    @cached_property
    def _kinds(self) -> dict[tuple[Names, AsOf], Kinds]:
        """Sorting entities into kinds is slow, and a summary needs it for every component."""
        return {}

    def figures_of(self, name: str, by: Names, split: Mapping[Any, Stays]) -> dict[Any, Figures]:
        """The figures of each part of a ``split``."""
        kind = self[name].kind
        return {key: each.figures(name, kind, self.start, self.end) for key, each in split.items()}

    def summary(self, by: Names | None = None, *, as_of: AsOf = "visit") -> pd.DataFrame:
        """A table of ``Figures``: a row for the system and each component, pool and group.

        Args:
            by: An attribute to split by, in any case, or a list of them. "server" gives a run's
                figures for each server of each Process.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".
        """
        import pandas as pd

        columns = ["kind", *FIGURE_NAMES]
        if by is None:
            rows = [vars(self[name]) for name in self.names]
            return pd.DataFrame(rows, pd.Index(self.names, name="component"), columns)
        split = {
            (name, *parts_of(kind, by)): vars(figures)
            for name in self.places_split_by(by)
            for kind, figures in self.figures_of(name, by, self.split(name, by, as_of)).items()
        }
        index = table_index(list(split), ["component", *attribute_names(by)])
        # Few figures of servers can be split, and "kind" may be the attribute's name.
        servers = FIGURE_NAMES.index("utilization")
        known = (f for f in FIGURE_NAMES[servers:] if any(r[f] == r[f] for r in split.values()))
        columns = [*FIGURE_NAMES[:servers], *dict.fromkeys(["consumed", *known])]
        return pd.DataFrame(list(split.values()), index, columns)

    def by_period(
        self,
        period: float,
        component: str = SYSTEM,
        *,
        by: Names | None = None,
        as_of: AsOf = "visit",
    ) -> pd.DataFrame:
        """A table of arrivals, departures, times and mean count in each period after the warm-up.

        Residence and wait are of those that left in the period and, in the last, of the unfinished
        too if that raises them. A Process or pool also has ``utilization`` and ``on_duty``.

        Args:
            period: The length of each period. An event on an edge is in the one that begins there.
            component: "system", or the name of a component, pool or group.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".
        """

        def columns(stays: Stays, edges: Floats) -> dict[str, Any]:
            duty = self.duty(component) if by is None else None
            return stays.per_period(edges, self.end) | (duty.per_period(edges) if duty else {})

        return self._by_period(period, component, by, as_of, columns)

    def _by_period(
        self,
        period: float,
        component: str,
        by: Names | None,
        as_of: AsOf,
        columns: Callable[..., Any],
    ) -> pd.DataFrame:
        length = self.period_of(period)
        edges = periods.edges(length, self.start, self.end, whole=False)
        # The last entity may have left just as another period began.
        on_edge = math.isclose(edges[-1] - edges[-2], length, rel_tol=1e-4)
        if on_edge and not self.ends_unseen and self.ran_out:
            edges = periods.edges(length, self.start, self.end, whole=True)
        times = period_times(edges)
        return self._stacked(component, by, as_of, times, lambda stays: columns(stays, edges))

    def _stacked(
        self,
        component: str,
        by: Names | None,
        as_of: AsOf,
        times: Mapping[str, Floats],
        columns: Callable[[Stays], Any],
    ) -> pd.DataFrame:
        split = self.split(component, by, as_of)
        nobody = NOT_SET if isinstance(by, str) else attribute_names(by)
        parts = [(kind, columns(each)) for kind, each in (split or {nobody: Stays.none()}).items()]
        return stacked_by_kind(parts, by, times, self.timescale)[: None if split else 0]

    def census(
        self,
        component: str = SYSTEM,
        *,
        every: float | None = None,
        within: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "visit",
    ) -> pd.DataFrame:
        """Who is there at each moment from the start of the window, after that moment's events.

        Args:
            component: "system", or the name of a component, pool or group.
            every: The time between moments; by default a round one.
            within: An age, to get the share of those present who have been there no longer.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".

        Returns:
            A table of ``time``, ``count``, ``mean_age``, ``max_age`` and, with ``within``,
            ``share_within``. Age is the time so far in that component.
        """
        length = periods.round_period(max(self.end - self.start, 0), periods.SHOWN, self.time_unit)
        length = length if every is None else self.period_of(every, "every")
        times, age = moments(length, self.start, self.end), self.age(within)
        return self._stacked(
            component, by, as_of, {"time": times}, lambda each: Census.of(each, times).columns(age)
        )

    def occupancy(self, name: str = SYSTEM) -> pd.Series[float]:
        """The share of the time after the warm-up at each count, from 0 up to full.

        Args:
            name: "system", or the name of a component, pool or group. In a pool, the count is of
                the members that are held.
        """
        times = self.stays(name).time_at_each_count(self.start, self.end)
        return occupancy_series([times], self.most_inside(name), name)

    def service_level(
        self,
        within: float,
        component: str = SYSTEM,
        *,
        of: Measure = "wait",
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "visit",
    ) -> Any:
        """Of those who came after the warm-up, the share served within a time.

        Those who gave up, balked, were lost or are already overdue are misses. In the system or a
        group, one who gave up and was served afterwards counts by its time. Those who are still
        there are left out, unless they are overdue or can wait no more.

        Args:
            within: The longest time that counts as in time.
            component: "system", or the name of a component or group. For the wait for a
                Process, name the Queue before it.
            of: What must be within that time: the "wait", or the whole "residence".
            period: The length of the periods of a table, by time of arrival.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".

        Returns:
            A share, which is NaN if nobody counts, or with ``by`` a dict of shares by kind. With
            ``period``, a table of ``start``, ``end``, ``came``, ``met``, ``missed`` and
            ``service_level``, which is NaN where over a quarter are still undecided.
        """
        within = self.checked_service(within, component, of)

        def tally(stays: Stays, edges: Floats) -> Tally:
            return ServiceTimes.of(stays, of, self.end).by_period(within, edges)

        if period is not None:
            return self._by_period(
                period, component, by, as_of, lambda *part: tally(*part).columns()
            )
        split = self.split(component, by, as_of)
        levels = {kind: self._share(stays, within, of) for kind, stays in split.items()}
        return levels[None] if by is None else levels

    def _share(self, stays: Stays, within: float, of: Measure) -> float:
        window = np.array([self.start, max(self.start, self.end)])
        return float(ServiceTimes.of(stays, of, self.end).by_period(within, window).share[0])

    def service_by_hour(self, within: float, component: str, of: Measure) -> Tally:
        """For each hour of the week, over all weeks."""
        within = self.checked_service(within, component, of)
        times = ServiceTimes.of(self.stays(component), of, self.end)
        return times.by_hour_of_week(within, self.start, self.timescale)

    def checked_service(self, within: float, component: str, of: Measure) -> float:
        """Refuse a service level that cannot be given, or else return ``within``."""
        self.check_measure(component, of)
        return self.length("within", within)

    def percentile(
        self, percent: float, component: str = SYSTEM, *, of: Measure = "residence"
    ) -> float:
        """The residence or wait within which ``percent`` of those that left stayed.

        The unfinished count too, with their time so far, if that raises it.

        Args:
            percent: From 0 to 100.
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
        """
        check_percent(percent)
        self.check_measure(component, of)
        samples = self.stays(component).samples(self.start, self.end, of)
        return highest(lambda times: np.percentile(times, percent), samples)

    def share_within(
        self, target: float, component: str = SYSTEM, *, of: Measure = "residence"
    ) -> float:
        """The share whose time was at most ``target``, counted as ``service_level`` counts.

        Args:
            target: The longest time that counts.
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
        """
        self.check_measure(component, of)
        return self._share(self.stays(component), self.length("target", target), of)

    def check_measure(self, component: str, of: Measure) -> None:
        """Refuse an ``of`` that is no measure, or a wait that a log does not know."""
        values.one_of("of", of, "residence", "wait")
        if of == "wait" and len(waits := self.stays(component).wait) and np.isnan(waits).all():
            raise ModelError(
                'of="wait" needs to know when each service began, and this log does not say. '
                "Read it with started=, the name of that column."
            )

    def _completed(
        self,
        table: pd.DataFrame,
        *times: str,
        visit: NDArray[Any] | None = None,
        as_of: AsOf = "visit",
    ) -> pd.DataFrame:
        """With clock times beside the columns of times, and with the attributes."""
        import pandas as pd

        table, names = with_clock_times(table, self.timescale, *times), names_in(self.attributes)
        attributes = Attributes(self.attributes, self._changes(as_of), names)
        version = pd.Series(attributes.of(table["entity"].to_numpy(), visit))
        for name in names:
            column = {i: has[name] for i, has in enumerate(attributes.versions) if name in has}
            table[unused_name(name, table)] = version.map(column)
        return table


def check_percent(percent: Any) -> None:
    if not (values.is_number(percent) and 0 <= percent <= 100):
        raise values.refusal("percent", "a number from 0 to 100", percent)
