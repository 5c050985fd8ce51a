// A live panel for each component and pool.
"use strict";

const NONE = "–";
// Any other kind is at 0. Paths have the least to tell, so they come last.
const PANEL_ORDER = { source: -2, door: -1, pool: 1, exit: 2, path: 3 };
const NOT_READY = { queue: "in transit", batch: "gathered", custom: "held" };

class Panels {
  constructor(replay, words) {
    Object.assign(this, { replay, words });
    this.lists = replay.places.map(() => html("dl"));
    const panels = replay.places.map((place, number) => {
      const heading = html(
        "div",
        { class: "bar" },
        html("h3", {}, place.name),
        html("span", {}, place.summary),
      );
      const panel = html(
        "article",
        { class: "card panel", "data-panel": number },
        heading,
        this.lists[number],
      );
      panel.classList.toggle("roomy", place.kind === "process" && place.size > 1);
      panel.style.borderTopColor = replay.scenes[0].spots[number].color;
      return panel;
    });
    const rank = (panel) => PANEL_ORDER[replay.places[panel.dataset.panel].kind] ?? 0;
    byId("panels").append(...panels.sort((a, b) => rank(a) - rank(b)));
  }

  show(frame, time) {
    frame.views.forEach((view, number) => {
      const rows = this.rows(number, view, time);
      refill(this.lists[number], rows.join("\n"), () => definitions(rows));
    });
  }

  rows(number, view, time) {
    const place = this.replay.places[number];
    const lost = view.lost ? [["Lost", whole(view.lost)]] : [];
    switch (place.kind) {
      case "source":
        return [
          ...this.block(this.replay.blocks[number], view, time),
          ["Created", whole(view.entered)],
          ["Waiting", whole(view.count)],
          ...lost,
          ["Last entity", this.passage(view.lastIn)],
        ];
      case "door":
        return [
          ["Entered", whole(view.entered)],
          ["Waiting", whole(view.count)],
          ...lost,
          ["Last entity", this.passage(view.lastOut)],
          ["Its residence", this.took(view.lastOut)],
        ];
      case "exit":
        return [
          ["Exited", whole(view.entered)],
          ["Last entity", this.passage(view.lastIn)],
          ["Its residence", this.took(view.lastIn)],
        ];
      case "pool":
        return [
          ["On duty", whole(view.onDuty)],
          ["At work", whole(view.count)],
          ["Free", whole(view.onDuty - view.count)],
        ];
      default:
        return [
          ["Count", whole(view.count)],
          ["In / out", `${whole(view.entered)} / ${whole(view.left)}`],
          ...lost,
          ["Last in", this.passage(view.lastIn)],
          ["Last out", this.passage(view.lastOut)],
          ["Activity", this.activity(place, view)],
        ];
    }
  }

  passage(passage) {
    return passage ? `#${passage[0]} at ${this.words.time(passage[1])}` : NONE;
  }

  took(passage) {
    return passage ? this.words.duration(passage[2]) : NONE;
  }

  /** Each of `blocks` is a `Block` of schedule.py. */
  block(blocks, view, time) {
    const block = blocks[countWhile(blocks, ([start]) => start <= time) - 1];
    if (!block || time >= (block[1] ?? Infinity)) return [["Block", "none left"]];
    const [start, end, due, isExact, createdBefore] = block;
    const soFar = Math.max(view.entered - createdBefore, 0);
    const rows =
      end === null
        ? []
        : [["Block", `${this.words.roundTime(start)} to ${this.words.roundTime(end)}`]];
    if (due === null) return rows;
    if (isExact) return [...rows, ["Scheduled", whole(due)], ["Remaining", whole(due - soFar)]];
    return [...rows, ["Expected", rough(due)], ["So far", whole(soFar)]];
  }

  activity(place, view) {
    const counts = new Map();
    for (const cell of view.cells) {
      const name = this.stateName(place, cell);
      // A Process counts servers, and a batch takes one. All else counts entities.
      counts.set(name, (counts.get(name) ?? 0) + (place.kind === "process" ? 1 : cell.size));
    }
    const parts = [...counts].map(([name, count]) => `${whole(count)} ${name}`);
    if (place.motion?.rigid && counts.has("blocked")) return "belt stopped";
    return [view.sign, ...parts].filter(Boolean).join(", ") || "empty";
  }

  stateName(place, { state, entity }) {
    if (state === "held") return NOT_READY[place.kind];
    if (state === "moving") return "riding";
    return state === "reserved" && entity ? "awaiting staff" : state;
  }
}
