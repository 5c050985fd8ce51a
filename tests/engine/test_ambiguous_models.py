"""Where a model could mean two things, it is refused with the choice named."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, exits, leaving, line, run, task

DESK = fm.Process("desk", 10)
AGEING = {
    "the time": lambda entity: entity["rank"] - (entity.now - entity.created) ** 2,
    "the time of the run": lambda entity: entity["rank"] - (entity.sim.now - entity.created) ** 2,
    "a count": lambda entity: entity["rank"] - entity.sim["desk"].count,
    "the state": lambda entity: entity["rank"] - entity.sim.state.get("boost", 0),
}


@pytest.mark.parametrize("reads", AGEING)
def test_an_order_that_reads_the_run_must_say_whether_it_is_worked_out_afresh(reads):
    with pytest.raises(fm.ModelError, match=r'"line".*reorder=True.*reorder=False'):
        run(arrivals([0, 1, 2], rank=[0, 5, 0]), fm.Queue("line", order=AGEING[reads]), DESK)


@pytest.mark.parametrize(("reorder", "times"), [(True, [10, 20, 30]), (False, [10, 30, 20])])
def test_either_answer_is_then_followed(reorder, times):
    # At 10 the second has 5 - 81, and the third 0 - 64.
    queue = fm.Queue("line", order=AGEING["the time"], reorder=reorder)
    assert leaving(run(arrivals([0, 1, 2], rank=[0, 5, 0]), queue, DESK)) == times


@pytest.mark.parametrize("now", [lambda entity: entity.now, lambda entity: entity.sim.now])
def test_a_gate_that_reads_the_time_is_refused(now):
    with pytest.raises(fm.ModelError, match=r'"line": gate.*reads the time.*Shifts.*Slots'):
        run(arrivals([0]), fm.Queue("line", gate=lambda entity: now(entity) > 5))


TIME = fm.By("grade", {"good": 1, "bad": 2})
READERS = {
    "a time": lambda **load: [fm.Process("oven", TIME, **load)],
    "a function": lambda **load: [fm.Process("oven", lambda lot: len(lot["grade"]), **load)],
    "get": lambda **load: [fm.Process("oven", lambda lot: len(lot.get("grade", "")), **load)],
    "a setup": lambda **load: [fm.Process("oven", 1, setup=fm.Setup("grade", 1), **load)],
}
AFTER_A_BATCH = {
    "a route": [
        fm.Queue("sort", route=fm.By("grade", {"good": "ship", "bad": "scrap"})),
        [fm.Queue("ship"), fm.Queue("scrap")],
    ],
    "an order": [fm.Queue("line", order=TIME), DESK],
    "a priority": [task("care", 1, fm.Pool("nurse", 1), priority=TIME)],
    "a patience": [fm.Queue("line", patience=TIME), DESK],
} | {name: parts() for name, parts in READERS.items()}


@pytest.mark.parametrize("reader", AFTER_A_BATCH)
def test_an_attribute_in_which_a_batchs_members_differ_cannot_be_read(reader):
    def left(grades):
        parts = fm.Batch("tray", size=2), *AFTER_A_BATCH[reader]
        return run(arrivals([0, 0], grade=grades), *parts).system.left

    assert left(["bad", "bad"]) == 2
    with pytest.raises(fm.ModelError, match=r'differ in "grade".*by=.*Unbatch.*entity.members'):
        left(["good", "bad"])


@pytest.mark.parametrize("reader", READERS)
def test_nor_can_one_in_which_a_loads_members_do(reader):
    source = arrivals([0, 0], grade=["good", "bad"])
    with pytest.raises(fm.ModelError, match=r'differ in "grade".*batch_by='):
        run(source, fm.Queue("line"), *READERS[reader](batch=(1, 2)))
    assert run(source, *READERS[reader](batch=(1, 2), batch_by="grade")).system.left == 2


def test_the_entities_of_a_mixed_load_each_take_their_own_route():
    route = fm.By("grade", {"good": "out", "bad": "scrap"})
    oven = fm.Process("oven", 1, batch=2, route=route)
    model = fm.Model(
        arrivals([0, 0], grade=["bad", "good"]) >> oven >> [fm.Exit("out"), fm.Exit("scrap")]
    )
    assert exits(model.run(trace=True)) == {2: 1}


FULL = fm.Queue("line", capacity=1, patience=5)


@pytest.mark.parametrize("door", [arrivals([0]), fm.Entry("in")], ids=["Arrivals", "Entry"])
def test_what_becomes_of_impatient_callers_who_find_the_line_full_must_be_said(door):
    with pytest.raises(fm.ModelError, match=r'"in".*"line".*when_full="lose".*when_full="wait"'):
        line(door, FULL, DESK)


def test_also_if_there_is_an_open_link_that_they_may_not_take():
    def model(route):
        return line(arrivals([0]).changed(route=route), [FULL >> DESK, fm.Queue("web")])

    assert model(fm.FirstOpen()).run().system.left == 1
    with pytest.raises(fm.ModelError, match=r'"in".*"line".*when_full="lose"'):
        model(fm.Shares([0.9, 0.1]))


@pytest.mark.parametrize(("when_full", "times"), [("lose", [10, 5, 0]), ("wait", [10, 5, 20])])
def test_they_are_then_turned_away_or_wait_outside(when_full, times):
    source = arrivals([0, 0, 0]).changed(when_full=when_full)
    assert leaving(run(source, FULL, DESK)) == times
