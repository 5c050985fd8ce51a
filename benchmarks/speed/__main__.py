"""Measures every target and rewrites the figures in docs/performance.md."""

import os
import platform
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import fmean

from benchmarks.speed import scaling
from benchmarks.speed.peers import ENGINES, Line
from benchmarks.speed.timing import Row, interleaved
from flowmodel.files import replacing

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
BEGIN, END = "<!-- measured -->", "<!-- end of measured -->"
#: A run of a second can take twice as long on a shared machine, so short runs need many rounds.
SHORT_ROUNDS, LONG_ROUNDS = 25, 5

#: Each workload, and how many times faster than SimPy and Ciw flowmodel should be.
WORKLOADS = {
    "M/M/1": (Line(1, 0.9, 200_000), {"SimPy": 1.5, "Ciw": 3}),
    "Blocking line": (Line(5, 0.6, 50_000), {"SimPy": 3, "Ciw": 4}),
}


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def against_peers() -> tuple[str, list[Row]]:
    rows, targets = [], []
    for work, (line, wanted) in WORKLOADS.items():
        means: dict[str, list[float]] = {name: [] for name in ENGINES}

        def run(name: str, line: Line, means: list[float], seed: int) -> None:
            means.append(ENGINES[name](line, seed))

        for engine in ENGINES.values():
            engine(line._replace(customers=100), 0)  # Imports are not part of the race.
        rivals = {name: partial(run, name, line, means[name]) for name in ENGINES}
        seconds = interleaved(rivals, SHORT_ROUNDS, every={"salabim": SHORT_ROUNDS // LONG_ROUNDS})
        ratios = {name: time / seconds["flowmodel"] for name, time in seconds.items()}
        for name, time in seconds.items():
            mean = fmean(means[name])
            rows.append([work, name, f"{time:.2f}", f"{ratios[name]:.2f}×", f"{mean:.1f}"])
        for name, least in wanted.items():
            ratio = ratios[name]
            targets.append(Row(work, f"{least}× {name}", f"{ratio:.2f}×", ratio >= least))
    heading = ["Work", "Engine", "CPU seconds", "Time over flowmodel's", "Mean residence"]
    return table(heading, rows), targets


def machine() -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0]
    processor = processor.strip(":\t ") or platform.machine()
    packages = ", ".join(f"{p} {version(p)}" for p in ("SimPy", "NumPy", "Ciw", "salabim"))
    return (
        f"Measured on {os.cpu_count()} cores of {processor}, "
        f"with Python {platform.python_version()}, {packages}."
    )


def main() -> None:
    peers, rows = against_peers()
    rows += [scaling.path_row(SHORT_ROUNDS), *scaling.time_rows(LONG_ROUNDS)]
    rows += scaling.memory_rows()
    rows += [scaling.parallel_row(LONG_ROUNDS), scaling.import_row(15)]
    targets = table(
        ["Work", "Target", "Measured", "Met"],
        ([*row[:3], "yes" if row.met else "**no**"] for row in rows),
    )
    measured = "\n\n".join([BEGIN, targets, peers, machine(), END])
    print(measured)
    page = PAGE.read_text(encoding="utf-8")
    with replacing(PAGE) as scratch:
        rewritten = page.partition(BEGIN)[0] + measured + page.partition(END)[2]
        scratch.write_text(rewritten, encoding="utf-8")


if __name__ == "__main__":
    main()
