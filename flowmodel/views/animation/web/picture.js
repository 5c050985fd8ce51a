// The picture: which layout suits the screen, what part of it shows, and what is under the pointer.
"use strict";

const ZOOM_STEP = 1.4;
const LARGEST_SCALE = 1.6;
/** With more events than this between two frames, gliding would only be a blur. */
const MOST_GLIDING = 3000;

const isWithin = ({ centre, size }, [x, y]) =>
  Math.abs(x - centre[0]) <= size[0] / 2 && Math.abs(y - centre[1]) <= size[1] / 2;

class Picture {
  constructor(replay, marker) {
    Object.assign(this, { replay, marker, zoom: 1, chosen: -1, viewport: byId("viewport") });
    this.backdrop = new Brush(byId("backdrop"), replay.looks);
    this.brush = new Brush(byId("marks"), replay.looks);
  }

  /** Take the layout for a phone only where it shows clearly larger. */
  fit() {
    const { offsetWidth: width, offsetHeight: height } = this.viewport;
    const whole = ({ bounds: { size } }) =>
      Math.min(width / size[0], height / size[1], LARGEST_SCALE);
    const usable = (scene) =>
      Math.max(
        whole(scene),
        Math.min((width - 16) / scene.bounds.size[0], this.replay.looks.legible),
      );
    const [wide, narrow = wide] = this.replay.scenes;
    const scene = usable(wide) < 0.9 && usable(narrow) > 1.15 * usable(wide) ? narrow : wide;
    if (scene !== this.scene) this.glider = new Glider(this.replay.looks, scene.links);
    this.scene = scene;
    this.scale = usable(scene) * this.zoom;
    const [across, down] = scene.bounds.size.map((side) => `${Math.floor(side * this.scale)}px`);
    Object.assign(byId("sheet").style, { width: across, height: down });
    byId("zoom-out").setAttribute("aria-disabled", this.scale <= whole(scene));
    byId("zoom-in").setAttribute("aria-disabled", this.scale > 3);
    this.paintBackdrop();
  }

  /** Zoom in or out by one step, about the middle of what is showing. */
  zoomBy(direction) {
    if (byId(direction > 0 ? "zoom-in" : "zoom-out").getAttribute("aria-disabled") === "true")
      return;
    const { clientWidth, clientHeight } = this.viewport;
    const middle = moved(this.corner, [clientWidth, clientHeight], 0.5 / this.scale);
    this.zoom *= ZOOM_STEP ** direction;
    this.fit();
    this.centreOn(middle);
  }

  centreOn(point) {
    const { centre, size } = this.scene.bounds;
    const [x, y] = moved(point, moved(centre, size, -0.5), -1).map((length) => length * this.scale);
    this.viewport.scrollTo(x - this.viewport.clientWidth / 2, y - this.viewport.clientHeight / 2);
    this.paintBackdrop();
  }

  /** The canvases cover only what shows, so they are painted again as it scrolls. */
  paintBackdrop() {
    const { viewport, scene, scale, backdrop } = this;
    const room = [viewport.clientWidth, viewport.clientHeight];
    const scrolled = [viewport.scrollLeft, viewport.scrollTop];
    this.corner = scene.bounds.centre.map(
      (middle, n) =>
        middle - Math.max(scene.bounds.size[n], room[n] / scale) / 2 + scrolled[n] / scale,
    );
    for (const brush of [backdrop, this.brush]) brush.prepare(room, this.corner, scale);
    if (scene.picture) backdrop.image(this.replay.picture, scene.picture);
    for (const shape of scene.shapes) backdrop.shape(shape);
    for (const label of scene.labels) backdrop.label(label);
    if (this.chosen >= 0) this.outline(scene.spots[this.chosen].rect);
  }

  outline({ centre, size }) {
    const { pen, colors } = this.backdrop;
    pen.beginPath();
    pen.roundRect(...moved(moved(centre, size, -0.5), [-3, -3]), ...moved(size, [6, 6]), 12);
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle: colors["waiting ink"], lineWidth: 2.5 }).stroke();
  }

  /** `seconds` is how long it played since the last frame, and 0 after a jump. */
  show(frame, seconds) {
    const marks = this.marker.marks(this.scene, frame);
    const glides =
      seconds && frame.cursor - this.cursor < MOST_GLIDING && !prefersStillness.matches;
    marks.figures = glides
      ? this.glider.shown(marks.figures, this.replay.hops(this.cursor, frame.cursor), seconds)
      : this.glider.settle(marks.figures);
    Object.assign(this, { marks, cursor: frame.cursor });
    this.brush.clear();
    this.brush.marks(marks);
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
}
