#pragma once

#include <cstddef>

#include <muster/bench/benchmarks/benchmark_harness.hpp>

namespace muster::bench::benchmarks {

/// Runs the baseline for the HTTP benchmarks: a minimal single-threaded Beast server that parses
/// each body with Boost.JSON and sends it back. Prints its loopback port and runs until killed.
void run_echo_server();

/// Starts the echo server in a child process and returns its CPU time for `request_count` empty
/// poll requests.
[[nodiscard]] duration measure_echo_cpu_time(const benchmark_harness& harness,
                                             std::size_t connection_count,
                                             std::size_t request_count);

}  // namespace muster::bench::benchmarks
