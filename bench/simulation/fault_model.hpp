#pragma once

#include <span>
#include <string_view>
#include <variant>

#include <muster/messages/time.hpp>

namespace muster::bench {

/// All latencies and probabilities of the simulation. They are assumptions: none was measured on
/// Roblox. A `double` field is a probability from 0 to 1, a `*_time` field is a mean, and a
/// `*_limit` field is a maximum. `get_model_parameters` describes each field and gives its key in
/// scenario files. The defaults are those of `fault_profile::none`.
struct fault_model {
  // The network.
  duration network_time = 20ms;
  double request_lost = 0;
  double request_repeated = 0;
  double request_delayed = 0;
  double reply_lost = 0;
  double reply_delayed = 0;
  duration delay_limit = 30s;
  double network_outage = 0;
  duration network_outage_limit = 90s;

  // Teleports.
  duration call_time = 300ms;
  duration departure_time = 1500ms;
  duration loading_time = 5s;
  duration presence_time = 0s;
  double call_throws = 0;
  double call_throttled = 0;
  double call_hangs = 0;
  duration hang_limit = 60s;
  double result_failure = 0;
  double result_flooded = 0;
  double result_game_full = 0;
  double result_game_ended = 0;
  double result_game_not_found = 0;
  double result_unauthorized = 0;
  double result_is_teleporting = 0;
  double result_early = 0;
  double result_late = 0;
  double result_twice = 0;
  duration result_limit = 60s;
  double teleport_silent = 0;
  duration stuck_timeout = 90s;
  double departure_late = 0;
  duration departure_limit = 5min;
  double loading_slow = 0;
  duration loading_limit = 90s;
  double never_arrives = 0;
  double crossplay_split = 0;
  double removal_delayed = 0;
  duration removal_limit = 15s;

  // Reservations.
  duration reserve_time = 400ms;
  double reserve_fails = 0;
  double reserve_hangs = 0;

  // Servers.
  duration boot_time = 2s;
  duration clock_skew = 10min;
  double console_lobbies = 0;
  double server_closes = 0;
  double server_restarts = 0;
  duration restart_warning = 60s;
  double server_crashes = 0;
  double server_moderated = 0;

  // The backend.
  duration commit_time = 2ms;
  double commit_slow = 0;
  duration commit_limit = 2s;
  double commit_fails = 0;
  double commit_unconfirmed = 0;
  double read_fails = 0;
  double backend_crashes = 0;
  duration restart_time = 3s;
  double restart_slow = 0;
  duration restart_limit = 3min;
  double actor_fails = 0;

  // The baseline strategy (`--strategy recipe`).
  duration baseline_heartbeat_interval = 1s;
  duration memory_store_time = 30ms;
  double memory_store_fails = 0;

  // Players.
  duration think_time = 3s;
  duration match_length = 90s;
  duration rejoin_time = 5s;
  duration max_action_delay = 20s;
  double parties = 0;
  double external_matches = 0;
  double intruders = 0;
  double player_quits = 0;
  double player_disconnects = 0;
  double search_canceled = 0;
  double search_duplicated = 0;
  double portal_taken = 0;
  double portal_canceled = 0;
  double ready_declined = 0;
  double ready_ignored = 0;

  // Optional game behavior. It is disabled in every `fault_profile`; random scenarios enable it.
  duration prepare_time = 0s;
  double prepare_slow = 0;
  double teleport_vetoed = 0;
  double newer_version = 0;
  double legacy_connector = 0;
  double player_data = 0;
  double player_avoids = 0;
  double single_lobby_matches = 0;
  double start_called = 0;
  double seats_opened = 0;
  double seats_locked = 0;
  double seat_released = 0;
  double player_drops_out = 0;
  double player_returns = 0;
  double players_stay = 0;
  double rematch = 0;

  friend bool operator==(const fault_model&, const fault_model&) = default;
};

enum class fault_profile { none, typical, storm };

/// A probability field of `fault_model`, with its values in the `typical` and `storm` profiles.
struct rate_parameter {
  double fault_model::* field = nullptr;
  double typical = 0;
  double storm = 0;
};

using duration_parameter = duration fault_model::*;

/// Describes one field of `fault_model`. `name` is its key in a scenario file's `[assumptions]`
/// table.
struct model_parameter {
  std::string_view name;
  std::variant<rate_parameter, duration_parameter> value;
  std::string_view description;
};

[[nodiscard]] std::span<const model_parameter> get_model_parameters();

[[nodiscard]] fault_model make_fault_model(fault_profile profile);

/// Returns `model` with every duration divided by `speedup_factor`.
[[nodiscard]] fault_model scale_durations(fault_model model, int speedup_factor);

/// Returns whether every probability in `model` is zero.
[[nodiscard]] bool is_fault_free(const fault_model& model);

}  // namespace muster::bench
