// Replays link traffic that record.js recorded between the previous release's connector and
// backend. The current backend must accept every request, and send every recorded command.

import assert from "node:assert/strict";
import { it } from "node:test";

import { Backend } from "../roblox/harness/backend.js";
import { read } from "../roblox/harness/files.js";

/** The fields whose values the backend generates. */
const GENERATED_ID_FIELDS = new Set([
  "__ChloeKernelTeleportAttempt",
  "match",
  "party",
  "reserved_server_id",
  "send",
  "session",
]);

/** The command types that the previous release's connector knows. */
const BASE_COMMAND_TYPES = new Set(
  `teleport_call reserve_call kick_player search_ended search_status ready_check ready_check_off
  running_match search_again handoff_failed send_answered teleport_failed teleport_stuck
  match_hosted player_admitted match_started match_ended`.split(/\s+/),
);

const [{ config }, ...exchanges] = read("tests/app/compatibility/previous_release.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/**
 * Returns whether `actual` has every field of `recorded`, apart from times. Adds each generated id
 * that is new to `ids`, which maps recorded ids to actual ones.
 */
function matchesRecording(recorded, actual, ids, field = "") {
  if (field.endsWith("_ms")) return true;
  if (typeof recorded === "object") {
    if (typeof actual !== "object" || recorded.length !== actual.length) return false;
    return Object.keys(recorded).every((key) =>
      matchesRecording(recorded[key], actual[key], ids, key),
    );
  }
  if (GENERATED_ID_FIELDS.has(field) && !ids.has(recorded) && actual) ids.set(recorded, actual);
  return (ids.get(recorded) ?? recorded) === actual;
}

class Replay {
  #backend;
  #ids = new Map();
  /** By link id: the actual commands received, those not yet matched, and the recorded count. */
  #links = new Map();

  constructor(backend) {
    this.#backend = backend;
  }

  async #post(path, request) {
    const body = JSON.stringify(request, (_, value) => this.#ids.get(value) ?? value);
    const key = `Bearer ${this.#backend.key("default")}`;
    const [status, responseBody] = await this.#backend.post(path, key, body);
    assert.equal(status, 200, `${path} ${body} returned ${responseBody}`);
    return JSON.parse(responseBody);
  }

  #tryMatch(recorded, actual) {
    const ids = new Map(this.#ids);
    if (!matchesRecording(recorded, actual, ids)) return false;
    this.#ids = ids;
    return true;
  }

  /** Polls with `request` until the link has received a command that matches `recorded`. */
  async #takeCommand(link, request, recorded) {
    for (;;) {
      const index = link.unmatched.findIndex((actual) => this.#tryMatch(recorded, actual));
      if (index >= 0) return link.unmatched.splice(index, 1)[0];
      const { commands } = await this.#post("/v1/poll", { ...request, ack: link.receivedCount });
      assert.ok(commands.length > 0, JSON.stringify({ recorded, unmatched: link.unmatched }));
      for (const { type } of commands) assert.ok(BASE_COMMAND_TYPES.has(type), type);
      link.receivedCount += commands.length;
      link.unmatched.push(...commands);
    }
  }

  async #replayPoll(request, response) {
    const link = this.#links.get(response.link);
    for (const recorded of response.commands.slice(link.recordedCount + 1 - response.first)) {
      link.recordedCount++;
      if (recorded.type === "search_status") continue; // Depends on timing.
      const actual = await this.#takeCommand(link, request, recorded);
      if (recorded.type !== "teleport_call") continue;
      // That connector repeats the whole command in a snapshot, possibly to a node of its release.
      assert.deepEqual(Object.keys(actual), Object.keys(recorded));
      assert.deepEqual(Object.keys(actual.options), Object.keys(recorded.options));
    }
  }

  async replayExchange({ path, request, response }) {
    if (path === "/v1/poll") return this.#replayPoll(request, response);
    if (path === "/v1/link") {
      this.#links.set(request.link, { receivedCount: 0, unmatched: [], recordedCount: 0 });
    }
    const actual = await this.#post(path, request);
    assert.ok(this.#tryMatch(response, actual), JSON.stringify({ response, actual }));
  }
}

it("the backend handles the previous release's recorded traffic as that release did", async (test) => {
  const backend = await new Backend(config).start();
  test.after(() => backend.stop());
  const replay = new Replay(backend);
  assert.ok(exchanges.some(({ request }) => request.snapshot?.teleports.length > 0));
  for (const exchange of exchanges) await replay.replayExchange(exchange);
});
