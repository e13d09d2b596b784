#include <random>

#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

// -- Before the match starts --

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a freed seat is backfilled immediately, before a new match forms") {
  time.advance(1s);
  fail_bob_teleport();
  east_lobby.report(
      search_request{.ticket = {"c"}, .queue = "duel", .players = {{cat}}, .age = 1s});
  west_lobby.search("d", "duel", {dan});
  CHECK(east_lobby.wait_for<search_ended>(100ms).match == calls.match);
  CHECK(east_lobby.expect<teleport_call>().order.options == calls.east.order.options);
  CHECK(make_sorted(match_server.expect<match_hosted>().teams) ==
        std::vector<user_list>{{ann.user}, {cat.user}});

  match_server.join({cat});
  CHECK(match_server.expect<player_admitted>().team == get_seat(bob, calls.match).team);
  const auto started_notification = match_server.expect<match_started>();
  CHECK(make_sorted(started_notification.present) == user_list{ann.user, cat.user});
  CHECK(started_notification.absent ==
        absent_player_list{{bob.user, absence_reason::teleport_failed}});
  time.advance(1min);
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(one_player_arrived_fixture, "a requeued player may get their own seat back") {
  fail_bob_teleport();
  west_lobby.search("again", "duel", {bob});
  CHECK(west_lobby.wait_for<search_ended>().match == calls.match);
  // A resync repeats the old ticket's failure, which must not free the new seat.
  game()->claims.tell(
      calls.match,
      free_seat{calls.match, bob.user, absence_reason::teleport_failed, {"west"}, {"b"}});
  match_server.join({bob});
  CHECK(match_server.take<match_started>().absent.empty());
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a backfilled party gets a different party id from the parties already seated") {
  const match_calls calls = form_doubles_match();
  east_lobby.leave({cat});
  east_lobby.fail(calls.east, ann, teleport_result::unauthorized);
  for (const player_ref& player : {bob, dan})
    west_lobby.fail(calls.west, player, teleport_result::unauthorized);
  east_lobby.take<search_again>();
  east_lobby.join({eve});
  east_lobby.search("ae", "doubles", {ann, eve});
  REQUIRE(east_lobby.wait_for<search_ended>().match == calls.match);
  CHECK(get_seat(ann, calls.match).team != get_seat(cat, calls.match).team);
  CHECK(get_seat(ann, calls.match).party != get_seat(cat, calls.match).party);
  CHECK(get_seat(ann, calls.match).party == get_seat(eve, calls.match).party);
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a late player whose seat was backfilled is sent back") {
  west_lobby.leave({bob});
  east_lobby.search("c", "duel", {cat});
  CHECK(east_lobby.wait_for<search_ended>().match == calls.match);
  CHECK(time.now() == get_record(calls.match).claimed + 20s);

  match_server.clear();
  match_server.join({bob, cat});
  CHECK(match_server.take<teleport_call>().players == player_list{bob});
  CHECK(match_server.take<player_admitted>().player == cat);
  CHECK(match_server.take<match_started>().absent ==
        absent_player_list{{bob.user, absence_reason::replaced, true}});
  match_server.take<match_hosted>();
  match_server.expect_nothing();
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a late player whose seat was not backfilled keeps it") {
  time.advance(45s);
  start_match_with_bob();
  east_lobby.search("c", "duel", {cat});
  time.advance(1min);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "when a late player races a backfill, exactly one of them gets the seat") {
  time.advance(25s);
  east_lobby.search("c", "duel", {cat});
  time.fire_next_timer(time.now());  // Starts the matcher pass.
  match_server.join({bob});
  time.advance(1s);
  const bool is_backfilled = east_lobby.has<search_ended>();
  CHECK(get_current_seated_users() == user_list{ann.user, is_backfilled ? cat.user : bob.user});
  CHECK(match_server.has<player_admitted>() != is_backfilled);
  CHECK(match_server.has<teleport_call>() == is_backfilled);
}

struct fixed_timeout_fixture : two_lobby_fixture {
  fixed_timeout_fixture()
      : two_lobby_fixture(make_settings_with_match_rules({.overdue_after = 20s})) {}
};

