// The events so far, in plain sentences.
"use strict";

const LOG_LINES = 60;

class Log {
  constructor(replay, words) {
    Object.assign(this, { replay, words, lines: new Map() });
  }

  show(cursor) {
    const { told } = this.replay;
    const steps = this.replay.stepsBy(cursor);
    const events = told.slice(Math.max(steps - LOG_LINES, 0), steps).reverse();
    setText(byId("progress"), `${whole(steps)} of ${whole(told.length)}`);
    refill(byId("latest"), steps, () =>
      steps ? this.sentence(events[0]) : ["Press Play, or Step for one event."],
    );
    refill(byId("log"), steps, () => {
      this.lines = new Map(
        events.map((event) => [event, this.lines.get(event) ?? this.line(event)]),
      );
      return this.lines.values();
    });
  }

  line(event) {
    const time = html("time", {}, this.words.time(this.replay.events.time[event]));
    return html("li", {}, time, html("span", {}, ...this.sentence(event)));
  }

  sentence(number) {
    const event = this.replay.event(number);
    const [subject, predicate] = [this.words.subject(event), this.words.predicate(event)];
    return subject ? [entityButton(event.entity, subject), ` ${predicate}`] : [predicate];
  }
}
