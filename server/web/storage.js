// The browser's storage, which may be full or turned off. Values that it refuses stay in memory.

/** @param {"localStorage" | "sessionStorage"} name */
function storageOf(name) {
  /** @type {Map<string, string>} */
  const unsaved = new Map();
  /** @type {Storage | null} */
  let real = null;
  try {
    real = window[name];
  } catch {
    // A browser that blocks sites' data refuses even the object.
  }
  return {
    isOff: !real,
    keys: () => [...new Set([...Object.keys(real ?? {}), ...unsaved.keys()])],
    unsavedKeys: () => [...unsaved.keys()],
    get: (/** @type {string} */ key) => unsaved.get(key) ?? real?.getItem(key) ?? null,
    /** Gives whether the browser stored the value.
     * @param {string} key @param {string} value
     */
    set(key, value) {
      unsaved.set(key, value);
      try {
        real?.setItem(key, value);
      } catch {
        return false;
      }
      return real !== null && unsaved.delete(key);
    },
    /** @param {string} key */
    remove(key) {
      unsaved.delete(key);
      real?.removeItem(key);
    },
  };
}

export const browserStorage = storageOf("localStorage");
export const tabStorage = storageOf("sessionStorage");
