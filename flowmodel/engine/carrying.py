"""The two ends of a Move: calling a carrier, and choosing and claiming a place to unload."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence, Sized
from functools import partial
from typing import TYPE_CHECKING, Any

from flowmodel.engine.admission import Admission
from flowmodel.engine.choices import Needs
from flowmodel.engine.fleet import Mover
from flowmodel.engine.lines import Junction
from flowmodel.engine.port import Link, Port
from flowmodel.engine.requests import Need, Request
from flowmodel.engine.station import Station
from flowmodel.engine.team import Member
from flowmodel.engine.visitors import way_in
from flowmodel.entity import Entity
from flowmodel.inputs.routes import Settle
from flowmodel.inputs.streams import Stream

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


class Carry(Request):
    """One entity's Move, which is also its request for a carrier."""

    __slots__ = ("movers", "on_gathered", "way_in", "way_out")
    way_in: Link
    way_out: Link
    #: Those that go along: its own members who move, and any that the entity already held.
    movers: list[Mover]
    #: Called when all who were coming are there.
    on_gathered: Callable[[Carry], None]

    def site(self) -> int:
        return self.way_in.sender.number

    def start(self) -> None:
        self.turn = next(self.asker.station.run.dispatcher.turns)
        if not self.coming:
            self.on_gathered(self)

    @property
    def may_pause(self) -> bool:  # type: ignore[override]
        return self.entity in self.asker.station.run.called

    def is_running(self, now: float) -> bool:
        return self.may_pause

    def stop(self, how: str = "resume", by: Request | None = None) -> None:
        station = self.asker.station
        if by is not None:
            station.note("interrupted", self.entity, by.entity.id)
        station.run.dispatcher.release(self)
        self.asked = self.entity.now
        station.run.dispatcher.enlist(self)

    def set_all(self, doing: int) -> None:
        for member in dict.fromkeys([*(self.members or ()), *self.movers]):
            member.team.set(member, doing)


class CarrierNeeds(Needs):
    """If entities may come ``escorted`` by members who move, those count towards the need."""

    def __init__(self, run: Run, needs: Any, stream: Stream, escorted: bool) -> None:
        super().__init__(run, needs, stream)
        self._holdings = run.holdings
        self.never_ample()
        if escorted:
            self.fixed = None

    def of(self, entity: Entity, whom: Entity, have: Sequence[Member] = ()) -> Need:
        held = [member for member in self._holdings.members_of(entity) if isinstance(member, Mover)]
        return super().of(entity, whom, held)


class Calls:
    """An entity whose turn has come leaves its line, but keeps its place while its carrier comes.

    ``on_call`` gets its request as that is granted.
    """

    def __init__(self, admission: Admission, on_call: Callable[[Carry], None]) -> None:
        self._admission, self._on_call = admission, on_call
        self._run = admission.station.run
        for link in admission.links:
            assert link.gate is not None
            link.gate, link.call = partial(self._is_open, link, link.gate), self._call

    def _is_open(self, link: Link, gate: Callable[[Entity], bool], entity: Entity) -> bool:
        """A Line makes the calls itself. Without one, they are made until a head can go at once."""
        if link.sender.only is None:
            return gate(entity)
        line = link.sender.line
        while gate(entity):
            if self._call(entity, link):
                return True
            line.popleft()
            if not line:
                break
            entity = next(iter(line))
        return False

    def _call(self, entity: Entity, link: Link) -> bool:
        admission, run, sender = self._admission, self._run, link.sender
        carry = admission.admitted.get(entity)
        if carry is None:
            carry = admission.admitted[entity] = admission.claim(entity)
        carry.way_in, carry.asked = link, min(entity.ready, run.clock.now)
        run.dispatcher.grant(carry)
        carry.turn = next(run.dispatcher.turns)
        self._on_call(carry)
        if not carry.coming:
            return True
        run.called[entity], carry.on_gathered = link, self._pick_up
        admission.hold_up(link, carry.need.lacked)
        run.station_of(sender).on_called(entity)
        if sender.on_reorder is not None:
            sender.on_reorder(entity)
        return False

    def _pick_up(self, carry: Carry) -> None:
        link, asked = self._run.called.pop(carry.entity), carry.asked
        if link.cause != carry.need.lacked:
            self._admission.hold_up(link, carry.need.lacked)
        self._run.hand_over(link.sender, carry.entity, link)
        carry.asked = asked


