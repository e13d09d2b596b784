// Together, these scenarios cover every operation, event and command. No step waits for a timer.

import assert from "node:assert/strict";

import { Link, makeLinkRequest, waitUntil } from "./client.js";

export const config = `
lobby_place_id = 1
link.lease = "10m"
teleports.deadline = "10m"
handoff = { arrival_deadline = "1h", reserve_timeout = "10m", reserve_waits = ["0s"] }
limits.lag = "1h"

[queues]
solo = { place_id = 2, teams = 1, team_size = 1, overdue_after = "1h" }
pair = { place_id = 2, teams = 2, team_size = 1 }

[queues.duel]
place_id = 2
teams = 2
team_size = 1
ready_check = "5m"
overdue_after = "1h"
attributes.maps = "common"
roles = { tank = 1 }

[universes.access-codes]
handoff.access_codes = true
limits.servers = 1
queues.solo = { place_id = 2, teams = 1, team_size = 1 }
`;

const TOKEN_KEY = "__ChloeKernelTeleportAttempt";
const UNIVERSE_PATH = "/admin/universes/default";

const makePlayer = (user) => ({ user: String(user), visit: 1 });
const makeJoinEvent = (user) => ({ type: "player_joined", ...makePlayer(user) });
const getTokenField = (call) => ({ token: call.options.data[TOKEN_KEY] });
const openLobbyLink = (gameClient, id, ...users) =>
  Link.open(gameClient, { id, place: "1", version: "41" }, { players: users.map(makePlayer) });
const makeSearchEvent = (ticket, queue, user) => ({
  type: "search_request",
  ticket,
  queue,
  players: [makePlayer(user)],
});
const makeDuelSearchEvent = (ticket, user) => ({
  ...makeSearchEvent(ticket, "duel", user),
  players: [{ ...makePlayer(user), skill: 1.5, roles: ["tank"], avoid: [9], data: { level: 3 } }],
  attributes: { maps: ["dune", 2], ranked: true },
});

async function answerReadyCheck(lobby, ticket, user, accept) {
  const { check } = await lobby.waitForCommand("ready_check", { ticket });
  await lobby.report({ type: "ready_answer", ticket, check, ...makePlayer(user), accept });
}

async function formDuel(gameClient) {
  const lobby = await openLobbyLink(gameClient, "duel-lobby", 1, 2);
  await lobby.report(makeDuelSearchEvent("a", 1));
  await lobby.waitForCommand("search_status", {}, { type: "ask_status", ticket: "a" });
  await lobby.report(makeDuelSearchEvent("b", 2));
  await lobby.waitForCommand("ready_check", { ticket: "a" });
  await answerReadyCheck(lobby, "b", 2, false);
  await lobby.waitForCommand("ready_check_off");
  await lobby.waitForCommand("search_ended", { ticket: "b" });

  await lobby.report(makeDuelSearchEvent("c", 2));
  await answerReadyCheck(lobby, "a", 1, true);
  await answerReadyCheck(lobby, "c", 2, true);
  const call = await lobby.waitForCommand("teleport_call", { send: "a" });
  await lobby.report(
    { type: "call_returned", ...getTokenField(call) },
    { type: "player_left", ...makePlayer(1) },
  );
  return call.options.reserved_server_id;
}

/**
 * Waits until every list that `selectLists` returns from the overview is nonempty, so that the
 * schema of each list's items is validated.
 */
function waitForOverviewRows(operatorClient, selectLists) {
  return waitUntil(
    async () =>
      selectLists(await operatorClient("GET", `${UNIVERSE_PATH}/overview`)).every(
        (rows) => rows.length > 0,
      ),
    selectLists,
  );
}

function waitForTimelineStep(operatorClient, subject, step) {
  return waitUntil(
    async () =>
      (await operatorClient("GET", `${UNIVERSE_PATH}/${subject}`)).entries.some(
        (entry) => entry.step === step,
      ),
    step,
  );
}

