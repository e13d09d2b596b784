#include <muster/bench/simulation/scheduler.hpp>

namespace muster::bench {

void scheduler::schedule_after(duration delay, task action) {
  schedule_after(delay, run_scope_, std::move(action));
}

void scheduler::schedule_after(duration delay, const task_scope& scope, task action) {
  tasks_.push(now_ + std::max(delay, duration::zero()),
              {std::move(action), &scope, scope.get_generation()});
}

void scheduler::advance_to(simulation_time target_time) {
  skip_to(target_time);
  while (get_next_due_time() <= now_) {
    const scoped_task due_task = tasks_.pop_next();
    if (const scoped_task* next_task = tasks_.peek()) __builtin_prefetch(next_task->scope);
    if (due_task.scope->get_generation() == due_task.scope_generation) due_task.action();
  }
}

void scheduler::run_until(simulation_time end_time) {
  for (auto due_time = get_next_due_time(); due_time <= end_time; due_time = get_next_due_time())
    advance_to(due_time);
  skip_to(end_time);
}

}  // namespace muster::bench
