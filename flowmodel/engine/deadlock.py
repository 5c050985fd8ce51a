"""Finds entities that wait on each other for good.

A *waiter* is a station's ready entities, a request made inside a component, a split parent, or the
next entity that is to come to a station. Each is stuck only if others are, so those that may still
move are struck off one by one. What remains has a ring.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from flowmodel.engine.flow.line import Line
from flowmodel.engine.flow.port import Link
from flowmodel.engine.resources.allocator import Loss, PlaceNeed, Request, Share
from flowmodel.engine.resources.resource import Resource, Unit
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import listed

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


class _Delivery(NamedTuple):
    """The next entity to become ready at a station."""

    station: Station


class _Obstacle(NamedTuple):
    """``waiter`` must move first, for there to be a place, member or part of ``awaited``."""

    waiter: Any
    awaited: int
    #: "place", "member", "turn", "part" or "piece".
    what: str
    holder: Entity | None = None


def find_deadlock(run: Run) -> tuple[tuple[str, ...], str] | None:
    """The names of the components in a ring that can never move, and a message on it."""
    if not run.network.may_deadlock or run.allocator.pending:
        return None
    roots: list[Any] = [station for station in run.stations.values() if station.port.line.size]
    needs = [need for resource in run.resources for need in resource.wanted_by]
    needs += [s.port.ranked for s in run.stations.values() if s.port.ranked is not None]
    requests = (request for need in dict.fromkeys(needs) for request in need.requests())
    inside = [each for each in requests if each.link is None and each.station is not None]
    if not (roots or inside):
        return None
    search = _Search(run, inside)
    stuck = search.stuck([*roots, *inside])
    if not stuck:
        return None
    waiter, walked = next(iter(stuck)), dict[Any, int]()
    while waiter not in walked:
        walked[waiter] = len(walked)
        waiter = stuck[waiter][0].waiter
    ring = list(walked)[walked[waiter] :]
    first = min(range(len(ring)), key=lambda n: _station(ring[n]).number)
    ring = ring[first:] + ring[:first]
    names = tuple(dict.fromkeys(_station(waiter).node.name for waiter in ring))
    return names, _message(run, names, [(waiter, stuck[waiter][0]) for waiter in ring])


def _station(waiter: Any) -> Station:
    if isinstance(waiter, Station):
        return waiter
    station: Station = waiter.station
    return station


class _Search:
    def __init__(self, run: Run, inside: list[Request]) -> None:
        self._run, self._inside = run, inside
        self._may_move: set[Any] = {None}

    def stuck(self, roots: list[Any]) -> dict[Any, list[_Obstacle]]:
        stuck: dict[Any, list[_Obstacle]] = dict.fromkeys(roots, [])  # noqa: RUF024
        behind: dict[Any, dict[Any, None]] = defaultdict(dict)
        pending = dict.fromkeys(roots[::-1])
        while pending:
            waiter = pending.popitem()[0]
            stuck[waiter] = self._obstacles(waiter)
            for obstacle in stuck[waiter]:
                behind[obstacle.waiter][waiter] = None
                if obstacle.waiter not in stuck:
                    stuck[obstacle.waiter], pending[obstacle.waiter] = [], None
            if not stuck[waiter]:
                del stuck[waiter]
                self._may_move.add(waiter)
                pending |= {other: None for other in behind.pop(waiter, ()) if other in stuck}
        return stuck

    def _stuck_only(self, obstacles: Iterable[_Obstacle]) -> list[_Obstacle]:
        return [obstacle for obstacle in obstacles if obstacle.waiter not in self._may_move]

    def _obstacles(self, waiter: Any) -> list[_Obstacle]:
        """What keeps it from moving, if those do not move either. None are left if it may."""
        if isinstance(waiter, Request):
            return self._for_request(waiter)
        if isinstance(waiter, _Delivery):
            return self._for_delivery(waiter.station)
        if not isinstance(waiter, Station):  # It is the family of an entity that has been split.
            at = waiter.station.number
            return self._stuck_only(
                _Obstacle(self._locate(p), at, "piece", p) for p in waiter.abroad
            )
        if waiter.may_change_its_mind():
            return []
        heads = waiter.heads()
        return _all(self._for_link(e, line, link) for e, line in heads for link in line.links)

    def _for_link(self, head: Entity, line: Line, link: Link) -> list[_Obstacle]:
        target = self._run.station_of(link.target) if link.target.inputs else None
        if target is None:
            return []
        if link.inlet is None or link.inlet is not target.inlet:
            return self._for_place(target, head)
        if (offer := link.inlet.offer_for(line, link)) is not None:
            return self._for_request(offer)
        missing = link.inlet.missing(line) if link.inlet.takes_loads else ()
        return [each for links in missing for each in self._for_parts(links)]

    def _for_place(self, target: Station, entity: Entity) -> list[_Obstacle]:
        if target.servers is not None and target.servers.port is not None:
            return self._for_units(target.servers, 1, "place")
        repair = target.node.motion and target.servers and target.servers.units[0].repair
        if repair and repair.rank:  # A belt that is down takes nobody until it has its crew.
            return self._stuck_only([_Obstacle(repair, target.number, "place")])
        return [] if target.port.has_room(entity) else self._for_room(target)

    def _for_room(self, station: Station) -> list[_Obstacle]:
        """In a station that is full."""
        port, awaited = station.port, station.number
        # One whose carrier was called away has left the line, and waits with a request of its own.
        called = [
            r for r in self._inside if r.entity in self._run.called and r.entity in port.places
        ]
        if called and len(called) + len(port.line) >= len(port.places):
            waiters = [*called, *[station] * bool(port.line)]
            return _all(self._stuck_only([_Obstacle(each, awaited, "place")]) for each in waiters)
        is_blocked = port.line and not station.may_free_itself()
        return self._stuck_only([_Obstacle(station, awaited, "place")] if is_blocked else ())

    def _for_request(self, request: Request) -> list[_Obstacle]:
        need = request.need
        if isinstance(need, PlaceNeed):
            return self._for_place(self._run.station_of(need.port), request.entity)
        if need.later is not None or request.may_lose() == Loss.ENTITY:
            return []
        return _all(self._for_option(option, request) for option in need.options)

    def _for_option(self, option: list[Share], request: Request) -> list[_Obstacle]:
        found = self._stuck_only(self._held(s.unit, "member") for s in option if s.unit)
        for share in option:
            source = share.source
            if isinstance(source, Resource):
                found += self._for_units(source, share.count, "member")
            ahead = request.need.ahead_at(source, request) if source.strict else None
            if ahead is not None and not ahead.may_lose():
                waiter = ahead if ahead.link is None else self._run.station_of(ahead.link.sender)
                found += self._stuck_only([_Obstacle(waiter, source.number, "turn", ahead.entity)])
        return found

    def _for_units(self, resource: Resource, count: float, what: str) -> list[_Obstacle]:
        found = self._stuck_only(self._held(unit, what) for unit in resource.units)
        most = resource.schedule.most()
        return found if most - len(found) < count <= most else []

    def _held(self, unit: Unit, what: str) -> _Obstacle:
        holder, repair = unit.holder, unit.repair
        waiter = None if holder is None or unit.may_be_lost() else holder.stuck_at(self._locate)
        if waiter is None and repair is not None and repair.rank is not None and repair.station:
            waiter = repair
        return _Obstacle(waiter, unit.resource.number, what, holder.entity if holder else None)

    def _for_parts(self, links: list[Link]) -> list[_Obstacle]:
        senders = [self._run.station_of(link.sender) for link in links]
        return _all(self._stuck_only([_Obstacle(_Delivery(s), s.number, "part")]) for s in senders)

    def _for_delivery(self, station: Station) -> list[_Obstacle]:
        port = station.port
        is_open_to_users = hasattr(port.holder.put_queue, "on_call")
        if station.node.role != "stop" or is_open_to_users or len(port.places) > len(port.line):
            return []
        if len(port.places) >= port.capacity:
            return self._for_room(station)
        return _all(self._for_input(link) for link in port.inputs)

    def _for_input(self, link: Link) -> list[_Obstacle]:
        sender = self._run.station_of(link.sender)
        if heads := [(head, line) for head, line in sender.heads() if link in line.links]:
            return _all(self._for_link(head, line, link) for head, line in heads)
        behind_its_head = sender.port.line.size and sender.lets_only_the_head_go()
        waiter = sender if behind_its_head else _Delivery(sender)
        return self._stuck_only([_Obstacle(waiter, sender.number, "part")])

    def _locate(self, entity: Entity) -> Any:
        return self._places.get(entity.members[0])

    @cached_property
    def _places(self) -> dict[Entity, Any]:
        """The waiter that each entity which is not moving belongs to."""
        found: list[tuple[Entity, Any]] = []
        for station in self._run.stations.values():
            port = station.port
            behind_head = station.node.motion is not None and port.line.size
            found += [(entity, station) for entity in (port.places if behind_head else port.line)]
            for unit in station.servers.users if station.servers else ():
                if unit.repair and unit.repair.rank and not unit.is_between_jobs():
                    found.append((unit.holder.entity, unit.repair))
        found += [(request.entity, request) for request in self._inside]
        for family in self._run.families.values():
            found += [(entity, family) for entity in (family.parent, *family.gathered)]
        return {member: waiter for entity, waiter in found for member in entity.members}


def _all(alternatives: Iterable[list[_Obstacle]]) -> list[_Obstacle]:
    """The obstacles to each of some alternatives, or none if any one has none."""
    found: list[_Obstacle] = []
    for obstacles in alternatives:
        if not obstacles:
            return []
        found += obstacles
    return found


def _message(run: Run, names: tuple[str, ...], ring: list[tuple[Any, _Obstacle]]) -> str:
    times = [0.0]
    for waiter, _ in ring:
        if isinstance(waiter, Station):
            times += [entity.ready for entity in waiter.port.line if entity.ready <= run.clock.now]
        elif isinstance(waiter, Request):
            times.append(waiter.asked)
    opening, kinds = f"Deadlock since time {max(times):g}:", {each.what for _, each in ring}
    if kinds == {"place"}:
        return (
            f"{opening} {listed(names, 30)} are all full, and each waits for the next. Add a Queue "
            "or more places to the ring, or let fewer in."
        )
    links = [_in_words(run, waiter, obstacle) for waiter, obstacle in ring[:12]]
    advice = (
        "Give the inputs more places, or let the parts in in the order in which they are used."
        if "part" in kinds
        else "Take them all at once or always in one order, release sooner, or add members."
    )
    return f"{opening} {'; '.join(dict.fromkeys(links))}. {advice}"


def _in_words(run: Run, waiter: Any, obstacle: _Obstacle) -> str:
    station, awaited, holder = _station(waiter), run.names[obstacle.awaited], obstacle.holder
    where = f'"{station.node.name}"'
    if isinstance(waiter, _Delivery):
        who = f"the next for {where} waits"
    else:
        first = next(iter(station.port.line)) if waiter is station else None
        entity = first or (waiter.entity if isinstance(waiter, Request) else waiter.parent)
        who = f"entity {entity.id} waits in {where}" if entity.id else f"a repair of {where} waits"
    held = f", which entity {holder.id} holds" if holder and holder.id else ""
    return (
        who
        + {
            "place": f' for a place in "{awaited}"' + (held or ", which is full"),
            "member": f' for "{awaited}"{held}',
            "turn": f' for its turn at "{awaited}", after entity {holder and holder.id}',
            "part": f' for a part from "{awaited}"',
            "piece": f" for its piece, entity {holder and holder.id}",
        }[obstacle.what]
    )
