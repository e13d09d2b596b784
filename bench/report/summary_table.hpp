#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <muster/bench/simulation/simulation.hpp>

namespace muster::bench {

/// One value in a run's summary table, with the label of its row.
struct summary_cell {
  std::string_view label;
  std::string text;
  bool is_detail = false;         ///< Shown indented, as a breakdown of the preceding row.
  bool is_unused_reason = false;  ///< The count of a reason that did not occur.
};

/// Returns the same rows in the same order for every run.
[[nodiscard]] std::vector<summary_cell> make_summary_cells(const simulation_result& run,
                                                           std::size_t player_count);

/// Returns text such as "45 ms" or "1.3 s".
[[nodiscard]] std::string format_latency(duration interval);
/// Returns text such as "20,000".
[[nodiscard]] std::string format_count(std::size_t count);
/// Formats the value of `parameter` in `model`, such as "0.5%" or "30 s".
[[nodiscard]] std::string format_parameter_value(const model_parameter& parameter,
                                                 const fault_model& model);

}  // namespace muster::bench
