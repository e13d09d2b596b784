#include <muster/bench/simulation/simulation_context.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

TEST_CASE("no fault is injected after the fault period ends") {
  const scenario test_scenario{.fault_period = 1s};
  scheduler task_scheduler;
  simulation_context context(test_scenario, task_scheduler);
  CHECK(context.should_inject_fault(1));
  task_scheduler.advance_to(simulation_time{1s});
  CHECK_FALSE(context.should_inject_fault(1));
}

}  // namespace
}  // namespace muster::bench
