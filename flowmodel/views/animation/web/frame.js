// What each component shows at one moment. frame.py reads the same events the same way.
"use strict";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const countIn = (members, state) => members.filter((member) => member.state === state).length;

class View {
  constructor(element, tally) {
    Object.assign(this, tally, {
      element,
      occupants: [],
      members: [],
      notes: {},
      courses: new Map(),
    });
  }

  get figures() {
    return {
      entered: this.entered,
      count: sum(this.occupants.map(({ event }) => event.size)),
      level: this.notes.level ?? 0,
      busy: countIn(this.members, "serving"),
      on_duty: this.members.length - countIn(this.members, "off duty"),
    };
  }

  /** How many wait for each thing, the most first. */
  get waiting() {
    const counts = new Map();
    for (const { cause, event } of this.occupants)
      if (cause) counts.set(cause, (counts.get(cause) ?? 0) + event.size);
    return [...counts].sort((a, b) => b[1] - a[1]);
  }

  /** The occupants, with those who share a server together. */
  get groups() {
    const found = new Map();
    for (const occupant of this.occupants) {
      const key = occupant.event.seat >= 0 ? occupant.event.seat : -occupant.event.entity;
      if (found.has(key)) found.get(key).push(occupant);
      else found.set(key, [occupant]);
    }
    return [...found.values()];
  }

  /** Since the start of the run. */
  utilization(now) {
    const total = (column, counts) =>
      sum(
        this.members.map(({ value, time, state }) => value[column] + (now - time) * counts(state)),
      );
    const duty = total(1, (state) => state !== "off duty");
    return duty ? Math.min(total(0, (state) => state === "serving") / duty, 1) : 0;
  }

  /** Bring the riders of a Path or Conveyor up to a time. motion.py explains the rule. */
  ride({ time, value }, now) {
    const { length, speed, step, rigid } = this.element.motion;
    const head = this.occupants[0]?.noted;
    let ahead = this.lastOut ? length + speed * (now - this.lastOut[1]) : Infinity;
    let stands = false;
    for (const occupant of this.occupants) {
      const { event } = occupant;
      if (step) {
        occupant.position = event.action === "receive" ? 0 : event.value;
        continue;
      }
      const unhindered = speed * (now - time[event.turn]);
      const limit = Math.min(ahead - value[event.turn], length);
      stands = (unhindered >= limit && (stands || limit === length)) || limit < 0;
      occupant.position = ahead = Math.max(Math.min(unhindered, limit), 0);
      occupant.cause = stands || (rigid && head) ? head || this.element.ownLack : occupant.noted;
    }
  }
}

class Frame {
  constructor(replay, cursor) {
    Object.assign(this, { replay, cursor, passing: [], entities: new Map(), attributes: [] });
    this.views = replay.elements.map((element, n) => new View(element, replay.tally(n, cursor)));
    for (const event of replay.holding(cursor)) this.file(event);
    for (const { occupants, members } of this.views) {
      occupants.sort((a, b) => a.event.turn - b.event.turn);
      members.sort((a, b) => a.seat - b.seat);
    }
  }

  file(event) {
    const view = this.views[event.place];
    if (event.action === "member") view.members.push(event);
    else if (event.action === "attribute") this.attributes.push(event);
    else if (event.action === "trip")
      view.courses.set(event.seat < 0 ? event.entity : event.seat, event.value);
    else if (!event.state) view.notes[event.action] = event.value;
    else {
      const cause = this.replay.causeOf(event, this.cursor);
      const occupant = { event, cause, noted: cause, position: 0 };
      this.entities.set(event.entity, occupant);
      // Only a step stops with an entity between two components.
      if (event.size && event.state === "passing") this.passing.push(occupant);
      else if (event.size && event.state !== "apart") view.occupants.push(occupant);
    }
  }

  at(time) {
    this.time = time;
    for (const view of this.views) if (view.element.motion) view.ride(this.replay.events, time);
    return this;
  }

  /** The members of pools that are with an entity. */
  heldBy(entity) {
    const pools = this.views.filter(({ element }) => element.kind === "pool");
    return pools.flatMap(({ members }) => members.filter((member) => member.entity === entity));
  }
}
