#pragma once

#include <string>

#include <muster/bench/random_testing/random_test.hpp>
#include <muster/bench/simulation/scenario.hpp>

namespace muster::cli {

/// Implements `muster bench --campaign`: runs one random simulation per seed and prints the
/// results. Returns false if any check failed.
[[nodiscard]] bool run_and_report_random_tests(const bench::random_test_options& options,
                                               bool print_json);

/// Formats `replay_command` and the trace of the events that led to `failure`.
[[nodiscard]] std::string format_failure_report(const std::string& replay_command,
                                                const bench::scenario& scenario_config,
                                                const bench::violation& failure);

}  // namespace muster::cli
