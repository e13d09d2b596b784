#pragma once

#include <list>
#include <map>
#include <optional>
#include <utility>

#include <muster/actors/backend.hpp>
#include <muster/actors/testing/inbox.hpp>
#include <muster/actors/testing/memory_storage.hpp>
#include <muster/actors/testing/sandbox.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {

/// A game server on a real link, which exchanges events and commands on each `synchronize`. Unlike
/// a `scripted_server`, it can be silent while the backend still holds its link.
class polling_server : public inbox {
 public:
  polling_server(simulated_runtime& time, const std::optional<backend>& target_backend,
                 server_info info)
      : inbox(time), time_(time), backend_(target_backend), info_(std::move(info)) {}

  void report(event server_event) { outbox_.push_back(std::move(server_event)); }

  void join(const player_list& players, bool is_loading = false) {
    for (const player_ref& player : players) {
      join_times_[player] = time_.now();
      report(player_joined{.player = player, .loading = is_loading});
    }
  }

  void leave(const player_list& players) {
    for (const player_ref& player : players) {
      join_times_.erase(player);
      report(player_left{player});
    }
  }

  void search(small_string ticket, std::string queue, const player_list& party) {
    search_request request{.ticket = {std::move(ticket)}, .queue = std::move(queue)};
    for (const player_ref& player : party) request.players.push_back({player});
    report(std::move(request));
  }

  /// Opens a new link whose snapshot has the present players and `events`.
  void open_new_link(std::vector<event> events = {}, std::vector<teleport_call> teleports = {}) {
    snapshot state{.teleports = std::move(teleports), .events = std::move(events)};
    for (const auto& [player, joined_at] : join_times_)
      state.players.push_back({player, time_.now() - joined_at});
    const link_id link{time_.random_uuid()};
    session_ =
        std::get<link_opened>(send_request(open_link{link, info_, get_clock(), std::move(state)}))
            .session;
    outbox_.clear();
    applied_count_ = executed_count_ = 0;
  }

  void synchronize() {
    if (is_silent) return;
    if (!outbox_.empty() && !is_posting_blocked) {
      const link_reply reply = send_request(report_events{
          info_.id, session_, get_clock(), applied_count_ + 1, std::exchange(outbox_, {})});
      applied_count_ = std::get<events_applied>(reply).ack;
    }
    const std::uint64_t due_events = outbox_.empty() ? 0 : applied_count_ + outbox_.size();
    link_reply reply = send_request(
        poll_commands{info_.id, session_, get_clock(), executed_count_, 0s, due_events});
    for (command& next_command : std::get<command_batch>(reply).commands) {
      ++executed_count_;
      std::visit([this](auto& payload) { push(std::move(payload)); }, next_command);
    }
  }

  bool is_silent = false;
  bool is_posting_blocked = false;  ///< Polls get through, but events do not.

 private:
  [[nodiscard]] server_time get_clock() const {
    return server_time{time_.now().time_since_epoch()};
  }

  link_reply send_request(link_request request) {
    std::optional<link_reply> reply;
    backend_.value().submit({"default"}, std::move(request),
                            [&](link_reply result) { reply = std::move(result); });
    time_.run_until_idle();
    return reply.value();
  }

  simulated_runtime& time_;
  const std::optional<backend>& backend_;
  server_info info_;
  session_id session_;
  std::map<player_ref, time_point> join_times_;
  std::vector<event> outbox_;
  std::uint64_t applied_count_ = 0;
  std::uint64_t executed_count_ = 0;
};

/// A complete backend whose game servers have every protocol feature. Ann, Bob, Cat, Dan and Eve
/// are in `lobby`.
struct polling_fixture : sandbox {
  explicit polling_fixture(universe_settings initial_settings = make_default_settings())
      : sandbox(generate_seed()), settings(std::move(initial_settings)) {
    start_backend();
    lobby = &add_server(make_lobby_info("lobby"), {ann, bob, cat, dan, eve});
  }

  void start_backend() {
    test_backend.emplace(time, database, std::vector{settings});
    time.run_until_idle();
  }

  polling_server& add_server(server_info info, const player_list& players = {},
                             feature_set features = all_link_features) {
    info.features = features;
    polling_server& server = servers.emplace_back(time, test_backend, std::move(info));
    server.open_new_link();
    server.join(players);
    return server;
  }

  /// Starts a server under the reserved id that `call` teleports to.
  polling_server& add_match_server(const teleport_call& call, const player_list& players,
                                   small_string name = "arena") {
    polling_server& server = add_server(
        make_match_server_info(std::move(name), call.order.options.server.value), players);
    run_for(1s);
    return server;
  }

  void run_for(duration span) {
    constexpr duration step = 250ms;
    for (; span > 0s; span -= step) {
      time.advance(step);
      for (polling_server& server : servers) server.synchronize();
    }
  }

  /// Searches for each of `parties` from `lobby`, and returns the teleport calls of their match in
  /// the same order. The calls have returned, and the players are still in the lobby.
  std::vector<teleport_call> form_match(const std::string& queue,
                                        const std::vector<player_list>& parties) {
    for (const player_list& party : parties)
      lobby->search("ticket-" + std::to_string(++ticket_count), queue, party);
    run_for(1s);
    match = lobby->take<search_ended>().match;
    std::vector<teleport_call> calls = lobby->take_all<teleport_call>();
    REQUIRE(calls.size() == parties.size());
    std::ranges::sort(calls, {}, [&](const teleport_call& call) {
      return std::ranges::find(parties, call.players);
    });
    for (const teleport_call& call : calls) lobby->report(call_returned{call.token});
    lobby->clear();
    return calls;
  }

  [[nodiscard]] match_record get_record() const {
    return database->find_record(settings.id, match).value();
  }

  universe_settings settings;
  std::shared_ptr<memory_storage> database = std::make_shared<memory_storage>();
  std::optional<backend> test_backend;
  std::list<polling_server> servers;
  polling_server* lobby = nullptr;
  match_id match;  ///< The latest one from `form_match`.
  int ticket_count = 0;
};

/// Returns `player` as they appear on another server.
inline player_ref make_next_visit(const player_ref& player) {
  return {player.user, visit_id{std::to_underlying(player.visit) + 100}};
}

}  // namespace muster::testing
