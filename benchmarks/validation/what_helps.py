"""How often ``sensitivity`` names what exact theory says would help most."""

from __future__ import annotations

import random
from collections.abc import Iterator

import flowmodel as fm
from benchmarks.validation import exact_plans, theory
from benchmarks.validation.rows import Bar, Rows

MODELS = 20
#: A model, and for each station the exact gain from one more.
Known = tuple[fm.Model, dict[str, float]]


def networks() -> Iterator[Known]:
    """Four M/M/c stations in a row, of which each is then an M/M/c queue on its own."""
    for seed in range(MODELS):
        rng, gains = random.Random(seed), {}
        chain = fm.Arrivals("in", fm.Every(fm.Exponential(1))) >> fm.Queue("before a")
        for name, after in zip("abcd", [*(f"before {n}" for n in "bcd"), None], strict=True):
            servers = rng.choice([1, 1, 2, 3, 5])
            mean = servers * rng.uniform(0.4, 0.85)
            now, then = (theory.mmc_wait(1, 1 / mean, c) for c in (servers, servers + 1))
            gains[name] = now - then
            chain >>= fm.Process(name, fm.Exponential(mean), servers=servers)
            chain >>= fm.Queue(after) if after else fm.Exit("out")
        yield fm.Model(chain), gains


def lines() -> Iterator[Known]:
    """Three stations that are never starved, with two small buffers."""
    for seed in range(MODELS):
        rng = random.Random(seed)
        rates, a, b = [rng.uniform(0.8, 1.25) for _ in range(3)], *rng.choices(range(4), k=2)
        first, second, third = (
            fm.Process(f"station {number}", fm.Exponential(1 / rate))
            for number, rate in enumerate(rates, 1)
        )
        chain = fm.Arrivals("parts", fm.OnDemand()) >> first >> fm.Queue("a", capacity=a) >> second
        now = exact_plans.throughput(rates, (a, b))
        more = {"a": (a + 1, b), "b": (a, b + 1)}
        gains = {name: exact_plans.throughput(rates, each) - now for name, each in more.items()}
        yield fm.Model(chain >> fm.Queue("b", capacity=b) >> third >> fm.Exit("out")), gains


def what_helps(_: int) -> Rows:
    """What helps most

    `sensitivity`, as by default, on 20 random rows of M/M/c stations and 20 random lines with
    buffers. Erlang C and Markov chains give the exact gains.
    """
    rows: Rows = []
    for what, cases in (("server", networks()), ("buffer place", lines())):
        shares, covered = [], []
        for seed, (model, gains) in enumerate(cases):
            found = model.sensitivity(until=600, warmup=100, seed=seed, record=False)
            table = found.table().query("change == 'one more'").set_index("component")
            table = table[table.index.isin(gains)]
            named = found.best if what == "server" else table.index[0]
            shares.append(gains.get(named, 0) / max(gains.values()))
            exact = table.index.map(gains) * (-1 if what == "server" else 1)
            covered += list((table["low"] <= exact) & (exact <= table["high"]))
        right, near, held = shares.count(1), sum(s >= 0.8 for s in shares), sum(covered)
        rows += [
            Bar(f"Names the best {what}", "16 of 20", f"{right} of 20", right >= 16),
            Bar(
                f"Names a {what} with 80% of the best gain", "19 of 20", f"{near} of 20", near >= 19
            ),
            Bar(
                f"The 95% interval holds a {what}'s exact gain",
                "85%",
                f"{held} of {len(covered)}",
                held >= 0.85 * len(covered),
            ),
        ]
    return rows
