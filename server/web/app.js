// The frame: which view a URL shows, the theme, and signing in.

import { Refusal, get, token } from "./api.js";
import { field, fill, find, h, loading, messageOf, notice, problem, withCode } from "./dom.js";
import { PATIENCE_MS, clearRefusal } from "./live.js";
import { arrive, leave } from "./place.js";
import { browserStorage } from "./storage.js";
import { showComparison } from "./view-compare.js";
import { showFile } from "./view-file.js";
import { showJobs } from "./view-jobs.js";
import { showSweep } from "./view-sweep.js";
import { showWorkers } from "./view-workers.js";

/** @typedef {import("./types.js").Visit} Visit */
/** @typedef {import("./dom.js").Child} Child */

/** @type {[RegExp, (visit: Visit) => Promise<Child[]>][]} */
const views = [
  // Only this view needs the editor, which is most of the dashboard's bytes.
  [/^\/(?:try)?$/, async (visit) => (await import("./view-try.js")).showTry(visit)],
  [/^\/jobs$/, showJobs],
  [/^\/jobs\/([\w-]+)$/, showSweep],
  [/^\/jobs\/([\w-]+)\/files\/(\d+)$/, showFile],
  [/^\/jobs\/([\w-]+)\/compare\/([\w-]+)$/, showComparison],
  [/^\/workers$/, showWorkers],
];

const main = find("main");
let leaving = new AbortController();
/** @type {{path: string, visit: Visit} | null} */
let shown = null;

/** @param {string} title @param {Child[]} explanation */
function tokenForm(title, ...explanation) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*\\w+\\s*",
    autocomplete: "current-password",
  });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    token.set(input.value.trim());
    rebuild();
  };
  return h(
    "form",
    { class: "card stack narrow", onsubmit: submit },
    h("h1", "", title),
    explanation,
    field("Token", input),
    h("button", "primary", "Sign in"),
  );
}

function signIn() {
  leaving.abort();
  shown = null;
  const wasRefused = token.get() !== null;
  token.clear();
  showCaller();
  const how = [
    "This server needs a token. Its operator makes one with ",
    h("code", "", "phasecheck-server token create"),
  ];
  fill(
    main,
    tokenForm("Sign in", h("p", "faint", how, "."), wasRefused && problem("That token is unknown or revoked.")),
  );
  document.title = "Sign in · phasecheck";
  main.querySelector("input")?.focus();
}

/** The jobs that are listed depend on the token, so the page names the token and its team. */
async function showCaller() {
  const asked = token.get();
  if (find("#sign-out").hidden === (asked === null) && find("#caller").hasChildNodes()) return;
  find("#sign-out").hidden = asked === null;
  fill(find("#caller"));
  const service = asked && (await get("capabilities", {}).catch(() => null));
  if (!service?.caller.name || asked !== token.get()) return;
  const { name, team, reader } = service.caller;
  fill(find("#caller"), name, team && `, team ${team}`, reader === false && " (own jobs only)");
}

/** @param {unknown} error */
function failureOf(error) {
  const status = error instanceof Refusal ? error.status : 0;
  if (status === 403) return [tokenForm("Not allowed", h("p", { role: "alert" }, withCode(messageOf(error))))];
  if (status === 404)
    return [
      h("h1", "", "Not found"),
      problem(error),
      h("p", "faint", "It may have been deleted, or belong to a team or a token that is not yours."),
    ];
  const retry = h("div", "", h("button", { type: "button", onclick: rebuild }, "Try again"));
  return [h("h1", "", "That did not work"), problem(error), retry];
}

/** @param {string} path @param {Visit} visit */
async function contentOf(path, visit) {
  const [pattern, show] = views.find(([each]) => each.test(path)) ?? [];
  visit.parts = pattern?.exec(path)?.slice(1) ?? [];
  if (show) return show(visit);
  return [h("h1", "", "Not found"), notice("There is no such page", h("a", { href: "#/jobs" }, "See the jobs"))];
}

/** @param {string} path @param {URLSearchParams} query @param {boolean} isReturn */
async function open(path, query, isReturn) {
  leaving.abort();
  shown = null;
  const { signal } = (leaving = new AbortController());
  for (const anchor of document.querySelectorAll(".top nav a")) {
    const isCurrent = `#${path === "/" ? "/try" : path}`.startsWith(anchor.getAttribute("href") ?? "");
    anchor.ariaCurrent = isCurrent ? "page" : null;
  }
  // "Loading" appears only after a delay, so that a view that loads quickly causes no flash.
  const timers = [
    setTimeout(() => signal.aborted || fill(main, loading()), main.querySelector("h1") ? 200 : 0),
    setTimeout(() => signal.aborted || fill(main, loading("The server has not answered yet…")), PATIENCE_MS),
  ];
  /** @type {Visit} */
  const visit = { parts: [], query, signal, isReturn };
  let hasFailed = false;
  const content = await contentOf(path, visit).catch((error) => {
    hasFailed = true;
    return failureOf(error);
  });
  timers.forEach(clearTimeout);
  if (signal.aborted) return;
  fill(main, content);
  showCaller();
  document.title = `${main.querySelector("h1")?.textContent} · phasecheck`;
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  if (hasFailed) return;
  shown = { path, visit };
  const isPlaceRestored = arrive(isReturn);
  visit.onShown?.(isPlaceRestored);
}

/** A view that can follow a change of its query stays on the page, with what is typed or ticked. */
async function route() {
  const isReturn = leave();
  const hash = location.hash;
  const [path, search] = (hash.slice(1) || "/").split(/\?(.*)/);
  const query = new URLSearchParams(search);
  clearRefusal();
  if (shown?.path !== path || !shown.visit.onQuery) return open(path, query, isReturn);
  shown.visit.query = query;
  await shown.visit.onQuery();
  if (location.hash === hash) arrive(isReturn);
}

function rebuild() {
  shown = null;
  fill(find("#caller"));
  route();
}

function showTheme() {
  const theme = browserStorage.get("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  find("#theme").textContent = theme === "dark" ? "Light" : "Dark";
}

find("#theme").addEventListener("click", () => {
  browserStorage.set("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  showTheme();
});
find("#sign-out").addEventListener("click", () => {
  token.clear();
  rebuild();
});
addEventListener("unauthorized", signIn);
addEventListener("hashchange", route);
showTheme();
route();
