#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include <muster/bench/benchmarks/benchmark_harness.hpp>
#include <muster/bench/benchmarks/result_table.hpp>

namespace muster::bench::benchmarks {

using measurement_list = std::vector<measurement>;

/// `name` selects the benchmark on the command line.
struct benchmark {
  std::string_view name;
  std::string_view description;
  std::function<measurement_list(benchmark_harness&)> measure;
};

[[nodiscard]] std::vector<benchmark> get_target_benchmarks();
/// Each of these measures at a small input size, as the baseline, and at ten times that size.
[[nodiscard]] std::vector<benchmark> get_interface_benchmarks();

}  // namespace muster::bench::benchmarks
