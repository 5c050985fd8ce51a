// One plan's picture: the layout that suits the screen, the part that shows, and what is pointed at.
"use strict";

const ZOOM_STEP = 1.4;
/** With more events than this between two frames, gliding would only be a blur. */
const MOST_GLIDING = 3000;

const isWithin = ({ centre, size }, [x, y]) =>
  Math.abs(x - centre[0]) <= size[0] / 2 && Math.abs(y - centre[1]) <= size[1] / 2;

class Picture {
  constructor(replay, words, choices) {
    const root = byId("plan").content.firstElementChild.cloneNode(true);
    const part = (name) => root.querySelector(`.${name}`);
    Object.assign(this, { replay, words, choices, part, viewport: part("viewport") });
    this.marker = new Marker(replay, choices);
    [this.backdrop, this.brush] = ["backdrop", "marks"].map(
      (name) => new Brush(part(name), replay.looks),
    );
    setText(part("name"), replay.name);
    byId("plans").append(root);
  }

  /** It is shown whole if it can then be read, and else it is panned. */
  fit() {
    const { offsetWidth: width, offsetHeight: height } = this.viewport;
    // A hidden frame has no size. The page fits it again when it gets one.
    if (!width || !height) return;
    const { legible } = this.replay.looks;
    const largest = this.choices.isPresenting ? 3 : 1.6;
    const whole = ({ bounds: { size } }) => Math.min(width / size[0], height / size[1], largest);
    // Panning across is worse than panning down, on a screen that is upright.
    const shown = ({ bounds: { size } }) =>
      Math.min(width / legible / size[0], 1) ** (width < 500 ? 4 : 1) *
      Math.min(height / legible / size[1], 1);
    // The layout for a phone is taken only where it shows clearly more, or larger.
    const merit = (scene) => shown(scene) * Math.min(Math.max(whole(scene), legible), 1);
    const [wide, narrow] = this.replay.scenes;
    const scene = merit(narrow) > 1.15 * merit(wide) ? narrow : wide;
    const isNew = scene !== this.scene;
    if (isNew) this.glider = new Glider(this.replay.looks, scene.links);
    // One that all but fits is not worth panning.
    const least = whole(scene);
    const usual = least > 0.93 * legible ? least : legible;
    Object.assign(this, { scene, least, scale: Math.max(usual * this.choices.zoom, least) });
    const [across, down] = scene.bounds.size.map((side) => `${Math.floor(side * this.scale)}px`);
    Object.assign(this.part("sheet").style, { width: across, height: down });
    // A floor has no beginning to start at, so it opens on its trouble.
    const trouble = scene.spots[this.replay.troubles[0]?.place];
    if (isNew && scene.floorScale && trouble) this.middle = trouble.rect.centre;
    else this.paintBackdrop();
  }

  /** The point of the scene in the middle of what shows. */
  get middle() {
    const { clientWidth, clientHeight } = this.viewport;
    return moved(this.corner, [clientWidth, clientHeight], 0.5 / this.scale);
  }

  set middle(point) {
    const { centre, size } = this.scene.bounds;
    const [x, y] = moved(point, moved(centre, size, -0.5), -1).map((length) => length * this.scale);
    this.viewport.scrollTo(x - this.viewport.clientWidth / 2, y - this.viewport.clientHeight / 2);
    this.paintBackdrop();
  }

