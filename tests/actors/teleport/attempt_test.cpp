#include <muster/actors/teleport/attempt.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

struct attempt_fixture {
  retry_policy policy;
  time_point start_time;
  attempt state{policy, start_time + 30s, 1};
  call_failure failure{.result = teleport_result::failure, .message = "test failure"};
};

TEST_CASE_METHOD(attempt_fixture, "a deadline alone makes an attempt unknown and never ends it") {
  CHECK(state.advance_to(start_time + 29s) == attempt::action::wait);
  CHECK(state.advance_to(start_time + 30s) == attempt::action::report_stuck);
  CHECK(state.advance_to(start_time + 1000h) == attempt::action::wait);
  CHECK(state.get_next_deadline() == never);
}

TEST_CASE_METHOD(attempt_fixture, "a retry that is due exactly at the deadline is not made") {
  state.record_failure(failure, start_time + 29s);
  CHECK(state.advance_to(start_time + 30s) == attempt::action::report_failure);
  CHECK(state.get_failure_reason() == failure_reason::teleport_timed_out);
  CHECK(state.get_last_message() == "test failure");
}

TEST_CASE_METHOD(
    attempt_fixture,
    "a retry that was due before the deadline is not made if it is processed after the deadline") {
  state.record_failure(failure, start_time);
  CHECK(state.advance_to(start_time + 31s) == attempt::action::report_failure);
}

TEST_CASE_METHOD(attempt_fixture,
                 "a rejected call does not count toward the limit and keeps the previous result") {
  state.record_failure(failure, start_time);
  REQUIRE(state.advance_to(start_time + 1s) == attempt::action::retry);
  state.record_failure({.kind = failure_kind::refused}, start_time + 1s);
  REQUIRE(state.advance_to(state.get_next_deadline()) == attempt::action::retry);
  CHECK(state.get_call_count() == 2);
  CHECK(state.get_last_result() == teleport_result::failure);
}

TEST_CASE_METHOD(attempt_fixture, "a throw after a failure event clears the last result") {
  state.record_failure(failure, start_time);
  REQUIRE(state.advance_to(start_time + 1s) == attempt::action::retry);
  state.record_failure({.kind = failure_kind::thrown, .message = "HTTP 500"}, start_time + 1s);
  CHECK_FALSE(state.get_last_result());
  CHECK(state.get_last_message() == "HTTP 500");
}

}  // namespace
}  // namespace muster::testing
