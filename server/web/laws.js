// The result of searching for a counterexample to a law.

import { badge, counted, h } from "./dom.js";
import { graphOf } from "./graph.js";
import { adviceOf, caveatsOf } from "./prose.js";
import { sourceOf } from "./source.js";

/** @typedef {import("./types.js").Law} Law */

/** @param {string} status @param {number | null} tested How many programs it applied to. @param {boolean} isSearch */
export function lawBadge(status, tested, isSearch) {
  if (status === "pass" && tested === 0) return badge("untested");
  /** @type {Record<string, string>} */
  const words = isSearch ? { pass: "agrees", fail: "differs" } : { pass: "holds", fail: "broken" };
  return badge(status, words[status] ?? status);
}

/** @param {Law} law */
const extentOf = ({ searched, tested }) =>
  `Every program up to size ${searched.size} was tried: ${counted(searched.small, "small one")} and ` +
  `${counted(searched.random, "random one")} of seed ${searched.seed} in all. ` +
  (tested ? `It applied to ${tested.toLocaleString("en")}.` : "It applied to none of them, so nothing was shown.");

/** @param {string} content */
const testOf = (content) => sourceOf({ file: `${content.split(/\s+/)[1]}.litmus`, content, archive: 0 }, []);

/** @param {import("./types.js").Result} result @param {Law} law */
export function lawOf(result, law) {
  return h(
    "section",
    "card stack explanation",
    h(
      "div",
      "row",
      h("h2", "mono", law.model, law.against && ` against ${law.against}`),
      lawBadge(result.status, law.tested, Boolean(law.against)),
    ),
    h("p", "", `The law: ${law.statement}.`),
    h("p", "faint", extentOf(law)),
    result.limit && adviceOf(result.limit.message, result.file),
    law.counterexample && [law.counterexample, ...law.related].map(testOf),
    result.findings.flatMap((finding) => [
      h("h3", "", finding.message),
      finding.witness.events.length > 0 && graphOf(finding.witness),
    ]),
    caveatsOf([result]),
  );
}
