// Client for the admin API, and session storage of the operator key.

/** @import { Cluster, Overview, Timeline } from "./responses.js" */

const requestTimeoutMs = 8000;
const keyStorageName = "muster operator key";

export const hasKey = () => sessionStorage.getItem(keyStorageName) !== null;
export const clearKey = () => sessionStorage.removeItem(keyStorageName);
/** @param {string} key */
export const storeKey = (key) => sessionStorage.setItem(keyStorageName, key.trim());

export class InvalidKeyError extends Error {
  message = "That is not an operator key in force here.";
}

/**
 * Returns a message for `error` that can be shown to the operator.
 * @param {unknown} error
 */
export const getErrorMessage = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string[]} path @param {object} [body] If present, the request is a POST. */
async function sendRequest(path, body) {
  const key = sessionStorage.getItem(keyStorageName) ?? "";
  // Allow only printable ASCII: `fetch` throws on an invalid header, which looks like a network
  // error.
  if (!/^[ -~]+$/.test(key)) throw new InvalidKeyError();
  const response = await fetch(`/admin/${path.map(encodeURIComponent).join("/")}`, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers: { authorization: `Bearer ${key}` },
    cache: "no-store",
    signal: AbortSignal.timeout(requestTimeoutMs),
  }).catch(() => {
    throw new Error("Muster is not answering.");
  });
  if (response.status === 401) throw new InvalidKeyError();
  // The body may not be JSON, for example a proxy's error page.
  const responseBody = await response.json().catch(() => null);
  if (response.ok && responseBody) return responseBody;
  if (responseBody?.error) throw new Error(`Muster says: ${responseBody.error.message}.`);
  throw new Error(`Muster is not answering (HTTP ${response.status}).`);
}

/** @returns {Promise<Cluster>} */
export const fetchCluster = () => sendRequest(["cluster"]);

/** @param {string} universe @returns {Promise<Overview>} */
export const fetchOverview = (universe) => sendRequest(["universes", universe, "overview"]);

/** @param {string} universe @param {"player" | "match"} kind @param {string} id
 * @returns {Promise<Timeline>} */
export const fetchTimeline = (universe, kind, id) =>
  sendRequest(["universes", universe, kind === "player" ? "players" : "matches", id]);

/** @param {string} universe @param {string} action @param {object} body */
export const postOverride = (universe, action, body) =>
  sendRequest(["universes", universe, action], body);
