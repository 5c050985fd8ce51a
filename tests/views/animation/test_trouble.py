"""Where the waiting is, in cases worked out on paper."""

import pytest

import flowmodel as fm
from tests.views.animation.models import clinic, line_of, replay_of


def two_lines():
    """They wait in "a" for 0, 4 and 8 from time 1, and in "b" from 9 to 10 and from 13 to 15."""
    parts = fm.Queue("a"), fm.Process("first", 4), fm.Queue("b"), fm.Process("second", 5)
    return line_of(*parts, at=[1, 1, 1], until=24)


def test_the_places_are_ranked_with_their_cause_and_worst_moment():
    found = [(t.place, t.share, t.causes, t.most, t.worst) for t in replay_of(two_lines()).troubles]
    assert found == [(1, 12 / 15, [("first", 1)], 2, 3), (3, 3 / 15, [("second", 1)], 1, 14)]


def test_a_window_counts_only_the_waiting_in_it():
    found = [(t.place, t.share) for t in replay_of(two_lines(), start=8, end=14).troubles]
    assert found == [(3, 2 / 3), (1, 1 / 3)]


def test_the_chart_has_the_length_at_each_time():
    lengths = replay_of(two_lines()).troubles[0].lengths
    assert [lengths[int(len(lengths) * t / 24)] for t in (0.5, 3, 7, 12)] == [0, 2, 1, 0]


def test_the_shares_are_those_of_the_runs_totals():
    result = clinic().run(400, seed=3, trace=True)
    replay, totals = replay_of(result), result.snapshot.time_waited
    assert sum(trouble.share for trouble in replay.troubles) == pytest.approx(1)
    for trouble in replay.troubles[:4]:
        here = sum(t for (at, _), t in totals.items() if at == replay.elements[trouble.place].name)
        assert trouble.share == pytest.approx(here / sum(totals.values()))
