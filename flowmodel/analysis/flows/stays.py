"""Who was in one place, from when to when. Tables and plots are all made from this."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.figures import NAN, Figures, ratio
from flowmodel.analysis.periods import Floats as Floats
from flowmodel.analysis.periods import period_of, time_in
from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.records.totals import BALKED, CONSUMED, FLAG_BITS, LOST, RENEGED

Measure = Literal["residence", "wait"]

#: A flag beside those of the records: the stay has not ended, but it can wait no more.
WAIT_OVER = 1 << FLAG_BITS
#: The first of these flags that a stay has gives its outcome.
_OUTCOMES = {RENEGED: "reneged", BALKED: "balked", LOST: "lost", CONSUMED: "consumed"}


def outcomes(flags: NDArray[Any], left: Floats) -> NDArray[Any]:
    """How each stay ended, in a word."""
    cases = [np.isnan(left), *(flags & flag > 0 for flag in _OUTCOMES)]
    words = np.array(["inside", *_OUTCOMES.values(), "left"], dtype=object)
    found: NDArray[Any] = words[np.select(cases, range(len(cases)), len(cases))]
    return found


def places_by_number(numbers: NDArray[Any], size: int) -> list[NDArray[np.intp]]:
    """For each number below ``size``, the places at which it stands, in order."""
    # NumPy sorts small integers in linear time.
    order = np.argsort(numbers.astype(np.min_scalar_type(size)), kind="stable")
    return np.split(order, np.bincount(numbers, minlength=size).cumsum()[:-1])


def check_holds_entities(name: object, network: Network) -> None:
    if isinstance(name, str) and name in network.stocks:
        raise ModelError(
            f"{network[name].label} holds an amount, and no entities. Its figures are mean_level, "
            "mean_backlog, fill_rate and orders."
        )


def most_inside(name: str, network: Network) -> int:
    """How many a component or pool has room for, or 0 if there is no limit."""
    if name not in network:
        return 0
    item = network[name]
    loads = getattr(item, "load_sizes", (1, 1))[1]
    servers, places = getattr(item, "most_servers", 0) or 0, getattr(item, "capacity", 0) or 0
    return int(servers * loads or places)


@dataclass(frozen=True)
class Stays:
    """Arrays with an item for each stay.

    One that has not ended has NaN for ``left``, and its wait so far.
    """

    entity: NDArray[Any]
    entered: Floats
    left: Floats
    wait: Floats
    #: LOST, RENEGED, BALKED and CONSUMED, as in ``records.totals``, and WAIT_OVER.
    flags: NDArray[Any]
    #: How many visits, anywhere, came before each stay's last. None stands for after all of them.
    visit: NDArray[Any] | None = None
    #: In a component, the number of each one's server, or 0.
    server: NDArray[Any] | None = None
    #: In the system, when each is due, or NaN.
    due: Floats | None = None
    #: The start of the run. Those that entered before it were there from the start.
    origin: float = -math.inf

    @classmethod
    def none(cls) -> Stays:
        """No stays at all."""
        times, integers = np.empty(0), np.empty(0, int)
        return cls(integers, times, times, times, integers)

    def __len__(self) -> int:
        return len(self.entity)

    def where(self, chosen: Any) -> Stays:
        """Those that a mask or a list of places picks out."""
        arrays = ((name, each) for name, each in vars(self).items() if isinstance(each, np.ndarray))
        return replace(self, **{name: each[chosen] for name, each in arrays})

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
        return self.where(self._finished(start))

    def _finished(self, start: float) -> Any:
        return (self.left >= start) & (self.flags & (LOST | CONSUMED) == 0)

    def measured(self, start: float, of: Measure) -> Stays:
        """Those that finished, less any whose wait is asked for but not known."""
        done = self.finished(start)
        return done if of == "residence" else done.where(~np.isnan(done.wait))

    def times(self, of: Measure, end: float) -> Floats:
        """The residence or wait of each, as far as it has gone at ``end``."""
        return self.wait if of == "wait" else np.fmin(self.left, end) - self.entered

    def samples(self, start: float, end: float, of: Measure) -> list[Floats]:
        """The times of those that finished, and then of them and the unfinished together.

        A figure is the higher of the two. One that would be empty, or the same, is left out.
        """
        return _samples(self.times(of, end), self._finished(start), self._unfinished(start, end))

    def _unfinished(self, start: float, end: float) -> Any:
        return np.isnan(self.left) & (end > start)

    def occupancy(self, start: float, end: float) -> tuple[Floats, NDArray[np.int64]]:
        """The times, from ``start`` on, at which the count changes, and the count from each."""
        lasting = ~(self.left <= self.entered) & ~(self.left <= start)
        entered, left = self.entered[lasting], self.left[lasting]
        entered, left = entered[(entered < end) | (entered <= start)], left[left < end]
        # A stable sort merges the two in one pass.
        times = np.concatenate([[start], np.sort(entered.clip(start)), np.sort(left)])
        order = times.argsort(kind="stable")
        times, counts = times[order], np.where(order > len(entered), -1, order > 0).cumsum()
        last = np.append(times[1:] > times[:-1], True)
        return times[last], counts[last].astype(np.int64)

    def time_at_each_count(self, start: float, end: float) -> Floats:
        """From a count of 0 up to the highest."""
        times, counts = self.occupancy(start, end)
        return np.bincount(counts, np.diff(times, append=max(start, end))).astype(float)

    def figures(self, name: str, kind: str, start: float, end: float) -> Figures:
        """The figures over the window from ``start`` to ``end``."""
        current = self.where(~(self.left < start))
        left, window = int(self._finished(start).sum()), end - start
        residence, wait = (self.samples(start, end, of) for of in ("residence", "wait"))
        ended = current.flags[~np.isnan(current.left)]
        times, counts = current.occupancy(start, end)
        early = int((current.entered < start).sum())
        return Figures(
            name,
            kind,
            inside_at_start=early,
            entered=len(current) - early,
            left=left,
            lost=int(current.lost.sum()),
            consumed=int(np.count_nonzero(ended & CONSUMED)),
            inside=len(current) - len(ended),
            reneged=int(np.count_nonzero(ended & RENEGED)),
            balked=int(np.count_nonzero(ended & BALKED)),
            throughput=ratio(left, window),
            mean_residence=highest(np.mean, residence),
            max_residence=highest(np.max, residence),
            mean_wait=highest(np.mean, wait),
            mean_count=ratio(float(np.diff(times, append=end) @ counts), window),
            max_count=int(counts.max()) if window > 0 else 0,
            **self._punctuality(start, end),
        )

    def _punctuality(self, start: float, end: float) -> dict[str, Any]:
        """The figures of due times, if there are any."""
        if self.due is None:
            return {}
        tardiness = np.fmin(self.left, end) - self.due
        tardiness[tardiness <= 4 * np.spacing(np.fmin(self.left, end))] = 0
        done, overdue = self._finished(start), self._unfinished(start, end) & (tardiness > 0)
        decided = (done | overdue | (self.lost & (self.left >= start))) & ~np.isnan(self.due)
        samples = _samples(tardiness, done, overdue)
        return {
            "on_time": ratio((done & (tardiness == 0)).sum(), decided.sum()),
            "mean_tardiness": highest(np.mean, samples),
            "max_tardiness": highest(np.max, samples),
        }

    def totals(self, edges: Floats, end: float) -> dict[str, NDArray[Any]]:
        """Counts and sums of time in each period. The unfinished are in the last."""
        size, done, unfinished = len(edges), self._finished(-np.inf), np.isnan(self.left)
        came = period_of(self.entered[self.entered >= self.origin], edges) + 1
        ended = period_of(self.left, edges) + 1
        ended[unfinished] = (size - 1) * (end > edges[0])

        def total(chosen: Any, weights: Floats | None = None) -> NDArray[Any]:
            weights = None if weights is None else weights[chosen]
            return np.bincount(ended[chosen], weights, size)[1:]

        found = {"entered": np.bincount(came, minlength=size)[1:], "left": total(done)}
        for flag in (LOST, RENEGED, BALKED):
            found[_OUTCOMES[flag]] = total((self.flags & flag > 0) & ~unfinished)
        for of in ("residence", "wait"):
            times = self.times(of, end)
            for part, chosen in (("", done), (" unfinished", unfinished)):
                known = chosen & ~np.isnan(times)
                found[f"{of}{part}"], found[f"{of}{part} count"] = total(known, times), total(known)
        return found | {"present": time_in(self.entered, self.left, edges)}

    def per_period(self, edges: Floats, end: float | None = None) -> dict[str, NDArray[Any]]:
        """Figures between each edge and the next, of stays that were followed up to ``end``."""
        return period_columns(self.totals(edges, edges[-1] if end is None else end), np.diff(edges))


def period_columns(totals: Mapping[str, NDArray[Any]], lengths: Floats) -> dict[str, NDArray[Any]]:
    """The columns of ``by_period``, from ``Stays.totals``."""
    found = {name: totals[name] for name in ("entered", "left", "lost", "reneged", "balked")}
    with np.errstate(invalid="ignore", divide="ignore"):
        found["throughput"] = totals["left"] / lengths
        for of in ("residence", "wait"):
            time, count = totals[of], totals[f"{of} count"]
            so_far, unfinished = totals[f"{of} unfinished"], totals[f"{of} unfinished count"]
            found[f"mean_{of}"] = np.fmax(time / count, (time + so_far) / (count + unfinished))
        return found | {"mean_count": totals["present"] / lengths}


def highest(figure: Callable[[Floats], Any], samples: list[Floats]) -> float:
    """A figure of ``Stays.samples``."""
    return float(max(map(figure, samples), default=NAN))


def _samples(times: Floats, done: Any, unfinished: Any) -> list[Floats]:
    known = ~np.isnan(times)
    finished, so_far = times[done & known], times[unfinished & known]
    return [finished] * bool(len(finished)) + ([np.append(finished, so_far)] if len(so_far) else [])
