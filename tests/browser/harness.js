// What the browser's tests share. test_browser.py starts a real server, and describes it in PHASECHECK_SCENE.
// Each test has a new profile. With PHASECHECK_SCREENSHOTS naming a folder, pictures of the views go there.

import assert from "node:assert/strict";
import { mkdtemp, writeFile } from "node:fs/promises";
import { after, afterEach, before, beforeEach } from "node:test";
import { setTimeout as pause } from "node:timers/promises";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const scene = JSON.parse(process.env.PHASECHECK_SCENE);
export const { jobs, samples } = scene;
export const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 390, height: 760 };

/** Only there to end a hang. */
const HANG_MS = Number(process.env.PHASECHECK_HANG_MS ?? 60_000);
const pictures = process.env.PHASECHECK_SCREENSHOTS;

let browser;
let complaints;
let started;
export let context;
export let page;

before(async () => {
  browser = await chromium.launch({ executablePath: scene.chromiumPath, args: ["--disable-gpu", "--disable-quic"] });
});

after(() => browser.close());

beforeEach(async () => {
  [complaints, started] = [[], []];
  context = await browser.newContext({
    viewport: DESKTOP,
    colorScheme: "light",
    ignoreHTTPSErrors: true,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(HANG_MS);
  context.on("weberror", (error) => complaints.push(error.error().stack));
  context.on(
    "console",
    (line) => /Content.Security|Trusted|CodeMirror/.test(line.text()) && complaints.push(line.text()),
  );
  context.on(
    "request",
    (request) => /^(blob:)?https?:\/\/127.0.0.1:/.test(request.url()) || complaints.push(request.url()),
  );
  context.on("dialog", (dialog) => {
    if (dialog.type() === "alert") complaints.push(`a script ran: ${dialog.message()}`);
    dialog.accept();
  });
  await newTab();
});

afterEach(async () => {
  for (const id of started) await api(`jobs/${id}/cancel`, { method: "POST" });
  await context.close();
  assert.deepEqual(complaints, []);
});

export async function newTab(token = scene.token) {
  page = await context.newPage();
  // The token is set once, so that signing out works.
  if (token)
    await page.addInitScript((value) => {
      if (!sessionStorage.getItem("signed in")) sessionStorage.setItem("token", value);
      sessionStorage.setItem("signed in", "yes");
    }, token);
  return page;
}

export const switchTab = (tab) => (page = tab);

export async function api(path, options = {}) {
  const headers = scene.token ? { Authorization: `Bearer ${scene.token}` } : {};
  const response = await context.request.fetch(`${scene.url}v1/${path}`, { headers, timeout: HANG_MS, ...options });
  assert.ok(response.ok(), await response.text());
  return response.status() === 204 ? null : response.json();
}

/** Gives the id of a job, which is cancelled when the test ends. */
export async function submit(files, rest = {}) {
  const data = {
    files: Object.entries(files).map(([name, content]) => ({ name, content })),
    options: { timeout: 3600 },
    ...rest,
  };
  const { id } = await api("jobs", { method: "POST", data });
  started.push(id);
  return id;
}

const visibleText = (text) => page.locator("header, .alerts, main").getByText(text).filter({ visible: true });
export const see = (text) => visibleText(text).first().waitFor();
export const shows = async (text) => (await visibleText(text).count()) > 0;
export const press = (name) => page.getByRole("button", { name, exact: true }).first().click();
export const follow = (name) => page.getByRole("link", { name }).first().click();
export const heading = (name) => page.getByRole("heading", { level: 1, name }).waitFor();
export const texts = (selector) => page.locator(selector).filter({ visible: true }).allTextContents();

export async function visit(hash, title) {
  await page.goto(`${scene.url}#${hash}`);
  await heading(title);
}

/** Waits until `probe` gives what is expected. */
export async function expect(probe, expected) {
  for (const deadline = Date.now() + HANG_MS; ; await pause(25)) {
    const actual = await probe();
    try {
      return expected instanceof RegExp ? assert.match(actual, expected) : assert.deepEqual(actual, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Whether the user can see it without scrolling the page or anything on it. */
export const isInView = (locator) =>
  locator.first().evaluate(
    (element) =>
      new Promise((resolve) => {
        const judge = ([seen]) => resolve(seen.intersectionRect.height > seen.boundingClientRect.height - 2);
        new IntersectionObserver(judge).observe(element);
      }),
  );

export const editor = () => page.getByRole("textbox", { name: /^Text of / });
export const editorText = async () => (await page.locator(".cm-line").allTextContents()).join("\n");
export const tabs = () =>
  page.locator(".tab > :first-child").evaluateAll((all) => all.map((tab) => tab.firstChild.data));
export const openTab = (name) => page.locator(".tab > :first-child", { hasText: name }).click();
export const verdicts = () => texts("[aria-label=Verdicts] .badge");
export const modelTick = (name) => page.locator(`fieldset input[value="${name}"]`);
export const tickedModels = () => page.locator("fieldset :checked").evaluateAll((all) => all.map(({ value }) => value));

/** The numbers of the lines beside which the editor's gutter has a finding. */
export const gutterMarks = () =>
  page.locator(".cm-gutters").evaluate((gutters) => {
    const top = (element) => Math.round(element.getBoundingClientRect().top);
    const marked = [...gutters.querySelectorAll(".cm-lint-marker-error")].map((mark) => top(mark.parentElement));
    const numbers = [...gutters.querySelectorAll(".cm-lineNumbers > *")].filter((each) => each.offsetHeight);
    return numbers.filter((number) => marked.includes(top(number))).map((number) => Number(number.textContent));
  });

/** Puts the text in place of all that the editor has, by way of the clipboard. */
export async function paste(text) {
  await page.evaluate((value) => navigator.clipboard.writeText(value), text);
  await editor().press("Control+a");
  await page.keyboard.press("Control+v");
}

export async function check(...expected) {
  await press("Check");
  await expect(verdicts, expected);
}

/** Drags files from the disk on to the page, through the browser's own input, as a desktop would. */
export async function dropPaths(paths, target = page.locator(".editor")) {
  await target.scrollIntoViewIfNeeded();
  const box = await target.boundingBox();
  const session = await context.newCDPSession(page);
  const event = {
    x: box.x + box.width / 2,
    y: box.y + box.height / 2,
    data: { items: [], files: paths, dragOperationsMask: 1 },
  };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, ...event });
  await session.detach();
}

export async function drop(files, target) {
  const folder = await mkdtemp(`${scene.folder}/drop-`);
  for (const [name, content] of Object.entries(files)) await writeFile(`${folder}/${name}`, content);
  const names = Object.keys(files);
  await dropPaths(
    names.map((name) => `${folder}/${name}`),
    target,
  );
  await expect(async () => (await tabs()).filter((name) => names.includes(name)).length, names.length);
}

async function audit(name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0].html}`),
    [],
  );
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} scrolls sideways`);
}

/** Checks the view in both themes, and on a phone. */
export async function inspect(name) {
  for (const [suffix, size] of [
    ["", DESKTOP],
    ["-dark-narrow", PHONE],
  ]) {
    await page.setViewportSize(size);
    if (pictures) await page.screenshot({ path: `${pictures}/${name}${suffix}.png`, fullPage: true, caret: "initial" });
    await audit(name + suffix);
    await page.evaluate(() => document.querySelector("#theme").click());
  }
  await page.setViewportSize(DESKTOP);
}
