#pragma once

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <thread>

#include <muster/bench/load_test/child_process.hpp>

namespace muster::bench {

/// Limits a process to `percent` of one core with SIGSTOP and SIGCONT. Without this, the bench
/// cannot overload a backend on the same machine, because simulating a player costs about as much
/// CPU as serving one.
class cpu_throttle {
 public:
  cpu_throttle(const child_process& process, std::size_t percent)
      : thread_([&process, percent](const std::stop_token& stop) {
          try {
            enforce_limit(process, static_cast<duration::rep>(percent), stop);
          } catch (const std::runtime_error&) {
            return;  // The process has exited; its owner reports that.
          }
          process.send_signal(SIGCONT);
        }) {}

 private:
  static void enforce_limit(const child_process& process, duration::rep percent,
                            const std::stop_token& stop) {
    using clock = std::chrono::steady_clock;
    constexpr duration poll_interval = 4ms;
    constexpr duration max_burst = 5ms;
    duration cpu_budget = process.get_cpu_time();
    bool is_suspended = false;
    for (auto last_poll_time = clock::now(); !stop.stop_requested();) {
      std::this_thread::sleep_for(poll_interval);
      const auto now = clock::now();
      const auto elapsed = std::chrono::floor<duration>(now - std::exchange(last_poll_time, now));
      const duration cpu_used = process.get_cpu_time();
      cpu_budget = std::min(cpu_budget + elapsed * percent / 100, cpu_used + max_burst);
      if (std::exchange(is_suspended, cpu_used > cpu_budget) != (cpu_used > cpu_budget))
        process.send_signal(is_suspended ? SIGSTOP : SIGCONT);
    }
  }

  std::jthread thread_;
};

}  // namespace muster::bench
