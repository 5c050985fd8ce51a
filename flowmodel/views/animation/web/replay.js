// The data that page.py packed, indexed so that any moment can be looked up at once.
// A cursor is the number of events that have happened. events.py explains their columns.
"use strict";

function decoded(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = letters.charCodeAt(n);
  return new Blob([bytes]);
}

async function unpack(text) {
  const stream = decoded(text).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = await new Response(stream).json();
  return { ...data, picture: data.picture && (await createImageBitmap(decoded(data.picture))) };
}

/** Undo what `_column` in page.py did. */
function expanded(column) {
  const { steps, distinct, ahead, always, length } = column;
  let code = 0;
  if (steps) return steps.map((step) => (distinct ? distinct[(code += step)] : (code += step)));
  if (ahead) return Int32Array.from(ahead).map((by, n) => (by < 0 ? ahead.length : n + by));
  return Array.isArray(column) ? column : Array(length).fill(always);
}

/** How many items at the start of a sorted list pass a test. */
function countWhile(list, test) {
  let low = 0;
  let high = list.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

const countBefore = (events, cursor) => countWhile(events, (event) => event < cursor);
const lastBefore = (events, cursor) => events[countBefore(events, cursor) - 1];

const SIDE_ACTIONS = new Set(["member", "attribute", "show", "level", "gate", "held up", "trip"]);

class Replay {
  constructor(data) {
    Object.assign(this, data, { told: expanded(data.told), stops: expanded(data.stops) });
    for (const [name, column] of Object.entries(data.events)) this.events[name] = expanded(column);
    this.listByPlace();
  }

  listByPlace() {
    const { action, place, state, cause, until } = this.events;
    this.lists = this.elements.map(() => ({ receive: [], forward: [], lost: [], "held up": [] }));
    /** The events in which an entity leaves the system, and those that bring news of a member. */
    [this.exits, this.news] = [[], []];
    /** For each event of an entity, the one that began its visit. */
    this.began = new Int32Array(action.length).map((_, event) => event);
    for (let event = 0; event < action.length; event++) {
      const name = action[event] === "generate" ? "receive" : action[event];
      if (until[event] < action.length && action[until[event]] !== "receive")
        if (!SIDE_ACTIONS.has(name)) this.began[until[event]] = this.began[event];
      if (event < this.first && name !== "held up") continue;
      if (name === "member" && cause[event]) this.news.push(event);
      this.lists[place[event]][name]?.push(event);
      const isExit = state[event] === "gone" && this.elements[place[event]].kind === "exit";
      if (isExit && !this.fact("parents", this.events.entity[event])) this.exits.push(event);
    }
  }

  /** One event, with the fields of `Event` in events.py. */
  event(n) {
    const { time, place, action, entity, state, size, leader, turn, seat, cause, tag, value } =
      this.events;
    return {
      number: n,
      time: time[n],
      place: place[n],
      action: action[n],
      entity: entity[n],
      state: state[n],
      size: size[n],
      leader: leader[n],
      turn: turn[n],
      seat: seat[n],
      cause: cause[n],
      tag: tag[n],
      value: value[n],
    };
  }

  /** A field of `Entities` in entities.py, or undefined for an id that is not in the replay. */
  fact(name, entity) {
    const row = countBefore(this.entities.ids, entity);
    return this.entities.ids[row] === entity ? this.entities[name][row] : undefined;
  }

  cursorAt(time) {
    return countWhile(this.events.time, (when) => when <= time);
  }

  /** How many steps of the player are complete. */
  stepsBy(cursor) {
    return countWhile(this.stops, (stop) => stop <= cursor);
  }

  /** How long an event's entity had been in the system. */
  age(event) {
    return this.events.time[event] - this.fact("created", this.events.entity[event]);
  }

  /** The events that hold at a cursor. */
  holding(cursor) {
    const found = [];
    const { until } = this.events;
    for (let event = 0; event < cursor; event++) {
      if (until[event] >= cursor) found.push(this.event(event));
    }
    return found;
  }

  /** What an entity is waiting for at a cursor: by default, at the end of its event's instant. */
  causeOf({ place, cause, state, time }, cursor = this.cursorAt(time)) {
    if (!cause || state !== "ready" || this.elements[place].onward.length > 1) return cause;
    return this.events.value[lastBefore(this.lists[place]["held up"], cursor)] || cause;
  }

  /** The hand-overs from one cursor to another. */
  hops(from, to) {
    const found = [];
    for (let event = from; event < to; event++) {
      if (this.events.action[event] === "forward") found.push(this.event(event));
    }
    return found;
  }

  /** A `Tally` of before_window.py, brought up to the cursor. */
  tally(place, cursor) {
    const { time, entity } = this.events;
    const [lists, opening] = [this.lists[place], this.opening[place]];
    const last = (name, took, otherwise) => {
      const event = lastBefore(lists[name], cursor);
      return event === undefined ? otherwise : [entity[event], time[event], took(event)];
    };
    return {
      entered: opening.entered + countBefore(lists.receive, cursor),
      left: opening.left + countBefore(lists.forward, cursor),
      lost: opening.lost + countBefore(lists.lost, cursor),
      lastIn: last("receive", (event) => this.age(event), opening.lastIn),
      lastOut: last("forward", (event) => time[event] - time[this.began[event]], opening.lastOut),
    };
  }
}
