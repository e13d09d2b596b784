import assert from "node:assert/strict";
import { test } from "node:test";
import { formatPercent } from "../../../app/dashboard/page/format.js";
import { findHealthIssues } from "../../../app/dashboard/page/health.js";
import { CounterHistory } from "../../../app/dashboard/page/history.js";
import { computeQuantile } from "../../../app/dashboard/page/statistics.js";

function makeOverview({
  uptime = 60,
  searched = 0,
  lost = {},
  teleports,
  servers,
  queues = [],
  ended = {},
  absent = {},
}) {
  return {
    uptime,
    queues: queues.map((queue) => ({ held_by: [], matches: 0, waits: { counts: [] }, ...queue })),
    funnel: { searched, arrived: 40, started: 0, absent, lost_searching: lost, lost_traveling: {} },
    teleports: {
      results: {},
      given_up: {},
      stuck: 0,
      departure_times: { counts: [] },
      ...teleports,
    },
    servers: { count: 50, players: 1000, draining: 0, ...servers },
    matches: { started: 20, ended },
  };
}

/** Returns a history of `samples`, polled two seconds apart. */
function makeHistory(...samples) {
  const counterHistory = new CounterHistory();
  for (const [index, sample] of samples.entries())
    counterHistory.add(makeOverview(sample), index * 2000);
  return counterHistory;
}

const getSearchRates = (counterHistory) => counterHistory.points.map(({ rates }) => rates.searched);

function describeIssues(sample, universes = {}, nodes = {}) {
  const cluster = { nodes, universes };
  const issues = findHealthIssues(makeOverview(sample), makeHistory(sample).recent, cluster);
  return issues.map(({ variant, text }) => `${variant}: ${text}`);
}

test("a node on standby is a warning that gives the reason", () => {
  const nodes = { a: {}, b: { standby_reason: "it cannot reach node a" } };
  assert.deepEqual(describeIssues({}, {}, nodes), [
    "warning: Node b is on standby: it cannot reach node a.",
  ]);
});

test("a rate needs two samples, and uses the backend's clock", () => {
  const counterHistory = makeHistory(
    { uptime: 900, searched: 5000 },
    { uptime: 903, searched: 5030 },
  );
  assert.deepEqual(getSearchRates(counterHistory), [600]);
});

test("after a restart, the rate uses only the new counters", () => {
  const before = [
    { uptime: 900, searched: 5000 },
    { uptime: 902, searched: 5020 },
  ];
  assert.deepEqual(getSearchRates(makeHistory(...before, { uptime: 2, searched: 4 })), [600, 120]);
});

test("a decreasing counter is treated as a restart even if the uptime increased", () => {
  const counterHistory = makeHistory({ uptime: 20, searched: 500 }, { uptime: 24, searched: 9 });
  assert.deepEqual(getSearchRates(counterHistory), []);
  assert.equal(counterHistory.recent.funnel.searched, 9);
});

test("a reason missing from the previous sample counts from zero", () => {
  const { recent } = makeHistory(
    { uptime: 900, lost: { expired: 7 } },
    { uptime: 902, lost: { expired: 8, declined: 2 } },
  );
  assert.deepEqual(recent.funnel.lost_searching, { expired: 1, declined: 2 });
});

test("only the last five minutes are kept", () => {
  const samples = Array.from({ length: 400 }, (_, n) => ({ uptime: 900 + 2 * n, searched: n }));
  const { recent, points } = makeHistory(...samples);
  assert.deepEqual([recent.seconds, recent.funnel.searched, points.length], [300, 150, 151]);
});

test("a quantile is the upper bound of its bucket", () => {
  const histogram = { bounds: [1, 5], counts: [50, 45, 5] };
  const quantiles = [0.5, 0.95, 0.99].map((fraction) => computeQuantile(histogram, fraction));
  assert.deepEqual(quantiles, [1, 5, Infinity]);
  assert.equal(computeQuantile({ ...histogram, counts: [0, 0, 0] }, 0.5), undefined);
});

test("a partial percentage never rounds to 0% or 100%", () => {
  const formatted = [0, 1, 99999, 100000].map((part) => formatPercent(part, 100000));
  assert.deepEqual(formatted, ["0%", "<0.1%", "99.9%", "100%"]);
});

test("failure ratios below the thresholds raise no issue", () => {
  const results = { departed: 1000, Failure: 60 };
  assert.deepEqual(
    describeIssues({ teleports: { results, given_up: { GameFull: 5 }, stuck: 3 } }),
    [],
  );
});

test("each issue is reported with its cause, errors before warnings", () => {
  const teleports = {
    results: { departed: 90, Flooded: 80, threw: 10 },
    given_up: { GameFull: 1, Unauthorized: 9 },
    stuck: 10,
  };
  const held_by = [
    { kind: "role", tickets: 1 },
    { kind: "skill", tickets: 4 },
  ];
  const queues = [
    { name: "duel", paused: true, players: 1, longest_wait: 900 },
    { name: "ranked", longest_wait: 180, usual_wait: 10, held_by },
    { name: "always-slow", longest_wait: 180, usual_wait: 100 },
  ];
  const sample = {
    teleports,
    queues,
    lost: { overloaded: 2 },
    ended: { aborted: 5 },
    absent: { no_show: 10, left: 7 },
  };
  assert.deepEqual(describeIssues({ ...sample, servers: { draining: 50 } }, { arena: null }), [
    "error: Every server is draining, so nobody can search.",
    "error: No node serves the universe arena.",
    "error: 10% of teleports failed for good. Mostly, the player may not join that place.",
    "error: 2 players got no match: Muster was overloaded.",
    "warning: 50% of teleport calls failed. Mostly, Roblox is limiting teleports.",
    "warning: 10 players are stuck in a teleport.",
    "warning: 20% of players never reached their match.",
    "warning: 20% of matches were called off: too few players came.",
    "warning: The queue duel is paused, with 1 player waiting.",
    "warning: A ticket in ranked has waited 3 min: skills too far apart.",
  ]);
});
