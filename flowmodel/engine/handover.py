"""Rules 3 to 7, once, for every component."""

from __future__ import annotations

from typing import Any, Protocol

from flowmodel.engine.adapter import Clock
from flowmodel.engine.port import Link, Port
from flowmodel.entity import Entity
from flowmodel.records.log import Log, pack_row


class HandOver(Protocol):
    def __call__(self, port: Port, entity: Entity | None = None, link: Link | None = None) -> None:
        """Move all that can move, starting at ``port``.

        With an entity, that entity has just become ready. With a link too, it is already out of
        its line and takes that link. With neither, those that are in line try again.
        """


def longest_ready(port: Port) -> tuple[Entity, Link] | tuple[None, None]:
    """The entity that ``port`` would pull, and the link it would come by (rule 6)."""
    best: tuple[Entity, Link] | tuple[None, None] = None, None
    for link in port.inputs:
        sender = link.sender
        if sender.pulling or not sender.line or (entity := link.offer()) is None:
            continue
        if not port.pulls_oldest:
            return entity, link
        if best[0] is None or entity.ready < best[0].ready:
            best = entity, link
    return best


def pull(port: Port) -> tuple[Entity, Link] | tuple[None, None]:
    """Take the entity for one open place of ``port`` out of its line."""
    found = longest_ready(port) if len(port.places) < port.capacity else (None, None)
    if found[1] is not None:
        found[1].take(found[0])
    return found


def make_hand_over(clock: Clock, log: Log) -> HandOver:
    """The hand-over of one run.

    It is one function with its own stack, because a call per step would double the cost of a
    run, and recursion would overflow on a long blocked line. A frame on the stack is a send that
    waits for its sender's pull to end, or a port whose next entity has yet to try; it ends with
    the frame below it.
    """
    visits, full = log.visits.buffer, log.chunk_bytes
    record, pack = visits.extend, pack_row

    def hand_over(port: Port, entity: Any = None, link: Any = None) -> None:
        now = clock.now
        stack: Any = None
        while True:
            if link is None:
                # Rule 4: the entity becomes ready, and the longest-ready one tries.
                line = port.line
                if entity is not None:
                    entity.ready = now
                    if port.on_ready is not None:
                        port.on_ready(entity)
                    link = port.open_output
                    if link is None or line or port.pulling:
                        line.append(entity)
                        link = None
                if link is None and not port.pulling:
                    only: Any = port.only
                    if only is None:
                        entity, link = line.take_sendable()
                    elif (
                        line
                        and len(only.claims) < only.target.capacity
                        and (only.gate is None or only.gate(next(iter(line))))
                    ):
                        entity = line.popleft()
                        link = only

            if link is not None:
                # Rule 5: it leaves and claims its next place.
                del port.places[entity]
                link.claims[entity] = None
                wait = now - entity.ready + entity.paused
                if wait:
                    entity.waited += wait
                    entity.paused = 0.0
                record(
                    pack(entity.id, link.code, link.cause, entity.entered, entity.ready, now, wait)
                )
                count = port.count
                if count > port.peak and now > port.changed:
                    port.mind_peak(now)
                port.count = count - 1
                following = link.next
                count = following.count
                if count >= following.peak:
                    following.mind_peak(now)
                following.count = count + 1
                if port.on_leave is not None:
                    port.on_leave(entity, link)
                if len(visits) > full:
                    log.flush()

                # Rule 6: the sender pulls before the entity is received.
                if port.limited:
                    source = port.sole_input
                    if source is None:
                        port.pulling = True  # Or a port with a link to itself would pull its own.
                        pulled, source = pull(port)
                        port.pulling = False
                    else:
                        sender = source.sender
                        if sender.line and not sender.pulling and len(port.places) < port.capacity:
                            pulled = sender.line.popleft()
                        else:
                            source = None
                    if source is not None:
                        port.pulling = True
                        stack = port, entity, link, stack
                        port, entity, link = source.sender, pulled, source
                        continue
            elif stack is None:
                return
            else:
                port, entity, link, stack = stack

            # Receive, and unwind the stack, until some port has an entity to try.
            while link is not None:
                if port.pulling:
                    if port.refills:
                        pulled, source = pull(port)
                        if source is not None:
                            stack = port, entity, link, stack
                            port, entity, link = source.sender, pulled, source
                            break
                    port.pulling = False
                # The next in line tries, unless it would want the same full target.
                if port.line:
                    only = port.only
                    if link is not only or len(only.claims) < only.target.capacity:
                        stack = port, None, None, stack

                port = link.next
                link = None
                entity.entered = now
                port.last = entity
                if port.on_enter is not None:
                    port.on_enter(entity)
                if port.instant:
                    break
                if port.duration is not None:
                    port.advance(port.duration(entity), entity)
                elif port.receive(entity):
                    entity = None
                    break
                if stack is None:
                    return
                port, entity, link, stack = stack

    return hand_over
