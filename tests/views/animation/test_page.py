"""The page in a browser. The `tab` fixture fails any test that sees an error or a request."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import flowmodel as fm
from flowmodel.views.animation.layout.geometry import along
from flowmodel.views.animation.scene import draw_scene
from tests.oracle.reference import read_trace
from tests.views.animation import models
from tests.views.animation.viewer import LAPTOP, PHONE, Viewer

ORIGINALS = ["single_path", "two_entries", "two_queues"]


def small():
    """Entities come at 1 and 2. The desk serves them from 1 to 5 and from 5 to 9."""
    line = fm.Arrivals("in", fm.At([1, 2])) >> fm.Queue("line") >> fm.Process("desk", 4)
    return fm.Model(line >> fm.Exit("out"), time_unit="min").run(10, seed=1)


def result_of(name):
    if name in ORIGINALS:
        return models.original(name)
    return models.MODELS[name]().run(200, seed=2, trace=True)


def test_step_tells_one_event_at_a_time_and_back_undoes_it(watch):
    page, states = watch(small()), []
    for _ in range(5):
        states.append((page.time, page.panels, page.marks, page.log))
        page.press("Step")
    assert page.log == [
        "Entity 1 arrives at in.",
        "Entity 1 joins line.",
        "Entity 1 is ready to leave line.",
        "Entity 1 leaves line for desk.",
        "Entity 1 starts service at desk.",
    ]
    assert [list(marks["line"]["entities"]) != [] for _, _, marks, _ in states] == [0, 0, 1, 1, 0]
    assert page.text("clock") == "1.00 min"
    for state in reversed(states):
        page.press("Back")
        assert (page.time, page.panels, page.marks, page.log) == state


def test_there_is_a_step_for_each_row_of_the_reference_trace(watch):
    page, rows = watch(models.original("two_queues")), read_trace("original/two_queues")
    assert page.text("progress") == f"0 of {len(rows):,}"
    for time, component, _, entity, _ in rows[:30]:
        page.tab.keyboard.press("ArrowRight")
        assert page.time == pytest.approx(time)
        assert page.text("latest").startswith(f"Entity {entity} ")
        assert component in page.text("latest")


def stop_the_clock(tab):
    tab.clock.install(time=0)
    tab.clock.pause_at(60)


def test_run_pause_speed_and_reset(watch, tab):
    stop_the_clock(tab)
    page = watch(small())
    opening = page.panels
    tab.locator("#speed").select_option("1 min per second")
    page.press("Run")
    tab.clock.run_for(3000)
    page.press("Pause")
    tab.clock.run_for(3000)
    assert page.time == pytest.approx(3, abs=0.05)
    assert page.panels["line"]["Count"] == "1"
    tab.locator("#speed").select_option("2 min per second")
    page.press("Run")
    tab.clock.run_for(1000)
    assert page.time == pytest.approx(5, abs=0.1)
    tab.clock.run_for(4000)
    assert page.time == 10
    assert tab.locator("#pause").is_disabled()
    page.press("Reset")
    assert (page.time, page.panels, page.log) == (0, opening, [])


def test_the_keys_work_every_control(watch, tab):
    stop_the_clock(tab)
    page, press = watch(small()), tab.keyboard.press
    tab.locator("#speed").select_option("0.5 min per second")
    # A button that keeps the focus after a click must not take the space bar.
    page.press("Step")
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        press(key)
    assert len(page.log) == 2
    for key in ("+", "+", "-", "Space"):
        press(key)
    tab.clock.run_for(2000)
    press("Space")
    tab.clock.run_for(2000)
    assert page.time == pytest.approx(3, abs=0.05)
    for key, time in (("End", 10), ("r", 0), ("End", 10), ("Home", 0)):
        press(key)
        assert page.time == time


def test_dragging_the_slider_moves_the_clock(watch, tab):
    page, slider = watch(small()), tab.locator("#slider")
    slider.click()
    assert page.time == pytest.approx(5, abs=0.1)
    slider.click(position={"x": slider.bounding_box()["width"] - 1, "y": 10})
    assert (page.text("clock"), page.panels["out"]["Exited"]) == ("10.00 min", "2")


def test_zoom_enlarges_the_picture_and_not_the_page(watch, tab):
    page, picture = watch(small()), tab.locator("#viewport svg")
    width = picture.bounding_box()["width"]
    page.press("Zoom in")
    assert picture.bounding_box()["width"] > 1.3 * width
    assert tab.evaluate("document.documentElement.scrollWidth") == LAPTOP["width"]
    page.press("Zoom out")
    assert picture.bounding_box()["width"] == width


@pytest.mark.parametrize("start", [None, 120])
@pytest.mark.parametrize("name", ["two_queues", "loop", "clinic", "factory"])
def test_panels_agree_with_the_tables(watch, name, start):
    result = result_of(name)
    page, visits = watch(result, start=start), result.visits().fillna({"left": math.inf})
    entities = result.entities()
    for time in (120, 151.5, 199):
        page.seek(time)
        panels = page.panels
        for component, node in result.model.components.items():
            panel = panels[component]
            came = visits[(visits.component == component) & (visits.entered <= time)]
            went = came[(came.left <= time) & (came.outcome != "lost")]
            here, lost = (
                (came.left > time).sum(),
                ((came.left <= time) & (came.outcome == "lost")).sum(),
            )
            assert int(panel.get("Lost", 0)) == lost
            if isinstance(node, fm.Exit):
                gone = entities[(entities.component == component) & (entities.left <= time)]
                assert int(panel["Exited"]) == len(gone)
                if len(gone):
                    last = gone[gone.entity == named(panel["Last entity"])].iloc[0]
                    assert last.left == gone.left.max()
                    residence = float(panel["Its residence"].split()[0])
                    assert residence == pytest.approx(last.residence, rel=0.005)
            elif isinstance(node, fm.Arrivals | fm.Entry):
                assert int(panel.get("Created") or panel["Entered"]) == len(came)
                assert (int(panel["Waiting"]), named(panel["Last entity"])) == (
                    here,
                    came.entity.max(),
                )
            else:
                assert (int(panel["Count"]), panel["In / out"]) == (
                    here,
                    f"{len(came)} / {len(went)}",
                )
                for row, each, column in (("Last in", came, "entered"), ("Last out", went, "left")):
                    latest = each[each[column] == each[column].max()].entity.tolist()
                    assert named(panel[row]) in (latest or [None])


def named(passage):
    return int(passage.split()[0][1:]) if passage.startswith("#") else None


@pytest.mark.parametrize("start", [None, 190])
def test_arrivals_show_their_block(watch, start):
    page = watch(models.original("two_queues"), start=start)
    times = [row[0] for row in read_trace("original/two_queues") if row[2] == "generate"]
    for time, block, scheduled in (
        (200, (180, 210), 7),
        (210, (210, 240), 8),
        (400, (390, 420), 0),
    ):
        page.seek(time)
        panel = page.panels["arrivals"]
        assert (panel["Block"], panel["Scheduled"]) == ("{} to {}".format(*block), str(scheduled))
        assert int(panel["Remaining"]) == sum(time < t < block[1] for t in times)
    page.seek(450)
    assert page.panels["arrivals"]["Block"] == "none left"


def test_entities_on_a_stepped_path_are_where_the_reference_trace_has_them(watch):
    result, rows = models.original("single_path"), read_trace("original/single_path")
    page, (start, end) = watch(result), draw_scene(result.model.network).spots[2].track
    for time in (100, 161.7, 222.2):
        latest = {row[3]: row for row in rows if row[0] <= time}
        on_path = {entity: row[4] or 0 for entity, row in latest.items() if row[1] == "path"}
        length = math.hypot(320 - 180, 196 - 73)
        page.seek(time)
        assert on_path
        expected = {entity: start + (end - start) * at / length for entity, at in on_path.items()}
        assert page.places("path") == pytest.approx(expected, abs=0.02)


def test_entities_on_a_smooth_path_move_between_events(watch):
    path = fm.Path("path", start=(0, 0), end=(30, 40), speed=5, spacing=10)
    model = fm.Model(fm.Arrivals("in", fm.At([0, 1])) >> path >> fm.Exit("out"))
    page, (start, end) = watch(model.run()), draw_scene(model.network).spots[1].track
    for time, positions in ((1.5, {1: 7.5, 2: 0}), (4, {1: 20, 2: 10}), (11, {2: 45})):
        page.seek(time)
        expected = {entity: start + (end - start) * at / 50 for entity, at in positions.items()}
        assert page.places("path") == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("case", ["clinic", "factory", *range(1, 7), 147, 207, 257])
def test_the_page_shows_what_the_film_does(watch, case):
    result = models.random_result(case) if isinstance(case, int) else result_of(case)
    start = result.end // 6
    page, times = watch(result, start=start), np.arange(start, result.end, result.end // 12 + 0.25)
    spots = draw_scene(result.model.network).spots
    for time, frame in zip(times, models.views(result, times, start=start), strict=True):
        page.seek(time)
        marks = page.marks
        for (name, view), spot in zip(frame.items(), spots, strict=True):
            drawn = {entity: complex(x, y) for entity, x, y in marks[name]["entities"]}
            if spot.caption:
                assert view.caption in marks[name]["texts"]
            if spot.track:
                node = result.model[name]
                length = getattr(node, "distance", node.length)
                riders = {c.entity: along(spot.track, c.position / length) for c in view.cells}
                assert bool(drawn) == bool(riders)
                assert drawn == pytest.approx(
                    {entity: riders[entity] for entity in drawn}, abs=0.05
                )
            elif len(view.cells) <= len(spot.cells):
                assert marks[name]["states"] == [cell.state for cell in view.cells]
                assert list(drawn) == [cell.entity for cell in view.cells if cell.entity]


def test_server_states_differ_in_shape_or_line_and_not_just_colour(watch, tab):
    outline = """(entries) => entries.map((entry) => [entry.dataset.state, [...entry.children].map(
        (shape) => ["points", "stroke-width", "stroke-dasharray"].map((a) => shape.getAttribute(a)))
        .join()])"""
    shapes = {}
    for name in ("clinic", "factory"):
        watch(result_of(name))
        shapes.update(tab.locator("#legend [data-state]").evaluate_all(outline))
    states = {"serving", "blocked", "reserved", "idle", "down", "setup", "paused", "off duty"}
    assert shapes.keys() == states
    assert len(set(shapes.values())) == len(states)
    assert "NaN" not in "".join(shapes.values())


def test_a_long_queue_says_how_many_are_not_drawn(watch):
    line = fm.Arrivals("in", fm.At([1] * 31)) >> fm.Queue("line") >> fm.Process("desk", 9)
    page = watch(fm.Model(line >> fm.Exit("out")).run(5))
    page.seek(2)
    assert list(page.places("line")) == list(range(2, 13))
    assert page.marks["line"]["texts"] == ["+19", "30 in line"]


def test_clicking_an_entity_shows_its_journey_up_to_the_clock(watch, tab):
    page = watch(small())
    page.seek(3)
    tab.locator('.entity[data-entity="2"]').click()
    assert page.journey == [["in", "2.00", "0", "0"], ["line", "2.00", "1", "1"]]
    assert tab.locator('.entity[data-entity="2"] .halo').count() == 1
    page.seek(10)
    assert page.journey[1:] == [
        ["line", "2.00", "3", "3"],
        ["desk", "5.00", "4", "0"],
        ["out", "9.00", "", ""],
    ]
    assert "Left after7 min" in page.text("journey")
    tab.locator("#log").get_by_role("button", name="Entity 1").first.click()
    assert page.journey[-1][:2] == ["out", "5.00"]
    tab.keyboard.press("Escape")
    assert page.journey == []
    tab.locator("#follow").fill("7")
    assert "Entity 7 is not in this replay." in page.text("journey")


def test_clicking_a_component_marks_its_panel(watch, tab):
    watch(small())
    tab.locator(".box").nth(2).click(position={"x": 8, "y": 8})
    assert tab.locator(".panel.chosen h3").text_content() == "desk"


def test_the_charts_follow_the_clock(watch, tab):
    page, bars = watch(small()), tab.locator("#throughput .bars title")
    for time, left, mean in ((4, 0, ""), (6, 1, "mean 4 min"), (10, 2, "mean 5.5 min")):
        page.seek(time)
        assert sum(map(int, bars.all_text_contents())) == left
        assert page.text("throughput-figure") == f"{left} left · {left / time:.3g} per min"
        assert page.text("residence-figure") == mean
        dots = tab.locator("#residence .dots").evaluate_all(
            "(all) => all.map((p) => p.getAttribute('d'))"
        )
        assert "".join(dots).count("M") == left


def test_entities_are_coloured_by_an_attribute_that_their_journey_lists(watch, tab):
    source = fm.Arrivals(
        "in", fm.At([1, 1, 1], attributes={"kind": ["a", "b", "a"], "kg": [2.5, 7, 7]})
    )
    page = watch(fm.Model(source >> fm.Process("desk", 5, servers=3) >> fm.Exit("out")).run())
    page.seek(2)

    def alike():
        fills = tab.locator(".entity circle").evaluate_all(
            "(all) => all.map((c) => c.getAttribute('fill'))"
        )
        return [fills.index(fill) for fill in fills]

    assert alike() == [0, 1, 0]
    tab.locator("#color-by").select_option("kg")
    assert alike() == [0, 1, 1]
    tab.locator("#color-by").select_option("nothing")
    assert alike() == [0, 0, 0]
    tab.locator("#follow").fill("1")
    assert "kindakg2.5" in page.text("journey")


def told(page):
    page.tab.keyboard.press("End")
    return set(page.log)


def test_the_log_tells_of_impatience_shifts_and_staff(watch):
    crew = fm.Pool("crew", fm.Shifts({0: 0, 8: 1}))
    line = fm.Queue("line", balk=1, patience=3, renege_to=fm.Exit("away"))
    desk = fm.Process(
        "desk", 2, servers=fm.Shifts({0: 1, 9: 0, 12: 1}, in_progress="pause"), needs={crew: 1}
    )
    page = watch(
        fm.Model(fm.Arrivals("in", fm.At([1, 2, 3])) >> line >> desk >> fm.Exit("out")).run()
    )
    page.seek(6)
    assert (page.panels["desk"]["Activity"], page.panels["crew"]["On duty"]) == (
        "1 awaiting staff",
        "0",
    )
    assert told(page) >= {
        "Entity 1 waits for staff at desk.",
        "Entity 3 will not join line.",
        "Entity 3 is lost at line.",
        "Entity 2 gives up waiting in line.",
        "Entity 2 leaves line for away.",
        "crew now has 1 on duty.",
        "Entity 1 is being served at desk.",
        "desk now has 0 on duty.",
        "Entity 1 waits for a server at desk.",
        "Entity 1 exits at out after 12.",
    }


def test_the_log_tells_of_batches_breakdowns_setups_and_signs(watch):
    downtime = {
        "failures": fm.Failures(uptime=fm.InOrder([4, 99]), repair=1),
        "setup": fm.Setup("k", 1, first=True),
    }
    chain = fm.Arrivals("in", fm.At([1, 2]), attributes={"k": 1}) >> fm.Batch("rack", size=2)
    chain = chain >> fm.Process("oven", 2, **downtime) >> fm.Unbatch("open") >> models.Light("gate")
    page = watch(fm.Model(chain >> fm.Exit("out")).run())
    page.seek(4.5)
    assert (page.panels["oven"]["Count"], page.panels["oven"]["Activity"]) == ("2", "1 down")
    assert "red" in page.marks["gate"]["texts"]
    assert told(page) >= {
        "Batch 1 closes at rack with 2 members.",
        "Batch 1 waits for a setup at oven.",
        "A server of oven goes down.",
        "Batch 1 waits for a repair at oven.",
        "A server of oven is back in service.",
        "Batch 1 splits into 2 parts at open.",
        "gate shows “green”.",
    }


def test_a_model_with_a_start_time_shows_clock_times(watch):
    page = watch(result_of("clinic"))
    page.seek(90.5)
    assert page.text("clock") == "2026-03-02 09:30:30"
    assert page.panels["patients"]["Block"] == "09:00 to 10:00"
    assert "10:00" in page.text("throughput")


def test_the_clock_and_the_window_follow_a_change_to_summer_time(watch):
    # Britain's clocks went from 01:00 to 02:00 on this day.
    midnight = datetime(2025, 3, 30, tzinfo=ZoneInfo("Europe/London"))
    chain = fm.Arrivals("in", fm.Every(30)) >> fm.Exit("out")
    result = fm.Model(chain, time_unit="min", start_time=midnight).run(300)
    page = watch(result)
    for time, clock in ((59, "00:59"), (60, "02:00"), (150, "03:30")):
        page.seek(time)
        assert page.text("clock") == f"2025-03-30 {clock}:00"
    assert watch(result, start="2025-03-30 03:00").time == 120


def test_names_and_attributes_stay_text(watch, tab):
    page = watch(result_of("awkward_names"))
    page.seek(5)
    tab.locator("#follow").fill("2")
    assert page.panels.keys() >= set(models.NAMES)
    assert set(tab.locator("#viewport text").all_text_contents()) >= set(models.NAMES)
    assert "<img src=x>" in page.text("legend")
    assert f"Entity 5 arrives at {models.NAMES[0]}." in page.log
    assert tab.locator("b, i, img").count() == 0


@pytest.mark.parametrize("times", [[], [0]])
def test_a_run_that_takes_no_time_still_opens(watch, times):
    page = watch(fm.Model(fm.Arrivals("in", fm.At(times)) >> fm.Exit("out")).run())
    page.tab.keyboard.press("End")
    assert page.panels["out"]["Exited"] == str(len(times))


def test_a_deadlock_is_shown_and_named(watch):
    a, b = fm.Process("a", 1), fm.Process("b", 1, route=fm.Shares({"a": 1, "out": 0}))
    with pytest.raises(fm.DeadlockError) as caught:
        fm.Model(fm.Arrivals("in", fm.At([0, 0])) >> a >> b >> [a, fm.Exit("out")]).run(9)
    page = watch(caught.value.result)
    page.seek(8)
    assert "deadlock" in page.text("about")
    assert page.marks["a"]["states"] == page.marks["b"]["states"] == ["blocked"]


def test_two_pages_in_one_notebook_do_not_disturb_each_other(tab):
    tab.set_content(small().animate()._repr_html_() * 2)
    first, second = (Viewer(frame) for frame in tab.main_frame.child_frames)
    first.press("Step", 2)
    assert (len(first.log), len(second.log)) == (2, 0)


CLASHES = """() => {
    const found = [];
    const box = (element) => element.getBoundingClientRect();
    const picture = box(document.querySelector("#viewport"));
    const texts = [...document.querySelectorAll("#viewport svg > text, .marks > text")];
    texts.forEach((text, n) => {
        const a = box(text);
        const cut = a.left < picture.left || a.right > picture.right;
        if (cut || a.top < picture.top || a.bottom > picture.bottom) found.push(text.textContent);
        for (const other of texts.slice(0, n)) {
            const b = box(other);
            const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
            // A line's box is taller than its letters.
            const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) - a.height / 4;
            if (across > 0 && down > 0) found.push(`${text.textContent} on ${other.textContent}`);
        }
    });
    const parts = "html, .card, #controls, #viewport, #journey-body";
    for (const part of document.querySelectorAll(parts)) {
        if (part.scrollWidth > part.clientWidth) found.push(part.id || part.tagName);
    }
    return found;
}"""


@pytest.mark.parametrize("name", [*ORIGINALS, "loop", "thirty", "clinic", "awkward_names"])
def test_nothing_overlaps_or_is_cut_off_on_a_laptop_or_a_phone(watch, tab, name):
    page = watch(result_of(name))
    for screen in (LAPTOP, PHONE):
        tab.set_viewport_size(screen)
        tab.reload()
        Viewer(tab).seek(160)
        tab.locator("#follow").fill("3")
        assert page.journey
        assert tab.evaluate(CLASHES) == []
