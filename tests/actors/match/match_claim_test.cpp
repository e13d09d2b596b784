#include <muster/actors/match/match_claim.hpp>

#include <muster/actors/testing/probe_fixture.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

struct claim_fixture : probe_fixture {
  explicit claim_fixture(universe_settings settings = {}) : probe_fixture(std::move(settings)) {
    record.reservation = {};
  }

  void form_match(std::vector<session_actor> sources) {
    tell(claim, match_formed{record, queues.handle(), std::move(sources)});
  }

  /// Submits `record` from `source` as an external match, i.e. one that no queue formed.
  void submit_external_match(const probe<session_actor>& source) {
    record.kind = match_kind::external;
    tell(claim,
         join_match_request{.session = source.handle(), .match = record.id, .proposal = record});
  }

  /// Grants the claim's request to acquire each seated player.
  void grant_players() {
    for (const seat& match_seat : record.seats) {
      players.take_for<acquire_player>(match_seat.user);
      tell(claim, acquire_player_result{match_seat.user});
    }
  }

  match_record complete_write(bool is_stored) {
    const auto write_request = store.wait_for<write_match>();
    tell(write_request.writer, match_written{is_stored});
    return *write_request.record;
  }

  /// Waits for a reserve call on `source` and fails it. Returns the time of the call, relative to
  /// `start_time`.
  duration fail_reserve_call(probe<session_actor>& source) {
    const auto call = source.wait_for<reserve_call>();
    tell(claim, reserve_failed{call.match, call.number});
    return time.now() - start_time;
  }

  const time_point start_time = time.now();
  match_record record = make_claimed_match("M", {{ann}, {bob}}, start_time);
  probe<session_actor> east_lobby{time};
  probe<session_actor> west_lobby{time};
  match_claim_actor claim = keep(spawn_match_claim(game));
};

struct access_code_claim_fixture : claim_fixture {
  access_code_claim_fixture() : claim_fixture(make_access_code_settings()) {}

  const reservation reservation_x{{"X"}, "code-x"};
  const reservation reservation_y{{"Y"}, "code-y"};
};

TEST_CASE_METHOD(claim_fixture,
                 "a claim generates the reserved id and announces nothing before its commit") {
  form_match({east_lobby.handle(), west_lobby.handle()});
  const auto write_request = store.expect<write_match>();
  const reserved_id reserved_server_id = write_request.record->reservation.id;
  CHECK(reserved_server_id.text.size() == 36);
  CHECK(write_request.record->seats == record.seats);
  time.advance(1min);
  for (inbox* peer_inbox :
       std::vector<inbox*>{&queues, &players, &destinations, &east_lobby, &west_lobby}) {
    peer_inbox->expect_nothing();
  }

  tell(write_request.writer, match_written{true});
  CHECK(queues.expect<claim_completed>().result == claim_result::claimed);
  CHECK(destinations.take_for<match_stored>(reserved_server_id).record == write_request.record);
  CHECK(players.take_for<seat_assigned>(ann.user).match == record.id);
  CHECK(players.take_for<seat_assigned>(bob.user).match == record.id);
}

TEST_CASE_METHOD(claim_fixture,
                 "a match whose write failed returns to its queue without being announced") {
  form_match({east_lobby.handle()});
  complete_write(false);
  CHECK(queues.expect<claim_completed>().result == claim_result::not_written);
  players.expect_nothing();
  destinations.expect_nothing();
}

TEST_CASE_METHOD(claim_fixture, "a request to join an unknown match is rejected") {
  tell(claim, join_match_request{.session = east_lobby.handle(), .match = record.id});
  CHECK(east_lobby.expect<join_match_response>().refused == ticket_reason::no_seat);
}

TEST_CASE_METHOD(claim_fixture,
                 "concurrent and later claims of a match all get the server of the first claim") {
  submit_external_match(east_lobby);
  submit_external_match(west_lobby);
  grant_players();
  const reserved_id reserved_server_id = complete_write(true).reservation.id;
  time.advance(600s);
  submit_external_match(east_lobby);
  for (const auto* source : {&east_lobby, &west_lobby, &east_lobby}) {
    CHECK(destinations.take_for<join_match_request>(reserved_server_id).session ==
          source->handle());
  }
  store.expect_nothing();
}

