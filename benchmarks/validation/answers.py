"""Searches and fits, on questions whose answers are known exactly."""

from __future__ import annotations

import io
import json
import math
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import chdir, redirect_stdout
from itertools import product
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import flowmodel as fm
from benchmarks.validation import certainty, exact_plans, theory
from benchmarks.validation.rows import Bar, Rows

SEEDS = range(101, 121)
#: The seed of every run that checks an answer, which no search uses.
CHECKING_SEED = 99
NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "study.ipynb"


def call_centre(calls: Any, talk: float, agents: Any = 1) -> fm.Model:
    return fm.Model(
        fm.Arrivals("calls", calls)
        >> fm.Queue("line")
        >> fm.Process("agents", fm.Exponential(talk), servers=agents)
        >> fm.Exit("done"),
        time_unit="min",
    )


def _selection_rows(answers: Sequence[Any], best: Mapping[str, int], scores: np.ndarray) -> Rows:
    right = sum(answer.choice == best for answer in answers)
    runs, sure = np.mean([answer.runs_used for answer in answers]), certainty.of_selection(scores)
    same, looser = (certainty.sweep_runs(scores, share) for share in (min(sure, 0.99), 0.95))
    return [
        Bar("Seeds that find the best", "19 of 20", f"{right} of {len(answers)}", right >= 19),
        Bar("Certainty", "95%", f"{sure:.1%}", sure >= 0.95),
        Bar(
            "Mean runs, against a sweep that is as certain",
            "under a third",
            f"{runs:,.0f} of {same:,}: {runs / same:.2f} "
            f"(against one that is right 95% of the time, {runs / looser:.2f})",
            runs < same / 3,
        ),
    ]


def cheapest_agents(_: int) -> Rows:
    """The cheapest M/M/c

    `optimize` picks the fewest of 1 to 30 agents who meet a service level: 13, by Erlang C.
    Certainty is how often it picks the best in 400 trials on resampled noise. The sweep has the
    fewest runs that are as certain, up to 99%, which a user could not know in advance.
    """
    model, sizes = call_centre(fm.Every(fm.Exponential(0.1)), 1), range(1, 31)
    grid = {"agents.servers": sizes}
    length = {
        "until": 130,
        "warmup": 30,
        "measures": {
            "agents": lambda run: run.model["agents"].servers,
            "in time": lambda run: run.service_level(1 / 3),
        },
    }
    answers = [
        model.optimize(grid, minimize="agents", at_least={"in time": 0.8}, seed=seed, **length)
        for seed in SEEDS
    ]
    sweep = model.sweep(grid, 100, seed=CHECKING_SEED, **length)
    levels = certainty.centred(
        [sweep[size].interval("in time").values for size in sizes],
        [exact_plans.service_level(size, 10, 1 / 3) for size in sizes],
    )
    scores = np.stack(np.broadcast_arrays(np.c_[sizes], levels / 0.8 - 1), axis=-1)
    return _selection_rows(answers, {"agents.servers": exact_plans.agents(10, 1 / 3, 0.8)}, scores)


RATES = (1, 1, 1.25)


def three_stations() -> fm.Model:
    first, second, third = (
        fm.Process(f"station {number}", fm.Exponential(1 / rate))
        for number, rate in enumerate(RATES, 1)
    )
    # Parts come faster than the line takes them, so the first station is never starved.
    parts = fm.Arrivals("parts", fm.Every(0.8))
    a, b = fm.Queue("a", capacity=1), fm.Queue("b", capacity=1)
    return fm.Model(parts >> first >> a >> second >> b >> third >> fm.Exit("out"))


def buffer_places(_: int) -> Rows:
    """Buffer places in a line

    `optimize` shares 10 places between two buffers: 45 choices, of which the best leads by 0.4% in
    the line's Markov chain.
    """
    model, goal = three_stations(), ("system", "throughput")
    points = [point for point in product(range(1, 10), repeat=2) if sum(point) <= 10]
    length = {"until": 700, "warmup": 100, "record": False}
    answers = [
        model.optimize(
            {"a.capacity": range(1, 10), "b.capacity": range(1, 10)},
            maximize=goal,
            where=lambda choice: sum(choice.values()) <= 10,
            seed=seed,
            **length,
        )
        for seed in SEEDS
    ]
    exact = [exact_plans.throughput(RATES, point) for point in points]
    models = {
        str((a, b)): model.replace("a", capacity=a).replace("b", capacity=b) for a, b in points
    }
    sweep = fm.compare(models, 100, seed=CHECKING_SEED, **length)
    found = certainty.centred([sweep[name].interval(*goal).values for name in models], exact)
    a, b = points[int(np.argmax(exact))]
    return _selection_rows(answers, {"a.capacity": a, "b.capacity": b}, -found[..., None])


