"""Works the page and reads it, as a person would."""

import io

import numpy as np
from PIL import Image, ImageColor

from flowmodel.views.animation.drawing.palette import LIGHT

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 360, "height": 740}

PANELS = """() => Object.fromEntries([...document.querySelectorAll(".panel")].map((panel) => [
    panel.querySelector("h3").textContent,
    Object.fromEntries([...panel.querySelectorAll("dt")].map(
        (name) => [name.textContent, name.nextSibling.textContent])),
]))"""

ON_SCREEN = """([x, y]) => {
    const { corner, scale } = page.picture;
    const { left, top } = document.querySelector(".marks").getBoundingClientRect();
    return [left + (x - corner[0]) * scale, top + (y - corner[1]) * scale];
}"""

STOP_THE_CLOCK = """() => {
    let [now, pending] = [0, null];
    performance.now = () => now;
    window.requestAnimationFrame = (callback) => ((pending = callback), 1);
    window.cancelAnimationFrame = () => (pending = null);
    window.passTime = (seconds) => {
        for (let frame = 0; frame < Math.round(seconds * 20); frame++) {
            const callback = pending;
            [now, pending] = [now + 50, null];
            callback?.();
        }
    };
}"""


class Viewer:
    def __init__(self, tab):
        self.tab = tab
        tab.wait_for_function("() => window.page", polling=20)

    def stop_the_clock(self):
        """From now on, time passes for the page only in ``wait``."""
        self.tab.evaluate(STOP_THE_CLOCK)

    def wait(self, seconds):
        self.tab.evaluate("(seconds) => passTime(seconds)", seconds)

    def press(self, name, times=1):
        for _ in range(times):
            self.tab.get_by_role("button", name=name, exact=True).click()

    def seek(self, time):
        move = "(slider, t) => { slider.value = t; slider.dispatchEvent(new Event('input')); }"
        self.tab.locator("#slider").evaluate(move, time)

    def follow(self, entity):
        self.tab.locator("#follow").fill(str(entity))
        self.tab.locator("#follow").blur()

    def text(self, name):
        return self.tab.locator(f"#{name}").text_content()

    @property
    def time(self):
        return float(self.tab.locator("#slider").input_value())

    @property
    def clock(self):
        return self.tab.locator("#clock").input_value()

    @property
    def log(self):
        """The earliest first."""
        return self.tab.locator("#log span").all_text_contents()[::-1]

    @property
    def panels(self):
        return self.tab.evaluate(PANELS)

    @property
    def marks(self):
        """What was last painted over the diagram."""
        return self.tab.evaluate("page.picture.marks")

    @property
    def words(self):
        return [label["text"] for label in self.marks["labels"]]

    @property
    def figures(self):
        return {figure["key"]: figure for figure in self.marks["figures"]}

    @property
    def places(self):
        return {key: complex(*figure["at"]) for key, figure in self.figures.items()}

    def spot(self, name):
        number = "page.replay.elements.findIndex((element) => element.name === name)"
        return self.tab.evaluate(f"(name) => page.picture.scene.spots[{number}]", name)

    def imprints(self, key):
        """The sprite, colour and text of each part of a figure."""
        return [
            (sprite, color, text) for sprite, _, _, color, text in self.figures[key]["imprints"]
        ]

    def on_screen(self, point):
        return self.tab.evaluate(ON_SCREEN, [point.real, point.imag])

    def click(self, point):
        self.tab.mouse.click(*self.on_screen(point))

    def pixels(self, color, around=None, reach=24):
        """Where the screen has a colour of the palette, in the picture or near a point of it."""
        clip = self.tab.locator(".viewport").bounding_box()
        if around is not None:
            (x, y), (right, _) = (self.on_screen(around + d * (1 + 1j)) for d in (-reach, reach))
            clip = {"x": x, "y": y, "width": right - x, "height": right - x}
        shot = np.asarray(Image.open(io.BytesIO(self.tab.screenshot(clip=clip))).convert("RGB"))
        wanted = ImageColor.getrgb(LIGHT.get(color, color))
        return np.argwhere(np.abs(shot.astype(int) - wanted).max(axis=2) < 12)

    @property
    def journey(self):
        cells = "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
        return self.tab.locator("#journey tr").evaluate_all(cells)[1:]
