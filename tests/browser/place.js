// People keep their place, and see what happens.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  DESKTOP,
  PHONE,
  api,
  check,
  expect,
  follow,
  heading,
  inspect,
  isInView,
  jobs,
  page,
  paste,
  press,
  samples,
  see,
  submit,
  texts,
  visit,
} from "./harness.js";

const scrolled = () => page.evaluate(() => scrollY);
const pager = () => page.locator(".pager > span").textContent();
const announced = () => page.locator("[aria-live]#announcer").textContent();

async function search(words) {
  await page.getByRole("searchbox").fill(words);
  await page.keyboard.press("Enter");
}

test("the way back from a result finds the sweep's filter, page and scroll", async () => {
  await visit(`/jobs/${jobs.sweep}`, "other files");
  await search("random/");
  await expect(() => page.url(), /search=random/);
  await follow("Next");
  await expect(pager, "101–200 of 250 files");
  assert.ok(await isInView(page.locator("tbody tr")));
  const row = page.getByRole("link", { name: "random/170.litmus" });
  for (const goBack of [() => follow("← random/000"), () => page.goBack()]) {
    await row.scrollIntoViewIfNeeded();
    const [address, top] = [page.url(), await scrolled()];
    assert.ok(top > 1000);
    await row.click();
    await heading("random/170");
    await page.reload();
    await goBack();
    await expect(pager, "101–200 of 250 files");
    assert.deepEqual([page.url(), await scrolled()], [address, top]);
    assert.equal(await page.getByRole("searchbox").inputValue(), "random/");
    assert.ok(await row.evaluate((anchor) => anchor === document.activeElement));
  }
});

test("pages have a count, and Previous undoes Next", async () => {
  for (const [hash, title, pages] of [
    [`/jobs/${jobs.sweep}`, "other files", ["1–100 of 250 files", "101–200 of 250 files", "201–250 of 250 files"]],
    ["/jobs?search=batch%3Dmany", "Jobs", ["1–50 of 52 jobs", "51–52 of 52 jobs"]],
    [`/jobs/${jobs.examples}/compare/${jobs.sweep}`, "Comparison", [/^1–100 of \d+ changes/, /^101–200 of/]],
  ]) {
    await visit(hash, title);
    for (const [index, expected] of [...pages, ...pages.toReversed().slice(1)].entries()) {
      if (index > 0) await follow(index < pages.length ? "Next" : "Previous");
      await expect(pager, expected);
    }
    assert.equal(await page.getByRole("link", { name: "Previous" }).count(), 0);
  }
});

test("a live sweep keeps its scrolling and the keyboard's place", async () => {
  const models = ["rc11", "sc", "opencl", "opencl-paa", "ropencl", "opencl-phased"];
  const id = await submit({ "endless.litmus": samples.endless, "b.litmus": samples.passing }, { models });
  await page.setViewportSize({ width: 720, height: 600 });
  await visit(`/jobs/${id}`, "endless");
  const [table, anchor] = [page.getByRole("group", { name: "Results" }), page.getByRole("link", { name: "b.litmus" })];
  await anchor.focus();
  await table.evaluate((element) => element.scrollBy(20, 0));
  await api(`jobs/${id}/cancel`, { method: "POST" });
  await see("cancelled before it was checked");
  assert.equal(await table.evaluate((element) => element.scrollLeft), 20);
  assert.ok(await anchor.evaluate((element) => element === document.activeElement));
  assert.equal(await announced(), "The job has ended: cancelled.");
});

test("a live list keeps its elements, and a slow click is not swallowed by a new row", async () => {
  const labels = { live: "yes" };
  const first = await submit({ "first.litmus": samples.endless }, { labels });
  await visit("/jobs?search=live%3Dyes", "Jobs");
  const anchor = await page.getByRole("link", { name: "first.litmus" }).elementHandle();
  await submit({ "second.litmus": samples.passing }, { labels });
  await api(`jobs/${first}/cancel`, { method: "POST" });
  await see("second.litmus");
  await page.locator("tbody").getByText("cancelled").waitFor();
  assert.ok(await anchor.evaluate((element) => element.isConnected));

  await anchor.hover();
  await page.mouse.down();
  await submit({ "third.litmus": samples.passing }, { labels });
  await page.waitForResponse(
    async (response) => /v1\/jobs\?/.test(response.url()) && /third/.test(await response.text()),
  );
  await page.mouse.up();
  await heading("first.litmus");
});

