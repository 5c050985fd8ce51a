"""Components that a user writes."""

from dataclasses import dataclass

import pytest
import simpy

import flowmodel as fm
from tests.operations.paper import arrivals, done, entered, exits, line, opens_at, run, times


def own(generator, **options):
    """A component "own" whose process is this generator function of ``here``."""

    class Own(fm.Component):
        def run(self, here):
            yield from generator(here)

    return Own("own", **options)


def serve_each(wait):
    def serve(here):
        while True:
            entity = yield here.take()
            yield wait(here)
            here.release(entity)

    return serve


WAYS_TO_WAIT_FOR_2 = {
    "advance": lambda here: here.advance(2),
    "jump": lambda here: here.jump(here.now + 2),
    "timeout": lambda here: here.env.timeout(2),
}


@pytest.mark.parametrize("way", WAYS_TO_WAIT_FOR_2)
def test_it_gets_blocking_figures_and_a_trace(way):
    # One place. 1 is done at 2 but blocked until 5, so 2 comes in at 5.
    desk = own(serve_each(WAYS_TO_WAIT_FOR_2[way]), capacity=1)
    result = run(arrivals([0, 1]), desk, opens_at(5))
    assert [(r.time, r.action, r.entity) for r in result.trace if r.component == "own"] == [
        *[(0, "receive", 1), (2, "ready", 1), (5, "forward", 1)],
        *[(5, "receive", 2), (7, "ready", 2), (7, "forward", 2)],
    ]
    figures = result["own"]
    assert (figures.kind, figures.mean_residence, figures.mean_wait) == ("Own", 3.5, 1.5)


def test_an_entity_released_as_it_is_taken_passes_within_the_same_hand_over():
    def let_through(here):
        while True:
            here.release((yield here.take()))

    sim = line(arrivals([1]), own(let_through, capacity=1)).start()
    sim.step()
    assert sim.result().system.left == 1


@pytest.mark.parametrize("way", WAYS_TO_WAIT_FOR_2)
def test_an_endless_cycle_goes_on_while_anyone_is_held_and_no_longer(way):
    def ferry(here):
        while True:
            yield WAYS_TO_WAIT_FOR_2[way](here)
            for entity in here.entities[:1]:
                here.release(entity)

    result = run(arrivals([1, 1, 1]), own(ferry))
    assert (exits(result), result.end) == ({1: 2, 2: 4, 3: 6}, 6)


@pytest.mark.parametrize("way", WAYS_TO_WAIT_FOR_2)
def test_an_endless_cycle_does_not_keep_a_run_going_for_those_stranded_elsewhere(way):
    def ferry(here):
        for _ in range(1000):
            yield WAYS_TO_WAIT_FOR_2[way](here)
            for entity in here.entities:
                here.release(entity)

    result = run(arrivals([1]), own(ferry), fm.Batch("pair", size=2))
    assert (result.end, result["pair"].inside) == (2, 1)


def test_the_process_can_be_interrupted_and_wait_for_the_same_timeout_again():
    calls = []

    def interrupted(here):
        here.advance(1, here.env.active_process.interrupt)
        entity, timeout = (yield here.take()), here.env.timeout(3)
        try:
            yield timeout
        except simpy.Interrupt:
            calls.append(here.now)
        yield timeout
        here.release(entity)

    result = run(arrivals([0]), own(interrupted), fm.Process("desk", 5))
    assert (calls, exits(result)) == ([1], {1: 8})


def test_callbacks_run_at_their_times_in_the_order_set_and_before_the_process_resumes():
    calls = []

    def timers(here):
        here.jump(0.9, lambda: calls.append(("jump", here.now)))
        yield here.advance(0.2)
        yield here.jump(0.9, lambda: calls.append(("second jump", here.now)))
        calls.append(("resumed", here.now))

    run(arrivals([]), own(timers), until=2)
    assert calls == [("jump", 0.9), ("second jump", 0.9), ("resumed", 0.9)]


def test_child_processes_serve_several_at_once():
    def spawn(here):
        def serve(entity):
            yield here.advance(5)
            here.release(entity)

        while True:
            here.env.process(serve((yield here.take())))

    assert exits(run(arrivals([0, 1, 2]), own(spawn, capacity=2))) == {1: 5, 2: 6, 3: 10}


def test_a_take_that_lost_a_race_swallows_nobody():
    def nap_when_idle(here):
        while True:
            taken = here.take()
            if taken in (yield taken | here.advance(2)):
                here.release(taken.value)
            else:
                yield here.advance(3)

    # It naps from 2 to 5, and from 8.5 to 11.5.
    assert exits(run(arrivals([3, 6.5, 9]), own(nap_when_idle))) == {1: 5, 2: 6.5, 3: 11.5}


def test_an_entity_that_left_untaken_and_came_back_is_taken_once():
    taken = []

    def send_round(here):
        yield here.advance(1)
        here.release(here.entities[1])
        while True:
            taken.append((yield here.take()).id)

    component = own(send_round, route=fm.FirstOpen())
    ways = [fm.Queue("again") >> component, fm.Exit("out")]
    fm.Model(arrivals([0, 0]) >> component >> ways).run(until=5)
    assert taken == [1, 2]


def test_lose_turns_an_entity_away_even_behind_one_that_is_blocked():
    def bouncer(here):
        while True:
            entity = yield here.take()
            (here.lose if entity.id == 2 else here.release)(entity)

    result = run(arrivals([0, 1]), own(bouncer), opens_at(5))
    assert (times(result, "own", "lost"), exits(result)) == ({2: 1}, {1: 5})
    assert (result["own"].lost, result.system.lost) == (1, 1)


