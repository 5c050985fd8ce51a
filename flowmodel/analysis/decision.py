"""Which scenario is best for a goal, and which cannot be told from it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flowmodel.analysis.figures import FIGURE_NAMES, NAN, mean, ratio
from flowmodel.analysis.goals import Goal, Limit
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.plan import Plan
from flowmodel.analysis.questions import Question, check_recorded
from flowmodel.analysis.results import Results
from flowmodel.analysis.sample import Sample
from flowmodel.analysis.simulated import SimulatedFlow
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.inputs import values

SERVICE_LEVEL = "service_level"
_MORE_IS_BETTER = (SERVICE_LEVEL, "entered", "left", "throughput", "utilization", "fill_rate")
_AIMS = ("minimize", "maximize", "at_least", "at_most")
#: Shares of those who came. Chance, or the moment at which a run ends, may explain a lesser one.
_FEW, _MANY = 0.001, 0.05


class Decision:
    """``goal`` and ``within`` are as in ``report``."""

    def __init__(self, subject: Results, goal: Any = None, within: float | None = None) -> None:
        self.subject, self.samples = subject, subject.scenarios
        self.baseline, self.first = next(iter(self.samples.items()))
        #: Whether the user gave a goal, or the time of the service level.
        self.has_goal, self.has_within = goal is not None, within is not None
        if within is not None:
            check_recorded(self.first.plan)
        self.within = (
            self._usual_wait() if within is None else values.not_negative("within", within)
        )
        self.goal = goal if isinstance(goal, Goal) else self._checked(goal)
        self.found = {name: self.interval(name, self.goal.question) for name in self.samples}
        self.costs = {name: self._cost(name) for name in self.samples}
        #: For each scenario, the limits that its means break.
        self.broken = {name: self._broken(name) for name in self.samples}
        allowed = [name for name in self.samples if self.found[name].n and not self.broken[name]]
        allowed.sort(key=self.score)
        shedding = self._shedding(allowed)
        fair = [name for name in allowed if name not in shedding]
        rivals = [name for name in allowed if not self._is_worse(name, fair[0])]
        #: Those that could win only by serving fewer: than which, and by what share.
        self.shedding = {name: shedding[name] for name in rivals if name in shedding}
        #: The others that meet the limits, best first.
        self.ranked = [name for name in allowed if name not in self.shedding]
        #: The best, and those that cannot be told from it. The cheapest is first.
        self.leaders = sorted((name for name in rivals if name in fair), key=self._expense)

    def interval(self, scenario: str, question: Question) -> Interval:
        sample = self.samples[scenario]
        if question.figure == SERVICE_LEVEL and SERVICE_LEVEL not in sample.plan.measures:
            return self.service_level(scenario)
        known = question.component in sample.names
        answers = [question.answer(run) if known else NAN for run in sample.summaries]
        return Interval(answers, sample.confidence)

    def service_level(self, scenario: str) -> Interval:
        # A run has every entity's wait, where its summary may keep only a sample of them.
        if isinstance(self.subject, SimulatedFlow):
            return Interval([self.subject.service_level(self.within)], NAN)
        level: Interval = self.samples[scenario].service_level(self.within)
        return level

    def score(self, scenario: str) -> float:
        """Less is better."""
        return self.goal.sign * self.found[scenario].mean

    def _usual_wait(self) -> float:
        """The round time at or above the middle scenario's mean wait."""
        waits = sorted(w for s in self.samples.values() if (w := s.means[SYSTEM].mean_wait) > 1e-9)
        if not waits:
            return 0
        wait = waits[(len(waits) - 1) // 2]
        power = 10.0 ** math.floor(math.log10(wait))
        return next(step * power for step in (1, 2, 5, 10) if step * power >= wait)

    def _checked(self, goal: Any) -> Goal:
        plan = self.first.plan
        if not isinstance(goal, Mapping):
            key = _key("mean_wait" if goal is None else goal, plan)
            figure = key[-1] if isinstance(key, tuple | list) and key else key
            goal = {"maximize" if figure in _MORE_IS_BETTER else "minimize": key}
        for aim in goal:
            values.one_of("goal: each key", aim, *_AIMS)
        least, most, lower, upper = (_key(goal.get(aim), plan) for aim in _AIMS)
        # The service level is named as a measure is, and a component may be in only some scenarios.
        named = replace(plan, measures={SERVICE_LEVEL: float, **plan.measures})
        errors = []
        for sample in self.samples.values():
            try:
                return self._answerable(
                    Goal.checked(least, most, lower, upper, sample.network, named)
                )
            except ModelError as error:
                errors.append(error)
        raise ModelError(f"goal: {errors[0]}")

    def _answerable(self, goal: Goal) -> Goal:
        for question in goal.questions if self.has_goal else ():
            ours = question.figure == SERVICE_LEVEL not in self.first.plan.measures
            if ours and not self.has_within:
                raise ModelError("a service level needs its time. Give within= too.")
            if not any(self.interval(name, question).n for name in self.samples):
                fix = "Give a Process or Pool its cost=." * (question.figure == "cost")
                raise ModelError(f"no run has a value for {question}. {fix or 'Choose another.'}")
        return goal

    def _broken(self, scenario: str) -> list[Limit]:
        means = ((each, self.interval(scenario, each.question).mean) for each in self.goal.limits)
        return [limit for limit, value in means if not limit.room(value) >= 0]

    def _shedding(self, names: list[str]) -> dict[str, tuple[str, Interval]]:
        # A cost or a measure may well trade losses for money, above all within stated limits.
        weighs = self.goal.question.is_measure or self.goal.question.figure == "cost"
        if not names or (weighs and self.goal.limits):
            return {}
        found = {}
        for share, leeway in ((_unserved, _MANY), (_lost, _MANY if weighs else _FEW)):
            shares = {name: share(self.samples[name]) for name in names if name not in found}
            fewest = min(shares, key=lambda name: shares[name].mean)
            for name, own in shares.items():
                more = own - shares[fewest]
                if more.mean > leeway and (more.n == 1 or more.mean > _MANY or is_clear(more)):
                    found[name] = fewest, more
        return found

    def _is_worse(self, scenario: str, other: str) -> bool:
        gap = self.found[scenario] - self.found[other]
        return self.score(scenario) > self.score(other) + 1e-9 and (gap.n < 2 or is_clear(gap))

    def _cost(self, scenario: str) -> Interval:
        return self.interval(scenario, Question(SYSTEM, "cost", "cost" in self.first.plan.measures))

    def _expense(self, scenario: str) -> tuple[float, bool]:
        """Beside the first scenario, which stays unless another is clearly cheaper."""
        more = self.costs[scenario] - self.costs[self.baseline]
        if more.n:
            return more.mean * (more.n == 1 or is_clear(more)), scenario != self.baseline
        staff = sum(on_duty(self.samples[scenario]).values()) - sum(on_duty(self.first).values())
        return round(staff, 1), scenario != self.baseline


def _key(key: Any, plan: Plan) -> Any:
    """A figure's name alone is the system's."""
    if isinstance(key, Mapping):
        return {_key(each, plan): bound for each, bound in key.items()}
    alone = isinstance(key, str) and key in FIGURE_NAMES and key not in plan.measures
    return (SYSTEM, key) if alone else key


def is_clear(difference: Interval) -> bool:
    """Whether the interval excludes 0, by more than rounding."""
    return difference.low > 1e-9 or difference.high < -1e-9


def on_duty(sample: Sample) -> dict[str, float]:
    """The mean number on duty, wherever there are any."""
    window = mean(run.end - run.start for run in sample.summaries)
    return {name: f.on_duty / window for name, f in sample.means.items() if f.on_duty > 0}


def _lost(sample: Sample) -> Interval:
    """The share that were lost or gave up, of those whose stay is over."""
    ends = ((run.figures(SYSTEM), run.gave_up) for run in sample.summaries)
    return _shares([ratio(f.lost + n, f.lost + f.left) for f, n in ends], sample)


def _unserved(sample: Sample) -> Interval:
    """The share that did not finish, for any reason."""
    ends = ((run.figures(SYSTEM), run.gave_up) for run in sample.summaries)
    return _shares(
        [ratio(f.lost + n + f.inside, f.lost + f.left + f.inside) for f, n in ends], sample
    )


def _shares(shares: list[float], sample: Sample) -> Interval:
    return Interval([0 if math.isnan(share) else share for share in shares], sample.confidence)
