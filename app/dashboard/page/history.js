// Client-side history of one universe's counters, since the backend reports only totals.

import {
  extractCounts,
  getCallFailures,
  hasNegativeCount,
  subtractCounts,
  sumCounts,
} from "./statistics.js";

/** @import { Counts } from "./statistics.js" */
/** @import { Overview } from "./responses.js" */

const recentWindowSeconds = 300;
const rateWindowSeconds = 10;

/**
 * Converts the counter increases in `delta` to rates per minute.
 * @param {Counts} delta
 */
function computeRates({ seconds, funnel, results, permanentFailures }) {
  const perMinute = 60 / seconds;
  return {
    searched: funnel.searched * perMinute,
    started: funnel.started * perMinute,
    departed: (results.departed ?? 0) * perMinute,
    failed: sumCounts(getCallFailures(results)) * perMinute,
    permanentFailures: sumCounts(permanentFailures) * perMinute,
  };
}

/** @typedef {ReturnType<typeof computeRates>} Rates */

export class CounterHistory {
  /**
   * Samples since the last counter reset, oldest first.
   * @type {Counts[]}
   */
  #samples = [];

  /**
   * Chart points, oldest first. They are kept across a counter reset.
   * @type {{time: number, rates: Rates}[]}
   */
  points = [];

  /** @param {Overview} overview @param {number} time Milliseconds since the Unix epoch. */
  add(overview, time) {
    const counts = extractCounts(overview);
    const previous = this.#samples.at(-1);
    if (previous && hasNegativeCount(subtractCounts(counts, previous))) this.#samples = [];
    this.#samples = [...this.#getSamplesWithin(recentWindowSeconds, counts), counts];

    this.points = this.points.filter((point) => time - point.time <= recentWindowSeconds * 1000);
    const delta = this.#computeDelta(rateWindowSeconds);
    if (delta.seconds >= 1) this.points.push({ time, rates: computeRates(delta) });
  }

  get recent() {
    return this.#computeDelta(recentWindowSeconds);
  }

  /**
   * Returns the counter increases in the last `seconds`, or since the oldest sample if the history
   * is shorter.
   * @param {number} seconds
   */
  #computeDelta(seconds) {
    const latest = this.#samples[this.#samples.length - 1];
    return latest.seconds <= seconds
      ? latest
      : subtractCounts(latest, this.#getSamplesWithin(seconds, latest)[0]);
  }

  /** @param {number} seconds @param {Counts} latest */
  #getSamplesWithin(seconds, latest) {
    return this.#samples.filter((sample) => latest.seconds - sample.seconds <= seconds);
  }
}
