#pragma once

#include <map>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/teleport_check.hpp>

namespace muster::bench {

/// Checks that each search, handoff and send gets exactly one outcome, and that no visit is in two
/// matches at once.
class request_check {
 public:
  struct request_state {
    simulation_time created_at;
    small_vector<player_ref> players;  ///< Excludes players who were released.
    match_id match;                    ///< Set for a matched search or a handoff.
    bool is_answered = false;
    bool owns_players = true;
  };

  request_check(const scenario& config, violation_log& violations);

  void on_server_stopped(event_context context);
  void handle_message(event_context context, const search_request& search);
  void handle_message(event_context context, const handoff_request& handoff);
  void handle_message(event_context context, const send_request& send);
  void handle_message(event_context context, const cancel_send& cancel);
  void handle_message(event_context context, const destroy_tracker& destroy);
  void handle_message(event_context context, const search_ended& ended);
  void handle_message(event_context context, const search_again& requeue);
  void handle_message(event_context context, const handoff_failed& failed);
  void handle_message(event_context context, const send_answered& answered);
  void handle_message(event_context context, const teleport_failed& failed);
  static void handle_message(event_context, const auto&) {}

  /// Reports each request that is still open as a liveness violation.
  void check_final_state(simulation_time now, const teleport_check& teleports);

  /// Returns the number of unanswered searches and sends on running servers.
  [[nodiscard]] std::size_t get_unanswered_count() const { return unanswered_count_; }
  [[nodiscard]] const request_state* find_request(server_index server,
                                                  const small_string& id) const;
  /// Returns the time of the last search by `user`, or `simulation_time::max()` if a handoff listed
  /// the user. A handoff's roster has no visit ids, so it takes precedence over every search,
  /// however late it reaches the backend.
  [[nodiscard]] simulation_time get_last_request_time(user_id user) const {
    return last_request_times_.at(to_index(user));
  }

 private:
  struct server_requests {
    boost::unordered_flat_map<small_string, request_state> requests_by_id;
    std::map<tracker_id, std::vector<small_string>> sends_by_tracker;
  };

  request_state& add_request(event_context context, const small_string& id,
                             std::span<const player_ref> players);
  request_state* find_request(event_context context, const small_string& id);
  void remove_player(event_context context, const small_string& id, player_ref player);
  void check_single_match(event_context context, player_ref player, const ticket_id& ticket);

  violation_log& violations_;
  std::vector<server_requests> servers_;
  std::vector<ticket_id> last_matched_tickets_;  ///< By player index.
  std::vector<simulation_time> last_request_times_;
  std::size_t unanswered_count_ = 0;
};

}  // namespace muster::bench
