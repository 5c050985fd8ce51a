"""A replay's numbers against the result's own, on random models with every feature."""

import math
from collections import Counter

import pytest

from flowmodel.views.animation.scenery.marks import read
from tests.oracle.networks import HORIZON
from tests.views.animation.models import MODELS, mostly_slow, random_result, replay_of, views

CASES = mostly_slow(
    [*range(60), "clinic", "factory", "workshop", "emergency"], 1, 2, 3, "emergency"
)
#: No event of a random model falls on it, so a run to here has all that the replay has.
UNTIL = 0.9 * HORIZON + 0.0137


def result_of(case, until=UNTIL):
    if isinstance(case, str):
        return MODELS[case]().run(4 * until, seed=3, warmup=30, trace=True)
    return random_result(case, until, warmup=11.3 * (case % 3 == 0))


def to_three_digits(figure):
    return None if math.isnan(figure) else pytest.approx(figure, rel=0.0051, abs=1e-8)


def check_counts(replay, frame, result, time):
    for name, used in zip(frame, replay.utilizations, strict=True):
        if name in result.model.components:
            sign, figures = frame[name].sign, result[name]
            assert sign[1:4] == (figures.entered, figures.left, figures.lost), name
        if used and result[name].on_duty > 0:
            assert read(used, time) == pytest.approx(100 * result[name].utilization, abs=0.501), (
                name
            )
    shown = {name: read(reading, time) for name, reading in replay.figures.items()}
    assert (shown["left"], shown["lost"]) == (result.system.left, result.system.lost)
    assert shown["residence"] == to_three_digits(result.system.mean_residence)
    return shown


@pytest.mark.parametrize("case", CASES)
def test_at_the_end_the_figures_are_the_results(case):
    result = result_of(case)
    start = None if case in range(0, 60, 2) else result.end / 2
    (frame,) = views(result, [result.end], start=start)
    shown = check_counts(replay_of(result, start), frame, result, result.end)
    assert shown["wait"] == to_three_digits(result.system.mean_wait)


@pytest.mark.parametrize("case", CASES)
def test_on_the_way_they_are_those_of_a_run_that_stops_there(case):
    result, shorter = result_of(case), result_of(case, UNTIL / 2)
    (frame,) = views(result, [shorter.end], end=shorter.end)
    check_counts(replay_of(result, end=shorter.end), frame, shorter, shorter.end)


@pytest.mark.parametrize("case", CASES)
def test_the_waiting_is_shared_out_as_waits_by_cause_has_it(case):
    result = result_of(case)
    replay, expected, shown = replay_of(result), Counter(), Counter()
    named = {replay.elements[t.place].name: t for t in replay.troubles if t.place >= 0}
    for (name, cause), share in result.waits_by_cause().share.items():
        element = next(element for element in replay.elements if element.name == name)
        expected[(name, element.lack(cause)) if name in named else "elsewhere"] += share
    for name, trouble in named.items():
        for cause, share in trouble.causes:
            shown[name, cause] += trouble.share * share
    shown += {"elsewhere": sum(t.share for t in replay.troubles if t.place < 0)}
    assert shown == pytest.approx(expected)
