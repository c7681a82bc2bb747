// Check something that is pasted, dropped or picked.
//
// Every change is saved at once. One that would overwrite text starts a new draft and keeps the old.

import { get, jobPath, send } from "./api.js";
import { field, h, link, loading, refresh, select } from "./dom.js";
import * as drafts from "./draft.js";
import * as store from "./draft-store.js";
import { createEditor } from "./editor.js";
import { isArchive, isInput, isModel } from "./file-kinds.js";
import { MOST_FILES } from "./jobs.js";
import { PATIENCE_MS, announce, clearRefusal, showRefusal } from "./live.js";
import { replaceUrl } from "./place.js";
import { contractOptionOf, withContract } from "./proof.js";
import { revealMarks } from "./source.js";
import { createAnswer } from "./try-answer.js";
import { OWN_MODEL, button, cautionsOf, draftChoices, modelsOf, tabsOf } from "./try-panels.js";
import { firstDraft, namesOf, readExample, successorOf, withExample } from "./try-start.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").DraftFile} DraftFile */

/** @param {import("./types.js").Visit} visit */
export async function showTry(visit) {
  const { signal } = visit;
  const [service, library] = await Promise.all([get("capabilities", {}, signal), get("models", {}, signal)]);
  const first = await firstDraft(visit, service.options);
  if (!first) return [loading()];
  let draft = first;
  /** The draft that Undo has just left. */
  let undone = "";

  const editor = createEditor((text, isAllNew) => edit(() => drafts.setText(draft, text, isAllNew)), signal);
  const answer = createAnswer(showFirstMark, addContract, signal);
  const [tabs, history, cautions, verdict] = [
    h("div", { class: "tabs", role: "group", "aria-label": "Files" }),
    h("div", "history row"),
    h("div", "stack"),
    h("span", "row"),
  ];
  const [models, unedited] = [h("fieldset"), h("p", "card notice faint")];
  /** @type {HTMLInputElement} */
  const name = h("input", {
    spellcheck: "false",
    autocapitalize: "off",
    oninput: () => edit(() => drafts.rename(draft, drafts.activeFile(draft), name.value.trim())),
    onblur: () => (name.value = drafts.activeFile(draft).name),
  });
  /** @type {HTMLInputElement} */
  const options = h("input", {
    class: "mono",
    spellcheck: "false",
    autocapitalize: "off",
    placeholder: "--timeout 120 --bound 4",
    oninput: () => edit(() => (draft.options = options.value)),
  });
  const examples = menu(service.examples.filter(isInput), async (example) => {
    const text = await readExample(example, signal);
    switchTo(withExample(draft, example, text));
  });
  const modelNames = library.models.map((/** @type {{name: string}} */ model) => model.name);
  const startFrom = field("Start from", menu(modelNames, startModelFrom));
  const others = menu([], (id) => reopen(id, `Another draft replaced ${namesOf(draft.files)}.`));
  others.addEventListener("focus", listOthers);
  /** @type {HTMLInputElement} */
  const picker = h("input", {
    type: "file",
    multiple: true,
    onchange: () => take([...(picker.files ?? [])]).then(() => (picker.value = "")),
  });

  /** A list in which choosing runs an action. It then shows its prompt again, since the choice is not a state.
   * @param {string[]} values @param {(value: string) => unknown} act
   */
  function menu(values, act) {
    const onchange = async (/** @type {{target: HTMLSelectElement}} */ { target }) => {
      clearRefusal();
      try {
        if (target.value) await act(target.value);
      } catch (error) {
        if (!signal.aborted) showRefusal(error);
      }
      // The arrow keys go on from the last choice.
      if (target !== document.activeElement) target.value = "";
    };
    const onblur = (/** @type {{target: HTMLSelectElement}} */ { target }) => (target.value = "");
    return select([["", "Pick one…"], ...values.map((value) => [value, value])], { onchange, onblur });
  }

  function listOthers() {
    refresh(others, draftChoices(store.listDrafts().filter(({ id, isExample }) => id !== draft.id && !isExample)));
  }

  function draw() {
    const file = drafts.activeFile(draft);
    answer.setDraft(
      draft.job !== undefined && draft.job.digest !== drafts.digestOf(draft),
      drafts.unusedFiles(draft).includes(file) ? file.name : "",
    );
    const marks = answer.marks();
    const { undo } = draft;
    refresh(tabs, tabsOf(draft, marks, { open, close, add }));
    refresh(models, modelsOf(draft, library.models, chooseModel));
    refresh(verdict, answer.verdict());
    refresh(
      cautions,
      cautionsOf(draft, (each, suited) => edit(() => drafts.rename(draft, each, suited))),
    );
    refresh(
      history,
      (undo || undone) && h("span", "faint", undone ? "The earlier draft is back." : undo?.text),
      undo && button("Undo", () => reopen(undo.id)),
      undone && button("Redo", () => reopen(undone)),
    );
    if (document.activeElement !== name) name.value = file.name;
    if (options.value !== draft.options) options.value = draft.options;
    startFrom.hidden = !isModel(file.name);
    [editor.element.hidden, unedited.hidden] = [Boolean(file.blob), !file.blob];
    unedited.textContent = `${file.name} has ${file.size?.toLocaleString("en")} bytes, and is sent as it is.`;
    if (!file.blob)
      editor.show(
        file,
        marks.filter((mark) => mark.file === file.name),
      );
  }

  /** @param {() => unknown} change One that overwrites no text. */
  function edit(change) {
    change();
    [draft.isExample, undone] = [false, ""];
    store.saveDraft(draft);
    draw();
  }

  const showUrl = () => replaceUrl(link("#/try", { job: draft.job?.id }));

  /** @param {Draft} next @param {string} left The id of the draft that Redo would bring back. */
  function switchTo(next, left = "") {
    const isSameJob = next.job?.id === draft.job?.id;
    [draft, undone] = [next, left];
    store.saveDraft(draft);
    store.trimDrafts(draft);
    if (!draft.job) answer.clear();
    else if (!isSameJob) answer.follow(draft.job.id, false);
    name.value = drafts.activeFile(draft).name;
    announce(left ? "The earlier draft is back." : (draft.undo?.text ?? ""));
    showUrl();
    listOthers();
    draw();
  }

  /** @param {string} text @param {(next: Draft) => unknown} change */
  function overwrite(text, change) {
    const next = successorOf(draft, text);
    change(next);
    switchTo(next);
  }

  /** @param {string} id @param {string} [text] Says what happened, unless this is Undo or Redo. */
  function reopen(id, text) {
    const other = store.readDraft(id);
    if (!other) return showRefusal("That draft has been deleted.");
    if (text) other.undo = { id: draft.id, text };
    switchTo(other, !text && id === draft.undo?.id ? draft.id : "");
  }

  function deleteOthers() {
    if (!confirm("Delete every draft but this one from this browser? That cannot be undone.")) return;
    store.deleteDrafts(store.listDrafts().filter(({ id }) => id !== draft.id));
    // What was typed in the earlier drafts now exists only in this one.
    edit(() => Object.assign(draft, { undo: undefined, isTyped: true }));
    listOthers();
  }

  /** @param {DraftFile} file */
  function open(file) {
    draft.active = file.key;
    store.saveDraft(draft);
    draw();
    const first = answer.marks().find((mark) => mark.file === file.name);
    if (first && !file.blob) editor.showLine(first.line);
  }

  /** @param {DraftFile} file */
  function close(file) {
    overwrite(`${file.name} was closed.`, (next) => drafts.removeFile(next, file));
    history.querySelector("button")?.focus();
  }

  function add() {
    edit(() => drafts.addEmptyFile(draft));
    name.select();
  }

  /** @param {boolean} mayChangeTab */
  function showFirstMark(mayChangeTab) {
    const [first] = mayChangeTab ? answer.marks() : [];
    open(draft.files.find((each) => each.name === first?.file) ?? drafts.activeFile(draft));
  }

  /** @param {import("./types.js").Result} result */
  function addContract(result) {
    const file = draft.files.find((each) => each.name === result.file);
    const line = result.proof?.insert.line;
    if (file && !file.blob && line) {
      draft.active = file.key;
      edit(() => drafts.setText(draft, withContract(file.text, result), false));
      editor.showLine(line);
      announce(`The contract was added at line ${line} of ${file.name}.`);
    } else {
      edit(() => (draft.options = `${draft.options} ${contractOptionOf(result)}`.trim()));
      announce("The contract was added to the options.");
    }
    checkButton.focus({ preventScroll: true });
    form.scrollIntoView({ block: "start" });
  }

  /** @param {string} model @param {boolean} isChosen */
  async function chooseModel(model, isChosen) {
    const own = draft.files.find((file) => file.name === model);
    edit(() => drafts.chooseModel(draft, model, isChosen));
    if (isChosen && own) open(own);
    if (!isChosen || own || model !== OWN_MODEL) return;
    /** @type {DraftFile} */
    const file = { key: store.newId(), name: model, given: "all", text: "" };
    edit(() => drafts.addFiles(draft, [file]));
    const start = await get(`models/${modelNames[0]}`, {}, signal).catch(showRefusal);
    if (start && !file.text) edit(() => (file.text = start.content));
  }

  /** @param {string} model */
  async function startModelFrom(model) {
    const file = drafts.activeFile(draft);
    const { content } = await get(`models/${encodeURIComponent(model)}`, {}, signal);
    overwrite(`The model ${model} replaced the text of ${file.name}.`, (next) =>
      drafts.addFiles(next, [{ ...file, text: content }]),
    );
  }

  /** @param {File[]} dropped */
  async function take(dropped) {
    clearRefusal();
    /** @type {DraftFile[]} */
    const files = [];
    for (const file of dropped) {
      const buffer = await file.arrayBuffer().catch(() => null);
      if (buffer) files.push(await drafts.fileFrom(drafts.tabNameFor(draft, file.name), new Uint8Array(buffer)));
      else showRefusal(`${file.name} cannot be read. If it is a folder, drop its files, or an archive of it.`);
    }
    if (!files.length || signal.aborted) return;
    const gone = drafts.displacedBy(draft, files);
    if (gone.length) overwrite(`${namesOf(files)} replaced ${namesOf(gone)}.`, (next) => drafts.addFiles(next, files));
    else edit(() => drafts.addFiles(draft, files));
  }

  async function check() {
    const [sent, digest] = [draft, drafts.digestOf(draft)];
    const isSweep = draft.files.some((file) => isArchive(file.name));
    const inputs = namesOf(draft.files.filter((file) => isInput(file.name)));
    // A check of an earlier version of these files is cancelled, since nobody waits for its answer.
    const outdated = !isSweep && draft.job?.inputs === inputs && answer.runningJob();
    delete draft.job;
    answer.showBusy("Checking…");
    draw();
    const slow = setTimeout(() => {
      if (sent !== draft) return;
      answer.showBusy("The server has not taken the files yet…");
      answer.reveal();
    }, PATIENCE_MS);
    /** @type {import("./types.js").Job} */
    const job = await drafts
      .formOf(draft)
      .then((body) => send("v1/jobs", { method: "POST", body, signal }))
      .then((response) => response.json())
      .finally(() => clearTimeout(slow));
    if (outdated) send(`v1/${jobPath(outdated)}/cancel`, { method: "POST" }).catch(showRefusal);
    if (sent !== draft) return;
    draft.job = { id: job.id, digest, inputs };
    store.saveDraft(draft);
    showUrl();
    if (isSweep || job.tasks > MOST_FILES) return void (location.hash = `#/jobs/${job.id}`);
    answer.follow(job.id, true);
    draw();
  }

  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    clearRefusal();
    if (answer.isRunning()) answer.reveal();
    else check().catch((error) => signal.aborted || answer.showError(error));
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  };
  const checkButton = h("button", { class: "primary", title: "Ctrl+Enter" }, "Check");
  const form = h(
    "form",
    { class: "split try", onsubmit, onkeydown },
    h(
      "div",
      "card stack",
      h("div", "row fields", field("Example", examples), field("File name", name), startFrom),
      history,
      h("div", "", tabs, editor.element, unedited),
      cautions,
      h("div", "row fields", checkButton, field("Options", options), verdict),
    ),
    h(
      "div",
      "card stack",
      models,
      field("Add files or an archive, or drop them on the page", picker),
      h("div", "row fields", field("Other drafts", others), button("Delete them", deleteOthers)),
    ),
  );
  for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    const onDrag = (/** @type {DragEvent} */ event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("is-dropping", kind === "dragover");
      if (kind === "drop") take([...event.dataTransfer.files]);
    };
    addEventListener(kind, onDrag, { signal });
  }

  signal.throwIfAborted();
  store.saveDraft(draft);
  store.trimDrafts(draft);
  listOthers();
  showUrl();
  // Wait briefly for the answer, so that the page has its old height when the scroll position is restored.
  if (draft.job) await Promise.race([answer.follow(draft.job.id, false), new Promise((go) => setTimeout(go, 1500))]);
  visit.onShown = () => {
    showFirstMark(false);
    revealMarks(answer.element, false);
  };
  draw();
  return [
    h("h1", "", "Try it"),
    h("p", "faint", "Paste a kernel or a litmus test, and see every outcome and race that a memory model allows it."),
    form,
    answer.element,
  ];
}
