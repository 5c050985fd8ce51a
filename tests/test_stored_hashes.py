"""The traces of 400 random operations stay as they are, ties included.

`tests/reference/README.md` says where the hashes come from.
"""

import hashlib

import pytest

from tests.cases import build_model, trace_in_our_loop, trace_under_simpy
from tests.oracle import reference
from tests.oracle.frozen import HORIZON, frozen_case

pytestmark = pytest.mark.filterwarnings("ignore:.*(members of a batch differ|pile up)")


def fingerprint(trace):
    text = "\n".join(f"{float(row[0])!r},{row[1]},{row[2]},{row[3]}" for row in trace)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@pytest.mark.parametrize("trace_of", [trace_in_our_loop, trace_under_simpy])
def test_random_operations_give_the_stored_traces(trace_of):
    stored = (reference.FOLDER / "hashes.txt").read_text().split()
    assert len(stored) == 400
    changed = [
        seed
        for seed, expected in enumerate(stored)
        if fingerprint(trace_of(build_model(frozen_case(seed)), HORIZON, seed=seed)) != expected
    ]
    assert changed == []
