#include <muster/app/cluster/node_report.hpp>

#include <cstdint>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace muster::cluster {

std::string encode_node_report(const node_report& report) {
  boost::json::object probes;
  for (const auto& [node, result] : report.probes) probes[node.text] = std::to_underlying(result);
  return boost::json::serialize(
      boost::json::object{{"probes", probes},
                          {"file_digest", report.config.file_digest},
                          {"config_revision", report.config.applied_revision},
                          {"has_config_error", report.config.has_error}});
}

node_report decode_node_report(std::string_view json) {
  const boost::json::value fields = boost::json::parse(json);
  node_report report{.config = {.file_digest = std::string{fields.at("file_digest").as_string()},
                                .applied_revision = fields.at("config_revision").as_int64(),
                                .has_error = fields.at("has_config_error").as_bool()}};
  for (const auto& [node, result] : fields.at("probes").as_object())
    report.probes[{std::string{node}}] = static_cast<reachability>(result.to_number<int>());
  return report;
}

}  // namespace muster::cluster
