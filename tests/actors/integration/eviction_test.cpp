#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

struct eviction_fixture : two_lobby_fixture {
  eviction_fixture() { match_server.clear(); }

  match_calls calls = form_doubles_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east)};
};

TEST_CASE_METHOD(eviction_fixture,
                 "a player who is not on the roster is sent back and not admitted") {
  match_server.join({eve});
  const auto call = match_server.expect<teleport_call>();
  CHECK(call.players == player_list{eve});
  CHECK(call.order.place == lobby_place);
  match_server.leave({eve});
  time.advance(50s);
  match_server.expect_nothing();
}

TEST_CASE_METHOD(eviction_fixture, "a player who cannot be sent back is kicked after one call") {
  match_server.script({GENERATE(as<scripted_response>{}, throws{}, fails_early{},
                                fails_late{teleport_result::flooded})});
  match_server.join({eve});
  const auto kick = match_server.take<kick_player>();
  CHECK(kick.player == eve);
  CHECK_FALSE(kick.message.empty());
  time.advance(50s);
  CHECK(match_server.calls().size() == 1);
}

TEST_CASE_METHOD(eviction_fixture, "a player who is already teleporting back is not kicked") {
  match_server.script({fails_late{teleport_result::is_teleporting}});
  match_server.join({eve});
  time.advance(50s);
  match_server.expect_no<kick_player>();
}

TEST_CASE("a player who is not on the roster is kicked if no lobby place is configured") {
  integration_fixture fixture{{}};
  scripted_server match_server{
      fixture.time, fixture.game(), make_match_server_info("arena", "R"), {eve}};
  CHECK(match_server.expect<kick_player>().player == eve);
}

TEST_CASE_METHOD(eviction_fixture,
                 "when the game ends a match, each party is sent home in one call") {
  move_players(calls, match_server);
  match_server.clear();
  match_server.report(end_match{});
  match_server.report(end_match{});
  CHECK(match_server.take<match_ended>().reason == end_reason::finished);
  std::vector<player_list> parties;
  for (const teleport_call& call : match_server.take_all<teleport_call>()) {
    CHECK(call.order.place == lobby_place);
    parties.push_back(call.players);
  }
  CHECK(make_sorted(parties) == std::vector<player_list>{{ann, cat}, {bob, dan}});
  match_server.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture, "players from a VIP server return to that server") {
  server_info vip_info = make_lobby_info("club");
  vip_info.private_server = "vip-id";
  vip_info.vip = true;
  scripted_server vip_lobby{time, game(), vip_info, {eve}};
  vip_lobby.search("e", "solo", {eve});
  scripted_server match_server{
      time, game(), make_target_server_info(vip_lobby.take<teleport_call>()), {eve}};
  match_server.report(end_match{});
  CHECK(match_server.take<teleport_call>().order.options.server ==
        teleport_target{server_kind::vip, "vip-id"});
}

TEST_CASE_METHOD(
    eviction_fixture,
    "a player with a pending portal teleport is sent home only if that teleport fails") {
  match_server.join({ann});
  match_server.send("portal", dungeon_place, {ann});
  const auto portal_call = match_server.take<teleport_call>();
  match_server.report(end_match{});
  time.advance(2min);
  match_server.expect_no<teleport_call>();
  match_server.fail(portal_call, ann);
  CHECK(match_server.wait_for<teleport_call>().order.tracker == trackers::home);
}

}  // namespace
}  // namespace muster::testing
