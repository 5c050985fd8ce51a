import pickle

import matplotlib.pyplot as plt
import pytest

import flowmodel as fm
from benchmarks.validation import answers, exact_plans


def clockwork(*steps, gaps=(5, 2, 10), **queue):
    """Evenly spaced arrivals for three hours. With jobs of 10 they keep 2, 5 and 1 busy."""
    times = [60 * hour + t for hour, gap in enumerate(gaps) if gap for t in range(0, 60, gap)]
    *before, last = steps or [fm.Process("desk", 10)]
    chain = fm.Arrivals("door", fm.At(times))
    for step in [*before, fm.Queue("line", **queue), last, fm.Exit("out")]:
        chain >>= step
    return fm.Model(chain, time_unit="min")


def levels(model, name="desk", **changes):
    given = {"period": 60, "within": 0.5, "share": 0.99, "n": 2, "seed": 1}
    return list(model.find_shifts(name, **given | changes).levels.values())


def test_each_hour_gets_what_its_arrivals_keep_busy():
    # The last hour's first arrival comes while four of the hour before are still being served.
    assert levels(clockwork(gaps=(5, 2, 2))) == [2, 5, 5]
    assert levels(clockwork(), share=0.8)[:2] == [2, 5]


def test_a_station_an_hour_from_the_door_is_staffed_an_hour_later():
    model = clockwork(fm.Process("walk", 60, servers=None), fm.Process("desk", 10), gaps=(5, 2, 2))
    assert levels(model) == [0, 2, 5, 5]
    assert levels(model, component="line") == [0, 2, 5, 5]


def test_a_pool_is_staffed_for_all_that_a_job_needs():
    model = clockwork(fm.Process("lift", 10, needs={fm.Pool("crew", 2): 2}), gaps=(10, 5))
    assert levels(model, "crew") == [2, 4]


def test_a_target_for_the_whole_stay_leaves_less_time_to_wait():
    model = clockwork(gaps=(5,))
    assert levels(model, within=60) == [1]
    assert levels(model, within=60, of="residence") == [2]


def test_those_who_hang_up_count_as_misses():
    model = clockwork(gaps=(5,), patience=1)
    assert levels(model, within=60) == [2]
    assert levels(model, within=60, share=0.5) == [1]


def test_closed_hours_stay_closed_and_their_arrivals_are_served_on_opening():
    hours = fm.Shifts({0: 0, 60: 20})
    # The 12 arrivals of the closed hour must each start within 60, so 2 at a time from 60 on.
    assert levels(clockwork(gaps=(5, 0)), within=60, most=hours, until=180) == [0, 2, 0]


def test_those_still_being_served_at_until_count_as_in_time():
    # Of the 6 who come, 3 must start at once. At 60 none has left, and the last 3 are late.
    model = clockwork(fm.Process("desk", 100), gaps=(10,))
    assert levels(model, share=0.5, until=60) == [3]


def test_those_who_might_still_make_it_at_until_are_followed_up():
    # With one on duty the last of 12 would start at 110, after a wait of 55.
    assert levels(clockwork(gaps=(5,)), within=50, until=60) == [2]


def test_least_is_kept():
    assert levels(clockwork(gaps=(5, 2, 2)), least=3) == [3, 5, 5]


def test_paused_jobs_keep_staff_on_after_the_last_arrival():
    desk = fm.Process("desk", 30, servers=fm.Shifts({0: 1}, in_progress="pause"))
    found = clockwork(desk, gaps=(10,)).find_shifts(
        "desk", period=60, within=30.5, of="residence", share=0.99, n=2, until=180
    )
    assert found == fm.Shifts({0: 3, 60: 2, 120: 0}, in_progress="pause")


@pytest.fixture(scope="module")
def flat():
    model = answers.call_centre(fm.Every(fm.Exponential(1)), 3)
    given = {"period": 60, "within": 1, "share": 0.8, "cycle": 120, "until": 400, "warmup": 40}
    return model, given | {"n": 12, "seed": 1}


@pytest.fixture(scope="module")
def found(flat):
    return flat[0].find_shifts("agents", **flat[1])


def test_a_flat_rate_gets_the_agents_of_erlang_c(found):
    exact = exact_plans.agents(3, 1 / 3, 0.8)
    assert found == fm.Shifts({0: exact, 60: exact}, cycle=120)
    assert repr(found) == "Shifts(levels={0: 5, 60: 5}, cycle=120)"
    table = found.table()
    assert list(table["load"]) == pytest.approx([3, 3], abs=0.3)
    level = exact_plans.service_level(exact, 3, 1 / 3)
    assert list(table["service_level"]) == pytest.approx([level] * 2, abs=0.05)


def test_the_table_is_what_replications_with_that_seed_give():
    model = answers.call_centre(fm.Rates([1, 2], block=30), 2)
    found = model.find_shifts("agents", period=30, within=1, share=0.8, until=60, n=8, seed=3)
    runs = model.replace("agents", servers=found).replicate(8, until=90, seed=3, period=30)
    pooled = runs.service_level(1, period=30)["pooled"][:2]
    assert list(found.table()["service_level"]) == pytest.approx(list(pooled), abs=0.002)


@pytest.mark.slow
def test_two_jobs_give_the_same_shifts(flat, found):
    assert flat[0].find_shifts("agents", jobs=2, **flat[1]).table().equals(found.table())


def test_found_shifts_print_plot_and_pickle(found):
    assert 'Shifts of "agents" for 80% within 1 min' in str(found)
    assert "Time on duty: 600 min in each cycle" in str(found)
    assert pickle.loads(pickle.dumps(found)).table().equals(found.table())
    above, below = found.plot()
    assert list(above.patches[0].get_data().values) == [5, 5]
    assert list(below.get_lines()[0].get_ydata()) == list(found.table()["service_level"])
    plt.close(above.figure)


def test_it_says_when_the_wait_is_elsewhere():
    model = clockwork(fm.Queue("lobby"), fm.Process("reception", 4), fm.Process("desk", 10))
    with pytest.raises(fm.ModelError, match=r"even with plenty.*held up or lost elsewhere"):
        levels(model)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "dsk"}, 'There is no "dsk"'),
        ({"name": "line"}, 'Queue "line" has no servers'),
        ({"component": "hall"}, 'There is no "hall"'),
        ({"share": 80}, "share must be between 0 and 1, such as 0.8; got 80"),
        ({"within": -1}, "within must be"),
        ({"period": 0}, "period must be"),
        ({"of": "time"}, "of must be one of"),
        ({"cycle": 100}, "cycle must be a whole number of periods of 60"),
        ({"cycle": 120, "until": 150, "warmup": 60}, "until must be at least 180"),
        ({"period": 0.1, "until": 180}, "1,800 periods, and the limit is 1,000"),
        ({"least": 3, "most": 2}, "least is 3 and most is 2"),
        ({"most": [1, 2]}, "most must be a whole number of at least 1, or Shifts"),
        ({"most": 3}, "even with the most allowed.*The worst, from .*Raise most"),
        ({"n": 1}, "n must be"),
    ],
)
def test_bad_arguments_are_refused_by_name(changes, message):
    with pytest.raises(fm.ModelError, match=message):
        levels(clockwork(), **changes)


def test_a_station_that_nobody_reaches_is_named():
    model = clockwork(fm.Process("walk", 500, servers=None), fm.Process("desk", 10))
    with pytest.raises(fm.ModelError, match='Process "desk" had no work'):
        levels(model, until=120)
