// Makes elements on the page match new ones, in place. An element that stays keeps the focus, its
// scrolling, a selection and a click that has begun. Siblings that come and go need a `data-key`.

/** The names of the `on...` properties that each element was given.
 * @type {WeakMap<Element, string[]>}
 */
const handlerNames = new WeakMap();

/** @param {Element} element @param {string} name @param {unknown} handler */
export function setHandler(element, name, handler) {
  Reflect.set(element, name, handler);
  handlerNames.set(element, [...new Set(handlerNames.get(element)).add(name)]);
}

/** @param {Element} old @param {Element} next */
function morphAttributes(old, next) {
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    // Whether a <details> is open is the user's choice.
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    // The content security policy refuses the attribute, and allows the property.
    else if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of [...(handlerNames.get(old) ?? []), ...(handlerNames.get(next) ?? [])])
    setHandler(old, name, Reflect.get(next, name));
  if (old instanceof HTMLInputElement) old.checked = /** @type {HTMLInputElement} */ (next).checked;
}

/** Names each child by its kind and key, and its rank among the siblings that share those.
 * @param {Node} parent
 */
function childrenByIdentity(parent) {
  /** @type {Map<string, number>} */
  const ranks = new Map();
  return new Map(
    [...parent.childNodes].map((child) => {
      const key = child instanceof Element ? (child.getAttribute("data-key") ?? child.classList[0]) : "";
      const kind = `${child.nodeName} ${key}`;
      ranks.set(kind, (ranks.get(kind) ?? 0) + 1);
      return [`${kind} ${ranks.get(kind)}`, child];
    }),
  );
}

/** Takes from `next` the nodes that `old` lacks.
 * @param {Node} old @param {Node} next
 */
export function morphChildren(old, next) {
  const [present, wanted] = [childrenByIdentity(old), childrenByIdentity(next)];
  // These go first, so that no node that stays has to move past them.
  for (const [identity, child] of present) if (!wanted.has(identity)) child.remove();
  let cursor = old.firstChild;
  for (const [identity, child] of wanted) {
    const kept = present.get(identity);
    if (kept instanceof Element && child instanceof Element) {
      morphAttributes(kept, child);
      morphChildren(kept, child);
    } else if (kept && kept.nodeValue !== child.nodeValue) kept.nodeValue = child.nodeValue;
    if (kept === cursor) cursor = kept.nextSibling;
    else old.insertBefore(kept ?? child, cursor);
  }
}
