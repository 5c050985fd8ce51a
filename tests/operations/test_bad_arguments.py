"""Each refusal comes as the model is written, and names the place and the value."""

import inspect
import math
import re

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, line

NURSES = fm.Pool("nurses", 2)
SHELF = fm.Stock("shelf", capacity=5)


def after(*parts):
    return line(arrivals([0]), *parts)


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
    (lambda: process(failures=fm.Failures(1, 1, by="use")), 'must be one of "duty", "busy"'),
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
    (lambda: fm.Batch("x", size=3, capacity=2), "size must be at most the capacity, 2; got 3"),
    (lambda: fm.Unbatch("x", capacity=0), "capacity must be a whole number"),
    (lambda: fm.Seize("x", NURSES), "needs must be a dict such as {pool: 1}"),
    (lambda: fm.Seize("x", {}), "needs must be a dict such as {pool: 1}"),
    (lambda: fm.Seize("x", {NURSES: 3}), "at most 2, all that the pool ever has; got 3"),
    (lambda: fm.Seize("x", {NURSES: 1}, priority="high"), "priority must be a finite number"),
    (lambda: fm.Release("x", "nurses"), "pool must be a Pool, or None for all"),
    (lambda: fm.Release("x", after=-1), "after must be a finite number of at least 0"),
    (lambda: after(fm.Release("x")), "no Seize before it takes anything"),
    (lambda: after(fm.Release("x", NURSES), fm.Seize("s", {NURSES: 1})), 'takes Pool "nurses"'),
    (lambda: process(needs={fm.AnyOf(NURSES, fm.Pool("b", 1)): 3}), "at most 2"),
    (lambda: process(needs={fm.Same(NURSES): 2, NURSES: 1}), "at most 2"),
    (lambda: process(needs={NURSES: fm.By("k", {"a": 3})}), "for 'a' must be at most 2"),
    (lambda: process(needs=fm.By("k", {"a": NURSES})), "needs for 'a' must be a dict"),
    (lambda: process(needs={SHELF: 6}), "at most 5, all that the stock holds"),
    (lambda: process(preempt=True), 'preempt must be one of None, "resume"'),
    (lambda: process(preempt="resume", needs={NURSES: 1}), "give preempt= to their Pool"),
    (lambda: fm.Pool("x", 1, preempt=True), 'preempt must be one of None, "resume"'),
    (lambda: fm.Pool("x", 1, strict="yes"), "strict must be one of False, True"),
    (lambda: process(wrap_up=-1), "wrap_up must be a finite number of at least 0"),
    (lambda: process(batch=0), "at least 1, or a pair (least, most)"),
    (lambda: process(batch=(5, 2)), "most must be a whole number of at least 5"),
    (lambda: process(batch_by="k"), "no effect without batch="),
    (lambda: after(fm.Path("p", length=1, speed=1), process(batch=2)), "Put a Queue between"),
    (lambda: after(fm.Process("p", 1), process(batch=2)), "at most 1 can be ready"),
    (lambda: after(process(batch=2, batch_by="k")).run(), "batch_by for entity 1 at time 0"),
    (lambda: process(makes={NURSES: 1}), "each key of makes must be a Stock"),
    (lambda: process(makes={SHELF: -1}), 'makes of Stock "shelf" must be a finite number'),
    (lambda: process(failures=fm.Failures(1, 1, needs={NURSES: 3})), "failures: the need for"),
    (lambda: process(failures=fm.Failures(1, 1, priority=1)), "but there is no needs="),
    (lambda: process(setup=fm.Setup("k", 1, needs={NURSES: 3})), "setup: the need for"),
    (lambda: process(setup=fm.Setup("k", {"a": 1})), "must be a pair (from, to)"),
    (lambda: process(setup=fm.Setup("k", {("a", "b"): -1})), "from 'a' to 'b' must be"),
    (lambda: process(setup=fm.Setup("k", {("a", "b"): 1}, first=True)), "the pairs (None, to)"),
    (lambda: fm.Stock("x", -1), "initial must be a finite number of at least 0"),
    (lambda: fm.Stock("x", 6, capacity=5), "initial must be at most the capacity, 5"),
    (lambda: fm.Stock("x", reorder_at=1), "give either quantity= or up_to="),
    (lambda: fm.Stock("x", reorder_at=1, quantity=1, up_to=5), "give either quantity= or up_to="),
    (lambda: fm.Stock("x", lead_time=1), "Give reorder_at= too"),
    (lambda: fm.Stock("x", reorder_at=5, up_to=5), "up_to must be above reorder_at"),
    (lambda: fm.Stock("x", reorder_at=1, quantity=0), "quantity must be a finite number above 0"),
    (lambda: fm.Split("x", 1.5), "pieces must be a whole number"),
    (lambda: after(fm.Split("x", 0)), "pieces must be above 0 for some link"),
    (lambda: after(fm.Split("x", {"nowhere": 1})), "'nowhere' is not a link"),
    (lambda: after(fm.Split("x", {"a": 1}), [fm.Queue("a"), fm.Queue("b")]), "for each link"),
    (lambda: after(fm.Join("x"), fm.Split("s")), "has no Split before it"),
    (lambda: fm.Assemble("x", 1, parts=["a"]), "parts must be a dict"),
    (lambda: fm.Assemble("x", 1, parts={"a": 0}), 'parts from "a" must be a whole number'),
    (lambda: fm.Assemble("x", 1, parts={"a": 1}, batch=2), "has no batch="),
    (lambda: after(fm.Assemble("x", 1, parts={"a": 1})), 'must name each of its inputs, "in"'),
    (lambda: after(fm.Assemble("x", 1, {"in": 1}, match="k")).run(), "match for entity 1"),
    (lambda: queue(reorder=True, order="lifo"), "with reorder=True, order must be a function"),
    (lambda: queue(reorder=True).run(), "no effect without an order="),
    (lambda: queue(overtaking="yes"), "overtaking must be one of False, True"),
    (lambda: queue(gate={0: 1}), "gate must be Shifts, Slots or a function of the entity"),
    (lambda: queue(capacity=0, transit=1), "with capacity=0 nobody is ever in it"),
    (lambda: fm.Arrivals("x", fm.OnDemand(count=-1)), "count must be a whole number"),
    (lambda: fm.Exit("x", lost="yes"), "lost must be one of False, True"),
    (lambda: fm.Batch("x", timeout=math.inf), "no batch would ever close"),
    (lambda: fm.Batch("x", size=2, by=3), "by must be text"),
    (
        lambda: after(fm.Batch("x", size=lambda entity: 5, capacity=2)).run(),
        "size for entity 1 at time 0 must be at most the capacity, 2; got 5",
    ),
    (lambda: fm.Component("x"), "as a generator"),
]


@pytest.mark.parametrize(("write", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_a_bad_argument_is_refused_by_name(write, message):
    with pytest.raises(fm.ModelError, match=f'^\\w+ "x".*{re.escape(message)}'):
        write()


def test_the_signature_of_a_process_reads_plainly():
    assert "Ellipsis" not in str(inspect.signature(fm.Process))
