"""The time to draw and save the plots of a run with a million entities."""

import io
from functools import cache, partial

import matplotlib.pyplot as plt

import flowmodel as fm
from benchmarks.speed.timing import Table, seconds

PLOTS = ("plot_throughput", "plot_residence", "plot_residence_over_time", "plot_occupancy")
SUBJECTS = {
    "The system": {},
    "A component": {"component": "line"},
    "A group": {"component": "office"},
    "By attribute": {"by": "kind"},
}


@cache
def million() -> fm.Result:
    gaps = fm.Every(fm.Exponential(mean=1), count=1_000_000)
    return fm.Model(
        fm.Arrivals("in", gaps, attributes={"kind": fm.Pick({"a": 0.7, "b": 0.3})})
        >> fm.Queue("line")
        >> fm.Process("desk", fm.Exponential(mean=0.8))
        >> fm.Exit("out"),
        groups={"office": ["line", "desk"]},
    ).run(seed=1)


def times(name: str) -> list[str]:
    plot = getattr(million(), name)

    def draw(arguments: dict[str, str]) -> None:
        plot(**arguments).figure.savefig(io.BytesIO())
        plt.close()

    cells = [f"{seconds(partial(draw, arguments)):.1f} s" for arguments in SUBJECTS.values()]
    if name == PLOTS[-1]:
        million.cache_clear()
    return cells


TABLE = Table(["Plot", *SUBJECTS], {f"`{name}`": partial(times, name) for name in PLOTS})
