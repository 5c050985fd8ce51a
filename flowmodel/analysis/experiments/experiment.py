"""What replications, comparisons and sweeps have in common."""

from __future__ import annotations

from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.interval import percent
from flowmodel.analysis.results import Results
from flowmodel.timescale import Timescale


class Experiment(Results):
    """``n`` replications of one model or of several. It never changes."""

    def __init__(self, plan: Plan, n: int, timescale: Timescale) -> None:
        self.n, self.seed, self.confidence = n, plan.seed, plan.confidence
        self.until, self.warmup = plan.until, plan.warmup
        self.plan, self.timescale = plan, timescale

    @property
    def seeds(self) -> tuple[int, ...]:
        """The seed with which ``model.run`` gives each replication."""
        return tuple(map(self.plan.seed_of, range(self.n)))

    def _title(self, each: str = "") -> str:
        scale = self.timescale
        unit = f" {scale.unit}" if scale.unit and not scale.start else ""
        window = f"from {scale.text(self.warmup)}{unit} until the last has left"
        if self.until is not None:
            window = f"from {scale.text(self.warmup)} to {scale.text(self.until)}{unit}"
        count = "1 replication" if self.n == 1 else f"{self.n:,} replications"
        parts = [
            f"{count}{each} {window}" + (", after the warm-up" if self.warmup else ""),
            f"times in {scale.unit}" if scale.start else "",
            f"seed {self.seed}",
            f"{percent(self.confidence)} intervals" if self.n > 1 else "",
        ]
        return "; ".join(filter(None, parts))
