// The data that replay_page.py packed, indexed so that any moment can be looked up at once.
// A cursor is the number of events that have happened. replay_script.py explains their columns.
"use strict";

function decoded(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = letters.charCodeAt(n);
  return new Blob([bytes]);
}

async function unpack(text) {
  const stream = decoded(text).stream().pipeThrough(new DecompressionStream("gzip"));
  const { plans, ...shared } = await new Response(stream).json();
  for (const plan of plans) plan.picture &&= await createImageBitmap(decoded(plan.picture));
  return plans.map((plan) => new Replay({ ...shared, ...plan }));
}

/** Undo what `_column` in replay_page.py did. */
function expanded(column) {
  const { steps, distinct, ahead, always, length } = column;
  let code = 0;
  if (steps) return steps.map((step) => (distinct ? distinct[(code += step)] : (code += step)));
  if (ahead) return Int32Array.from(ahead).map((by, n) => (by < 0 ? ahead.length : n + by));
  return Array.isArray(column) ? column : Array(length).fill(always);
}

/** How many items at the start of a sorted list pass a test. */
function countWhile(list, test) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

const countUpTo = (numbers, limit) => countWhile(numbers, (number) => number <= limit);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
/** The value of a `Reading` of readings.py at a time. */
const read = ([times, values], time) => values[Math.max(countUpTo(times, time) - 1, 0)] ?? null;

/** One row of a table that is kept as columns. */
function rowOf(columns, number) {
  const row = { number };
  for (const name in columns) row[name] = columns[name][number];
  return row;
}

class Replay {
  constructor(data) {
    Object.assign(this, data, { told: expanded(data.told), stops: expanded(data.stops) });
    for (const table of [this.events, ...this.signs])
      for (const name in table) table[name] = expanded(table[name]);
    this.sideActions = new Set(data.sideActions);
    const { time, action, place, cause, until } = this.events;
    /** By place, the events in which an entity comes in, and those in which it goes out. */
    this.doors = this.elements.map(() => [[], []]);
    /** The events that bring news of a member or a belt. */
    this.news = [];
    /** For each event of an entity, the one that began its visit. */
    this.began = new Int32Array(action.length).map((_, event) => event);
    action.forEach((name, event) => {
      if (action[until[event]] !== "receive") this.began[until[event]] = this.began[event];
      if (time[event] < this.start) return;
      if (name === "halt" || (name === "member" && cause[event])) this.news.push(event);
      this.doors[place[event]][{ generate: 0, receive: 0, forward: 1 }[name]]?.push(event);
    });
  }

  event(number) {
    return rowOf(this.events, number);
  }

  /** When an entity was created, its source and its parent; {} if it is not in the replay. */
  about(entity) {
    const { ids, created, sources, parents } = this.entities;
    const n = countUpTo(ids, entity) - 1;
    return ids[n] === entity ? { created: created[n], source: sources[n], parent: parents[n] } : {};
  }

  /** A `Sign` of signs.py, with its `Wording`. */
  sign(place, cursor) {
    const sign = rowOf(this.signs[place], countUpTo(this.signs[place].cursor, cursor) - 1);
    const [lines, held, servers, onDuty, activity, level] = this.wordings[sign.wording];
    return Object.assign(sign, { lines, held, servers, onDuty, activity, level });
  }

  /** The events that hold at a cursor: entities in their turn, and then members. */
  holding(cursor) {
    if (cursor === this.held?.cursor) return this.held.events;
    const [{ until }, events] = [this.events, []];
    for (let n = 0; n < cursor; n++) if (until[n] >= cursor) events.push(this.event(n));
    events.sort((a, b) => (a.action === "member") - (b.action === "member") || a.turn - b.turn);
    this.held = { cursor, events };
    return events;
  }

  /** The event that holds for an entity at a cursor, if it is inside. */
  latest(entity, cursor) {
    return this.holding(cursor).find((e) => e.entity === entity && !this.sideActions.has(e.action));
  }

  /** The hand-overs from one cursor to another. */
  hops(from, to) {
    const found = [];
    for (let n = from; n < to; n++)
      if (this.events.action[n] === "forward") found.push(this.event(n));
    return found;
  }
}
