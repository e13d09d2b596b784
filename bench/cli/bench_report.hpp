#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <muster/bench/load_test/load_test.hpp>

namespace muster::cli {

/// The options and results of one run of `muster bench`.
struct bench_report {
  bench::run_options options;
  std::string fault_profile_name;
  bench::load_test_options load_test;
  std::string strategy_name = "muster";
  std::string scenario_file;  ///< Empty without `--scenario`.
  std::string queue_name = "5v5";
  /// With `--endless`: players in the batches before the reported batch.
  std::size_t earlier_player_count = 0;
  duration wall_time{};
  bench::simulation_result selected_result;
  std::optional<bench::backend_measurements> backend;  ///< Set only with `--http`.
  /// Of the other strategy, if both ran.
  std::optional<bench::simulation_result> comparison_result;

  /// Returns the outcome of the strategy `name`, or null if that strategy did not run.
  [[nodiscard]] const bench::simulation_result* find_result(std::string_view name) const {
    if (name == strategy_name) return &selected_result;
    return comparison_result ? &*comparison_result : nullptr;
  }
};

/// Describes the run before it starts, including which parts are simulated.
[[nodiscard]] std::string format_bench_header(const bench_report& report, bool uses_http);
/// Tells the user how to open the dashboard during a run with `--http`.
[[nodiscard]] std::string format_dashboard_hint(const std::string& dashboard_url, bool is_endless);
/// Returns a sentence that names the fault profile and the scenario file, if any.
[[nodiscard]] std::string format_fault_source(const bench_report& report);
[[nodiscard]] std::string format_bench_summary(const bench_report& report);
[[nodiscard]] std::string format_bench_json(const bench_report& report);
[[nodiscard]] std::string format_bench_progress(const bench::simulation_progress& current_progress);
/// Formats a table of every assumed latency and fault rate. A non-null `scenario_model` adds a
/// column with the values from the user's scenario file.
[[nodiscard]] std::string format_fault_model(const bench::fault_model* scenario_model);

}  // namespace muster::cli
