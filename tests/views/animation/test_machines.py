"""Shops, a start from today, calendars and real machines in a replay, worked out on paper."""

from itertools import combinations

import pytest

import flowmodel as fm
from flowmodel.views.animation.scenery.scene import PHONE, SLIDE, draw_scene
from tests.views.animation.models import gate, line_of, painted, positions, show_of, views


def said(result, name, *times, **window):
    """The lines in a box at each time."""
    frames = views(result, times, **window)
    return [[line.text for line in frame[name].wording.lines] for frame in frames]


def shop(stations, kinds=6):
    """Each kind goes through all the stations, in an order of its own."""
    steps = {
        kind: [(f"m{(kind + step * (2 * kind + 1)) % stations}", 1) for step in range(stations)]
        for kind in range(kinds)
    }
    kind = {"part": fm.Pick(dict.fromkeys(steps, 1 / kinds))}
    orders = fm.Arrivals("orders", fm.Every(2), attributes=kind)
    return fm.Model(orders >> fm.Shop(fm.Routing("part", steps)) >> fm.Exit("done"))


@pytest.mark.parametrize("room", [SLIDE, PHONE])
def test_a_shop_is_a_grid_of_stations_with_no_lines_between_them(room):
    model = shop(30)
    scene = draw_scene(model.network, room=room)
    at = {name: spot.rect for name, spot in zip(model.components, scene.spots, strict=True)}
    (stations,) = model.network.shops
    columns, rows = ({round(part(at[name].centre)) for name in stations} for part in (_x, _y))
    assert 30 <= len(columns) * len(rows) < 30 + len(columns)
    assert scene.bounds.size.real < 1.5 * room.real
    assert not any(a.meets(b) for a, b in combinations(at.values(), 2))
    for name in stations:
        apart = at[name].centre - at[f"{name} queue"].centre
        assert (apart.real > 0, apart.imag) == (True, pytest.approx(0))
    assert sum(shape.stroke == "link" for shape in scene.shapes) == 30 + 2


def _x(point):
    return point.real


def _y(point):
    return point.imag


@pytest.mark.slow
def test_a_shop_may_have_more_links_than_a_picture_could_show():
    model = shop(101, 40)
    assert len(model.network.links) > 2000
    assert len(draw_scene(model.network).spots) == 204


def from_today(until=40):
    chain = fm.Queue("list") >> fm.Process("theatre", 10) >> fm.Exit("home")
    initial = {"list": fm.Present([-30, -20]), "theatre": fm.Present([-6])}
    return fm.Model(chain, initial=initial, time_unit="day").run(until, trace=True)


@pytest.mark.parametrize("until", [2, 7, 40])
@pytest.mark.parametrize("start", [None, 1])
def test_those_present_are_there_as_it_opens_and_have_not_entered(start, until):
    result = from_today(until)
    replay = show_of(result, start).replays[""]
    opening = [replay.sign(place, replay.script.first) for place in range(3)]
    assert [replay.wordings[sign.wording].held for sign in opening] == ["2", "1", "0"]
    assert replay.wordings[opening[1].wording].servers == "1 serving"
    assert sorted(created for created, *_ in replay.entities.values()) == [-30, -20, -6]
    (frame,) = views(result, [until], start=start)
    for name, view in frame.items():
        assert (view.sign.entered, view.sign.left) == (result[name].entered, result[name].left)
    for name in ("wait", "residence"):
        expected = getattr(result.system, f"mean_{name}")
        assert replay.figures[name].values[-1] == pytest.approx(expected, abs=0.05)


def test_the_bar_of_one_who_was_present_has_its_wait_before_the_start(watch):
    result = from_today()
    page = watch(result)
    assert "2 in line" in page.words
    page.seek(40)
    page.follow(int(result.entities().set_index("created").entity[-30]))
    assert page.text("spent") == "waiting for theatre34 daynot waiting10 day"


def test_a_break_begins_after_the_job_in_hand_and_is_not_time_on_duty():
    roster = fm.Roster([fm.Shift(0, 480, breaks={240: 30})])
    result = line_of(fm.Process("desk", 25, servers=roster), at=[239], until=400)
    assert said(result, "desk", 250, 270, 300) == [
        ["1 of 1 busy"],
        ["1 on a break"],
        ["0 of 1 busy"],
    ]
    show = show_of(result)
    assert "break" in dict(show.legend)
    assert show.replays[""].utilizations[1].values[-1] == round(100 * 25 / 370)


