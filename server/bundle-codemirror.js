// Builds web/codemirror.js and its licences from the versions in package-lock.json. Both are kept in
// the repository, so that building the server needs no Node.js. With --check, it only compares them.

import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (/** @type {string} */ path) => readFile(root + path, "utf8");

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  stdin: { contents: await read("server/web/codemirror.d.ts"), resolveDir: root },
  banner: { js: "// CodeMirror, built by `npm run codemirror`. Its licences are in codemirror-licences.txt." },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  write: false,
});

/** @param {string} folder */
async function licenceOf(folder) {
  const { name, version } = JSON.parse(await read(`${folder}/package.json`));
  return `==== ${name} ${version} ====\n\n${(await read(`${folder}/LICENSE`)).trim()}\n`;
}

const folders = Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const licences = await Promise.all([...new Set(folders)].sort().map(licenceOf));

for (const [path, text] of [
  ["server/web/codemirror.js", outputFiles[0].text],
  ["server/web/codemirror-licences.txt", licences.join("\n")],
]) {
  if (!process.argv.includes("--check")) await writeFile(root + path, text);
  else if ((await read(path)) !== text) throw new Error(`${path} is out of date: run \`npm run codemirror\``);
}
