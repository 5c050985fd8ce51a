"""When staff are needed, and by whose arrivals, from runs in which there are plenty."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis import periods
from flowmodel.analysis.flows.service import ServiceTimes
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.flows.stays import Floats, Measure, Stays
from flowmodel.analysis.optimize.served import probit


@dataclass(frozen=True)
class ServiceTarget:
    """This ``share`` of the arrivals at ``component`` should wait, or stay, at most ``within``."""

    component: str
    of: Measure
    within: Any
    share: float


@dataclass(frozen=True)
class StaffPeriods:
    """``count`` periods from time 0. They repeat, or else the last goes on for good."""

    period: Fraction
    count: int
    cyclic: bool
    #: Only those who came before this count, though the runs go on to see them served.
    until: float = math.inf

    @property
    def edges(self) -> Floats:
        return (
            np.arange(self.count + 1, dtype=float) * self.period.numerator / self.period.denominator
        )

    def place_of(self, times: Floats) -> NDArray[np.intp]:
        edges = periods.edges(self.period, 0, times.max(initial=0), whole=True)
        found = periods.period_of(times, edges)
        return found % self.count if self.cyclic else np.minimum(found, self.count - 1)

    def served(self, target: ServiceTarget, run: SimulatedFlow) -> tuple[Floats, Floats]:
        """For each period, how many were served in time, and of how many."""
        stays = run.stays(target.component)
        # A warm-up that does not come round again needs its staff like any other time.
        since = run.start if self.cyclic else 0
        stays = stays.where((np.maximum(stays.entered, 0) >= since) & (stays.entered < self.until))
        edges = periods.edges(self.period, 0, run.end, whole=True)
        tally = ServiceTimes.of(stays, target.of, run.end).by_period(target.within, edges)
        places = self.place_of(edges[:-1])
        met, missed = (np.bincount(places, each, self.count) for each in (tally.met, tally.missed))
        return met.astype(float), (met + missed).astype(float)


@dataclass(frozen=True)
class Pilot:
    """Each time that staff were needed, in one run that had plenty."""

    #: The stays with the staff, and when each one's entity came to the target's component.
    jobs: Stays
    came: Floats
    #: How many jobs began before the run.
    under_way: int
    #: How many staff a job takes, on average.
    size: float
    #: How much of the time allowed is left to wait for them.
    patience: float
    #: The time after which nearly everyone's fate is known.
    settling: float
    start: float
    end: float

    @classmethod
    def of(cls, name: str, on_duty: int, target: ServiceTarget, run: SimulatedFlow) -> Pilot:
        jobs, stays, figures = run.stays(name), _from_zero(run.stays(target.component)), run[name]
        under_way, jobs = int(np.count_nonzero(jobs.entered < 0)), _from_zero(jobs)
        size = (1 - figures.idle - figures.down) * on_duty / (figures.mean_count or math.nan)
        spent = getattr(run[target.component], f"mean_{target.of}")
        patience = max(target.within - float(np.nan_to_num(spent)), 0)
        ages = np.fmin(stays.left, run.end) - stays.entered
        settling = target.within + (float(np.quantile(ages, 0.99)) if len(ages) else 0)
        return cls(
            jobs,
            _came(jobs, stays, run.end),
            under_way,
            size,
            patience,
            settling,
            run.start,
            run.end,
        )

    @property
    def peak(self) -> float:
        return float(self.jobs.occupancy(0, self.end)[1].max() * np.nan_to_num(self.size, nan=1))


def _from_zero(stays: Stays) -> Stays:
    """Those who were there at the start count as having come then."""
    return replace(stays, entered=np.maximum(stays.entered, 0))


def _came(jobs: Stays, stays: Stays, end: float) -> Floats:
    """When the stay began during which each job did; NaN if it was during none."""
    if not len(stays):
        return np.full(len(jobs), np.nan)
    # One number that sorts by entity and then by time.
    keys, wanted = (each.entity * (2 * end + 1) + each.entered for each in (stays, jobs))
    order = np.argsort(keys)
    latest = stays.where(order[keys[order].searchsorted(wanted, "right") - 1])
    during = (latest.entity == jobs.entity) & ~(latest.left < jobs.entered)
    return np.where(during & (latest.entered <= jobs.entered), latest.entered, np.nan)


@dataclass(frozen=True)
class Demand:
    #: The mean number busy in each period.
    load: Floats
    #: In row k and column j: of the jobs of period k's arrivals, the share that may start in
    #: period j. Far from the door, or with a long time allowed, that is a later period.
    reach: Floats
    #: Enough for one job, in each period in which one comes up.
    fewest: NDArray[np.int64]
    #: Enough for the jobs that are under way at the start.
    opening: int
    #: What one more on duty adds to the probit of a period's service level.
    slope: Floats
    #: More on duty than anybody could need.
    plenty: int
    #: The time by which nearly everyone's fate is known.
    settled: float

    @classmethod
    def of(cls, runs: Sequence[Pilot], over: StaffPeriods, pauses: bool) -> Demand:
        """If a job ``pauses`` when its server leaves, it needs staff up to its end."""
        size = float(np.nanmean([run.size for run in runs]))
        patience = float(np.mean([run.patience for run in runs]))
        starts = np.concatenate([run.jobs.entered for run in runs])
        lengths = np.concatenate([np.fmin(r.jobs.left, r.end) - r.jobs.entered for r in runs])
        came = np.concatenate([run.came for run in runs])
        if pauses:
            came, starts = np.tile(came, 2), np.append(starts, starts + 0.99 * lengths)
        needed = np.bincount(over.place_of(starts), minlength=over.count) > 0
        load = size * np.mean([_mean_count(run, over) for run in runs], axis=0)
        slack = patience / (lengths.mean() or math.inf)
        return cls(
            load=load,
            reach=_reach(came, starts, patience, over),
            fewest=needed * max(round(size), 1),
            opening=round(runs[0].under_way * size),
            # By the square-root staffing rule.
            slope=1.2 / np.sqrt(load + 1) + min(slack, 2) / 2,
            plenty=math.ceil(2 * max(run.peak for run in runs)) + 10,
            settled=1.5 * max(run.end + run.settling for run in runs),
        )

    def first_guess(self, share: float) -> Floats:
        """About how many each period needs for this service level."""
        return self.load + np.maximum(probit(share), 0.5) / self.slope + 0.5


def _mean_count(run: Pilot, over: StaffPeriods) -> Any:
    edges = periods.edges(over.period, 0, min(run.end, over.until), whole=False)
    counts = run.jobs.per_period(edges)["mean_count"]
    counted = edges[1:] > run.start * over.cyclic
    places = over.place_of(edges[:-1])[counted]
    repeats = np.bincount(places, minlength=over.count)
    return np.bincount(places, counts[counted], over.count) / np.maximum(repeats, 1)


def _reach(came: Floats, starts: Floats, patience: float, over: StaffPeriods) -> Floats:
    # Jobs outside the target's stays can still hold them up, by blocking or by taking the staff.
    known = ~np.isnan(came)
    came, starts = (came[known], starts[known]) if known.any() else (starts, starts)
    reach, rows = np.zeros((over.count, over.count)), over.place_of(came)
    for delay in np.linspace(0, patience, min(math.ceil(patience / over.period) + 2, 50)):
        np.add.at(reach, (rows, over.place_of(starts + delay)), 1)
    return np.asarray(reach / np.maximum(reach.sum(axis=1, keepdims=True), 1))
