import {
  getSelectedPeriod,
  renderBadge,
  renderBreakdown,
  renderCard,
  renderColumns,
  renderHeading,
  renderId,
  renderMatchLink,
  renderTable,
} from "./components.js";
import { formatDuration, formatNumber } from "./format.js";

/** @import { PollData } from "./poller.js" */

/** @param {PollData} pollData */
export function renderMatchesPage(pollData) {
  const { rows, gathering, running } = pollData.overview.matches;
  const { counts, periodSelector } = getSelectedPeriod(pollData);
  const matchTable = renderTable(rows, {
    key: (match) => `${match.id} ${match.server}`,
    emptyText: "No match is on a server.",
    total: gathering + running,
    columns: [
      ["Match", (match) => renderMatchLink(match.id)],
      ["Queue", ({ queue }) => (queue ? renderId(queue) : "–")],
      [
        "State",
        ({ started }) =>
          started ? renderBadge("success", "Running") : renderBadge("accent", "Gathering"),
      ],
      ["For", ({ age }) => formatDuration(age), "numeric"],
      [
        "Players",
        ({ players, seats }) => `${formatNumber(players)} of ${formatNumber(seats)}`,
        "numeric",
      ],
      ["Server", ({ server }) => renderId(server), "wide"],
    ],
  });
  return [
    renderHeading("Matches", periodSelector),
    renderColumns(
      renderCard("How matches ended", renderBreakdown(counts.ended, "None has ended.", "finished")),
      renderCard(
        "Why players missed the start",
        renderBreakdown(counts.funnel.absent, "Nobody has."),
      ),
    ),
    renderCard(
      `${formatNumber(running)} running, ${formatNumber(gathering)} gathering`,
      matchTable,
    ),
  ];
}
