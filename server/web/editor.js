// CodeMirror, showing one of a draft's files. Tab leaves it, as keyboard users expect.
//
// It lies in a shadow root. There CodeMirror adopts a constructed style sheet, which the content
// security policy allows; in the document it would add a <style>, which the policy refuses.

import * as cm from "./codemirror.js";
import { h } from "./dom.js";
import { languageOf } from "./languages.js";

/** @typedef {import("./source.js").Mark} Mark */

const LINE_PIXELS = 20;
const LINES_ABOVE_MARK = 5;
const TONES = { error: "var(--fail)", warning: "var(--incomplete)", info: "var(--blue)" };

const theme = cm.EditorView.theme({
  "&": { height: "100%", backgroundColor: "var(--card)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: `13px/${LINE_PIXELS}px var(--mono)` },
  ".cm-content": { caretColor: "var(--ink)" },
  ".cm-gutters, .cm-panels, .cm-tooltip": {
    color: "var(--faint)",
    backgroundColor: "var(--sunken)",
    borderColor: "var(--line)",
  },
  ".cm-tooltip": { maxWidth: "min(60ch, 90vw)", color: "var(--ink)" },
  ".cm-button, .cm-textfield": { color: "var(--ink)", background: "var(--card)", backgroundImage: "none !important" },
  ".cm-panel.cm-panel-lint ul [aria-selected]": { color: "var(--on-accent)", backgroundColor: "var(--accent)" },
  // CodeMirror draws these with data: URLs, which the policy refuses too.
  ...Object.fromEntries(
    Object.entries(TONES).flatMap(([severity, tone]) => [
      [`.cm-lint-marker-${severity}`, { content: "normal", borderRadius: "50%", backgroundColor: tone }],
      [`.cm-lintRange-${severity}`, { backgroundImage: "none", textDecoration: `underline wavy ${tone}` }],
    ]),
  ),
});

const highlighting = cm.HighlightStyle.define([
  { tag: cm.tags.comment, color: "var(--faint)", fontStyle: "italic" },
  { tag: cm.tags.keyword, color: "var(--error)" },
  { tag: cm.tags.typeName, color: "var(--blue)" },
  { tag: cm.tags.meta, color: "var(--accent)", fontWeight: "600" },
  { tag: cm.tags.atom, color: "var(--accent)" },
  { tag: [cm.tags.number, cm.tags.string], color: "var(--incomplete)" },
]);

/** What depends on the file's name. */
const named = new cm.Compartment();

/** Each file keeps its history, cursor and scrolling while another file or view is shown.
 * @type {Map<string, {state: cm.EditorState, top: number}>}
 */
const parked = new Map();

/** @param {cm.EditorState["doc"]} doc @param {Mark} mark */
function diagnosticOf(doc, mark) {
  const line = doc.line(Math.min(mark.line, doc.lines));
  // A column counts characters, and CodeMirror counts UTF-16 units.
  const before = [...line.text].slice(0, Math.max(mark.column - 1, 0)).join("");
  const [word = ""] = line.text.slice(before.length).match(mark.column > 0 ? /^(\w+|.)/u : /.*/) ?? [];
  const from = line.from + before.length;
  return {
    from,
    to: from + word.length,
    severity: mark.severity ?? /** @type {const} */ ("error"),
    message: mark.text,
  };
}

/** @param {string} text */
function stateOf(text) {
  const keys = [
    // The form handles this key, so the editor must ignore it.
    { key: "Mod-Enter", run: () => true },
    ...[cm.defaultKeymap, cm.historyKeymap, cm.searchKeymap, cm.lintKeymap].flat(),
  ];
  const extensions = [
    [cm.lintGutter(), cm.lineNumbers(), cm.history(), cm.bracketMatching(), cm.keymap.of(keys)],
    [theme, cm.syntaxHighlighting(highlighting), named.of([])],
    // A dropped file becomes a tab, and is not pasted into the text.
    cm.EditorView.domEventHandlers({ drop: (event) => event.dataTransfer?.types.includes("Files") }),
  ];
  return cm.EditorState.create({ doc: text, extensions });
}

/** @param {(text: string, isAllNew: boolean) => void} onEdit @param {AbortSignal} signal Ends the editor. */
export function createEditor(onEdit, signal) {
  const element = h("div", "editor");
  const root = element.attachShadow({ mode: "open" });
  let shown = { key: "", name: "", marks: "" };
  let top = 0;
  const view = new cm.EditorView({
    root,
    parent: root,
    dispatchTransactions(transactions) {
      view.update(transactions);
      const edit = transactions.findLast((each) => each.docChanged && !each.isUserEvent("load"));
      if (!edit) return;
      let isAllNew = false;
      edit.changes.iterChangedRanges((from, to) => (isAllNew ||= to - from === edit.startState.doc.length));
      // CodeMirror may be in the middle of reading the page, and takes no further change until then.
      queueMicrotask(() => onEdit(view.state.doc.toString(), isAllNew));
    },
  });
  view.scrollDOM.addEventListener("scroll", () => (top = view.scrollDOM.scrollTop));
  const park = () => parked.set(shown.key, { state: view.state, top });
  signal.addEventListener("abort", () => {
    park();
    view.destroy();
  });

  /** Scrolls only the editor; CodeMirror's own scrolling would also move the page.
   * @param {number} pixels
   */
  function scrollTo(pixels) {
    top = pixels;
    view.requestMeasure({ read() {}, write: () => requestAnimationFrame(() => (view.scrollDOM.scrollTop = pixels)) });
  }

  /** @param {{key: string, name: string, text: string}} file @param {Mark[]} marks */
  function show({ key, name, text }, marks) {
    const isOther = key !== shown.key;
    if (isOther) {
      park();
      view.setState(parked.get(key)?.state ?? stateOf(text));
      scrollTo(parked.get(key)?.top ?? 0);
    }
    const isReplaced = !view.state.doc.eq(view.state.toText(text));
    if (isReplaced) {
      const changes = { from: 0, to: view.state.doc.length, insert: text };
      view.dispatch({
        changes,
        selection: { anchor: 0 },
        userEvent: "load",
        annotations: cm.isolateHistory.of("full"),
      });
      scrollTo(0);
    }
    if (isOther || name !== shown.name) {
      const label = cm.EditorView.contentAttributes.of({ "aria-label": `Text of ${name}`, tabindex: "0" });
      view.dispatch({ effects: named.reconfigure([languageOf(name), label]) });
    }
    const spelled = JSON.stringify(marks);
    if (isOther || isReplaced || spelled !== shown.marks) {
      const diagnostics = new Map(marks.map((mark) => [JSON.stringify(mark), diagnosticOf(view.state.doc, mark)]));
      view.dispatch(cm.setDiagnostics(view.state, [...diagnostics.values()]));
    }
    shown = { key, name, marks: spelled };
  }

  const showLine = (/** @type {number} */ line) => scrollTo(Math.max(line - 1 - LINES_ABOVE_MARK, 0) * LINE_PIXELS);
  return { element, show, showLine };
}
