// Nothing that is shown is false, or out of date without saying so.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  api,
  check,
  drop,
  editor,
  editorText,
  expect,
  follow,
  gutterMarks,
  inspect,
  jobs,
  modelTick,
  openTab,
  page,
  paste,
  press,
  samples,
  scene,
  see,
  shows,
  submit,
  tabs,
  texts,
  verdicts,
  visit,
} from "./harness.js";

const figure = (name) =>
  page
    .locator(".figures .card", { has: page.getByText(name, { exact: true }) })
    .locator("dd")
    .textContent();

async function whileHung(action) {
  process.kill(scene.pid, "SIGSTOP");
  try {
    await action();
  } finally {
    process.kill(scene.pid, "SIGCONT");
  }
}

test("a law that applied to no program does not hold, in any view", async () => {
  await visit(`/jobs/${jobs.untested}`, "cross-barrier");
  assert.deepEqual(await texts(".badge"), ["untested", "untested"]);
  assert.deepEqual([await figure("pass"), await figure("untested")], ["0", "1"]);
  await page.locator("tbody a").click();
  await see("It applied to none of them");
  assert.deepEqual(await texts(".badge"), ["untested"]);
  await visit(`/jobs?search=${jobs.untested}`, "Jobs");
  assert.deepEqual(await texts(".badge"), ["untested", "1 untested"]);
});

test("a verdict goes when anything that it rests on changes, and is back when that is undone", async () => {
  await visit("/try", "Try it");
  await drop({ "a.litmus": samples.passing });
  await check("pass");
  const [model, options] = [modelTick("rc11"), page.getByLabel("Options")];
  for (const [change, undo] of [
    [() => editor().press("x"), () => editor().press("Control+z")],
    [() => model.check(), () => model.uncheck()],
    [() => options.fill("--bound 2"), () => options.fill("")],
    [() => drop({ "a.litmus": samples.racy }), () => press("Undo")],
  ]) {
    await change();
    await see("The draft has changed");
    assert.deepEqual(await texts(".badge"), []);
    await undo();
    await expect(verdicts, ["pass"]);
  }
  await paste(samples.racy);
  await page.reload();
  await see("The draft has changed");
  assert.deepEqual(await texts(".badge"), []);
  await inspect("outdated");
});

test("marks do not land on moved lines, also if the lines move during the check", async () => {
  await visit("/try", "Try it");
  await check("fail");
  await expect(gutterMarks, [9, 15]);
  const addLine = async () => {
    await editor().press("Control+Home");
    await page.keyboard.press("Enter");
  };
  await addLine();
  await expect(gutterMarks, []);
  await whileHung(async () => {
    await press("Check");
    await addLine();
  });
  await see("The draft has changed");
  assert.deepEqual(await gutterMarks(), []);
  await check("fail");
  await expect(gutterMarks, [11, 17]);
});

test("a cancelled job counts what its report counts, and two of them are not unchanged", async () => {
  const files = Object.fromEntries([30, 31, 32, 33, 34].map((n) => [`${n}.litmus`, `${samples.endless}(* ${n} *)`]));
  const ids = [];
  for (const round of ["a", "b"]) {
    ids.push(await submit(files, { models: ["rc11", "sc"], labels: { round } }));
    await api(`jobs/${ids.at(-1)}/cancel`, { method: "POST" });
  }
  const { summary } = await api(`jobs/${ids[0]}/report`);
  await visit(`/jobs/${ids[0]}?status=incomplete`, "4 other files");
  assert.deepEqual([summary.incomplete, await figure("incomplete")], [10, "10"]);
  assert.equal(await page.locator("tbody tr").count(), 5);
  await inspect("cancelled");
  await visit(`/jobs?search=${ids[0]}`, "Jobs");
  await see("10 incomplete");
  await visit(`/jobs/${ids[1]}/compare/${ids[0]}`, "Comparison");
  await see("was cancelled, and has 10 results with no verdict");
  assert.equal(await shows("Nothing has changed"), false);
  await inspect("compare-cancelled");
});

test("a check that was cancelled after one file passed is not a pass", async () => {
  await visit("/try", "Try it");
  await drop({ "a.litmus": samples.passing, "endless.litmus": samples.endless });
  await press("Check");
  await see("1 of 2 files done");
  await page.getByRole("button", { name: /^Cancel / }).click();
  await see("cancelled before it checked 1 file");
  assert.deepEqual(await texts("form .badge"), ["cancelled"]);
});

test("no verdict stands beside a file that the check left out", async () => {
  await visit("/try", "Try it");
  await drop({ "a.litmus": samples.passing });
  await check("pass");
  await drop({ "shade.glsl": "#version 450\nvoid main() {}\n" });
  await see("shade.glsl was not checked");
  assert.deepEqual(await texts(".badge"), ["not checked"]);
  await inspect("unsent");
  await openTab("a.litmus");
  await expect(() => texts(".badge"), ["pass", "pass"]);
});

test("checking again cancels the check of the earlier version, and no job that only a link brought", async () => {
  const stateOf = async (id) => (await api(`jobs/${id}`)).state;
  const linked = await submit({ "linked.litmus": samples.endless });
  await visit(`/try?job=${linked}`, "Try it");
  await paste(`${samples.endless}(* edited *)`);
  await press("Check");
  await expect(() => /job=/.test(page.url()) && !page.url().includes(linked), true);
  const own = page.url().split("job=")[1];
  await see(/Still running|Waiting for a worker/);
  await paste(samples.passing);
  await check("pass");
  await expect(() => stateOf(own), "cancelled");
  assert.notEqual(await stateOf(linked), "cancelled");
});

