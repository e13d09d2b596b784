// Renders timeline entries as sentences.

import { renderId, renderMatchLink, renderQuote } from "./components.js";
import { describeReason, destinationLabels } from "./labels.js";

/** @import { ContentItem } from "./dom.js" */
/** @import { Variant } from "./components.js" */
/** @import { TimelineEntry } from "./responses.js" */

/** @param {TimelineEntry} entry */
function describeTeleportCall({ call, text, place }) {
  const prefix = call && call > 1 ? `Retry: teleport call ${call}` : "Teleport called";
  const destination = destinationLabels.get(text ?? "");
  const purpose = destination ? [`, ${destination}`] : [" by the game's ", renderId(text)];
  return [prefix, ...purpose, " (place ", renderId(place), ")."];
}

/**
 * Returns a renderer for `prefix` followed by the entry's reason. A Roblox result name
 * (capitalized) is also shown verbatim, because operators search for it.
 * @param {string} prefix
 * @returns {(entry: TimelineEntry) => ContentItem[]}
 */
const makeReasonRenderer = (prefix) => (entry) => {
  const name = /^[A-Z]/.test(entry.reason ?? "") ? ` (${entry.reason})` : "";
  const cause = entry.reason ? `: ${describeReason(entry.reason)}${name}` : "";
  return [`${prefix}${cause}. `, renderQuote(entry.text)];
};

/** @type {Record<string, [Variant, (entry: TimelineEntry) => ContentItem[]] | undefined>} */
const stepFormats = {
  joined: ["muted", ({ server }) => ["Joined the server ", renderId(server), "."]],
  left: ["muted", ({ server }) => ["Left the server ", renderId(server), "."]],
  searched: [
    "accent",
    ({ text }) => (text ? ["Searched in ", renderId(text), "."] : ["Asked to join."]),
  ],
  matched: [
    "accent",
    ({ match }) => ["Got a seat in the match", match && " ", renderMatchLink(match), "."],
  ],
  search_ended: ["warning", makeReasonRenderer("The search ended with no match")],
  called: ["accent", describeTeleportCall],
  call_failed: ["warning", makeReasonRenderer("The call failed")],
  departed: ["success", () => ["Left the server by teleport."]],
  gave_up: ["error", makeReasonRenderer("Muster gave up on the teleport")],
  stuck: ["error", makeReasonRenderer("Stuck, with no answer from Roblox")],
  requeued: ["warning", () => ["Lost the seat, and searches again with the same waiting time."]],
  handoff_failed: ["error", makeReasonRenderer("Lost the seat for good")],
  kicked: ["error", makeReasonRenderer("Was kicked")],
  hosted: ["accent", ({ server }) => ["The server ", renderId(server), " took the match on."]],
  arrived: [
    "success",
    ({ match }) => ["Arrived at the match", match && " ", renderMatchLink(match), "."],
  ],
  started: ["success", () => ["Was there when the match started."]],
  absent: ["warning", makeReasonRenderer("Missed the start")],
  match_ended: ["muted", makeReasonRenderer("The match ended")],
};

/** @param {TimelineEntry} entry */
export const getEntryVariant = ({ step }) => stepFormats[step]?.[0] ?? "muted";

/** @param {TimelineEntry} entry */
export const describeEntry = (entry) =>
  (stepFormats[entry.step]?.[1] ?? makeReasonRenderer(entry.step))(entry);
