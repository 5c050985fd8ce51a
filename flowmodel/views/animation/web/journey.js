// The story so far of the entity that is being followed, from door to door.
"use strict";

const VISITS_SHOWN = 100;
const MISHAPS = { reneged: "gave up", balked: "balked", interrupted: "interrupted", lost: "lost" };

class Journey {
  constructor(replay, words, choices) {
    Object.assign(this, { replay, words, choices, known: new Map() });
  }

  eventsOf(entity) {
    if (!this.known.has(entity)) {
      const [{ events }, found] = [this.replay, []];
      for (let n = -1; entity && (n = events.entity.indexOf(entity, n + 1)) >= 0;)
        if (events.action[n] !== "member") found.push(this.replay.event(n));
      this.known.set(entity, found);
    }
    return this.known.get(entity);
  }

  /** While it is in pieces, its story is that of the piece for which it has to wait. */
  story(entity, cursor) {
    return this.eventsOf(entity)
      .filter(({ number, action }) => number < cursor && action !== "attribute")
      .flatMap((event) => [
        event,
        ...(event.value?.length && event.action === "split"
          ? this.story(event.value.at(-1), cursor)
          : []),
      ]);
  }

  show(time, cursor) {
    const entity = this.choices.followed;
    const past = this.eventsOf(entity).filter(({ number }) => number < cursor);
    const own = past.filter(({ action }) => action !== "attribute");
    const latest = own.at(-1);
    const key = [entity, past.length, latest && latest.state !== "gone" && [time, cursor]];
    refill(byId("journey-body"), key.join(), () => {
      if (!latest) return [html("p", { class: "hint" }, this.excuse(entity))];
      const attributes = past.filter(({ action }) => action === "attribute");
      const now = latest.state === "gone" ? latest.time : time;
      const visits = this.visits(this.story(entity, cursor), now);
      const rows = [
        ...this.facts(own, now, cursor),
        ...new Map(attributes.map((a) => [a.state, a.value])),
      ];
      return [
        this.present(latest),
        ...this.bar(visits),
        html("dl", {}, ...definitions(rows)),
        this.table(visits),
      ];
    });
  }

  excuse(entity) {
    if (!entity) return "Click one in the picture to follow it.";
    const [who, [first]] = [capital(`${this.words.noun(entity)} ${entity}`), this.eventsOf(entity)];
    return first
      ? `${who} arrives at ${this.words.time(first.time)}.`
      : `${who} is not in this replay.`;
  }

  /** What it is doing now. */
  present({ place, action, state, cause, value }) {
    const { name, kind, doing, ending } = this.replay.elements[place];
    const endings = { lost: "lost at", consumed: kind === "join" ? "joined at" : "used up at" };
    const gone = endings[action] ?? (value === 1 ? "lost at" : "left at");
    const waiting = `${state === "interrupted" ? "interrupted, and " : ""}waiting for ${cause} at`;
    const words = { gone, passing: "leaving", apart: "in pieces, from" }[state];
    const text = ending || `${words ?? (cause ? waiting : `${doing} at`)} ${name}`;
    return html("p", { id: "present", class: cause ? "waits" : "" }, capital(text));
  }

  facts(own, now, cursor) {
    const { replay, words } = this;
    const { entity, leader, size, state } = own.at(-1);
    const { created, parent } = replay.about(entity);
    const buttons = (ids) =>
      ids.flatMap((id, n) => (n ? [", ", entityButton(id)] : [entityButton(id)]));
    const valuesOf = (action) => own.filter((e) => e.action === action).map((e) => e.value);
    const isHeld = (e) => e.action === "member" && replay.elements[e.place].kind === "pool";
    const held = replay.holding(cursor).filter((e) => e.entity === (leader || entity) && isHeld(e));
    return [
      ["Holds", held.map((member) => words.member(member)).join(", ")],
      ["Came in", words.time(created)],
      [state === "gone" ? "Stayed" : "Inside for", words.duration(now - created)],
      ["In the batch of", state === "gone" || size === 1 ? [] : buttons([leader || entity])],
      ["A piece of", buttons([parent].filter(Boolean))],
      ["Its pieces", buttons(valuesOf("split").at(-1) || [])],
      ["Made with", buttons(valuesOf("kit").flat())],
    ].filter(([, value]) => value.length);
  }

  /** Each has its `parts`: how long it waited for each cause in turn, or for "" while it did not. */
  visits(story, now) {
    const { created } = this.replay.about(story[0].entity);
    const [{ action, place, time }, visits] = [story[0], []];
    if (action !== "present" && time > created)
      visits.push({ name: "earlier", entered: created, parts: [[null, time - created]] });
    else if (action === "present") {
      // Its time in a Queue before the start is part of its wait.
      const element = this.replay.elements[place];
      const cause = element.kind === "queue" ? story[1]?.cause || "its turn" : "";
      visits.push({ ...element, entered: created, parts: [[cause, time - created]] });
    }
    story.forEach(({ action, time, place, cause }, n) => {
      const isIn = ["receive", "generate"].includes(action);
      const isNew = n
        ? isIn && (place !== story[n - 1].place || story[n - 1].state === "passing")
        : action !== "present";
      if (isNew) visits.push({ ...this.replay.elements[place], entered: time, parts: [] });
      const [visit, length] = [visits.at(-1), (story[n + 1]?.time ?? now) - time];
      if (visit.parts.at(-1)?.[0] === cause) visit.parts.at(-1)[1] += length;
      else if (length) visit.parts.push([cause, length]);
      visit.mishap ??= MISHAPS[action];
    });
    return visits;
  }

  /** One bar for its whole stay, and under it the time that went on each thing. */
  bar(visits) {
    const totals = new Map();
    const parts = visits.flatMap(({ name, doing, parts }) =>
      parts.map(([cause, length]) => {
        const kind = cause ? "waits" : cause === null ? "earlier" : "works";
        const what = {
          waits: `waiting for ${cause}`,
          earlier: "before this replay",
          works: "not waiting",
        }[kind];
        totals.set(what, [kind, (totals.get(what)?.[1] ?? 0) + length]);
        const title = `${name}: ${kind === "works" ? doing : what}, ${this.words.duration(length)}`;
        return html("i", {
          class: kind,
          title,
          "data-length": length,
          style: `flex-grow: ${1e6 * length}`,
        });
      }),
    );
    const rows = [...totals].map(([what, [kind, length]]) =>
      html(
        "li",
        { class: "bar" },
        html("span", {}, html("i", { class: kind }), what),
        html("b", {}, this.words.duration(length)),
      ),
    );
    return [html("div", { id: "stay" }, ...parts), html("ol", { id: "spent" }, ...rows)];
  }

  table(visits) {
    const row = (tag, texts) => html("tr", {}, ...texts.map((text) => html(tag, {}, text)));
    const total = (parts) => rough(sum(parts.map(([, length]) => length)));
    const rows = visits
      .slice(-VISITS_SHOWN)
      .map(({ name, kind, entered, parts, mishap }) =>
        row("td", [
          mishap ? `${name} (${mishap})` : name,
          this.words.time(entered),
          kind === "exit" ? "" : total(parts),
          kind === "exit" || !kind ? "" : total(parts.filter(([cause]) => cause)),
        ]),
      );
    const heading = visits.length > VISITS_SHOWN ? `The last ${VISITS_SHOWN}` : "Component";
    return html("table", {}, row("th", [heading, "Entered", "Stayed", "Waited"]), ...rows);
  }
}
