// A job: a matrix of its files by its models, a page at a time.

import { get, jobPath, send, watch } from "./api.js";
import {
  badge,
  counted,
  field,
  figures,
  fill,
  h,
  link,
  moment,
  notice,
  problem,
  refresh,
  select,
  table,
} from "./dom.js";
import {
  cancelButton,
  columnsOf,
  isAboutLaws,
  labelsOf,
  launchNameOf,
  progressOf,
  skipReasonOf,
  stateOf,
  titleOf,
} from "./jobs.js";
import { lawBadge } from "./laws.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Brief} Brief */
/** @typedef {Record<string, string | null>} Filters */

const PAGE_ROWS = 100;
const FINDINGS = [
  "data_race",
  "barrier_divergence",
  "out_of_bounds",
  "uninitialized_read",
  "undefined_value",
  "misaligned_access",
  "unawaited_copy",
  "deadlock",
  "no_execution",
  "mixed_atomicity",
  "flag",
  "new_behaviour",
  "broken_law",
  "forbidden_outcome",
];
const EXTENSIONS = { text: "txt", json: "json", csv: "csv", junit: "xml", sarif: "sarif", herd: "log", dot: "dot" };

/** The server may end a filtered page early, so this asks until it has a full one.
 * @param {string} id @param {Filters} filters @param {string | null} after @param {AbortSignal} signal
 */
async function readPage(id, filters, after, signal) {
  /** @type {Brief[]} */
  const files = [];
  let next = after;
  do {
    const page = await get(
      `${jobPath(id)}/files`,
      { ...filters, after: next, limit: PAGE_ROWS - files.length },
      signal,
    );
    files.push(...page.files);
    next = page.next;
  } while (next !== null && files.length < PAGE_ROWS);
  return { files, next };
}

/** @param {Brief["results"][number]} result */
const cellOf = (result) =>
  h(
    "td",
    "",
    badge(result.status),
    " ",
    h("span", "faint", [result.observation, ...result.findings].filter(Boolean).join(", ")),
  );

/** @param {Brief["diffs"]} diffs */
function differenceOf(diffs) {
  if (!diffs.some((diff) => diff.same === false))
    return h("td", "faint", diffs.every((diff) => diff.same) ? "same" : "unknown");
  return h(
    "td",
    "",
    badge("differ"),
    " ",
    h("span", "faint", [...new Set(diffs.flatMap((diff) => diff.axioms))].join(", ")),
  );
}

/** A row for each of the file's kernels.
 * @param {Job} job @param {Brief} file
 */
function rowsOf(job, file) {
  const { names, isCompared } = columnsOf(job);
  const width = Math.max(names.length, 1);
  const count = Math.ceil(file.results.length / width);
  const isLaw = isAboutLaws(job);
  /** @type {typeof cellOf} */
  const lawCellOf = (result) => h("td", "", lawBadge(result.status, Boolean(job.options.search)));
  /** @param {number} kernel @param {HTMLElement[]} cells */
  const row = (kernel, cells) => {
    const name = !isLaw && !/\.litmus$/i.test(file.file) && launchNameOf(file.results, width, kernel);
    const anchor = h(
      "a",
      { href: link(`#/jobs/${job.id}/files/${file.position}`, { kernel: kernel || null }) },
      file.file,
    );
    return h("tr", "", h("th", { scope: "row" }, anchor, name && h("span", "faint mono", ` ${name}`)), cells);
  };
  if (count === 0) {
    const waiting = job.status ? "cancelled" : "waiting";
    return [
      row(0, [
        h(
          "td",
          { class: "faint", colspan: width + Number(Boolean(isCompared)) },
          file.done ? `skipped: ${skipReasonOf(file)}` : waiting,
        ),
      ]),
    ];
  }
  return Array.from({ length: count }, (_, kernel) =>
    row(kernel, [
      ...file.results.slice(kernel * width, (kernel + 1) * width).map(isLaw ? lawCellOf : cellOf),
      ...(isCompared ? [differenceOf(file.diffs.slice(kernel * (width - 1), (kernel + 1) * (width - 1)))] : []),
    ]),
  );
}

/** @param {string} here @param {{axiom: string, differences: number}[]} axioms */
function chartOf(here, axioms) {
  const bars = axioms.flatMap(({ axiom, differences }) => {
    const bar = h("div", "bar");
    bar.style.width = `${(100 * differences) / axioms[0].differences}%`;
    return [h("a", { href: link(here, { axiom }) }, axiom), bar, h("span", "", differences.toLocaleString("en"))];
  });
  return (
    axioms.length > 0 &&
    h("section", "card stack", h("h2", "", "Axioms that make the differences"), h("div", "bars", bars))
  );
}

