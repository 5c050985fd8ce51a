// The diagram: which layout suits the screen, its size, and the layers that change over it.
"use strict";

const ZOOM_STEP = 1.4;
const LEGIBLE_SCALE = 0.7;

class Picture {
  constructor(replay, marks) {
    Object.assign(this, { replay, marks, zoom: 1, scene: null });
    this.viewport = byId("viewport");
  }

  /** Take the top-to-bottom layout only where the other would be too small to read. */
  fit() {
    const [wide, narrow] = this.replay.scenes;
    const [width, height] = wide.bounds.size;
    document.querySelector("main").classList.toggle("tall", width < Math.min(1.1 * height, 620));
    const room = this.viewport.offsetWidth;
    const isBetter = narrow && room < LEGIBLE_SCALE * width && 1.3 * narrow.bounds.size[0] < width;
    const scene = isBetter && room < 700 ? narrow : wide;
    if (scene !== this.scene) this.build(scene);
    this.resize(room, scene === wide);
  }

  resize(room, fitsHeight) {
    const [width, height] = this.scene.bounds.size;
    const headroom = fitsHeight ? Math.max((innerHeight - 200) / height, LEGIBLE_SCALE) : 1;
    const scale = Math.min(room / width, headroom, 1.35);
    this.root.setAttribute("width", Math.floor(width * scale * this.zoom));
    this.root.setAttribute("height", Math.floor(height * scale * this.zoom));
    this.viewport.style.maxHeight =
      this.zoom > 1 ? `${Math.max(height * scale, 0.7 * innerHeight)}px` : "";
    this.isLargest = scale * this.zoom > 2.5;
    byId("zoom-out").setAttribute("aria-disabled", this.zoom === 1);
    byId("zoom-in").setAttribute("aria-disabled", this.isLargest);
  }

  /** Zoom in or out by one step, about the middle of what is showing. */
  zoomBy(direction) {
    if (direction > 0 && this.isLargest) return;
    const { viewport } = this;
    const across = (viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth;
    const down = (viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight;
    const zoom = this.zoom * ZOOM_STEP ** direction;
    this.zoom = zoom < 1.01 ? 1 : zoom;
    this.fit();
    viewport.scrollLeft = across * viewport.scrollWidth - viewport.clientWidth / 2;
    viewport.scrollTop = down * viewport.scrollHeight - viewport.clientHeight / 2;
  }

  build(scene) {
    const { centre, size } = scene.bounds;
    const { places } = this.replay;
    this.scene = scene;
    this.glow = svg("g");
    this.between = svg("g");
    this.layers = places.map((place) => svg("g", { class: "marks", "data-name": place.name }));
    const viewBox = [centre[0] - size[0] / 2, centre[1] - size[1] / 2, ...size].join(" ");
    this.root = svg(
      "svg",
      { viewBox, role: "img", "aria-label": "The components, with the entities in them" },
      ...scene.shapes.map(drawShape),
      ...scene.labels.map(drawLabel),
      ...scene.spots.map((spot, number) => this.clickableBox(spot.rect, number)),
      this.glow,
      ...this.layers,
      this.between,
    );
    this.viewport.replaceChildren(this.root);
  }

  clickableBox({ centre, size: [width, height] }, number) {
    const corner = { x: centre[0] - width / 2, y: centre[1] - height / 2 };
    const title = svg("title", {}, this.replay.places[number].name);
    return svg(
      "rect",
      { class: "box", "data-place": number, ...corner, width, height, rx: 7 },
      title,
    );
  }

  /** Links that were used in the last `afterglow` of time light up, since a hand-over takes none. */
  show(frame, time, afterglow) {
    const { replay, scene, marks } = this;
    frame.views.forEach((view, number) => {
      const [place, spot] = [replay.places[number], scene.spots[number]];
      const riding = place.motion ? positions(replay, place.motion, view, time) : [];
      const key = [frame.cursor, marks.key, riding.length ? time : ""].join();
      refill(this.layers[number], key, () => marks.ofPlace(place, spot, view, riding));
    });
    const passing = frame.passing.map((cell) =>
      marks.entity(cell, pointAlong(scene.links[cell.link], 0.5)),
    );
    this.between.replaceChildren(...passing);
    this.glow.replaceChildren(...this.usedLinks(frame.cursor, time, afterglow));
  }

  usedLinks(cursor, time, afterglow) {
    const { events, first } = this.replay;
    const used = new Map();
    for (let event = cursor - 1; event >= Math.max(first, cursor - 400); event--) {
      const strength = 1 - (time - events.time[event]) / afterglow;
      if (!(strength > 0)) break;
      const link = `${events.place[event]} ${events.value[event]}`;
      if (events.action[event] === "forward" && !used.has(link)) used.set(link, strength);
    }
    return [...used].map(([link, opacity]) =>
      svg("polyline", { class: "glow", opacity, points: this.scene.links[link].join(" ") }),
    );
  }
}
