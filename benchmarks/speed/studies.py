"""Four ordinary studies, each in flowmodel and in SimPy as a practised user would write it.

Both give the mean residence, the mean wait, and then the figures that such a study is for.
"""

import random
from collections.abc import Generator
from statistics import fmean, stdev
from typing import Any

import simpy

import flowmodel as fm
from benchmarks.speed.race import Race

Figures = tuple[float, ...]
Steps = Generator[simpy.Event, Any, None]

CLINIC_MINUTES, CALL_MINUTES, SHOP_MINUTES = 100_000, 24_000, 100_000
DAY, DAYS = 480, 150
#: Student's t at 97.5%, with DAYS - 1 degrees of freedom.
T = 1.976


def clinic(seed: int) -> Figures:
    """Triage by a nurse, a consultation, then a dressing by a nurse. Triage goes first."""
    nurses, doctors = fm.Pool("nurses", 2), fm.Pool("doctors", 3)
    result = fm.Model(
        fm.Arrivals("patients", fm.Every(fm.Exponential(10)))
        >> fm.Queue("lobby")
        >> fm.Process("triage", fm.Exponential(6), needs={nurses: 1}, priority=-1)
        >> fm.Queue("corridor")
        >> fm.Process("consultation", fm.Exponential(24), needs={doctors: 1})
        >> fm.Queue("bench")
        >> fm.Process("dressing", fm.Exponential(9), needs={nurses: 1})
        >> fm.Exit("home")
    ).run(CLINIC_MINUTES, seed=seed)
    system, staff = result.system, (result["nurses"], result["doctors"])
    return system.mean_residence, system.mean_wait, *(pool.utilization for pool in staff)


def clinic_in_simpy(seed: int) -> Figures:
    env, draw = simpy.Environment(), random.Random(seed).expovariate
    nurses, doctors = simpy.PriorityResource(env, 2), simpy.Resource(env, 3)
    residences, waits, busy = [], [], {nurses: 0.0, doctors: 0.0}

    def patient() -> Steps:
        arrived, triage, consultation, dressing = env.now, draw(1 / 6), draw(1 / 24), draw(1 / 9)
        with nurses.request(priority=-1) as turn:
            yield turn
            yield env.timeout(triage)
        with doctors.request() as turn:
            yield turn
            yield env.timeout(consultation)
        with nurses.request(priority=0) as turn:
            yield turn
            yield env.timeout(dressing)
        busy[nurses] += triage + dressing
        busy[doctors] += consultation
        residences.append(env.now - arrived)
        waits.append(env.now - arrived - triage - consultation - dressing)

    def source() -> Steps:
        while True:
            yield env.timeout(draw(1 / 10))
            env.process(patient())

    env.process(source())
    env.run(CLINIC_MINUTES)
    shares = (time / pool.capacity / env.now for pool, time in busy.items())
    return fmean(residences), fmean(waits), *shares


def call_centre(seed: int) -> Figures:
    """Three, five and then four agents each day, and callers who hang up."""
    roster = fm.Shifts({0: 3, 120: 5, 360: 4}, cycle=DAY)
    result = fm.Model(
        fm.Arrivals("calls", fm.Every(fm.Exponential(1)))
        >> fm.Queue("on hold", patience=fm.Exponential(5))
        >> fm.Process("agents", fm.Exponential(4), servers=roster)
        >> fm.Exit("answered")
    ).run(CALL_MINUTES, seed=seed)
    system, utilization = result.system, result["agents"].utilization
    return system.mean_residence, system.mean_wait, utilization, system.lost / system.entered


def call_centre_in_simpy(seed: int) -> Figures:
    """A Resource's capacity is fixed, so time off is a request that goes before any call."""
    env, draw = simpy.Environment(), random.Random(seed).expovariate
    agents = simpy.PriorityResource(env, 5)
    residences, waits, hung_up, absences = [], [], [], []

    def call() -> Steps:
        arrived = env.now
        with agents.request(priority=0) as turn:
            if turn not in (yield turn | env.timeout(draw(1 / 5))):
                hung_up.append(arrived)
                return
            waited = env.now - arrived
            yield env.timeout(draw(1 / 4))
        waits.append(waited)
        residences.append(env.now - arrived)

    def time_off(start: float, length: float) -> Steps:
        yield env.timeout(start)
        while True:
            back = env.timeout(length)
            with agents.request(priority=-1) as turn:
                yield turn | back
                left = env.now
                yield back
            absences.append(env.now - left)
            yield env.timeout(DAY - length)

    def source() -> Steps:
        while True:
            yield env.timeout(draw(1))
            env.process(call())

    for start in (0, 0, 360):
        env.process(time_off(start, 120))
    env.process(source())
    env.run(CALL_MINUTES)
    utilization = (sum(residences) - sum(waits)) / (agents.capacity * env.now - sum(absences))
    return fmean(residences), fmean(waits), utilization, len(hung_up) / (len(hung_up) + len(waits))


