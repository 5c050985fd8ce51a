"""The work for each entity does not grow with a backlog or with the size of the model.

Work is counted in lines of Python run, which is the same on any machine.
"""

import sys

import pytest

import flowmodel as fm
from benchmarks.speed import growth
from tests.operations.paper import line

pytestmark = pytest.mark.skipif(fm.compiled, reason="compiled code runs no lines of Python")

NURSE = fm.Pool("nurse", 1)
SHELF = fm.Stock("shelf", capacity=5, reorder_at=0, quantity=1)
DAYS = fm.Shifts({0: 1, 3: 0}, cycle=4, in_progress="pause")


def scattered(entity):
    return entity.id * 7919 % 1009


def crowd(size):
    return fm.Arrivals("in", fm.At([0]), group=size, attributes={"kind": scattered})


def walk():
    return fm.Path("walk", length=1, speed=1)


def by_skill(skills):
    needs = [{fm.Pool(f"skill {n}", 1): 1} for n in range(skills)]
    return fm.By("kind", {kind: needs[kind % skills] for kind in range(1009)})


class Turnstile(fm.Component):
    def run(self, here):
        while True:
            entity = yield here.take()
            yield here.advance(1)
            here.release(entity)


#: What follows a crowd of ``n`` that all come at once.
BACKLOGS = {
    "lifo": lambda n: [fm.Queue("line", order="lifo"), fm.Process("desk", 1)],
    "a key and patience": lambda n: [
        fm.Queue("line", order=scattered, patience=fm.Uniform(0, n)),
        fm.Process("desk", 1),
    ],
    "giving up for a full desk": lambda n: [
        fm.Queue("line", patience=fm.Uniform(0, n), renege_to="desk"),
        fm.Process("desk", 1),
    ],
    "giving up for staff, by priority": lambda n: [
        fm.Queue("line", patience=fm.Uniform(0, n), renege_to="care"),
        fm.Process("care", 1, needs={NURSE: 1}, priority=scattered),
    ],
    "slots that newcomers pass": lambda n: [
        fm.Process("walk", lambda entity: entity.id, servers=None),
        fm.Queue("list", order="lifo", gate=fm.Slots({0: n // 5}, cycle=n // 2)),
        fm.Process("desk", 2),
    ],
    "making more than a stock holds": lambda n: [
        fm.Process("bake", 1, servers=None, makes={SHELF: 1}),
        fm.Process("sell", 1, needs={SHELF: 1}),
    ],
    "a long rota": lambda n: [
        fm.Process("desk", 1, servers=fm.Roster([fm.Shift(2 * k, 2 * k + 1) for k in range(n)]))
    ],
    "jobs that fit in many shifts": lambda n: [
        fm.Process(
            "desk", 1, servers=fm.Shifts({k: 1 + k % 2 for k in range(n)}, in_progress="fit")
        )
    ],
    "waiting outside for staff": lambda n: [fm.Process("care", 1, needs={NURSE: 1})],
    "waiting inside for staff on shifts": lambda n: [
        walk(),
        fm.Process("care", 1, needs={fm.Pool("nurse", DAYS): 1}, priority=scattered),
    ],
    "shifts and failures": lambda n: [
        fm.Process("mill", 2, servers=DAYS, failures=fm.Failures(5, 1))
    ],
    "many servers": lambda n: [
        fm.Process(
            "mill",
            fm.Uniform(1, 2),
            servers=min(n // 4, 1000),
            setup=fm.Setup("kind", 1),
            failures=fm.Failures(fm.Exponential(mean=5), 1, by="busy"),
        )
    ],
    "many idle servers": lambda n: [
        fm.Process("feed", 1),
        fm.Process("mill", 1, servers=min(n, 1000), setup=fm.Setup("kind", 1, first=True)),
    ],
    "many servers that wait for staff": lambda n: [
        fm.Process("bed", 1, servers=min(n // 4, 1000), needs={NURSE: 1})
    ],
    "a long belt": lambda n: [
        fm.Conveyor("belt", length=n, speed=10, spacing=1),
        fm.Process("desk", 1),
    ],
    "batches": lambda n: [fm.Batch("tray", size=5), fm.Unbatch("unload"), fm.Process("desk", 1)],
    "pre-emption in a large pool": lambda n: [
        fm.Process("walk", lambda entity: entity.id / n, servers=None),
        fm.Process(
            "care",
            2,
            needs={fm.Pool("nurse", n // 4, preempt="resume"): 1},
            priority=lambda entity: -entity.id,
        ),
    ],
    "overtaking among many kinds": lambda n: [
        fm.Queue("line", overtaking=True),
        fm.Process("care", 1, needs=by_skill(n // 10)),
    ],
    "an own component": lambda n: [Turnstile("turnstile")],
}


def lines_run(work):
    lines = 0

    def count(frame, event, argument):
        nonlocal lines
        lines += 1
        return count

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        work()
    finally:
        sys.settrace(earlier)
    return lines


def lines_per_entity(backlog, size):
    sim = line(crowd(size), *BACKLOGS[backlog](size)).start(seed=1, record=False)
    lines, result = lines_run(sim.run), sim.result()
    assert (result.system.entered, result.system.inside) == (size, 0)
    return lines / size


@pytest.mark.parametrize("backlog", BACKLOGS)
@pytest.mark.parametrize("size", [100, pytest.param(500, marks=pytest.mark.slow)])
def test_ten_times_the_crowd_is_no_more_work_for_each(backlog, size):
    assert lines_per_entity(backlog, 10 * size) < 1.1 * lines_per_entity(backlog, size)


def test_ten_times_as_many_who_are_turned_away_at_once_is_no_more_work_for_each():
    def lines(size):
        care = fm.Process("care", 1, needs={NURSE: 1})
        return lines_run(line(crowd(size).changed(when_full="lose"), care).start(seed=1).run)

    assert lines(1000) < 11 * lines(100)


@pytest.mark.parametrize(
    "job", [growth.pools_on_shifts, growth.line_on_shifts, growth.summary_of_groups, growth.chain]
)
@pytest.mark.parametrize("size", [10, pytest.param(100, marks=pytest.mark.slow)])
def test_ten_times_the_model_is_no_more_work_for_each_part(job, size):
    job(size)()
    assert lines_run(job(10 * size)) < 11 * lines_run(job(size))


@pytest.mark.filterwarnings("ignore:.*pile up")
def test_the_work_for_a_job_does_not_grow_with_the_stations_that_share_its_pool():
    def lines(stations):
        crew = {fm.Pool("crew", 3): 1}
        steps = [fm.Process(f"step {n}", fm.Exponential(1), needs=crew) for n in range(stations)]
        return lines_run(line(crowd(1000 // stations), *steps).start(seed=1).run)

    assert lines(100) < 1.1 * lines(10)