test("a link brings all of a job's files, or else leads to the job", async () => {
  await visit(`/try?job=${jobs.sweep}`, "249 other files");
  await visit(`/try?job=${jobs.untested}`, "cross-barrier");
  await visit(`/try?job=${jobs.refined}`, "Try it");
  await expect(tabs, ["new.litmus", "old.litmus"]);
  await press("Check");
  await expect(() => page.url().includes(jobs.refined), false);
  await expect(verdicts, ["fail"]);
});

test("a hung server is named in each live view, until it answers again", async () => {
  const id = await submit({ "endless.litmus": samples.endless });
  for (const [hash, title] of [
    ["/workers", "Workers"],
    ["/jobs", "Jobs"],
    [`/jobs/${id}`, "endless"],
  ]) {
    await visit(hash, title);
    await whileHung(async () => {
      await see(/The server does not answer\. What you see is from \d/);
      assert.equal(await page.locator("main.is-stale").count(), 1);
      if (title === "Workers") await inspect("hung");
    });
    await page.getByRole("alert").waitFor({ state: "detached" });
    assert.equal(await page.locator("main.is-stale").count(), 0);
  }
});

test("a model that did not compile says nothing of the outcomes", async () => {
  await visit("/try?example=store-buffering.litmus", "Try it");
  await modelTick("rc11").check();
  await drop({ "broken.cat": "acyclic po\nacyclic nonsense\n" });
  await check("pass", "error");
  assert.deepEqual(await texts("[aria-label=Outcomes] td:last-child"), Array(4).fill("not checked"));
  await see("broken.cat:2:9");
  await expect(gutterMarks, [2]);
  await inspect("try-model");
});

test("a file opens on its worst kernel, unless a row of the sweep chose one", async () => {
  await visit(`/jobs/${jobs.kernels}/files/0`, "kernels.cl");
  assert.deepEqual(await verdicts(), ["fail"]);
  assert.deepEqual(await texts(".chooser button"), ["clean pass", "clean #2 pass", "racy fail"]);
  await inspect("kernels");
  await press("clean #2 pass");
  await page.reload();
  await expect(() => texts(".chooser [aria-current]"), ["clean #2 pass"]);
  await follow("← The job");
  await page.locator("tbody a").first().click();
  await expect(() => texts(".chooser [aria-current]"), ["clean pass"]);
});

test("limits, skipped files and each kind of finding are named in a sweep", async () => {
  await visit(`/jobs/${jobs.mixed}`, "other files");
  const row = (name) => page.getByRole("row", { name }).innerText();
  assert.match(await row("unproved.cl"), /incomplete\s+guess/);
  assert.match(await row("helpers.cl"), /skipped\s+no kernel/);
  assert.match(await row("divide.cl"), /fail\s+undefined_value/);
  assert.equal(await figure("skipped"), "1");
  await inspect("mixed");
  const offered = await page.getByLabel("Finding").locator("option").allTextContents();
  assert.deepEqual(offered.slice(1).sort(), scene.findingKinds.sort());
});

test("advice that is pasted and filled in settles the check, and assumptions are sentences", async () => {
  await visit("/try", "Try it");
  await paste(`${samples.unproved}kernel void idle() {}\n`);
  await check("incomplete");
  await see("Not proved");
  await see("Paste this at line 1.");
  for (const line of await texts(".explanation li")) assert.match(line, /^[A-Z].*\.$/);
  await inspect("advice");
  await press("Copy");
  await page.getByRole("button", { name: "Copied" }).waitFor();
  const form = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(form, "// @Kernel: fill\n// @Launch: global=... local=...\n// @Input: out = ...\n");
  await paste(form.replaceAll("=...", "=2").replace("...", "zeros(4)") + (await editorText()));
  await press("Check");
  await page.getByRole("button", { name: "fill pass" }).waitFor();
});

test("advice that names an option can be followed, and a link brings the options along", async () => {
  await visit("/try", "Try it");
  await paste(samples.looping);
  await check("incomplete");
  await see("Raise --bound");
  await page.getByLabel("Options").fill("--bound 4 --no-cache");
  await check("pass");
  const address = page.url();
  await page.getByLabel("Example").selectOption("claim-then-publish.cl");
  await page.getByLabel("Options").fill("--input 'value = 3' -DN=1 --global=2");
  await check("fail");
  const other = page.url();
  await page.goto(address);
  await expect(verdicts, ["pass"]);
  assert.equal(await page.getByLabel("Options").inputValue(), "--bound 4 --no-cache");
  await page.goto(other);
  await expect(verdicts, ["fail"]);
  await page.getByLabel("Options").press("End");
  await page.keyboard.type(" --no-cache\n");
  await expect(() => page.url() === other, false);
  await page.locator(".graph text", { hasText: "W slot[3] = 3" }).waitFor();
});

test("a long list of outcomes has its true counts, and an omitted one is not called forbidden", async () => {
  const { results } = await api(`jobs/${jobs.long}/results`);
  const allowed = results.map(({ outcomes }) => new Set(outcomes.map(({ state }) => Object.values(state).join())));
  await visit(`/jobs/${jobs.long}/files/0`, "pairs.litmus");
  await see("1,024 outcomes under rc11, 243 outcomes under sc");
  const rows = await page
    .locator("[aria-label=Outcomes] tbody tr")
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
  assert.ok(rows.some((cells) => cells.at(-2) === "see the report"));
  for (const cells of rows)
    for (const [model, cell] of cells.slice(-2).entries())
      if (cell !== "see the report")
        assert.equal(allowed[model].has(cells.slice(0, 10).join()), !/forbidden/.test(cell));
  for (const state of await texts("h2 code")) assert.ok(!allowed[1].has(state.replace(/\S+=| /g, "")));
});
