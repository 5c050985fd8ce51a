"""What the page paints, and whom it fits."""

import json
from dataclasses import asdict

import numpy as np
import pytest

import flowmodel as fm
from flowmodel.views.animation.drawing.palette import DARK, LIGHT
from flowmodel.views.animation.scenery import scene as scenes
from flowmodel.views.animation.scenery.glide import Glider
from tests.views.animation import models
from tests.views.animation.chromium import required
from tests.views.animation.models import gate, line_of
from tests.views.animation.viewer import LAPTOP, PHONE, Viewer


def sprites(imprints):
    return [imprint[0] for imprint in imprints]


def test_a_batch_on_one_of_two_servers_is_one_batch_and_eight_members(watch):
    page = watch(line_of(fm.Batch("rack", size=8), fm.Process("oven", 9, servers=2), at=[1] * 8))
    page.seek(5)
    assert {"1 of 2 busy", "8 in 1 batch"} <= set(page.words)
    assert [text for *_, text in page.imprints(1)] == ["", "×8"]
    oven = page.panels["oven"]
    assert (oven["Count"], oven["Servers"]) == ("8 in 1 batch", "1 serving, 1 idle")


def test_a_busy_machine_that_breaks_is_plainly_down(watch):
    failures = fm.Failures(uptime=fm.InOrder([4, 999]), repair=5)
    page = watch(line_of(fm.Process("lathe", 20, failures=failures), at=[1]))
    page.seek(2)
    seat = page.places[1]
    assert len(page.pixels("alarm", seat)) == 0
    page.seek(6)
    assert page.places[1] == seat
    assert len(page.pixels("alarm", seat)) > len(page.pixels("kind 0", seat)) > 100
    assert "1 down" in page.words


@pytest.mark.parametrize("items", [6, 61])
def test_items_in_a_jam_stand_to_scale_and_are_waiting(watch, items):
    belt = fm.Conveyor("belt", length=items, speed=10, spacing=1)
    page = watch(line_of(belt, gate(50), at=[0] * items))
    page.seek(40)
    start, end = (complex(*point) for point in page.spot("belt")["track"])
    places = [page.places[entity] for entity in range(1, items + 1)]
    assert places == pytest.approx(np.linspace(end, start, items + 1)[:-1], abs=0.02)
    assert 2 * 9 * page.figures[1]["scale"] < abs(places[1] - places[0])
    assert page.panels["belt"]["Activity"] == f"{items} waiting for gate"
    assert sprites(page.marks["tiles"]).count("waiting") == items


@pytest.mark.parametrize(
    ("parts", "count", "followed"),
    [
        ([fm.Queue("line")], 200, 150),
        ([fm.Queue("line")], 2500, 2222),
        ([fm.Batch("rack", size=8)], 8, 5),
    ],
)
def test_a_followed_entity_stays_ringed_in_a_long_queue_or_a_batch(watch, parts, count, followed):
    page = watch(line_of(*parts, gate(50), at=[1] * count, until=9))
    page.seek(5)
    assert len(page.pixels("ring")) == 0
    page.follow(followed)
    (ringed,) = (key for key, figure in page.figures.items() if figure.get("isRinged"))
    assert ringed == (followed if count > 8 else 1)
    assert len(page.pixels("ring", page.places[ringed])) > 20


def test_a_wait_for_staff_has_one_name_in_picture_panel_log_and_journey(watch):
    nurses = fm.Pool("nurses", fm.Shifts({0: 0, 9: 1}))
    page = watch(line_of(fm.Process("exam", 2, servers=1, needs={nurses: 1}), at=[1]))
    page.seek(5)
    page.follow(1)
    assert "1 waiting for nurses" in page.words
    assert page.panels["exam"]["Activity"] == "1 waiting for nurses"
    assert page.log[-1] == "Entity 1 is waiting for nurses at exam."
    assert page.text("present") == "Waiting for nurses at exam"
    assert "at exam, for nurses" in page.text("headline")
    page.seek(10)
    assert "Holdsnurses no. 1" in page.text("journey")
    assert abs(page.places["3 0"] - page.places[1]) < 20


