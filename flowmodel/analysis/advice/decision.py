"""What the chooser makes of some runs, for a page or a printout to show."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import permutations
from operator import add
from typing import Any

import numpy as np

from flowmodel.analysis.advice import goals
from flowmodel.analysis.advice.goals import SERVICE_LEVEL, Goal, Limit
from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.experiments.questions import Question, check_recorded
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.experiments.scenarios import Scenarios
from flowmodel.analysis.figures import NAN, mean
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.interval import Interval, plus_minus
from flowmodel.analysis.optimize.scoreboard import (
    ABOUT,
    COMPLETE,
    ROOMS,
    ROUNDING,
    SERVED,
    Choice,
    Reason,
    Scoreboard,
)
from flowmodel.analysis.results import Results
from flowmodel.analysis.text import joined
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.on_demand import OnDemand

_MORE_IS_BETTER = (
    *(SERVICE_LEVEL, "entered", "left", "throughput", "utilization", "fill_rate"),
    *("oee", "on_time"),
)
_ROUND_SECONDS = (
    *(1, 2, 5, 10, 20, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(3600 * hours for hours in (1, 2, 4, 8, 12, 24, 48)),
    *(86_400 * days for days in (3, 7, 14, 28, 56, 91, 182, 364)),
)
_AIMS = ("minimize", "maximize", "at_least", "at_most")


@dataclass(frozen=True)
class Searched:
    """What a search knows beyond its fresh runs. Its finalists are those with fresh runs."""

    board: Scoreboard[str]
    #: Each plan that was tried, in plain words.
    labels: Mapping[str, str]
    #: A sentence on how much was tried.
    tried: str
    #: The plans that more runs might still have made the best.
    open: Sequence[str]


@dataclass(frozen=True)
class Verdict:
    """The best of the plans that face one demand."""

    #: In words, or empty if all plans face the same.
    demand: str
    #: The best first, and those that are ruled out last.
    plans: list[str]
    #: None if no plan meets the limits.
    choice: str | None
    #: What decided. With "tie" there is no winner, and with "only" no other plan is allowed.
    reason: Reason
    #: The plans that the goal cannot tell from the choice.
    ties: list[str]
    #: The plan to measure the choice against: today's, or else the next best.
    rival: str | None
    broken: dict[str, list[Limit]]
    #: The plans that serve too few: than which, and by what share.
    serves_fewer: dict[str, tuple[str, Interval]]
    #: The plans that too often have no value, and the share of their runs that have one.
    incomplete: dict[str, float]
    #: Sentences on why the choice may be wrong.
    doubts: list[str]


class Decision:
    """``goal`` and ``within`` are as in ``report``."""

    def __init__(
        self,
        subject: Results,
        goal: Any = None,
        within: values.Length | None = None,
        search: Searched | None = None,
    ) -> None:
        self.subject, self.samples, self._search = subject, subject.scenarios, search
        self.baseline, self.first = next(iter(self.samples.items()))
        #: Whether the user gave a goal, or the time of the service level.
        self.has_goal, self.has_within = goal is not None, within is not None
        networks = [sample.network for sample in self.samples.values()]
        self.goal = checked_goal(goal, within, networks, self.first.plan)
        time = self.first.timescale.duration("within", within)
        self.within = self._usual_wait() if time is None else float(time)
        for question in self.goal.questions if not isinstance(goal, Goal) else ():
            if not any(self.interval(name, question).n for name in self.samples):
                fix = "Give a Process or Pool its cost=." * (question.figure == "cost")
                raise ModelError(
                    f"goal: no run has a value for {question}. {fix or 'Choose another.'}"
                )
        self.found = {name: self.interval(name, self.goal.question) for name in self.samples}
        cost = goals.cost_question(self.first.plan)
        self.costs = {name: self.interval(name, cost) for name in self.samples}
        worded = (
            search.labels if search else subject.labels if isinstance(subject, Scenarios) else {}
        )
        #: Each plan in plain words.
        self.labels = {name: name for name in self.samples} | dict(worded)
        #: Whether the baseline is what is done today, which a grid's first point is not.
        self.has_today = self.baseline not in worded
        #: A sentence on how much a search tried.
        self.tried = search.tried if search else ""

    def interval(self, scenario: str, question: Question) -> Interval:
        sample = self.samples[scenario]
        if question.figure == SERVICE_LEVEL and SERVICE_LEVEL not in sample.plan.measures:
            return self.service_level(scenario)
        answers = [goals.answer(question, run) for run in sample.summaries]
        return Interval(answers, sample.confidence)

    def service_level(self, scenario: str) -> Interval:
        # A run has every entity's wait, where its summary may keep only a sample of them.
        if isinstance(self.subject, SimulatedFlow):
            return Interval([self.subject.service_level(self.within)], NAN)
        level: Interval = self.samples[scenario].service_level(self.within)
        return level

    @cached_property
    def is_level_known(self) -> bool:
        """Whether enough are decided. Against a time longer than the run, nobody could miss."""
        for sample in self.samples.values():
            window = sample.edges(sample.period(None))[[0, -1]]
            runs = sample.tallies(self.within, SYSTEM, "wait", None, window)[None]
            if (whole := reduce(add, runs)).came[0] and np.isnan(whole.level[0]):
                return False
        return True

    def scoreboard(self, plans: Sequence[str]) -> Scoreboard[str]:
        """Of these plans' runs. Money is their expense only if all of them have a cost."""
        priced, rows = all(self.costs[name].n for name in plans), {}
        for name in plans:
            answers = np.array([self.interval(name, each).values for each in self.goal.questions])
            costs = self.costs[name].values * (1 if priced else NAN)
            runs = zip(answers.T, self.samples[name].summaries, costs, strict=True)
            rows[name] = np.array([self.goal.score(*run) for run in runs])
        return Scoreboard(rows, self.goal.leeway)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """One for each demand, since to advise less demand is no advice."""
        if self._search:
            return [self._verdict("", self._search.board, list(self._search.board.fresh))]
        groups: dict[str, list[str]] = {}
        for name, sample in self.samples.items():
            alike = (first for first in groups if _same_demand(sample, self.samples[first]))
            groups.setdefault(next(alike, name), []).append(name)
        whole = {round(_came(self.samples[first]).mean) for first in groups}
        found, digits = [], 0 if len(whole) == len(groups) else 2
        for first, plans in groups.items():
            demand = f"about {_came(self.samples[first]).mean:,.{digits}f} arrivals"
            found.append(self._verdict(demand * (len(groups) > 1), self.scoreboard(plans), plans))
        return found

    def choices(self, name: str, plans: Sequence[str]) -> str:
        """A plan's label, without the settings that all of these share, such as their demand."""
        words = self.subject.words if isinstance(self.subject, Scenarios) else {}
        own = [w for w in words.get(name, ()) if not all(w in words[each] for each in plans)]
        return joined(own) or self.labels[name]

    def _verdict(self, demand: str, board: Scoreboard[str], plans: list[str]) -> Verdict:
        known = self.has_today and (self._search is not None or self.baseline in plans)
        today = self.baseline if known else None
        choice = self._choose(board, plans, today)
        broken, fewer, incomplete = {}, {}, {}
        for name in plans:
            rooms = zip(self.goal.limits, board.mean(name)[ROOMS:], strict=True)
            if limits := [limit for limit, room in rooms if not room >= -ROUNDING]:
                broken[name] = limits
            elif (short := board.shortfall(name)) and short.column == COMPLETE:
                incomplete[name] = float(board.mean(name)[COMPLETE])
            elif short:
                shares = board.gaps(short.other, name, SERVED) / board.mean(short.other)[SERVED]
                fewer[name] = short.other, Interval(shares, self.first.confidence)
        others = (name for name in [today, *choice.ranked] if name not in (None, choice.best))
        verdict = Verdict(
            *(demand, choice.ranked, choice.best, choice.reason, choice.ties, next(others, None)),
            *(broken, fewer, incomplete, []),
        )
        return replace(verdict, doubts=list(self._doubts(verdict, board)))

    def _choose(self, board: Scoreboard[str], plans: list[str], today: str | None) -> Choice[str]:
        goal, confidence = self.goal, self.first.confidence if self.first.n > 1 else 0.95
        priced = not goal.question.is_measure or goal.question.figure == SERVICE_LEVEL
        return board.choose(plans, confidence, goal.slack, today, priced)

    def _doubts(self, verdict: Verdict, board: Scoreboard[str]) -> Iterator[str]:
        best, search = verdict.choice, self._search
        if best is None:
            return
        if self.first.n == 1 and verdict.plans[1:]:
            yield "Each plan was run only once, so any difference may be chance."
        means = self.goal.answers(board.mean(best))[1:]
        for limit, overall in zip(self.goal.limits, means, strict=True):
            found = self.interval(best, limit.question)
            if min(map(limit.room, (found.low, found.high))) < 0:
                unit = f" {self.first.time_unit or ''}".rstrip() * goals.is_time(limit.question)
                runs = (
                    f" on the fresh runs ({overall:.3g} over all {board.count(best):,} of its runs)"
                )
                yield (
                    f"It is close to a limit: its {goals.in_words(limit.question)} is "
                    f"{plus_minus(found)}{unit}{runs * bool(search)}, and must be {limit.words}."
                )
        for one, other in permutations([best, *verdict.ties[:1]], 2):
            gap = Interval(board.gaps(other, one), self.first.confidence)
            if board.only_reorders(one, other) and not gap.low <= 0:
                yield (
                    f"“{self.labels[one]}” looks better than “{self.labels[other]}” only through "
                    "who is left unfinished. The time spent by all, finished or not, is the same."
                )
        if (share := board.mean(best)[COMPLETE]) < 1:
            yield f"Its figures are from the {share:.0%} of its runs that have a value."
        if self.goal.question.is_measure and not self.goal.limits:
            most = max(verdict.plans, key=lambda name: board.mean(name)[SERVED])
            gap = Interval(board.gaps(most, best, SERVED), self.first.confidence)
            if gap.low > ABOUT * (served := board.mean(most)[SERVED]):
                yield (
                    f"It serves {gap.mean / served:.0%} fewer than “{self.labels[most]}”. That "
                    f"counts only as far as the measure “{self.goal.question}” counts it."
                )
        if search is None:
            return
        first = next(iter(board.fresh))
        if first != best and first not in verdict.ties:
            yield f"The search had “{self.labels[first]}” ahead, and the fresh runs overturned it."
        if rivals := [name for name in search.open if name not in board.fresh]:
            more = f" and {len(rivals) - 1:,} more" if rivals[1:] else ""
            yield f"The search ended before it could rule out “{self.labels[rivals[0]]}”{more}."
        if self.has_today:
            both, today = [self.baseline, best], self.baseline
            kept = self._choose(self.scoreboard(both), both, today)
            if kept.best == today:
                yield "On the fresh runs it is no better than what is done today."

    def _usual_wait(self) -> float:
        """The round time at or above the middle scenario's mean wait."""
        waits = sorted(w for s in self.samples.values() if (w := s.means[SYSTEM].mean_wait) > 1e-9)
        if not waits:
            return 0
        wait = waits[(len(waits) - 1) // 2]
        with suppress(ModelError):
            unit = self.first.timescale.seconds
            if 1 <= wait * unit <= _ROUND_SECONDS[-1]:
                return next(time for time in _ROUND_SECONDS if time >= wait * unit) / unit
        power = 10.0 ** math.floor(math.log10(wait))
        return next(step * power for step in (1, 2, 5, 10) if step * power >= wait)


def checked_goal(goal: Any, within: Any, networks: Sequence[Network], plan: Plan) -> Goal:
    """From the arguments of ``report``. A component may be in only some of the networks."""
    if within is not None:
        check_recorded(plan)
        values.not_negative("within", networks[0].timescale.duration("within", within))
    if isinstance(goal, Goal):
        return goal
    if not isinstance(goal, Mapping):
        figure = goal[-1] if isinstance(goal, tuple | list) and goal else goal
        goal = {"maximize" if figure in _MORE_IS_BETTER else "minimize": goal}
    for aim in goal:
        values.one_of("goal: each key", aim, *_AIMS)
    least, most, lower, upper = map(goal.get, _AIMS)
    # The service level is named as a measure is.
    named, errors = replace(plan, measures={SERVICE_LEVEL: float, **plan.measures}), []
    for network in networks:
        try:
            found = Goal.checked(least, most, lower, upper, network, named)
        except ModelError as error:
            errors.append(error)
            continue
        asked = {question.figure for question in found.questions} - set(plan.measures)
        if SERVICE_LEVEL in asked and within is None:
            raise ModelError("goal: a service level needs its time. Give within= too.")
        return found
    raise ModelError(f"goal: {errors[0]}")


def is_clear(difference: Interval) -> bool:
    """Whether the interval excludes 0, by more than rounding."""
    return difference.low > 1e-9 or difference.high < -1e-9


def on_duty(sample: Sample) -> dict[str, float]:
    """The mean number on duty, wherever there are any."""
    window = mean(run.end - run.start for run in sample.summaries)
    return {name: f.on_duty / window for name, f in sample.means.items() if f.on_duty > 0}


def _same_demand(ours: Sample, theirs: Sample) -> bool:
    """Another timetable for as many arrivals is a plan, and so is making more on demand."""
    if _demand(ours) == _demand(theirs):
        return True
    came = _came(theirs)
    gap = _came(ours) - came
    # A few runs seldom make even a large difference clear.
    likely = is_clear(gap) or gap.n < 2 or abs(gap.mean) > 3 * math.sqrt(2 * came.mean / gap.n)
    return not (likely and abs(gap.mean) > ABOUT * came.mean)


def _came(sample: Sample) -> Interval:
    came = sample.interval(SYSTEM, "entered").values + _present(sample)
    return Interval(came, sample.confidence)


def _present(sample: Sample) -> int:
    return sum(present.count for present in sample.network.initial.values())


def _demand(sample: Sample) -> list[Any]:
    """Who is there at the start, and each source that does not make entities as wanted."""
    return [_present(sample)] + [
        [getattr(node, name) for name in ("pattern", "until", "group")]
        for node in sample.network.components.values()
        if node.role == "source" and not isinstance(getattr(node, "pattern", None), OnDemand | None)
    ]
