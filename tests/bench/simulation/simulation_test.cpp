#include <muster/bench/simulation/simulation.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

TEST_CASE("a backend that never answers stalls the run, which is a violation") {
  struct unresponsive_backend final : transport {
    void send_link_request(server_index, link_request&&, duration,
                           reply_handler on_reply) override {
      on_reply(std::nullopt);
    }
  } backend;
  const scenario test_scenario = make_real_time_scenario(
      {.lobby_count = 1, .player_count = 10, .faults = fault_profile::none});
  scheduler task_scheduler;
  simulation stalled_simulation(test_scenario, task_scheduler, backend,
                                make_connector_factory(test_scenario));
  while (!stalled_simulation.is_finished())
    task_scheduler.advance_to(task_scheduler.get_next_due_time());

  const violation_log violations = stalled_simulation.finish_run().violations;
  REQUIRE(violations.get_count() == 12);
  CHECK(violations.get_recorded()[0].detail.starts_with("got no answer"));
  CHECK(violations.get_recorded()[10].detail.starts_with("stalled"));
  CHECK(violations.get_recorded()[11].detail.starts_with("had no faults"));
}

}  // namespace
}  // namespace muster::bench
