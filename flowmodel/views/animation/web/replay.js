// The data that page.py packed, indexed so that any moment can be looked up at once.
// A cursor is the number of events that have happened. events.py explains their columns.
"use strict";

async function unpack(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = letters.charCodeAt(n);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** A column may come as its distinct values, and the steps from each item's value to the next. */
function expanded(column) {
  let code = 0;
  return column.distinct ? column.steps.map((step) => column.distinct[(code += step)]) : column;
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

class Replay {
  constructor(data) {
    Object.assign(this, data);
    for (const [name, column] of Object.entries(data.events)) this.events[name] = expanded(column);
    this.rowOf = new Map(data.entities.ids.map((id, row) => [id, row]));
    this.linkJourneys();
    this.listByPlace();
  }

  /** For each event: its entity's next, and the one that began its visit. */
  linkJourneys() {
    const { entity, action, state } = this.events;
    this.next = new Int32Array(entity.length).fill(entity.length);
    this.began = new Int32Array(entity.length);
    /** The cursor up to which an event is what the picture shows of its entity. */
    this.showsUntil = new Int32Array(entity.length);
    this.firstEvent = new Map();
    const latest = new Map();
    entity.forEach((id, event) => {
      if (!id) return;
      const before = latest.get(id);
      if (before === undefined) this.firstEvent.set(id, event);
      else this.next[before] = this.showsUntil[before] = event;
      const begins = before === undefined || action[event] === "receive";
      this.began[event] = begins ? event : this.began[before];
      if (state[event] !== "gone") this.showsUntil[event] = entity.length;
      latest.set(id, event);
    });
  }

  listByPlace() {
    const { action, place } = this.events;
    this.lists = this.places.map(() => ({
      receive: [],
      forward: [],
      lost: [],
      member: [],
      show: [],
    }));
    this.exits = [];
    for (let event = this.first; event < action.length; event++) {
      const name = action[event] === "generate" ? "receive" : action[event];
      this.lists[place[event]][name]?.push(event);
      if (this.places[place[event]].kind === "exit") this.exits.push(event);
    }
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
    return this.events.time[event] - this.entities.created[this.rowOf.get(this.events.entity[event])];
  }

  /** How long an event's entity had been in its component. */
  stay(event) {
    return this.events.time[event] - this.events.time[this.began[event]];
  }

  /** The latest event of each entity that is inside. */
  inside(cursor) {
    const found = [];
    const { showsUntil } = this;
    for (let event = 0; event < cursor; event++) {
      if (showsUntil[event] >= cursor) found.push(event);
    }
    return found;
  }

  /** A `Tally` of before_window.py, brought up to the cursor. */
  tally(place, cursor) {
    const { time, entity, value } = this.events;
    const [lists, opening] = [this.lists[place], this.opening[place]];
    const last = (name, read, otherwise) => {
      const event = lastBefore(lists[name], cursor);
      return event === undefined ? otherwise : read(event);
    };
    return {
      entered: opening.entered + countBefore(lists.receive, cursor),
      left: opening.left + countBefore(lists.forward, cursor),
      lost: opening.lost + countBefore(lists.lost, cursor),
      lastIn: last("receive", (e) => [entity[e], time[e], this.age(e)], opening.lastIn),
      lastOut: last("forward", (e) => [entity[e], time[e], this.stay(e)], opening.lastOut),
      members: lists.member
        .slice(0, countBefore(lists.member, cursor))
        .reduce((all, e) => ((all[value[e][0]] = value[e].slice(1)), all), { ...opening.members }),
      sign: last("show", (e) => value[e], opening.sign),
    };
  }
}
