#include <muster/bench/load_test/load_test_options.hpp>

#include <algorithm>
#include <stdexcept>

namespace muster::bench {
namespace {

void require_option(bool condition, const char* error_message) {
  if (!condition) throw std::runtime_error(error_message);
}

void set_arrival_schedule(scenario& scenario_config, const load_test_options& options) {
  const duration extra_fault_time = scenario_config.fault_period - scenario_config.arrival_window;
  scenario_config.arrival_window = duration{3s} * scenario_config.player_count /
                                   (options.arrival_rate * (options.surge_factor + 2));
  const duration phase_duration = scenario_config.arrival_window / 3;
  const auto surge_factor = static_cast<double>(options.surge_factor);
  scenario_config.ramp = {{0s, 1},
                          {phase_duration, 1},
                          {phase_duration, surge_factor},
                          {2 * phase_duration, surge_factor},
                          {2 * phase_duration, 1},
                          {3 * phase_duration, 1}};
  scenario_config.fault_period = scenario_config.arrival_window + extra_fault_time;
}

void shorten_retention(universe_settings& backend) {
  // A match server stops without notifying the backend, so its match is retained for one lease plus
  // the retention time.
  backend.link = {.lease = 6s, .max_poll_wait = 4s};
  handoff_settings& handoff = backend.handoff;
  handoff.host_absence = handoff.started_host_absence = 30s;  // The config's minimum.
  handoff.claim_lifetime = handoff.entry_window = handoff.requeue_memory = 30s;
}

}  // namespace

void validate_load_test_options(const load_test_options& options) {
  const bool is_clustered = !options.backend.store_url.empty();
  require_option(is_clustered || options.backend.node_count == 1,
                 "--nodes needs --store: SQLite serves one node");
  require_option(!std::ranges::contains(options.process_faults, process_fault::freeze) ||
                     options.backend.node_count > 1,
                 "--chaos freeze needs --nodes 2 or more");
  require_option(!std::ranges::contains(options.process_faults, process_fault::restart_store) ||
                     (is_clustered && !options.restart_store_command.empty()),
                 "--chaos store needs --store and --restart-store");
  require_option(options.surge_factor == 1 || options.arrival_rate > 0, "--surge needs --rate");
  require_option(options.cpu_percent == 0 ||
                     (options.process_faults.empty() && options.backend.node_count == 1),
                 "--cpu-percent takes one node and no --chaos");
}

void apply_load_test_options(scenario& scenario_config, const load_test_options& options) {
  if (options.arrival_rate > 0) set_arrival_schedule(scenario_config, options);
  // These tests measure CPU cost or recovery, so disable load shedding: even a slow machine must
  // accept every search.
  if (options.arrival_rate == 0 || !options.process_faults.empty())
    scenario_config.backend.limits.lag = 1h;
  if (options.is_soak_test || options.is_endless) shorten_retention(scenario_config.backend);
  // Matches last long enough to appear on the dashboard, but briefly enough to wait for after
  // Ctrl-C.
  if (options.is_endless)
    scenario_config.model.match_length =
        std::clamp<duration>(scenario_config.arrival_window / 10, 1s, 10s);
  // A 1 MB timeline fills up early in the run, so its growth does not look like a leak.
  if (options.is_soak_test) scenario_config.backend.limits.timeline_mb = 1;
  scenario_config.is_backend_degraded = options.arrival_rate > 0 || !options.process_faults.empty();
  const bool all_players_can_match =
      !scenario_config.is_backend_degraded && !options.is_endless &&
      scenario_config.player_count % scenario_config.get_seats_per_match() == 0;
  if (is_fault_free(scenario_config.model) &&
      (all_players_can_match || !options.process_faults.empty())) {
    // The backend's timeouts are not scaled down here, so a ticket must outlast a failover or a
    // stall.
    scenario_config.backend.queues.front().ticket_ttl = 1min;
    scenario_config.stall_timeout = 3min;
  }
}

}  // namespace muster::bench
