#include <muster/bench/simulation/fault_model.hpp>

#include <algorithm>
#include <array>

namespace muster::bench {
namespace {

constexpr auto model_parameter_table = std::to_array<model_parameter>({
    {"network_time", &fault_model::network_time,
     "Mean time of a request or a reply on the network"},
    {"request_lost", rate_parameter{&fault_model::request_lost, 0.005, 0.05},
     "A request never reaches the backend"},
    {"request_repeated", rate_parameter{&fault_model::request_repeated, 0.002, 0.05},
     "A duplicate of a request reaches the backend later"},
    {"request_delayed", rate_parameter{&fault_model::request_delayed, 0.005, 0.05},
     "A request is delayed in transit"},
    {"reply_lost", rate_parameter{&fault_model::reply_lost, 0.005, 0.05},
     "A reply never reaches the game server"},
    {"reply_delayed", rate_parameter{&fault_model::reply_delayed, 0.005, 0.05},
     "A reply is delayed in transit"},
    {"delay_limit", &fault_model::delay_limit,
     "Maximum delay of a request, a duplicate or a reply"},
    {"server_cut_off", rate_parameter{&fault_model::network_outage, 0.02, 0.25},
     "A server temporarily loses its network connection"},
    {"cut_off_limit", &fault_model::network_outage_limit,
     "Maximum duration of a server's network outage"},
    {"call_time", &fault_model::call_time, "Mean time for TeleportAsync to return"},
    {"departure_time", &fault_model::departure_time,
     "Mean time from a call to the player's departure or failure"},
    {"loading_time", &fault_model::loading_time, "Mean time from a departure to the arrival"},
    {"call_throws", rate_parameter{&fault_model::call_throws, 0.01, 0.08}, "TeleportAsync throws"},
    {"call_throttled", rate_parameter{&fault_model::call_throttled, 0.003, 0.03},
     R"(TeleportAsync throws "already in progress or throttled")"},
    {"call_hangs", rate_parameter{&fault_model::call_hangs, 0.003, 0.04},
     "TeleportAsync is slow to return or throw"},
    {"hang_limit", &fault_model::hang_limit, "Maximum hang of TeleportAsync or ReserveServerAsync"},
    {"result_failure", rate_parameter{&fault_model::result_failure, 0.02, 0.1},
     "A player's teleport fails with Failure"},
    {"result_flooded", rate_parameter{&fault_model::result_flooded, 0.005, 0.04},
     "A player's teleport fails with Flooded"},
    {"result_game_full", rate_parameter{&fault_model::result_game_full, 0.001, 0.01},
     "A player's teleport fails with GameFull"},
    {"result_game_ended", rate_parameter{&fault_model::result_game_ended, 0.001, 0.01},
     "A player's teleport fails with GameEnded"},
    {"result_game_not_found", rate_parameter{&fault_model::result_game_not_found, 0.0005, 0.005},
     "A player's teleport fails with GameNotFound"},
    {"result_unauthorized", rate_parameter{&fault_model::result_unauthorized, 0.001, 0.01},
     "A player's teleport fails with Unauthorized"},
    {"result_is_teleporting", rate_parameter{&fault_model::result_is_teleporting, 0.005, 0.05},
     "A player's teleport reports IsTeleporting, and continues"},
    {"result_early", rate_parameter{&fault_model::result_early, 0.1, 0.25},
     "A result fires before its call returns"},
    {"result_late", rate_parameter{&fault_model::result_late, 0.05, 0.2}, "A result fires late"},
    {"result_twice", rate_parameter{&fault_model::result_twice, 0.05, 0.25},
     "A result fires a second time"},
    {"result_limit", &fault_model::result_limit, "Maximum delay of a late or repeated result"},
    {"teleport_silent", rate_parameter{&fault_model::teleport_silent, 0.001, 0.01},
     "A player's teleport neither happens nor fails"},
    {"stuck_patience", &fault_model::stuck_timeout,
     "Mean time that a player with a silent teleport waits before disconnecting"},
    {"departure_late", rate_parameter{&fault_model::departure_late, 0.001, 0.01},
     "A player departs late, as with the Roblox menu open"},
    {"departure_limit", &fault_model::departure_limit, "Maximum delay of a late departure"},
    {"loading_slow", rate_parameter{&fault_model::loading_slow, 0.005, 0.04},
     "A player loads slowly"},
    {"loading_limit", &fault_model::loading_limit, "Maximum duration of slow loading"},
    {"never_arrives", rate_parameter{&fault_model::never_arrives, 0.003, 0.02},
     "A player departs and never arrives"},
    {"crossplay_split", rate_parameter{&fault_model::crossplay_split, 0.001, 0.01},
     "A player joins a second server with the same reserved id"},
    {"removal_lags", rate_parameter{&fault_model::removal_delayed, 0.02, 0.2},
     "PlayerRemoving fires late, maybe after the arrival elsewhere"},
    {"removal_limit", &fault_model::removal_limit, "Maximum delay of PlayerRemoving"},
    {"reserve_time", &fault_model::reserve_time, "Mean time for ReserveServerAsync to return"},
    {"reserve_fails", rate_parameter{&fault_model::reserve_fails, 0.02, 0.3},
     "ReserveServerAsync throws"},
    {"reserve_hangs", rate_parameter{&fault_model::reserve_hangs, 0.01, 0.1},
     "ReserveServerAsync is slow to return or throw"},
    {"boot_time", &fault_model::boot_time,
     "Mean time from the first departure for a reserved server to its start"},
    {"clock_skew", &fault_model::clock_skew, "Maximum difference between two servers' clocks"},
    {"console_lobbies", rate_parameter{&fault_model::console_lobbies, 0.05, 0.2},
     "A lobby is for consoles with cross-play off"},
    {"server_closes", rate_parameter{&fault_model::server_closes, 0.02, 0.12},
     "A server shuts down with no warning"},
    {"server_restarts", rate_parameter{&fault_model::server_restarts, 0.01, 0.06},
     "A server is warned of a restart, and then shuts down"},
    {"restart_warning", &fault_model::restart_warning,
     "Mean time from a restart warning to the shutdown"},
    {"server_vanishes", rate_parameter{&fault_model::server_crashes, 0.005, 0.08},
     "A server crashes, and drops its players"},
    {"commit_time", &fault_model::commit_time, "Mean time of a commit, in virtual time"},
    {"commit_slow", rate_parameter{&fault_model::commit_slow, 0.0005, 0.005},
     "A commit is slow, in virtual time"},
    {"commit_limit", &fault_model::commit_limit, "Maximum duration of a slow commit"},
    {"commit_fails", rate_parameter{&fault_model::commit_fails, 0.0001, 0.005},
     "A commit fails and has no effect, in virtual time"},
    {"commit_unconfirmed", rate_parameter{&fault_model::commit_unconfirmed, 0.0001, 0.005},
     "A commit takes effect and still reports an error, in virtual time"},
    {"read_fails", rate_parameter{&fault_model::read_fails, 0.1, 0.3},
     "Reading the store fails, after a commit error or a restart"},
    {"backend_crashes", rate_parameter{&fault_model::backend_crashes, 0.05, 0.4},
     "The backend crashes within a given minute, in virtual time"},
    {"restart_time", &fault_model::restart_time, "Mean time until a crashed backend restarts"},
    {"restart_slow", rate_parameter{&fault_model::restart_slow, 0, 0.1},
     "A backend restart is slow"},
    {"outage_limit", &fault_model::restart_limit, "Maximum duration of a slow backend restart"},
    {"actor_fails", rate_parameter{&fault_model::actor_fails},
     "An actor throws or is killed within a given ten seconds, in virtual time"},
    {"recipe_heartbeat", &fault_model::baseline_heartbeat_interval,
     "Time between a recipe server's requests for its matches"},
    {"memory_store_time", &fault_model::memory_store_time,
     "Mean time of a memory store call, which only the recipe makes"},
    {"memory_store_fails", rate_parameter{&fault_model::memory_store_fails, 0.001, 0.02},
     "A memory store call throws"},
    {"think_time", &fault_model::think_time, "Mean time before a player's next action in a lobby"},
    {"match_length", &fault_model::match_length, "Mean length of a match"},
    {"rejoin_time", &fault_model::rejoin_time,
     "Mean time before a dropped player joins a lobby again"},
    {"whim_limit", &fault_model::max_action_delay,
     "Maximum delay of a random action, such as a quit or a cancel"},
    {"parties", rate_parameter{&fault_model::parties, 0.2, 0.3},
     "A new player joins in a party of two to four"},
    {"outside_matches", rate_parameter{&fault_model::external_matches, 0.005, 0.015},
     "A new player joins with a full match from an external matchmaker"},
    {"intruders", rate_parameter{&fault_model::intruders, 0.005, 0.03},
     "A new player joins a match server without being on its roster"},
    {"player_quits", rate_parameter{&fault_model::player_quits, 0.005, 0.03},
     "A player quits permanently during a visit"},
    {"player_disconnects", rate_parameter{&fault_model::player_disconnects, 0.005, 0.05},
     "A player is disconnected during a visit"},
    {"search_canceled", rate_parameter{&fault_model::search_canceled, 0.03, 0.12},
     "A search is canceled"},
    {"search_doubled", rate_parameter{&fault_model::search_duplicated, 0.01, 0.08},
     "A search is made twice"},
    {"portal_taken", rate_parameter{&fault_model::portal_taken, 0.02, 0.12},
     "A portal is used during a search or a handoff"},
    {"portal_canceled", rate_parameter{&fault_model::portal_canceled, 0.1, 0.3},
     "A portal's teleport is canceled"},
    {"ready_declined", rate_parameter{&fault_model::ready_declined, 0.005, 0.03},
     "A player declines a ready check, if the queue has one"},
    {"ready_ignored", rate_parameter{&fault_model::ready_ignored, 0.005, 0.03},
     "A player does not answer a ready check"},
    {"prepare_time", &fault_model::prepare_time,
     "Mean time that the game takes to prepare a player for a teleport"},
    {"prepare_slow", rate_parameter{&fault_model::prepare_slow},
     "Preparing a player takes up to hang_limit"},
    {"held_back", rate_parameter{&fault_model::teleport_vetoed},
     "The game vetoes a player's teleport"},
    {"newer_version", rate_parameter{&fault_model::newer_version},
     "A server runs a newer version of the game"},
    {"player_data", rate_parameter{&fault_model::player_data},
     "A player, or a match that the game formed, has data for the match's server"},
    {"player_avoids", rate_parameter{&fault_model::player_avoids}, "A player avoids another"},
    {"elevators", rate_parameter{&fault_model::single_lobby_matches},
     "A new player joins with a full match, which the game starts from one lobby"},
    {"start_called", rate_parameter{&fault_model::start_called},
     "The game starts a match without waiting for all players"},
    {"seats_opened", rate_parameter{&fault_model::seats_opened},
     "The game offers a match's empty seats for as long as it runs"},
    {"seats_locked", rate_parameter{&fault_model::seats_locked}, "The game locks a match"},
    {"seat_released", rate_parameter{&fault_model::seat_released},
     "The game frees a player's seat, and sends them home early"},
    {"player_drops_out", rate_parameter{&fault_model::player_drops_out},
     "A player is disconnected some time after being admitted"},
    {"player_returns", rate_parameter{&fault_model::player_returns},
     "A player who is disconnected from a match reconnects, to rejoin it or to search"},
    {"players_stay", rate_parameter{&fault_model::players_stay},
     "A match ends without sending its players home, and most of them play again"},
    {"rematch", rate_parameter{&fault_model::rematch},
     "Players who stay after a match play a rematch instead of searching"},
});

}  // namespace

std::span<const model_parameter> get_model_parameters() {
  return model_parameter_table;
}

fault_model make_fault_model(fault_profile profile) {
  fault_model model;
  if (profile == fault_profile::none) return model;
  for (const model_parameter& parameter : model_parameter_table)
    if (const auto* rate = std::get_if<rate_parameter>(&parameter.value))
      model.*rate->field = profile == fault_profile::typical ? rate->typical : rate->storm;
  return model;
}

fault_model scale_durations(fault_model model, int speedup_factor) {
  for (const model_parameter& parameter : model_parameter_table)
    if (const auto* duration_field = std::get_if<duration_parameter>(&parameter.value))
      model.*(*duration_field) /= speedup_factor;
  return model;
}

bool is_fault_free(const fault_model& model) {
  return std::ranges::none_of(model_parameter_table, [&](const model_parameter& parameter) {
    const auto* rate = std::get_if<rate_parameter>(&parameter.value);
    return rate && model.*rate->field > 0;
  });
}

}  // namespace muster::bench
