"""Arguments, limits, and the rerun of a run that kept no trace."""

import itertools
import re
from datetime import datetime

import pytest

import flowmodel as fm
from flowmodel.views.animation.story import window
from tests.views.animation.models import (
    clinic,
    desk,
    factory,
    mostly_slow,
    original,
    random_result,
    replay_of,
)

PART = {"start": 20, "end": 45}


def content(result, **arguments):
    return result.animate(**arguments)._repr_html_()


def watched(calls, time=0.5):
    source = fm.Arrivals("in", fm.Every(1), on_enter=lambda entity: calls.append(entity.now))
    return fm.Model(source >> fm.Queue("line") >> fm.Process("desk", time) >> fm.Exit("out"))


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize("part", mostly_slow([{}, PART, {"start": 50}], PART))
def test_a_rerun_gives_the_page_of_the_traced_run(record, part):
    traced, plain = (
        factory().run(80, seed=4, warmup=30, trace=t, record=record or t) for t in (True, False)
    )
    if record or "end" not in part:
        assert content(plain, **part) == content(traced, **part)
    else:
        # With no record, what the window's last waits turn out to be for is not known.
        assert replay_of(plain, **part).script == replay_of(traced, **part).script


@pytest.mark.parametrize("seed", mostly_slow(range(16), 0, 1))
def test_a_rerun_stops_where_the_run_did_among_events_that_tie(seed):
    def story(result, end):
        return replay_of(result, end=end).script

    for end in (None, 12):
        assert story(random_result(seed, trace=False), end) == story(random_result(seed), end)


def test_a_rerun_of_a_run_with_no_until_has_the_last_exit():
    assert content(original("two_queues", trace=False)) == content(original("two_queues"))


def test_a_rerun_goes_no_further_than_the_window():
    calls = []
    result = watched(calls).run(1000)
    calls.clear()
    result.animate(end=10)
    assert calls == list(range(1, 11))


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize("end", [None, 10])
def test_a_rerun_that_differs_is_refused(record, end):
    counter = itertools.count()
    result = watched([], time=lambda entity: 1 / (2 + next(counter))).run(50, record=record)
    with pytest.raises(fm.ModelError, match=r"gave another run.*trace=True"):
        result.animate(end=end)


def test_a_run_driven_by_hand_says_what_to_pass():
    with pytest.raises(fm.ModelError, match=re.escape("model.start(trace=True)")):
        desk().start().run(10).animate()


@pytest.mark.parametrize("settings", [{"trace": True}, {}, {"record": False}])
def test_too_many_events_are_refused_before_any_rerun(settings, monkeypatch, tmp_path):
    monkeypatch.setattr(window, "MOST_ROWS", 1000)
    calls = []
    result = watched(calls).run(500, **settings)
    calls.clear()
    with pytest.raises(fm.ModelError, match=r"limit is 1,000.*start= and end=") as refusal:
        result.animate(tmp_path / "run.html")
    assert calls == list(tmp_path.iterdir()) == []
    start, end = map(float, re.search(r"start=(\d+), end=(\d+)", str(refusal.value)).groups())
    assert result.animate(tmp_path / "run.html", start=start, end=end).path.exists()


def test_a_window_too_late_to_trace_is_refused_before_any_rerun(monkeypatch):
    monkeypatch.setattr("flowmodel.limits.TRACE_ROWS", 1000)
    with pytest.raises(fm.ModelError, match="earlier start= and end="):
        watched([]).run(500).animate(start=490)


@pytest.mark.slow
def test_a_late_window_is_no_larger_than_an_early_one():
    result = watched([]).run(5000, trace=True)
    early, late = (len(content(result, start=start, end=start + 50)) for start in (10, 4900))
    assert late < early + 1000


def test_a_window_may_be_given_in_clock_times():
    result = clinic().run(200, seed=1, trace=True)
    by_clock = content(result, start="2026-03-02 09:00", end=datetime(2026, 3, 2, 10, 30))
    assert by_clock == content(result, start=60, end=150)


def test_a_window_is_cut_to_the_run():
    result = desk().run(20, seed=1)
    assert content(result, start=-5, end=99) == content(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": 8, "end": 3}, "start=8 and end=3 leave nothing"),
        ({"start": 25}, "which is from 0 to 20"),
        ({"end": float("nan")}, "end must be a finite number"),
        ({"start": "2026-03-02"}, "a start_time"),
        ({"path": "run.mp4"}, r'ends in ".html".*run\.mp4'),
        ({"path": 5}, "path must be a file name"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(fm.ModelError, match=message):
        desk().run(20, seed=1).animate(**arguments)


def test_path_is_the_file_that_was_written_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert desk().run(5, seed=1).animate("~/run.html").path == tmp_path / "run.html"
    assert (tmp_path / "run.html").exists()


@pytest.mark.slow
def test_200_000_rows_make_a_page_under_10_mb(tmp_path):
    result = clinic().run(52_000, seed=1, trace=True)
    assert len(result.trace) > 200_000
    assert result.animate(tmp_path / "run.html").path.stat().st_size < 10_000_000


def test_the_start_of_a_run_is_replayed_whose_later_visits_have_hundreds_of_servers():
    stay = fm.Process("stay", 1, servers=300)
    model = fm.Model(fm.Arrivals("in", fm.Every(1, count=299)) >> stay >> fm.Exit("out"))
    assert model.run().animate(end=10)._repr_html_()
