#pragma once

#include <vector>

#include <muster/bench/virtual_time/virtual_run.hpp>

namespace muster::bench {

/// A simulation's outcome, plus the samples that the report's charts need.
struct recording {
  simulation_result run;
  /// Per matched ticket: from search to match notification. Sorted.
  std::vector<duration> search_times;
  /// Per player: from first search to match start. Sorted.
  std::vector<duration> end_to_end_times;
  std::size_t teleport_call_count = 0;
  std::vector<simulation_progress> progress_history;  ///< One entry per simulated second.
};

using simulation_runner = simulation_result (*)(const scenario&, const run_listeners&);

[[nodiscard]] recording record_run(simulation_runner run_simulation,
                                   const scenario& scenario_config,
                                   const progress_listener& on_progress = {});

}  // namespace muster::bench
