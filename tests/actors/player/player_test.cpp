#include <muster/actors/player/player.hpp>

#include <muster/actors/testing/probe_fixture.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

struct player_fixture : probe_fixture {
  player_owner make_ticket_owner(std::uint64_t key) const {
    return {queues.handle(), ticket_key{key}};
  }

  ticket_origin make_origin(small_string server_name, small_string ticket_name,
                            duration join_offset) const {
    return {{std::move(server_name)},
            {std::move(ticket_name)},
            link_number{1},
            start_time + join_offset};
  }

  /// Requests the player for a ticket from a server that the player has just joined, and returns
  /// the result.
  acquire_player_result start_search() {
    tell(player,
         acquire_player{make_ticket_owner(9), make_origin("far", "next", time.now() - start_time)});
    return queues.expect<acquire_player_result>();
  }

  void assign_and_free_seat(seat_outcome outcome, duration wait_time = {}) const {
    tell(player, seat_assigned{{"M"}, make_origin("east", "a", 0s)});
    tell(player, seat_freed{{"M"}, outcome, wait_time});
  }

  void fail_handoffs(int failure_count) const {
    for (int i = 0; i < failure_count; ++i) assign_and_free_seat(seat_outcome::handoff_failed);
  }

  const time_point start_time = time.now();
  player_actor player = keep(spawn_player(game, ann.user));
};

TEST_CASE_METHOD(
    player_fixture,
    "a ticket from a later visit acquires the player once the earlier ticket releases them") {
  tell(player, acquire_player{make_ticket_owner(1), make_origin("east", "a", 0s)});
  CHECK_FALSE(queues.expect<acquire_player_result>().refused);

  tell(player, acquire_player{make_ticket_owner(2), make_origin("west", "b", 5s)});
  CHECK(queues.expect<preempt_ticket>().key == ticket_key{1});
  queues.expect_nothing();

  tell(player, release_player{make_ticket_owner(1)});
  const auto result = queues.expect<acquire_player_result>();
  CHECK(result.key == ticket_key{2});
  CHECK_FALSE(result.refused);
}

TEST_CASE_METHOD(player_fixture, "a ticket from an earlier visit is rejected") {
  SECTION("when a ticket owns the player") {
    tell(player, acquire_player{make_ticket_owner(1), make_origin("west", "b", 5s)});
  }
  SECTION("when a seat owns the player") {
    tell(player, seat_assigned{{"M"}, make_origin("west", "b", 5s)});
  }
  queues.clear();
  tell(player, acquire_player{make_ticket_owner(2), make_origin("east", "a", 0s)});
  CHECK(queues.expect<acquire_player_result>().refused == ticket_reason::superseded);
  claims.expect_nothing();
}

TEST_CASE_METHOD(player_fixture,
                 "of several tickets that wait for a player, only the latest acquires them") {
  tell(player, seat_assigned{{"M"}, make_origin("east", "a", 0s)});
  tell(player, acquire_player{make_ticket_owner(1), make_origin("west", "b", 1s)});
  tell(player, acquire_player{make_ticket_owner(2), make_origin("north", "c", 2s)});
  CHECK(queues.expect<acquire_player_result>().refused == ticket_reason::superseded);
  tell(player, seat_freed{{"M"}});
  CHECK(queues.expect<acquire_player_result>().key == ticket_key{2});
}

TEST_CASE_METHOD(player_fixture, "a new search waits until the old seat has been freed") {
  tell(player, seat_assigned{{"M"}, make_origin("east", "a", 0s)});
  tell(player, acquire_player{make_ticket_owner(1), make_origin("east", "b", 0s)});
  CHECK(claims.take_for<free_seat>(match_id{"M"}).reason == absence_reason::moved_on);

  tell(player, seat_freed{{"an earlier match"}});
  queues.expect_nothing();
  tell(player, seat_freed{{"M"}});
  CHECK_FALSE(queues.expect<acquire_player_result>().refused);
}

TEST_CASE_METHOD(player_fixture,
                 "a restored ticket receives the id of the stored match that contains it") {
  const acquire_player restored_request{make_ticket_owner(2), make_origin("east", "a", 0s)};
  const seat_assigned assignment{{"M"}, restored_request.origin};
  SECTION("stored before the request") {
    tell(player, assignment);
    tell(player, restored_request);
  }
  SECTION("stored while the request is pending") {
    tell(player, acquire_player{make_ticket_owner(1), restored_request.origin});
    tell(player, restored_request);
    queues.clear();
    tell(player, assignment);
  }
  CHECK(queues.expect<acquire_player_result>().match == assignment.match);
  claims.expect_nothing();
}

TEST_CASE_METHOD(player_fixture, "the search after a failed handoff keeps the waiting time") {
  assign_and_free_seat(seat_outcome::handoff_failed, 45s);
  CHECK(start_search().waited == 45s);
}

TEST_CASE_METHOD(player_fixture,
                 "a restored ticket whose seat was freed does not count its waiting time twice") {
  assign_and_free_seat(seat_outcome::handoff_failed, 45s);
  tell(player, acquire_player{make_ticket_owner(2), make_origin("east", "a", 0s)});
  CHECK(queues.expect<acquire_player_result>().waited == 0s);
}

TEST_CASE_METHOD(player_fixture, "the third requeue is allowed and the fourth is not") {
  fail_handoffs(3);
  CHECK_FALSE(start_search().refused);
  fail_handoffs(1);
  CHECK(start_search().refused == ticket_reason::too_many_requeues);
  // The limit stops only automatic requeues; the player can still start a new search.
  CHECK_FALSE(start_search().refused);
}

TEST_CASE_METHOD(player_fixture, "the requeue count is reset") {
  fail_handoffs(3);
  SECTION("after a match that was played") {
    assign_and_free_seat(seat_outcome::played);
  }
  SECTION("after ten idle minutes") {
    time.advance(10min);
  }
  fail_handoffs(3);
  CHECK_FALSE(start_search().refused);
}

TEST_CASE_METHOD(player_fixture, "the requeue count is kept") {
  fail_handoffs(3);
  SECTION("for less than ten idle minutes") {
    time.advance(10min - 1s);
  }
  SECTION("for as long as the player searches") {
    start_search();
    time.advance(1h);
  }
  fail_handoffs(1);
  CHECK(start_search().refused == ticket_reason::too_many_requeues);
}

}  // namespace
}  // namespace muster::testing
