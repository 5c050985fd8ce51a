"""Puts a decision into one sentence that a manager can act on, and the reasons after it."""

from __future__ import annotations

from collections.abc import Iterator

from flowmodel.analysis.decision import SERVICE_LEVEL, Decision, is_clear, on_duty
from flowmodel.analysis.goals import Limit
from flowmodel.analysis.interval import Interval, percent
from flowmodel.analysis.questions import Question
from flowmodel.engine.network import SYSTEM
from flowmodel.views.reports import amounts
from flowmodel.views.reports.amounts import MOST_NAMED, amount, joined, quoted, scaled
from flowmodel.views.reports.findings import Finding

_WORDS = {
    "entered": "number that came",
    "left": "number that left",
    "lost": "number lost",
    "consumed": "number consumed",
    "inside": "number unfinished",
    "reneged": "number that gave up",
    "balked": "number that balked",
    "mean_residence": "mean time spent",
    "max_residence": "longest time spent",
    "mean_count": "mean number present",
    "max_count": "peak number present",
    "on_duty": "time on duty",
    "failures": "number of breakdowns",
    "orders": "number of orders",
    "distance": "distance covered",
    **{state: f"{state} time" for state in ("blocked", "reserved", "down", "setup", "idle")},
}


def served(decision: Decision) -> str:
    """The service level's name."""
    within = amounts.with_unit(
        f"{decision.within:,.4g}", amounts.time_unit(decision.first.timescale)
    )
    return f"served within {within}" if decision.within else "served with no wait"


def named(decision: Decision, question: Question) -> tuple[str, str]:
    """A figure or measure in words, and its unit."""
    if question.figure in decision.first.plan.measures and question.is_measure:
        return question.figure, ""
    if question.figure == SERVICE_LEVEL:
        return f"share {served(decision)}", "%"
    if (question.component, question.figure) == (SYSTEM, "mean_residence"):
        return "mean time in the system", amounts.time_unit(decision.first.timescale)
    words = _WORDS.get(question.figure, question.figure.replace("_", " "))
    place = f" at “{question.component}”" * (question.component != SYSTEM)
    return words + place, amounts.unit_of(question.figure, decision.first.timescale)


def advise(decision: Decision) -> Finding | None:
    """A lone model needs advice only if it has limits to meet."""
    if len(decision.samples) > 1:
        tone = "alarm" if not decision.leaders else "advice"
        return Finding(tone, _sentence(decision), list(_reasons(decision)))
    if not decision.goal.limits:
        return None
    broken = decision.broken[decision.baseline]
    lines = [_against(decision, decision.baseline, limit) for limit in decision.goal.limits]
    headline = f"This plan misses {_limits(decision, broken)}" if broken else ""
    return Finding("alarm" if broken else "calm", headline or "This plan meets its limits", lines)


def _sentence(decision: Decision) -> str:
    goal, leaders, baseline = decision.goal, decision.leaders, decision.baseline
    words, unit = named(decision, goal.question)
    if not leaders and goal.limits:
        return f"No plan meets {_limits(decision, list(goal.limits))}."
    if not leaders:
        return f"No plan can be chosen, since none has a {words} to compare."
    best = leaders[0]
    # The first of a sweep's or a search's choices is not what is done today.
    verb = "Keep" if best == baseline and "=" not in best else "Choose"
    top = f"the {'lowest' if goal.sign > 0 else 'highest'} {words}"
    value = amount(decision.found[best], unit)
    among = " of the plans that meet the limits" * any(decision.broken.values())
    if decision.shedding:
        among = " of the plans that serve as many" + " and meet the limits" * bool(among)
    others = [baseline, *decision.ranked, *decision.samples]
    rival = next(name for name in others if name != best)
    if rival in leaders:
        claim = f"no plan{among} clearly beats its {words} of {value}"
    elif decision.shedding and len(decision.ranked) == 1:
        or_misses = " or misses a limit" * any(decision.broken.values())
        claim = f"every other plan serves fewer{or_misses}; its {words} is {value}"
    elif len(leaders) > 1:
        claim = f"it is one of {len(leaders):,} that tie for {top}{among} ({value})"
    else:
        claim = f"it has {top}{among} ({value})"
    claim += f", {_margin(decision, best, rival)}"
    return f"{verb} “{best}”: {claim}, and {_price(decision, best, rival)}."


