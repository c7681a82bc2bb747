// Turns a result's messages, which are clauses with `code` in them, into sentences and lines to paste.

import { h, sentence, withCode } from "./dom.js";
import { announce, showRefusal } from "./live.js";
import { quote } from "./options.js";

/** @typedef {import("./types.js").Result} Result */

const DIRECTIVE = /`(@\w+: [^`]*)`/g;

/** @param {string} directive */
export function asOptions(directive) {
  const [, name, value] = directive.match(/^@(\w+): (.*)/) ?? [];
  return name === "Launch" ? value.replace(/(\w+)=/g, "--$1 ") : `--${name.toLowerCase()} ${quote(value)}`;
}

/** Null for a binary module.
 * @param {string} file
 */
export const commentSignOf = (file) => (/\.(spv|bc)$/i.test(file) ? null : /\.(spvasm|ll)$/i.test(file) ? ";" : "//");

/** @param {string} text */
export function pasteable(text) {
  const copy = (/** @type {{currentTarget: HTMLElement}} */ { currentTarget: button }) =>
    navigator.clipboard.writeText(text).then(() => announce((button.textContent = "Copied")), showRefusal);
  // Browsers offer the clipboard only to localhost and over TLS. Elsewhere, one click selects it all.
  return h(
    "div",
    "pasteable",
    h("pre", "", text),
    isSecureContext && h("button", { type: "button", onclick: copy }, "Copy"),
  );
}

/** Why a search is incomplete, and what to do about it.
 * @param {string} message @param {string} file @param {import("./types.js").Proof["insert"]} [insert]
 */
export function adviceOf(message, file, insert) {
  const directives = [...message.matchAll(DIRECTIVE)].map((match) => match[1]);
  const comment = commentSignOf(file);
  const words = message.replace(/`@\w+: [^`]*`((?: and | followed by )`@\w+: [^`]*`)*/g, "what follows");
  const [first, ...rest] = words
    .replace("in the form what follows", "in the form that follows")
    .split(/; (?=to settle it|for example|if |raise |lower |try )/);
  const reasons = h("p", "", withCode([first, ...rest].map(sentence).join(" ")));
  if (!directives.length) return [reasons];
  directives.unshift(...(insert?.heading ?? []));
  const where = !comment
    ? "A binary module takes these as options."
    : insert?.line
      ? `Paste this at line ${insert.line}.`
      : directives[0].startsWith("@Kernel")
        ? "Paste these lines at the end of the file."
        : "Paste this beside the kernel's other directives, or at the top of the file if it has none.";
  const values = /\.\.\./.test(directives.join())
    ? "Put your host's values in place of each “...”."
    : "The values are an example: a pass with them says nothing of those that your host passes.";
  return [
    reasons,
    pasteable(
      comment ? directives.map((line) => `${comment} ${line}\n`).join("") : directives.map(asOptions).join(" "),
    ),
    h("p", "faint", `${where} ${values}`),
  ];
}

/** A result names each guess by a phrase of its own. Those of one kind become one sentence.
 * @param {string[]} assumes
 */
function assumptionsOf(assumes) {
  /** @type {Map<string, string[]>} */
  const groups = new Map();
  for (const text of assumes) {
    const [, scope = "", inputs, guess] =
      text.match(/^(.*?: )?(?:a guessed launch|a guess for the open inputs \((.*?)\)): (.*)/) ?? [];
    const subject = inputs ? `no value is stated for ${inputs}` : "the launch is not stated in full";
    const opening = guess ? `${scope}${subject}, so these guesses were tried` : text;
    groups.set(opening, guess ? [...(groups.get(opening) ?? []), guess] : []);
  }
  return [...groups].map(([opening, guesses]) =>
    guesses.length === 1
      ? `${opening.replace(/these guesses were tried$/, "this guess was tried")}: ${guesses[0]}`
      : [opening, guesses.join("; ")].filter(Boolean).join(": "),
  );
}

/** @param {string} title @param {string[]} clauses */
const listOf = (title, clauses) =>
  clauses.length > 0
    ? [
        h("h2", "", title),
        h(
          "ul",
          "",
          clauses.map((clause) => h("li", "", withCode(sentence(clause)))),
        ),
      ]
    : [];

/** A message starts with the name of its buffer, which must keep its case.
 * @param {Result} result
 */
const variationsOf = ({ varies = [] }) =>
  varies.map(({ location, message }) => `\`${location}\`${message.slice(location.length)}`);

/** @param {Result[]} results */
export function caveatsOf(results) {
  const warnings = results.flatMap(({ warnings, file }) =>
    warnings.map((each) => {
      const place = each.file && each.file !== file ? ` of ${each.file}` : "";
      return each.line ? `on line ${each.line}${place}: ${each.message}` : each.message;
    }),
  );
  return [
    ...listOf("Warnings", [...new Set(warnings)]),
    ...listOf("From run to run", [...new Set(results.flatMap(variationsOf))]),
    ...listOf(results.some(({ language }) => language) ? "Resident blocks" : "Resident work-groups", [
      ...new Set(results.flatMap(({ resident }) => resident?.message ?? [])),
    ]),
    ...listOf("What this assumes", assumptionsOf([...new Set(results.flatMap((result) => result.assumes))])),
  ];
}
