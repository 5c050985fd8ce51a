"""Distributions for a log's durations."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from scipy import stats

from flowmodel.analysis.drafting import code
from flowmodel.analysis.drafting.code import Part
from flowmodel.analysis.drafting.kinds import FEWEST, KindSplit, groups, most_telling
from flowmodel.analysis.fitting import observations
from flowmodel.analysis.fitting.families import candidates
from flowmodel.analysis.flows.stays import Floats
from flowmodel.inputs.distributions import Distribution

#: More values than this make a fit slower and its shape no better.
_MOST_FITTED = 3000
#: A curve whose shares are this near the log's will do, however large the log.
_NEAR = 0.03
_SLICES = 20
#: Kinds whose mean times are closer than this share of the whole mean are not told apart.
_ALIKE = 0.05


def by_kind(times: Floats, cut: Any, sortings: Mapping[str, Any], kinds: KindSplit) -> Part:
    """As ``fitted``, for each kind if an attribute explains the times."""
    name = most_telling({n: _sameness(times[~cut], each[~cut]) for n, each in sortings.items()})
    if name is None:
        return fitted(times, cut)
    parts = {
        kind: fitted(times[at], cut[at])
        for kind, at in groups(sortings[name]).items()
        if np.sum(at & ~cut) >= FEWEST
    }
    rest = [fitted(times, cut)] if len(parts) < kinds.count(name) else []
    every = [*parts.values(), *rest]
    return Part(
        kinds.by(name, {kind: part.code for kind, part in parts.items()}, *(p.code for p in rest)),
        list(dict.fromkeys(note for part in every for note in part.notes)),
        min(part.longest for part in every),
    )


def _sameness(times: Floats, kinds: Any) -> tuple[float, float]:
    samples = [times[at] for at in groups(kinds).values() if at.sum() >= FEWEST]
    if len(samples) < 2 or np.ptp([each.mean() for each in samples]) <= _ALIKE * times.mean():
        return 0, 1
    # Ranks miss kinds that differ in their tails, and means those hidden by a few long times.
    tests = stats.kruskal(*samples), stats.f_oneway(*map(np.sqrt, samples))
    return float(tests[0].statistic), 2 * min(float(test.pvalue) for test in tests)


def fitted(times: Floats, cut: Any) -> Part:
    """A distribution for durations, of which those that are ``cut`` were not seen to their end."""
    whole = times[~cut]
    if len(whole) >= observations.FEWEST and whole.std() <= 1e-4 * whole.mean():
        return Part(code.number(whole.mean(), 4), longest=whole.mean())
    stride = -(-len(whole) // _MOST_FITTED) or 1
    if len(whole) < observations.FEWEST or np.ptp(times[::stride][~cut[::stride]]) == 0:
        mean = code.number(times.sum() / max(len(whole), 1), 2)
        note = f"Guess: only {len(whole):,} of these times ended in the log, too few for a shape."
        return (
            Part(code.call("Exponential", mean=mean), [note])
            if float(mean)
            else Part("0", [note], 0)
        )
    censored = cut.mean() > 0.01
    kept, ended = (times, cut) if censored else (whole, cut[~cut])
    sample = _binned(observations.Observations(kept[::stride], ended[::stride]))
    ranked = candidates(sample)
    near = [each for each in ranked if each.fits or each.distance < _NEAR]
    if not censored and (not near or sample.too_coarse):
        # The means of slices keep the shape and the mean, and give away no single time.
        slices = np.array_split(np.sort(whole), min(_SLICES, len(whole) // 5))
        means = code.numbers(np.average(each) for each in slices)
        note = "No curve fits these times, so Empirical has the means of equal slices of them."
        return Part(code.call("Empirical", means), [note], slices[-1].mean())
    best = (near or ranked)[0].distribution
    # Waits hang on the mean above all, which the likeliest curve can miss.
    scaled = best * (1 if censored else float(whole.mean() / best.average()))
    narrow = whole.std() < 0.1 * whole.mean()
    settings = {
        name: code.number(value, 5 if narrow else 3)
        for name, value in cast(Distribution, scaled).settings().items()
    }
    notes = [] if near else ["Guess: no curve fits these times well, and this is the likeliest."]
    longest = float(settings.get("high", "inf"))
    return Part(code.call(type(best).__name__, **settings), notes, longest)


def _binned(sample: observations.Observations) -> observations.Observations:
    """Rounded to a small part of the spread, which a fit allows for, and does in far less time."""
    step = min(np.median(sample.distinct), sample.distinct.std()) / 15
    if sample.step:
        # With an odd multiple, no value falls midway between two steps.
        step = sample.step * (step / sample.step // 2 * 2 + 1)
    if len(np.unique(sample.observed)) < 200:
        return sample
    return observations.Observations((sample.observed / step).round() * step, sample.censored)
