"""Each model is built so that its bottleneck is known."""

import pytest

import flowmodel as fm
from flowmodel.analysis.bottleneck import Bottleneck
from flowmodel.analysis.sample import Sample
from flowmodel.views.reports.findings import find
from tests.shorthand import through

pytestmark = pytest.mark.filterwarnings("ignore:.*pile up")

EXP = fm.Exponential


def line(*stops, gap=1, **arrivals):
    return through(*stops, at=fm.Every(gap), **arrivals)


def station(name, time, capacity=None, **options):
    return fm.Queue(f"before {name}", capacity=capacity) >> fm.Process(name, time, **options)


def belt(name, spacing, **options):
    return fm.Conveyor(name, length=10, speed=1, spacing=spacing, **options)


def pool_line(size, need, time, gap=1, **options):
    staff = fm.Pool("staff", size)
    return line(*(station(name, time, needs={staff: need}, **options) for name in "ab"), gap=gap)


class OneAtATime(fm.Component):
    def run(self, here):
        while True:
            entity = yield here.take()
            yield here.advance(2)
            here.release(entity)


class Approval(fm.Component):
    def run(self, here):
        while True:
            entity = yield here.take()
            here.wait(entity, "signature")
            yield here.advance(0.5)
            here.release(entity)


def two_branches():
    """The busy station has a queue that never fills, so nothing waits on its account."""
    fork = fm.Process("fork", 0.01, route=fm.Shares([0.5, 0.5]))
    ends = [station("busy", 2), fm.Process("slow", 3)]
    return fm.Model(fm.Arrivals("in", fm.Every(1)) >> fork >> ends >> fm.Exit("out"))


def rework():
    check = fm.Process("check", 0.2, route=fm.Shares({"before make": 0.5, "out": 0.5}))
    make = station("make", 0.45)
    start = fm.Arrivals("in", fm.Every(1)) >> make >> fm.Queue("q") >> check
    return fm.Model(start >> fm.Exit("out"), check >> make)


def two_pools():
    scarce, ample = fm.Pool("scarce", 1), fm.Pool("ample", 3)
    return line(station("a", 1.5, needs={ample: 1, scarce: 1}))


def small_branch():
    fork = fm.Arrivals("in", fm.Every(1), route=fm.Shares([0.95, 0.05]))
    return fm.Model(fork >> [station("main", 0.5), station("side", 60)] >> fm.Exit("out"))


def ward(beds, *stops):
    return line(fm.Queue("lobby"), fm.Seize("admit", {fm.Pool("beds", beds): 1}), *stops)


def kits(weld, gap=1):
    frames = fm.Arrivals("tubes", fm.Every(gap)) >> station("weld", weld) >> fm.Queue("frames")
    wheels = fm.Arrivals("rims", fm.Every(0.5)) >> fm.Queue("wheels")
    build = fm.Assemble("build", 0.1, parts={"frames": 1, "wheels": 2})
    return fm.Model([frames, wheels] >> build >> fm.Exit("out"))


def haul(aisle, trucks=None, lathe=0.1, **options):
    """A trip of 1, part of it through an aisle for one. Trucks come back empty."""
    ways = [fm.Way("A", "B", length=1 - aisle), fm.Way("B", "C", length=aisle, **options)]
    carrier = {"needs": {fm.Pool("trucks", trucks, speed=1, home="A"): 1}} if trucks else {}
    return fm.Model(
        fm.Arrivals("in", fm.Every(0.7))
        >> fm.Queue("bay", at="A")
        >> fm.Move("haul", speed=1, **carrier)
        >> fm.Process("lathe", lathe, at="C")
        >> fm.Exit("out"),
        floor=fm.Floor({"A": (0, 0), "B": (1, 0), "C": (2, 0)}, ways),
    )


def rounds():
    """Staff walk to each job alone, so no entity's wait names the door."""
    staff = {fm.Pool("staff", 6, speed=1, home="A", go_home=True): 1}
    floor = fm.Floor({"A": (0, 0), "B": (2, 0)}, [fm.Way("A", "B", capacity=1, name="door")])
    visit = fm.Queue("calls") >> fm.Process("visit", 0.1, needs=staff, at="B")
    note = fm.Queue("notes", at="A") >> fm.Process("note", 0.1, needs=staff, at="A")
    return fm.Model(fm.Arrivals("in", fm.Every(1)) >> visit >> note >> fm.Exit("out"), floor=floor)


