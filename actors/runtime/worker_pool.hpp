#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <deque>
#include <thread>
#include <utility>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <caf/actor_registry.hpp>
#include <caf/actor_system.hpp>
#include <caf/execution_unit.hpp>
#include <caf/resumable.hpp>

#include <muster/actors/runtime/resume_job.hpp>

namespace muster {

/// Worker threads that each run one Asio context and, between its handlers, the actors that those
/// handlers scheduled. Waking a thread costs more than handling most messages, so an actor runs on
/// the sender's thread unless that thread has a large backlog.
class worker_pool final : public caf::execution_unit {
 public:
  explicit worker_pool(std::size_t thread_count)
      : workers_(std::max<std::size_t>(thread_count, 1)) {}

  [[nodiscard]] std::size_t size() const { return workers_.size(); }
  boost::asio::io_context& get_io_context(std::size_t index) { return workers_[index].io_context; }

  void start(caf::actor_system& system) {
    system_ = &system;
    for (worker& pool_worker : workers_) {
      pool_worker.pool = this;
      pool_worker.thread = std::thread{[this, &pool_worker] { run_worker(pool_worker); }};
    }
  }

  /// Returns after every actor that has been scheduled so far has run.
  void stop() {
    for (worker& pool_worker : workers_)
      boost::asio::post(pool_worker.io_context, [&pool_worker] { pool_worker.is_stopping = true; });
    for (worker& pool_worker : workers_) pool_worker.thread.join();
  }

  /// Thread-safe.
  void exec_later(caf::resumable* job) override {
    if (current_worker && current_worker->pool == this)
      return current_worker->ready_jobs.push_back(job);
    worker& target_worker = workers_[next_worker_index_++ % workers_.size()];
    boost::asio::post(target_worker.io_context,
                      [&target_worker, job] { target_worker.ready_jobs.push_back(job); });
  }

 private:
  using clock = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds max_batch_delay{2};
  static constexpr std::chrono::nanoseconds batch_delay_per_actor{250};
  static constexpr int max_handlers_per_round = 64;
  static constexpr std::size_t max_messages_per_resume = 32;
  static constexpr int max_resumes_per_batch = 128;
  static constexpr std::ptrdiff_t rebalance_job_count = 256;

  struct worker {
    boost::asio::io_context io_context{1};
    worker_pool* pool = nullptr;
    std::thread thread;
    std::deque<caf::resumable*> ready_jobs;
    clock::time_point last_wakeup_time;
    bool is_busy = false;  ///< The last wait for work was shorter than half of the batch delay.
    bool is_stopping = false;
    std::atomic<bool> has_backlog = false;  ///< The only field that other workers access directly.
  };

  void run_worker(worker& this_worker) {
    current_worker = &this_worker;
    const auto work_guard = boost::asio::make_work_guard(this_worker.io_context);
    while (!this_worker.is_stopping || !this_worker.ready_jobs.empty()) {
      // Run all handlers and then all actors, which keeps each kind of code in the cache.
      if (!run_handlers(this_worker) && this_worker.ready_jobs.empty() && !this_worker.is_stopping)
        wait_for_work(this_worker);
      // Allow one batch per possible handler. With fewer, jobs could accumulate without the load
      // shedder measuring any lag.
      for (int batch_count = 0;
           batch_count < max_handlers_per_round && !this_worker.ready_jobs.empty(); ++batch_count) {
        this_worker.has_backlog.store(true, std::memory_order_relaxed);
        run_batch(this_worker);
        rebalance_jobs(this_worker);
      }
      this_worker.has_backlog.store(!this_worker.ready_jobs.empty(), std::memory_order_relaxed);
    }
  }

  /// Returns false if no handler was ready.
  static bool run_handlers(worker& this_worker) {
    int handler_count = 0;
    while (handler_count < max_handlers_per_round && this_worker.io_context.poll_one() > 0)
      ++handler_count;
    return handler_count > 0;
  }

  /// Blocks until a handler has run. Waking for one request costs more than serving it, so under
  /// load the worker first sleeps for a short batch delay. The delay is a small fraction of the
  /// time needed to serve one request from every game server, so it does not limit throughput.
  void wait_for_work(worker& this_worker) const {
    const auto batch_delay = std::min<clock::duration>(
        max_batch_delay, batch_delay_per_actor * system_->registry().running());
    if (this_worker.is_busy)
      std::this_thread::sleep_until(this_worker.last_wakeup_time + batch_delay);
    const auto wait_start = clock::now();
    this_worker.io_context.run_one();
    this_worker.last_wakeup_time = clock::now();
    this_worker.is_busy = this_worker.last_wakeup_time - wait_start < batch_delay / 2;
  }

  void run_batch(worker& this_worker) {
    for (int resume_count = 0;
         resume_count < max_resumes_per_batch && !this_worker.ready_jobs.empty(); ++resume_count) {
      caf::resumable* job = this_worker.ready_jobs.front();
      this_worker.ready_jobs.pop_front();
      resume_job(job, *this, max_messages_per_resume, this_worker.ready_jobs);
    }
  }

  /// Moves part of a large job queue to workers that have no backlog.
  void rebalance_jobs(worker& this_worker) {
    for (worker& other_worker : workers_) {
      if (std::ssize(this_worker.ready_jobs) < 2 * rebalance_job_count) return;
      if (other_worker.has_backlog.exchange(true, std::memory_order_relaxed)) continue;
      const auto first_moved = this_worker.ready_jobs.end() - rebalance_job_count;
      boost::asio::post(
          other_worker.io_context,
          [&other_worker, jobs = std::vector(first_moved, this_worker.ready_jobs.end())] {
            other_worker.ready_jobs.append_range(jobs);
          });
      this_worker.ready_jobs.erase(first_moved, this_worker.ready_jobs.end());
    }
  }

  static inline thread_local worker* current_worker = nullptr;

  std::vector<worker> workers_;
  std::atomic<std::size_t> next_worker_index_ = 0;
};

}  // namespace muster
