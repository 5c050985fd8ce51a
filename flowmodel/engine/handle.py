"""What a user's function or process sees of a run."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import simpy

from flowmodel.engine import simpy_api
from flowmodel.engine.adapter import SimPyResource, SimPyStore
from flowmodel.entity import Context, Entity
from flowmodel.errors import ModelError, UnknownName
from flowmodel.inputs.streams import Stream

if TYPE_CHECKING:
    from flowmodel.engine.resources.allocator import Source
    from flowmodel.engine.resources.resource import Unit
    from flowmodel.engine.run import Run


class _State(dict[Any, Any]):
    """A run's state, which tells the gates that have read a key when that may have changed."""

    def __init__(self, view: View, initial: dict[Any, Any]) -> None:
        super().__init__(initial)
        self._view = view
        self._readers: dict[Callable[[], None], None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(dict.items(self)),)

    def _used(self, may_change: bool) -> None:
        if self._view.reader is not None:
            self._readers[self._view.reader] = None
        elif may_change:
            for reader in self._readers:
                reader()


def _tracked(name: str, changes: bool) -> Callable[..., Any]:
    def method(self: _State, *arguments: Any, **keywords: Any) -> Any:
        found = getattr(dict, name)(self, *arguments, **keywords)
        # Whoever gets a list or the like may be about to change it.
        self._used(changes or not isinstance(found, int | float | str | None))
        return found

    return method


for _name in ("__getitem__", "__contains__", "__iter__", "__len__", "get", "items", "values"):
    setattr(_State, _name, _tracked(_name, False))
for _name in ("__setitem__", "__delitem__", "__ior__", "clear", "pop", "setdefault", "update"):
    setattr(_State, _name, _tracked(_name, True))


class View(Context):
    """A run as it is now, which is ``entity.sim`` in a user's function.

    Attributes:
        state: This run's own copy of the model's ``state``.
    """

    def __init__(self, run: Run) -> None:
        super().__init__(run.clock)
        self._run = run
        self._nobody = Entity(0, self, 0)
        #: While an ``order`` is worked out afresh: the server that is choosing.
        self.chooser: Unit | None = None
        self._handles: dict[str, Handle] = {}
        self.state: dict[Any, Any] = copy.deepcopy(run.network.state) if run.network.state else {}
        #: While a gate is being asked: what to call when anything that it reads changes.
        self.reader: Callable[[], None] | None = None
        #: For each gate that is a function: what to call when any attribute changes.
        self.gates: list[Callable[[], None]] = []

    def stop(self) -> None:
        """End the run when this event is over."""
        self.clock.stop()

    def generator_of(self, entity: Entity) -> np.random.Generator:
        owner = entity.members[0] if entity.id else self._nobody
        if owner.recall(entity.id) is None:
            stream = Stream(self._run.streams, f"entity {entity.id}", "entity.rng", None)
            owner.remember(entity.id, stream.generator)
        generator: np.random.Generator = owner.recall(entity.id)
        return generator

    def __getitem__(self, name: str) -> Handle:
        """The component, pool or stock of this name, as it is now."""
        if name not in self._handles:
            if name not in self._run.numbers:
                raise UnknownName(name, self._run.names)
            self._handles[name] = Handle(self._run, name)
        return self._handles[name]

    def growing(self, reader: Callable[[], None]) -> list[Source]:
        """What a gate has read, and of which more will be free by itself."""
        read = (handle.source for handle in self._handles.values() if reader in handle.readers)
        return [s for s in read if s and s.to_be_had() > s.available]

    def track_state(self) -> None:
        if not isinstance(self.state, _State):
            self.state = _State(self, self.state)

    def state_so_far(self) -> dict[Any, Any]:
        """A copy that the run can no longer change."""
        return copy.deepcopy(dict(dict.items(self.state))) if dict.__len__(self.state) else {}

    def attribute_set(self, entity: Entity, name: str, old: Any) -> None:
        log, tracer = self._run.log, self._run.tracer
        for ask_again in self.gates if self.reader is None else ():
            ask_again()
        if log.keep:
            log.attribute_changes.append((len(log.visits), entity.id, name, old))
        if tracer is not None:
            tracer.note(0, "attribute", entity.id, (name, (entity.attributes or {})[name]))