class Destinations(Junction):
    """The links out of a Move as its route sees them, with those that are already bound there."""

    settle: Settle

    def __init__(self, junction: Junction, port: Port) -> None:
        self.links_as_they_are = junction
        #: By target: how many are on their way, and have not yet claimed a place.
        self.bound_for: dict[Port, int] = defaultdict(int)
        self._any_will_do = False
        super().__init__(junction.fork, port, junction.stream, self._expected, junction.progress)

    def _expected(self, name: str) -> Sized:
        claims = self.links_as_they_are.claims(name)
        targets = [link.target for link in self.links if link.claims is claims]
        return _Expected(claims, self.bound_for, targets[0]) if targets else claims

    def is_open(self, index: int, entity: Entity) -> bool:
        link = self.links[index]
        taken = len(link.claims) + self.bound_for[link.target]
        return self._any_will_do or taken < link.target.capacity

    def choose(self, entity: Entity) -> Link:
        lane = self.settle(entity)
        index = lane.indices[0] if len(lane.indices) == 1 else lane.choose(entity)
        if index is None:
            self._any_will_do = True
            index, self._any_will_do = lane.choose(entity) or 0, False
        lane.used(index, entity)
        link = self.links[index]
        self.bound_for[link.target] += 1
        return link


class _Expected:
    def __init__(self, claims: Sized, bound_for: dict[Port, int], target: Port) -> None:
        self._claims, self._bound_for, self._target = claims, bound_for, target

    def __len__(self) -> int:
        return len(self._claims) + self._bound_for[self._target]


class Door:
    """Where entities claim a place in a target that has a limit, before they are unloaded.

    One that has to wait stands in the Move's line, at a link that is shut. A stand-in is pulled
    for it by rule 6, and ``on_place`` is then called.
    """

    def __init__(
        self,
        move: Station[Any],
        link: Link,
        destinations: Destinations,
        on_place: Callable[[Carry], None],
    ) -> None:
        run = self._run = move.run
        assert run.traffic is not None
        self._move, self._link, self._traffic = move, link, run.traffic
        self._bound_for, self._on_place = destinations.bound_for, on_place
        self._target, inside = run.station_of(link.target), run.outside()
        inside.receive = self._pulled
        self._way_in = way_in(self._target, inside)
        inputs = link.target.inputs
        inputs[inputs.index(link)] = inputs[-1]
        inputs.pop()
        link.gate = lambda entity: False
        self._waiting: dict[Entity, Carry] = {}

    def claim(self, carry: Carry) -> bool:
        """Claim a place now and return True, or wait for one."""
        link, run, entity = self._link, self._run, carry.entity
        if len(link.claims) < link.target.capacity:
            self._take_place(carry)
            return True
        stand_in, outside = run.nobody(), self._way_in.sender
        self._waiting[stand_in], outside.places[stand_in] = carry, None
        outside.line.append(stand_in)
        entity.ready = run.clock.now
        self._move.port.line.append(entity)
        run.waits.begin(entity, self._move.number, link.target.number)
        return False

    def _pulled(self, stand_in: Entity) -> None:
        carry = self._waiting.pop(stand_in)
        del self._link.claims[stand_in]
        self._move.port.line.remove(carry.entity)
        self._run.waits.end(carry.entity)
        self._take_place(carry)
        self._on_place(carry)

    def _take_place(self, carry: Carry) -> None:
        link, run = self._link, self._run
        link.claims[carry.entity] = None
        self._bound_for[link.target] -= 1
        self._traffic.keeping[carry] = link.target.number, max(run.clock.now, run.since)
        if self._target.on_set_out is not None:
            self._target.on_set_out(carry.entity)
        if link.target.on_change is not None:
            link.target.on_change()

    def entered(self, carry: Carry) -> None:
        number, start = self._traffic.keeping.pop(carry)
        self._traffic.kept[number] += max(self._run.clock.now - start, 0.0)
