// The last check of a draft: its progress, its answer, and whether the draft has changed since.

import { Refusal, get, jobPath } from "./api.js";
import { badge, counted, h, notice, problem, refresh } from "./dom.js";
import { MOST_FILES, pendingOf, stateOf } from "./jobs.js";
import { announce, poller } from "./live.js";
import { answerOf, chooserOf, marksOf, summaryOf, worstOf } from "./result.js";
import { revealMarks } from "./source.js";
import { readFiles } from "./view-file.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {{job: Job} & Partial<Awaited<ReturnType<typeof readFiles>>>} Progress */
/** @typedef {Progress | {busy: string} | {error: unknown} | null} State */

/** @param {string} id @param {AbortSignal} signal @returns {Promise<Progress>} */
async function readProgress(id, signal) {
  /** @type {Job} */
  const job = await get(jobPath(id), { wait: 1 }, signal);
  return job.status && job.tasks <= MOST_FILES ? { job, ...(await readFiles(id, 0, job.tasks, signal)) } : { job };
}

/**
 * @param {(isAwaited: boolean) => void} onSettled Called when an answer has come.
 * @param {(result: import("./types.js").Result) => void} addContract
 * @param {AbortSignal} leaving
 */
export function createAnswer(onSettled, addContract, leaving) {
  const element = h("div", { class: "stack", id: "answer" });
  /** @type {State} */
  let state = null;
  /** @type {{file: number | null, kernel: number | null}} */
  let chosen = { file: null, kernel: null };
  let isStale = false;
  /** The file in the editor, if a check leaves it out. */
  let unsent = "";
  let following = new AbortController();
  leaving.addEventListener("abort", () => following.abort());

  const settled = () => (state && "job" in state && state.files ? { ...state, files: state.files } : null);

  /** @param {typeof chosen} next */
  function choose(next) {
    chosen = next;
    draw();
    revealMarks(element, false);
  }

  /** The line at which a contract goes is right only for the text that was checked.
   * @param {import("./types.js").Result} result
   */
  const offer = (result) =>
    !isStale &&
    h("button", { type: "button", class: "primary", onclick: () => addContract(result) }, "Add the contract");

  /** @param {Progress} progress */
  function contentOf({ job, files, support = [] }) {
    const anchor = h("a", { href: `#/jobs/${job.id}` }, "Open the job");
    if (!job.status) return [pendingOf(job), h("p", "", anchor)];
    if (!files) return [notice(`That was a sweep of ${counted(job.tasks, "file")}`, anchor)];
    const done = files.filter((file) => file.done);
    const index = chosen.file ?? Math.max(worstOf(done.map(({ results }) => results)), 0);
    const choices = done.map(({ file, results }) => ({ name: file, results }));
    return [
      done.length < files.length &&
        notice(
          "Not checked",
          `The job was cancelled before it checked ${counted(files.length - done.length, "file")}.`,
        ),
      ...job.unmatched_kernels.map((name) => problem(`The option --kernel names ${name}, which matches no kernel.`)),
      chooserOf("Files", choices, index, (file) => choose({ file, kernel: null })),
      ...(done.length
        ? answerOf(done[index], support, chosen.kernel, (kernel) => choose({ file: index, kernel }), offer)
        : []),
      h("p", "", anchor),
    ];
  }

  function draw() {
    if (!state) return refresh(element);
    if ("error" in state) return refresh(element, problem(state.error));
    if ("busy" in state) return refresh(element, h("p", "card notice faint", state.busy));
    if (!(isStale || unsent) || !state.job.status) return refresh(element, contentOf(state));
    const [caution, title] = isStale
      ? ["The draft has changed since it was checked. Check it again.", "The answer for the earlier version"]
      : [`${unsent} was not checked.`, "The answer for the other files"];
    refresh(
      element,
      h("p", "caution", caution),
      h("details", "outdated", h("summary", "", title), h("div", "stack", contentOf(state))),
    );
  }

  /** @param {State} next */
  function set(next) {
    state = next;
    element.style.minHeight = "";
    draw();
  }

  /** Brings the verdict and the first marked line into view. */
  function reveal() {
    const { top, height } = element.getBoundingClientRect();
    element.scrollIntoView({ block: height > innerHeight - Math.max(top, 0) && settled() ? "start" : "nearest" });
    revealMarks(element, true);
  }

  /** @param {State} next */
  function restart(next) {
    following.abort();
    following = new AbortController();
    chosen = { file: null, kernel: null };
    set(next);
  }

  /** @param {string} id @param {boolean} isAwaited The user has just asked for it, so the page moves to it. */
  function follow(id, isAwaited) {
    restart({ busy: isAwaited ? "Checking…" : "Loading the last answer…" });
    const read = (/** @type {AbortSignal} */ signal) =>
      readProgress(id, signal).catch((error) => {
        if (error instanceof Refusal && error.status === 404) return null;
        throw error;
      });
    let place = -1;
    /** @param {Progress | null} progress */
    function show(progress) {
      const isFirst = place < 0;
      set(progress ?? { error: "The job of the last check is gone. Check again." });
      const hasEnded = !progress || progress.job.status !== null;
      if (hasEnded) {
        onSettled(isAwaited);
        revealMarks(element, false);
      }
      // Someone who has gone back to the editor meanwhile is left there.
      if (isAwaited && !isStale && (isFirst || (hasEnded && scrollY >= place))) reveal();
      if (isFirst) place = scrollY;
      const verdict = progress?.files?.map(summaryOf).join(" ");
      if (verdict && (isAwaited || !isFirst)) announce(isStale ? `For the earlier version, ${verdict}` : verdict);
      else if (isFirst && !hasEnded) announce("The check is still running.");
      return !hasEnded;
    }
    return poller(read, show, following.signal)();
  }

  return {
    element,
    follow,
    reveal,
    clear: () => restart(null),
    showBusy: (/** @type {string} */ busy) => restart({ busy }),
    showError(/** @type {unknown} */ error) {
      restart({ error });
      reveal();
    },
    /** @param {boolean} hasChanged Since the check. @param {string} unsentName */
    setDraft(hasChanged, unsentName) {
      if (hasChanged === isStale && unsentName === unsent) return;
      // If the page shrank, the editor would jump under the user's hands.
      element.style.minHeight =
        (hasChanged || unsentName) && state ? `${Math.min(element.offsetHeight, innerHeight)}px` : "";
      [isStale, unsent] = [hasChanged, unsentName];
      draw();
    },
    /** The marks of every kernel, with warnings and allowed findings last. None if the draft has changed. */
    marks() {
      const files = isStale ? [] : (settled()?.files ?? []);
      const marks = files.flatMap(({ results }) => results.flatMap(marksOf)).filter(({ line }) => line > 0);
      return marks.sort((a, b) => Number(Boolean(a.severity)) - Number(Boolean(b.severity)));
    },
    /** The whole job's status, which also counts the files that were not checked. */
    verdict() {
      const job = settled()?.job;
      return job && !isStale && (unsent ? badge("skipped", "not checked") : stateOf(job));
    },
    runningJob: () => state !== null && "job" in state && !state.job.status && state.job.id,
    isRunning: () => !isStale && state !== null && ("busy" in state || ("job" in state && !state.job.status)),
  };
}
