import pickle

import pytest

import flowmodel as fm
from flowmodel import limits
from tests.shorthand import through


def loop(first, second, entities=1):
    return fm.Model(
        fm.Arrivals("in", fm.At([1] * entities)) >> first >> second >> [first, fm.Exit("out")]
    )


AGAIN = fm.Shares([1, 0])


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize(
    "second", [fm.Queue("b", route=AGAIN), fm.Process("b", time=0, route=AGAIN)], ids=repr
)
def test_a_loop_in_no_time_stops_with_its_components(second, record, monkeypatch):
    monkeypatch.setattr(limits, "EVENTS_AT_ONE_INSTANT", 50_000)
    with pytest.raises(fm.ModelError, match=r'stuck at 1: .*"a", "b"'):
        loop(fm.Queue("a"), second, entities=3).run(10, record=record)


@pytest.mark.slow
def test_100000_arrivals_at_one_instant_are_no_loop():
    stops = fm.Queue("a"), fm.Process("b", time=0), fm.Queue("c"), fm.Queue("d"), fm.Queue("e")
    assert through(*stops, at=fm.Every(0, count=100_000)).run().system.left == 100_000


def test_a_gap_function_that_always_gives_zero_stops(monkeypatch):
    monkeypatch.setattr(limits, "EVENTS_AT_ONE_INSTANT", 1000)
    with pytest.raises(fm.ModelError, match=r'Arrivals "in".*gap of 0'):
        through(at=fm.Every(lambda entity: 0)).run(10)


def test_a_users_timer_that_sets_itself_with_no_delay_stops(monkeypatch):
    monkeypatch.setattr(limits, "EVENTS_AT_ONE_INSTANT", 1000)
    sim = through().start()

    def again():
        sim.advance(0, again)

    sim.advance(2, again)
    with pytest.raises(fm.ModelError, match="stuck at 2"):
        sim.run(5)


@pytest.mark.parametrize("group", [1, 5000])
def test_a_backlog_past_the_limit_names_where_it_is(group, monkeypatch):
    monkeypatch.setattr(limits, "ENTITIES_INSIDE", 1000)
    model = through(fm.Queue("line"), fm.Process("desk", time=1e9), at=fm.Every(1), group=group)
    with pytest.raises(fm.ModelError, match='Queue "line" holds 999'):
        model.run(1e4)


def test_so_does_one_that_a_users_process_puts_in(monkeypatch):
    monkeypatch.setattr(limits, "ENTITIES_INSIDE", 10)
    sim = fm.Model(fm.Entry("in") >> fm.Process("desk", 1) >> fm.Exit("out")).start()
    for _ in range(10):
        sim["in"].put()
    with pytest.raises(fm.ModelError, match='Entry "in" holds 9'):
        sim["in"].put()


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gap", [0.001, lambda entity: 0.001])
def test_a_run_that_is_heading_for_a_limit_warns_early(gap, monkeypatch):
    monkeypatch.setattr(limits, "ENTITIES_INSIDE", 100_000)
    monkeypatch.setattr(limits, "TRACE_ROWS", 300_000)
    model = through(fm.Queue("line"), fm.Process("desk", 1), at=fm.Every(gap))
    with pytest.raises(UserWarning, match=r'At time 12\.\d+, 12,\d+ entities .* "line" holds'):
        model.run(150)
    with pytest.raises(UserWarning, match=r"At time [\d.]+ the trace is heading for its limit"):
        model.replace("desk", time=0.0005).run(60, trace=True)
    assert model.run(50).system.inside > 49_000


@pytest.mark.filterwarnings("error")
def test_shifts_that_never_overlap_warn_early():
    nurse = fm.Pool("nurse", fm.Shifts({0: 0, 12: 1, 20: 0}, cycle=24))
    desk = fm.Process("desk", 1, servers=fm.Shifts({0: 1, 8: 0}, cycle=24), needs={nurse: 1})
    with pytest.raises(UserWarning, match="never seems to come"):
        through(desk, at=[0]).run()


def test_a_trace_past_the_limit_says_what_to_pass(monkeypatch):
    monkeypatch.setattr(limits, "TRACE_ROWS", 100)
    with pytest.raises(fm.ModelError, match=r"100 rows at time 51.*until="):
        through(at=fm.Every(lambda entity: 1)).run(1000, trace=True)


@pytest.mark.parametrize("until", [None, 100])
def test_a_deadlock_names_the_ring_and_carries_the_result(until):
    model = loop(fm.Process("a", time=1), fm.Process("b", time=1, route=AGAIN), entities=3)
    with pytest.raises(fm.DeadlockError, match='"a", "b"') as raised:
        model.run(until)
    error = pickle.loads(pickle.dumps(raised.value))
    assert set(error.ring) == {"a", "b"}
    assert (error.result.system.inside, error.result["in"].inside) == (3, 1)
    assert "Deadlock" in str(error.result)
