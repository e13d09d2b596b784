#include <muster/actors/testing/probe_fixture.hpp>
#include <muster/actors/testing/scripted_engine.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

/// Runs `expectation` and returns its error message, without the source location prefix.
template <class Expectation>
std::string get_failure_message(Expectation expectation) {
  try {
    expectation();
  } catch (const expectation_error& error) {
    const std::string message = error.what();
    CHECK(message.contains("kit_test.cpp:"));
    return message.substr(message.find("expected"));
  }
  return "no exception was thrown";
}

TEST_CASE_METHOD(
    probe_fixture,
    "a failed expectation reports its source line and the messages actually received") {
  CHECK(get_failure_message([&] { claims.expect<match_formed>(); }) ==
        "expected muster::match_formed next, but got nothing");

  game->claims.tell({"M"}, free_seat{});
  game->claims.tell({"N"}, match_deleted{});
  const std::string actual_suffix =
      ", but got muster::free_seat for M, muster::match_deleted for N";
  CHECK(get_failure_message([&] { claims.expect<match_deleted>(); }) ==
        "expected muster::match_deleted next" + actual_suffix);
  CHECK(get_failure_message([&] { claims.take_for<free_seat>(match_id{"N"}); }) ==
        "expected muster::free_seat for N" + actual_suffix);
  CHECK(get_failure_message([&] { claims.wait_for<match_formed>(); }) ==
        "expected muster::match_formed" + actual_suffix);
  CHECK(get_failure_message([&] { claims.expect_no<free_seat>(); }) ==
        "expected no muster::free_seat" + actual_suffix);
  CHECK(get_failure_message([&] { claims.expect_nothing(); }) ==
        "expected nothing" + actual_suffix);
}

TEST_CASE_METHOD(probe_fixture, "waiting for a message stops the clock when the message arrives") {
  const time_point due_time = time.now() + 7s;
  time.schedule(due_time, [&] { tell(store.handle(), storage_job_completed{}); });
  time.schedule(due_time + 1s, [] {});
  CHECK_THROWS_AS(store.wait_for<storage_job_completed>(6s), expectation_error);
  store.wait_for<storage_job_completed>();
  CHECK(time.now() == due_time);
}

TEST_CASE_METHOD(
    sandbox,
    "a scripted engine reports fails_early before the call returns and fails_late after it") {
  probe<hub_actor> hub{time};
  scripted_engine engine{time};
  engine.connect_hub(hub.handle());
  engine.script({fails_early{}, fails_late{.after = 2s}, hangs{}});
  for (int i = 0; i < 4; ++i) tell(engine.handle(), teleport_call{.players = {ann}});

  hub.expect<teleport_init_failed>();
  hub.expect<call_returned>();
  hub.expect<call_returned>();
  hub.expect_nothing();
  time.advance(2s);
  hub.expect<teleport_init_failed>();
  hub.expect_nothing();
}

}  // namespace
}  // namespace muster::testing
