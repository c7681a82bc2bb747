// The frame: which view a URL shows, the theme, and signing in.

import { Refusal, token } from "./api.js";
import { field, fill, h, loading, notice, problem } from "./dom.js";
import { showComparison } from "./view-compare.js";
import { showFile } from "./view-file.js";
import { showJobs } from "./view-jobs.js";
import { showSweep } from "./view-sweep.js";
import { showTry } from "./view-try.js";
import { showWorkers } from "./view-workers.js";

/** @type {[RegExp, (visit: import("./types.js").Visit) => Promise<import("./dom.js").Child[]>][]} */
const views = [
  [/^\/(?:try)?$/, showTry],
  [/^\/jobs$/, showJobs],
  [/^\/jobs\/([\w-]+)$/, showSweep],
  [/^\/jobs\/([\w-]+)\/files\/(\d+)$/, showFile],
  [/^\/jobs\/([\w-]+)\/compare\/([\w-]+)$/, showComparison],
  [/^\/workers$/, showWorkers],
];

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const main = find("main");
let visit = new AbortController();

function signIn() {
  visit.abort();
  const wasRefused = token.get() !== null;
  token.clear();
  find("#sign-out").hidden = true;
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*\\w+\\s*",
    autocomplete: "current-password",
  });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    token.set(input.value.trim());
    route();
  };
  fill(
    main,
    h(
      "form",
      { class: "card stack narrow", onsubmit: submit },
      h("h1", "", "Sign in"),
      h(
        "p",
        "faint",
        "This server needs a token. Its operator makes one with ",
        h("code", "", "phasecheck-server token create"),
        ".",
      ),
      wasRefused && problem("That token is unknown or revoked."),
      field("Token", input),
      h("button", "primary", "Sign in"),
    ),
  );
  document.title = "Sign in · phasecheck";
  input.focus();
}

/** @param {string} path @param {URLSearchParams} query @param {AbortSignal} signal */
async function contentOf(path, query, signal) {
  const [pattern, show] = views.find(([each]) => each.test(path)) ?? [];
  try {
    if (pattern && show) return await show({ parts: path.match(pattern)?.slice(1) ?? [], query, signal });
    return [h("h1", "", "Not found"), notice("There is no such page", h("a", { href: "#/jobs" }, "See the jobs"))];
  } catch (error) {
    const isGone = error instanceof Refusal && error.status === 404;
    const retry = h("div", "", h("button", { type: "button", onclick: route }, "Try again"));
    return [h("h1", "", isGone ? "Not found" : "That did not work"), problem(error), !isGone && retry];
  }
}

async function route() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [path, search] = (location.hash.slice(1) || "/").split(/\?(.*)/);
  for (const anchor of document.querySelectorAll("nav a")) {
    const isCurrent = `#${path === "/" ? "/try" : path}`.startsWith(anchor.getAttribute("href") ?? "");
    anchor.ariaCurrent = isCurrent ? "page" : null;
  }
  const focusedName = document.activeElement?.getAttribute("name");
  // A view that comes quickly replaces the last one with no flash between.
  const slow = setTimeout(() => signal.aborted || fill(main, loading()), main.querySelector("h1") ? 200 : 0);
  const content = await contentOf(path, new URLSearchParams(search), signal);
  clearTimeout(slow);
  if (signal.aborted) return;
  fill(main, content);
  find("#sign-out").hidden = !token.get();
  document.title = `${main.querySelector("h1")?.textContent} · phasecheck`;
  const control = focusedName ? document.getElementsByName(focusedName)[0] : undefined;
  if (!control) scrollTo(0, 0);
  (control ?? main).focus({ preventScroll: true });
}

function showTheme() {
  const theme =
    localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  find("#theme").textContent = theme === "dark" ? "Light" : "Dark";
}

find("#theme").addEventListener("click", () => {
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  showTheme();
});
find("#sign-out").addEventListener("click", () => {
  token.clear();
  route();
});
addEventListener("unauthorized", signIn);
addEventListener("hashchange", route);
showTheme();
route();
