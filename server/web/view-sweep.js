// A job: a matrix of its files by its models, a page at a time.

import { get, jobPath, send } from "./api.js";
import {
  backLink,
  badge,
  counted,
  field,
  figures,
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
  countsOf,
  isAboutLaws,
  labelsOf,
  launchNameOf,
  progressOf,
  skipReasonOf,
  stateOf,
  titleOf,
  waitsOf,
} from "./jobs.js";
import { lawBadge } from "./laws.js";
import { filterForm, filtersIn, pagerOf, showFilters, showStartOf } from "./lists.js";
import { announce, clearRefusal, poller, showRefusal } from "./live.js";
import { lastUrlOf } from "./place.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Brief} Brief */
/** @typedef {import("./lists.js").Filters} Filters */

const PAGE_ROWS = 100;
const FILTERS = ["search", "status", "finding", "model", "same", "axiom"];
const FINDINGS = [
  "data_race",
  "barrier_divergence",
  "out_of_bounds",
  "uninitialized_read",
  "undefined_value",
  "misaligned_access",
  "unawaited_copy",
  "assertion_failure",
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

/** Counting reads the whole job, so it is asked for only where a filter leaves files out.
 * @param {Job} job @param {Filters} filters @param {string | null} after @param {AbortSignal} signal
 * @returns {Promise<import("./types.js").Count>}
 */
async function readCount(job, filters, after, signal) {
  if (Object.values(filters).some(Boolean))
    return get(`${jobPath(job.id)}/files/count`, { ...filters, after, limit: PAGE_ROWS }, signal);
  const before = after ? Math.min(Number(after) + 1, job.tasks) : 0;
  return { total: job.tasks, before, previous: before > PAGE_ROWS ? String(before - PAGE_ROWS - 1) : null };
}

/** @param {Job} job @param {Brief["results"][number]} result */
function cellOf(job, result) {
  const classes = columnsOf(job).names.length > 1 ? "labelled" : "";
  if (isAboutLaws(job)) return h("td", classes, lawBadge(result.status, result.tested, Boolean(job.options.search)));
  // After an incomplete search, "never" and "always" may be wrong.
  const observation = result.complete || result.observation === "sometimes" ? result.observation : null;
  const limit = result.status === "incomplete" && result.limit;
  const words = [observation, ...result.findings, limit].filter(Boolean).join(", ");
  return h("td", classes, badge(result.status), " ", h("span", "faint", words));
}

/** @param {Brief["diffs"]} diffs */
function differenceOf(diffs) {
  if (!diffs.some((diff) => diff.same === false))
    return h("td", "labelled faint", diffs.length > 0 && diffs.every((diff) => diff.same) ? "same" : "unknown");
  const axioms = [...new Set(diffs.flatMap((diff) => diff.axioms))];
  return h("td", "labelled", badge("differ"), " ", h("span", "faint", axioms.join(", ")));
}

/** @param {Job} job @param {Brief} file One with no result. */
function absenceOf(job, file) {
  if (file.done) return [badge("skipped"), ` ${skipReasonOf(file)}`];
  return job.status ? [badge("incomplete"), " cancelled before it was checked"] : ["waiting"];
}

/** A row for each of the file's kernels.
 * @param {Job} job @param {Brief} file @param {Filters} query The sweep's, to which a result leads back.
 */
function rowsOf(job, file, query) {
  const { names, isCompared } = columnsOf(job);
  const width = Math.max(names.length, 1);
  const count = Math.ceil(file.results.length / width);
  /** @param {number} kernel @param {HTMLElement[]} cells */
  const row = (kernel, cells) => {
    const name = !isAboutLaws(job) && !/\.litmus$/i.test(file.file) && launchNameOf(file.results, width, kernel);
    const href = link(`#/jobs/${job.id}/files/${file.position}`, { ...query, kernel: count > 1 ? kernel : null });
    return h(
      "tr",
      { "data-key": `${file.position} ${kernel}` },
      h("th", { scope: "row" }, h("a", { href }, file.file), name && h("span", "faint mono", ` ${name}`)),
      cells,
    );
  };
  if (count === 0)
    return [row(0, [h("td", { class: "faint", colspan: width + Number(Boolean(isCompared)) }, absenceOf(job, file))])];
  return Array.from({ length: count }, (_, kernel) =>
    row(kernel, [
      ...file.results.slice(kernel * width, (kernel + 1) * width).map((result) => cellOf(job, result)),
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

/** @param {string} here @param {Job} job */
function filtersOf(here, job) {
  /** @param {string} name @param {string[]} values */
  const choice = (name, values) => select([["", "Any"], ...values.map((value) => [value, value])], { name });
  const [axiom, axiomText] = [h("input", { type: "checkbox", name: "axiom" }), h("span")];
  const axiomTick = h("label", "tick", axiom, axiomText);
  const form = filterForm(
    here,
    field(isAboutLaws(job) ? "Law" : "File", h("input", { type: "search", name: "search" })),
    field("Status", choice("status", Object.keys(job.summary))),
    !isAboutLaws(job) && field("Finding", choice("finding", FINDINGS)),
    job.models.length > 1 && field("Under model", choice("model", job.models)),
    columnsOf(job).isCompared &&
      h(
        "label",
        "tick",
        h("input", { type: "checkbox", name: "same", value: "false" }),
        "Only where the models differ",
      ),
    axiomTick,
  );
  /** @param {URLSearchParams} query */
  function show(query) {
    axiom.value = query.get("axiom") ?? "";
    axiomText.textContent = `By ${axiom.value}`;
    axiomTick.hidden = !axiom.value;
    showFilters(form, query);
  }
  return { form, show };
}

/** A plain link could not carry the token.
 * @param {Job} job
 */
function downloadOf(job) {
  /** @param {keyof EXTENSIONS} format */
  async function download(format) {
    const report = await send(`v1/${jobPath(job.id)}/report?format=${format}`);
    const href = URL.createObjectURL(await report.blob());
    h("a", { href, download: `${job.id}.${EXTENSIONS[format]}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    clearRefusal();
    download(event.target.format.value).catch(showRefusal);
  };
  const formats = Object.keys(EXTENSIONS).map((name) => [name, name]);
  const format = select(formats, { name: "format", "aria-label": "Format of the report" });
  return h("form", { class: "row", onsubmit }, format, h("button", "", "Download"));
}

/** @param {Job} job */
function headOf(job) {
  const counts = countsOf(job);
  if (columnsOf(job).isCompared) counts.push(["differences", job.differences]);
  const noun = isAboutLaws(job) ? "law" : "file";
  return [
    h("div", "row trail", backLink(lastUrlOf("#/jobs"), "Jobs")),
    h("div", "row apart", h("h1", "", titleOf(job)), job.status ? downloadOf(job) : cancelButton(job)),
    h(
      "div",
      "row",
      stateOf(job),
      progressOf(job),
      h("span", "faint", job.state === "done" && `${counted(job.tasks, noun)}, `, moment(job.created_at)),
      labelsOf(job),
    ),
    ...job.unmatched_kernels.map((name) => problem(`The option kernel names ${name}, which matches no kernel.`)),
    ...waitsOf(job),
    figures(counts),
  ];
}

/** @param {import("./types.js").Visit} visit */
export async function showSweep(visit) {
  const [id] = visit.parts;
  const here = `#/jobs/${id}`;
  const [head, matrix] = [h("div", "stack"), h("div", "stack")];
  /** @type {ReturnType<typeof filtersOf> | undefined} */
  let controls;
  let wasRunning = false;

  /** @param {AbortSignal} signal */
  async function read(signal) {
    const [filters, after] = [filtersIn(visit.query, FILTERS), visit.query.get("after")];
    /** @type {Job} */
    const job = await get(jobPath(id), {}, signal);
    const [page, count, { axioms }] = await Promise.all([
      readPage(id, filters, after, signal),
      readCount(job, filters, after, signal),
      job.differences > 0 ? get(`${jobPath(id)}/axioms`, {}, signal) : { axioms: [] },
    ]);
    return { job, filters, after, count, axioms, ...page };
  }

  /** @param {Awaited<ReturnType<typeof read>>} page */
  function draw({ job, filters, after, count, axioms, files, next }) {
    const { names, isCompared } = columnsOf(job);
    const noun = isAboutLaws(job) ? "Law" : "File";
    const rows = files.flatMap((file) => rowsOf(job, file, { ...filters, after }));
    controls ??= filtersOf(here, job);
    refresh(head, headOf(job), chartOf(here, axioms));
    refresh(
      matrix,
      rows.length
        ? table("Results", [noun, ...names, ...(isCompared ? ["Difference"] : [])], rows)
        : notice(job.status ? "No file matches" : "No file matches yet", h("a", { href: here }, "Clear the filters")),
      pagerOf(noun.toLowerCase(), count, { length: files.length, next }, (after) => link(here, { ...filters, after })),
    );
    if (wasRunning && job.status) announce(`The job has ended: ${stateOf(job).textContent}.`);
    wasRunning = !job.status;
    return wasRunning;
  }

  const poll = poller(read, draw, visit.signal);
  await poll(true);
  controls?.show(visit.query);
  visit.onQuery = async () => {
    controls?.show(visit.query);
    await poll();
    showStartOf(matrix);
  };
  return [head, controls?.form, matrix];
}
