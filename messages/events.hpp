#pragma once

// Events from a game server to the backend: reports of its engine, and requests of its game. An
// `age` is the time from the event until the sending of the link request that carries it.

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <muster/messages/ids.hpp>
#include <muster/messages/match.hpp>
#include <muster/messages/teleport.hpp>
#include <muster/messages/time.hpp>

namespace muster {

struct player_joined {
  player_ref player;
  duration age{};
  bool admitted = false;  ///< Snapshots only: this visit was admitted on an earlier link.
  bool loading = false;   ///< The player's device is still loading. `player_loaded` follows.
};

/// The player's `Presence` is no longer `Loading`.
struct player_loaded {
  player_ref player;
};

struct player_left {
  player_ref player;
};

/// `TeleportAsync` returned. That does not mean that any player has left.
struct call_returned {
  token_id token;
};

/// `TeleportAsync` threw.
struct call_threw {
  token_id token;
  std::string message;
};

/// Why the connector skipped a teleport call. `held_back` means that the game vetoed it.
enum class call_rejection_reason { expired, visit_ended, canceled, held_back };

/// The connector excluded `players` from a teleport call. The call proceeds for any others.
struct call_refused {
  token_id token;
  std::vector<player_ref> players;
  call_rejection_reason reason = call_rejection_reason::expired;
};

/// Roblox's `TeleportInitFailed` event. `token` and `server` come from its teleport options.
struct teleport_init_failed {
  player_ref player;
  token_id token;
  place_id place{};
  teleport_result result = teleport_result::failure;
  std::string message;
  teleport_target server;
};

struct server_reserved {
  match_id match;
  muster::reservation reservation;
};

struct reserve_failed {
  match_id match;
  int number = 1;  ///< The attempt number of the `reserve_call`.
  std::string message;
};

/// The server is shutting down. Roblox gives it 30 s in total.
struct server_closing {
  duration age{};
  bool moderation = false;  ///< Closed by Roblox's moderation, which disables teleports.
};

struct restart_scheduled {};

struct ticket_member {
  player_ref player;
  double skill = 0;
  std::vector<std::string> roles;  ///< The roles that the player accepts. Empty: any role.
  std::vector<user_id> avoid;
  std::string data;                  ///< JSON passed to the match server.
  std::optional<muster::home> home;  ///< Return destination, if searching from a match server.
};

/// Creates a ticket for a party.
struct search_request {
  ticket_id ticket;
  std::string queue;
  std::vector<ticket_member> players;
  duration age{};
  duration waited{};             ///< The total wait of the party's earlier tickets.
  match_id match;                ///< Snapshots only: the match that the ticket is known to be in.
  std::vector<player_ref> sent;  ///< Snapshots only: players already named in a teleport command.
  muster::attributes attributes;
  bool shed = false;  ///< Not serialized: set on receipt when the backend is shedding load.
  std::size_t json_bytes = 0;  ///< Not serialized: set by the decoder to the event's size.

  /// False for a requeue, which continues an earlier ticket's wait.
  [[nodiscard]] bool is_first_attempt() const { return waited == 0s && match.empty(); }
};

struct cancel_search {
  ticket_id ticket;
};

/// Response: `search_status`, if the ticket is still waiting.
struct ask_status {
  ticket_id ticket;
};

/// A player's response to the `ready_check` numbered `check`.
struct ready_answer {
  ticket_id ticket;
  std::uint64_t check = 0;
  player_ref player;
  bool accept = true;
};

/// Asks for the running match in which `player` has a seat. Response: `running_match`.
struct ask_match {
  player_ref player;
};

/// Hands players of this server off to an external match, formed by another matchmaker or by the
/// game. With `rejoin`, returns them to a match in which they still have seats.
struct handoff_request {
  ticket_id ticket;
  match_id match;
  place_id place{};
  std::vector<std::vector<user_id>> teams;
  int min_team_size = 1;
  std::vector<player_ref> players;
  duration age{};
  std::vector<player_ref> sent;     ///< As in `search_request`.
  std::vector<roster_entry> facts;  ///< Optional roster details for players in `teams`.
  std::string data;
  bool rejoin = false;  ///< If true, only `ticket`, `match` and `players` are used.
};

/// Requests a teleport that is not part of a match, such as a portal.
struct send_request {
  tracker_id tracker;
  send_id send;
  place_id place{};
  std::vector<player_ref> players;
  teleport_options options;
  policy_name policy = policy_name::standard;
  std::optional<server_time> expires;  ///< Empty: the default deadline.
  std::vector<player_ref> sent;        ///< As in `search_request`.
};

struct cancel_send {
  tracker_id tracker;
  player_ref player;
};

struct destroy_tracker {
  tracker_id tracker;
};

/// Ends the match that this server hosts. It may be repeated with `send_home` set, to teleport the
/// players to their return destinations later.
struct end_match {
  bool send_home = true;
};

/// Starts the match now, with the players who have arrived.
struct start_match {};

/// Frees a player's seat. A player on this server is teleported to their return destination.
struct release_seat {
  user_id user{};
};

/// Turns backfill of all the match's empty seats on (`open`), or turns backfill off.
struct set_seating {
  bool open = true;
};

using event =
    std::variant<player_joined, player_left, call_returned, call_threw, call_refused,
                 teleport_init_failed, server_reserved, reserve_failed, server_closing,
                 restart_scheduled, search_request, cancel_search, handoff_request, send_request,
                 cancel_send, destroy_tracker, end_match, start_match, release_seat, set_seating,
                 ask_status, ready_answer, ask_match, player_loaded>;

}  // namespace muster
