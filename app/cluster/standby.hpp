#pragma once

#include <map>
#include <string>

#include <muster/app/cluster/cluster_state.hpp>

namespace muster::cluster {

enum class standby_cause {
  awaiting_probes,    ///< Probes between this node and `peer` have not succeeded for long enough.
  unreachable,        ///< `peer` cannot reach this node.
  cannot_reach_peer,  ///< This node cannot reach `peer`.
  config_error,       ///< This node cannot parse the cluster's config, and `peer` can.
};

struct standby_reason {
  standby_cause cause = standby_cause::awaiting_probes;
  node_id peer;

  friend bool operator==(const standby_reason&, const standby_reason&) = default;
};

/// Returns the nodes that must own no universe and fail `/healthz`. The remaining, active nodes can
/// all reach each other, and there is always at least one.
///
/// Every node evaluates this on the reports in the database and applies only its own entry. No node
/// removes another's universes, so a brief disagreement cannot produce two owners.
std::map<node_id, standby_reason> select_standby_nodes(const cluster_state& state);

std::string describe_standby_reason(const standby_reason& reason);

}  // namespace muster::cluster
