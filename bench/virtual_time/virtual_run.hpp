#pragma once

#include <vector>

#include <muster/bench/simulation/simulation.hpp>

namespace muster::bench {

struct run_listeners {
  progress_listener on_progress;  ///< Called once per second of simulation time.
  std::vector<observer*> observers;
};

/// Calls `run_step`, which must advance the scheduler, until `active_simulation` is finished.
void run_until_finished(simulation& active_simulation, const run_listeners& listeners,
                        const std::function<void()>& run_step);

/// Runs `config` against the production actors in virtual time. The result is deterministic,
/// although a large simulation runs on a second thread when one is available.
[[nodiscard]] simulation_result run_in_virtual_time(const scenario& config,
                                                    const run_listeners& listeners = {});

}  // namespace muster::bench
