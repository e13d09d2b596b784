#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <muster/bench/simulation/fault_model.hpp>
#include <muster/bench/simulation/ramp.hpp>
#include <muster/messages/settings.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::bench {

/// The Roblox place ids of the simulated game.
namespace places {
inline constexpr place_id lobby{1'000};
inline constexpr place_id arena{2'000};    ///< Hosts the matches.
inline constexpr place_id dungeon{3'000};  ///< Target of portal teleports; not simulated.
}  // namespace places

/// Rate limit, timeouts and batching delays of the simulated connector.
struct connector_settings {
  int requests_per_minute = 120;  ///< The connector's share of the server's HTTP quota.
  /// Maximum time for which the backend may hold a long poll.
  duration poll_wait = 20s;
  duration request_timeout = 8s;      ///< Added to `poll_wait` for a poll.
  duration poll_hedge_interval = 4s;  ///< Interval between extra polls while a command is expected.
  duration initial_backoff = 500ms;
  duration max_backoff = 8s;
  /// The backend counts as unavailable after requests have failed for this long.
  duration unavailability_threshold = 5s;
  /// While the backend is unavailable, a player who has waited this long for admission is kicked.
  duration admission_timeout = 15min;
  duration legacy_admission_timeout = 60s;  ///< The same, for the last release's connector.
  /// For a teleport call made while the backend is unavailable.
  duration fallback_call_timeout = 30s;
  duration short_batch_delay = 1s;  ///< For a low-priority event that no player waits on.
  duration long_batch_delay = 10s;  ///< For an event that can be sent with the next batch.
  duration status_interval = 10s;
  /// Maximum time for the game to prepare a player for a fallback call.
  duration fallback_prepare_timeout = 10s;
};

/// All inputs of one simulation run.
struct scenario {
  std::uint64_t seed = 1;
  std::size_t lobby_count = 1;
  std::size_t player_count = 0;
  std::size_t batch_index = 0;   ///< Number of earlier runs against the same backend.
  duration arrival_window{};     ///< New players arrive at a constant rate over this period.
  std::vector<ramp_point> ramp;  ///< If not empty, replaces the constant arrival rate.
  /// New players wait while this many player flows are in progress.
  std::size_t max_online_players = 0;
  duration fault_period{};  ///< Faults are injected for this long from the start of the run.
  /// After `fault_period`, the run is stalled if no player flow ends for this long.
  duration stall_timeout{};
  /// The backend crashes or is overloaded, so some players may stay unmatched.
  bool is_backend_degraded = false;
  /// User-defined rules and timings may leave players unmatched.
  bool is_from_scenario_file = false;
  /// A retry must wait for the failed call to return, even after its failure event. Muster requires
  /// this; Roblox does not.
  bool retry_awaits_return = true;
  bool uses_connector = true;  ///< If false, no server has any protocol feature.
  fault_model model;
  connector_settings connector;
  universe_settings backend;  ///< Players search in the first queue.

  [[nodiscard]] const queue_rules& get_queue() const {
    check_invariant(!backend.queues.empty(), "the scenario has a queue");
    return backend.queues.front();
  }
  /// Returns null if there is no queue called `name`.
  [[nodiscard]] const queue_rules* find_queue(std::string_view name) const;
  [[nodiscard]] std::size_t get_seats_per_match() const;
  /// Returns the time from the claim of a queue's match to its arrival deadline.
  [[nodiscard]] duration get_arrival_timeout() const {
    return get_queue().match.arrival_deadline.value_or(backend.handoff.arrival_deadline);
  }
  /// Returns the arrival time of the player at `player_index`, from the start of the run.
  [[nodiscard]] duration get_arrival_time(std::size_t player_index) const;
};

/// The command-line options from which a scenario is built.
struct run_options {
  std::uint64_t seed = 1;
  std::size_t lobby_count = 40;
  std::size_t player_count = 1'000;
  fault_profile faults = fault_profile::typical;
  bool access_codes = false;
};

/// Returns a 5v5 scenario with realistic timings and the backend's default settings.
[[nodiscard]] scenario make_real_time_scenario(const run_options& options);

/// Divisors that `make_time_scaled_scenario` applies to platform and backend durations.
inline constexpr int platform_speedup_factor = 10;
inline constexpr int backend_speedup_factor = 5;

/// Returns the 5v5 scenario with shorter durations, for a run against the wall clock. The backend's
/// timeouts are shortened only if `options` enables faults, since they never expire otherwise.
[[nodiscard]] scenario make_time_scaled_scenario(const run_options& options);

}  // namespace muster::bench
