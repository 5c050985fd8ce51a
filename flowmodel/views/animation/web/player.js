// Where the replay is and how it moves on, and the buttons, clock and keys that work it.
"use strict";

/** At the opening speed the window lasts a minute, unless events would then be too quick. */
const USUAL_SECONDS = 60;
const MOST_ARRIVALS_A_SECOND = 3;

/** How long the middling trip across the floor takes, or Infinity if there is none. */
function usualTrip({ way }) {
  const trips = way.filter((points) => Array.isArray(points?.[1]));
  const times = Float64Array.from(trips, (points) => points.at(-1)[0] - points[0][0]).sort();
  return times[times.length >> 1] || Infinity;
}

class Player {
  constructor(replays, onChange) {
    const [{ start, end, entities, events, stops }] = replays;
    Object.assign(this, { replays, onChange, start, end, time: start, steps: 0, request: null });
    const timesOf = ({ stops, events }) => stops.map((stop) => events.time[stop - 1]);
    /** The time of each step. With two plans, a step is all that happens at one time in either. */
    this.times = replays[1]
      ? Float64Array.from(new Set(replays.flatMap(timesOf))).sort()
      : timesOf({ stops, events });
    this.cursors = replays.map(({ first }) => first);
    const span = end - start || 1;
    const arrivals = entities.created.filter((time) => time >= start).length;
    const seconds = Math.max(USUAL_SECONDS, arrivals / MOST_ARRIVALS_A_SECOND);
    /** Model time per second. */
    this.speed = roundUp(Math.min(span / seconds, usualTrip(events)) / 1.5);
    this.speeds = [roundUp(this.speed / 20)];
    while (this.speeds.at(-1) < span / 5) this.speeds.push(roundUp(this.speeds.at(-1) * 1.5));
  }

  get isRunning() {
    return this.request !== null;
  }

  get isAtEnd() {
    return this.time === this.end && this.steps === this.times.length;
  }

  /** Go to just after all that happens at a time. `seconds` is how long it took to play there. */
  seek(when, seconds = 0) {
    const time = Math.min(Math.max(when, this.start), this.end);
    const cursors = this.replays.map(({ events }) => countUpTo(events.time, time));
    Object.assign(this, { time, cursors, steps: countUpTo(this.times, time) }).onChange(seconds);
  }

  /** Go to just after so many steps. */
  moveToStep(count) {
    const [steps, { replays, times }] = [Math.max(count, 0), this];
    this.stop();
    if (steps > times.length || (steps && replays[1]))
      return this.seek(times[steps - 1] ?? this.end);
    const cursors = replays.map(({ stops, first }) => stops[steps - 1] ?? first);
    Object.assign(this, { time: times[steps - 1] ?? this.start, cursors, steps }).onChange();
  }

  reset() {
    this.moveToStep(0);
  }

  step() {
    this.moveToStep(this.steps + 1);
  }

  /** If the clock has gone on since the latest event, going back to that is the first step. */
  back() {
    this.moveToStep(this.steps - !(this.time > this.times[this.steps - 1]));
  }

  run() {
    if (this.isAtEnd) this.reset();
    let before = performance.now();
    const tick = () => {
      // A tab that was hidden goes on from where it was.
      const seconds = Math.min((performance.now() - before) / 1000, 0.25);
      const time = this.time + seconds * this.speed;
      before = performance.now();
      this.request = time < this.end ? requestAnimationFrame(tick) : null;
      this.seek(time, this.isRunning ? Math.max(seconds, 1e-6) : 0);
    };
    this.request = requestAnimationFrame(tick);
    this.onChange();
  }

  toggle() {
    if (this.isRunning) this.pause();
    else this.run();
  }

  stop() {
    cancelAnimationFrame(this.request);
    this.request = null;
  }

  pause() {
    this.stop();
    this.onChange();
  }
}

