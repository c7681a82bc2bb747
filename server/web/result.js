// The answer for one file: verdicts, findings beside their source, outcomes, cycles and phases.

import { badge, counted, h, notice, table, withCode } from "./dom.js";
import { folded } from "./fold.js";
import { graphOf } from "./graph.js";
import { launchNameOf, skipReasonOf } from "./jobs.js";
import { lawBadge, lawOf } from "./laws.js";
import { observedOf } from "./observed.js";
import { cyclesOf, outcomesOf } from "./outcomes.js";
import { phasesOf } from "./phases.js";
import { proofOf, proofTitleOf, reproductionOf, requirementMarksOf } from "./proof.js";
import { adviceOf, caveatsOf } from "./prose.js";
import { sourceOf } from "./source.js";

/** @typedef {import("./types.js").Result} Result */
/** @typedef {import("./types.js").Checked} Checked */
/** @typedef {import("./types.js").Step} Step */
/** @typedef {import("./types.js").Source} Source */
/** @typedef {import("./source.js").Mark} Mark */
/** @typedef {(result: Result) => import("./dom.js").Child} Offer What the user can do with a result's contract. */

const MOST_FINDINGS = 20;
const WORST_FIRST = ["error", "fail", "incomplete", "pass"];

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

/** Every position of a result's errors, findings, requirements and warnings, each with a self-contained message.
 * @param {Result} result @returns {Mark[]}
 */
export const marksOf = (result) => [
  ...faultsOf(result),
  ...result.findings.flatMap(({ accesses, message, allowed }) =>
    accesses.map((step) => ({ ...step, text: message, severity: allowed ? /** @type {const} */ ("info") : undefined })),
  ),
  ...requirementMarksOf(result),
  ...result.warnings.map((each) => ({ ...each, text: each.message, severity: /** @type {const} */ ("warning") })),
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

/** One execution can settle a condition, but showing that there is no such execution takes a complete search.
 * @param {NonNullable<Result["condition"]>} condition @param {boolean} isComplete
 */
function truthOf({ quantifier, holds }, isComplete) {
  if (holds === null) return "is not settled";
  const isSettled = isComplete || holds === (quantifier === "exists");
  return (holds ? "holds" : "does not hold") + (isSettled ? "" : " in what was searched");
}

/** @param {Result} result */
function verdictOf(result) {
  const { condition, findings } = result;
  const proved = proofTitleOf(result);
  const explored = proved && !result.executions ? "by proof" : counted(result.executions, "execution");
  const kinds = [...new Set(findings.map(({ kind, allowed }) => (allowed ? `${kind} (allowed)` : kind)))];
  return h(
    "tr",
    "",
    h("th", { scope: "row", class: "mono whole" }, result.model ?? "default"),
    h("td", "brief", badge(result.status)),
    h("td", "brief whole", result.error ? "" : explored),
    h(
      "td",
      "",
      kinds.length > 0 && h("div", "", `Found: ${kinds.join(", ")}.`),
      proved && !kinds.length && h("div", "", `${proved}.`),
      condition &&
        !result.error && [
          h("code", "", `${condition.quantifier} (${condition.text})`),
          ` ${truthOf(condition, result.complete)}.`,
        ],
      result.error && "It was not checked.",
    ),
  );
}

/** @param {Result} result @param {string} kind */
function limitTitleOf({ proof, status }, kind) {
  if (proof && status === "fail") return "There may be more";
  if (proof && kind !== "timeout" && kind !== "memory") return "Not proved";
  return kind === "guess" ? "This rests on guesses" : "The search is incomplete";
}

/** A contract has a card of its own.
 * @param {Result[]} results
 */
const limitsOf = (results) =>
  folded(
    results,
    (result) => (result.limit && result.limit.kind !== "contract" ? [{ result, ...result.limit }] : []),
    (limit) => limit.message,
  ).map(({ part, under }) =>
    h(
      "section",
      "card stack explanation",
      h("div", "row", h("h2", "", limitTitleOf(part.result, part.kind)), under),
      adviceOf(part.message, part.result.file, part.result.proof?.insert),
    ),
  );

/** @param {Source[]} sources @param {Mark[]} marks @param {import("./dom.js").Child[]} explanation @param {import("./dom.js").Child} below */
const besideSource = (sources, marks, explanation, below = null) =>
  h(
    "section",
    "card stack",
    h(
      "div",
      marks.some((mark) => mark.line) ? "split" : "",
      marks.some((mark) => mark.line) && quote(sources, marks),
      h("div", "stack explanation", explanation),
    ),
    below,
  );

/** @param {Result[]} results @param {Source[]} sources */
function findingsOf(results, sources) {
  const faults = folded(results, faultsOf, JSON.stringify).map(({ part, under }) =>
    besideSource(
      sources,
      [part],
      [
        h("h2", "", withCode(part.text)),
        h("p", "", h("code", "", [part.file, part.line, part.column].filter(Boolean).join(":")), " ", under),
      ],
    ),
  );
  const all = folded(
    results,
    (result) => result.findings.map((finding) => ({ ...finding, result })),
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
        h("h2", "", withCode(finding.message)),
        h(
          "dl",
          "",
          facts.flatMap(([term, text]) => [h("dt", "", term), h("dd", "", withCode(text ?? ""))]),
        ),
        ...reproductionOf(finding.result, finding),
      ],
      finding.witness.events.length > 0 &&
        h(
          "details",
          { open: index < 3 },
          h("summary", "", "An execution that shows it"),
          graphOf(finding.witness, [], finding.result.language),
        ),
    );
  });
  return [
    ...faults,
    ...findings,
    all.length > MOST_FINDINGS &&
      h("p", "faint", `The job's report has ${counted(all.length - MOST_FINDINGS, "further finding")}.`),
  ];
}

