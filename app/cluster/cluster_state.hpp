#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <muster/app/cluster/node_report.hpp>
#include <muster/app/store/universe_ownership.hpp>

namespace muster::cluster {

struct cluster_member {
  std::string address;                ///< The `IP:PORT` at which other nodes reach this node.
  std::set<universe_id> universes;    ///< The universes that it offers to serve.
  bool lease_expired = false;         ///< The lease has expired, but the node is not yet evicted.
  std::optional<node_report> report;  ///< `nullopt` for a node of version 0.1.

  [[nodiscard]] bool is_standby() const { return universes.empty(); }
};

/// A snapshot of the cluster's membership and of universe ownership.
struct cluster_state {
  std::map<node_id, cluster_member> nodes;
  ownership_map owners;              ///< Every owner is a key of `nodes`.
  std::int64_t config_revision = 0;  ///< The latest stored revision, or 0 if there is none.
};

/// Returns the response body of `GET /admin/cluster`.
std::string to_json(const cluster_state& state, const node_id& local_node);

}  // namespace muster::cluster
