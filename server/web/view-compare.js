// What has changed from one job to another.

import { get, jobPath } from "./api.js";
import { backLink, badge, counted, figures, h, link, moment, notice, table } from "./dom.js";
import { labelsOf, stateOf, titleOf } from "./jobs.js";
import { pagerOf } from "./lists.js";
import { lastUrlOf } from "./place.js";

/** @typedef {import("./types.js").Change} Change */

const KINDS = ["new", "changed", "missing", "fixed", "added"];
const PAGE_ROWS = 100;

/** @param {string} role @param {import("./types.js").Job} job */
const sideOf = (role, job) =>
  h(
    "p",
    "row",
    h("span", "faint", role),
    h("a", { href: `#/jobs/${job.id}` }, titleOf(job)),
    stateOf(job),
    h("span", "faint", moment(job.created_at)),
    labelsOf(job),
  );

/** Warns that a change cannot be seen in results that have no verdict.
 * @param {string} side @param {import("./types.js").Job} job
 */
function gapOf(side, { state, summary, unchecked }) {
  const open = summary.incomplete + unchecked + summary.error;
  const cause = state === "cancelled" ? "was cancelled, and has" : "has";
  const text = `The ${side} job ${cause} ${counted(open, "result")} with no verdict, where a change may go unseen.`;
  return open > 0 && h("p", "caution", text);
}

/** @param {import("./types.js").Visit} visit */
export async function showComparison({ parts: [id, baseId], query, signal }) {
  const paths = [jobPath(id), jobPath(baseId), `${jobPath(id)}/compare/${baseId}`];
  const [job, base, answer] = await Promise.all(paths.map((path) => get(path, {}, signal)));
  const changes = KINDS.flatMap((kind) => answer[kind].map((/** @type {Change} */ change) => ({ kind, ...change })));
  const before = Math.min(Math.max(Math.trunc(Number(query.get("after"))) || 0, 0), changes.length);
  const gaps = [gapOf("first", base), gapOf("second", job)].filter(Boolean);
  const rows = changes
    .slice(before, before + PAGE_ROWS)
    .map(({ kind, file, name, launch, model, message, at }) =>
      h(
        "tr",
        "",
        h("td", "brief", badge(kind)),
        h(
          "th",
          { scope: "row" },
          h(
            "a",
            { href: link(`#/jobs/${kind === "missing" ? baseId : id}`, { search: file }) },
            at.line ? `${at.file}:${at.line}` : file,
          ),
        ),
        h("td", "brief mono", name, launch > 1 && ` #${launch}`),
        h("td", "brief", model),
        h("td", "", message),
      ),
    );
  const count = { total: changes.length, before, previous: before > PAGE_ROWS ? String(before - PAGE_ROWS) : null };
  const unchanged = gaps.length
    ? notice("No change was seen", "The results that have a verdict are the same in both jobs.")
    : notice("Nothing has changed", "Both jobs have the same verdicts, findings and outcomes.");
  return [
    h("div", "row trail", backLink(lastUrlOf("#/jobs"), "Jobs")),
    h(
      "div",
      "row apart",
      h("h1", "", "Comparison"),
      h("a", { class: "button", href: `#/jobs/${baseId}/compare/${id}` }, "Swap"),
    ),
    h("div", "card stack", sideOf("From", base), sideOf("To", job)),
    ...gaps,
    figures([
      ["deviations", answer.deviations],
      ...KINDS.map((kind) => /** @type {[string, number]} */ ([kind, answer[kind].length])),
    ]),
    changes.length ? table("Changes", ["Change", "Where", "Test", "Model", "What"], rows) : unchanged,
    pagerOf("change", count, { length: rows.length, next: String(before + PAGE_ROWS) }, (after) =>
      link(`#/jobs/${id}/compare/${baseId}`, { after }),
    ),
  ];
}
