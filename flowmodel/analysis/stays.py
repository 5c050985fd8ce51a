"""Who was in one place, from when to when. Tables and plots are all made from this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.figures import NAN, Figures, ratio
from flowmodel.analysis.periods import Floats as Floats
from flowmodel.analysis.periods import totals
from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.records.totals import BALKED, CONSUMED, LOST, RENEGED

Measure = Literal["residence", "wait"]


def check_holds_entities(name: object, network: Network) -> None:
    if isinstance(name, str) and name in network.stocks:
        raise ModelError(
            f"{network[name].label} holds an amount, and no entities. Its figures are mean_level, "
            "mean_backlog, fill_rate and orders."
        )


@dataclass(frozen=True)
class Stays:
    """Arrays with an item for each stay.

    One that has not ended has NaN for ``left``, and its wait so far.
    """

    entity: NDArray[Any]
    entered: Floats
    left: Floats
    wait: Floats
    #: LOST, RENEGED, BALKED and CONSUMED, as in ``records.totals``.
    flags: NDArray[Any]
    #: How many visits, anywhere, came before each stay's last. None stands for after all of them.
    visit: NDArray[Any] | None = None

    @classmethod
    def none(cls) -> Stays:
        """No stays at all."""
        times, integers = np.empty(0), np.empty(0, int)
        return cls(integers, times, times, times, integers)

    def __len__(self) -> int:
        return len(self.entity)

    def where(self, chosen: Any) -> Stays:
        """Those that a mask or a list of places picks out."""
        return Stays(*(each[chosen] for each in vars(self).values() if each is not None))

    @property
    def lost(self) -> NDArray[np.bool_]:
        """Whether each ended in a loss."""
        lost: NDArray[np.bool_] = (self.flags & LOST) > 0
        return lost

    @property
    def consumed(self) -> NDArray[np.bool_]:
        """Whether each became part of another entity."""
        consumed: NDArray[np.bool_] = (self.flags & CONSUMED) > 0
        return consumed

    @property
    def residence(self) -> Floats:
        """How long each lasted, or NaN."""
        return self.left - self.entered

    def finished(self, start: float) -> Stays:
        """Those that left at or after ``start`` and were not lost or consumed."""
        return self.where((self.left >= start) & (self.flags & (LOST | CONSUMED) == 0))

    def measured(self, start: float, of: Measure) -> Stays:
        """Those that finished, less any whose wait is asked for but not known."""
        done = self.finished(start)
        return done if of == "residence" else done.where(~np.isnan(done.wait))

    def occupancy(self, start: float, end: float) -> tuple[Floats, NDArray[np.int64]]:
        """The times, from ``start`` on, at which the count changes, and the count from each."""
        entered, left = np.sort(self.entered), np.sort(self.left[~np.isnan(self.left)])
        times = np.unique(np.concatenate([[start], entered, left]))
        times = times[(times == start) | ((times > start) & (times < end))]
        counts = np.searchsorted(entered, times, "right") - np.searchsorted(left, times, "right")
        return times, counts.astype(np.int64)

    def figures(self, name: str, kind: str, start: float, end: float) -> Figures:
        """The figures over the window from ``start`` to ``end``."""
        current = self.where(~(self.left < start))
        done, window = self.finished(start), end - start
        ended = current.flags[~np.isnan(current.left)]
        times, counts = current.occupancy(start, end)
        early = int((current.entered < start).sum())
        return Figures(
            name,
            kind,
            inside_at_start=early,
            entered=len(current) - early,
            left=len(done),
            lost=int(current.lost.sum()),
            consumed=int(np.count_nonzero(ended & CONSUMED)),
            inside=len(current) - len(ended),
            reneged=int(np.count_nonzero(ended & RENEGED)),
            balked=int(np.count_nonzero(ended & BALKED)),
            throughput=ratio(len(done), window),
            mean_residence=ratio(done.residence.sum(), len(done)),
            max_residence=float(done.residence.max()) if len(done) else NAN,
            mean_wait=ratio(done.wait.sum(), len(done)),
            mean_count=ratio(float(np.diff(times, append=end) @ counts), window),
            max_count=int(counts.max()) if window > 0 else 0,
        )

    def per_period(self, edges: Floats) -> dict[str, NDArray[Any]]:
        """Figures between each edge and the next. The last period includes its end."""
        done, lengths = self.finished(-np.inf), np.diff(edges)
        left = totals(done.left, edges)
        times, counts = self.occupancy(edges[0], edges[-1])
        knots = np.append(times, edges[-1])
        area = np.concatenate([[0], np.cumsum(np.diff(knots) * counts)])
        with np.errstate(invalid="ignore", divide="ignore"):
            return {
                "entered": totals(self.entered, edges),
                "left": left,
                "lost": totals(self.left[self.lost], edges),
                "throughput": left / lengths,
                "mean_residence": totals(done.left, edges, done.residence) / left,
                "mean_wait": totals(done.left, edges, done.wait) / left,
                "mean_count": np.diff(np.interp(edges, knots, area)) / lengths,
            }