  /** The canvases cover only what shows, so they are painted again as it scrolls. */
  paintBackdrop() {
    const { viewport, scene, scale, backdrop, replay, choices } = this;
    const room = [viewport.clientWidth, viewport.clientHeight];
    const scrolled = [viewport.scrollLeft, viewport.scrollTop];
    this.corner = scene.bounds.centre.map(
      (middle, n) =>
        middle - Math.max(scene.bounds.size[n], room[n] / scale) / 2 + scrolled[n] / scale,
    );
    // The canvases must shrink first, or they count as more to scroll to.
    for (const brush of [backdrop, this.brush]) brush.prepare(room, this.corner, scale);
    const beyond = [viewport.scrollWidth, viewport.scrollHeight].map(
      (all, n) => all - room[n] - scrolled[n],
    );
    const arrows = [..."←↑→↓"].filter((_, n) => [...scrolled, ...beyond][n] > 12);
    this.part("window").dataset.more = arrows.join(" ");
    if (scene.picture) backdrop.image(replay.picture, scene.picture);
    for (const shape of scene.shapes) backdrop.shape(shape);
    if (choices.isPresenting && replay.troubles.length)
      backdrop.highlight(scene.spots[replay.troubles[0].place].rect, "blocked", "trouble");
    if (choices.chosen >= 0) backdrop.highlight(scene.spots[choices.chosen].rect, "waiting ink");
    for (const label of scene.labels) backdrop.label(label);
  }

  /** `seconds` is how long it played since the last frame, and 0 after a jump. */
  show(time, cursor, seconds) {
    if (!this.scene) return;
    const marks = this.marker.marks(this.scene, time, cursor);
    const glides = seconds && cursor - this.cursor < MOST_GLIDING && !prefersStillness.matches;
    marks.figures = glides
      ? this.glider.shown(marks.figures, this.replay.hops(this.cursor, cursor), seconds)
      : this.glider.settle(marks.figures);
    Object.assign(this, { marks, cursor });
    this.brush.marks(marks);
  }

  showScore(time) {
    const { wait, waiting, left, lost } = this.replay.figures;
    const mean = read(wait, time);
    setText(this.part("mean-wait"), mean === null ? NONE : this.words.duration(mean));
    for (const [name, reading] of Object.entries({ waiting, left, lost }))
      setText(this.part(name), whole(read(reading, time)));
    this.part("lost").parentNode.hidden = !lost[1].at(-1);
  }

  /** The entity and the number of the element under a pointer, as 0 and -1 for none. */
  under({ clientX, clientY, pointerType }) {
    const { left, top } = this.brush.canvas.getBoundingClientRect();
    const point = moved(this.corner, [clientX - left, clientY - top], 1 / this.scale);
    let [entity, nearest] = [0, Math.max(12, (pointerType === "touch" ? 20 : 8) / this.scale)];
    for (const { key, at } of this.marks.figures)
      if (typeof key === "number" && distance(at, point) < nearest)
        [entity, nearest] = [key, distance(at, point)];
    return { entity, place: this.scene.spots.findIndex(({ rect }) => isWithin(rect, point)) };
  }

  /** A mouse drags the picture, and else asks what it points at. */
  point(event) {
    if (event.buttons && event.pointerType === "mouse")
      return this.viewport.scrollBy(-event.movementX, -event.movementY);
    const [{ entity, place }, { canvas }] = [this.under(event), this.brush];
    const latest = this.replay.latest(entity, this.cursor);
    const waiting = latest?.cause ? `, waiting for ${latest.cause}` : "";
    canvas.title = latest
      ? this.words.subject(latest) + waiting
      : (this.replay.elements[place]?.name ?? "");
    canvas.style.cursor = entity || place >= 0 ? "pointer" : "";
  }
}

/** The key under the picture. */
function showLegend({ legend, looks, icon, elements }, { colors }) {
  const entry = ([name, imprint]) => {
    const brush = new Brush(html("canvas", { "aria-hidden": true }), looks);
    brush.prepare([22, 22], [-11, -11], 1);
    brush.stamp(imprint);
    return html("span", {}, brush.canvas, name);
  };
  byId("states").replaceChildren(...legend.map(entry));
  if (elements.some(({ servers }) => servers))
    byId("states").append(html("span", {}, html("i", { class: "gauge" }), "utilization so far"));
  const kinds = [...colors].map(([name, color]) => [name, [icon, ORIGIN, 0.85, color, ""]]);
  byId("kinds").replaceChildren(...kinds.map(entry));
}
