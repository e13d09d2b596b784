#pragma once

#include <algorithm>

#include <muster/messages/time.hpp>

namespace muster::bench {

/// Limits the number of requests in any one-minute window, using the generic cell rate algorithm. A
/// quarter of the limit may be sent in one burst, so that a lightly loaded server is never delayed.
class rate_limiter {
 public:
  explicit rate_limiter(int max_requests_per_minute)
      : request_interval_(duration{1min} / (max_requests_per_minute - max_requests_per_minute / 4)),
        burst_tolerance_(request_interval_ * (max_requests_per_minute / 4 - 1)) {}

  /// Returns the time until the next request is allowed, or zero if it is allowed at `now`.
  [[nodiscard]] duration get_delay(server_time now) const {
    return std::max(theoretical_arrival_time_ - burst_tolerance_ - now, duration::zero());
  }

  void record_request(server_time now) {
    theoretical_arrival_time_ = std::max(theoretical_arrival_time_, now) + request_interval_;
  }

 private:
  duration request_interval_;
  duration burst_tolerance_;
  server_time theoretical_arrival_time_;
};

}  // namespace muster::bench
