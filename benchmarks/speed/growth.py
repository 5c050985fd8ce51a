"""How flowmodel's own time grows with the size of a model or a run."""

from collections.abc import Callable
from functools import partial

import flowmodel as fm
from benchmarks.speed.floor import cost_of_a_trip
from benchmarks.speed.lines import Line, line_model
from benchmarks.speed.timing import Table, in_turn, ratio, seconds, typical

ROUNDS = 3
#: Given a size, it prepares and returns the work to be timed.
Job = Callable[[int], Callable[[], object]]


def running(model: fm.Model, until: float | None = None) -> Callable[[], object]:
    return lambda: model.run(until, seed=1).system


def in_a_row(
    door: fm.Arrivals, stations: int, time: object, groups: bool = False, **process: object
) -> fm.Model:
    chain, members = door, {}
    for n in range(stations):
        chain = chain >> fm.Queue(f"queue {n}") >> fm.Process(f"station {n}", time, **process)
        members[f"cell {n}"] = [f"queue {n}", f"station {n}"]
    return fm.Model(chain >> fm.Exit("out"), groups=members if groups else {})


def entities(count: int) -> Callable[[], object]:
    return running(line_model(Line(1, 0.9, count)))


def backlog(count: int) -> Callable[[], object]:
    return running(in_a_row(fm.Arrivals("in", fm.Every(0, count=count)), 1, fm.Exponential(1)))


def stations(count: int) -> Callable[[], object]:
    return running(line_model(Line(count, 0.4, 500)))


def pools_on_shifts(count: int) -> Callable[[], object]:
    shifts, out = fm.Shifts({0: 1, 8: 0}, cycle=24), fm.Exit("out")
    lanes = [
        fm.Arrivals(f"in {n}", fm.Every(12))
        >> fm.Queue(f"queue {n}")
        >> fm.Process(f"station {n}", 3, needs={fm.Pool(f"crew {n}", shifts): 1})
        >> out
        for n in range(count)
    ]
    return running(fm.Model(*lanes), until=120)


def line_on_shifts(count: int) -> Callable[[], object]:
    """The jobs shrink as the line grows, so that each station sees as many shifts."""
    shifts = fm.Shifts({0: 1, 8: 0}, cycle=24)
    return running(in_a_row(fm.Arrivals("in", fm.At([0] * 5)), count, 100 / count, servers=shifts))


def summary_of_groups(count: int) -> Callable[[], object]:
    model = in_a_row(fm.Arrivals("in", fm.Every(2, count=200)), count, 1, groups=True)
    return model.run(seed=1).summary


