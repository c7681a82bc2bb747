// Typed text is never lost, and what is checked is what the user meant.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import {
  check,
  drop,
  dropPaths,
  editor,
  editorText,
  expect,
  follow,
  gutterMarks,
  heading,
  inspect,
  modelTick,
  newTab,
  openTab,
  page,
  paste,
  press,
  samples,
  scene,
  see,
  shows,
  switchTab,
  tabs,
  tickedModels,
  verdicts,
  visit,
} from "./harness.js";

const MINE = "// @Launch: global=2 local=2\nkernel void mine(global int *out) { out[get_global_id(0)] = 1; }";
const SHADER = `// This kernel was ported from OpenCL.
#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer B { int cells[]; };
void main() { cells[0] = int(gl_GlobalInvocationID.x); }`;
const PTX = `PTX SB
{ x=0; y=0; P0:r0=0; P1:r0=0; }
 P0@cta 0,gpu 0 | P1@cta 1,gpu 0 ;
 st.relaxed.gpu x, 1 | st.relaxed.gpu y, 1 ;
 ld.relaxed.gpu r0, y | ld.relaxed.gpu r0, x ;
exists (P0:r0 == 0 /\\ P1:r0 == 0)`;

const pick = (label, value) => page.getByLabel(label).selectOption(value);
const fileName = () => page.getByLabel("File name");

async function startWith(text) {
  await visit("/try", "Try it");
  await paste(text);
  await expect(editorText, text);
}

test("unchecked text outlasts another view, Back, a reload and its tab", async () => {
  await startWith(MINE);
  await follow("Jobs");
  await heading("Jobs");
  await follow("Try it");
  await expect(editorText, MINE);
  await check("pass");
  await editor().press("Control+End");
  await page.keyboard.type(" // more");
  await page.reload();
  await expect(editorText, `${MINE} // more`);
  await follow("Workers");
  await heading("Workers");
  await page.goBack();
  await expect(editorText, `${MINE} // more`);
  await page.close();
  await newTab();
  await visit("/try", "Try it");
  await expect(editorText, `${MINE} // more`);
});

test("Back to the URL of an earlier check or example does not load it again", async () => {
  await visit("/try?example=store-buffering.litmus", "Try it");
  await check("pass");
  await follow("Jobs");
  await heading("Jobs");
  await follow("Try it");
  await paste(MINE);
  await check("pass");
  await page.goBack();
  await heading("Jobs");
  await page.goBack();
  await expect(editorText, MINE);
});

test("two tabs do not overwrite each other", async () => {
  await startWith("// first");
  const first = page;
  const second = await newTab();
  await startWith("// second");
  switchTab(first);
  await page.reload();
  await expect(editorText, "// first");
  await editor().press("End");
  await page.keyboard.type(" again");
  for (const [tab, text] of [
    [first, "// first again"],
    [second, "// second"],
  ]) {
    switchTab(tab);
    await page.reload();
    await expect(editorText, text);
  }
});

test("whatever replaces the source can be undone, also after a reload", async () => {
  await startWith(MINE);
  const replacements = [
    () => pick("Example", "message-passing.litmus"),
    () => drop({ "other.cl": "kernel void other() {}" }),
    () => press("Close untitled.cl"),
    () => page.goto(`${scene.url}#/try?example=narrow-scope.litmus`),
    () => page.goto(`${scene.url}#/try?job=${scene.jobs.kernels}`),
  ];
  for (const replace of replacements) {
    await replace();
    await see(/replaced untitled.cl|untitled.cl was closed/);
    await page.reload();
    await press("Undo");
    await expect(editorText, MINE);
  }
});

test("Undo loses nothing either, and the editor's own undo crosses a replacement", async () => {
  await startWith(MINE);
  await pick("Example", "message-passing.litmus");
  await expect(editorText, /^OPENCL/);
  await editor().press("Control+z");
  await expect(editorText, MINE);
  await paste("// later");
  await press("Undo");
  await expect(editorText, MINE);
  await press("Redo");
  await expect(editorText, "// later");
  await page.getByLabel("Other drafts").selectOption({ index: 1 });
  await expect(editorText, MINE);
  await press("Delete them");
  await expect(() => page.evaluate(() => JSON.stringify(localStorage).includes("// later")), false);
});