AISLE = {"capacity": 1, "name": "aisle"}
SCREWS = fm.Stock("screws", 5, reorder_at=2, quantity=5, lead_time=20)
MORNINGS = fm.Shifts({0: 1, 100: 0}, cycle=400)
RUSH = fm.Rates([2, 0.1], block=[100, 400], repeat=True)
LONG_REPAIRS = fm.Failures(uptime=30, repair=60)
KINDS = {"kind": lambda entity: entity.id % 2}
WALK = fm.Path("walk", length=1, speed=1)

CASES = {
    "light load": (line(station("a", EXP(mean=0.3)), gap=EXP(mean=1)), "none", ""),
    "pure delay": (line(fm.Process("a", 20, servers=None)), "none", ""),
    "a long delay hides no bottleneck": (
        line(station("a", 0.9), fm.Process("oven", 400, servers=None)),
        "heavy",
        "a",
    ),
    "losses at a light load": (
        line(fm.Process("a", 0.15), gap=EXP(mean=1), when_full="lose"),
        "at times",
        "a",
    ),
    "slowest of three": (
        line(station("a", 0.5), station("b", 0.9), station("c", 0.7)),
        "heavy",
        "b",
    ),
    "one is busiest and another has the line": (
        line(station("a", 0.82), station("b", 0.95), gap=20, group=20),
        "heavy",
        "a b",
    ),
    "servers count": (line(station("a", 3, servers=5), station("b", 0.85)), "heavy", "b"),
    "rework doubles the load": (rework(), "heavy", "make"),
    "near tie": (line(station("a", 0.9), station("b", 0.5), station("c", 0.89)), "heavy", "a c"),
    "blocked stations are victims": (
        line(fm.Process("a", 0.9), station("b", 0.8, capacity=2), fm.Process("c", 1.5)),
        "overloaded",
        "c",
    ),
    "a victim can hold the whole backlog": (
        line(fm.Process("a", 0.1, servers=None), fm.Process("b", 2)),
        "overloaded",
        "b",
    ),
    "slight overload": (line(station("a", 1.03)), "overloaded", "a"),
    "overload in two places": (line(station("a", 1.5), station("b", 2)), "overloaded", "a b"),
    "overload hidden by losses": (line(fm.Process("a", 1.5), when_full="lose"), "overloaded", "a"),
    "overload hidden by giving up": (
        line(fm.Queue("q", patience=3), fm.Process("a", 2)),
        "overloaded",
        "a",
    ),
    "overload on a small branch": (small_branch(), "overloaded", "side"),
    "parallel desks": (
        line(fm.Queue("q"), [fm.Process("a", 3), fm.Process("b", 4)]),
        "overloaded",
        "a b",
    ),
    "shared staff": (pool_line(1, 1, 0.45), "heavy", "staff"),
    "servers that wait for staff": (pool_line(1, 1, 0.7, servers=1), "overloaded", "staff"),
    "three who work in pairs": (pool_line(3, 2, 0.45), "heavy", "staff"),
    "the scarcer of two pools": (two_pools(), "overloaded", "scarce"),
    "staff awaited at the end of a path": (
        line(WALK, fm.Process("a", 2, needs={fm.Pool("staff", 1): 1})),
        "overloaded",
        "staff",
    ),
    "often down": (
        line(station("a", 0.7), station("b", 0.3, failures=LONG_REPAIRS)),
        "heavy",
        "b",
    ),
    "setups": (
        line(station("a", 0.7), station("b", 0.2, setup=fm.Setup("kind", 0.7)), attributes=KINDS),
        "heavy",
        "b",
    ),
    "a server held during the walk": (
        line(station("a", 0.7), fm.Queue("q"), WALK, fm.Process("b", 0.2)),
        "overloaded",
        "b",
    ),
    "a queue whose places are all in transit": (
        line(fm.Process("a", 0.7), fm.Queue("q", capacity=2, transit=4)),
        "overloaded",
        "q",
    ),
    "slow conveyor": (
        line(station("a", 0.9), belt("belt", 2), fm.Process("b", 0.9)),
        "overloaded",
        "belt",
    ),
    "a full conveyor is a victim": (line(belt("belt", 0.5), fm.Process("b", 2)), "overloaded", "b"),
    "a stopped conveyor is a victim": (
        line(belt("belt", 0.5, accumulating=False), fm.Process("b", 2)),
        "overloaded",
        "b",
    ),
    "a conveyor carries a batch as one": (line(fm.Batch("box", size=4), belt("b", 1)), "none", ""),
    "narrow path": (
        line(station("a", 0.5), fm.Path("path", length=10, speed=1, spacing=2)),
        "overloaded",
        "path",
    ),
    "short shift": (
        line(station("a", 0.85), station("b", 0.1, servers=MORNINGS)),
        "at times",
        "b",
    ),
    "short shift behind a blocked station": (
        line(station("a", 0.1), fm.Process("b", 0.05, servers=MORNINGS)),
        "at times",
        "b",
    ),
    "staff on a short shift": (pool_line(MORNINGS, 1, 0.05, servers=1), "at times", "staff"),
    "a shift that never reopens": (
        line(station("a", 0.1, servers=fm.Shifts({0: 1, 500: 0}))),
        "overloaded",
        "a",
    ),
    "rush hour": (through(station("a", 1), station("b", 0.5), at=RUSH), "at times", "a"),
    "a mild rush on a team": (
        through(station("a", 3, servers=3), at=fm.Rates([1, 0.3], block=[100, 150], repeat=True)),
        "at times",
        "a",
    ),
    "own component with a capacity": (line(OneAtATime("own", capacity=1)), "overloaded", "own"),
    "own component without one": (line(station("a", 0.5), OneAtATime("own")), "overloaded", "own"),
    "a cause that own component names": (line(Approval("desk")), "at times", "signature"),
    "a station that is blocked only on one branch": (two_branches(), "overloaded", "slow"),
    "a batch that never fills": (line(fm.Batch("box", size=10_000)), "filling", "box"),
    "too few beds": (ward(4, fm.Process("rest", 6, servers=None)), "overloaded", "beds"),
    "beds full of those who wait": (ward(4, station("doctor", 1.5)), "overloaded", "doctor"),
    "beds that are given back before the wait": (
        ward(2, fm.Process("rest", 3, servers=None), fm.Release("up"), station("bill", 1.2)),
        "overloaded",
        "beds",
    ),
    "pieces that wait for each other": (
        line(fm.Split("s"), [fm.Process("a", 50, servers=None), station("b", 0.1)], fm.Join("j")),
        "none",
        "",
    ),
    "an oven that is always on, with small loads": (
        line(station("oven", 4, batch=(1, 10)), station("pack", 0.85)),
        "heavy",
        "pack",
    ),
    "an oven with full loads": (line(station("oven", 12, batch=(1, 10))), "overloaded", "oven"),
    "kits short of what a slow station makes": (kits(2), "overloaded", "weld"),
    "kits short of what seldom comes": (kits(0.1, gap=2), "overloaded", "frames"),
    "stock that is ordered late": (
        line(station("a", 0.1, needs={SCREWS: 1})),
        "at times",
        "screws",
    ),
    "a gate": (line(fm.Queue("q", gate=MORNINGS), fm.Process("a", 0.01)), "at times", "q"),
    "an aisle for walkers": (haul(0.9, **AISLE), "overloaded", "aisle"),
    "trucks held up at an aisle": (haul(0.6, 6, **AISLE), "overloaded", "aisle"),
    "trucks that come back empty": (haul(0.1, 2, **AISLE), "overloaded", "trucks"),
    "trucks that cannot unload": (haul(0.1, 6, lathe=1), "overloaded", "lathe"),
    "a door that only staff use": (rounds(), "heavy", "door"),
}


