// Selects the page for the current route. Each page is a function from polled data to content.

import { renderEmptyState, renderLink } from "./components.js";
import { createElement } from "./dom.js";
import { capitalize } from "./labels.js";
import { renderMatchesPage } from "./matches.js";
import { renderNodesPage } from "./nodes.js";
import { renderOverviewPage } from "./overview.js";
import { renderQueuesPage } from "./queues.js";
import { getCurrentRoute, getTimelineSubject } from "./route.js";
import { renderServersPage } from "./servers.js";
import { renderTeleportsPage } from "./teleports.js";
import { renderTimelinePage } from "./timeline.js";

/** @import { Poller } from "./poller.js" */

const pageNames = ["overview", "queues", "teleports", "servers", "matches", "nodes"];

export function getCurrentPage() {
  const route = getCurrentRoute();
  if (getTimelineSubject(route)) return "timeline";
  return pageNames.find((name) => name === route.page) ?? "overview";
}

export const renderTabs = () =>
  pageNames.map((page) => renderLink({ page }, capitalize(page), page === getCurrentPage()));

/**
 * Renders the current page, or returns a falsy value until its data has loaded.
 * @param {Poller} poller
 */
function renderPage({ cluster, pollData, timelineResult, error }) {
  const subject = getTimelineSubject(getCurrentRoute());
  if (subject)
    return (
      timelineResult &&
      renderTimelinePage(subject, timelineResult, pollData ? pollData.overview.queues : [])
    );
  // The nodes page must not depend on the overview, which is unavailable if the universe has no
  // node.
  if (getCurrentPage() === "nodes") return cluster && renderNodesPage(cluster);
  if (!pollData) return false;
  switch (getCurrentPage()) {
    case "queues":
      return renderQueuesPage(pollData);
    case "teleports":
      return renderTeleportsPage(pollData);
    case "servers":
      return renderServersPage(pollData);
    case "matches":
      return renderMatchesPage(pollData);
    default:
      return renderOverviewPage(pollData, !!error);
  }
}

/** @param {Poller} poller */
export function renderContent(poller) {
  const page = renderPage(poller);
  if (!page) return renderEmptyState(poller.error ? "Nothing to show." : "Loading…");
  return createElement("div", { class: "stack", "data-key": getCurrentPage() }, page);
}
