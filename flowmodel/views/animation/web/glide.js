// Lets figures glide to where they are, since a hand-over takes no time. So does glide.py.
"use strict";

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
