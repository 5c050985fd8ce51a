"""A second engine, written from the rules of flow alone, to check the package against.

It shares no code with the package and is slow on purpose: a sorted list of timers, plain
recursion, and a scan wherever the package keeps an index. Rule numbers are those of
`docs/rules.md`.

It takes a case in the format of `tests/cases.py`.
"""

import bisect
import itertools
import math
from collections import Counter
from dataclasses import dataclass


class EndlessLoopError(Exception):
    """Entities go round and round while the clock stands still."""


@dataclass(eq=False)
class Stay:
    """One entity's stay in one component."""

    entity: int
    stamp: float | None = None  # when it became ready
    link: "Node | None" = None  # its settled route
    position: float = 0.0  # on a stepped Path
    due: float = 0.0  # on a smooth Path: when it would reach the end if it were alone
    rank: int = 0  # on a smooth Path: the rank among ties of a timer set on entry


class Engine:
    """One run of a case. `trace` holds `(time, component, action, entity, position)` rows."""

    MOST_LAPS_IN_AN_INSTANT = 6

    def __init__(self, case):
        self.now = 0.0
        self.timers = []
        self.ranks = itertools.count()
        self.ids = itertools.count(1)
        self.trace = []
        self.path_ends = []  # (time, path, entity): the one moment that has no row in a trace
        self.draws = case.get("draws", {})
        self.drawn = Counter()
        self.laps = Counter()
        self.nodes = {spec["name"]: make_node(self, spec) for spec in case["components"]}
        for a, b in case["links"]:
            self.nodes[a].outputs.append(self.nodes[b])
            self.nodes[b].inputs.append(self.nodes[a])
        for name in dict.fromkeys(a for a, _ in case["links"]):
            if isinstance(self.nodes[name], Arrivals):
                self.nodes[name].start()

    def advance(self, delay, action, *args):
        self.jump(self.now + delay, action, *args)

    def jump(self, time, action, *args, rank=None):
        """Rule 1."""
        assert time >= self.now
        rank = next(self.ranks) if rank is None else rank
        bisect.insort(self.timers, (float(time), rank, action, args))

    def run(self, until=None):
        while self.timers and (until is None or self.timers[0][0] < until):
            self.now, _, action, args = self.timers.pop(0)
            action(*args)
        return self

    def draw(self, stream):
        self.drawn[stream] += 1
        return self.draws[stream][self.drawn[stream] - 1]

    def write(self, node, action, entity, position=None):
        self.trace.append((self.now, node.name, action, entity, position))
        self.laps[self.now, node, entity] += action == "receive"
        if self.laps[self.now, node, entity] > self.MOST_LAPS_IN_AN_INSTANT:
            raise EndlessLoopError

    def stuck(self):
        """The names of the full components that can never free a place again."""
        stuck = {node for node in self.nodes.values() if not node.has_room()}
        while hopeful := {node for node in stuck if node.could_free_a_place(stuck)}:
            stuck -= hopeful
        return {node.name for node in stuck}


class Node:
    def __init__(self, engine, spec):
        self.engine = engine
        self.spec = spec
        self.name = spec["name"]
        self.inputs = []
        self.outputs = []  # a link is known by the component that it leads to
        self.stays = []  # in order of arrival
        self.expected = 0  # entities that have claimed a place here and not yet arrived
        self.places = None

    def target(self):
        return self

    def load(self):
        return len(self.stays) + self.expected

    def has_room(self):
        return self.places is None or self.load() < self.places


class Exit(Node):
    def receive(self, entity):
        self.expected -= 1
        self.engine.write(self, "receive", entity)


