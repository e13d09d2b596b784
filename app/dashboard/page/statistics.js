// Statistics over the backend's cumulative counters.

/** @import { Histogram, Overview, Queue, CounterMap } from "./responses.js" */

/** @typedef {ReturnType<typeof extractCounts>} Counts */

/**
 * Returns the counters of `overview`, which increase monotonically until the universe restarts.
 * @param {Overview} overview
 */
export function extractCounts({ uptime, funnel, teleports, matches, queues }) {
  const { calls, retries, results, given_up, departure_times } = teleports;
  return {
    seconds: uptime,
    funnel,
    calls,
    retries,
    results,
    permanentFailures: given_up,
    departures: departure_times.counts,
    started: matches.started,
    ended: matches.ended,
    queues: Object.fromEntries(
      queues.map(({ name, matches, waits }) => [name, { matches, waits: waits.counts }]),
    ),
  };
}

/**
 * Returns `current - previous`, recursively for each field. A field missing from `previous` is 0.
 * @template T
 * @param {T} current
 * @param {T | undefined} previous
 * @returns {T}
 */
export function subtractCounts(current, previous) {
  if (previous === undefined) return current;
  if (typeof current === "number") return /** @type {T} */ (current - Number(previous));
  const previousFields = new Map(Object.entries(Object(previous)));
  const delta = Object(Array.isArray(current) ? [...current] : { ...current });
  for (const name of Object.keys(delta))
    delta[name] = subtractCounts(delta[name], previousFields.get(name));
  return delta;
}

/** @param {unknown} delta @returns {boolean} */
export const hasNegativeCount = (delta) =>
  typeof delta === "number" ? delta < 0 : Object.values(Object(delta)).some(hasNegativeCount);

/** @param {CounterMap | number[]} counts */
export const sumCounts = (counts) =>
  Object.values(counts).reduce((total, count) => total + count, 0);

/**
 * Returns the nonzero entries of `counters`, in descending order of count.
 * @param {CounterMap} counters
 */
export const sortByCount = (counters) =>
  Object.entries(counters)
    .filter(([, count]) => count > 0)
    .sort(([, left], [, right]) => right - left);

/**
 * Returns the wait reason with the most tickets, or null if no ticket is blocked.
 * @param {Queue} queue
 */
export function getMainWaitReason({ held_by }) {
  const counters = Object.fromEntries(held_by.map(({ kind, tickets }) => [kind, tickets]));
  return sortByCount(counters).find(([kind]) => kind !== "nothing")?.[0] ?? null;
}

/**
 * Returns the counts of failed teleport calls. `refused` is excluded, because the connector never
 * sent those calls to Roblox.
 * @param {CounterMap} results
 */
export const getCallFailures = ({ departed, refused, ...failures }) => failures;

/**
 * Returns the upper bound of the bucket that contains the quantile `fraction`: Infinity for the
 * overflow bucket, and undefined for an empty histogram.
 * @param {Histogram} histogram
 * @param {number} fraction
 */
export function computeQuantile({ bounds, counts }, fraction) {
  let remaining = sumCounts(counts) * fraction;
  if (remaining === 0) return undefined;
  for (const [index, bound] of bounds.entries()) {
    remaining -= counts[index];
    if (remaining <= 0) return bound;
  }
  return Infinity;
}
