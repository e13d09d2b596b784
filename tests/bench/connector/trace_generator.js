// Generates a trace step by step, from a seed and the results of the earlier steps. A step sets the
// backend's availability, raises engine and game events, delivers commands, and then lets time pass.

import { BACKEND_RULES, BackendModel } from "./backend_rules.js";
import { SERVER_RULES, ServerModel, USERS } from "./server_rules.js";

const MAX_STEP_COUNT = 80;
const START_TIME_MS = 2 ** 21 * 1000; // Step times from here are exact as floating-point seconds.

// The connectors batch and back off differently, so a step lasts until both have sent everything.
const CONNECTED_STEP_MS = 12_250;
const RECOVERY_STEP_MS = 40_000;
const FIRST_OUTAGE_STEP_MS = 6_250;
const OUTAGE_STEPS_MS = [2_250, 2_250, 2_250, 12_250];
const RELINK_MS = 3_000;
const FALLBACK_CALL_TIMEOUT_MS = 30_000;
const ADMISSION_TIMEOUT_MS = 15 * 60_000;
const MAX_PREPARATION_MS = 20_000;
const MAX_CLOSING_MS = 28_000; // The simulated platform, not its connector, ends the grace period.

const SERVER_DESCRIPTIONS = [
  { place: "100" },
  { place: "100" },
  { place: "100", private_server: "transit" },
  { place: "200", private_server: "arena", hosts_matches: true },
  { place: "200", private_server: "arena", hosts_matches: true },
  { place: "200", private_server: "arena", hosts_matches: true },
];

class Random {
  #state;

  constructor(seed) {
    this.#state = BigInt(seed);
  }

  /** Returns a number in [0, 1), from a 64-bit linear congruential generator. */
  nextNumber() {
    this.#state = BigInt.asUintN(64, this.#state * 6364136223846793005n + 1442695040888963407n);
    return Number(this.#state >> 32n) / 2 ** 32;
  }

  nextBoolean(probability) {
    return this.nextNumber() < probability;
  }

  /** Returns undefined if `items` is empty. */
  pickItem(items) {
    return items[Math.floor(this.nextNumber() * items.length)];
  }

  /** Keeps the order of `items`, and returns at least one if there is any. */
  pickSubset(items) {
    const requiredItem = this.pickItem(items);
    return items.filter((item) => item === requiredItem || this.nextBoolean(0.4));
  }
}

// A rule is [weight, function]. The function returns part of a step, or a falsy value if the rule
// does not apply in the current state.
const LINK_RULES = {
  wait: [2, () => ({})],
  loseLink: [
    6,
    (trace) => trace.isAvailable && !trace.hasDeadlineWithin(RELINK_MS) && { is_link_lost: true },
  ],
  startOutage: [
    5,
    (trace) => trace.isAvailable && { is_available: false, duration_ms: FIRST_OUTAGE_STEP_MS },
  ],
  exceedAdmissionTimeout: [
    0.5,
    (trace) => !trace.isAvailable && trace.isHost && { duration_ms: ADMISSION_TIMEOUT_MS },
  ],
  endOutage: [5, (trace) => !trace.isAvailable && trace.createRecoveryStep()],
};

const RULES = { ...LINK_RULES, ...SERVER_RULES, ...BACKEND_RULES };
export const RULE_NAMES = Object.keys(RULES);

export class TraceGenerator {
  timeMs = START_TIME_MS;
  isAvailable = true;
  server = new ServerModel();
  backend = new BackendModel();
  #seed;
  #description;
  #weightedRuleNames;
  #stepCount = 0;
  #nameCount = 0;
  #stepStartMs = START_TIME_MS;
  #deadlines = []; // Intervals in which a connector's timer may fire, as [start, end].
  #preparationEndMs = 0;
  #isRecovering = false;
  #isClosed = false;

  constructor(seed) {
    this.#seed = seed;
    this.random = new Random(seed * 0x9e3779b1);
    this.#description = this.random.pickItem(SERVER_DESCRIPTIONS);
    this.isHost = this.#description.hosts_matches === true;
    // Each trace emphasizes other rules, so that long chains of one kind occur.
    this.#weightedRuleNames = RULE_NAMES.flatMap((name) =>
      Array(Math.ceil(RULES[name][0] * this.random.pickItem([1, 2, 2, 6]))).fill(name),
    );
  }

