// Each view shows what it should, and passes axe in both themes and at both widths.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import {
  check,
  editor,
  expect,
  gutterMarks,
  inspect,
  jobs,
  newTab,
  page,
  paste,
  press,
  samples,
  scene,
  see,
  submit,
  visit,
} from "./harness.js";

const { markup } = scene;

test("signing in takes a good token, from the keyboard", async () => {
  await newTab(null);
  await visit("/workers", "Sign in");
  await page.keyboard.type("pck_wrong\n");
  await see("unknown or revoked");
  await inspect("sign-in");
  await page.getByLabel("Token").fill(scene.token);
  await page.keyboard.press("Enter");
  await see("Queue depth");
  assert.equal(await page.locator("tbody tr").count(), 1);
  await see(/last [2-9] s/);
  await see(/^clang\S* \([^,]*version \d[^,]*\), phasecheck-llvm/);
  await inspect("workers");
});

test("jobs are watched and cancelled", async () => {
  await submit({ "endless.litmus": samples.endless });
  await visit("/jobs", "Jobs");
  await page.getByRole("progressbar").waitFor();
  await inspect("jobs");
  await press("Cancel endless.litmus");
  await page.locator("tbody tr").first().getByText("cancelled").waitFor();
});

test("a job says in each view what it waits for", async () => {
  // This server's worker has no device.
  const id = await submit({ "run.litmus": samples.passing }, { options: { device: "any" } });
  await visit(`/jobs?search=${id}`, "Jobs");
  await see("Waits for a worker with an OpenCL device");
  assert.equal(await page.locator("tbody .badge").textContent(), "waiting");
  for (const hash of [`/jobs/${id}`, `/jobs/${id}/files/0`, `/try?job=${id}`]) {
    await visit(hash, hash.startsWith("/try") ? "Try it" : "run.litmus");
    await see(/^1 file waits for a worker with an OpenCL device\. If none has come by .+, it ends as an error\.$/);
    if (hash.endsWith(id) && hash.startsWith("/jobs")) await inspect("waiting");
  }
});

test("an example's race is marked, explained and drawn, and the URL brings it back", async () => {
  await visit("/try", "Try it");
  await editor().press("Control+Enter");
  await see("data race on slot[3]");
  await page.evaluate(() => localStorage.clear());
  const address = page.url();
  await (await newTab()).goto(address);
  await see("data race on slot[3]");
  assert.deepEqual(await page.locator(".source .line.marked .number").allTextContents(), ["9", "15"]);
  await expect(gutterMarks, [9, 15]);
  assert.equal(await page.locator(".graph .edge.race").count(), 1);
  await page.locator(".cm-lint-marker").first().hover();
  await page.locator(".cm-tooltip").getByText("data race on slot[3]").waitFor();
  await inspect("try");
});

test("a mistake in a pasted test is marked", async () => {
  await visit("/try", "Try it");
  await paste(samples.broken);
  await check("error");
  await see(".litmus:4:12");
  assert.equal(await page.locator(".source mark").textContent(), ";");
  assert.equal(await page.locator(".cm-lintRange").textContent(), ";");
});

test("a sweep filters, and downloads its report", async () => {
  await visit(`/jobs/${jobs.sweep}`, "other files");
  await see("Axioms that make the differences");
  assert.equal(await page.locator("tbody tr").count(), 100);
  await page.getByRole("link", { name: "Next" }).click();
  await see("101–200 of 250 files");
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
