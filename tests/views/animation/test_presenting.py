"""The page as someone who presents it meets it: on a projector, on a phone, beside the result."""

import html

import pytest

import flowmodel as fm
from flowmodel.examples import assembly_line, emergency_department
from tests.views.animation import models
from tests.views.animation.models import gate, line_of
from tests.views.animation.viewer import Viewer

PHONE = {"width": 390, "height": 844}

# For each text painted on a canvas: its height on the screen, and how far it is squeezed.
PAINTED_TEXT = """() => {
    const [found, fillText] = [[], CanvasRenderingContext2D.prototype.fillText];
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y, room) {
        const size = parseFloat(this.font.match(/[\\d.]+px/)) * this.getTransform().d;
        found.push([text, size / devicePixelRatio, room / this.measureText(text).width]);
        fillText.call(this, text, x, y, room);
    };
    page.fit();
    CanvasRenderingContext2D.prototype.fillText = fillText;
    return found;
}"""

SMALLEST_WRITTEN = """() => Math.min(...[...document.querySelectorAll("#app *")]
    .filter((part) => part.checkVisibility() && [...part.childNodes].some((n) => n.data?.trim()))
    .map((part) => parseFloat(getComputedStyle(part).fontSize) * (part.getScreenCTM?.().a ?? 1)))"""


def long_names():
    names = [f"{word} for people who came without a booking"[:40] for word in ("Hall", "Desk")]
    clerks = fm.Pool("Clerks who are trained for the back desk", 1)
    desk = fm.Process(names[1], 9, needs={clerks: 1})
    return line_of(fm.Queue(names[0]), desk, at=[1, 2, 3], until=20)


@pytest.mark.parametrize("make", [long_names, lambda: emergency_department.model.run(700, seed=1)])
def test_on_a_phone_no_text_is_under_11_pixels_and_the_picture_pans(watch, tab, make):
    tab.set_viewport_size(PHONE)
    result = make()
    page = watch(result)
    tab.locator("#headline button").click()
    page.follow(1)
    texts, sizes, squeezes = zip(*tab.evaluate(PAINTED_TEXT), strict=True)
    assert min(sizes) > 10.99 < tab.evaluate(SMALLEST_WRITTEN)
    assert min(squeezes) > 0.6
    for name in [*result.model.components, *result.model.pools]:
        assert name in " ".join(texts)
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.press("Zoom in", 2)
    tab.locator(".viewport").evaluate("(part) => (part.scrollTo(0, 0), scrollTo(0, 0))")
    tab.wait_for_function("() => page.picture.part('window').dataset.more === '→ ↓'")
    tab.mouse.move(200, 350)
    tab.mouse.down()
    tab.mouse.move(200, 250)
    tab.mouse.up()
    assert tab.locator(".viewport").evaluate("(viewport) => viewport.scrollTop") == 100


def test_opened_in_a_hidden_frame_it_draws_when_shown(tab):
    tab.goto("about:blank")
    shown = line_of(fm.Process("desk", 9), at=[0]).animate(title="<x>")._repr_html_()
    assert html.escape("<x>") not in shown
    tab.set_content(f'<div id="cell" hidden>{shown}</div>')
    (frame,) = tab.main_frame.child_frames
    page = Viewer(frame)
    tab.evaluate("cell.hidden = false")
    frame.wait_for_function("() => page.picture.marks", polling=20)
    page.seek(3)
    assert frame.locator("#notice").is_hidden()
    assert "1 of 1 busy" in page.words
    assert page.on_screen(page.places[1])[0] > 0


def test_scrap_is_not_throughput(watch):
    result = assembly_line.model.run(480, seed=1)
    page, scrap = watch(result), result["scrap"].lost
    page.seek(480)
    assert scrap > 0
    assert page.text("throughput-figure").startswith(f"{result['shipped'].left} left")
    assert f"{scrap} lost" in page.words
    bars = page.tab.locator("#throughput .bars title").all_text_contents()
    assert sum(map(int, bars)) == result.system.left == result["shipped"].left
    assert page.text("residence-figure") == f"mean {result.system.mean_residence:.3g} min"


def test_a_queue_tells_batches_from_their_members(watch):
    parts = fm.Batch("rack", size=4), fm.Queue("line", capacity=2), gate(50)
    page = watch(line_of(*parts, at=[1] * 8))
    page.seek(5)
    assert {"2 of 2", "8 in 2 batches", "waiting for gate"} <= set(page.words)
    assert page.panels["line"]["Count"] == "8 in 2 batches"


