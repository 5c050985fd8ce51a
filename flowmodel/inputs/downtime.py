"""Time in which a server cannot serve: breakdowns and changeovers."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.needs import Needs, Priority, check_needs, check_priority
from flowmodel.inputs.quantities import Duration, check_quantity


@dataclass(frozen=True, repr=False)
class Failures(values.Described):
    """Each server of a Process breaks down on its own. Its job resumes after the repair.

    Args:
        uptime: The time from the start, or a repair, to the next failure.
        repair: How long a repair takes, once it has its crew.
        by: Whether uptime runs by the "clock", or only while the server is "busy".
        needs: The crew and spare parts that a repair waits for, such as ``{fitters: 1}``.
        priority: The repair's rank among those who want the same crew. The lowest goes first.
    """

    uptime: Duration
    repair: Duration
    by: Literal["clock", "busy"] = "clock"
    _: KW_ONLY
    needs: Needs | None = None
    priority: Priority = 0

    def check(self, where: str) -> None:
        check_quantity(f"{where}: uptime", self.uptime, values.positive)
        check_quantity(f"{where}: repair", self.repair)
        values.one_of(f"{where}: by", self.by, "clock", "busy")
        check_needs(f"{where}: needs", self.needs)
        check_priority(f"{where}: priority", self.priority)
        if isinstance(self.uptime, By):
            raise ModelError(
                f"{where}: uptime cannot be a By, since it spans many entities. Use a distribution."
            )
        for argument in ("repair", "needs", "priority"):
            if isinstance(getattr(self, argument), By) and self.by == "clock":
                raise ModelError(
                    f"{where}: {argument} cannot be a By, since by the clock a server may fail "
                    'with no entity on it. Use one for all entities, or by="busy".'
                )
        if not self.needs and self.priority != 0:
            raise ModelError(f"{where}: priority decides who gets a crew, but there is no needs=.")


@dataclass(frozen=True, repr=False)
class Setup(values.Described):
    """A server changes over before a job that is of another kind than its last.

    Args:
        attribute: The name of the attribute that is the kind.
        time: How long that takes, or a dict of such times by ``(from, to)``.
        first: Whether the first job takes a setup too. In a dict, that one is from ``None``.
        needs: The crew that a setup waits for, such as ``{setters: 1}``.
    """

    attribute: str
    time: Duration | Mapping[tuple[Hashable, Hashable], Duration]
    first: bool = False
    _: KW_ONLY
    needs: Needs | None = None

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
