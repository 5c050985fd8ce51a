"""Puts a decision into words that a manager can act on. It decides nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from flowmodel.analysis.advice.decision import Decision, Verdict, is_clear, on_duty
from flowmodel.analysis.advice.goals import SERVICE_LEVEL, WAITING, Limit
from flowmodel.analysis.experiments.questions import Question
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.interval import Interval, percent
from flowmodel.analysis.text import joined
from flowmodel.engine.network import SYSTEM
from flowmodel.views.reports.amounts import (
    MOST_NAMED,
    NAMES,
    PERCENT,
    ShownUnit,
    capital,
    duration,
    unit_of,
)
from flowmodel.views.reports.findings import Finding


def served(decision: Decision) -> str:
    """The service level's name."""
    within = duration(decision.within, decision.first.timescale)
    return f"served within {within}" if decision.within else "served with no wait"


def named(decision: Decision, question: Question) -> tuple[str, str]:
    """A figure or measure in words, and the built-in figure whose unit it has, if any."""
    figure = question.figure
    if figure in decision.first.plan.measures and question.is_measure:
        return figure, ""
    if figure == SERVICE_LEVEL:
        return f"share {served(decision)}", figure
    if figure == WAITING:
        return "waiting per arrival", figure
    if (question.component, figure) == (SYSTEM, "mean_residence"):
        return "mean time in the system", figure
    return NAMES[figure] + f" at “{question.component}”" * (question.component != SYSTEM), figure


def unit_for(decision: Decision, question: Question, *shown: float) -> ShownUnit:
    return unit_of(named(decision, question)[1], decision.first.timescale, shown)


def amount(decision: Decision, question: Question, found: Interval) -> str:
    return unit_for(decision, question, found.mean).amount(found)


def size(difference: Interval, unit: ShownUnit) -> str:
    """Such as "3.0 ± 0.5 min less"."""
    sign, way = (-1, "less") if difference.mean < 0 else (1, "more")
    return f"{unit.of_difference.amount(ShownUnit('', sign).scaled(difference))} {way}"


def period(sample: Sample) -> str:
    """The time that a run's counts and costs are for."""
    length = max(sample.end.mean - sample.longest.start, 0)
    return "about " * (sample.end.sd > 0) + duration(length, sample.timescale)


def advise(decision: Decision) -> dict[str, Finding]:
    """By each demand's leading plan. A lone plan needs none, unless it has limits or was sought."""
    needed = decision.goal.limits or decision.tried
    found = (_Advice(decision, each) for each in decision.verdicts if each.plans[1:] or needed)
    return {each.best: each.finding() for each in found}


def others(decision: Decision) -> list[str]:
    """Why each plan that is ruled out is."""
    return [line for each in decision.verdicts for line in _Advice(decision, each).ruled_out()]


def leading(decision: Decision) -> list[str]:
    """For each demand, the choice or else the plan that comes closest."""
    return [each.plans[0] if each.choice is None else each.choice for each in decision.verdicts]


def cost(decision: Decision, name: str, who: str = "It") -> str:
    """What a plan costs and over what time, with no full stop."""
    found, time = decision.costs[name], period(decision.samples[name])
    return (
        f"{who} costs {ShownUnit().amount(found)} over {time}"
        if found.n
        else f"The figures are for {time}"
    )


