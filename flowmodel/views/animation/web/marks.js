// Puts the costumes and signs that hold at one moment in their places, and lets figures glide.
// It places them as marks.py and glide.py do for the film.
"use strict";

const ORIGIN = [0, 0];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const moved = (at, by, scale = 1) => [at[0] + by[0] * scale, at[1] + by[1] * scale];
const toward = (a, b, share) => [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
const lengthOf = (line) => sum(line.slice(1).map((point, n) => distance(point, line[n])));
const cellAt = ({ points, each }, n) => points[Math.min(Math.floor(n / each), points.length - 1)];
/** Each is an `Imprint` of shapes.py. */
const placed = (imprints, at, scale) =>
  imprints.map(([sprite, by, size, ...rest]) => [
    sprite,
    moved(at, by, scale),
    size * scale,
    ...rest,
  ]);

function pointAlong(line, share) {
  let left = share * (line.whole ??= lengthOf(line));
  for (let n = 1; n < line.length; n++) {
    const length = distance(line[n - 1], line[n]);
    if (left < length) return toward(line[n - 1], line[n], left / length);
    left -= length;
  }
  return line.at(-1);
}

/** The point, whether it moves, and whether it last went left. */
function whereabouts(way, time) {
  const after = countWhile(way, ([when]) => when <= time);
  const [start, ...here] = way[Math.max(after - 1, 0)];
  const [end, ...there] = way[Math.min(after, way.length - 1)];
  let n = Math.min(after, way.length - 1);
  while (n && way[n][1] === there[0]) n--;
  const at = toward(here, there, end > start ? (time - start) / (end - start) : 0);
  return [at, end > start, way[n][1] > there[0]];
}

class Marker {
  /** `choices` has the entity that is `followed`, and the `coloring` of entities. */
  constructor(replay, choices) {
    Object.assign(this, { replay, choices });
  }

  color(kind) {
    const { colors } = this.choices.coloring;
    return colors.size ? (colors.get(kind) ?? "no kind") : "kind 0";
  }

  marks(scene, time, cursor) {
    const { replay, choices } = this;
    const marks = { bars: [], tiles: [], figures: [], badges: [], labels: [] };
    const [holding, kinds, piles] = [replay.holding(cursor), new Map(), new Map()];
    // A member of a batch is found at its leader.
    const ringed = replay.latest(choices.followed, cursor)?.leader || choices.followed;
    const isRinged = (id) => id > 0 && (id === ringed || isRinged(replay.about(id).parent));
    Object.assign(this, { scene, time, slots: new Map(), hosts: new Map(), limits: new Map() });
    this.bars = marks.bars;
    for (const { action, state, entity, value } of holding)
      if (action === "attribute" && state === choices.coloring.attribute) kinds.set(entity, value);
    for (const event of holding.filter(({ costume }) => costume)) {
      const [stands, imprints, ground, tiles, badges] = replay.costumes[event.costume];
      const { seats } = scene.spots[event.place];
      if (tiles.length) {
        marks.tiles.unshift(...placed(tiles, cellAt(seats, event.seat), seats.scale));
        marks.badges.push(...placed(badges, cellAt(seats, event.seat), seats.scale));
      }
      if (!stands) continue;
      const figure = this.figure(event);
      if (event.action !== "member") {
        // Those on one spot are drawn as the first, or the one that is followed, with their number.
        const spot =
          stands === "floor" ? event.entity : figure.at.map((x) => Math.round(x / 1.5)).join();
        const [first, size] = piles.get(spot) ?? [figure, 0];
        piles.set(spot, [first, size + event.size]);
        this.hosts.set(event.entity, [first, stands]);
        figure.isRinged = isRinged(event.entity);
        if (first === figure || figure.isRinged)
          Object.assign(first, figure, { imprints: this.own(imprints, event.entity, kinds) });
        if (first !== figure) continue;
      }
      marks.tiles.push(...placed(ground, figure.at, figure.scale));
      marks.figures.push(figure);
    }
    for (const [{ imprints, scale }, size] of piles.values())
      if (size > 1 && scale >= 0.5) imprints.push(["tag", [8, 11], 1, "ink", `×${size}`]);
    scene.spots.forEach((spot, place) => this.sign(marks, spot, place, cursor));
    return marks;
  }

  own(imprints, entity, kinds) {
    const number = this.replay.about(entity).parent || entity;
    const own = { kind: this.color(kinds.get(entity)), "#": number < 1000 ? String(number) : "" };
    return imprints.map(([sprite, at, scale, color, text]) => [
      sprite,
      at,
      scale,
      own[color] ?? color,
      own[text] ?? text,
    ]);
  }

  slot(shared, taker) {
    const slots = this.slots.get(shared) ?? this.slots.set(shared, new Map()).get(shared);
    return slots.get(taker) ?? slots.set(taker, slots.size).get(taker);
  }

  figure(event) {
    const { place, seat, entity, way } = event;
    const [stands, imprints, , , , beside, size, [x, y]] = this.replay.costumes[event.costume];
    const [spot, { looks }] = [this.scene.spots[place], this.replay];
    const key = event.action === "member" ? `${place} ${seat}` : entity;
    const figure = (at, scale, more) => ({ key, at, scale, imprints, companion: 0, ...more });
    const [point, moves, left] = stands === "floor" ? whereabouts(way, this.time) : [];
    const [host, hostStands] = this.hosts.get(entity) ?? [];
    const isEscort = hostStands === "floor" && stands === "floor";
    if (host && beside.length && !moves && !isEscort) {
      const by = looks.beside[this.slot(`beside ${entity}`, key)];
      const more = { imprints: beside, isTravelling: true, companion: entity };
      if (by) return figure(moved(host.at, by, host.scale), 0.75 * host.scale, more);
    }
    if (stands === "floor") {
      const slot = moves ? 0 : this.slot(`node ${point}`, isEscort ? entity : key);
      const by = moved([left ? -x : x, y], looks.parking[slot % looks.parking.length]);
      const more = { isTravelling: moves, facesLeft: left && key !== entity };
      return figure(moved(by, point, this.scene.floorScale), size, more);
    }
    if (stands === "track")
      return figure(this.ride(event), spot.line.scale, { isTravelling: true });
    // Only a step stops with an entity between two components.
    if (stands === "link")
      return figure(
        pointAlong(this.scene.links[`${place} ${event.value}`] ?? [spot.rect.centre], 0.5),
        1,
      );
    const cells = stands === "seat" ? spot.seats : spot.line;
    return figure(cellAt(cells, stands === "seat" ? seat : this.slot(place, key)), cells.scale);
  }

  /** `way` is a `Ride` of waypoints.py or, on a stepped Path, a distance. */
  ride({ place, way }) {
    const { length, step } = this.replay.elements[place].motion;
    const at = (far) => pointAlong(this.scene.spots[place].track, Math.max(far, 0) / (length || 1));
    if (step) return at(way);
    const [[boarded, unhindered, room, hasOwnLength], limit] = [way, this.limits.get(place)];
    const [[run]] = whereabouts(this.replay.odometers[place], this.time);
    const far =
      limit === undefined ? Math.min(run - unhindered, length) : Math.min(run - boarded, limit);
    this.limits.set(place, far - room);
    const [front, back] = [at(far), at(far - room)];
    if (!hasOwnLength) return front;
    const points = [back, front, front, back].map((end, n) => moved(end, [0, n < 2 ? -10 : 10]));
    this.bars.push({ points, stroke: "link", fill: "paper", width: 1 });
    return toward(front, back, 0.5);
  }

  sign({ labels, tiles, bars }, { caption, line, percent, gauge }, place, cursor) {
    const [sign, used] = [this.replay.sign(place, cursor), this.replay.utilizations[place]];
    for (const [n, [words, color, counter]] of caption ? sign.lines.entries() : []) {
      const text = counter ? `${whole(sign[counter])} ${words}` : words;
      const at = moved(caption.at, [0, n * this.replay.looks.smallLine]);
      labels.push({ ...caption, text, at, color, bold: color !== "muted" });
    }
    for (let number = 0; number < sign.level; number += line.each)
      tiles.push(["box", cellAt(line, number), line.scale, "green", ""]);
    if (!percent || !used) return;
    const [share, [start, end]] = [read(used, this.time) ?? 0, gauge];
    labels.push({ ...percent, text: `${share}%` });
    if (share)
      bars.push({ points: [start, toward(start, end, share / 100)], stroke: "accent", width: 5 });
  }
}

class Glider {
  constructor(looks, links) {
    Object.assign(this, { looks, links, glides: new Map() });
  }

  /** The figures `seconds` after the last call, with those still on their way out. */
  shown(figures, hops, seconds) {
    const ways = new Map();
    for (const { entity, place, value } of hops)
      ways.set(entity, (ways.get(entity) ?? []).concat(this.links[`${place} ${value}`] ?? []));
    const before = this.glides;
    const present = new Set(figures.map(({ key }) => key));
    const leaving = [];
    for (const [key, { figure, way }] of before) {
      const at = ways.get(key)?.at(-1) ?? figure.at;
      if (!present.has(key) && (way.length > 1 || distance(way[0], at)))
        leaving.push({ ...figure, at });
    }
    const lags = new Map();
    this.glides = new Map();
    return leaving.concat(figures).map((placed) => {
      const figure = { ...placed, at: moved(placed.at, lags.get(placed.companion) ?? ORIGIN) };
      const at = this.advance(figure, before.get(figure.key), ways.get(figure.key) ?? [], seconds);
      lags.set(figure.key, moved(at, figure.at, -1));
      return { ...figure, at };
    });
  }

  advance(figure, last, hop, seconds) {
    const { glideSeconds, glideSpeed } = this.looks;
    const way = [...(last?.way ?? []), ...hop, figure.at];
    const change = last && !hop.length ? distance(figure.at, last.figure.at) : Infinity;
    const keepsUp =
      change < Infinity && figure.isTravelling && last.figure.companion === figure.companion;
    const speed =
      keepsUp || !change ? last.speed : Math.max(lengthOf(way) / glideSeconds, glideSpeed);
    let left = speed * seconds + (keepsUp ? change : 0);
    while (way.length > 1 && left >= distance(way[0], way[1]))
      left -= distance(way.shift(), way[0]);
    if (way.length > 1) way[0] = toward(way[0], way[1], left / distance(way[0], way[1]));
    this.glides.set(figure.key, { figure, way: way.length > 1 ? way.slice(0, -1) : way, speed });
    return way[0];
  }

  /** After a jump, everything is just where it is. */
  settle(figures) {
    this.glides = new Map();
    return this.shown(figures, [], 0);
  }
}