test("an edited model outlasts an example, and Start from can be undone", async () => {
  await visit("/try", "Try it");
  await page.getByLabel("mine.cat Edit").check();
  await expect(editorText, /let /);
  await paste("acyclic po as Mine");
  await pick("Start from", "sc");
  await expect(editorText, /Sequential/);
  await press("Undo");
  await expect(editorText, "acyclic po as Mine");
  await pick("Example", "message-passing.litmus");
  await expect(tabs, ["message-passing.litmus", "mine.cat"]);
  assert.deepEqual(await tickedModels(), ["mine.cat"]);
  await openTab("mine.cat");
  await expect(editorText, "acyclic po as Mine");
});

test("choosing another kernel's answer leaves the text alone", async () => {
  await startWith(samples.kernels);
  await check("fail");
  await editor().press("Control+End");
  await page.keyboard.type("// unchecked");
  await page.getByText("The answer for the earlier version").click();
  await press("clean pass");
  await expect(verdicts, ["pass"]);
  assert.equal(await editorText(), `${samples.kernels}// unchecked`);
});

test("dropped headers become tabs beside the source, and findings are marked in them", async () => {
  const source =
    '#include "a.h"\n#include "b.hpp"\n// @Launch: global=2 local=2\nkernel void k(global int *p) { put(p); }';
  await startWith(source);
  await drop({ "a.h": Buffer.from("// caf\xe9\r\n#define CELL 0\r\n", "latin1") });
  await expect(editorText, "// café\n#define CELL 0\n");
  await drop({ "b.hpp": "\uFEFFvoid put(global int *p)\n{\n  p[CELL] = get_global_id(0);\n}\n" }, page.locator("h1"));
  await drop({ "shade.glsl": SHADER });
  await see("Not checked: shade.glsl");
  await page.reload();
  await expect(tabs, ["untitled.cl", "a.h", "b.hpp", "shade.glsl"]);
  await check("fail");
  await expect(() => fileName().inputValue(), "b.hpp");
  await expect(gutterMarks, [3]);
  await drop({ "a.h": "#define CELL get_global_id(0)\n" });
  await see("a.h replaced a.h");
  await check("pass");
  await openTab("untitled.cl");
  await expect(editorText, source);
});

test("an archive is kept too, and a folder is refused without harm", async () => {
  await startWith(MINE);
  await dropPaths([scene.folder]);
  await see("If it is a folder");
  assert.equal(await editorText(), MINE);
  await drop({ "suite.tar.gz": await readFile(scene.archive) });
  await page.reload();
  await see("is sent as it is");
  await press("Check");
  await see("1–100 of 250 files");
  await page.goBack();
  await press("Undo");
  await expect(editorText, MINE);
});

test("a draft that the browser has no room for says so, and is still there on this page", async () => {
  await visit("/try", "Try it");
  await page.evaluate(() => {
    for (let size = 1 << 22, key = 0; size >= 1; key++)
      try {
        localStorage.setItem(key, "x".repeat(size));
      } catch {
        size >>= 1;
      }
  });
  const long = `${MINE}\n//${" filler".repeat(200)}`;
  await paste(long);
  await see("no room for this draft");
  await pick("Example", "message-passing.litmus");
  await expect(editorText, /^OPENCL/);
  await press("Undo");
  await expect(editorText, long);
});

test("typed text outlasts any number of later drafts, which make room for it", async () => {
  await startWith(MINE);
  for (let round = 0; round < 55; round++) await page.getByRole("button", { name: /^Close / }).press("Enter");
  await page.evaluate(() => localStorage.setItem("filler", "x".repeat(4_900_000)));
  const long = `//${" filler".repeat(10)}\n`.repeat(1000);
  for (let round = 0; round < 6; round++) await drop({ [`${round}.cl`]: long });
  await editor().press("Control+Home");
  await page.keyboard.type("// typed");
  assert.equal(await shows("no room"), false);
  await page.reload();
  await expect(editorText, /^\/\/ typed/);
  const others = page.getByLabel("Other drafts");
  await others.selectOption({ index: (await others.locator("option").count()) - 1 });
  await expect(editorText, MINE);
});

test("with the browser's storage turned off, all works and the page says what a reload would lose", async () => {
  await page.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage", "indexedDB"])
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("Access is denied for this document.", "SecurityError");
        },
      });
  });
  await page.goto(scene.url);
  if (scene.token) {
    await page.getByLabel("Token").fill(scene.token);
    await press("Sign in");
  }
  await heading("Try it");
  assert.equal(await shows("turned off"), false);
  await paste(MINE);
  await see("storage is turned off");
  await check("pass");
  await drop({ "module.spv": Buffer.from(samples.module, "base64") });
  await check("pass");
  await press("Dark");
  await follow("Jobs");
  await page.getByRole("checkbox", { name: "Compare module.spv" }).first().check();
  await see("1 ticked");
  await follow("Try it");
  await press("Undo");
  await expect(editorText, MINE);
});

