"""Clock text, dates and timedeltas become numbers, and the checks of what carries them."""

import io
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm
from flowmodel.inputs.downtime import failure_modes
from flowmodel.inputs.needs import swapped
from flowmodel.inputs.present import as_present
from flowmodel.inputs.resolving import resolved
from flowmodel.timescale import Timescale

SCALE = Timescale.checked("Model", "min", "2026-03-02 06:00")
HOUR = timedelta(hours=1)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (fm.Uniform(30, HOUR), fm.Uniform(30, 60)),
        (fm.Weibull(2, pd.Timedelta("90s")), fm.Weibull(2, 1.5)),
        (fm.Empirical(np.array([1, 2], "m8[h]").astype("m8[ns]")), fm.Empirical([60, 120])),
        (fm.Pick({HOUR: 0.5, 60: 0.25, 5: 0.25}), fm.Pick({60: 0.75, 5: 0.25})),
        (fm.By("kind", {"08:00": HOUR}, HOUR), fm.By("kind", {"08:00": 60}, 60)),
        (fm.ByTime({"08:00": HOUR, "05:00": 2}), fm.ByTime({120: 60, 1380: 2}, 1440)),
        (fm.Every(fm.Exponential(HOUR), first="08:00"), fm.Every(fm.Exponential(60), first=120)),
        (fm.Rates([1, 2], block=[HOUR, 5], per=HOUR), fm.Rates([1, 2], block=[60, 5], per=60)),
        (fm.At(["Tue 06:00", date(2026, 3, 3), "05:00", 7]), fm.At([1440, 1080, 1380, 7])),
        (fm.Present(["05:00", "Sun 06:00", -HOUR, "06:00"]), fm.Present([-60, -1440, -60, 0])),
        (fm.Present(2, remaining=[HOUR, None]), fm.Present(2, remaining=[60, None])),
        (fm.Maintenance(8 * HOUR, HOUR), fm.Maintenance(480, 60)),
        (fm.Routing("k", {"a": [("x", HOUR)]}), fm.Routing("k", {"a": [("x", 60)]})),
        (fm.Setup("k", {("a", "b"): HOUR}), fm.Setup("k", {("a", "b"): 60})),
    ],
)
def test_times_become_numbers_and_numbers_are_left_alone(given, expected):
    assert resolved(given, SCALE) == expected
    assert resolved(expected, SCALE) is expected


def test_components_still_share_their_pool():
    near, far = fm.Pool("near", fm.Shifts({"08:00": 1})), fm.Pool("far", 1)
    one = fm.Process("one", 1, needs={near: 1})
    two = fm.Process("two", 1, needs={fm.AnyOf(near, fm.After(HOUR, far)): 1})
    three = fm.Process("three", 1, needs={far: 1})
    one, two, same = resolved((one, two, three), SCALE)
    (key,) = two.needs
    assert (key.pools, key.waits) == ((*one.needs, far), (0, 60))
    assert same is three and key.pools[0].size == fm.Shifts({120: 1}, cycle=1440)


def test_only_the_due_date_among_attributes_is_converted():
    born = datetime(1980, 1, 1)
    columns = {"due": ["2026-03-02 05:00", pd.Timestamp("2026-03-03")], "born": [born, born]}
    timetable = resolved(fm.At([0, 1], attributes=columns), SCALE, "due")
    assert timetable.attributes == {"due": (-60, 1080), "born": (born, born)}
    drawn = {"stay": fm.Exponential(HOUR), "kept": HOUR, "due": fm.By("kind", {"a": "12:00"})}
    found = resolved(fm.Arrivals("in", fm.Every(1), attributes=drawn), SCALE, "due").attributes
    assert found == {"stay": fm.Exponential(60), "kept": HOUR, "due": fm.By("kind", {"a": 360})}


def test_what_was_converted_is_checked_again():
    with pytest.raises(fm.ModelError, match=r'"desk".*low <= high'):
        resolved(fm.Process("desk", fm.Uniform(90, HOUR)), SCALE)
    with pytest.raises(fm.ModelError, match=r'"in".*times must be .* at least 0; got -360'):
        resolved(fm.Arrivals("in", fm.At(["2026-03-02"])), SCALE)


