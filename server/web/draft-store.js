// Drafts, kept in the browser. Text goes to localStorage, which has it before the key is up, so that
// even a reload at once loses nothing. Files that are not edited go to IndexedDB, which has more room.

import { browserStorage, tabStorage } from "./storage.js";

/** @typedef {import("./draft.js").Draft} Draft */

const MOST_UNTYPED_DRAFTS = 50;

/** Servers under different base paths of one host share its storage. */
const PREFIX = `draft ${location.pathname} `;

/** What the browser had no room for.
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

/** The one that this tab had, or in a new tab the latest. */
export const currentDraft = () => readDraft(tabStorage.get(PREFIX)) ?? listDrafts().at(0);

/** A duplicate of a tab has the same id. It is told apart by the revisions that it has not seen. */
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
  for (const { id } of drafts) browserStorage.remove(PREFIX + id);
  const blobsOf = (/** @type {Draft[]} */ some) => some.flatMap(({ files }) => files.flatMap(({ blob }) => blob ?? []));
  const used = new Set(blobsOf(listDrafts()));
  for (const key of blobsOf(drafts).filter((each) => !used.has(each)))
    if (!unsavedBlobs.delete(key)) withBlobs("readwrite", (store) => store.delete(key));
  // The room that is now free goes to what had none.
  for (const key of browserStorage.unsavedKeys()) browserStorage.set(key, browserStorage.get(key) ?? "");
}

/** Those in which nothing was typed, so that they are copies of files, jobs or examples. The last is missed least.
 * @param {Draft} current It stays, as does the one that Undo leads to.
 */
const spareDrafts = (current) =>
  listDrafts()
    .filter(({ id, isTyped }) => !isTyped && id !== current.id && id !== current.undo?.id)
    .sort((a, b) => Number(a.isExample) - Number(b.isExample));

/** @param {Draft} current */
export const trimDrafts = (current) => deleteDrafts(spareDrafts(current).slice(MOST_UNTYPED_DRAFTS));

addEventListener("beforeunload", (event) => unsavedDrafts().length > 0 && event.preventDefault());
