#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

/// Builds the handoff of `players` to a match of Ann against Bob that an external matchmaker
/// formed.
handoff_request make_external_duel(small_string ticket_name, player_list players,
                                   duration age = {}) {
  return {.ticket = {std::move(ticket_name)},
          .match = {"outside"},
          .place = match_place,
          .teams = {{ann.user}, {bob.user}},
          .players = std::move(players),
          .age = age};
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "the lobbies of an external match get the same reserved server in any order") {
  east_lobby.report(make_external_duel("a", {ann}));
  if (GENERATE(false, true)) time.advance(599s);
  west_lobby.report(make_external_duel("b", {bob}));
  const auto call = east_lobby.expect<teleport_call>();
  CHECK(west_lobby.expect<teleport_call>().order.options.server == call.order.options.server);
  CHECK(get_stored_matches().size() == 1);

  scripted_server match_server{time, game(), make_target_server_info(call), {ann, bob}};
  CHECK(match_server.take<match_started>().match == match_id{"outside"});
}

TEST_CASE_METHOD(access_code_fixture,
                 "two lobbies that claim a match concurrently get the same access code") {
  east_lobby.report(make_external_duel("a", {ann}));
  west_lobby.report(make_external_duel("b", {bob}));
  time.run_until_idle();
  east_lobby.report(server_reserved{{"outside"}, {{"X"}, "code-x"}});
  west_lobby.report(server_reserved{{"outside"}, {{"Y"}, "code-y"}});
  const teleport_target winning_target = east_lobby.take<teleport_call>().order.options.server;
  CHECK(west_lobby.take<teleport_call>().order.options.server == winning_target);

  scripted_server unused_server{
      time,
      game(),
      make_match_server_info("loser", winning_target.value == "code-x" ? "Y" : "X"),
      {ann}};
  CHECK(unused_server.expect<teleport_call>().order.tracker == trackers::send_back);
}

TEST_CASE_METHOD(two_lobby_fixture, "a handoff after 600 s is rejected and reserves nothing") {
  SECTION("for a match that is stored") {
    east_lobby.report(make_external_duel("a", {ann}));
    time.advance(601s);
    west_lobby.report(make_external_duel("b", {bob}));
    CHECK(get_stored_matches().size() == 1);
  }
  SECTION("for a match that may have been deleted") {
    west_lobby.report(make_external_duel("b", {bob}, 601s));
    CHECK(get_stored_matches().empty());
  }
  CHECK(west_lobby.expect<handoff_failed>().reason == ticket_reason::handoff_expired);
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "an external match's roster waits 900 s for the first arrival") {
  east_lobby.report(make_external_duel("a", {ann}));
  const auto call = east_lobby.expect<teleport_call>();
  const bool is_in_time = GENERATE(true, false);
  time.advance(is_in_time ? 899s : 901s);
  scripted_server match_server{time, game(), make_target_server_info(call), {ann}};
  CHECK(match_server.has<player_admitted>() == is_in_time);
  CHECK(match_server.has<teleport_call>() != is_in_time);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a failed player of an external match is reported and not requeued") {
  east_lobby.script({fails_late{teleport_result::unauthorized}, returns{}});
  east_lobby.report(make_external_duel("a", {ann}));
  const auto first_call = east_lobby.expect<teleport_call>();
  east_lobby.expect<teleport_failed>();
  CHECK(east_lobby.expect<handoff_failed>().reason == ticket_reason::teleport_failed);
  east_lobby.expect_nothing();

  east_lobby.report(make_external_duel("the game's retry", {ann}));
  CHECK(east_lobby.expect<teleport_call>().order.options.server == first_call.order.options.server);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a handoff sends only players who are on the roster and still on the server") {
  east_lobby.report(make_external_duel("a", {ann, bob, cat}));
  CHECK(east_lobby.take<teleport_call>().players == player_list{ann});
  const auto rejection = east_lobby.expect<handoff_failed>();
  CHECK(rejection.player == cat);
  CHECK(rejection.reason == ticket_reason::no_seat);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture, "an external match ends the ticket of a player on its roster") {
  west_lobby.search("bd", "doubles", {bob, dan});
  time.run_until_idle();
  east_lobby.report(make_external_duel("a", {ann}));
  const auto search_result = west_lobby.expect<search_ended>();
  CHECK(search_result.reason == ticket_reason::superseded);
  CHECK(search_result.again == player_list{dan});
  east_lobby.expect<teleport_call>();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a player never has seats in both a queued and an external match") {
  time.set_disk_latency([] { return 10ms; });
  west_lobby.search("b", "solo", {bob});
  if (GENERATE(false, true)) time.advance(5ms);
  east_lobby.report(make_external_duel("a", {ann}));
  time.advance(1s);
  int live_seat_count = 0;
  for (const match_record& record : get_stored_matches()) {
    for (const seat& match_seat : record.seats)
      live_seat_count += match_seat.user == bob.user && record.is_live(match_seat) ? 1 : 0;
  }
  CHECK(live_seat_count == 1);
  east_lobby.expect<teleport_call>();
  west_lobby.expect<search_ended>();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a second handoff of a player who is already teleporting makes no call") {
  east_lobby.report(make_external_duel("a", {ann}));
  east_lobby.expect<teleport_call>();
  east_lobby.report(make_external_duel("again", {ann}));
  CHECK(east_lobby.expect<handoff_failed>().reason == ticket_reason::already_teleporting);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture, "an external match's teleport continues after a resync") {
  handoff_request request = make_external_duel("a", {ann});
  east_lobby.report(request);
  const auto call = east_lobby.expect<teleport_call>();
  request.sent = {ann};
  east_lobby.relink(game(), {call}, {request, call_returned{call.token}});
  east_lobby.expect_nothing();
  east_lobby.fail(call, ann);
  CHECK(east_lobby.wait_for<teleport_call>().number == 2);
}

}  // namespace
}  // namespace muster::testing
