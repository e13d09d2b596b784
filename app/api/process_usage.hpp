#pragma once

#include <chrono>
#include <cstdint>

namespace muster::api {

/// The CPU and memory usage of this process.
struct process_usage {
  std::chrono::duration<double> cpu_time{};
  std::uint64_t resident_bytes = 0;  ///< 0 if `/proc/self/statm` is unavailable.
};

process_usage measure_process_usage();

}  // namespace muster::api
