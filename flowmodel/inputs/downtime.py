"""Time in which a server cannot serve: breakdowns and changeovers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.by import By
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
        if isinstance(self.uptime, By):
            raise ModelError(
                f"{where}: uptime cannot be a By, since it spans many entities. Use a distribution."
            )
        if isinstance(self.repair, By) and self.by == "clock":
            raise ModelError(
                f"{where}: repair cannot be a By, since by the clock a server may fail with no "
                'entity on it. Use a distribution, or by="busy".'
            )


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
