"""Time in which a server cannot serve: breakdowns, maintenance and changeovers."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal, get_args

from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.needs import Needs, Priority, check_needs, check_priority
from flowmodel.inputs.quantities import Duration, ValueCheck, check_quantity

Wear = Literal["duty", "busy", "jobs", "clock"]


@dataclass(frozen=True, repr=False)
class Failures(values.Described):
    """One way in which each server, member of a pool or conveyor breaks down on its own.

    Several run side by side, and none of them ages while the server is down.

    Args:
        uptime: The time, or number of jobs, from the start or a repair to the next failure.
        repair: How long a repair takes, once it has its crew.
        by: What uses up the uptime: time on "duty", time "busy", "jobs" done, or the "clock".
        name: What ``downtime()`` calls this mode.
        job: Whether the job in hand is to "resume" after the repair or to "restart", or we
            "scrap" it.
        needs: The crew and spare parts that a repair waits for, such as ``{fitters: 1}``.
        priority: The repair's rank among those who want the same crew. The lowest goes first.
    """

    uptime: Duration
    repair: Duration
    by: Wear = "duty"
    _: KW_ONLY
    name: str | None = None
    job: Literal["resume", "restart", "scrap"] = "resume"
    needs: Needs | None = None
    priority: Priority = 0

    def check(self, where: str) -> None:
        values.one_of(f"{where}: by", self.by, *get_args(Wear))
        check_quantity(f"{where}: uptime", self.uptime, _interval_check(self.by))
        check_quantity(f"{where}: repair", self.repair)
        if self.name is not None:
            values.text(f"{where}: name", self.name)
        values.one_of(f"{where}: job", self.job, "resume", "restart", "scrap")
        check_needs(f"{where}: needs", self.needs)
        check_priority(f"{where}: priority", self.priority)
        if isinstance(self.uptime, By):
            raise ModelError(
                f"{where}: uptime cannot be a By, since it spans many entities. Use a distribution."
            )
        for argument in ("repair", "needs", "priority"):
            if isinstance(getattr(self, argument), By) and self.by in ("clock", "duty"):
                raise ModelError(
                    f'{where}: {argument} cannot be a By, since with by="{self.by}" a server may '
                    'fail with no entity on it. Use one for all entities, or by="busy".'
                )
        if self.by == "jobs" and self.job != "resume":
            raise ModelError(
                f'{where}: with by="jobs" a server fails between jobs, so job="{self.job}" has no '
                'effect. Leave it out, or use by="busy".'
            )
        if not self.needs and self.priority != 0:
            raise ModelError(f"{where}: priority decides who gets a crew, but there is no needs=.")


def _interval_check(by: Wear) -> ValueCheck:
    if by == "jobs":
        return partial(values.whole, least=1, also=', since by="jobs" counts jobs')
    return values.positive_duration


def failure_modes(where: str, failures: Any) -> dict[str, Failures]:
    """The checked modes by name, from None, one Failures or a list. The default is "failure"."""
    modes = failures if isinstance(failures, tuple | list) else [failures] * (failures is not None)
    named: dict[str, Failures] = {}
    for number, mode in enumerate(modes, 1):
        if not isinstance(mode, Failures):
            raise values.refusal(where, "Failures(...), or a list of those", mode)
        suffix = f" {number}" * (len(modes) > 1)
        mode.check(where + suffix)
        name = mode.name or f"failure{suffix}"
        if name in named or name == "maintenance":
            raise ModelError(f'{where}: the name "{name}" is taken. Give each mode its own.')
        named[name] = mode
    return named


@dataclass(frozen=True, repr=False)
class Maintenance(values.Described):
    """Planned downtime of each server. It waits for the job in hand, and goes before any other.

    Args:
        every: It falls due at each multiple of this time, or number of jobs.
        time: How long it takes, once it has its crew.
        by: What ``every`` counts: the "clock", time on "duty", time "busy", or "jobs" done.
        needs: The crew and spare parts that it waits for, such as ``{fitters: 1}``.
        renews: Whether the uptime of each mode of failure starts again afterwards.
    """

    every: values.Length
    time: Duration
    _: KW_ONLY
    by: Wear = "clock"
    needs: Needs | None = None
    renews: bool = False

    def check(self, where: str) -> None:
        values.one_of(f"{where}: by", self.by, *get_args(Wear))
        _interval_check(self.by)(f"{where}: every", self.every)
        check_quantity(f"{where}: time", self.time)
        check_needs(f"{where}: needs", self.needs)
        values.one_of(f"{where}: renews", self.renews, False, True)
        for argument in ("time", "needs"):
            if isinstance(getattr(self, argument), By):
                raise ModelError(
                    f"{where}: {argument} cannot be a By, since no entity is on the server then."
                )
        every: Any = self.every
        fixed = values.is_number(every) and values.is_number(self.time)
        if self.by == "clock" and fixed and self.time >= every:
            raise ModelError(
                f"{where}: it takes {self.time} and falls due every {every}, so the server would "
                "never work again. Make time shorter than every."
            )


@dataclass(frozen=True, repr=False)
class Setup(values.Described):
    """A server changes over before a job that is of another kind than its last.

    Args:
        attribute: The name of the attribute that is the kind.
        time: How long that takes, a dict of such times by ``(from, to)``, or a pandas table with
            a row for each kind that it changes from and a column for each that it changes to.
        first: Whether the first job takes a setup too. In a dict, that one is from ``None``.
        needs: The crew that a setup waits for, such as ``{setters: 1}``.
    """

    attribute: str
    time: Duration | Mapping[tuple[Hashable, Hashable], Duration]
    first: bool = False
    _: KW_ONLY
    needs: Needs | None = None

    def __post_init__(self) -> None:
        if hasattr(self.time, "columns"):
            object.__setattr__(self, "time", _pairs(self.time))
        super().__post_init__()

    def check(self, where: str) -> None:
        values.text(f"{where}: attribute", self.attribute)
        values.one_of(f"{where}: first", self.first, False, True)
        check_needs(f"{where}: needs", self.needs)
        if not isinstance(self.time, Mapping):
            check_quantity(f"{where}: time", self.time)
            return
        for pair, time in values.mapping(f"{where}: time", self.time, '{("a", "b"): 5}').items():
            if not (isinstance(pair, tuple) and len(pair) == 2):
                raise values.refusal(f"{where}: each key of time", "a pair (from, to)", pair)
            check_quantity(f"{where}: the time from {pair[0]!r} to {pair[1]!r}", time)
        if self.first and not any(before is None for before, _ in self.time):
            raise ModelError(f"{where}: with first=True, give time the pairs (None, to) too.")


def _pairs(table: Any) -> dict[tuple[Hashable, Hashable], Any]:
    """The cells of a from-to table that are not blank."""
    import pandas as pd

    # A CSV file's header is text, though its first column is read as numbers.
    if pd.api.types.is_numeric_dtype(table.index):
        with suppress(TypeError, ValueError):
            table = table.set_axis(pd.to_numeric(table.columns), axis=1)
    for labels in (table.index, table.columns):
        if labels.has_duplicates:
            repeated = brief(labels[labels.duplicated()][0])
            raise ModelError(f"Setup: the table of times has {repeated} twice. Keep one.")
    is_counted = isinstance(table.index, pd.RangeIndex) and table.index.name is None
    if is_counted and not set(table.index) <= set(table.columns):
        raise ModelError(
            "Setup: the rows of the table of times have no labels. Make the kinds that it changes "
            "from its index, with set_index(...), index_col=0 or pivot(...)."
        )
    return {
        (None if pd.isna(before) else before, after): time
        for after, column in table.items()
        for before, time in column.dropna().items()
    }
