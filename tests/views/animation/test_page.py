"""The page in a browser. The `tab` fixture fails any test that sees an error or a request."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

import flowmodel as fm
from tests.oracle.reference import read_trace
from tests.views.animation import models
from tests.views.animation.viewer import LAPTOP, Viewer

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
    assert [panels["line"]["Count"] for _, panels, _, _ in states] == list("00110")
    assert page.clock == "1.00 min"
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


def test_run_pause_speed_and_reset(watch, tab):
    page = watch(small())
    page.stop_the_clock()
    opening = page.panels
    tab.locator("#speed").select_option("1 min per second")
    page.press("Play")
    page.wait(3)
    page.press("Pause")
    page.wait(3)
    assert page.time == pytest.approx(3, abs=0.05)
    assert page.panels["line"]["Count"] == "1"
    tab.locator("#speed").select_option("2 min per second")
    page.press("Play")
    page.wait(1)
    assert page.time == pytest.approx(5, abs=0.1)
    page.wait(4)
    assert page.time == 10
    assert page.text("toggle") == "Play"
    page.press("Reset")
    assert (page.time, page.panels, page.log) == (0, opening, [])


def test_the_keys_work_every_control(watch, tab):
    page, press = watch(small()), tab.keyboard.press
    page.stop_the_clock()
    tab.locator("#speed").select_option("0.5 min per second")
    # A button that keeps the focus after a click must not take the space bar.
    page.press("Step")
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        press(key)
    assert len(page.log) == 2
    for key in ("+", "+", "-", "Space"):
        press(key)
    page.wait(2)
    press("Space")
    page.wait(2)
    assert page.time == pytest.approx(3, abs=0.05)
    for key, time in (("End", 10), ("r", 0), ("End", 10), ("Home", 0)):
        press(key)
        assert page.time == time


def test_dragging_the_slider_moves_the_clock(watch, tab):
    page, slider = watch(small()), tab.locator("#slider")
    slider.click()
    assert page.time == pytest.approx(5, abs=0.1)
    slider.click(position={"x": slider.bounding_box()["width"] - 1, "y": 10})
    assert (page.clock, page.panels["out"]["Exited"]) == ("10.00 min", "2")


def test_space_plays_after_a_speed_is_chosen_with_the_mouse(watch, tab):
    page, speed = watch(small()), tab.locator("#speed")
    page.stop_the_clock()
    speed.click()
    tab.keyboard.press("Escape")
    speed.select_option("1 min per second")
    speed.focus()
    for time in (2, 2, 4):
        tab.keyboard.press("Space")
        page.wait(2)
        assert page.time == pytest.approx(time)


def test_tab_reaches_each_control_and_its_own_keys_work_it(watch, tab):
    page, press, reached = watch(small()), tab.keyboard.press, []
    page.stop_the_clock()
    speed = tab.locator("#speed").input_value()
    while "follow" not in reached[-1:] and len(reached) < 30:
        press("Tab")
        reached.append(tab.evaluate("document.activeElement.id"))
        if key := {"step": "Space", "speed": "ArrowDown"}.get(reached[-1]):
            press(key)
    assert {"zoom-in", "slider", "toggle", "back", "reset", "clock", "follow"} <= set(reached)
    assert (len(page.log), page.text("toggle")) == (1, "Play")
    assert tab.locator("#speed").input_value() != speed


def type_time(page, text):
    page.tab.locator("#clock").fill(text)
    page.tab.keyboard.press("Enter")
    return page.time


def test_a_typed_time_is_gone_to_and_a_bad_one_is_explained(watch, tab):
    page = watch(small())
    assert [type_time(page, text) for text in ("7", "2.5 min", "3,5", "99", "x")] == [
        7,
        2.5,
        3.5,
        3.5,
        3.5,
    ]
    message = tab.locator("#clock").evaluate("(box) => box.validationMessage")
    assert message == "Type a time from 0.00 min to 10.00 min."
    tab.keyboard.press("Escape")
    assert page.clock == "3.50 min"


def test_the_headline_the_chart_and_the_marks_lead_to_the_trouble(watch, tab):
    failures = fm.Failures(uptime=fm.InOrder([3, 99]), repair=1)
    desk = fm.Process("desk", 4, servers=fm.Shifts({0: 1, 16: 0}), failures=failures)
    page = watch(models.line_of(fm.Queue("line"), desk, at=[1, 2, 4], until=20))
    # Two wait from 4 until the first service, which the repair lengthens, ends at 6.
    assert page.text("headline").startswith(
        "The most waiting is at line, for desk. It is worst at 5 min, with 2 waiting."
    )
    tab.locator("#headline button").click()
    assert (page.time, tab.locator(".panel.chosen h3").text_content()) == (5, "line")
    for kind, time in (("breakdown", 3), ("shift", 16), ("worst", 5)):
        tab.locator(f"#moments [data-kind={kind}]").last.click()
        assert page.time == time
    for key, time in (("]", 16), ("[", 5), ("[", 3.5), ("[", 3)):
        tab.keyboard.press(key)
        assert page.time == time
    tab.locator("#chart").click()
    assert page.time == pytest.approx(10, abs=0.1)


def test_attributes_are_as_they_were_at_the_time(watch):
    paint = fm.Process("paint", 4, on_leave=lambda entity: entity.__setitem__("coat", "red"))
    page = watch(models.line_of(paint, fm.Process("dry", 4), at=[1], coat=["bare"]), by="coat")
    page.follow(1)
    for time, coat, color in ((3, "bare", "kind 0"), (7, "red", "kind 1")):
        page.seek(time)
        assert f"coat{coat}" in page.text("journey")
        assert page.imprints(1)[0][1] == color


def test_zoom_enlarges_the_picture_and_not_the_page(watch, tab):
    page = watch(small())

    def width():
        return page.on_screen(100)[0] - page.on_screen(0)[0]

    before = width()
    page.press("Zoom in")
    assert width() > 1.3 * before
    assert tab.evaluate("document.documentElement.scrollWidth") == LAPTOP["width"]
    page.press("Zoom out")
    assert width() == pytest.approx(before)


@pytest.mark.parametrize(
    ("name", "start"), [("two_queues", 120), ("clinic", None), ("factory", 120)]
)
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
                assert (int(panel["Count"].split()[0]), panel["In / out"]) == (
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
    page = watch(result)
    start, end = (complex(*point) for point in page.spot("path")["track"])
    for time in (100, 161.7, 222.2):
        latest = {row[3]: row for row in rows if row[0] <= time}
        on_path = {entity: row[4] or 0 for entity, row in latest.items() if row[1] == "path"}
        length = math.hypot(320 - 180, 196 - 73)
        page.seek(time)
        assert on_path
        expected = {entity: start + (end - start) * at / length for entity, at in on_path.items()}
        assert {e: page.places[e] for e in expected} == pytest.approx(expected, abs=0.02)


def test_entities_on_a_smooth_path_move_between_events(watch):
    path = fm.Path("path", start=(0, 0), end=(30, 40), speed=5, spacing=10)
    model = fm.Model(fm.Arrivals("in", fm.At([0, 1])) >> path >> fm.Exit("out"))
    page = watch(model.run())
    start, end = (complex(*point) for point in page.spot("path")["track"])
    for time, positions in ((1.5, {1: 7.5, 2: 0}), (4, {1: 20, 2: 10}), (11, {2: 45})):
        page.seek(time)
        expected = {entity: start + (end - start) * at / 50 for entity, at in positions.items()}
        assert page.places == pytest.approx(expected, abs=0.02)


def test_clicking_an_entity_shows_its_journey_up_to_the_clock(watch, tab):
    page = watch(small())
    page.seek(3)
    page.click(page.places[2])
    assert page.journey == [["in", "2.00", "0", "0"], ["line", "2.00", "1", "1"]]
    assert page.figures[2]["isRinged"]
    page.seek(10)
    assert page.journey[1:] == [
        ["line", "2.00", "3", "3"],
        ["desk", "5.00", "4", "0"],
        ["out", "9.00", "", ""],
    ]
    assert "Stayed7 min" in page.text("journey")
    tab.locator("#log").get_by_role("button", name="Entity 1").first.click()
    assert page.journey[-1][:2] == ["out", "5.00"]
    tab.keyboard.press("Escape")
    assert page.journey == []
    tab.locator("#follow").fill("7")
    assert "Entity 7 is not in this replay." in page.text("journey")


def test_clicking_a_component_marks_its_panel(watch, tab):
    page = watch(small())
    page.click(complex(*page.spot("desk")["rect"]["centre"]))
    assert tab.locator(".panel.chosen h3").text_content() == "desk"


def test_the_charts_follow_the_clock(watch, tab):
    page, bars = watch(small()), tab.locator("#throughput .bars title")
    # Those who are inside count, with their time so far, where that raises the mean.
    for time, left, mean in ((4, 0, 2.5), (6, 1, 4), (8, 1, 5), (10, 2, 5.5)):
        page.seek(time)
        assert sum(map(int, bars.all_text_contents())) == left
        assert page.text("throughput-figure") == f"{left} left · {left / time:.3g} per min"
        assert page.text("residence-figure") == f"mean {mean} min"
        dots = tab.locator("#residence .dots").evaluate_all(
            "(all) => all.map((p) => p.getAttribute('d'))"
        )
        assert "".join(dots).count("M") == left


def test_entities_are_coloured_by_an_attribute_that_their_journey_lists(watch, tab):
    desk = fm.Process("desk", 5, servers=3)
    page = watch(
        models.line_of(desk, at=[1, 1, 1], kind=["a", "b", "a"], kg=[2.5, 7, 7]),
        attributes=["kind", "kg"],
    )
    page.seek(2)

    def alike():
        colors = [page.imprints(entity)[0][1] for entity in (1, 2, 3)]
        return [colors.index(color) for color in colors]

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
        "1 waiting for crew",
        "0",
    )
    assert told(page) >= {
        "Entity 1 is waiting for crew at desk.",
        "Entity 3 will not join line.",
        "Entity 3 is lost at line.",
        "Entity 2 gives up waiting in line.",
        "Entity 2 leaves line for away.",
        "crew no. 1 comes on duty.",
        "Entity 1 goes on at desk.",
        "Server 1 of desk goes off duty.",
        "Entity 1 is waiting for work to resume at desk.",
        "Entity 1 exits at out after 12.",
    }
    page.follow(2)
    assert [row[0] for row in page.journey] == ["in", "line (gave up)", "away"]


def test_the_log_tells_of_batches_breakdowns_setups_and_signs(watch):
    downtime = {
        "failures": fm.Failures(uptime=fm.InOrder([4, 99]), repair=1),
        "setup": fm.Setup("k", 1, first=True),
    }
    chain = fm.Arrivals("in", fm.At([1, 2]), attributes={"k": 1}) >> fm.Batch("rack", size=2)
    chain = chain >> fm.Process("oven", 2, **downtime) >> fm.Unbatch("open") >> models.Light("gate")
    page = watch(fm.Model(chain >> fm.Exit("out")).run())
    page.seek(4.5)
    assert page.panels["oven"]["Servers"] == "1 down"
    assert "red" in page.words
    assert told(page) >= {
        "Batch 1 closes at rack with 2 members.",
        "Server 1 of oven begins a setup.",
        "Server 1 of oven breaks down.",
        "Server 1 of oven is back in service.",
        "Batch 1 splits into 2 parts at open.",
        "gate shows “green”.",
    }


def test_a_model_with_a_start_time_shows_clock_times(watch):
    page = watch(result_of("clinic"))
    page.seek(90.5)
    assert page.clock == "09:30:30"
    assert page.panels["patients"]["Block"] == "09:00 to 10:00"
    assert "10:00" in page.text("ticks")
    assert [type_time(page, text) for text in ("9:15", "2026-03-02 10:00:30", "45 min")] == [
        75,
        120.5,
        45,
    ]


def test_a_run_of_several_days_names_the_month_and_takes_a_time_as_it_shows_it(watch):
    chain = fm.Arrivals("in", fm.Every(5)) >> fm.Exit("out")
    page = watch(fm.Model(chain, time_unit="h", start_time="2026-03-02 00:00").run(72))
    assert "3 Mar 00:00" in page.text("ticks")
    assert [type_time(page, text) for text in ("3 Mar 06:00", "4 mar 0:30")] == [30, 48.5]


def test_the_clock_and_the_window_follow_a_change_to_summer_time(watch):
    # Britain's clocks went from 01:00 to 02:00 on this day.
    midnight = datetime(2025, 3, 30, tzinfo=ZoneInfo("Europe/London"))
    chain = fm.Arrivals("in", fm.Every(30)) >> fm.Exit("out")
    result = fm.Model(chain, time_unit="min", start_time=midnight).run(300)
    page = watch(result)
    for time, clock in ((59, "00:59"), (60, "02:00"), (150, "03:30")):
        page.seek(time)
        assert page.clock == f"{clock}:00"
    assert [type_time(page, text) for text in ("00:30", "02:30")] == [30, 90]
    assert watch(result, start="2025-03-30 03:00").time == 120


def test_names_and_attributes_stay_text(watch, tab):
    page = watch(result_of("awkward_names"), by=models.NAMES[0], title="<b>x</b>")
    page.seek(5)
    tab.locator("#follow").fill("2")
    assert page.panels.keys() >= set(models.NAMES)
    assert {label["text"] for label in tab.evaluate("page.picture.scene.labels")} >= set(
        models.NAMES
    )
    assert "<img src=x>" in page.text("legend")
    assert f"Entity 5 arrives at {models.NAMES[0]}." in page.log
    assert tab.locator("img, b:not(button b, .score b, #spent b), i:not(:empty)").count() == 0
    assert page.text("title") == "<b>x</b>"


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
    assert [page.panels[name]["Activity"] for name in "ab"] == [
        "1 waiting for b",
        "1 waiting for a",
    ]


def test_two_pages_in_one_notebook_do_not_disturb_each_other(tab):
    tab.goto("about:blank")
    tab.set_content(small().animate()._repr_html_() * 2)
    first, second = (Viewer(frame) for frame in tab.main_frame.child_frames)
    first.press("Step", 2)
    assert (len(first.log), len(second.log)) == (2, 0)
