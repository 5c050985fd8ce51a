"""Models that between them use everything that a picture can show."""

from collections import namedtuple
from functools import partial

import pytest

import flowmodel as fm
from flowmodel.examples import vehicle_fleet, ward_nurses
from flowmodel.views.animation.drawing.geometry import dotted
from flowmodel.views.animation.scenery.marks import Marker, moments
from flowmodel.views.animation.scenery.scene import SLIDE
from flowmodel.views.animation.scenery.show import Show
from flowmodel.views.animation.story.options import ReplayOptions
from flowmodel.views.animation.story.replay_script import SIDE_ACTIONS
from tests.cases import build_model
from tests.floor import random_floors
from tests.operations import networks
from tests.oracle.networks import HORIZON, random_case
from tests.oracle.reference import read_case

Holding = namedtuple("Holding", "sign wording occupants members")


def original(name, **settings):
    case = read_case(f"original/{name}")
    return build_model(case).run(draws=case["draws"], seed=1, **{"trace": True} | settings)


def desk(gap=1.0, time=0.8):
    return fm.Model(
        fm.Arrivals("in", fm.Every(fm.Exponential(mean=gap)))
        >> fm.Queue("line")
        >> fm.Process("desk", fm.Exponential(mean=time))
        >> fm.Exit("out"),
        time_unit="min",
    )


def loop():
    line = fm.Queue("line", capacity=8)
    test = fm.Process("test", fm.Uniform(1, 3), route=fm.Shares({"ship": 0.7, "repair": 0.3}))
    return fm.Model(
        fm.Arrivals("boards", fm.Rates([12, 24, 15], per=60, block=60, repeat=True))
        >> line
        >> fm.Process("solder", fm.Uniform(2, 6), servers=2)
        >> test
        >> fm.Exit("ship"),
        test
        >> fm.Process("repair", 4, servers=None)
        >> fm.Path("carry back", length=30, speed=10, spacing=3)
        >> line,
        time_unit="min",
    )


def thirty():
    """Thirty components: a line with two parallel stretches and a loop."""

    def station(name, servers=1):
        time = fm.Exponential(mean=0.75 * servers)
        return fm.Queue(f"{name} buffer", capacity=5) >> fm.Process(name, time, servers=servers)

    polish = fm.Queue("polish buffer")
    shares = fm.Shares({"pack buffer": 0.85, "polish buffer": 0.1, "scrap": 0.05})
    check = fm.Process("check", 0.5, route=shares)
    return fm.Model(
        fm.Arrivals("orders", fm.Every(fm.Exponential(mean=1)))
        >> station("cut")
        >> [station("mill A"), station("mill B"), station("mill C")]
        >> station("wash", 2)
        >> fm.Path("trolley", length=20, speed=10, spacing=3)
        >> station("drill")
        >> station("bend")
        >> [station("weld A"), station("weld B")]
        >> polish
        >> fm.Process("polish", 1.2, servers=2)
        >> station("paint", 3)
        >> fm.Conveyor("dryer", length=8, speed=2, spacing=1)
        >> check
        >> [station("pack") >> fm.Exit("shipped"), fm.Exit("scrap"), polish],
        time_unit="min",
    )


def clinic():
    """Attributes, priority, patience, balking, shifts, a pool and clock times."""
    nurses = fm.Pool("nurses", fm.Shifts({0: 2, 120: 1, 180: 3}, cycle=300), icon="nurse")
    kinds = {"kind": fm.Pick({"routine": 0.7, "urgent": 0.3}), "age": fm.Uniform(5, 90)}
    doctors = fm.Shifts({0: 2, 100: 0, 130: 3}, cycle=300, in_progress="pause")
    return fm.Model(
        fm.Arrivals(
            "patients",
            fm.Rates([10, 20, 12], per=60, block=60, repeat=True),
            attributes=kinds,
            icon="person",
        )
        >> fm.Queue("front desk", balk=6)
        >> fm.Process("triage", fm.Uniform(2, 5), needs={nurses: 1})
        >> fm.Queue(
            "waiting room",
            order=lambda patient: patient["kind"] != "urgent",
            patience=fm.Uniform(20, 60),
            renege_to=fm.Exit("walked out"),
        )
        >> fm.Path("corridor", length=20, speed=10)
        >> fm.Process("doctor", fm.Uniform(5, 12), servers=doctors, icon="doctor")
        >> fm.Process("dressing", 3, servers=1, needs={nurses: 1})
        >> fm.Exit("home"),
        time_unit="min",
        start_time="2026-03-02 08:00",
    )


class Light(fm.Component):
    def run(self, here):
        while True:
            here.show("red")
            yield here.advance(6)
            here.show("green")
            for entity in here.entities:
                here.release(entity)
            yield here.advance(1)


