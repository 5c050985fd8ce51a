// The entities, servers and figures that are drawn over the diagram. marks.py is the film's.
"use strict";

const INK = "#1c2733";
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function pointAlong(line, share) {
  const lengths = line.slice(1).map((point, n) => distance(point, line[n]));
  let left = share * sum(lengths);
  for (const [n, length] of lengths.entries()) {
    if (left < length)
      return line[n].map((from, axis) => from + ((line[n + 1][axis] - from) * left) / length);
    left -= length;
  }
  return line.at(-1);
}

class Marks {
  constructor(replay, words) {
    Object.assign(this, { replay, words, followed: 0 });
    this.colorBy(replay.entities.kinds.length ? 0 : -1);
  }

  /** Take the attribute with this place among `entities.kinds`, or none for -1. */
  colorBy(choice) {
    const { attributes, kinds } = this.replay.entities;
    const [name, values] = kinds[choice] ?? [null, []];
    Object.assign(this, { choice, kinds: values, column: new Map(attributes).get(name) });
  }

  /** Changes whenever the same moment would be drawn otherwise. */
  get key() {
    return `${this.choice} ${this.followed}`;
  }

  /** The colour of an entity and of the number on it. */
  colors(entity) {
    const { colors, unmarked, rowOf } = this.replay;
    if (!this.column) return colors[0];
    return colors[this.kinds.indexOf(this.column[rowOf.get(entity)])] ?? unmarked;
  }

  glyph(state, at, scale = 1) {
    const shapes = (this.replay.glyphs[state] ?? []).map(drawShape);
    return svg(
      "g",
      { transform: `translate(${at}) scale(${scale})`, "data-state": state },
      ...shapes,
    );
  }

  entity(cell, at, radius = 8.5) {
    const [color, ink] = this.colors(cell.entity);
    const isHollow = cell.state === "held";
    const paint = {
      fill: isHollow ? "#fff" : color,
      stroke: isHollow ? color : "#fff",
      "stroke-width": 1.2,
    };
    const square = { x: -radius, y: -radius, width: 2 * radius, height: 2 * radius, rx: 2 };
    const body =
      cell.size > 1 ? svg("rect", { ...square, ...paint }) : svg("circle", { r: radius, ...paint });
    const group = svg(
      "g",
      { class: "entity", "data-entity": cell.entity, transform: `translate(${at})` },
      body,
    );
    group.append(
      svg("title", {}, cell.size > 1 ? `Batch ${cell.entity}` : `Entity ${cell.entity}`),
    );
    const text = cell.size > 1 ? `×${cell.size}` : String(cell.entity);
    if (text.length <= 3 && radius >= 6) {
      const size = { room: 1.75 * radius, size: 1.12 * radius };
      group.append(
        drawLabel({ text, at: [0, 0], ...size, color: isHollow ? INK : ink, bold: true }),
      );
    }
    if (cell.entity === this.followed)
      group.append(svg("circle", { class: "halo", r: radius + 3 }));
    return group;
  }

  more(count, at) {
    const text = count < 1000 ? `+${count}` : `+${Math.floor(count / 1000)}k`;
    return drawLabel({ text, at, room: 21, size: 10, color: INK, bold: true });
  }

  ofPlace(place, spot, view, riding) {
    const marks = place.motion
      ? this.riders(spot, view.cells, riding, place.motion)
      : this.cells(spot, view.cells);
    if (spot.caption)
      marks.push(drawLabel({ ...spot.caption, text: this.words.caption(place, view) }));
    if (spot.sign) {
      const text = view.sign.length > 26 ? `${view.sign.slice(0, 25)}…` : view.sign;
      marks.push(drawLabel({ ...spot.sign, text, color: INK, bold: true }));
    }
    return marks;
  }

  cells(spot, cells) {
    const weight = (cell) => cell.size || cell.state === "serving";
    const marks = [];
    let room = spot.cells.length;
    // The last cell gives way to the number of those that do not fit.
    if (cells.slice(room).some(weight)) {
      const [x, y] = spot.cells[--room];
      marks.push(svg("rect", { x: x - 10, y: y - 7, width: 20, height: 14, rx: 4, fill: "#fff" }));
      marks.push(this.more(sum(cells.slice(room).map(weight)), [x, y]));
    }
    cells.slice(0, room).forEach((cell, n) => {
      const at = spot.cells[n];
      marks.push(this.glyph(cell.state, at));
      if (cell.entity) marks.push(this.entity(cell, at, spot.radius));
      else if (cell.state === "serving")
        marks.push(svg("circle", { cx: at[0], cy: at[1], r: 5, fill: INK }));
    });
    return marks;
  }

  /** Riders on one spot are drawn as the first, with the number of the others. */
  riders({ track, radius }, cells, riding, { length }) {
    const piles = [];
    cells.forEach((cell, n) => {
      const at = pointAlong(track, riding[n] / (length || 1));
      if (piles.length && distance(at, piles.at(-1).at) < this.replay.pileWidth)
        piles.at(-1).others += cell.size;
      else piles.push({ cell, at, others: 0 });
    });
    const isEnd = (n) => n === 0 || n === piles.length - 1;
    const marks = piles.flatMap(({ cell, at, others }, n) => [
      this.entity(cell, at, radius),
      ...(others && isEnd(n) ? [this.more(others, [at[0], at[1] - radius - 7])] : []),
    ]);
    if (cells[0]?.state === "blocked")
      marks.push(this.glyph("blocked", piles[0].at, (radius + 1) / 10));
    return marks.reverse();
  }
}
