import { renderRateChart } from "./charts.js";
import {
  formatQuantile,
  getSelectedPeriod,
  renderBreakdown,
  renderCard,
  renderColumns,
  renderEmptyState,
  renderHeading,
  renderHint,
  renderId,
  renderPlayerLink,
  renderQuote,
  renderStack,
  renderTable,
  renderTiles,
} from "./components.js";
import { createElement } from "./dom.js";
import { formatAge, formatDuration, formatNumber, formatPercent } from "./format.js";
import { sumCounts } from "./statistics.js";
import { describeEntry } from "./timeline_text.js";

/** @import { TimelineEntry, Overview } from "./responses.js" */
/** @import { CounterHistory } from "./history.js" */
/** @import { PollData } from "./poller.js" */

const maxFailures = 20;

/** @param {CounterHistory} counterHistory */
export const renderTeleportChart = (counterHistory) =>
  renderCard(
    "Teleports a minute",
    renderRateChart(counterHistory, [
      ["departed", "Worked", "success"],
      ["failed", "Call failed", "warning"],
      ["permanentFailures", "Failed for good", "error"],
    ]),
  );

/** @param {TimelineEntry[]} failures */
export function renderFailuresCard(failures) {
  const items = failures.map((entry) =>
    createElement(
      "li",
      { "data-key": `${entry.user} ${entry.step}` },
      renderPlayerLink(entry.user),
      renderHint(formatAge(entry.age)),
      createElement("p", {}, describeEntry(entry)),
    ),
  );
  return renderCard(
    "Latest players in trouble",
    items.length > 0
      ? createElement("ul", { class: "failure-list", "data-freeze-on-hover": "" }, items)
      : renderEmptyState("Nobody has been left behind."),
  );
}

/** @param {Overview} overview */
const renderStuckPlayersCard = ({ stuck, teleports }) =>
  renderCard(
    "Stuck players",
    renderHint(
      "Roblox has neither moved them nor reported a failure. Rejoining the game frees them.",
    ),
    renderTable(stuck, {
      key: ({ user, server }) => `${user} ${server}`,
      emptyText: "Nobody is stuck.",
      total: teleports.stuck,
      columns: [
        ["Player", ({ user }) => renderPlayerLink(user)],
        ["For", ({ age }) => formatDuration(age), "numeric"],
        ["Server", ({ server }) => renderId(server), "wide"],
        ["Last message", ({ message }) => renderQuote(message) || "–", "wide"],
      ],
    }),
  );

/** @param {PollData} pollData */
export function renderTeleportsPage(pollData) {
  const { overview, counterHistory } = pollData;
  const { counts, periodSelector } = getSelectedPeriod(pollData);
  const departureTimes = { ...overview.teleports.departure_times, counts: counts.departures };
  return [
    renderHeading("Teleports", periodSelector),
    renderTiles([
      ["Calls", formatNumber(counts.calls), "one for each player"],
      [
        "Retries",
        formatNumber(counts.retries),
        `${formatPercent(counts.retries, counts.calls)} of calls`,
      ],
      ["Failed for good", formatNumber(sumCounts(counts.permanentFailures)), "Muster gave up"],
      ["Half leave within", formatQuantile(departureTimes, 0.5), "of the first call"],
      ["95% leave within", formatQuantile(departureTimes, 0.95), "of the first call"],
    ]),
    renderStuckPlayersCard(overview),
    renderColumns(
      renderStack(
        renderTeleportChart(counterHistory),
        renderCard(
          "How calls ended",
          renderBreakdown(counts.results, "No call has ended.", "departed"),
        ),
        renderCard(
          "Why Muster gave up",
          renderBreakdown(counts.permanentFailures, "It has given up on nobody."),
        ),
      ),
      renderFailuresCard(overview.failures.slice(0, maxFailures)),
    ),
  ];
}
