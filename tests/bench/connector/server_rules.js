// The rules for the engine's events and the game's calls. See trace_generator.js.

export const TOKEN_KEY = "__ChloeKernelTeleportAttempt";
export const USERS = ["1", "2", "3", "4", "5"];
export const RETURN_REASONS = ["finished", "aborted", "interrupted", "replaced", "no_seat"];

const TELEPORT_RESULTS = ["Failure", "Flooded", "GameFull", "GameNotFound", "IsTeleporting"];

/** What the engine and the game know of the server. */
export class ServerModel {
  players = [];
  loadingPlayers = new Set();
  queryingPlayers = new Set();
  calls = [];
  searchStates = {};
  visitCount = 0;
  trackers = ["tracker-a", "tracker-b"];
  reservation; // The `reserve_call` that is in progress.
  hasMatch = false;
  isRestartScheduled = false;
  closingTimeMs = Infinity;

  recordResult({ outputs, searchStates }) {
    this.searchStates = searchStates;
    for (const output of outputs) {
      const player = this.#findPlayer(output.user);
      if (output.type === "kick") this.removePlayer(player);
      if (output.type === "match_found") this.queryingPlayers.delete(player);
      if (output.type === "roster") this.hasMatch = true;
      if (output.type === "teleport") {
        const players = output.users.map((user) => this.#findPlayer(user));
        this.calls.push({ ...output, players, isRunning: true });
      }
    }
  }

  removePlayer(player) {
    this.players = this.players.filter((other) => other !== player);
  }

  hasRunningCall() {
    return this.calls.some((call) => call.isRunning);
  }

  hasTicket({ user }) {
    return ["Searching", "Matched"].includes(this.searchStates[user]);
  }

  #findPlayer(user) {
    return this.players.find((player) => player.user === user);
  }
}

const raiseEvent = (type, fields) => ({ events: [{ type, ...fields }] });

/** Returns a rule's function that calls `createStep` for one player who satisfies `isEligible`. */
function forRandomPlayer(createStep, isEligible = () => true) {
  return (trace) => {
    const players = trace.server.players.filter((player) => isEligible(player, trace));
    return players.length > 0 && createStep(trace.random.pickItem(players), trace);
  };
}

function addPlayer({ server, random }) {
  const user = random.pickItem(USERS);
  if (server.players.some((player) => player.user === user)) return undefined;
  const player = { user, visit: ++server.visitCount };
  server.players.push(player);
  server.loadingPlayers.add(player);
  const data = random.nextBoolean(0.3) ? { __MusterReturn: random.pickItem(RETURN_REASONS) } : {};
  return {
    ...raiseEvent("player_joined", { ...player, loading: true }),
    join_data: JSON.stringify(data),
  };
}

function removePlayer(player, { server }) {
  server.removePlayer(player);
  return raiseEvent("player_left", player);
}

function completeCall({ server, random }) {
  const call = random.pickItem(server.calls.filter(({ isRunning }) => isRunning));
  if (!call) return undefined;
  call.isRunning = false;
  const token = call.options.data[TOKEN_KEY];
  return random.nextBoolean(0.7)
    ? raiseEvent("call_returned", { token })
    : raiseEvent("call_threw", { token, message: "HTTP 500" });
}

/** The failure may be early, repeated, left over from an earlier call, or for another place. */
function failTeleport(player, { server, random }) {
  const calls = server.calls.filter((call) => call.players.includes(player));
  const call = random.nextBoolean(0.8) ? calls.at(-1) : random.pickItem(calls);
  if (!call) return undefined;
  const result = random.pickItem(TELEPORT_RESULTS);
  return raiseEvent("teleport_init_failed", {
    ...player,
    place: random.nextBoolean(0.8) ? call.place : "999",
    result,
    message: `Teleport result: ${result}`,
    options: { ...call.options, data: { [TOKEN_KEY]: call.options.data[TOKEN_KEY] } },
  });
}

function completeReservation({ server, random }) {
  const { match, number } = server.reservation ?? {};
  server.reservation = undefined;
  if (!match) return undefined;
  return random.nextBoolean(0.5)
    ? raiseEvent("server_reserved", { match })
    : raiseEvent("reserve_failed", { match, number, message: "HTTP 500" });
}