def factory():
    """Both kinds of conveyor, breakdowns, setups, batches and a user's own component."""
    failures = fm.Failures(uptime=fm.Exponential(mean=25), repair=fm.Uniform(4, 9))
    colours = {"colour": fm.Pick({"red": 0.6, "blue": 0.3, "white": 0.1})}
    return fm.Model(
        fm.Arrivals(
            "parts",
            fm.Every(fm.Exponential(mean=1.3)),
            attributes=colours,
            when_full="lose",
            icon="part",
        )
        >> fm.Queue("stack", order="lifo", capacity=6)
        >> fm.Conveyor("feed belt", length=8, speed=2, spacing=1)
        >> fm.Process(
            "paint", 1.2, servers=2, failures=failures, setup=fm.Setup("colour", 1), icon="machine"
        )
        >> fm.Conveyor("chain", length=8, speed=2, spacing=1, accumulating=False)
        >> fm.Batch("rack", size=4, timeout=8, capacity=4)
        >> fm.Process("oven", fm.Uniform(3, 8), icon="🔥")
        >> fm.Path("cart", length=6, speed=2, spacing=1)
        >> fm.Unbatch("unload")
        >> Light("gate")
        >> fm.Exit("store"),
        time_unit="min",
    )


def job_shop():
    routes = {"a": [3, 1, 2, 5], "b": [4, 1, 3], "c": [2, 5, 1, 4, 3]}
    queues = {n: fm.Queue(f"queue {n}") for n in range(1, 6)}
    done = fm.Exit("done")

    def onward(station):
        def choose(job):
            names = [*(f"queue {n}" for n in routes[job["type"]]), "done"]
            return names[names.index(f"queue {station}") + 1 if station else 0]

        return fm.Choose(choose)

    types = {"type": fm.Pick({"a": 0.3, "b": 0.5, "c": 0.2})}
    jobs = fm.Arrivals(
        "jobs", fm.Every(fm.Exponential(mean=0.25)), attributes=types, route=onward(0)
    )
    machines = {
        n: fm.Process(f"station {n}", fm.Erlang(mean=0.6, k=2), servers=servers, route=onward(n))
        for n, servers in enumerate([3, 2, 4, 3, 1], 1)
    }
    links = [queues[n] >> machines[n] for n in queues]
    for route in routes.values():
        senders = [jobs, *(machines[n] for n in route)]
        links += [a >> b for a, b in zip(senders, [*(queues[n] for n in route), done], strict=True)]
    return fm.Model(*links, time_unit="h")


def floor_plan():
    """Some components have ``at=``, and the others must find their place among them."""
    hall = fm.Queue("hall", at=(0, 0))
    desks = [fm.Process(f"desk {n}", fm.Uniform(2, 6), at=(10, 4 * n - 8)) for n in (1, 2, 3)]
    pay = fm.Process("pay", 1, at=(20, 0), route=fm.Shares([0.9, 0.1]))
    return fm.Model(
        fm.Arrivals("door", fm.Every(fm.Exponential(mean=1.8)))
        >> hall
        >> desks
        >> pay
        >> [fm.Path("way out", length=10, speed=4) >> fm.Exit("street"), hall]
    )


def emergency():
    """Held beds, pre-emption, and pieces that go two ways and are joined."""
    beds = fm.Pool("beds", 5, icon="bed")
    doctors = fm.Pool("doctors", 2, preempt="resume", icon="doctor")
    levels = {"level": fm.Pick({1: 0.25, 2: 0.75})}
    return fm.Model(
        fm.Arrivals("patients", fm.Every(fm.Exponential(mean=7)), attributes=levels, icon="person")
        >> fm.Queue("lobby")
        >> fm.Seize("to a bed", needs={beds: 1})
        >> fm.Process("exam", fm.Uniform(6, 16), needs={doctors: 1}, priority=lambda p: p["level"])
        >> fm.Split("tests")
        >> [
            fm.Queue("samples") >> fm.Process("lab", fm.Uniform(3, 9)),
            fm.Queue("requests") >> fm.Process("imaging", fm.Uniform(2, 10)),
        ]
        >> fm.Join("results")
        >> fm.Release("clean the bed", beds, after=4)
        >> fm.Exit("home"),
        time_unit="min",
    )


def workshop():
    """Kits, a stock, an oven that takes loads, a gate, and pieces that are never joined."""
    bolts = fm.Stock("bolts", 12, reorder_at=4, quantity=16, lead_time=25)
    build = fm.Assemble("build", 2, {"frames": 1, "wheels": 2}, servers=1, needs={bolts: 2})
    return fm.Model(
        [
            fm.Arrivals("welding", fm.Every(fm.Exponential(mean=4))) >> fm.Queue("frames"),
            fm.Arrivals("spoking", fm.Every(2), icon="part") >> fm.Queue("wheels"),
        ]
        >> build
        >> fm.Queue("rack", gate=fm.Shifts({0: 1, 30: 0}, cycle=40))
        >> fm.Process("oven", 11, batch=(2, 5), icon="oven")
        >> fm.Split("paperwork")
        >> [fm.Exit("shipped"), fm.Process("invoice", 5, servers=None) >> fm.Exit("filed")],
        time_unit="min",
    )


