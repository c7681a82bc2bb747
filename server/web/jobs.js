// Text and controls about a job that several views share.

import { jobPath, send } from "./api.js";
import { badge, counted, h, moment } from "./dom.js";
import { showRefusal } from "./live.js";

/** @typedef {import("./types.js").Job} Job */

/** A job with more files is shown as a sweep, and not in the editor. */
export const MOST_FILES = 12;

/** @param {Job} job */
export const titleOf = (job) =>
  job.tasks > 1
    ? `${job.first_file} and ${counted(job.tasks - 1, isAboutLaws(job) ? "other law" : "other file")}`
    : job.first_file;

/** Whether all of the job's remaining tasks wait for a worker that is not connected.
 * @param {Job} job
 */
const isHeldUp = ({ waiting_for, tasks, done }) =>
  waiting_for.length > 0 && waiting_for.reduce((sum, need) => sum + need.tasks, 0) >= tasks - done;

/** @param {Job} job */
export const waitsOf = (job) =>
  job.waiting_for.map(({ description, tasks, until }) =>
    h(
      "p",
      "caution",
      `${counted(tasks, isAboutLaws(job) ? "law" : "file")} ${tasks === 1 ? "waits" : "wait"} for ${description}.`,
      until && [" If none has come by ", moment(until), `, ${tasks === 1 ? "it" : "each"} ends as an error.`],
    ),
  );

/** @param {Job} job */
export function stateOf(job) {
  if (job.status === "pass" && job.untested > 0)
    return badge("untested", job.untested < job.summary.pass ? "partly untested" : "untested");
  if (isHeldUp(job)) return badge("waiting");
  return badge(job.state === "done" ? (job.status ?? "") : job.state);
}

/** The results by status, as the job's report counts them, but with untested laws set apart.
 * @param {Job} job @returns {[string, number][]}
 */
export const countsOf = ({ summary, unchecked, untested, skipped }) =>
  Object.entries({
    ...summary,
    pass: summary.pass - untested,
    incomplete: summary.incomplete + unchecked,
    ...(untested > 0 && { untested }),
    ...(skipped > 0 && { skipped }),
  });

/** @param {Job} job */
export const labelsOf = (job) => Object.entries(job.labels).map(([key, value]) => badge("label", `${key}=${value}`));

/** @param {Job} job */
export function progressOf(job) {
  if (job.state === "done") return null;
  const bar = h("progress", { max: job.tasks, value: job.done, "aria-label": "Files checked" });
  return h(
    "span",
    "row",
    !job.status && bar,
    h(
      "span",
      "faint",
      `${job.done.toLocaleString("en")} of ${counted(job.tasks, isAboutLaws(job) ? "law" : "file")} done`,
    ),
  );
}

/** @param {Job} job */
export function cancelButton(job) {
  const cancel = () => send(`v1/${jobPath(job.id)}/cancel`, { method: "POST" }).catch(showRefusal);
  return (
    !job.status && h("button", { type: "button", onclick: cancel, "aria-label": `Cancel ${titleOf(job)}` }, "Cancel")
  );
}

/** The names of a job's result columns, and whether the others are compared with the first.
 * @param {Job} job
 */
export function columnsOf({ models, options }) {
  const [first, ...others] = models;
  if (options.search)
    return { names: others.flatMap((other) => [`${first} against ${other}`, `${other} against ${first}`]) };
  if (["before", "optimize", "passes"].some((name) => name in options))
    return { names: [models.join(" to ") || "Refinement"] };
  return { names: models.length ? models : ["Result"], isCompared: others.length > 0 && !options.law };
}

/** @param {Job} job */
export function isAboutLaws({ options }) {
  return Boolean(options.law || options.search);
}

/** @type {Record<string, string>} */
const SKIP_REASONS = {
  no_kernel: "no kernel",
  included: "checked where it is included",
  other_kernels: "no kernel that was asked for",
  excluded: "excluded",
  archive: "an archive inside an archive or folder",
  link: "a link that cannot be followed",
};

/** @param {{skipped?: string}} file */
export const skipReasonOf = (file) => SKIP_REASONS[file.skipped ?? "no_kernel"];

/** The name of one of a file's kernels, with its number if it is a further launch.
 * @param {{name: string | null}[]} results @param {number} width How many each kernel has. @param {number} kernel
 */
export function launchNameOf(results, width, kernel) {
  const name = results[kernel * width]?.name;
  const earlier = results.slice(0, kernel * width).filter((result) => result.name === name).length / width;
  return name && earlier ? `${name} #${earlier + 1}` : name;
}

/** The placeholder for a result that has not come yet.
 * @param {Job} job One that has not ended.
 */
export const pendingOf = (job) =>
  h(
    "div",
    { class: "card stack notice", "data-key": "pending" },
    h("h2", "", job.state === "queued" || isHeldUp(job) ? "Waiting for a worker" : "Still running"),
    waitsOf(job),
    h("p", "faint", "The answer will appear here."),
    job.tasks > 1 && progressOf(job),
    cancelButton(job),
  );
