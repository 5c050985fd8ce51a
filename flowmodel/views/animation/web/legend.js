// The key under the picture, with the choice of what colours the entities.
"use strict";

class Legend {
  constructor(replay, marker, onChange) {
    Object.assign(this, { replay, marker });
    if (replay.kinds.length) this.addChooser(onChange);
    this.show();
  }

  entry(name, mark) {
    const brush = new Brush(html("canvas", { "aria-hidden": true }), this.replay.looks);
    brush.prepare([22, 22], [-11, -11], 1);
    brush.stamp(mark);
    return html("span", {}, brush.canvas, name);
  }

  addChooser(onChange) {
    const option = (name, value) => html("option", { value }, name);
    const options = this.replay.kinds.map(([name], choice) => option(name, choice));
    const select = html("select", { id: "color-by" }, ...options, option("nothing", -1));
    select.addEventListener("change", () => {
      this.marker.colorBy(Number(select.value));
      this.show();
      onChange();
    });
    byId("kinds").before(html("label", {}, "Colour by", select));
  }

  show() {
    const { legend, looks, icon, elements } = this.replay;
    const states = legend.map((name) =>
      this.entry(name, stamp(name, ORIGIN, looks.tiles.includes(name) ? 0.55 : 0.8, "no kind")),
    );
    if (elements.some(({ servers }) => servers))
      states.push(html("span", {}, html("i", { class: "gauge" }), "utilization so far"));
    byId("states").replaceChildren(...states);
    const kind = (name, n) => this.entry(name, stamp(icon, ORIGIN, 0.85, `kind ${n}`));
    byId("kinds").replaceChildren(...this.marker.kinds.map(kind));
  }
}
