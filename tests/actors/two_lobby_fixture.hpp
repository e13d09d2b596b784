#pragma once

#include <algorithm>

#include <muster/actors/testing/integration_fixture.hpp>
#include <muster/actors/testing/scripted_server.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {

/// Describes the reserved server that `call` teleports its players to.
inline server_info make_target_server_info(const teleport_call& call,
                                           small_string server_name = "arena") {
  return make_match_server_info(std::move(server_name), call.order.options.server.value);
}

/// Returns the sorted ids of the users who hold a live seat in `record`.
inline user_list get_seated_users(const match_record& record) {
  user_list user_ids;
  for (const seat& match_seat : record.seats) {
    if (record.is_live(match_seat)) user_ids.push_back(match_seat.user);
  }
  std::ranges::sort(user_ids);
  return user_ids;
}

/// A universe of real actors with two lobbies. Ann and Cat are in `east_lobby`; Bob and Dan are in
/// `west_lobby`.
struct two_lobby_fixture : integration_fixture {
  explicit two_lobby_fixture(universe_settings settings = make_default_settings())
      : integration_fixture(std::move(settings), generate_seed()) {}

  /// A formed match, and the teleport call that each lobby received for it.
  struct match_calls {
    match_id match;
    teleport_call east;
    teleport_call west;
  };

  match_calls wait_for_match() {
    const match_id match = east_lobby.wait_for<search_ended>().match;
    REQUIRE_FALSE(match.empty());
    REQUIRE(west_lobby.take<search_ended>().match == match);
    return {match, east_lobby.wait_for<teleport_call>(), west_lobby.wait_for<teleport_call>()};
  }

  /// Matches Ann (ticket "a") against Bob (ticket "b").
  match_calls form_duel_match() {
    east_lobby.search("a", "duel", {ann});
    west_lobby.search("b", "duel", {bob});
    return wait_for_match();
  }

  /// Matches Ann and Cat (ticket "ac") against Bob and Dan (ticket "bd").
  match_calls form_doubles_match() {
    east_lobby.search("ac", "doubles", {ann, cat});
    west_lobby.search("bd", "doubles", {bob, dan});
    return wait_for_match();
  }

  /// Completes both teleports: the players leave their lobbies and join `match_server`.
  void move_players(const match_calls& calls, scripted_server& match_server) {
    east_lobby.leave(calls.east.players);
    west_lobby.leave(calls.west.players);
    match_server.join(calls.east.players);
    match_server.join(calls.west.players);
    time.run_until_idle();
  }

  match_record get_record(const match_id& match) {
    time.run_until_idle();
    return database->find_record(game()->settings.id, match).value();
  }

  seat get_seat(const player_ref& player, const match_id& match) {
    const std::vector<seat> seats = get_record(match).seats;
    const auto it = std::ranges::find(seats, player.user, &seat::user);
    REQUIRE(it != seats.end());
    return *it;
  }

  const time_point start_time = time.now();
  scripted_server east_lobby{time, game(), make_lobby_info("east"), {ann, cat}};
  scripted_server west_lobby{time, game(), make_lobby_info("west"), {bob, dan}};
};

/// A duel in which Ann has arrived on `match_server`. Bob's teleport call has returned, but he is
/// still in his lobby.
struct one_player_arrived_fixture : two_lobby_fixture {
  explicit one_player_arrived_fixture(const match_rules& rules = {.overdue_after = 20s})
      : two_lobby_fixture(make_settings_with_match_rules(rules)) {
    east_lobby.leave({ann});
    match_server.clear();
  }

  /// Fails Bob's teleport with a result that is not retried, so that he loses his seat.
  void fail_bob_teleport() {
    west_lobby.fail(calls.west, bob, teleport_result::unauthorized);
    west_lobby.take<search_again>();
    match_server.expect<match_hosted>();
    west_lobby.clear();
  }

  void start_match_with_bob() {
    west_lobby.leave({bob});
    match_server.join({bob});
    match_server.take<match_started>();
    match_server.clear();
  }

  user_list get_current_seated_users() { return get_seated_users(get_record(calls.match)); }

  match_calls calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann}};
};

struct access_code_fixture : two_lobby_fixture {
  access_code_fixture() : two_lobby_fixture(make_access_code_settings()) {}
};

template <class Value>
std::vector<Value> make_sorted(std::vector<Value> values) {
  std::ranges::sort(values);
  return values;
}

}  // namespace muster::testing
