// What a device did with a test, beside what each model allows.

import { badge, h, table } from "./dom.js";
import { absenceOf } from "./outcomes.js";

/** @param {boolean | null | undefined} allowed */
function verdict(allowed) {
  if (allowed === true) return badge("pass", "allowed");
  return allowed === null ? badge("incomplete", "unknown") : badge("fail", "forbidden");
}

/** @param {import("./types.js").Result[]} results */
export function observedOf(results) {
  const runs = results.flatMap((result) => (result.observed ? [{ result, ...result.observed }] : []));
  const spell = (/** @type {Record<string, unknown>} */ state) =>
    Object.entries(state)
      .map(([name, value]) => `${name}=${value}`)
      .join(" ");
  const byModel = runs.map((run) => new Map(run.outcomes.map((each) => [spell(each.state), each])));
  const states = new Map(byModel.flatMap((each) => [...each]));
  const { device, placement, runs: count, unfinished } = runs[0];
  return h(
    "section",
    "card stack",
    h("h2", "", `Observed on ${device}`),
    h(
      "p",
      "faint",
      `${count.toLocaleString("en")} runs, of which ${unfinished} did not finish. Placement: ${placement}.`,
    ),
    table(
      "Observed outcomes",
      ["Outcome", "Runs", ...runs.map((run) => run.result.model)],
      [...states].map(([state, each]) =>
        h(
          "tr",
          "",
          h("th", { scope: "row" }, h("code", "", state)),
          h("td", "labelled brief", each.runs.toLocaleString("en")),
          byModel.map((seen, index) =>
            h("td", "labelled", seen.has(state) ? verdict(seen.get(state)?.allowed) : absenceOf(runs[index].result)),
          ),
        ),
      ),
      "",
    ),
    results.some((result) => result.omitted?.observed) &&
      h("p", "faint", "The job's JSON report has further outcomes, which the device never showed."),
  );
}
