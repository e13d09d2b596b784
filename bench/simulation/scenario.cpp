#include <muster/bench/simulation/scenario.hpp>

#include <algorithm>

namespace muster::bench {
namespace {

constexpr std::size_t max_players_per_roblox_server = 700;

duration multiply_interval(std::size_t count, duration interval) {
  return interval * static_cast<duration::rep>(count);
}

void scale_retry_delays(std::vector<duration>& delays) {
  for (duration& delay : delays) delay /= backend_speedup_factor;
}

void scale_backend_timings(scenario& config) {
  auto& teleports = config.backend.teleports;
  auto& handoff = config.backend.handoff;
  auto& connector = config.connector;
  for (duration* timing :
       {&teleports.deadline, &teleports.shutdown_deadline, &handoff.reserve_timeout,
        &handoff.arrival_deadline, &config.backend.link.lease, &config.backend.link.max_poll_wait,
        &connector.poll_wait, &connector.poll_hedge_interval, &connector.request_timeout,
        &connector.initial_backoff, &connector.max_backoff, &connector.unavailability_threshold,
        &connector.admission_timeout, &connector.legacy_admission_timeout,
        &connector.fallback_call_timeout, &connector.short_batch_delay,
        &connector.long_batch_delay})
    *timing /= backend_speedup_factor;
  handoff.host_absence = 30s;  // The minimum that the config file accepts.
  scale_retry_delays(teleports.standard.waits_after_throw);
  scale_retry_delays(teleports.standard.waits_after_failure);
  scale_retry_delays(teleports.standard.waits_after_flood);
  scale_retry_delays(handoff.reserve_waits);
}

// Raises the default limits to fit the number of lobbies and players, as an operator would.
universe_limits make_universe_limits(const run_options& options) {
  const auto required_capacity = static_cast<int>(options.lobby_count + options.player_count);
  universe_limits scaled_limits;
  for (int* limit : {&scaled_limits.servers, &scaled_limits.tickets, &scaled_limits.matches})
    *limit = std::max(*limit, required_capacity);
  return scaled_limits;
}

}  // namespace

const queue_rules* scenario::find_queue(std::string_view name) const {
  const auto it = std::ranges::find(backend.queues, name, &queue_rules::name);
  return it == backend.queues.end() ? nullptr : &*it;
}

std::size_t scenario::get_seats_per_match() const {
  std::size_t seat_count = 0;
  for (const team_rule& team : get_queue().teams) seat_count += team.max;
  return seat_count;
}

duration scenario::get_arrival_time(std::size_t player_index) const {
  if (ramp.empty()) return multiply_interval(player_index, arrival_window / player_count);
  return get_time_at_fraction(
      ramp, static_cast<double>(player_index) / static_cast<double>(player_count));
}

scenario make_real_time_scenario(const run_options& options) {
  constexpr duration per_lobby_arrival_interval = 1200ms;
  constexpr team_rule five_player_team{.min = 5, .max = 5, .min_to_start = 4};
  const duration arrival_window =
      std::max<duration>(1min, multiply_interval(options.player_count, per_lobby_arrival_interval) /
                                   options.lobby_count);
  return {
      .seed = options.seed,
      .lobby_count = options.lobby_count,
      .player_count = options.player_count,
      .arrival_window = arrival_window,
      .max_online_players = options.lobby_count * max_players_per_roblox_server,
      .fault_period = arrival_window + 2min,
      .stall_timeout = 30min,
      .model = make_fault_model(options.faults),
      .backend = {.lobby_place = places::lobby,
                  .queues = {{.name = "5v5",
                              .place = places::arena,
                              .teams = {five_player_team, five_player_team},
                              .ticket_ttl = 2min}},
                  .handoff = {.access_codes = options.access_codes},
                  .limits = make_universe_limits(options)},
  };
}

scenario make_time_scaled_scenario(const run_options& options) {
  constexpr duration arrival_interval = 500us;
  constexpr duration min_arrival_window = 4s;
  scenario config = make_real_time_scenario(options);
  config.arrival_window = std::max<duration>(
      min_arrival_window, multiply_interval(options.player_count, arrival_interval));
  config.fault_period = config.arrival_window + 3s;
  config.stall_timeout = 1min;
  config.model = scale_durations(config.model, platform_speedup_factor);
  config.model.network_time = 0s;  // The network is real.
  config.model.match_length = 1s;
  config.model.departure_limit = config.model.loading_limit;
  config.backend.queues.front().ticket_ttl = 2 * min_arrival_window;
  // Player flows are faster than in a real game, but Roblox's quota is still 500 requests per
  // minute.
  config.connector.requests_per_minute = 480;
  if (options.faults != fault_profile::none) scale_backend_timings(config);
  return config;
}

}  // namespace muster::bench
