#pragma once

#include <string>
#include <vector>

#include <muster/messages/match.hpp>

namespace muster {

/// A match's open seats, and the constraints that a ticket must meet to take them.
struct backfill_request {
  struct seated_player {
    user_id user{};
    int team = 0;
    double skill = 0;
    double ticket_skill = 0;  ///< The mean skill of the player's party.
    std::string role;
    std::vector<user_id> avoid;
    /// The seat and role may be backfilled, but the player may still arrive.
    bool overdue = false;

    friend bool operator==(const seated_player&, const seated_player&) = default;
  };

  match_id match;
  time_point since;       ///< When the match's longest-waiting ticket started waiting.
  std::vector<int> open;  ///< The number of open seats, by team.
  std::vector<seated_player> seated_players;
  /// The attribute values chosen for the match.
  attributes picks;
  /// Players who left this match and must not be backfilled into it.
  std::vector<user_id> excluded_users;

  friend bool operator==(const backfill_request&, const backfill_request&) = default;
};

}  // namespace muster
