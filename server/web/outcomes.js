// The outcomes across the models, and the cycles by which one model forbids what another allows.

import { badge, counted, h, table } from "./dom.js";
import { graphOf } from "./graph.js";

/** @typedef {import("./types.js").Result} Result */
/** @typedef {import("./types.js").Diff} Diff */

const MOST_OUTCOMES = 200;

/** Only a complete search shows that a model forbids an outcome.
 * @param {Result} result One that lacks it. @param {string} [axioms]
 */
export function absenceOf(result, axioms) {
  if (result.error) return h("span", "faint", "not checked");
  if (!result.complete) return h("span", "faint", "not seen before the search ended");
  return badge("differ", axioms ? `forbidden by ${axioms}` : "forbidden");
}

/** @param {Result[]} results @param {Diff[]} diffs */
export function outcomesOf(results, diffs) {
  const byModel = results.map(
    (result) => new Map(result.outcomes.map((outcome) => [JSON.stringify(outcome.state), outcome])),
  );
  const all = new Map(byModel.flatMap((outcomes) => [...outcomes]));
  const terms = Object.keys([...all.values()][0]?.state ?? {});
  if (!terms.length) return null;
  const hasCondition = results.some((result) => result.condition);
  const isWhole = results.every((result) => result.complete || result.error);
  const blame = new Map(
    diffs.flatMap((diff) =>
      diff.models.flatMap((model, side) =>
        (diff.only[model] ?? []).map(
          (only) =>
            /** @type {const} */ ([
              `${diff.models[1 - side]} ${JSON.stringify(only.state)}`,
              only.forbidden_by.join(", "),
            ]),
        ),
      ),
    ),
  );
  const differs = (/** @type {string} */ key) =>
    byModel.some((outcomes, index) => results[index].complete && !results[index].error && !outcomes.has(key));
  const rows = [...all]
    .sort(([a], [b]) => Number(differs(b)) - Number(differs(a)))
    .slice(0, MOST_OUTCOMES)
    .map(([key, outcome]) =>
      h(
        "tr",
        differs(key) ? "differs" : "",
        terms.map((term) => h("td", "labelled brief term mono", outcome.state[term])),
        hasCondition && h("td", "labelled", outcome.satisfies ? "yes" : h("span", "faint", "no")),
        results.map((result, index) => {
          const executions = byModel[index].get(key)?.executions;
          const axioms = blame.get(`${result.model} ${key}`);
          return h(
            "td",
            "labelled",
            executions === undefined ? absenceOf(result, axioms) : counted(executions, "execution"),
          );
        }),
      ),
    );
  return h(
    "section",
    "card stack",
    h("h2", "", counted(all.size, "outcome"), !isWhole && " seen"),
    table(
      "Outcomes",
      [...terms, ...(hasCondition ? ["Meets the proposition"] : []), ...results.map((result) => result.model)],
      rows,
      "",
    ),
    all.size > MOST_OUTCOMES && h("p", "faint", `These are the first ${MOST_OUTCOMES}. The job's JSON report has all.`),
  );
}

/** @param {Diff} diff */
export function cyclesOf(diff) {
  return (diff.cycles ?? []).map((cycle) => {
    const state = Object.entries(diff.only[cycle.only][cycle.outcome].state)
      .map(([term, value]) => `${term}=${value}`)
      .join(", ");
    const forbids = diff.models.find((model) => model !== cycle.only);
    const steps = cycle.steps.map((step) => step.kind).join(" → ");
    const isClosed = cycle.steps.length > 0 && cycle.steps[0].from === cycle.steps.at(-1)?.to;
    return h(
      "section",
      "card stack",
      h("h2", "", `Why ${forbids} forbids `, h("code", "", state)),
      h(
        "p",
        "faint",
        `${cycle.only} allows this execution. It breaks the axiom ${cycle.axiom}`,
        steps && ` by the ${isClosed ? "cycle" : "edges"} in bold: ${steps}`,
        ".",
      ),
      graphOf(cycle.witness, cycle.steps),
    );
  });
}
