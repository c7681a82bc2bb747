// What has changed from one job to another.

import { get, jobPath } from "./api.js";
import { badge, counted, figures, h, link, moment, notice, table } from "./dom.js";
import { labelsOf, titleOf } from "./jobs.js";

/** @typedef {import("./types.js").Change} Change */

const KINDS = ["new", "changed", "missing", "fixed", "added"];
const MOST_ROWS = 500;

/** @param {string} role @param {import("./types.js").Job} job */
const sideOf = (role, job) =>
  h(
    "p",
    "row",
    h("span", "faint", role),
    h("a", { href: `#/jobs/${job.id}` }, titleOf(job)),
    h("span", "faint", moment(job.created_at)),
    labelsOf(job),
  );

/** @param {import("./types.js").Visit} visit */
export async function showComparison({ parts: [id, baseId], signal }) {
  const paths = [jobPath(id), jobPath(baseId), `${jobPath(id)}/compare/${baseId}`];
  const [job, base, answer] = await Promise.all(paths.map((path) => get(path, {}, signal)));
  const changes = KINDS.flatMap((kind) => answer[kind].map((/** @type {Change} */ change) => ({ kind, ...change })));
  const rows = changes
    .slice(0, MOST_ROWS)
    .map(({ kind, file, name, launch, model, message, at }) =>
      h(
        "tr",
        "",
        h("td", "", badge(kind)),
        h(
          "th",
          { scope: "row" },
          h(
            "a",
            { href: link(`#/jobs/${kind === "missing" ? baseId : id}`, { search: file }) },
            at.line ? `${at.file}:${at.line}` : file,
          ),
        ),
        h("td", "mono", name, launch > 1 && ` #${launch}`),
        h("td", "", model),
        h("td", "", message),
      ),
    );
  return [
    h(
      "div",
      "row apart",
      h("h1", "", "Comparison"),
      h("a", { class: "button", href: `#/jobs/${baseId}/compare/${id}` }, "Swap"),
    ),
    h("div", "card stack", sideOf("From", base), sideOf("To", job)),
    figures([
      ["deviations", answer.deviations],
      ...KINDS.map((kind) => /** @type {[string, number]} */ ([kind, answer[kind].length])),
    ]),
    rows.length
      ? table("Changes", ["Change", "Where", "Test", "Model", "What"], rows)
      : notice("Nothing has changed", "Both jobs have the same verdicts, findings and outcomes."),
    changes.length > MOST_ROWS &&
      h("p", "faint", `The API has ${counted(changes.length - MOST_ROWS, "further change")}.`),
  ];
}
