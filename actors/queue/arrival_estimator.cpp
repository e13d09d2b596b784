#include <muster/actors/queue/arrival_estimator.hpp>

#include <algorithm>

namespace muster {
namespace {

duration select_percentile(std::vector<duration>& samples, std::size_t percent) {
  const auto selected =
      samples.begin() + static_cast<std::ptrdiff_t>(samples.size() * percent / 100);
  std::ranges::nth_element(samples, selected);
  return *selected;
}

}  // namespace

void arrival_estimator::record_arrivals(std::span<const duration> delays) {
  for (const duration delay : delays) {
    if (samples_.size() < max_samples) samples_.emplace_back();
    samples_[recorded_count_++ % max_samples] = delay;
  }
  // An update reads every sample, so it waits until an eighth of them are new.
  const std::size_t new_count = recorded_count_ - recorded_count_at_update_;
  if (samples_.size() >= min_samples && new_count >= samples_.size() / 8) update_estimate();
}

void arrival_estimator::update_estimate() {
  recorded_count_at_update_ = recorded_count_;
  std::vector<duration> samples = samples_;
  const duration slow_arrival = select_percentile(samples, 99);
  // Few samples say little about the slowest players, so the margin starts at over a half, and
  // shrinks to an eighth.
  const duration margin =
      1s + slow_arrival / 8 + 10 * slow_arrival / static_cast<duration::rep>(samples.size());
  estimate_ = {.usual = select_percentile(samples, 90), .overdue_after = slow_arrival + margin};
}

}  // namespace muster
