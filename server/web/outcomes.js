// The outcomes across the models, and the cycles by which one model forbids what another allows.

import { badge, counted, h, table } from "./dom.js";
import { graphOf } from "./graph.js";

/** @typedef {import("./types.js").Result} Result */
/** @typedef {import("./types.js").Diff} Diff */
/** @typedef {import("./types.js").State} State */

const MOST_OUTCOMES = 200;

/** An abridged list has this many of the first rows, and then skips some.
 * @param {object} state of one of them
 */
const unbrokenRows = (state) => Math.max(1, Math.min(64, Math.floor(8192 / Object.keys(state).length)));

/** Only a complete search, and its whole list, show that a model forbids an outcome.
 * @param {Result} result
 */
const listsAll = (result) => result.complete && !result.error && !result.omitted?.outcomes;

/** @param {Result} result One whose list lacks an outcome. @param {string[]} [axioms] From a diff that has it. */
export function absenceOf(result, axioms) {
  if (axioms || listsAll(result))
    return badge("differ", axioms?.length ? `forbidden by ${axioms.join(", ")}` : "forbidden");
  if (result.error) return h("span", "faint", "not checked");
  return h("span", "faint", result.omitted?.outcomes ? "see the report" : "not seen before the search ended");
}

/** @param {Result[]} results @param {Diff[]} diffs */
function rowsOf(results, diffs) {
  /**
   * For each model, the executions that have it, or the axioms that forbid it.
   * @type {Map<string, {state: State, satisfies?: boolean, allowed: Map<unknown, number | null>,
   *   forbidden: Map<unknown, string[]>}>}
   */
  const rows = new Map();
  /** @param {State} state */
  function rowOf(state) {
    const row = rows.get(JSON.stringify(state)) ?? { state, allowed: new Map(), forbidden: new Map() };
    rows.set(JSON.stringify(state), row);
    return row;
  }
  for (const { model, outcomes } of results)
    for (const { state, satisfies, executions } of outcomes)
      Object.assign(rowOf(state), { satisfies }).allowed.set(model, executions);
  const terms = Object.keys([...rows.values()][0]?.state ?? {});
  for (const { models, only } of diffs)
    for (const [side, model] of models.entries())
      for (const { state, forbidden_by } of only[model] ?? []) {
        // A diff may instead be about final memory, which has other terms.
        if (String(Object.keys(state)) !== String(terms)) continue;
        const { allowed, forbidden } = rowOf(state);
        allowed.set(model, allowed.get(model) ?? null);
        forbidden.set(models[1 - side], forbidden_by);
      }
  const judged = [...rows.values()].map((row) => ({
    ...row,
    differs: row.forbidden.size > 0 || results.some((result) => listsAll(result) && !row.allowed.has(result.model)),
  }));
  return { terms, rows: judged.sort((a, b) => Number(b.differs) - Number(a.differs)) };
}

/** @param {Result[]} results @param {Diff[]} diffs */
export function outcomesOf(results, diffs) {
  const { terms, rows } = rowsOf(results, diffs);
  if (!terms.length) return null;
  const hasCondition = results.some((result) => result.condition);
  const isAbridged = results.some((result) => result.omitted?.outcomes);
  const isComplete = results.every((result) => result.complete || result.error);
  const lines = rows.slice(0, MOST_OUTCOMES).map(({ state, satisfies, allowed, forbidden, differs }) =>
    h(
      "tr",
      differs ? "differs" : "",
      terms.map((term) => h("td", "labelled brief term mono", state[term])),
      hasCondition &&
        h("td", "labelled", satisfies ? "yes" : h("span", "faint", satisfies === false ? "no" : "see the report")),
      results.map((result) => {
        const executions = allowed.get(result.model);
        if (executions === undefined) return h("td", "labelled", absenceOf(result, forbidden.get(result.model)));
        return h("td", "labelled", executions === null ? "allowed" : counted(executions, "execution"));
      }),
    ),
  );
  const totals = results
    .filter((result) => !result.error)
    .map(
      ({ outcomes, omitted, model }) =>
        `${counted(outcomes.length + (omitted?.outcomes ?? 0), "outcome")} under ${model}`,
    );
  const headings = [...terms, ...(hasCondition ? ["Meets the proposition"] : []), ...results.map(({ model }) => model)];
  return h(
    "section",
    "card stack",
    h("h2", "", isAbridged ? totals.join(", ") : counted(rows.length, "outcome"), !isComplete && " seen"),
    (isAbridged || rows.length > lines.length) &&
      h("p", "faint", `Only ${lines.length} are shown. The job's JSON report has all.`),
    table("Outcomes", headings, lines, ""),
  );
}

/** @param {Diff} diff */
export function cyclesOf(diff) {
  return (diff.cycles ?? []).map((cycle) => {
    const rows = diff.only[cycle.only];
    const isListed =
      !diff.omitted?.only[diff.models.indexOf(cycle.only)] || cycle.outcome < unbrokenRows(rows[0].state);
    const state = Object.entries(isListed ? rows[cycle.outcome].state : {})
      .map(([term, value]) => `${term}=${value}`)
      .join(", ");
    const forbids = diff.models.find((model) => model !== cycle.only);
    const steps = cycle.steps.map((step) => step.kind).join(" → ");
    const isClosed = cycle.steps.length > 0 && cycle.steps[0].from === cycle.steps.at(-1)?.to;
    return h(
      "section",
      "card stack",
      h("h2", "", `Why ${forbids} forbids `, state ? h("code", "", state) : "this execution"),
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
