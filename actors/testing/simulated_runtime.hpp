#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include <muster/actors/runtime/runtime.hpp>

namespace caf {
class abstract_actor;
}

namespace muster::testing {

/// A deterministic runtime that runs actors on the calling thread. Its virtual clock advances only
/// when all actors are idle. `seed` determines the scheduling order and every generated id, so
/// equal seeds give equal runs.
class simulated_runtime final : public runtime {
 public:
  explicit simulated_runtime(std::uint64_t seed = 1);
  /// Delivers the remaining messages, so that actors with a pending exit message terminate.
  ~simulated_runtime() override;
  simulated_runtime(const simulated_runtime&) = delete;
  simulated_runtime& operator=(const simulated_runtime&) = delete;

  /// Delivers messages until every mailbox is empty, and fires expired timers.
  void run_until_idle() { advance(duration::zero()); }
  /// Advances the clock one timer at a time, so that `now()` in each action is its deadline.
  void advance(duration interval) { advance_to(now() + interval); }
  void advance_to(time_point target_time);
  /// Drains the mailboxes and fires one timer. Returns false if no timer expires by `deadline`.
  bool fire_next_timer(time_point deadline);
  /// Returns the earliest timer deadline, or `never`.
  [[nodiscard]] time_point get_next_deadline();

  /// Sets the duration of offloaded tasks, such as commits. The default is zero.
  void set_disk_latency(std::function<duration()> latency);
  /// `observer` is called with each actor just before the actor handles a message.
  void set_resume_observer(std::function<void(caf::abstract_actor&)> observer);
  /// Returns the number of live actors, excluding CAF's internal ones.
  [[nodiscard]] std::size_t get_actor_count() const;

  caf::actor_system& system() override;
  [[nodiscard]] time_point now() const override { return now_; }
  timer_id schedule(time_point deadline, std::move_only_function<void()> action) override;
  void cancel(timer_id timer) override;
  void offload(std::move_only_function<void()> task) override;
  small_string random_uuid() override;

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
  time_point now_{std::chrono::hours{24}};  // Nonzero, so that subtracting an age stays positive.
};

}  // namespace muster::testing
