// The answer for one file: verdicts, findings beside their source, outcomes, cycles and phases.

import { badge, counted, h, notice, scroller, table } from "./dom.js";
import { actionOf, graphOf } from "./graph.js";
import { launchNameOf, skipReasonOf } from "./jobs.js";
import { lawOf } from "./laws.js";
import { observedOf } from "./observed.js";
import { sourceOf } from "./source.js";

/** @typedef {import("./types.js").Result} Result */
/** @typedef {import("./types.js").Diff} Diff */
/** @typedef {import("./types.js").Step} Step */
/** @typedef {import("./types.js").Source} Source */
/** @typedef {import("./source.js").Mark} Mark */

const MOST_FINDINGS = 20;
const MOST_OUTCOMES = 200;

/** @param {Step} step @returns {Mark} */
const markOf = (step) => ({
  ...step,
  text: `${step.thread}: ${step.location ? (step.atomic ? "atomic " : "plain ") : ""}${step.operation} ${step.location ?? ""}`,
});

/** @param {Result} result @returns {Mark[]} */
function faultsOf({ error, condition, file, status }) {
  if (error) return [{ ...error, file: error.file ?? file, text: error.message }];
  const isFalse =
    status === "fail" && condition?.holds === false && (condition.quantifier !== "exists" || !/\.litmus$/i.test(file));
  return isFalse ? [{ ...condition, file, text: "The condition does not hold." }] : [];
}

/** Every place that a result blames.
 * @param {Result} result
 */
export const marksOf = (result) => [
  ...faultsOf(result),
  ...result.findings.flatMap((finding) => finding.accesses.map(markOf)),
];

/** @param {Source[]} sources @param {Mark[]} marks */
function quote(sources, marks) {
  const placed = marks.filter((mark) => mark.line > 0);
  return h(
    "div",
    "stack",
    [...new Set(placed.map((mark) => mark.file))].map((name) => {
      const here = placed.filter((mark) => mark.file === name);
      const source = sources.find((each) => each.file === name);
      return source
        ? sourceOf(source, here)
        : h(
            "p",
            "faint",
            here.map((mark) => `${name}:${mark.line}: ${mark.text}. `),
          );
    }),
  );
}

/** @param {Result} result */
function verdictOf(result) {
  const { condition } = result;
  const answer = condition?.holds === null ? "is not settled" : condition?.holds ? "holds" : "does not hold";
  return h(
    "tr",
    "",
    h("th", { scope: "row", class: "mono whole" }, result.model ?? "default"),
    h("td", "", badge(result.status)),
    h("td", "whole", result.error ? "" : counted(result.executions, "execution")),
    h(
      "td",
      "",
      condition && [h("code", "", `${condition.quantifier} (${condition.text})`), ` ${answer}`],
      result.limit && h("div", "faint", `The search is incomplete: ${result.limit.message}.`),
      result.error && "It was not checked.",
    ),
  );
}

/** @param {Source[]} sources @param {Mark[]} marks @param {import("./dom.js").Child[]} explanation @param {import("./dom.js").Child} below */
const besideSource = (sources, marks, explanation, below = null) =>
  h(
    "section",
    "card stack",
    h(
      "div",
      marks.some((mark) => mark.line) ? "split" : "",
      quote(sources, marks),
      h("div", "stack explanation", explanation),
    ),
    below,
  );

/** What several models say in the same words is shown once.
 * @template T
 * @param {Result[]} results @param {(result: Result) => T[]} partsOf @param {(part: T) => string} keyOf
 */
