// Display labels for the protocol's enum values. An unknown value is displayed unchanged.

/** @param {Record<string, string>} labels @returns {(name: string | null) => string} */
const makeLabelLookup = (labels) => (name) =>
  name && Object.hasOwn(labels, name) ? labels[name] : (name ?? "");

/** Describes why a search, seat, teleport or match ended. */
export const describeReason = makeLabelLookup({
  requested: "the game canceled it",
  expired: "no match came in time",
  player_left: "a player left",
  superseded: "the player searched elsewhere",
  server_closing: "the server was closing",
  link_lost: "the server lost its link to Muster",
  draining: "the server was draining",
  already_searching: "already searching",
  already_teleporting: "already teleporting",
  unknown_queue: "no such queue",
  cannot_match: "the party can never fit the queue",
  too_many_requeues: "too many failed tries",
  claim_failed: "no server could be reserved",
  handoff_expired: "the match was too old to join",
  no_seat: "no seat in the match",
  teleport_failed: "the teleport failed",
  held_back: "the game held the player back",
  declined: "a player declined the match",
  not_ready: "no answer to the ready check",
  in_a_match: "still has a seat in a match",
  overloaded: "Muster was overloaded",
  universe_full: "the universe was at its limit",
  requeued: "sent back to the queue",

  no_show: "never showed up",
  left: "left",
  wrong_server: "reached another server",
  moved_on: "searched again",
  replaced: "the seat went to another",
  released: "the game freed the seat",

  departed: "left for the destination",
  threw: "TeleportAsync threw",
  refused: "the connector did not make the call",
  Failure: "Roblox failed, with no cause given",
  Flooded: "Roblox is limiting teleports",
  GameNotFound: "the place does not exist",
  GameEnded: "the server had shut down",
  GameFull: "the server was full",
  Unauthorized: "the player may not join that place",
  IsTeleporting: "a teleport was under way",
  TeleportFailed: "every call failed",
  TeleportTimedOut: "the deadline passed",
  HeldBack: "the game held the player back",

  finished: "finished",
  aborted: "too few players came",
  interrupted: "its server had to close",
  abandoned: "its server vanished or emptied",
});

/** Describes why a ticket is not matched yet. */
export const describeWaitReason = makeLabelLookup({
  nothing: "about to match",
  players: "too few players",
  skill: "skills too far apart",
  attribute: "attributes differ",
  role: "roles unfilled",
  avoid: "avoid lists",
  party_sizes: "party sizes do not add up",
  gathering: "gathering closer fits",
  paused: "the pause",
});

/** Destination labels, by the id of a built-in tracker. */
export const destinationLabels = new Map([
  ["muster.match", "to the match"],
  ["muster.home", "home"],
  ["muster.send_back", "back to a lobby, for lack of a seat"],
  ["muster.shutdown", "off a closing server"],
  ["muster.transit", "on to a fresh server"],
]);

/** Suggested operator actions, by reason or timeline step. */
export const adviceByReason = new Map([
  ["GameNotFound", "Check the place id, and that the place is published."],
  ["Unauthorized", "Check the place's access settings, and that it belongs to this experience."],
  ["Flooded", "Look for game code that teleports players outside Muster."],
  ["TeleportFailed", "If many players fail like this, check Roblox's status page."],
  ["stuck", "A teleport cannot be recalled, so Muster sends no other. Ask the player to rejoin."],
  ["no_show", "A player can quit or lose their connection while the place loads."],
  ["draining", "Ask the player to rejoin on a newer server, or stop the drain."],
  ["claim_failed", "Check Muster's log for errors of the store."],
  ["overloaded", "Check the load on the node."],
  ["universe_full", "Raise the universe's limits in the config."],
]);

/** @param {string} text */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);
