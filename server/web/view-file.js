// One file of a job.

import { Refusal, get, jobPath, watch } from "./api.js";
import { fill, h, link, notice } from "./dom.js";
import { cancelButton, labelsOf, titleOf } from "./jobs.js";
import { answerOf } from "./result.js";

/**
 * @param {string} id @param {number} position @param {AbortSignal} signal
 * @returns {Promise<{file: import("./types.js").Checked, support: import("./types.js").Source[]}>}
 */
export async function readFile(id, position, signal) {
  const [page, support] = await Promise.all([
    get(`${jobPath(id)}/files`, { after: position > 0 ? position - 1 : null, limit: 1, detail: "sources" }, signal),
    get(`${jobPath(id)}/support`, {}, signal),
  ]);
  if (!page.files.length) throw new Refusal(404, "the job has no such file");
  return { file: page.files[0], support: support.files };
}

/** @param {import("./types.js").Visit} visit */
export async function showFile({ parts: [id, position], query, signal }) {
  const [place, trouble, refusal] = [h("div", "stack"), h("div"), h("div")];
  await watch(
    async () => {
      /** @type {import("./types.js").Job} */
      const job = await get(jobPath(id), {}, signal);
      const { file, support } = await readFile(id, Number(position), signal);
      const isSettled = file.done || job.status !== null;
      if (!isSettled && place.firstChild) return true;
      const pending = job.status
        ? notice("Not checked", "The job was cancelled first.")
        : notice("Waiting for a worker", "The answer will appear here.");
      fill(
        place,
        h(
          "div",
          "row",
          h("a", { href: `#/jobs/${id}` }, `← ${job.tasks > 1 ? titleOf(job) : "The job"}`),
          labelsOf(job),
        ),
        h("div", "row apart", h("h1", "", file.file), !file.done && cancelButton(job, refusal)),
        file.done
          ? answerOf(file, support, Number(query.get("kernel")), (kernel) =>
              link(`#/jobs/${id}/files/${position}`, { kernel }),
            )
          : pending,
      );
      return !isSettled;
    },
    trouble,
    signal,
  );
  return [trouble, place, refusal];
}
