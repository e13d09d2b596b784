#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

constexpr duration ready_check_timeout = 15s;

/// A ready check for Ann and Cat against Bob and Dan. Ann and Cat, in `east_lobby`, have accepted.
struct ready_check_fixture : two_lobby_fixture {
  ready_check_fixture()
      : two_lobby_fixture(make_settings_with_match_rules({.ready_check = ready_check_timeout})) {
    east_search = east_lobby.search("ac", "doubles", {ann, cat});
    west_lobby.search("bd", "doubles", {bob, dan});
    east_check = east_lobby.wait_for<ready_check>();
    west_check = west_lobby.expect<ready_check>();
    send_answers(east_lobby, east_check, {ann, cat});
  }

  static void send_answers(scripted_server& server, const ready_check& check,
                           const player_list& players, bool should_accept = true) {
    for (const player_ref& player : players)
      server.report(ready_answer{check.ticket, check.check, player, should_accept});
  }

  /// Expects that the ready check was canceled, and that the ticket of `east_lobby` gets a new
  /// check as soon as another party searches.
  void expect_east_ticket_still_queued() {
    CHECK(east_lobby.expect<ready_check_off>().ticket == ticket_id{"ac"});
    CHECK(get_stored_matches().empty());
    const player_list north_players = make_players(2);
    scripted_server north_lobby{time, game(), make_lobby_info("north"), north_players};
    north_lobby.search("n", "doubles", north_players);
    send_answers(north_lobby, north_lobby.wait_for<ready_check>(1s), north_players);
    send_answers(east_lobby, east_check, {ann, cat});
    const auto second_check = east_lobby.expect<ready_check>();
    east_lobby.expect_nothing();
    send_answers(east_lobby, second_check, {ann, cat});
    CHECK(get_seat(ann, east_lobby.expect<search_ended>().match).waited == time.now() - start_time);
  }

  search_request east_search;
  ready_check east_check;
  ready_check west_check;
};

