#pragma once

#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/request_check.hpp>

namespace muster::bench {

/// Checks match durability against the committed writes: no state is announced before it is stored,
/// and a stored match is neither rolled back nor erased before it has ended.
class store_check {
 public:
  store_check(const request_check& requests, violation_log& violations)
      : requests_(requests), violations_(violations) {}

  void on_match_stored(simulation_time now, const match_record& record);
  void on_match_erased(simulation_time now, const match_record& record);

  void handle_message(event_context context, const search_ended& ended);
  void handle_message(event_context context, const teleport_call& call);
  void handle_message(event_context context, const player_admitted& admitted);
  void handle_message(event_context context, const match_started& started);
  static void handle_message(event_context, const auto&) {}

 private:
  /// Kept after the record is erased, because notifications can arrive later.
  struct match_history {
    std::uint64_t revision = 0;  ///< Zero after the record is erased.
    match_phase phase = match_phase::gathering;
    bool has_started = false;
    std::vector<user_id> ever_seated;
  };

  void check_seat(event_context context, const match_id& match, user_id user);

  const request_check& requests_;
  violation_log& violations_;
  boost::unordered_flat_map<match_id, match_history> matches_;
};

}  // namespace muster::bench
