#pragma once

#include <string>

#include <muster/bench/report/recording.hpp>

namespace muster::bench {

/// Renders a self-contained HTML page that compares the two strategies' runs of `scenario_config`.
/// `fault_source` is plain text that names the fault profile and the scenario file.
[[nodiscard]] std::string render_html_report(const scenario& scenario_config,
                                             const std::string& fault_source,
                                             const recording& muster_run,
                                             const recording& baseline_run);

}  // namespace muster::bench
