#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

/// Reports that the game vetoed the teleport of `player` while preparing `call`.
void report_held_back(scripted_server& server, const teleport_call& call,
                      const player_ref& player) {
  server.report(call_refused{call.token, {player}, call_rejection_reason::held_back});
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "the first call of every kind of send includes preparation time") {
  CHECK(calls.east.order.prepare == 10s);
  east_lobby.send("portal", dungeon_place, {cat});
  CHECK(east_lobby.take<teleport_call>().order.prepare == 10s);
  match_server.join({eve});
  CHECK(match_server.take<teleport_call>().order.prepare == 10s);
  match_server.report(end_match{});
  CHECK(match_server.take<teleport_call>().order.prepare == 10s);
  west_lobby.report(server_closing{});
  CHECK(west_lobby.take<teleport_call>().order.prepare == 10s);
}

TEST_CASE_METHOD(
    two_lobby_fixture,
    "preparation takes at most half of a send's timeout, and a retry has no preparation") {
  east_lobby.script({throws{}});
  east_lobby.report(send_request{.tracker = {"portal"},
                                 .send = {"s"},
                                 .place = dungeon_place,
                                 .players = {ann},
                                 .expires = east_lobby.get_server_time() + 6s});
  CHECK(east_lobby.take<teleport_call>().order.prepare == 3s);
  CHECK(east_lobby.wait_for<teleport_call>().order.prepare == 0s);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a player whose portal teleport the game vetoes is reported and released") {
  east_lobby.script({hangs{}});
  send_request portal_send = east_lobby.send("portal", dungeon_place, {ann});
  const auto call = east_lobby.take<teleport_call>();
  SECTION("immediately") {
    report_held_back(east_lobby, call, ann);
  }
  SECTION("after a resync") {
    portal_send.sent = {ann};
    east_lobby.relink(
        game(), {call},
        {portal_send, call_refused{call.token, {ann}, call_rejection_reason::held_back}});
  }
  CHECK(east_lobby.take<teleport_failed>().reason == failure_reason::held_back);
  time.advance(1min);
  east_lobby.expect_no<teleport_call>();
  east_lobby.send("portal", dungeon_place, {ann});
  east_lobby.take<teleport_call>();
}

TEST_CASE_METHOD(
    two_lobby_fixture,
    "a player whose match teleport the game vetoes loses the seat and is not requeued") {
  east_lobby.script({hangs{}});
  const match_calls calls = form_doubles_match();
  report_held_back(east_lobby, calls.east, cat);
  east_lobby.finish(calls.east);
  east_lobby.leave({ann});
  CHECK(east_lobby.expect<teleport_failed>().player == cat);
  CHECK(east_lobby.expect<handoff_failed>().reason == ticket_reason::held_back);
  time.advance(45s);
  east_lobby.expect_nothing();
  CHECK(get_seat(cat, calls.match).lost == absence_reason::held_back);
  CHECK_FALSE(get_seat(ann, calls.match).lost);
}

TEST_CASE_METHOD(
    one_player_arrived_fixture,
    "a player whose teleport home the game vetoes is not kicked and can be sent later") {
  match_server.script({hangs{}});
  match_server.report(GENERATE(as<event>{}, end_match{}, release_seat{ann.user}));
  report_held_back(match_server, match_server.take<teleport_call>(), ann);
  match_server.take<teleport_failed>();
  time.advance(10s);
  match_server.expect_no<kick_player>();
  match_server.expect_no<teleport_call>();
  match_server.report(GENERATE(as<event>{}, end_match{}, release_seat{ann.user}));
  CHECK(match_server.take<teleport_call>().players == player_list{ann});
}

}  // namespace
}  // namespace muster::testing
