// The story so far of the entity that is being followed.
"use strict";

const VISITS_SHOWN = 100;

class Journey {
  constructor(replay, words) {
    Object.assign(this, { replay, words });
  }

  show(entity, cursor, time) {
    const [visits, latest] = this.visits(entity, cursor);
    const isInside = visits.length && this.replay.events.state[latest] !== "gone";
    refill(byId("journey-body"), [entity, latest, isInside && time].join(), () => {
      if (visits.length) return [this.facts(entity, latest, time), ...this.table(visits, time)];
      return [html("p", { class: "hint" }, this.excuse(entity))];
    });
  }

  excuse(entity) {
    const first = this.replay.firstEvent.get(entity);
    if (!entity) return "Click an entity to follow it.";
    if (first === undefined) return `Entity ${entity} is not in this replay.`;
    return `Entity ${entity} arrives at ${this.words.time(this.replay.events.time[first])}.`;
  }

  /** Its visits up to the cursor, and its latest event. */
  visits(entity, cursor) {
    const { events, next, began, firstEvent } = this.replay;
    const visits = [];
    let latest;
    for (let event = firstEvent.get(entity); event < cursor; event = next[event]) {
      const [action, time] = [events.action[event], events.time[event]];
      if (began[event] === event)
        visits.push({ place: this.replay.places[events.place[event]], entered: time });
      const visit = visits.at(-1);
      if (["waiting", "blocked"].includes(events.state[event])) visit.ready ??= time;
      if (events.state[event] === "gone" || action === "forward") visit.left = time;
      visit.remark = { reneged: "gave up", balked: "balked" }[action] ?? visit.remark;
      if (action === "lost") visit.remark ??= "lost";
      latest = event;
    }
    return [visits, latest];
  }

  facts(entity, latest, time) {
    const { entities, rowOf, events } = this.replay;
    const row = rowOf.get(entity);
    const isGone = events.state[latest] === "gone";
    const ending = events.action[latest] === "lost" ? "Lost after" : "Left after";
    const age = (isGone ? events.time[latest] : time) - entities.created[row];
    const rows = [
      ["Created", this.words.time(entities.created[row])],
      [isGone ? ending : "Inside for", this.words.duration(age)],
      ...(events.size[latest] === 1 || isGone ? [] : [["Travels", "in a batch"]]),
      ...entities.attributes
        .map(([name, column]) => [name, column[row]])
        .filter(([, value]) => value !== null),
    ];
    return html("dl", {}, ...definitions(rows));
  }

  table(visits, now) {
    const row = (tag, texts) => html("tr", {}, ...texts.map((text) => html(tag, {}, text)));
    const rows = visits
      .slice(-VISITS_SHOWN)
      .map(({ place, entered, left = now, ready = left, remark }) =>
        row("td", [
          remark ? `${place.name} (${remark})` : place.name,
          this.words.time(entered),
          place.kind === "exit" ? "" : rough(left - entered),
          place.kind === "exit" || place.kind === "path" ? "" : rough(left - ready),
        ]),
      );
    const table = html(
      "table",
      {},
      row("th", ["Component", "Entered", "Stayed", "Waited"]),
      ...rows,
    );
    const isWhole =
      visits.length <= VISITS_SHOWN && ["source", "door"].includes(visits[0].place.kind);
    return isWhole
      ? [table]
      : [html("p", { class: "hint" }, "Earlier visits are left out."), table];
  }
}
