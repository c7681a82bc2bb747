// Drafts, kept in the browser. Text goes to localStorage, which is written synchronously, so that
// an immediate reload loses nothing. Files that are not edited go to IndexedDB, which has more room.

import { browserStorage, tabStorage } from "./storage.js";

/** @typedef {import("./draft.js").Draft} Draft */

const MOST_UNTYPED_DRAFTS = 50;

/** Servers under different base paths of one host share its storage. */
const PREFIX = `draft ${location.pathname} `;

/** The files that IndexedDB had no room for.
 * @type {Map<string, Blob>}
 */
const unsavedBlobs = new Map();

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** @param {string | null | undefined} id @returns {Draft | null} */
export const readDraft = (id) => (id ? JSON.parse(browserStorage.get(PREFIX + id) ?? "null") : null);

/** @param {string[]} keys */
const draftsAt = (keys) => keys.flatMap((key) => (key.startsWith(PREFIX) && readDraft(key.slice(PREFIX.length))) || []);

/** The latest comes first. */
export const listDrafts = () => draftsAt(browserStorage.keys()).sort((a, b) => b.savedAt - a.savedAt);

/** This tab's draft, or in a new tab the latest draft. */
export const currentDraft = () => readDraft(tabStorage.get(PREFIX)) ?? listDrafts().at(0);

/** A duplicate of a tab has the same id. saveDraft tells the two apart by the draft's revision. */
const thisTab = tabStorage.get("tab") ?? newId();
tabStorage.set("tab", thisTab);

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
  tabStorage.set(PREFIX, draft.id);
  const isSaved = () => browserStorage.set(PREFIX + draft.id, text);
  if (isSaved() || browserStorage.isOff) return;
  for (const spare of spareDrafts(draft).reverse()) {
    deleteDrafts([spare]);
    if (isSaved()) return;
  }
}

/** The drafts of which a reload would lose something. */
export const unsavedDrafts = () =>
  (unsavedBlobs.size ? listDrafts() : draftsAt(browserStorage.unsavedKeys())).filter(
    ({ id, isExample, files }) =>
      !isExample &&
      (browserStorage.unsavedKeys().includes(PREFIX + id) || files.some(({ blob }) => unsavedBlobs.has(blob ?? ""))),
  );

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

/** Stores the blob, and gives its key.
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
  for (const { id } of drafts) browserStorage.remove(PREFIX + id);
  const blobsOf = (/** @type {Draft[]} */ some) => some.flatMap(({ files }) => files.flatMap(({ blob }) => blob ?? []));
  const used = new Set(blobsOf(listDrafts()));
  for (const key of blobsOf(drafts).filter((each) => !used.has(each)))
    if (!unsavedBlobs.delete(key)) withBlobs("readwrite", (store) => store.delete(key));
  // Deleting has freed room, so retry the values that did not fit.
  for (const key of browserStorage.unsavedKeys()) browserStorage.set(key, browserStorage.get(key) ?? "");
}

/** The drafts that may be deleted: nothing was typed in them. Examples come last, and are deleted first.
 * @param {Draft} current It is left out, as is the draft that Undo leads to.
 */
const spareDrafts = (current) =>
  listDrafts()
    .filter(({ id, isTyped }) => !isTyped && id !== current.id && id !== current.undo?.id)
    .sort((a, b) => Number(a.isExample) - Number(b.isExample));

/** @param {Draft} current */
export const trimDrafts = (current) => deleteDrafts(spareDrafts(current).slice(MOST_UNTYPED_DRAFTS));

addEventListener("beforeunload", (event) => unsavedDrafts().length > 0 && event.preventDefault());
