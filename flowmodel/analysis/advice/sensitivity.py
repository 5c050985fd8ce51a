"""What each small change to a model does to its goal, on paired runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from flowmodel.analysis import text
from flowmodel.analysis.advice.decision import Decision, is_clear
from flowmodel.analysis.advice.goals import LEAST_WAITING, Goal, in_words, is_time
from flowmodel.analysis.experiments.questions import Question
from flowmodel.analysis.experiments.scenarios import Scenarios
from flowmodel.analysis.interval import Interval, briefly, percent
from flowmodel.analysis.optimize.scoreboard import GOAL, ROUNDING, SERVED
from flowmodel.analysis.results import Printed, Printout
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import listed
from flowmodel.inputs.on_demand import OnDemand

if TYPE_CHECKING:
    import pandas as pd

ONE_MORE, ONE_SLOT = "one more", "one more slot"
_MOST_PRINTED = 12


class Variation(NamedTuple):
    component: str
    #: Such as "time" or "demand", or ``ONE_MORE`` or ``ONE_SLOT``.
    what: str
    #: The share by which that changes, or 0 for one more.
    by: float = 0

    @property
    def change(self) -> str:
        """Such as "time -10%"."""
        return f"{self.what} {100 * self.by:+.10g}%" if self.by else self.what


@dataclass(frozen=True)
class Effect:
    """Each interval is of the difference from the model as it is."""

    variation: Variation
    #: The change in plain words.
    label: str
    difference: Interval
    #: As a share of those served today.
    served: Interval
    cost: Interval
    #: Whether it gains by serving clearly fewer of the same demand, which is no help.
    sheds: bool

    @property
    def component(self) -> str:
        return self.variation.component

    @property
    def change(self) -> str:
        return self.variation.change


class Effects(Printed):
    """``study`` has the model as it is, and then the scenarios that ``variations`` describes."""

    def __init__(
        self,
        study: Scenarios[Any],
        variations: Mapping[str, Variation],
        left_out: Sequence[str],
        goal: Any,
        within: Any,
    ) -> None:
        today, *others = study
        more = [name for name in others if not variations[name].by]
        each = Decision(study, goal, within)
        loop = each.first.network.circling
        if goal is None and loop and not each.first.means[SYSTEM].left:
            # Nobody leaves, and a slower loop would have less waiting.
            each = Decision(study, Goal(Question(loop[0].name, "throughput"), -1), within)
        elif goal is None and _limits_output(each, [today, *more]):
            each = Decision(study, Goal(Question(SYSTEM, "throughput"), -1), within)
        #: That of the model as it is.
        self.decision = Decision(study[today], each.goal, within)
        self._title, self._sign, self._left_out = study.title, each.goal.sign, left_out
        rows = [_effect(each, name, variations[name]) for name in others]
        #: The greatest help first.
        self.rows = sorted(rows, key=lambda row: (row.sheds, not row.difference.n, self._harm(row)))
        self._more = [row for row in self.rows if not (row.variation.by or row.sheds)]
        helps = any(self._harm(row) < 0 and _is_real(row.difference) for row in self._more)
        #: The effect of the one more that helps most, if any clearly does.
        self.top = self._more[0] if helps else None
        self.best = self.top.component if self.top else None

    def _harm(self, row: Effect) -> float:
        return self._sign * row.difference.mean if row.difference.n else 0

    @property
    def figure(self) -> str:
        """The goal's figure in words."""
        question = self.decision.goal.question
        return "waiting for each who came" if question == LEAST_WAITING else in_words(question)

    @property
    def headline(self) -> str:
        if (row := self.top) is None:
            return f"One more of any server or place does not clearly improve the {self.figure}."
        today = self.decision.found[self.decision.baseline]
        unit = self.decision.first.time_unit if is_time(self.decision.goal.question) else None
        by, start = f"{briefly(row.difference, True)} {unit or ''}".strip(), text.number(today.mean)
        return f"{row.label} helps most: it changes the {self.figure} by {by}, from {start}."

    @property
    def remarks(self) -> Iterator[str]:
        if self.decision.first.n == 1:
            yield "Each change was run only once, so any difference may be chance."
        for row in self._more[1:2] if self.best else ():
            if not _is_real(row.difference - self._more[0].difference):
                yield f"These runs cannot tell it from the next best. That is: {row.label}."
        for row in (row for row in self.rows if row.sheds):
            yield f"{row.label} gains only by serving {-row.served.mean:.0%} fewer."
        if self._left_out:
            yield f"Left out, since the model cannot run with them: {listed(self._left_out)}."

    def table(self) -> pd.DataFrame:
        """A row for each change, the greatest help first.

        Returns:
            The ``component`` and its ``change``; the ``difference`` that it makes to the goal's
            figure, with its interval from ``low`` to ``high``; the share more that it has
            ``served``; and, if the model has costs, what it adds to the ``cost``.
        """
        import pandas as pd

        columns = ["component", "change", "difference", "low", "high", "served", "cost"]
        rows = [
            [r.component, r.change, gap.mean, gap.low, gap.high, r.served.mean, r.cost.mean]
            for r, gap in ((row, row.difference) for row in self.rows)
        ]
        priced = any(row.cost.n for row in self.rows)
        return pd.DataFrame(rows, columns=columns)[columns if priced else columns[:-1]]

    def printout(self) -> Printout:
        shown = self.rows[:_MOST_PRINTED]
        rows = [["", "change", "difference", "served"]]
        rows += [
            [r.component, r.change, briefly(r.difference, True), f"{r.served.mean:+z.1%}"]
            for r in shown
        ]
        more = [f"table() has all {len(self.rows):,} changes."] * (shown != self.rows)
        return Printout(self.headline, rows, [*self.remarks, *more, f"{self._title}."])


def _limits_output(decision: Decision, plans: list[str]) -> bool:
    """Whether waiting would mislead, since what more capacity changes is how many are served."""
    patterns = (
        getattr(node, "pattern", None) for node in decision.first.network.components.values()
    )
    if {isinstance(each, OnDemand) for each in patterns if each is not None} == {True}:
        return True
    board = decision.scoreboard(plans)
    least = board.mean(board.ranked()[0])[GOAL] * (1 + ROUNDING)
    return any(board.shortfall(plan) and board.mean(plan)[GOAL] <= least for plan in plans)


def _effect(decision: Decision, name: str, variation: Variation) -> Effect:
    today = decision.baseline
    board = decision.scoreboard([today, name])
    served = board.gaps(name, today, SERVED) / (board.mean(today)[SERVED] or 1)
    component, what, by = variation
    label = f"{percent(abs(by))} {'more' if by > 0 else 'less'} {what} at “{component}”"
    if not by:
        item = decision.first.network[component]
        unit = "server at" if hasattr(item, "servers") else "place at"
        unit = "of" if component in decision.first.network.pools else unit
        label = f"One more {'slot each time at' if what == ONE_SLOT else unit} “{component}”"
    return Effect(
        variation,
        label,
        decision.found[name] - decision.found[today],
        Interval(served, decision.first.confidence),
        decision.costs[name] - decision.costs[today],
        what != "demand"
        and board.shortfall(name) is not None
        and board.gaps(name, today).mean() < 0,
    )


def _is_real(difference: Interval) -> bool:
    return is_clear(difference) if difference.n > 1 else abs(difference.mean) > ROUNDING
