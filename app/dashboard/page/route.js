// Routing. The whole route is in the URL fragment, so every page has a shareable URL.

/**
 * @typedef {object} Route
 * @property {string} [universe]
 * @property {string} [page]
 * @property {string} [player]
 * @property {string} [match]
 * @property {string} [period] "recent", or else the totals since the universe started on its node.
 * @property {string} [key] The operator key. Present only in a login link.
 */

/** @returns {Route} */
export const getCurrentRoute = () =>
  Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/**
 * Returns the URL fragment for `route`. `universe` defaults to the current one.
 * @param {Route} route
 */
export function makeHref(route) {
  const parameters = Object.entries({ universe: getCurrentRoute().universe, ...route });
  const query = new URLSearchParams();
  for (const [name, value] of parameters) if (value) query.set(name, value);
  return `#${query}`;
}

/**
 * Merges `change` into the current route, without adding a browser history entry.
 * @param {Route} change
 */
export function updateRoute(change) {
  history.replaceState(null, "", makeHref({ ...getCurrentRoute(), ...change }));
}

/** @param {string} text @returns {Route} */
export const makeSearchRoute = (text) =>
  /^-?\d+$/.test(text) ? { player: text } : { match: text };

/**
 * Returns the kind and id of the timeline that the route selects, if any.
 * @param {Route} route
 * @returns {["player" | "match", string] | undefined}
 */
export function getTimelineSubject({ player, match }) {
  if (player) return ["player", player];
  return match ? ["match", match] : undefined;
}