TEST_CASE_METHOD(claim_fixture,
                 "an external match rejects joins after 600 s and claims no second server") {
  submit_external_match(east_lobby);
  grant_players();
  complete_write(true);
  time.advance(601s);
  submit_external_match(west_lobby);
  CHECK(west_lobby.expect<join_match_response>().refused == ticket_reason::handoff_expired);
  store.expect_nothing();
}

TEST_CASE_METHOD(claim_fixture, "an external match that cannot be written releases its players") {
  submit_external_match(east_lobby);
  grant_players();
  const match_record first_record = complete_write(false);
  for (int i = 0; i < 3; ++i) CHECK(complete_write(false) == first_record);
  CHECK(east_lobby.expect<join_match_response>().refused == ticket_reason::claim_failed);
  CHECK(players.take_all<release_player>().size() == 2);
  destinations.expect_nothing();
}

TEST_CASE_METHOD(claim_fixture, "a player acquired after their seat was freed is released") {
  submit_external_match(east_lobby);
  tell(claim, free_seat{record.id, ann.user, absence_reason::no_show});
  grant_players();
  CHECK(players.take_for<release_player>(ann.user).by.match == record.id);
  players.expect_no<release_player>();
}

TEST_CASE_METHOD(claim_fixture,
                 "a seat freed during the commit is not released before the commit completes") {
  submit_external_match(east_lobby);
  grant_players();
  tell(claim, free_seat{record.id, ann.user});
  players.expect_nothing();
  const reserved_id reserved_server_id = complete_write(true).reservation.id;
  CHECK(destinations.take_for<free_seat>(reserved_server_id).user == ann.user);
}

TEST_CASE_METHOD(access_code_claim_fixture,
                 "a single source gets four reserve calls with increasing delays") {
  form_match({east_lobby.handle(), east_lobby.handle()});
  for (const duration expected_time : {0s, 2s, 6s, 14s})
    CHECK(fail_reserve_call(east_lobby) == expected_time);
  CHECK(queues.expect<claim_completed>().result == claim_result::not_reserved);
  time.advance(1h);
  east_lobby.expect_nothing();
  store.expect_nothing();
}

TEST_CASE_METHOD(access_code_claim_fixture,
                 "another source gets a reserve call immediately when a reservation fails") {
  form_match({east_lobby.handle(), west_lobby.handle()});
  west_lobby.expect_nothing();
  fail_reserve_call(east_lobby);
  CHECK(west_lobby.expect<reserve_call>().place == match_place);
}

TEST_CASE_METHOD(access_code_claim_fixture, "a repeated failure of one reservation counts once") {
  form_match({east_lobby.handle(), west_lobby.handle()});
  fail_reserve_call(east_lobby);
  tell(claim, reserve_failed{record.id, 1});
  time.advance(9s);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(access_code_claim_fixture, "sources that never answer fail the claim") {
  form_match({east_lobby.handle()});
  CHECK(queues.wait_for<claim_completed>().result == claim_result::not_reserved);
  CHECK(east_lobby.take_all<reserve_call>().size() == 4);
}

TEST_CASE_METHOD(access_code_claim_fixture,
                 "the first access code wins and the other reserved server gets no roster") {
  form_match({east_lobby.handle(), west_lobby.handle()});
  west_lobby.wait_for<reserve_call>();
  tell(claim, server_reserved{record.id, reservation_x});
  tell(claim, server_reserved{record.id, reservation_y});
  CHECK(complete_write(true).reservation == reservation_x);
  tell(claim, server_reserved{record.id, reservation_y});
  time.advance(1min);
  destinations.take_for<match_stored>(reservation_x.id);
  destinations.expect_nothing();
  store.expect_nothing();
}

}  // namespace
}  // namespace muster::testing
