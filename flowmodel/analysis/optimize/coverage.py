"""The service level that some shifts give in each period, on fresh seeds."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from flowmodel.analysis.interval import percent
from flowmodel.analysis.optimize.demand import Roster, Target
from flowmodel.analysis.optimize.levels import Levels, Served
from flowmodel.analysis.results import Printout
from flowmodel.analysis.stays import Floats
from flowmodel.analysis.tables import with_clock_times
from flowmodel.analysis.text import number
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Coverage:
    name: str
    roster: Roster
    levels: Levels
    #: The mean number at work in each period, if nobody had to wait.
    load: Floats
    target: Target
    wanted: float
    share: Floats
    half_width: Floats
    n: int
    seed: int
    confidence: float
    timescale: Timescale

    @staticmethod
    def half_widths(served: Served, confidence: float) -> Floats:
        n = len(served.came)
        return np.asarray(stdtrit(n - 1, (1 + confidence) / 2) * served.sd / math.sqrt(n))

    @property
    def edges(self) -> Floats:
        return np.append(self.roster.starts, float(self.roster.period * self.roster.count))

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        ends = np.clip([self.share - self.half_width, self.share + self.half_width], 0, 1)
        return ends[0], ends[1]

    @property
    def aim(self) -> str:
        """Such as "80% within 0.5 min"."""
        unit = f" {self.timescale.unit}" if self.timescale.unit else ""
        return f"{percent(self.wanted)} within {self.target.within:.4g}{unit}"

    def table(self) -> pd.DataFrame:
        import pandas as pd

        low, high = self.bounds
        times = {"start": self.edges[:-1], "end": self.edges[1:]}
        staff = {"on_duty": self.levels, "load": self.load}
        table = pd.DataFrame(
            times | staff | {"service_level": self.share, "low": low, "high": high}
        )
        return with_clock_times(table, self.timescale, "start", "end")

    def printout(self) -> Printout:
        """Leaves out the periods with neither staff nor arrivals, after the first of a stretch."""
        rows = [["from", "on duty", "load", "service\nlevel (%)"]]
        for index, start in enumerate(self.roster.starts):
            share = self.share[index]
            if index and np.isnan(share) and not self.levels[index - 1 : index + 1].any():
                continue
            level = f"{100 * share:.0f} ± {100 * self.half_width[index]:.0f}"
            cells = [str(self.levels[index]), f"{self.load[index]:.1f}"]
            rows.append([self.timescale.text(start), *cells, "" if np.isnan(share) else level])
        total = number(float(self.levels.sum() * self.roster.period))
        remarks = [
            f"Time on duty: {total} {self.timescale.unit or 'units'} "
            f"{'in each cycle' if self.roster.cyclic else 'in all'}. The service levels are from "
            f"{self.n:,} fresh runs; seed {self.seed}; {percent(self.confidence)} intervals."
        ]
        if (short := np.flatnonzero(self.bounds[1] < self.wanted)).size:
            remarks.append(
                f"On those runs {len(short)} of the periods fell short, the first from "
                f"{self.timescale.text(self.roster.starts[short[0]])}. A larger n makes that rarer."
            )
        return Printout(f'Shifts of "{self.name}" for {self.aim} in every period', rows, remarks)
