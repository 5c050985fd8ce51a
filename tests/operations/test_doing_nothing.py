"""A feature that is set to do nothing leaves a plain model's trace exactly as it was."""

import functools
import math
from collections import Counter

import pytest

import flowmodel as fm
from tests.cases import build_component
from tests.operations.ledger import outcome
from tests.operations.paper import run
from tests.operations.seeds import FEW
from tests.oracle.networks import HORIZON, random_case

NEVER = 10 * HORIZON
AMPLE = fm.Pool("staff", 100)


def on_servers(**changes):
    def change(node):
        if not (isinstance(node, fm.Process) and node.servers):
            return node
        return node.changed(**{k: v(node) if callable(v) else v for k, v in changes.items()})

    return change


def on_every(kind, **changes):
    return lambda node: node.changed(**changes) if isinstance(node, kind) else node


def queue_as(kind, **arguments):
    def change(node):
        # Only where all take the same links is a queue's head no different from the rest.
        if isinstance(node, fm.Queue) and not node.transit and node.route == fm.RoundRobin():
            return kind(node.name, capacity=node.capacity, pull=node.pull, **arguments)
        return node

    return change


def same_level_twice(node):
    return fm.Shifts({0: node.servers, 1: node.servers}, cycle=2, in_progress="pause")


FEATURES = {
    "one level": on_servers(servers=lambda node: fm.Shifts({0: node.servers})),
    "a change to the same level": on_servers(servers=same_level_twice),
    "no failure by the clock": on_servers(failures=fm.Failures(NEVER, 1)),
    "no failure by busy time": on_servers(failures=fm.Failures(NEVER, 1, by="busy")),
    "setups of no time": on_servers(setup=fm.Setup("number", 0, first=True)),
    "endless patience": on_every(fm.Queue, patience=math.inf),
    "patience past the end": on_every(fm.Queue, patience=NEVER),
    "nobody balks": on_every(fm.Queue, balk=lambda entity, count: False),
    "batches of one": queue_as(fm.Batch, size=1),
    "nothing to unbatch": queue_as(fm.Unbatch),
}
#: These make a choice by rank, which waits for the timers that tie.
CHOICES = {
    "an ample pool": on_every(fm.Process, needs={AMPLE: 1}),
    "one key for all": on_every(fm.Queue, order=lambda entity: 0),
}
number_each = on_every(fm.Arrivals, attributes={"number": lambda entity: entity.id})


def trace_of(case, change):
    nodes = {spec["name"]: change(build_component(spec)) for spec in case["components"]}
    model = fm.Model(*[nodes[a] >> nodes[b] for a, b in case["links"]])
    return outcome(model.run, HORIZON, draws=case["draws"], trace=True)[0].trace


@functools.cache
def plain_run(seed):
    case = random_case(seed)
    return case, trace_of(case, lambda node: node)


@pytest.mark.parametrize("feature", FEATURES)
def test_the_trace_is_the_plain_models(feature):
    changed = 0
    for seed in FEW[::2]:
        case, plain = plain_run(seed)
        nodes = [build_component(spec) for spec in case["components"]]
        changed += any(FEATURES[feature](node) is not node for node in nodes)
        try:
            fm.assert_same_trace(trace_of(case, lambda n: FEATURES[feature](number_each(n))), plain)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert changed >= len(FEW) // 6


def untied(node):
    """The same component with random times, so that no two timers tie."""
    if isinstance(node, fm.Arrivals):
        return node.changed(pattern=fm.Every(fm.Exponential(1), count=8), route=fm.RoundRobin())
    return node.changed(time=fm.Uniform(0.1, 3)) if isinstance(node, fm.Process) else node


@pytest.mark.parametrize("feature", CHOICES)
def test_a_choice_that_ranks_all_alike_changes_no_time_along_a_line(feature):
    for seed in FEW[::2]:
        nodes = [untied(build_component(spec)) for spec in plain_run(seed)[0]["components"]]
        stops = [
            n.changed(route=fm.RoundRobin()) for n in nodes if isinstance(n, fm.Queue | fm.Process)
        ]
        plain = run(nodes[0], *stops, seed=seed)
        changed = run(nodes[0], *map(CHOICES[feature], stops), seed=seed)
        assert Counter(changed.trace) == Counter(plain.trace), seed