  /** Returns the next step, or undefined at the end of the trace. */
  createStep() {
    if (this.#isClosed || this.#stepCount === MAX_STEP_COUNT) return undefined;
    const [rule, fields] = this.#stepCount++ === 0 ? this.#createOpening() : this.#applyRule();
    const step = {
      rule,
      seed: this.#seed,
      is_available: this.isAvailable,
      is_link_lost: false,
      events: [],
      commands: [],
      join_data: "{}",
      preparations: Object.fromEntries(USERS.map((user) => [user, this.#createPreparation()])),
      duration_ms: this.isAvailable ? CONNECTED_STEP_MS : this.random.pickItem(OUTAGE_STEPS_MS),
      ...fields,
    };
    this.#recordDeadlines(step);
    this.isAvailable = step.is_available;
    this.#stepStartMs = this.timeMs;
    this.timeMs += step.duration_ms;
    return this.timeMs > this.server.closingTimeMs + MAX_CLOSING_MS ? undefined : step;
  }

  /** Takes the normalized result of the last step. */
  recordResult(result) {
    this.#isClosed = result.isClosed;
    this.server.recordResult(result);
    this.backend.recordResult(result);
    if (!result.outputs.some((output) => output.type === "prepare")) return;
    this.#preparationEndMs = this.timeMs + MAX_PREPARATION_MS;
    if (!this.isAvailable) {
      this.#deadlines.push([this.#stepStartMs, this.timeMs + FALLBACK_CALL_TIMEOUT_MS]);
    }
  }

  mayHaveRunningCall() {
    return this.timeMs <= this.#preparationEndMs || this.server.hasRunningCall();
  }

  /** A timer that fires while the link reopens would race with the connector's random backoff. */
  hasDeadlineWithin(durationMs) {
    const marginMs = 1_000; // An outage is handled at intervals of 0.5 s.
    return this.#deadlines.some(
      ([startMs, endMs]) => startMs <= this.timeMs + durationMs && endMs + marginMs >= this.timeMs,
    );
  }

  /** Ends the outage, or first waits if a deadline is near. */
  createRecoveryStep() {
    this.#isRecovering = this.hasDeadlineWithin(RECOVERY_STEP_MS);
    if (this.#isRecovering) return { duration_ms: RECOVERY_STEP_MS };
    const is_link_lost = this.random.nextBoolean(0.5);
    return { is_available: true, is_link_lost, duration_ms: RECOVERY_STEP_MS };
  }

  createName(prefix) {
    return `${prefix}-${++this.#nameCount}`;
  }

  #createOpening() {
    const server = { id: "job", lobby_place: "100", ...this.#description };
    const opening = { protocol: 1, link: "link", clock_ms: this.timeMs, server };
    const signal_behavior = this.random.pickItem(["immediate", "deferred"]);
    return ["start", { opening, signal_behavior }];
  }

  #applyRule() {
    if (this.#isRecovering) return ["endOutage", this.createRecoveryStep()];
    for (;;) {
      const name = this.random.pickItem(this.#weightedRuleNames);
      const fields = (this.isAvailable || !(name in BACKEND_RULES)) && RULES[name][1](this);
      if (fields) return [name, fields];
    }
  }

  #createPreparation() {
    return {
      elapsed_ms: this.random.pickItem([0, 0, 0, 4_100, 4_100, 60_000]),
      is_vetoed: this.random.nextBoolean(0.12),
    };
  }

  #recordDeadlines({ events, commands }) {
    for (const { type, expires_ms, prepare_ms } of [...events, ...commands]) {
      const isAwaitingAdmission = type === "player_joined" && this.isHost;
      const deadlinesMs = [
        expires_ms,
        prepare_ms && this.timeMs + prepare_ms,
        isAwaitingAdmission && this.timeMs + ADMISSION_TIMEOUT_MS,
      ];
      for (const deadlineMs of deadlinesMs.filter(Boolean)) {
        this.#deadlines.push([deadlineMs, deadlineMs]);
      }
    }
  }
}
