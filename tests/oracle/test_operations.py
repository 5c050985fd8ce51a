"""The package against the oracle, on random operations. See `README.md` in this folder."""

import functools
import math
import os
import random
from collections import Counter

import pytest

import flowmodel as fm
from tests.cases import build_model, rows
from tests.oracle.engine import Engine
from tests.oracle.frozen import HORIZON, frozen_case
from tests.oracle.operations import tied_case, untied_case
from tests.oracle.waits import possible_causes, waits_by_component, work_and_travel
from tests.test_against_oracle import naming

pytestmark = pytest.mark.filterwarnings("ignore:.*(members of a batch differ|pile up)")

SEEDS = range(int(os.environ.get("FLOWMODEL_SEEDS", "150")))
WAIT = ["entity", "component", "cause", "time"]


class Draws(dict):
    """Uniform numbers for whichever streams are asked for."""

    def __missing__(self, stream):
        rng = random.Random(stream)
        return self.setdefault(stream, [rng.random() for _ in range(1000)])


@functools.cache
def both_runs(generator, seed):
    """The oracle after its run, and the package's result."""
    case = generator(seed) | {"draws": Draws()}
    oracle = Engine(case).run(HORIZON)
    try:
        return oracle, build_model(case).run(HORIZON, draws=case["draws"], seed=1, trace=True)
    except fm.DeadlockError as error:
        return oracle, error.result


def while_settled(trace, oracle):
    end = oracle.unsettled[0] if oracle.unsettled else math.inf
    return [row for row in trace if row[0] < end]


@pytest.fixture(params=[frozen_case, tied_case, untied_case])
def generator(request):
    return request.param


def test_both_engines_give_the_same_trace(generator):
    for seed in SEEDS:
        with naming(seed):
            oracle, result = both_runs(generator, seed)
            assert while_settled(rows(result.trace), oracle) == while_settled(oracle.trace, oracle)


def test_the_rules_settle_most_runs_to_their_end(generator):
    assert sum(not both_runs(generator, seed)[0].unsettled for seed in range(150)) > 0.75 * 150


def settled_runs(generator):
    for seed in SEEDS:
        oracle, result = both_runs(generator, seed)
        if not oracle.unsettled:
            yield seed, oracle, result


def test_each_entity_waits_as_long_in_each_component_and_for_what_it_could(generator):
    compared = 0
    for seed, oracle, result in settled_runs(generator):
        with naming(seed):
            recorded = Counter()
            for entity, name, cause, time in result.waits()[WAIT].itertuples(index=False):
                assert cause in possible_causes(oracle.nodes[name])
                if entity in oracle.gone:
                    recorded[entity, name] += time
            assert dict(recorded) == waits_by_component(oracle)
            compared += len(recorded)
    assert compared > 5 * len(SEEDS)


def test_wait_work_and_travel_add_up_to_residence(generator):
    for seed, oracle, result in settled_runs(generator):
        with naming(seed):
            busy, columns = (
                work_and_travel(oracle),
                result.entities()[["entity", "residence", "wait"]],
            )
            for entity, residence, wait in columns.dropna().itertuples(index=False):
                assert wait + busy[entity] == residence, f"entity {entity}"