TEST_CASE_METHOD(fixed_timeout_fixture,
                 "a seat is not offered if a replacement would miss the deadline") {
  const match_calls calls = form_duel_match();
  time.advance(35s);
  scripted_server match_server{time, game(), make_target_server_info(calls.east)};
  match_server.join({ann});
  west_lobby.fail(calls.west, bob, teleport_result::unauthorized);
  east_lobby.search("c", "duel", {cat});
  time.advance(20s);
  east_lobby.expect_no<search_ended>();
}

TEST_CASE_METHOD(fixed_timeout_fixture,
                 "the match server's startup time does not count toward replacing a late player") {
  const match_calls calls = form_duel_match();
  east_lobby.search("c", "duel", {cat});
  time.advance(15s);
  scripted_server match_server{time, game(), make_target_server_info(calls.east)};
  time.advance(7s);
  east_lobby.expect_no<search_ended>();
  match_server.join({ann});
  CHECK(east_lobby.wait_for<search_ended>(10s).match == calls.match);
  CHECK(get_seat(bob, calls.match).lost == absence_reason::replaced);
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a seat is not backfilled too close to the arrival deadline") {
  fail_bob_teleport();
  time.advance(55s);
  east_lobby.search("c", "duel", {cat});
  CHECK(match_server.wait_for<match_ended>().reason == end_reason::aborted);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a disconnected server gets no backfill until it reconnects") {
  fail_bob_teleport();
  match_server.unlink();
  east_lobby.search("c", "duel", {cat});
  time.advance(30s);
  east_lobby.expect_nothing();
  match_server.relink(game());
  CHECK(east_lobby.wait_for<search_ended>(1s).match == calls.match);
}

// -- During the commit of a backfill --

/// Cat has been matched to Bob's seat. The commit takes 1 s and is halfway done.
struct pending_backfill_fixture : one_player_arrived_fixture {
  pending_backfill_fixture() {
    fail_bob_teleport();
    time.set_disk_latency([] { return 1s; });
    cat_search = east_lobby.search("c", "duel", {cat});
    time.advance(500ms);
  }

  void expect_single_handoff() {
    time.advance(10s);
    CHECK(east_lobby.expect<search_ended>().match == calls.match);
    CHECK(east_lobby.expect<teleport_call>().order.options == calls.east.order.options);
    east_lobby.expect_nothing();
    CHECK(get_current_seated_users() == user_list{ann.user, cat.user});
    CHECK(get_stored_matches().size() == 1);
  }

  search_request cat_search;
};

