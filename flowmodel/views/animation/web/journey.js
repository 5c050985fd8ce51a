// The story so far of the entity that is being followed.
"use strict";

const VISITS_SHOWN = 100;

class Journey {
  constructor(replay, words) {
    Object.assign(this, { replay, words, entity: 0, events: [] });
  }

  show(entity, frame) {
    const { events } = this.replay;
    if (entity !== this.entity) {
      const isOwn = (n) => events.entity[n] === entity && events.action[n] !== "member";
      const numbers = [];
      for (let n = 0; entity && n < events.entity.length; n++) if (isOwn(n)) numbers.push(n);
      Object.assign(this, { entity, events: numbers.map((n) => this.replay.event(n)) });
    }
    const past = this.events.filter(({ number }) => number < frame.cursor);
    const story = past.filter(({ action }) => !SIDE_ACTIONS.has(action));
    const key = [entity, past.length, frame.entities.has(entity) && [frame.time, frame.cursor]];
    refill(byId("journey-body"), key.join(), () => {
      if (!story.length) return [html("p", { class: "hint" }, this.excuse())];
      const attributes = past.filter(({ action }) => action === "attribute");
      const rows = [
        ...this.facts(story, frame),
        ...new Map(attributes.map((a) => [a.state, a.value])),
      ];
      return [
        this.present(story, frame),
        html("dl", {}, ...definitions(rows)),
        ...this.table(story, frame.time),
      ];
    });
  }

  excuse() {
    const { entity, events } = this;
    if (!entity) return "Click an entity to follow it.";
    if (!events.length) return `Entity ${entity} is not in this replay.`;
    return `Entity ${entity} arrives at ${this.words.time(events[0].time)}.`;
  }

  /** What it is doing now. */
  present(story, frame) {
    const latest = story.at(-1);
    const { cause } = frame.entities.get(latest.leader || this.entity) ?? {};
    const element = this.replay.elements[latest.place];
    const ending =
      { lost: "lost at", consumed: element.kind === "join" ? "joined at" : "used up at" }[
        latest.action
      ] ?? "left at";
    const plain = { gone: ending, passing: "leaving", apart: "in pieces, from" }[latest.state];
    const interrupted = latest.state === "interrupted" ? "interrupted, and " : "";
    const text = `${plain ?? `${cause ? `${interrupted}waiting for ${cause}` : doing(element)} at`} ${element.name}`;
    return html(
      "p",
      { id: "present", class: cause ? "waits" : "" },
      text[0].toUpperCase() + text.slice(1),
    );
  }

  facts(story, frame) {
    const { replay, words, entity } = this;
    const [latest, created] = [story.at(-1), replay.fact("created", entity)];
    const isGone = latest.state === "gone";
    const ending = latest.action === "lost" ? "Lost after" : "Left after";
    const buttons = (ids) =>
      ids.flatMap((id, n) => (n ? [", ", entityButton(id)] : [entityButton(id)]));
    const valuesOf = (action) =>
      story.filter((event) => event.action === action).map((e) => e.value);
    const held = frame.heldBy(latest.leader || entity).map((member) => words.member(member));
    const rows = [
      ["Holds", held.join(", ")],
      ["Created", words.time(created)],
      [
        isGone ? ending : "Inside for",
        words.duration((isGone ? latest.time : frame.time) - created),
      ],
      ["In the batch of", isGone || latest.size === 1 ? [] : buttons([latest.leader || entity])],
      ["A piece of", buttons([replay.fact("parents", entity)].filter(Boolean))],
      ["Its pieces", buttons(valuesOf("split").at(-1) ?? [])],
      ["Made with", buttons(valuesOf("kit").flat())],
    ];
    return rows.filter(([, value]) => value.length);
  }

  visits(story, now) {
    const visits = [];
    story.forEach((event, n) => {
      const { number, action, time, place, cause, state } = event;
      if (!n || this.replay.began[number] === number)
        visits.push({ element: this.replay.elements[place], entered: time, waited: 0 });
      const visit = visits.at(-1);
      if (cause) visit.waited += (story[n + 1]?.time ?? now) - time;
      if (["gone", "passing", "apart"].includes(state)) visit.left ??= time;
      const remarks = {
        reneged: "gave up",
        balked: "balked",
        interrupted: "interrupted",
        lost: "lost",
      };
      visit.remark ??= remarks[action];
    });
    return visits;
  }

  table(story, now) {
    const visits = this.visits(story, now);
    const row = (tag, texts) => html("tr", {}, ...texts.map((text) => html(tag, {}, text)));
    const rows = visits
      .slice(-VISITS_SHOWN)
      .map(({ element: { name, kind, motion }, entered, left = now, waited, remark }) =>
        row("td", [
          remark ? `${name} (${remark})` : name,
          this.words.time(entered),
          kind === "exit" ? "" : rough(left - entered),
          kind === "exit" || motion ? "" : rough(waited),
        ]),
      );
    const table = html(
      "table",
      {},
      row("th", ["Component", "Entered", "Stayed", "Waited"]),
      ...rows,
    );
    const isWhole =
      visits.length <= VISITS_SHOWN &&
      visits[0].entered === this.replay.fact("created", this.entity);
    return isWhole
      ? [table]
      : [html("p", { class: "hint" }, "Earlier visits are left out."), table];
  }
}