class Station(Node):
    """A component that holds entities and hands them over: rules 3 to 7."""

    writes_ready_and_forward = True

    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.route = spec.get("route") or {}
        self.ready = []  # longest-ready first
        self.pulling = False
        self.last_used = -1

    def receive(self, entity):
        self.expected -= 1
        self.engine.write(self, "receive", entity)
        self.admit(entity)

    def admit(self, entity):
        stay = Stay(entity)
        self.stays.append(stay)
        delay = self.delay(entity)
        if delay is None:
            self.finish(stay)
        else:
            self.engine.advance(delay, self.finish, stay)

    def delay(self, entity):
        """How long the entity stays, or None to make it ready with no timer."""

    def finish(self, stay):
        """Rule 4."""
        stay.stamp = self.engine.now
        self.ready.append(stay)
        if self.writes_ready_and_forward:
            self.engine.write(self, "ready", stay.entity)
        self.settle_routes()
        self.push()
        if self.spec.get("when_full") == "lose" and stay in self.stays:
            self.remove(stay)
            self.engine.write(self, "lost", stay.entity)

    def free_to_go(self):
        return self.ready

    def remove(self, stay):
        self.stays.remove(stay)
        self.ready.remove(stay)
        self.settle_routes()

    def push(self):
        """Rule 4: send entities until none of them can go."""
        while not self.pulling:
            for stay in self.free_to_go():
                if link := self.pick_link(stay):
                    self.send(stay, link)
                    break
            else:
                return

    def send(self, stay, link):
        """Rule 5."""
        self.remove(stay)
        if self.writes_ready_and_forward:
            self.engine.write(self, "forward", stay.entity)
        link.target().expected += 1
        self.last_used = self.outputs.index(link)
        if self.places is not None:
            self.pulling = True
            self.pull()
            self.pulling = False
        link.receive(stay.entity)

    def pull(self):
        """Rule 6."""
        offers = []
        for sender in self.inputs:
            link = self
            while isinstance(sender, Path):
                link, sender = sender, sender.inputs[0]
            willing = [stay for stay in sender.free_to_go() if link in sender.allowed(stay)]
            if willing and not sender.pulling:
                offers.append((sender, willing[0], link))
        if not offers:
            return
        if self.spec.get("pull", "oldest") == "oldest":
            offers.sort(key=lambda offer: offer[1].stamp)
        sender, stay, link = offers[0]
        sender.send(stay, link)
        sender.push()

    def settle_routes(self):
        """Rule 7."""
        for stay in self.free_to_go():
            if stay.link is not None:
                continue
            if len(self.outputs) == 1:
                stay.link = self.outputs[0]
            elif "shares" in self.route:
                u = self.engine.draw(f"{self.name}.route")
                totals = itertools.accumulate(self.shares())
                stay.link = self.outputs[next(i for i, total in enumerate(totals) if total >= u)]
            elif names := self.route.get("choose"):
                stay.link = self.link_named(
                    names[(stay.entity + int(self.engine.now)) % len(names)]
                )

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
        return next((link for link in links if link.target().has_room()), None)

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


class Entry(Station):
    writes_ready_and_forward = False


class Queue(Station):
    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.places = spec.get("capacity")

    def delay(self, entity):
        return self.spec.get("transit") or None

    def free_to_go(self):
        return [stay for stay in self.stays[:1] if stay.stamp is not None]

    def most_free_to_go(self):
        return 1


class Process(Station):
    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.places = spec.get("servers", 1)

    def delay(self, entity):
        time = self.spec["time"]
        if isinstance(time, dict):
            return time["by_entity"][entity % len(time["by_entity"])]
        return time

    def most_free_to_go(self):
        return self.places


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
        entity = next(self.engine.ids)
        self.engine.write(self, "generate", entity)
        self.admit(entity)
        self.schedule(set_timer, later)

    def shares(self):
        shares = self.route["shares"]
        return shares[self.block] if isinstance(shares[0], list) else shares


class Path(Node):
    """What both kinds of Path do at their ends: rule 10."""

    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.speed = spec["speed"]
        self.spacing = spec.get("spacing", 0)
        if "length" in spec:
            self.length = spec["length"]
        else:
            dx, dy = (b - a for a, b in zip(spec["start"], spec["end"], strict=True))
            self.length = math.sqrt(dx * dx + dy * dy)

    def target(self):
        return self.outputs[0].target()

    def receive(self, entity):
        self.engine.write(self, "receive", entity)
        self.stays.append(Stay(entity))
        self.set_out(self.stays[-1])

    def reach_end(self):
        self.stays[0].stamp = self.engine.now
        self.engine.path_ends.append((self.engine.now, self.name, self.stays[0].entity))
        self.push()

    def push(self):
        """Let the leader go, if it is at the end and there is a gap for it."""
        onward = self.outputs[0]
        if not self.stays or self.stays[0].stamp is None:
            return
        must_mind_gap = isinstance(onward, Path) and self.target().places is None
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


def make_node(engine, spec):
    kinds = {
        "Arrivals": Arrivals,
        "Entry": Entry,
        "Queue": Queue,
        "Process": Process,
        "Path": SteppedPath if spec.get("step") else SmoothPath,
        "Exit": Exit,
    }
    return kinds[spec["kind"]](engine, spec)
