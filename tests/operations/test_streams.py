"""Each random quantity has a stream of its own."""

import numpy as np
import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, line, run

STREAMS = [
    *("in.group", "in.attributes.kind", "in.attributes.weight"),
    *("line.patience", "line.balk", "line.order", "tray.timeout"),
    *("mill.time", "mill.setup", "mill.uptime", "mill.repair"),
]


def busy_model():
    some = fm.Uniform(1, 3)
    attributes = {"kind": fm.Pick({"a": 0.5, "b": 0.5}), "weight": some}
    return line(
        fm.Arrivals("in", fm.At(range(30)), group=fm.Pick({1: 0.5, 2: 0.5}), attributes=attributes),
        fm.Batch("tray", size=3, by="kind", timeout=fm.Uniform(0, 1)),
        fm.Queue("line", order=some, patience=fm.Uniform(2, 9), balk=lambda entity, count: 0.3),
        fm.Process("mill", some, setup=fm.Setup("kind", some), failures=fm.Failures(some, some)),
    )


def test_each_named_stream_changes_the_run_and_together_they_settle_it():
    numbers = np.random.default_rng(1).random((len(STREAMS) + 1, 200)).tolist()
    draws = dict(zip(STREAMS, numbers, strict=False))
    visits = busy_model().run(seed=1, draws=draws).visits()
    assert visits.equals(busy_model().run(seed=2, draws=draws).visits())
    for name in STREAMS:
        changed = busy_model().run(seed=1, draws=draws | {name: numbers[-1]}).visits()
        assert not visits.equals(changed), name


def test_adding_an_attribute_changes_no_other():
    def weights(**more):
        attributes = {**more, "weight": fm.Uniform(0, 1)}
        return run(fm.Arrivals("in", fm.At(range(9)), attributes=attributes), seed=1).entities()

    both = weights(height=fm.Uniform(0, 1))
    assert list(both["weight"]) == list(weights()["weight"]) != list(both["height"])


def test_each_case_of_a_by_keeps_its_numbers_whatever_the_mix():
    def services(kinds):
        time = fm.By("kind", {"a": fm.Uniform(0, 1), "b": fm.Uniform(0, 1)})
        source = arrivals([0] * len(kinds), kind=kinds)
        table = run(source, fm.Process("desk", time, servers=None), seed=1).entities()
        return table.groupby("kind")["residence"].apply(list)

    mixed = services("abbaba")
    assert mixed["a"] == services("aaa")["a"] != mixed["b"]


def test_breakdowns_and_setups_leave_the_service_times_as_they_were():
    def busy_time(**trouble):
        mill = fm.Process("mill", fm.Exponential(mean=1), **trouble)
        result = run(arrivals([0] * 20, kind="ab" * 10), mill, seed=1)
        return result["mill"].utilization * result.end

    some = fm.Exponential(mean=1)
    trouble = {"failures": fm.Failures(some, some), "setup": fm.Setup("kind", some)}
    assert busy_time(**trouble) == pytest.approx(busy_time())
