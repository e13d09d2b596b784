// The funnel from search to match start, with the players lost at each stage.

import { getSelectedPeriod, renderBar, renderCard, renderHint } from "./components.js";
import { createElement } from "./dom.js";
import { formatNumber, formatPercent } from "./format.js";
import { describeReason } from "./labels.js";
import { sortByCount } from "./statistics.js";

/** @import { CounterMap } from "./responses.js" */
/** @import { PollData } from "./poller.js" */

/** @param {string} label @param {CounterMap} lost */
function renderLosses(label, lost) {
  const causes = sortByCount(lost).map(
    ([name, count]) => `${describeReason(name)} (${formatNumber(count)})`,
  );
  return (
    causes.length > 0 && createElement("p", { class: "losses" }, `${label}: ${causes.join(", ")}`)
  );
}

/** @param {PollData} pollData */
export function renderFunnelCard(pollData) {
  const { counts, periodSelector } = getSelectedPeriod(pollData);
  const { funnel } = counts;
  const { searched, matched, sent, arrived, started } = funnel;
  // In a short period, more players can finish than begin, so scale by the largest stage.
  const maxCount = Math.max(searched, matched, sent, arrived, started);

  /** @param {string} label @param {number} players @param {Node | false} [lost] */
  const renderStage = (label, players, lost) =>
    createElement(
      "li",
      {},
      createElement("span", {}, label),
      createElement("b", {}, formatNumber(players)),
      renderHint(formatPercent(players, maxCount)),
      renderBar("accent", players, maxCount),
      lost,
    );
  const stages = [
    renderStage("Searched", searched, renderLosses("Lost in the queue", funnel.lost_searching)),
    renderStage("Matched", matched),
    renderStage("Sent", sent, renderLosses("Lost on the way", funnel.lost_traveling)),
    renderStage("Arrived", arrived, renderLosses("Missing at the start", funnel.absent)),
    renderStage("Started", started),
  ];
  return renderCard(
    "From search to start",
    periodSelector,
    createElement("ol", { class: "bar-list" }, stages),
  );
}
