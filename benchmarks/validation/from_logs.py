"""Random models, written out as logs, for `draft` to find again and for `validate` to judge."""

from __future__ import annotations

import tempfile
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import flowmodel as fm
from benchmarks.validation.rows import Bar, Rows
from flowmodel.analysis.logs import agreement, steps

Figures = dict[agreement.Key, float]

CLOCK = {"time_unit": "min", "start_time": "2026-03-02"}
COLUMNS = {"entity": "case", "component": "step", "entered": "queued", "started": "called"}
DAY, LENGTH = 1440, 14 * 1440
#: The methods were worked out on seeds below 1,000.
SEEDS = range(1001, 1031)
TRUE_RUNS, DRAFT_RUNS, CHECK_RUNS, LOGS = 40, 10, 30, 10


@dataclass
class Clinic:
    """A model, and each place's servers at each hour of the day."""

    model: fm.Model
    servers: dict[str, list[int]]

    @classmethod
    def random(cls, seed: int) -> Clinic:
        rng = np.random.default_rng(seed)
        names = [f"step {i + 1}" for i in range(rng.integers(2, 6))]
        mix = rng.dirichlet([8] * rng.integers(2, 4))
        kinds = dict(zip("ABC", mix.tolist(), strict=False))
        opens, closes = int(rng.integers(6, 10)), int(rng.integers(16, 22))
        by_day = np.array([opens <= hour < closes for hour in range(24)])
        rates = np.where(by_day, 1, rng.uniform(0.4, 0.7)) * rng.uniform(0.9, 1.1, 24)
        rates *= rng.uniform(2500, 4000) / 14 / rates.sum()
        moves = np.stack([_moves(rng, len(names))] * len(kinds))
        for i in np.flatnonzero(rng.random(len(names)) < 0.4):
            moves[:, i] = [_moves(rng, len(names))[i] for _ in kinds]
        # The traffic equations, for each kind.
        visits = np.array([np.linalg.inv(np.eye(len(names)) - each[:, :-1])[0] for each in moves])

        queues, desks, servers = [], [], {}
        targets = [*(f"{name} queue" for name in names), "out"]
        for i, name in enumerate(names):
            most, shifts = int(rng.integers(2 if i == 0 else 1, 7)), rng.random() < 0.5
            least = int(np.ceil(most * rates[~by_day].mean() / rates[by_day].mean()))
            least = least if shifts else most
            servers[name] = np.where(by_day, most, least).tolist()
            means = rng.uniform(0.5, 1.5, len(kinds)) ** (rng.random() < 0.5)
            load = rates[by_day].mean() / 60 * (mix * visits[:, i]) @ means
            means *= rng.uniform(0.6, 0.85) * most / load
            spread, family = rng.uniform(0.3, 1), rng.choice([fm.LogNormal, fm.Gamma])
            times = {k: family(m, m * spread) for k, m in zip(kinds, means.tolist(), strict=True)}
            routes = {
                kind: fm.Shares(row[moves[:, i].any(axis=0)].tolist())
                for kind, row in zip(kinds, moves[:, i], strict=True)
            }
            patience = fm.Weibull(rng.uniform(1, 2), rng.uniform(1, 4) * means.mean())
            queues.append(fm.Queue(targets[i], patience=patience if rng.random() < 0.5 else None))
            roster = fm.Shifts({opens * 60: most, closes * 60: least}, cycle=DAY)
            staff = most if least == most else roster
            desks.append(
                fm.Process(name, fm.By("kind", times), servers=staff, route=fm.By("kind", routes))
            )
        pattern = fm.Rates(rates.tolist(), block=60, per=60, repeat=True)
        door = fm.Arrivals("door", pattern, attributes={"kind": fm.Pick(kinds)})
        ends = [*queues, fm.Exit("out")]
        chains = [
            queues[i] >> desk >> [ends[j] for j in np.flatnonzero(moves[:, i].any(axis=0))]
            for i, desk in enumerate(desks)
        ]
        return cls(fm.Model(door >> queues[0], *chains, **CLOCK), servers)

    def share_right(self, draft: fm.Model) -> float:
        """Of the quarter hours of a week, at the place where the draft's servers do worst."""
        times = np.arange(0, 7 * DAY, 15)
        return min(
            np.mean(_on_duty(draft, name, times) == np.array(truth)[times // 60 % 24])
            for name, truth in self.servers.items()
        )

    def with_one_more_server(self, name: str) -> fm.Model:
        levels = {hour * 60: level + 1 for hour, level in enumerate(self.servers[name])}
        return self.model.replace(name, servers=fm.Shifts(levels, cycle=DAY))

    def with_shorter_services(self, name: str) -> fm.Model:
        """So that this model's are a fifth longer."""
        cases = self.model[name].time.cases.items()
        shorter = {kind: type(old)(old.mean / 1.2, old.sd / 1.2) for kind, old in cases}
        return self.model.replace(name, time=fm.By("kind", shorter))


def _moves(rng: np.random.Generator, size: int) -> np.ndarray:
    """From each place to each and, last, out: on to the next, further on, and perhaps back."""
    moves = np.zeros((size, size + 1))
    for i in range(size):
        moves[i, i + 1] = rng.uniform(0.5, 1)
        moves[i, rng.integers(i + 1, size + 1)] += rng.uniform(0.1, 0.5)
        if i == size - 1 or rng.random() < 0.3:
            moves[i, rng.integers(i + 1)] += rng.uniform(0.05, 0.3)
    return moves / moves.sum(axis=1, keepdims=True)


def _on_duty(model: fm.Model, name: str, times: np.ndarray) -> np.ndarray:
    servers = model.network.components[name].servers
    if not isinstance(servers, fm.Shifts):
        return np.full(len(times), servers)
    found = np.full(len(times), servers.opening)
    for when, level in servers.changes():
        if when > times[-1]:
            break
        found[times >= when] = level
    return found


def as_table(run: fm.Result) -> pd.DataFrame:
    """A row for each visit, to the second, of a run where each Process has its "<name> queue"."""
    visits = run.visits()
    after = visits.shift(-1)
    served = (after["entity"] == visits["entity"]) & (
        after["component"] + " queue" == visits["component"]
    )
    times = {
        "queued": visits["entered"],
        "called": after["entered"].where(served),
        "done": after["left"].where(served, visits["left"]),
    }
    start = pd.Timestamp(CLOCK["start_time"])
    table = pd.DataFrame(
        {
            "case": visits["entity"],
            "step": visits["component"].str.removesuffix(" queue"),
            **{name: start + pd.to_timedelta(np.floor(t * 60), "s") for name, t in times.items()},
            **{name: visits[name] for name in ["kind"] if name in visits},
        }
    )
    return table[visits["component"].str.endswith(" queue")]


def read(source: Any, until: float) -> fm.Observed:
    return fm.read_observed(source, **COLUMNS, left="done", allow_blanks=True, until=until, **CLOCK)


def logged(model: fm.Model, seed: int, until: float = LENGTH) -> fm.Observed:
    return read(as_table(model.run(until, seed=seed)), until)


def drafted(log: fm.Observed) -> fm.Model:
    made: dict[str, Any] = {}
    exec(log.draft(), made)
    return made["model"]


def redraft(seed: int) -> tuple[float, bool, float]:
    """How right the servers are, whether residence is in the spread, and its relative error."""
    clinic = Clinic.random(seed)
    draft = drafted(logged(clinic.model, seed))
    truth, ours = (
        model.replicate(n, until=LENGTH, seed=seed, record=False).runs()["mean_residence"]
        for model, n in ((clinic.model, TRUE_RUNS), (draft, DRAFT_RUNS))
    )
    within = truth.min() <= ours.mean() <= truth.max()
    return clinic.share_right(draft), bool(within), abs(ours.mean() / truth.mean() - 1)


def drafts(_: int) -> Rows:
    """Drafts from logs

    Each of 30 random models has 2 to 5 stations with loops, kinds, shifts and patience. One run of
    2,500 to 4,000 cases is its log. Servers are right if, at every station, they are so for 95% of
    the week. Residence is right if the mean of 10 runs of the draft lies within the range of 40
    single runs of the true model. The seeds, 1001 to 1030, were not used to work out the method.
    """
    shares, within, errors = map(np.array, zip(*map(redraft, SEEDS), strict=True))
    both = int(np.sum((shares >= 0.95) & within))
    measured = (
        f"{both}: servers in {np.sum(shares >= 0.95)} ({np.sum(shares == 1)} at all times), "
        f"residence in {within.sum()} (median error {np.median(errors):.1%})"
    )
    return [Bar("Drafts with both right", "27 of 30", measured, both >= 27)]


def judged(seed: int) -> list[list[bool]]:
    """Whether a model agrees with its own logs and runs, and with logs of systems that differ."""
    clinic, seeds = Clinic.random(seed), count(seed * 100)
    names = np.random.default_rng(seed).permutation(list(clinic.servers))[:2].tolist()

    def figures(table: pd.DataFrame) -> Figures:
        return agreement.measured(table, (0, LENGTH), LENGTH, waits=True)

    # As `validate` does, but the runs are measured once for all the logs.
    results = (clinic.model.run(LENGTH, seed=next(seeds)) for _ in range(CHECK_RUNS))
    runs = [figures(steps.of_run(result, list(clinic.servers))) for result in results]

    def log(system: fm.Model) -> Figures:
        return figures(steps.of_log(logged(system, next(seeds))))

    def agrees(log: Figures, others: list[Figures] = runs) -> bool:
        return all(check.agrees for check in agreement.checks(log, others, 0.95))

    return [
        [agrees(log(clinic.model)) for _ in range(LOGS)],
        [agrees(run, runs[:i] + runs[i + 1 :]) for i, run in enumerate(runs)],
        [agrees(log(clinic.with_one_more_server(name))) for name in names],
        [agrees(log(clinic.with_shorter_services(name))) for name in names],
    ]


def verdicts(_: int) -> Rows:
    """Verdicts of `validate`

    Each of those models, with 30 runs, is held against 10 logs of its own, and against 4 of systems
    that differ from it at one station. Each of the runs also stands in for a log, against the other
    29, which measures the share that pass more closely.
    """
    true, own, short, slow = map(np.ravel, zip(*map(judged, SEEDS), strict=True))

    def bar(label: str, found: np.ndarray, low: float, high: float) -> Bar:
        measured = f"{found.sum()} of {len(found)}"
        return Bar(label, f"{low:.0%} to {high:.0%}", measured, low <= found.mean() <= high)

    return [
        bar("A true model passes", true, 0.92, 0.98),
        bar("A true model passes one of its own runs", own, 0.92, 0.98),
        bar("One with a server too few fails", ~short, 0.95, 1),
        bar("One with services a fifth longer fails", ~slow, 0.95, 1),
    ]


def large_log(_: int) -> Rows:
    """A large log

    A CSV file of 100,000 rows from the first of those models is read and drafted. The draft is
    replicated 30 times and validated, which for so large a log takes 10 of the runs.
    """
    model = Clinic.random(SEEDS[0]).model
    until = LENGTH * 101_000 / len(as_table(model.run(LENGTH, seed=0))) * 1.05
    table = as_table(model.run(until, seed=1)).sort_values("queued", kind="stable")
    until = (table["queued"].iloc[100_000] - pd.Timestamp(CLOCK["start_time"])).total_seconds() / 60
    with tempfile.TemporaryDirectory() as folder:
        table[:100_000].to_csv(path := Path(folder, "log.csv"), index=False)
        began = time.process_time()
        log = read(path, until)
        found = drafted(log).replicate(CHECK_RUNS, until=log.end, seed=1).validate(log)
        seconds = time.process_time() - began
    agreeing = found.table()["agrees"]
    return [
        Bar("Processor time", "under 60 s", f"{seconds:.0f} s", seconds < 60),
        Bar("Figures that agree", "all", f"{agreeing.sum()} of {len(agreeing)}", found.agrees),
    ]
