#include <muster/bench/baseline/memory_store.hpp>

#include <muster/bench/baseline/matchmaking_service.hpp>
#include <muster/bench/platform/platform.hpp>

#include "tests/catch.hpp"

namespace muster::bench::baseline {
namespace {

/// A memory store whose values expire after ten minutes, and a simulated server that calls it.
struct memory_store_fixture {
  /// Calls `method` on the store, advances time until the call completes, and returns the reply.
  template <class... Arguments>
  memory_store::reply call_and_wait(auto method, Arguments... arguments) {
    std::optional<memory_store::reply> result;
    (store.*method)(caller, arguments...,
                    [&](const memory_store::reply& reply) { result = reply; });
    while (!result) task_scheduler.advance_to(task_scheduler.get_next_due_time());
    return *result;
  }

  scenario scenario_config =
      make_real_time_scenario({.lobby_count = 1, .player_count = 1, .faults = fault_profile::none});
  scheduler task_scheduler;
  simulation_context context{scenario_config, task_scheduler};
  matchmaking_service service{context};
  platform roblox{context, service, {}};
  roblox_server caller{roblox, server_index{0}, {}};
  memory_store store{context, 10min};
};

TEST_CASE_METHOD(memory_store_fixture,
                 "set_if_absent keeps the first value until that value expires") {
  const auto write_claim = [&](const std::string& access_code) {
    return std::get<std::string>(
        call_and_wait(&memory_store::set_if_absent, "claim", access_code).stored_value.value());
  };
  CHECK(write_claim("first") == "first");
  CHECK(write_claim("second") == "first");
  task_scheduler.advance_to(task_scheduler.now() + 10min);
  CHECK(write_claim("third") == "third");
}

TEST_CASE_METHOD(memory_store_fixture,
                 "the memory store allows 1000 request units per minute plus 120 per user") {
  scenario_config.model.memory_store_time = 0s;
  store.add_users(2);
  for (int units = 0; units < 1'240; units += 2)
    REQUIRE_FALSE(call_and_wait(&memory_store::set_if_absent, "claim", std::string{"code"}).threw);
  CHECK(call_and_wait(&memory_store::get, "claim").threw);
  task_scheduler.advance_to(task_scheduler.now() + 1min);
  CHECK(call_and_wait(&memory_store::get, "claim").stored_value);
  CHECK(store.get_over_quota_count() == 1);
}

TEST_CASE_METHOD(memory_store_fixture, "the memory store allows 64 KB plus 1.2 KB per user") {
  const std::string large_value(32'500, 'x');
  CHECK_FALSE(call_and_wait(&memory_store::set, "one", large_value).threw);
  CHECK(call_and_wait(&memory_store::set, "two", large_value).threw);
  store.add_users(1);
  CHECK_FALSE(call_and_wait(&memory_store::set, "two", large_value).threw);
  CHECK(call_and_wait(&memory_store::set, "three", large_value).threw);
  call_and_wait(&memory_store::remove, "one");
  CHECK_FALSE(call_and_wait(&memory_store::set, "three", large_value).threw);
}

}  // namespace
}  // namespace muster::bench::baseline
