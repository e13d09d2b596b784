#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <muster/messages/match.hpp>

namespace muster {

/// Returns the sorted users who have a live seat in `record`, or nullopt if a user has two. Every
/// storage implementation rejects such a record. Seats in a Studio match are left out, because
/// their users may also have seats in live matches.
inline std::optional<std::vector<user_id>> get_live_players(const match_record& record) {
  std::vector<user_id> players;
  players.reserve(record.seats.size());
  for (const seat& player_seat : record.seats)
    if (record.is_live(player_seat)) players.push_back(player_seat.user);
  std::ranges::sort(players);
  if (std::ranges::adjacent_find(players) != players.end()) return std::nullopt;
  if (record.is_studio()) players.clear();
  return players;
}

}  // namespace muster
