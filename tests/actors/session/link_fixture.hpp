#pragma once

#include <muster/actors/backend.hpp>
#include <muster/actors/runtime/sharded_registry.hpp>
#include <muster/actors/testing/inbox.hpp>
#include <muster/actors/testing/memory_storage.hpp>
#include <muster/actors/testing/sandbox.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {

/// The game server's side of a link. The test sends each request explicitly.
class link_client {
 public:
  link_client(simulated_runtime& time, const backend& target_backend, small_string server_name,
              universe_id target_universe = {"default"})
      : time_(time),
        backend_(target_backend),
        universe_id_(std::move(target_universe)),
        info_(make_lobby_info(std::move(server_name))) {}

  /// The game server's clock, which is 7 h behind the backend's.
  [[nodiscard]] server_time get_server_time() const {
    return server_time{time_.now().time_since_epoch() - 7h};
  }
  [[nodiscard]] inbox& get_replies() const { return *replies_; }

  void submit_request(link_request request) const {
    backend_.submit(universe_id_, std::move(request), [replies = replies_](link_reply reply) {
      std::visit([&](auto& payload) { replies->push(std::move(payload)); }, reply);
    });
  }

  open_link make_open_request(const player_list& present_players, std::vector<event> events = {},
                              std::vector<teleport_call> teleports = {}) {
    snapshot server_snapshot{.teleports = std::move(teleports), .events = std::move(events)};
    for (const player_ref& player : present_players) server_snapshot.players.push_back({player});
    return {{"link-" + std::to_string(++link_count_)},
            info_,
            get_server_time(),
            std::move(server_snapshot)};
  }

  void open_session(const open_link& request) {
    submit_request(request);
    session = get_replies().take<link_opened>().session;
  }

  void send_poll(std::uint64_t ack, duration max_wait = {}) const {
    submit_request(poll_commands{info_.id, session, get_server_time(), ack, max_wait});
  }

  void send_events(std::uint64_t first_event_number, std::vector<event> events) const {
    submit_request(
        report_events{info_.id, session, get_server_time(), first_event_number, std::move(events)});
  }

  /// Runs the actors until they are idle, then polls without waiting. Acknowledges commands up to
  /// `ack`.
  [[nodiscard]] command_batch fetch_commands(std::uint64_t ack = 0) const {
    time_.run_until_idle();
    send_poll(ack);
    return get_replies().take<command_batch>();
  }

  template <class Command>
  [[nodiscard]] std::vector<Command> get_unacknowledged() const {
    std::vector<Command> matching_commands;
    for (const command& pending_command : fetch_commands().commands) {
      if (const auto* typed_command = std::get_if<Command>(&pending_command))
        matching_commands.push_back(*typed_command);
    }
    return matching_commands;
  }

  /// Returns whether the backend still accepts this link. As a side effect, renews the lease and
  /// clears the replies.
  [[nodiscard]] bool is_linked() const {
    get_replies().clear();
    send_events(1, {});
    if (!get_replies().has<link_error>()) return true;
    CHECK(get_replies().take<link_error>() == link_error::unknown_link);
    return false;
  }

  session_id session;

 private:
  simulated_runtime& time_;
  const backend& backend_;
  universe_id universe_id_;
  server_info info_;
  int link_count_ = 0;
  /// Shared with the reply callbacks, because the backend answers pending polls when it is
  /// destroyed, which may be after this client is.
  std::shared_ptr<inbox> replies_ = std::make_shared<inbox>(time_);
};

/// Builds a search for a party of one, with the ticket id "ticket-<user id>".
inline search_request make_solo_search(const player_ref& player, std::string queue_name) {
  return {.ticket = {"ticket-" + to_registry_key(player.user)},
          .queue = std::move(queue_name),
          .players = {{player}}};
}

inline send_request make_portal_send(player_list players, small_string send_name = "trip") {
  return {{"portal"}, {std::move(send_name)}, dungeon_place, std::move(players)};
}

/// A complete backend with two universes. `east_lobby`, with Ann and Cat, is linked to the first.
struct link_fixture : sandbox {
  link_fixture() : sandbox(generate_seed()) {
    time.run_until_idle();
    east_lobby.open_session(first_open_request);
  }

  static std::vector<universe_settings> make_two_universes() {
    std::vector universes{make_default_settings(), make_default_settings()};
    universes[1].id = {"other"};
    return universes;
  }

  const time_point start_time = time.now();
  std::shared_ptr<memory_storage> database = std::make_shared<memory_storage>();
  backend test_backend{time, database, make_two_universes()};
  link_client east_lobby{time, test_backend, "east"};
  inbox& replies = east_lobby.get_replies();
  const open_link first_open_request = east_lobby.make_open_request({ann, cat});
};

}  // namespace muster::testing
