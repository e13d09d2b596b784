// Health checks. A large game always has some failures, so most thresholds are ratios.

import { formatCount, formatDuration, formatPercent } from "./format.js";
import { describeReason, describeWaitReason } from "./labels.js";
import { getCallFailures, getMainWaitReason, sortByCount, sumCounts } from "./statistics.js";

/** @import { Counts } from "./statistics.js" */
/** @import { Cluster, Overview, Queue, CounterMap } from "./responses.js" */

/** @typedef {{variant: "error" | "warning", text: string, page: string}} HealthIssue */

const minFailureCount = 3;
const ratioThresholds = {
  permanentFailures: 0.02,
  failedCalls: 0.2,
  stuck: 0.01,
  noShows: 0.1,
  abortedMatches: 0.1,
};
const longWaitThreshold = { seconds: 120, usualWaitMultiple: 5 };

/** @param {number} count @param {number} total @param {number} minRatio */
const exceedsThreshold = (count, total, minRatio) =>
  count >= minFailureCount && count >= total * minRatio;

/** @param {CounterMap} counters */
const describeTopReason = (counters) => describeReason(sortByCount(counters)[0][0]);

/** @param {Overview} overview @param {Counts} recent @returns {Generator<HealthIssue>} */
function* findTeleportIssues({ teleports, servers }, { results, permanentFailures }) {
  const page = "teleports";
  const departed = results.departed ?? 0;
  const lostCount = sumCounts(permanentFailures);
  if (exceedsThreshold(lostCount, lostCount + departed, ratioThresholds.permanentFailures)) {
    const percentage = formatPercent(lostCount, lostCount + departed);
    const topReason = describeTopReason(permanentFailures);
    const text = `${percentage} of teleports failed for good. Mostly, ${topReason}.`;
    yield { variant: "error", page, text };
  }
  const failures = getCallFailures(results);
  const failed = sumCounts(failures);
  if (exceedsThreshold(failed, failed + departed, ratioThresholds.failedCalls)) {
    const percentage = formatPercent(failed, failed + departed);
    const text = `${percentage} of teleport calls failed. Mostly, ${describeTopReason(failures)}.`;
    yield { variant: "warning", page, text };
  }
  if (teleports.stuck > 0 && teleports.stuck >= servers.players * ratioThresholds.stuck) {
    const players = formatCount(teleports.stuck, "player is", "players are");
    yield { variant: "warning", page, text: `${players} stuck in a teleport.` };
  }
}

/** @param {Queue} queue @returns {HealthIssue[]} */
function findQueueIssues(queue) {
  const { name, paused, players, longest_wait, usual_wait } = queue;
  const page = "queues";
  if (paused) {
    const text = `The queue ${name} is paused, with ${formatCount(players, "player")} waiting.`;
    return [{ variant: "warning", page, text }];
  }
  if (
    longest_wait <
    Math.max(longWaitThreshold.seconds, longWaitThreshold.usualWaitMultiple * (usual_wait ?? 0))
  )
    return [];
  const kind = getMainWaitReason(queue);
  const cause = kind ? `: ${describeWaitReason(kind)}` : "";
  const text = `A ticket in ${name} has waited ${formatDuration(longest_wait)}${cause}.`;
  return [{ variant: "warning", page, text }];
}

/** @param {Counts} recent @returns {Generator<HealthIssue>} */
function* findMatchIssues({ funnel, started, ended }) {
  for (const name of ["overloaded", "universe_full", "claim_failed"]) {
    const lostCount = (funnel.lost_searching[name] ?? 0) + (funnel.lost_traveling[name] ?? 0);
    const text = `${formatCount(lostCount, "player")} got no match: ${describeReason(name)}.`;
    if (lostCount > 0) yield { variant: "error", page: "queues", text };
  }
  const noShows = funnel.absent.no_show ?? 0;
  if (exceedsThreshold(noShows, noShows + funnel.arrived, ratioThresholds.noShows)) {
    const percentage = formatPercent(noShows, noShows + funnel.arrived);
    const text = `${percentage} of players never reached their match.`;
    yield { variant: "warning", page: "matches", text };
  }
  const aborted = ended.aborted ?? 0;
  if (exceedsThreshold(aborted, aborted + started, ratioThresholds.abortedMatches)) {
    const percentage = formatPercent(aborted, aborted + started);
    const text = `${percentage} of matches were called off: ${describeReason("aborted")}.`;
    yield { variant: "warning", page: "matches", text };
  }
}

/** @param {Overview} overview @param {Cluster} cluster @returns {Generator<HealthIssue>} */
function* findServerIssues({ servers }, { nodes, universes }) {
  const page = "servers";
  if (servers.count === 0) yield { variant: "warning", page, text: "No game server is connected." };
  else if (servers.draining === servers.count) {
    yield { variant: "error", page, text: "Every server is draining, so nobody can search." };
  }
  for (const [name, owner] of Object.entries(universes)) {
    if (!owner)
      yield { variant: "error", page: "nodes", text: `No node serves the universe ${name}.` };
  }
  for (const [name, { standby_reason: reason }] of Object.entries(nodes)) {
    if (reason)
      yield { variant: "warning", page: "nodes", text: `Node ${name} is on standby: ${reason}.` };
  }
}

/**
 * Returns the current issues, errors before warnings.
 * @param {Overview} overview
 * @param {Counts} recent
 * @param {Cluster} cluster
 */
export function findHealthIssues(overview, recent, cluster) {
  return [
    ...findServerIssues(overview, cluster),
    ...findTeleportIssues(overview, recent),
    ...findMatchIssues(recent),
    ...overview.queues.flatMap(findQueueIssues),
  ].sort((left, right) => Number(right.variant === "error") - Number(left.variant === "error"));
}
