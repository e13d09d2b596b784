#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

/// Ann's portal send made a teleport call 10 s ago, and the link was lost right after the call.
struct resync_fixture : two_lobby_fixture {
  resync_fixture() {
    east_lobby.script({hangs{}});
    request = east_lobby.send("portal", dungeon_place, {ann});
    request.sent = {ann};
    call = east_lobby.take<teleport_call>();
    east_lobby.unlink();
    time.advance(10s);
  }

  /// Opens a new link whose snapshot has `request`, `call` and `later_events`.
  void reopen_link(std::vector<event> later_events) {
    later_events.insert(later_events.begin(), request);
    east_lobby.relink(game(), {call}, std::move(later_events));
    CHECK(east_lobby.take<send_answered>().players == player_list{ann});
  }

  send_request request;
  teleport_call call;
};

TEST_CASE_METHOD(resync_fixture,
                 "a resync does not repeat an unresolved call and keeps its deadline") {
  SECTION("calling") {
    reopen_link({});
  }
  SECTION("calling, with an early failure") {
    reopen_link({make_failure_event(call, ann)});
  }
  SECTION("awaiting departure") {
    reopen_link({call_returned{call.token}});
  }
  east_lobby.wait_for<teleport_stuck>();
  CHECK(time.now() == start_time + 30s);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(resync_fixture, "a call from before a resync is still identified by its token") {
  reopen_link({});
  east_lobby.finish(call);
  east_lobby.fail(call, ann);
  const auto retry_call = east_lobby.wait_for<teleport_call>();
  CHECK(retry_call.number == 2);
  CHECK(retry_call.token != call.token);
  CHECK(retry_call.order.expires == call.order.expires);
}

TEST_CASE_METHOD(resync_fixture,
                 "a resync while waiting to retry allows only the remaining calls") {
  call.number = 2;
  teleport_init_failed failure = make_failure_event(call, ann);
  failure.server = {server_kind::instance, "picked"};
  east_lobby.script({throws{}});
  reopen_link({call_returned{call.token}, failure});
  CHECK(east_lobby.wait_for<teleport_failed>().reason == failure_reason::teleport_failed);
  const auto last_call = east_lobby.expect<teleport_call>();
  CHECK(last_call.number == 3);
  CHECK(last_call.order.options.server == failure.server);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(resync_fixture,
                 "a resync after the last call or the deadline only reports the failure") {
  const bool is_out_of_calls = GENERATE(true, false);
  if (is_out_of_calls) call.number = 3;
  if (!is_out_of_calls) time.advance(20s);
  reopen_link({call_threw{call.token, "HTTP 500"}});
  const auto failure_report = east_lobby.expect<teleport_failed>();
  CHECK(failure_report.reason ==
        (is_out_of_calls ? failure_reason::teleport_failed : failure_reason::teleport_timed_out));
  CHECK(failure_report.message == "HTTP 500");
  time.advance(1min);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(resync_fixture, "a call that was rejected before a resync is not counted") {
  reopen_link({call_refused{call.token, {ann}}});
  CHECK(east_lobby.wait_for<teleport_call>().number == 1);
}

TEST_CASE_METHOD(resync_fixture,
                 "an attempt with an unknown outcome keeps its owner and state after a resync") {
  time.advance(1h);
  reopen_link(
      {call_returned{call.token}, make_failure_event(call, ann, teleport_result::is_teleporting)});
  CHECK(east_lobby.expect<teleport_stuck>().result == teleport_result::is_teleporting);
  east_lobby.send("lift", match_place, {ann});
  CHECK(east_lobby.expect<send_answered>().answer == send_answer::teleport_pending);
  east_lobby.fail(call, ann);
  CHECK(east_lobby.expect<teleport_failed>().send == request.send);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(resync_fixture,
                 "a canceled call is still owned after a resync and is not retried") {
  east_lobby.relink(game(), {call}, {call_returned{call.token}});
  east_lobby.search("a", "duel", {ann});
  CHECK(east_lobby.expect<search_ended>().reason == ticket_reason::already_teleporting);
  east_lobby.fail(call, ann);
  east_lobby.search("b", "duel", {ann});
  time.advance(1min);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(resync_fixture, "a resync assigns a call only to the send that made it") {
  const send_request skipped_send{request.tracker, {"skipped"}, match_place, {ann}};
  east_lobby.relink(game(), {call}, {skipped_send, request, call_threw{call.token}});
  CHECK(east_lobby.expect<send_answered>().answer == send_answer::teleport_pending);
  CHECK(east_lobby.wait_for<teleport_call>().order.place == dungeon_place);
}

TEST_CASE_METHOD(two_lobby_fixture, "a resync executes a send that the backend never received") {
  east_lobby.relink(game(), {}, {send_request{{"portal"}, {"s"}, dungeon_place, {ann}}});
  CHECK(east_lobby.take<teleport_call>().number == 1);
  CHECK(east_lobby.expect<send_answered>().answer == send_answer::sent);
}

TEST_CASE_METHOD(two_lobby_fixture, "a resync restores a ticket with its full time to live") {
  search_request search = east_lobby.search("a", "duel", {ann});
  east_lobby.unlink();
  time.advance(search.age = 9min);
  east_lobby.relink(game(), {}, {search});
  CHECK(east_lobby.wait_for<search_ended>().outcome == ticket_outcome::expired);
  CHECK(time.now() == start_time + 19min);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a restored ticket that belongs to a match resumes that handoff") {
  const search_request search = east_lobby.search("t", "coop", {ann, cat});
  const auto lost_call = east_lobby.take<teleport_call>();
  std::vector<event> snapshot_events{search};
  SECTION("unchanged") {}
  SECTION("though the game has canceled it") {
    snapshot_events.emplace_back(cancel_search{search.ticket});
  }
  SECTION("though a member has left") {
    east_lobby.leave({cat});
  }
  east_lobby.relink(game(), {}, snapshot_events);
  CHECK(east_lobby.expect<search_ended>().match == get_stored_matches().at(0).id);
  CHECK(east_lobby.expect<teleport_call>().order.options == lost_call.order.options);
  CHECK(get_stored_matches().size() == 1);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a resync during the commit of a ticket's match results in one match") {
  time.set_disk_latency([] { return 1s; });
  if (GENERATE(false, true)) database->fail_commits(1);
  const search_request search = east_lobby.search("a", "solo", {ann});
  time.advance(500ms);
  east_lobby.relink(game(), {}, {search});
  time.advance(10s);
  CHECK(east_lobby.expect<search_ended>().match == get_stored_matches().at(0).id);
  CHECK(get_stored_matches().size() == 1);
  CHECK(east_lobby.calls().size() == 1);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a resync during a handoff continues from the player's current state") {
  const match_calls calls = form_duel_match();
  search_request search{
      .ticket = {"a"}, .queue = "duel", .players = {{ann}}, .match = calls.match, .sent = {ann}};
  SECTION("not yet sent") {
    search.sent.clear();
    east_lobby.relink(game(), {}, {search});
    CHECK(east_lobby.expect<teleport_call>().order.options == calls.east.order.options);
  }
  SECTION("teleporting") {
    east_lobby.relink(game(), {calls.east}, {search, call_returned{calls.east.token}});
    east_lobby.expect_nothing();
    east_lobby.fail(calls.east, ann, teleport_result::game_full);
    east_lobby.expect<teleport_failed>();
    east_lobby.expect<search_again>();
  }
  SECTION("reported as failed, and not yet requeued") {
    east_lobby.relink(game(), {}, {search});
    east_lobby.expect<search_again>();
    CHECK(get_seat(ann, calls.match).lost == absence_reason::teleport_failed);
  }
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(
    two_lobby_fixture,
    "a match server's resync keeps admitted players and checks new players against the roster") {
  scripted_server match_server{
      time, game(), make_target_server_info(form_duel_match().east), {ann, bob}};
  match_server.take<match_started>();
  match_server.unlink();
  match_server.join({eve});
  time.advance(29min);
  match_server.relink(game());
  match_server.take<match_hosted>();
  CHECK(match_server.take<match_started>().present.size() == 2);
  CHECK(match_server.expect<teleport_call>().players == player_list{eve});
  match_server.expect_nothing();
}

TEST_CASE_METHOD(
    two_lobby_fixture,
    "a start notification lost together with the last admission still counts that player") {
  const match_calls calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann}};
  match_server.take<player_admitted>();
  time.set_disk_latency([] { return 10ms; });
  match_server.join({bob});
  time.run_until_idle();
  match_server.unlink();
  time.advance(1s);
  REQUIRE(get_record(calls.match).phase == match_phase::started);

  match_server.relink(game());
  match_server.expect<match_hosted>();
  CHECK(match_server.expect<player_admitted>().player == bob);
  CHECK(match_server.expect<match_started>().absent.empty());
  match_server.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a resync does not resend players who are already teleporting home") {
  scripted_server match_server{
      time, game(), make_target_server_info(form_duel_match().east), {ann, bob}};
  match_server.report(end_match{});
  const auto delivered_call = match_server.take<teleport_call>();
  match_server.relink(game(), {delivered_call}, {end_match{}, call_returned{delivered_call.token}});
  CHECK(match_server.take<match_ended>().reason == end_reason::finished);
  time.advance(10s);
  CHECK(match_server.take<teleport_call>().players != delivered_call.players);
  match_server.expect_no<teleport_call>();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a closing lobby's resync keeps its transit server and its deadline") {
  east_lobby.report(server_closing{});
  auto transit_call = east_lobby.take<teleport_call>();
  transit_call.players = {ann};
  time.advance(5s);
  east_lobby.relink(game(), {transit_call},
                    {server_closing{5s}, call_returned{transit_call.token}});
  const auto remaining_call = east_lobby.expect<teleport_call>();
  CHECK(remaining_call.players == player_list{cat});
  CHECK(remaining_call.order.options == transit_call.order.options);
  CHECK(remaining_call.order.expires == transit_call.order.expires);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(resync_fixture,
                 "a send whose player belongs to a later send is reported and not repeated") {
  call.order.send = {"later"};
  east_lobby.relink(game(), {call}, {request});
  CHECK(east_lobby.take<teleport_failed>().send == request.send);
  east_lobby.expect_no<teleport_call>();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a host that reconnects after its match was deleted evicts nobody") {
  scripted_server match_server{
      time, game(), make_target_server_info(form_duel_match().east), {ann, bob}};
  match_server.take<match_started>();
  match_server.unlink();
  time.advance(48h);
  REQUIRE(get_stored_matches().empty());
  match_server.relink(game());
  CHECK(match_server.expect<match_ended>().reason == end_reason::abandoned);
  match_server.expect_nothing();
}

}  // namespace
}  // namespace muster::testing