function closeServer({ server, random, timeMs }) {
  if (server.closingTimeMs < timeMs || server.visitCount < 4) return undefined;
  server.closingTimeMs = timeMs;
  return raiseEvent("server_closing", { moderation: random.nextBoolean(0.3) });
}

function scheduleRestart({ server }) {
  if (server.isRestartScheduled) return undefined;
  server.isRestartScheduled = true;
  return raiseEvent("restart_scheduled");
}

function sendPlayers(_, trace) {
  const { server, random, timeMs } = trace;
  const timeoutMs = random.pickItem([undefined, undefined, -500, 9_000, 45_000, 3_000_000]);
  return raiseEvent("send_request", {
    tracker: random.pickItem(server.trackers),
    send: trace.createName("send"),
    place: "300",
    players: random.pickSubset(server.players),
    options: { force_public_server: random.nextBoolean(0.3) },
    expires_ms: timeoutMs && timeMs + timeoutMs,
  });
}

function destroyTracker(trace) {
  trace.server.trackers.push(trace.createName("tracker"));
  return raiseEvent("destroy_tracker", { tracker: trace.server.trackers.shift() });
}

function startSearch(player, { server, random }) {
  const party = server.hasTicket(player)
    ? [player]
    : random.pickSubset(server.players.filter((other) => !server.hasTicket(other)));
  const players = party.map((member) => ({ ...member, skill: 100 * member.visit }));
  return raiseEvent("search_request", { queue: "duel", players });
}

function startHandoff(player, trace) {
  const match = trace.createName("match");
  if (trace.random.nextBoolean(0.3)) {
    return raiseEvent("handoff_request", { match, rejoin: true, players: [player] });
  }
  const players = trace.random.pickSubset(trace.server.players);
  const teams = [players.map(({ user }) => user)];
  return raiseEvent("handoff_request", { match, place: "200", teams, players });
}

function findMatch(player, { server }) {
  server.queryingPlayers.add(player);
  return raiseEvent("ask_match", player);
}

/** Returns a rule's function that calls a method of the match, once the game has one. */
function forMatch(type, createFields = () => ({})) {
  return ({ server, random }) => server.hasMatch && raiseEvent(type, createFields(random));
}

const hasTicket = (player, { server }) => server.hasTicket(player);

export const SERVER_RULES = {
  addPlayer: [14, addPlayer],
  loadPlayer: [
    1,
    forRandomPlayer(
      (player, { server }) =>
        server.loadingPlayers.delete(player) && raiseEvent("player_loaded", player),
    ),
  ],
  removePlayer: [4, forRandomPlayer(removePlayer)],
  completeCall: [16, completeCall],
  failTeleport: [12, forRandomPlayer(failTeleport)],
  completeReservation: [4, completeReservation],
  closeServer: [0.5, closeServer],
  scheduleRestart: [0.5, scheduleRestart],
  sendPlayers: [5, forRandomPlayer(sendPlayers)],
  cancelSend: [
    2,
    forRandomPlayer((player, { server, random }) =>
      raiseEvent("cancel_send", { ...player, tracker: random.pickItem(server.trackers) }),
    ),
  ],
  destroyTracker: [0.5, destroyTracker],
  startSearch: [4, forRandomPlayer(startSearch)],
  cancelSearch: [2, forRandomPlayer((player) => raiseEvent("cancel_search", player), hasTicket)],
  answerReadyCheck: [
    3,
    forRandomPlayer(
      (player, { random }) =>
        raiseEvent("ready_answer", { ...player, accept: random.nextBoolean(0.5) }),
      hasTicket,
    ),
  ],
  startHandoff: [1, forRandomPlayer(startHandoff)],
  findMatch: [
    1,
    forRandomPlayer(
      findMatch,
      (player, { server, isHost }) => !isHost && !server.queryingPlayers.has(player),
    ),
  ],
  requestStart: [0.5, forMatch("start_match")],
  setSeating: [0.5, forMatch("set_seating", (random) => ({ open: random.nextBoolean(0.5) }))],
  releaseSeat: [3, forMatch("release_seat", (random) => ({ user: random.pickItem(USERS) }))],
  finishMatch: [2, forMatch("end_match", (random) => ({ send_home: random.nextBoolean(0.7) }))],
};
