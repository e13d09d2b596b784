#pragma once

#include "tests/actors/session/link_fixture.hpp"

namespace muster::testing {

/// A backend with telemetry enabled, whose settings a test can change. Ann, Bob, Cat and Dan are in
/// `east_lobby`.
struct admin_fixture : sandbox {
  admin_fixture() : sandbox(generate_seed()) {
    settings.telemetry_enabled = true;
    apply_settings();
    east_lobby.open_session(east_lobby.make_open_request({ann, bob, cat, dan}));
  }

  void apply_settings() {
    test_backend.reconfigure({settings});
    time.run_until_idle();
  }

  queue_rules& get_queue_rules(const std::string& queue_name) {
    return *std::ranges::find(settings.queues, queue_name, &queue_rules::name);
  }

  /// Advances the clock by `remaining_time`, renewing the lease of `east_lobby` every 10 s.
  void advance_time(duration remaining_time) {
    for (; remaining_time > 0s; remaining_time -= 10s) {
      time.advance(std::min<duration>(remaining_time, 10s));
      REQUIRE(east_lobby.is_linked());
    }
  }

  /// Reports `events` from `east_lobby`, then advances the clock by 1 s.
  void report_and_advance(std::vector<event> events) {
    east_lobby.get_replies().clear();
    east_lobby.send_events(last_event_number + 1, std::move(events));
    last_event_number = east_lobby.get_replies().take<events_applied>().ack;
    advance_time(1s);
  }

  /// Opens a new link for `east_lobby`. Commands that the old link had not delivered are lost.
  void reopen_link(const player_list& present_players, std::vector<event> events,
                   std::vector<teleport_call> teleports = {}) {
    east_lobby.open_session(
        east_lobby.make_open_request(present_players, std::move(events), std::move(teleports)));
    last_event_number = 0;
    advance_time(1s);
  }

  universe_stats get_stats() {
    std::optional<universe_stats> stats;
    time.run_until_idle();
    test_backend.get_stats(settings.id, [&](auto result) { stats = std::move(result); });
    time.run_until_idle();
    return stats.value();
  }

  queue_stats get_stats_for_queue(const std::string& queue_name) {
    const std::vector<queue_stats> queues = get_stats().queues;
    return *std::ranges::find(queues, queue_name, &queue_stats::name);
  }

  universe_settings settings = make_default_settings();
  backend test_backend{time, std::make_shared<memory_storage>(), {}};
  link_client east_lobby{time, test_backend, "east"};
  std::uint64_t last_event_number = 0;
};

}  // namespace muster::testing