def test_slots_are_told_of_and_those_left_behind_wait_for_one():
    stop = fm.Queue("stop", gate=fm.Slots({10: 2, 20: 2, 30: 2}))
    result = line_of(stop, at=[1, 2, 3, 25], until=40)
    assert said(result, "stop", 5, 15) == [[f"{n} in line", "waiting for a slot"] for n in (3, 1)]
    events = show_of(result).replays[""].script.events
    assert [(e.time, e.value) for e in events if e.action == "slots"] == [(10, 2), (20, 2), (30, 2)]


def test_an_operator_stands_by_the_part_only_to_load_and_unload():
    operator = fm.Pool("operator", 1)
    lathe = fm.Process("lathe", 10, load=2, unload=1, operator={operator: 1}, servers=2)
    result, times = line_of(lathe, at=[0, 0], until=20), [1, 3, 8, 12.5]
    assert said(result, "lathe", *times) == [
        ["1 loading, 1 reserved", "1 waiting for", "operator"],
        ["1 busy, 1 loading"],
        ["2 of 2 busy"],
        ["1 busy, 1 unloading"],
    ]
    _, marks = painted(show_of(result), times)
    assert [max(figure.companion for figure in each.figures) for each in marks] == [1, 2, 0, 1]


def test_a_machine_that_is_down_says_why():
    jam = fm.Failures(fm.InOrder([3, 999]), 2, name="jam")
    lathe = fm.Process("lathe", 10, failures=[jam], maintenance=fm.Maintenance(25, 5))
    result = line_of(lathe, at=[0], until=40)
    assert said(result, "lathe", 4, 27) == [["1 down", "jam"], ["1 down", "maintenance"]]
    events = show_of(result).replays[""].script.events
    assert [(e.time, e.cause) for e in events if e.action == "member" and e.cause] == [
        (3, "breaks down"),
        (5, "is back in service"),
        (25, "stops for maintenance"),
        (30, "is back in service"),
    ]


@pytest.mark.parametrize("start", [None, 4])
def test_riders_stand_while_their_belt_is_down(start):
    snap = fm.Failures(fm.InOrder([3, 999]), 4, name="snapped")
    belt = fm.Conveyor("belt", length=10, speed=1, spacing=1, failures=snap)
    result = line_of(belt, at=[0, 2], until=20)
    assert [positions(result, "belt", t, start=start) for t in (4, 6, 9)] == [
        [3, 1],
        [3, 1],
        [5, 3],
    ]
    assert said(result, "belt", 5, start=start) == [["2 on the belt", "snapped"]]


def test_items_are_drawn_as_long_as_they_are():
    belt = fm.Conveyor("belt", length=10, speed=1, spacing=fm.By("size", {"long": 4, "short": 1}))
    result = line_of(belt, gate(50), at=[0, 0, 0], size=["long", "short", "long"])
    scene, (marks,) = painted(show_of(result), [30])
    start, end = scene.spots[1].track
    spans = [
        [10 * ((point - start) / (end - start)).real for point in bar.points[:2]]
        for bar in marks.bars
        if bar.fill
    ]
    assert spans == [pytest.approx(span) for span in ([6, 10], [5, 6], [1, 5])]


def test_those_on_a_belt_at_the_start_go_on_from_where_they_are():
    chain = fm.Conveyor("belt", length=10, speed=1, spacing=2) >> gate(20) >> fm.Exit("out")
    result = fm.Model(chain, initial={"belt": fm.Present([-30, -3, 0])}).run(30)
    assert positions(result, "belt", 1) == [10, 4, 1]
    assert positions(result, "belt", 15) == [10, 8, 6]


@pytest.mark.parametrize(
    ("in_progress", "news"),
    [("pause", [(5, "goes off duty")]), ("finish", [(5, "begins overtime"), (8, "goes off duty")])],
)
def test_a_job_that_pauses_at_the_end_of_a_shift_is_no_overtime(in_progress, news):
    desk = fm.Process("desk", 8, servers=fm.Shifts({0: 1, 5: 0, 20: 1}, in_progress=in_progress))
    model = fm.Model(fm.Arrivals("door", fm.At([0])) >> desk >> fm.Exit("out"))
    events = show_of(model.run(10, trace=True)).replays[""].script.events
    assert [(e.time, e.cause) for e in events if e.action == "member" and e.cause] == news
