"""One workload in each engine: Poisson arrivals, an unlimited queue, then Exp(1) stations.

Before each station but the first there are BUFFER places, and a station blocks after service.
Each function runs its customers through and returns their mean residence, as a check.
"""

import heapq
import random
from collections import deque
from collections.abc import Callable, Generator
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import simpy

import flowmodel as fm
from benchmarks.speed.race import Race

BUFFER = 2


class Line(NamedTuple):
    stations: int
    rate: float
    customers: int


def line_model(line: Line) -> fm.Model:
    chain = fm.Arrivals("in", fm.Every(fm.Exponential(1 / line.rate), count=line.customers))
    for n in range(line.stations):
        chain >>= fm.Queue(f"queue {n}", capacity=BUFFER if n else None)
        chain >>= fm.Process(f"station {n}", time=fm.Exponential(1))
    return fm.Model(chain >> fm.Exit("out"))


def with_flowmodel(line: Line, seed: int) -> tuple[float]:
    return (line_model(line).run(seed=seed).system.mean_residence,)


def with_simpy(line: Line, seed: int) -> tuple[float]:
    """A process for each customer, with a Resource for each server and each buffer."""
    env, draw, residences = simpy.Environment(), random.Random(seed).expovariate, []
    servers = [simpy.Resource(env) for _ in range(line.stations)]
    later = [(simpy.Resource(env, BUFFER), server) for server in servers[1:]]

    def customer() -> Generator[simpy.Event, Any, None]:
        arrived, holding = env.now, servers[0]
        held = holding.request()
        yield held
        yield env.timeout(draw(1))
        for buffer, server in later:
            place = buffer.request()
            yield place
            holding.release(held)
            holding, held = server, server.request()
            yield held
            buffer.release(place)
            yield env.timeout(draw(1))
        holding.release(held)
        residences.append(env.now - arrived)

    def source() -> Generator[simpy.Event, Any, None]:
        for _ in range(line.customers):
            yield env.timeout(draw(line.rate))
            env.process(customer())

    env.process(source())
    env.run()
    return (fmean(residences),)


def with_ciw(line: Line, seed: int) -> tuple[float]:
    import ciw

    n = line.stations
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(line.rate)] + [None] * (n - 1),
        service_distributions=[ciw.dists.Exponential(1) for _ in range(n)],
        number_of_servers=[1] * n,
        queue_capacities=[float("inf")] + [BUFFER] * (n - 1),
        routing=[[float(to == at + 1) for to in range(n)] for at in range(n)],
    )
    ciw.seed(seed)
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_customers(line.customers, method="Finish")
    journeys = (customer.data_records for customer in simulation.nodes[-1].all_individuals)
    return (fmean(records[-1].exit_date - records[0].arrival_date for records in journeys),)


def with_salabim(line: Line, seed: int) -> tuple[float]:
    import salabim

    salabim.yieldless(False)
    env, draw, residences = salabim.Environment(), random.Random(seed).expovariate, []
    servers = [salabim.Resource() for _ in range(line.stations)]
    later = [(salabim.Resource(capacity=BUFFER), server) for server in servers[1:]]

    class Customer(salabim.Component):
        def process(self) -> Generator[None, None, None]:
            arrived, holding = env.now(), servers[0]
            yield self.request(holding)
            yield self.hold(draw(1))
            for buffer, server in later:
                yield self.request(buffer)
                self.release(holding)
                yield self.request(server)
                self.release(buffer)
                holding = server
                yield self.hold(draw(1))
            self.release(holding)
            residences.append(env.now() - arrived)

    class Source(salabim.Component):
        def process(self) -> Generator[None, None, None]:
            for _ in range(line.customers):
                yield self.hold(draw(line.rate))
                Customer()

    Source()
    env.run()
    return (fmean(residences),)


def with_heapq(line: Line, seed: int) -> tuple[float]:
    """Written for this one model, with no figures but the mean: a floor for pure Python."""
    draw, last = random.Random(seed).expovariate, line.stations - 1
    at: list[deque[float]] = [deque() for _ in range(line.stations)]
    blocked = [False] * line.stations
    heap, to_come, total = [(draw(line.rate), -1)], line.customers, 0.0
    while heap:
        now, station = heapq.heappop(heap)
        if station < 0:
            at[0].append(now)
            if len(at[0]) == 1:
                heapq.heappush(heap, (now + draw(1), 0))
            to_come -= 1
            if to_come:
                heapq.heappush(heap, (now + draw(line.rate), -1))
            continue
        blocked[station] = True
        while station >= 0 and blocked[station]:
            if station == last:
                total += now - at[station].popleft()
            elif len(at[station + 1]) <= BUFFER:
                at[station + 1].append(at[station].popleft())
                if len(at[station + 1]) == 1:
                    heapq.heappush(heap, (now + draw(1), station + 1))
            else:
                break
            blocked[station] = False
            if at[station]:
                heapq.heappush(heap, (now + draw(1), station))
            station -= 1
    return (total / line.customers,)


def race(line: Line, engine: Callable[[Line, int], tuple[float]], rounds: int = 11) -> Race:
    return Race(partial(with_flowmodel, line), partial(engine, line), rounds)


MM1, BLOCKING = Line(1, 0.9, 50_000), Line(5, 0.6, 12_500)
RACES = {"M/M/1": race(MM1, with_simpy), "Blocking line": race(BLOCKING, with_simpy)}
OTHER_ENGINES = {
    "M/M/1 in Ciw": race(MM1, with_ciw, 5),
    "Blocking line in Ciw": race(BLOCKING, with_ciw, 5),
    "M/M/1 in salabim": race(MM1._replace(customers=2500), with_salabim, 5),
    "Blocking line in salabim": race(BLOCKING._replace(customers=1250), with_salabim, 5),
    "M/M/1 in a bare `heapq` loop": race(MM1, with_heapq, 5),
    "Blocking line in a bare `heapq` loop": race(BLOCKING, with_heapq, 5),
}
