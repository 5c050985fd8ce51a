"""Each model is built so that its bottleneck is known."""

import pytest

import flowmodel as fm
from flowmodel.analysis.advice.bottleneck import Bottleneck
from flowmodel.examples import emergency_department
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

# Those named cannot keep up; most waiting is for it; nothing waits, and it is the busiest.
BEHIND, WAITS, CLEAR = "alarm", "plain", "calm"

CASES = {
    "light load": (line(station("a", EXP(mean=0.3)), gap=EXP(mean=1)), WAITS, "a"),
    "pure delay": (line(fm.Process("a", 20, servers=None)), CLEAR, ""),
    "a long delay hides no bottleneck": (
        line(station("a", 0.9), fm.Process("oven", 400, servers=None)),
        CLEAR,
        "a",
    ),
    "losses at a light load": (
        line(fm.Process("a", 0.15), gap=EXP(mean=1), when_full="lose"),
        WAITS,
        "a",
    ),
    "slowest of three": (
        line(station("a", 0.5), station("b", 0.9), station("c", 0.7)),
        CLEAR,
        "b",
    ),
    "one is busiest and another has the line": (
        line(station("a", 0.82), station("b", 0.95), gap=20, group=20),
        WAITS,
        "a",
    ),
    "servers count": (line(station("a", 3, servers=5), station("b", 0.85)), CLEAR, "b"),
    "rework doubles the load": (rework(), WAITS, "make"),
    "near tie": (line(station("a", 0.9), station("b", 0.5), station("c", 0.89)), CLEAR, "a"),
    "blocked stations are victims": (
        line(fm.Process("a", 0.9), station("b", 0.8, capacity=2), fm.Process("c", 1.5)),
        BEHIND,
        "c",
    ),
    "a machine that is down for longer than it is blocked passes the blame on": (
        line(fm.Process("a", 0.1, failures=fm.Failures(6, 4)), station("b", 1.5, capacity=10)),
        BEHIND,
        "b",
    ),
    "a victim can hold the whole backlog": (
        line(fm.Process("a", 0.1, servers=None), fm.Process("b", 2)),
        BEHIND,
        "b",
    ),
    "slight overload": (line(station("a", 1.03)), BEHIND, "a"),
    "overload in two places": (line(station("a", 1.5), station("b", 2)), BEHIND, "a b"),
    "overload hidden by losses": (line(fm.Process("a", 1.5), when_full="lose"), BEHIND, "a"),
    "overload hidden by giving up": (
        line(fm.Queue("q", patience=3), fm.Process("a", 2)),
        BEHIND,
        "a",
    ),
    "overload on a small branch": (small_branch(), BEHIND, "side"),
    "parallel desks": (
        line(fm.Queue("q"), [fm.Process("a", 3), fm.Process("b", 4)]),
        BEHIND,
        "a b",
    ),
    "shared staff": (pool_line(1, 1, 0.45), CLEAR, "staff"),
    "servers that wait for staff": (pool_line(1, 1, 0.7, servers=1), BEHIND, "staff"),
    "three who work in pairs": (pool_line(3, 2, 0.45), CLEAR, "staff"),
    "the scarcer of two pools": (two_pools(), BEHIND, "scarce"),
    "staff awaited at the end of a path": (
        line(WALK, fm.Process("a", 2, needs={fm.Pool("staff", 1): 1})),
        BEHIND,
        "staff",
    ),
    "often down": (
        line(station("a", 0.7), station("b", 0.3, failures=LONG_REPAIRS)),
        WAITS,
        "b",
    ),
    "repairs that wait for a fitter": (
        line(station("a", 0.5, failures=fm.Failures(50, 2, needs={fm.Pool("crew", MORNINGS): 1}))),
        BEHIND,
        "crew",
    ),
    "long repairs by a fitter who is at hand": (
        line(station("a", 0.5, failures=fm.Failures(30, 60, needs={fm.Pool("crew", 1): 1}))),
        BEHIND,
        "a",
    ),
    "setups": (
        line(station("a", 0.7), station("b", 0.2, setup=fm.Setup("kind", 0.7)), attributes=KINDS),
        CLEAR,
        "b",
    ),
    "a server held during the walk": (
        line(station("a", 0.7), fm.Queue("q"), WALK, fm.Process("b", 0.2)),
        BEHIND,
        "b",
    ),
    "a queue whose places are all in transit": (
        line(fm.Process("a", 0.7), fm.Queue("q", capacity=2, transit=4)),
        BEHIND,
        "q",
    ),
    "slow conveyor": (
        line(station("a", 0.9), belt("belt", 2), fm.Process("b", 0.9)),
        BEHIND,
        "belt",
    ),
    "a full conveyor is a victim": (line(belt("belt", 0.5), fm.Process("b", 2)), BEHIND, "b"),
    "a stopped conveyor is a victim": (
        line(belt("belt", 0.5, accumulating=False), fm.Process("b", 2)),
        BEHIND,
        "b",
    ),
    "a conveyor carries a batch as one": (
        line(fm.Batch("box", size=4), belt("b", 1)),
        WAITS,
        "box",
    ),
    "narrow path": (
        line(station("a", 0.5), fm.Path("path", length=10, speed=1, spacing=2)),
        BEHIND,
        "path",
    ),
    "short shift": (
        line(station("a", 0.85), station("b", 0.1, servers=MORNINGS)),
        WAITS,
        "b",
    ),
    "short shift behind a blocked station": (
        line(station("a", 0.1), fm.Process("b", 0.05, servers=MORNINGS)),
        WAITS,
        "b",
    ),
    "staff on a short shift": (pool_line(MORNINGS, 1, 0.05, servers=1), WAITS, "staff"),
    "a shift that never reopens": (
        line(station("a", 0.1, servers=fm.Shifts({0: 1, 500: 0}))),
        BEHIND,
        "a",
    ),
    "rush hour": (through(station("a", 1), station("b", 0.5), at=RUSH), WAITS, "a"),
    "a mild rush on a team": (
        through(station("a", 3, servers=3), at=fm.Rates([1, 0.3], block=[100, 150], repeat=True)),
        WAITS,
        "a",
    ),
    "own component with a capacity": (line(OneAtATime("own", capacity=1)), BEHIND, "own"),
    "own component without one": (line(station("a", 0.5), OneAtATime("own")), BEHIND, "own"),
    "a cause that own component names": (line(Approval("desk")), WAITS, "signature"),
    "a station that is blocked only on one branch": (two_branches(), BEHIND, "slow"),
    "a batch that never fills": (line(fm.Batch("box", size=10_000)), WAITS, "box"),
    "too few beds": (ward(4, fm.Process("rest", 6, servers=None)), BEHIND, "beds"),
    "beds full of those who wait": (ward(4, station("doctor", 1.5)), BEHIND, "doctor"),
    "beds that are given back before the wait": (
        ward(2, fm.Process("rest", 3, servers=None), fm.Release("up"), station("bill", 1.2)),
        BEHIND,
        "beds",
    ),
    "pieces that wait for each other": (
        line(fm.Split("s"), [fm.Process("a", 50, servers=None), station("b", 0.1)], fm.Join("j")),
        CLEAR,
        "b",
    ),
    "an oven that is always on, with small loads": (
        line(station("oven", 4, batch=(1, 10)), station("pack", 0.85)),
        WAITS,
        "oven",
    ),
    "an oven with full loads": (line(station("oven", 12, batch=(1, 10))), BEHIND, "oven"),
    "kits short of what a slow station makes": (kits(2), BEHIND, "weld"),
    "kits short of what seldom comes": (kits(0.1, gap=2), BEHIND, "frames"),
    "stock that is ordered late": (
        line(station("a", 0.1, needs={SCREWS: 1})),
        WAITS,
        "screws",
    ),
    "a gate": (line(fm.Queue("q", gate=MORNINGS), fm.Process("a", 0.01)), WAITS, "q"),
    "an aisle for walkers": (haul(0.9, **AISLE), BEHIND, "aisle"),
    "trucks held up at an aisle": (haul(0.6, 6, **AISLE), BEHIND, "aisle"),
    "trucks that come back empty": (haul(0.1, 2, **AISLE), BEHIND, "trucks"),
    "trucks that cannot unload": (haul(0.1, 6, lathe=1), BEHIND, "lathe"),
    "a door that only staff use": (rounds(), WAITS, "door"),
}


