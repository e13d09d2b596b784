#pragma once

#include <chrono>

#include <muster/app/cluster/node_report.hpp>

namespace muster::cluster {

/// Derives one node's `reachability` from a series of probes. Reads no clock.
///
/// A failed probe adds its duration to a score, and a successful one subtracts half of its
/// duration, so a node that fails intermittently also reaches `failure_timeout`. The node then
/// stays suspect until its probes have succeeded for twice `failure_timeout`. That recovery time
/// doubles with each further outage, which limits how often a flapping node gets universes back.
class failure_detector {
 public:
  explicit failure_detector(std::chrono::milliseconds failure_timeout)
      : failure_timeout_{failure_timeout} {}

  /// `elapsed` is the time since the previous probe completed.
  void record_probe(bool has_succeeded, std::chrono::milliseconds elapsed);

  [[nodiscard]] reachability get_reachability() const { return reachability_; }

 private:
  void record_success(std::chrono::milliseconds elapsed);
  void record_failure(std::chrono::milliseconds elapsed);

  std::chrono::milliseconds failure_timeout_;
  std::chrono::milliseconds failure_score_{};
  std::chrono::milliseconds time_since_outage_{};
  int outage_count_ = 0;
  bool is_in_outage_ = false;  ///< From reaching `failure_timeout` until the recovery is complete.
  bool has_ever_succeeded_ = false;
  reachability reachability_ = reachability::suspect;
};

}  // namespace muster::cluster
