#pragma once

#include <muster/bench/virtual_time/virtual_run.hpp>

namespace muster::bench {

/// Runs a simulation in virtual time in which every server runs the handoff guide's scripts instead
/// of Muster (`--strategy recipe`). The outcome is deterministic for a given `scenario_config`.
[[nodiscard]] simulation_result run_baseline(const scenario& scenario_config,
                                             const run_listeners& listeners = {});

}  // namespace muster::bench
