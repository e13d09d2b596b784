#pragma once

#include <chrono>

namespace muster {

using namespace std::chrono_literals;

using duration = std::chrono::microseconds;

/// The backend's clock. It is monotonic, and starts at the wall-clock time of the process start, so
/// that stored deadlines stay meaningful after a restart. Read it with `runtime::now`.
struct backend_clock {};
using time_point = std::chrono::time_point<backend_clock, duration>;

/// A game server's monotonic clock. Timestamps of different servers are not comparable.
struct server_clock {};
using server_time = std::chrono::time_point<server_clock, duration>;

inline constexpr time_point never = time_point::max();

/// A timestamp of a game server's clock, and the backend time at which it was received. The server
/// read its clock before that time, so a deadline converted to server time is never late.
struct clock_sample {
  server_time server_timestamp;
  time_point backend_timestamp;

  [[nodiscard]] server_time to_server_time(time_point timestamp) const {
    return server_timestamp + (timestamp - backend_timestamp);
  }
  [[nodiscard]] time_point to_backend_time(server_time timestamp) const {
    return backend_timestamp + (timestamp - server_timestamp);
  }
};

}  // namespace muster
