#include <muster/app/cluster/placement.hpp>

#include <algorithm>
#include <random>
#include <ranges>

#include "tests/catch.hpp"

namespace muster::cluster {
namespace {

/// Node and universe names are one character, so each string lists universes.
struct node_layout {
  std::string node;
  std::string configured_universes;
  std::string current_universes;
};

cluster_state make_cluster_state(const std::vector<node_layout>& nodes) {
  cluster_state state;
  for (const auto& [node, configured_universes, current_universes] : nodes) {
    for (const char universe : configured_universes)
      state.nodes[{node}].universes.insert({{universe}});
    for (const char universe : current_universes) state.owners[{{universe}}] = {{node}};
  }
  return state;
}

/// Returns the assigned node of each universe, concatenated in universe order.
std::string compute_owner_string(const std::vector<node_layout>& nodes) {
  std::string owners;
  for (const auto& [universe, node] : compute_placement(make_cluster_state(nodes)))
    owners += node.text;
  return owners;
}

TEST_CASE("unowned universes are distributed evenly") {
  CHECK(compute_owner_string({}).empty());
  CHECK(compute_owner_string({{"1", "abcde"}, {"2", "abcde"}}) == "12121");
}

TEST_CASE("a universe does not move when the nodes' universe counts differ by one") {
  CHECK(compute_owner_string({{"1", "a"}, {"2", "a", "a"}}) == "2");
  CHECK(compute_owner_string({{"1", "abc", "c"}, {"2", "abc", "ab"}}) == "221");
}

TEST_CASE("a node that joins gets its share, and nothing else moves") {
  CHECK(compute_owner_string({{"1", "abcdef", "abc"}, {"2", "abcdef", "def"}, {"3", "abcdef"}}) ==
        "311322");
}

TEST_CASE("a failed node's universes move to the least loaded nodes") {
  CHECK(compute_owner_string({{"1", "abcdef", "abc"}, {"2", "abcdef", "d"}}) == "111222");
}

TEST_CASE("a node gets only the universes in its config") {
  CHECK(compute_owner_string({{"1", "abcd", "abcd"}, {"2", "d"}, {"3", "e"}}) == "11123");
}

/// Applies the part of the placement that concerns `node`, as its heartbeat would. Returns true if
/// ownership changed.
bool apply_placement_on_node(cluster_state& state, const node_id& node) {
  const ownership_map previous_owners = state.owners;
  for (const auto& [universe, assigned_node] : compute_placement(state)) {
    REQUIRE(state.nodes.at(assigned_node).universes.contains(universe));
    if (assigned_node == node)
      state.owners.try_emplace(universe, universe_ownership{node});
    else if (previous_owners.contains(universe) && previous_owners.at(universe).node == node)
      state.owners.erase(universe);
  }
  return state.owners != previous_owners;
}

cluster_state generate_cluster_state(std::mt19937& generator, bool same_configs) {
  cluster_state state;
  const auto universe_count = 1 + generator() % 20;
  for (auto node_number = 1 + generator() % 5; node_number > 0; --node_number) {
    const node_id node{std::to_string(node_number)};
    for (unsigned i = 0; i < universe_count; ++i) {
      if (!same_configs && generator() % 2 == 0) continue;
      const universe_id universe{std::to_string(i)};
      state.nodes[node].universes.insert(universe);
      if (generator() % 3 == 0) state.owners[universe] = {node};
    }
  }
  return state;
}

TEST_CASE("placement converges with every universe owned, in whatever order the nodes apply it") {
  const bool same_configs = GENERATE(true, false);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must be reproducible.
  std::mt19937 generator{1};
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(same_configs, trial);
    cluster_state state = generate_cluster_state(generator, same_configs);
    auto node_order = state.nodes | std::views::keys | std::ranges::to<std::vector>();
    for (int round = 0, changed_node_count = 1; changed_node_count > 0; ++round) {
      REQUIRE(round < 10);
      std::ranges::shuffle(node_order, generator);
      changed_node_count = 0;
      for (const node_id& node : node_order)
        changed_node_count += apply_placement_on_node(state, node) ? 1 : 0;
    }

    std::map<node_id, int> universe_counts;
    for (const auto& [universe, ownership] : state.owners) ++universe_counts[ownership.node];
    for (const auto& [id, node] : state.nodes)
      for (const universe_id& universe : node.universes)
        REQUIRE(universe_counts[state.owners.at(universe).node] <= universe_counts[id] + 1);
  }
}

}  // namespace
}  // namespace muster::cluster
