// The parts of "Try it" that are drawn from the draft alone.

import { badge, counted, h, problem } from "./dom.js";
import { activeFile, unusedFiles } from "./draft.js";
import { unsavedDrafts } from "./draft-store.js";
import { extensionFor, includesOf, isInput, isModel } from "./file-kinds.js";
import { browserStorage } from "./storage.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").DraftFile} DraftFile */

export const OWN_MODEL = "mine.cat";

/** @param {string} text @param {() => unknown} onclick @param {string} [label] */
export const button = (text, onclick, label) =>
  h("button", { type: "button", onclick, "aria-label": label, title: label, "data-key": text }, text);

/**
 * @param {Draft} draft @param {import("./source.js").Mark[]} marks
 * @param {{open(file: DraftFile): void, close(file: DraftFile): void, add(): void}} actions
 */
export function tabsOf(draft, marks, actions) {
  const tabs = draft.files.map((file) => {
    const lines = new Set(marks.filter((mark) => mark.file === file.name && !mark.severity).map(({ line }) => line));
    const isOpen = file === activeFile(draft);
    return h(
      "div",
      { class: "tab", "data-key": file.key },
      h(
        "button",
        { type: "button", "aria-current": isOpen && "true", onclick: () => actions.open(file) },
        file.name,
        lines.size > 0 && [" ", badge("fail", counted(lines.size, "line"))],
      ),
      button("×", () => actions.close(file), `Close ${file.name}`),
    );
  });
  return [...tabs, button("+", actions.add, "New file")];
}

/** @param {Draft} draft */
function unsavedWarningOf(draft) {
  const unsaved = unsavedDrafts();
  if (!unsaved.length) return null;
  if (browserStorage.isOff) return problem("The browser's storage is turned off, so a reload would lose your drafts.");
  const which = unsaved.some(({ id }) => id === draft.id) ? "this draft" : "an earlier draft";
  return problem(
    `The browser has no room for ${which}, so a reload would lose it. Close a file, or delete the other drafts.`,
  );
}

/** A drop loses a file's folder. These are the files that an include looks for in one, each with that path.
 * @param {Draft} draft
 */
function misplacedFiles({ files, options }) {
  if (/(^|\s)-I/.test(options)) return [];
  const paths = files
    .filter(({ name }) => !name.includes("/"))
    .flatMap(({ text }) => includesOf(text))
    .filter((path) => !/^\/|\.\.\//.test(path));
  return files.flatMap((file) => {
    const path = paths.find((each) => each.endsWith(`/${file.name}`) && !files.some(({ name }) => name === each));
    return path && !paths.includes(file.name) ? { file, path } : [];
  });
}

/** Warnings about files that are unused, misnamed or not saved.
 * @param {Draft} draft @param {(file: DraftFile, name: string) => void} rename
 */
export function cautionsOf(draft, rename) {
  const { name, text } = activeFile(draft);
  const extension = isInput(name) || unusedFiles(draft).includes(activeFile(draft)) ? extensionFor(text) : undefined;
  const suited = extension && !name.toLowerCase().endsWith(extension) && name.replace(/(\.comp)?\.[^.]*$|$/, extension);
  const unused = unusedFiles(draft).map((file) => file.name);
  return [
    unused.length > 0 &&
      h(
        "p",
        "caution",
        `Not checked: ${unused.join(", ")}. A file is checked if another includes it, or if its name ends in ` +
          ".cl, .cu, .hip, .ptx, .comp, .litmus, .spv, .spvasm, .ll or .bc.",
      ),
    suited &&
      h(
        "div",
        "caution row apart",
        h("p", "", `${name} looks like a ${extension} file, but its name decides how it is read.`),
        button(`Call it ${suited}`, () => rename(activeFile(draft), suited)),
      ),
    ...misplacedFiles(draft).map(({ file, path }) =>
      h(
        "div",
        "caution row apart",
        h("p", "", `${file.name} is included as ${path}, and will not be found without its folder.`),
        button(`Call it ${path}`, () => rename(file, path)),
      ),
    ),
    unsavedWarningOf(draft),
  ];
}

/**
 * @param {Draft} draft @param {{name: string, title: string | null}[]} library
 * @param {(name: string, isChosen: boolean) => void} choose
 */
export function modelsOf(draft, library, choose) {
  const own = draft.files.filter(({ name }) => isModel(name)).map(({ name }) => name);
  const titles = new Map(library.map(({ name, title }) => [name, title]));
  for (const name of own.length ? own : [OWN_MODEL]) titles.set(name, "Edit a model of your own");
  for (const name of draft.models) if (!titles.has(name)) titles.set(name, "The server no longer has it");
  const ticks = [...titles].map(([name, title]) =>
    h(
      "label",
      { class: "tick", "data-key": name },
      h("input", {
        type: "checkbox",
        value: name,
        checked: draft.models.includes(name),
        onchange: ({ target }) => choose(name, target.checked),
      }),
      h("span", "", h("span", "mono", name), " ", h("span", "faint", title)),
    ),
  );
  const [first, ...others] = draft.models;
  const effect = others.length
    ? `The others are compared with ${first}, which was ticked first.`
    : first && `Every file is checked under ${first}.`;
  return [
    h("legend", "", "Models"),
    ticks,
    h("p", "faint", effect ?? "With none, each kind of file gets its default."),
  ].flat();
}

/** @param {Draft[]} drafts */
export const draftChoices = (drafts) => [
  h("option", { value: "" }, drafts.length ? `${counted(drafts.length, "draft")}…` : "None"),
  ...drafts.map(({ id, files, savedAt }) => {
    const time = new Date(savedAt).toLocaleString(undefined, { dateStyle: "short", timeStyle: "medium" });
    return h("option", { value: id, "data-key": id }, `${files.map(({ name }) => name).join(", ")} · ${time}`);
  }),
];
