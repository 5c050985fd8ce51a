// Throughput and residence, drawn up to the clock.
"use strict";

const CHART = { width: 300, height: 126, left: 38, right: 286, top: 22, bottom: 94 };
const LETTER_WIDTH = 7;
const MOST_PERIODS = 30;
const CLOCK_PERIODS = [
  1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400,
];

/** A round length of time, of which the window holds no more than `most`. */
function roundPeriod({ start, end, clock }, most) {
  const least = (end - start || 1) / most;
  if (!clock || least * clock.seconds < 0.5) return roundUp(least);
  const seconds = CLOCK_PERIODS.find((period) => period >= least * clock.seconds);
  return (seconds ?? 86400 * roundUp((least * clock.seconds) / 86400)) / clock.seconds;
}

/** As many round times as fit along an axis of some width, each with its text. */
function roundTimes(replay, words, width) {
  const { start, end, clock } = replay;
  const room = LETTER_WIDTH * words.roundTime(Math.round(end)).length + 26;
  const gap = roundPeriod(replay, Math.min(width / room, 14));
  // A clock's round times are counted from midnight, not from the model's time 0.
  const zero = clock ? -(words.zero(start) % 86400) / clock.seconds : 0;
  const found = [];
  for (let n = Math.ceil((start - zero) / gap); zero + n * gap <= end; n++)
    found.push([zero + n * gap, words.roundTime(zero + n * gap)]);
  return found;
}

/** Axes over the window, with a line at the present. */
class Chart {
  constructor(id, replay, words, quantity, highest) {
    const grain = 2 * roundUp((highest || 1) / 10);
    Object.assign(this, { id, replay, words, highest: grain * Math.ceil((highest || 1) / grain) });
    const { width, height, left, right, top, bottom } = CHART;
    this.data = svg("g");
    this.now = svg("line", { class: "now", y1: top, y2: bottom });
    const timeName = replay.clock || !replay.unit ? "Time" : `Time (${replay.unit})`;
    const root = svg(
      "svg",
      { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": quantity },
      ...this.warmUp(),
      ...[0, 0.5, 1].flatMap((share) => this.rule(share * this.highest)),
      ...this.ticks(),
      svg("text", { class: "start", x: 0, y: 11 }, quantity),
      svg("text", { x: (left + right) / 2, y: height - 2 }, timeName),
      this.data,
      this.now,
    );
    byId(id).append(root);
  }

  x(time) {
    const { start, end } = this.replay;
    return (
      CHART.left + ((CHART.right - CHART.left) * (Math.min(time, end) - start)) / (end - start || 1)
    );
  }

  y(value) {
    return CHART.bottom - ((CHART.bottom - CHART.top) * value) / this.highest;
  }

  warmUp() {
    const { left, top, bottom } = CHART;
    const width = this.x(this.replay.warmupEnd) - left;
    if (width <= 0) return [];
    const shade = svg("rect", { class: "warm-up", x: left, y: top, width, height: bottom - top });
    return width < 48
      ? [shade]
      : [shade, svg("text", { x: left + width / 2, y: top + 11 }, "warm-up")];
  }

  rule(value) {
    const y = this.y(value);
    const text = value.toLocaleString("en-US", {
      notation: "compact",
      maximumSignificantDigits: 3,
    });
    return [
      svg("line", { class: "rule", x1: CHART.left, x2: CHART.right, y1: y, y2: y }),
      svg("text", { class: "end", x: CHART.left - 4, y: y + 3 }, text),
    ];
  }

  ticks() {
    const { left, right, bottom, width } = CHART;
    return roundTimes(this.replay, this.words, right - left).flatMap(([time, text]) => {
      const x = this.x(time);
      const tick = svg("line", { class: "rule", x1: x, x2: x, y1: bottom, y2: bottom + 3 });
      const fits = Math.min(x, width - x) >= (LETTER_WIDTH * text.length) / 2;
      return fits ? [tick, svg("text", { x, y: bottom + 13 }, text)] : [tick];
    });
  }

  showFigure(time, text) {
    setText(byId(`${this.id}-figure`), time < this.replay.warmupEnd ? "warming up" : text);
    filled(this.now, { x1: this.x(time), x2: this.x(time) }, []);
  }
}

/** It counts those whom the result counts, so not the lost. */
class ThroughputChart extends Chart {
  constructor(replay, words) {
    const {
      start,
      end,
      departures: [times],
    } = replay;
    const period = roundPeriod(replay, MOST_PERIODS);
    const length = Math.max(Math.ceil((end - start) / period - 1e-9), 1);
    // How many had left by the start of each period, and in all.
    const edges = Array.from({ length }, (_, n) =>
      countWhile(times, (t) => t < start + n * period),
    );
    edges.push(times.length);
    // An even number, so that the rule halfway up is a whole number too.
    const highest =
      2 * Math.ceil(Math.max(1, ...edges.slice(1).map((edge, n) => edge - edges[n])) / 2);
    super("throughput", replay, words, `Served per ${words.duration(period)}`, highest);
    Object.assign(this, { period, edges });
  }

