// Paints the shapes, labels and imprints of shapes.py on a canvas.
"use strict";

const FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, Arial, sans-serif';
/** No text is painted smaller, in the page's pixels. */
const SMALLEST_TEXT = 11;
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
    Object.assign(this, { scale: zoom, zoom: zoom * ratio, corner, bitmaps: new Map() });
    this.clear();
  }

  clear() {
    const { pen, zoom, corner, canvas } = this;
    pen.resetTransform();
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.setTransform(zoom, 0, 0, zoom, -zoom * corner[0], -zoom * corner[1]);
  }

  color(name) {
    return this.colors[name] ?? name;
  }

  shape({ points, stroke, fill, width, dashed }, own, pen = this.pen) {
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    if (fill) {
      pen.closePath();
      pen.fillStyle = this.color(fill === "own" ? own : fill);
      pen.fill();
    }
    if (!stroke) return;
    pen.strokeStyle = this.color(stroke === "own" ? own : stroke);
    Object.assign(pen, { lineWidth: width, lineJoin: "round", lineCap: dashed ? "butt" : "round" });
    pen.setLineDash(dashed ? this.looks.dashes.map((length) => length * width) : []);
    pen.stroke();
  }

  highlight({ centre, size }, stroke, fill) {
    const { pen } = this;
    pen.beginPath();
    pen.roundRect(...moved(moved(centre, size, -0.5), [-3, -3]), ...moved(size, [6, 6]), 12);
    pen.setLineDash([]);
    if (fill) Object.assign(pen, { fillStyle: this.color(fill) }).fill();
    Object.assign(pen, { strokeStyle: this.color(stroke), lineWidth: 2.5 }).stroke();
  }

  /** Text keeps a size that can be read, and is left out where that is far more than its room. */
  label({ text, at, room, size, color, bold }, pen = this.pen, scale = this.scale) {
    const shown = Math.max(size, SMALLEST_TEXT / scale);
    if (!text || shown > 1.6 * size) return;
    pen.font = `${bold ? 650 : 400} ${shown}px ${FONT}`;
    Object.assign(pen, { fillStyle: this.color(color), textAlign: "center" });
    pen.fillText(text, at[0], at[1] + 0.35 * shown, room);
  }

  /** A plan is mostly white, and would glare in the dark. */
  image(image, { centre, size }) {
    this.pen.globalAlpha = prefersDark.matches ? 0.16 : 1;
    this.pen.drawImage(image, ...moved(centre, size, -0.5), ...size);
    this.pen.globalAlpha = 1;
  }

  stamp([sprite, [x, y], size, color, text], facesLeft = false) {
    const scale = sprite === "tag" ? Math.max(size, 0.9 / this.scale) : size;
    const key = `${sprite} ${color} ${scale} ${facesLeft} ${text}`;
    // Each sprite is drawn once and then copied, which is many times quicker.
    if (this.bitmaps.size > 4000) this.bitmaps.clear();
    if (!this.bitmaps.has(key))
      this.bitmaps.set(key, this.bitmap(sprite, scale, color, text, facesLeft));
    const bitmap = this.bitmaps.get(key);
    const side = bitmap.width / this.zoom;
    this.pen.drawImage(bitmap, x - side / 2, y - side / 2, side, side);
  }

  bitmap(sprite, scale, color, text, facesLeft) {
    const reach = this.looks.tiles.includes(sprite) ? SPRITE_REACH : 0.75 * SPRITE_REACH;
    const [zoom, bitmap] = [this.zoom * scale, html("canvas")];
    bitmap.width = bitmap.height = 2 * Math.ceil(reach * zoom);
    const [pen, shapes] = [bitmap.getContext("2d"), this.looks.sprites[sprite]];
    pen.setTransform(facesLeft ? -zoom : zoom, 0, 0, zoom, bitmap.width / 2, bitmap.width / 2);
    for (const shape of shapes ?? []) this.shape(shape, color, pen);
    // An emoji is a picture, and shrinks like one.
    if (!shapes) this.label({ text: sprite, at: ORIGIN, room: 24, size: 18, color }, pen, 1);
    // A user's colour with much green in it is too pale for white figures.
    const isPale = /^#..[a-f]/.test(color);
    const label = { text, at: ORIGIN, room: sprite === "tag" ? 21 : 15, size: 10, bold: true };
    // A number is left out where it would be taller than its disc.
    if (scale * this.scale >= 0.85)
      this.label({ ...label, color: isPale ? "#000" : "paper" }, pen, scale * this.scale);
    return bitmap;
  }

  marks({ bars, tiles, figures, badges, labels }) {
    this.clear();
    for (const bar of bars) this.shape(bar);
    for (const tile of tiles) this.stamp(tile);
    for (const { imprints, at, scale, facesLeft } of figures)
      for (const part of placed(imprints, at, scale)) this.stamp(part, facesLeft);
    for (const badge of badges) this.stamp(badge);
    for (const { isRinged, at, scale } of figures)
      if (isRinged) this.stamp(["ring", at, Math.max(scale, 0.6), "ink", ""]);
    for (const label of labels) this.label(label);
  }
}
