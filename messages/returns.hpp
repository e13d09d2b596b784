#pragma once

// What a destination knows about a player who comes back from a match without finishing it.

#include <optional>
#include <string>

#include <muster/messages/events.hpp>
#include <muster/messages/match.hpp>

namespace muster {

/// One player's part of a search that continues after a lost match.
struct resumable_search {
  std::string queue;
  std::string party;
  int party_size = 1;    ///< How many members of `party` are coming back.
  ticket_member member;  ///< Its visit is unset until the player joins a lobby.
  muster::attributes attributes;
  duration waited{};
};

/// Tells a player actor why its player returns from `match`, for the lobby that they join.
struct match_return {
  match_id match;
  return_reason reason = return_reason::interrupted;
  std::optional<resumable_search> search;
  /// True if the match server is teleporting the player back. False if the server is gone, in which
  /// case the player may already be in a lobby.
  bool is_evicted = true;
};

}  // namespace muster