LOADS, WAGES, WAITING = (1.6, 3.3, 2.4, 4.5, 0.8, 2.9), (3, 2, 4, 1, 5, 2.5), 10
SERVERS = [range(math.ceil(load), math.ceil(load) + 7) for load in LOADS]


def station_cost(station: int, servers: int) -> float:
    return WAGES[station] * servers + WAITING * theory.mmc_wait(1, 1 / LOADS[station], servers)


def many_choices(_: int) -> Rows:
    """A search among 117,649 choices

    Six M/M/c stations with seven sizes each, whose cost Jackson's theorem gives. Each of 10
    searches has 600 runs.
    """
    chain = fm.Arrivals("door", fm.Every(fm.Exponential(1)))
    for station, load in enumerate(LOADS):
        chain >>= fm.Queue(f"line {station}")
        chain >>= fm.Process(str(station), fm.Exponential(load), servers=SERVERS[station][-1])
    model = fm.Model(chain >> fm.Exit("out"))

    def cost(run: fm.Result) -> float:
        wages = sum(wage * run.model[str(at)].servers for at, wage in enumerate(WAGES))
        return wages + WAITING * run.system.mean_wait

    costs = [[station_cost(at, size) for size in sizes] for at, sizes in enumerate(SERVERS)]
    every = sum(np.meshgrid(*costs, sparse=True))
    excess = []
    for seed in SEEDS[:10]:
        answer = model.optimize(
            {f"{station}.servers": sizes for station, sizes in enumerate(SERVERS)},
            minimize="total",
            measures={"total": cost},
            budget=600,
            until=350,
            warmup=50,
            record=False,
            seed=seed,
        )
        found = sum(station_cost(*each) for each in enumerate(answer.choice.values()))
        excess.append(found / every.min() - 1)
    near = int((every <= 1.02 * every.min()).sum())
    label = f"True cost above the best, at worst ({near} choices are within 2%)"
    return [Bar(label, "within 2%", f"{max(excess):.2%}", max(excess) <= 0.02)]


def flat_rate(_: int) -> Rows:
    """Shifts for a flat rate

    `find_shifts` staffs six hours, so that 80% of calls of 5 min are answered within 20 s.
    """
    rows = Rows()
    for load in (2, 10, 40):
        shifts = call_centre(fm.Every(fm.Exponential(5 / load)), 5).find_shifts(
            "agents", period=60, within=1 / 3, share=0.8, cycle=360, until=420, warmup=60, seed=101
        )
        exact, levels = exact_plans.agents(load, 1 / 15, 0.8), shifts.table()["on_duty"]
        rows.append(
            Bar(
                f"Agents at a load of {load}",
                f"Erlang C's {exact}, within 1",
                ", ".join(map(str, levels)),
                (levels - exact).abs().max() <= 1,
            )
        )
    return rows


#: Calls in each hour of a day.
SWINGING = [100 + 50 * math.sin(2 * math.pi * (hour + 0.5) / 24) for hour in range(24)]


def swinging_rate(_: int) -> Rows:
    """Shifts for a rate that swings

    Hour-long calls come at 50 to 150 an hour, and 90% should be answered within 2 min. Each roster
    is run for 400 fresh days, which measures an hour to ±2 points. Erlang C by the hour forgets the
    calls that are still going on.
    """
    model = call_centre(fm.Rates(SWINGING, block=60, per=60, repeat=True), 60)
    length = {"until": 30 * 60, "warmup": 6 * 60}
    found = model.find_shifts(
        "agents", period=60, within=2, share=0.9, cycle=1440, seed=SEEDS[0], **length
    )
    hourly = [exact_plans.agents(load, 2 / 60, 0.9) for load in SWINGING]

    def row(label: str, shifts: fm.Shifts, hours: int, close: bool) -> Bar:
        staffed = model.replace("agents", servers=shifts)
        # Six more hours let the last calls of the day end.
        runs = staffed.replicate(400, until=36 * 60, warmup=6 * 60, seed=CHECKING_SEED, period=60)
        shares = runs.service_level(2, period=60)["mean"][:24]
        below, above = (shares < 0.85).sum(), (shares > 0.95).sum()
        return Bar(
            f"{label}, with {hours:,} agent-hours",
            "every hour from 85% to 95%" if close else "misses, with some hour below 85%",
            f"{shares.min():.1%} to {shares.max():.1%}; {below} hours below and {above} above",
            below == above == 0 if close else below > 0,
        )

    by_formula = fm.Shifts({60 * hour: size for hour, size in enumerate(hourly)}, cycle=1440)
    return [
        row("`find_shifts`", found, found.table()["on_duty"].sum(), close=True),
        row("Erlang C by the hour", by_formula, sum(hourly), close=False),
    ]


