// A source with some of its lines marked.

import { h, scroller, withCode } from "./dom.js";

/** @typedef {import("./types.js").Position & {text: string, severity?: "warning" | "info"}} Mark */

const WHOLE_FILE_LINES = 40;
const LINES_AROUND = 7;
const MOST_LINES = 2000;
const MOST_CHARACTERS = 2000;
const ROOM_BELOW_MARK = 80;

/** Null for a binary file.
 * @param {import("./types.js").Source} source
 */
export function textOf(source) {
  if (!source.encoding) return source.content.replace(/^\uFEFF/, "");
  return decode(bytesOf(source));
}

/** @param {import("./types.js").Source} source */
export const bytesOf = ({ content, encoding }) =>
  encoding ? Uint8Array.from(atob(content), (character) => character.charCodeAt(0)) : new TextEncoder().encode(content);

/** Null for binary data. Text that is not UTF-8 is taken for Latin-1, which loses no byte.
 * @param {Uint8Array} bytes
 */
export function decode(bytes) {
  if (bytes.includes(0)) return null;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("latin1").decode(bytes);
  }
}

/** @param {string} line @param {number} column */
function underlined(line, column) {
  const characters = [...line];
  const rest = characters.slice(column - 1).join("");
  const [word = ""] = rest.match(/^(\w+|.)/u) ?? [];
  return column > 0 ? [characters.slice(0, column - 1).join(""), h("mark", "", word), rest.slice(word.length)] : [line];
}

/** @param {import("./types.js").Source} source @param {Mark[]} marks All in this source. */
export function sourceOf(source, marks) {
  const text = textOf(source);
  if (text === null) return h("p", "faint", `${source.file} is binary.`);
  const lines = text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/);
  const isShown = (/** @type {number} */ number) =>
    marks.length
      ? lines.length <= WHOLE_FILE_LINES || marks.some((mark) => Math.abs(mark.line - number) <= LINES_AROUND)
      : number <= MOST_LINES;
  const rows = lines.flatMap((whole, index) => {
    if (!isShown(index + 1)) return index === 0 || isShown(index) ? [h("div", "gap", "⋯")] : [];
    const line = whole.slice(0, MOST_CHARACTERS);
    const here = marks.filter((mark) => Math.min(mark.line, lines.length) === index + 1);
    const row = h(
      "div",
      here.length ? `line marked ${here[0].severity ?? ""}` : "line",
      h("span", "number", index + 1),
      h("span", "", underlined(line, here[0]?.column ?? 0)),
    );
    return [
      row,
      ...here.map((mark) => h("div", `remark marked ${mark.severity ?? ""}`, h("p", "", withCode(mark.text)))),
    ];
  });
  return h(
    "figure",
    "",
    h("figcaption", "faint mono", source.file),
    scroller(`Source of ${source.file}`, "source", h("div", "", rows)),
  );
}

/** Scrolls each source to its first mark, and if asked the page to the first of all.
 * @param {HTMLElement} place @param {boolean} movesPage
 */
export function revealMarks(place, movesPage) {
  for (const source of place.querySelectorAll(".source")) {
    const line = /** @type {HTMLElement | null} */ (source.querySelector(".marked"));
    const word = line?.querySelector("mark");
    const isWordHidden = word && word.offsetLeft + word.offsetWidth > source.clientWidth;
    if (line)
      source.scrollTo(
        isWordHidden ? word.offsetLeft - source.clientWidth / 2 : 0,
        line.offsetTop - source.clientHeight / 3,
      );
  }
  const first = place.querySelector(".source .marked")?.getBoundingClientRect();
  if (first && movesPage) scrollBy(0, Math.max(0, first.bottom + ROOM_BELOW_MARK - innerHeight));
}
