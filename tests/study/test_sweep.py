import numpy as np
import pytest

import flowmodel as fm
from tests.study.models import clinic, desk

pytestmark = pytest.mark.filterwarnings("error")


def test_every_combination_is_run_with_its_own_values():
    gaps = {"busy": fm.Every(2, first=0), "quiet": fm.Every(4, first=0)}
    grid = {"desk.servers": np.array([4, 1, 2]), "door.pattern": gaps}
    sweep = desk(fm.Every(9), 1).sweep(grid, 2, until=40, seed=1)
    utilization = sweep.table("desk", "utilization")["mean"]
    assert utilization.index.names == list(grid)
    assert utilization.to_dict() == {
        (servers, label): 1 / (servers * gap)
        for servers in (4, 1, 2)
        for label, gap in (("busy", 2), ("quiet", 4))
    }
    assert sweep[2, "quiet"].model["desk"].servers == 2
    assert sweep.summary().loc[1, "busy", "desk", "utilization"]["difference"] == 1 / 2 - 1 / 8


def test_a_point_is_the_same_as_replicating_it_alone():
    sweep = clinic().sweep({"nurse.servers": range(2, 4)}, 3, until=200, seed=5)
    assert sweep[3].summary().equals(clinic(3).replicate(3, until=200, seed=5).summary())
    assert sweep.difference(3, "nurse", "max_count", baseline=3).mean == 0
    with pytest.raises(fm.ModelError, match=r'no 7 here. Use one of "nurse\.servers=2"'):
        sweep[7]


def test_arguments_that_are_valid_only_together_change_together():
    grid = {"line.balk_to": ["out"], "line.balk": [1, 2]}
    sweep = desk(fm.At([0] * 5), 1).sweep(grid, 1, seed=1)
    assert list(sweep.table("line", "balked")["mean"]) == [3, 2]


def test_values_that_are_not_numbers_are_labelled_as_written():
    grid = {"desk.servers": [1, None], "desk.time": [fm.Uniform(1, 2)]}
    sweep = desk(fm.At([0]), 1).sweep(grid, 1, seed=1)
    assert list(sweep.table("desk", "left").index) == [
        (servers, "Uniform(low=1, high=2)") for servers in (1, "None")
    ]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "grid must be a dict such as"),
        ({"servers": [1]}, 'such as "nurse.servers"'),
        ({"nurse.servers": 3}, "a list of values"),
        ({"nurse.servers": []}, "a list of values"),
        ({"nurse.servers": [2, 2.0]}, "repeated"),
        ({"nurse.time": [lambda e: 1, lambda e: 2]}, "a label of its own"),
        ({"nurse.servers": [1, 0]}, "at nurse.servers=0: .*servers must be"),
        ({"nurse.srvers": [1]}, 'cannot change "srvers"'),
        ({"nurse.time.mean": [1]}, 'nurse.time is Triangular.*no "mean". Use one of "low"'),
        ({"nurse.servers.most": [1]}, 'is 2, which has no "most". Give the values of'),
        ({"nurse.time.low": [99]}, "at nurse.time.low=99: .*must obey"),
        ({"nurse.time": [1], "nurse.time.low": [1]}, "set the same thing"),
        ({("nurse.servers", 3): [1]}, "or a tuple of those; got 3"),
        ({"nobody.servers": [1]}, 'no "nobody" here'),
        ({"nurse.servers": range(1, 200), "nurse.time": range(200)}, "39,800 points"),
    ],
)
def test_a_bad_grid_is_named(grid, message):
    with pytest.raises(fm.ModelError, match=message):
        clinic().sweep(grid, 2, until=100)


