#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(two_lobby_fixture,
                 "a match that was committed but not yet announced survives a crash") {
  time.set_disk_latency([] { return 10ms; });
  const search_request ann_search = east_lobby.search("a", "duel", {ann});
  const search_request bob_search = west_lobby.search("b", "duel", {bob});
  time.advance(5ms);
  stop();
  time.advance(5s);
  east_lobby.expect_nothing();
  const match_record committed_record = get_stored_matches().at(0);

  start();
  east_lobby.relink(game(), {}, {ann_search});
  west_lobby.relink(game(), {}, {bob_search});
  const match_calls calls = wait_for_match();
  CHECK(calls.match == committed_record.id);
  CHECK(calls.east.order.options.server == committed_record.reservation.get_teleport_target());
  CHECK(calls.west.order.options.server == committed_record.reservation.get_teleport_target());
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "players who arrived while the backend was down start their match") {
  const match_calls calls = form_duel_match();
  stop();
  time.advance(5min);
  start();
  time.advance(29s);
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann, bob}};
  CHECK(match_server.take<match_started>().match == calls.match);
}

TEST_CASE_METHOD(two_lobby_fixture, "a restored seat is freed before its player gets another") {
  const match_calls calls = form_duel_match();
  stop();
  start();
  east_lobby.relink(game());
  east_lobby.search("next", "solo", {ann});
  CHECK(east_lobby.expect<search_ended>().outcome == ticket_outcome::matched);
  CHECK(get_seat(ann, calls.match).lost == absence_reason::moved_on);
}

TEST_CASE_METHOD(two_lobby_fixture, "restored matches that no server reconnects to are deleted") {
  form_duel_match();
  west_lobby.report(server_closing{});
  REQUIRE(get_stored_matches().size() == 2);
  stop();
  start();
  time.advance(1h);
  CHECK(get_stored_matches().empty());
}

TEST_CASE("no actor or record remains after any kind of player flow") {
  integration_fixture fixture{make_default_settings(), generate_seed()};
  const std::size_t idle_actor_count = fixture.time.get_actor_count();
  {
    scripted_server lobby_server{
        fixture.time, fixture.game(), make_lobby_info("hall"), {ann, bob, cat, dan, eve}};
    lobby_server.search("played", "solo", {ann});
    scripted_server match_server{fixture.time,
                                 fixture.game(),
                                 make_target_server_info(lobby_server.take<teleport_call>()),
                                 {ann, bob}};
    match_server.report(end_match{});
    lobby_server.search("never arrives", "solo", {bob});
    lobby_server.wait_for<teleport_call>();
    lobby_server.search("cannot be moved", "solo", {cat});
    lobby_server.fail(lobby_server.wait_for<teleport_call>(), cat, teleport_result::unauthorized);
    lobby_server.report(handoff_request{{"outside"}, {"M"}, match_place, {{dan.user}}, 1, {dan}});
    lobby_server.search("still waiting", "duel", {eve});
    lobby_server.send("portal", dungeon_place, {eve});
    lobby_server.report(server_closing{});
    CHECK(fixture.get_stored_matches().size() == 5);
    CHECK(fixture.time.get_actor_count() > idle_actor_count);
  }
  fixture.time.advance(1h);
  CHECK(fixture.get_stored_matches().empty());
  CHECK(fixture.time.get_actor_count() == idle_actor_count);
  CHECK_FALSE(fixture.time.fire_next_timer(never));

  fixture.stop();
  CHECK(fixture.time.get_actor_count() == 0);
}

}  // namespace
}  // namespace muster::testing
