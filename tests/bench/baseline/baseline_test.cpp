#include <algorithm>
#include <vector>

#include <muster/bench/baseline/baseline_run.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

/// Ten solo players on one lobby, with zero engine latency and no faults.
scenario make_single_match_scenario() {
  scenario scenario_config = make_real_time_scenario(
      {.lobby_count = 1, .player_count = 10, .faults = fault_profile::none});
  scenario_config.arrival_window = 1s;
  scenario_config.fault_period = 1h;
  scenario_config.model.call_time = scenario_config.model.departure_time =
      scenario_config.model.reserve_time = 0s;
  return scenario_config;
}

/// Records the first player's teleport calls and requeues, until that player's handoff fails
/// permanently.
struct first_player_observer final : observer {
  void on_command(event_context context, const command& executed_command) override {
    if (failure_reason) return;
    if (const auto* call = std::get_if<teleport_call>(&executed_command)) {
      if (call->players.front().user != make_user_id(0) || requeue_count > 0) return;
      if (last_call_time) retry_delays.push_back(context.time - *last_call_time);
      last_call_time = context.time;
    } else if (const auto* requeue = std::get_if<search_again>(&executed_command)) {
      if (requeue->players.front().user == make_user_id(0)) ++requeue_count;
    } else if (const auto* failed = std::get_if<handoff_failed>(&executed_command)) {
      if (failed->player.user == make_user_id(0)) failure_reason = failed->reason;
    }
  }

  std::optional<simulation_time> last_call_time;
  std::vector<duration> retry_delays;  ///< Between the calls of the first handoff.
  int requeue_count = 0;
  std::optional<ticket_reason> failure_reason;
};

first_player_observer run_with_constant_fault(double fault_model::* fault_rate) {
  scenario scenario_config = make_single_match_scenario();
  scenario_config.model.*fault_rate = 1;
  first_player_observer observed;
  CHECK(run_baseline(scenario_config, {.observers = {&observed}}).violations.get_count() == 0);
  return observed;
}

TEST_CASE("with no faults the baseline starts every match full and violates no invariant") {
  const simulation_result result = run_baseline(make_real_time_scenario(
      {.lobby_count = 4, .player_count = 205, .faults = fault_profile::none}));
  CHECK(result.violations.get_count() == 0);
  CHECK(result.statistics.admitted == 200);
  CHECK(result.statistics.matches_started_full == 20);
  CHECK(result.statistics.reserve_calls > 20);  // Servers raced to claim, but no match was split.
  CHECK(result.statistics.memory_store_calls > 200);
  CHECK(result.statistics.memory_store_over_quota == 0);
}

TEST_CASE("the baseline's trace is identical for equal seeds and differs between seeds") {
  const auto get_trace_hash = [](std::uint64_t seed) {
    return run_baseline(make_real_time_scenario({seed, 3, 100, fault_profile::storm}))
        .statistics.trace_hash;
  };
  CHECK(get_trace_hash(1) == get_trace_hash(1));
  CHECK(get_trace_hash(1) != get_trace_hash(2));
}

TEST_CASE("the baseline retries with the handoff guide's delays and violates no invariant") {
  using delay_list = std::vector<duration>;
  CHECK(run_with_constant_fault(&fault_model::call_throws).retry_delays == delay_list{2s, 4s, 8s});
  CHECK(run_with_constant_fault(&fault_model::result_failure).retry_delays ==
        delay_list{1s, 1s, 1s, 1s});
  CHECK(run_with_constant_fault(&fault_model::result_flooded).retry_delays ==
        delay_list{15s, 15s, 15s, 15s});
  CHECK(run_with_constant_fault(&fault_model::result_game_full).retry_delays.empty());
}

TEST_CASE(
    "the baseline requeues a player three times after failed handoffs, then fails the search") {
  const auto fault_rate = GENERATE(&fault_model::call_throws, &fault_model::result_unauthorized,
                                   &fault_model::reserve_fails, &fault_model::memory_store_fails);
  const first_player_observer observed = run_with_constant_fault(fault_rate);
  CHECK(observed.requeue_count == 3);
  CHECK(observed.failure_reason == ticket_reason::too_many_requeues);
}

TEST_CASE("the baseline starts a partial match only if every team has its minimum size") {
  struct match_size_observer final : observer {
    void on_command(event_context, const command& executed_command) override {
      if (const auto* started = std::get_if<match_started>(&executed_command))
        min_present_count = std::min(min_present_count, started->present.size());
    }
    std::size_t min_present_count = 10;
  } match_sizes;
  scenario scenario_config = make_real_time_scenario(
      {.lobby_count = 8, .player_count = 400, .faults = fault_profile::none});
  scenario_config.model.never_arrives = 0.15;
  const run_statistics statistics =
      run_baseline(scenario_config, {.observers = {&match_sizes}}).statistics;
  CHECK(match_sizes.min_present_count == 8);
  CHECK(statistics.matches_started < statistics.matches);
}

TEST_CASE("a duplicate failure event makes the baseline's teleports overlap") {
  scenario scenario_config = make_real_time_scenario(
      {.lobby_count = 4, .player_count = 200, .faults = fault_profile::none});
  scenario_config.model.result_failure = 0.3;
  scenario_config.model.result_twice = 0.5;
  CHECK(run_baseline(scenario_config).violations.get_count(invariant::single_unresolved_teleport) >
        0);
  CHECK(run_in_virtual_time(scenario_config).violations.get_count() == 0);
}

TEST_CASE(
    "portals, shutdowns and other cases outside the handoff guide cause no baseline violation") {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    scenario scenario_config =
        make_real_time_scenario({seed, 1 + seed % 4, 120, fault_profile::storm});
    // Disable the two faults that the handoff guide itself is responsible for.
    scenario_config.model.result_twice = scenario_config.model.memory_store_fails = 0;
    const violation_log violations = run_baseline(scenario_config).violations;
    CAPTURE(seed, violations.get_count() > 0 ? violations.get_recorded().front().detail : "");
    CHECK(violations.get_count() == 0);
  }
}

TEST_CASE(
    "for both strategies, the time to the first teleport call includes the reply's network "
    "latency") {
  scenario scenario_config = make_single_match_scenario();
  scenario_config.model.network_time = 1s;
  scenario_config.model.memory_store_time = 0s;
  scenario_config.model.baseline_heartbeat_interval = 200ms;
  const auto run_simulation = GENERATE(&run_in_virtual_time, &run_baseline);
  const run_statistics statistics = run_simulation(scenario_config, {}).statistics;
  REQUIRE(statistics.match_to_teleport_samples.size() == 10);
  CHECK(statistics.match_to_teleport_samples.front() >= scenario_config.model.network_time / 2);
}

}  // namespace
}  // namespace muster::bench
