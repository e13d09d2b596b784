#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <muster/messages/arrival_estimate.hpp>

namespace muster {

/// Estimates how long players take to arrive at one place, from its most recent arrivals.
class arrival_estimator {
 public:
  static constexpr std::size_t min_samples = 20;
  static constexpr std::size_t max_samples = 512;

  void record_arrivals(std::span<const duration> delays);

  /// Empty until there are `min_samples`.
  [[nodiscard]] const std::optional<arrival_estimate>& get_estimate() const { return estimate_; }

 private:
  void update_estimate();

  std::vector<duration> samples_;  ///< A ring buffer.
  std::size_t recorded_count_ = 0;
  std::size_t recorded_count_at_update_ = 0;
  std::optional<arrival_estimate> estimate_;
};

}  // namespace muster
