"""Time in which a server cannot serve: breakdowns and changeovers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from flowmodel.inputs import values
from flowmodel.inputs.quantities import Duration, check_quantity


@dataclass(frozen=True, repr=False)
class Failures(values.Described):
    """Each server fails after ``uptime``, by the clock or by busy time, and takes ``repair``."""

    uptime: Duration
    repair: Duration
    by: Literal["clock", "busy"] = "clock"

    def check(self, where: str) -> None:
        check_quantity(f"{where}: uptime", self.uptime, values.positive)
        check_quantity(f"{where}: repair", self.repair)
        values.one_of(f"{where}: by", self.by, "clock", "busy")


@dataclass(frozen=True, repr=False)
class Setup(values.Described):
    """A server takes ``time`` before a job whose ``attribute`` differs from its last job's.

    With ``first=True`` it also takes that time before its first job.
    """

    attribute: str
    time: Duration
    first: bool = False

    def check(self, where: str) -> None:
        values.text(f"{where}: attribute", self.attribute)
        check_quantity(f"{where}: time", self.time)
        values.one_of(f"{where}: first", self.first, False, True)
