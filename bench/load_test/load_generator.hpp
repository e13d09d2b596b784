#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include <muster/bench/platform/transport.hpp>
#include <muster/bench/simulation/random_generator.hpp>
#include <muster/messages/settings.hpp>

namespace muster::bench {

/// Waits briefly for replies and calls their handlers.
using poll_function = std::function<void()>;
/// Sends one request and calls `on_complete` when its reply arrives.
using request_sender =
    std::function<void(std::size_t request_index, std::function<void()> on_complete)>;

inline constexpr std::size_t default_max_in_flight = 200;

/// Sends `request_count` requests, with at most `max_in_flight` outstanding. Returns when all have
/// completed.
void run_requests(std::size_t request_count, std::size_t max_in_flight,
                  const poll_function& poll_replies, const request_sender& send_request);

/// Scripted lobby servers with no simulated game, for measuring one kind of request at a time. Each
/// call blocks until its requests complete, and throws if a request or a search fails.
class load_generator {
 public:
  using event_generator = std::function<std::vector<event>(std::size_t lobby_index)>;

  /// Returns settings with load shedding disabled and one queue, `duel`, that matches players whose
  /// skills differ by at most 1.
  [[nodiscard]] static universe_settings make_universe_settings();

  load_generator(transport& link_transport, poll_function poll_replies)
      : transport_(link_transport), poll_replies_(std::move(poll_replies)) {}

  std::size_t max_in_flight = default_max_in_flight;  ///< Long polls do not count.

  /// Opens links for `lobby_count` more lobbies. `make_snapshot_events`, if set, supplies the
  /// contents of each link's snapshot.
  void add_lobbies(std::size_t lobby_count, const event_generator& make_snapshot_events = {});
  /// From now on, each lobby keeps a long poll open and sends its events on a second connection.
  void start_long_polls();
  /// Sends one batch of events from each lobby, starting at `first_lobby_index`.
  void send_events(const event_generator& make_events, std::size_t first_lobby_index = 0);

  // These send empty requests from the lobbies in round-robin order. No long poll may be open.
  void send_empty_polls(std::size_t request_count);
  void send_empty_reports(std::size_t request_count);

  /// Blocks until the long polls have received `expected_count` teleport calls in total.
  void wait_for_teleports(std::size_t expected_count);

 private:
  struct lobby_state {
    server_id server;
    session_id session;
    std::uint64_t sent_event_count = 0;
    std::uint64_t received_command_count = 0;
  };

  /// Returns the index of the lobby that sends request `request_index`, in round-robin order.
  [[nodiscard]] std::size_t select_lobby(std::size_t request_index) const;
  template <class Reply, class Callback>
  void send_link_request(std::size_t lobby_index, link_request&& request, Callback on_reply);
  void send_report(std::size_t lobby_index, std::vector<event> events,
                   std::function<void()> on_complete);
  void send_poll(std::size_t lobby_index, duration max_wait, std::function<void()> on_complete);
  void start_long_poll(std::size_t lobby_index);

  transport& transport_;
  poll_function poll_replies_;
  random_generator id_generator_{0};
  std::vector<lobby_state> lobbies_;
  std::size_t polling_lobby_count_ = 0;
  std::size_t teleport_count_ = 0;
};

inline constexpr std::size_t players_per_lobby = 10;

/// Returns join and search events for `players_per_lobby` players whose skills are too far from all
/// others to match.
[[nodiscard]] std::vector<event> make_unmatchable_searches(std::size_t lobby_index);
/// Like `make_unmatchable_searches`, but each player has one opponent of equal skill on an adjacent
/// lobby.
[[nodiscard]] std::vector<event> make_paired_searches(std::size_t lobby_index);

}  // namespace muster::bench
