#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include <spdlog/spdlog.h>

namespace muster {

/// Runs `job`, which may block, on a dedicated thread until destroyed, waiting `interval` between
/// runs. Consecutive failures are logged once, as "cannot DESCRIPTION".
class periodic_task {
 public:
  periodic_task(std::string description, std::chrono::milliseconds interval,
                std::move_only_function<void()> job)
      : description_{std::move(description)},
        job_{std::move(job)},
        thread_{
            [this, interval](const std::stop_token& stop) { run_until_stopped(interval, stop); }} {}

 private:
  void run_until_stopped(std::chrono::milliseconds interval, const std::stop_token& stop) {
    std::mutex wait_mutex;
    std::unique_lock lock{wait_mutex};
    std::condition_variable_any stop_condition;
    do {
      run_job();
    } while (!stop_condition.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); }));
  }

  void run_job() {
    try {
      job_();
      if (std::exchange(is_failing_, false)) spdlog::info("can {} again", description_);
    } catch (const std::exception& error) {
      if (!std::exchange(is_failing_, true))
        spdlog::error("cannot {}: {}", description_, error.what());
    }
  }

  std::string description_;
  std::move_only_function<void()> job_;
  bool is_failing_ = false;
  std::jthread thread_;
};

}  // namespace muster
