#pragma once

#include <map>
#include <set>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/request_check.hpp>

namespace muster::bench {

/// Checks that the backend respects the decisions of the game and the players: teleport preparation
/// and vetoes, ready checks, and no return teleport from a match server without a valid reason.
class consent_check {
 public:
  consent_check(const scenario& config, const request_check& requests, violation_log& violations);

  void on_server_stopped(event_context context) { servers_.erase(context.server); }
  void on_player_prepared(event_context context, player_ref player, const teleport_params& params,
                          bool is_vetoed);

  void handle_message(event_context context, const teleport_call& call);
  void handle_message(event_context context, const teleport_failed& failed);
  void handle_message(event_context context, const search_again& requeue);
  void handle_message(event_context context, const ready_check& check);
  void handle_message(event_context context, const ready_answer& answer);
  void handle_message(event_context context, const search_status& status);
  void handle_message(event_context context, const search_ended& ended);
  void handle_message(event_context context, const end_match& end);
  void handle_message(event_context context, const release_seat& release);
  void handle_message(event_context context, const server_closing& closing);
  void handle_message(event_context context, const match_ended& ended);
  static void handle_message(event_context, const auto&) {}

 private:
  using send_player_key = std::pair<std::string, player_ref>;

  struct ready_check_state {
    std::uint64_t check_number = 0;
    std::set<player_ref> accepted_players;
  };

  struct server_state {
    std::map<send_player_key, bool> preparations;  ///< True if the game vetoed the teleport.
    /// Reported to the game as `failure_reason::held_back`.
    std::set<send_player_key> vetoed_players;
    std::map<ticket_id, ready_check_state> ready_checks;
    std::set<user_id> released_users;
    bool is_send_home_allowed = false;
  };

  void check_still_waiting(event_context context, const ticket_id& ticket);

  bool is_preparation_enabled_;
  bool has_ready_check_;
  const request_check& requests_;
  violation_log& violations_;
  boost::unordered_flat_map<server_index, server_state> servers_;
};

}  // namespace muster::bench
