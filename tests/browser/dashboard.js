// Drives each view of the dashboard, as the user of a real server would. test_browser.py sets it up.
// With PHASECHECK_SCREENSHOTS naming a folder, it leaves a picture of each view there.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before, test } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

const { url, token, chromiumPath, jobs, archive, markup } = JSON.parse(process.env.PHASECHECK_SCENE);
const pictures = process.env.PHASECHECK_SCREENSHOTS;
const complaints = [];
let browser;
let page;

before(async () => {
  browser = await chromium.launch({ executablePath: chromiumPath, args: ["--disable-gpu", "--disable-quic"] });
  page = await browser.newPage({ viewport: { width: 1280, height: 860 }, colorScheme: "light" });
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push(`a script ran: ${dialog.message()}`));
  page.on("console", (line) => /Content.Security|Trusted/.test(line.text()) && complaints.push(line.text()));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
});

after(() => browser.close());

const see = (text) => page.getByText(text).first().waitFor();
const press = (name) => page.getByRole("button", { name }).first().click();
const visit = async (hash, heading) => {
  await page.goto(`${url}#${hash}`);
  await page.getByRole("heading", { level: 1, name: heading }).waitFor();
};

async function audit(name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0].html}`),
    [],
  );
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} scrolls sideways`);
}

/** Checks the view in both themes, and on a phone. */
async function inspect(name) {
  for (const [suffix, width] of [
    ["", 1280],
    ["-dark-narrow", 390],
  ]) {
    await page.setViewportSize({ width, height: 860 });
    await audit(name + suffix);
    if (pictures) await page.screenshot({ path: `${pictures}/${name}${suffix}.png`, fullPage: true });
    await page.evaluate(() => document.querySelector("#theme").click());
  }
  await page.setViewportSize({ width: 1280, height: 860 });
  assert.deepEqual(complaints, []);
}

test("signing in takes a good token, from the keyboard", async () => {
  await visit("/workers", "Sign in");
  await page.keyboard.type("pck_wrong\n");
  await see("unknown or revoked");
  await inspect("sign-in");
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
  await see("Queue depth");
  assert.equal(await page.locator("tbody tr").count(), 1);
  await see(/last [2-9] s/);
  await inspect("workers");
});

// This comes early, since the endless job keeps the cores busy until it is cancelled.
test("jobs are searched, compared, watched and cancelled", async () => {
  await visit("/jobs", "Jobs");
  await page.getByRole("progressbar").waitFor();
  await inspect("jobs");
  await press("Cancel endless.litmus");
  await page.locator("tbody").getByText("cancelled").waitFor();
  await page.getByRole("searchbox").fill("repository=demo");
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => document.querySelectorAll("tbody tr").length === 2);
  for (const tick of await page.getByRole("checkbox").all()) await tick.check();
  await press("Compare two jobs");
  await page
    .getByRole("row", { name: /new .*data race/ })
    .first()
    .waitFor();
  await inspect("compare");
});

test("an example's race is marked, explained and drawn, and the URL brings it back", async () => {
  await visit("/try", "Try it");
  await page.getByLabel("Source").press("Control+Enter");
  await see("data race on slot[3]");
  await page.reload();
  await see("data race on slot[3]");
  assert.deepEqual(await page.locator(".source .line.marked .number").allTextContents(), ["9", "15"]);
  assert.deepEqual(await page.locator(".gutter .marked").allTextContents(), ["9", "15"]);
  assert.equal(await page.locator(".graph .edge.race").count(), 1);
  await inspect("try");
});

test("mistakes in a pasted test and in an edited model are marked", async () => {
  const source = "C T\n{}\nP0 (int* x) {\n  int r0 = ;\n}\nexists (0:r0=1)\n";
  await page.getByLabel("Source", { exact: true }).fill(source);
  await press("Check");
  await see(".litmus:4:12");
  assert.equal(await page.locator(".source mark").textContent(), ";");
  await page.getByLabel("Source", { exact: true }).fill(source.replace("= ;", "= *x;"));
  await page.getByLabel("mine.cat Edit").check();
  await page.waitForFunction(() => document.querySelector("[aria-label='Your model']").value);
  await page.getByLabel("Your model").fill("acyclic po\nacyclic nonsense\n");
  await press("Check");
  await see("mine.cat:2:9");
  await inspect("try-model");
});

