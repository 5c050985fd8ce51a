"""Random floors give what an independent engine gives by moving in small steps."""

import pytest

from tests.floor.random_floors import model_of, random_case
from tests.floor.small_steps import Aisle, Case, Crew, Engine, Stage, Stream
from tests.operations.seeds import naming

#: A step in which a traveller stops accelerating or starts to brake is timed only roughly.
CLOSE = 0.02


def compare(seed):
    """Says whether the small steps could settle the case."""
    case = random_case(seed)
    expected, model = Engine(case).run(), model_of(case)
    if expected.tied:
        return False
    result = model.run(10_000)
    entities = result.entities()
    left = dict(zip(entities["entity"], entities["left"], strict=True))
    assert left == pytest.approx(expected.left, abs=CLOSE)
    for name in set(case.crews) & set(model.pools):
        assert list(result.members(name)["distance"]) == pytest.approx(expected.distances[name])
    trips = result.traffic().groupby("way")["trips"].sum()
    for number, aisle in enumerate(case.aisles):
        passages = expected.passages.get(aisle, 0)
        assert trips[f"way {number}"] == passages
        if aisle.capacity and passages:
            wait = expected.aisle_waits[aisle] / passages
            assert result[f"way {number}"].mean_wait == pytest.approx(wait, abs=CLOSE)
    return True


@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(20, 400), marks=pytest.mark.slow)], ids=str
)
def test_random_floors_agree(seeds):
    compared = 0
    for seed in seeds:
        with naming(seed):
            compared += compare(seed)
    assert compared > 0.85 * len(seeds)


def test_the_small_step_engine_gives_the_worked_cases():
    def left(length, crew, stage, times):
        aisles = [Aisle("a", "b", length, False, None, None)]
        streams = [Stream("a", [(time, 2) for time in times], [stage])]
        return list(Engine(Case(aisles, {"forklifts": crew}, streams)).run().left.values())

    forklift = Crew(1, 10, None, "a", False)
    carried = Stage("forklifts", 0, None, 1, 1, "b", 2, 0, None)
    walked = Stage(None, 0, 0.5, 0, 0, "b", 2, 0, None)
    assert left(50, forklift, carried, [0, 0]) == pytest.approx([7, 19])
    assert left(20, forklift, walked, [0]) == pytest.approx([14])
    assert left(2, forklift, walked, [0]) == pytest.approx([4])