TEST_CASE_METHOD(ready_check_fixture, "a match is claimed only when every player has accepted") {
  CHECK(east_check.wait == ready_check_timeout);
  send_answers(west_lobby, west_check, {bob, bob});
  west_lobby.join({eve});
  send_answers(west_lobby, west_check, {eve, ann, player_ref{dan.user, visit_id{99}}});
  time.advance(ready_check_timeout - 1ms);
  CHECK(get_stored_matches().empty());
  send_answers(west_lobby, west_check, {dan});
  CHECK(wait_for_match().match == get_stored_matches().at(0).id);
  time.advance(10s);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(ready_check_fixture,
                 "players who accepted keep their queue position if another player drops out") {
  send_answers(west_lobby, west_check, {bob});
  SECTION("by declining") {
    send_answers(west_lobby, west_check, {dan}, false);
    CHECK(west_lobby.expect<search_ended>().reason == ticket_reason::declined);
  }
  SECTION("by not answering") {
    CHECK(west_lobby.wait_for<search_ended>().reason == ticket_reason::not_ready);
    CHECK(time.now() == start_time + ready_check_timeout);
  }
  SECTION("by a cancel") {
    west_lobby.report(cancel_search{{"bd"}});
    CHECK(west_lobby.expect<search_ended>().outcome == ticket_outcome::canceled);
  }
  SECTION("by leaving after they accepted") {
    west_lobby.leave({bob});
    CHECK(west_lobby.expect<search_ended>().again == player_list{dan});
  }
  SECTION("by searching from another server") {
    time.advance(1s);
    scripted_server south_lobby{time, game(), make_lobby_info("south"), {bob}};
    south_lobby.search("b", "duel", {bob});
    CHECK(west_lobby.expect<search_ended>().reason == ticket_reason::superseded);
  }
  SECTION("by a lost link") {
    west_lobby.unlink();
  }
  send_answers(west_lobby, west_check, {dan});
  expect_east_ticket_still_queued();
  west_lobby.expect_nothing();
}

TEST_CASE_METHOD(ready_check_fixture, "when a cancel races the last acceptance, exactly one wins") {
  send_answers(west_lobby, west_check, {bob});
  time.run_until_idle();
  send_answers(west_lobby, west_check, {dan});
  east_lobby.report(cancel_search{{"ac"}});
  const bool is_matched = east_lobby.take<search_ended>().outcome == ticket_outcome::matched;
  CHECK(get_stored_matches().size() == (is_matched ? 1 : 0));
  CHECK(west_lobby.has<search_ended>() == is_matched);
  CHECK(west_lobby.has<ready_check_off>() != is_matched);
  east_lobby.expect_no<search_ended>();
}

TEST_CASE_METHOD(ready_check_fixture,
                 "a new link cancels a ready check, and the players get a new check") {
  east_lobby.relink(game(), {}, {east_search});
  west_lobby.expect<ready_check_off>();
  send_answers(west_lobby, west_lobby.wait_for<ready_check>(), {bob, dan});
  CHECK(get_stored_matches().empty());
  send_answers(east_lobby, east_lobby.expect<ready_check>(), {ann, cat});
  wait_for_match();
}

TEST_CASE_METHOD(ready_check_fixture,
                 "a commit that fails after a ready check sends ready_check_off") {
  database->fail_commits(1);
  send_answers(west_lobby, west_check, {bob, dan});
  east_lobby.expect<ready_check_off>();
  CHECK(east_lobby.wait_for<ready_check>().check != east_check.check);
}

TEST_CASE(
    "a ticket that expires during a ready check ends once, and the other ticket keeps waiting") {
  two_lobby_fixture fixture{make_settings_with_match_rules({.ready_check = ready_check_timeout})};
  fixture.east_lobby.search("a", "duel", {ann});
  fixture.time.advance(10min - 5s);
  fixture.west_lobby.search("b", "duel", {bob});
  fixture.east_lobby.wait_for<ready_check>();
  ready_check_fixture::send_answers(fixture.west_lobby, fixture.west_lobby.expect<ready_check>(),
                                    {bob});
  fixture.time.advance(1min);
  CHECK(fixture.east_lobby.expect<search_ended>().outcome == ticket_outcome::expired);
  fixture.east_lobby.expect_nothing();
  fixture.west_lobby.expect<ready_check_off>();
  fixture.west_lobby.expect_nothing();
}

/// The teleports of Bob and Dan have failed, and Eve has received a ready check for one of their
/// seats.
struct backfill_ready_check_fixture : ready_check_fixture {
  backfill_ready_check_fixture() {
    send_answers(west_lobby, west_check, {bob, dan});
    calls = wait_for_match();
    east_lobby.leave({ann, cat});
    match_server.emplace(time, game(), make_target_server_info(calls.east), player_list{ann, cat});
    for (const player_ref& player : {bob, dan})
      west_lobby.fail(calls.west, player, teleport_result::unauthorized);
    west_lobby.clear();
    east_lobby.join({eve});
    east_lobby.search("e", "doubles", {eve});
    backfill_check = east_lobby.wait_for<ready_check>();
  }

  match_calls calls;
  std::optional<scripted_server> match_server;
  ready_check backfill_check;
};

TEST_CASE_METHOD(backfill_ready_check_fixture, "a player gets a ready check before a backfill") {
  CHECK(get_record(calls.match).seats.size() == 4);
  send_answers(east_lobby, backfill_check, {eve});
  CHECK(east_lobby.expect<search_ended>().match == calls.match);
}

TEST_CASE_METHOD(backfill_ready_check_fixture, "a seat that is declined goes to the next player") {
  west_lobby.search("b", "doubles", {bob});
  send_answers(east_lobby, backfill_check, {eve}, false);
  send_answers(west_lobby, west_lobby.wait_for<ready_check>(1s), {bob});
  CHECK(west_lobby.expect<search_ended>().match == calls.match);
}

TEST_CASE_METHOD(backfill_ready_check_fixture,
                 "a ready check is canceled as soon as its seat is no longer open") {
  match_server->report(start_match{});
  east_lobby.expect<ready_check_off>();
  time.advance(1min);
  east_lobby.expect_nothing();
}

}  // namespace
}  // namespace muster::testing
