// What another user, another team and a token with too low a role are shown.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";

import { expect, follow, heading, inspect, isInView, jobs, newTab, page, press, scene, see, visit } from "./harness.js";

const STRANGER = 61002;

const createToken = (...words) =>
  execFileSync(scene.admin[0], [...scene.admin.slice(1), "token", "create", ...words], { encoding: "utf8" }).trim();

/** As an SSH tunnel would that logs in as another user. */
function tunnel(port) {
  const net = require("node:net");
  const server = net.createServer((near) => {
    const far = net.connect(port, "127.0.0.1");
    require("node:stream").pipeline(near, far, near, () => {});
  });
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));
}

const skip = process.getuid() !== 0 && "only root can be another user";

test("another user is told how to get a token, and can use it at once", { skip }, async (t) => {
  const code = `(${tunnel})(${new URL(scene.url).port})`;
  const child = spawn(process.execPath, ["-e", code], { uid: STRANGER, gid: STRANGER, cwd: "/" });
  t.after(() => child.kill());
  const [port] = await once(child.stdout, "data");
  await page.goto(`http://127.0.0.1:${Number(port)}/#/jobs`);
  await heading("Not allowed");
  await see("serves only its own user and root");
  await page.locator("code", { hasText: "phasecheck-server token create" }).waitFor();
  await inspect("forbidden");
  await page.getByLabel("Token").fill(createToken("guest", "--reader"));
  await press("Sign in");
  await see("a.litmus");
  await see("guest, team default");
});

test("another team does not see the job, and the page names that team", async () => {
  await newTab(createToken("other", "--team", "graphics"));
  await visit(`/jobs/${jobs.only}`, "Not found");
  await see("other, team graphics (own jobs only)");
  await see("belong to a team or a token that is not yours");
  await inspect("other-team");
  await follow("Jobs");
  await see("No jobs yet");
});

test("a token that may only read is told why it cannot check", async () => {
  await newTab(createToken("viewer", "--role", "read"));
  await visit("/try", "Try it");
  await press("Check");
  await expect(() => isInView(page.getByRole("alert")), true);
  assert.match(await page.getByRole("alert").textContent(), /needs the role submit/);
});