def test_a_process_says_what_each_server_is_doing(watch):
    # Two have finished and cannot leave, one is at work, and the server of the last has failed.
    failures = fm.Failures(fm.InOrder([99, 99, 99, 4, 99, 99, 99, 99]), repair=50)
    mill = fm.Process("mill", fm.InOrder([1, 1, 30, 30]), servers=4, failures=failures)
    result = line_of(mill, gate(50), at=[0] * 4)
    page = watch(result)
    page.seek(10)
    states = page.panels["mill"]["Servers"]
    assert states == "1 serving, 2 blocked, 1 down"
    assert {"1 busy, 2 blocked", "1 down"} <= set(page.words)
    assert not any("of 4" in word for word in page.words)


def stay(page):
    """The parts of the journey's bar, and their widths on the screen."""
    each = "(all) => all.map((i) => [i.title, i.getBoundingClientRect().width])"
    return zip(*page.tab.locator("#stay i").evaluate_all(each), strict=True)


@pytest.mark.parametrize("start", [None, 7])
def test_the_bar_of_one_who_was_split_follows_the_piece_that_it_waited_for(watch, start):
    branches = [fm.Process("quick", 1), fm.Queue("line") >> fm.Process("slow", 5)]
    parts = fm.Split("split"), branches, fm.Join("join"), fm.Process("pack", 2, servers=None)
    page = watch(line_of(*parts, at=[0, 1]), start=start)
    page.seek(20)
    page.follow(4)
    titles, widths = stay(page)
    assert titles == (
        "line: waiting for slow, 4 min",
        "slow: in service, 5 min",
        "pack: in service, 2 min",
    )
    assert [11 * width / sum(widths) for width in widths] == pytest.approx([4, 5, 2], abs=0.05)
    assert "Stayed11 min" in page.text("journey")
    assert page.text("spent") == "waiting for slow4 minnot waiting7 min"


def test_the_bar_of_one_who_stood_on_a_belt_has_that_wait(watch):
    result = line_of(fm.Conveyor("belt", length=10, speed=1, spacing=2), gate(20), at=[0, 5])
    page = watch(result)
    page.seek(40)
    page.follow(2)
    # It would have been at the end at 15, and the gate is free for it at 23.
    assert page.text("spent") == "not waiting13 minwaiting for gate8 min"
    assert page.journey[1] == ["belt", "5.00", "18", "8"]
    assert result.entities().wait.tolist() == [10, 8]


BARS = """(ids) => ids.map((id) => {
    page.follow(id);
    const total = (all) => sum([...document.querySelectorAll(all)].map((i) => +i.dataset.length));
    return [total("#stay i"), total("#stay .waits")];
})"""


@pytest.mark.parametrize("case", ["emergency", "factory", "workshop", "fleet", 1, 3, 5, 7, 147])
def test_every_bar_adds_up_to_the_residence_and_wait_in_the_result(watch, case):
    if isinstance(case, int):
        result = models.random_result(case)
    else:
        result = (models.MODELS | models.FLOORS)[case]().run(150, seed=2)
    page, table = watch(result), result.entities()
    page.tab.keyboard.press("End")
    table["bar"], table["amber"] = zip(*page.tab.evaluate(BARS, table.entity.tolist()), strict=True)
    ended = table.dropna(subset="left")
    assert table.bar.tolist() == pytest.approx(
        (table.left.fillna(result.end) - table.created).tolist()
    )
    assert ended.amber.tolist() == pytest.approx(ended.wait.tolist())


def test_a_station_that_is_out_of_one_part_blames_what_the_table_of_waits_does(watch):
    frames = fm.Arrivals("f", fm.At([1])) >> fm.Queue("frames")
    wheels = fm.Arrivals("w", fm.At([2, 20])) >> fm.Queue("wheels")
    build = fm.Assemble("build", 5, {"frames": 1, "wheels": 2}, servers=1)
    result = fm.Model([frames, wheels] >> build >> fm.Exit("out")).run()
    page, waits = watch(result), result.waits()
    page.seek(10)
    (cause,) = waits[waits.component == "frames"].cause
    assert cause == "wheels"
    assert page.panels["frames"]["Activity"] == f"1 waiting for {cause}"
    assert f"waiting for {cause}" in page.words
    assert f"at frames, for {cause}" in page.text("headline")