/** @param {string} here @param {Job} job @param {Filters} filters */
function filtersOf(here, job, filters) {
  /** @param {string} name @param {string[]} values */
  const choice = (name, values) =>
    select([["", "Any"], ...values.map((value) => [value, value])], { name }, filters[name]);
  const apply = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = link(here, Object.fromEntries(new FormData(form)));
  };
  /** @param {string} name @param {string} value @param {string} text */
  const tick = (name, value, text) =>
    h("label", "tick", h("input", { type: "checkbox", name, value, checked: filters[name] === value }), text);
  const form = h(
    "form",
    { class: "row fields", role: "search", onsubmit: apply, onchange: apply },
    field("File", h("input", { type: "search", name: "search", value: filters.search ?? "" })),
    field("Status", choice("status", Object.keys(job.summary))),
    field("Finding", choice("finding", FINDINGS)),
    job.models.length > 1 && field("Under model", choice("model", job.models)),
    columnsOf(job).isCompared && tick("same", "false", "Only where the models differ"),
    filters.axiom && tick("axiom", filters.axiom, `By ${filters.axiom}`),
  );
  return form;
}

/** A plain link could not carry the token.
 * @param {Job} job @param {HTMLElement} refusal
 */
function downloadOf(job, refusal) {
  const format = select(
    Object.keys(EXTENSIONS).map((name) => [name, name]),
    { "aria-label": "Format of the report" },
  );
  const download = async () => {
    fill(refusal);
    const report = await send(`v1/${jobPath(job.id)}/report?format=${format.value}`);
    const href = URL.createObjectURL(await report.blob());
    h("a", { href, download: `${job.id}.${EXTENSIONS[/** @type {keyof EXTENSIONS} */ (format.value)]}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const onclick = () => download().catch((error) => fill(refusal, problem(error)));
  return h("div", "row", format, h("button", { type: "button", onclick }, "Download"));
}

/** @param {import("./types.js").Visit} visit */
export async function showSweep({ parts: [id], query, signal }) {
  const here = `#/jobs/${id}`;
  /** @type {Filters} */
  const filters = Object.fromEntries(
    ["search", "status", "finding", "model", "same", "axiom"].map((name) => [name, query.get(name)]),
  );
  const [head, controls, matrix, trouble, refusal] = [
    h("div", "stack"),
    h("div"),
    h("div", "stack"),
    h("div"),
    h("div"),
  ];
  await watch(
    async () => {
      /** @type {Job} */
      const job = await get(jobPath(id), {}, signal);
      const [page, { axioms }] = await Promise.all([
        readPage(id, filters, query.get("after"), signal),
        job.differences > 0 ? get(`${jobPath(id)}/axioms`, {}, signal) : { axioms: [] },
      ]);
      const { names, isCompared } = columnsOf(job);
      refresh(
        head,
        h(
          "div",
          "row apart",
          h("h1", "", titleOf(job)),
          job.status ? downloadOf(job, refusal) : cancelButton(job, refusal),
        ),
        h(
          "div",
          "row",
          stateOf(job),
          progressOf(job),
          h("span", "faint", `${counted(job.tasks, isAboutLaws(job) ? "law" : "file")}, `, moment(job.created_at)),
          labelsOf(job),
        ),
        job.unmatched_kernels.map((name) => problem(`The option kernel names ${name}, which matches no kernel.`)),
        figures(Object.entries(isCompared ? { ...job.summary, differences: job.differences } : job.summary)),
        chartOf(here, axioms),
      );
      if (!controls.firstChild) fill(controls, filtersOf(here, job, filters));
      const headings = [isAboutLaws(job) ? "Law" : "File", ...names, ...(isCompared ? ["Difference"] : [])];
      refresh(
        matrix,
        page.files.length
          ? table(
              "Results",
              headings,
              page.files.flatMap((file) => rowsOf(job, file)),
            )
          : notice("No file matches", h("a", { href: here }, "Clear the filters")),
        h(
          "nav",
          { class: "row", "aria-label": "Pages" },
          query.get("after") && h("a", { class: "button", href: link(here, filters) }, "First page"),
          page.next !== null &&
            h("a", { class: "button", href: link(here, { ...filters, after: page.next }) }, "Next page"),
        ),
      );
      return !job.status;
    },
    trouble,
    signal,
  );
  return [head, trouble, refusal, controls, matrix];
}
