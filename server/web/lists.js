// What the lists share: filters and pages, both of which are kept in the URL.

import { h, link } from "./dom.js";

/** @typedef {Record<string, string | null>} Filters */

/** @param {URLSearchParams} query @param {string[]} names @returns {Filters} */
export const filtersIn = (query, names) => Object.fromEntries(names.map((name) => [name, query.get(name)]));

/** @param {string} path @param {import("./dom.js").Child[]} controls */
export function filterForm(path, ...controls) {
  const apply = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = link(path, Object.fromEntries(new FormData(form)));
  };
  const form = h("form", { class: "row fields", role: "search", onsubmit: apply, onchange: apply }, controls);
  return form;
}

/** Sets the controls to what the URL says.
 * @param {HTMLFormElement} form @param {URLSearchParams} query
 */
export function showFilters(form, query) {
  for (const control of /** @type {Iterable<HTMLInputElement>} */ (form.querySelectorAll("[name]"))) {
    const value = query.get(control.name) ?? "";
    if (control.type === "checkbox") control.checked = value === control.value;
    else if (control.value !== value) control.value = value;
  }
}

/**
 * @param {string} noun What is counted, in the singular.
 * @param {import("./types.js").Count} count
 * @param {{length: number, next: string | null}} page
 * @param {(after: string | null) => string} linkTo
 */
export function pagerOf(noun, { total, before, previous }, { length, next }, linkTo) {
  const [first, last] = [before + 1, before + length];
  // The count and the page are two requests, between which more may have come.
  const all = Math.max(total, last);
  const [from, to, of] = [first, last, all].map((number) => number.toLocaleString("en"));
  const range = length === all ? "" : length ? `${from}–${to} of ` : "None of ";
  /** @param {string} text @param {string | false} href */
  const step = (text, href) => h("a", { class: "button", href, "aria-disabled": !href && "true" }, text);
  return (
    all > 0 &&
    h(
      "nav",
      { class: "pager row", "aria-label": "Pages" },
      h("span", "faint", `${range}${of} ${noun}${all === 1 ? "" : "s"}`),
      length < all && [
        step("Previous", before > 0 && linkTo(previous)),
        step("Next", last < total && next !== null && linkTo(next)),
      ],
    )
  );
}

/** After a turn of the page, its first row is what the user wants to see.
 * @param {HTMLElement} list
 */
export function showStartOf(list) {
  if (list.getBoundingClientRect().top < 0) list.scrollIntoView({ block: "start" });
}