class _Advice:
    def __init__(self, decision: Decision, verdict: Verdict) -> None:
        self.decision, self.verdict, self.goal = decision, verdict, decision.goal
        self.words = named(decision, self.goal.question)[0]
        #: The choice, or else the plan that comes closest.
        self.best = verdict.plans[0] if verdict.choice is None else verdict.choice

    def finding(self) -> Finding:
        tone, headline = self._headline()
        if self.verdict.demand:
            headline = f"For {self.verdict.demand}: {headline[0].lower()}{headline[1:]}"
        lines = [*self._why(), *(self._against(self.best, limit) for limit in self.goal.limits)]
        lines += [self._price(), *self.verdict.doubts]
        lines += [self.decision.tried]
        return Finding(tone, headline, list(filter(None, lines)))

    def _plan(self, name: str) -> str:
        label = self.decision.labels[name]
        if self.verdict.demand:
            label = self.decision.choices(name, self.verdict.plans)
        return f"“{label}”" if label == name else label

    def _plans(self, names: Sequence[str]) -> str:
        rest = [f"{len(names) - MOST_NAMED:,} more"] * (len(names) > MOST_NAMED)
        return joined([*(f"“{self.decision.labels[n]}”" for n in names[:MOST_NAMED]), *rest])

    def _headline(self) -> tuple[str, str]:
        verdict, broken = self.verdict, self.verdict.broken.get(self.best)
        if len(verdict.plans) == 1 and not self.decision.tried:
            if broken:
                return "alarm", f"This plan misses {self._limits(broken)}"
            return "calm", "This plan meets its limits"
        if verdict.choice is None and self.goal.limits:
            return "alarm", f"No plan meets {self._limits(self.goal.limits)}"
        if verdict.choice is None:
            return "alarm", f"No plan can be chosen, since none has a {self.words} to compare"
        stays = self.decision.has_today and self.best == self.decision.baseline
        if verdict.reason == "tie":
            return (
                "plain",
                "No plan is clearly the best" + f": keep {self._plan(self.best)}" * stays,
            )
        return "advice", f"{'Keep' if stays else 'Choose'} {self._plan(self.best)}"

    def _why(self) -> Iterator[str]:
        verdict, decision = self.verdict, self.decision
        if len(verdict.plans) == 1:
            return
        if verdict.choice is None:
            yield f"The closest is {self._plan(self.best)}." * bool(self.goal.limits)
            return
        value = amount(decision, self.goal.question, decision.found[self.best])
        kept = ["meet the limits"] * bool(self.goal.limits)
        kept += ["serve as many"] * bool(verdict.serves_fewer)
        among = f" of the plans that {joined(kept)}" * bool(kept)
        is_cost = self.goal.question.figure == "cost"
        if verdict.reason == "goal" and is_cost and self.goal.sign > 0:
            claim = f"It is the cheapest{among}."
        elif verdict.reason == "goal":
            top = "lowest" if self.goal.sign > 0 else "highest"
            claim = f"It has the {top} {self.words}{among}: {value}."
        elif verdict.reason == "only":
            claim = f"Every other plan is ruled out. Its {self.words} is {value}."
        elif verdict.reason == "tie":
            plans = self._plans([self.best, *verdict.ties])
            claim = f"{plans} cannot be told apart by their {self.words}. The first has {value}."
        else:
            edge = "costs less" if decision.costs[self.best].n else "takes fewer on duty"
            edge = "has the shorter wait" if verdict.reason == "waiting" else edge
            claim = (
                f"Its {self.words}, {value}, is much the same as that of "
                f"{self._plans(verdict.ties)}, and it {edge}."
            )
        if verdict.rival is not None and verdict.rival not in verdict.ties and not is_cost:
            claim += f" {self._margin(verdict.rival)}"
        yield claim + self._runner_up()

        yield from self._serving_fewer([verdict.rival] if verdict.rival else [])

    def _runner_up(self) -> str:
        """The next best, where the choice was measured against today's plan instead."""
        verdict, found = self.verdict, self.decision.found
        out = {self.best, *verdict.broken, *verdict.serves_fewer, *verdict.incomplete}
        second = next((name for name in verdict.plans if name not in out), verdict.rival)
        if second is None or second == verdict.rival or verdict.reason != "goal":
            return ""
        value = amount(self.decision, self.goal.question, found[second])
        return f" Next best is {self._plan(second)}: its {self.words} is {value}."

    def _margin(self, rival: str) -> str:
        """By how much, and how sure."""
        found, other = self.decision.found, self._plan(rival)
        gap, base = found[self.best] - found[rival], found[rival].mean
        unit = unit_for(self.decision, self.goal.question, gap.mean)
        if not gap.n:
            return f"{capital(other)} has none to compare."
        if (gap.n > 1 and not is_clear(gap)) or abs(gap.mean) < 1e-9:
            return f"That cannot be told from {other}."
        share = f" ({abs(gap.mean / base):.0%})" if unit != PERCENT and base > 1e-9 else ""
        sure = f", with {percent(gap.confidence)} confidence" if gap.n > 1 else ""
        return f"That is {size(gap, unit)}{share} than with {other}{sure}."

    def _price(self) -> str:
        """In money if there are costs, and otherwise in those on duty."""
        decision, rival = self.decision, self.verdict.rival
        own, sample = cost(decision, self.best), decision.samples[self.best]
        if rival is None or self.verdict.choice is None or self.verdict.reason == "tie":
            return f"{own}."
        if (more := decision.costs[self.best] - decision.costs[rival]).n:
            gap = f"{size(more, ShownUnit())} than" if abs(more.mean) > 1e-9 else "the same as"
            return f"{own}, which is {gap} {self._plan(rival)}."
        ours, theirs = on_duty(sample), on_duty(decision.samples[rival])
        gaps = {
            name: round(ours.get(name, 0.0) - theirs.get(name, 0.0), 1) for name in ours | theirs
        }
        changed = sorted(filter(gaps.__getitem__, gaps), key=lambda name: -abs(gaps[name]))
        parts = [
            f"{abs(gaps[name]):,g} {'more' if gaps[name] > 0 else 'fewer'} "
            f"{'' if gaps[name].is_integer() else 'on average '}in “{name}”"
            for name in changed[:3]
        ]
        parts += [f"changes in {len(changed) - 3:,} other places"] * (len(changed) > 3)
        staff = f"{joined(parts)} than" if parts else "as many servers and staff as"
        return f"It takes {staff} {self._plan(rival)}. {own}."

    def ruled_out(self) -> Iterator[str]:
        verdict = self.verdict
        yield from self._serving_fewer(verdict.plans)
        for name in verdict.plans:
            if name in verdict.incomplete:
                share = f"{verdict.incomplete[name]:.0%}"
                yield f"{capital(self._plan(name))} has a {self.words} in only {share} of its runs."
            if name != self.best:
                yield from (self._against(name, each) for each in verdict.broken.get(name, ()))

    def _serving_fewer(self, names: Sequence[str]) -> Iterator[str]:
        for name in filter(self.verdict.serves_fewer.__contains__, names):
            other, fewer = self.verdict.serves_fewer[name]
            yield (
                f"{capital(self._plan(name))} is ruled out: it serves {PERCENT.amount(fewer)} "
                f"fewer than {self._plan(other)}."
            )

    def _limits(self, limits: Sequence[Limit]) -> str:
        each = [f"{self._bound(x)} on the {named(self.decision, x.question)[0]}" for x in limits]
        return f"the limit{'s' * (len(each) > 1)} of {joined(each)}"

    def _bound(self, limit: Limit) -> str:
        unit = unit_for(self.decision, limit.question, limit.bound)
        bound = unit.after(f"{limit.bound * unit.factor:,.{7 if unit.factor >= 1 else 3}g}")
        return f"at {'least' if limit.at_least else 'most'} {bound}"

    def _against(self, name: str, limit: Limit) -> str:
        found = self.decision.interval(name, limit.question)
        value = amount(self.decision, limit.question, found)
        verb = "misses" if limit in self.verdict.broken.get(name, ()) else "meets"
        who = "It" if name == self.best else capital(self._plan(name))
        words = named(self.decision, limit.question)[0]
        return f"{who} {verb} the limit of {self._bound(limit)}: its {words} is {value}."
