#include <muster/bench/load_test/load_generator.hpp>

#include <format>
#include <stdexcept>

#include <muster/bench/simulation/scenario.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::bench {
namespace {

constexpr duration load_request_timeout = 2min;

std::vector<event> make_search_events(std::size_t lobby_index, std::size_t skill_band) {
  std::vector<event> events;
  for (std::uint32_t visit_index = 0; visit_index < players_per_lobby; ++visit_index) {
    const player_ref player{make_user_id(lobby_index * players_per_lobby + visit_index),
                            visit_id{visit_index}};
    const auto skill = static_cast<double>(2 * (skill_band * players_per_lobby + visit_index));
    events.emplace_back(player_joined{player});
    events.emplace_back(search_request{{std::to_string(visit_index)}, "duel", {{player, skill}}});
  }
  return events;
}

snapshot make_link_snapshot(std::vector<event> events) {
  snapshot result;
  for (event& next_event : events) {
    if (const auto* joined = std::get_if<player_joined>(&next_event))
      result.players.push_back(*joined);
    else
      result.events.push_back(std::move(next_event));
  }
  return result;
}

bool is_failed_search(const command& received_command) {
  const auto* ended = std::get_if<search_ended>(&received_command);
  return ended != nullptr && ended->outcome != ticket_outcome::matched;
}

}  // namespace

void run_requests(std::size_t request_count, std::size_t max_in_flight,
                  const poll_function& poll_replies, const request_sender& send_request) {
  std::size_t sent_count = 0;
  std::size_t completed_count = 0;
  while (completed_count < request_count) {
    while (sent_count < request_count && sent_count - completed_count < max_in_flight)
      send_request(sent_count++, [&completed_count] { ++completed_count; });
    poll_replies();
  }
}

universe_settings load_generator::make_universe_settings() {
  return {
      .queues = {{.name = "duel", .place = places::arena, .teams = {{}, {}}, .skill_spread = 1}},
      .link = {.lease = 10min},
      .limits = {.lag = 1h}};
}

template <class Reply, class Callback>
void load_generator::send_link_request(std::size_t lobby_index, link_request&& request,
                                       Callback on_reply) {
  transport_.send_link_request(
      static_cast<server_index>(lobby_index), std::move(request), load_request_timeout,
      [on_reply = std::move(on_reply)](std::optional<link_reply> reply) {
        if (!reply || !std::holds_alternative<Reply>(*reply))
          throw std::runtime_error("a request failed during a measurement");
        on_reply(std::get<Reply>(*reply));
      });
}

void load_generator::add_lobbies(std::size_t lobby_count,
                                 const event_generator& make_snapshot_events) {
  run_requests(
      lobby_count, max_in_flight, poll_replies_,
      [&](std::size_t, std::function<void()> on_complete) {
        const std::size_t lobby_index = lobbies_.size();
        open_link request{{id_generator_.next_uuid()},
                          {{id_generator_.next_uuid()}, places::lobby}};
        if (make_snapshot_events)
          request.snapshot = make_link_snapshot(make_snapshot_events(lobby_index));
        lobbies_.push_back({request.server.id});
        send_link_request<link_opened>(
            lobby_index, std::move(request),
            [this, lobby_index, on_complete = std::move(on_complete)](const link_opened& opened) {
              lobbies_[lobby_index].session = opened.session;
              on_complete();
            });
      });
}

void load_generator::start_long_polls() {
  run_requests(lobbies_.size() - polling_lobby_count_, max_in_flight, poll_replies_,
               [&](std::size_t, std::function<void()> on_complete) {
                 start_long_poll(polling_lobby_count_);
                 send_report(polling_lobby_count_++, {}, std::move(on_complete));
               });
}

void load_generator::send_events(const event_generator& make_events,
                                 std::size_t first_lobby_index) {
  run_requests(lobbies_.size() - first_lobby_index, max_in_flight, poll_replies_,
               [&](std::size_t request_index, std::function<void()> on_complete) {
                 send_report(first_lobby_index + request_index,
                             make_events(first_lobby_index + request_index),
                             std::move(on_complete));
               });
}

void load_generator::send_empty_polls(std::size_t request_count) {
  run_requests(request_count, max_in_flight, poll_replies_,
               [&](std::size_t request_index, std::function<void()> on_complete) {
                 send_poll(select_lobby(request_index), 0s, std::move(on_complete));
               });
}

void load_generator::send_empty_reports(std::size_t request_count) {
  run_requests(request_count, max_in_flight, poll_replies_,
               [&](std::size_t request_index, std::function<void()> on_complete) {
                 send_report(select_lobby(request_index), {}, std::move(on_complete));
               });
}

void load_generator::wait_for_teleports(std::size_t expected_count) {
  const auto deadline = std::chrono::steady_clock::now() + load_request_timeout;
  for (; teleport_count_ < expected_count; poll_replies_())
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error(
          std::format("only {} of {} teleport calls arrived", teleport_count_, expected_count));
}

std::size_t load_generator::select_lobby(std::size_t request_index) const {
  check_invariant(!lobbies_.empty(), "a lobby was added");
  return request_index % lobbies_.size();
}

void load_generator::send_report(std::size_t lobby_index, std::vector<event> events,
                                 std::function<void()> on_complete) {
  lobby_state& lobby = lobbies_[lobby_index];
  const std::uint64_t first_sequence_number = lobby.sent_event_count + 1;
  lobby.sent_event_count += events.size();
  send_link_request<events_applied>(
      lobby_index,
      report_events{lobby.server, lobby.session, {}, first_sequence_number, std::move(events)},
      [on_complete = std::move(on_complete)](const events_applied&) { on_complete(); });
}

void load_generator::send_poll(std::size_t lobby_index, duration max_wait,
                               std::function<void()> on_complete) {
  const lobby_state& lobby = lobbies_[lobby_index];
  send_link_request<command_batch>(
      lobby_index,
      poll_commands{lobby.server, lobby.session, {}, lobby.received_command_count, max_wait},
      [this, lobby_index, on_complete = std::move(on_complete)](const command_batch& batch) {
        for (const command& received_command : batch.commands) {
          if (is_failed_search(received_command))
            throw std::runtime_error("a search failed during a measurement");
          if (std::holds_alternative<teleport_call>(received_command)) ++teleport_count_;
        }
        lobbies_[lobby_index].received_command_count += batch.commands.size();
        on_complete();
      });
}

void load_generator::start_long_poll(std::size_t lobby_index) {
  send_poll(lobby_index, connector_settings{}.poll_wait,
            [this, lobby_index] { start_long_poll(lobby_index); });
}

std::vector<event> make_unmatchable_searches(std::size_t lobby_index) {
  return make_search_events(lobby_index, lobby_index);
}

std::vector<event> make_paired_searches(std::size_t lobby_index) {
  return make_search_events(lobby_index, lobby_index / 2);
}

}  // namespace muster::bench
