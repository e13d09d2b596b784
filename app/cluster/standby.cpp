#include <muster/app/cluster/standby.hpp>

#include <algorithm>
#include <format>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

namespace muster::cluster {
namespace {

reachability get_probe_result(const node_report& report, const node_id& target) {
  const auto it = report.probes.find(target);
  return it == report.probes.end() ? reachability::suspect : it->second;
}

/// A node without a report neither sends nor answers probes. It counts as reachable, and as
/// reaching each node that any probe reaches.
reachability get_reachability(const cluster_state& state, const node_id& source,
                              const node_id& target) {
  const auto& target_report = state.nodes.at(target).report;
  if (!target_report) return reachability::reachable;
  if (const auto& source_report = state.nodes.at(source).report)
    return get_probe_result(*source_report, target);
  reachability best_result = reachability::unreachable;
  for (const auto& [id, node] : state.nodes)
    if (node.report) best_result = std::min(best_result, get_probe_result(*node.report, target));
  return best_result;
}

/// Of two nodes that cannot both be active, the lesser remains so. The fields are in order of
/// significance: evidence of a fault first, and then whatever moves the fewest universes.
struct node_rank {
  bool is_reached_by_none = true;  ///< Not even by its own probe.
  bool reaches_none = true;        ///< Not even itself, so its probes say nothing about others.
  bool is_reached_by_no_peer = true;
  bool is_standby = false;
  int unreached_peer_count = 0;
  std::ptrdiff_t negated_universe_count = 0;
  node_id id;

  friend auto operator<=>(const node_rank&, const node_rank&) = default;
};

node_rank compute_rank(const cluster_state& state, const node_id& id) {
  node_rank rank{.is_standby = state.nodes.at(id).is_standby(),
                 .negated_universe_count = -std::ranges::count(state.owners | std::views::values,
                                                               id, &universe_ownership::node),
                 .id = id};
  for (const node_id& other : state.nodes | std::views::keys) {
    if (get_reachability(state, other, id) == reachability::reachable) {
      rank.is_reached_by_none = false;
      if (other != id) rank.is_reached_by_no_peer = false;
    }
    if (get_reachability(state, id, other) == reachability::reachable)
      rank.reaches_none = false;
    else if (other != id)
      ++rank.unreached_peer_count;
  }
  return rank;
}

bool has_config_error(const cluster_member& node) {
  return node.report && node.report->config.has_error;
}

/// Returns why `id` cannot be active together with `active_nodes`. An active node is removed only
/// by a confirmed failure, and a standby node is admitted only by confirmed success.
std::optional<standby_reason> find_conflict(const cluster_state& state, const node_id& id,
                                            const std::vector<node_id>& active_nodes) {
  std::optional<standby_reason> reason;
  for (const node_id& peer : active_nodes) {
    const reachability inbound = get_reachability(state, peer, id);
    const reachability outbound = get_reachability(state, id, peer);
    if (inbound == reachability::unreachable)
      return standby_reason{standby_cause::unreachable, peer};
    if (outbound == reachability::unreachable)
      return standby_reason{standby_cause::cannot_reach_peer, peer};
    if (state.nodes.at(id).is_standby() && std::max(inbound, outbound) != reachability::reachable)
      reason = standby_reason{standby_cause::awaiting_probes, peer};
  }
  return reason;
}

}  // namespace

std::map<node_id, standby_reason> select_standby_nodes(const cluster_state& state) {
  std::vector<node_rank> ranks;
  for (const node_id& id : state.nodes | std::views::keys) ranks.push_back(compute_rank(state, id));
  std::ranges::sort(ranks);
  // If there is no such node, serving with an earlier config is better than not serving.
  const auto node_with_config = std::ranges::find_if(ranks, [&](const node_rank& rank) {
    return !rank.is_reached_by_none && !has_config_error(state.nodes.at(rank.id));
  });

  std::map<node_id, standby_reason> standby_nodes;
  std::vector<node_id> active_nodes;
  for (const node_rank& rank : ranks) {
    if (has_config_error(state.nodes.at(rank.id)) && node_with_config != ranks.end())
      standby_nodes[rank.id] = {standby_cause::config_error, node_with_config->id};
    else if (const auto reason = find_conflict(state, rank.id, active_nodes))
      standby_nodes[rank.id] = *reason;
    else
      active_nodes.push_back(rank.id);
  }
  return standby_nodes;
}

std::string describe_standby_reason(const standby_reason& reason) {
  switch (reason.cause) {
    case standby_cause::awaiting_probes:
      return std::format("waiting for successful probes to and from node {}", reason.peer.text);
    case standby_cause::unreachable:
      return std::format("node {} cannot reach it; check its --advertise and firewall",
                         reason.peer.text);
    case standby_cause::cannot_reach_peer:
      return std::format("it cannot reach node {}", reason.peer.text);
    case standby_cause::config_error:
      return "it cannot parse the cluster's config";
  }
  std::unreachable();
}

}  // namespace muster::cluster