def verdict(source):
    found = Bottleneck(source.scenarios[""])
    return found.verdict, sorted(found.names)


def evidence(source):
    return " ".join(find(source.scenarios[""]).evidence)


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_names_the_cause_that_was_built_in(case, record):
    model, expected, names = CASES[case]
    result = model.run(until=2050, seed=1, record=record)
    assert verdict(result) == (expected, names.split())
    assert "nan" not in evidence(result)


@pytest.mark.parametrize("case", CASES)
def test_replications_with_a_warmup_name_the_same_cause(case):
    model, expected, names = CASES[case]
    runs = model.replicate(2, until=2050, warmup=50, seed=1)
    assert verdict(runs) == (expected, names.split())
    assert "nan" not in evidence(runs)


def test_a_run_that_ends_while_closed_blames_the_shift_and_says_so():
    result = CASES["short shift"][0].run(until=1990, seed=1)
    assert verdict(result) == ("at times", ["b"])
    assert "nobody on duty for 75% of the time" in evidence(result)


@pytest.mark.parametrize("gap", [1, 20])
def test_a_station_that_never_opens_is_not_said_to_have_time_to_spare(gap):
    said = evidence(line(station("a", 0.1, servers=fm.Shifts({100: 1})), gap=gap).run(until=50))
    assert "“a” has nobody on duty in all the time" in said
    assert "busy" not in said
    assert "to spare" not in said


