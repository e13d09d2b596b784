#pragma once

// Test data shared by the actor tests: players, places, queues, servers and match records.

#include <string>
#include <vector>

#include <muster/messages/link.hpp>
#include <muster/messages/settings.hpp>

#include "tests/catch.hpp"

template <>
struct Catch::StringMaker<muster::player_ref> {
  static std::string convert(const muster::player_ref& player) {
    return "user " + Detail::stringify(player.user) + " on visit " +
           Detail::stringify(player.visit);
  }
};

template <class... Kind>
struct Catch::StringMaker<muster::string_id<Kind...>> {
  static std::string convert(const muster::string_id<Kind...>& id) { return id.text; }
};

namespace muster::testing {

using player_list = std::vector<player_ref>;
using user_list = std::vector<user_id>;
using absent_player_list = std::vector<absent_player>;
using duration_list = std::vector<duration>;

inline constexpr player_ref ann{user_id{1}, visit_id{1}};
inline constexpr player_ref bob{user_id{2}, visit_id{2}};
inline constexpr player_ref cat{user_id{3}, visit_id{3}};
inline constexpr player_ref dan{user_id{4}, visit_id{4}};
inline constexpr player_ref eve{user_id{5}, visit_id{5}};
/// The same user as `ann`, under a later visit id, as after joining another server.
inline constexpr player_ref ann_second_visit{ann.user, visit_id{11}};

inline constexpr place_id lobby_place{100};
inline constexpr place_id match_place{200};
inline constexpr place_id dungeon_place{300};

/// Returns `player_count` distinct players with user ids from 1000.
inline player_list make_players(int player_count) {
  player_list players;
  for (int i = 0; i < player_count; ++i) players.push_back({user_id{1000 + i}, visit_id{1}});
  return players;
}

inline user_list get_user_ids(const player_list& players) {
  user_list user_ids;
  for (const player_ref& player : players) user_ids.push_back(player.user);
  return user_ids;
}

/// Returns a scheduler seed. Catch2 reruns the calling test for seeds 1 to 6, each of which
/// delivers messages in a different order.
inline std::uint64_t generate_seed() {
  const int seed = GENERATE(range(1, 7));
  return static_cast<std::uint64_t>(seed);
}

/// Each team in a queue is given as {minimum size, maximum size, minimum players to start}.
inline universe_settings make_default_settings() {
  return {.lobby_place = lobby_place,
          .queues = {
              {"solo", match_place, {{1, 1, 1}}},
              {"duel", match_place, {{1, 1, 1}, {1, 1, 1}}},
              {"doubles", match_place, {{2, 2, 1}, {2, 2, 1}}},
              {"coop", match_place, {{2, 2, 1}}},
              {.name = "strangers", .place = match_place, .teams = {{2, 2, 1}}, .min_tickets = 2}}};
}

inline universe_settings make_access_code_settings() {
  universe_settings settings = make_default_settings();
  settings.handoff.access_codes = true;
  return settings;
}

inline universe_settings make_settings_with_match_rules(const match_rules& rules) {
  universe_settings settings = make_default_settings();
  for (queue_rules& queue : settings.queues) queue.match = rules;
  return settings;
}

/// Builds a search with the member fields or attributes that `scripted_server::search` cannot set.
inline search_request make_search_request(small_string ticket, std::string queue_name,
                                          std::vector<ticket_member> players,
                                          attributes search_attributes = {}) {
  return {.ticket = {std::move(ticket)},
          .queue = std::move(queue_name),
          .players = std::move(players),
          .attributes = std::move(search_attributes)};
}

inline server_info make_lobby_info(small_string server_name) {
  return {.id = {std::move(server_name)}, .place = lobby_place};
}

/// Describes a reserved server that hosts matches under `private_server_id`.
inline server_info make_match_server_info(small_string server_name, std::string private_server_id) {
  return {.id = {std::move(server_name)},
          .place = match_place,
          .private_server = std::move(private_server_id),
          .hosts_matches = true};
}

/// Builds the record of a claimed match. Each team is one ticket from the lobby "east", and the
/// match can start with one player per team.
inline match_record make_claimed_match(std::string match_name,
                                       const std::vector<player_list>& teams,
                                       time_point claim_time = {}) {
  match_record record{.id = {match_name},
                      .revision = 1,
                      .place = match_place,
                      .reservation = {{"RESERVED-" + match_name}},
                      .formed = claim_time,
                      .claimed = claim_time,
                      .arrival_deadline = claim_time + 60s};
  for (const player_list& team : teams) {
    const auto team_index = static_cast<int>(record.start_minimums.size());
    record.start_minimums.push_back(1);
    record.team_sizes.push_back(static_cast<int>(team.size()));
    for (const player_ref& player : team) {
      record.seats.push_back({.user = player.user,
                              .team = team_index,
                              .source = {"east"},
                              .ticket = {"ticket-" + std::to_string(team_index)}});
    }
  }
  return record;
}

}  // namespace muster::testing
