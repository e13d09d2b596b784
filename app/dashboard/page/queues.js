import {
  formatQuantile,
  getSelectedPeriod,
  renderBadge,
  renderCard,
  renderHeading,
  renderHint,
  renderId,
  renderQuote,
  renderTable,
} from "./components.js";
import { createElement } from "./dom.js";
import { formatDuration, formatNumber, formatPercent } from "./format.js";
import { capitalize, describeWaitReason } from "./labels.js";
import { makeOverride, renderOverrideButton } from "./overrides.js";
import { sumCounts } from "./statistics.js";

/** @import { Queue } from "./responses.js" */
/** @import { PollData } from "./poller.js" */

/** @param {Queue} queue */
function renderWaitReasons({ held_by }) {
  const sampleSize = sumCounts(held_by.map(({ tickets }) => tickets));
  const items = held_by
    .toSorted((left, right) => right.tickets - left.tickets)
    .map(({ kind, tickets, example }) => {
      const percentage = formatPercent(tickets, sampleSize);
      const label = `${capitalize(describeWaitReason(kind))}, ${percentage} `;
      return createElement("li", { "data-key": kind }, label, renderQuote(example));
    });
  return items.length > 0 ? createElement("ul", {}, items) : "–";
}

/** @param {Queue} queue */
const renderPauseButton = ({ name, paused }) =>
  paused
    ? renderOverrideButton("Resume", makeOverride("resume", { queue: name }))
    : renderOverrideButton("Pause", makeOverride("pause", { queue: name }));

/** @param {PollData} pollData */
export function renderQueuesPage(pollData) {
  const { counts, periodSelector } = getSelectedPeriod(pollData);
  /** @param {Queue} queue */
  const getWaitHistogram = ({ name, waits }) => ({ ...waits, counts: counts.queues[name].waits });
  const queueTable = renderTable(pollData.overview.queues, {
    key: ({ name }) => name,
    emptyText: "This universe has no queue.",
    columns: [
      [
        "Queue",
        ({ name, paused }) => [renderId(name), " ", paused && renderBadge("warning", "Paused")],
      ],
      ["Players", ({ players }) => formatNumber(players), "numeric"],
      ["Tickets", ({ tickets }) => formatNumber(tickets), "numeric"],
      [
        "Longest wait",
        (queue) => (queue.tickets ? formatDuration(queue.longest_wait) : "–"),
        "numeric",
      ],
      ["Wait reasons", renderWaitReasons, "wide"],
      ["Matches made", ({ name }) => formatNumber(counts.queues[name].matches), "numeric"],
      ["Median wait", (queue) => formatQuantile(getWaitHistogram(queue), 0.5), "numeric"],
      ["p95 wait", (queue) => formatQuantile(getWaitHistogram(queue), 0.95), "numeric"],
      ["", renderPauseButton, "numeric"],
    ],
  });
  const hint = renderHint(
    "Wait reasons are sampled from the oldest tickets. ",
    "Tickets in a paused queue keep their position and do not expire.",
  );
  return [
    renderHeading("Queues", periodSelector),
    renderCard("Queue sizes and wait times", hint, queueTable),
  ];
}