def test_work_past_the_end_of_a_shift_is_overtime(watch):
    page = watch(line_of(fm.Process("desk", 9, servers=fm.Shifts({0: 1, 5: 0})), at=[1]))
    for time, servers in ((4, "1 serving"), (7, "1 serving on overtime"), (11, "1 off duty")):
        page.seek(time)
        assert page.panels["desk"]["Servers"] == servers
        assert ("1 on overtime" in page.words) == (time == 7)
        assert sprites(page.marks["badges"]) == ["overtime"] * (time == 7)
    assert "Server 1 of desk begins overtime." in page.log


def test_an_interrupted_job_steps_aside_and_says_who_by(watch):
    desk = fm.Process("desk", fm.InOrder([10, 3]), preempt="resume", priority=lambda e: e["rank"])
    page = watch(line_of(fm.Queue("line"), desk, at=[0, 4], rank=[1, 0]))
    page.seek(3)
    seat = page.places[1]
    page.seek(5)
    assert page.places[2] == seat != page.places[1]
    assert "interrupted" in sprites(page.imprints(1))
    assert "Entity 1 is interrupted at desk by entity 2." in page.log
    page.seek(8)
    assert (page.places[1], sprites(page.imprints(1))) == (seat, ["disc"])


def test_following_a_parent_rings_its_pieces_until_they_are_joined(watch):
    branches = [fm.Process("quick", 1), fm.Process("slow", 5)]
    parts = fm.Split("split"), branches, fm.Join("join"), fm.Process("pack", 5)
    page = watch(line_of(*parts, at=[0], kind=["rush"]), attributes="kind")
    page.follow(1)
    page.seek(3)
    assert {key: f["isRinged"] for key, f in page.figures.items()} == {2: True, 3: True}
    assert page.imprints(2) == page.imprints(3) == [("piece", "kind 0", "1")]
    assert page.panels["join"]["Activity"] == "1 waiting for slow"
    page.tab.locator("#journey").get_by_role("button", name="3").click()
    assert "A piece of1kindrush" in page.text("journey")
    page.seek(7)
    assert list(page.figures) == [1]


def test_a_kit_is_marked_and_its_stock_is_a_pile_that_shrinks(watch):
    bolts = fm.Stock("bolts", 7)
    frames = fm.Arrivals("f", fm.At([1])) >> fm.Queue("frames")
    wheels = fm.Arrivals("w", fm.At([2, 4])) >> fm.Queue("wheels")
    build = fm.Assemble("build", 5, {"frames": 1, "wheels": 2}, needs={bolts: 3})
    page = watch(fm.Model([frames, wheels] >> build >> fm.Exit("out")).run())
    for time, level, present in ((3, 7, [1, 2]), (5, 4, [1])):
        page.seek(time)
        assert (sprites(page.marks["tiles"]).count("box"), list(page.figures)) == (level, present)
        assert f"{level} in stock" in page.words
    assert page.imprints(1)[-1][-1] == "+2"


def test_unlimited_shifts_get_a_seat_for_each_member_at_work(watch):
    open_ended = fm.Shifts({0: 1, 2: None})
    desk = fm.Process("desk", 9, servers=open_ended, needs={fm.Pool("crew", open_ended): 1})
    page = watch(line_of(fm.Queue("line"), desk, at=[1, 1, 1], until=8))
    page.seek(5)
    assert len(set(page.places.values())) == len(page.places) >= 6


def test_a_load_shares_one_server(watch):
    oven = fm.Process("oven", 10, servers=2, batch=(3, 3))
    page = watch(line_of(fm.Queue("rack"), oven, at=[1, 1, 1, 2, 2, 2]))
    page.seek(5)
    assert [page.imprints(key)[-1][-1] for key in page.figures] == ["×3", "×3"]
    assert {"2 of 2 busy", "6 in 2 batches"} <= set(page.words)


def test_a_queue_of_100_looks_far_longer_than_one_of_13(watch):
    page, areas = watch(line_of(fm.Queue("line"), gate(50), at=[1] * 13 + [5] * 87)), []
    for time, length in ((3, 13), (7, 100)):
        page.seek(time)
        assert len(set(page.places.values())) == length
        areas.append(len(page.pixels("waiting")))
    assert areas[1] > 6 * areas[0]


