#pragma once

#include <map>

#include <muster/app/cluster/cluster_state.hpp>

namespace muster::cluster {

using placement = std::map<universe_id, node_id>;

/// Assigns each universe to a node. Every node computes the placement independently and applies
/// only its own part. A brief disagreement costs only time, because the database admits one owner.
///
/// Moving a universe drops all its links, so it stays with its owner unless a node that can serve
/// it has at least two fewer universes.
placement compute_placement(const cluster_state& state);

}  // namespace muster::cluster
