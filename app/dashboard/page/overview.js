// The overview page: health status, key statistics and recent failures.

import { renderRateChart } from "./charts.js";
import { renderCard, renderColumns, renderHint, renderLink, renderTiles } from "./components.js";
import { createElement } from "./dom.js";
import { formatCount, formatDuration, formatNumber, formatPercent } from "./format.js";
import { renderFunnelCard } from "./funnel.js";
import { findHealthIssues } from "./health.js";
import { sumCounts } from "./statistics.js";
import { renderFailuresCard, renderTeleportChart } from "./teleports.js";

/** @import { Content } from "./dom.js" */
/** @import { Variant } from "./components.js" */
/** @import { PollData } from "./poller.js" */

const maxIssues = 6;
const maxFailures = 5;

/** @param {Variant} variant @param {string} headline @param {Content[]} content */
function renderBanner(variant, headline, ...content) {
  const title = createElement("h1", { "aria-live": "polite" }, headline);
  return createElement("section", { class: `card health-banner ${variant}` }, title, ...content);
}

/** @param {PollData} pollData */
function renderHealthBanner({ overview, counterHistory: { recent }, cluster }) {
  const issues = findHealthIssues(overview, recent, cluster);
  const periodHint = renderHint(
    recent.seconds > 0
      ? `Over the last ${formatDuration(recent.seconds)}.`
      : "Rates follow in a moment.",
    overview.drains.length > 0 && [
      " ",
      renderLink(
        { page: "servers" },
        `${formatCount(overview.servers.draining, "server")} draining.`,
      ),
    ],
  );
  if (issues.length === 0) {
    return recent.seconds > 0
      ? renderBanner("success", "All is well", periodHint)
      : renderBanner("muted", "Measuring…", periodHint);
  }
  const items = issues
    .slice(0, maxIssues)
    .map(({ page, text }) => createElement("li", {}, renderLink({ page }, text)));
  const omittedCount = issues.length - items.length;
  const list = createElement(
    "ul",
    {},
    items,
    omittedCount > 0 && createElement("li", {}, `And ${formatNumber(omittedCount)} more.`),
  );
  const { variant } = issues[0];
  return renderBanner(
    variant,
    variant === "error" ? "Players are affected" : "Worth a look",
    periodHint,
    list,
  );
}

/** @param {PollData} pollData */
function renderKeyStatistics({
  overview: { servers, queues, matches, teleports },
  counterHistory: { recent },
}) {
  const longestWait = Math.max(0, ...queues.map((queue) => queue.longest_wait));
  const departed = recent.results.departed ?? 0;
  const failedCount = sumCounts(recent.permanentFailures);
  return renderTiles([
    ["Players", formatNumber(servers.players), `on ${formatCount(servers.count, "server")}`],
    [
      "Searching",
      formatNumber(sumCounts(queues.map((queue) => queue.players))),
      longestWait > 0 ? `for up to ${formatDuration(longestWait)}` : "nobody waits",
    ],
    ["Matches", formatNumber(matches.running), `and ${formatNumber(matches.gathering)} gathering`],
    [
      "Teleports that work",
      formatPercent(departed, departed + failedCount),
      `${formatNumber(failedCount)} of ${formatNumber(departed + failedCount)} failed for good`,
    ],
    [
      "Stuck",
      formatNumber(teleports.stuck),
      "no answer from Roblox",
      teleports.stuck > 0 && "warning",
    ],
  ]);
}

/** @param {PollData} pollData @param {boolean} isStale */
export function renderOverviewPage(pollData, isStale) {
  const playerChart = renderRateChart(pollData.counterHistory, [
    ["searched", "Searched", "accent"],
    ["started", "Started a match", "success"],
  ]);
  return [
    isStale ? renderBanner("muted", "Not known just now") : renderHealthBanner(pollData),
    renderKeyStatistics(pollData),
    renderColumns(
      renderCard("Players a minute", playerChart),
      renderTeleportChart(pollData.counterHistory),
    ),
    renderColumns(
      renderFunnelCard(pollData),
      renderFailuresCard(pollData.overview.failures.slice(0, maxFailures)),
    ),
  ];
}
