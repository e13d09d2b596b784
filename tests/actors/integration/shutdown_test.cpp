#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

/// Describes the transit server that a closing lobby's `call` starts: a reserved server of the
/// lobby's own place.
server_info make_transit_server_info(const teleport_call& call) {
  return {
      .id = {"transit"}, .place = lobby_place, .private_server = call.order.options.server.value};
}

TEST_CASE_METHOD(two_lobby_fixture, "a closing lobby's players pass through a transit server") {
  east_lobby.report(server_closing{});
  const auto shutdown_call = east_lobby.expect<teleport_call>();
  CHECK(shutdown_call.players == player_list{ann, cat});
  CHECK(shutdown_call.order.place == lobby_place);
  CHECK(shutdown_call.order.options.server.kind == server_kind::reserved);

  server_info transit_info = make_transit_server_info(shutdown_call);
  transit_info.hosts_matches = GENERATE(false, true);
  scripted_server transit_server{time, game(), transit_info, {ann}};
  transit_server.join({cat});
  const auto onward_call = transit_server.expect<teleport_call>();
  CHECK(onward_call.players == player_list{ann, cat});
  CHECK(onward_call.order.place == lobby_place);
  CHECK(onward_call.order.options == teleport_options{});
  transit_server.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture, "the transit flag survives retries") {
  east_lobby.script({fails_late{}, throws{}, returns{}});
  east_lobby.report(server_closing{});
  time.advance(10s);
  REQUIRE(east_lobby.calls().size() == 3);
  CHECK(east_lobby.calls().back().order.options.data == R"({"__MusterTransit":true})");
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a shutdown makes no call after the server's 30 s deadline and kicks nobody") {
  east_lobby.script({fails_late{teleport_result::flooded}});
  east_lobby.report(server_closing{.age = 20s});
  CHECK(east_lobby.wait_for<teleport_failed>().reason == failure_reason::teleport_timed_out);
  CHECK(time.now() <= start_time + 10s);
  time.advance(1min);
  CHECK(east_lobby.get_call_times() == duration_list{0s, 5s});
  east_lobby.expect_no<kick_player>();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a shutdown does not redirect a player who is already teleporting") {
  const match_calls calls = form_duel_match();
  east_lobby.report(server_closing{});
  const auto shutdown_call = east_lobby.expect<teleport_call>();
  CHECK(shutdown_call.players == player_list{cat});
  time.advance(5s);
  east_lobby.expect_nothing();

  east_lobby.fail(calls.east, ann, teleport_result::game_ended);
  CHECK(east_lobby.wait_for<teleport_call>().order.options == shutdown_call.order.options);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a player who joins a closing lobby is sent to the same transit server") {
  east_lobby.report(server_closing{});
  const auto shutdown_call = east_lobby.expect<teleport_call>();
  east_lobby.join({eve});
  const auto next_call = east_lobby.expect<teleport_call>();
  CHECK(next_call.players == player_list{eve});
  CHECK(next_call.order.options == shutdown_call.order.options);
}

TEST_CASE_METHOD(
    two_lobby_fixture,
    "a closing transit server does not send its players through a second transit server") {
  east_lobby.report(server_closing{});
  scripted_server transit_server{time, game(),
                                 make_transit_server_info(east_lobby.expect<teleport_call>())};
  transit_server.report(server_closing{});
  transit_server.join({ann});
  time.advance(20s);
  CHECK(transit_server.expect<teleport_call>().order.options.server.kind == server_kind::any);
  transit_server.expect_nothing();
  CHECK(get_stored_matches().size() == 1);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "if the transit claim fails, the players go directly to another lobby") {
  database->fail_commits(1000);
  east_lobby.report(server_closing{});
  const auto shutdown_call = east_lobby.wait_for<teleport_call>(25s);
  CHECK(shutdown_call.order.place == lobby_place);
  CHECK(shutdown_call.order.options == teleport_options{});
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a closing lobby cancels its searches and rejects new searches") {
  east_lobby.search("t", "doubles", {ann, cat});
  time.run_until_idle();
  east_lobby.report(server_closing{});
  const auto search_result = east_lobby.take<search_ended>();
  CHECK(search_result.reason == ticket_reason::server_closing);
  CHECK(search_result.again.empty());
  east_lobby.join({eve});
  east_lobby.search("e", "solo", {eve});
  CHECK(east_lobby.take<search_ended>().reason == ticket_reason::server_closing);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a lobby with a scheduled restart keeps its searches and rejects new searches") {
  east_lobby.search("a", "duel", {ann});
  east_lobby.report(restart_scheduled{});
  east_lobby.search("c", "duel", {cat});
  CHECK(east_lobby.expect<search_ended>().reason == ticket_reason::server_closing);
  west_lobby.search("b", "duel", {bob});
  CHECK(wait_for_match().east.players == player_list{ann});
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a match continues after restart_scheduled and is interrupted by server_closing") {
  scripted_server match_server{
      time, game(), make_target_server_info(form_duel_match().east), {ann, bob}};
  match_server.clear();
  match_server.report(restart_scheduled{});
  time.advance(30min);
  match_server.expect_nothing();

  match_server.report(server_closing{});
  CHECK(match_server.take<match_ended>().reason == end_reason::interrupted);
  for (int i = 0; i < 2; ++i)
    CHECK(match_server.take<teleport_call>().order.tracker == trackers::home);
  match_server.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "the players of a reserved server that hosts no matches go to the lobby place") {
  scripted_server dungeon_server{
      time, game(), {.id = {"dungeon"}, .place = dungeon_place, .private_server = "OWN"}, {eve}};
  dungeon_server.report(server_closing{});
  const auto shutdown_call = dungeon_server.expect<teleport_call>();
  CHECK(shutdown_call.order.place == lobby_place);
  CHECK(shutdown_call.order.options == teleport_options{});
}

}  // namespace
}  // namespace muster::testing
