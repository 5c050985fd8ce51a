// The chart of queue lengths, and the slider under it with its marks.
"use strict";

const SERIES_COLORS = ["amber", "kind 0", "kind 2", "kind 3", "kind 5"];
const seriesColor = ({ place }, rank) => themed(place < 0 ? "faint" : SERIES_COLORS[rank]);

const MOMENT_NAMES = { worst: "worst moment", breakdown: "breakdown", shift: "shift or break" };
const MOMENT_OF_NEWS = {
  "breaks down": "breakdown",
  "stops for maintenance": "breakdown",
  "takes a break": "shift",
  "goes off duty": "shift",
  "comes on duty": "shift",
  "begins overtime": "shift",
};
/** Of the marks of one kind in such a share of the window, only the first is shown. */
const MARKS_APART = 1 / 100;

class Timeline {
  constructor(replays, words, player) {
    Object.assign(this, { replay: replays[0], words, player });
    this.moments = replays[1] ? [] : this.findMoments();
    this.drawChart(replays);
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
      const event = replay.event(number);
      const { action, value, cause, time } = event;
      const kind = action === "halt" && value ? "breakdown" : MOMENT_OF_NEWS[cause];
      if (!kind || this.share(time) - latest[kind] < MARKS_APART) continue;
      latest[kind] = this.share(time);
      moments.push({ kind, time, text: words.predicate(event) });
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

  /** One run's places are stacked. Of two plans, each has a line for all its waiting. */
  drawChart(replays) {
    const { troubles, elements, warmupEnd, end } = this.replay;
    const stacked = (parts) =>
      parts.reduce((tops, { lengths }) => lengths.map((n, at) => n + (tops[at] ?? 0)), []);
    const series = replays[1]
      ? replays.map(({ name, troubles }, n) => [name, themed(`kind ${1 - n}`), stacked(troubles)])
      : troubles.map((trouble, n) => [
          elements[trouble.place]?.name ?? "elsewhere",
          seriesColor(trouble, n),
          stacked(troubles.slice(0, n + 1)),
        ]);
    const highest = Math.ceil(Math.max(1, ...series.flatMap(([, , tops]) => tops)));
    const paths = series.map(([, color, tops]) => {
      const steps = tops.map((top, n) => `V${1 - top / highest}H${(n + 1) / tops.length}`);
      return svg("path", { style: `color: ${color}`, d: `M0 1${steps.join("")}V1H1` });
    });
    const warmUp = Math.max(this.share(Math.min(warmupEnd, end)), 0);
    byId("lengths").append(svg("rect", { width: warmUp, height: 1 }), ...paths.reverse());
    setText(byId("highest"), series.length ? whole(highest) : "");
    for (const [name, color] of series)
      byId("series").append(html("span", {}, html("i", { style: `background: ${color}` }), name));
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

/** Says where the waiting is, when it is worst and for what. A click goes there. */
function showTroubles(replay, words, goTo) {
  const { troubles, elements } = replay;
  const strong = (text) => html("b", {}, text);
  const when = (time) =>
    replay.clock ? words.time(time).replace(/^(\d\d:\d\d):\d\d$/, "$1") : words.duration(time);
  const button = (trouble, ...children) => {
    const element = html("button", {}, ...children);
    element.addEventListener("click", () => goTo(trouble));
    return element;
  };
  const causes = (trouble) => {
    const main = trouble.causes.filter(([, share]) => share >= 0.1);
    const named = main.map(([cause, share]) =>
      main.length > 1 ? `${cause} (${percent(share)})` : cause,
    );
    return main.length ? `for ${named.join(", ")}` : "";
  };

  const row = (trouble, rank) => {
    const { place, share, most, worst } = trouble;
    const fill = html("i", {
      style: `width: ${100 * share}%; background: ${seriesColor(trouble, rank)}`,
    });
    const name = html(
      "span",
      {},
      strong(elements[place]?.name ?? "elsewhere"),
      ` ${causes(trouble)}`,
    );
    const heading = html("span", { class: "bar" }, name, strong(percent(share)));
    const peak = html("small", {}, `worst at ${when(worst)}, with ${whole(most)} waiting`);
    return html("li", {}, button(trouble, heading, html("span", { class: "meter" }, fill), peak));
  };
  byId("troubles").append(...troubles.map(row));

  const [first] = troubles;
  byId("trouble").hidden = !first;
  if (!first) return setText(byId("headline"), "Nobody waits in this replay.");
  const where = ["The most waiting is at ", strong(elements[first.place].name)];
  const why = [
    ", for ",
    strong(first.causes[0][0]),
    ". It is worst at ",
    strong(when(first.worst)),
  ];
  const go = html("span", { class: "go" }, "Show me");
  byId("headline").append(
    button(first, ...where, ...why, `, with ${whole(first.most)} waiting. `, go),
  );
}