def test_a_time_of_day_may_be_typed_as_people_write_it_and_a_bare_number_is_asked_about(watch):
    page = watch(models.clinic().run(400, seed=1))
    clock = page.tab.locator("#clock")

    def typed(text):
        page.seek(0)
        clock.fill(text)
        clock.press("Enter")
        return page.clock, clock.evaluate("(box) => box.validationMessage")

    for text in ("9.30", "930", "0930", "9,30", "9h30", "9:30 am", "2 Mar 9.30", "90 min"):
        assert typed(text) == ("09:30:00", ""), text
    assert typed("2pm") == ("14:00:00", "")
    for text in ("9", "9.5", "90"):
        assert typed(text)[1].startswith("Is that a time of day?"), text
        assert page.time == 0
    assert typed("7.30")[1] == "Type a time from 08:00:00 to 14:40:00."


def test_entities_have_the_users_colours(watch):
    levels = ["minor", "critical", "other"]
    result = line_of(fm.Process("exam", 9, servers=3), at=[1, 1, 1], level=levels)
    page = watch(result, by="level", colors={"critical": "red", "minor": "#00aa00"})
    page.seek(5)
    for entity, color in ((1, "#00aa00"), (2, "#ff0000"), (3, "no kind")):
        assert len(page.pixels(color, page.places[entity], 9)) > 100
    assert page.text("kinds") == "criticalminor"


def test_entities_and_exits_are_called_what_the_user_says(watch):
    result = line_of(fm.Process("exam", 4), at=[1])
    page = watch(result, entity="patient", exits={"out": "went home"}, title="Monday")
    page.seek(9)
    page.follow(1)
    assert (page.log[0], page.log[-1]) == (
        "Patient 1 arrives at in.",
        "Patient 1 went home after 4 min.",
    )
    assert (page.text("present"), page.tab.title()) == ("Went home", "Monday")
    assert "1 went home" in page.words
    assert "entity" not in page.tab.locator("#app").inner_text().lower()


def test_presenting_fills_the_screen_with_the_picture_and_tints_the_trouble(watch, tab):
    tab.set_viewport_size({"width": 1920, "height": 1080})
    page = watch(line_of(fm.Queue("line"), fm.Process("desk", 9), at=[1, 2, 3]), title="Monday")

    def state():
        size = tab.locator("#title").evaluate("(h1) => parseFloat(getComputedStyle(h1).fontSize)")
        plain = [
            len(page.pixels(fill, complex(*page.spot(name)["rect"]["centre"]))) > 100
            for name, fill in (("line", "grey fill"), ("desk", "blue fill"))
        ]
        return size, tab.evaluate("page.picture.scale"), tab.locator("#side").is_visible(), plain

    before = state()
    page.press("Present")
    tab.wait_for_function("() => document.fullscreenElement")
    size, scale, has_panels, plain = state()
    assert (size > 2 * before[0], scale > 1.5 * before[1]) == (True, True)
    assert (has_panels, plain, before[2:]) == (False, [False, True], (True, [True, True]))
    tab.keyboard.press("p")
    tab.wait_for_function("() => !document.fullscreenElement")
    assert state() == before


def test_two_plans_play_side_by_side_on_one_seed_and_one_clock(watch, tab):
    today = models.desk(time=1.2)
    plans = {"today": today, "two desks": today.replace("desk", servers=2)}
    comparison = fm.compare(plans, 2, until=100, seed=1, jobs=1)
    page = watch(comparison, number=1)
    left, right = (plan.bounding_box() for plan in tab.locator(".plan").all())
    assert (left["y"], left["x"] + left["width"]) == pytest.approx((right["y"], right["x"]))
    for time in (50, 100):
        page.seek(time)
        for name, score in zip(plans, tab.locator(".score").all(), strict=True):
            seed = comparison[name].rerun(1).seed
            system = plans[name].run(time, seed=seed).system
            text = " ".join(score.inner_text().split())
            assert text.startswith(f"{name} mean wait {system.mean_wait:.3g} min")
            assert text.endswith(f"{system.left} served")
    page.press("Reset")
    page.press("Step")
    created = "page.pictures.map(({ marks }) => marks.labels[0].text)"
    assert tab.evaluate(created) == ["1 created", "1 created"]


def test_a_picture_that_still_fits_a_smaller_window_offers_no_more(watch, tab):
    watch(models.desk().run(20, seed=1))
    tab.set_viewport_size({"width": 1100, "height": 650})
    tab.wait_for_function("() => page.picture.brush.canvas.offsetWidth < 900")
    assert tab.evaluate("() => page.picture.part('window').dataset.more") == ""


def test_a_whole_day_ends_at_24_00(watch, tab):
    watch(emergency_department.model.run(1440, seed=1))
    assert tab.inner_text("#about").startswith("From 2026-03-02 00:00 to 24:00")