class Controls {
  /** `keys` are those that other parts of the page answer to. */
  constructor(player, words, keys) {
    Object.assign(this, { player, words, clock: byId("clock"), speeds: byId("speed") });
    for (const name of ["reset", "back", "step", "toggle"])
      byId(name).addEventListener("click", () => player[name]());

    this.speeds.append(
      ...player.speeds.map((speed) => html("option", {}, `${words.duration(speed)} per second`)),
    );
    this.speeds.selectedIndex = countWhile(player.speeds, (speed) => speed < 0.99 * player.speed);
    this.speeds.addEventListener("change", () => this.changeSpeed(0));

    this.clock.style.width = `${words.clock(player.end).length + 2}ch`;
    this.clock.addEventListener("focus", () => {
      player.pause();
      this.clock.select();
    });
    this.clock.addEventListener("input", () => {
      this.isTyping = true;
      this.clock.setCustomValidity("");
    });
    this.clock.addEventListener("blur", () => this.stopTyping());

    this.keys = {
      " ": () => player.toggle(),
      ArrowRight: () => player.step(),
      ArrowLeft: () => player.back(),
      r: () => player.reset(),
      Home: () => player.reset(),
      End: () => player.moveToStep(Infinity),
      "+": () => this.changeSpeed(1),
      "=": () => this.changeSpeed(1),
      "-": () => this.changeSpeed(-1),
      t: () => this.clock.focus(),
      ...keys,
    };
    document.addEventListener("keydown", (event) => this.onKey(event));
    document.addEventListener("pointerdown", () => (this.isTabbing = false));
  }

  changeSpeed(change) {
    const { speeds } = this.player;
    const choice = Math.min(Math.max(this.speeds.selectedIndex + change, 0), speeds.length - 1);
    this.speeds.selectedIndex = choice;
    this.player.speed = speeds[choice];
  }

  goToTyped() {
    const { clock, player, words } = this;
    const { start, end } = player;
    const time = this.isTyping ? words.parse(clock.value, player.time) : player.time;
    if (typeof time === "number" && time >= start && time <= end) {
      this.stopTyping();
      player.seek(time);
      clock.select();
    } else {
      const hint = `Type a time from ${words.clock(start)} to ${words.clock(end)}.`;
      clock.setCustomValidity(typeof time === "string" ? time : hint);
      clock.reportValidity();
    }
  }

  stopTyping() {
    this.isTyping = false;
    this.clock.setCustomValidity("");
    this.show();
  }

  /** Whether a key belongs to the control that has the focus. */
  isTakenBy(target, key) {
    if (key === "Escape") return false;
    if (key === " ") {
      // Space works a control that was reached with Tab, but not one that was last clicked.
      return target === this.clock
        ? this.isTyping
        : this.isTabbing && target.matches("button, select");
    }
    const moves = key.length > 1 && this.isTabbing && target.matches("select, .scrolls");
    return moves || target.matches("#clock, #follow");
  }

  onKey(event) {
    const [key, { target }] = [event.key.length > 1 ? event.key : event.key.toLowerCase(), event];
    if (key === "Tab") this.isTabbing = true;
    if (target === this.clock && key === "Enter") return this.goToTyped();
    if (target === this.clock && key === "Escape") return this.clock.blur();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!Object.hasOwn(this.keys, key) || this.isTakenBy(target, key)) return;
    event.preventDefault();
    // Some browsers open a list or press a button on the key's release, whatever is prevented.
    if (key === " " && target.matches("select, button, #clock")) target.blur();
    this.keys[key]();
  }

  show() {
    const { time, start, steps, isRunning, isAtEnd } = this.player;
    const isAtStart = time === start && !steps;
    const text = this.words.clock(time);
    if (!this.isTyping && this.clock.value !== text) this.clock.value = text;
    setText(byId("toggle"), isRunning ? "Pause" : "Play");
    byId("toggle").classList.toggle("running", isRunning);
    for (const [name, off] of Object.entries({ reset: isAtStart, back: isAtStart, step: isAtEnd }))
      byId(name).setAttribute("aria-disabled", off);
  }
}
