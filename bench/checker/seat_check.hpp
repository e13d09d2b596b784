#pragma once

#include <unordered_map>
#include <vector>

#include <muster/bench/checker/request_check.hpp>

namespace muster::bench {

/// Checks that a ticket fills at most one seat, and that a canceled ticket fills none.
///
/// A ticket validly returns to its queue if it loses its seat before its server is notified of the
/// match. To avoid false positives, this checks only a player's first ticket, within one arrival
/// deadline of its creation, and only seats that were occupied or stayed assigned for that whole
/// period.
class seat_check {
 public:
  seat_check(const scenario& config, const request_check& requests, violation_log& violations);

  void on_server_stopped(event_context context) { rosters_.erase(context.server); }
  void handle_message(event_context context, const player_left& left);
  void handle_message(event_context context, const search_request& search);
  void handle_message(event_context context, const handoff_request& handoff);
  void handle_message(event_context context, const search_ended& ended);
  void handle_message(event_context context, const match_hosted& hosted);
  void handle_message(event_context context, const match_started& started);
  static void handle_message(event_context, const auto&) {}

 private:
  struct first_ticket_state {
    simulation_time check_deadline;
    /// A handoff adds 2, which disables the check, since it can preempt any seat.
    int ticket_count = 0;
    int outcome_count = 0;  ///< Seats plus cancellations.
    bool has_left = false;
  };

  [[nodiscard]] bool is_checkable(user_id user, simulation_time now) const;
  void count_outcome(event_context context, user_id user);

  duration arrival_deadline_;
  const request_check& requests_;
  violation_log& violations_;
  std::vector<first_ticket_state> players_;
  /// Erased when the match starts.
  std::unordered_map<server_index, std::vector<user_id>> rosters_;
};

}  // namespace muster::bench
