// The timeline page of one player or one match.

import {
  renderCard,
  renderHeading,
  renderHint,
  renderId,
  renderLink,
  renderMatchLink,
  renderPlayerLink,
  renderTable,
} from "./components.js";
import { createElement } from "./dom.js";
import { formatAge, formatDuration, formatTimeOfDay } from "./format.js";
import { adviceByReason, capitalize, describeWaitReason } from "./labels.js";
import { getMainWaitReason } from "./statistics.js";
import { describeEntry, getEntryVariant } from "./timeline_text.js";

/** @import { TimelineEntry, Queue, Timeline } from "./responses.js" */

/** @param {TimelineEntry} entry */
const getAdvice = ({ step, reason }) =>
  adviceByReason.get(step) ?? adviceByReason.get(reason ?? "");

/**
 * Returns the latest failure that is not followed by a match start, if any.
 * @param {TimelineEntry[]} entries
 */
function findUnresolvedFailure(entries) {
  for (const entry of entries.toReversed()) {
    if (entry.step === "started") return undefined;
    if (getEntryVariant(entry) === "error" || ["search_ended", "absent"].includes(entry.step))
      return entry;
  }
  return undefined;
}

/** @param {Queue} queue */
function renderWaitReason(queue) {
  const waitReason = getMainWaitReason(queue);
  const sentence = `What holds that queue back: ${describeWaitReason(waitReason)}.`;
  return waitReason && renderHint(renderLink({ page: "queues" }, sentence));
}

/** @param {TimelineEntry[]} entries @param {Queue[]} queues */
function renderSummary(entries, queues) {
  const last = entries[entries.length - 1];
  const failure = findUnresolvedFailure(entries);
  const queue = last.step === "searched" && queues.find(({ name }) => name === last.text);
  /** @param {string} label @param {TimelineEntry} entry */
  const renderLine = (label, entry) =>
    createElement(
      "p",
      {},
      createElement("b", {}, `${label}, ${formatAge(entry.age)}: `),
      describeEntry(entry),
    );
  return createElement(
    "section",
    { class: `card summary ${getEntryVariant(failure ?? last)}`, "aria-label": "Summary" },
    failure && renderLine("What went wrong", failure),
    failure && renderHint(getAdvice(failure)),
    failure !== last && renderLine("Latest", last),
    queue && renderWaitReason(queue),
  );
}

/** @param {TimelineEntry[]} entries The timeline of a match. */
function renderRoster(entries) {
  const latestByUser = new Map(entries.map((entry) => [entry.user, entry]));
  latestByUser.delete(null);
  const playerTable = renderTable([...latestByUser.values()], {
    key: ({ user }) => user ?? "",
    emptyText: "None is remembered.",
    columns: [
      ["Player", ({ user }) => renderPlayerLink(user)],
      ["Latest in this match", describeEntry, "wide"],
    ],
  });
  return renderCard("Players", playerTable);
}

/**
 * Groups consecutive entries that describe the same event for different players within 1 s.
 * @param {TimelineEntry[]} entries
 */
function groupSimultaneousEntries(entries) {
  /** @param {TimelineEntry} entry */
  const getGroupKey = ({ step, call, reason, text }) => JSON.stringify([step, call, reason, text]);
  /** @type {TimelineEntry[][]} */
  const groups = [];
  for (const entry of entries) {
    const group = groups.at(-1);
    const belongsToGroup =
      group && getGroupKey(group[0]) === getGroupKey(entry) && group[0].age - entry.age < 1;
    if (belongsToGroup && entry.user) group.push(entry);
    else groups.push([entry]);
  }
  return groups;
}

/** @param {TimelineEntry[][]} groups @param {number} time @param {boolean} showPlayers */
function renderTimeline(groups, time, showPlayers) {
  const items = groups.map((group, index) => {
    const [entry] = group;
    const gapSeconds = index > 0 ? groups[index - 1][0].age - entry.age : 0;
    const playerLinks = showPlayers && group.flatMap(({ user }) => [" ", renderPlayerLink(user)]);
    // Link the match explicitly, because the player may already have a seat in another one.
    const matchLink =
      ["absent", "match_ended"].includes(entry.step) && renderMatchLink(entry.match);
    return createElement(
      "li",
      { class: getEntryVariant(entry) },
      createElement("time", {}, formatTimeOfDay(time - entry.age * 1000)),
      createElement("p", {}, describeEntry(entry), playerLinks, matchLink),
      renderHint(gapSeconds >= 0.05 && `+${formatDuration(gapSeconds)}`),
    );
  });
  return createElement("ol", { class: "timeline" }, items);
}

/** @param {"player" | "match"} kind @param {string} subjectId @param {number} retentionSeconds */
function renderNotFound(kind, subjectId, retentionSeconds) {
  const retention = formatDuration(retentionSeconds);
  const text = `Nothing is known of this ${kind} in this universe, in the last ${retention}.`;
  return renderCard(
    "Nothing found",
    createElement("p", {}, text),
    kind === "player"
      ? renderHint(renderLink({ match: subjectId }, "Look for a match with this id"))
      : renderHint("To find a player, give their UserId, which is a number, and not their name."),
  );
}

/**
 * @param {["player" | "match", string]} subject
 * @param {{timeline: Timeline, time: number}} timelineResult
 * @param {Queue[]} queues
 */
export function renderTimelinePage(
  [kind, subjectId],
  { timeline: { entries, remembers }, time },
  queues,
) {
  const title = renderHeading([`${capitalize(kind)} `, renderId(subjectId)]);
  if (entries.length === 0) return [title, renderNotFound(kind, subjectId, remembers)];
  const retentionHint = renderHint(
    `In your time zone. Muster remembers at least ${formatDuration(remembers)}.`,
  );
  if (kind === "player") {
    const groups = entries.map((entry) => [entry]);
    return [
      title,
      renderSummary(entries, queues),
      renderCard("Timeline", retentionHint, renderTimeline(groups, time, false)),
    ];
  }
  // Omit the match id from the entries, because the page title shows it.
  const matchEntries = entries.map((entry) => ({ ...entry, match: null }));
  return [
    title,
    renderRoster(matchEntries),
    renderCard(
      "Timeline",
      retentionHint,
      renderTimeline(groupSimultaneousEntries(matchEntries), time, true),
    ),
  ];
}
