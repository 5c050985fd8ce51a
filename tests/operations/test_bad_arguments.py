"""Each refusal comes as the model is written, and names the place and the value."""

import math
import re

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, line

NURSES = fm.Pool("nurses", 2)


def process(time=1, **options):
    return fm.Process("x", time, **options)


def shifts(*levels, **options):
    return process(servers=fm.Shifts(*levels, **options))


def source(**options):
    return fm.Arrivals("x", fm.At([0]), **options)


def queue(**options):
    return line(arrivals([0]), fm.Queue("x", **options))


def conveyor(**options):
    return fm.Conveyor("x", **{"length": 1, "speed": 1, "spacing": 1} | options)


REFUSALS = [
    (lambda: source(attributes=["kind"]), "attributes must be a dict"),
    (lambda: source(attributes={3: 1}), "an attribute's name must be text"),
    (lambda: source(attributes={"kind": fm.Pick({"a": 0.5})}), "must sum to 1"),
    (lambda: source(group=1.5), "group must be a whole number"),
    (lambda: process(on_enter="log"), "on_enter must be a function"),
    (lambda: process(fm.By("kind", {})), "By's cases must be a dict"),
    (lambda: process(fm.By(3, {"a": 1})), "By's attribute must be text"),
    (lambda: process(fm.By("kind", {"a": -1})), "time for 'a' must be a finite number"),
    (lambda: process(fm.By("kind", {"a": 1}, default=-1)), "time for the default must be"),
    (lambda: queue(route=fm.By("kind", {"a": "nowhere"})), "'nowhere' is not a link"),
    (lambda: queue(route=fm.By("kind", {"a": 3})), "route for 'a' must be a link's name"),
    (lambda: queue(route=fm.By("kind", {"a": []})), "route for 'a' must be a link's name"),
    (lambda: queue(order="random"), 'order must be "fifo", "lifo" or a function'),
    (lambda: queue(patience=-1), "patience must be a finite number of at least 0; got -1"),
    (lambda: queue(balk=0), "balk must be a whole number of at least 1"),
    (lambda: queue(balk=True), "balk must be a whole number of at least 1"),
    (lambda: queue(renege_to="out"), "Give patience= too"),
    (lambda: queue(balk_to="out"), "Give balk= too"),
    (lambda: queue(patience=1, renege_to="nowhere"), 'renege_to names "nowhere"'),
    (lambda: queue(patience=1, renege_to=3), "renege_to must be a component or its name"),
    (lambda: shifts([2, 1]), "levels must be a dict"),
    (lambda: shifts({-1: 1}), "each time in Shifts must be"),
    (lambda: shifts({0: 1.5}), "level of Shifts at 0 must be a whole number"),
    (lambda: shifts({0: 0}), "nobody is ever on duty"),
    (lambda: shifts({0: 1, 8: 0}, cycle=8), "cycle must be above 8"),
    (lambda: shifts({0: 1}, in_progress="stop"), 'must be one of "finish", "pause"'),
    (lambda: process(servers={0: 1}), "use Shifts"),
    (lambda: process(servers=NURSES), "needs={pool: 1}"),
    (lambda: fm.Pool("x", 0), "size must be a whole number of at least 1, or Shifts"),
    (lambda: fm.Pool("x", fm.Shifts({0: -1})), "level of Shifts at 0"),
    (lambda: process(needs=NURSES), "needs must be a dict such as {pool: 1}"),
    (lambda: process(needs={"nurses": 1}), "each key of needs must be a Pool"),
    (lambda: process(needs={NURSES: -1}), "must be a whole number of at least 0"),
    (lambda: process(needs={NURSES: 3}), "at most 2, all that the pool ever has"),
    (lambda: line(arrivals([0]), process(needs={fm.Pool("x", 1): 1})), "the name is repeated"),
    (lambda: process(priority=1), "use order= on the Queue"),
    (lambda: process(needs={NURSES: 1}, priority=math.nan), "priority must be a finite number"),
    (lambda: process(needs={NURSES: 1}, priority=fm.Uniform(0, 1)), "draw an attribute"),
    (
        lambda: process(needs={NURSES: 1}, priority=fm.By("k", {"a": 0}, fm.InOrder([1]))),
        "draw an attribute",
    ),
    (lambda: process(failures=5), "failures must be Failures(...)"),
    (lambda: process(failures=fm.Failures(0, 1)), "uptime must be a finite number above 0"),
    (lambda: process(failures=fm.Failures(1, -1)), "repair must be a finite number"),
    (lambda: process(failures=fm.Failures(1, 1, by="use")), 'must be one of "clock", "busy"'),
    (lambda: process(failures=fm.Failures(1, 1), servers=None), "give servers= a number"),
    (lambda: process(failures=fm.Failures(fm.By("kind", {"a": 1}), 1)), "uptime cannot be a By"),
    (lambda: process(failures=fm.Failures(1, fm.By("kind", {"a": 1}))), "repair cannot be a By"),
    (lambda: process(setup=5), "setup must be Setup(...)"),
    (lambda: process(setup=fm.Setup(5, "kind")), "attribute must be text"),
    (lambda: process(setup=fm.Setup("kind", 1), needs={NURSES: 1}), "give servers= a number"),
    (lambda: conveyor(length=0), "length must be a finite number above 0"),
    (lambda: conveyor(speed=math.inf), "speed must be a finite number above 0"),
    (lambda: conveyor(spacing=0), "spacing must be a finite number above 0"),
    (lambda: conveyor(accumulating="no"), "accumulating must be one of True, False"),
    (lambda: fm.Batch("x", size=0), "size must be a whole number of at least 1"),
    (lambda: fm.Batch("x", size=2, timeout=-1), "timeout must be a finite number"),
    (lambda: fm.Batch("x", size=3, capacity=2), "capacity must be at least the size, 3"),
    (lambda: fm.Unbatch("x", capacity=0), "capacity must be a whole number"),
    (lambda: fm.Component("x"), "as a generator"),
]


@pytest.mark.parametrize(("write", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_a_bad_argument_is_refused_by_name(write, message):
    with pytest.raises(fm.ModelError, match=f'^\\w+ "x".*{re.escape(message)}'):
        write()
