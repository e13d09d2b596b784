#pragma once

#include <functional>

#include <muster/messages/support/small_string.hpp>
#include <muster/messages/support/timer_heap.hpp>
#include <muster/messages/time.hpp>

namespace caf {
class actor_system;
}

namespace muster {

/// Identifies a scheduled timer. Timers with equal deadlines fire in scheduling order.
using timer_id = timer_handle<time_point>;

/// The actors' only access to time, timers, randomness and blocking I/O. `event_loop` implements it
/// in real time, and `testing::simulated_runtime` in tests and the simulator. Thread-safe.
class runtime {
 public:
  virtual ~runtime() = default;

  virtual caf::actor_system& system() = 0;
  [[nodiscard]] virtual time_point now() const = 0;

  /// Runs `action` at or after `deadline`, never from within this call.
  virtual timer_id schedule(time_point deadline, std::move_only_function<void()> action) = 0;
  /// Does nothing if `timer` has already fired.
  virtual void cancel(timer_id timer) = 0;

  /// Runs a blocking `task` off the actors' threads. Tasks run one at a time, in order.
  virtual void offload(std::move_only_function<void()> task) = 0;

  /// Returns an upper-case version 4 UUID. In `event_loop` it is cryptographically random.
  virtual small_string random_uuid() = 0;
};

}  // namespace muster
