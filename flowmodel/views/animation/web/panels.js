// A live panel for each component and pool, and the log of events.
"use strict";

// Any other kind is at 0. Paths have the least to tell, so they come last.
const PANEL_ORDER = { source: -2, door: -1, pool: 1, stock: 1, exit: 2, path: 3 };
const LOG_LINES = 60;

class Panels {
  constructor(replay, words) {
    Object.assign(this, { replay, words, lists: replay.elements.map(() => html("dl")) });
    const panels = replay.elements.map(({ name, summary, remark, kind }, number) => {
      const about = html("span", {}, [summary, remark].filter(Boolean).join(", "));
      const heading = html("div", { class: "bar" }, html("h3", {}, name), about);
      const style = `border-top-color: ${themed(replay.scenes[0].spots[number].color)}`;
      const attributes = { class: "card panel", "data-panel": number, style };
      return [PANEL_ORDER[kind] ?? 0, html("article", attributes, heading, this.lists[number])];
    });
    byId("panels").append(...panels.sort((a, b) => a[0] - b[0]).map(([, panel]) => panel));
  }

  show(time, cursor) {
    this.lists.forEach((list, place) => {
      const rows = this.rows(place, time, cursor).filter(Boolean);
      refill(list, rows.join("\n"), () => definitions(rows));
    });
  }

  rows(place, time, cursor) {
    const { replay, words } = this;
    const [{ kind }, sign] = [replay.elements[place], replay.sign(place, cursor)];
    const [entered, lost] = [whole(sign.entered), sign.lost && ["Lost", whole(sign.lost)]];
    const [lastIn, lastOut] = [0, 1].map((side) => this.passage(place, side, cursor));
    const who = (passage) => (passage ? `#${passage[0]} at ${words.time(passage[1])}` : NONE);
    const last = (passage) => [`Last ${words.noun(passage?.[0])}`, who(passage)];
    const took = (passage) => ["Its residence", passage ? words.duration(passage[2]) : NONE];
    const used = replay.utilizations[place];
    const utilization = used && ["Utilization", `${read(used, time) ?? 0}%`];
    const waiting = ["Waiting", sign.held];
    if (kind === "source")
      return [
        ...this.block(place, time, cursor),
        ["Created", entered],
        waiting,
        lost,
        last(lastIn),
      ];
    if (kind === "door") return [["Entered", entered], waiting, lost, last(lastOut), took(lastOut)];
    if (kind === "exit") return [["Exited", entered], lost, last(lastIn), took(lastIn)];
    if (kind === "pool")
      return [["On duty", whole(sign.onDuty)], ["Members", sign.servers], utilization];
    if (kind === "stock") return [["Level", exact(sign.level)]];
    return [
      ["Count", sign.held],
      ["In / out", `${entered} / ${whole(sign.left)}`],
      lost,
      ["Last in", who(lastIn)],
      ["Last out", who(lastOut)],
      sign.servers && ["Servers", sign.servers],
      utilization,
      ["Activity", sign.activity],
    ];
  }

  /** The last to come in or go out: who, when, and after how long in the system or here. */
  passage(place, side, cursor) {
    const { doors, passages, events, began } = this.replay;
    const n = doors[place][side][countUpTo(doors[place][side], cursor - 1) - 1];
    if (n === undefined) return passages[place][side];
    const since = side ? events.time[began[n]] : this.replay.about(events.entity[n]).created;
    return [events.entity[n], events.time[n], events.time[n] - since];
  }

  /** The rows for the present `ArrivalBlock` of arrival_blocks.py. */
  block(place, time, cursor) {
    const { blocks, doors, events } = this.replay;
    const block = blocks[place][countWhile(blocks[place], ([start]) => start <= time) - 1];
    if (!block || time >= (block[1] ?? Infinity)) return [["Block", "none left"]];
    const [[start, end, due, isExact, early], [made]] = [block, doors[place]];
    const before = countWhile(made, (n) => events.time[n] < start);
    const soFar = early + Math.max(countUpTo(made, cursor - 1) - before, 0);
    const span = end !== null && [
      "Block",
      [start, end].map((t) => this.words.roundTime(t)).join(" to "),
    ];
    if (due === null) return [span];
    if (isExact) return [span, ["Scheduled", whole(due)], ["Remaining", whole(due - soFar)]];
    return [span, ["Expected", rough(due)], ["So far", whole(soFar)]];
  }
}

class Log {
  constructor(replay, words) {
    Object.assign(this, { replay, words, lines: new Map() });
  }

  show(time, cursor) {
    const { told, stops } = this.replay;
    const steps = countUpTo(stops, cursor);
    const events = told.slice(Math.max(steps - LOG_LINES, 0), steps).reverse();
    setText(byId("progress"), `${whole(steps)} of ${whole(told.length)}`);
    refill(byId("latest"), steps, () =>
      steps ? this.sentence(events[0]) : ["Press Play, or Step for one event."],
    );
    refill(byId("log"), steps, () => {
      this.lines = new Map(
        events.map((event) => [event, this.lines.get(event) ?? this.line(event)]),
      );
      return this.lines.values();
    });
  }

  line(event) {
    const time = html("time", {}, this.words.time(this.replay.events.time[event]));
    return html("li", {}, time, html("span", {}, ...this.sentence(event)));
  }

  sentence(number) {
    const event = this.replay.event(number);
    const [subject, predicate] = [this.words.subject(event), `${this.words.predicate(event)}.`];
    return subject ? [entityButton(event.entity, subject), ` ${predicate}`] : [predicate];
  }
}
