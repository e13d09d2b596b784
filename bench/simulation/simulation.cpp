#include <muster/bench/simulation/simulation.hpp>

#include <format>

#include <muster/bench/connector/connector.hpp>

namespace muster::bench {

strategy_factory make_connector_factory(const scenario& config) {
  return
      [&config](script_host& host) { return std::make_unique<connector>(host, config.connector); };
}

simulation::simulation(const scenario& config, scheduler& task_scheduler,
                       transport& backend_transport, strategy_factory make_strategy)
    : context_(config, task_scheduler),
      roblox_(context_, backend_transport, std::move(make_strategy)),
      game_(roblox_),
      checker_(config),
      statistics_collector_(config),
      last_progress_at_(config.fault_period) {
  roblox_.observers = {&checker_, &statistics_collector_, &game_};
  task_scheduler.schedule_after(0s, [this] {
    roblox_.open_lobbies();
    game_.start_arrivals();
    poll_for_completion();
  });
}

void simulation::poll_for_completion() {
  const simulation_time now = context_.task_scheduler.now();
  if (std::exchange(flows_completed_, game_.get_completed_flow_count()) !=
      game_.get_completed_flow_count())
    last_progress_at_ = std::max(last_progress_at_, now);
  is_finished_ =
      (flows_completed_ == context_.config.player_count && checker_.are_all_requests_answered()) ||
      now > last_progress_at_ + context_.config.stall_timeout;
  if (!is_finished_)
    context_.task_scheduler.schedule_after(100ms, [this] { poll_for_completion(); });
}

simulation_progress simulation::get_progress() const {
  return {.elapsed = context_.task_scheduler.now().time_since_epoch(),
          .player_count = context_.config.player_count,
          .flows_started = game_.get_started_flow_count(),
          .flows_completed = game_.get_completed_flow_count(),
          .admitted_count = statistics_collector_.get_counters().admitted,
          .violation_count = checker_.violations.get_count()};
}

simulation_result simulation::finish_run() {
  const simulation_time now = context_.task_scheduler.now();
  checker_.check_final_state(now);
  if (const std::size_t unfinished_count =
          context_.config.player_count - game_.get_completed_flow_count();
      unfinished_count > 0)
    checker_.violations.add_violation(
        invariant::liveness, now, "the run",
        std::format("stalled before the flows of {} players ended", unfinished_count));
  if (is_fault_free(context_.model) && !context_.config.is_backend_degraded &&
      !context_.config.is_from_scenario_file)
    check_all_players_matched();
  return {now.time_since_epoch(), compute_statistics(), roblox_.http.get_statistics(),
          checker_.violations};
}

run_statistics simulation::compute_statistics() const {
  run_statistics statistics = statistics_collector_.compute_statistics();
  for (std::size_t index = 0; index < context_.config.player_count; ++index) {
    if (statistics_collector_.has_played(index)) continue;
    ++statistics.never_played;
    ++statistics.never_played_by_reason.at(std::to_underlying(game_.get_exit_reason(index)));
  }
  return statistics;
}

// Without this check, a backend that forms no matches would violate no invariant.
void simulation::check_all_players_matched() {
  const scenario& config = context_.config;
  const std::size_t matchable_count =
      config.player_count - config.player_count % config.get_seats_per_match();
  if (const std::size_t admitted_count = statistics_collector_.get_counters().admitted;
      admitted_count < matchable_count)
    checker_.violations.add_violation(
        invariant::liveness, context_.task_scheduler.now(), "the run",
        std::format("had no faults, yet only {} of {} players started a match", admitted_count,
                    matchable_count));
}

}  // namespace muster::bench
