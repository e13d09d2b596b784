#include <set>

#include "tests/actors/teleport/two_tracker_fixture.hpp"

namespace muster::testing {
namespace {

// -- Retries --

TEST_CASE_METHOD(two_tracker_fixture, "three failed calls end in a report with the last result") {
  engine.script({GENERATE(as<scripted_response>{}, fails_early{}, fails_late{})});
  send_and_take_call({ann});
  const auto failure_report = listener.wait_for<teleport_failed>();
  CHECK(failure_report.send == params.send);
  CHECK(failure_report.player == ann);
  CHECK(failure_report.reason == failure_reason::teleport_failed);
  CHECK(failure_report.result == teleport_result::failure);
  CHECK(failure_report.message == "scripted failure");
  time.advance(1h);
  CHECK(engine.get_call_times() == duration_list{0s, 1s, 3s});
  listener.expect_nothing();
}

TEST_CASE_METHOD(
    two_tracker_fixture,
    "a call that throws is retried with the same options and reported with its last error") {
  params.options.server = {server_kind::instance, "job"};
  engine.script({throws{"first"}, throws{"second"}, throws{"third"}});
  send_and_take_call({ann});
  const auto failure_report = listener.wait_for<teleport_failed>();
  CHECK_FALSE(failure_report.result);
  CHECK(failure_report.message == "third");
  CHECK(engine.get_call_times() == duration_list{0s, 1s, 3s});
  CHECK(engine.calls().back().order.options == params.options);
}

TEST_CASE_METHOD(two_tracker_fixture, "each retry delay depends on the latest result") {
  engine.script({fails_late{}, fails_late{teleport_result::flooded, 2s}, returns{}});
  send_and_take_call({ann});
  time.advance(20s);
  CHECK(engine.get_call_times() == duration_list{0s, 1s, 13s});
}

TEST_CASE_METHOD(two_tracker_fixture, "a send can use the guide retry policy") {
  params.policy = policy_name::guide;
  engine.script({throws{}});
  send_and_take_call({ann});
  CHECK(listener.wait_for<teleport_failed>().reason == failure_reason::teleport_failed);
  CHECK(engine.get_call_times() == duration_list{0s, 2s, 6s, 14s});
}

TEST_CASE_METHOD(two_tracker_fixture, "every call has a fresh token and the caller's data") {
  params.options.data = R"({"Entrance":"north"})";
  engine.script({fails_late{}, throws{}, returns{}});
  send_and_take_call({ann});
  time.advance(10s);
  std::set<token_id> tokens;
  for (const teleport_call& call : engine.calls()) {
    tokens.insert(call.token);
    CHECK(call.order.options.data == params.options.data);
    CHECK(call.order.deadline == params.deadline);
    CHECK(std::cmp_equal(call.number, tokens.size()));
  }
  CHECK(tokens.size() == 3);
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a retry goes to the server that Roblox reserved for the first call") {
  params.options.server = {server_kind::new_reserved};
  engine.script({returns{}, throws{}, returns{}});
  teleport_init_failed failure = make_failure_event(send_and_take_call({ann, bob}), bob);
  failure.server = {server_kind::access_code, "generated"};
  engine.report(failure);
  CHECK(engine.wait_for<teleport_call>().order.options.server == failure.server);
  CHECK(engine.wait_for<teleport_call>().order.options.server == failure.server);
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a failure that names no server keeps the retry's original target") {
  params.options.server = {server_kind::reserved, "R"};
  teleport_init_failed failure = make_failure_event(send_and_take_call({ann}), ann);
  failure.server = {};
  engine.report(failure);
  CHECK(engine.wait_for<teleport_call>().order.options.server == params.options.server);
}

TEST_CASE_METHOD(two_tracker_fixture, "only the member of a group who failed is sent again") {
  const teleport_call call = send_and_take_call({ann, bob, cat});
  engine.leave({ann});
  engine.fail(call, bob);
  time.advance(20s);
  CHECK(engine.expect<teleport_call>().players == player_list{bob});
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture, "players who failed together are retried together") {
  engine.script({throws{}, returns{}});
  send_and_take_call({ann, bob});
  CHECK(engine.wait_for<teleport_call>().players == player_list{ann, bob});
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a full server ends a pinned attempt but not an unpinned attempt") {
  engine.script({fails_late{teleport_result::game_full}});
  SECTION("pinned") {
    params.options.server = {server_kind::reserved, "R"};
    send_and_take_call({ann});
    CHECK(listener.expect<teleport_failed>().reason == failure_reason::game_full);
    CHECK(engine.calls().size() == 1);
  }
  SECTION("unpinned") {
    send_and_take_call({ann});
    CHECK(listener.wait_for<teleport_failed>().reason == failure_reason::teleport_failed);
    CHECK(engine.calls().size() == 3);
  }
}

TEST_CASE_METHOD(two_tracker_fixture, "IsTeleporting is recorded and causes no second teleport") {
  engine.script({fails_late{teleport_result::is_teleporting}});
  send_and_take_call({ann});
  time.advance(1h);
  engine.expect_nothing();
  CHECK(listener.expect<teleport_stuck>().result == teleport_result::is_teleporting);
  listener.expect_nothing();
  CHECK(is_pending(ann));
}

TEST_CASE_METHOD(two_tracker_fixture, "a failure after IsTeleporting still counts") {
  const teleport_call call = send_and_take_call({ann});
  engine.fail(call, ann, teleport_result::is_teleporting);
  engine.fail(call, ann);
  CHECK(engine.wait_for<teleport_call>().number == 2);
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a late Unauthorized fails one member of a party and resends nobody") {
  const teleport_call call = send_and_take_call({ann, bob});
  engine.leave({ann});
  time.advance(10s);
  engine.fail(call, bob, teleport_result::unauthorized);
  time.advance(1h);
  const auto failure_report = listener.expect<teleport_failed>();
  CHECK(failure_report.player == bob);
  CHECK(failure_report.reason == failure_reason::unauthorized);
  listener.expect_nothing();
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture, "a player who leaves is neither sent again nor reported") {
  engine.script({throws{}});
  send_and_take_call({ann});
  SECTION("during the retry delay") {
    engine.leave({ann});
  }
  SECTION("as the retry delay ends") {
    time.fire_next_timer(start_time + 1s);
    engine.leave({ann});
  }
  time.advance(1h);
  engine.expect_nothing();
  listener.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture, "a player is released before their failure is reported") {
  engine.script({fails_late{teleport_result::game_not_found}, returns{}});
  send_and_take_call({ann, bob});
  listener.expect<teleport_failed>();
  CHECK(request_send(elevator_tracker, {ann}).answer == send_answer::sent);
  CHECK(listener.expect<teleport_failed>().player == bob);
}

TEST_CASE_METHOD(two_tracker_fixture, "a terminated listener blocks no player") {
  const teleport_call call = send_and_take_call({ann, bob});
  listener.end();
  engine.fail(call, ann, teleport_result::unauthorized);
  engine.fail(call, bob);
  CHECK_FALSE(is_pending(ann));
  CHECK(engine.wait_for<teleport_call>().players == player_list{bob});
}

// -- Deadlines --

TEST_CASE_METHOD(two_tracker_fixture,
                 "a send whose deadline has passed reports each player and sends none") {
  params.deadline = start_time;
  CHECK(request_send(portal_tracker, {ann, bob}).answer == send_answer::teleport_timed_out);
  for (const player_ref& player : {ann, bob}) {
    const auto failure_report = listener.expect<teleport_failed>();
    CHECK(failure_report.player == player);
    CHECK(failure_report.reason == failure_reason::teleport_timed_out);
    CHECK_FALSE(is_pending(player));
  }
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a known failure times out at the deadline with no further call") {
  params.deadline = start_time + 8s;
  engine.script({fails_late{teleport_result::flooded}});
  send_and_take_call({ann});
  const auto failure_report = listener.wait_for<teleport_failed>();
  CHECK(time.now() == params.deadline);
  CHECK(failure_report.reason == failure_reason::teleport_timed_out);
  CHECK(failure_report.result == teleport_result::flooded);
  CHECK_FALSE(is_pending(ann));
  time.advance(1h);
  CHECK(engine.get_call_times() == duration_list{0s, 5s});
}

TEST_CASE_METHOD(two_tracker_fixture, "an unanswered attempt stays owned past its deadline") {
  engine.script({GENERATE(as<scripted_response>{}, returns{}, hangs{})});
  const teleport_call call = send_and_take_call({ann});
  CHECK(listener.wait_for<teleport_stuck>().player == ann);
  CHECK(time.now() == params.deadline);
  time.advance(10h);
  CHECK(is_pending(ann));
  listener.expect_nothing();

  SECTION("until a failure, which is reported") {
    engine.finish(call);
    engine.fail(call, ann);
    CHECK(listener.expect<teleport_failed>().reason == failure_reason::teleport_timed_out);
  }
  SECTION("until a departure, which is not reported") {
    engine.leave({ann});
  }
  CHECK_FALSE(is_pending(ann));
  time.advance(1h);
  listener.expect_nothing();
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a failed call that is still yielding at the deadline is unknown") {
  engine.script({hangs{}});
  const teleport_call call = send_and_take_call({ann});
  engine.fail(call, ann);
  time.advance(1min);
  listener.expect<teleport_stuck>();
  CHECK(is_pending(ann));

  engine.finish(call);
  CHECK(listener.expect<teleport_failed>().result == teleport_result::failure);
  engine.expect_nothing();
}

// -- Cancel and destroy --

struct tracker_stop_fixture : two_tracker_fixture {
  void cancel_or_destroy() {
    if (should_destroy) return tell_and_run(portal_tracker, destroy_tracker{});
    tell_and_run(portal_tracker, cancel_send{.player = ann});
  }

