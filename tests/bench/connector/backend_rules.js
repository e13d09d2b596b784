// The rules for the backend's commands. See trace_generator.js. They follow the protocol but no
// policy, and include commands that a departure or a cancel has overtaken.

import { isGameTracker } from "./normalizer.js";
import { RETURN_REASONS, TOKEN_KEY, USERS } from "./server_rules.js";

const ROSTER_ENTRIES = [
  { party: "a", home: { place: "100" } },
  { party: "a", home: { place: "100" } },
  { party: "b", home: { place: "100", vip_server_id: "vip" } },
  { party: "c", home: { place: "101" } },
  {},
].map((fields, index) => ({ user: USERS[index], ...fields }));

const getTeamIndex = (user) => Number(user) % 2;
const toPlayerRef = ({ user, visit }) => ({ user, visit });

/** What the backend knows of the server from its snapshots and reports. */
export class BackendModel {
  requests = [];
  attemptsByVisit = new Map(); // Each player's last teleport command and its outcome.
  stuckSends = new Set(); // Their deadline has passed, so they get no retry.
  queryingPlayers = [];
  seatedUsers; // Undefined until the first roster.
  unseatedUsers = new Set();

  recordResult(result) {
    if (result.hasNewLink) {
      this.requests = [];
      this.queryingPlayers = [];
      this.attemptsByVisit.clear();
    }
    for (const command of result.snapshotTeleports) this.recordCall(command);
    for (const event of [...result.snapshotEvents, ...result.events]) this.#recordEvent(event);
  }

  recordCall(command) {
    for (const player of command.players) {
      this.attemptsByVisit.set(player.visit, { player, command });
    }
    return command;
  }

  getAttempts(isEligible) {
    return [...this.attemptsByVisit.values()].filter(isEligible);
  }

  /** Returns true if no earlier call can still teleport `player`, or await a failure report. */
  canTeleport(player) {
    return !this.attemptsByVisit.has(player.visit);
  }

  #recordEvent(event) {
    const { type } = event;
    if (type.endsWith("_request")) {
      this.requests.push({
        ...event,
        players: (event.players ?? []).map(toPlayerRef),
        sentVisits: new Set(event.sent?.map((player) => player.visit)),
        isAnswered: event.match !== undefined,
      });
    }
    if (type === "ask_match") this.queryingPlayers.push(toPlayerRef(event));

    const token = event.token ?? event.options?.data?.[TOKEN_KEY];
    const visits = (event.players ?? (event.visit && [event]))?.map((player) => player.visit);
    for (const attempt of this.attemptsByVisit.values()) {
      const { command, player } = attempt;
      if (command.options.data[TOKEN_KEY] !== token || visits?.includes(player.visit) === false) {
        continue;
      }
      attempt.hasReturned ||= type !== "teleport_init_failed";
      attempt.hasFailed ||=
        type === "teleport_init_failed"
          ? event.place === command.place && event.result !== "IsTeleporting"
          : type !== "call_returned";
    }
  }
}

const sendCommand = (type, fields) => ({ commands: [{ type, ...fields }] });
const hasKnownFailure = (attempt) => attempt.hasReturned && attempt.hasFailed;
const isWaitingTicket = (request) => request.ticket && !request.isAnswered;
const isMatchedTicket = (request) => request.ticket && request.isAnswered;

/** Returns a rule's function that calls `createStep` with one of the items from `listItems`. */
function forRandomItem(listItems, createStep) {
  return (trace) => {
    const item = trace.random.pickItem(listItems(trace));
    return item && createStep(item, trace);
  };
}

const forRequest = (isEligible, createStep) =>
  forRandomItem(({ backend }) => backend.requests.filter(isEligible), createStep);
const forAttempt = (isEligible, createStep) =>
  forRandomItem(({ backend }) => backend.getAttempts(isEligible), createStep);
const forPlayer = (createStep) => forRandomItem(({ server }) => server.players, createStep);

function createCall(trace, { options, ...fields }) {
  const { random, timeMs } = trace;
  return trace.backend.recordCall({
    type: "teleport_call",
    number: 1,
    prepare_ms: random.pickItem([undefined, 5_000, 5_000, 20_000]),
    ...fields,
    expires_ms: fields.expires_ms ?? timeMs + random.pickItem([0, 15_000, 70_000, 3_000_000]),
    options: { ...options, data: { ...options?.data, [TOKEN_KEY]: trace.createName("token") } },
  });
}

