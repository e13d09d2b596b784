#pragma once

#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/messages/limits.hpp>
#include <muster/messages/link.hpp>

namespace muster {

/// Tracks a server's players, to reject a request that exceeds `limits::max_players_per_server`.
class player_limit_checker {
 public:
  /// Returns false if the limit is exceeded after any event. The checker must then be discarded.
  [[nodiscard]] bool apply_events(const std::vector<event>& events) {
    for (const event& server_event : events) {
      if (const auto* joined_event = std::get_if<player_joined>(&server_event)) {
        if (!add_player(joined_event->player)) return false;
      } else if (const auto* left_event = std::get_if<player_left>(&server_event)) {
        remove_player(left_event->player);
      }
    }
    return true;
  }

  [[nodiscard]] bool apply_snapshot(const snapshot& state) {
    for (const player_joined& joined_event : state.players) {
      if (!add_player(joined_event.player)) return false;
    }
    return apply_events(state.events);
  }

  [[nodiscard]] std::size_t get_player_count() const { return visits_.size(); }

 private:
  bool add_player(const player_ref& player) {
    visits_[player.user] = player.visit;
    return visits_.size() <= limits::max_players_per_server;
  }

  void remove_player(const player_ref& player) {
    const auto it = visits_.find(player.user);
    if (it != visits_.end() && it->second == player.visit) visits_.erase(it);
  }

  boost::unordered_flat_map<user_id, visit_id> visits_;
};

}  // namespace muster
