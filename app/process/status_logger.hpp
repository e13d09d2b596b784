#pragma once

#include <chrono>
#include <utility>

#include <spdlog/spdlog.h>

#include <muster/actors/runtime/event_loop.hpp>
#include <muster/app/process/periodic_task.hpp>

namespace muster {

/// Periodically logs changes that no request reveals: the number of actors, and jumps of the system
/// clock.
class status_logger {
 public:
  explicit status_logger(const event_loop& loop) : loop_{loop} {}

 private:
  void log_actor_count() {
    const std::size_t actor_count = loop_.get_running_actor_count();
    if (std::exchange(last_actor_count_, actor_count) != actor_count)
      spdlog::info("actors running: {}", actor_count);
  }

  void log_clock_jump() {
    const auto system_time = std::chrono::system_clock::now().time_since_epoch();
    const auto clock_offset =
        std::chrono::floor<duration>(system_time) - loop_.now().time_since_epoch();
    const duration jump = clock_offset - std::exchange(last_clock_offset_, clock_offset);
    if (std::chrono::abs(jump) < 5s) return;
    spdlog::warn("the system clock jumped by {} s; deadlines are unaffected", jump / 1s);
  }

  const event_loop& loop_;
  std::size_t last_actor_count_ = 0;
  duration last_clock_offset_{};
  periodic_task actor_count_task_{"count the actors", 10s, [this] { log_actor_count(); }};
  periodic_task clock_check_task_{"read the clock", 1s, [this] { log_clock_jump(); }};
};

}  // namespace muster
