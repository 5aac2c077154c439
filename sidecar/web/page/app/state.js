// All that the page shows follows from its URL, so any view can be shared, reloaded or gone back to.

const BLANK = {
  view: "",
  service: "",
  env: "",
  version: "",
  process: "",
  label: "",
  from: "",
  to: "",
  last: "",
  limit: "",
  type: "",
  function: "",
  search: "",
  sort: "",
  zoom: "",
  inverted: "",
  base_from: "",
  base_to: "",
  base_version: "",
  scale: "",
};

/** @typedef {typeof BLANK} State */

export const ALL_SERVICES = "*";

/** @returns {State} */
export function currentState() {
  const given = new URLSearchParams(location.search);
  const entries = Object.keys(BLANK).map((key) => [key, given.get(key) ?? ""]);
  return Object.fromEntries(entries);
}

/** @param {Record<string, string>} parameters Those that are empty are left out. */
export function queryString(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `?${new URLSearchParams(given)}`.replaceAll("%3A", ":");
}

/** @param {Partial<State>} changes */
export function urlWith(changes) {
  return queryString({ ...currentState(), ...changes });
}

/**
 * The changes that open another view of the same profiles.
 * @param {string} view
 * @param {Partial<State>} [changes]
 * @returns {Partial<State>}
 */
export function opening(view, changes) {
  return { view, function: "", search: "", sort: "", zoom: "", ...changes };
}

/**
 * @param {string} url
 * @param {{replace?: boolean}} [options] To replace is to leave no entry in the history.
 */
export function visit(url, { replace = false } = {}) {
  if (replace || url === location.search) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
  dispatchEvent(new Event("statechange"));
}

/**
 * @param {Partial<State>} changes
 * @param {{replace?: boolean}} [options]
 */
export function change(changes, options) {
  visit(urlWith(changes), options);
}

/** @param {() => void} listener */
export function onStateChange(listener) {
  addEventListener("statechange", listener);
  addEventListener("popstate", listener);
}

/**
 * Follows the page's links to itself without a reload.
 * @param {MouseEvent} event
 */
export function followLink(event) {
  const url = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (!url || !url.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(url);
}