/** @param {Result[]} results @param {Source[]} sources @param {Offer} offer */
const proofsOf = (results, sources, offer) =>
  folded(
    results,
    (result) => (result.proof?.kinds.length ? [{ result, proof: result.proof }] : []),
    ({ result, proof }) => JSON.stringify([result.status, proof]),
  ).map(({ part: { result, proof }, under }) =>
    besideSource(sources, requirementMarksOf(result), proofOf(result, proof, under, offer(result))),
  );

/** @param {Result} result @param {Checked} file @param {Source[]} sources */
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

/** @param {{status: string}[]} results */
export const worstStatusOf = (results) =>
  WORST_FIRST.find((status) => results.some((result) => result.status === status));

/** The index of the first group that has the worst status of all.
 * @param {{status: string}[][]} groups
 */
export const worstOf = (groups) => groups.map(worstStatusOf).indexOf(worstStatusOf(groups.flat()));

/** The verdict on a file, to be read aloud.
 * @param {Checked} file
 */
export function summaryOf(file) {
  const status = worstStatusOf(file.results);
  const worst = file.results.find((result) => result.status === status);
  if (!worst) return `${file.file}: ${file.done ? "skipped" : "not checked"}.`;
  const { law, error, findings, limit } = worst;
  const verdict = law ? lawBadge(worst.status, law.tested, Boolean(law.against)).textContent : status;
  const cause = error?.message ?? findings.find((finding) => !finding.allowed)?.message ?? limit?.message.split(";")[0];
  return `${file.file}: ${verdict}${cause ? `; ${cause}` : ""}.`;
}

/** Buttons that each show one kernel or file, with its verdict.
 * @param {string} name @param {{name: string | null, results: Result[]}[]} choices @param {number} shown
 * @param {(index: number) => void} choose
 */
export const chooserOf = (name, choices, shown, choose) =>
  choices.length > 1 &&
  h(
    "nav",
    { class: "chooser row", "aria-label": name, "data-key": name },
    choices.map(({ name, results }, index) =>
      h(
        "button",
        { type: "button", onclick: () => choose(index), "aria-current": index === shown && "true" },
        name,
        " ",
        badge(worstStatusOf(results) ?? "skipped"),
      ),
    ),
  );

/** @param {Checked} file @param {Source[]} sources @param {Result[]} results @param {import("./types.js").Diff[]} diffs
 * @param {Offer} offer
 */
function kernelOf(file, sources, results, diffs, offer) {
  const caveats = caveatsOf(results);
  const isQuoted = results.some(
    (result) =>
      faultsOf(result).length ||
      requirementMarksOf(result).some(({ line }) => line) ||
      result.findings.some((each) => each.accesses.length || !result.refinement),
  );
  return [
    table(
      "Verdicts",
      ["Model", "Status", "Explored", results[0].name ? `About ${results[0].name}` : "Details"],
      results.map(verdictOf),
    ),
    ...findingsOf(results, sources),
    ...limitsOf(results),
    ...proofsOf(results, sources, offer),
    ...[...new Set(diffs.map((diff) => diff.limit?.message))].map(
      (message) =>
        message &&
        h(
          "section",
          "card stack explanation",
          h("h2", "", "The models may still differ"),
          adviceOf(message, file.file),
        ),
    ),
    refinementOf(results[0], file, sources),
    results.some((result) => result.observed) ? observedOf(results) : outcomesOf(results, diffs),
    ...diffs.flatMap(cyclesOf),
    phasesOf(results),
    !isQuoted && h("section", "card", sourceOf(file, [])),
    caveats.length > 0 && h("section", "card stack explanation", caveats),
  ];
}

/**
 * @param {Checked} file
 * @param {Source[]} support
 * @param {number | null} kernel Which of the file's to show. With none, it is the worst.
 * @param {(kernel: number) => void} choose
 * @param {Offer} offer
 */
export function answerOf(file, support, kernel, choose, offer) {
  if (file.results.some((result) => result.law))
    return file.results.flatMap((result) =>
      result.law && !result.error ? [lawOf(result, result.law)] : findingsOf([result], support),
    );
  const count = file.results.length - file.diffs.length;
  if (count === 0) return [notice("Skipped", `This file has no result: ${skipReasonOf(file)}.`)];
  const width = file.results.length / count;
  const kernels = Array.from({ length: count }, (_, index) => ({
    name: launchNameOf(file.results, width, index),
    results: file.results.slice(index * width, (index + 1) * width),
  }));
  const shown = kernel !== null && kernels[kernel] ? kernel : worstOf(kernels.map(({ results }) => results));
  const diffs = file.diffs.slice(shown * (width - 1), (shown + 1) * (width - 1));
  const sources = [file, ...support.filter((each) => each.archive === file.archive).reverse(), ...support];
  const content = kernelOf(file, sources, kernels[shown].results, diffs, offer);
  return [
    chooserOf("Kernels", kernels, shown, choose),
    h("div", { class: "stack", "data-key": `${file.position} ${shown}` }, content),
  ];
}
