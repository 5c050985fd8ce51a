"""Which distribution to use, and what to know before using it."""

from __future__ import annotations

from dataclasses import dataclass

from flowmodel.analysis.fitting import diagnostics
from flowmodel.analysis.fitting.families import Candidate, candidates
from flowmodel.analysis.fitting.observations import Observations
from flowmodel.analysis.text import number
from flowmodel.inputs.distributions import Distribution, Empirical

_SMALL_SAMPLE = 30


@dataclass(frozen=True)
class FitRanking:
    sample: Observations
    ranked: list[Candidate]
    #: The first in rank that fits, if any does.
    chosen: Candidate | None
    two_kinds: str | None
    drift: str | None

    @classmethod
    def of(cls, sample: Observations) -> FitRanking:
        ranked = candidates(sample)
        return cls(
            sample,
            ranked,
            chosen=next((each for each in ranked if each.fits), None),
            two_kinds=diagnostics.two_kinds(sample, ranked[0]),
            drift=diagnostics.drift(sample),
        )

    @property
    def closest(self) -> Candidate:
        return self.chosen or self.ranked[0]

    @property
    def best(self) -> Distribution:
        # Drawing from censored values would give durations that are too short.
        if self.chosen or self.sample.censored.any():
            return self.closest.distribution
        return Empirical(self.sample.observed.tolist())

    @property
    def headline(self) -> str:
        sample, closest = self.sample, self.closest
        count = f"{len(sample.observed):,} observations"
        if sample.censored.any():
            count += f", {sample.censored.sum():,} of them censored"
        if self.chosen:
            return f"Best fit to {count}: {closest.distribution!r}"
        why = f"they take only {len(sample.distinct)} different values"
        if not sample.too_coarse:
            why = (
                f"{closest.name} ranks first, and its distance is {closest.distance:.3f} where "
                f"chance allows {sample.distance_by_chance:.3f}"
            )
        instead = "Empirical, which draws from the observations themselves"
        if sample.censored.any():
            instead = f"{closest.distribution!r} all the same, so look at the plot"
        return f"Nothing fits the {count}: {why}. The best is {instead}."

    @property
    def remarks(self) -> list[str]:
        sample, found = self.sample, [self.two_kinds, self.drift]
        if sample.rounded != "nearest":
            found.append(
                f"The values are taken as rounded {sample.rounded} to a multiple of "
                f"{sample.step:.4g}; the fit allows for that."
            )
        elif sample.step > min(sample.observed.std() / 10, sample.observed.mean() / 100):
            found.append(
                f"The values are taken as rounded to the nearest {sample.step:.4g}. If they were "
                f'cut off, give rounded="down", which adds about {sample.step / 2:.4g} to the '
                'mean; if every part counted as a whole, rounded="up".'
            )
        if (seen := int(sample.counts.sum())) < _SMALL_SAMPLE:
            found.append(f"With only {seen} values, very different shapes fit about as well.")
        if (unseen := sample.shares_above()[-1]) > 0.1:
            found.append(
                f"About {unseen:.0%} last longer than {number(float(sample.distinct[-1]))}, the "
                "longest seen to its end. Beyond that the shape is a guess."
            )
        return [remark for remark in found if remark]
