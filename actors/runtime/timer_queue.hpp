#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <muster/actors/runtime/runtime.hpp>

namespace muster {

/// The event loop's clock, and any number of timers multiplexed onto one Asio timer. Any thread may
/// schedule and cancel timers. They fire on the thread that runs `context`.
///
/// Actions are run and destroyed outside the lock, because both may schedule or cancel timers.
class timer_queue {
 public:
  explicit timer_queue(boost::asio::io_context& context) : timer_{context} {}

  [[nodiscard]] time_point now() const {
    return wall_clock_start_ + std::chrono::floor<duration>(steady_clock::now() - steady_start_);
  }

  timer_id schedule(time_point deadline, std::move_only_function<void()> action) {
    const std::scoped_lock lock{mutex_};
    const timer_id handle = actions_.push(deadline, std::move(action));
    if (deadline < next_check_) schedule_check();
    return handle;
  }

  void cancel(timer_id handle) {
    std::unique_lock lock{mutex_};
    const auto canceled_action = actions_.cancel(handle);
    lock.unlock();
  }

  void cancel_all() {
    std::unique_lock lock{mutex_};
    const auto canceled_actions = actions_.extract_all();
    lock.unlock();
  }

 private:
  using steady_clock = std::chrono::steady_clock;

  static constexpr int max_timers_per_check = 256;
  /// Prevents a distant deadline from overflowing the steady clock's nanosecond count.
  static constexpr duration max_timer_delay = 24h;

  /// Only the context's own thread may access `timer_`, so the check is posted to that thread.
  void schedule_check() {
    next_check_ = time_point::min();
    boost::asio::post(timer_.get_executor(), [this] { fire_expired_timers(); });
  }

  void fire_expired_timers() {
    const time_point check_time = now();
    for (int fired_count = 0; fired_count < max_timers_per_check; ++fired_count) {
      std::unique_lock lock{mutex_};
      const time_point next_deadline = actions_.get_next_deadline();
      if (next_deadline > check_time) {
        next_check_ = next_deadline;
        lock.unlock();
        // Leave `timer_` alone if it already expires earlier, which saves a system call.
        if (next_deadline < timer_deadline_)
          arm_timer(std::min(next_deadline, check_time + max_timer_delay));
        return;
      }
      auto action = actions_.pop_next();
      lock.unlock();
      action();
    }
    const std::scoped_lock lock{mutex_};
    schedule_check();
  }

  void arm_timer(time_point deadline) {
    timer_deadline_ = deadline;
    timer_.expires_at(steady_start_ + (deadline - wall_clock_start_));
    timer_.async_wait([this](const boost::system::error_code& error) {
      if (error) return;
      timer_deadline_ = never;
      fire_expired_timers();
    });
  }

  const steady_clock::time_point steady_start_ = steady_clock::now();
  const time_point wall_clock_start_{
      std::chrono::floor<duration>(std::chrono::system_clock::now().time_since_epoch())};

  boost::asio::steady_timer timer_;
  time_point timer_deadline_ = never;

  std::mutex mutex_;  ///< Guards the members below.
  timer_heap<time_point, std::move_only_function<void()>> actions_;
  time_point next_check_ = never;  ///< `fire_expired_timers` will run by this time.
};

}  // namespace muster
