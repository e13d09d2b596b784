#include <muster/app/cluster/placement.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace muster::cluster {

placement compute_placement(const cluster_state& state) {
  std::map<universe_id, std::vector<node_id>> candidates;
  for (const auto& [id, node] : state.nodes)
    for (const universe_id& universe : node.universes) candidates[universe].push_back(id);

  placement result;
  std::map<node_id, int> universe_counts;
  const auto assign_universe = [&](const universe_id& universe, const node_id& node) {
    result[universe] = node;
    ++universe_counts[node];
  };
  const auto find_least_loaded_node = [&](const universe_id& universe) {
    return std::ranges::min(candidates.at(universe), {},
                            [&](const node_id& node) { return universe_counts[node]; });
  };

  for (const auto& [universe, ownership] : state.owners) assign_universe(universe, ownership.node);
  for (const auto& [universe, nodes] : candidates)
    if (!result.contains(universe)) assign_universe(universe, find_least_loaded_node(universe));

  // Move universes from the most loaded nodes first, so that no node both loses and gains one.
  for (auto min_donor_count = std::ssize(result); min_donor_count > 1; --min_donor_count) {
    if (std::ranges::none_of(universe_counts,
                             [&](const auto& node) { return node.second >= min_donor_count; }))
      continue;
    for (const auto& [universe, node] : result) {
      if (universe_counts[node] < min_donor_count) continue;
      const node_id least_loaded_node = find_least_loaded_node(universe);
      if (universe_counts[node] - universe_counts[least_loaded_node] < 2) continue;
      --universe_counts[node];
      assign_universe(universe, least_loaded_node);
    }
  }
  return result;
}

}  // namespace muster::cluster
