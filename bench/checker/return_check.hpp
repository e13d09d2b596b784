#pragma once

#include <optional>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/presence_table.hpp>
#include <muster/bench/checker/violation_log.hpp>

namespace muster::bench {

/// Checks that a player who is teleported off a match server without finishing its match is told
/// why in the next lobby, if that lobby's connector can tell them.
class return_check {
 public:
  return_check(const scenario& config, const presence_table& presence, violation_log& violations)
      : presence_(presence), violations_(violations), players_(config.player_count) {}

  void on_player_offline(user_id user);
  void handle_message(event_context context, const end_match& end);
  void handle_message(event_context context, const match_ended& ended);
  void handle_message(event_context context, const teleport_call& call);
  void handle_message(event_context context, const player_joined& joined);
  void handle_message(event_context context, const player_returned& returned);
  void handle_message(event_context context, const player_left& left);
  static void handle_message(event_context, const auto&) {}

 private:
  using visit_key = std::pair<server_index, visit_id>;

  struct host_state {
    bool is_finished = false;  ///< The game ended the match.
    bool is_lost = false;      ///< The match was aborted or interrupted.
  };

  struct player_state {
    /// Empty while the player is offline. A server may still list, and call, an earlier visit.
    std::optional<visit_key> current_visit;
    /// The match server whose teleport to a lobby is the player's latest.
    std::optional<host_state> sent_from;
    /// The lobby visit that has not been told a reason yet.
    std::optional<visit_key> untold_visit;
    bool may_have_finished = true;
  };

  const presence_table& presence_;
  violation_log& violations_;
  std::vector<player_state> players_;
  boost::unordered_flat_map<server_index, host_state> hosts_;
};

}  // namespace muster::bench