_SIGMA = math.sqrt(math.log(1.25))
#: Each of our distributions, and the same one in SciPy, which makes the draws.
DISTRIBUTIONS = [
    (fm.Exponential(4), stats.expon(0, 4)),
    (fm.Uniform(2, 9), stats.uniform(2, 7)),
    (fm.Triangular(1, 3, 9), stats.triang(0.25, 1, 8)),
    (fm.LogNormal(12, 6), stats.lognorm(_SIGMA, 0, 12 / math.sqrt(1.25))),
    (fm.Normal(10, 1), stats.truncnorm(-10, np.inf, 10, 1)),
    (fm.Normal(12.809414, 3.38945, minimum=8), stats.truncnorm(-0.4, np.inf, 10, 5)),
    (fm.Gamma(5, 4), stats.gamma(25 / 16, 0, 16 / 5)),
    (fm.Erlang(6, 3), stats.erlang(3, 0, 2)),
    (fm.Weibull(1.7, 20), stats.weibull_min(1.7, 0, 20)),
    (
        fm.Empirical([2, 3, 3, 5, 8, 13, 40]),
        stats.rv_discrete(values=([2, 3, 5, 8, 13, 40], np.array([1, 2, 1, 1, 1, 1]) / 7)),
    ),
]
DRAWS = 2000
#: The largest gap between two distributions that a test at 1% would pass, on so many draws.
UNSEEN_GAP = 1.63 / math.sqrt(DRAWS)


def refitted(truth: Any, seed: int) -> tuple[Any, float]:
    """The best fit to fresh draws, and its largest gap from the true distribution function."""
    best = fm.fit(truth.rvs(size=DRAWS, random_state=np.random.default_rng(seed))).best
    ours = best.quantile((np.arange(10_000) + 0.5) / 10_000)
    below = np.searchsorted(ours, ours, "right") / len(ours)
    return best, float(np.abs(below - truth.cdf(ours)).max())


def fits(_: int) -> Rows:
    """Fitted distributions

    `fit` gets 2,000 draws from SciPy, 20 times for each of ten distributions. The gap is the
    largest between the fitted and the true distribution function. A Kolmogorov-Smirnov test at 1%
    cannot see one below 0.036.
    """
    found = [(ours, *refitted(truth, seed)) for ours, truth in DISTRIBUTIONS for seed in SEEDS]
    same = sum(type(best) is type(ours) for ours, best, _ in found)
    worst, _, gap = max(found, key=lambda each: each[2])
    measured = f"{gap:.3f}, for {type(worst).__name__}; the same kind in {same} of {len(found)}"
    return [Bar("Largest gap", "below 0.036", measured, gap < UNSEEN_GAP)]


def study_notebook(_: int) -> Rows:
    """From a call log to a roster

    [The study notebook](../notebooks/study.ipynb), on a log of 4,965 calls that another program
    made.
    """
    cells = json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    made: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        shutil.copytree(NOTEBOOK.parent / "data", "data")
        began = time.process_time()
        exec(code, made)
        seconds = time.process_time() - began
    plt.close("all")
    lines, talk = (
        sum(bool(line.strip()) for line in code.splitlines()),
        made["today"]["service"].time,
    )
    right = np.allclose([talk.mean, talk.sd], [6, 4], rtol=0.05)
    agrees, worst = made["check"].table()["agrees"], made["roster"].table()["service_level"].min()
    return [
        Bar("Lines of code", "at most 30", str(lines), lines <= 30),
        Bar("Processor time", "under 120 s", f"{seconds:.0f} s", seconds < 120),
        Bar("Drafted talks", "6 and 4, within 5%", f"`{talk!r}`", right),
        Bar("Figures that agree", "all", f"{agrees.sum()} of {len(agrees)}", agrees.all()),
        Bar(
            "Worst hour, on fresh seeds", "75%, for a target of 80%", f"{worst:.1%}", worst >= 0.75
        ),
    ]
