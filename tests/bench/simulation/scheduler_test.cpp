#include <muster/bench/simulation/scheduler.hpp>

#include <string>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

TEST_CASE("tasks run by due time, then in the order they were scheduled") {
  scheduler task_scheduler;
  std::string execution_order;
  task_scheduler.schedule_after(2s, [&] { execution_order += 'c'; });
  task_scheduler.schedule_after(1s, [&] {
    execution_order += 'a';
    task_scheduler.schedule_after(0s, [&] { execution_order += 'B'; });
  });
  task_scheduler.schedule_after(1s, [&] { execution_order += 'b'; });
  CHECK(execution_order.empty());
  task_scheduler.advance_to(task_scheduler.get_next_due_time());
  CHECK(execution_order == "abB");
  task_scheduler.advance_to(task_scheduler.get_next_due_time());
  CHECK(execution_order == "abBc");
  CHECK(task_scheduler.get_next_due_time() == simulation_time::max());
}

TEST_CASE("canceling a task scope skips its pending tasks but not tasks scheduled later") {
  scheduler task_scheduler;
  task_scope scope;
  std::string executed_tasks;
  task_scheduler.schedule_after(1s, scope, [&] { executed_tasks += "before"; });
  scope.cancel_tasks();
  task_scheduler.schedule_after(1s, scope, [&] { executed_tasks += "after"; });
  task_scheduler.advance_to(simulation_time{1s});
  CHECK(executed_tasks == "after");
}

}  // namespace
}  // namespace muster::bench
