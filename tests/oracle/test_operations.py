"""The package against the oracle, on random operations. See `README.md` in this folder."""

import functools
import math
import random

from tests.cases import build_model, trace_in_our_loop
from tests.oracle.engine import Engine
from tests.oracle.frozen import HORIZON, frozen_case
from tests.test_against_oracle import SEEDS, naming


class Draws(dict):
    """Uniform numbers for whichever streams are asked for."""

    def __missing__(self, stream):
        rng = random.Random(stream)
        return self.setdefault(stream, [rng.random() for _ in range(1000)])


@functools.cache
def both_runs(seed):
    case = frozen_case(seed) | {"draws": Draws()}
    oracle = Engine(case).run(HORIZON)
    return oracle, trace_in_our_loop(build_model(case), HORIZON, draws=case["draws"], seed=1)


def while_settled(rows, oracle):
    end = oracle.unsettled[0] if oracle.unsettled else math.inf
    return [row for row in rows if row[0] < end]


def test_both_engines_give_the_same_trace():
    for seed in SEEDS:
        with naming(seed):
            oracle, trace = both_runs(seed)
            assert while_settled(trace, oracle) == while_settled(oracle.trace, oracle)


def test_the_rules_settle_most_runs_to_their_end():
    assert sum(not both_runs(seed)[0].unsettled for seed in SEEDS) > 0.6 * len(SEEDS)
