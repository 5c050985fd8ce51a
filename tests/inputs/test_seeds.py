"""A seed gives the numbers that it gave in flowmodel 0.1.0, from which these were taken."""

import numpy as np
import pytest

import flowmodel as fm
from flowmodel.inputs.streams import Streams

FIRST_NUMBERS = [
    (0, "desk.time", [0.1624241924375045, 0.9469722986758541]),
    (1, "desk.time", [0.9468377673787809, 0.7011803782604695]),
    (np.int64(1), "door.gap[é]", [0.8151852315318614, 0.6179875955923962]),
    (1000003, "\udc80", [0.7178867546795983, 0.1876611310245636]),
    (2**32, "desk.time", [0.34832760870212587, 0.4285057401980068]),
    (2**128 - 1, "desk.time", [0.6815015381024766, 0.3004907560240546]),
    (2**128, "desk.time", [0.8358344605453742, 0.39318292307199343]),
    (10**60, "desk.time", [0.2653410045403245, 0.371476089958821]),
]


def stream(seed, name):
    return Streams(seed, {}, clock=None).open(name, "here")


@pytest.mark.parametrize(("seed", "name", "numbers"), FIRST_NUMBERS)
def test_a_stream_keeps_its_numbers(seed, name, numbers):
    assert stream(seed, name).uniforms(2).tolist() == numbers


def test_a_generator_that_the_user_spawns_keeps_its_numbers():
    assert stream(1, "desk.time").generator.spawn(2)[1].random() == 0.1179014126134329


def test_a_run_keeps_its_numbers():
    model = fm.Model(
        fm.Arrivals("door", fm.Every(fm.Exponential(mean=2)))
        >> fm.Queue("line")
        >> fm.Process("desk", fm.Uniform(1, 2.5))
        >> fm.Exit("out")
    )
    visits = model.run(1000, seed=7).visits()
    served = visits[visits["component"] == "out"]
    assert (len(served), served["entered"].sum()) == (
        487,
        pytest.approx(247986.83943458588, rel=1e-12),
    )


@pytest.mark.parametrize("draws", [{}, {"desk.time": [0.5]}])
def test_a_run_is_random_only_once_a_number_is_drawn(draws):
    streams = Streams(1, draws, clock=None)
    numbers = streams.open("desk.time", "here").branch("a").transformed()
    assert not streams.random
    next(numbers)
    assert streams.random
