"""The answer that ``Model.optimize`` gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from flowmodel.analysis import text
from flowmodel.analysis.choosing.final import Final
from flowmodel.analysis.choosing.tried import Tried, heading, tried_table
from flowmodel.analysis.goals import Goal
from flowmodel.analysis.interval import Interval, percent
from flowmodel.analysis.plan import Plan
from flowmodel.analysis.results import Printout
from flowmodel.errors import ModelError
from flowmodel.files import FilePath
from flowmodel.inputs import values
from flowmodel.study.comparison import Comparison, replicate_each
from flowmodel.study.grid import Grid
from flowmodel.study.replications import Replications
from flowmodel.study.runner import Runner
from flowmodel.study.showing import Pickled

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from flowmodel.study.model import Model


@dataclass(frozen=True)
class Search:
    """What was asked, and every choice that was tried, the best first."""

    model: Model
    grid: Grid
    goal: Goal
    plan: Plan
    tried: list[Tried]
    #: How many choices are allowed, if that is known.
    allowed: int | None
    budget: int

    def remarks(self) -> Iterator[str]:
        count, runs = len(self.tried), sum(each.runs for each in self.tried)
        of = f"{self.allowed:,}" if self.allowed else f"up to {self.grid.size:,}"
        if count == self.allowed:
            yield f"The search tried every choice, {count:,} in all, in {runs:,} runs."
        else:
            yield (
                f"The search tried {count:,} of {of} choices in {runs:,} runs, so a better one "
                "may exist."
            )
        if rivals := [each for each in self.tried[1:] if each.open]:
            more = f" and {len(rivals) - 1:,} more" if rivals[1:] else ""
            yield f"It ended before it could rule out {self.grid.name(rivals[0].labels)}{more}."


class Optimum(Pickled):
    """The best choice that ``Model.optimize`` found. Print it for how sure that is.

    Attributes:
        choice: Each parameter's value, or its label if the options were given by label. If
            nothing meets the limits, this is the choice that comes closest.
        model: The model with that choice.
        runner_up: The next best choice, or None if there is only one.
        meets_limits: Whether the choice meets ``at_least`` and ``at_most``.
        clear: Whether the fresh runs alone show it within the limits and ahead of the runner-up.
        runs_used: All the runs made, which is never more than the budget.
        seed: The seed that gives this answer again.
    """

    def __init__(self, search: Search, final: Final | None = None) -> None:
        self._search, self._final = search, final
        leaders = [final.best, final.runner_up] if final else []
        best, *others = [each.tried for each in leaders if each] or search.tried
        self.choice: dict[str, Any] = search.grid.choice(best.labels)
        self.model: Model = search.grid.model_at(search.model, best.labels)
        self.runner_up = search.grid.choice(others[0].labels) if others else None
        self.meets_limits = final.best.meets(search.goal) if final else best.meets_limits
        self.clear = final is not None and final.clear
        fresh = sum(each.runs.n for each in leaders if each)
        self.runs_used = fresh + sum(each.runs for each in search.tried)
        self.seed = search.plan.seed

    @property
    def runs(self) -> Replications:
        """Replications of the best choice, on seeds that the search never saw."""
        return cast(Replications, self._finished.best.runs)

    @property
    def margin(self) -> Interval:
        """By how much its goal is better than the runner-up's, paired on those fresh seeds."""
        return self._finished.margin

    @property
    def _finished(self) -> Final:
        if self._final is None:
            raise ModelError(
                "The search was stopped before its fresh runs. Use .model.replicate() for some."
            )
        return self._final

    def table(self) -> pd.DataFrame:
        """A row for each choice that was tried, in the search's order and from its own runs."""
        return tried_table(self._search.tried, self._search.goal, list(self._search.grid.options))

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """The goal against the tightest limit or, with no limits, the leading choices in order.

        Args:
            ax: The axes to draw on, or None for a new figure.
        """
        from flowmodel.views.plots.choices import plot_choices

        search = self._search
        parameters = list(search.grid.options)
        return plot_choices(search.tried, search.goal, parameters, self.model.time_unit, ax)

    def report(
        self,
        path: FilePath,
        *,
        title: str | None = None,
        today: Model | None = None,
        within: float | None = None,
    ) -> None:
        """Write one offline page that compares the best choice with the runner-up.

        Args:
            path: A file name that ends in .html.
            title: The heading of the page.
            today: A model to measure the best against as well. It is run on the same seeds.
            within: The longest wait that counts as in time for the page's service level.
        """
        final = self._finished
        runs = {f.name: cast(Replications, f.runs) for f in (final.best, final.runner_up) if f}
        if today is not None:
            if not isinstance(today, type(self.model)):
                raise values.refusal("report: today", "a Model", today)
            plan, runner = self._search.plan, Runner(None, None)
            runs = replicate_each({"today": today}, self.runs.n, plan, runner, dict) | runs
        page = Comparison(runs) if len(runs) > 1 else self.runs
        page.report(path, title=title, goal=self._search.goal, within=within)

    def printout(self) -> Printout:
        search, final = self._search, self._final
        if final is None:
            rows = [
                [search.grid.name(each.labels), *map(text.number, each.means)]
                for each in search.tried[:5]
            ]
            title = f"Stopped early. The best so far is {rows[0][0]}."
            headings = ["", *map(heading, search.goal.questions)]
            return Printout(title, [headings, *rows], list(search.remarks()))
        unit = f"times in {self.model.time_unit}; " if self.model.time_unit else ""
        source = (
            f"The table is from {self.runs.n:,} fresh runs of each; {unit}seed {self.seed}; "
            f"{percent(search.plan.confidence)} intervals."
        )
        return Printout(final.headline, final.rows(), [*final.remarks(), *search.remarks(), source])

    def __repr__(self) -> str:
        return text.as_text(*self.printout())

    def _repr_html_(self) -> str:
        return text.as_html(*self.printout())
