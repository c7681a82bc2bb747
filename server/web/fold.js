// Groups the parts of results that are equal under several models, so that each is shown once.

import { h } from "./dom.js";

/** @typedef {import("./types.js").Result} Result */

/**
 * @template T
 * @param {Result[]} results @param {(result: Result) => T[]} partsOf @param {(part: T) => string} keyOf
 */
export function folded(results, partsOf, keyOf) {
  /** @type {Map<string, {part: T, models: string[]}>} */
  const groups = new Map();
  for (const result of results) {
    for (const part of partsOf(result)) {
      const group = groups.get(keyOf(part)) ?? { part, models: [] };
      group.models = [...new Set([...group.models, result.model ?? "the default model"])];
      groups.set(keyOf(part), group);
    }
  }
  return [...groups.values()].map(({ part, models }) => ({
    part,
    under: h("span", "faint", `under ${models.join(", ")}`),
  }));
}
