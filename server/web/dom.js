// Builds elements. Strings always become text nodes, so nothing from a user can become markup.

import { morphChildren, setHandler } from "./morph.js";

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const present = children.flat().filter((child) => child || child === 0);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function decorate(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") setHandler(element, name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes A string is the class.
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const named = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  return fill(decorate(document.createElement(tag), named), ...children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(decorate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/** Changes only what differs. The children must be new nodes, and their handlers must find elements
 * through the event, since those that are already on the page stay.
 * @param {HTMLElement} place
 * @param {(Child | Child[])[]} children
 */
export const refresh = (place, ...children) => morphChildren(place, h("div", "", ...children));

/** One of the elements of index.html.
 * @param {string} selector
 */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** A clause that starts with the name of a file or a variable keeps its case.
 * @param {string} clause
 */
export const sentence = (clause) =>
  clause
    .replace(/^(?:a|[a-z]{2,})(?=,? )/, (word) => word[0].toUpperCase() + word.slice(1))
    .replace(/(?<![.?!])$/, ".");

/** The server's messages have code between backticks.
 * @param {string} text
 */
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? h("code", "", piece) : piece));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} tone @param {string} text */
export const badge = (tone, text = tone) => h("span", `badge ${tone}`, text);

/** @param {string} name @param {HTMLElement} control */
export const field = (name, control) => h("label", "field", h("span", "", name), control);

/** @param {string} title @param {Child[]} advice */
export const notice = (title, ...advice) => h("div", "card stack notice", h("h2", "", title), h("p", "faint", advice));

export const loading = (text = "Loading…") => h("p", { class: "card notice faint", role: "status" }, text);

/** @param {unknown} error */
export const problem = (error) => h("p", { class: "problem", role: "alert" }, withCode(messageOf(error)));

/** A link that restores the scroll position at which its view was left.
 * @param {string} href @param {string} text
 */
export const backLink = (href, text) => h("a", { class: "back", href }, `← ${text}`);

/** A region that may scroll, and so must be focusable.
 * @param {string} name @param {string} classes @param {Child} content
 */
export const scroller = (name, classes, content) =>
  h("div", { class: `scroll ${classes}`, tabindex: 0, role: "group", "aria-label": name }, content);

/** On a narrow screen each row is a block, and a cell of the class `labelled` shows its own heading.
 * @param {string} name @param {Child[]} headings @param {HTMLElement[]} rows @param {string} classes
 */
export function table(name, headings, rows, classes = "card flush") {
  for (const row of rows)
    for (const [column, cell] of [...row.children].entries())
      if (cell.matches(".labelled")) cell.setAttribute("data-label", String(headings[column]));
  const head = h(
    "tr",
    "",
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  return scroller(name, classes, h("table", "", h("thead", "", head), h("tbody", "", rows)));
}

/** @param {[string, number][]} pairs */
export const figures = (pairs) =>
  h(
    "dl",
    "figures",
    pairs.map(([name, value]) => h("div", "card", h("dt", "", name), h("dd", "", value.toLocaleString("en")))),
  );

/** @param {string[][]} choices Each is a value and its text. @param {Attributes} attributes @param {string | null} chosen */
export const select = (choices, attributes, chosen = "") =>
  h(
    "select",
    attributes,
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

/** @param {string} stamp */
export const moment = (stamp) =>
  h(
    "time",
    { datetime: stamp },
    new Date(stamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
  );

/** A view's URL, without the parameters that are empty.
 * @param {string} path @param {Record<string, unknown>} query
 */
export function link(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  const search = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return search ? `${path}?${search}` : path;
}
