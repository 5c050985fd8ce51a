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
  return pairs.flatMap(([name, value]) => [
    html("dt", {}, name),
    html("dd", {}, ...[value].flat()),
  ]);
}

/** A click on it follows the entity. */
function entityButton(entity, text = String(entity)) {
  return html("button", { class: "who", "data-entity": entity }, text);
}

/** A colour of palette.py or a user's own, for a style. */
const themed = (name) => (name[0] === "#" ? name : `var(--${name.replace(" ", "-")})`);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");
