// UI components shared by the pages.

import { createElement } from "./dom.js";
import { formatDuration, formatNumber, formatPercent } from "./format.js";
import { capitalize, describeReason } from "./labels.js";
import { getCurrentRoute, makeHref } from "./route.js";
import { computeQuantile, extractCounts, sortByCount, sumCounts } from "./statistics.js";

/** @import { Content } from "./dom.js" */
/** @import { Histogram, CounterMap } from "./responses.js" */
/** @import { Route } from "./route.js" */
/** @import { PollData } from "./poller.js" */

/** The name of a color variable in layout.css. */
/** @typedef {"success" | "warning" | "error" | "muted" | "accent"} Variant */

/** @param {Content[]} content */
export const renderHint = (...content) => createElement("p", { class: "hint" }, ...content);

/** @param {Content[]} content */
export const renderColumns = (...content) => createElement("div", { class: "columns" }, ...content);

/** @param {Content[]} content */
export const renderStack = (...content) => createElement("div", { class: "stack" }, ...content);

/** @param {string} text Shown instead of an empty list. */
export const renderEmptyState = (text) => createElement("p", { class: "empty" }, text);

/** @param {string} title @param {Content[]} content */
export const renderCard = (title, ...content) =>
  createElement(
    "section",
    { class: "card", "aria-label": title },
    createElement("h2", {}, title),
    ...content,
  );

/** @param {Content} title @param {Content} [controls] */
export const renderHeading = (title, controls) =>
  createElement("div", { class: "heading" }, createElement("h1", {}, title), controls);

/** @param {Variant} variant @param {string} text */
export const renderBadge = (variant, text) =>
  createElement("span", { class: `badge ${variant}` }, text);

/**
 * Renders game-supplied text. `<bdi>` keeps its bidirectional control characters from affecting the
 * surrounding text.
 * @param {string | null} text
 */
export const renderQuote = (text) => text && createElement("bdi", { class: "quoted" }, text);

/** @param {string | null} text */
export const renderId = (text) => createElement("bdi", { class: "id" }, text);

/** @param {Route} route @param {Content} content */
export const renderLink = (route, content, isCurrent = false) =>
  createElement("a", { href: makeHref(route), "aria-current": isCurrent && "true" }, content);

/** @param {string | null} user */
export const renderPlayerLink = (user) => user && renderLink({ player: user }, renderId(user));

/** @param {string | null} match */
export const renderMatchLink = (match) => match && renderLink({ match }, renderId(match));

/**
 * Renders a bar that is hidden from screen readers, because the value is also shown as text.
 * @param {Variant} variant
 * @param {number} value
 * @param {number} max
 */
export const renderBar = (variant, value, max) =>
  createElement("progress", { class: variant, value, max: max || 1, "aria-hidden": "true" });

/** @param {[label: string, value: string, hint: string, variant?: Variant | false][]} rows */
export function renderTiles(rows) {
  const tiles = rows.map(([label, value, hint, variant]) =>
    createElement(
      "div",
      { class: "card", role: "group", "aria-label": label },
      renderHint(label),
      createElement("b", { class: variant }, value),
      renderHint(hint),
    ),
  );
  return createElement("div", { class: "tiles" }, tiles);
}

/**
 * Renders a table whose first column holds the row headers.
 * @template Row
 * @param {Row[]} rows
 * @param {object} layout
 * @param {(row: Row) => string | number} layout.key
 * @param {[title: string, renderCell: (row: Row) => Content, className?: "numeric" | "wide"][]}
 *   layout.columns
 * @param {string} layout.emptyText Shown instead of the table if `rows` is empty.
 * @param {number} [layout.total] The row count before the backend truncated the list.
 */
export function renderTable(rows, { key, columns, emptyText, total = 0 }) {
  if (rows.length === 0) return renderEmptyState(emptyText);
  const headerCells = columns.map(([title, , className]) =>
    createElement(title ? "th" : "td", { class: className }, title),
  );
  const body = rows.map((row) => {
    const cells = columns.map(([title, renderCell, className], index) =>
      index === 0
        ? createElement("th", { scope: "row", "data-title": title }, renderCell(row))
        : createElement("td", { class: className, "data-title": title }, renderCell(row)),
    );
    return createElement("tr", { "data-key": key(row) }, cells);
  });
  return createElement(
    "table",
    {},
    total > rows.length &&
      createElement("caption", {}, `The first ${rows.length} of ${formatNumber(total)}`),
    createElement("thead", {}, createElement("tr", {}, headerCells)),
    createElement("tbody", {}, body),
  );
}

/**
 * Renders each counter with its percentage of the total.
 * @param {CounterMap} counters
 * @param {string} emptyText
 * @param {string} [successName] The counter that represents success.
 */
export function renderBreakdown(counters, emptyText, successName) {
  const total = sumCounts(counters);
  if (total === 0) return renderEmptyState(emptyText);
  const rows = sortByCount(counters).map(([name, count]) =>
    createElement(
      "li",
      { "data-key": name },
      createElement(
        "span",
        {},
        capitalize(describeReason(name)),
        " ",
        createElement("code", {}, name),
      ),
      createElement("b", {}, formatNumber(count)),
      renderHint(formatPercent(count, total)),
      renderBar(name === successName ? "success" : "warning", count, total),
    ),
  );
  return createElement("ul", { class: "bar-list" }, rows);
}

/**
 * Formats the quantile `fraction` of `histogram` as the upper bound of its bucket.
 * @param {Histogram} histogram
 * @param {number} fraction
 */
export function formatQuantile(histogram, fraction) {
  const bound = computeQuantile(histogram, fraction);
  if (bound === undefined) return "–";
  return bound === Infinity
    ? `over ${formatDuration(Math.max(...histogram.bounds))}`
    : formatDuration(bound);
}

/**
 * Returns the counts for the period selected in the URL, and the control that selects the period.
 * @param {PollData} pollData
 */
export function getSelectedPeriod({ overview, counterHistory }) {
  const route = getCurrentRoute();
  const isRecent = route.period === "recent";
  const periodSelector = createElement(
    "nav",
    { class: "period-selector", "aria-label": "Period" },
    renderLink(
      { ...route, period: undefined },
      `Since the start, ${formatDuration(overview.uptime)}`,
      !isRecent,
    ),
    renderLink(
      { ...route, period: "recent" },
      `Last ${formatDuration(counterHistory.recent.seconds)}`,
      isRecent,
    ),
  );
  return { counts: isRecent ? counterHistory.recent : extractCounts(overview), periodSelector };
}
