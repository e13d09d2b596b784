// Polls the admin API for the current page's data while the tab is visible.

import { fetchCluster, fetchOverview, fetchTimeline, hasKey } from "./api.js";
import { CounterHistory } from "./history.js";
import { getCurrentRoute, getTimelineSubject, updateRoute } from "./route.js";

/** @import { Cluster, Overview, Timeline } from "./responses.js" */

/** @typedef {{cluster: Cluster, overview: Overview, counterHistory: CounterHistory}} PollData */

const pollIntervalMs = 2000;

export class Poller {
  // These keep the last successful response when a poll fails.
  /** @type {Cluster | undefined} */
  cluster;
  /** @type {Omit<PollData, "cluster"> & {universe: string, time: number} | undefined} */
  #latestOverview;
  /** @type {{hash: string, timeline: Timeline, time: number} | undefined} */
  #timelineResult;
  /**
   * The error of the last poll, if it failed.
   * @type {unknown}
   */
  error;

  #onPoll;
  #abortController = new AbortController();
  #timer = 0;

  /** @param {() => void} onPoll */
  constructor(onPoll) {
    this.#onPoll = onPoll;
  }

  /** The latest data for the current universe. Falsy until it has loaded. */
  get pollData() {
    const isCurrent = this.#latestOverview?.universe === getCurrentRoute().universe;
    return (
      isCurrent &&
      this.#latestOverview &&
      this.cluster && { ...this.#latestOverview, cluster: this.cluster }
    );
  }

  /** The timeline for the current route. Falsy until it has loaded. */
  get timelineResult() {
    return this.#timelineResult?.hash === location.hash && this.#timelineResult;
  }

  /** Polls now, and discards the result of any poll in progress. */
  async refresh() {
    clearTimeout(this.#timer);
    this.#abortController.abort();
    if (document.hidden || !hasKey()) return;
    this.#abortController = new AbortController();
    const { signal } = this.#abortController;
    const error = await this.#fetchData(signal).catch((error) => error);
    if (signal.aborted) return;
    this.error = error;
    this.#timer = setTimeout(() => this.refresh(), pollIntervalMs);
    this.#onPoll();
  }

  reset() {
    this.#abortController.abort();
    this.cluster = this.#latestOverview = this.#timelineResult = this.error = undefined;
  }

  /** @param {AbortSignal} signal */
  async #fetchData(signal) {
    const cluster = await fetchCluster();
    signal.throwIfAborted();
    this.cluster = cluster;
    const universe = getCurrentRoute().universe ?? Object.keys(cluster.universes).sort()[0];
    if (!universe) throw new Error("Muster serves no universe yet.");
    if (!getCurrentRoute().universe) updateRoute({ universe });

    const overview = await fetchOverview(universe);
    signal.throwIfAborted();
    const counterHistory =
      this.#latestOverview?.universe === universe
        ? this.#latestOverview.counterHistory
        : new CounterHistory();
    this.#latestOverview = { universe, overview, counterHistory, time: Date.now() };
    counterHistory.add(overview, this.#latestOverview.time);

    const subject = getTimelineSubject(getCurrentRoute());
    if (!subject) return;
    const timeline = await fetchTimeline(universe, ...subject);
    signal.throwIfAborted();
    this.#timelineResult = { hash: location.hash, timeline, time: Date.now() };
  }
}
