// Building elements. Text only ever goes in as text, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Rebuild an element's children only if `key` has changed, which keeps focus and clicks. */
function refill(element, key, makeChildren) {
  if (element.shownKey === key) return;
  element.shownKey = key;
  element.replaceChildren(...makeChildren());
}

function definitions(pairs) {
  return pairs.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);
}

/** A `Shape` of looks.py. */
function drawShape(shape) {
  return svg(shape.fill ? "polygon" : "polyline", {
    points: shape.points.join(" "),
    fill: shape.fill ?? "none",
    stroke: shape.stroke,
    "stroke-width": shape.width,
    "stroke-dasharray": shape.dashed ? `${2.6 * shape.width} ${2 * shape.width}` : null,
  });
}

const ruler = document.createElement("canvas").getContext("2d");
const pageFont = getComputedStyle(document.body).fontFamily;

/** A `Label` of looks.py. */
function drawLabel({ text, at, room, size, color, bold }) {
  const weight = bold ? 700 : 400;
  ruler.font = `${weight} ${size}px ${pageFont}`;
  const fitted = size * Math.min(room / ruler.measureText(text).width, 1);
  const place = { x: at[0], y: at[1] + 0.35 * fitted };
  return svg("text", { ...place, fill: color, "font-size": fitted, "font-weight": weight }, text);
}
