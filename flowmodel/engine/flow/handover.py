"""Rules 3 to 7, once, for every component."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from flowmodel import limits
from flowmodel._extensions import declared
from flowmodel.engine.adapter import Clock
from flowmodel.engine.flow.port import Count, Link, Port
from flowmodel.entity import Context, Entity
from flowmodel.records.buffer import RowBuffer


class Flow:
    """Moves the entities of one run, and records their visits."""

    clock: Clock
    context: Context
    visits: RowBuffer
    stays: RowBuffer
    system: Count
    #: How many entities have been numbered, and how many pieces are in the system.
    created: int
    pieces: int
    #: How often work has stopped short of its end, which is progress all the same.
    stretches: int
    #: How many may be in the system, and what gives the error for one more.
    _most: int
    overloaded: Callable[[], Exception]
    #: The entity that ``_pull`` has taken.
    _pulled: Entity | None
    __slots__ = declared()

    def __init__(
        self, clock: Clock, context: Context, visits: RowBuffer, stays: RowBuffer, since: float
    ) -> None:
        self.clock, self.visits, self.stays, self.system = clock, visits, stays, Count(since)
        self.created = self.pieces = self.stretches = 0
        self.context, self._pulled, self._most = context, None, limits.ENTITIES_INSIDE

    def new_entity(self) -> Entity:
        if self.system.count + self.pieces >= self._most:
            raise self.overloaded()
        self.created += 1
        entity: Entity = Entity.__new__(Entity)
        entity.init_entity(self.created, self.context, self.clock.now)
        return entity

    def admit(self, port: Port, entity: Entity) -> None:
        """Bring a new entity into the system, at ``port``. It is not yet ready."""
        now = self.clock.now
        system = self.system
        if system.count >= system.peak:
            system.add(1, now)
        else:
            system.count += 1
        if port.count >= port.peak:
            port.add(1, now)
        else:
            port.count += 1
        port.places[entity] = None
        port.last = entity
        if port.on_enter is not None:
            port.on_enter(entity)

    def fill(self, port: Port) -> None:
        """Pull for every open place, as when a server comes on duty."""
        while True:
            link = self._pull(port)
            if link is None:
                return
            self.hand_over(link.sender, self._pulled, link)

    def _pull(self, port: Port) -> Link | None:
        """Take the entity for one open place out of its line, and give its link (rule 6)."""
        link: Link
        way: Link | None = None
        best: Entity | None = None
        if len(port.places) >= port.capacity:
            return None
        if port.ranked is not None:
            port.ranked.wake()
            return None
        for link in port.inputs:
            line = link.sender.line
            if not line.size:
                continue
            if link.sender.pulling:
                line.retry(link.index)
                continue
            if link is link.sender.only and len(port.inputs) == 1:
                self._pulled = line.pop()
                return link
            entity = line.offer(link.index)
            if entity is not None and (best is None or entity.ready < best.ready):
                best, way = entity, link
                if not port.pulls_oldest:
                    break
        if way is None or best is None or not (port.accepts is None or port.accepts(best)):
            return None
        way.sender.line.take(best, way.index)
        self._pulled = best
        return way

    def hand_over(self, port: Port, entity: Entity | None, link: Link | None) -> None:
        """Move all that can move, starting at ``port``.

        With an entity, that entity has just become ready. With a link too, it is already out of
        its line and takes that link. With neither, those that are in line try again.

        This is one function with its own stack, because a call per step would double the cost of
        a run, and recursion would overflow on a long blocked line. A frame on the stack is a send
        that waits for its sender's pull to end, or a port whose next entity has yet to try; it
        ends with the frame below it.
        """
        source: Link | None
        now = self.clock.now
        stack: Any = None
        while True:
            if link is None:
                # Rule 4: the entity becomes ready, and the longest-ready one tries.
                line, only = port.line, port.only
                is_open = (
                    only is not None
                    and only.inlet is None
                    and not port.pulling
                    and len(only.target.places) < only.target.capacity
                )
                if entity is not None:
                    entity.ready = now
                    if port.on_ready is not None:
                        port.on_ready(entity)
                    if port.sees_lining_up:
                        port.owner.lined_up(entity)
                    if is_open and not line.size:
                        link = only
                    elif only is None and not (line.size or port.pulling):
                        link = line.pass_or_add(entity)
                    else:
                        line.add(entity)
                if link is None and line.size:
                    if is_open:
                        entity, link = line.pop(), only
                    elif only is None and not port.pulling:
                        entity = line.next_out()
                        if entity is not None:
                            link = line.links[0]

            if link is not None and entity is not None:
                # Rule 5: it leaves and claims its next place.
                if entity.ready > now:
                    port.owner.create(entity)
                target = link.target
                del port.places[entity]
                target.places[entity] = None
                wait = now - entity.ready + entity.paused
                if wait:
                    entity.waited += wait
                    entity.paused = 0.0
                server = entity.unit if port.numbered else 0
                self.visits.add(
                    entity.id,
                    link.code,
                    link.cause,
                    entity.entered,
                    entity.ready,
                    now,
                    wait,
                    server,
                )
                if port.count > port.peak and now > port.changed:
                    port.add(-1, now)
                else:
                    port.count -= 1
                following = link.next
                if following.count >= following.peak:
                    following.add(1, now)
                else:
                    following.count += 1
                if port.on_leave is not None:
                    port.on_leave(entity, link)
                if port.sees_leaving:
                    port.owner.left(entity, link)
                if server:
                    entity.unit = 0
                    if port.idle_servers is not None:
                        port.idle_servers.append(server)
                if target.reserves and link.claims:
                    target.owner.reserve(entity, link)

                # Rule 6: the sender pulls before the entity is received.
                if port.limited:
                    port.pulling = True  # Or a port with a link to itself would pull its own.
                    source = self._pull(port)
                    if source is not None:
                        stack = port, entity, link, stack
                        port, entity, link = source.sender, self._pulled, source
                        continue
                    port.pulling = False
            elif stack is None:
                return
            else:
                port, entity, link, stack = stack

            # Receive, and unwind the stack, until some port has an entity to try.
            while link is not None and entity is not None:
                if port.pulling:
                    source = self._pull(port) if port.refills else None
                    if source is not None:
                        stack = port, entity, link, stack
                        port, entity, link = source.sender, self._pulled, source
                        break
                    port.pulling = False
                # The next in line tries, unless it would want the same full target.
                only = port.only
                if port.line.size and (
                    link is not only
                    or (only.inlet is None and len(only.target.places) < only.target.capacity)
                ):
                    stack = port, None, None, stack

                port = link.next
                link = None
                entity.entered = now
                port.last = entity
                if port.numbered and port.duration is not None:
                    entity.unit = 1 if port.idle_servers is None else port.idle_servers.popleft()
                    entity.gave_up = 0
                if port.on_enter is not None:
                    port.on_enter(entity)
                if port.instant:
                    break
                if port.duration is not None:
                    port.actor.advance(port.duration(entity), entity)
                elif port.owner.receive(entity):
                    entity = None
                    break
                if stack is None:
                    return
                port, entity, link, stack = stack
