"""A model on a floor: where its boxes stand, and where its travellers are, worked out on paper."""

from itertools import combinations

import numpy as np
import pytest
from PIL import Image

import flowmodel as fm
from flowmodel.views.animation.drawing.geometry import dotted
from flowmodel.views.animation.layout.on_floor import floor_lines
from flowmodel.views.animation.scenery.marks import whereabouts
from flowmodel.views.animation.scenery.scene import LAPTOP, PHONE, draw_scene
from tests.views.animation import viewer
from tests.views.animation.models import FLOORS, mostly_slow, painted, replay_of, show_of, views

RED, GREEN = "#FF0000", "#00FF00"


def haul(floor=None, at=(0, 0), **pool):
    forklift = fm.Pool("forklift", 1, **{"speed": 10, "home": "A", "icon": "forklift"} | pool)
    return fm.Model(
        fm.Arrivals("pallets", fm.At(list(at)))
        >> fm.Queue("bay", at="A")
        >> fm.Move("haul", needs={forklift: 1}, load=1, unload=1)
        >> fm.Exit("store", at="B"),
        floor=floor or fm.Floor({"A": (0, 0), "B": (50, 0)}),
    )


def figures(model, times, **window):
    """For each time, each figure's point on the floor, with y upward, and the figure."""
    scene, marks = painted(show_of(model.run(), **window), times)
    return [{f.key: (f.at.conjugate() / scene.floor_scale, f) for f in m.figures} for m in marks]


@pytest.mark.parametrize("start", [None, 2.5])
def test_a_forklift_drives_out_loaded_and_back_empty(start):
    # It loads until 1, is at B from 6 to 7, is back at 12, and sets out again at 13.
    out, back, again = figures(haul(), [3, 8, 17], start=start)
    forklift = (4, 0)
    assert [moment[forklift][0] for moment in (out, back, again)] == pytest.approx([20, 40, 40])
    assert [m[forklift][1].faces_left for m in (out, back)] == [False, True]
    for moment, pallet in ((out, 1), (again, 2)):
        assert 0 < (moment[pallet][1].at - moment[forklift][1].at).real < 25
    assert abs(back[2][0]) < 25 < back[forklift][0].real


def test_a_trip_follows_the_ways_and_speeds_up_and_slows_down():
    nodes = {"A": (0, 0), "corner": (10, 0), "B": (10, 10)}
    floor = fm.Floor(nodes, [fm.Way("A", "corner"), fm.Way("corner", "B")])
    # From time 1 it takes 4 to reach a speed of 2, in 4 of the 20, and as long to stop.
    moments = figures(haul(floor, at=[0], speed=2, acceleration=0.5), [3, 5, 8, 11, 13])
    assert [m[4, 0][0] for m in moments] == pytest.approx([1, 4, 10, 10 + 6j, 10 + 9j], abs=0.03)


def test_a_walker_waits_at_the_end_of_a_full_lane():
    floor = fm.Floor({"A": (0, 0), "B": (10, 0)}, [fm.Way("A", "B", capacity=1, name="lane")])
    walks = [
        fm.Arrivals(f"from {a}", fm.At([time]), at=a)
        >> fm.Move(f"to {b}", speed=1)
        >> fm.Exit(f"at {b}", at=b)
        for a, b, time in (("A", "B", 0), ("B", "A", 3))
    ]
    model = fm.Model(*walks, floor=floor)
    held, walking = figures(model, [6, 14])
    assert [held[1][0], held[2][0], walking[2][0]] == pytest.approx([6, 10, 6])
    assert replay_of(model.run()).troubles[0].causes == [("lane", 1)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "pool"), [("fleet", "vehicles"), ("ward", "nurses")])
def test_members_are_drawn_to_go_as_far_as_the_figures_say(name, pool):
    result, times = FLOORS[name]().run(60, seed=1), np.linspace(0, 60, 6001)
    members = [frame[pool].members for frame in views(result, times)]
    for n, distance in enumerate(result.members(pool).distance):
        way = [whereabouts(each[n].way, t)[0] for each, t in zip(members, times, strict=True)]
        assert np.abs(np.diff(way)).sum() == pytest.approx(distance, rel=0.02)


@pytest.mark.parametrize("screen", [LAPTOP, PHONE])
@pytest.mark.parametrize("name", mostly_slow(FLOORS, "floor 0"))
def test_boxes_keep_off_the_ways_and_each_other(name, screen):
    model = FLOORS[name]()
    scene = draw_scene(model.network, room=screen)
    rects = [spot.rect for spot in scene.spots]
    ways = np.concatenate(
        [dotted(np.multiply(w, scene.floor_scale)) for w in floor_lines(model.network)]
    )
    assert not any(a.meets(b) for a, b in combinations(rects, 2))
    assert not any(rect.holds(ways).any() for rect in rects)


@pytest.mark.parametrize("name", ["fleet", "ward"])
def test_a_floor_opens_slowly_enough_to_follow_and_fits_a_phone(watch, tab, name):
    tab.set_viewport_size(viewer.PHONE)
    watch(FLOORS[name]().run(480, seed=1))
    # Trips take about a minute or less, and a window of 480 would otherwise open at 10 a second.
    assert tab.evaluate("page.player.speed") <= 1
    assert tab.evaluate("page.picture.scale") >= 0.75


@pytest.fixture
def over_a_plan(tmp_path):
    """The plan's top left quarter is red and the rest green. The floor runs along its middle."""
    plan = Image.new("RGB", (200, 100), GREEN)
    plan.paste(RED, (0, 0, 100, 50))
    plan.save(tmp_path / "plan.png")
    nodes = {"A": (0, 0), "B": (50, 0)}
    return haul(fm.Floor(nodes, picture=tmp_path / "plan.png", extent=(0, 50, -12.5, 12.5)))


def test_the_page_draws_the_plan_where_its_extent_says(watch, over_a_plan):
    page = watch(over_a_plan.run())
    scale = page.tab.evaluate("page.picture.scene.floorScale")
    for x, y, color in ((22, 10, RED), (28, 10, GREEN), (22, -10, GREEN)):
        assert len(page.pixels(color, complex(x, -y) * scale, 8)) > 50


@pytest.mark.slow
def test_the_diagram_and_the_film_draw_the_plan_the_right_way_up(over_a_plan, tmp_path):
    figure = over_a_plan.plot().figure
    figure.canvas.draw()
    with Image.open(over_a_plan.run().animate(tmp_path / "run.gif", end=2).path) as film:
        pictures = np.asarray(film.convert("RGB")), np.asarray(figure.canvas.buffer_rgba())[..., :3]
    for pixels in pictures:
        red, green = (np.argwhere((pixels == c).all(axis=2)) for c in ((255, 0, 0), (0, 255, 0)))
        assert len(red) > 5000
        assert (red.mean(axis=0) < green.mean(axis=0)).all()