  show(time) {
    const { period, edges, replay } = this;
    const shown = countUpTo(replay.departures[0], time);
    refill(this.data, shown, () =>
      edges.slice(1).map((edge, n) => {
        const count = Math.max(Math.min(edge, shown) - edges[n], 0);
        const [x, y] = [this.x(replay.start + n * period), this.y(count)];
        const width = Math.max(this.x(replay.start + (n + 1) * period) - x - 1, 1);
        return svg(
          "rect",
          { class: "bars", x, y, width, height: CHART.bottom - y },
          svg("title", {}, count),
        );
      }),
    );
    const [left, span] = [read(replay.figures.left, time), time - replay.warmupEnd];
    const rate = span > 0 ? ` · ${rough(left / span)} per ${replay.unit || "unit of time"}` : "";
    this.showFigure(time, `${whole(left)} left${rate}`);
  }
}

class ResidenceChart extends Chart {
  constructor(replay, words, marker) {
    const [times, entities, residences] = replay.departures;
    const longest = residences.reduce((a, b) => Math.max(a, b), 0);
    super(
      "residence",
      replay,
      words,
      `Time in the system${replay.unit && ` (${replay.unit})`}`,
      longest,
    );
    // Of the dots that fall on one spot only the first is kept, so a long run is as quick to draw.
    const [spots, grain] = [new Map(), times.length > 2000 ? 3 : 0.25];
    const snap = (coordinate) => grain * Math.round(coordinate / grain);
    times.forEach((time, n) => {
      const move = `M${snap(this.x(time))} ${snap(this.y(residences[n]))}h0`;
      if (!spots.has(move)) spots.set(move, { move, time, entity: entities[n] });
    });
    Object.assign(this, { marker, dots: [...spots.values()] });
  }

  show(time) {
    const { attribute } = this.marker.choices.coloring;
    if (attribute !== this.attribute) {
      // Each has the colour with which it left.
      const { action, state, entity, value } = this.replay.events;
      Object.assign(this, { attribute, kinds: new Map() });
      action.forEach(
        (name, n) =>
          name === "attribute" && state[n] === attribute && this.kinds.set(entity[n], value[n]),
      );
    }
    const shown = countWhile(this.dots, (dot) => dot.time <= time);
    refill(this.data, `${shown} ${attribute}`, () => {
      const [paths, width] = [{}, this.dots.length > 300 ? 2.2 : 4];
      for (const { move, entity } of this.dots.slice(0, shown))
        (paths[this.marker.color(this.kinds.get(entity))] ??= []).push(move);
      return Object.entries(paths).map(([color, moves]) =>
        svg("path", {
          class: "dots",
          style: `stroke: ${themed(color)}`,
          "stroke-width": width,
          d: moves.join(""),
        }),
      );
    });
    const mean = read(this.replay.figures.residence, time);
    this.showFigure(time, mean === null ? "" : `mean ${this.words.duration(mean)}`);
  }
}