TEST_CASE_METHOD(pending_backfill_fixture,
                 "a backfill is not announced before its commit, however often the commit fails") {
  database->fail_commits(1'000);
  west_lobby.search("d", "duel", {dan});
  time.advance(15s);
  east_lobby.expect_nothing();
  match_server.expect_nothing();
  database->fail_commits(GENERATE(0, 1), commit_fault::after_effect);
  expect_single_handoff();
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(pending_backfill_fixture,
                 "a cancel has no effect on a backfill that is being committed") {
  east_lobby.report(cancel_search{{"c"}});
  expect_single_handoff();
}

TEST_CASE_METHOD(pending_backfill_fixture, "a resync during a backfill's commit assigns one seat") {
  east_lobby.relink(game(), {}, {cat_search});
  match_server.relink(game());
  expect_single_handoff();
  CHECK(match_server.take_all<match_hosted>().back().players.size() == 2);
}

TEST_CASE_METHOD(pending_backfill_fixture,
                 "a restart during a backfill's commit assigns one seat") {
  if (GENERATE(false, true)) database->fail_commits(1);
  stop();
  start();
  east_lobby.relink(game(), {}, {cat_search});
  match_server.relink(game());
  expect_single_handoff();
}

TEST_CASE_METHOD(pending_backfill_fixture,
                 "a player who is backfilled just before the start is admitted after it") {
  match_server.report(start_match{});
  expect_single_handoff();
  CHECK(match_server.take<match_started>().present == user_list{ann.user});
  match_server.join({cat});
  CHECK(match_server.wait_for<player_admitted>().player == cat);
}

TEST_CASE_METHOD(
    one_player_arrived_fixture,
    "a ticket whose backfill loses a race with a start, an end or a lock keeps waiting") {
  fail_bob_teleport();
  time.set_disk_latency([] { return 1s; });
  match_server.report(GENERATE(as<event>{}, start_match{}, end_match{}, set_seating{false}));
  east_lobby.search("c", "duel", {cat});
  time.advance(500ms);
  SECTION("for another match") {
    time.advance(5s);
    east_lobby.expect_nothing();
    west_lobby.search("d", "duel", {dan});
    CHECK(wait_for_match().match != calls.match);
  }
  SECTION("unless it was canceled meanwhile") {
    east_lobby.report(cancel_search{{"c"}});
    CHECK(east_lobby.wait_for<search_ended>().outcome == ticket_outcome::canceled);
  }
  CHECK(get_record(calls.match).seats.size() == 2);
}

// -- After the match starts --

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a running match is backfilled only while its game has opened the seats") {
  start_match_with_bob();
  match_server.report(release_seat{bob.user});
  east_lobby.search("c", "duel", {cat});
  time.advance(1min);
  east_lobby.expect_nothing();

  match_server.report(set_seating{true});
  CHECK(east_lobby.wait_for<search_ended>(100ms).match == calls.match);
  match_server.report(set_seating{false});
  match_server.report(release_seat{ann.user});
  west_lobby.search("d", "duel", {dan});
  time.advance(1min);
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a released player is sent home once and is not backfilled into the same match") {
  start_match_with_bob();
  match_server.report(set_seating{true});
  match_server.report(release_seat{bob.user});
  CHECK(match_server.take<match_hosted>().players.size() == 1);
  const auto home_call = match_server.expect<teleport_call>();
  CHECK(home_call.players == player_list{bob});
  CHECK(home_call.order.tracker == trackers::home);

  const std::uint64_t revision = get_record(calls.match).revision;
  match_server.report(release_seat{bob.user});
  match_server.report(release_seat{eve.user});
  match_server.expect_nothing();
  match_server.relink(game(), {home_call},
                      {set_seating{true}, release_seat{bob.user}, call_returned{home_call.token}});
  match_server.expect_no<teleport_call>();
  CHECK(get_record(calls.match).revision == revision);

  match_server.leave({bob});
  west_lobby.join({bob});
  west_lobby.search("again", "duel", {bob});
  time.advance(1min);
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a release excludes the player even if their seat was freed just before") {
  fail_bob_teleport();
  match_server.report(release_seat{bob.user});
  CHECK(match_server.expect<match_hosted>().players.size() == 1);
  west_lobby.search("again", "duel", {bob});
  time.advance(10s);
  west_lobby.expect_nothing();
}

/// Ann and Bob have started a match that has two more seats.
struct spare_seats_fixture : two_lobby_fixture {
  spare_seats_fixture()
      : two_lobby_fixture({.lobby_place = lobby_place,
                           .queues = {{"duel", match_place, {{1, 2, 1}, {1, 2, 1}}}}}) {
    move_players(calls, match_server);
    match_server.take<match_started>();
    match_server.clear();
  }

  match_calls calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east)};
};

TEST_CASE_METHOD(spare_seats_fixture,
                 "a game can open the seats that were never filled, and no more") {
  match_server.report(set_seating{true});
  const player_list new_players = make_players(3);
  east_lobby.join(new_players);
  for (const player_ref& player : new_players)
    east_lobby.search(to_registry_key(player.user), "duel", {player});
  time.advance(1s);
  CHECK(east_lobby.take_all<search_ended>().size() == 2);
  const auto teams = match_server.take_all<match_hosted>().back().teams;
  CHECK(teams.at(0).size() == 2);
  CHECK(teams.at(1).size() == 2);
}

