#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/presence_table.hpp>
#include <muster/bench/checker/request_check.hpp>

namespace muster::bench {

/// Checks that a player who was admitted to a match server when the match was aborted, or when that
/// server was dropped before the start, keeps their waiting time and is not charged a requeue.
class penalty_check {
 public:
  penalty_check(const scenario& config, const presence_table& presence,
                const request_check& requests, violation_log& violations);

  void on_backend_fault(simulation_time now, backend_fault fault);
  void on_match_stored(simulation_time now, const match_record& record);
  void on_match_erased(const match_record& record) { matches_.erase(record.id); }

  void on_local_admission(player_ref player) {
    players_.at(to_index(player.user)).is_next_admission_local = true;
  }
  void handle_message(event_context context, const player_admitted& admitted);
  void handle_message(event_context context, const search_ended& ended);
  static void handle_message(event_context, const auto&) {}

 private:
  /// The last stored revision of a match.
  struct match_state {
    /// Including the released ones. One ticket can be seated twice, but with different waits.
    std::vector<std::tuple<user_id, ticket_id, duration>> seats;
    std::vector<user_id> live_users;
    std::vector<server_id> hosts;
  };

  /// The waiting time that a player's next seat must include.
  struct carried_wait {
    duration waited{};
    simulation_time lost_at;
  };

  struct player_state {
    /// An upper bound for the requeue count: all seats, less those lost through no fault.
    int chargeable_seat_count = 0;
    std::optional<carried_wait> carried;
    /// The match that the backend last admitted the player to. Presence alone proves nothing,
    /// because a player can arrive while an abort is being committed.
    match_id admitted_to;
    bool is_next_admission_local = false;
  };

  void check_new_seat(simulation_time now, const match_record& record, const seat& new_seat);

  const handoff_settings& settings_;
  const presence_table& presence_;
  const request_check& requests_;
  violation_log& violations_;
  simulation_time last_backend_failure_at_;
  std::vector<player_state> players_;
  boost::unordered_flat_map<match_id, match_state> matches_;
};

}  // namespace muster::bench