def verdict(source):
    sample = source.scenarios[""]
    found = Bottleneck(sample)
    return find(found).tone, sorted(found.behind) or list(
        filter(None, [found.name or found.busiest])
    )


def said(source):
    finding = find(Bottleneck(source.scenarios[""]))
    return " ".join([f"{finding.headline}.", *finding.lines])


QUICK = ("blocked stations are victims", "overload hidden by losses", "short shift", "a gate")
QUICK += ("beds full of those who wait", "three who work in pairs", "slow conveyor", "rush hour")


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.slow] * (case not in QUICK)) for case in CASES]
)
def test_names_the_cause_that_was_built_in(case):
    model, expected, names = CASES[case]
    result = model.run(until=2050, seed=1, record=False)
    assert verdict(result) == (expected, names.split())
    assert "nan" not in said(result)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_recorded_replications_with_a_warmup_name_the_same_cause(case):
    model, expected, names = CASES[case]
    runs = model.replicate(2, until=2050, warmup=50, seed=1)
    assert verdict(runs) == (expected, names.split())
    assert "nan" not in said(runs)


@pytest.mark.slow
def test_the_emergency_department_waits_for_its_doctors_and_gets_no_green_light():
    # By experiment, one more doctor saves four times what one more place in the lab does.
    runs = emergency_department.model.replicate(5, until=7 * 1440, seed=1, record=False)
    assert verdict(runs) == (WAITS, ["doctors"])


