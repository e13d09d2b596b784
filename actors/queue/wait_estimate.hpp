#pragma once

#include <algorithm>
#include <optional>

#include <muster/messages/time.hpp>

namespace muster {

/// An exponential moving average of a queue's wait times, over about the last 20 matched tickets.
class wait_estimate {
 public:
  void record_wait(duration wait_time) {
    average_wait_ = average_wait_ ? *average_wait_ + (wait_time - *average_wait_) / 20 : wait_time;
  }

  /// Returns the remaining wait of a ticket that has waited for `wait_time`, or `std::nullopt`
  /// before the first sample. The result is at least `wait_time / 4`, because a ticket that exceeds
  /// the average is hard to match and should not be told that its match is imminent.
  [[nodiscard]] std::optional<duration> estimate_remaining(duration wait_time) const {
    if (!average_wait_) return std::nullopt;
    return std::max(*average_wait_ - wait_time, wait_time / 4);
  }

 private:
  std::optional<duration> average_wait_;
};

}  // namespace muster
