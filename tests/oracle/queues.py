"""Where entities come in, queue and gather."""

import itertools

from tests.oracle.stations import Entity, Station, Stay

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


class Queue(Station):
    quitters = ()  # those who gave up or balked, in that order

    def delay(self, entity):
        return self.spec.get("transit") or None

    def admit(self, entity):
        if sum(len(stay.entity.members()) for stay in self.stays) < self.spec.get(
            "balk", float("inf")
        ):
            super().admit(entity)
        else:
            self.stays.append(Stay(entity, self.engine.now, stamp=self.engine.now))
            self.ready.append(self.stays[-1])
            self.turn_away(self.stays[-1], "balk_to")

    def stamp(self, stay):
        super().stamp(stay)
        order = self.spec.get("order", "fifo")
        if order == "lifo":
            stay.key = -next(self.engine.ranks)
        elif order != "fifo":
            stay.key = self.value("order", stay.entity)
        if "patience" in self.spec:
            patience = self.value("patience", stay.entity)
            stay.timer = self.engine.advance(patience, self.turn_away, stay, "renege_to")

    def turn_away(self, stay, side):
        stay.link, stay.quits = self.engine.nodes.get(self.spec.get(side), NOWHERE), side
        self.quitters = [*self.quitters, stay]
        self.push()

    def remove(self, stay):
        self.engine.cancel(stay.timer)
        self.quitters = [other for other in self.quitters if other is not stay]
        super().remove(stay)

    def free_to_go(self):
        """The head, the first who gave up and the first who balked."""
        line = [stay for stay in self.ready if not stay.quits]
        fronts = {stay.quits: stay for stay in self.quitters[::-1]}
        head = min(line, key=lambda stay: stay.key, default=None)
        return [stay for stay in self.ready if stay is head or stay in fronts.values()]

    def pick_link(self, stay):
        return NOWHERE if stay.link is NOWHERE else super().pick_link(stay)

    def send(self, stay, link):
        if link is NOWHERE:
            self.lose(stay)
        else:
            super().send(stay, link)

    def most_free_to_go(self):
        return 1


class Batch(Station):
    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.gathered, self.timer = [], None

    def load(self):
        return super().load() + len(self.gathered)

    def has_room(self):
        parts = self.expected + len(self.gathered) + sum(len(s.entity.parts) for s in self.stays)
        return not self.limited or parts < self.places

    def admit(self, entity):
        self.gathered.append(entity)
        if len(self.gathered) == self.spec["size"]:
            self.close()
        elif len(self.gathered) == 1 and "timeout" in self.spec:
            self.timer = self.engine.advance(self.value("timeout", entity), self.close)

    def close(self):
        parts, self.gathered, self.timer = self.gathered, [], self.engine.cancel(self.timer)
        super().admit(Entity(parts[0].id, parts[0].kind, parts))


class Unbatch(Station):
    def admit(self, entity):
        stays = [Stay(part, self.engine.now) for part in entity.parts or [entity]]
        self.stays += stays
        for stay in stays:
            self.stamp(stay)
        self.push()
