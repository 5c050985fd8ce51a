"""An experiment's checked arguments and seeds, and what replications and comparisons share."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

from flowmodel.analysis import periods
from flowmodel.analysis.figures import FIGURE_NAMES
from flowmodel.analysis.flows.kinds import AsOf, attribute_names
from flowmodel.analysis.interval import percent
from flowmodel.analysis.results import Results
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.timescale import Timescale

Measures: TypeAlias = Mapping[str, Callable[[Any], float]]

#: Each master seed owns a block of so many seeds, so that two experiments never share a run.
MOST_REPLICATIONS = 1_000_000
# A seed that we choose leaves its replications' seeds within a spreadsheet's 15 digits.
_CHOSEN_SEEDS = 10**9


@dataclass(frozen=True)
class Plan:
    """What all the runs of an experiment share. The fields are as in ``Model.replicate``."""

    until: float | None
    warmup: float
    seed: int
    confidence: float
    record: bool
    #: Attributes, and combinations of them.
    by: tuple[str | tuple[str, ...], ...] = ()
    period: Fraction | None = None
    measures: Measures = field(default_factory=dict)
    as_of: AsOf = "visit"

    @classmethod
    def checked(
        cls,
        timescale: Timescale,
        until: Any,
        warmup: Any,
        seed: Any,
        confidence: Any,
        record: Any = True,
        by: Any = None,
        period: Any = None,
        measures: Any = None,
        as_of: Any = "visit",
    ) -> Plan:
        """From a user's arguments, of which bad ones are refused."""
        until = timescale.time_of("until", until, "after")
        warmup, period = timescale.time_of("warmup", warmup), timescale.duration("period", period)
        values.one_of("as_of", as_of, "latest", "visit")
        values.one_of("record", record, True, False)
        if not record and (by is not None or period is not None):
            raise ModelError("by= and period= need each entity's visits. Leave record=True.")
        if not (values.is_number(confidence) and 0 < confidence < 1):
            raise values.refusal("confidence", "between 0 and 1, such as 0.95", confidence)
        return cls(
            until=None if until is None else values.positive("until", until),
            warmup=values.not_negative("warmup", warmup),
            seed=_checked_seed(seed),
            confidence=float(confidence),
            record=record,
            by=_checked_attributes(by),
            period=None if period is None else periods.as_fraction(period),
            measures=_checked_measures(measures),
            as_of=as_of,
        )

    def seed_of(self, number: int) -> int:
        """The seed of the replication with this number."""
        return self.seed * MOST_REPLICATIONS + number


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


def unseen(number: int) -> int:
    """The replication for a search's run. Counting down leaves 0, 1, 2... for its fresh runs."""
    return MOST_REPLICATIONS - 1 - number


def _checked_seed(seed: object) -> int:
    if seed is None:
        return secrets.randbelow(_CHOSEN_SEEDS)
    return values.whole("seed", seed, also=", or None")


def checked_count(where: str, n: object, least: int = 1) -> int:
    return values.whole(where, n, least, MOST_REPLICATIONS)


def _checked_attributes(by: Any) -> tuple[str | tuple[str, ...], ...]:
    given = () if by is None else by if isinstance(by, list | tuple) else [by]
    names = [attribute_names(by if each is None else each) for each in given]
    return tuple(dict.fromkeys(each[0] if len(each) == 1 else each for each in names))


def _checked_measures(measures: object) -> Measures:
    if measures is None or measures == {}:
        return {}
    example = '{"p90": lambda result: result.percentile(90)}'
    checked = dict(values.mapping("measures", measures, example))
    for name, function in checked.items():
        values.text("measures: each name", name)
        # Later figures, such as cost, give way to a measure of the same name.
        if name in FIGURE_NAMES[: FIGURE_NAMES.index("idle") + 1]:
            raise ModelError(f'measures: "{name}" is a built-in figure. Use another name.')
        if not callable(function):
            raise values.refusal(f'measures: "{name}"', "a function of a run's result", function)
    return checked