test("a name that the user gave wins, and any other follows the code and not its comments", async () => {
  await startWith(SHADER);
  assert.deepEqual(await tabs(), ["untitled.comp"]);
  await paste(`/*\nC code, for which there\nexists a test */\n${MINE}`);
  await expect(tabs, ["untitled.cl"]);
  await fileName().fill("blur");
  await paste(samples.passing);
  await expect(tabs, ["blur.litmus"]);
  await fileName().fill("blur.cl");
  await check("error");
  assert.deepEqual(await tabs(), ["blur.cl"]);
  await press("Call it blur.litmus");
  await check("pass");
  await drop({ "port.comp": SHADER });
  await check("fail");
  assert.deepEqual(await tabs(), ["port.comp"]);
});

test("an example's models go with it, and the user's stay", async () => {
  for (const replace of [() => drop({ "sb.litmus": PTX }), () => paste(PTX)]) {
    await visit("/try?example=message-passing.litmus", "Try it");
    await expect(tickedModels, ["opencl", "opencl-paa"]);
    await replace();
    await expect(tickedModels, []);
    await check("pass");
    await see("ptx-7.5");
  }
  await modelTick("ptx-6.0").check();
  await drop({ "again.litmus": PTX });
  assert.deepEqual(await tickedModels(), ["ptx-6.0"]);
});

test("an example's models also go if it came by the link of its check", async () => {
  await visit("/try?example=message-passing.litmus", "Try it");
  await check("pass", "pass");
  const address = page.url();
  await pick("Example", "claim-then-publish.cl");
  await expect(tickedModels, []);
  await page.goto(address);
  await expect(tickedModels, ["opencl", "opencl-paa"]);
  await drop({ "sb.litmus": PTX });
  await expect(tickedModels, []);
});

test("a header that is included from a folder is offered that name, and a new version replaces it", async () => {
  await visit("/try", "Try it");
  await drop({ "a.cl": `#include "lib/cell.h"\n${MINE}`, "cell.h": "#define CELL 0\n" });
  await press("Call it lib/cell.h");
  await check("pass");
  await page
    .locator("[type=file]")
    .setInputFiles({ name: "cell.h", mimeType: "text/plain", buffer: Buffer.from("#error new\n") });
  await see("lib/cell.h replaced lib/cell.h");
  await check("error");
});

test("several inputs are checked together, and the worst is shown first", async () => {
  await visit("/try", "Try it");
  await drop({ "a.litmus": samples.passing, "b.litmus": samples.racy });
  await check("fail");
  await expect(gutterMarks, [4, 7]);
  await press("a.litmus pass");
  await expect(verdicts, ["pass"]);
  assert.equal(await shows("data race"), false);
});

test("the editor highlights each kind of file", async () => {
  await visit("/try", "Try it");
  const colourOf = (word) =>
    editor()
      .getByText(word, { exact: true })
      .first()
      .evaluate((each) => getComputedStyle(each).color);
  const plain = await editor().evaluate((each) => getComputedStyle(each).color);
  for (const [name, text, word] of [
    ["a.cl", MINE, "kernel"],
    ["a.comp", SHADER, "buffer"],
    ["a.litmus", "C T\nP0 (int* x) { if (*x) {} }\nexists (x=1)", "exists"],
    ["a.cat", "(* no (* comment *)\nacyclic po", "acyclic"],
    ["a.spvasm", "OpCapability Kernel ; why", "OpCapability"],
  ]) {
    await drop({ [name]: text });
    assert.notEqual(await colourOf(word), plain, name);
  }
});

test("the editor's keys work under the content security policy", async () => {
  await visit("/try", "Try it");
  await check("fail");
  await editor().press("F8");
  await page.locator(".cm-tooltip").getByText("data race").waitFor();
  await page.keyboard.press("Control+Shift+M");
  await expect(() => page.locator(".cm-panel-lint li").count(), 2);
  await editor().press("Control+f");
  await page.keyboard.type("delay--\n");
  await inspect("editor-panels");
  await editor().press("Control+/");
  await expect(editorText, /\/\/ while \(delay--\)/);
  await page.keyboard.press("Tab");
  assert.equal(await editor().evaluate((element) => element.matches(":focus")), false);
});
