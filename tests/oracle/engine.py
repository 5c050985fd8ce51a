"""A second engine, written from the rules of flow alone, to check the package against.

It shares no code with the package and is slow on purpose: a sorted list of timers, plain
recursion, and a scan wherever the package keeps an index. Rule numbers are those of
`docs/rules.md`. It takes a case in the format of `tests/cases.py`.
"""

import bisect
import itertools
from collections import Counter
from typing import NamedTuple

from tests.oracle.paths import Conveyor, SmoothPath, SteppedPath
from tests.oracle.process import Process
from tests.oracle.queues import Arrivals, Batch, Entry, Queue, Unbatch
from tests.oracle.staff import Pool
from tests.oracle.stations import Entity, Exit

SHIFT, ORDINARY = 0, 2  # tiers of timers, of which the lower fires first in a tie
KINDS = {
    kind.__name__: kind
    for kind in (Arrivals, Entry, Queue, Process, Conveyor, Batch, Unbatch, Exit)
}


class EndlessLoopError(Exception):
    """Entities go round and round while the clock stands still."""


class Timer(NamedTuple):
    time: float
    tier: int
    rank: int
    action: object
    args: tuple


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
        self.unsettled = None  # when the first choice came that the rules leave open, and which
        self.withheld = set()  # what has freed staff or changed shift during the present event
        self.pools = {name: Pool(name, size) for name, size in case.get("pools", {}).items()}
        self.nodes = {spec["name"]: self.make_node(spec) for spec in case["components"]}
        for a, b in case["links"]:
            self.nodes[a].outputs.append(self.nodes[b])
            self.nodes[b].inputs.append(self.nodes[a])
        written = [self.nodes[name] for name in dict.fromkeys(itertools.chain(*case["links"]))]
        for node in written:
            for side in ("renege_to", "balk_to"):
                if side in node.spec and node not in self.nodes[node.spec[side]].inputs:
                    self.nodes[node.spec[side]].inputs.append(node)
        self.processes = [node for node in written if isinstance(node, Process)]
        self.rostered = [*self.processes, *self.pools.values()]
        self.await_shift()
        for node in written:
            node.start()

    def make_node(self, spec):
        path = SteppedPath if spec.get("step") else SmoothPath
        return (KINDS | {"Path": path})[spec["kind"]](self, spec)

    def create(self, kinds):
        number = next(self.ids)
        return Entity(number, kinds and kinds[number % len(kinds)])

    def advance(self, delay, action, *args):
        return self.jump(self.now + delay, action, *args)

    def jump(self, time, action, *args, rank=None, tier=ORDINARY):
        """Rule 1."""
        assert time >= self.now
        timer = Timer(float(time), tier, next(self.ranks) if rank is None else rank, action, args)
        bisect.insort(self.timers, timer)
        return timer

    def cancel(self, timer):
        self.timers = [other for other in self.timers if other is not timer]

    def run(self, until=None):
        while self.timers and (until is None or self.timers[0].time < until):
            timer = self.timers.pop(0)
            self.now = timer.time
            timer.action(*timer.args)
            self.give_out_staff()
        return self

    def await_shift(self):
        if times := [each.roster.coming[0] for each in self.rostered if each.roster.coming]:
            self.jump(min(times), self.change_shifts, tier=SHIFT)

    def change_shifts(self):
        changed = [each for each in self.rostered if each.roster.changes_at(self.now)]
        self.withheld = {
            *changed,
            *(pool for p in changed if p in self.processes for pool in p.needs),
        }
        for each in changed:
            each.change_level()
        self.rostered.sort(key=lambda each: each in changed)
        for process in changed:
            if process in self.processes:
                process.pull()
        self.await_shift()

    def could_start(self):
        waiting = (each for process in self.processes for each in process.candidates())
        return [each for each in waiting if each[1].fits()]

    def give_out_staff(self):
        while self.pools and (waiting := self.could_start()):
            rank, job, stay, sender = min(waiting, key=lambda each: each[0])
            if sum(each[0] == rank for each in waiting) > 1:
                self.leave_open("which of two processes gets an entity that ranks alike at both")
            job.process.start_waiting(stay, sender)
        self.withheld = set()

    def leave_open(self, question):
        """From now on, an engine that follows the rules may differ from this one."""
        self.unsettled = self.unsettled or (self.now, question)

    def draw(self, stream):
        self.drawn[stream] += 1
        return self.draws[stream][self.drawn[stream] - 1]

    def write(self, node, action, entity, position=None):
        for member in entity.members():
            self.trace.append((self.now, node.name, action, member.id, position))
        self.laps[self.now, node, entity] += action == "receive"
        if self.laps[self.now, node, entity] > self.MOST_LAPS_IN_AN_INSTANT:
            raise EndlessLoopError

    def stuck(self):
        """The names of the full components that can never free a place again."""
        stuck = {node for node in self.nodes.values() if not node.has_room()}
        while hopeful := {node for node in stuck if node.could_free_a_place(stuck)}:
            stuck -= hopeful
        return {node.name for node in stuck}
