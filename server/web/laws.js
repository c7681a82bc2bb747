// What the search for a counterexample to a law came to.

import { badge, counted, h } from "./dom.js";
import { graphOf } from "./graph.js";
import { sourceOf } from "./source.js";

/** @typedef {import("./types.js").Law} Law */

/** @param {string} status @param {boolean} isSearch */
export function lawBadge(status, isSearch) {
  /** @type {Record<string, string>} */
  const words = isSearch ? { pass: "agrees", fail: "differs" } : { pass: "holds", fail: "broken" };
  return badge(status, words[status] ?? status);
}

/** @param {Law} law */
const extentOf = ({ searched, tested }) =>
  `Every program up to size ${searched.size} was tried: ${counted(searched.small, "small one")} and ` +
  `${counted(searched.random, "random one")} of seed ${searched.seed} in all. It applied to ${tested.toLocaleString("en")}.`;

/** @param {string} content */
const testOf = (content) => sourceOf({ file: `${content.split(/\s+/)[1]}.litmus`, content, archive: 0 }, []);

/** @param {import("./types.js").Result} result @param {Law} law */
export function lawOf(result, law) {
  const isUntested = law.holds && law.tested === 0;
  return h(
    "section",
    "card stack",
    h(
      "div",
      "row",
      h("h2", "mono", law.model, law.against && ` against ${law.against}`),
      isUntested ? badge("incomplete", "untested") : lawBadge(result.status, Boolean(law.against)),
    ),
    h("p", "", `The law: ${law.statement}.`),
    h("p", "faint", extentOf(law)),
    result.assumes.map((text) => h("p", "faint", `Assumes that ${text}.`)),
    result.limit && h("p", "faint", `The search is incomplete: ${result.limit.message}.`),
    law.counterexample && [law.counterexample, ...law.related].map(testOf),
    result.findings.flatMap((finding) => [
      h("h3", "", finding.message),
      finding.witness.events.length > 0 && graphOf(finding.witness),
    ]),
  );
}