  bool should_destroy = GENERATE(false, true);
};

TEST_CASE_METHOD(tracker_stop_fixture,
                 "cancel and destroy release a known failure and drop its retry") {
  engine.script({throws{}});
  send_and_take_call({ann});
  cancel_or_destroy();
  CHECK_FALSE(is_pending(ann));
  time.advance(1h);
  engine.expect_nothing();
  listener.expect_nothing();
}

TEST_CASE_METHOD(tracker_stop_fixture, "cancel and destroy leave an unresolved call with the hub") {
  engine.script({hangs{}});
  const teleport_call call = send_and_take_call({ann});
  cancel_or_destroy();
  time.advance(1h);
  engine.fail(call, ann);
  CHECK(is_pending(ann));
  engine.finish(call);
  CHECK_FALSE(is_pending(ann));
  time.advance(1h);
  engine.expect_nothing();
  listener.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a cancel immediately after its send stops the retries and the reports") {
  engine.script({throws{}});
  tell(portal_tracker, send_players{params, {ann}});
  tell(portal_tracker, cancel_send{.player = ann});
  time.advance(1h);
  listener.expect<send_answered>();
  listener.expect_nothing();
  CHECK(engine.calls().size() == 1);
  CHECK_FALSE(is_pending(ann));
}

TEST_CASE_METHOD(two_tracker_fixture, "the timers of a canceled send do not affect the next send") {
  engine.script({throws{}, returns{}});
  send_and_take_call({ann});
  tell_and_run(portal_tracker, cancel_send{.player = ann});
  params.deadline = start_time + 50s;
  send_and_take_call({ann});
  listener.wait_for<teleport_stuck>();
  CHECK(time.now() == start_time + 50s);
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a cancel affects only the given player on the given tracker") {
  engine.script({throws{}, returns{}});
  send_and_take_call({ann, bob, cat});
  tell_and_run(portal_tracker, cancel_send{.player = ann});
  tell_and_run(elevator_tracker, cancel_send{.player = bob});
  tell_and_run(elevator_tracker, destroy_tracker{});
  CHECK(engine.wait_for<teleport_call>().players == player_list{bob, cat});
}

TEST_CASE_METHOD(two_tracker_fixture, "a destroyed tracker answers every send with destroyed") {
  tell_and_run(portal_tracker, destroy_tracker{});
  CHECK(request_send(portal_tracker, {ann}).answer == send_answer::destroyed);
  tell_and_run(portal_tracker, destroy_tracker{});
  CHECK(request_send(portal_tracker, {ann}).answer == send_answer::destroyed);
  engine.expect_nothing();
}

TEST_CASE_METHOD(two_tracker_fixture,
                 "a send is answered even if the hub crashes while handling it") {
  caf::anon_send_exit(hub, caf::exit_reason::kill);
  CHECK(request_send(portal_tracker, {ann}).answer == send_answer::destroyed);
}

}  // namespace
}  // namespace muster::testing
