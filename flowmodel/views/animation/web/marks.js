// What is drawn over the diagram at one moment. marks.py draws the same for the film.
"use strict";

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const moved = (at, by, scale = 1) => [at[0] + by[0] * scale, at[1] + by[1] * scale];
const toward = (a, b, share) => [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
const lengthOf = (line) => sum(line.slice(1).map((point, n) => distance(point, line[n])));
const cellAt = ({ points, each }, n) => points[Math.min(Math.floor(n / each), points.length - 1)];

function pointAlong(line, share) {
  let left = share * (line.whole ??= lengthOf(line));
  for (let n = 1; n < line.length; n++) {
    const length = distance(line[n - 1], line[n]);
    if (left < length) return toward(line[n - 1], line[n], left / length);
    left -= length;
  }
  return line.at(-1);
}

const sizeOf = (occupants) => sum(occupants.map(({ event }) => event.size));

const ORIGIN = [0, 0];

function stamp(sprite, at = ORIGIN, scale = 1, color = "ink", text = "", isMirrored = false) {
  return { sprite, at, scale, color, text, isMirrored };
}

function caption(view) {
  const { element, figures, lost } = view;
  if (element.servers && !figures.on_duty) return "off duty";
  const text = element.caption.replace(/\{(\w+)\}/g, (_, name) => exact(figures[name]));
  return lost ? `${text} · ${whole(lost)} lost` : text;
}

function inBatches({ figures: { count }, groups: { length } }) {
  return count > length ? `${whole(count)} in ${whole(length)} batch${length > 1 ? "es" : ""}` : "";
}

/** The one thing that a reader most needs to know, and its colour. */
function status(view) {
  const { element, members, notes } = view;
  const [down, late] = [countIn(members, "down"), members.filter(({ tag }) => tag).length];
  if (down) return [`${whole(down)} down`, "alarm"];
  if (notes.show)
    return [notes.show.length > 26 ? `${notes.show.slice(0, 25)}…` : notes.show, "ink"];
  for (const [cause, waiting] of view.waiting) {
    const isTold = waiting === view.figures.count && element.caption.includes("{count}");
    return [`${isTold ? "" : `${whole(waiting)} `}waiting for ${cause}`, "waiting ink"];
  }
  return late ? [`${whole(late)} on overtime`, "late"] : [inBatches(view), "muted"];
}

class Marker {
  constructor(replay) {
    Object.assign(this, { replay, followed: 0 });
    this.colorBy(replay.kinds.length ? 0 : -1);
  }

  /** Take the attribute with this place among `kinds`, or none for -1. */
  colorBy(choice) {
    const [attribute, kinds] = this.replay.kinds[choice] ?? [null, []];
    Object.assign(this, { choice, attribute, kinds, last: null });
  }

  color(kind) {
    const number = this.kinds.length ? this.kinds.indexOf(kind) : 0;
    return number < 0 ? "no kind" : `kind ${number}`;
  }

  /** By entity, the value of the chosen attribute that it had last. */
  lastKinds() {
    if (this.last) return this.last;
    const { action, state, entity, value } = this.replay.events;
    this.last = new Map();
    state.forEach((name, n) => {
      if (name === this.attribute && action[n] === "attribute") this.last.set(entity[n], value[n]);
    });
    return this.last;
  }

  marks(scene, frame) {
    const marks = { bars: [], tiles: [], figures: [], badges: [], labels: [] };
    const chosen = frame.attributes.filter(({ state }) => state === this.attribute);
    const kindOf = new Map(chosen.map(({ entity, value }) => [entity, value]));
    // A member of a batch is found at its leader.
    const ringed = frame.entities.get(this.followed)?.event.leader || this.followed;
    Object.assign(this, { frame, kindOf, ringed, drawn: marks });
    this.travellers = new Travellers(frame, scene.floorScale, this.replay.looks);
    frame.views.forEach((view, n) => {
      if (view.element.motion) this.riders(scene.spots[n], view);
      else this.occupants(scene.spots[n], view);
      this.words(scene.spots[n], view);
    });
    for (const occupant of frame.passing) {
      const { place, value } = occupant.event;
      const line = scene.links[`${place} ${value}`] ?? [scene.spots[place].rect.centre];
      this.entity(occupant, pointAlong(line, 0.5), 1);
    }
    this.hosts = new Map(marks.figures.map((figure) => [figure.key, { figure, guests: 0 }]));
    frame.views.forEach(({ element, members }, n) => {
      const spot = scene.spots[n];
      for (let m = 0; m < members.length; m += spot.seats.each)
        this.member(element, spot, members[m]);
    });
    return marks;
  }

  /** The entity that is followed, or a piece of it. */
  isRinged(entity) {
    if (!this.ringed || !entity) return false;
    return entity === this.ringed || this.isRinged(this.replay.fact("parents", entity));
  }

  /** The one that stands for several in one spot. */
  chosen(occupants) {
    return occupants.find(({ event }) => this.isRinged(event.entity)) ?? occupants[0];
  }

  occupants({ line, seats }, view) {
    let rank = 0;
    for (const group of view.groups) {
      const occupant = this.chosen(group);
      const { seat, entity } = occupant.event;
      const found = this.travellers.entities.get(entity);
      if (found) this.entity(occupant, found.at, 1).isTravelling = found.isMoving;
      else if (seat >= 0) this.entity(occupant, cellAt(seats, seat), seats.scale, sizeOf(group));
      else if (rank++ % line.each === 0 || this.isRinged(entity))
        this.entity(occupant, cellAt(line, rank - 1), line.scale);
    }
    for (let number = 0; number < (view.notes.level ?? 0); number += line.each)
      this.drawn.tiles.push(stamp("box", cellAt(line, number), line.scale, "green"));
  }

  /** Riders on one spot are drawn as the first, with the number of the others. */
  riders({ track, line }, { element, occupants }) {
    const piles = [];
    for (const occupant of occupants) {
      const at = pointAlong(track, occupant.position / (element.motion.length || 1));
      if (!piles.length || distance(at, piles.at(-1).at) >= this.replay.looks.pileWidth)
        piles.push({ at, riders: [] });
      piles.at(-1).riders.push(occupant);
    }
    for (const pile of piles.toReversed()) {
      const { at, riders } = pile;
      const shown = this.chosen(riders);
      this.entity(shown, at, line.scale).isTravelling = true;
      const more = sizeOf(riders) - shown.event.size;
      if (more && (pile === piles[0] || pile === piles.at(-1)))
        this.drawn.badges.push(stamp("tag", moved(at, [0, -17]), 1, "ink", `+${more}`));
    }
  }

  entity({ event, cause }, at, scale, size = event.size) {
    const { replay, drawn } = this;
    const { icon } = replay.elements[replay.fact("sources", event.entity)];
    const parent = replay.fact("parents", event.entity);
    const color = this.color(this.kindOf.get(event.entity));
    const tag = (text) => stamp("tag", [7, 10], 0.85, "ink", text);
    const stamps = [];
    if (size > 1) stamps.push(stamp(icon ?? "batch", ORIGIN, 1, color), tag(`×${size}`));
    else if (icon) {
      stamps.push(stamp(icon, ORIGIN, 1, color));
      if (parent) stamps.push(stamp("piece", [7, 7], 0.45));
    } else {
      const number = parent || event.entity;
      const text = number < 1000 && scale >= 0.7 ? String(number) : "";
      stamps.push(stamp(parent ? "piece" : "disc", ORIGIN, 1, color, text));
    }
    // An emoji takes no colour.
    if (icon && !replay.looks.sprites[icon] && this.kinds.length)
      stamps.push(stamp("disc", [-8, 8], 0.5, color));
    if (event.tag) stamps.push(tag(event.tag));
    if (event.state === "interrupted") stamps.push(stamp("interrupted", [8, -8]));
    if (cause) drawn.tiles.push(stamp("waiting", at, scale));
    const isRinged = this.isRinged(event.entity);
    drawn.figures.push({ key: event.entity, at, scale, stamps, companion: 0, isRinged });
    return drawn.figures.at(-1);
  }

  member(element, { seats }, member) {
    const { tiles, badges, figures } = this.drawn;
    const { beside, above, iconColors } = this.replay.looks;
    const [at, { scale }] = [cellAt(seats, member.seat), seats];
    const color = iconColors[member.state] ?? "staff";
    tiles.unshift(stamp(member.state, at, scale));
    if (member.state === "down") badges.push(stamp("broken", moved(at, [14, -14], scale), scale));
    if (member.tag) badges.push(stamp("overtime", moved(at, [-14, -14], scale), scale));
    if (element.kind !== "pool") {
      if (element.icon)
        tiles.push(stamp(element.icon, moved(at, above, scale), 1.1 * scale, color));
      return;
    }
    const [icon, key] = [element.icon ?? "person", `${member.place} ${member.seat}`];
    const host = this.hosts.get(member.entity);
    const found = this.travellers.members.get(key);
    if (found) {
      const stamps = [stamp(icon, ORIGIN, 1, color, "", found.facesLeft)];
      figures.push({
        key,
        at: found.at,
        scale: 1.4,
        stamps,
        companion: 0,
        isTravelling: found.isMoving,
      });
      tiles.push(stamp(icon, at, scale, "blue"));
      if (member.state === "blocked") tiles.push(stamp("waiting", found.at, 1.5));
    } else if (host && host.guests < beside.length) {
      figures.push({
        key,
        at: moved(host.figure.at, beside[host.guests++], host.figure.scale),
        scale: 0.75 * host.figure.scale,
        stamps: [stamp("halo"), stamp(icon, ORIGIN, 0.85, "staff")],
        companion: member.entity,
        isTravelling: true,
      });
      tiles.push(stamp(icon, at, scale, "blue"));
    } else figures.push({ key, at, scale, stamps: [stamp(icon, ORIGIN, 1, color)], companion: 0 });
  }

  words(spot, view) {
    const { labels, bars } = this.drawn;
    if (spot.caption) labels.push({ ...spot.caption, text: caption(view) });
    if (spot.status) {
      const [text, color] = status(view);
      labels.push({ ...spot.status, text, color, bold: true });
    }
    if (spot.percent) {
      const [share, [start, end]] = [view.utilization(this.frame.time), spot.gauge];
      labels.push({ ...spot.percent, text: percent(share) });
      if (share)
        bars.push({ points: [start, toward(start, end, share)], stroke: "accent", width: 5 });
    }
  }
}
