"""The service level that some shifts or a roster give in each period, on fresh seeds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.interval import percent
from flowmodel.analysis.optimize.demand import ServiceTarget, StaffPeriods
from flowmodel.analysis.optimize.served import Served
from flowmodel.analysis.results import Printout
from flowmodel.analysis.tables import with_clock_times
from flowmodel.analysis.text import number
from flowmodel.inputs.roster import Shift
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Coverage:
    name: str
    periods: StaffPeriods
    #: The mean number on duty in each period.
    levels: NDArray[Any]
    #: The mean number at work in each period, if nobody had to wait.
    load: Floats
    target: ServiceTarget
    fresh: Served
    plan: Plan
    timescale: Timescale
    #: A roster's shifts, and their paid time.
    shifts: Sequence[Shift] = ()
    paid: float = 0

    @property
    def n(self) -> int:
        return len(self.fresh.runs)

    @property
    def half_width(self) -> Floats:
        return np.asarray(stdtrit(self.n - 1, (1 + self.plan.confidence) / 2) * self.fresh.error)

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        low, high = np.clip(self.fresh.share + np.outer([-1, 1], self.half_width), 0, 1)
        return low, high

    @property
    def aim(self) -> str:
        """Such as "80% within 0.5 min"."""
        unit = f" {self.timescale.unit}" if self.timescale.unit else ""
        return f"{percent(self.target.share)} within {self.target.within:.4g}{unit}"

    @property
    def kind(self) -> str:
        return "Roster" if self.shifts else "Shifts"

    def table(self) -> pd.DataFrame:
        import pandas as pd

        (low, high), edges = self.bounds, self.periods.edges
        staff = {"start": edges[:-1], "end": edges[1:], "on_duty": self.levels, "load": self.load}
        table = pd.DataFrame(staff | {"service_level": self.fresh.share, "low": low, "high": high})
        return with_clock_times(table, self.timescale, "start", "end")

    def printout(self) -> Printout:
        """Leaves out the periods with neither staff nor arrivals, after the first of a stretch."""
        rows, starts = [["from", "on duty", "load", "service\nlevel (%)"]], self.periods.edges
        for index, (share, half) in enumerate(zip(self.fresh.share, self.half_width, strict=True)):
            if index and np.isnan(share) and not self.levels[index - 1 : index + 1].any():
                continue
            level = "" if np.isnan(share) else f"{100 * share:.0f} ± {100 * half:.0f}"
            cells = [f"{round(self.levels[index], 1):g}", f"{self.load[index]:.1f}", level]
            rows.append([self.timescale.text(starts[index]), *cells])
        total = number(self.paid or float(self.levels.sum() * self.periods.period))
        remarks = [
            *map(self._in_words, self.shifts),
            f"{'Paid time' if self.shifts else 'Time on duty'}: {total} "
            f"{self.timescale.unit or 'units'} "
            f"{'in each cycle' if self.periods.cyclic else 'in all'}. The service levels are from "
            f"{self.n:,} fresh runs; seed {self.plan.seed}; "
            f"{percent(self.plan.confidence)} intervals.",
        ]
        if (short := np.flatnonzero(self.bounds[1] < self.target.share)).size:
            remarks.append(
                f"On those runs {len(short)} of the periods fell short, the first from "
                f"{self.timescale.text(starts[short[0]])}. A larger n makes that rarer."
            )
        title = f'{self.kind} of "{self.name}" for {self.aim} in every period'
        return Printout(title, rows, remarks)

    @staticmethod
    def _in_words(shift: Shift) -> str:
        days = shift.days if isinstance(shift.days, str) else ", ".join(shift.days or ())
        breaks = " and ".join(map(str, shift.breaks or ()))
        parts = [
            f"{shift.n:,} from {shift.start} to {shift.end}",
            days,
            breaks and f"break at {breaks}",
        ]
        return ", ".join(filter(None, parts)) + "."
