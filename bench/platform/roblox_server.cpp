#include <muster/bench/platform/roblox_server.hpp>

#include <algorithm>

#include <muster/bench/platform/platform.hpp>

namespace muster::bench {

roblox_server::roblox_server(platform& roblox, server_index index, server_info info)
    : roblox_(roblox),
      index_(index),
      info_(std::move(info)),
      clock_offset_(roblox.context.rng.next_duration(roblox.context.model.clock_skew)) {}

void roblox_server::start_server(const strategy_factory& make_strategy) {
  if (has_started()) return;
  phase_ = phase::running;
  for (observer* run_observer : roblox_.observers)
    run_observer->on_server_started(make_event_context(), info_);
  strategy_ = make_strategy(*this);
  schedule_faults();
  schedule_after(0s, [this] { close_if_empty(); });
}

void roblox_server::schedule_faults() {
  simulation_context& context = roblox_.context;
  const fault_model& model = context.model;
  const auto generate_fault_delay = [&] {
    return info_.is_reserved() ? context.rng.next_logarithmic_delay(std::min(
                                     model.match_length, context.get_remaining_fault_time()))
                               : context.rng.next_duration(context.get_remaining_fault_time());
  };
  if (context.should_inject_fault(model.server_crashes))
    schedule_after(generate_fault_delay(), [this] { stop_server(); });
  if (context.should_inject_fault(model.server_closes))
    schedule_after(generate_fault_delay(), [this] { begin_shutdown(); });
  if (context.should_inject_fault(model.server_moderated))
    schedule_after(generate_fault_delay(), [this] { begin_shutdown({.moderation = true}); });
  if (context.should_inject_fault(model.server_restarts)) {
    const duration warning_delay = generate_fault_delay();
    schedule_after(warning_delay, [this] { raise_event(restart_scheduled{}); });
    schedule_after(warning_delay + context.rng.next_latency(model.restart_warning),
                   [this] { begin_shutdown(); });
  }
  if (context.should_inject_fault(model.network_outage))
    schedule_after(generate_fault_delay(), [this] {
      roblox_.http.start_outage(
          index_, get_rng().next_duration(roblox_.context.model.network_outage_limit));
    });
}

void roblox_server::begin_shutdown(server_closing closing) {
  if (!is_accepting_players()) return;
  phase_ = phase::closing;
  is_moderated_ = closing.moderation;
  schedule_after(30s, [this] { stop_server(); });
  raise_event(closing);
}

void roblox_server::stop_server() {
  if (phase_ == phase::stopped) return;
  phase_ = phase::stopped;
  task_scope_.cancel_tasks();
  strategy_.reset();
  roblox_.http.close_connections(index_);
  for (observer* run_observer : roblox_.observers)
    run_observer->on_server_stopped(make_event_context());
  for (const player_ref player : std::exchange(players_, {}))
    if (roblox_.is_on_server(*this, player)) roblox_.disconnect_player(player.user);
}

void roblox_server::close_if_empty() {
  if (info_.is_reserved() && phase_ == phase::running && players_.empty() &&
      incoming_player_count_ == 0)
    begin_shutdown();
}

void roblox_server::raise_event(event server_event) {
  notify_observers(server_event);
  strategy_->handle_event(std::move(server_event));
}

void roblox_server::notify_observers(const event& server_event) {
  for (observer* run_observer : roblox_.observers)
    run_observer->on_event(make_event_context(), server_event);
}

player_ref roblox_server::add_player(user_id user) {
  // End any previous visit first, so that scripts never see the same user twice.
  const auto previous_visit = std::ranges::find(players_, user, &player_ref::user);
  if (previous_visit != players_.end()) remove_player(*previous_visit);
  return players_.emplace_back(player_ref{user, visit_id{++last_visit_id_}});
}

void roblox_server::remove_player(player_ref player) {
  if (std::erase(players_, player) == 0) return;
  raise_event(player_left{player});
  close_if_empty();
}

bool roblox_server::is_player_listed(player_ref player) const {
  return std::ranges::contains(players_, player);
}

void roblox_server::remove_incoming_player() {
  --incoming_player_count_;
  close_if_empty();
}

event_context roblox_server::make_event_context() const {
  return {roblox_.context.task_scheduler.now(), index_, get_server_time()};
}

server_time roblox_server::get_server_time() const {
  return server_time{roblox_.context.task_scheduler.now().time_since_epoch() + clock_offset_};
}

random_generator& roblox_server::get_rng() {
  return roblox_.context.rng;
}

void roblox_server::schedule_after(duration delay, scheduler::task action) {
  roblox_.context.task_scheduler.schedule_after(delay, task_scope_, std::move(action));
}

void roblox_server::execute_command(const command& server_command) {
  for (observer* run_observer : roblox_.observers)
    run_observer->on_command(make_event_context(), server_command);
  if (const auto* call = std::get_if<teleport_call>(&server_command)) {
    roblox_.teleports.teleport_players(*this, *call);
  } else if (const auto* reserve = std::get_if<reserve_call>(&server_command)) {
    roblox_.teleports.reserve_server(*this, *reserve);
  } else if (const auto* kick = std::get_if<kick_player>(&server_command)) {
    schedule_after(0s, [this, player = kick->player] {
      if (roblox_.is_on_server(*this, player)) roblox_.disconnect_player(player.user);
    });
  }
}

preparation_result roblox_server::prepare_player(player_ref player, const teleport_params& params) {
  simulation_context& context = roblox_.context;
  const fault_model& model = context.model;
  if (model.prepare_time == 0s) return {};
  preparation_result result{
      context.generate_latency(model.prepare_time, model.prepare_slow, model.hang_limit)};
  result.is_vetoed =
      result.elapsed < params.prepare && context.should_inject_fault(model.teleport_vetoed);
  for (observer* run_observer : roblox_.observers)
    run_observer->on_player_prepared(make_event_context(), player, params, result.is_vetoed);
  return result;
}

std::string_view roblox_server::get_join_data(player_ref player) const {
  return roblox_.get_location(player.user).join_data;
}

void roblox_server::announce_local_admission(player_ref player) {
  for (observer* run_observer : roblox_.observers)
    run_observer->on_local_admission(make_event_context(), player);
}

void roblox_server::announce_search(const search_request& search) {
  notify_observers(search);
}

void roblox_server::send_request_async(link_request&& request, duration timeout,
                                       reply_handler on_reply) {
  roblox_.http.send_link_request(index_, std::move(request), timeout, std::move(on_reply));
}

void roblox_server::finish_closing() {
  schedule_after(0s, [this] { stop_server(); });
}

}  // namespace muster::bench
