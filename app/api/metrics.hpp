#pragma once

#include <string>

#include <muster/messages/stats.hpp>

namespace muster::api {

/// Renders the metrics of `node` and of this process in the Prometheus text format. Label values
/// come only from the config or from constants, so a game cannot create new series.
std::string render_metrics(const node_stats& node);

}  // namespace muster::api
