// The key under the picture, with the choice of what colours the entities.
"use strict";

class Legend {
  constructor(replay, marks, onChange) {
    Object.assign(this, { replay, marks });
    const { state, size, time } = replay.events;
    const lasts = (event) => time[replay.next[event]] !== time[event];
    const paint = { stroke: replay.unmarked[0], "stroke-width": 2 };
    this.fixed = replay.serverStates.map((name) => this.entry(name, marks.glyph(name, [0, 0])));
    if (state.some((name, event) => name === "held" && lasts(event))) {
      this.fixed.push(
        this.entry("not yet ready", svg("circle", { r: 10, fill: "#fff", ...paint })),
      );
    }
    if (size.some((members) => members > 1)) {
      const square = { x: -10, y: -10, width: 20, height: 20, rx: 2, fill: paint.stroke };
      this.fixed.push(this.entry("batch", svg("rect", square)));
    }
    if (replay.entities.kinds.length) this.fixed.push(this.chooser(onChange));
    byId("legend").append(...this.fixed);
    this.showKinds();
  }

  entry(name, mark) {
    return html("span", {}, svg("svg", { viewBox: "-16 -16 32 32" }, mark), name);
  }

  chooser(onChange) {
    const options = this.replay.entities.kinds.map(([name], choice) =>
      html("option", { value: choice }, name),
    );
    const select = html(
      "select",
      { id: "color-by" },
      ...options,
      html("option", { value: -1 }, "nothing"),
    );
    select.addEventListener("change", () => {
      this.marks.colorBy(Number(select.value));
      this.showKinds();
      onChange();
    });
    return html("label", {}, "Colour by", select);
  }

  showKinds() {
    for (const entry of this.kinds ?? []) entry.remove();
    const disc = (n) => svg("circle", { r: 10, fill: this.replay.colors[n][0] });
    this.kinds = this.marks.kinds.map((kind, n) => this.entry(kind, disc(n)));
    byId("legend").append(...this.kinds);
  }
}