test("a dropped archive becomes a sweep, which filters and pages", async () => {
  await visit("/try?example=store-buffering.litmus", "Try it");
  await page.waitForFunction(() => document.querySelector("textarea").value.includes("exists ("));
  const files = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "suite.tar.gz"));
      return transfer;
    },
    [...(await readFile(archive))],
  );
  await page.dispatchEvent("form", "drop", { dataTransfer: files });
  await see("Also sent: suite.tar.gz");
  await press("Check");
  await page.getByRole("link", { name: "Next page" }).waitFor();

  await visit(`/jobs/${jobs.sweep}`, "other files");
  await see("Axioms that make the differences");
  assert.equal(await page.locator("tbody tr").count(), 100);
  await page.getByRole("link", { name: "Next page" }).click();
  await see("First page");
  await page.getByLabel("Only where the models differ").check();
  await page.waitForFunction(() =>
    [...document.querySelectorAll("tbody tr")].every((row) => row.querySelector(".differ")),
  );
  assert.match(page.url(), /same=false/);
  await page.getByLabel("Status").selectOption("fail");
  await page.waitForFunction(() =>
    [...document.querySelectorAll("tbody tr")].every((row) => row.querySelector(".fail")),
  );
  await inspect("sweep");
  const [download] = await Promise.all([page.waitForEvent("download"), press("Download")]);
  assert.match(await readFile(await download.path(), "utf8"), /\d+ files: /);
  await page.getByRole("searchbox").fill("no such name");
  await page.keyboard.press("Enter");
  await see("No file matches");
});

test("a result has its outcomes, the cycle that forbids one, and its phases", async () => {
  await visit(`/jobs/${jobs.examples}/files/0`, "store-buffering");
  await see("forbidden by SC");
  assert.deepEqual((await page.locator(".graph .strong text").allTextContents()).sort(), ["fr", "fr", "sb", "sb"]);
  await inspect("cycle");
  await visit(`/jobs/${jobs.examples}/files/1`, "phased-counter");
  assert.deepEqual(await page.locator(".timeline").first().locator("li:not(.between) strong").allTextContents(), [
    "plain",
    "atomic",
    "plain",
  ]);
  await inspect("phases");
  await visit(`/jobs/${jobs.examples}/files/2`, "narrow-scope");
  await see("work-group 1");
  await inspect("race");
});

test("laws make a table, and a broken one shows its test and execution", async () => {
  await visit(`/jobs/${jobs.laws}`, "1 other law");
  assert.deepEqual(await page.locator("tbody .badge").allTextContents(), ["broken", "holds", "broken", "holds"]);
  await inspect("laws");
  await page.getByRole("link", { name: "has-execution" }).click();
  await page.locator(".source").getByText("atomic_exchange_explicit").first().waitFor();
  await see("Every program up to size 2 was tried");
  assert.equal(await page.locator(".graph").count(), 1);
  await inspect("law");
});

test("a refinement shows the new behaviour, the pass and the earlier version", async () => {
  await visit(`/jobs/${jobs.compiled}/files/0`, "restrict-across-barrier");
  await see("out[1] = 20");
  await see(/starts with \w+Pass$/);
  assert.deepEqual(await page.locator(".source .line.marked .number").allTextContents(), ["14", "14"]);
  await inspect("compiled");
  await visit(`/jobs/${jobs.refined}`, "new.litmus");
  await see("sc to opencl-paa");
  await page.getByRole("link", { name: "new.litmus" }).click();
  await see("has the outcome 1:r0 = 1, 1:r1 = 0");
  await page.getByLabel("Source of old.litmus").getByText("memory_order_release").waitFor();
  await page.getByLabel("Source of new.litmus").waitFor();
  await inspect("refined");
});

test("a run shows what was observed beside what is allowed", async () => {
  await visit(`/jobs/${jobs.device}/files/0`, "mp.litmus");
  await see(/^Observed on /);
  await see(/^1,000 runs/);
  const rows = page.getByLabel("Observed outcomes").locator("tbody tr");
  assert.equal(await rows.count(), 4);
  assert.equal(await rows.getByText("allowed").count(), 7);
  await inspect("device");
});

test("markup in a name, a label and a source stays text", async () => {
  for (const hash of [`/jobs/${jobs.markup}/files/0`, `/jobs/${jobs.markup}`, "/jobs?search=onerror"]) {
    await visit(hash, hash.includes("?") ? "Jobs" : markup);
    await see(`note=${markup}`);
    if (hash.endsWith("/0")) await page.locator(".source").getByText(markup).first().waitFor();
    assert.equal(await page.locator("main img, main script").count(), 0);
  }
  assert.deepEqual(complaints, []);
});

test("a missing job, an empty list and a lost server say so", async () => {
  await visit("/jobs/00000000-0000-0000-0000-000000000000", "Not found");
  await visit("/jobs?search=nothing+has+this", "Jobs");
  await see("No job matches");
  await page.context().setOffline(true);
  await see("cannot be reached");
  await inspect("offline");
  await page.context().setOffline(false);
  await page.getByRole("alert").waitFor({ state: "detached" });
  await press("Sign out");
  await see("This server needs a token");
});
