"""The answer that ``Model.optimize`` gives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from flowmodel.analysis import text
from flowmodel.analysis.advice.decision import Decision, Searched
from flowmodel.analysis.advice.goals import Goal, heading
from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.interval import Interval, briefly, percent
from flowmodel.analysis.results import Printed, Printout
from flowmodel.analysis.tables import table_index
from flowmodel.errors import ModelError
from flowmodel.files import FilePath
from flowmodel.inputs import values
from flowmodel.study.comparison import Comparison, replicate_each
from flowmodel.study.replications import Replications
from flowmodel.study.runner import Runner
from flowmodel.study.searches.grid import Grid
from flowmodel.study.showing import Pickled

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from flowmodel.study.model import Model

_TIE_BREAKS = {"cost": " It is cheaper.", "waiting": " It has less waiting.", "tie": ""}


class Optimum(Printed, Pickled):
    """The best choice that ``Model.optimize`` found. Print it for how sure that is.

    The choice rests on all the runs. The figures shown are from the fresh runs alone, since a
    search favours whatever was lucky in its own.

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

    def __init__(
        self,
        grid: Grid,
        goal: Goal,
        plan: Plan,
        search: Searched,
        points: Mapping[str, tuple[Any, ...]],
        finalists: Mapping[str, Replications],
    ) -> None:
        self._grid, self._goal, self._plan, self._search = grid, goal, plan, search
        self._decided = Decision(Comparison(finalists), goal, None, search) if finalists else None
        leaders = self._decided.verdicts[0].plans if self._decided else []
        self._points = {name: points[name] for name in [*leaders, *points]}
        self._finalists = {name: finalists[name] for name in leaders}
        self._best, *others = self._points
        self.choice: dict[Any, Any] = grid.choice(points[self._best])
        self.model: Model = grid.model_at(points[self._best])
        self.runner_up = grid.choice(points[others[0]]) if others else None
        self.meets_limits = not search.board.miss(self._best)
        self.clear = bool(finalists) and self.meets_limits and self._is_clear()
        self.runs_used = sum(map(search.board.count, points))
        self.seed = plan.seed

    @property
    def runs(self) -> Replications:
        """Replications of the best choice, on seeds that the search never saw."""
        return self._finalists[self._decision.verdicts[0].plans[0]]

    @property
    def margin(self) -> Interval:
        """By how much its goal is better than the runner-up's, paired on those fresh seeds."""
        found, rival = self._decision.found, self._decision.verdicts[0].rival
        ours = found[self._best]
        if rival is None:
            return Interval([float("nan")] * len(ours.values), ours.confidence)
        return found[rival] - ours if self._goal.sign > 0 else ours - found[rival]

    @property
    def _decision(self) -> Decision:
        if self._decided is None:
            raise ModelError(
                "The search was stopped before its fresh runs. Use .model.replicate() for some."
            )
        return self._decided

    def _is_clear(self) -> bool:
        for limit in self._goal.limits:
            found = self._decision.interval(self._best, limit.question)
            if not min(map(limit.room, (found.low, found.high))) >= 0:
                return False
        reason = self._decision.verdicts[0].reason
        return reason == "only" or (reason == "goal" and self.margin.low > 0)

    def table(self) -> pd.DataFrame:
        """A row for each choice that was tried, the best first, from all its runs.

        ``runs`` counts those of the search, without the fresh ones.
        """
        import pandas as pd

        board, goal, rows = self._search.board, self._goal, []
        for name in self._points:
            gap = Interval(goal.sign * board.gaps(name, self._best) + 0.0, self._plan.confidence)
            ours: dict[str, Any] = {"meets_limits": not board.miss(name)} if goal.limits else {}
            if board.standards:
                ours["falls_short"] = board.shortfall(name) is not None
            ours |= {"difference": gap.mean, "difference_low": gap.low}
            ours |= {"difference_high": gap.high, "runs": len(board.rows[name])}
            means = zip(map(heading, goal.questions), goal.answers(board.mean(name)), strict=True)
            rows.append({key + " (measure)" * (key in ours): mean for key, mean in means} | ours)
        return pd.DataFrame(rows, table_index([*self._points.values()], [*self._grid.options]))

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """The goal against the tightest limit or, with no limits, the leading choices in order.

        Args:
            ax: The axes to draw on, or None for a new figure.
        """
        from flowmodel.views.plots.studies.choices import ChoicesPlot

        plot = ChoicesPlot(self._search.board, self._points, self._goal, self.model.time_unit)
        return plot.draw(list(self._grid.options), self._plan.confidence, ax)

    def report(
        self,
        path: FilePath,
        *,
        title: str | None = None,
        today: Model | None = None,
        within: float | None = None,
        attributes: Any = None,
        notes: Any = None,
    ) -> None:
        """Write one offline page with the choice, how much was tried, and any doubts.

        Args:
            path: A file name that ends in .html.
            title: The heading of the page.
            today: A model to measure the best against as well. It is run on the same seeds.
            within: The longest wait that counts as in time for the page's service level.
            attributes: The attributes whose values the page may show, as in ``Result.report``.
            notes: Your own text and figures, as in ``Result.report``.
        """
        from flowmodel.views.reports.page import write_report

        n, runs = self.runs.n, self._finalists
        if today is not None:
            if not isinstance(today, type(self.model)):
                raise values.refusal("report: today", "a Model", today)
            runs = replicate_each({"today": today}, n, self._plan, Runner(None, None), dict) | runs
        subject = Comparison(runs)
        decision = Decision(subject, self._goal, within, self._search)
        write_report(subject, path, title, decision, within, attributes, notes)

    def printout(self) -> Printout:
        goal, board = self._goal, self._search.board
        rows = [["", *dict.fromkeys(map(heading, goal.questions))]]
        if self._decided is None:
            for name in list(self._points)[:5]:
                means = dict(zip(goal.questions, goal.answers(board.mean(name)), strict=True))
                rows.append([name, *map(text.number, means.values())])
            title = f"Stopped early. The best so far is {self._best}."
            return Printout(title, rows, [self._search.tried])
        for name in self._finalists:
            found = (self._decided.interval(name, each) for each in dict.fromkeys(goal.questions))
            rows.append([name, *map(briefly, found)])
        unit = f"times in {self.model.time_unit}; " if self.model.time_unit else ""
        source = (
            f"The table is from {self.runs.n:,} fresh runs of each; {unit}seed {self.seed}; "
            f"{percent(self._plan.confidence)} intervals."
        )
        remarks = [*self._about_runner_up(), *self._decided.verdicts[0].doubts]
        return Printout(self._headline(), rows, [*remarks, self._search.tried, source])

    def _headline(self) -> str:
        board, limits = self._search.board, " and ".join(map(str, self._goal.limits))
        if self.meets_limits:
            verb = "ties for" if self._decision.verdicts[0].ties else "has"
            shed = self._goal.leeway is not None and any(map(board.shortfall, self._points))
            among = ", of those that serve about as many" * (
                shed and "serve" not in str(self._goal)
            )
            return f"Best: {self._best}. It {verb} the {self._goal}{among}."
        if all(map(board.miss, self._points)):
            return f"Nothing that was tried meets the limits, {limits}. {self._best} is closest."
        return f"Nothing was shown to meet the limits, {limits}. {self._best} seemed to."

    def _about_runner_up(self) -> Iterator[str]:
        verdict, margin = self._decision.verdicts[0], briefly(self.margin)
        if verdict.choice is None or (rival := verdict.rival) is None:
            return
        if rival in verdict.broken:
            yield "The runner-up does not meet the limits."
        elif rival in verdict.serves_fewer:
            yield f"The runner-up serves {verdict.serves_fewer[rival][1].mean:.1%} fewer."
        elif rival in verdict.incomplete:
            yield f"The runner-up has a value in only {verdict.incomplete[rival]:.0%} of its runs."
        elif self.margin.high < 0 and self._search.board.only_reorders(rival, self._best):
            return  # A doubt explains it.
        elif verdict.reason in _TIE_BREAKS:
            why = _TIE_BREAKS[verdict.reason]
            yield f"The goal cannot tell it from the runner-up: its margin is {margin}.{why}"
        elif self.margin.low > 0:
            yield f"It beats the runner-up by {margin}."
        else:
            yield f"It beats the runner-up over all runs. On the fresh ones its margin is {margin}."
