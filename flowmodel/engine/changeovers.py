"""Whether a server needs a setup before a job, and how long that takes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from flowmodel.engine.station import Station
from flowmodel.engine.team import UNUSED, Member
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.downtime import Setup
from flowmodel.inputs.quantities import duration_sampler

#: What a server is set up for while a setup is under way.
NOTHING = object()


class Changeovers:
    def __init__(self, setup: Setup, station: Station[Any]) -> None:
        self._setup = setup
        self._stream = station.stream("setup")
        self._time = duration_sampler(setup.time, self._stream)

    def kind_of(self, entity: Entity) -> Hashable:
        """What a server must be set up for, to serve this entity."""
        name = self._setup.attribute
        if name not in entity:
            raise ModelError(
                f'{self._stream.context(entity)}: the attribute "{name}" is not set. '
                "Give it in the attributes= of the Arrivals."
            )
        kind: Hashable = tuple(entity[name]) if isinstance(entity[name], list) else entity[name]
        try:
            hash(kind)
        except TypeError:
            where = f'{self._stream.context(entity)}: the attribute "{name}"'
            raise values.refusal(where, "a plain value, such as text or a number", kind) from None
        return kind

    def begin(self, server: Member, entity: Entity, kind: Hashable, left: float | None) -> float:
        """The setup time that is still due, given what is ``left`` of one that was cut short."""
        last = server.set_up_for
        if last is kind or last == kind or (last is UNUSED and not self._setup.first):
            due = 0.0
        else:
            due = self._time(entity) if left is None else left
        server.set_up_for = NOTHING if due else kind
        return due
