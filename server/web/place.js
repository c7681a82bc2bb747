// Remembers, for this tab, how each URL was left, so that going back to it finds the same place.

import { find } from "./dom.js";
import { tabStorage } from "./storage.js";

/** @typedef {{top: number, lefts: number[], link: string | null}} Place */

const MOST_PLACES = 100;

/** @returns {[string, Place][]} The latest comes first. */
const readPlaces = () => JSON.parse(tabStorage.get("places") ?? "[]");

/** The URL whose view is on the page, or null while one loads.
 * @type {string | null}
 */
let shown = null;
let followedBackLink = false;

const scrollers = () => [...document.querySelectorAll("main .scroll")];

function savePlace() {
  if (shown === null) return;
  const place = {
    top: scrollY,
    lefts: scrollers().map((each) => each.scrollLeft),
    link: document.activeElement?.getAttribute("href") ?? null,
  };
  const others = readPlaces().filter(([hash]) => hash !== shown);
  tabStorage.set("places", JSON.stringify([[shown, place], ...others].slice(0, MOST_PLACES)));
}

/** Call it when the URL has changed. Says whether the user has come back to it. */
export function leave() {
  savePlace();
  const isReturn = followedBackLink || Boolean(history.state?.wasShown);
  [shown, followedBackLink] = [null, false];
  return isReturn;
}

/** Call it once the view is on the page. Says whether it went to a place that it remembered.
 * @param {boolean} isReturn
 */
export function arrive(isReturn) {
  shown = location.hash;
  history.replaceState({ wasShown: true }, "");
  const place = isReturn ? new Map(readPlaces()).get(shown) : undefined;
  if (!place) return false;
  scrollers().forEach((each, index) => (each.scrollLeft = place.lefts[index] ?? 0));
  [...find("main").querySelectorAll("a")]
    .find((each) => each.getAttribute("href") === place.link)
    ?.focus({ preventScroll: true });
  scrollTo(0, place.top);
  return true;
}

/** Changes the URL of the view that is shown, with no new step in the history.
 * @param {string} hash
 */
export function replaceUrl(hash) {
  history.replaceState(history.state, "", hash);
  shown &&= location.hash;
}

/** The URL, with its filters and page, at which a view was last left.
 * @param {string} path
 */
export const lastUrlOf = (path) => readPlaces().find(([hash]) => hash.split("?")[0] === path)?.[0] ?? path;

history.scrollRestoration = "manual";
addEventListener("pagehide", savePlace);
addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey }) => {
  followedBackLink = target instanceof Element && target.matches("a.back") && !(ctrlKey || metaKey || shiftKey);
});
