// Check something that is pasted, dropped or picked. The URL names the example, or the last job.

import { get, jobPath, send } from "./api.js";
import { field, fill, h, link, loading, notice, problem, select } from "./dom.js";
import { createEditor } from "./editor.js";
import { answerOf, marksOf } from "./result.js";
import { textOf } from "./source.js";
import { readFile } from "./view-file.js";

const OWN_MODEL = "mine.cat";
const FIRST_EXAMPLE = "claim-then-publish.cl";
const EDITABLE = /\.(litmus|cl|comp|spvasm|ll)$/i;
const MOST_EDITED_BYTES = 1 << 20;

/** @param {string} name @param {AbortSignal} signal */
const readExample = async (name, signal) => (await send(`examples/${encodeURIComponent(name)}`, { signal })).text();

/** Pasted text is of whatever kind it looks like, under whatever name was there before.
 * @param {string} name @param {string} text
 */
function nameFor(name, text) {
  const isLitmus = /^[ \t]*(C|OPENCL|PTX|VULKAN)[ \t]+\S+/im.test(text) && /\b(exists|forall)\b/.test(text);
  const kind = isLitmus
    ? ".litmus"
    : /OpMemoryModel/.test(text)
      ? ".spvasm"
      : /^define /m.test(text)
        ? ".ll"
        : /\b(__)?kernel\b/.test(text)
          ? ".cl"
          : /^\s*#version\b/m.test(text)
            ? ".comp"
            : "";
  const stem = name.trim().replace(EDITABLE, "") || "test";
  return stem + (kind || (name.match(EDITABLE)?.[0] ?? ".cl"));
}

/** @param {{name: string, title: string}[]} known @param {AbortSignal} signal */
function createModels(known, signal) {
  const ticks = [...known.map((model) => model.name), OWN_MODEL].map((value) =>
    h("input", { type: "checkbox", value }),
  );
  const own = ticks[ticks.length - 1];
  const editor = createEditor("Your model");
  const start = select(
    known.map((model) => [model.name, model.name]),
    {},
  );
  const panel = h(
    "div",
    { class: "card stack", hidden: true },
    h("div", "row fields apart", h("h2", "", OWN_MODEL), field("Start from", start)),
    editor.element,
  );
  const load = () =>
    get(`models/${start.value}`, {}, signal).then(
      (model) => (editor.text = model.content),
      (error) => panel.append(problem(error)),
    );
  start.addEventListener("change", load);
  own.addEventListener("change", () => {
    panel.hidden = !own.checked;
    if (!editor.text) load();
  });
  const rows = ticks.map((tick, index) =>
    h(
      "label",
      "tick",
      tick,
      h(
        "span",
        "",
        h("span", "mono", tick.value),
        " ",
        h("span", "faint", known[index]?.title ?? "Edit a model of your own"),
      ),
    ),
  );
  return {
    list: h(
      "fieldset",
      "",
      h("legend", "", "Models"),
      h("p", "faint", "With none, each kind of file gets its default. With several, each is compared with the first."),
      rows,
    ),
    panel,
    editor,
    chosen: () => ticks.filter((tick) => tick.checked).map((tick) => tick.value),
    choose(/** @type {string[]} */ names) {
      for (const tick of ticks) tick.checked = names.includes(tick.value);
      panel.hidden = !own.checked;
    },
  };
}

