#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include <muster/messages/support/timer_heap.hpp>
#include <muster/messages/time.hpp>

namespace muster::bench {

/// Global simulation time, measured from the start of the run. Simulated servers cannot read it;
/// each has its own skewed clock.
struct simulation_clock {};
using simulation_time = std::chrono::time_point<simulation_clock, duration>;

/// Cancellation scope for scheduled tasks, such as those of one server or one player visit.
class task_scope {
 public:
  /// Cancels all tasks scheduled in this scope so far. The scope remains usable.
  void cancel_tasks() { ++generation_; }
  [[nodiscard]] std::uint32_t get_generation() const { return generation_; }

 private:
  std::uint32_t generation_ = 0;
};

/// The simulation's task queue and only source of time. It reads no clock: its owner advances it,
/// either from task to task (virtual time) or in step with the wall clock.
class scheduler {
 public:
  using task = std::function<void()>;

  [[nodiscard]] simulation_time now() const { return now_; }

  /// Schedules `action` to run after `delay`, never from within this call. Tasks with equal due
  /// times run in the order in which they were scheduled.
  void schedule_after(duration delay, task action);
  /// Skips `action` if `scope` is canceled first. `scope` must stay at its address until the task
  /// is due.
  void schedule_after(duration delay, const task_scope& scope, task action);

  /// Returns `simulation_time::max()` if no task is scheduled.
  [[nodiscard]] simulation_time get_next_due_time() { return tasks_.get_next_deadline(); }
  /// Sets the time without running tasks; an earlier `target_time` is ignored. Overdue tasks run at
  /// the next `advance_to`.
  void skip_to(simulation_time target_time) { now_ = std::max(now_, target_time); }
  /// Sets the time to `target_time` and runs all tasks that are due.
  void advance_to(simulation_time target_time);
  /// Advances to `end_time` in steps, so that each task runs at its own due time.
  void run_until(simulation_time end_time);
  void run_for(duration interval) { run_until(now_ + interval); }

 private:
  struct scoped_task {
    task action;
    const task_scope* scope = nullptr;
    std::uint32_t scope_generation = 0;
  };

  simulation_time now_;
  task_scope run_scope_;
  timer_heap<simulation_time, scoped_task> tasks_;
};

}  // namespace muster::bench
