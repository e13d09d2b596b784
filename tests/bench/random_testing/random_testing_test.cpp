#include <string>

#include <muster/bench/random_testing/failure_trace.hpp>
#include <muster/bench/random_testing/random_scenario.hpp>
#include <muster/bench/random_testing/random_test.hpp>
#include <muster/bench/virtual_time/virtual_run.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

TEST_CASE("the outcome of a random test does not depend on its thread count") {
  const random_test_result single_threaded =
      run_random_tests({.first_seed = 18, .seed_count = 4, .thread_count = 1});
  const random_test_result multi_threaded =
      run_random_tests({.first_seed = 18, .seed_count = 4, .thread_count = 3});
  CHECK(single_threaded.rerun_count == 1);
  CHECK(single_threaded.match_count > 0);
  CHECK(multi_threaded.match_count == single_threaded.match_count);
  CHECK(multi_threaded.hit_counts == single_threaded.hit_counts);
}

TEST_CASE(
    "a random test with many seeds fails if it misses a coverage point or a run is not "
    "reproducible") {
  random_test_result result{.seed_count = min_seeds_for_full_coverage};
  result.hit_counts.fill(1);
  REQUIRE(result.has_passed());
  SECTION("a missed coverage point") {
    result.hit_counts.at(static_cast<std::size_t>(coverage_point::stale_token)) = 0;
    CHECK(result.get_missed_coverage_points() == std::vector<std::string_view>{"stale_token"});
  }
  SECTION("a run that is not reproducible") {
    result.nondeterministic_seeds = {20};
  }
  CHECK_FALSE(result.has_passed());
}

TEST_CASE("a failure trace follows one player up to the violation") {
  const scenario test_scenario = make_real_time_scenario(
      {.lobby_count = 1, .player_count = 10, .faults = fault_profile::none});
  const std::string trace_text = make_failure_trace(
      test_scenario, {.time = simulation_time{80s}, .subject = "player 1000000003"});
  for (const char* expected_event : {"search_request", "backend stores", "search_ended",
                                     "teleport_call", "call_returned", "player_admitted"})
    CHECK(trace_text.contains(expected_event));
  CHECK_FALSE(trace_text.contains(R"("user":"1000000004","visit")"));
  CHECK_FALSE(trace_text.contains("muster.home"));
}

}  // namespace
}  // namespace muster::bench
