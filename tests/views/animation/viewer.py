"""Works the page and reads it, as a person would."""

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 360, "height": 740}

PANELS = """() => Object.fromEntries([...document.querySelectorAll(".panel")].map((panel) => [
    panel.querySelector("h3").textContent,
    Object.fromEntries([...panel.querySelectorAll("dt")].map(
        (name) => [name.textContent, name.nextSibling.textContent])),
]))"""

MARKS = """() => Object.fromEntries([...document.querySelectorAll(".marks")].map((layer) => [
    layer.dataset.name,
    {
        entities: [...layer.querySelectorAll(".entity")].map((mark) => {
            const { e, f } = mark.transform.baseVal[0].matrix;
            return [Number(mark.dataset.entity), e, f];
        }),
        states: [...layer.querySelectorAll("[data-state]")].map((glyph) => glyph.dataset.state),
        texts: [...layer.querySelectorAll(":scope > text")].map((text) => text.textContent),
    },
]))"""


class Viewer:
    def __init__(self, tab):
        self.tab = tab
        tab.locator("#viewport svg").wait_for()

    def press(self, name, times=1):
        for _ in range(times):
            self.tab.get_by_role("button", name=name, exact=True).click()

    def seek(self, time):
        move = "(slider, t) => { slider.value = t; slider.dispatchEvent(new Event('input')); }"
        self.tab.locator("#slider").evaluate(move, time)

    def text(self, name):
        return self.tab.locator(f"#{name}").text_content()

    @property
    def time(self):
        return float(self.tab.locator("#slider").input_value())

    @property
    def log(self):
        """The earliest first."""
        return self.tab.locator("#log span").all_text_contents()[::-1]

    @property
    def panels(self):
        return self.tab.evaluate(PANELS)

    @property
    def marks(self):
        return self.tab.evaluate(MARKS)

    def places(self, name):
        """Where each entity is drawn in a component."""
        return {entity: complex(x, y) for entity, x, y in self.marks[name]["entities"]}

    @property
    def journey(self):
        cells = "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
        return self.tab.locator("#journey tr").evaluate_all(cells)[1:]
