"""The figures, tables and plots of a floor, and the ways to vary one."""

import pickle

import pytest
from PIL import Image

import flowmodel as fm
from tests.floor.paper import job, leaving, line, walker


def shuttle(floor=None):
    """Two forklifts at a take three pallets 50 to c."""
    pool = fm.Pool("forklifts", 2, speed=10, home="a")
    haul = walker("a", "c", [0, 0, 0], needs={pool: 1})
    return fm.Model(haul, floor=floor or line(20, 30, capacity=[1, None]))


def test_each_member_has_its_shares_and_distance():
    members = shuttle().run(20).members("forklifts")
    assert list(members["distance"]) == [150, 50]
    assert list(members["utilization"]) == [0.5, 0.25]
    assert list(members["reserved"]) == [0.25, 0]
    assert list(members["blocked"]) == [0, 0.1]


def test_traffic_counts_each_direction_loaded_and_empty():
    assert shuttle().run().traffic().to_numpy().tolist() == [
        ["a-b", "a", "b", 20, 3, 3, 0],
        ["a-b", "b", "a", 20, 1, 0, 1],
        ["b-c", "b", "c", 30, 3, 3, 0],
        ["b-c", "c", "b", 30, 1, 0, 1],
    ]


def test_figures_are_the_same_without_records():
    full, lean = (shuttle().run(13, warmup=1, record=record) for record in (True, False))
    assert full.summary().equals(lean.summary())
    assert full.traffic().equals(lean.traffic())
    assert full["forklifts"].distance == 120 + 50


def test_replace_and_sweep_reach_ways_pools_and_moves():
    model = shuttle()
    assert leaving(model) == [5, 7, 15]
    assert leaving(model.replace("a-b", capacity=None)) == [5, 5, 15]
    assert leaving(model.replace("b-c", capacity=1)) == [5, 8, 18]
    assert leaving(model.replace("forklifts", home="c", speed=5)) == [24, 28, 24 + 10 + 10]
    assert leaving(model.replace("a to c", unload=1)) == [6, 8, 17]
    sweep = model.sweep({"b-c.length": [30, 80], "a-b.capacity": [None, 1]}, 2, seed=1, jobs=1)
    distances = [runs.interval("forklifts", "distance").mean for runs in sweep.scenarios.values()]
    assert distances == [200, 200, 400, 400]


def test_a_way_with_no_capacity_says_why_it_has_no_figures():
    with pytest.raises(fm.ModelError, match=r'Way "b-c".*traffic\(\)'):
        shuttle().run()["b-c"]


def test_a_model_on_a_floor_can_be_pickled():
    assert leaving(pickle.loads(pickle.dumps(shuttle()))) == [5, 7, 15]


def test_a_users_own_measure_may_still_be_called_distance():
    runs = shuttle().replicate(2, seed=1, jobs=1, measures={"distance": lambda result: 7})
    assert runs.interval("distance").mean == 7


def test_plot_draws_busier_ways_wider_and_says_how_full_a_narrow_one_was():
    floor = line(20, 30, 5, capacity=[1, None, None])
    ax = fm.Model(walker("a", "c", [0, 20]), walker("b", "c"), floor=floor).run(100).plot_traffic()
    unused, used = ax.collections[:2]
    assert [segment.tolist() for segment in unused.get_segments()] == [[[50, 0], [55, 0]]]
    assert list(used.get_array()) == [2, 3]
    assert used.get_linewidths()[0] < used.get_linewidths()[1]
    assert {"2\na-b: 40% full", "3", *"abcd"} == {text.get_text() for text in ax.texts}


def test_plot_lies_over_the_picture(tmp_path):
    Image.new("RGB", (40, 20), "red").save(tmp_path / "plan.png")
    floor = fm.Floor({"a": (0, 0), "c": (50, 0)}, picture=tmp_path / "plan.png")
    (image,) = shuttle(floor).run().plot_traffic().images
    assert tuple(image.get_extent()) == (0, 50, -12.5, 12.5)


def test_a_table_is_drawn_with_its_distances():
    floor = fm.Floor(distances={("a", "b"): 3, ("b", "c"): 4, ("a", "c"): 5})
    a, b, c = (complex(*point) for point in floor.points.values())
    assert [abs(a - b), abs(b - c), abs(a - c)] == pytest.approx([3, 4, 5])
    assert "not to scale" in shuttle(floor).run().plot_traffic().get_title()


def test_traffic_needs_a_floor():
    result = fm.Model(job(None, [0], 1, fm.Pool("crew", 1))).run()
    for ask in (result.traffic, result.plot_traffic):
        with pytest.raises(fm.ModelError, match="needs a floor"):
            ask()
