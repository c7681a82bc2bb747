// What several views say of a job.

import { jobPath, send } from "./api.js";
import { badge, counted, h, problem } from "./dom.js";

/** @typedef {import("./types.js").Job} Job */

/** @param {Job} job */
export const titleOf = (job) =>
  job.tasks > 1 ? `${job.first_file} and ${counted(job.tasks - 1, "other file")}` : job.first_file;

/** @param {Job} job */
export const stateOf = (job) => badge(job.state === "done" ? (job.status ?? "") : job.state);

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
    h("span", "faint", `${job.done.toLocaleString("en")} of ${job.tasks.toLocaleString("en")}`),
  );
}

/** @param {Job} job @param {HTMLElement} trouble Where a refusal is shown. */
export function cancelButton(job, trouble) {
  const cancel = () =>
    send(`v1/${jobPath(job.id)}/cancel`, { method: "POST" }).catch((error) => trouble.replaceChildren(problem(error)));
  return (
    !job.status && h("button", { type: "button", onclick: cancel, "aria-label": `Cancel ${titleOf(job)}` }, "Cancel")
  );
}
