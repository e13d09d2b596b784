#include <muster/app/cluster/standby.hpp>

#include <random>
#include <ranges>
#include <string>
#include <vector>

#include "tests/catch.hpp"

namespace muster::cluster {
namespace {

node_id make_node_id(std::size_t index) {
  return {std::string(1, static_cast<char>('a' + index))};
}

/// Row N holds the probe results of node N for the nodes a, b, c...: `.` for reachable, `?` for
/// suspect and `x` for unreachable. An empty row denotes a node of version 0.1. The nodes in
/// `standby_nodes` offer no universe.
cluster_state make_probed_state(const std::vector<std::string>& rows,
                                std::string_view standby_nodes = "") {
  cluster_state state;
  for (std::size_t source = 0; source < rows.size(); ++source) {
    const node_id id = make_node_id(source);
    cluster_member& node = state.nodes[id];
    if (!standby_nodes.contains(id.text)) node.universes.insert({"arena"});
    if (rows[source].empty()) continue;
    node_report report;
    for (std::size_t target = 0; target < rows.size(); ++target) {
      report.probes[make_node_id(target)] =
          static_cast<reachability>(std::string_view{".?x"}.find(rows[source][target]));
    }
    node.report = decode_node_report(encode_node_report(report));
  }
  return state;
}

std::string list_standby_nodes(const cluster_state& state) {
  std::string names;
  for (const auto& [id, reason] : select_standby_nodes(state)) names += id.text;
  return names;
}

std::string list_standby_nodes(const std::vector<std::string>& rows,
                               std::string_view standby_nodes) {
  return list_standby_nodes(make_probed_state(rows, standby_nodes));
}

TEST_CASE("a node that no peer reaches goes on standby") {
  CHECK(list_standby_nodes({"x..", "x..", "x.."}, "") == "a");
  CHECK(list_standby_nodes({"...", "x..", "x.."}, "") == "a");
  CHECK(list_standby_nodes({"x.", "x."}, "") == "a");
  CHECK(list_standby_nodes({"..", "x."}, "") == "a");
  CHECK(select_standby_nodes(make_probed_state({"x.", "x."})).at({"a"}) ==
        standby_reason{standby_cause::unreachable, {"b"}});
}

TEST_CASE("a node whose outbound traffic fails does not put a healthy node on standby") {
  CHECK(list_standby_nodes({".xx", "...", "..."}, "") == "a");
  CHECK(list_standby_nodes({".x.", "...", "..."}, "") == "a");
  CHECK(list_standby_nodes({"xx", ".."}, "") == "a");
  CHECK(select_standby_nodes(make_probed_state({"xx", ".."})).at({"a"}) ==
        standby_reason{standby_cause::cannot_reach_peer, {"b"}});
}

TEST_CASE("a node that fails only its own probe stays active") {
  CHECK(list_standby_nodes({"x"}, "").empty());
  CHECK(list_standby_nodes({"x.", ".x"}, "").empty());
}

TEST_CASE("of two partitioned nodes, the one with more universes stays active") {
  cluster_state state = make_probed_state({".x", "x."});
  state.owners[{"arena"}] = {{"b"}};
  CHECK(list_standby_nodes(state) == "a");
}

TEST_CASE("reports that arrive at different times do not put a healthy node on standby") {
  // The first node to report an outage.
  CHECK(list_standby_nodes({"?..", "x..", "?.."}, "") == "a");
  // The last node to report a recovery.
  CHECK(list_standby_nodes({"...", "...", "x.."}, "a") == "a");
  CHECK(list_standby_nodes({".?", "x."}, "b") == "b");
}

TEST_CASE("a suspect node keeps its role") {
  CHECK(list_standby_nodes({"?.", "?."}, "").empty());
  CHECK(list_standby_nodes({"?.", "?."}, "a") == "a");
  CHECK(list_standby_nodes({"..", ".."}, "a").empty());
}

TEST_CASE("a standby node becomes active if the active node fails") {
  CHECK(list_standby_nodes({".x", "?x"}, "a") == "b");
  CHECK(list_standby_nodes({"x"}, "a").empty());
}

TEST_CASE("a node of version 0.1 stays active, and a newer one only if some probe reaches it") {
  CHECK(list_standby_nodes({".?", ""}, "a").empty());
  CHECK(list_standby_nodes({"x?", ""}, "") == "a");
  CHECK(list_standby_nodes({"x.?", "..?", ""}, "").empty());
}

TEST_CASE("a node that cannot parse the config is active only if no reachable node can") {
  const auto list_with_config_error = [](const std::vector<std::string>& rows) {
    cluster_state state = make_probed_state(rows);
    state.nodes.at({"a"}).report.value().config.has_error = true;
    return list_standby_nodes(state);
  };
  CHECK(list_with_config_error({"..", ".."}) == "a");
  CHECK(list_with_config_error({".x", ".x"}) == "b");
  CHECK(list_with_config_error({"."}).empty());
}

TEST_CASE("for any probe results, the nodes converge on active nodes that reach each other") {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must be reproducible.
  std::mt19937 generator{1};
  for (int trial = 0; trial < 1'000; ++trial) {
    const std::size_t node_count = 1 + generator() % 5;
    std::vector rows(node_count, std::string(node_count, '.'));
    for (char& result : rows | std::views::join)
      result = std::string_view{"...?x"}[generator() % 5];
    CAPTURE(rows);

    std::string standby_nodes;
    for (int round = 0; list_standby_nodes(rows, standby_nodes) != standby_nodes; ++round) {
      REQUIRE(round < 10);
      standby_nodes = list_standby_nodes(rows, standby_nodes);
    }
    REQUIRE(standby_nodes.size() < node_count);
    const auto is_active = [&](std::size_t index) {
      return !standby_nodes.contains(make_node_id(index).text);
    };
    for (std::size_t source = 0; source < node_count; ++source) {
      for (std::size_t target = 0; target < node_count; ++target) {
        if (source != target && is_active(source) && is_active(target))
          REQUIRE(rows[source][target] != 'x');
      }
    }
  }
}

}  // namespace
}  // namespace muster::cluster