/** Returns the players of `request` who can get their first call, and marks them as sent. */
function takeUnsentPlayers(request, backend) {
  const players = request.players.filter(
    (player) => !request.sentVisits.has(player.visit) && backend.canTeleport(player),
  );
  for (const player of players) request.sentVisits.add(player.visit);
  return players;
}

function answerSend(request, trace) {
  const { tracker, send, place, options, expires_ms } = request;
  const commands = [];
  const players = takeUnsentPlayers(request, trace.backend);
  if (players.length > 0) {
    commands.push(createCall(trace, { tracker, send, place, options, expires_ms, players }));
    if (trace.random.nextBoolean(0.2)) return { commands };
  }
  request.isAnswered = true;
  const sent = request.players.filter((player) => request.sentVisits.has(player.visit));
  const partialAnswer = sent.length > 0 ? "SentSome" : "TeleportPending";
  const answer = sent.length === request.players.length ? "Sent" : partialAnswer;
  return {
    commands: [...commands, { type: "send_answered", tracker, send, answer, players: sent }],
  };
}

function sendToMatch(request, trace) {
  const players = takeUnsentPlayers(request, trace.backend);
  if (players.length === 0) return undefined;
  const fields = { tracker: "muster.match", send: request.ticket, place: "200", players };
  return { commands: [createCall(trace, { ...fields, options: { reserved_server_id: "arena" } })] };
}

function evictPlayers(trace) {
  const { server, backend, random, timeMs } = trace;
  const players = random.pickSubset(server.players.filter((player) => backend.canTeleport(player)));
  const purposes = trace.isHost ? ["home", "send_back"] : ["transit"];
  const purpose = server.closingTimeMs < timeMs ? "shutdown" : random.pickItem(purposes);
  if (players.length === 0) return undefined;
  const command = createCall(trace, {
    tracker: `muster.${purpose}`,
    send: trace.createName("eviction"),
    policy: purpose === "send_back" ? "once" : undefined,
    place: "100",
    players,
    options: { force_public_server: true, data: { __MusterReturn: "aborted" } },
  });
  return { commands: [command] };
}

function retryCall({ player, command }, trace) {
  if (trace.backend.stuckSends.has(command.send)) return undefined;
  const fields = { ...command, players: [player], number: command.number + 1 };
  return { commands: [createCall(trace, fields)] };
}

function reportFailure({ player, command: { tracker, send } }, { backend, random }) {
  backend.attemptsByVisit.delete(player.visit);
  const reason = random.pickItem(["TeleportFailed", "TeleportTimedOut", "HeldBack"]);
  const details = isGameTracker(tracker) ? { result: "Flooded", message: "Flooded" } : {};
  return sendCommand("teleport_failed", { tracker, send, ...player, reason, ...details });
}

function reportStuck({ player, command: { tracker, send } }, { backend }) {
  backend.stuckSends.add(send);
  return sendCommand("teleport_stuck", { tracker, send, ...player });
}

function endSearch(request, trace) {
  const { ticket, players } = request;
  const outcome = trace.random.pickItem(["matched", "matched", "matched", "canceled", "expired"]);
  request.isAnswered = true;
  if (outcome === "matched") {
    return sendCommand("search_ended", { ticket, outcome, match: trace.createName("match") });
  }
  request.players = [];
  const again = outcome === "canceled" ? players.filter(() => trace.random.nextBoolean(0.6)) : [];
  return sendCommand("search_ended", { ticket, outcome, again });
}

function releaseFromHandoff(request, { backend, random }) {
  const { ticket, type } = request;
  const players = random.pickSubset(
    request.players.filter((player) => backend.canTeleport(player)),
  );
  if (players.length === 0) return undefined;
  request.players = request.players.filter((player) => !players.includes(player));
  if (type === "search_request" && random.nextBoolean(0.8)) {
    return sendCommand("search_again", { ticket, players });
  }
  const fields = { type: "handoff_failed", ticket, reason: "no_seat" };
  return { commands: players.map((player) => ({ ...fields, ...player })) };
}

function answerMatchQuery({ backend, random }) {
  const player = backend.queryingPlayers.shift();
  const match = random.pickItem([undefined, "running"]);
  return player && sendCommand("running_match", { ...player, match });
}

