#pragma once

#include <string>

#include <muster/bench/checker/violation_log.hpp>
#include <muster/bench/simulation/scenario.hpp>

namespace muster::bench {

/// Reruns `config` and returns the last `max_lines` log lines before `failure`: the messages about
/// its player or match, the shutdowns of their servers, and the backend's faults.
[[nodiscard]] std::string make_failure_trace(const scenario& config, const violation& failure,
                                             std::size_t max_lines = 80);

}  // namespace muster::bench