def test_beds_that_are_full_partly_with_those_who_wait_to_go_home_are_said_to_be():
    # Every 9.5 come 19 patients for 10 beds. Each rests for 3.5, and is fetched 1.25 later.
    fetched = fm.Queue("going home", gate=fm.Shifts({0: 1, 0.01: 0}, cycle=4.75))
    stops = fm.Queue("lobby"), fm.Seize("admit", {fm.Pool("beds", 10): 1})
    stops += fm.Process("rest", 3.5, servers=None), fetched
    words = said(line(*stops, gap=9.5, group=19).run(until=959.5, warmup=9.5))
    assert words.startswith("Most of the waiting is for “beds”")
    assert "95% of its time on duty taken up: 70% serving, 25% held by those who wait" in words


def test_a_list_that_falls_is_not_said_to_grow():
    clinic = fm.Queue("list") >> fm.Process("clinic", 1)
    words = said(through(clinic, at=[0] * 2000).run(until=989.5, record=False))
    assert words.startswith("Most of the waiting is for “clinic”")
    assert "1,011 of 2,000 in all were still there at the end. That is down from" in words


def test_a_list_that_is_long_and_grows_falls_behind():
    model = through(station("clinic", 1), at=[*[0] * 2000, *(n / 2 for n in range(1000))])
    assert verdict(model.run(until=500, record=False)) == (BEHIND, ["clinic"])


@pytest.mark.parametrize("until", [None, 100, 300])
def test_a_plant_that_works_off_its_orders_is_not_overloaded(until):
    model = through(station("saw", 1), station("mill", 2), at=[0] * 200)
    assert verdict(model.run(until=until))[0] == WAITS


def test_a_line_that_is_fed_on_demand_is_not_overloaded():
    model = through(fm.Process("saw", 1), station("mill", 2, capacity=20), at=fm.OnDemand())
    assert verdict(model.run(until=1000)) == (WAITS, ["mill"])


def test_scrap_is_no_sign_of_too_much_work():
    jams = fm.Failures(4.5, 0.1, by="busy", job="scrap")
    for pattern in (fm.OnDemand(), fm.Every(1)):
        result = through(station("saw", 0.99, 2, failures=jams), at=pattern, when_full="wait").run(
            until=200
        )
        assert result.system.lost > 30
        assert verdict(result)[0] != BEHIND


@pytest.mark.parametrize(("case", "name"), [("short shift", "b"), ("a gate", "q")])
def test_a_run_that_ends_while_closed_is_not_overloaded(case, name):
    assert verdict(CASES[case][0].run(until=1990, seed=1)) == (WAITS, [name])


@pytest.mark.parametrize("gap", [1, 20])
def test_a_station_that_never_opens_is_not_said_to_have_time_to_spare(gap):
    words = said(line(station("a", 0.1, servers=fm.Shifts({100: 1})), gap=gap).run(until=50))
    assert "“a” has nobody on duty in all the time" in words
    assert "taken up" not in words