def test_a_station_that_opens_late_is_said_to():
    result = line(station("a", 0.1, servers=fm.Shifts({100: 1}))).run(until=200)
    assert "nobody on duty for 50% of the time" in evidence(result)


def test_shifts_that_never_overlap_are_an_overload_though_both_are_idle():
    later = fm.Shifts({0: 0, 200: 1, 300: 0}, cycle=400)
    model = line(station("a", 0.1, servers=MORNINGS), fm.Process("b", 0.1, servers=later))
    assert verdict(model.run(until=2000))[0] == "overloaded"


def test_hours_in_which_nobody_comes_are_not_blamed():
    days = fm.Rates([1.2, 0], block=[50, 350], repeat=True)
    result = through(station("a", 1, servers=MORNINGS), at=days).run(until=4000, seed=1)
    assert verdict(result)[1] == ["a"]
    assert "nobody on duty" not in evidence(result)


def test_an_even_line_that_blocks_is_a_tie():
    # Two equal exponential stations with no buffer each work for two thirds of the time.
    model = line(fm.Process("a", EXP(mean=1)), fm.Process("b", EXP(mean=1)))
    assert verdict(model.run(until=20_000, seed=1)) == ("overloaded", ["a", "b"])


def test_an_overload_that_is_left_to_drain_is_still_reported():
    result = through(station("a", 2), at=fm.Every(1, count=200)).run()
    assert verdict(result) == ("heavy", ["a"])
    assert "next to no capacity to spare" in evidence(result)


def test_the_evidence_gives_the_figures_worked_out_on_paper():
    # From time 1.5 on, "b" finishes one job in 2, and "a" works for 0.5 in each 2.
    result = line(fm.Process("a", 0.5), fm.Process("b", 2)).run(until=1100, warmup=100)
    words = evidence(result)
    assert "Process “b” is busy for 100% of its time on duty" in words
    assert "the backlog grew by 500" in words
    assert "“a” is blocked for 75% of its time" in words
    assert "elsewhere is on “a”, at 25%" in words


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("trucks that come back empty", "on the way to a job"),
        ("trucks held up at an aisle", "Way “aisle” has 100% of its capacity in use"),
        ("trucks held up at an aisle", "“trucks” is blocked for"),
        ("beds full of those who wait", "elsewhere is on “beds”, at 25%"),
        ("an oven that is always on, with small loads", "elsewhere is on “oven”, at 40%"),
        ("stock that is ordered late", "Stock “screws” has 0% of what is asked for on hand"),
        ("kits short of what seldom comes", "short of the parts that come from “frames”"),
        ("a gate", "waits for the gate of “q”"),
    ],
)
def test_the_evidence_speaks_of_each_kind_of_limit(case, words):
    assert words in evidence(CASES[case][0].run(until=2050, warmup=50, seed=1))


def test_a_few_that_are_stuck_for_good_are_not_an_all_clear():
    result = through(fm.Batch("box", size=4), at=range(7)).run(until=100)
    assert "3 of the 7 that came had not left" in evidence(result)
    result = through(station("a", 1), fm.Batch("box", size=9), at=range(7)).run(until=100)
    assert verdict(result) == ("filling", ["box"])


def test_a_tie_is_called_one():
    finding = find(Sample.of_run(CASES["near tie"][0].run(until=2000)))
    assert finding.headline == "The bottleneck is a tie between “a” and “c”"


def test_a_deadlock_is_named_instead_of_a_bottleneck():
    a = fm.Process("a", 1)
    b = fm.Process("b", 1, route=fm.Shares({"a": 1, "out": 0}))
    model = fm.Model(fm.Arrivals("in", fm.Every(1)) >> a >> b >> [a, fm.Exit("out")])
    with pytest.raises(fm.DeadlockError) as caught:
        model.run(until=50)
    assert verdict(caught.value.result) == ("deadlock", ["a", "b"])


def test_nothing_is_named_when_nothing_came_or_no_time_was_measured():
    model = through(station("a", 1), at=[100])
    assert verdict(model.run(until=50)) == ("empty", [])
    assert verdict(model.start().result()) == ("empty", [])
    assert verdict(model.run(warmup=500)) == ("empty", [])


def test_a_long_blocked_line_is_followed_to_its_end():
    stations = [fm.Process(f"s{n}", 0.001) for n in range(1200)]
    result = line(*stations, fm.Process("last", 5), gap=0.01).run(until=15, record=False)
    assert verdict(result) == ("overloaded", ["last"])
