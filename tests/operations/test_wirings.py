"""Any components, linked in any way, are refused by name or else run and lose nothing.

To see the model behind a failure: ``print(random_wiring(seed))``.
"""

import random

import pytest

import flowmodel as fm
from tests.operations import ledger
from tests.operations.ledger import all_figures, outcome
from tests.operations.mixtures import NODES, Writer, call, mapping
from tests.operations.seeds import FEW, each_seed

pytestmark = pytest.mark.filterwarnings("ignore:.*pile up")


def is_passed(part):
    return part.kind == "Path" or part.options.get("capacity") == 0


class _Wirer(Writer):
    def component(self):
        kinds = [self.queue] * 6 + [self.desk] * 5 + [self.bare_oven, self.belt, self.passage]
        kinds += [
            lambda: self.add("Seize", self.needs(), priority=self.priority()),
            lambda: self.add("Release", after=self.maybe(0.3, self.time)),
            lambda: self.add("Path", length=self.time(), speed=1, spacing=self.maybe(0.3, 1)),
            lambda: self.add("Batch", size=2, timeout=self.time(), by="'kind'"),
            lambda: self.add("Unbatch", capacity=self.maybe(0.2, 2)),
            lambda: self.add("Split"),
        ]
        if self.node:
            self.node = self.rng.choice(list(NODES))
            kinds += [lambda: self.add("Move", needs="{carts: 1}", load=self.time())] * 4
        return self.one(*kinds)

    def route(self, name, links):
        routes = [call(kind) for kind in ("RoundRobin", "FirstOpen", "Shortest")]
        routes += [call("Shares", [1 / len(links)] * len(links))]
        for number in ("e.id", f"e.sim[{name!r}].count"):
            routes += [call("Choose", f"lambda e: {links!r}[{number} % {len(links)}]")]
        return self.one(*routes, self.by_kind(lambda: repr(self.rng.choice(links))))

    def write(self):
        rng, plan = self.rng, self.plan
        self.write_floor()
        self.write_pools()
        sources = [self.source() for _ in range(rng.randint(1, 2))]
        stops = [*(self.component() for _ in range(rng.randint(2, 6))), self.add("Exit")]
        for place, name in enumerate([*sources, *stops[:-1]], 1 - len(sources)):
            onward, part = stops[max(place, 0) :], plan.parts[name]
            others = rng.sample(onward[1:], min(len(onward) - 1, rng.choice([0, 0, 1, 2])))
            links = [onward[0], *others] if part.kind != "Path" else onward[:1]
            # A link through a Path or a passage also goes by the name of what lies beyond.
            are_direct = not any(is_passed(plan.parts[to]) for to in links)
            for cause, side in (("patience", "renege_to"), ("balk", "balk_to")):
                if cause in part.options and links[1:] and are_direct:
                    part.options[side] = repr(links.pop())
            plan.links += [(name, to) for to in links]
            if links[1:] and part.kind != "Split":
                part.options["route"] = self.route(name, links)
        if self.initial:
            plan.options["initial"] = mapping(self.initial)
        return plan


def random_wiring(seed):
    return _Wirer(random.Random(seed), 1).write()


def run_unless_refused(seed):
    try:
        sim = random_wiring(seed).build().start(seed=seed, trace=True)
    except fm.ModelError:
        return None
    return outcome(sim.run, 60)[0]


@each_seed
def test_it_is_refused_or_else_its_books_add_up(seed):
    if (result := run_unless_refused(seed)) is not None:
        ledger.check_counts(result)
        ledger.check_waits(result)
        ledger.check_units(result)
        ledger.check_staffing(result)
        assert all_figures(outcome(result.model.run, 60, seed=seed)[0]) == all_figures(result)


def test_most_wirings_are_not_refused():
    assert sum(run_unless_refused(seed) is not None for seed in FEW) > len(FEW) / 2