def test_draw_has_named_streams_and_keeps_its_place_in_a_description_made_in_a_loop():
    def wait(here):
        return here.advance(here.draw(fm.InOrder([1, 2])) + here.draw(fm.Uniform(0, 8), name="x"))

    result = run(arrivals([0, 0]), own(serve_each(wait)), draws={"own.x": [0.5, 0.25]})
    assert done(result, "own") == {1: 1 + 4, 2: 5 + 2 + 2}


def test_two_durations_drawn_in_turn_under_one_name_do_not_repeat_their_numbers():
    drawn = []

    def draw(here):
        entity = yield here.take()
        for _ in range(3):
            drawn.append(here.draw(fm.By("kind", {"a": fm.Uniform(0, 1)}), entity))
            drawn.append(here.draw(fm.Uniform(0, 1)))

    run(arrivals([0], kind="a"), own(draw), seed=1)
    assert len(set(drawn)) == 6


def test_an_entity_knows_the_time_after_a_plain_timeout():
    seen = []

    def wait(here):
        entity = yield here.take()
        yield here.env.timeout(2)
        seen.append(entity.now)

    run(arrivals([1]), own(wait))
    assert seen == [3]


def test_show_leaves_a_note_for_the_animation():
    def blink(here):
        yield here.env.timeout(2)
        here.show("red")

    notes = run(arrivals([]), own(blink), until=5).snapshot.notes
    assert [(n.time, n.component, n.kind, n.value) for n in notes] == [(2, "own", "show", "red")]


def test_a_dataclass_with_fields_of_its_own_can_be_replaced_and_run_again():
    @dataclass(frozen=True)
    class Delay(fm.Component):
        time: float

        def run(self, here):
            yield from serve_each(lambda here: here.advance(self.time))(here)

    model = line(arrivals([0]), Delay("delay", 2, route=fm.Shares({"out": 1})))
    assert [m.run().end for m in (model, model.replace("delay", time=5), model)] == [2, 5, 2]


def test_a_class_with_its_own_init_can_be_replaced_and_shows_its_settings():
    class Delay(fm.Component):
        def __init__(self, name, time, **options):
            super().__init__(name, **options)
            self.time = time

        def run(self, here):
            yield from serve_each(lambda here: here.advance(self.time))(here)

    model = line(arrivals([0, 0]), Delay("delay", 2, capacity=1)).replace("delay", time=5)
    assert entered(model.run(trace=True), "delay") == {1: 0, 2: 5}
    assert repr(model["delay"]) == "Delay(name='delay', capacity=1, time=5)"


MISTAKES = {
    "its code raised ZeroDivisionError": lambda here, entity: 1 / 0,
    "its code raised IndexError": lambda here, entity: here.advance(0, [].pop),
    "is not held here": lambda here, entity: [here.release(entity), here.release(entity)],
    "the delay of advance must be": lambda here, entity: here.advance(-1),
    "cannot go back": lambda here, entity: here.jump(1),
    "callback must be a function": lambda here, entity: here.advance(1, "release"),
    "what run yields must be an event": lambda here, entity: 5,
    "time must be a finite number": lambda here, entity: here.draw(-1),
}


@pytest.mark.parametrize("way", WAYS_TO_WAIT_FOR_2)
@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_a_model_error_that_names_the_component(message, way):
    def faulty(here):
        entity = yield here.take()
        yield WAYS_TO_WAIT_FOR_2[way](here)
        yield MISTAKES[message](here, entity)

    with pytest.raises(fm.ModelError, match=f'Own "own".*{message}'):
        run(arrivals([0]), own(faulty))


def test_an_error_in_a_callback_that_let_the_last_entity_go_is_raised():
    def faulty(here):
        entity = yield here.take()
        yield here.advance(1, lambda: [here.release(entity), 1 / 0])

    with pytest.raises(fm.ModelError, match="at time 1: its code raised ZeroDivisionError"):
        run(arrivals([0]), own(faulty))


def test_run_must_be_a_generator():
    class Plain(fm.Component):
        def run(self, here):
            return None

    with pytest.raises(fm.ModelError, match=r'Plain "x": write run\(self, here\) as a generator'):
        Plain("x")


@pytest.mark.filterwarnings("ignore:.*never seems to come")
def test_a_cycle_that_never_releases_is_an_error_instead_of_an_endless_run(monkeypatch):
    def forget(here):
        while True:
            yield here.advance(1)

    monkeypatch.setattr("flowmodel.limits.TIMERS_WITHOUT_PROGRESS", 100)
    with pytest.raises(fm.ModelError, match=r'"own".*releases what it takes'):
        run(arrivals([0]), own(forget))


@pytest.mark.slow
def test_a_subclass_may_use_names_that_the_built_in_components_have(tmp_path):
    @dataclass(frozen=True)
    class Kiln(fm.Component):
        shifts: int
        places: int
        hours: float
        travels: bool = True
        parts: int = 3
        gate: str = "north"

        def look(self):
            return self.hours

        def run(self, here):
            while True:
                entity = yield here.take()
                yield here.advance(self.look() * self.shifts / self.places)
                here.release(entity)

    kiln = Kiln("kiln", 2, 4, 6)
    model = fm.Model(fm.Arrivals("in", fm.At([0, 0])) >> kiln >> fm.Exit("out"))
    assert model["kiln"] is model.components["kiln"] is kiln
    result = model.run()
    assert (result.end, result["kiln"].kind) == (6, "Kiln")
    assert model.replace("kiln", shifts=4).run().end == 12
    result.report(tmp_path / "report.html")
    result.animate(tmp_path / "replay.html")
    assert "Kiln" in (tmp_path / "report.html").read_text(encoding="utf-8")
