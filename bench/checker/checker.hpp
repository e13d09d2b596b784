#pragma once

#include <muster/bench/checker/arrival_check.hpp>
#include <muster/bench/checker/consent_check.hpp>
#include <muster/bench/checker/match_check.hpp>
#include <muster/bench/checker/penalty_check.hpp>
#include <muster/bench/checker/return_check.hpp>
#include <muster/bench/checker/roster_check.hpp>
#include <muster/bench/checker/seat_check.hpp>
#include <muster/bench/checker/store_check.hpp>

namespace muster::bench {

/// Checks Muster's invariants from outside the backend. It reports only violations that no ordering
/// of delays and faults could explain, and shares no logic with the actors.
class checker final : public observer {
 public:
  explicit checker(const scenario& config);

  void on_server_started(event_context context, const server_info& info) override;
  void on_server_stopped(event_context context) override;
  void on_event(event_context context, const event& server_event) override;
  void on_command(event_context context, const command& server_command) override;
  void on_player_offline(user_id user) override;
  void on_local_admission(event_context context, player_ref player) override;
  void on_player_prepared(event_context context, player_ref player, const teleport_params& params,
                          bool is_vetoed) override;
  void on_backend_fault(simulation_time now, backend_fault fault) override;
  void on_match_stored(simulation_time now, const match_record& record) override;
  void on_match_erased(simulation_time now, const match_record& record) override;

  /// Returns whether every search and send on a running server has been answered.
  [[nodiscard]] bool are_all_requests_answered() const {
    return request_check_.get_unanswered_count() == 0;
  }

  /// Call once, after faults have stopped and the simulation is idle.
  void check_final_state(simulation_time now);

  violation_log violations;

 private:
  template <class Variant>
  void dispatch_message(event_context context, const Variant& message);

  presence_table presence_;
  teleport_check teleport_check_;
  request_check request_check_;
  match_check match_check_;
  seat_check seat_check_;
  consent_check consent_check_;
  store_check store_check_;
  roster_check roster_check_;
  arrival_check arrival_check_;
  penalty_check penalty_check_;
  return_check return_check_;
  /// True in virtual time. The store, roster, arrival and penalty checks require it.
  bool is_storage_observed_ = false;
};

}  // namespace muster::bench
