// Where a new draft comes from: an example, a job, or the draft that it replaces.
// A URL may name an example or a job, which is loaded only the first time that it is visited.

import { get, jobPath, send } from "./api.js";
import * as drafts from "./draft.js";
import * as store from "./draft-store.js";
import { MOST_FILES, isAboutLaws } from "./jobs.js";
import { spell } from "./options.js";
import { bytesOf } from "./source.js";
import { readFiles } from "./view-file.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./types.js").Option} Option */

const FIRST_EXAMPLE = "claim-then-publish.cl";

/** @param {string} name @param {AbortSignal} signal */
export const readExample = async (name, signal) =>
  (await send(`examples/${encodeURIComponent(name)}`, { signal })).text();

/** @param {{name: string}[]} files */
export const namesOf = (files) => files.map(({ name }) => name).join(", ");

/** A copy of the draft that may be overwritten. Its Undo restores the original.
 * @param {Draft} draft @param {string} text What happens to it. @returns {Draft}
 */
export const successorOf = (draft, text) => ({
  ...structuredClone(draft),
  id: store.newId(),
  isExample: false,
  isTyped: false,
  undo: draft.files.length ? { id: draft.id, text } : undefined,
});

/** @param {Draft} draft @param {string} name @param {string} text */
export function withExample(draft, name, text) {
  const gone = drafts.displacedBy(draft, [{ key: "", name, given: "none", text }]);
  const next = successorOf(draft, `The example ${name} replaced ${namesOf(gone) || "nothing"}.`);
  drafts.addExample(next, name, text);
  return { ...next, isExample: true, job: undefined };
}

/** Null for a job whose files the editor cannot hold. The page then goes to the job's own view.
 * @param {Draft} draft @param {string} id @param {Option[]} known @param {AbortSignal} signal
 * @returns {Promise<Draft | null>}
 */
async function withJob(draft, id, known, signal) {
  /** @type {import("./types.js").Job} */
  const job = await get(jobPath(id), {}, signal);
  if (job.tasks > MOST_FILES || isAboutLaws(job)) {
    location.replace(`#/jobs/${job.id}`);
    return null;
  }
  const { files, support } = await readFiles(id, 0, MOST_FILES, signal);
  const earlier = files.flatMap(({ before, results }) =>
    before ? { ...before, file: results[0]?.refinement?.before ?? String(job.options.before) } : [],
  );
  const named = new Map([...files, ...earlier, ...support].map((source) => [source.file, source]));
  const next = successorOf(draft, `The files of a job replaced ${namesOf(draft.files)}.`);
  next.files = await Promise.all([...named].map(([name, source]) => drafts.fileFrom(name, bytesOf(source))));
  next.options = spell(job.options, known);
  drafts.setJobModels(next, job.models);
  return { ...next, job: { id, digest: drafts.digestOf(next) } };
}

/** @param {import("./types.js").Visit} visit @param {Option[]} known */
export async function firstDraft({ query, isReturn, signal }, known) {
  const saved = store.currentDraft();
  const [job, example] = [query.get("job"), query.get("example")];
  if (saved && (isReturn || (job ? job === saved.job?.id : !example))) return saved;
  const before = saved ?? drafts.emptyDraft();
  const name = example ?? FIRST_EXAMPLE;
  return job ? withJob(before, job, known, signal) : withExample(before, name, await readExample(name, signal));
}