def test_a_station_that_opens_late_is_said_to():
    result = line(station("a", 0.1, servers=fm.Shifts({100: 1}))).run(until=200)
    assert "“a” is open for 50% of the time" in said(result)


def test_shifts_that_never_overlap_are_an_overload_though_both_are_idle():
    later = fm.Shifts({0: 0, 200: 1, 300: 0}, cycle=400)
    model = line(station("a", 0.1, servers=MORNINGS), fm.Process("b", 0.1, servers=later))
    assert verdict(model.run(until=2000))[0] == BEHIND


def test_an_even_line_that_blocks_falls_behind_though_each_has_time_to_spare():
    # Two equal exponential stations with no buffer each work for two thirds of the time.
    model = line(fm.Process("a", EXP(mean=1)), fm.Process("b", EXP(mean=1)))
    assert verdict(model.run(until=2000, seed=1))[0] == BEHIND


def test_the_evidence_gives_the_figures_worked_out_on_paper():
    # From time 1.5 on, "b" finishes one job in 2. So 50 are inside at 100, and 1,000 more come.
    words = said(line(fm.Process("a", 0.5), fm.Process("b", 2)).run(until=1100, warmup=100))
    assert words.startswith("Work comes faster than “b” can deal with it. 100% of all waiting")
    assert "Process “b” has 100% of its time on duty taken up." in words
    assert "Waiting for “a” counts here, since “b” holds up what is there." in words
    assert "550 of 1,050 in all were still there at the end." in words


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("trucks that come back empty", "on the way to a job"),
        ("trucks held up at an aisle", "Way “aisle” has 100% of its capacity taken up"),
        ("trucks held up at an aisle", "Waiting for “trucks” counts here"),
        ("beds full of those who wait", "25% serving, 75% held by those who wait"),
        ("an oven that is always on, with small loads", "40% serving, 60% running part empty"),
        ("stock that is ordered late", "Stock “screws” has 0% of what is asked for on hand"),
        ("kits short of what seldom comes", "for parts from “frames”"),
        ("repairs that wait for a fitter", "faster than it can be done in the hours of “crew”"),
        ("a gate", "for a turn to leave “q”"),
        ("overload hidden by losses", "1,000 gave up or were turned away at “in”"),
    ],
)
def test_the_evidence_speaks_of_each_kind_of_limit(case, words):
    assert words in said(CASES[case][0].run(until=2050, warmup=50, seed=1, record=False))


def test_a_heavier_load_elsewhere_is_named_too():
    words = said(CASES["one is busiest and another has the line"][0].run(until=220, warmup=40))
    assert words.startswith("Most of the waiting is for “a”")
    assert "The heaviest load: Process “b” has 95% of its time on duty" in words


def test_a_few_that_are_stuck_for_good_are_not_an_all_clear():
    words = said(through(fm.Batch("box", size=4), at=range(7)).run(until=100))
    assert words.startswith("Most of the waiting is for a batch to fill in “box”")
    assert "3 of 7 in all were still there" in words


def test_a_deadlock_is_named_instead():
    a = fm.Process("a", 1)
    b = fm.Process("b", 1, route=fm.Shares({"a": 1, "out": 0}))
    model = fm.Model(fm.Arrivals("in", fm.Every(1)) >> a >> b >> [a, fm.Exit("out")])
    with pytest.raises(fm.DeadlockError) as caught:
        model.run(until=50)
    assert said(caught.value.result).startswith("Deadlock: nothing can get past “a” and “b”")


def test_nothing_is_named_when_nothing_came_or_no_time_was_measured():
    model = through(station("a", 1), at=[100])
    for result in (model.run(until=50), model.start().result(), model.run(warmup=500)):
        assert said(result).startswith("Nothing was measured")


@pytest.mark.slow
def test_a_long_blocked_line_is_followed_to_its_end():
    stations = [fm.Process(f"s{n}", 0.001) for n in range(1200)]
    result = line(*stations, fm.Process("last", 5), gap=0.01).run(until=15, record=False)
    assert verdict(result) == (BEHIND, ["last"])
