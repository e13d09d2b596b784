#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

/// A match that starts 10 s after three of its four players have arrived. Ann and Bob have arrived.
struct quorum_fixture : two_lobby_fixture {
  quorum_fixture() : two_lobby_fixture(make_settings_with_match_rules({.start_quorum = 3})) {}

  match_calls calls = form_doubles_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann, bob}};
};

TEST_CASE_METHOD(quorum_fixture, "a match starts one grace period after its quorum has arrived") {
  time.advance(15s);
  match_server.expect_no<match_started>();
  match_server.join({cat});
  const time_point quorum_time = time.now();
  time.advance(5s);
  if (GENERATE(false, true)) match_server.relink(game());
  CHECK(match_server.wait_for<match_started>().absent == absent_player_list{{dan.user}});
  CHECK(time.now() == quorum_time + 10s);
  match_server.clear();
  match_server.join({dan});
  CHECK(match_server.wait_for<player_admitted>().player == dan);
}

TEST_CASE_METHOD(quorum_fixture, "the last arrival ends the grace period early") {
  match_server.join({cat});
  time.advance(1s);
  match_server.join({dan});
  CHECK(match_server.take<match_started>().absent.empty());
  time.advance(1min);
  match_server.expect_no<match_started>();
}

TEST_CASE_METHOD(quorum_fixture, "a grace period does not start a match with an empty team") {
  match_server.join({cat});
  time.advance(5s);
  match_server.leave({bob});
  CHECK(match_server.wait_for<match_ended>().reason == end_reason::aborted);
  match_server.expect_no<match_started>();
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "a game can start its match with the players who have arrived") {
  time.set_disk_latency([] { return 1s; });
  match_server.report(start_match{});
  match_server.report(start_match{});
  match_server.expect_nothing();
  CHECK(match_server.wait_for<match_started>().absent == absent_player_list{{bob.user}});
  CHECK(get_record(calls.match).phase == match_phase::started);
  time.advance(2min);
  match_server.expect_nothing();
}

TEST_CASE_METHOD(
    one_player_arrived_fixture,
    "a start requested while disconnected is not undone by later events in the snapshot") {
  fail_bob_teleport();
  match_server.relink(
      game(), {},
      {start_match{}, GENERATE(as<event>{}, set_seating{false}, release_seat{bob.user})});
  CHECK(match_server.take_all<match_started>().size() == 1);
  match_server.expect_no<match_ended>();
}

TEST_CASE_METHOD(one_player_arrived_fixture,
                 "only a match's host can start it or change its seats") {
  scripted_server second_server{time, game(), make_target_server_info(calls.east, "second")};
  const match_record original_record = get_record(calls.match);
  for (scripted_server* server : {&second_server, &east_lobby}) {
    server->report(start_match{});
    server->report(set_seating{false});
    server->report(release_seat{bob.user});
  }
  CHECK(get_record(calls.match) == original_record);
}

TEST_CASE("a match that cannot get more players does not wait for its deadline") {
  const bool is_backfill_enabled = GENERATE(false, true);
  two_lobby_fixture fixture{make_settings_with_match_rules({.backfill = is_backfill_enabled})};
  const auto calls = fixture.form_doubles_match();
  scripted_server match_server{
      fixture.time, fixture.game(), make_target_server_info(calls.east), {ann, bob, dan}};
  fixture.east_lobby.fail(calls.east, cat, teleport_result::unauthorized);
  if (is_backfill_enabled) {
    match_server.expect_no<match_started>();
    match_server.report(set_seating{false});
  }
  CHECK(match_server.take<match_started>().absent ==
        absent_player_list{{cat.user, absence_reason::teleport_failed}});
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a match ends when its last seat is freed, and is not backfilled") {
  const match_calls calls = form_duel_match();
  east_lobby.fail(calls.east, ann, teleport_result::unauthorized);
  west_lobby.fail(calls.west, bob, teleport_result::unauthorized);
  CHECK(get_record(calls.match).phase == match_phase::ended);
  east_lobby.search("c", "duel", {cat});
  time.advance(1min);
  east_lobby.expect_no<search_ended>();
}

}  // namespace
}  // namespace muster::testing
