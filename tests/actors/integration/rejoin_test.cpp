#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

/// Ann has disconnected from her running duel and joined `west_lobby`.
struct rejoin_fixture : one_player_arrived_fixture {
  explicit rejoin_fixture(const match_rules& rules = {}) : one_player_arrived_fixture(rules) {
    start_match_with_bob();
    time.advance(1min);
    match_server.leave({ann});
    west_lobby.join({ann_second_visit});
  }

  match_id query_ann_match() {
    west_lobby.report(ask_match{ann_second_visit});
    return west_lobby.take<running_match>().match;
  }

  [[nodiscard]] handoff_request make_rejoin_request(
      const player_ref& player = ann_second_visit) const {
    return {.ticket = {"back"}, .match = calls.match, .players = {player}, .rejoin = true};
  }
};

struct new_search_rejected_fixture : rejoin_fixture {
  new_search_rejected_fixture() : rejoin_fixture({.reject_new_search = true}) {}
};

TEST_CASE_METHOD(rejoin_fixture,
                 "a disconnected player finds their match from any lobby and rejoins") {
  time.advance(4min);
  CHECK(query_ann_match() == calls.match);
  west_lobby.report(make_rejoin_request());
  CHECK(west_lobby.expect<teleport_call>().order.options == calls.east.order.options);
  west_lobby.leave({ann_second_visit});
  match_server.join({ann_second_visit});
  CHECK(match_server.expect<player_admitted>().team == get_seat(ann, calls.match).team);
  time.advance(1h);
  CHECK(get_current_seated_users() == user_list{ann.user, bob.user});
  match_server.expect_nothing();
}

TEST_CASE_METHOD(rejoin_fixture, "a player cannot rejoin once their seat is freed") {
  SECTION("by the timeout") {
    time.advance(5min - 1ms);
    CHECK(query_ann_match() == calls.match);
    time.advance(1ms);
  }
  SECTION("by a release") {
    match_server.report(release_seat{ann.user});
  }
  SECTION("by the end of the match") {
    match_server.report(end_match{});
  }
  SECTION("by the deletion of the match") {
    match_server.unlink();
    time.advance(48h);
  }
  time.run_until_idle();
  CHECK(query_ann_match().empty());
  west_lobby.report(make_rejoin_request());
  CHECK(west_lobby.expect<handoff_failed>().reason == ticket_reason::no_seat);
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(
    rejoin_fixture,
    "a rejoin is rejected for a player without a seat or of another matchmaking type") {
  west_lobby.report(make_rejoin_request(dan));
  CHECK(west_lobby.expect<handoff_failed>().reason == ticket_reason::no_seat);
  server_info console_info = make_lobby_info("console");
  console_info.type = matchmaking_type::xbox_only;
  scripted_server xbox_lobby{time, game(), console_info, {ann}};
  xbox_lobby.report(make_rejoin_request(ann));
  CHECK(xbox_lobby.expect<handoff_failed>().reason == ticket_reason::no_seat);
}

TEST_CASE_METHOD(rejoin_fixture, "a failed rejoin keeps the seat for another attempt") {
  west_lobby.script({fails_late{teleport_result::unauthorized}});
  west_lobby.report(make_rejoin_request());
  CHECK(west_lobby.take<handoff_failed>().reason == ticket_reason::teleport_failed);
  west_lobby.expect_no<search_again>();
  CHECK(query_ann_match() == calls.match);
}

TEST_CASE_METHOD(rejoin_fixture,
                 "a seat kept for a rejoin is not backfilled, even after a restart") {
  match_server.report(set_seating{true});
  if (GENERATE(false, true)) {
    time.run_until_idle();
    stop();
    start();
    east_lobby.relink(game());
    match_server.relink(game(), {}, {set_seating{true}});
  }
  east_lobby.search("c", "duel", {cat});
  time.advance(5min - 1s);
  east_lobby.expect_nothing();
  CHECK(east_lobby.wait_for<search_ended>(1min).match == calls.match);
  CHECK(get_seat(ann, calls.match).lost == absence_reason::left);
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "an arrival after the start is stored, so that the seat is kept for a rejoin") {
  match_server.report(start_match{});
  CHECK_FALSE(get_seat(bob, calls.match).came);
  match_server.join({bob});
  CHECK(get_seat(bob, calls.match).came);
}

TEST_CASE_METHOD(rejoin_fixture, "a new search frees the seat and is not backfilled into it") {
  match_server.report(set_seating{true});
  west_lobby.search("next", "duel", {ann_second_visit});
  time.advance(1min);
  CHECK(get_seat(ann, calls.match).lost == absence_reason::moved_on);
  CHECK(query_ann_match().empty());
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(rejoin_fixture, "of a rejoin and a new search, the first wins") {
  SECTION("the rejoin") {
    west_lobby.report(make_rejoin_request());
    west_lobby.search("next", "duel", {ann_second_visit});
    CHECK(west_lobby.take<search_ended>().reason == ticket_reason::already_teleporting);
    west_lobby.expect<teleport_call>();
    CHECK(get_current_seated_users() == user_list{ann.user, bob.user});
  }
  SECTION("the search") {
    west_lobby.search("next", "duel", {ann_second_visit});
    west_lobby.report(make_rejoin_request());
    CHECK(west_lobby.expect<handoff_failed>().reason == ticket_reason::already_searching);
    CHECK(get_current_seated_users() == user_list{bob.user});
  }
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(new_search_rejected_fixture,
                 "a queue can reject a new search until the player's match is over") {
  west_lobby.search("next", "coop", {ann_second_visit, dan});
  CHECK(west_lobby.expect<search_ended>().reason == ticket_reason::in_a_match);
  CHECK(query_ann_match() == calls.match);
  SECTION("because the match ended") {
    match_server.report(end_match{});
  }
  SECTION("because its server disconnected") {
    match_server.unlink();
  }
  SECTION("because the rejoin timeout passed") {
    time.advance(5min);
  }
  time.run_until_idle();
  west_lobby.search("later", "coop", {ann_second_visit, dan});
  CHECK(west_lobby.wait_for<search_ended>().outcome == ticket_outcome::matched);
}

TEST_CASE_METHOD(two_lobby_fixture, "ask_match returns no match before the match's commit") {
  time.set_disk_latency([] { return 1s; });
  east_lobby.report(handoff_request{{"t"}, {"own"}, match_place, {{ann.user, bob.user}}, 1, {ann}});
  time.advance(500ms);
  west_lobby.report(ask_match{bob});
  CHECK(west_lobby.expect<running_match>().match.empty());
  time.advance(500ms);
  west_lobby.report(ask_match{bob});
  CHECK(west_lobby.expect<running_match>().match == match_id{"own"});
}

TEST_CASE_METHOD(two_lobby_fixture, "an external match can be rejoined for as long as it runs") {
  east_lobby.report(handoff_request{{"t"}, {"own"}, match_place, {{ann.user}}, 1, {ann}});
  const auto call = east_lobby.expect<teleport_call>();
  scripted_server match_server{time, game(), make_target_server_info(call), {ann}};
  match_server.leave({ann});
  time.advance(2h);
  west_lobby.join({ann_second_visit});
  west_lobby.report(handoff_request{
      .ticket = {"back"}, .match = {"own"}, .players = {ann_second_visit}, .rejoin = true});
  CHECK(west_lobby.expect<teleport_call>().order.options == call.order.options);
}

}  // namespace
}  // namespace muster::testing
