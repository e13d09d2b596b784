#pragma once

#include <set>
#include <vector>

#include <muster/bench/baseline/matchmaking_client.hpp>
#include <muster/bench/baseline/script_context.hpp>

namespace muster::bench::baseline {

/// The baseline strategy's script for a lobby server. It teleports each matched ticket's players,
/// retries failed teleports, and requeues the players that it could not teleport.
class lobby_script {
 public:
  explicit lobby_script(script_context& server);

  void handle_event(const search_request& search);
  void handle_event(const cancel_search& cancel);
  void handle_event(const handoff_request& handoff);
  void handle_event(const ask_match& request);
  void handle_event(const teleport_init_failed& failure);
  /// Must run before `script_context` removes the player.
  void handle_event(const player_left& left);
  void handle_event(const server_closing& closing);
  static void handle_event(const auto&) {}

 private:
  [[nodiscard]] std::optional<ticket_reason> validate_search(const search_request& search);
  void restart_search(const std::vector<player_ref>& party);
  void handle_search_ended(const search_request& search, search_ended result,
                           const published_match& match);

  void start_handoff(const ticket_id& ticket, const published_match& match,
                     const std::vector<player_ref>& party);
  void teleport_batch(const teleport_params& params, std::vector<player_ref> batch, int attempt);
  void retry_teleport(const teleport_params& params, player_ref player, int call_number);
  void abandon_teleport(const ticket_id& ticket, player_ref player);
  void requeue_players(const ticket_id& ticket, const std::vector<player_ref>& failed_players);

  void close_when_idle();

  script_context& server_;
  matchmaking_client matchmaking_;
  std::set<ticket_id> external_tickets_;
  std::set<player_ref> players_in_handoff_;  ///< A closing server waits until this is empty.
  bool is_closing_ = false;
};

}  // namespace muster::bench::baseline
