#include <set>

#include "tests/actors/teleport/two_tracker_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(two_tracker_fixture, "a send drops duplicates and absent players and calls once") {
  const send_answered answer = request_send(portal_tracker, {ann, bob, ann, dan});
  CHECK(answer.answer == send_answer::sent);
  CHECK(answer.players == player_list{ann, bob});
  CHECK(engine.expect<teleport_call>().players == player_list{ann, bob});
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture, "a send for an earlier visit does not move the player") {
  engine.leave({ann});
  engine.join({ann_second_visit});
  CHECK(request_send(portal_tracker, {ann}).answer == send_answer::no_players);
  CHECK(request_send(portal_tracker, {}).answer == send_answer::no_players);
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture, "a call carries at most 50 players") {
  engine.join(make_players(101));
  CHECK(request_send(portal_tracker, make_players(101)).players == make_players(101));
  CHECK(engine.expect<teleport_call>().players.size() == 50);
  CHECK(engine.expect<teleport_call>().players.size() == 50);
  CHECK(engine.expect<teleport_call>().players.size() == 1);
}

TEST_CASE_METHOD(two_tracker_fixture, "every tracker skips a pending player and sends the others") {
  const tracker_actor second_tracker = GENERATE(true, false) ? portal_tracker : elevator_tracker;
  send_and_take_call({ann});
  params.place = match_place;

  CHECK(request_send(second_tracker, {ann}).answer == send_answer::teleport_pending);
  engine.expect_nothing();

  const send_answered answer = request_send(second_tracker, {ann, bob});
  CHECK(answer.answer == send_answer::sent_some);
  CHECK(answer.skipped == player_list{ann});
  CHECK(engine.expect<teleport_call>().players == player_list{bob});
}

TEST_CASE_METHOD(two_tracker_fixture, "only one of two concurrent sends moves the player") {
  tell(portal_tracker, send_players{params, {ann}});
  tell(elevator_tracker, send_players{params, {ann}});
  const std::set answers{listener.expect<send_answered>().answer,
                         listener.expect<send_answered>().answer};
  CHECK(answers == std::set{send_answer::sent, send_answer::teleport_pending});
  CHECK(engine.calls().size() == 1);
}

TEST_CASE_METHOD(two_tracker_fixture, "a player keeps their destination while waiting to retry") {
  engine.script({throws{}, returns{}});
  send_and_take_call({ann});
  params.place = match_place;
  CHECK(request_send(elevator_tracker, {ann}).answer == send_answer::teleport_pending);
  CHECK(engine.wait_for<teleport_call>().order.place == dungeon_place);
}

TEST_CASE_METHOD(two_tracker_fixture, "a call that yields blocks no other player") {
  engine.script({hangs{}});
  send_and_take_call({ann});
  CHECK(is_pending(ann));
  CHECK(send_and_take_call({bob}).players == player_list{bob});
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a failure counts only if its player, place and token match the call") {
  const teleport_call call = send_and_take_call({ann});
  teleport_init_failed mismatched_failure =
      make_failure_event(call, ann, teleport_result::unauthorized);
  SECTION("another token") {
    mismatched_failure.token = {"other"};
  }
  SECTION("no token") {
    mismatched_failure.token = {};
  }
  SECTION("another place") {
    mismatched_failure.place = match_place;
  }
  SECTION("another player") {
    mismatched_failure.player = bob;
  }
  SECTION("another visit") {
    mismatched_failure.player = ann_second_visit;
  }
  engine.report(mismatched_failure);
  time.advance(29s);
  engine.expect_nothing();
  listener.expect_nothing();
  CHECK(is_pending(ann));
}

TEST_CASE_METHOD(two_tracker_fixture, "duplicate and late events of an earlier call are ignored") {
  const teleport_call first_call = send_and_take_call({ann});
  engine.fail(first_call, ann);
  time.advance(500ms);
  engine.fail(first_call, ann, teleport_result::unauthorized);
  engine.wait_for<teleport_call>();
  engine.fail(first_call, ann);
  engine.report(call_threw{first_call.token, "late"});
  time.advance(20s);
  CHECK(engine.get_call_times() == duration_list{0s, 1s});
  listener.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture, "a failure during the call waits for the call to return") {
  engine.script({hangs{}});
  const teleport_call call = send_and_take_call({ann});
  engine.fail(call, ann);
  time.advance(10s);
  engine.expect_nothing();

  engine.finish(call);
  time.advance(5s);
  CHECK(engine.get_call_times() == duration_list{0s, 11s});
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "even a final failure releases nobody before the call returns") {
  engine.script({hangs{}});
  const teleport_call call = send_and_take_call({ann});
  engine.fail(call, ann, teleport_result::game_not_found);
  listener.expect_nothing();
  CHECK(is_pending(ann));

  engine.finish(call);
  CHECK(listener.expect<teleport_failed>().reason == failure_reason::game_not_found);
  CHECK_FALSE(is_pending(ann));
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a rejection of some players leaves the call open for the others") {
  engine.script({hangs{}});
  const teleport_call call = send_and_take_call({ann, bob});
  engine.report(call_refused{call.token, {bob}});
  engine.fail(call, ann);
  time.advance(10s);
  const auto retry_call = engine.expect<teleport_call>();
  CHECK(retry_call.players == player_list{bob});
  CHECK(retry_call.number == 1);
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a returned call leaves the player pending until they depart") {
  send_and_take_call({ann});
  time.advance(10s);
  CHECK(is_pending(ann));
  CHECK_FALSE(is_pending(bob));
  engine.leave({ann});
  CHECK_FALSE(is_pending(ann));
  time.advance(1h);
  listener.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture, "the end of an earlier visit does not release the next one") {
  const teleport_call earlier_call = send_and_take_call({ann});
  engine.leave({ann});
  engine.join({ann_second_visit});
  send_and_take_call({ann_second_visit});
  engine.leave({ann});
  engine.fail(earlier_call, ann, teleport_result::unauthorized);
  CHECK(is_pending(ann_second_visit));
  listener.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a crashed tracker's player stays owned until the engine answers") {
  const teleport_call call = send_and_take_call({ann});
  crash(portal_tracker);
  CHECK(request_send(elevator_tracker, {ann}).answer == send_answer::teleport_pending);
  engine.fail(call, ann);
  CHECK_FALSE(is_pending(ann));
  time.advance(1h);
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture, "a hub ends when it has no tracker and nothing pending") {
  const teleport_call call = send_and_take_call({ann, bob});
  tell_and_run(portal_tracker, destroy_tracker{});
  tell_and_run(elevator_tracker, destroy_tracker{});
  engine.fail(call, ann);
  CHECK(running<hub_actor>().size() == 1);
  engine.leave({bob});
  CHECK(running<hub_actor>().empty());
}

TEST_CASE_METHOD(two_tracker_fixture, "a hub with nothing pending ends with its last tracker") {
  tell_and_run(portal_tracker, destroy_tracker{});
  tell_and_run(portal_tracker, destroy_tracker{});
  CHECK(running<hub_actor>().size() == 1);
  tell_and_run(elevator_tracker, destroy_tracker{});
  CHECK(running<hub_actor>().empty());
}

}  // namespace
}  // namespace muster::testing
