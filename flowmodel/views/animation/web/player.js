// Where the replay is, and how it moves on.
"use strict";

/** At the opening speed the window lasts a minute, unless events would then be too quick. */
const USUAL_SECONDS = 60;
const MOST_ARRIVALS_A_SECOND = 3;

/** How long the middling trip across the floor takes, or Infinity if there is none. */
function usualTrip({ action, value }) {
  const courses = value.filter((course, n) => action[n] === "trip" && course.length > 1);
  const times = Float64Array.from(courses, (course) => course.at(-1)[0] - course[0][0]).sort();
  return times[times.length >> 1] || Infinity;
}

class Player {
  constructor(replay, onChange) {
    Object.assign(this, {
      replay,
      onChange,
      time: replay.start,
      cursor: replay.first,
      request: null,
    });
    const span = replay.end - replay.start || 1;
    const seconds = Math.max(USUAL_SECONDS, replay.entities.ids.length / MOST_ARRIVALS_A_SECOND);
    /** Model time per second. */
    this.speed = roundUp(Math.min(span / seconds, usualTrip(replay.events)) / 1.5);
    this.speeds = [roundUp(this.speed / 20)];
    while (this.speeds.at(-1) < span / 5) this.speeds.push(roundUp(this.speeds.at(-1) * 1.5));
  }

  get isRunning() {
    return this.request !== null;
  }

  get isAtStart() {
    return this.time === this.replay.start && this.cursor === this.replay.first;
  }

  get isAtEnd() {
    return this.time === this.replay.end && this.cursor === this.replay.events.time.length;
  }

  /** `seconds` is how long it took to play on to there, and 0 for a jump. */
  moveTo(time, cursor, seconds = 0) {
    Object.assign(this, { time, cursor });
    this.onChange(seconds);
  }

  /** Go to just after all that happens at this time. */
  seek(time, seconds = 0) {
    const within = Math.min(Math.max(time, this.replay.start), this.replay.end);
    this.moveTo(within, this.replay.cursorAt(within), seconds);
  }

  reset() {
    this.stop();
    this.moveTo(this.replay.start, this.replay.first);
  }

  /** Go to just after so many steps. */
  moveToStep(steps) {
    const { stops, events, end } = this.replay;
    this.stop();
    if (steps <= 0) this.reset();
    else if (steps > stops.length) this.seek(end);
    else this.moveTo(events.time[stops[steps - 1] - 1], stops[steps - 1]);
  }

  step() {
    this.moveToStep(this.replay.stepsBy(this.cursor) + 1);
  }

  /** If the clock has gone on since the latest event, going back to that is the first step. */
  back() {
    const steps = this.replay.stepsBy(this.cursor);
    const hasGoneOn = this.time > this.replay.events.time[this.replay.stops[steps - 1] - 1];
    this.moveToStep(hasGoneOn ? steps : steps - 1);
  }

  run() {
    if (this.isRunning) return;
    if (this.isAtEnd) this.reset();
    let before = performance.now();
    const tick = () => {
      // A tab that was hidden goes on from where it was.
      const seconds = Math.min((performance.now() - before) / 1000, 0.25);
      const time = this.time + seconds * this.speed;
      before = performance.now();
      this.request = time < this.replay.end ? requestAnimationFrame(tick) : null;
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
