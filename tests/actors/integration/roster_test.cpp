// Tests the player data that a match server receives, and how that data carries over to the
// players' next match.

#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

roster_entry get_roster_entry(const player_ref& player, const match_hosted& hosted_notification) {
  const auto it = std::ranges::find(hosted_notification.players, player.user, &roster_entry::user);
  REQUIRE(it != hosted_notification.players.end());
  return *it;
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a roster has each player's party, skill, attributes, data and home") {
  const attributes search_attributes{{"mode", {"hard"}}};
  east_lobby.report(make_search_request(
      "t", "doubles", {{.player = ann, .skill = 7, .data = R"({"hat":1})"}, {cat}},
      search_attributes));
  west_lobby.search("t", "doubles", {bob, dan});
  const match_calls calls = wait_for_match();
  if (GENERATE(false, true)) {
    stop();
    start();
  }
  scripted_server match_server{time, game(), make_target_server_info(calls.east)};
  const auto hosted_notification = match_server.expect<match_hosted>();
  CHECK(get_roster_entry(ann, hosted_notification) ==
        roster_entry{ann.user,
                     get_roster_entry(cat, hosted_notification).party,
                     7,
                     "",
                     search_attributes,
                     R"({"hat":1})",
                     {lobby_place}});
  CHECK(get_roster_entry(bob, hosted_notification).party ==
        get_roster_entry(dan, hosted_notification).party);
  CHECK(get_roster_entry(bob, hosted_notification).party !=
        get_roster_entry(ann, hosted_notification).party);
  CHECK(calls.east.order.options.data.empty());
}

TEST_CASE("a map pick chooses the place, and is on the roster") {
  two_lobby_fixture fixture{
      {.queues = {{.name = "duel",
                   .place = match_place,
                   .teams = {{}, {}},
                   .match = {.place_by = "map", .places = {{"cave", dungeon_place}}},
                   .attribute_rules = {{"map", attribute_rule::test::common}}}}}};
  const std::string common_map = GENERATE("cave", "field");
  fixture.east_lobby.report(
      make_search_request("a", "duel", {{ann}}, {{"map", {"dust", common_map}}}));
  fixture.west_lobby.report(
      make_search_request("b", "duel", {{bob}}, {{"map", {common_map, "ice"}}}));
  const auto calls = fixture.wait_for_match();
  CHECK(calls.east.order.place == (common_map == "cave" ? dungeon_place : match_place));
  CHECK(calls.west.order.place == calls.east.order.place);
  scripted_server match_server{fixture.time, fixture.game(), make_target_server_info(calls.east)};
  CHECK(match_server.expect<match_hosted>().picks == attributes{{"map", {common_map}}});
}

// -- External matches --

TEST_CASE_METHOD(
    two_lobby_fixture,
    "an external match is sent immediately with its roster entries and is never backfilled") {
  const roster_entry ann_entry{ann.user,       "p",          3, "tank", {{"mode", {"hard"}}},
                               R"({"hat":1})", {lobby_place}};
  east_lobby.report(handoff_request{.ticket = {"t"},
                                    .match = {"own"},
                                    .place = match_place,
                                    .teams = {{ann.user}, {cat.user}},
                                    .players = {ann, cat},
                                    .facts = {ann_entry, {eve.user}},
                                    .data = R"({"floor":3})"});
  const auto call = east_lobby.expect<teleport_call>();
  CHECK(call.players == player_list{ann, cat});
  scripted_server match_server{time, game(), make_target_server_info(call), {ann}};
  const auto hosted_notification = match_server.expect<match_hosted>();
  CHECK(hosted_notification.players.size() == 2);
  CHECK(get_roster_entry(ann, hosted_notification) == ann_entry);
  CHECK(hosted_notification.data == R"({"floor":3})");

  match_server.report(start_match{});
  match_server.report(set_seating{true});
  match_server.report(release_seat{cat.user});
  west_lobby.search("b", "duel", {bob});
  time.advance(1min);
  west_lobby.expect_nothing();
}

// -- Playing again --

/// Ann and Bob came from a VIP server. Their match has ended, and they are still on `match_server`.
struct ended_match_fixture : two_lobby_fixture {
  ended_match_fixture() {
    vip_lobby.search("t", "coop", {ann, bob});
    match_server.emplace(time, game(), make_target_server_info(vip_lobby.take<teleport_call>()));
    vip_lobby.leave({ann, bob});
    time.advance(5s);
    match_server->join({ann, bob});
    hosted_notification = match_server->take<match_hosted>();
    match_server->take<match_started>();
    match_server->clear();
    match_server->report(end_match{false});
    CHECK(match_server->expect<match_ended>().reason == end_reason::finished);
  }

