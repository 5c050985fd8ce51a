"""A second engine, written from the rules of flow alone, to check the package against.

It shares no code with the package and is slow on purpose: a sorted list of timers, plain
recursion, and a scan wherever the package keeps an index. Rule numbers are those of
`docs/rules.md`. It takes a case in the format of `tests/cases.py`.
"""

import bisect
import itertools
from collections import Counter
from typing import NamedTuple

from tests.oracle.loads import Assemble, Loader
from tests.oracle.paths import Conveyor, SmoothPath, SteppedPath
from tests.oracle.pieces import Join, Release, Split
from tests.oracle.process import Process, Seize
from tests.oracle.queues import Arrivals, Batch, Entry, NoRoom, OnDemand, Queue, Unbatch
from tests.oracle.staff import Pool
from tests.oracle.stations import Entity, Exit
from tests.oracle.stock import Stock

SHIFT, ORDINARY = 0, 2  # tiers of timers, of which the lower fires first in a tie
KINDS = [
    *(Arrivals, Entry, Queue, Process, Conveyor, Batch, Unbatch, Exit),
    *(Seize, Release, Split, Join, Assemble),
]


def kind_of(spec):
    match spec:
        case {"kind": "Path"}:
            return SteppedPath if spec.get("step") else SmoothPath
        case {"kind": "Queue", "capacity": 0}:
            return NoRoom
        case {"on_demand": _}:
            return OnDemand
        case {"batch": _}:
            return Loader
    return next(kind for kind in KINDS if kind.__name__ == spec["kind"])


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
        self.seen = Counter()  # how often each feature came into play
        self.busy = Counter()  # the time in work or travel, by entity and component
        self.gone = set()
        self.has_special_needs = "pool_options" in case
        self.has_pieces = any(spec["kind"] == "Split" for spec in case["components"])
        self.last_piece = []  # (parent, piece): the piece's time stands for the parent's
        self.paths, self.makers = [], []
        self.stocks = {n: Stock(self, n, spec) for n, spec in case.get("stocks", {}).items()}
        self.pools = {
            name: Pool(self, name, size, **case.get("pool_options", {}).get(name, {}))
            for name, size in case.get("pools", {}).items()
        }
        self.nodes = {spec["name"]: kind_of(spec)(self, spec) for spec in case["components"]}
        for a, b in case["links"]:
            self.nodes[a].outputs.append(self.nodes[b])
            self.nodes[b].inputs.append(self.nodes[a])
        written = [self.nodes[name] for name in dict.fromkeys(itertools.chain(*case["links"]))]
        for node in written:
            for side in ("renege_to", "balk_to"):
                if side in node.spec and node not in self.nodes[node.spec[side]].inputs:
                    self.nodes[node.spec[side]].inputs.append(node)
        self.processes = [node for node in written if isinstance(node, Process)]
        self.joins = [node for node in written if isinstance(node, Join)]
        self.gated = [node for node in written if "gate" in node.spec]
        self.rostered = [
            e for e in [*self.processes, *self.gated, *self.pools.values()] if e.roster
        ]
        self.await_shift()
        self.review_stocks()
        for node in written:
            node.start()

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
            self.now, start = timer.time, next(self.ranks)
            timer.action(*timer.args)
            self.settle()
            self.mind_deliveries([each for each in self.timers if each.rank > start])
        return self

    def mind_deliveries(self, new_timers):
        deliveries = [stock.add for stock in self.stocks.values()]
        due = {each.time for each in new_timers if each.action in deliveries}
        if any(each.time in due and each.action not in deliveries for each in new_timers):
            self.leave_open("at which moment of an event an order is placed")

    def await_shift(self):
        if times := [each.roster.coming[0] for each in self.rostered if each.roster.coming]:
            self.jump(min(times), self.change_shifts, tier=SHIFT)

    def change_shifts(self):
        changed = [each for each in self.rostered if each.roster.changes_at(self.now)]
        users = [user for each in changed for user in getattr(each, "users", [each])]
        self.withheld = {*changed, *(p for user in users for p in getattr(user, "shared", []))}
        for each in changed:
            each.change_level()
        self.rostered.sort(key=lambda each: each in changed)
        for each in changed:
            if each in self.processes:
                each.pull()
            elif each in self.gated:
                each.push()
        self.await_shift()

    def waiting(self):
        return [each for process in self.processes for each in process.waiting()]

    def outranked(self, waiting):
        request = waiting.request
        ahead = [
            each
            for each in self.waiting()
            if each.stay is not waiting.stay
            and not each.is_in_line_with(waiting)
            and each.request.rank < request.rank
            and each.request.pools() & request.pools()
            and each.request.plan()
        ]
        if any(each.sender and each.sender.takes_any for each in ahead):
            self.leave_open("whether a job yields to a load that is about to be taken")
        if any(each.sender and "below" in each.sender.spec.get("gate", ()) for each in ahead):
            self.leave_open("whether a job yields to one whose gate has yet to be asked again")
        return bool(ahead)

    def settle(self):
        """Do all that waits for the end of an event."""
        steps = [
            lambda: any(join.join_any() for join in self.joins),
            lambda: any(job.finish_if_stored() for job in self.makers),
            self.start_one,
            lambda: any(map(self.try_gate, self.gated)),
        ]
        done = set()
        while step := next((step for step in steps if step()), None):
            done.add(step)
        if len(done) > 1:
            self.leave_open("the order of a Join, a maker of stock, a waiting job and a gate")
        self.review_stocks()
        self.withheld = set()

    def start_one(self):
        able = [each for each in self.waiting() if each.request.plan()]
        if able:
            first = min(able, key=lambda each: each.request.rank)
            if sum(each.request.rank == first.request.rank for each in able) > 1:
                self.leave_open("which of two requests that rank alike goes first")
            next(each for each in able if each is first or each.is_in_line_with(first)).start()
        return bool(able)

    def try_gate(self, queue):
        before = len(self.trace)
        queue.push()
        return len(self.trace) > before

    def review_stocks(self):
        for stock in self.stocks.values():
            stock.review()

    def depart(self, entity):
        """It leaves the system, and so does a parent whose last piece it was."""
        for each in entity.with_parts():
            self.gone.add(each.id)
            for request in each.held:
                request.give_back()
            if each.parent:
                each.parent.pieces.remove(each)
                if not each.parent.pieces:
                    self.last_piece.append((each.parent, each))
                    self.depart(each.parent)

    def note_busy(self, node, entity, time):
        for member in entity.members():
            self.busy[member.id, node.name] += time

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
