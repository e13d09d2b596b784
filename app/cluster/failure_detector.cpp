#include <muster/app/cluster/failure_detector.hpp>

#include <algorithm>

namespace muster::cluster {
namespace {

/// One slow probe, for example across a pause of this process, must not decide the result.
constexpr int min_probes_per_timeout = 3;
constexpr int max_outage_count = 6;
constexpr std::chrono::minutes outage_count_reset_delay{10};

}  // namespace

void failure_detector::record_probe(bool has_succeeded, std::chrono::milliseconds elapsed) {
  const auto max_elapsed =
      (failure_timeout_ + std::chrono::milliseconds{min_probes_per_timeout - 1}) /
      min_probes_per_timeout;
  elapsed = std::min(elapsed, max_elapsed);
  has_succeeded ? record_success(elapsed) : record_failure(elapsed);
}

void failure_detector::record_success(std::chrono::milliseconds elapsed) {
  // A new node's first probes fail until the nodes have read each other's keys.
  if (!has_ever_succeeded_ && !is_in_outage_) failure_score_ = {};
  has_ever_succeeded_ = true;
  failure_score_ -= std::min(failure_score_, elapsed / 2);
  if (failure_score_.count() > 0) {
    reachability_ = reachability::suspect;
    return;
  }
  reachability_ = reachability::reachable;
  is_in_outage_ = false;
  time_since_outage_ += elapsed;
  if (time_since_outage_ >= outage_count_reset_delay) outage_count_ = 0;
}

void failure_detector::record_failure(std::chrono::milliseconds elapsed) {
  failure_score_ += elapsed;
  if (!is_in_outage_ && failure_score_ >= failure_timeout_) {
    is_in_outage_ = true;
    outage_count_ = std::min(outage_count_ + 1, max_outage_count);
    time_since_outage_ = {};
  }
  if (is_in_outage_) failure_score_ = failure_timeout_ * (1 << (outage_count_ - 1));
  reachability_ = is_in_outage_ ? reachability::unreachable : reachability::suspect;
}

}  // namespace muster::cluster
