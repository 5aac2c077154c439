import { queryString } from "./state.js";

/**
 * Throws an error whose message is fit to show.
 * @param {string} route Under /api/.
 * @param {import("./types.js").Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export async function ask(route, query, signal) {
  // Unlike the page's own address, `location` never holds a password, which fetch() would refuse.
  const url = new URL(`api/${route}${queryString(query)}`, location.origin + location.pathname);
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("The server does not answer. Is xray-agent serve still running?");
  });
  if (response.ok) return response.json();
  if (response.status === 401) {
    throw new Error("The server needs its token. Add &token=TOKEN to this page's address.");
  }
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(`The server answered ${response.status}: ${error}`);
}
