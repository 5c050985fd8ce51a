"""How flowmodel's own time and memory grow with the work."""

import compileall
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import flowmodel as fm
from benchmarks.speed.peers import Line, line_model
from benchmarks.speed.timing import Row, interleaved


def _walk(length: float) -> fm.Model:
    return fm.Model(
        fm.Arrivals("in", fm.Every(fm.Exponential(1), count=200_000))
        >> fm.Path("path", length=length, speed=1, spacing=0.5)
        >> fm.Exit("out")
    )


def _backlog(waiting: int) -> fm.Model:
    return fm.Model(
        fm.Arrivals("in", fm.Every(0, count=waiting))
        >> fm.Queue("queue")
        >> fm.Process("station", time=fm.Exponential(1))
        >> fm.Exit("out")
    )


def _growth(small: fm.Model, large: fm.Model, work: float, rounds: int) -> float:
    """The larger model's time for each unit of work, over the smaller's."""
    # Both sides last about as long, or a brief change in the machine's speed would sway one.
    repeats = round(work)
    seconds = interleaved(
        {
            "small": lambda seed: [small.run(seed=seed).system for _ in range(repeats)],
            "large": lambda seed: large.run(seed=seed).system,
        },
        rounds,
    )
    return (seconds["large"] / work) / (seconds["small"] / repeats)


def path_row(rounds: int) -> Row:
    ratio = _growth(_walk(10), _walk(1000), 1, rounds)
    return Row("Smooth Path, length 10 to 1,000", "time within 1.2×", f"{ratio:.2f}×", ratio <= 1.2)


def time_rows(rounds: int) -> Iterator[Row]:
    for work, small, large, factor in [
        ("Entities, 100,000 to 1,000,000", Line(1, 0.9, 10**5), Line(1, 0.9, 10**6), 10),
        ("Stations, 20 to 200", Line(20, 0.4, 5000), Line(200, 0.4, 5000), 401 / 41),
    ]:
        yield _hand_over_row(work, _growth(line_model(small), line_model(large), factor, rounds))
    ratio = _growth(_backlog(10**5), _backlog(10**6), 10, rounds)
    yield _hand_over_row("Waiting, 100,000 to 1,000,000", ratio)


def _hand_over_row(work: str, ratio: float) -> Row:
    return Row(work, "time per hand-over within 1.3×", f"{ratio:.2f}×", ratio <= 1.3)


def _peak_megabytes(customers: int) -> float:
    """The peak resident memory of a fresh interpreter. Linux only."""
    script = (
        "from benchmarks.speed.peers import Line, line_model\n"
        f"line_model(Line(1, 0.9, {customers})).run(seed=1, record=False).system\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", script])) / 1024


def memory_rows() -> Iterator[Row]:
    few, many = _peak_megabytes(10**6), _peak_megabytes(10**7)
    work, measured = "`record=False`, 1 to 10 million entities", f"{few:.0f} to {many:.0f} MB"
    yield Row(work, "memory flat (within 5%)", measured, many <= 1.05 * few)

    line = Line(1, 0.9, 200_000)
    tracemalloc.start()
    result = line_model(line).run(seed=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    each = peak / sum(result[name].entered for name in result.model.components)
    yield Row("Default recording", "at most 48 bytes per visit", f"{each:.1f} bytes", each <= 48)


def parallel_row(rounds: int) -> Row:
    model = line_model(Line(1, 0.9, 100_000))
    pair = interleaved({"pair": lambda seed: model.replicate(2, seed=seed, progress=False)}, 3)
    half = round(20 / pair["pair"])
    # A fresh interpreter each time, so that starting the workers is part of the cost.
    script = (
        "from benchmarks.speed.peers import Line, line_model\n"
        "line_model(Line(1, 0.9, 100_000)).replicate({}, seed=1, jobs={})"
    )
    seconds = interleaved(
        {
            "one": lambda _: _python(script.format(2 * half, 1)),
            "two": lambda _: _python(script.format(2 * half, 2)),
            "apart": lambda _: _side_by_side(script.format(half, 1)),
        },
        rounds,
        time.perf_counter,
    )
    ratio, apart = seconds["one"] / seconds["two"], seconds["one"] / seconds["apart"]
    work = f"2 jobs, {seconds['one']:.0f} s of work"
    measured = f"{ratio:.2f}× (two separate scripts: {apart:.2f}×)"
    return Row(work, "1.7× one job, in wall time", measured, ratio >= 1.7)


def import_row(rounds: int) -> Row:
    compileall.compile_dir(fm.__path__[0], quiet=1)  # As pip did for SimPy and NumPy.
    seconds = interleaved(
        {
            "ours": lambda _: _python("import flowmodel"),
            "base": lambda _: _python("import simpy, numpy"),
            "empty": lambda _: _python("pass"),
        },
        rounds,
        lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]),
    )
    ratio = (seconds["ours"] - seconds["empty"]) / (seconds["base"] - seconds["empty"])
    return Row("`import flowmodel`", "within 2× of SimPy and NumPy", f"{ratio:.2f}×", ratio <= 2)


def _python(script: str) -> None:
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def _side_by_side(script: str) -> None:
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(_python, [script, script]))
