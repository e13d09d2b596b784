#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace muster {

/// Counts the units of a limited resource that are in use. Copies share one count. Thread-safe.
class usage_counter {
  using atomic_count = std::atomic<std::size_t>;

 public:
  /// Holds acquired units, and releases them on destruction.
  class guard {
   public:
    guard() = default;
    guard(guard&& other) noexcept = default;
    guard& operator=(guard&& other) noexcept {
      const guard previous{std::move(*this)};
      total_ = std::move(other.total_);
      amount_ = other.amount_;
      return *this;
    }
    ~guard() {
      if (total_) *total_ -= amount_;
    }

    explicit operator bool() const { return total_ != nullptr; }

   private:
    friend usage_counter;
    std::shared_ptr<atomic_count> total_;
    std::size_t amount_ = 0;
  };

  [[nodiscard]] std::size_t get_total() const { return *total_; }

  [[nodiscard]] guard acquire(std::size_t amount = 1) const {
    guard acquired;
    acquired.total_ = total_;
    acquired.amount_ = amount;
    *total_ += amount;
    return acquired;
  }

  /// Returns an empty guard if the total would exceed `limit`.
  [[nodiscard]] guard try_acquire(std::size_t limit, std::size_t amount = 1) const {
    guard acquired = acquire(amount);
    if (get_total() > limit) return {};
    return acquired;
  }

 private:
  std::shared_ptr<atomic_count> total_ = std::make_shared<atomic_count>(0);
};

}  // namespace muster
