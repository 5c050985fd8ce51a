"""What a user's function or process sees of a run."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import simpy

from flowmodel.engine import visitors
from flowmodel.engine.adapter import Resource, Store
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, UnknownName

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


class View:
    """A run as it is now, which is ``entity.sim`` in a user's function."""

    def __init__(self, run: Run) -> None:
        self._run, self.clock = run, run.clock
        self._handles: dict[str, Handle] = {}
        self.state: dict[Any, Any] = {}

    def __getitem__(self, name: str) -> Handle:
        """The component or pool of this name, as it is now."""
        if name not in self._handles:
            if name not in self._run.numbers:
                raise UnknownName(name, self._run.names)
            self._handles[name] = Handle(self._run, name)
        return self._handles[name]

    def attribute_set(self, entity: Entity, name: str, old: Any) -> None:
        log, tracer = self._run.log, self._run.tracer
        if log.keep:
            log.attribute_changes.append((len(log.visits), entity.id, name, old))
        if tracer is not None:
            tracer.note(0, "attribute", entity.id, (name, entity[name]))


class Handle:
    """One component or pool in a run."""

    def __init__(self, run: Run, name: str) -> None:
        self._run, self._label = run, run.network[name].label
        self._station, self._team = run.stations.get(name), run.pools.get(name)

    def __repr__(self) -> str:
        return f"<{self._label} with {self.count}>"

    @property
    def count(self) -> int:
        """How many entities are here, or how many of a pool are at work."""
        return self._station.port.count if self._station else len(self.resource.users)

    @property
    def process(self) -> simpy.Process:
        """The SimPy process that does this component's work."""
        owner = self._station or self._team
        assert owner is not None
        return owner.actor.process

    @cached_property
    def store(self) -> simpy.Store:
        """The SimPy store whose ``items`` have claimed a place here, next to leave first."""
        if self._station is None or not isinstance(self._station.port.holder, Store):
            raise ModelError(f"{self._label} has no store. Use its resource instead.")
        return visitors.open_store(self._station, self._station.port.holder)

    @cached_property
    def resource(self) -> simpy.Resource:
        """The SimPy resource whose ``users`` have claimed a server, or a member of the pool."""
        if self._team is not None:
            return visitors.open_pool(self._run, self._team)
        if self._station is None or not isinstance(self._station.port.holder, Resource):
            raise ModelError(f"{self._label} has no resource. Use its store instead.")
        return visitors.open_servers(self._station, self._station.port.holder)

    def put(self, attributes: Mapping[str, Any] | None = None, /, **more: Any) -> Entity:
        """Create an entity in an Entry, now, with these attributes."""
        if self._station is None:
            raise ModelError(f"{self._label} has no put(). Entities come in through an Entry.")
        return self._station.put({**(attributes or {}), **more})

    def next_exit(self) -> simpy.Event:
        """An event whose value is the next entity to reach an Exit."""
        if self._station is None:
            raise ModelError(f"{self._label} has no next_exit(). Only an Exit has.")
        return self._station.next_exit()