function resumeSearch(_, { server, random }) {
  const players = random.pickSubset(server.players).map((player) => ({ ...player, skill: 7 }));
  const attributes = { mode: ["hard"] };
  return sendCommand("resume_search", { queue: "duel", players, attributes, waited_ms: 9_000 });
}

function reserveServer(trace) {
  if (trace.server.reservation) return undefined;
  trace.server.reservation = { match: trace.createName("match"), place: "200", number: 2 };
  return sendCommand("reserve_call", trace.server.reservation);
}

function sendRoster(trace) {
  const { backend, random } = trace;
  // A roster that revokes an admission makes the connector open a new link.
  if (!trace.isHost || trace.hasDeadlineWithin(3_000)) return undefined;
  if (!backend.seatedUsers || random.nextBoolean(0.5)) {
    const previousUsers = backend.seatedUsers ?? [];
    backend.seatedUsers = USERS.filter(() => random.nextBoolean(0.8));
    backend.unseatedUsers = backend.unseatedUsers
      .union(new Set(previousUsers))
      .difference(new Set(backend.seatedUsers));
  }
  return sendCommand("match_hosted", {
    match: "hosted",
    teams: [0, 1].map((index) =>
      backend.seatedUsers.filter((user) => getTeamIndex(user) === index),
    ),
    players: ROSTER_ENTRIES.filter(({ user }) => backend.seatedUsers.includes(user)),
    absent: [...backend.unseatedUsers].map((user) => ({ user, reason: "replaced" })),
  });
}

function admitPlayers({ server, backend, random }) {
  const seatedPlayers = server.players.filter(({ user }) => backend.seatedUsers?.includes(user));
  const commands = random.pickSubset(seatedPlayers).map((player) => ({
    type: "player_admitted",
    match: "hosted",
    ...player,
    team: getTeamIndex(player.user),
  }));
  return commands.length > 0 && { commands };
}

function changeMatchPhase({ backend, random }) {
  if (!backend.seatedUsers) return undefined;
  return random.nextBoolean(0.7)
    ? sendCommand("match_started", { match: "hosted" })
    : sendCommand(
        "match_ended",
        random.pickItem([
          { match: "hosted", reason: "aborted" },
          { match: "hosted", reason: "abandoned" },
          { reason: "abandoned" },
        ]),
      );
}

export const BACKEND_RULES = {
  answerSend: [14, forRequest((request) => request.send && !request.isAnswered, answerSend)],
  sendToMatch: [14, forRequest(isMatchedTicket, sendToMatch)],
  evictPlayers: [1, evictPlayers],
  retryCall: [6, forAttempt(hasKnownFailure, retryCall)],
  reportFailure: [8, forAttempt(hasKnownFailure, reportFailure)],
  reportStuck: [2, forAttempt((attempt) => !hasKnownFailure(attempt), reportStuck)],
  revokeSeat: [
    3,
    forAttempt(
      ({ command }) => command.tracker === "muster.match",
      ({ command, player }) => sendCommand("seat_revoked", { ticket: command.send, ...player }),
    ),
  ],
  endSearch: [10, forRequest(isWaitingTicket, endSearch)],
  releaseFromHandoff: [6, forRequest(isMatchedTicket, releaseFromHandoff)],
  startReadyCheck: [
    4,
    forRequest(isWaitingTicket, ({ ticket }, { random }) =>
      sendCommand("ready_check", { ticket, check: random.pickItem([1, 2]), wait_ms: 15_000 }),
    ),
  ],
  cancelReadyCheck: [
    1,
    forRequest(isWaitingTicket, ({ ticket }) => sendCommand("ready_check_off", { ticket })),
  ],
  answerMatchQuery: [3, answerMatchQuery],
  reportReturn: [
    1,
    forPlayer((player, { random }) => {
      const reason = random.pickItem(RETURN_REASONS);
      return sendCommand("player_returned", { ...player, match: "lost", reason });
    }),
  ],
  resumeSearch: [2, forPlayer(resumeSearch)],
  kickPlayer: [
    0.5,
    forPlayer((player) => sendCommand("kick_player", { ...player, message: "No" })),
  ],
  sendPing: [0.5, () => sendCommand("ping")],
  reserveServer: [0.5, reserveServer],
  sendRoster: [8, sendRoster],
  admitPlayers: [8, admitPlayers],
  changeMatchPhase: [1, changeMatchPhase],
};
