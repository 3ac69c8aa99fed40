// Building elements. Strings always become text, never markup.

import { say } from "./page.js";

/** el("p.note.wide", {hidden: true}, "text", child): properties are optional. */
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") node.setAttribute(name, value);
    else node[name] = value;
  }
  return fill(node, ...content);
}

/** Replace the children; false, null and undefined are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child));
  return node;
}

/** Leaves an unchanged text alone, so that screen readers do not repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** A function that refills `node` from `draw`, but only when its arguments have changed. */
export function redrawer(node, draw) {
  let last;
  return (...values) => {
    const key = JSON.stringify(values);
    if (key !== last) fill(node, draw(...values));
    last = key;
  };
}

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return el(selector, { onsubmit, noValidate: true, autocomplete: "off" }, ...children);
}

const CELL_PADDING = 4; // pixels that can be cut off without hiding a digit

/** A table that says so when a narrow screen hides some of its columns. */
export function scroller(table) {
  const box = el("div.scroll", table);
  const hint = el("p.swipe", { hidden: true }, say("Swipe sideways: the table has more columns."));
  new ResizeObserver(() => (hint.hidden = box.scrollWidth <= box.clientWidth + CELL_PADDING)).observe(box);
  return el("div.table", hint, box);
}

export const heading = (text) => el("h1", { tabIndex: -1 }, text);

/** A question with radio buttons, from [value, label] pairs. */
export function options(name, question, pairs) {
  const choices = pairs.map(([value, label]) =>
    el("label.option", el("input", { type: "radio", name, value }), el("span", label)),
  );
  return el("fieldset", el("legend", question), el("div.options", choices));
}

/** Large figures under small captions, from [caption, figure] pairs. */
export const figures = (...pairs) =>
  el("dl.figures", pairs.map(([name, value]) => el("div", el("dt", name), el("dd", value))));
