#pragma once

// Messages between a destination actor and the game servers that run under its reserved id.

#include <variant>
#include <vector>

#include <muster/messages/commands.hpp>
#include <muster/messages/events.hpp>

namespace muster {

using notification =
    std::variant<search_ended, search_again, handoff_failed, send_answered, teleport_failed,
                 teleport_stuck, match_hosted, player_admitted, match_started, match_ended,
                 search_status, ready_check, ready_check_off, running_match, seat_revoked,
                 player_returned, resume_search>;

/// Passes a notification to the game's scripts.
struct notify {
  /// The notification to deliver.
  notification what;
};

/// The match server is shutting down.
struct host_closing {};

/// A request of a match server about the match that it hosts. Each may be repeated.
using host_request = std::variant<end_match, start_match, release_seat, set_seating, host_closing>;

/// The state of a reserved server when its link opens.
struct host_state {
  server_id server;
  matchmaking_type type = matchmaking_type::standard;
  bool hosts_matches = false;
  std::vector<player_ref> admitted;
  std::vector<player_ref> unadmitted_players;
  std::vector<host_request> requests;
  std::vector<user_id> loading_users;
};

enum class eviction_reason {
  send_back,  ///< The players are not on the roster.
  home,       ///< The match has ended, so the players go to their return destination.
  transit,    ///< This is a transit server, which only forwards players.
};

/// Tells a session to teleport `players` off its server, as one group.
struct evict_players {
  eviction_reason kind = eviction_reason::send_back;
  std::vector<player_ref> players;
  /// The destination of the teleport.
  home to;
  return_reason reason = return_reason::finished;  ///< Unused for `transit`.
};

}  // namespace muster
