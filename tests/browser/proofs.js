// Proofs are shown, and a contract goes where it gives a pass.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  check,
  drop,
  editor,
  editorText,
  expect,
  follow,
  inspect,
  isInView,
  page,
  press,
  samples,
  see,
  shows,
  submit,
  texts,
  visit,
} from "./harness.js";

const kernels = () => texts("[aria-label=Kernels] button");

test("a contract is added for its own kernel, and the others keep their answers", async () => {
  await visit("/try", "Try it");
  await drop({ "three.cl": `\uFEFF${samples.three.replaceAll("\n", "\r\n")}` });
  await check("fail");
  await see("To reproduce it, add this at line");
  assert.match((await texts(".pasteable pre"))[0], /^\/\/ @Kernel: halves\n\/\/ @Launch: global=/);
  await inspect("refuted");
  await press("scale pass");
  await see(/^No data race, access out of bounds, barrier divergence, uninitialized read/);
  assert.deepEqual(await texts(".lengths dt"), ["x"]);
  await inspect("proved");
  await press("rows incomplete");
  await see(/^Without it: /);
  await inspect("contract");
  await press("Add the contract");
  await expect(editorText, /}\n\/\/ @Kernel: rows\n(\/\/ @Requires: .*\n)+kernel void rows/);
  await expect(() => isInView(page.locator(".cm-line", { hasText: "@Requires" })), true);
  await page.getByText("The answer for the earlier version").click();
  assert.ok(!(await shows("Add the contract")));
  await press("Check");
  await expect(kernels, ["rows pass", "scale pass", "halves fail"]);
  await editor().press("Control+z");
  await expect(editorText, samples.three);
});

test("a contract is a comment in each language, and an option for a binary module", async () => {
  await visit("/try", "Try it");
  for (const [name, content, added] of [
    ["rows.comp", samples.shader, () => expect(editorText, /\n\/\/ @Requires: .*\nvoid main/)],
    ["rows.spvasm", samples.shaderAssembly, () => see("The draft has changed")],
    ["rows.spv", Buffer.from(samples.shaderModule, "base64"), () => see("The draft has changed")],
  ]) {
    await drop({ [name]: content });
    await check("incomplete");
    await press("Add the contract");
    await added();
    const options = await page.getByLabel("Options").inputValue();
    assert.equal(options.startsWith("--requires 'main in rows.spv: "), name === "rows.spv");
    await check("pass");
  }
});

test("a job's contract leads to the editor, and its names stay text", async () => {
  const name = "<img src=x onerror=alert(1)>.cl";
  await visit(`/jobs/${await submit({ [name]: samples.pitched })}/files/0`, name);
  await follow("Open in the editor");
  await press("Add the contract");
  await expect(editorText, /^\/\/ @Requires: /);
  await check("pass");
});

test("a result says what varies from run to run, and how many groups must be resident", async () => {
  await visit("/try", "Try it");
  const launch = "// @Launch: global=2 local=1\n// @Input: n = {0}, kept = zeros(2)\n";
  const kernel = (body) => `${launch}kernel void k(global int *n, global int *kept) { ${body} }\n`;
  await drop({ "k.cl": kernel("kept[atomic_inc(n)] = get_global_id(0);") });
  await check("pass");
  await see(/^kept may differ from run to run: which item gets which result of the atomic on line 3/);
  await drop({ "k.cl": kernel("atomic_inc(n); while (atomic_or(n, 0) < 2);") });
  await check("pass");
  await see(/^2 work-groups must be resident at once/);
});
