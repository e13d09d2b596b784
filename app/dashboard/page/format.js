// Formatting of numbers, durations and times for display.

const integerFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const oneDecimalFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const timeOfDayFormat = new Intl.DateTimeFormat(undefined, {
  timeStyle: "medium",
  hourCycle: "h23",
});

/** @param {number} value */
export const formatNumber = (value) =>
  (value < 10 ? oneDecimalFormat : integerFormat).format(value);

/** @param {number} count @param {string} singular */
export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${formatNumber(count)} ${count === 1 ? singular : plural}`;

/**
 * Formats `part / total`. Rounding never yields 0% if `part > 0`, or 100% if `part < total`.
 * @param {number} part
 * @param {number} total
 */
export function formatPercent(part, total) {
  if (total === 0) return "–";
  if (part >= total) return "100%";
  if (part > 0 && part < total / 1000) return "<0.1%";
  return `${oneDecimalFormat.format(Math.min((100 * part) / total, 99.9))}%`;
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds > 0 && seconds < 1) return `${Math.ceil(seconds * 1000)} ms`;
  if (seconds < 100) return `${formatNumber(seconds)} s`;
  if (seconds < 6000) return `${formatNumber(seconds / 60)} min`;
  if (seconds < 172800) return `${formatNumber(seconds / 3600)} h`;
  return `${formatNumber(seconds / 86400)} days`;
}

/** @param {number} seconds */
export const formatAge = (seconds) =>
  seconds < 1 ? "just now" : `${formatDuration(Math.round(seconds))} ago`;

/**
 * Formats `time` in the browser's time zone.
 * @param {number} time Milliseconds since the Unix epoch.
 */
export const formatTimeOfDay = (time) => timeOfDayFormat.format(time);
