// The chart of queue lengths, and the slider under it with its marks.
"use strict";

const SERIES_COLORS = ["amber", "kind 0", "kind 2", "kind 3", "kind 5"];
const seriesColor = ({ place }, rank) => themed(place < 0 ? "faint" : SERIES_COLORS[rank]);

const MOMENT_NAMES = { worst: "worst moment", breakdown: "breakdown", shift: "change of shift" };
const MOMENT_OF_NEWS = {
  "breaks down": "breakdown",
  "goes off duty": "shift",
  "comes on duty": "shift",
  "begins overtime": "shift",
};
/** Of the marks of one kind in such a share of the window, only the first is shown. */
const MARKS_APART = 1 / 100;

class Timeline {
  constructor(replay, words, player) {
    Object.assign(this, { replay, words, player });
    this.moments = this.findMoments();
    this.drawChart();
    byId("moments").append(...this.moments.map((moment) => this.mark(moment)));
    const kinds = Object.entries(MOMENT_NAMES).filter(([kind]) =>
      this.moments.some((m) => m.kind === kind),
    );
    byId("moment-key").append(
      ...kinds.map(([kind, name]) => html("span", {}, html("i", { class: kind }), name)),
    );
    this.listen();
  }

  share(time) {
    const { start, end } = this.replay;
    return (time - start) / (end - start || 1);
  }

  findMoments() {
    const { replay, words } = this;
    const moments = replay.troubles
      .filter(({ place, share }) => place >= 0 && share >= 0.05)
      .map(({ place, worst, most }) => {
        const text = `${whole(most)} waiting at ${replay.elements[place].name}`;
        return { kind: "worst", time: worst, text };
      });
    const latest = {};
    for (const number of replay.news) {
      const [kind, time] = [
        MOMENT_OF_NEWS[replay.events.cause[number]],
        replay.events.time[number],
      ];
      if (!kind || this.share(time) - latest[kind] < MARKS_APART) continue;
      latest[kind] = this.share(time);
      moments.push({ kind, time, text: words.predicate(replay.event(number)).slice(0, -1) });
    }
    return moments.sort((a, b) => a.time - b.time);
  }

  /** The keys [ and ] reach the marks, which would be too many to pass with Tab. */
  mark({ kind, time, text }) {
    const title = `${this.words.time(time)}: ${text}`;
    const style = `left: ${100 * this.share(time)}%`;
    const button = html("button", {
      style,
      title,
      "aria-label": title,
      tabindex: -1,
      "data-kind": kind,
    });
    button.append(html("i", { class: kind }));
    button.addEventListener("click", () => this.player.seek(time));
    return button;
  }

  /** Go to the next mark in a direction. */
  skip(direction) {
    const isBeyond = ({ time }) => (time - this.player.time) * direction > 0;
    const moment = direction > 0 ? this.moments.find(isBeyond) : this.moments.findLast(isBeyond);
    if (moment) this.player.seek(moment.time);
  }

  drawChart() {
    const { troubles, elements, warmupEnd, end } = this.replay;
    const name = ({ place }) => elements[place]?.name ?? "elsewhere";
    let stack = [];
    const stacks = troubles.map(
      ({ lengths }) => (stack = lengths.map((n, at) => n + (stack[at] ?? 0))),
    );
    const highest = Math.ceil(Math.max(1, ...stack));
    const series = stacks.map((tops, rank) => {
      const steps = tops.map((top, n) => `V${1 - top / highest}H${(n + 1) / tops.length}`);
      const style = `fill: ${seriesColor(troubles[rank], rank)}`;
      return svg("path", { style, d: `M0 1${steps.join("")}V1` });
    });
    const warmUp = Math.max(this.share(Math.min(warmupEnd, end)), 0);
    byId("lengths").append(svg("rect", { width: warmUp, height: 1 }), ...series.reverse());
    setText(byId("highest"), troubles.length ? whole(highest) : "");
    const swatch = (trouble, rank) =>
      html("i", { style: `background: ${seriesColor(trouble, rank)}` });
    byId("series").append(...troubles.map((t, rank) => html("span", {}, swatch(t, rank), name(t))));
  }

  listen() {
    const { start, end } = this.replay;
    const [chart, slider] = [byId("chart"), filled(byId("slider"), { min: start, max: end }, [])];
    // A slider keeps fewer digits than a time has, so its own end may fall just short.
    const seek = (time) => this.player.seek(end - time < 1e-12 * end ? end : time);
    slider.addEventListener("input", () => seek(slider.valueAsNumber));
    const scrub = ({ clientX }) => {
      const { left, width } = chart.getBoundingClientRect();
      seek(start + ((end - start) * (clientX - left)) / width);
    };
    chart.addEventListener("pointerdown", (event) => {
      chart.setPointerCapture(event.pointerId);
      scrub(event);
    });
    chart.addEventListener("pointermove", (event) => {
      if (chart.hasPointerCapture(event.pointerId)) scrub(event);
    });
  }

  fit() {
    const width = byId("chart").clientWidth;
    const fits = ([time, text]) =>
      Math.min(this.share(time), 1 - this.share(time)) * width + 20 >=
      (LETTER_WIDTH * text.length) / 2;
    const tick = ([time, text]) =>
      html("span", { style: `left: ${100 * this.share(time)}%` }, text);
    byId("ticks").replaceChildren(
      ...roundTimes(this.replay, this.words, width).filter(fits).map(tick),
    );
  }

  show(time) {
    byId("now").style.translate = `${100 * this.share(time)}%`;
    byId("slider").value = time;
    byId("slider").setAttribute("aria-valuetext", this.words.clock(time));
  }
}
