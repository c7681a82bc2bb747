// The public API. Paths are relative, so the dashboard works under a proxy's base path.

import { link, sentence } from "./dom.js";
import { tabStorage } from "./storage.js";

/** The token lasts as long as the tab. */
export const token = {
  get: () => tabStorage.get("token"),
  set: (/** @type {string} */ value) => tabStorage.set("token", value),
  clear: () => tabStorage.remove("token"),
};

export class Refusal extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(sentence(detail));
    this.status = status;
  }
}

/** @param {AbortSignal | null} [signal] @returns {(error: unknown) => never} */
const lost = (signal) => (error) => {
  throw signal?.aborted ? error : new Refusal(0, "the server cannot be reached");
};

/** @param {string} path @param {RequestInit} options */
export async function send(path, options = {}) {
  const headers = new Headers();
  if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  const response = await fetch(path, { ...options, headers }).catch(lost(options.signal));
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(response.status, answer.detail ?? `the server answered ${response.status}`);
}

/** Keeps the digits of an integer that a double cannot hold.
 * @param {string} key @param {unknown} value @param {{source?: string}} [context]
 */
function exactly(key, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded && key !== "executions" ? (context?.source ?? value) : value;
}

/**
 * @param {string} path Below v1/.
 * @param {Record<string, unknown>} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function get(path, query, signal) {
  const response = await send(link(`v1/${path}`, query), { signal });
  return JSON.parse(await response.text().catch(lost(signal)), exactly);
}

/** @param {string} id */
export const jobPath = (id) => `jobs/${encodeURIComponent(id)}`;