@pytest.mark.parametrize("motion", ["no-preference", "reduce"])
def test_an_entity_glides_while_the_counts_stay_exact(watch, tab, motion):
    tab.emulate_media(reduced_motion=motion)
    page = watch(line_of(fm.Process("a", 2), fm.Process("b", 7), at=[0], until=10))
    page.stop_the_clock()
    tab.locator("#speed").select_option("1 min per second")
    page.seek(1.98)
    start, end = page.places[1], complex(*page.spot("b")["seats"]["points"][0])
    page.press("Play")
    page.wait(0.2)
    assert (start.real + 20 < page.places[1].real < end.real - 20) == (motion != "reduce")
    assert [word for word in page.words if "busy" in word] == ["0 of 1 busy", "1 of 1 busy"]
    page.press("Pause")
    assert page.places[1] == end


def plain(item):
    """Marks of either language, as a flat list of their numbers and names."""
    if isinstance(item, dict):
        names = "at", "points", "scale", "imprints", "color", "text"
        return plain([item[name] for name in names if name in item])
    if isinstance(item, list | tuple):
        return [leaf for part in item for leaf in plain(part)]
    return [item.real, item.imag] if isinstance(item, complex) else [item]


@pytest.mark.parametrize(
    "case", ["clinic", "factory", "emergency", "workshop", "fleet", "ward", 2, 147]
)
def test_the_page_plays_what_the_film_does(watch, tab, case):
    is_random = isinstance(case, int)
    result = (
        models.random_result(case)
        if is_random
        else (models.MODELS | models.FLOORS)[case]().run(90, seed=2)
    )
    start = result.end // 6
    page, show = watch(result, start=start), models.show_of(result, start)
    times = np.arange(start, result.end, 0.93).tolist()
    scene, filmed = models.painted(show, times, scenes.LAPTOP)
    tab.evaluate("page.replay.scenes[1] = page.replay.scenes[0]; page.fit()")
    # As text, which crosses from the browser many times quicker.
    play = """(times) => JSON.stringify(
        times.map((t, n) => (page.player.seek(t, n && 0.1), page.picture.marks)))"""
    hops, glider = (
        [e for e in show.replays[""].script.events if e.action == "forward"],
        Glider(scene),
    )
    played = json.loads(page.tab.evaluate(play, times))
    for before, time, marks, painted in zip([start, *times], times, filmed, played, strict=False):
        marks.figures = glider.shown(
            marks.figures, [e for e in hops if before < e.time <= time], 0.1
        )
        for layer, items in asdict(marks).items():
            assert plain(painted[layer]) == pytest.approx(plain(items), abs=0.3), (time, layer)


def test_dark_mode_follows_the_system_even_while_open(watch, tab):
    page = watch(line_of(fm.Process("desk", 9), at=[0]))
    assert len(page.pixels(LIGHT["blue fill"])) > 5000
    tab.emulate_media(color_scheme="dark")
    tab.wait_for_function("(ink) => page.picture.brush.colors.ink === ink", arg=DARK["ink"])
    assert len(page.pixels(DARK["blue fill"])) > 5000 > len(page.pixels("paper"))
    assert len(page.pixels(DARK["paper"])) > 100_000


@pytest.mark.parametrize(
    ("theme", "screen"), [("light", LAPTOP), ("dark", LAPTOP), ("dark", PHONE)]
)
def test_axe_finds_nothing_serious(watch, tab, theme, screen):
    axe = required("axe_playwright_python.sync_playwright").Axe()
    tab.emulate_media(color_scheme=theme)
    tab.set_viewport_size(screen)
    page = watch(models.clinic().run(200, seed=2))
    tab.locator("#headline button").click()
    page.follow(max(key for key in page.figures if isinstance(key, int)))
    found = axe.run(tab).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [(v["id"], [node["target"] for node in v["nodes"]]) for v in serious] == []


TOO_WIDE = """() => [...document.querySelectorAll("html, .card, #journey-body")]
    .filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.id || part.tagName)"""


@pytest.mark.parametrize("name", ["thirty", "clinic", "awkward_names"])
def test_the_picture_and_its_controls_share_the_first_screen(watch, tab, name):
    watch(models.MODELS[name]().run(100, seed=2))
    for screen in (LAPTOP, PHONE, {"width": 740, "height": 360}):
        tab.set_viewport_size(screen)
        tab.reload()
        Viewer(tab).seek(8)
        tab.evaluate("scrollTo(0, 0)")
        boxes = [tab.locator(part).bounding_box() for part in (".viewport", "#toggle", "#clock")]
        assert all(0 <= box["y"] <= screen["height"] - box["height"] for box in boxes)
        assert boxes[0]["height"] > 0.35 * screen["height"]
        assert tab.evaluate(TOO_WIDE) == []
