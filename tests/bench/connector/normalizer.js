// Reduces a connector's result for one step to its meaning, without generated ids, request timing
// and the encoding of default values.

const GENERATED_ID_PATTERN = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const EVENTS_WITH_AGE = ["player_joined", "search_request", "handoff_request", "server_closing"];
const TIME_RESOLUTION_MS = 50; // Ages are rounded down to a millisecond.

// The simulated game fills in these fields itself, so its connector has no code for them.
const GAME_FIELDS = ["facts", "home", "min_team_size"];

// `ask_status` depends only on a timer. The Luau connector reuses tracker ids, so it never needs
// `destroy_tracker`; both connectors report the resulting `cancel_send` events.
const IGNORED_EVENTS = ["ask_status", "destroy_tracker"];

// Adjacent events of these types have no defined order.
const UNORDERED_EVENTS = ["call_refused", "cancel_send"];

export const isGameTracker = (tracker) => !tracker.startsWith("muster.");

const isEmpty = (value) => !value || (typeof value === "object" && Object.keys(value).length === 0);

function mapStrings(value, transform) {
  const replaceString = (_, item) => (typeof item === "string" ? transform(item) : item);
  return JSON.parse(JSON.stringify(value, replaceString));
}

/** Sorts the keys of every object in `value`, and removes empty and ignored fields. */
function normalizeFields(value) {
  if (Array.isArray(value)) return value.map(normalizeFields);
  if (typeof value !== "object") return value;
  const entries = Object.keys(value)
    .sort()
    .map((key) => [key, normalizeFields(value[key])])
    .filter(([key, field]) => !isEmpty(field) && !GAME_FIELDS.includes(key))
    .map(([key, field]) => [key, key === "tracker" && isGameTracker(field) ? "game" : field]);
  return Object.fromEntries(entries);
}

/** Replaces the event's age, which depends on when it was sent, with its time. */
function normalizeEvent({ age_ms = 0, ...event }, clockMs) {
  if (EVENTS_WITH_AGE.includes(event.type)) {
    event.time_ms = Math.round((clockMs - age_ms) / TIME_RESOLUTION_MS) * TIME_RESOLUTION_MS;
  }
  return normalizeFields(event);
}

/** Holds the state of the comparison for one connector and one trace. */
export class Normalizer {
  #aliasesById = new Map();
  #idsByAlias = new Map();
  #searchStates = {};
  #sendAnswers = {};

  /** Returns `step` with the ids that this connector generated in place of their aliases. */
  restoreIds(step) {
    return mapStrings(step, (text) => this.#idsByAlias.get(text) ?? text);
  }

  normalizeResult({ requests, outputs, isClosed, errors = [] }) {
    const bodies = requests.map((body) => JSON.parse(body));
    // A snapshot supersedes all earlier requests.
    const openingIndex = bodies.findLastIndex((body) => body.protocol);
    const { snapshot = {}, clock_ms } = bodies[openingIndex] ?? {};
    const reports = bodies.slice(openingIndex + 1);
    const toSnapshotList = (messages = [], type) =>
      messages.map((message) => normalizeEvent({ type, ...message }, clock_ms));

    const result = {
      outputs: this.#sortMessages(this.#extractStates(outputs).map(normalizeFields)),
      searchStates: this.#searchStates,
      sendAnswers: normalizeFields(this.#sendAnswers),
      hasNewLink: openingIndex >= 0,
      snapshotPlayers: this.#sortMessages(toSnapshotList(snapshot.players, "player_joined")),
      snapshotTeleports: this.#sortMessages(toSnapshotList(snapshot.teleports, "teleport_call")),
      snapshotEvents: this.#orderEvents(toSnapshotList(snapshot.events)),
      events: this.#orderEvents(
        reports.flatMap((body) => body.events.map((event) => normalizeEvent(event, body.clock_ms))),
      ),
      isClosed,
      errors,
    };
    return mapStrings(result, (text) => this.#getAlias(text));
  }

  /** Records the outputs that are compared as states, and returns the others. */
  #extractStates(outputs) {
    const previousStates = this.#searchStates;
    this.#searchStates = {};
    return outputs.filter(({ type, user, state, send, answer }) => {
      if (type === "send_answered") this.#sendAnswers[send] = answer;
      if (type === "search_state") {
        const isWaiting = ["Searching", "ReadyCheck", "Canceling"].includes(state);
        const currentState = state === "Returned" ? previousStates[user] : state;
        this.#searchStates[user] = isWaiting ? "Searching" : currentState;
      }
      return type !== "send_answered" && type !== "search_state";
    });
  }

  /** Numbers generated ids in the order in which they first appear. */
  #getAlias(text) {
    if (!GENERATED_ID_PATTERN.test(text)) return text;
    const alias = this.#aliasesById.getOrInsert(text, `id-${this.#aliasesById.size + 1}`);
    this.#idsByAlias.set(alias, text);
    return alias;
  }

  #sortMessages(messages) {
    const maskNewId = (text) =>
      this.#aliasesById.get(text) ?? text.replace(GENERATED_ID_PATTERN, "");
    const getKey = (message) => JSON.stringify(mapStrings(message, maskNewId));
    const keys = new Map(messages.map((message) => [message, getKey(message)]));
    return messages.toSorted((left, right) => keys.get(left).localeCompare(keys.get(right)));
  }

  #orderEvents(events) {
    const groups = [];
    for (const event of events.filter(({ type }) => !IGNORED_EVENTS.includes(type))) {
      const group = groups.at(-1);
      if (UNORDERED_EVENTS.includes(event.type) && group?.[0].type === event.type) {
        group.push(event);
      } else {
        groups.push([event]);
      }
    }
    return groups.flatMap((group) => this.#sortMessages(group));
  }
}
