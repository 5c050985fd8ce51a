// Numbers, times and events as text.
"use strict";

const wholeFormat = new Intl.NumberFormat("en-US");
const roughFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const whole = (number) => wholeFormat.format(number);
const rough = (number) => (number >= 100 ? whole(Math.round(number)) : roughFormat.format(number));
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The lowest of 1, 2, 5, 10, 20 and so on that is at least `least`. */
function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * (1 - 1e-9));
}

class Words {
  constructor(replay) {
    this.replay = replay;
    this.unit = replay.unit ? ` ${replay.unit}` : "";
    const span = replay.end - replay.start || 1;
    const decimals = Math.min(Math.max(3 - Math.floor(Math.log10(span)), 2), 12);
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    this.timeFormat = new Intl.NumberFormat("en-US", digits);
    this.roundFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
    this.isOneDay = !replay.clock || this.date(replay.start) === this.date(replay.end);
  }

  /** The `zero` of clock.py that holds at a time. */
  zero(time) {
    const { zeros } = this.replay.clock;
    return (zeros.findLast(([since]) => since <= time) ?? zeros[0])[1];
  }

  /** Such as "2026-03-02T08:15:00.000Z", which is the model's local time despite its Z. */
  stamp(time) {
    const seconds = this.zero(time) + time * this.replay.clock.seconds;
    return new Date(Math.round(seconds * 1000)).toISOString();
  }

  date(time) {
    return this.stamp(time).slice(0, 10);
  }

  /** A time in a list or a panel. */
  time(time) {
    if (!this.replay.clock) return this.timeFormat.format(time);
    const stamp = this.stamp(time);
    const needsDay = !this.isOneDay || this.date(time) !== this.date(this.replay.start);
    return needsDay ? `${stamp.slice(5, 10)} ${stamp.slice(11, 16)}` : stamp.slice(11, 19);
  }

  /** A time that is likely to be round, such as a block's start. */
  roundTime(time) {
    if (!this.replay.clock) return this.roundFormat.format(time || 0);
    return this.time(time).replace(/(:\d\d):00$/, "$1");
  }

  clock(time) {
    if (!this.replay.clock) return this.time(time) + this.unit;
    return this.stamp(time).slice(0, 19).replace("T", " ");
  }

  duration(length) {
    return rough(length) + this.unit;
  }

  caption(place, view) {
    const figures = { count: view.count, entered: view.entered, on_duty: view.onDuty };
    const text = place.caption.replace(/\{(\w+)\}/g, (_, name) => whole(figures[name]));
    return view.lost ? `${text} · ${whole(view.lost)} lost` : text;
  }

  /** Who an event is about, or "" if it is about a component. */
  subject(event) {
    const { entity, size, action } = this.replay.events;
    if (!entity[event]) return "";
    const isBatch = size[event] > 1 || ["batch", "unbatch"].includes(action[event]);
    return `${isBatch ? "Batch" : "Entity"} ${entity[event]}`;
  }

  /** The rest of the sentence. */
  predicate(event) {
    const { events, places } = this.replay;
    const { name } = places[events.place[event]];
    const value = events.value[event];
    switch (events.action[event]) {
      case "generate":
        return `arrives at ${name}.`;
      case "receive":
        return this.entering(event);
      case "ready":
        return this.becomingReady(event);
      case "forward":
        return `leaves ${name} for ${places[value].name}.`;
      case "move":
        return `is ${rough(value)} along ${name}.`;
      case "lost":
        return `is lost at ${name}.`;
      case "reneged":
        return `gives up waiting in ${name}.`;
      case "balked":
        return `will not join ${name}.`;
      case "batch":
        return `closes at ${name} with ${plural(events.size[event], "member")}.`;
      case "unbatch":
        return `splits into ${plural(value, "part")} at ${name}.`;
      default:
        return `${name} shows “${value}”.`;
    }
  }

  entering(event) {
    const { name, kind } = this.replay.places[this.replay.events.place[event]];
    switch (kind) {
      case "exit":
        return `exits at ${name} after ${this.duration(this.replay.age(event))}.`;
      case "queue":
        return `joins ${name}.`;
      case "path":
        return `sets out along ${name}.`;
      case "conveyor":
        return `gets on ${name}.`;
      case "process":
        return `starts service at ${name}.`;
      default:
        return `enters ${name}.`;
    }
  }

  becomingReady(event) {
    const { name, kind } = this.replay.places[this.replay.events.place[event]];
    const ending = this.replay.events.state[event] === "blocked" ? ", but cannot leave." : ".";
    if (kind === "process") return `finishes at ${name}${ending}`;
    if (kind === "conveyor") return `reaches the end of ${name}${ending}`;
    return `is ready to leave ${name}.`;
  }
}
