"""The oracle earns its authority here, without the package."""

import pytest

from tests.oracle import reference
from tests.oracle.crawl import crawl
from tests.oracle.engine import EndlessLoopError, Engine


@pytest.mark.parametrize("name", reference.NAMES)
def test_oracle_gives_the_reference_trace_and_uses_every_draw(name):
    case = reference.read_case(name)
    engine = Engine(case).run()
    assert engine.trace == reference.read_trace(name)
    assert engine.drawn == {stream: len(draws) for stream, draws in case["draws"].items()}
    assert not engine.stuck()


def loop(first, second, arrivals):
    """Entities go from `a` to `b` and back for ever."""
    return {
        "components": [
            {"name": "in", "kind": "Arrivals", "at": arrivals},
            {"name": "a", **first},
            {"name": "b", **second, "route": {"choose": ["a"]}},
            {"name": "out", "kind": "Exit"},
        ],
        "links": [["in", "a"], ["a", "b"], ["b", "a"], ["b", "out"]],
    }


def test_oracle_is_stuck_only_once_everyone_in_a_full_ring_has_finished():
    desk = {"kind": "Process", "time": 1}
    engine = Engine(loop(desk, desk, [0, 0]))
    assert engine.run(until=2).stuck() == set()
    assert engine.run().stuck() == {"a", "b"}


def test_oracle_gives_up_on_a_loop_that_takes_no_time():
    with pytest.raises(EndlessLoopError):
        Engine(loop({"kind": "Queue"}, {"kind": "Queue"}, [0])).run()


def test_crawl_holds_entities_back_for_a_slow_path():
    fast = {"length": 4, "speed": 4, "spacing": 1}
    slow = {"length": 3, "speed": 1, "spacing": 2}
    assert crawl([fast, slow], [0, 0, 0]) == [[0, 0, 0], [1, 3, 5], [4, 6, 8]]
