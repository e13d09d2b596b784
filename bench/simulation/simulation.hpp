#pragma once

#include <functional>

#include <muster/bench/checker/checker.hpp>
#include <muster/bench/game/game.hpp>
#include <muster/bench/simulation/statistics_collector.hpp>

namespace muster::bench {

/// Progress of a run. A player flow is one player's path from the first lobby, through a match,
/// until the player leaves.
struct simulation_progress {
  duration elapsed{};  ///< In simulation time.
  std::size_t player_count = 0;
  std::size_t flows_started = 0;
  std::size_t flows_completed = 0;
  std::size_t admitted_count = 0;
  std::size_t violation_count = 0;
};

using progress_listener = std::function<void(const simulation_progress&)>;

struct simulation_result {
  duration elapsed{};
  run_statistics statistics;
  http_statistics http_traffic;
  violation_log violations;
};

/// Returns a factory that runs Muster's connector on every server. `config` must outlive it.
[[nodiscard]] strategy_factory make_connector_factory(const scenario& config);

/// A simulated Roblox platform with a game, an invariant checker and statistics. It has no clock,
/// thread or socket: its owner advances the scheduler until `is_finished()`.
class simulation {
 public:
  /// All three references must outlive the simulation. Tasks that remain in `task_scheduler` after
  /// its destruction must not be run.
  simulation(const scenario& config, scheduler& task_scheduler, transport& backend_transport,
             strategy_factory make_strategy);
  simulation(const simulation&) = delete;
  simulation& operator=(const simulation&) = delete;

  /// `run_observer` receives all notifications from the scheduler's next advance on.
  void add_observer(observer& run_observer) { roblox_.observers.push_back(&run_observer); }
  [[nodiscard]] const std::vector<observer*>& get_observers() const { return roblox_.observers; }

  /// Returns whether every player flow has ended and every request was answered, or the run has
  /// stalled.
  [[nodiscard]] bool is_finished() const { return is_finished_; }
  [[nodiscard]] simulation_progress get_progress() const;

  /// Runs the final invariant checks and returns the result. Call once, after `is_finished()`.
  [[nodiscard]] simulation_result finish_run();

 private:
  void poll_for_completion();
  void check_all_players_matched();
  [[nodiscard]] run_statistics compute_statistics() const;

  simulation_context context_;
  platform roblox_;
  game game_;
  checker checker_;
  statistics_collector statistics_collector_;
  std::size_t flows_completed_ = 0;
  simulation_time last_progress_at_;
  bool is_finished_ = false;
};

}  // namespace muster::bench
