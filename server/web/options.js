// Options as the command line spells them, which is how a result's advice names them.

/** @param {string} text */
function wordsOf(text) {
  const quoted = /'([^']*)'|"([^"]*)"/g;
  if (/['"]/.test(text.replace(quoted, ""))) throw new Error("A quotation mark in the options is never closed.");
  return (text.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? []).map((word) => word.replace(quoted, "$1$2"));
}

/** Turns options into the fields of a form. The server validates them.
 * @param {string} text
 */
export function fieldsOf(text) {
  const words = wordsOf(text);
  /** @type {[string, string][]} */
  const fields = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, joined] = word.match(/^--([\w-]+)(?:=(.*))?$/) ?? word.match(/^-([DI])(.+)?$/) ?? [];
    if (!name) throw new Error(`The options have “${word}” where a name such as --timeout should be.`);
    const hasValue = words.length > 0 && !/^-[-DI]/.test(words[0]);
    fields.push([name, joined ?? (hasValue ? String(words.shift()) : "true")]);
  }
  return fields;
}

/** @param {unknown} value */
export const quote = (value) => String(value).replace(/^.*[\s'"].*$/, (word) => `'${word.replaceAll("'", `'"'"'`)}'`);

/** Those of a job's options that are not at their defaults.
 * @param {Record<string, unknown>} options @param {import("./types.js").Option[]} known
 */
export const spell = (options, known) =>
  Object.entries(options)
    .filter(([name, value]) => value !== false && String(value) !== known.find((each) => each.name === name)?.default)
    .flatMap(([name, value]) => {
      const values = Array.isArray(value) && typeof value[0] === "string" ? value : [value];
      return values.map((each) => (each === true ? `--${name}` : `--${name} ${quote(each)}`));
    })
    .join(" ");
