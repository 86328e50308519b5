"use strict";
// Strings become text nodes, and are never parsed as markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(9).filter((child) => child != null && child !== false));
  return element;
}
const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const put = (element, ...children) => (element.replaceChildren(), fill(element, {}, children));
const count = (value) => value.toLocaleString("en-US");
const amount = (value, noun, plural = `${noun}s`) => `${count(value)} ${value === 1 ? noun : plural}`;
const percent = (share, digits = 1) => (share == null ? "–" : `${(100 * share).toFixed(digits)}%`);
const note = (...text) => h("p", { class: "soft small" }, text);
const figure = (value, name) => h("div", { class: "card" }, h("b", {}, value), h("span", { class: "soft small" }, name));
const card = (title, ...children) => h("div", { class: "card" }, h("h3", {}, title), children);

// Offsets count code points, and JavaScript's strings do not.
function sides({ text, start, end }) {
  const points = [...text];
  return [points.slice(0, start), points.slice(start, end), points.slice(end)].map((part) => part.join(""));
}
function marked(occurrence) {
  const [before, word, after] = sides(occurrence);
  return [before, h("mark", {}, word), after];
}

// A name that may be broken after each underscore.
const breakable = (name) => name.split(/(?<=_)/).map((part, at) => [at > 0 && h("wbr"), part]);
const flat = (text) => text.replace(/\s+/g, " ");
// The second click of a double click would land on whatever the first one brought up.
const once = (act) => (event) => event.detail < 2 && act(event);
