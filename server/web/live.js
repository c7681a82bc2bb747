// Polling for live views, and the alerts for stale data and failed actions.

import { Refusal } from "./api.js";
import { fill, find, h, messageOf, refresh, withCode } from "./dom.js";

const PAUSE_MS = 1000;
export const PATIENCE_MS = 4000;
const GIVE_UP_MS = 60_000;

/** For a screen reader.
 * @param {string} text
 */
export const announce = (text) => void fill(find("#announcer"), h("p", "", text));

export const clearRefusal = () => void fill(find("#refusal"));

/** Shows why an action failed, wherever the page is scrolled to.
 * @param {unknown} error
 */
export function showRefusal(error) {
  const dismiss = h("button", { type: "button", onclick: clearRefusal }, "Dismiss");
  fill(
    find("#refusal"),
    h("div", { class: "problem row apart", role: "alert" }, h("p", "", withCode(messageOf(error))), dismiss),
  );
}

/** @param {string | null} text Null once the view is up to date. */
function showStaleness(text) {
  find("main").classList.toggle("is-stale", text !== null);
  refresh(find("#staleness"), text && h("p", { class: "problem", role: "alert" }, text));
}

/** Whether the event can occur while the button is down. A text field fires `change` when the press blurs it.
 * @param {Event} event
 */
const isPartOfPress = (event) =>
  event.type === "change"
    ? event.target instanceof HTMLInputElement
    : event.type === "pointermove" && Reflect.get(event, "buttons");

/** A new row would move what is under the pointer, so nothing is drawn during a click. */
let click = Promise.resolve();
addEventListener("pointerdown", () => {
  const ended = new AbortController();
  const { signal } = ended;
  click = new Promise((resolve) => signal.addEventListener("abort", () => setTimeout(resolve)));
  // A menu or a scroll bar may swallow `pointerup`, so any of these later events also ends the click.
  for (const kind of ["pointerup", "pointercancel", "pointermove", "change", "keydown", "contextmenu", "blur"])
    addEventListener(kind, (event) => isPartOfPress(event) || ended.abort(), { signal });
});

/**
 * Gives a function that reads and draws at once, and then each second until `draw` gives false or
 * `signal` fires. While reading fails or is late, the page says how old the view is.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} read
 * @param {(data: T) => boolean} draw
 * @param {AbortSignal} signal
 */
export function poller(read, draw, signal) {
  let round = new AbortController();
  let drawnAt = new Date();
  let isStale = false;
  /** @param {string | null} cause */
  const report = (cause) => {
    if (cause || isStale) showStaleness(cause && `${cause} What you see is from ${drawnAt.toLocaleTimeString()}.`);
    isStale = cause !== null;
  };
  signal.addEventListener("abort", () => report(null));

  /** @param {boolean} isOpening Nothing is on the page yet, so a failure is thrown. */
  async function poll(isOpening = false) {
    round.abort();
    round = new AbortController();
    const over = AbortSignal.any([signal, round.signal]);
    const silent = "The server does not answer.";
    const late = setTimeout(() => isOpening || over.aborted || report(silent), PATIENCE_MS);
    let goesOn = true;
    try {
      const data = await read(isOpening ? over : AbortSignal.any([over, AbortSignal.timeout(GIVE_UP_MS)]));
      clearTimeout(late);
      await click;
      if (over.aborted) return;
      goesOn = draw(data);
      drawnAt = new Date();
      report(null);
    } catch (error) {
      clearTimeout(late);
      if (isOpening) throw error;
      if (over.aborted) return;
      report(error instanceof DOMException ? silent : messageOf(error));
      goesOn = !(error instanceof Refusal && error.status === 404);
    }
    const again = () => {
      if (document.hidden) document.addEventListener("visibilitychange", again, { once: true, signal: over });
      else if (!over.aborted) poll();
    };
    if (goesOn) setTimeout(again, PAUSE_MS);
  }
  return poll;
}
