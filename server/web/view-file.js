// One file of a job. Its URL also has the filters and the page of the sweep that led here.

import { Refusal, get, jobPath } from "./api.js";
import { backLink, h, link, notice, refresh } from "./dom.js";
import { MOST_FILES, labelsOf, pendingOf, titleOf } from "./jobs.js";
import { announce, poller } from "./live.js";
import { lastUrlOf, replaceUrl } from "./place.js";
import { answerOf, summaryOf } from "./result.js";
import { revealMarks } from "./source.js";

/** @typedef {import("./types.js").Checked} Checked */

/** Up to `limit` files of a job from `position` on, with their sources, and its models and headers.
 * @param {string} id @param {number} position @param {number} limit @param {AbortSignal} signal
 * @returns {Promise<{files: Checked[], support: import("./types.js").Source[]}>}
 */
export async function readFiles(id, position, limit, signal) {
  const support = await get(`${jobPath(id)}/support`, {}, signal);
  /** @type {Checked[]} */
  const files = [];
  let after = position > 0 ? position - 1 : null;
  do {
    const page = await get(
      `${jobPath(id)}/files`,
      { after, limit: limit - files.length, detail: "sources", abridged: true },
      signal,
    );
    files.push(...page.files);
    after = page.next;
  } while (after !== null && files.length < limit);
  if (!files.length) throw new Refusal(404, "the job has no such file");
  return { files, support: support.files };
}

/** @param {import("./types.js").Visit} visit */
export async function showFile(visit) {
  const [id, position] = visit.parts;
  const { kernel, ...sweepQuery } = Object.fromEntries(visit.query);
  const place = h("div", "stack");
  let chosen = kernel ? Number(kernel) : null;

  /** @param {AbortSignal} signal */
  async function read(signal) {
    /** @type {import("./types.js").Job} */
    const job = await get(jobPath(id), {}, signal);
    const { files, support } = await readFiles(id, Number(position), 1, signal);
    return { job, file: files[0], support };
  }

  /** @param {Awaited<ReturnType<typeof read>>} data */
  function draw(data) {
    const { job, file, support } = data;
    const choose = (/** @type {number} */ kernel) => {
      chosen = kernel;
      replaceUrl(link(`#/jobs/${id}/files/${position}`, { ...sweepQuery, kernel }));
      draw(data);
    };
    const offer = () =>
      job.tasks <= MOST_FILES && h("a", { class: "button", href: link("#/try", { job: id }) }, "Open in the editor");
    const pending = job.status ? notice("Not checked", "The job was cancelled first.") : pendingOf(job);
    refresh(
      place,
      h(
        "div",
        "row trail",
        backLink(lastUrlOf("#/jobs"), "Jobs"),
        backLink(link(`#/jobs/${id}`, sweepQuery), job.tasks > 1 ? titleOf(job) : "The job"),
        labelsOf(job),
      ),
      h("h1", "", file.file),
      file.done ? answerOf(file, support, chosen, choose, offer) : pending,
    );
    const isSettled = file.done || job.status !== null;
    if (isSettled && place.isConnected) {
      announce(summaryOf(file));
      revealMarks(place, true);
    }
    return !isSettled;
  }

  await poller(read, draw, visit.signal)(true);
  visit.onShown = (isPlaceRestored) => revealMarks(place, !isPlaceRestored);
  return [place];
}
