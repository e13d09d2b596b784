#pragma once

#include <filesystem>

#include <muster/bench/load_test/fault_injector.hpp>
#include <muster/bench/load_test/memory_probe.hpp>
#include <muster/bench/simulation/simulation.hpp>

namespace muster::bench {

/// One periodic sample of the backend's resource usage. The player and search counts are
/// cumulative.
struct resource_sample {
  simulation_time time;
  std::size_t joined_count = 0;
  std::size_t admitted_count = 0;
  std::size_t shed_count = 0;
  duration cpu_time{};
  std::size_t memory_bytes = 0;
  std::size_t actor_count = 0;
  std::size_t sqlite_bytes = 0;
};

struct backend_measurements {
  duration cpu_time{};  ///< From the start of the load until the last player finished.
  std::vector<duration> thread_cpu_times;  ///< Of the first node, since that node started.
  memory_usage memory;
  std::size_t shed_search_count = 0;
  /// Searches that expired, or failed other than by shedding.
  std::size_t failed_search_count = 0;
  percentiles search_to_teleport;  ///< Measured by the bench, so it includes backend stalls.
  std::vector<fault_record> injected_faults;
  std::vector<resource_sample> samples;  ///< Empty unless the test has a fixed arrival rate.
};

/// In an endless test, describes only the last batch of players.
struct load_test_result {
  std::size_t player_count = 0;
  /// Players in earlier batches, none of which had a violation.
  std::size_t earlier_player_count = 0;
  simulation_result run_result;
  backend_measurements backend;
};

struct load_test_callbacks {
  /// Called once the backend listens.
  std::function<void(const std::string& dashboard_url)> on_dashboard_ready;
  progress_listener on_progress;
  /// Called when Ctrl-C stops an endless test from adding players.
  std::function<void()> on_arrivals_stopped;
};

/// Raises the open-file limit to its maximum, and returns how many lobbies fit within it.
[[nodiscard]] std::size_t get_max_lobby_count();

/// Starts `muster serve` from `executable` and runs the simulation against it in real time. Raises
/// this process's open-file limit and caps the number of online players to stay within it.
/// Throws before the run if the lobbies alone exceed that limit, and during the run if the backend
/// fails.
[[nodiscard]] load_test_result run_load_test(scenario scenario_config,
                                             const std::filesystem::path& executable,
                                             const load_test_callbacks& callbacks,
                                             const load_test_options& options);

}  // namespace muster::bench
