// A live panel for each component and pool.
"use strict";

const NONE = "–";
// Any other kind is at 0. Paths have the least to tell, so they come last.
const PANEL_ORDER = { source: -2, door: -1, pool: 1, stock: 1, exit: 2, path: 3 };

class Panels {
  constructor(replay, words) {
    Object.assign(this, { replay, words });
    this.lists = replay.elements.map(() => html("dl"));
    const panels = replay.elements.map(({ name, summary, remark, kind }, number) => {
      const about = html("span", {}, [summary, remark].filter(Boolean).join(", "));
      const heading = html("div", { class: "bar" }, html("h3", {}, name), about);
      const style = `border-top-color: ${themed(replay.scenes[0].spots[number].color)}`;
      const panel = html("article", { class: "card panel", "data-panel": number, style }, heading);
      panel.append(this.lists[number]);
      return [PANEL_ORDER[kind] ?? 0, panel];
    });
    byId("panels").append(...panels.sort((a, b) => a[0] - b[0]).map(([, panel]) => panel));
  }

  show(frame) {
    frame.views.forEach((view, number) => {
      const rows = this.rows(number, view, frame.time);
      refill(this.lists[number], rows.join("\n"), () => definitions(rows));
    });
  }

  rows(number, view, time) {
    const { element, figures } = view;
    const lost = view.lost ? [["Lost", whole(view.lost)]] : [];
    const activity = ["Activity", this.activity(view)];
    const utilization = ["Utilization", percent(view.utilization(time))];
    switch (element.kind) {
      case "source":
        return [
          ...this.block(this.replay.blocks[number], view, time),
          ["Created", whole(view.entered)],
          ["Waiting", whole(figures.count)],
          ...lost,
          ["Last entity", this.passage(view.lastIn)],
        ];
      case "door":
        return [
          ["Entered", whole(view.entered)],
          ["Waiting", whole(figures.count)],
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
        return [["On duty", whole(figures.on_duty)], ["Members", this.members(view)], utilization];
      case "stock":
        return [["Level", exact(figures.level)]];
      default:
        return [
          ["Count", inBatches(view) || whole(figures.count)],
          ["In / out", `${whole(view.entered)} / ${whole(view.left)}`],
          ...lost,
          ["Last in", this.passage(view.lastIn)],
          ["Last out", this.passage(view.lastOut)],
          ...(element.servers ? [["Servers", this.members(view)], utilization] : []),
          activity,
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

  members({ members }) {
    const counts = new Map();
    for (const { state, tag } of members) {
      const name = tag ? `${state} on overtime` : state;
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    return [...counts].map(([name, count]) => `${whole(count)} ${name}`).join(", ");
  }

  activity({ element, figures, waiting, notes }) {
    const others = figures.count - sum(waiting.map(([, count]) => count));
    const parts = [
      notes.show,
      others && `${whole(others)} ${doing(element)}`,
      ...waiting.map(([cause, count]) => `${whole(count)} waiting for ${cause}`),
    ];
    return parts.filter(Boolean).join(", ") || "empty";
  }
}
