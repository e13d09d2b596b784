#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include <muster/bench/load_test/backend_processes.hpp>
#include <muster/bench/load_test/load_test_options.hpp>
#include <muster/bench/load_test/reconnect_monitor.hpp>
#include <muster/bench/simulation/random_generator.hpp>
#include <muster/bench/simulation/scheduler.hpp>

namespace muster::bench {

struct fault_record {
  process_fault kind = process_fault::kill;
  simulation_time start_time;
  std::size_t players_online = 0;
  duration first_recovery_delay{};  ///< Delay until the first new request succeeded.
  /// Delay until every game server had a successful request. `nullopt` if the next fault started
  /// first.
  std::optional<duration> full_recovery_delay;
};

/// Injects a load test's process faults into the backend, one at a time. Never blocks, so the
/// simulation keeps running during a fault.
class fault_injector {
 public:
  fault_injector(const load_test_options& options, const scenario& scenario_config,
                 backend_processes& backend, reconnect_monitor& monitor);

  /// Must be called frequently. Throws if the backend does not recover within two minutes.
  void run_due_steps(simulation_time now, std::size_t players_online);

  [[nodiscard]] bool is_done() const;
  [[nodiscard]] const std::vector<fault_record>& get_records() const { return records_; }

 private:
  /// `action` runs once `is_ready` returns true and all earlier steps have run.
  struct fault_step {
    std::function<bool()> is_ready;
    std::function<void()> action;
  };

  void start_fault(process_fault kind, std::size_t players_online);
  void kill_node(std::size_t node_index);
  void freeze_node(std::size_t node_index);
  void restart_node(std::size_t node_index);
  void restart_store();

  void queue_node_start(std::size_t node_index);
  void queue_monitor_reset(std::function<bool()> is_down);
  void queue_recovery_wait();
  void queue_delay(duration delay);
  void queue_step(std::function<bool()> is_ready, std::function<void()> action = [] {});

  const load_test_options& options_;
  backend_processes& backend_;
  reconnect_monitor& monitor_;
  std::deque<std::pair<simulation_time, process_fault>> scheduled_faults_;
  std::deque<fault_step> steps_;  ///< The remaining steps of the current fault.
  std::optional<child_process> store_command_;
  std::vector<fault_record> records_;
  simulation_time now_;
  simulation_time step_start_time_;
};

}  // namespace muster::bench
