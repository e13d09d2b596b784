#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <muster/bench/simulation/scenario.hpp>

namespace muster::bench {

enum class process_fault {
  kill,     ///< Sends SIGKILL to the node that owns the universe, then restarts that node.
  freeze,   ///< Sends SIGSTOP to the owning node, and SIGCONT once another node has taken over.
  restart,  ///< Rolling restart: sends SIGTERM to each node in turn and restarts it.
  restart_store,  ///< Restarts PostgreSQL.
};

struct backend_deployment {
  std::string store_url;  ///< A PostgreSQL URL. Empty for SQLite.
  std::size_t node_count = 1;
  std::string lease;             ///< The value of `muster serve --lease`. Empty for the default.
  std::size_t thread_count = 0;  ///< Per node. 0 for the default.
};

/// The load and the faults of a real-time test against `muster serve`.
struct load_test_options {
  backend_deployment backend;
  /// Injected in order, each at a random time within its slot.
  std::vector<process_fault> process_faults;
  std::size_t round_count = 1;  ///< Repetitions of `process_faults`.
  /// A shell command that returns once PostgreSQL is available again.
  std::string restart_store_command;
  std::size_t arrival_rate = 0;  ///< New players per second. 0 keeps the scenario's rate.
  std::size_t surge_factor = 1;  ///< Multiplies `arrival_rate` in the middle third of the run.
  std::size_t cpu_percent = 0;   ///< Backend CPU limit, in percent of one core. 0 for no limit.
  bool is_soak_test = false;     ///< Shortens all of the backend's retention times to 30 s.
  bool is_endless = false;       ///< Runs one batch of players after another until Ctrl-C.
};

/// Throws a `std::runtime_error` that names the command-line flags if `options` are inconsistent.
void validate_load_test_options(const load_test_options& options);

/// Adjusts the arrival schedule and the backend settings of `scenario_config` to `options`.
void apply_load_test_options(scenario& scenario_config, const load_test_options& options);

}  // namespace muster::bench
