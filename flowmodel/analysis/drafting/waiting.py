"""How a place's queue behaves: who goes first, who will not join, and who gives up."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from flowmodel.analysis.drafting import code
from flowmodel.analysis.drafting.code import Part
from flowmodel.analysis.drafting.kinds import FEWEST, KindSplit, groups
from flowmodel.analysis.drafting.times import fitted
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.logs.steps import count_at, tidy

#: Fewer than this share of services out of turn is first come, first served.
_OUT_OF_TURN = 0.03


class WaitingLine:
    """The waits at one place, which began at ``joined``."""

    def __init__(self, steps: pd.DataFrame, joined: Any, end: float) -> None:
        self._steps, self._gave_up = steps, steps["gave_up"].to_numpy()
        until = steps["started"].fillna(steps["left"]).fillna(end)
        self._waits = np.maximum(np.asarray(until - joined, float), 0)
        self._joined, self._until = tidy(joined, end), tidy(until, end)
        self._waited = self._until > self._joined
        self._served = steps["started"].notna().to_numpy() & self._waited

    def arguments(self, kinds: KindSplit) -> dict[str, Part]:
        """Those of its Queue."""
        balk = self._balk()
        found = {"order": self._order(kinds), "patience": self._patience(bool(balk)), "balk": balk}
        return {name: part for name, part in found.items() if part}

    def _balk(self) -> Part | None:
        """The length of line at which nearly all, and hardly any others, left at once."""
        at_once = self._gave_up & ~self._waited & self._steps["timed"].to_numpy()
        if at_once.sum() < FEWEST / 2:
            return None
        found = count_at(self._joined, self._joined, self._until) - self._waited
        limit = int(np.median(found[at_once]))
        if np.sum(at_once != (found >= limit)) < 0.2 * at_once.sum():
            return Part(str(limit))
        return None

    def _patience(self, balks: bool) -> Part | None:
        # One who was served would have waited longer, for all that the log can tell.
        told = self._waited | (self._gave_up & (not balks))
        if not self._gave_up[told].any():
            return None
        if not self._steps["timed"][self._gave_up].all():
            # With exponential patience, the share who give up is the mean wait over its mean.
            mean = np.average(self._waits, weights=~self._gave_up + 1e-9) / self._gave_up.mean()
            note = "Guess: the log says how many gave up, but not when."
            return (
                Part(code.call("Exponential", mean=code.number(mean, 2)), [note]) if mean else None
            )
        part = fitted(self._waits[told], ~self._gave_up[told])
        if self._gave_up[told].mean() < 0.5:
            part.notes.append("Patience is a guess for waits longer than those in the log.")
        return part

    def _order(self, kinds: KindSplit) -> Part | None:
        if self._served.sum() < FEWEST:
            return None
        everyone = np.ones(len(self._joined), bool)
        passing = self._out_of_turn([everyone])
        if passing < _OUT_OF_TURN:
            return None
        options = []
        for name, sorting in kinds.of(self._steps).items():
            where = groups(sorting)
            ranked = sorted(where, key=lambda kind: self._waits[where[kind]].mean())
            # Kinds share a rank unless telling them apart explains more.
            ranks = [[kind] for kind in ranked]

            def left_over(ranks: list[list[Any]], where: dict[Any, Any] = where) -> float:
                return self._out_of_turn([np.any([where[k] for k in r], axis=0) for r in ranks])

            for i in range(len(ranks) - 1, 0, -1):
                merged = [*ranks[: i - 1], ranks[i - 1] + ranks[i], *ranks[i + 1 :]]
                ranks = min(merged, ranks, key=left_over)
            options.append((left_over(ranks), name, ranks))
        if options and (best := min(options, key=lambda each: each[0]))[0] < passing / 2:
            cases = {kind: str(i) for i, rank in enumerate(best[2], 1) for kind in rank}
            last = str(len(best[2])) if len(cases) < kinds.count(best[1]) else None
            return Part(kinds.by(best[1], cases, last))
        note = f"Guess: first come, first served, though {passing:.0%} went out of turn."
        return Part('"fifo"', [note])

    def _out_of_turn(self, ranks: list[Any]) -> float:
        """The share of those served after a wait who passed someone ahead of them."""
        passed = np.zeros(len(self._joined), bool)
        ahead = np.zeros_like(passed)
        for rank in ranks:
            passed |= rank & (self._last_to_go(rank, self._joined) > self._until)
            passed |= rank & (self._last_to_go(ahead, self._until) > self._until)
            ahead = ahead | rank
        return float(passed[self._served].mean())

    def _last_to_go(self, among: Any, times: Floats) -> Any:
        """When the last of those who joined before each time stopped waiting."""
        order = np.argsort(self._joined[among])
        latest = np.maximum.accumulate(np.append(-np.inf, self._until[among][order]))
        return latest[self._joined[among][order].searchsorted(times)]
