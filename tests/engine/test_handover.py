import pytest
import simpy

import flowmodel as fm
from tests.shorthand import through, times


@pytest.mark.slow
def test_a_line_of_2000_blocked_stations_unblocks_in_one_event():
    stations = [fm.Process(f"s{n}", time=1) for n in range(1999)] + [fm.Process("last", time=10)]
    feeds = [fm.Arrivals(f"feed {s.name}", fm.At([0])) >> s for s in stations]
    chain = stations[0]
    for station in stations[1:]:
        chain >>= station
    sim = fm.Model(chain >> fm.Exit("out"), feeds).start()
    assert sim.run(10)["s0"].blocked == 0.9
    sim.step()
    assert (sim.now, sim["s0"].count, sim["s1"].count, sim["last"].count) == (10, 0, 1, 1)
    assert sim.run(31).system.left == 3


def test_a_server_that_finishes_as_the_next_arrives_loses_nobody():
    model = through(fm.Process("desk", time=1), at=fm.Every(1), when_full="lose")
    system = model.run(1000.5).system
    assert (system.entered, system.left, system.lost) == (1000, 999, 0)


def test_a_slower_server_loses_every_other_arrival():
    model = through(fm.Process("desk", time=1.5), at=fm.Every(1, count=6), when_full="lose")
    assert times(model.run(trace=True), "in", "lost") == [2, 4, 6]


def test_each_timed_activity_costs_one_heap_event_and_a_long_path_no_more():
    class Counting(simpy.Environment):
        steps = 0

        def step(self):
            self.steps += 1
            super().step()

    for length in (10, 10_000):
        env = Counting()
        path = fm.Path("walk", length=length, speed=1, spacing=2)
        model = through(path, fm.Queue("line"), fm.Process("desk", time=3), at=range(50))
        assert model.start(env=env).run().system.left == 50
        assert env.steps == 3 * 50