def _margin(decision: Decision, best: str, rival: str) -> str:
    """By how much, and how sure."""
    gap, base = decision.found[best] - decision.found[rival], decision.found[rival].mean
    unit = named(decision, decision.goal.question)[1]
    if not gap.n:
        return f"where “{rival}” has none to compare"
    if not gap.values.any():
        return f"the same as “{rival}”"
    if gap.n > 1 and not is_clear(gap):
        size = amount(gap, "points" if unit == "%" else unit, signed=True)
        return f"which cannot be told from that of “{rival}” ({size})"
    size, way = _size(gap, "points" if unit == "%" else unit)
    share = f" ({abs(gap.mean / base):.0%})" if unit != "%" and base > 1e-9 else ""
    sure = f"with {percent(gap.confidence)} confidence" if gap.n > 1 else ""
    return f"{size}{share} {way} than “{rival}” {sure or 'in one run, which may be chance'}"


def _size(gap: Interval, unit: str = "") -> tuple[str, str]:
    return amount(scaled(gap, -1 if gap.mean < 0 else 1), unit), "less" if gap.mean < 0 else "more"


def _price(decision: Decision, best: str, rival: str) -> str:
    """In money if there are costs, and otherwise in those on duty."""
    more = decision.costs[best] - decision.costs[rival]
    if more.n and decision.goal.question.figure != "cost":
        return "costs {} {}".format(*_size(more)) if abs(more.mean) > 1e-9 else "costs the same"
    ours, theirs = (on_duty(decision.samples[name]) for name in (best, rival))
    gaps = {name: round(ours.get(name, 0) - theirs.get(name, 0), 1) for name in ours | theirs}
    changed = sorted(filter(gaps.__getitem__, gaps), key=lambda name: -abs(gaps[name]))
    ways = decision.samples[best].network.ways | decision.samples[rival].network.ways
    parts = [
        f"{abs(gaps[name]):,g} {'more' if gaps[name] > 0 else 'fewer'} "
        f"{'at a time on' if name in ways else 'on duty at'} “{name}”"
        for name in changed[:3]
    ]
    parts += [f"changes in {len(changed) - 3:,} other places"] * (len(changed) > 3)
    return f"takes {joined(parts)}" if parts else "takes as many servers and staff"


def _reasons(decision: Decision) -> Iterator[str]:
    words, unit = named(decision, decision.goal.question)
    for best in decision.leaders[:1]:
        if ties := decision.leaders[1:]:
            basis = "cost" if decision.costs[best].n else "the number on duty"
            yield (
                f"{quoted(ties)} cannot be told from “{best}” by the {words}, so {basis} decides. "
                + "More replications may tell them apart."
                * any((decision.found[name] - decision.found[best]).values.any() for name in ties)
            ).strip()
        behind = [name for name in decision.ranked if name not in decision.leaders]
        if behind and behind[0] != decision.baseline and (ties or best != decision.baseline):
            value, margin = (
                amount(decision.found[behind[0]], unit),
                _margin(decision, behind[0], best),
            )
            price = _price(decision, behind[0], best)
            yield f"Next best is “{behind[0]}”: its {words} is {value}, {margin}, and it {price}."
        yield from (_against(decision, best, limit) for limit in decision.goal.limits)
    lines = [
        f"“{name}” is ruled out, as no plan may win by serving fewer: its {words} is "
        f"{amount(decision.found[name], unit)}, but the share that it leaves unserved is "
        f"{amount(more, 'points')} above that of “{other}”."
        for name, (other, more) in decision.shedding.items()
    ]
    misses = [(name, limit) for name, limits in decision.broken.items() for limit in limits[:1]]
    misses.sort(key=lambda m: -m[1].room(decision.interval(m[0], m[1].question).mean))
    lines += [_against(decision, *miss) for miss in misses]
    yield from lines[:MOST_NAMED]
    if len(lines) > MOST_NAMED:
        yield f"Other plans that are ruled out: {len(lines) - MOST_NAMED:,}."


def _limits(decision: Decision, limits: list[Limit]) -> str:
    each = [f"{_bound(decision, x)} on the {named(decision, x.question)[0]}" for x in limits]
    return f"the limit{'s' * (len(each) > 1)} of {joined(each)}"


def _bound(decision: Decision, limit: Limit) -> str:
    unit = named(decision, limit.question)[1]
    bound = amounts.with_unit(f"{limit.bound * (100 if unit == '%' else 1):,.10g}", unit)
    return f"at {'least' if limit.at_least else 'most'} {bound}"


def _against(decision: Decision, scenario: str, limit: Limit) -> str:
    found, (words, unit) = (
        decision.interval(scenario, limit.question),
        named(decision, limit.question),
    )
    verb = "misses" if limit in decision.broken[scenario] else "meets"
    doubt = ", too close to be sure" * (limit.bound in found and found.half_width > 0)
    return (
        f"{quoted([scenario]) if scenario else 'It'} {verb} the limit of "
        f"{_bound(decision, limit)}: its {words} is {amount(found, unit)}{doubt}."
    )
