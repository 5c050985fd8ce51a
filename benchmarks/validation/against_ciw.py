"""Ciw and flowmodel, fed the same customers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import ciw
import numpy as np

import flowmodel as fm
from benchmarks.validation.lines import STOOL_END, STOOL_LOSSES
from benchmarks.validation.rows import Match, Rows

NETWORKS, CUSTOMERS = 100, 100
#: The exit time of a customer who is turned away.
LOST = -1.0


@dataclass(frozen=True)
class Network:
    """Everyone comes to station 0, and is lost if it is full."""

    servers: list[int]
    #: Waiting places; None is unlimited.
    places: list[int | None]
    gaps: list[float]
    #: For each customer, the station and the service time of each visit.
    visits: list[list[tuple[int, float]]]

    @classmethod
    def random(cls, rng: np.random.Generator) -> Network:
        size = int(rng.integers(2, 7))
        servers = rng.integers(1, 4, size).tolist()
        places = [[0, 0, 1, 2, 3, None][choice] for choice in rng.integers(6, size=size)]

        def tour() -> list[tuple[int, float]]:
            visits, at = [], 0
            while at < size:
                # A quick first station lets most in, so that they block each other further on.
                visits.append((at, rng.exponential(servers[at] * (2 if at else 0.3))))
                # Going back only to unlimited queues keeps the network free of deadlock.
                back = [station for station in range(at + 1) if places[station] is None]
                goes_back = back and rng.random() < 0.2
                at = int(rng.choice(back) if goes_back else at + rng.integers(1, 4))
            return visits

        gaps = rng.exponential(0.9, CUSTOMERS).tolist()
        return cls(servers, places, gaps, [tour() for _ in gaps])

    @classmethod
    def stool_factory(cls, rng: np.random.Generator, low: float, high: float) -> Network:
        gaps = [4.0] * (STOOL_END // 4)
        visits = [list(enumerate(rng.uniform(low, high, 3).tolist())) for _ in gaps]
        return cls([1, 1, 1], [3, 3, 3], gaps, visits)


def in_ciw(network: Network) -> tuple[list[float], int]:
    """Each customer's exit time, and how many visits ended blocked."""
    size = len(network.servers)

    class Service(ciw.dists.Distribution):
        def sample(self, t: Any = None, ind: Any = None) -> float:
            return network.visits[ind.id_number - 1][len(ind.data_records)][1]

    def route(customer: Any, simulation: Any) -> list[int]:
        return [station + 1 for station, _ in network.visits[customer.id_number - 1][1:]]

    class Gaps(ciw.dists.Distribution):
        """Ciw's own Sequential cannot be copied on Python 3.14 and later."""

        def sample(self, t: object = None, ind: object = None) -> float:
            return next(gaps, math.inf)

    gaps, arrivals = iter(network.gaps), Gaps()
    simulation = ciw.Simulation(
        ciw.create_network(
            arrival_distributions=[arrivals, *[None] * (size - 1)],
            service_distributions=[Service() for _ in range(size)],
            number_of_servers=network.servers,
            queue_capacities=[math.inf if n is None else n for n in network.places],
            routing=ciw.routing.ProcessBased(route),
        )
    )
    simulation.simulate_until_max_time(1e9)
    records = sorted(simulation.get_all_records(), key=lambda r: (r.id_number, r.exit_date))
    exits = {r.id_number: r.exit_date if r.record_type == "service" else LOST for r in records}
    return list(exits.values()), sum(record.time_blocked > 0 for record in records)


def in_flowmodel(network: Network) -> list[float]:
    def service(entity: fm.Entity) -> float:
        entity["done"] += 1
        return network.visits[entity.id - 1][entity["done"] - 1][1]

    def onward(entity: fm.Entity) -> str:
        rest = network.visits[entity.id - 1][entity["done"] :]
        return ways_in[rest[0][0]].name if rest else "out"

    desks = [
        fm.Process(f"desk {station}", service, servers=servers, route=fm.Choose(onward))
        for station, servers in enumerate(network.servers)
    ]
    ways_in = [
        desk if places == 0 else fm.Queue(f"line for {desk.name}", capacity=places)
        for desk, places in zip(desks, network.places, strict=True)
    ]
    pattern, out = fm.Every(fm.InOrder(network.gaps)), fm.Exit("out")
    model = fm.Model(
        fm.Arrivals("door", pattern, when_full="lose", attributes={"done": 0}) >> ways_in[0],
        *(way >> desk for way, desk in zip(ways_in, desks, strict=True) if way is not desk),
        *(desk >> [*ways_in, out] for desk in desks),
    )
    entities = model.run().entities()
    return list(entities["left"].mask(entities["outcome"] == "lost", LOST))


def _matched(label: str, networks: list[Network]) -> Match:
    found = [in_ciw(network) for network in networks]
    theirs = [time for times, _ in found for time in times]
    ours = [time for network in networks for time in in_flowmodel(network)]
    blocked = sum(count for _, count in found)
    return Match.of(f"{label} ({theirs.count(LOST):,} lost, {blocked:,} blockings)", ours, theirs)


def against_ciw(seed: int) -> Rows:
    """Random networks: [Ciw](https://github.com/CiwPython/Ciw)

    [Ciw](https://github.com/CiwPython/Ciw) is an independent simulator of queueing networks. Both
    get the same arrival times, routes and service times, and should lose the same customers and let
    each other one out at the same time. The 100 random networks have 2 to 6 stations, 1 to 3
    servers, 0 to 3 or unlimited waiting places, forks, merges and feedback.
    """
    rng = np.random.default_rng(seed)
    networks = [Network.random(rng) for _ in range(NETWORKS)]
    factories = [Network.stool_factory(rng, *times) for times in STOOL_LOSSES for _ in range(3)]
    return [
        _matched("Exit times, random networks", networks),
        _matched("Exit times, six runs of the stool factory", factories),
    ]
