#pragma once

#include <muster/bench/simulation/random_generator.hpp>
#include <muster/bench/simulation/scenario.hpp>
#include <muster/bench/simulation/scheduler.hpp>

namespace muster::bench {

/// State shared by all components of one simulation.
struct simulation_context {
  simulation_context(const scenario& config, scheduler& task_scheduler)
      : config(config), model(config.model), task_scheduler(task_scheduler), rng(config.seed) {}

  const scenario& config;
  const fault_model& model;
  scheduler& task_scheduler;
  random_generator rng;

  /// Zero or negative once the fault period has ended.
  [[nodiscard]] duration get_remaining_fault_time() const {
    return simulation_time{config.fault_period} - task_scheduler.now();
  }

  /// Returns true with `probability` during the fault period, and false after it.
  bool should_inject_fault(double probability) {
    return get_remaining_fault_time() > 0s && rng.next_bool(probability);
  }

  /// Returns a latency around `mean`. If a fault is injected (with `probability`), returns a
  /// uniformly distributed latency of at most `max_latency` instead.
  duration generate_latency(duration mean, double probability, duration max_latency) {
    return should_inject_fault(probability) ? rng.next_duration(max_latency)
                                            : rng.next_latency(mean);
  }
};

}  // namespace muster::bench
