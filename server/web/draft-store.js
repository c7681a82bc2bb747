// Drafts, kept in the browser. Text goes to localStorage, which has it before the key is up, so that
// even a reload at once loses nothing. Files that are not edited go to IndexedDB, which has more room.

/** @typedef {import("./draft.js").Draft} Draft */

const MOST_DRAFTS = 50;

/** Servers under different base paths of one host share its storage. */
const PREFIX = `draft ${location.pathname} `;

/** What the browser had no room for.
 * @type {Map<string, string>}
 */
const unsaved = new Map();
/** @type {Map<string, Blob>} */
const unsavedBlobs = new Map();

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** @param {string | null | undefined} id @returns {Draft | null} */
export const readDraft = (id) =>
  id ? JSON.parse(unsaved.get(id) ?? localStorage.getItem(PREFIX + id) ?? "null") : null;

/** The latest comes first. */
export function listDrafts() {
  const stored = Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? key.slice(PREFIX.length) : []));
  return [...new Set([...stored, ...unsaved.keys()])]
    .flatMap((id) => readDraft(id) ?? [])
    .sort((a, b) => b.savedAt - a.savedAt);
}

/** The one that this tab had, or in a new tab the latest. */
export const currentDraft = () => readDraft(sessionStorage.getItem(PREFIX)) ?? listDrafts().at(0);

/** A duplicate of a tab has the same id. It is told apart by the revisions that it has not seen. */
const thisTab = sessionStorage.getItem("tab") ?? newId();
sessionStorage.setItem("tab", thisTab);

/** @param {Draft} draft */
const workOf = ({ files, models, options }) => JSON.stringify([files, models, options]);

/** Makes it this tab's draft. It never overwrites what another tab wrote: then both versions are kept.
 * @param {Draft} draft
 */
export function saveDraft(draft) {
  const stored = readDraft(draft.id);
  if (!stored || workOf(stored) !== workOf(draft)) {
    if (stored && (stored.tab !== thisTab || stored.revision !== draft.revision)) draft.id = newId();
    Object.assign(draft, { tab: thisTab, revision: newId() });
  }
  const text = JSON.stringify(Object.assign(draft, { savedAt: Date.now() }));
  sessionStorage.setItem(PREFIX, draft.id);
  try {
    localStorage.setItem(PREFIX + draft.id, text);
    unsaved.delete(draft.id);
  } catch {
    unsaved.set(draft.id, text);
  }
}

/** Whether a reload would lose something of it.
 * @param {Draft} draft
 */
export const isUnsaved = (draft) =>
  unsaved.has(draft.id) || draft.files.some(({ blob }) => unsavedBlobs.has(blob ?? ""));

/**
 * @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => IDBRequest} action
 * @returns {Promise<any>}
 */
const withBlobs = (mode, action) =>
  new Promise((resolve, reject) => {
    const opening = indexedDB.open(PREFIX);
    opening.onerror = () => reject(opening.error);
    opening.onupgradeneeded = () => opening.result.createObjectStore("blobs");
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("blobs", mode);
      const request = action(transaction.objectStore("blobs"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });

/** Gives its key.
 * @param {Blob} blob
 */
export async function saveBlob(blob) {
  const key = newId();
  await withBlobs("readwrite", (store) => store.put(blob, key)).catch(() => unsavedBlobs.set(key, blob));
  return key;
}

/** @param {string} key @returns {Promise<Blob | undefined>} */
export const readBlob = async (key) => unsavedBlobs.get(key) ?? withBlobs("readonly", (store) => store.get(key));

/** @param {Draft[]} drafts */
export function deleteDrafts(drafts) {
  for (const { id } of drafts) {
    localStorage.removeItem(PREFIX + id);
    unsaved.delete(id);
  }
  const blobsOf = (/** @type {Draft[]} */ some) => some.flatMap(({ files }) => files.flatMap(({ blob }) => blob ?? []));
  const used = new Set(blobsOf(listDrafts()));
  for (const key of blobsOf(drafts).filter((each) => !used.has(each)))
    if (!unsavedBlobs.delete(key)) withBlobs("readwrite", (store) => store.delete(key));
}

/** Examples that nobody changed go before anything else does.
 * @param {Draft} current
 */
export function trimDrafts(current) {
  const isSpare = (/** @type {Draft} */ { id, isExample }) => isExample && ![current.id, current.undo?.id].includes(id);
  deleteDrafts(
    listDrafts()
      .sort((a, b) => Number(isSpare(a)) - Number(isSpare(b)))
      .slice(MOST_DRAFTS),
  );
}

addEventListener("beforeunload", (event) => unsaved.size + unsavedBlobs.size > 0 && event.preventDefault());
