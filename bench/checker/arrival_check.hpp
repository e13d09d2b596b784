#pragma once

#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/presence_table.hpp>
#include <muster/bench/checker/violation_log.hpp>

namespace muster::bench {

/// Checks that nobody is turned away from a queue's match without cause. A player is not replaced
/// while they or their party are on its server. With no faults and no `overdue_after`, everyone who
/// arrives by the arrival deadline plays.
class arrival_check {
 public:
  arrival_check(const scenario& config, const presence_table& presence, violation_log& violations);

  void on_backend_fault(simulation_time now, backend_fault fault);
  void on_match_stored(simulation_time now, const match_record& record);
  void on_match_erased(const match_record& record) { matches_.erase(record.id); }

  void handle_message(event_context context, const player_joined& joined);
  void handle_message(event_context context, const teleport_call& call);
  static void handle_message(event_context, const auto&) {}

 private:
  struct match_state {
    std::vector<user_id> seated_users;  ///< In the last stored revision.
    simulation_time arrival_deadline;
    bool has_ended = false;
  };

  struct player_state {
    match_id match;  ///< Of the player's latest seat.
    /// The player's current visit began while that match was still expecting arrivals.
    bool has_arrived_in_time = false;
  };

  void check_replacement(simulation_time now, const match_record& record, const seat& lost_seat);
  void check_abort(simulation_time now, const match_record& record, const match_state& match);
  [[nodiscard]] bool must_be_known_present(simulation_time now, const match_record& record,
                                           user_id user) const;

  const presence_table& presence_;
  violation_log& violations_;
  duration arrival_timeout_;
  duration max_commit_time_;
  duration max_report_time_;  ///< From an event to the backend, with no faults.
  bool must_everyone_play_;
  std::vector<simulation_time> storage_fault_times_;  ///< Sorted.
  std::vector<player_state> players_;
  boost::unordered_flat_map<match_id, match_state> matches_;
};

}  // namespace muster::bench
