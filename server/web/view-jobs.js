// The list of jobs.

import { get } from "./api.js";
import { badge, field, h, link, moment, notice, refresh, select, table } from "./dom.js";
import { cancelButton, countsOf, labelsOf, progressOf, stateOf, titleOf } from "./jobs.js";
import { filterForm, filtersIn, pagerOf, showFilters, showStartOf } from "./lists.js";
import { poller } from "./live.js";
import { tabStorage } from "./storage.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {{id: string, title: string, created_at: string}} Tick */

const PAGE_ROWS = 50;
const STATES = ["queued", "running", "done", "cancelled"];

/** The jobs to compare. They last as long as the tab, since finding two may take two searches. */
const ticks = {
  /** @returns {Tick[]} */
  get: () => JSON.parse(tabStorage.get("ticks") ?? "[]"),
  set: (/** @type {Tick[]} */ all) => tabStorage.set("ticks", JSON.stringify(all)),
};

/** @param {Job} job @param {() => void} redraw */
function tickOf(job, redraw) {
  const toggle = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    const others = ticks.get().filter(({ id }) => id !== job.id);
    ticks.set(target.checked ? [...others, { id: job.id, title: titleOf(job), created_at: job.created_at }] : others);
    redraw();
  };
  return h("input", {
    type: "checkbox",
    checked: ticks.get().some(({ id }) => id === job.id),
    disabled: !job.status,
    "aria-label": `Compare ${titleOf(job)}`,
    onchange: toggle,
  });
}

/** @param {() => void} redraw */
function comparisonOf(redraw) {
  const chosen = ticks.get().sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  const compare = () => (location.hash = `#/jobs/${chosen[1].id}/compare/${chosen[0].id}`);
  const clear = () => {
    ticks.set([]);
    redraw();
  };
  return [
    h("button", { type: "button", disabled: chosen.length !== 2, onclick: compare }, "Compare two jobs"),
    h("button", { type: "button", disabled: !chosen.length, onclick: clear }, "Untick"),
    h("span", { class: "faint", title: chosen.map(({ title }) => title).join("\n") }, `${chosen.length} ticked`),
  ];
}

/** @param {Job} job @param {() => void} redraw */
function rowOf(job, redraw) {
  const counts = countsOf(job).filter(([, count]) => count > 0);
  return h(
    "tr",
    { "data-key": job.id },
    h("td", "brief", tickOf(job, redraw)),
    h(
      "th",
      { scope: "row" },
      h("a", { href: `#/jobs/${job.id}${job.tasks === 1 ? "/files/0" : ""}` }, titleOf(job)),
      h("div", "row", labelsOf(job)),
    ),
    h("td", "brief", stateOf(job)),
    h(
      "td",
      "",
      h(
        "div",
        "row",
        progressOf(job),
        job.waiting_for.map(({ description }) => h("span", "faint", `Waits for ${description}.`)),
        counts.map(([status, count]) => badge(status, `${count.toLocaleString("en")} ${status}`)),
      ),
    ),
    h("td", "labelled", job.models.join(", ") || h("span", "faint", "default")),
    h("td", "brief faint", moment(job.created_at), job.owner && ` by\u00a0${job.owner}`),
    h("td", "brief", cancelButton(job)),
  );
}

/** @param {import("./lists.js").Filters} filters @param {number} total */
function emptyOf({ search, state }, total) {
  if (total > 0) return notice("This page is past the last job");
  if (search || state)
    return notice(
      "No job matches",
      "Each word must be a whole label, or part of an id, a label, a model, an owner or a job's first file.",
    );
  const example = h("a", { href: "#/try" }, "Try an example");
  return notice("No jobs yet", example, ", or send a suite with ", h("code", "", "phasecheck submit"), ".");
}

/** @param {import("./types.js").Visit} visit */
export async function showJobs(visit) {
  const [list, comparison] = [h("div", "stack"), h("div", "row")];
  const form = filterForm(
    "#/jobs",
    field("Search", h("input", { type: "search", name: "search", placeholder: "branch=main" })),
    field("State", select([["", "Any"], ...STATES.map((state) => [state, state])], { name: "state" })),
  );

  /** @param {AbortSignal} signal */
  async function read(signal) {
    const filters = filtersIn(visit.query, ["search", "state"]);
    const query = { ...filters, after: visit.query.get("after"), limit: PAGE_ROWS };
    /** @type {[{jobs: Job[], next: string | null}, import("./types.js").Count]} */
    const [page, count] = await Promise.all([get("jobs", query, signal), get("jobs/count", query, signal)]);
    return { filters, count, ...page };
  }

  /** @param {Awaited<ReturnType<typeof read>>} page */
  function draw(page) {
    const { filters, count, jobs, next } = page;
    const redraw = () => void draw(page);
    const [first, last] = ["Compare", "Actions"].map((text) => h("span", "unseen", text));
    const headings = [first, "Job", "State", "Results", "Models", "Submitted", last];
    const rows = jobs.map((job) => rowOf(job, redraw));
    refresh(comparison, comparisonOf(redraw));
    refresh(
      list,
      rows.length ? table("Jobs", headings, rows) : emptyOf(filters, count.total),
      pagerOf("job", count, { length: jobs.length, next }, (after) => link("#/jobs", { ...filters, after })),
    );
    return true;
  }

  const poll = poller(read, draw, visit.signal);
  showFilters(form, visit.query);
  await poll(true);
  visit.onQuery = async () => {
    showFilters(form, visit.query);
    await poll();
    showStartOf(list);
  };
  return [h("h1", "", "Jobs"), h("div", "row fields apart", form, comparison), list];
}
