// Paints the shapes, labels and stamps of looks.py and marks.py on a canvas.
"use strict";

const pageFont = getComputedStyle(document.body).fontFamily;
/** How far a sprite reaches from its middle. */
const SPRITE_REACH = 22;

class Brush {
  constructor(canvas, looks) {
    Object.assign(this, { canvas, looks, pen: canvas.getContext("2d") });
  }

  /** Clear the canvas, at a size in the page's pixels, with the scene's point `corner` top left. */
  prepare([width, height], corner, zoom) {
    const ratio = devicePixelRatio;
    this.canvas.width = Math.max(Math.round(width * ratio), 1);
    this.canvas.height = Math.max(Math.round(height * ratio), 1);
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    this.colors = prefersDark.matches ? this.looks.dark : this.looks.light;
    Object.assign(this, { zoom: zoom * ratio, corner, bitmaps: new Map() });
    this.clear();
  }

  clear() {
    const { pen, zoom, corner, canvas } = this;
    pen.resetTransform();
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.setTransform(zoom, 0, 0, zoom, -zoom * corner[0], -zoom * corner[1]);
  }

  shape({ points, stroke, fill, width, dashed }, own, pen = this.pen) {
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    if (fill) {
      pen.closePath();
      pen.fillStyle = this.colors[fill === "own" ? own : fill];
      pen.fill();
    }
    if (!stroke) return;
    pen.strokeStyle = this.colors[stroke === "own" ? own : stroke];
    Object.assign(pen, { lineWidth: width, lineJoin: "round", lineCap: dashed ? "butt" : "round" });
    pen.setLineDash(dashed ? this.looks.dashes.map((length) => length * width) : []);
    pen.stroke();
  }

  label({ text, at, room, size, color, bold }, pen = this.pen) {
    if (!text) return;
    const font = (pixels) => `${bold ? 650 : 400} ${pixels}px ${pageFont}`;
    pen.font = font(size);
    const fitted = size * Math.min(room / pen.measureText(text).width, 1);
    if (fitted < size) pen.font = font(fitted);
    Object.assign(pen, { fillStyle: this.colors[color], textAlign: "center" });
    pen.fillText(text, at[0], at[1] + 0.35 * fitted);
  }

  /** A plan is mostly white, and would glare in the dark. */
  image(image, { centre, size }) {
    this.pen.globalAlpha = prefersDark.matches ? 0.16 : 1;
    this.pen.drawImage(image, ...moved(centre, size, -0.5), ...size);
    this.pen.globalAlpha = 1;
  }

  /** A stamp of a figure is placed from that figure's `origin`, at its `size`. */
  stamp(stamp, origin = ORIGIN, size = 1) {
    const [x, y] = moved(origin, stamp.at, size);
    const bitmap = this.bitmap(stamp, stamp.scale * size);
    const side = bitmap.width / this.zoom;
    this.pen.drawImage(bitmap, x - side / 2, y - side / 2, side, side);
  }

  /** Each sprite is drawn once and then copied, which is many times quicker. */
  bitmap({ sprite, color, text, isMirrored }, scale) {
    const key = `${sprite} ${color} ${scale} ${isMirrored} ${text}`;
    if (this.bitmaps.has(key)) return this.bitmaps.get(key);
    if (this.bitmaps.size > 4000) this.bitmaps.clear();
    const reach = this.looks.tiles.includes(sprite) ? SPRITE_REACH : 0.75 * SPRITE_REACH;
    const [zoom, bitmap] = [this.zoom * scale, html("canvas")];
    bitmap.width = bitmap.height = 2 * Math.ceil(reach * zoom);
    const [pen, shapes] = [bitmap.getContext("2d"), this.looks.sprites[sprite]];
    pen.setTransform(isMirrored ? -zoom : zoom, 0, 0, zoom, bitmap.width / 2, bitmap.width / 2);
    for (const shape of shapes ?? []) this.shape(shape, color, pen);
    if (!shapes) this.label({ text: sprite, at: ORIGIN, room: 24, size: 18, color }, pen);
    const room = sprite === "tag" ? 19 : 14;
    this.label({ text, at: ORIGIN, room, size: 10, color: "paper", bold: true }, pen);
    this.bitmaps.set(key, bitmap);
    return bitmap;
  }

  marks({ bars, tiles, figures, badges, labels }) {
    for (const bar of bars) this.shape(bar);
    for (const tile of tiles) this.stamp(tile);
    for (const { stamps, at, scale } of figures)
      for (const part of stamps) this.stamp(part, at, scale);
    for (const badge of badges) this.stamp(badge);
    for (const { isRinged, at, scale } of figures)
      if (isRinged) this.stamp(stamp("ring", at, Math.max(scale, 0.6)));
    for (const label of labels) this.label(label);
  }
}
