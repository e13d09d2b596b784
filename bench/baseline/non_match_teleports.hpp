#pragma once

#include <map>
#include <vector>

#include <muster/bench/baseline/script_context.hpp>

namespace muster::bench::baseline {

/// Performs the baseline strategy's teleports that do not lead to a match: portals, returns after a
/// match, and rejected arrivals. Each is a single call with no retry. The handoff guide does not
/// cover these, so they never overlap another teleport and cause no invariant violation.
class non_match_teleports {
 public:
  explicit non_match_teleports(script_context& server) : server_(server) {}

  /// Sends the players to a lobby, and kicks any whose teleport fails.
  void send_to_lobby(const tracker_id& tracker, const std::vector<player_ref>& players);

  void handle_event(const send_request& request);
  void handle_event(const cancel_send& cancel);
  void handle_event(const destroy_tracker& destroy);
  void handle_event(const teleport_init_failed& failure);
  void handle_event(const player_left& left) { pending_teleports_.erase(left.player); }
  static void handle_event(const auto&) {}

 private:
  enum class failure_action { report, kick, ignore };

  struct pending_teleport {
    tracker_id tracker;
    send_id send;
    token_id token;
    failure_action on_failure = failure_action::report;
    bool is_call_finished = false;
    bool has_failed = false;
  };

  void start_teleports(const teleport_params& params, const std::vector<player_ref>& players,
                       failure_action on_failure);
  void handle_call_result(player_ref player, bool call_succeeded);
  void release_if_failed(player_ref player);

  script_context& server_;
  std::map<player_ref, pending_teleport> pending_teleports_;
};

}  // namespace muster::bench::baseline