NAMES = ["</script><b>", "\"quoted\" & 'so'", "$x$ {count} \\frac", "_under", "<!-- Łódź Ω"]


def awkward_names():
    attributes = {NAMES[0]: fm.Pick({"<img src=x>": 0.5, "$y$": 0.5})}
    return fm.Model(
        fm.Arrivals(NAMES[0], fm.Every(1, count=9), attributes=attributes)
        >> fm.Queue(NAMES[1])
        >> fm.Path(NAMES[2], length=2, speed=1)
        >> fm.Process(NAMES[3], 1.5, needs={fm.Pool("a very long name " * 9, 2): 1})
        >> fm.Exit(NAMES[4]),
        time_unit="<i>$t$",
    )


def closed_loop():
    waiting = fm.Queue("waiting")
    ring = waiting >> fm.Process("repair", 1) >> fm.Process("running", 2, servers=None) >> waiting
    return fm.Model(ring, initial={"waiting": 5})


MODELS = {
    make.__name__: make
    for make in (
        desk,
        loop,
        closed_loop,
        thirty,
        clinic,
        factory,
        job_shop,
        floor_plan,
        awkward_names,
        emergency,
        workshop,
    )
}


FLOORS = {"fleet": lambda: vehicle_fleet.model, "ward": lambda: ward_nurses.model}
FLOORS |= {
    f"floor {n}": partial(random_floors.model_of, random_floors.random_case(n)) for n in (0, 1, 2)
}


def mostly_slow(cases, *quick):
    """The cases of a test, of which only a few are in the default suite."""
    return [pytest.param(case, marks=() if case in quick else pytest.mark.slow) for case in cases]


def random_result(seed, until=HORIZON, **settings):
    """A run of a random network: with every operations feature if the seed is odd."""
    if seed % 2:
        model, draws = networks.build(networks.random_network(seed)), None
    else:
        case = random_case(seed)
        model, draws = build_model(case), case["draws"]
    try:
        return model.run(until, seed=seed, draws=draws, **{"trace": True} | settings)
    except fm.DeadlockError as error:
        return error.result


def line_of(*parts, at, until=100, **attributes):
    """A run of entities that come at these times and pass the parts in turn."""
    chain = fm.Arrivals("in", fm.At(at, attributes=attributes))
    for part in parts:
        chain = chain >> part
    return fm.Model(chain >> fm.Exit("out"), time_unit="min").run(until, seed=1, trace=True)


def gate(opens):
    return fm.Process("gate", 3, servers=fm.Shifts({0: 0, opens: 1}))


def show_of(result, start=None, end=None, **options):
    return Show({"": result}, start, end, ReplayOptions(**options))


def replay_of(result, start=None, end=None):
    return show_of(result, start, end).replays[""]


def painted(show, times, room=SLIDE):
    """The scene, and the marks that a film has at each time."""
    (replay,), (scene,) = show.replays.values(), show.scenes(room)
    marker = Marker(replay, scene, show.costumes[""], show.colorings)
    return scene, [marker.marks(*moment) for moment in moments(replay, times)]


def views(result, times, **window):
    """For each time, what each component and pool holds and says, by name."""
    replay, found = replay_of(result, **window), []
    for _, cursor, holding in moments(replay, times):
        frame = []
        for place in range(len(replay.elements)):
            sign = replay.sign(place, cursor)
            frame.append(Holding(sign, replay.wordings[sign.wording], [], []))
        for event in sorted(holding, key=lambda event: event.turn):
            if event.action == "member":
                frame[event.place].members.append(event)
            elif event.action not in SIDE_ACTIONS and event.size and event.state != "apart":
                frame[event.place].occupants.append(event)
        found.append({e.name: view for e, view in zip(replay.elements, frame, strict=True)})
    return found


def positions(result, name, time, **window):
    """How far along a belt or Path each rider is drawn, the head first."""
    show = show_of(result, **window)
    scene, (marks,) = painted(show, [time])
    track = scene.spots[list(result.model.components).index(name)].track
    length, line = result.network[name].motion.length, dotted(track, 0.01)
    drawn = []
    for figure in marks.figures:
        if abs(line - figure.at).min() < 0.1:
            size = int(figure.imprints[-1].text[1:]) if figure.imprints[-1].sprite == "tag" else 1
            drawn += [round(length * abs(line - figure.at).argmin() / len(line), 2)] * size
    return drawn
