// The list of jobs.

import { get, watch } from "./api.js";
import { badge, field, h, link, moment, notice, refresh, select, table } from "./dom.js";
import { cancelButton, labelsOf, progressOf, stateOf, titleOf } from "./jobs.js";

/** @typedef {import("./types.js").Job} Job */

/** @param {import("./types.js").Visit} visit */
export async function showJobs({ query, signal }) {
  const filters = { search: query.get("search"), state: query.get("state") };
  const [list, trouble, refusal] = [h("div", "stack"), h("div"), h("div")];
  /** @type {Map<string, Job>} */
  const chosen = new Map();
  const compare = h("button", { type: "button", disabled: true }, "Compare two jobs");
  compare.addEventListener("click", () => {
    const [base, job] = [...chosen.values()].sort((a, b) => a.created_at.localeCompare(b.created_at));
    location.hash = `#/jobs/${job.id}/compare/${base.id}`;
  });

  /** @param {Job} job */
  function rowOf(job) {
    const toggle = () => {
      if (!chosen.delete(job.id)) chosen.set(job.id, job);
      compare.disabled = chosen.size !== 2;
    };
    const tick = h("input", {
      type: "checkbox",
      value: job.id,
      disabled: !job.status,
      "aria-label": `Compare ${titleOf(job)}`,
      onchange: toggle,
    });
    tick.checked = chosen.has(job.id);
    const counts = Object.entries(job.summary).filter(([, count]) => count > 0);
    return h(
      "tr",
      "",
      h("td", "", tick),
      h(
        "th",
        { scope: "row" },
        h("a", { href: `#/jobs/${job.id}${job.tasks === 1 ? "/files/0" : ""}` }, titleOf(job)),
        h("div", "row", labelsOf(job)),
      ),
      h("td", "", h("div", "row", stateOf(job), progressOf(job))),
      h(
        "td",
        "",
        h(
          "div",
          "row",
          counts.map(([status, count]) => badge(status, `${count.toLocaleString("en")} ${status}`)),
        ),
      ),
      h("td", "", job.models.join(", ") || h("span", "faint", "default")),
      h("td", "faint", moment(job.created_at), job.owner && ` by ${job.owner}`),
      h("td", "", cancelButton(job, refusal)),
    );
  }

  await watch(
    async () => {
      /** @type {{jobs: Job[], next: string | null}} */
      const page = await get("jobs", { ...filters, after: query.get("after"), limit: 50 }, signal);
      const headings = [
        h("span", "unseen", "Compare"),
        "Job",
        "State",
        "Results",
        "Models",
        "Submitted",
        h("span", "unseen", "Actions"),
      ];
      const empty =
        filters.search || filters.state
          ? notice("No job matches", "A search looks at ids, labels, models, owners and each job's first file.")
          : notice(
              "No jobs yet",
              h("a", { href: "#/try" }, "Try an example"),
              ", or send a suite with ",
              h("code", "", "phasecheck submit"),
              ".",
            );
      refresh(
        list,
        page.jobs.length ? table("Jobs", headings, page.jobs.map(rowOf)) : empty,
        page.next &&
          h(
            "div",
            "",
            h("a", { class: "button", href: link("#/jobs", { ...filters, after: page.next }) }, "Older jobs"),
          ),
      );
      return true;
    },
    trouble,
    signal,
  );

  const apply = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = link("#/jobs", Object.fromEntries(new FormData(form)));
  };
  const form = h(
    "form",
    { class: "row fields", role: "search", onsubmit: apply, onchange: apply },
    field(
      "Search",
      h("input", { type: "search", name: "search", value: filters.search ?? "", placeholder: "branch=main" }),
    ),
    field(
      "State",
      select(
        [["", "Any"], ...["queued", "running", "done", "cancelled"].map((state) => [state, state])],
        { name: "state" },
        filters.state,
      ),
    ),
  );
  return [h("h1", "", "Jobs"), h("div", "row fields apart", form, compare), trouble, list, refusal];
}
