#include <muster/app/cluster/cluster_state.hpp>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <muster/app/cluster/standby.hpp>

namespace muster::cluster {

std::string to_json(const cluster_state& state, const node_id& local_node) {
  boost::json::object nodes;
  boost::json::object universes;
  for (const auto& [id, node] : state.nodes) {
    nodes[id.text] = boost::json::object{{"address", node.address}};
    for (const universe_id& universe : node.universes) universes[universe.text] = nullptr;
  }
  for (const auto& [id, reason] : select_standby_nodes(state))
    nodes[id.text].as_object()["standby_reason"] = describe_standby_reason(reason);
  for (const auto& [universe, ownership] : state.owners)
    universes[universe.text] = {{"node", ownership.node.text}, {"fence", ownership.fence}};
  return boost::json::serialize(
      boost::json::object{{"self", local_node.text}, {"nodes", nodes}, {"universes", universes}});
}

}  // namespace muster::cluster
