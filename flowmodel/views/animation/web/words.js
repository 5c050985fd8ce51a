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

const capital = (text) => text.replace(/^./u, (letter) => letter.toUpperCase());
const NONE = "–";

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const percent = (share) => `${Math.floor(100 * share + 0.5)}%`;

class Words {
  constructor(replay) {
    this.replay = replay;
    this.unit = replay.unit ? ` ${replay.unit}` : "";
    const span = replay.end - replay.start || 1;
    const decimals = Math.min(Math.max(3 - Math.floor(Math.log10(span)), 2), 12);
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    this.timeFormat = new Intl.NumberFormat("en-US", digits);
    this.roundFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
    this.isOneDay = !replay.clock || this.date(replay.start) === this.date(replay.end - span / 1e5);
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

  /** The model time that a reader means by some text, a question, or NaN. `near` settles the day. */
  parse(typed, near) {
    const { clock, start, end, unit } = this.replay;
    const digits = typed
      .replace(unit, "")
      .replace(/,(?=\d{3}\b)/g, "")
      .replace(",", ".")
      .trim();
    const number = digits ? Number(digits) : NaN;
    if (!clock || (typed.includes(unit) && !Number.isNaN(number))) return number;
    const text = typed
      .trim()
      .replace(/(\d\d?) ([a-z]{3})\b/i, (whole, day, name) => {
        const month = 1 + MONTHS.findIndex((each) => each.toLowerCase() === name.toLowerCase());
        return month ? `${month}-${day}` : whole;
      })
      .replace(/(^|[ T])(\d\d?)[.,h]?(\d\d)(?= ?[ap]m$|$)/i, "$1$2:$3")
      .replace(
        /(\d\d?)(:\d\d)? ?([ap])m$/i,
        (_, hour, minutes, half) => `${(hour % 12) + 12 * /p/i.test(half)}${minutes ?? ":00"}`,
      );
    const found = /^(?:(\d{4})-)?(?:(\d\d?)-(\d\d?))?[ T]*(?:(\d\d?):(\d\d)(?::(\d\d))?)?$/.exec(
      text,
    );
    if (!found || !(found[2] || found[4])) {
      const question = `Is that a time of day? Type it as 9:30, or as ${digits} ${unit} from the start.`;
      return Number.isNaN(number) ? NaN : question;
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

  /** What an entity is called or, with none given, those of the first Arrivals. */
  noun(entity) {
    const { elements } = this.replay;
    const first = elements.find(({ kind }) => kind === "source") ?? elements[0];
    return (elements[this.replay.about(entity).source] ?? first).noun;
  }

  /** Who an event is about, or "" if it is not about an entity. */
  subject({ entity, size, action }) {
    if (this.replay.sideActions.has(action)) return "";
    if (size > 1 || ["batch", "unbatch"].includes(action)) return `Batch ${entity}`;
    const { parent } = this.replay.about(entity);
    if (!parent) return `${capital(this.noun(entity))} ${entity}`;
    return `Piece ${entity} of ${this.replay.about(parent).parent ? "piece" : this.noun(entity)} ${parent}`;
  }

  /** The rest of the sentence. */
  predicate(event) {
    const { elements } = this.replay;
    const [{ name, kind, ending }, { value, cause }] = [elements[event.place], event];
    const waits = cause && `is waiting for ${cause} at ${name}`;
    const andWaits = cause && `, and is waiting for ${cause}`;
    const age = () => this.duration(event.time - this.replay.about(event.entity).created);
    const entering = { queue: "joins", path: "sets out along", conveyor: "gets on" }[kind];
    const finishing = { process: "finishes at", conveyor: "reaches the end of" }[kind];
    const sentences = {
      generate: () => `${kind === "split" ? "is made" : "arrives"} at ${name}`,
      receive() {
        if (kind === "exit") return `${ending || `exits at ${name}`} after ${age()}`;
        if (entering) return `${entering} ${name}`;
        return (
          (event.state !== "ready" && waits) ||
          `${kind === "process" ? "starts service at" : "enters"} ${name}`
        );
      },
      ready: () =>
        finishing ? `${finishing} ${name}${andWaits}` : waits || `is ready to leave ${name}`,
      present: () => `is at ${name} from the start`,
      wait: () => waits || `goes on at ${name}`,
      forward: () => `leaves ${name} for ${elements[value].name}`,
      move: () => `is ${rough(event.way)} along ${name}`,
      lost: () => `is lost at ${name}`,
      consumed: () => `is ${kind === "join" ? "joined" : "used up"} at ${name}`,
      reneged: () => `gives up waiting in ${name}`,
      balked: () => `will not join ${name}`,
      batch: () => `closes at ${name} with ${plural(event.size, "member")}`,
      unbatch: () => `splits into ${plural(value, "part")} at ${name}`,
      split: () => `splits into ${plural(value.length, "piece")} at ${name}`,
      join: () => `is joined from ${plural(value.length, "piece")} at ${name}`,
      kit: () => `takes in a kit of ${whole(value.length)} more at ${name}`,
      interrupted: () =>
        `is interrupted at ${name}${value ? ` by ${this.noun(value)} ${value}` : ""}`,
      show: () => `${name} shows “${value}”`,
      gate: () => `The gate of ${name} ${value ? "opens" : "closes"}`,
      slots: () => `${name} has ${plural(value, "slot")}`,
      halt: () => `${name} ${value ? `stops (${value})` : "runs again"}`,
      level: () => `${name} has ${exact(value)} in stock`,
      "warm-up": () => "The warm-up ends, and the figures start again",
      member: () =>
        `${this.member(event)} ${cause}${cause === "breaks down" && value ? ` (${value})` : ""}`,
    };
    return sentences[event.action]?.() ?? `is at ${name}`;
  }
}
