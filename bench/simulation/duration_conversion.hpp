#pragma once

#include <chrono>

#include <muster/messages/time.hpp>

namespace muster::bench {

[[nodiscard]] constexpr double to_seconds(duration interval) {
  return std::chrono::duration<double>(interval).count();
}

[[nodiscard]] constexpr double to_milliseconds(duration interval) {
  return std::chrono::duration<double, std::milli>(interval).count();
}

}  // namespace muster::bench
