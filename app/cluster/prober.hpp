#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include <muster/app/cluster/cluster_state.hpp>
#include <muster/app/cluster/failure_detector.hpp>
#include <muster/app/process/periodic_task.hpp>

namespace muster::cluster {

/// Probes the advertised address of every node, including this one. A probe succeeds if the
/// expected node answers an authenticated request on a new connection. Probes run on their own
/// thread, so that this node's event-loop lag is not attributed to other nodes. Thread-safe.
class prober {
 public:
  prober(std::string node_key, std::chrono::milliseconds failure_timeout);

  /// Replaces the set of probed nodes with those of `state` that publish a report.
  void update_targets(const cluster_state& state);
  /// Removes all targets and their probe histories.
  void clear_targets();

  [[nodiscard]] reachability_map get_results() const;

 private:
  struct probe_target {
    std::string address;
    failure_detector detector;
    std::chrono::steady_clock::time_point last_probe_at = std::chrono::steady_clock::now();
    bool is_outage_logged = false;
  };

  void probe_all_targets();
  /// `error` is empty if the probe succeeded.
  void record_result(const node_id& node, const std::string& error);

  std::string node_key_;
  std::chrono::milliseconds failure_timeout_;
  mutable std::mutex targets_mutex_;
  std::map<node_id, probe_target> targets_;
  periodic_task probe_task_;
};

}  // namespace muster::cluster
