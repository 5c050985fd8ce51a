"""Memory, the import, and a second core."""

import compileall
import resource
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import flowmodel as fm
from benchmarks.speed.lines import Line, line_model
from benchmarks.speed.timing import Table, in_turn, ratio, seconds, typical

SCRIPT = "from benchmarks.speed.lines import Line, line_model\nline_model(Line(1, 0.9, {})).{}\n"


def python(script: str) -> bytes:
    """What a fresh interpreter prints."""
    return subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout


def bytes_per_visit() -> list[str]:
    tracemalloc.start()
    result = line_model(Line(1, 0.9, 100_000)).run(seed=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [f"{peak / sum(result[name].entered for name in result.model.components):.1f} bytes"]


def memory_without_records() -> list[str]:
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    few, many = (
        int(python(SCRIPT.format(count, "run(seed=1, record=False).system") + peak)) / 1024
        for count in (100_000, 1_000_000)
    )
    return [f"{few:.0f} and {many:.0f} MB"]


def import_time() -> list[str]:
    def processor_time(script: str, _: int) -> float:
        children = partial(resource.getrusage, resource.RUSAGE_CHILDREN)
        return seconds(partial(python, script), lambda: sum(children()[:2]))

    compileall.compile_dir(fm.__path__[0], quiet=1)  # As pip did for SimPy and NumPy.
    scripts = "import flowmodel", "import simpy, numpy"
    ours, base = in_turn([partial(processor_time, script) for script in scripts], 9)
    return [f"{typical(ours)}, which is {ratio(ours, base)} that of SimPy and NumPy"]


def two_jobs() -> list[str]:
    def wall_time(scripts: int, jobs: int, _: int) -> float:
        script = SCRIPT.format(100_000, f"replicate({12 // scripts}, seed=1, jobs={jobs})")
        with ThreadPoolExecutor(scripts) as threads:
            return seconds(lambda: list(threads.map(python, [script] * scripts)), time.perf_counter)

    one, two, apart = in_turn([partial(wall_time, *way) for way in [(1, 1), (1, 2), (2, 1)]], 3)
    return [f"{ratio(one, two)} on {typical(one)} of work; two scripts give {ratio(one, apart)}"]


TABLE = Table(
    ["What", "Measured"],
    {
        "Memory for each recorded visit": bytes_per_visit,
        "Memory with `record=False`, 100,000 and 1,000,000 entities": memory_without_records,
        "Python with `import flowmodel`": import_time,
        "Speed of `jobs=2` over `jobs=1`": two_jobs,
    },
)