export const scenarios = {
  async "a match, from the search to its end"({ gameClient, operatorClient }) {
    const server = { id: "arena", place: 2, hosts_matches: true, lobby_place: 1, version: "41" };
    const matchServer = await Link.open(gameClient, {
      ...server,
      private_server: await formDuel(gameClient),
    });
    const { match } = await matchServer.waitForCommand("match_hosted");
    await matchServer.report(makeJoinEvent(1), makeJoinEvent(3));
    await matchServer.waitForCommand("player_admitted");
    await matchServer.report({
      type: "call_threw",
      ...getTokenField(await matchServer.waitForCommand("teleport_call")),
    });
    await matchServer.waitForCommand("kick_player");

    await matchServer.report({ type: "start_match" }, { type: "ask_match", ...makePlayer(1) });
    await matchServer.waitForCommand("match_started");
    await matchServer.waitForCommand("running_match");
    await waitForOverviewRows(operatorClient, (overview) => [
      overview.matches.rows,
      overview.servers.rows,
      overview.servers.groups,
    ]);
    await matchServer.report(
      { type: "set_seating", open: false },
      { type: "release_seat", user: "2" },
      { type: "end_match", send_home: false },
    );
    await matchServer.waitForCommand("match_ended");
    await waitForTimelineStep(operatorClient, `matches/${match}`, "match_ended");
    await waitForTimelineStep(operatorClient, "players/1", "match_ended");
  },

  async "a match that is interrupted, on links with protocol features"({ gameClient }) {
    const features = ["presence", "ping", "seat_revocation", "returns", "from_a_later_release"];
    const lobbyInfo = { id: "returning-lobby", place: 1, version: "features" };
    const lobby = await Link.open(
      gameClient,
      lobbyInfo,
      { players: [71, 72].map(makePlayer) },
      features,
    );
    await lobby.report(makeSearchEvent("a", "pair", 71), makeSearchEvent("b", "pair", 72));
    const { options } = await lobby.waitForCommand("teleport_call", { send: "a" });
    await lobby.report({ type: "player_left", ...makePlayer(71) });

    const hostInfo = {
      id: "interrupted",
      place: 2,
      hosts_matches: true,
      private_server: options.reserved_server_id,
    };
    const matchServer = await Link.open(gameClient, hostInfo, {}, features);
    await matchServer.report(
      { ...makeJoinEvent(71), loading: true },
      { type: "player_loaded", ...makePlayer(71) },
      { type: "start_match" },
    );
    await matchServer.waitForCommand("match_started");
    await lobby.report({ type: "ask_match", ...makePlayer(72) });
    await matchServer.waitForCommand("ping");
    await matchServer.report({ type: "server_closing", moderation: true });

    await lobby.waitForCommand("seat_revoked", { ticket: "b" });
    await lobby.report({ ...makeJoinEvent(71), visit: 2 });
    await lobby.waitForCommand("player_returned", { reason: "interrupted" });
    await lobby.waitForCommand("resume_search", { queue: "pair" });
  },

  async "handoffs that fail"({ gameClient, operatorClient }) {
    const lobby = await openLobbyLink(gameClient, "failing-lobby", 11, 12);
    await lobby.report(makeSearchEvent("a", "solo", 11));
    const { options, place } = await lobby.waitForCommand("teleport_call");
    await lobby.report({ type: "call_returned", ...getTokenField({ options }) });
    const failure = { result: "Unauthorized", message: "no", place, options };
    await lobby.report({ type: "teleport_init_failed", ...makePlayer(11), ...failure });
    await lobby.waitForCommand("search_again");

    const players = [makePlayer(12)];
    const match = {
      match: "own/1",
      place: 2,
      teams: [[12], [13]],
      facts: [{ user: 13, skill: 2 }],
    };
    await lobby.report({ type: "handoff_request", ticket: "b", ...match, players });
    const call = await lobby.waitForCommand("teleport_call", { send: "b" });
    await lobby.report({
      type: "call_refused",
      ...getTokenField(call),
      players,
      reason: "held_back",
    });
    await lobby.waitForCommand("handoff_failed");
    await waitForTimelineStep(operatorClient, "players/11", "requeued");
  },

  async "game-initiated teleports"({ gameClient, operatorClient }) {
    const send = { tracker: "portal", send: "late", place: "3", players: [makePlayer(21)] };
    const overdue = { ...send, expires_ms: -60_000 };
    const lobby = await Link.open(
      gameClient,
      { id: "portal-lobby", place: "1" },
      {
        players: [{ ...makeJoinEvent(21), age_ms: 120_000 }, makeJoinEvent(22)],
        teleports: [{ ...overdue, number: 1, options: { data: { [TOKEN_KEY]: "t" } } }],
        events: [
          { type: "send_request", ...overdue, sent: send.players },
          { type: "call_returned", token: "t" },
        ],
      },
    );
    await lobby.waitForCommand("teleport_stuck");

    const players = [makePlayer(21), makePlayer(22)];
    await lobby.report({ type: "send_request", ...send, send: "new", players, policy: "once" });
    await lobby.waitForCommand("send_answered", { answer: "SentSome" });
    const call = await lobby.waitForCommand("teleport_call");
    await lobby.report({ type: "call_threw", ...getTokenField(call), message: "no" });
    await lobby.waitForCommand("teleport_failed");
    await waitForOverviewRows(operatorClient, (overview) => [overview.stuck, overview.failures]);
    await lobby.report(
      { type: "cancel_send", tracker: "portal", ...makePlayer(21) },
      { type: "destroy_tracker", tracker: "portal" },
      { type: "restart_scheduled" },
      { type: "server_closing", age_ms: 5 },
    );
  },

  async "access codes, in a universe limited to one server"({ backend }) {
    const gameClient = backend.makeClient("access-codes");
    const lobby = await openLobbyLink(gameClient, "lobby", 1);
    await lobby.report(makeSearchEvent("a", "solo", 1));
    const { match, number } = await lobby.waitForCommand("reserve_call");
    await lobby.report({ type: "reserve_failed", match, number, message: "no" });
    await lobby.waitForCommand("reserve_call");
    await lobby.report({ type: "server_reserved", match, reserved_id: "r", access_code: "c" });
    await lobby.waitForCommand("teleport_call");
    await gameClient("POST", "/v1/link", makeLinkRequest({ id: "second", place: 1 }), 503);
  },

  async "operator overrides"({ gameClient, operatorClient }) {
    const lobby = await openLobbyLink(gameClient, "old-lobby", 31);
    await operatorClient("POST", `${UNIVERSE_PATH}/pause`, { queue: "pair" });
    await lobby.report(makeSearchEvent("a", "pair", 31));
    await lobby.waitForCommand(
      "search_status",
      { held_by: "paused" },
      { type: "ask_status", ticket: "a" },
    );
    for (const drain of [{ server: "old-lobby" }, { version: "40", place: 1, server: null }]) {
      await operatorClient("POST", `${UNIVERSE_PATH}/drain`, drain);
      await waitForOverviewRows(operatorClient, (overview) => [
        overview.drains,
        overview.queues.flatMap((queue) => queue.held_by),
      ]);
      await operatorClient("POST", `${UNIVERSE_PATH}/undrain`, drain);
    }
    await operatorClient("POST", `${UNIVERSE_PATH}/resume`, { queue: "pair" });
    await lobby.report({ type: "cancel_search", ticket: "a" });
    await lobby.waitForCommand("search_ended", { outcome: "canceled" });
  },

  async "node endpoints and config reload"({ backend, operatorClient }) {
    const adminPaths = ["/admin/cluster", "/admin/config", "/admin/universes"];
    for (const path of ["/healthz", "/metrics", ...adminPaths]) {
      await operatorClient("GET", path);
    }
    backend.writeConfig("queues = 1");
    await operatorClient("POST", "/admin/reload", undefined, 422);
    backend.writeConfig(config);
    await operatorClient("POST", "/admin/reload");
  },

  async "invalid requests"({ gameClient, operatorClient }) {
    const lobby = await openLobbyLink(gameClient, "invalid-lobby");
    const handoff = { type: "handoff_request", ticket: "a", match: "m", players: [] };
    for (const event of [
      { type: "no_such_event" },
      { type: "player_left", user: "1" },
      { ...makeJoinEvent(1), admited: true },
      { ...makeJoinEvent(1), visit: 2 ** 32 },
      makeJoinEvent("one"),
      { type: "cancel_search", ticket: "a\n" },
      { type: "cancel_search", ticket: "a".repeat(129) },
      { ...makeSearchEvent("a", "solo", 1), players: [] },
      handoff,
      { ...handoff, rejoin: true, place: 1 },
    ]) {
      await lobby.post("/v1/events", { first: 1, events: [event] }, 400);
    }
    // The spec cannot express that a player must not be repeated, so this request matches it.
    const search = makeSearchEvent("a", "solo", 1);
    search.players.push(search.players[0]);
    const report = await lobby.post("/v1/events", { first: 1, lenient: true, events: [search] });
    assert.equal(report.rejected_events[0].field, "events[0].players");
    await gameClient(
      "POST",
      "/v1/link",
      { ...makeLinkRequest({ id: "a", place: 1 }), protocol: 2 },
      400,
    );
    await lobby.post("/v1/poll", { session: "unknown" }, 409);
    await gameClient("GET", "/metrics", undefined, 401);
    await operatorClient("POST", `${UNIVERSE_PATH}/drain`, {}, 400);
    await operatorClient("GET", `${UNIVERSE_PATH}/players/one`, undefined, 400);
    await operatorClient("POST", `${UNIVERSE_PATH}/pause`, { queue: "no_such_queue" }, 404);
    await operatorClient("GET", "/admin/universes/no-such-game/overview", undefined, 404);
  },
};