class Handle:
    """One component, pool or stock as it is now: ``sim[name]``, or ``entity.sim[name]``."""

    def __init__(self, run: Run, name: str) -> None:
        self._run, self._label = run, run.network[name].label
        self._station: Any = run.stations.get(name)
        self._stock = run.stocks.get(name)
        self._units = self._station.servers if self._station else run.pools.get(name)
        self.source = self._stock or self._units
        self.readers: dict[Callable[[], None], None] = {}

    def __repr__(self) -> str:
        return f"<{self._label} with {self.count}>"

    def _read(self) -> None:
        """If it is a gate that reads, have it asked again whenever anything here changes."""
        reader = self._run.view.reader
        if reader is None or reader in self.readers:
            return
        self.readers[reader] = None
        if len(self.readers) > 1:
            return
        if self._stock is not None:
            self._stock.on_change = self._changed
        if self._units is not None:
            self._units.watch(self._changed)
        if self._station is not None:
            for event in ("on_enter", "on_leave", "on_change"):
                self._station.port.watch(event, self._changed)
            for link in self._station.port.inputs:
                if link.next is not link.target:
                    link.sender.watch("on_leave", self._changed)

    def _changed(self, *_: object) -> None:
        for reader in self.readers:
            reader()

    def _lacks(self, what: str, instead: str) -> ModelError:
        return ModelError(f"{self._label} has no {what}. Use its {instead} instead.")

    @property
    def count(self) -> int:
        """How many entities are here, or how many of a pool are taken."""
        self._read()
        if self._station is not None:
            return int(self._station.port.count)
        if self._units is None:
            raise self._lacks("count", "level")
        return len(self._units.users)

    @property
    def free(self) -> float:
        """How many places, servers or members nobody has claimed, or the room in a stock."""
        self._read()
        if self._stock is not None:
            return self._stock.container.capacity - self._stock.container.level
        if self._units is not None:
            port = self._units.port
            free = self._units.available if port is None else port.capacity - len(port.places)
            return _whole(max(free, 0))
        port = self._station.port
        return (
            0 if self._station.node.places == 0 else max(port.holder.capacity - len(port.places), 0)
        )

    @property
    def level(self) -> float:
        """The amount in a stock, or how many servers or members the shifts now ask for."""
        self._read()
        if self._stock is not None:
            return self._stock.container.level
        if self._units is None and (self._station is None or not self._station.node.shifts):
            raise self._lacks("level", "count")
        return _whole(self._units.schedule.level if self._units else self._station.port.capacity)

    @property
    def last(self) -> Entity | None:
        """The entity that came in last, or None. In an ``order``, that of the choosing server."""
        self._read()
        if self._station is None:
            raise self._lacks("last entity", "level" if self._stock else "count")
        chooser = self._run.view.chooser
        is_choosing = chooser is not None and chooser.resource is self._units
        return chooser.last if chooser and is_choosing else self._station.port.last

    @property
    def process(self) -> simpy.Process:
        """The SimPy process that does this component's work."""
        owner = self._station or self._units or self._stock
        assert owner is not None
        process: simpy.Process = owner.actor.process
        return process

    @cached_property
    def container(self) -> simpy.Container:
        """The SimPy container of a stock."""
        if self._stock is None:
            raise self._lacks("container", "store or resource")
        return simpy_api.open_stock(self._run, self._stock)

    @cached_property
    def store(self) -> simpy.Store:
        """The SimPy store whose ``items`` have claimed a place here, next to leave first."""
        if self._station is None or not isinstance(self._station.port.holder, SimPyStore):
            raise self._lacks("store", "container" if self._stock else "resource")
        return simpy_api.open_store(self._station, self._station.port.holder)

    @cached_property
    def resource(self) -> simpy.Resource:
        """The SimPy resource whose ``users`` have claimed a server, or a member of the pool."""
        if self._units is not None and self._units.port is None:
            return simpy_api.open_pool(self._run, self._units)
        if self._station is None or not isinstance(self._station.port.holder, SimPyResource):
            raise self._lacks("resource", "container" if self._stock else "store")
        return simpy_api.open_servers(self._station, self._station.port.holder)

    def put(self, attributes: Mapping[str, Any] | None = None, /, **more: Any) -> Entity:
        """Create an entity in an Entry, now, and return it.

        Args:
            attributes: Its attributes, as a dict.
            **more: Or as keywords.
        """
        if not hasattr(self._station, "put"):
            raise ModelError(f"{self._label} has no put(). Entities come in through an Entry.")
        entity: Entity = self._station.put({**(attributes or {}), **more})
        return entity

    def next_exit(self) -> simpy.Event:
        """An event whose value is the next entity to reach an Exit."""
        if not hasattr(self._station, "next_exit"):
            raise ModelError(f"{self._label} has no next_exit(). Only an Exit has.")
        event: simpy.Event = self._station.next_exit()
        return event


def _whole(count: float) -> float:
    return count if count == float("inf") else int(count)
