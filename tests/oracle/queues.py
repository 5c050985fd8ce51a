"""Where entities come in, queue and gather."""

import itertools
import math

from tests.oracle.staff import Roster
from tests.oracle.stations import Entity, Node, Station, Stay

NOWHERE = object()  # the link of an entity that is to be lost


class Entry(Station):
    writes_ready_and_forward = False


class Arrivals(Station):
    """Rule 8."""

    writes_ready_and_forward = False
    block = 0

    def start(self):
        if "counts" in self.spec:
            self.start_block(0)
        elif "at" in self.spec:
            self.schedule(self.engine.jump, self.spec["at"])
        else:
            gap, first = self.spec["every"], self.spec.get("first")
            gaps = [gap if first is None else first] + [gap] * (self.spec["count"] - 1)
            self.schedule(self.engine.advance, gaps)

    def start_block(self, block):
        self.block = block
        counts, length = self.spec["counts"], self.spec["block"]
        draws = [self.engine.draw(f"{self.name}.time") for _ in range(counts[block])]
        offsets = sorted(u * length for u in draws)
        self.schedule(self.engine.advance, [b - a for a, b in itertools.pairwise([0, *offsets])])
        if block + 1 < len(counts):
            self.engine.advance(length, self.start_block, block + 1)

    def schedule(self, set_timer, times):
        if times:
            set_timer(times[0], self.arrive, set_timer, times[1:])

    def arrive(self, set_timer, later):
        for _ in range(self.spec.get("group", 1)):
            entity = self.engine.create(self.spec.get("kinds"))
            self.engine.write(self, "generate", entity)
            self.admit(entity)
        self.schedule(set_timer, later)

    def shares(self):
        shares = self.route["shares"]
        return shares[self.block] if isinstance(shares[0], list) else shares


class OnDemand(Arrivals):
    """Its next entity stands ready, behind every other, and is created as it is sent."""

    def start(self):
        self.left = self.spec["on_demand"]
        self.engine.advance(0, lambda: (self.draw_next(), self.push()))

    def draw_next(self):
        if self.left:
            self.left -= 1
            self.ready.append(Stay(self.engine.create(self.spec.get("kinds")), stamp=math.inf))

    def remove(self, stay):
        self.ready.remove(stay)
        self.engine.write(self, "generate", stay.entity)
        self.draw_next()


class Queue(Station):
    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.quitters = []  # those who gave up or balked, in that order
        self.gate = spec.get("gate", {})
        self.roster = Roster(self.gate) if "shifts" in self.gate else None

    def delay(self, entity):
        return self.spec.get("transit") or None

    def admit(self, entity):
        if sum(len(other.members()) for other in self.entities()) < self.spec.get("balk", math.inf):
            super().admit(entity)
        else:
            self.stays.append(Stay(entity, self.engine.now, stamp=self.engine.now))
            self.ready.append(self.stays[-1])
            self.turn_away(self.stays[-1], "balk_to")

    def stamp(self, stay):
        super().stamp(stay)
        stay.key = self.key_of(stay.entity)
        if "patience" in self.spec:
            patience = self.value("patience", stay.entity)
            stay.timer = self.engine.advance(patience, self.turn_away, stay, "renege_to")

    def key_of(self, entity):
        match self.spec.get("order"):
            case "fifo":
                return 0
            case "lifo":
                return -next(self.engine.ranks)
            case None:
                jobs = [link.straight_to() for link in self.outputs]
                urgent = all(hasattr(job, "may_preempt") and job.may_preempt() for job in jobs)
                alike = all(
                    job.spec.get("priority") == jobs[0].spec.get("priority") for job in jobs
                )
                return jobs[0].value("priority", entity) if urgent and alike else 0
        return self.value("order", entity)

    def turn_away(self, stay, side):
        stay.link, stay.quits = self.engine.nodes.get(self.spec.get(side), NOWHERE), side
        self.quitters.append(stay)
        self.push()

    def remove(self, stay):
        self.engine.cancel(stay.timer)
        self.quitters = [other for other in self.quitters if other is not stay]
        super().remove(stay)

    def is_gate_open(self, entity):
        match self.gate:
            case {"shifts": _}:
                return self.roster.level > 0
            case {"below": [name, count]}:
                return self.engine.nodes[name].count() < count + entity.id % 2
        return True

    def free_to_go(self):
        """The head or all who may overtake, the first who gave up and the first who balked."""
        line = [stay for stay in self.ready if not stay.quits]
        for stay in line if self.spec.get("reorder") else []:
            stay.key = self.key_of(stay.entity)
        line.sort(key=lambda stay: stay.key)
        if not (self.spec.get("overtaking") or any(link.takes_any for link in self.outputs)):
            line = line[:1]
        line = [stay for stay in line if self.is_gate_open(stay.entity)]
        fronts = {stay.quits: stay for stay in self.quitters[::-1]}
        free = [stay for stay in self.ready if stay in line[:1] or stay in fronts.values()]
        return free + line[1:]

    def pick_link(self, stay):
        return NOWHERE if stay.link is NOWHERE else super().pick_link(stay)

    def send(self, stay, link):
        if not stay.quits and any(each.link is NOWHERE for each in self.quitters):
            self.engine.leave_open("whether the head goes before one who has just given up")
        if link is NOWHERE:
            self.lose(stay)
        else:
            super().send(stay, link)

    def change_level(self):
        pass

    def most_free_to_go(self):
        return 1


class NoRoom(Node):
    """A Queue with no places, and one link each way."""

    def target(self):
        return self.outputs[0].target()

    def straight_to(self):
        return self.outputs[0].straight_to()

    def senders(self, _):
        return self.inputs[0].senders(self)

    def receive(self, entity):
        for action in ("receive", "ready", "forward"):
            self.engine.write(self, action, entity)
        self.outputs[0].receive(entity)


class Batch(Station):
    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.forming, self.timers = {}, {}  # by kind, or under None

    def gathered(self):
        return [entity for parts in self.forming.values() for entity in parts]

    def entities(self):
        return super().entities() + self.gathered()

    def load(self):
        return super().load() + len(self.gathered())

    def has_room(self):
        closed = sum(len(stay.entity.parts) for stay in self.stays)
        return not self.limited or self.expected + len(self.gathered()) + closed < self.places

    def admit(self, entity):
        key = entity.kind if "by" in self.spec else None
        parts = self.forming.setdefault(key, [])
        parts.append(entity)
        if len(parts) == self.value("size", parts[0]):
            self.close(key)
        elif len(parts) == 1 and "timeout" in self.spec:
            self.timers[key] = self.engine.advance(self.value("timeout", entity), self.close, key)

    def close(self, key):
        parts = self.forming.pop(key)
        self.engine.cancel(self.timers.pop(key, None))
        super().admit(Entity(parts[0].id, parts[0].kind, parts))


class Unbatch(Station):
    def admit(self, entity):
        if entity.parts:
            entity.parts[0].held += entity.held
        stays = [Stay(part, self.engine.now) for part in entity.parts or [entity]]
        self.stays += stays
        for stay in stays:
            self.stamp(stay)
        self.push()
