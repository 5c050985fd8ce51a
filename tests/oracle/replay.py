"""Follows each entity through a trace, from either engine, to audit it and work out figures."""

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean


@dataclass(eq=False)
class Visit:
    """One stay in a component or in the system. What has not happened yet is at infinity."""

    entity: int
    claimed: float
    entered: float = math.inf
    ready: float = math.inf
    ended: float = math.inf
    lost: bool = False
    turn: int = 0  # how many became ready in this component before it
    free: float = math.inf  # when it became free to go
    waited: float = 0.0
    position: float = 0.0  # on a stepped Path


def unflattered_mean(finished, so_far):
    """The unfinished count too, if that raises the mean."""
    return max((fmean(each) for each in (finished, finished + so_far) if each), default=math.nan)


class Replay:
    """Asserts, row by row, that nobody vanishes, no place is overfilled and nobody is stranded."""

    def __init__(self, case, trace, path_ends=()):
        self.case = case
        self.specs = {spec["name"]: spec for spec in case["components"]}
        self.outputs = {name: [b for a, b in case["links"] if a == name] for name in self.specs}
        self.visits = {name: [] for name in [*self.specs, "system"]}
        self.holders = {name: [] for name in self.specs}  # visits that hold or claim a place
        self.where = {}  # entity -> (component, visit)
        self.booked = {}  # entity -> the visit to the target that it is walking to
        self.turns = Counter()
        self.path_ends = defaultdict(list)
        for time, path, entity in path_ends:
            self.path_ends[path, entity].append(time)

        self.now = 0.0
        for time, rows in itertools.groupby(trace, key=lambda row: row[0]):
            assert time >= self.now, "the clock went back"
            self.now = time
            for _, name, action, entity, position in rows:
                self.position = position
                getattr(self, f"on_{action}")(name, entity)
            self.check_at_rest()

    def kind(self, name):
        return self.specs[name]["kind"]

    def target(self, name):
        return self.target(self.outputs[name][0]) if self.kind(name) == "Path" else name

    def places(self, name):
        spec = self.specs[name]
        limit = spec.get("servers", 1) if spec["kind"] == "Process" else spec.get("capacity")
        return math.inf if limit is None else limit

    def on_generate(self, name, entity):
        assert entity == len(self.visits["system"]) + 1, "entities count from 1"
        self.visits["system"].append(Visit(entity, self.now, self.now))
        self.enter(name, self.claim(name, entity))

    def on_receive(self, name, entity):
        sender, visit = self.where[entity]
        assert name in self.outputs[sender], f"{entity} jumped from {sender} to {name}"
        if self.kind(sender) in ("Arrivals", "Entry"):  # these write no `forward`
            self.leave(sender, visit)
        assert visit.ended == self.now, f"{entity} is in {name} but did not just leave {sender}"
        if self.kind(sender) != "Path":
            assert name in self.allowed(sender, visit), f"{entity} left {sender} off its route"
            self.booked[entity] = self.claim(self.target(name), entity)
        on_path = self.kind(name) == "Path"
        self.enter(name, self.claim(name, entity) if on_path else self.booked.pop(entity))

    def on_ready(self, name, entity):
        visit = self.visit_in(name, entity)
        visit.ready, visit.turn = self.now, self.turns[name]
        self.turns[name] += 1
        if self.kind(name) != "Queue" or visit is self.present(name)[0]:
            visit.free = self.now

    def on_move(self, name, entity):
        visit = self.visit_in(name, entity)
        if self.position == visit.position and visit is not self.present(name)[0]:
            visit.waited += self.specs[name]["step"]
        visit.position = self.position

    def on_forward(self, name, entity):
        visit = self.visit_in(name, entity)
        if self.kind(name) != "Process":
            assert visit is self.present(name)[0], f"{entity} overtook in {name}"
        if self.kind(name) == "Path":
            ends = self.path_ends[name, entity]
            visit.ready = ends.pop(0) if ends else self.now
            if not (spec := self.specs[name]).get("step"):
                length = spec.get("length") or math.dist(spec["start"], spec["end"])
                visit.waited = visit.ready - visit.entered - length / spec["speed"]
        assert visit.ready <= self.now, f"{entity} left {name} before it was ready"
        self.leave(name, visit)
        if self.kind(name) == "Queue":
            for head in self.present(name)[:1]:
                head.free = max(head.ready, self.now)

    def on_lost(self, name, entity):
        assert self.specs[name]["when_full"] == "lose"
        visit, stay = self.visit_in(name, entity), self.visits["system"][entity - 1]
        self.leave(name, visit)
        visit.lost = stay.lost = True
        stay.ended = self.now
        del self.where[entity]

    def visit_in(self, name, entity):
        place, visit = self.where[entity]
        assert (place, visit.ended) == (name, math.inf), f"{entity} is not in {name}"
        return visit

    def present(self, name):
        return [visit for visit in self.holders[name] if visit.entered < math.inf]

    def claim(self, name, entity):
        visit = Visit(entity, self.now)
        self.visits[name].append(visit)
        self.holders[name].append(visit)
        assert len(self.holders[name]) <= self.places(name), f"{name} overfilled at {self.now}"
        return visit

    def enter(self, name, visit):
        visit.entered = self.now
        self.holders[name].remove(visit)
        self.holders[name].append(visit)  # in order of arrival, not of setting out
        self.where[visit.entity] = name, visit
        if self.kind(name) in ("Arrivals", "Entry", "Exit"):
            self.on_ready(name, visit.entity)
        if self.kind(name) == "Exit":
            self.leave(name, visit)
            self.visits["system"][visit.entity - 1].ended = self.now
            del self.where[visit.entity]

    def leave(self, name, visit):
        visit.ended = self.now
        visit.waited += self.now - visit.ready
        self.visits["system"][visit.entity - 1].waited += visit.waited
        self.holders[name].remove(visit)

    def allowed(self, name, visit):
        """The next components that a visit that is free to go may take."""
        spec, outputs = self.specs[name], self.outputs[name]
        route = spec.get("route", {})
        if shares := route.get("shares"):
            if isinstance(shares[0], list):
                shares = shares[int(visit.entered // spec["block"])]
            u = self.case["draws"][f"{name}.route"][visit.turn]
            return [outputs[sum(total < u for total in itertools.accumulate(shares))]]
        if names := route.get("choose"):
            chosen = names[(visit.entity + int(visit.free)) % len(names)]
            return [onward for onward in outputs if chosen in (onward, self.target(onward))]
        return outputs

    def check_at_rest(self):
        for entity, (name, visit) in self.where.items():
            assert visit.ended == math.inf, f"{entity} left {name} and arrived nowhere"
            if visit.free > self.now:
                continue
            assert self.specs[name].get("when_full") != "lose", f"{entity} waits in {name}"
            for target in map(self.target, self.allowed(name, visit)):
                assert len(self.holders[target]) == self.places(target), (
                    f"{entity} still waits in {name} after {self.now}, though {target} has room"
                )

    def wait_so_far(self, name, visit, end):
        """NaN on a Path, where a trace does not show how long it has stood."""
        if name == "system":
            return visit.waited + self.wait_so_far(*self.where[visit.entity], end)
        return math.nan if self.kind(name) == "Path" else max(end - visit.ready, 0)

    def figures(self, name, warmup, end):
        """The figures of a component, or of "system", for the window from `warmup` to `end`."""
        visits = [visit for visit in self.visits[name] if visit.entered < math.inf]
        gone = [visit for visit in visits if warmup <= visit.ended < math.inf]
        left = [visit for visit in gone if not visit.lost]
        stays = [visit.ended - visit.entered for visit in left]
        unfinished = [visit for visit in visits if visit.ended == math.inf]
        ages = [end - visit.entered for visit in unfinished]
        so_far = [self.wait_so_far(name, visit, end) for visit in unfinished]
        moments = {warmup} | {visit.entered for visit in visits if warmup <= visit.entered < end}

        def time_average(start, stop):
            spans = (
                min(getattr(visit, stop), end) - max(getattr(visit, start), warmup)
                for visit in self.visits[name]
            )
            return sum(max(span, 0) for span in spans) / (end - warmup)

        figures = {
            "inside_at_start": sum(visit.entered < warmup <= visit.ended for visit in visits),
            "entered": sum(visit.entered >= warmup for visit in visits),
            "left": len(left),
            "lost": len(gone) - len(left),
            "inside": sum(visit.ended == math.inf for visit in visits),
            "throughput": len(left) / (end - warmup),
            "mean_residence": unflattered_mean(stays, ages),
            "max_residence": max(stays + ages, default=math.nan),
            "mean_wait": unflattered_mean([visit.waited for visit in left], so_far),
            "mean_count": time_average("entered", "ended"),
            "max_count": max(sum(v.entered <= t < v.ended for v in visits) for t in moments),
        }
        if any(map(math.isnan, so_far)):
            del figures["mean_wait"]
        if name != "system" and self.kind(name) == "Process":
            servers = self.specs[name].get("servers", 1) or math.nan
            shares = {
                "reserved": time_average("claimed", "entered") / servers,
                "utilization": time_average("entered", "ready") / servers,
                "blocked": time_average("ready", "ended") / servers,
            }
            figures |= shares | {"idle": 1 - sum(shares.values())}
        return figures
