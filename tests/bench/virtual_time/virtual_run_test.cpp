#include <muster/bench/virtual_time/virtual_run.hpp>

#include <string>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

std::string describe_first_violation(const simulation_result& result) {
  if (result.violations.get_count() == 0) return "";
  const violation& first_violation = result.violations.get_recorded().front();
  return first_violation.subject + " " + first_violation.detail;
}

simulation_result run_with_options(const run_options& options) {
  return run_in_virtual_time(make_real_time_scenario(options));
}

TEST_CASE("with no faults every full match is played, within the request budget") {
  const simulation_result result =
      run_with_options({.lobby_count = 4, .player_count = 205, .faults = fault_profile::none});
  CHECK(describe_first_violation(result).empty());
  CHECK(result.statistics.admitted == 200);
  CHECK(result.statistics.never_played == 5);
  CHECK(result.statistics.matches_started_full == 20);
  CHECK(result.statistics.reserve_calls == 0);
  CHECK(result.http_traffic.request_count <= std::uint64_t{8} * 205);
  CHECK(result.http_traffic.peak_requests_per_minute <= 120);
}

TEST_CASE("with no faults and default settings, a slow place turns nobody away") {
  scenario config = make_real_time_scenario(
      {.lobby_count = 10, .player_count = 1'000, .faults = fault_profile::none});
  config.model.loading_time = GENERATE(12s, 20s);
  const simulation_result result = run_in_virtual_time(config);
  CHECK(describe_first_violation(result).empty());
  CHECK(result.statistics.rejected_players == 0);
  CHECK(result.statistics.never_played == 0);
}

TEST_CASE("an explicit overdue_after replaces slow players, who are counted by reason") {
  scenario config = make_real_time_scenario(
      {.lobby_count = 4, .player_count = 205, .faults = fault_profile::none});
  config.model.loading_time = 12s;
  config.backend.queues.front().match.overdue_after = 20s;
  config.is_from_scenario_file = true;  // With this setting, a replacement may miss the start.
  const simulation_result result = run_in_virtual_time(config);
  const run_statistics& statistics = result.statistics;
  CHECK(describe_first_violation(result).empty());
  CHECK(statistics.rejected_players > 0);
  CHECK(statistics.rejected_players_by_reason.at(std::to_underlying(return_reason::replaced)) ==
        statistics.rejected_players);
  CHECK(statistics.never_played_by_reason.at(std::to_underlying(exit_reason::expired)) > 0);
}

TEST_CASE("the same seed gives the same run, and a different seed gives a different run") {
  const auto compute_trace_hash = [](std::uint64_t seed) {
    return run_with_options({seed, 3, 100, fault_profile::storm}).statistics.trace_hash;
  };
  const std::size_t first_hash = compute_trace_hash(1);
  CHECK(compute_trace_hash(2) != first_hash);
  CHECK(compute_trace_hash(1) == first_hash);
}

TEST_CASE("the actors preserve every invariant under the storm fault profile") {
  run_statistics totals;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    const simulation_result result =
        run_with_options({seed, 1 + seed % 6, 120, fault_profile::storm, seed % 2 == 0});
    CAPTURE(seed);
    CHECK(describe_first_violation(result).empty());
    totals.admitted += result.statistics.admitted;
    totals.retries += result.statistics.retries;
    totals.requeued_players += result.statistics.requeued_players;
    totals.rejected_players += result.statistics.rejected_players;
    totals.reserve_calls += result.statistics.reserve_calls;
  }
  CHECK(totals.admitted > 40 * 120 / 2);
  CHECK(std::min({totals.retries, totals.requeued_players, totals.rejected_players,
                  totals.reserve_calls}) > 0);
}

}  // namespace
}  // namespace muster::bench