def chain(count: int) -> Callable[[], object]:
    return lambda: in_a_row(fm.Arrivals("in", fm.Every(1)), count // 2, 1)


def line_sharing_a_pool(count: int) -> Callable[[], object]:
    door = fm.Arrivals("in", fm.Every(0, count=5000 // count))
    return running(in_a_row(door, count, fm.Exponential(1), needs={fm.Pool("crew", 3): 1}))


def smooth_path(length: int) -> Callable[[], object]:
    door = fm.Arrivals("in", fm.Every(fm.Exponential(1), count=50_000))
    path = fm.Path("path", length=length, speed=1, spacing=0.5)
    return running(fm.Model(door >> path >> fm.Exit("out")))


def rush(name: str, count: int, **attributes: object) -> fm.Arrivals:
    return fm.Arrivals(name, fm.Every(0.01, count=count), attributes=attributes)


def overtaking(kinds: int) -> Callable[[], object]:
    desks = [fm.Process(f"desk {n}", fm.Exponential(kinds / 50)) for n in range(kinds)]
    door = rush("in", 10_000, kind=fm.Pick(dict.fromkeys(range(kinds), 1 / kinds)))
    route = fm.By("kind", {n: desk.name for n, desk in enumerate(desks)})
    line = fm.Queue("line", overtaking=True, route=route)
    return running(fm.Model(door >> line >> desks >> fm.Exit("out")))


def urgent_backlog(count: int) -> Callable[[], object]:
    door = rush("in", count, level=fm.Uniform(0, 1))
    options = {"servers": 3, "preempt": "resume", "priority": lambda job: job["level"]}
    return running(in_a_row(door, 1, fm.Exponential(1), **options))


def large_pool(size: int) -> Callable[[], object]:
    """The same jobs, of which a quarter are urgent, keep a pool of any size full."""
    levels = {"level": fm.Pick({0: 0.25, 1: 0.75})}
    door = fm.Arrivals("in", fm.Every(fm.Exponential(1 / size), count=20_000), attributes=levels)
    needs = {fm.Pool("staff", size, preempt="resume"): 1}
    return running(
        in_a_row(door, 1, fm.Exponential(1.2), needs=needs, priority=lambda e: e["level"])
    )


def pieces(count: int) -> Callable[[], object]:
    work = fm.Queue("line") >> fm.Process("work", fm.Exponential(1), servers=4)
    split, join = fm.Split("split", pieces=count), fm.Join("join")
    return running(fm.Model(rush("in", 20) >> split >> work >> join >> fm.Exit("out")))


def kits(count: int) -> Callable[[], object]:
    """The parts of each order come in opposite orders, so half of them wait."""
    numbers = {"frames": range(count), "motors": range(count)[::-1]}
    lines = [
        rush(f"new {part}", count, order=fm.InOrder(list(each))) >> fm.Queue(part)
        for part, each in numbers.items()
    ]
    bench = fm.Assemble("bench", 1, parts=dict.fromkeys(numbers, 1), match="order")
    return running(fm.Model(lines >> bench >> fm.Exit("out")))


def gated(count: int) -> Callable[[], object]:
    line = fm.Queue("line", gate=lambda entity: entity.sim["work"].count < 3)
    work = fm.Process("work", fm.Exponential(1), servers=None)
    return running(fm.Model(rush("in", count) >> line >> work >> fm.Exit("out")))


def growth(job: Job, size: int, work: int = 10) -> list[str]:
    """The time at ten times ``size``, where there is ``work`` times as much to do."""

    def small(_: int) -> float:
        # Both sides last about as long, or a brief change in the machine's speed would sway one.
        return sum(seconds(job(size)) for _ in range(work)) / work

    job(size)()
    smaller, larger = in_turn([small, lambda _: seconds(job(10 * size))], ROUNDS)
    sizes = f"{size:,} to {10 * size:,}"
    return [sizes, f"{work}×", typical(smaller), typical(larger), ratio(larger, smaller)]


TABLE = Table(
    ["What grows", "Size", "Work", "Smaller", "Larger", "Time"],
    {
        "Entities through M/M/1": partial(growth, entities, 20_000),
        "Entities waiting at once": partial(growth, backlog, 20_000),
        "Stations of a blocking line": partial(growth, stations, 20),
        "Pools that change shift together": partial(growth, pools_on_shifts, 100),
        "Stations on shifts, run without `until`": partial(growth, line_on_shifts, 100),
        "Groups in `summary()`": partial(growth, summary_of_groups, 100),
        "Components joined by `>>`": partial(growth, chain, 1800),
        "Stations that share a pool, short line": partial(growth, line_sharing_a_pool, 10, 1),
        "Stations that share a pool, long line": partial(growth, line_sharing_a_pool, 100, 1),
        "Nodes and vehicles, for 20,000 trips": cost_of_a_trip,
        "Kinds that wait in a Queue with overtaking": partial(growth, overtaking, 10, 1),
        "Jobs that wait to pre-empt": partial(growth, urgent_backlog, 2_000),
        "Members of a pool that pre-empts": partial(growth, large_pool, 100, 1),
        "Pieces of each order": partial(growth, pieces, 100),
        "Parts that wait for a matching kit": partial(growth, kits, 1_000),
        "Entities behind a gate": partial(growth, gated, 2_000),
        "Length of a smooth Path": partial(growth, smooth_path, 100, 1),
    },
)
