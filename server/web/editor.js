// A text area with line numbers. Tab leaves it, as keyboard users expect.

import { fill, h } from "./dom.js";

const MOST_NUMBERS = 5000;

/** @param {string} name */
export function createEditor(name) {
  const gutter = h("div", { class: "gutter", "aria-hidden": "true" });
  const area = h("textarea", { "aria-label": name, spellcheck: "false", autocapitalize: "off", wrap: "off" });
  /** @param {number[]} lines */
  function mark(lines = []) {
    const length = Math.min(area.value.split("\n").length, MOST_NUMBERS);
    fill(
      gutter,
      Array.from({ length }, (_, index) => h("div", lines.includes(index + 1) ? "marked" : "", index + 1)),
    );
    gutter.scrollTop = area.scrollTop;
  }
  area.addEventListener("input", () => mark());
  area.addEventListener("scroll", () => (gutter.scrollTop = area.scrollTop));
  mark();
  return {
    element: h("div", "editor", gutter, area),
    mark,
    get text() {
      return area.value;
    },
    set text(value) {
      area.value = value;
      mark();
    },
  };
}
