// Numbers, times and events as text.
"use strict";

const wholeFormat = new Intl.NumberFormat("en-US");
const roughFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const exactFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 10 });
const exact = (number) => exactFormat.format(number);
const whole = (number) => wholeFormat.format(number);
const rough = (number) => (number >= 100 ? whole(Math.round(number)) : roughFormat.format(number));
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The lowest of 1, 2, 5, 10, 20 and so on that is at least `least`. */
function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * (1 - 1e-9));
}

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const percent = (share) => `${Math.floor(100 * share + 0.5)}%`;

const DOINGS = { queue: "in transit", process: "in service", move: "travelling" };
/** What an entity that is not waiting does in a component. */
const doing = ({ kind, motion }) => (motion ? "riding" : (DOINGS[kind] ?? "held"));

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
    const day = `${Number(stamp.slice(8, 10))} ${MONTHS[stamp.slice(5, 7) - 1]}`;
    return needsDay ? `${day} ${stamp.slice(11, 16)}` : stamp.slice(11, 19);
  }

  /** A time that is likely to be round, such as a block's start. */
  roundTime(time) {
    if (!this.replay.clock) return this.roundFormat.format(time || 0);
    return this.time(time).replace(/(:\d\d):00$/, "$1");
  }

  clock(time) {
    if (!this.replay.clock) return this.time(time) + this.unit;
    return this.stamp(time)
      .slice(this.isOneDay ? 11 : 0, 19)
      .replace("T", " ");
  }

  duration(length) {
    return rough(length) + this.unit;
  }

  /** The model time that a reader means by some text, or NaN. `near` settles the day. */
  parse(text, near) {
    const { clock, start, end } = this.replay;
    text = text.replace(/(\d\d?) ([a-z]{3})\b/i, (typed, day, name) => {
      const month = 1 + MONTHS.findIndex((each) => each.toLowerCase() === name.toLowerCase());
      return month ? `${month}-${day}` : typed;
    });
    const found =
      /^\s*(?:(\d{4})-)?(?:(\d\d?)-(\d\d?))?[ T]*(?:(\d\d?):(\d\d)(?::(\d\d))?)?\s*$/.exec(text);
    if (!clock || !found || !(found[2] || found[4])) {
      const digits = text
        .replace(this.replay.unit, "")
        .replace(/,(?=\d{3}\b)/g, "")
        .trim();
      return digits ? Number(digits.replace(",", ".")) : NaN;
    }
    const today = this.date(near).split("-");
    const [year, month, day, ...hours] = found
      .slice(1)
      .map((part, n) => Number(part ?? today[n] ?? 0));
    if (month > 12 || day > 31 || hours[0] > 24 || hours[1] > 59 || hours[2] > 59) return NaN;
    const times = (found[2] ? [0] : [0, 1, -1]).map((days) => {
      const seconds = Date.UTC(year, month - 1, day + days, ...hours) / 1000;
      const under = (zero) => (seconds - zero) / clock.seconds;
      return under(
        (clock.zeros.findLast(([since, zero]) => under(zero) >= since) ?? clock.zeros[0])[1],
      );
    });
    return times.find((time) => time >= start && time <= end) ?? times[0];
  }

  /** A member of a pool, or a server. */
  member({ place, seat }) {
    const { name, kind } = this.replay.elements[place];
    return kind === "pool" ? `${name} no. ${seat + 1}` : `Server ${seat + 1} of ${name}`;
  }

  /** Who an event is about, or "" if it is not about an entity. */
  subject({ entity, size, action }) {
    if (SIDE_ACTIONS.has(action)) return "";
    if (size > 1 || ["batch", "unbatch"].includes(action)) return `Batch ${entity}`;
    return `${this.replay.fact("parents", entity) ? "Piece" : "Entity"} ${entity}`;
  }

  /** The rest of the sentence. */
  predicate(event) {
    const { elements } = this.replay;
    const { name, kind } = elements[event.place];
    const { value } = event;
    switch (event.action) {
      case "generate":
        return `${kind === "split" ? "is made" : "arrives"} at ${name}.`;
      case "receive":
        return this.entering(event, name, kind);
      case "ready":
        return this.becomingReady(event, name, kind);
      case "wait":
        return event.cause ? `is waiting for ${event.cause} at ${name}.` : `goes on at ${name}.`;
      case "forward":
        return `leaves ${name} for ${elements[value].name}.`;
      case "move":
        return `is ${rough(value)} along ${name}.`;
      case "lost":
        return `is lost at ${name}.`;
      case "consumed":
        return `is ${kind === "join" ? "joined" : "used up"} at ${name}.`;
      case "reneged":
        return `gives up waiting in ${name}.`;
      case "balked":
        return `will not join ${name}.`;
      case "batch":
        return `closes at ${name} with ${plural(event.size, "member")}.`;
      case "unbatch":
        return `splits into ${plural(value, "part")} at ${name}.`;
      case "split":
        return `splits into ${plural(value.length, "piece")} at ${name}.`;
      case "join":
        return `is joined from ${plural(value.length, "piece")} at ${name}.`;
      case "kit":
        return `takes in a kit of ${whole(value.length)} more at ${name}.`;
      case "interrupted":
        return `is interrupted at ${name}${value ? ` by entity ${value}` : ""}.`;
      case "show":
        return `${name} shows “${value}”.`;
      case "gate":
        return `The gate of ${name} ${value ? "opens" : "closes"}.`;
      case "level":
        return `${name} has ${exact(value)} in stock.`;
      case "member":
        return `${this.member(event)} ${event.cause}.`;
      default:
        return `is at ${name}.`;
    }
  }

  entering(event, name, kind) {
    if (kind === "exit")
      return `exits at ${name} after ${this.duration(this.replay.age(event.number))}.`;
    if (kind === "queue") return `joins ${name}.`;
    if (kind === "path") return `sets out along ${name}.`;
    if (kind === "conveyor") return `gets on ${name}.`;
    if (event.cause && event.state !== "ready") return `is waiting for ${event.cause} at ${name}.`;
    return kind === "process" ? `starts service at ${name}.` : `enters ${name}.`;
  }

  becomingReady(event, name, kind) {
    const ending = event.cause ? `, and is waiting for ${this.replay.causeOf(event)}.` : ".";
    if (kind === "process") return `finishes at ${name}${ending}`;
    if (kind === "conveyor") return `reaches the end of ${name}${ending}`;
    return event.cause
      ? `is waiting for ${this.replay.causeOf(event)} at ${name}.`
      : `is ready to leave ${name}.`;
  }
}