  /// Plays the match that `call` leads to, and expects that its end sends Ann and Bob back to the
  /// VIP server.
  void expect_return_to_vip_server(const teleport_call& call) {
    scripted_server next_server{time, game(), make_target_server_info(call, "next"), {ann, bob}};
    next_server.take<match_started>();
    next_server.report(end_match{});
    const auto home_call = next_server.take<teleport_call>();
    CHECK(home_call.players == player_list{ann, bob});
    CHECK(home_call.order.options.server == teleport_target{server_kind::vip, "vip-id"});
  }

  scripted_server vip_lobby{time, game(), {{"club"}, lobby_place, "vip-id", true}, {ann, bob}};
  std::optional<scripted_server> match_server;
  match_hosted hosted_notification;
};

TEST_CASE_METHOD(
    ended_match_fixture,
    "after an end without send_home, players are sent home when the game requests it") {
  time.advance(1h);
  match_server->relink(game(), {}, {end_match{false}});
  match_server->expect_no<teleport_call>();
  match_server->report(release_seat{bob.user});
  CHECK(match_server->take<teleport_call>().players == player_list{bob});
  match_server->report(end_match{true});
  const auto home_call = match_server->take<teleport_call>();
  CHECK(home_call.players == player_list{ann});
  CHECK(home_call.order.options.server.value == "vip-id");
  match_server->expect_no<teleport_call>();
}

TEST_CASE_METHOD(ended_match_fixture,
                 "players search again from their match server and keep their return destination") {
  match_server->report(make_search_request(
      "again", "coop",
      {{.player = ann, .home = get_roster_entry(ann, hosted_notification).home},
       {.player = bob, .home = get_roster_entry(bob, hosted_notification).home}}));
  CHECK(match_server->wait_for<search_ended>().match != hosted_notification.match);
  expect_return_to_vip_server(match_server->expect<teleport_call>());
}

TEST_CASE_METHOD(ended_match_fixture, "a rematch keeps its players' party and return destination") {
  match_server->report(handoff_request{.ticket = {"again"},
                                       .match = {"rematch"},
                                       .place = match_place,
                                       .teams = hosted_notification.teams,
                                       .players = {ann, bob},
                                       .facts = hosted_notification.players});
  expect_return_to_vip_server(match_server->expect<teleport_call>());
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a player can search from a match server while its match continues") {
  start_match_with_bob();
  match_server.search("again", "solo", {bob});
  CHECK(match_server.wait_for<search_ended>().outcome == ticket_outcome::matched);
  CHECK(get_current_seated_users() == user_list{ann.user});
  match_server.expect_no<match_ended>();
}

// -- Versions and search status --

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "tickets are matched and backfilled only within their version") {
  server_info other_version_info = make_lobby_info("updated");
  SECTION("another game version") {
    other_version_info.version = "2";
  }
  SECTION("a Studio server") {
    other_version_info.studio = true;
  }
  fail_bob_teleport();
  const player_list other_players = make_players(2);
  scripted_server other_version_lobby{time, game(), other_version_info, other_players};
  other_version_lobby.search("first", "duel", {other_players[0]});
  time.advance(1s);
  east_lobby.search("c", "duel", {cat});
  CHECK(east_lobby.wait_for<search_ended>().match == calls.match);
  west_lobby.search("d", "duel", {dan});
  time.advance(1s);
  other_version_lobby.expect_nothing();
  other_version_lobby.search("second", "duel", {other_players[1]});
  CHECK(other_version_lobby.wait_for<search_ended>().match ==
        other_version_lobby.take<search_ended>().match);
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a waiting ticket's status has its wait reason and estimated wait") {
  east_lobby.search("a", "duel", {ann});
  time.advance(40s);
  east_lobby.report(ask_status{{"a"}});
  const auto first_status = east_lobby.expect<search_status>();
  CHECK(first_status.held_by.kind == wait_reason_kind::players);
  CHECK(first_status.held_by.text == "1 more player needed");
  CHECK_FALSE(first_status.estimated_wait);

  search_request requeued_search = make_search_request("b", "duel", {{bob}});
  requeued_search.waited = 40s;
  west_lobby.report(requeued_search);
  wait_for_match();
  east_lobby.search("c", "duel", {cat});
  time.advance(10s);
  for (const char* ticket : {"a", "unknown", "c"}) east_lobby.report(ask_status{{ticket}});
  CHECK(east_lobby.expect<search_status>().estimated_wait == 30s);
  east_lobby.expect_nothing();

  time.advance(2min);
  east_lobby.report(ask_status{{"c"}});
  CHECK(east_lobby.take<search_status>().estimated_wait > 0s);
}

}  // namespace
}  // namespace muster::testing
