#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/messages/support/invariant.hpp>
#include <muster/messages/support/slab.hpp>
#include <muster/messages/time.hpp>

namespace muster {

/// Identifies a task in a `timer_heap`.
template <class Time>
struct timer_handle {
  Time deadline = Time::max();
  std::uint64_t sequence = 0;
  std::uint32_t slot = 0;

  friend bool operator>(const timer_handle& lhs, const timer_handle& rhs) {
    return std::tie(lhs.deadline, lhs.sequence) > std::tie(rhs.deadline, rhs.sequence);
  }
};

/// A priority queue of tasks, ordered by deadline and then by insertion order.
///
/// A single heap of a million tasks would miss the cache at every level. Instead, time is divided
/// into buckets of `bucket_width`. Only tasks up to the current bucket are in a heap; later buckets
/// stay unsorted until they become current.
template <class Time, class Task>
class timer_heap {
 public:
  timer_handle<Time> push(Time deadline, Task&& task) {
    const timer_handle<Time> handle{deadline, ++last_sequence_,
                                    tasks_.insert({last_sequence_, std::move(task)})};
    const std::int64_t bucket_index = deadline.time_since_epoch() / bucket_width;
    if (bucket_index <= current_bucket_) {
      current_heap_.push_back(handle);
      std::ranges::push_heap(current_heap_, std::greater{});
    } else {
      const auto [bucket, is_new] = future_buckets_.try_emplace(bucket_index);
      if (is_new) future_bucket_indices_.push(bucket_index);
      bucket->second.push_back(handle);
    }
    return handle;
  }

  /// Removes and returns the task, or returns an empty task if it was already removed.
  Task cancel(const timer_handle<Time>& handle) {
    if (!is_pending(handle)) return {};
    Task task = extract_task(handle);
    if (++canceled_count_ > tasks_.size() + compaction_threshold) compact_buckets();
    return task;
  }

  /// Returns the earliest deadline, or `Time::max()` if there is no task.
  [[nodiscard]] Time get_next_deadline() {
    while (!current_heap_.empty() || load_next_bucket()) {
      if (canceled_count_ == 0 || is_pending(current_heap_.front()))
        return current_heap_.front().deadline;
      pop_handle();
      --canceled_count_;
    }
    return Time::max();
  }

  /// Removes and returns the earliest task. Call it only right after `get_next_deadline` found one.
  Task pop_next() {
    check_invariant(!current_heap_.empty() && is_pending(current_heap_.front()),
                    "`get_next_deadline` found a pending task");
    return extract_task(pop_handle());
  }
  /// Returns the task that is likely to be next, or null. For prefetching only.
  [[nodiscard]] const Task* peek() {
    return current_heap_.empty() ? nullptr : &tasks_[current_heap_.front().slot].task;
  }

  /// Moves all tasks into the returned heap. Their handles remain safe to pass to `cancel`.
  [[nodiscard]] timer_heap extract_all() {
    timer_heap previous = std::exchange(*this, {});
    last_sequence_ = previous.last_sequence_;
    return previous;
  }

 private:
  static constexpr duration bucket_width = 100ms;
  static constexpr std::size_t compaction_threshold = 1'024;

  struct task_entry {
    std::uint64_t sequence = 0;  ///< 0 once the task has been removed.
    Task task;
  };

  [[nodiscard]] bool is_pending(const timer_handle<Time>& handle) {
    return handle.sequence != 0 && tasks_.has_slot(handle.slot) &&
           tasks_[handle.slot].sequence == handle.sequence;
  }

  Task extract_task(const timer_handle<Time>& handle) {
    tasks_[handle.slot].sequence = 0;
    return tasks_.extract(handle.slot).task;
  }

  timer_handle<Time> pop_handle() {
    std::ranges::pop_heap(current_heap_, std::greater{});
    const timer_handle<Time> earliest = current_heap_.back();
    current_heap_.pop_back();
    return earliest;
  }

  bool load_next_bucket() {
    for (; current_heap_.empty() && !future_bucket_indices_.empty(); future_bucket_indices_.pop()) {
      current_bucket_ = future_bucket_indices_.top();
      current_heap_ = std::move(future_buckets_.at(current_bucket_));
      future_buckets_.erase(current_bucket_);
    }
    for (const timer_handle<Time>& handle : current_heap_) __builtin_prefetch(&tasks_[handle.slot]);
    std::ranges::make_heap(current_heap_, std::greater{});
    return !current_heap_.empty();
  }

  /// Erases the handles of canceled tasks. Their deadlines may be far in the future, so waiting for
  /// them to expire would let them accumulate.
  void compact_buckets() {
    const auto is_canceled = [this](const timer_handle<Time>& handle) {
      return !is_pending(handle);
    };
    std::erase_if(current_heap_, is_canceled);
    std::ranges::make_heap(current_heap_, std::greater{});
    future_bucket_indices_ = {};
    for (auto& [bucket_index, bucket] : std::exchange(future_buckets_, {})) {
      std::erase_if(bucket, is_canceled);
      if (bucket.empty()) continue;
      future_bucket_indices_.push(bucket_index);
      future_buckets_.emplace(bucket_index, std::move(bucket));
    }
    canceled_count_ = 0;
  }

  slab<task_entry> tasks_;
  std::uint64_t last_sequence_ = 0;
  std::size_t canceled_count_ = 0;  ///< Stored handles whose task was canceled.
  std::int64_t current_bucket_ = 0;
  std::vector<timer_handle<Time>> current_heap_;  ///< A min-heap.
  boost::unordered_flat_map<std::int64_t, std::vector<timer_handle<Time>>> future_buckets_;
  std::priority_queue<std::int64_t, std::vector<std::int64_t>, std::greater<>>
      future_bucket_indices_;
};

}  // namespace muster
