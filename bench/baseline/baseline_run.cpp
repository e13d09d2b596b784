#include <muster/bench/baseline/baseline_run.hpp>

#include <muster/bench/baseline/handoff_guide.hpp>
#include <muster/bench/baseline/lobby_script.hpp>
#include <muster/bench/baseline/match_script.hpp>
#include <muster/bench/baseline/matchmaking_service.hpp>

namespace muster::bench {
namespace baseline {
namespace {

class baseline_strategy final : public strategy {
 public:
  baseline_strategy(script_host& host, simulation_context& context, memory_store& store)
      : server_(host, context, store) {}

  void handle_event(event&& game_event) override {
    std::visit(
        [this](const auto& payload) {
          lobby_.handle_event(payload);
          teleports_.handle_event(payload);
          server_.handle_event(payload);
          if (server_.host.get_info().hosts_matches) match_.handle_event(payload);
        },
        game_event);
  }

 private:
  script_context server_;
  lobby_script lobby_{server_};
  non_match_teleports teleports_{server_};
  match_script match_{server_, teleports_};
};

// The invariant checker reads its limits from the scenario. The handoff guide counts thrown calls
// and failure events separately, and its only deadline is the claim's expiry.
scenario apply_guide_limits(scenario scenario_config) {
  teleport_settings& teleport_limits = scenario_config.backend.teleports;
  teleport_limits.match_policy = policy_name::guide;
  teleport_limits.guide.max_calls = 2 * handoff_guide::max_attempts;
  teleport_limits.deadline = handoff_guide::claim_lifetime;
  scenario_config.retry_awaits_return = false;
  // The guide's scripts have no protocol features, such as showing a return reason.
  scenario_config.uses_connector = false;
  // The guide has no teleport preparation step and no ready check.
  teleport_limits.prepare = 0s;
  for (queue_rules& queue : scenario_config.backend.queues) queue.match.ready_check.reset();
  return scenario_config;
}

}  // namespace
}  // namespace baseline

simulation_result run_baseline(const scenario& scenario_config, const run_listeners& listeners) {
  const scenario adjusted_scenario = baseline::apply_guide_limits(scenario_config);
  scheduler task_scheduler;
  simulation_context service_context(adjusted_scenario, task_scheduler);
  // Must differ from the simulation's random sequence.
  service_context.rng = random_generator{~scenario_config.seed};
  baseline::matchmaking_service service(service_context);
  baseline::memory_store store(service_context, baseline::handoff_guide::claim_lifetime);
  simulation baseline_simulation(
      adjusted_scenario, task_scheduler, service, [&](script_host& host) {
        return std::make_unique<baseline::baseline_strategy>(host, service_context, store);
      });
  run_until_finished(baseline_simulation, listeners,
                     [&] { task_scheduler.advance_to(task_scheduler.get_next_due_time()); });

  simulation_result result = baseline_simulation.finish_run();
  result.statistics.memory_store_calls = store.get_call_count();
  result.statistics.memory_store_over_quota = store.get_over_quota_count();
  return result;
}

}  // namespace muster::bench