/** @param {import("./types.js").Visit} visit */
export async function showTry({ query, signal }) {
  const [service, library] = await Promise.all([get("capabilities", {}, signal), get("models", {}, signal)]);
  const editor = createEditor("Source");
  const models = createModels(library.models, signal);
  const name = h("input", { spellcheck: "false" });
  const picker = h("input", { type: "file", multiple: true });
  const [answer, attachedList] = [h("div", { class: "stack", id: "answer" }), h("div", "row")];
  const submit = h("button", "primary", "Check");
  /** @type {File[]} */
  let attached = [];

  /** @param {File[]} files */
  async function take(files) {
    const edited = files.find((file) => EDITABLE.test(file.name) && file.size < MOST_EDITED_BYTES);
    if (edited || files.some((file) => !/\.(h|cat)$/i.test(file.name)))
      [name.value, editor.text] = [edited?.name ?? "", (await edited?.text()) ?? ""];
    const model = files.find((file) => /\.cat$/i.test(file.name));
    if (model) {
      models.editor.text = await model.text();
      models.choose([...models.chosen(), OWN_MODEL]);
    }
    attached = files.filter((file) => file !== edited && file !== model);
    fill(
      attachedList,
      attached.length > 0 && [
        h("span", "faint", `Also sent: ${attached.map((file) => file.name).join(", ")}`),
        h("button", { type: "button", onclick: () => take([]) }, "Remove"),
      ],
    );
  }

  /** @param {string} id */
  async function showAnswer(id) {
    /** @type {import("./types.js").Job} */
    let job = await get(jobPath(id), { wait: 2 }, signal);
    if (!job.status) fill(answer, notice("Still running", h("a", { href: `#/jobs/${id}` }, "Watch or cancel the job")));
    while (!job.status) job = await get(jobPath(id), { wait: 20 }, signal);
    const { file, support } = await readFile(id, 0, signal);
    return { job, file, support };
  }

  /** @param {Awaited<ReturnType<typeof showAnswer>>} checked */
  function draw({ job, file, support }) {
    const marks = file.results.flatMap(marksOf);
    const linesOf = (/** @type {string} */ wanted) =>
      marks.filter((mark) => mark.file === wanted).map((mark) => mark.line);
    editor.mark(linesOf(file.file));
    models.editor.mark(linesOf(OWN_MODEL));
    fill(
      answer,
      file.done
        ? answerOf(file, support, Number(query.get("kernel")), (kernel) => link("#/try", { job: job.id, kernel }))
        : notice("Not checked", "The job was cancelled."),
    );
  }

  async function check() {
    const body = new FormData();
    if (editor.text.trim())
      body.append("file", new Blob([editor.text]), (name.value = nameFor(name.value, editor.text)));
    for (const file of attached) body.append("file", file);
    if (models.chosen().includes(OWN_MODEL)) body.append("file", new Blob([models.editor.text]), OWN_MODEL);
    for (const model of models.chosen()) body.append("model", model);
    body.append("label", "from=dashboard");
    fill(answer, loading());
    const job = await (await send("v1/jobs", { method: "POST", body, signal })).json();
    if (job.tasks > 1) return void (location.hash = `#/jobs/${job.id}`);
    query.delete("kernel");
    history.replaceState(null, "", link("#/try", { job: job.id }));
    draw(await showAnswer(job.id));
    answer.scrollIntoView({ block: "start" });
  }

  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    await check().catch((error) => fill(answer, problem(error)));
    submit.ariaDisabled = null;
  };
  const example = query.get("example") ?? FIRST_EXAMPLE;
  const names = service.examples.filter((/** @type {string} */ each) => EDITABLE.test(each));
  const examples = select(
    [["", "Pick one…"], ...names.map((/** @type {string} */ each) => [each, each])],
    { name: "example" },
    query.has("job") ? "" : example,
  );
  examples.addEventListener(
    "change",
    () => examples.value && (location.hash = link("#/try", { example: examples.value })),
  );
  picker.addEventListener("change", () => take([...(picker.files ?? [])]));
  const form = h(
    "form",
    { class: "split", onsubmit },
    h(
      "div",
      "stack",
      h(
        "div",
        "card stack",
        h("div", "row fields", field("Example", examples), field("File name", name)),
        editor.element,
        attachedList,
      ),
      models.panel,
    ),
    h(
      "div",
      "card stack",
      models.list,
      field("Or choose files or an archive; you can also drop them here", picker),
      h("div", "row", submit, h("span", "faint", "Ctrl+Enter")),
    ),
  );
  form.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
  );
  for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    form.addEventListener(kind, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("is-dropping", kind === "dragover");
      if (kind === "drop") take([...event.dataTransfer.files]);
    });
  }

  const earlier = query.get("job");
  if (earlier) {
    const checked = await showAnswer(earlier);
    [name.value, editor.text] = [checked.file.file, textOf(checked.file) ?? ""];
    models.editor.text = checked.support.find((file) => file.file === OWN_MODEL)?.content ?? "";
    models.choose(checked.job.models);
    attached = checked.support
      .filter((file) => ![OWN_MODEL, name.value].includes(file.file))
      .map((file) => new File([textOf(file) ?? ""], file.file));
    draw(checked);
  } else {
    [name.value, editor.text] = [example, await readExample(example, signal)];
    if (/^OPENCL/m.test(editor.text)) models.choose(["opencl", "opencl-paa"]);
  }
  return [
    h("h1", "", "Try it"),
    h("p", "faint", "Paste a kernel or a litmus test, and see every outcome and race that a memory model allows it."),
    form,
    answer,
  ];
}
