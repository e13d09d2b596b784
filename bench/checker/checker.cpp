#include <muster/bench/checker/checker.hpp>

namespace muster::bench {

checker::checker(const scenario& config)
    : presence_(config),
      teleport_check_(config, violations),
      request_check_(config, violations),
      match_check_(config, request_check_, violations),
      seat_check_(config, request_check_, violations),
      consent_check_(config, request_check_, violations),
      store_check_(request_check_, violations),
      roster_check_(config, request_check_, violations),
      arrival_check_(config, presence_, violations),
      penalty_check_(config, presence_, request_check_, violations),
      return_check_(config, presence_, violations) {}

void checker::on_server_started(event_context context, const server_info& info) {
  presence_.on_server_started(context, info);
  match_check_.on_server_started(context, info);
  roster_check_.on_server_started(context, info);
}

void checker::on_server_stopped(event_context context) {
  presence_.on_server_stopped(context);
  request_check_.on_server_stopped(context);
  match_check_.on_server_stopped(context);
  seat_check_.on_server_stopped(context);
  consent_check_.on_server_stopped(context);
}

template <class Variant>
void checker::dispatch_message(event_context context, const Variant& message) {
  std::visit(
      [&](const auto& payload) {
        presence_.handle_message(context, payload);
        teleport_check_.handle_message(context, payload);
        request_check_.handle_message(context, payload);
        match_check_.handle_message(context, payload);
        seat_check_.handle_message(context, payload);
        consent_check_.handle_message(context, payload);
        return_check_.handle_message(context, payload);
        if (!is_storage_observed_) return;
        store_check_.handle_message(context, payload);
        roster_check_.handle_message(context, payload);
        arrival_check_.handle_message(context, payload);
        penalty_check_.handle_message(context, payload);
      },
      message);
}

void checker::on_event(event_context context, const event& server_event) {
  dispatch_message(context, server_event);
}

void checker::on_command(event_context context, const command& server_command) {
  dispatch_message(context, server_command);
}

void checker::on_player_offline(user_id user) {
  teleport_check_.on_player_offline(user);
  return_check_.on_player_offline(user);
}

void checker::on_local_admission(event_context context, player_ref player) {
  match_check_.on_local_admission(context, player);
  penalty_check_.on_local_admission(player);
}

void checker::on_player_prepared(event_context context, player_ref player,
                                 const teleport_params& params, bool is_vetoed) {
  consent_check_.on_player_prepared(context, player, params, is_vetoed);
}

void checker::on_backend_fault(simulation_time now, backend_fault fault) {
  is_storage_observed_ = true;
  arrival_check_.on_backend_fault(now, fault);
  penalty_check_.on_backend_fault(now, fault);
}

void checker::on_match_stored(simulation_time now, const match_record& record) {
  match_check_.on_match_stored(record);
  store_check_.on_match_stored(now, record);
  roster_check_.on_match_stored(now, record);
  arrival_check_.on_match_stored(now, record);
  penalty_check_.on_match_stored(now, record);
}

void checker::on_match_erased(simulation_time now, const match_record& record) {
  store_check_.on_match_erased(now, record);
  roster_check_.on_match_erased(record);
  arrival_check_.on_match_erased(record);
  penalty_check_.on_match_erased(record);
}

void checker::check_final_state(simulation_time now) {
  request_check_.check_final_state(now, teleport_check_);
  match_check_.check_final_state(now, teleport_check_);
}

}  // namespace muster::bench
