"""Entities, and the hand-over that all components share: rules 3 to 7."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field


@dataclass(eq=False)
class Entity:
    """A batch has its first member's id and kind."""

    id: int
    kind: str | None = None
    parts: list = field(default_factory=list)
    visits: Counter = field(default_factory=Counter)
    parent: "Entity | None" = None
    pieces: list = field(default_factory=list)  # those that are still in the system
    held: list = field(default_factory=list)
    served_by: dict = field(default_factory=dict)

    def with_parts(self):
        return [self, *(each for part in self.parts for each in part.with_parts())]

    def last_served_by(self, pool):
        first = self.members()[0]
        return first.served_by.get(pool) or (first.parent and first.parent.last_served_by(pool))

    def members(self):
        return [member for part in self.parts for member in part.members()] or [self]


@dataclass(eq=False)
class Stay:
    """One entity's stay in one component."""

    entity: Entity
    came: float | None = None
    stamp: float | None = None  # when it became ready
    link: "Node | None" = None  # its settled route
    timer: tuple | None = None
    key: float = 0  # in a Queue: the lowest is the head
    quits: str | None = None  # in a Queue: "balk_to" or "renege_to"
    position: float = 0.0  # on a stepped Path or a Conveyor
    due: float = 0.0  # on a smooth Path: when it would reach the end if it were alone
    rank: int = 0  # on a smooth Path: the rank among ties of a timer set on entry


class Node:
    limited = False
    takes_any = False  # whether a Queue before it lets any entity go

    def __init__(self, engine, spec):
        self.engine = engine
        self.spec = spec
        self.name = spec["name"]
        self.inputs = []
        self.outputs = []  # a link is known by the component that it leads to
        self.stays = []  # in order of arrival
        self.expected = 0  # entities that have claimed a place here and not yet arrived
        self.places = None

    def start(self):
        pass

    def target(self):
        return self

    def straight_to(self):
        return self

    def entities(self):
        return [stay.entity for stay in self.stays]

    def count(self):
        walking = sum(len(path.stays) for path in self.engine.paths if path.target() is self)
        here = sum(len(entity.members()) for entity in self.entities())
        return here + self.expected - walking

    def senders(self, link):
        """Who sends along a link that ends here, and by which link of its own."""
        return self, link

    def load(self):
        return len(self.stays) + self.expected

    def has_room(self):
        return self.places is None or self.load() < self.places

    def is_open(self, stay, link):
        return self.has_room()

    def claim(self, stay, link):
        self.expected += 1

    def value(self, key, entity, spec=None, stream=None):
        """An argument's value for this entity."""
        match (spec or self.spec).get(key, 0):
            case {"by_entity": values}:
                return values[entity.id % len(values)]
            case {"by_kind": values}:
                return values[entity.kind]
            case {"turning": values}:
                return values[(entity.id + int(self.engine.now)) % len(values)]
            case {"pick": values}:
                return values[int(self.engine.draw(f"{self.name}.{stream or key}") * len(values))]
            case number:
                return number


class Exit(Node):
    def receive(self, entity):
        self.expected -= 1
        self.engine.write(self, "receive", entity)
        self.engine.depart(entity)


