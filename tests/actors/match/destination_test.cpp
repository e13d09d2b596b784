#include <muster/actors/match/destination.hpp>

#include <muster/actors/testing/probe_fixture.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

struct destination_fixture : probe_fixture {
  destination_fixture() : probe_fixture(make_settings_with_match_rules({.overdue_after = 20s})) {}

  void open_match(bool is_restored = false) {
    tell(destination, match_stored{std::make_shared<match_record>(record), is_restored});
  }

  void register_match_server(player_list unadmitted_players) {
    tell(destination, register_host{match_server.handle(),
                                    link,
                                    {.server = {"arena"},
                                     .hosts_matches = true,
                                     .unadmitted_players = std::move(unadmitted_players)}});
    match_server.expect<host_registered>();
  }

  /// Waits for the next write to the store, answers it with `is_stored`, and returns it.
  write_match complete_write(bool is_stored = true) {
    auto write_request = store.wait_for<write_match>();
    tell(write_request.writer, match_written{is_stored});
    return write_request;
  }

  const time_point start_time = time.now();
  const link_number link{1};
  match_record record = make_claimed_match("M", {{ann}, {bob}}, start_time);
  probe<session_actor> match_server{time};
  destination_actor destination = keep(spawn_destination(game));
};

TEST_CASE_METHOD(
    destination_fixture,
    "the host, the start and the end of a match are each stored before they are announced") {
  open_match();
  register_match_server({ann});
  match_server.expect_nothing();
  CHECK(complete_write().record->hosts == std::vector<server_id>{{"arena"}});
  match_server.expect<match_hosted>();
  match_server.expect<player_admitted>();

  tell(destination, host_player_joined{link, bob});
  match_server.expect_no<match_started>();
  CHECK(complete_write().record->phase == match_phase::started);
  match_server.expect<player_admitted>();
  match_server.expect<match_started>();

  tell(destination, host_command{link, end_match{}});
  match_server.expect_nothing();
  players.expect_nothing();
  CHECK(complete_write().record->phase == match_phase::ended);
  match_server.expect<match_ended>();
  CHECK(players.take_for<seat_freed>(ann.user).outcome == seat_outcome::played);
}

TEST_CASE_METHOD(destination_fixture, "a seat is freed only after its release is stored") {
  open_match();
  const seat& match_seat = record.seats.at(0);
  tell(destination, free_seat{record.id, ann.user, absence_reason::teleport_failed,
                              match_seat.source, match_seat.ticket});
  tell(destination, free_seat{record.id, ann.user, absence_reason::moved_on});
  complete_write(false);
  players.expect_nothing();
  CHECK(complete_write().record->seats.at(0).lost == absence_reason::teleport_failed);
  CHECK(time.now() > start_time);
  CHECK(players.expect<seat_freed>().outcome == seat_outcome::handoff_failed);
}

TEST_CASE_METHOD(destination_fixture, "a change made during a commit waits for the next commit") {
  open_match();
  tell(destination, free_seat{record.id, ann.user});
  tell(destination, free_seat{record.id, bob.user});
  CHECK_FALSE(complete_write().record->seats.at(1).lost);
  players.take_for<seat_freed>(ann.user);
  players.expect_nothing();
  complete_write();
  players.take_for<seat_freed>(bob.user);
}

TEST_CASE_METHOD(destination_fixture,
                 "a player can join a match only with the ticket that holds their seat") {
  open_match();
  const seat& match_seat = record.seats.at(0);
  tell(destination, join_match_request{match_server.handle(), match_seat.source, match_seat.ticket,
                                       record.id, get_user_ids({ann, bob, eve})});
  const auto response = match_server.expect<join_match_response>();
  CHECK(response.seated == user_list{ann.user});
  CHECK(response.server == teleport_target{server_kind::reserved, "RESERVED-M"});
}

TEST_CASE_METHOD(destination_fixture,
                 "a restored deadline is extended by one lease so that connectors can reconnect") {
  record.arrival_deadline = start_time - 10s;
  open_match(true);
  CHECK(complete_write().record->ending == end_reason::aborted);
  CHECK(time.now() == start_time + 30s);
}

TEST_CASE_METHOD(destination_fixture,
                 "a match is reported as deleted only after the store has deleted it") {
  open_match();
  CHECK(complete_write().record->phase == match_phase::ended);
  CHECK(complete_write(false).erase);
  claims.expect_nothing();
  CHECK(complete_write().erase);
  claims.take_for<match_deleted>(record.id);
  time.advance(1h);
  store.expect_nothing();
}

TEST_CASE_METHOD(destination_fixture,
                 "a request to join a match that no longer exists is rejected") {
  tell(destination, join_match_request{.session = match_server.handle(), .players = {ann.user}});
  CHECK(match_server.expect<join_match_response>().refused == ticket_reason::no_seat);
}

/// Ann has arrived. Bob is late enough that the destination has requested backfill for his seat.
struct backfill_destination_fixture : destination_fixture {
  backfill_destination_fixture() {
    record.queue = "duel";
    open_match();
    register_match_server({ann});
    complete_write();
    tell(destination, host_confirmed{link, match_server.wait_for<ping_host>().as_of});
    backfill_update = queues.expect<update_backfill>();
    match_server.clear();
  }

  void request_backfill(const player_ref& player) {
    tell(destination, assign_backfill{record.id,
                                      backfill_update.number,
                                      {{.user = player.user, .team = 1}},
                                      queues.handle()});
  }

  update_backfill backfill_update;
};

TEST_CASE_METHOD(backfill_destination_fixture,
                 "a late player who arrives just before a backfill keeps the seat") {
  tell(destination, host_player_joined{link, bob});
  request_backfill(cat);
  CHECK(complete_write().record->seats.size() == 2);
  CHECK(queues.expect<arrivals_measured>().delays == duration_list{0s, 20s});
  CHECK(queues.expect<update_backfill>().seats.open.empty());
  CHECK(queues.expect<claim_completed>().result == claim_result::stale_backfill);
  CHECK(match_server.expect<player_admitted>().player == bob);
  players.expect_nothing();
}

TEST_CASE_METHOD(
    backfill_destination_fixture,
    "a backfill just before a late player's arrival takes the seat once it is stored") {
  request_backfill(cat);
  tell(destination, host_player_joined{link, bob});
  complete_write(false);
  queues.expect_nothing();
  players.expect_nothing();
  match_server.expect_nothing();
  complete_write();
  CHECK(queues.expect<claim_completed>().result == claim_result::claimed);
  players.take_for<seat_assigned>(cat.user);
  CHECK(players.take_for<seat_freed>(bob.user).outcome == seat_outcome::handoff_failed);
  CHECK(match_server.expect<match_hosted>().teams ==
        std::vector<user_list>{{ann.user}, {cat.user}});
  CHECK(match_server.expect<evict_players>().players == player_list{bob});
}

TEST_CASE_METHOD(backfill_destination_fixture, "a backfill request can be assigned only once") {
  request_backfill(cat);
  request_backfill(dan);
  CHECK(complete_write().record->seats.back().user == cat.user);
  CHECK(queues.expect<claim_completed>().result == claim_result::claimed);
  CHECK(queues.expect<claim_completed>().result == claim_result::stale_backfill);
}

TEST_CASE_METHOD(backfill_destination_fixture,
                 "set_seating causes no write after the match has ended") {
  tell(destination, host_command{link, end_match{}});
  complete_write();
  tell(destination, host_command{link, set_seating{true}});
  store.expect_nothing();
}

}  // namespace
}  // namespace muster::testing