CREW, PARTS = fm.Pool("crew", 1), fm.Stock("parts", 1)
USES = {
    "AnyOf": {"needs": {fm.AnyOf(fm.Pool("others", 1), CREW): 1}},
    "Same": {"needs": {fm.Same(CREW): 1}},
    "a By of dicts": {"needs": fm.By("kind", {"usual": {CREW: 1}, "rare": {CREW: 1}})},
    "a repair": {"failures": fm.Failures(20, 5, needs={CREW: 1})},
    "a setup": {"setup": fm.Setup("kind", 1, needs={CREW: 1})},
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_pool_is_replaced_wherever_it_is_needed(use):
    sweep = clinic().replace("nurse", **use).sweep({"crew.size": [1, 3]}, 1, until=100, seed=1)
    assert sweep.table("crew", "on_duty")["mean"].tolist() == pytest.approx([100, 300])


def test_a_stock_is_replaced_where_it_is_made():
    model = desk(fm.At([0]), 5).replace("desk", makes={PARTS: 2})
    sweep = model.sweep({"parts.initial": [0, 4]}, 1, until=10)
    assert sweep.table("parts", "mean_level")["mean"].tolist() == [1, 5]


def test_a_tuple_of_keys_takes_one_value_together():
    key = ("desk.servers", "line.capacity")
    sweep = desk(fm.At([0]), 1).sweep({key: [2, 3]}, 1)
    assert [(m["desk"].servers, m["line"].capacity) for m in sweep.models.values()] == [
        (2, 2),
        (3, 3),
    ]
    assert sweep.table("desk", "left").index.name == "desk.servers & line.capacity"
    best = desk(fm.At([0] * 3), 1).optimize({key: [1, 2, 3]}, where=lambda c: c[key] < 3, budget=40)
    assert best.choice == {key: 2}


BY_KIND = fm.By("kind", {"usual": fm.Exponential(4), "rare": 9})


@pytest.mark.parametrize(
    ("given", "grid", "expected"),
    [
        ({"time": fm.Exponential(4)}, {"time.mean": 6}, fm.Exponential(6)),
        ({"time": fm.Uniform(1, 2)}, {"time.low": 5, "time.high": 6}, fm.Uniform(5, 6)),
        (
            {"time": BY_KIND},
            {"time.usual.mean": 1, "time.cases.rare": 2},
            fm.By("kind", {"usual": fm.Exponential(1), "rare": 2}),
        ),
        ({"servers": fm.Shifts({0: 1, 60: 2})}, {"servers.levels.60": 4}, fm.Shifts({0: 1, 60: 4})),
        ({"batch": (1, 2)}, {"batch.1": 5}, (1, 5)),
    ],
)
def test_a_key_reaches_into_an_argument(given, grid, expected):
    model = clinic().replace("nurse", **given)
    sweep = model.sweep({f"nurse.{key}": [value] for key, value in grid.items()}, 1, until=20)
    [changed] = sweep.models.values()
    assert getattr(changed["nurse"], *given) == expected
    assert getattr(model["nurse"], *given) == next(iter(given.values()))


def test_a_pool_and_the_need_for_it_change_together():
    model = desk(fm.At([0]), 10).replace("desk", needs={CREW: 1})
    sweep = model.sweep({"crew.size": [4], "desk.needs.crew": [1]}, 1, until=10)
    assert sweep.table("crew", "utilization")["mean"].tolist() == [1 / 4]


def test_a_name_may_have_dots():
    model = fm.Model(fm.Arrivals("in", fm.At([0])) >> fm.Process("St. Ann", 1) >> fm.Exit("out"))
    assert model.sweep({"St. Ann.time": [7]}, 1)[7].end.mean == 7


@pytest.mark.parametrize(
    ("grid", "words"),
    [
        ({"lathes.servers": [4], "ferries.size": [2]}, "4 lathes and 2 ferries"),
        ({"lathes.servers": [1], "ferries.size": [1]}, "1 lathe and 1 ferry"),
        (
            {"press.servers": [2], "line.capacity": [1], "press.time.mean": [2.5]},
            "2 servers at press, 1 place at line and press time mean of 2.5 min",
        ),
        ({("lathes.servers", "press.servers"): [2]}, "2 servers at each of lathes and press"),
        ({("lathes.wrap_up", "press.wrap_up"): [3]}, "wrap up of 3 min"),
        ({"line.order": ["lifo"]}, "line order: lifo"),
        ({"line.capacity": [None]}, "unlimited places at line"),
    ],
)
def test_a_point_has_a_name_in_plain_words(grid, words):
    model = fm.Model(
        fm.Arrivals("in", fm.At([0]))
        >> fm.Queue("line")
        >> fm.Process("lathes", 1, needs={fm.Pool("ferries", 1): 1})
        >> fm.Process("press", fm.Exponential(1))
        >> fm.Exit("out"),
        time_unit="min",
    )
    assert list(model.sweep(grid, 1).labels.values()) == [words]


def test_a_timetable_is_labelled_by_its_number_and_not_by_its_rows():
    lists = [fm.At([0], attributes={"who": [name]}) for name in ("Ann", "Bo")]
    sweep = desk(fm.At([0]), 1).sweep({"door.pattern": lists}, 1)
    assert list(sweep) == ["door.pattern=option 1", "door.pattern=option 2"]
