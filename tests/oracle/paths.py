"""Paths and conveyors."""

import math

from tests.oracle.stations import Node, Station, Stay

GAP = 1  # the tier of a gap's timer: after shifts, before the rest


class Path(Node):
    """What both kinds of Path do at their ends: rule 10."""

    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        engine.paths.append(self)
        self.speed = spec["speed"]
        self.spacing = spec.get("spacing", 0)
        if "length" in spec:
            self.length = spec["length"]
        else:
            dx, dy = (b - a for a, b in zip(spec["start"], spec["end"], strict=True))
            self.length = math.sqrt(dx * dx + dy * dy)

    def target(self):
        return self.outputs[0].target()

    def senders(self, _):
        return self.inputs[0].senders(self)

    def receive(self, entity):
        self.engine.write(self, "receive", entity)
        self.engine.note_busy(self, entity, self.length / self.speed)
        self.stays.append(Stay(entity, self.engine.now))
        self.set_out(self.stays[-1])

    def reach_end(self):
        self.stays[0].stamp = self.engine.now
        self.engine.path_ends.append((self.engine.now, self.name, self.stays[0].entity.id))
        self.push()

    def push(self):
        """Let the leader go, if it is at the end and there is a gap for it."""
        onward = self.outputs[0]
        if not self.stays or self.stays[0].stamp is None:
            return
        must_mind_gap = isinstance(onward, Path) and not self.target().limited
        if must_mind_gap and onward.stays and not onward.has_gap():
            return
        entity = self.stays.pop(0).entity
        self.engine.write(self, "forward", entity)
        self.leader_left()
        onward.receive(entity)
        if not self.stays:
            self.take_in()

    def take_in(self):
        if isinstance(self.inputs[0], Path):
            self.inputs[0].push()

    def leader_left(self):
        pass


class SteppedPath(Path):
    """Rule 9."""

    def set_out(self, stay):
        self.engine.advance(self.spec["step"], self.move, stay)

    def has_gap(self):
        return self.stays[-1].position >= self.spacing

    def move(self, stay):
        step = self.spec["step"]
        distance = stride = self.speed * step
        then = (self.move, stay)
        place = self.stays.index(stay)
        if place > 0:
            limit = self.stays[place - 1].position - self.spacing
            if stay.position + stride > limit:
                distance = max(limit - stay.position, 0)
        elif stay.position + stride > self.length:
            distance = max(self.length - stay.position + 0.001, 0)
            then = (self.reach_end,)
        stay.position += distance
        self.take_in()
        stays_put = place > 0 and distance == 0
        self.engine.advance(step if stays_put else step * (distance / stride), *then)
        self.engine.write(self, "move", stay.entity, stay.position)


class SmoothPath(Path):
    """Rule 11. Only the leader has a timer."""

    def set_out(self, stay):
        stay.due = self.engine.now + self.length / self.speed
        stay.rank = next(self.engine.ranks)
        if len(self.stays) == 1:
            self.engine.jump(stay.due, self.reach_end, rank=stay.rank)

    def leader_left(self):
        if not self.stays:
            return
        stay = self.stays[0]
        earliest = self.engine.now + min(self.spacing, self.length) / self.speed
        if stay.due >= earliest:
            self.engine.jump(stay.due, self.reach_end, rank=stay.rank)
        else:
            self.engine.jump(earliest, self.reach_end)

    def has_gap(self):
        if self.spacing > 0:
            raise NotImplementedError("The rules give this gap no order among ties: see crawl.py.")
        return True


class Conveyor(Station):
    limited = True

    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.length, self.speed, self.spacing = spec["length"], spec["speed"], spec["spacing"]
        self.clear = True  # whether the start is
        self.moved = 0.0  # when the positions were worked out
        self.gap_timer = None

    def has_room(self):
        return (self.clear or not self.stays) and not self.expected

    def stopped(self):
        return self.ready and not self.spec.get("accumulating", True)

    def roll(self):
        """Bring the positions up to date."""
        distance = 0 if self.stopped() else (self.engine.now - self.moved) * self.speed
        limit, self.moved = self.length, self.engine.now
        for stay in self.stays:
            stay.position = min(stay.position + distance, limit)
            limit = stay.position - self.spacing

    def admit(self, entity):
        self.roll()
        self.engine.note_busy(self, entity, self.length / self.speed)
        due = self.engine.now + self.length / self.speed
        self.stays.append(Stay(entity, self.engine.now, due=due, rank=next(self.engine.ranks)))
        self.clear = False
        if len(self.stays) == 1:
            self.send_head_to_end()
        self.watch_gap()

    def send_head_to_end(self):
        head = self.stays[0]
        due = self.engine.now + (self.length - head.position) / self.speed
        unhindered = due == head.due and self.spec.get("accumulating", True)
        self.engine.jump(due, self.reach_end, head, rank=head.rank if unhindered else None)

    def reach_end(self, head):
        self.roll()
        self.finish(head)
        self.watch_gap()

    def remove(self, stay):
        self.roll()
        super().remove(stay)
        if self.stays:
            self.clear = self.stays[-1].position >= self.spacing
            self.send_head_to_end()
        self.watch_gap()

    def watch_gap(self):
        """Keep a timer for when the newest item will be `spacing` along, if it can get there."""
        fits = len(self.stays) * self.spacing <= self.length
        if self.clear or not self.stays or self.stopped() or not fits:
            self.gap_timer = self.engine.cancel(self.gap_timer)
        elif not self.gap_timer:
            due = self.engine.now + (self.spacing - self.stays[-1].position) / self.speed
            self.gap_timer = self.engine.jump(due, self.open_gap, tier=GAP)

    def open_gap(self):
        self.clear, self.gap_timer = True, None
        self.pull()