TEST_CASE_METHOD(spare_seats_fixture, "a party is not split for backfill") {
  match_server.report(set_seating{true});
  west_lobby.join({eve});
  west_lobby.search("de", "duel", {dan, eve});
  time.advance(1min);
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(spare_seats_fixture,
                 "under random seat changes, no team has more players than seats") {
  std::mt19937 random_engine{GENERATE(1U, 2U)};
  const player_list all_players = make_players(100);
  east_lobby.join(all_players);
  match_server.report(set_seating{true});
  player_list teleported_players{ann, bob};
  for (const player_ref& player : all_players) {
    east_lobby.search(to_registry_key(player.user), "duel", {player});
    time.set_disk_latency([latency = random_engine() % 3 * 400ms] { return latency; });
    time.advance(random_engine() % 8 * 1s);
    for (const teleport_call& call : east_lobby.take_all<teleport_call>()) {
      if (call.order.options == calls.east.order.options)
        teleported_players.push_back(call.players.at(0));
    }
    const player_ref random_player =
        teleported_players[teleported_players.size() - 1 -
                           random_engine() % std::min<std::size_t>(teleported_players.size(), 5)];
    const std::vector<event> candidate_events{
        player_joined{random_player}, player_left{random_player}, release_seat{random_player.user}};
    match_server.report(candidate_events[random_engine() % candidate_events.size()]);
    for (const match_hosted& hosted_notification : match_server.take_all<match_hosted>()) {
      for (const user_list& team : hosted_notification.teams) REQUIRE(team.size() <= 2);
    }
    if (random_engine() % 10 == 0) match_server.relink(game(), {}, {set_seating{true}});
    REQUIRE(get_seated_users(get_record(calls.match)).size() <= 4);
  }
  CHECK(teleported_players.size() > 10);
}

// -- Queue rules --

/// A match with Ann as the tank, and Bob and Cat as the scouts. Only Ann has arrived, and she
/// avoids Eve.
struct role_backfill_fixture : two_lobby_fixture {
  role_backfill_fixture()
      : two_lobby_fixture({.lobby_place = lobby_place,
                           .queues = {{.name = "squad",
                                       .place = match_place,
                                       .teams = {{3, 3, 1}},
                                       .skill_spread = 100,
                                       .match = {.overdue_after = 20s},
                                       .roles = {{{"tank", 1, 1}, {"scout", 2, 2}}},
                                       .attribute_rules = {{"mode"}}}}}) {
    const attributes hard_mode{{"mode", {"hard"}}};
    east_lobby.report(
        make_search_request("a", "squad", {{ann, 0, {"tank"}, {eve.user}}}, hard_mode));
    east_lobby.report(make_search_request("c", "squad", {{cat, 0, {"scout"}}}, hard_mode));
    west_lobby.report(make_search_request("b", "squad", {{bob, 0, {"scout"}}}, hard_mode));
    calls = wait_for_match();
    match_server.emplace(time, game(), make_target_server_info(calls.east), player_list{ann});
    west_lobby.join({eve});
  }

  /// Searches for `player` with the attribute `mode`, and returns whether it ended in a second.
  bool try_backfill(ticket_member player, std::string mode = "hard") {
    west_lobby.report(
        make_search_request("new", "squad", {std::move(player)}, {{"mode", {std::move(mode)}}}));
    time.advance(1s);
    return west_lobby.has<search_ended>();
  }

  match_calls calls;
  std::optional<scripted_server> match_server;
};

TEST_CASE_METHOD(role_backfill_fixture, "a backfill obeys the rules that formed the match") {
  west_lobby.fail(calls.west, bob, teleport_result::unauthorized);
  SECTION("role rules") {
    CHECK_FALSE(try_backfill({dan, 0, {"tank"}}));
  }
  SECTION("the skill spread") {
    CHECK_FALSE(try_backfill({dan, 101}));
  }
  SECTION("attribute rules") {
    CHECK_FALSE(try_backfill({dan}, "easy"));
  }
  SECTION("avoid lists") {
    CHECK_FALSE(try_backfill({eve}));
  }
  SECTION("the new player gets the vacated role") {
    CHECK(try_backfill({dan, 100, {"tank", "scout"}}));
    CHECK(match_server->take_all<match_hosted>().back().players.back().role == "scout");
  }
}

TEST_CASE_METHOD(
    role_backfill_fixture,
    "a backfilled player takes an empty seat of their role before a late player's seat") {
  west_lobby.fail(calls.west, bob, teleport_result::unauthorized);
  time.advance(25s);
  CHECK(try_backfill({dan, 0, {"scout"}}));
  CHECK(get_seated_users(get_record(calls.match)) == user_list{ann.user, cat.user, dan.user});
}

TEST_CASE_METHOD(role_backfill_fixture,
                 "a backfilled player replaces the absent player who has their role") {
  match_server->join({cat});
  match_server->leave({ann});
  west_lobby.fail(calls.west, bob, teleport_result::unauthorized);
  CHECK(try_backfill({dan, 0, {"tank"}}));
  CHECK(get_seated_users(get_record(calls.match)) == user_list{cat.user, dan.user});
}

}  // namespace
}  // namespace muster::testing
