#include <muster/bench/cost/workloads.hpp>

#include <array>
#include <format>
#include <list>
#include <ranges>

#include <muster/bench/cost/bulk_server.hpp>
#include <muster/bench/cost/costly_events.hpp>
#include <muster/bench/cost/costly_queues.hpp>
#include <muster/messages/limits.hpp>

namespace muster::bench {
namespace {

using event_list = std::vector<event>;

constexpr std::size_t max_queued_tickets = 20'000;
constexpr std::size_t max_stored_matches = 20'000;

std::size_t scale_count(std::size_t count, std::size_t percent) {
  return count * percent / 100;
}

universe_settings make_settings(queue_rules rules) {
  return {.lobby_place = costly_lobby_place, .queues = {std::move(rules)}};
}

/// Returns settings with one queue, "queue", whose matches have one team of `seat_count`.
universe_settings make_settings(std::size_t seat_count) {
  const auto team_size = static_cast<int>(seat_count);
  return make_settings({"queue", costly_match_place, {{team_size, team_size, 1}}});
}

server_info make_lobby_info(std::size_t number = 0) {
  return {.id = {std::format("lobby-{}", number)}, .place = costly_lobby_place};
}

/// Reports that every pending teleport of `server` has succeeded. Returns those calls.
std::vector<teleport_call> complete_teleports(bulk_server& server) {
  std::vector<teleport_call> calls = server.take_teleport_calls();
  event_list events;
  for (const teleport_call& call : calls) {
    events.emplace_back(call_returned{call.token});
    for (const player_ref& player : call.players) events.emplace_back(player_left{player});
  }
  server.report_events(events);
  return calls;
}

/// Lobbies fill a costly queue and ask for every ticket's status. At the end, they all vanish.
cost_totals run_queue_workload(std::uint64_t seed, std::size_t percent) {
  const costly_queue queue = generate_costly_queue(seed, scale_count(max_queued_tickets, percent));
  metered_backend target{make_settings(queue.rules), seed};
  std::list<std::pair<bulk_server, event_list>> lobbies;
  for (auto it = queue.searches.begin(); it != queue.searches.end();) {
    auto& [lobby, status_requests] =
        lobbies.emplace_back(bulk_server{target, make_lobby_info(lobbies.size())}, event_list{});
    std::vector<player_ref> players;
    event_list searches;
    for (; it != queue.searches.end() &&
           players.size() + it->players.size() <= limits::max_players_per_server;
         ++it) {
      for (const ticket_member& member : it->players) players.push_back(member.player);
      searches.emplace_back(*it);
      status_requests.emplace_back(ask_status{it->ticket});
    }
    lobby.open_link(players);
    lobby.report_events(searches);
  }
  for (int round = 0; round < 3; ++round) {
    target.advance(10s);
    for (auto& [lobby, status_requests] : lobbies) {
      lobby.report_events(status_requests);
      complete_teleports(lobby);
    }
  }
  target.advance(40s);
  return target.get_totals();
}

/// One large match forms. Its server mixes arrivals with releases, and repeats its requests.
cost_totals run_match_workload(std::uint64_t seed, std::size_t percent) {
  costly_event_generator generator{seed};
  const auto players =
      make_consecutive_players(scale_count(limits::max_players_per_match, percent));
  metered_backend target{make_settings(players.size()), seed};
  bulk_server lobby{target, make_lobby_info()};
  lobby.open_link(players);
  event_list events;
  if (const std::size_t party_size = std::array{0UZ, 1UZ, 5UZ, players.size()}[seed % 4];
      party_size == 0) {
    events.emplace_back(generator.make_handoff(players, players));
  } else {
    for (const auto party : players | std::views::chunk(party_size))
      events.emplace_back(generator.make_search("queue", limits::max_players_per_match, party));
  }
  lobby.report_events(events);
  target.advance(1s);

  bulk_server host{target,
                   {.id = {"host"},
                    .place = costly_match_place,
                    .private_server = complete_teleports(lobby).at(0).order.options.server.value,
                    .hosts_matches = true}};
  host.open_link({});
  events.clear();
  const std::size_t release_interval = 1 + generator.draw_index(4);
  for (const auto [index, player] : std::views::enumerate(players)) {
    events.emplace_back(player_joined{.player = player, .loading = true});
    events.emplace_back(set_seating{index % 2 == 0});
    if (index > 0 && index % release_interval == 0) events.emplace_back(release_seat{player.user});
  }
  for (const player_ref& player : players) events.emplace_back(player_loaded{player});
  host.report_events(events);
  target.advance(1s);
  host.take_teleport_calls();

  events.assign(
      scale_count(limits::max_events_per_request, percent),
      std::array<event, 3>{end_match{}, server_closing{}, start_match{}}[generator.draw_index(3)]);
  for (const player_ref& player : players) events.emplace_back(release_seat{player.user});
  host.report_events(events);
  target.advance(1s);
  complete_teleports(host);
  return target.get_totals();
}

/// Reports `events`, and then repeats them in a snapshot.
cost_totals run_lobby_events(std::uint64_t seed, std::span<const player_ref> players,
                             const event_list& events) {
  metered_backend target{make_settings(limits::max_players_per_match), seed};
  bulk_server lobby{target, make_lobby_info()};
  lobby.open_link(players);
  lobby.report_events(events);
  target.advance(1s);
  lobby.take_teleport_calls();
  lobby.open_link(players, events);
  target.advance(1s);
  event_list failures;
  for (const teleport_call& call : lobby.take_teleport_calls())
    failures.emplace_back(call_threw{call.token, std::string(limits::max_message_bytes, 'x')});
  lobby.report_events(failures);
  target.advance(3s);
  lobby.take_teleport_calls();
  target.advance(2min);
  return target.get_totals();
}

/// Runs a full lobby on the events that `AppendEvents` generates for random parties: about as many
/// as one report can hold.
template <auto AppendEvents>
cost_totals run_lobby_workload(std::uint64_t seed, std::size_t percent) {
  costly_event_generator generator{seed};
  const auto players =
      make_consecutive_players(scale_count(limits::max_players_per_server, percent));
  const std::size_t max_party_size = std::array{1UZ, 5UZ, 70UZ, 700UZ}[seed % 4];
  const std::size_t max_player_count = scale_count(seed % 3 == 0 ? 100'000 : 4'000, percent);
  event_list events;
  for (std::size_t player_count = 0;
       player_count < max_player_count &&
       events.size() < scale_count(limits::max_events_per_request, percent);) {
    const auto party = generator.draw_players(players, max_party_size);
    player_count += party.size();
    AppendEvents(generator, party, events);
  }
  return run_lobby_events(seed, players, events);
}

void append_searches(costly_event_generator& generator, std::span<const player_ref> party,
                     event_list& events) {
  search_request request = generator.make_search("queue", limits::max_players_per_match, party);
  const ticket_id ticket = request.ticket;
  events.emplace_back(std::move(request));
  events.emplace_back(ask_status{ticket});
  events.emplace_back(ask_match{party.front()});
  if (generator.draw_index(4) > 0) events.emplace_back(cancel_search{ticket});
}

void append_sends(costly_event_generator& generator, std::span<const player_ref> party,
                  event_list& events) {
  const std::size_t tracker_count = generator.draw_index(2) == 0 ? 1 : 1'000;
  send_request request = generator.make_send(tracker_count, party);
  const tracker_id tracker = request.tracker;
  events.emplace_back(std::move(request));
  events.emplace_back(cancel_send{tracker, party.front()});
  if (tracker.text != "0") events.emplace_back(destroy_tracker{tracker});
}

void append_handoffs(costly_event_generator& generator, std::span<const player_ref> party,
                     event_list& events) {
  // A new visit frees the player for this handoff.
  const player_ref player{party.front().user, static_cast<visit_id>(events.size() + 2)};
  events.emplace_back(player_joined{player});
  events.emplace_back(generator.make_handoff(party, {&player, 1}));
}

/// The backend restarts with many stored matches.
cost_totals run_restart_workload(std::uint64_t seed, std::size_t percent) {
  const std::size_t seat_count = 1 + seed % 3;
  metered_backend target{make_settings(seat_count), seed};
  const std::size_t player_count = scale_count(max_stored_matches, percent) * seat_count;
  const std::size_t lobby_size = 100 * seat_count;
  for (std::size_t first_index = 0; first_index < player_count; first_index += lobby_size) {
    const auto players = make_consecutive_players(lobby_size, first_index + 1);
    event_list searches;
    for (const player_ref& player : players) {
      searches.emplace_back(search_request{
          .ticket = {std::to_string(searches.size())}, .queue = "queue", .players = {{player}}});
    }
    bulk_server lobby{target, make_lobby_info(first_index)};
    lobby.open_link(players, searches);
    target.advance(100ms);
  }
  target.restart();
  target.advance(2min);
  return target.get_totals();
}

}  // namespace

std::span<const cost_workload> get_cost_workloads() {
  static constexpr std::array workloads{
      cost_workload{"queue", run_queue_workload},
      cost_workload{"match", run_match_workload},
      cost_workload{"searches", run_lobby_workload<append_searches>},
      cost_workload{"sends", run_lobby_workload<append_sends>},
      cost_workload{"handoffs", run_lobby_workload<append_handoffs>},
      cost_workload{"restart", run_restart_workload}};
  return workloads;
}

}  // namespace muster::bench
