#pragma once

#include <map>
#include <string>
#include <string_view>

#include <muster/app/api/shared_config.hpp>
#include <muster/app/store/universe_ownership.hpp>

namespace muster::cluster {

/// The result of one node's recent probes of another. The values are stored.
enum class reachability {
  reachable = 0,
  suspect = 1,  ///< Not yet probed, or some recent probes failed.
  unreachable = 2,
};

using reachability_map = std::map<node_id, reachability>;

/// What a node publishes to the other nodes with each lease renewal.
struct node_report {
  reachability_map probes;  ///< Includes the node's probe of its own advertised address.
  config_status config;
};

std::string encode_node_report(const node_report& report);

/// Ignores unknown fields, which a newer node may add. Throws if `json` is not a report.
node_report decode_node_report(std::string_view json);

}  // namespace muster::cluster