def test_the_end_of_a_run_at_the_clock_time_of_its_start_is_a_day_later():
    assert SCALE.time_of("until", "06:00", "after") == 1440
    assert SCALE.time_of("warmup", "06:00") == 0
    assert Timescale("h").time_of("until", "24:00") == 24


def test_a_pool_is_swapped_in_the_crew_of_another_which_stays_shared():
    old, new = fm.Pool("fitters", 1), fm.Pool("fitters", 2)
    vans = fm.Pool("vans", 2, failures=fm.Failures(9, 1, needs={old: 1}))
    one, two = swapped(tuple(fm.Process(n, 1, needs={vans: 1}) for n in "ab"), old, new)
    assert one.needs == two.needs and one.pools[0].all_needs == [{new: 1}]


def test_a_setup_takes_a_from_to_table():
    table = pd.DataFrame({"red": [None, 7, 1], "blue": [5, 0, 2]}, index=["red", "blue", None])
    assert fm.Setup("colour", table, first=True).time == {
        ("red", "blue"): 5,
        ("blue", "red"): 7,
        ("blue", "blue"): 0,
        (None, "red"): 1,
        (None, "blue"): 2,
    }


def test_modes_of_failure_have_names():
    jam, other = fm.Failures(9, 1, name="jam"), fm.Failures(9, 1)
    assert failure_modes("", [jam, other]) == {"jam": jam, "failure 2": other}
    assert failure_modes("", other) == {"failure": other} and other.by == "duty"


POOL = fm.Pool("beds", 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: as_present("ward", fm.Present([-1, 30])), "ward: since, for number 2.*since=-30"),
        (lambda: as_present("ward", fm.Present(-5)), "or a list of the times"),
        (lambda: as_present("ward", [-5]), r"ward must be .* or Present\(...\)"),
        (lambda: as_present("ward", fm.Present(2, attributes={"k": [1]})), "each of the 2"),
        (lambda: as_present("ward", fm.Present(1, remaining=[-1])), "remaining, for number 1"),
        (lambda: as_present("ward", fm.Present(1, holding={POOL: 2})), "at most 1"),
        (lambda: fm.Process("p", 1, needs={fm.After(1, POOL): 1}), "After goes inside AnyOf"),
        (lambda: fm.After(POOL, 8), r"as in After\(8, pool\)"),
        (lambda: fm.AnyOf(POOL, fm.After(8, POOL)), "Name each pool once"),
        (lambda: fm.Pool("p", 1, failures=[fm.Failures(9, 1, name="a")] * 2), '"a" is taken'),
        (lambda: fm.Pool("p", 1, failures=5), r'Pool "p": failures must be Failures\(...\)'),
        (lambda: fm.Failures(HOUR, 1, "jobs").check("f"), "counts jobs"),
        (lambda: fm.Failures(4, 1, "jobs", job="scrap").check("f"), "fails between jobs"),
        (lambda: fm.Maintenance(5, 25).check("m"), "never work again"),
        (lambda: fm.Setup("k", pd.DataFrame({"from": ["a"], "a": [1]})), "have no labels"),
        (lambda: fm.Setup("k", pd.DataFrame({"1": [0, 7], "2": [2, 0]})), "have no labels"),
        (lambda: fm.Stock("s", failures=fm.Failures(1, 1)), 'Stock "s" takes no failures='),
        (lambda: fm.Pool("p", 1, maintenance=fm.Maintenance(9, 1)), "Give that to a Process"),
    ],
)
def test_bad_descriptions_are_refused_with_the_fix(make, message):
    with pytest.raises(fm.ModelError, match=message):
        make()


@pytest.mark.parametrize("corner", ["from", ""])
def test_a_setup_table_from_a_csv_file_may_have_numbers_as_kinds(corner):
    table = pd.read_csv(io.StringIO(f"{corner},1,2\n1,0,2\n2,7,0"), index_col=0)
    assert fm.Setup("k", table).time == {(1, 1): 0, (1, 2): 2, (2, 1): 7, (2, 2): 0}