def machine_shop(seed: int) -> Figures:
    """Two machines in a row that fail by the clock. A job resumes after the repair."""
    failures = fm.Failures(uptime=fm.Exponential(60), repair=fm.Exponential(8))
    result = fm.Model(
        fm.Arrivals("parts", fm.Every(fm.Exponential(5)))
        >> fm.Queue("rack")
        >> fm.Process("lathe", fm.Exponential(3), failures=failures)
        >> fm.Queue("bin")
        >> fm.Process("mill", fm.Exponential(3), failures=failures)
        >> fm.Exit("done")
    ).run(SHOP_MINUTES, seed=seed)
    system, mill = result.system, result["mill"]
    return system.mean_residence, system.mean_wait, mill.utilization, mill.down


def machine_shop_in_simpy(seed: int) -> Figures:
    """A process for each machine, which is quicker than one for each part."""
    env, draw = simpy.Environment(), random.Random(seed).expovariate
    residences, waits = [], []

    class Machine:
        def __init__(self, onward: "Machine | None") -> None:
            self.parts, self.onward = simpy.Store(env), onward
            self.busy = self.down = 0.0
            self.working, self.repair = False, None
            self.process = env.process(self.work())
            env.process(self.fail())

        def work(self) -> Steps:
            while True:
                arrived, worked = yield self.parts.get()
                length = remaining = draw(1 / 3)
                while remaining:
                    if self.repair:
                        yield self.repair
                    began, self.working = env.now, True
                    try:
                        yield env.timeout(remaining)
                        remaining = 0
                    except simpy.Interrupt:
                        remaining -= env.now - began
                    self.working = False
                self.busy += length
                if self.onward:
                    self.onward.parts.put((arrived, worked + length))
                else:
                    residences.append(env.now - arrived)
                    waits.append(env.now - arrived - worked - length)

        def fail(self) -> Steps:
            while True:
                yield env.timeout(draw(1 / 60))
                length = draw(1 / 8)
                self.repair = env.timeout(length)
                if self.working:
                    self.process.interrupt()
                yield self.repair
                self.down, self.repair = self.down + length, None

    def source() -> Steps:
        while True:
            yield env.timeout(draw(1 / 5))
            lathe.parts.put((env.now, 0.0))

    mill = Machine(None)
    lathe = Machine(mill)
    env.process(source())
    env.run(SHOP_MINUTES)
    return fmean(residences), fmean(waits), mill.busy / env.now, mill.down / env.now


def short_days(seed: int) -> Figures:
    """Many days of about 96 customers at two desks: three means, then their half-widths."""
    runs = fm.Model(
        fm.Arrivals("customers", fm.Every(fm.Exponential(5)))
        >> fm.Queue("line")
        >> fm.Process("desks", fm.Exponential(8), servers=2)
        >> fm.Exit("out")
    ).replicate(DAYS, until=DAY, seed=seed, jobs=1, progress=False)
    wanted = ("system", "mean_residence"), ("system", "mean_wait"), ("desks", "utilization")
    intervals = [runs.interval(*figure) for figure in wanted]
    return *(each.mean for each in intervals), *(each.high - each.mean for each in intervals)


def short_days_in_simpy(seed: int) -> Figures:
    draw = random.Random(seed).expovariate

    def day() -> Figures:
        env = simpy.Environment()
        desks, residences, waits, services = simpy.Resource(env, 2), [], [], []

        def customer() -> Steps:
            arrived = env.now
            with desks.request() as turn:
                yield turn
                waited, length = env.now - arrived, draw(1 / 8)
                services.append(min(length, DAY - env.now))
                yield env.timeout(length)
            waits.append(waited)
            residences.append(env.now - arrived)

        def source() -> Steps:
            while True:
                yield env.timeout(draw(1 / 5))
                env.process(customer())

        env.process(source())
        env.run(DAY)
        return fmean(residences), fmean(waits), sum(services) / 2 / DAY

    figures = list(zip(*(day() for _ in range(DAYS)), strict=True))
    return *map(fmean, figures), *(T * stdev(values) / DAYS**0.5 for values in figures)


RACES = {
    "Clinic with two pools": Race(clinic, clinic_in_simpy),
    "Shifts with patience": Race(call_centre, call_centre_in_simpy),
    "Breakdowns": Race(machine_shop, machine_shop_in_simpy),
    "150 replications of a 480-minute day": Race(short_days, short_days_in_simpy),
}