test("ticks outlast a search and a visit, and labels match whole and in any order", async () => {
  await visit("/jobs", "Jobs");
  await search("commit=4f1c");
  await see("No job matches");
  for (const commit of ["b7e03d5", "4f1c9a2"]) {
    await search(`commit=${commit} repository=demo`);
    await expect(() => texts("tbody .label"), [`commit=${commit}`, "repository=demo"]);
    await page.getByRole("checkbox").check();
    await follow("histogram.cl");
    await follow("← Jobs");
    await heading("Jobs");
    assert.ok(await page.getByRole("checkbox").isChecked());
  }
  await press("Compare two jobs");
  await page
    .getByRole("row", { name: /new .*data race/ })
    .first()
    .waitFor();
  await inspect("compare");
});

test("leaving the search box for a tick does not swallow the click", async () => {
  await visit("/jobs?search=repository%3Ddemo", "Jobs");
  await page.getByRole("searchbox").fill("demo");
  await page.getByRole("checkbox").first().click();
  await expect(() => page.url(), /search=demo/);
  await see("1 ticked");
});

test("a search that a slow click on a row sets off waits for that click", async () => {
  await visit(`/jobs/${jobs.sweep}`, "other files");
  await page.getByRole("searchbox").pressSequentially("002");
  await page.getByRole("link", { name: "random/002.litmus" }).hover();
  const answers = ["files?", "count?"].map((part) =>
    page.waitForEvent("requestfinished", (request) => request.url().includes(`${part}search=002`)),
  );
  await page.mouse.down();
  await Promise.all([...answers, page.waitForResponse(/axioms/)]);
  // The page gets time to move the row, which it must not use.
  await page.waitForTimeout(300);
  await page.mouse.up();
  await heading(/^random\/002.litmus$/);
});

for (const size of [DESKTOP, PHONE]) {
  test(`at ${size.width} px, errors, refusals, marks and a long wait come into view`, async () => {
    await page.setViewportSize(size);
    await visit("/try", "Try it");
    await paste(samples.racy.replace("{ }", `{ }${"\n".repeat(90)}`));
    await check("fail");
    await expect(() => isInView(page.locator(".source .marked")), true);
    assert.match(await announced(), /^untitled.litmus: fail; data race on x/);
    await page.locator(".editor").scrollIntoViewIfNeeded();
    await expect(() => isInView(page.locator(".cm-lint-marker")), true);

    await paste(samples.broken);
    await check("error");
    await expect(() => isInView(page.locator(".source .remark")), true);
    assert.match(await announced(), /: error; /);

    for (const [options, complaint] of [
      ["--timeout 10000000", /max-timeout/],
      ["--nonsense 1", /nonsense/],
      ["--input 'n", /never closed/],
    ]) {
      await page.getByLabel("Options").fill(options);
      await page.evaluate(() => scrollTo(0, 0));
      await page.keyboard.press("Enter");
      await expect(() => isInView(page.getByRole("alert").getByText(complaint)), true);
    }

    await page.getByLabel("Options").fill("--timeout 3600");
    await paste(samples.endless);
    await page.keyboard.press("Control+Enter");
    await see("Still running");
    await expect(() => isInView(page.getByRole("button", { name: "Cancel untitled.litmus" })), true);
    await page.reload();
    await see("Still running");
    if (size === DESKTOP) await inspect("running");
    await press("Cancel untitled.litmus");
    await see("The job was cancelled before");
    assert.match(await announced(), /not checked/);
  });
}

test("a result opens with its first marked line in view", async () => {
  await page.setViewportSize(PHONE);
  await visit(`/jobs/${jobs.compiled}/files/0`, "restrict-across-barrier");
  assert.ok(await isInView(page.locator(".source .marked")));
});

test("a refused action is told in view, however far the page is scrolled", async () => {
  const id = await submit({ "endless.litmus": samples.endless });
  await page.setViewportSize(PHONE);
  await visit("/jobs", "Jobs");
  await page.route(`**/${id}/cancel`, (route) => route.abort());
  await press("Cancel endless.litmus");
  assert.ok(await isInView(page.getByRole("alert").getByText("cannot be reached")));
});

test("at 390 px a row has its name and all its verdicts on the screen", async () => {
  await page.setViewportSize(PHONE);
  for (const [hash, title] of [
    ["/jobs", "Jobs"],
    [`/jobs/${jobs.sweep}`, "other files"],
    [`/jobs/${jobs.laws}`, "other law"],
    [`/jobs/${jobs.examples}/files/0`, "store-buffering"],
    [`/jobs/${jobs.examples}/compare/${jobs.sweep}`, "Comparison"],
  ]) {
    await visit(hash, title);
    const edges = await page
      .locator("tbody :is(th, .badge)")
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().right));
    assert.ok(edges.length > 1 && Math.max(...edges) <= PHONE.width, hash);
  }
});
