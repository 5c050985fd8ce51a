"""Pre-emption, and splitting and joining, each in flowmodel and in hand-written SimPy."""

import random
from statistics import fmean

import simpy

import flowmodel as fm
from benchmarks.speed.race import Race
from benchmarks.speed.studies import Figures, Steps

MINUTES = 100_000


def emergencies(seed: int) -> Figures:
    """Two doctors. Three patients in ten are urgent and interrupt another, who later resumes."""
    levels = {"level": fm.Pick({0: 0.3, 1: 0.7})}
    result = fm.Model(
        fm.Arrivals("patients", fm.Every(fm.Exponential(5)), attributes=levels)
        >> fm.Queue("lobby")
        >> fm.Process(
            "doctors", fm.Exponential(8), servers=2, preempt="resume", priority=lambda p: p["level"]
        )
        >> fm.Exit("home")
    ).run(MINUTES, seed=seed)
    return result.system.mean_residence, result.system.mean_wait, result["doctors"].utilization


def emergencies_in_simpy(seed: int) -> Figures:
    env, rng = simpy.Environment(), random.Random(seed)
    doctors, draw, residences, waits = simpy.PreemptiveResource(env, 2), rng.expovariate, [], []

    def patient(level: int) -> Steps:
        arrived = env.now
        length = remaining = draw(1 / 8)
        while remaining:
            # The time of arrival lets an interrupted patient keep their rank.
            with doctors.request(priority=(level, arrived), preempt=level == 0) as turn:
                try:
                    yield turn
                    yield env.timeout(remaining)
                    remaining = 0
                except simpy.Interrupt as interrupt:
                    remaining -= env.now - interrupt.cause.usage_since
        residences.append(env.now - arrived)
        waits.append(env.now - arrived - length)

    def source() -> Steps:
        while True:
            yield env.timeout(draw(1 / 5))
            env.process(patient(0 if rng.random() < 0.3 else 1))

    env.process(source())
    env.run(MINUTES)
    return fmean(residences), fmean(waits), (sum(residences) - sum(waits)) / 2 / MINUTES


def orders(seed: int) -> Figures:
    """Each order is picked and invoiced side by side, and then packed."""
    result = fm.Model(
        fm.Arrivals("orders", fm.Every(fm.Exponential(10)))
        >> fm.Split("split")
        >> [
            fm.Queue("to pick") >> fm.Process("picking", fm.Exponential(7)),
            fm.Queue("to invoice") >> fm.Process("invoicing", fm.Exponential(6)),
        ]
        >> fm.Join("join")
        >> fm.Queue("to pack")
        >> fm.Process("packing", fm.Exponential(5))
        >> fm.Exit("sent")
    ).run(MINUTES, seed=seed)
    waits = [result[line].mean_wait for line in ("to pick", "to invoice", "to pack")]
    shares = [result[desk].utilization for desk in ("picking", "invoicing", "packing")]
    return result.system.mean_residence, *waits, *shares


def orders_in_simpy(seed: int) -> Figures:
    env, draw, residences = simpy.Environment(), random.Random(seed).expovariate, []
    picking, invoicing, packing = desks = [simpy.Resource(env) for _ in range(3)]
    waits, busy = {desk: [] for desk in desks}, dict.fromkeys(desks, 0.0)

    def job(desk: simpy.Resource, mean: float) -> Steps:
        came, length = env.now, draw(1 / mean)
        with desk.request() as turn:
            yield turn
            waits[desk].append(env.now - came)
            yield env.timeout(length)
        busy[desk] += length

    def order() -> Steps:
        arrived = env.now
        yield env.process(job(picking, 7)) & env.process(job(invoicing, 6))
        yield from job(packing, 5)
        residences.append(env.now - arrived)

    def source() -> Steps:
        while True:
            yield env.timeout(draw(1 / 10))
            env.process(order())

    env.process(source())
    env.run(MINUTES)
    return fmean(residences), *map(fmean, waits.values()), *(t / MINUTES for t in busy.values())


RACES = {
    "Pre-emption": Race(emergencies, emergencies_in_simpy),
    "Split and join": Race(orders, orders_in_simpy),
}
