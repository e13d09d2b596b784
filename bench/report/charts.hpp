#pragma once

#include <string>
#include <vector>

#include <muster/bench/report/recording.hpp>

namespace muster::bench {

struct chart {
  std::string title;
  std::string caption;
  std::string plot_json;  ///< In the format that `report.js` documents.
  std::string summary;    ///< The key result as text; empty if the plot makes it obvious.
};

[[nodiscard]] std::vector<chart> make_charts(const recording& muster_run,
                                             const recording& baseline_run);

}  // namespace muster::bench
