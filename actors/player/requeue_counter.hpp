#pragma once

#include <utility>

#include <muster/messages/ownership.hpp>

namespace muster {

/// Counts one player's failed handoffs since that player last played a match.
class requeue_counter {
 public:
  void record_seat_outcome(const seat_freed& message) {
    if (message.outcome == seat_outcome::played) *this = {};
    if (message.outcome == seat_outcome::not_at_fault) carried_wait_ = message.waited;
    if (message.outcome != seat_outcome::handoff_failed) return;
    ++failure_count_;
    is_next_search_requeue_ = true;
    carried_wait_ = message.waited;
  }

  /// Returns false if this search directly follows a failed handoff and the failure count exceeds
  /// `max_requeues`. That breaks a match, fail, requeue loop, and still allows the next search.
  bool try_start_search(int max_requeues) {
    if (!std::exchange(is_next_search_requeue_, false) || failure_count_ <= max_requeues)
      return true;
    carried_wait_ = {};
    return false;
  }

  /// Returns the wait time that the player's next ticket inherits.
  [[nodiscard]] duration get_carried_wait() const { return carried_wait_; }
  void reset_carried_wait() { carried_wait_ = {}; }

  [[nodiscard]] bool is_zero() const { return failure_count_ == 0 && carried_wait_ == 0s; }

 private:
  int failure_count_ = 0;
  bool is_next_search_requeue_ = false;
  duration carried_wait_{};
};

}  // namespace muster