class Station(Node):
    """A component that holds entities and hands them over."""

    writes_ready_and_forward = True

    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.places = spec.get("capacity")
        self.by_age = spec.get("pull", "oldest") == "oldest"
        self.route = spec.get("route") or {}
        self.ready = []  # longest-ready first
        self.pulling = False
        self.last_used = -1

    @property
    def limited(self):
        return self.places is not None

    def receive(self, entity):
        self.expected -= 1
        self.engine.write(self, "receive", entity)
        for member in entity.members():
            member.visits[self.name] += 1
        self.admit(entity)

    def admit(self, entity):
        stay = Stay(entity, self.engine.now)
        self.stays.append(stay)
        delay = self.delay(entity)
        if delay is None:
            self.finish(stay)
        else:
            self.engine.note_busy(self, entity, delay)
            self.engine.advance(delay, self.finish, stay)

    def delay(self, entity):
        """How long the entity stays, or None to make it ready with no timer."""

    def finish(self, stay):
        """Rule 4."""
        self.stamp(stay)
        self.push()
        if self.spec.get("when_full") == "lose" and stay in self.stays:
            self.lose(stay)

    def stamp(self, stay):
        stay.stamp = self.engine.now
        self.ready.append(stay)
        if self.writes_ready_and_forward:
            self.engine.write(self, "ready", stay.entity)
        self.engine.review_stocks()

    def free_to_go(self):
        return self.ready

    def remove(self, stay):
        self.stays.remove(stay)
        self.ready.remove(stay)

    def lose(self, stay):
        self.remove(stay)
        self.engine.write(self, "lost", stay.entity)
        self.engine.depart(stay.entity)
        self.refill()

    def push(self):
        """Rule 4: send entities until none of them can go."""
        while not self.pulling:
            self.settle_routes()
            for stay in self.free_to_go():
                if link := self.pick_link(stay):
                    self.send(stay, link)
                    break
            else:
                return

    def send(self, stay, link):
        """Rule 5."""
        link.target().claim(stay, link)
        self.remove(stay)
        if self.writes_ready_and_forward:
            self.engine.write(self, "forward", stay.entity)
        if link in self.outputs:
            self.last_used = self.outputs.index(link)
        self.refill()
        link.receive(stay.entity)

    def refill(self):
        if self.limited:
            before, self.pulling = self.pulling, True
            self.pull()
            self.pulling = before

    def offers(self, busy_too=False, all_willing=False):
        """Rule 6: each input's sender, entity and link, in the order of preference."""
        lines = []
        for sender, link in (node.senders(self) for node in self.inputs):
            if not sender.pulling:
                sender.settle_routes()
            elif not busy_too:
                continue
            if willing := [stay for stay in sender.free_to_go() if link in sender.allowed(stay)]:
                lines.append([(sender, stay, link) for stay in willing])
        if self.by_age:
            lines.sort(key=lambda line: line[0][1].stamp)
        lines.sort(key=lambda line: line[0][1].stamp == math.inf)
        return [offer for line in lines for offer in (line if all_willing else line[:1])]

    def pull(self):
        while self.has_room() and (offers := self.offers()):
            sender, stay, link = offers[0]
            sender.send(stay, link)
            sender.push()

    def settle_routes(self):
        """Rule 7."""
        for stay in self.free_to_go():
            stay.link = stay.link or self.settled_link(stay.entity)

    def settled_link(self, entity):
        if len(self.outputs) == 1:
            return self.outputs[0]
        match self.route:
            case {"shares": _}:
                u = self.engine.draw(f"{self.name}.route")
                totals = itertools.accumulate(self.shares())
                return self.outputs[next(i for i, total in enumerate(totals) if total >= u)]
            case {"choose": names}:
                return self.link_named(names[(entity.id + int(self.engine.now)) % len(names)])
            case {"by_kind": names}:
                return self.link_named(names[entity.kind])
            case {"again": [back, onward]}:
                again = entity.members()[0].visits[self.name] <= entity.id % 3
                return self.link_named(back if again else onward)
        return None

    def shares(self):
        return self.route["shares"]

    def link_named(self, name):
        by_next = [link for link in self.outputs if link.name == name]
        by_target = [link for link in self.outputs if link.target().name == name]
        return (by_next + by_target)[0]

    def allowed(self, stay):
        return [stay.link] if stay.link else self.outputs

    def pick_link(self, stay):
        """The open link that the entity would take now, or None."""
        links = self.allowed(stay)
        if "shortest" in self.route:
            links = sorted(links, key=self.crowd)
        elif not self.route:
            links = links[self.last_used + 1 :] + links[: self.last_used + 1]
        return next((link for link in links if link.target().is_open(stay, link)), None)

    def crowd(self, link):
        nodes = [link.target()]
        for name, others in self.route["shortest"].items():
            if self.link_named(name) is link:
                nodes += [self.engine.nodes[other] for other in others]
        return sum(node.load() for node in nodes)

    def could_free_a_place(self, stuck):
        """Whether an entity might leave one day, if those in `stuck` never take another."""
        free = self.free_to_go()
        if len(free) < self.most_free_to_go():
            return True
        return any(link.target() not in stuck for stay in free for link in self.allowed(stay))
