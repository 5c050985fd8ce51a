"""Scenarios run on common random numbers, and their paired differences."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from flowmodel.analysis.experiments import display
from flowmodel.analysis.experiments.plan import Experiment
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.figures import NAN
from flowmodel.analysis.flows.kinds import Names, attribute_names
from flowmodel.analysis.interval import COLUMNS, Interval, row
from flowmodel.analysis.results import Printout
from flowmodel.analysis.tables import table_index
from flowmodel.analysis.text import joined
from flowmodel.errors import UnknownName
from flowmodel.inputs import values

if TYPE_CHECKING:
    import pandas as pd

Runs = TypeVar("Runs", bound=Sample)

#: A component whose figure is named next, a measure, or a function that gives an interval.
Subject: TypeAlias = str | Callable[[Any], Interval]

_DIFFERENCE_COLUMNS = {"difference": "mean", "difference_low": "low", "difference_high": "high"}


class Scenarios(Experiment, Generic[Runs]):
    """Each scenario's runs by name and, in a sweep, its point in the grid."""

    def __init__(
        self,
        scenarios: Mapping[str, Runs],
        grid: Mapping[str, Iterable[Any]] | None = None,
        words: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        #: Each point of a sweep in plain words: setting by setting, and as a whole.
        self.words = dict(words or {})
        self.labels = {name: joined(parts) for name, parts in self.words.items()}
        self._scenarios = dict(scenarios)
        #: The scenario from which differences are taken.
        self.baseline, first = next(iter(scenarios.items()))
        super().__init__(first.plan, first.n, first.timescale)
        #: The labels of each parameter's values. Only a sweep has any.
        self.grid = {parameter: tuple(labels) for parameter, labels in (grid or {}).items()}
        points = product(*self.grid.values()) if grid else zip(scenarios)
        self.points = dict(zip(scenarios, points, strict=False))

    @property
    def scenarios(self) -> Mapping[str, Runs]:
        """Each scenario's replications, by name."""
        return self._scenarios

    def __getitem__(self, scenario: Any) -> Runs:
        if isinstance(scenario, str) and scenario in self._scenarios:
            return self._scenarios[scenario]
        for name, point in self.points.items():
            if point in (scenario, (scenario,)):
                return self._scenarios[name]
        raise UnknownName(scenario, self._scenarios)

    def __iter__(self) -> Iterator[str]:
        return iter(self.scenarios)

    def __len__(self) -> int:
        return len(self.scenarios)

    def difference(
        self, scenario: Any, component: Subject, figure: str | None = None, *, baseline: Any = None
    ) -> Interval:
        """A figure in ``scenario`` less that in the baseline, paired replication by replication.

        Args:
            scenario: The scenario's name or, in a sweep, its label for each parameter.
            component: "system" or the name of a component, pool or group; or a measure's name; or a
                function of a scenario's ``Replications`` that gives an interval.
            figure: A field of ``Figures``, such as "mean_wait". Leave it out after a measure or a
                function.
            baseline: The scenario to subtract; by default the first.
        """
        other = self[self.baseline if baseline is None else baseline]
        return _ask(self[scenario], component, figure) - _ask(other, component, figure)

    def table(self, component: Subject, figure: str | None = None) -> pd.DataFrame:
        """A row for each scenario, with one figure and its difference from the baseline.

        Args:
            component: "system" or the name of a component, pool or group; or a measure's name; or a
                function of a scenario's ``Replications`` that gives an interval.
            figure: A field of ``Figures``, such as "mean_wait". Leave it out after a measure or a
                function.
        """
        import pandas as pd

        found = self.intervals(component, figure)
        rows = [self._row(name, found[name], found[self.baseline]) for name in found]
        return pd.DataFrame(rows, self._index([(name,) for name in found], []))

    def summary(self, by: Names | None = None) -> pd.DataFrame:
        """A row for each scenario, component and figure, with its difference from the baseline.

        Args:
            by: An attribute to split by, or a list of them, as given to ``replicate``.
        """
        import pandas as pd

        found = {name: runs.all_intervals(by) for name, runs in self.scenarios.items()}
        rows = {
            (name, *key): self._row(name, interval, found[self.baseline].get(key))
            for name, intervals in found.items()
            for key, interval in intervals.items()
            if interval.n
        }
        names = ["component", *attribute_names(by), "figure"]
        return pd.DataFrame(list(rows.values()), self._index(list(rows), names))

    def waits_by_cause(self) -> pd.DataFrame:
        """Where the waiting was done in each scenario, and for what.

        Returns:
            A row for each scenario, component and cause, with the interval of the time waited there
            for each entity that entered the system, and its difference from the baseline.
        """
        import pandas as pd

        pairs = dict.fromkeys(
            pair for runs in self.scenarios.values() for pair in runs.wait_intervals
        )
        baseline = {pair: self[self.baseline].wait_interval(pair) for pair in pairs}
        rows = {
            (name, *pair): self._row(name, runs.wait_interval(pair), baseline[pair])
            for name, runs in self.scenarios.items()
            for pair in pairs
        }
        index = self._index(list(rows), ["component", "cause"])
        return pd.DataFrame(list(rows.values()), index, [*COLUMNS, *_DIFFERENCE_COLUMNS])

    def intervals(self, component: Subject, figure: str | None) -> dict[str, Interval]:
        """A scenario that lacks the component has no values, so long as another has it."""
        places = {name: runs.names for name, runs in self.scenarios.items()}
        lacking = [name for name in places if figure and component not in places[name]]
        nothing = Interval([NAN] * self.n, self.confidence)
        return {
            name: nothing
            if name in lacking and len(lacking) < len(self)
            else _ask(runs, component, figure)
            for name, runs in self.scenarios.items()
        }

    def _row(self, name: str, interval: Interval, baseline: Interval | None) -> dict[str, float]:
        difference = None if name == self.baseline or baseline is None else interval - baseline
        return row(interval) | {
            column: getattr(difference, field, NAN) for column, field in _DIFFERENCE_COLUMNS.items()
        }

    def _index(self, keys: Sequence[tuple[Any, ...]], names: list[str]) -> pd.Index[Any]:
        """For keys that start with a scenario's name."""
        return table_index(
            [(*self.points[k[0]], *k[1:]) for k in keys], [*(self.grid or ["scenario"]), *names]
        )

    @property
    def title(self) -> str:
        """How the runs were made, on one line."""
        return self._title(" at each point" if self.grid else " of each scenario")

    def printout(self) -> Printout:
        rows = display.scenario_rows(self.scenarios, None if self.grid else self.baseline)
        if not self.grid:
            paired = "Differences are paired; one whose interval includes 0 may be chance."
            return Printout(self.title, rows, self._remarks(paired))
        for cells in rows[1:]:
            cells[0] = ", ".join(map(str, self.points[cells[0]]))
        rows[0][0] = ", ".join(self.grid).replace(", ", ",\n", 1)
        return Printout(self.title, rows, self._remarks())

    def _remarks(self, *about_intervals: str) -> list[str]:
        remarks = [display.NO_INTERVALS] if self.n == 1 else list(about_intervals)
        remarks += display.lengths(list(self.scenarios.values()))
        for name, runs in self.scenarios.items():
            remarks += [f"{name}: {caution}" for caution in display.own_cautions(runs)]
        return remarks


def _ask(runs: Sample, component: Subject, figure: str | None) -> Interval:
    if not callable(component):
        return runs.interval(component, figure)
    found = component(runs)
    if not isinstance(found, Interval):
        expected = "one interval, as from lambda runs: runs.share_within(30)"
        raise values.refusal("What the function gives", expected, found)
    return found