function folded(results, partsOf, keyOf) {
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

/** @param {Result[]} results @param {Source[]} sources */
function findingsOf(results, sources) {
  const faults = folded(results, faultsOf, JSON.stringify).map(({ part, under }) =>
    besideSource(
      sources,
      [part],
      [
        h("h2", "", part.text),
        h("p", "", h("code", "", [part.file, part.line, part.column].filter(Boolean).join(":")), " ", under),
      ],
    ),
  );
  const all = folded(
    results,
    (result) => result.findings,
    (finding) =>
      JSON.stringify([finding.message, finding.why, finding.accesses.map((step) => [step.line, step.column])]),
  );
  const findings = all.slice(0, MOST_FINDINGS).map(({ part: finding, under }, index) => {
    const facts = [
      ["Why", finding.why],
      ["Fix", finding.fix],
      ["Seen in", counted(finding.count, "execution")],
    ].filter(([, text]) => text);
    return besideSource(
      sources,
      finding.accesses.map(markOf),
      [
        h(
          "div",
          "row",
          badge(finding.allowed ? "label" : "fail", finding.kind + (finding.allowed ? ", allowed" : "")),
          under,
        ),
        h("h2", "", finding.message),
        h(
          "dl",
          "",
          facts.flatMap(([term, text]) => [h("dt", "", term), h("dd", "", text)]),
        ),
      ],
      finding.witness.events.length > 0 &&
        h("details", { open: index < 3 }, h("summary", "", "An execution that shows it"), graphOf(finding.witness)),
    );
  });
  return [
    ...faults,
    ...findings,
    all.length > MOST_FINDINGS &&
      h("p", "faint", `The job's report has ${counted(all.length - MOST_FINDINGS, "further finding")}.`),
  ];
}

/** @param {Result[]} results @param {Diff[]} diffs */
function outcomesOf(results, diffs) {
  const byModel = results.map(
    (result) => new Map(result.outcomes.map((outcome) => [JSON.stringify(outcome.state), outcome])),
  );
  const all = new Map(byModel.flatMap((outcomes) => [...outcomes]));
  const terms = Object.keys([...all.values()][0]?.state ?? {});
  if (!terms.length) return null;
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
    byModel.some((outcomes, index) => results[index].complete && !outcomes.has(key));
  const rows = [...all]
    .sort(([a], [b]) => Number(differs(b)) - Number(differs(a)))
    .slice(0, MOST_OUTCOMES)
    .map(([key, outcome]) =>
      h(
        "tr",
        differs(key) ? "differs" : "",
        terms.map((term) => h("td", "mono", outcome.state[term])),
        h("td", "", outcome.satisfies ? "yes" : h("span", "faint", "no")),
        results.map((result, index) => {
          const executions = byModel[index].get(key)?.executions;
          const axioms = blame.get(`${result.model} ${key}`);
          if (executions !== undefined) return h("td", "", counted(executions, "execution"));
          return h(
            "td",
            "",
            result.complete
              ? badge("differ", axioms ? `forbidden by ${axioms}` : "forbidden")
              : h("span", "faint", "not found"),
          );
        }),
      ),
    );
  return h(
    "section",
    "card stack",
    h("h2", "", counted(all.size, "outcome")),
    table("Outcomes", [...terms, "Meets the proposition", ...results.map((result) => result.model)], rows, ""),
    all.size > MOST_OUTCOMES && h("p", "faint", `These are the first ${MOST_OUTCOMES}. The job's JSON report has all.`),
  );
}

/** @param {Diff} diff */
function cyclesOf(diff) {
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

/** @param {Step[]} steps */
function linesOf(steps) {
  const places = [...new Set(steps.map((step) => `${step.operation} on line ${step.line}`))];
  return places
    .slice(0, 4)
    .map((place) => h("div", "", place))
    .concat(places.length > 4 ? [h("div", "", `and ${places.length - 4} more`)] : []);
}

/** @param {import("./types.js").Phasing} phasing */
function timelineOf({ location, phases, unordered }) {
  const ordered = (phases ?? []).flatMap((phase, index) => [
    index > 0 &&
      h("li", "between", h("strong", "", "ordered by"), phase.after.length ? linesOf(phase.after) : "program order"),
    h("li", phase.kind, h("strong", "", phase.kind), linesOf(phase.accesses)),
  ]);
  const clash = (unordered ?? []).map((step) =>
    h(
      "li",
      "unordered",
      h("strong", "", `${step.atomic ? "atomic" : "plain"}, unordered`),
      `${step.thread}: ${actionOf(step)} on line ${step.line}`,
    ),
  );
  return (phases || unordered) && scroller(`Phases of ${location}`, "", h("ol", "timeline", ordered, clash));
}

/** @param {Result[]} results */
function phasesOf(results) {
  const all = folded(
    results,
    (result) => result.phases,
    (phasing) => JSON.stringify([phasing.location, phasing.phased, phasing.phases?.map((phase) => phase.kind)]),
  );
  return (
    all.length > 0 &&
    h(
      "section",
      "card stack",
      h("h2", "", "Plain and atomic phases"),
      all
        .slice(0, MOST_FINDINGS)
        .flatMap(({ part, under }) => [
          h(
            "div",
            "row",
            h("h3", "mono", part.location),
            part.phased === null
              ? badge("incomplete", "unknown")
              : badge(part.phased ? "pass" : "fail", part.phased ? "phased" : "not phased"),
            under,
          ),
          timelineOf(part),
        ]),
    )
  );
}

/** @param {Result} result @param {import("./types.js").Checked} file @param {Source[]} sources */
function refinementOf({ refinement: held, status }, file, sources) {
  if (!held) return null;
  const subject = held.pipeline ? `What ${held.pipeline} makes of it` : "It";
  const verb = status === "pass" ? "adds no behaviour to" : "was held against";
  const marks = held.line
    ? [{ file: file.file, column: 0, ...held, line: held.line, text: `${held.pass} changes this.` }]
    : [];
  return besideSource(
    sources,
    marks,
    [
      h("h2", "", held.pass ? `The new behaviour starts with ${held.pass}` : "Refinement"),
      held.pass && h("p", "", `That is pass number ${held.pass_number} of `, h("code", "", held.pipeline), "."),
      h("p", "faint", `${subject} ${verb} ${held.before} under ${held.before_model ?? "the default model"}.`),
    ],
    file.before && sourceOf({ ...file.before, file: held.before }, []),
  );
}

/** @param {Result[]} results */
function caveatsOf(results) {
  const warnings = results.flatMap((result) =>
    result.warnings.map((each) => `Warning${each.line ? ` on line ${each.line}` : ""}: ${each.message}.`),
  );
  const sentences = [
    ...new Set([...warnings, ...results.flatMap((result) => result.assumes.map((text) => `Assumes that ${text}.`))]),
  ];
  return (
    sentences.length > 0 &&
    h(
      "section",
      "card stack explanation",
      h("h2", "", "What this rests on"),
      sentences.map((text) => h("p", "faint", text)),
    )
  );
}

/**
 * @param {import("./types.js").Checked} file
 * @param {Source[]} support
 * @param {number} kernel Which of the file's to show.
 * @param {(kernel: number) => string} linkTo
 */
export function answerOf(file, support, kernel, linkTo) {
  if (file.results.some((result) => result.law))
    return file.results.flatMap((result) =>
      result.law && !result.error ? [lawOf(result, result.law)] : findingsOf([result], support),
    );
  const kernels = file.results.length - file.diffs.length;
  if (kernels === 0) return [notice("Skipped", `This file has no result: ${skipReasonOf(file)}.`)];
  const width = file.results.length / kernels;
  const shown = kernel > 0 && kernel < kernels ? kernel : 0;
  const resultsOf = (/** @type {number} */ index) => file.results.slice(index * width, (index + 1) * width);
  const results = resultsOf(shown);
  const diffs = file.diffs.slice(shown * (width - 1), (shown + 1) * (width - 1));
  const sources = [file, ...support.filter((each) => each.archive === file.archive).reverse(), ...support];
  const findings = findingsOf(results, sources).filter(Boolean);
  return [
    kernels > 1 &&
      h(
        "nav",
        { class: "row", "aria-label": "Kernels" },
        Array.from({ length: kernels }, (_, index) =>
          h(
            "a",
            { class: "button", href: linkTo(index), "aria-current": index === shown && "true" },
            launchNameOf(file.results, width, index),
            " ",
            resultsOf(index).map((result) => badge(result.status)),
          ),
        ),
      ),
    table("Verdicts", ["Model", "Status", "Explored", results[0].name ?? "Details"], results.map(verdictOf)),
    ...findings,
    refinementOf(results[0], file, sources),
    results.some((result) => result.observed) ? observedOf(results) : outcomesOf(results, diffs),
    ...diffs.flatMap(cyclesOf),
    phasesOf(results),
    !results.some((result) => marksOf(result).length || (result.findings.length && !result.refinement)) &&
      h("section", "card", sourceOf(file, [])),
    caveatsOf(results),
  ];
}
